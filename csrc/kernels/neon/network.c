#include "kernels/network_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_NEON) && !defined(FV_OMIT_NETWORK)
#include <arm_neon.h>

/* One tile or two, since two products of a weight and an input fit 16 bits. */
static inline void add_tiles_neon(int32x4_t *totals, const int8_t *tile, const uint8_t *inputs,
                                  int both) {
    int8x16_t in = vreinterpretq_s8_u8(vcombine_u8(vld1_u8(inputs), vld1_u8(inputs)));
    if (both) inputs += FV_TILE;
    int8x16_t next = vreinterpretq_s8_u8(vcombine_u8(vld1_u8(inputs), vld1_u8(inputs)));
    FV_UNROLL
    for (int row = 0; row < FV_TILE; row += 2) {
        int8x16_t w = vld1q_s8(tile + row * FV_TILE);
        int16x8_t even = vmull_s8(vget_low_s8(w), vget_low_s8(in)), odd = vmull_high_s8(w, in);
        if (both) {
            w = vld1q_s8(tile + (FV_TILE + row) * FV_TILE);
            even = vmlal_s8(even, vget_low_s8(w), vget_low_s8(next));
            odd = vmlal_high_s8(odd, w, next);
        }
        totals[row] = vpadalq_s16(totals[row], even);
        totals[row + 1] = vpadalq_s16(totals[row + 1], odd);
    }
}

static inline int32x4_t row_sums_neon(const int32x4_t *totals) {
    return vpaddq_s32(vpaddq_s32(totals[0], totals[1]), vpaddq_s32(totals[2], totals[3]));
}

static void dense_neon(const int8_t *weights, uint32_t rows, uint32_t columns,
                       const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    for (size_t row = 0; row < rows; row += FV_TILE, weights += FV_TILE * columns)
        for (size_t s = 0; s < steps; s++) {
            int32x4_t zero = vdupq_n_s32(0),
                      totals[FV_TILE] = {zero, zero, zero, zero, zero, zero, zero, zero};
            const uint8_t *in = inputs + s * columns;
            size_t at = 0;
            for (; at + 2 * FV_TILE <= columns; at += 2 * FV_TILE)
                add_tiles_neon(totals, weights + at * FV_TILE, in + at, 1);
            if (at < columns) add_tiles_neon(totals, weights + at * FV_TILE, in + at, 0);
            vst1q_s32(sums + s * rows + row, row_sums_neon(totals));
            vst1q_s32(sums + s * rows + row + 4, row_sums_neon(totals + 4));
        }
}

/* Inlined with a constant number of `blocks` of 16 channels. */
FV_ALWAYS_INLINE void channels_neon(const int8_t *weights, size_t width, size_t taps,
                                    const int16_t *const *inputs, int32_t *sums, size_t first,
                                    size_t blocks) {
    int32x4_t totals[16];
    FV_UNROLL
    for (size_t v = 0; v < 4 * blocks; v++) totals[v] = vdupq_n_s32(0);
    do {
        const int16_t *input = *inputs++ + first;
        FV_UNROLL
        for (size_t v = 0; v < 2 * blocks; v++) {
            int8x16_t bytes = vld1q_s8(weights + first + v / 2 * 16);
            int16x8_t w = v % 2 ? vmovl_high_s8(bytes) : vmovl_s8(vget_low_s8(bytes));
            int16x8_t in = vld1q_s16(input + 8 * v);
            totals[2 * v] = vmlal_s16(totals[2 * v], vget_low_s16(w), vget_low_s16(in));
            totals[2 * v + 1] = vmlal_high_s16(totals[2 * v + 1], w, in);
        }
        weights += width;
    } while (--taps);
    FV_UNROLL
    for (size_t v = 0; v < 4 * blocks; v++) vst1q_s32(sums + first + 4 * v, totals[v]);
}

static void depthwise_neon(const int8_t *weights, uint32_t width, uint32_t taps,
                           const int16_t *const *inputs, int32_t *sums) {
    size_t i = 0;
    for (; i + 64 <= width; i += 64) channels_neon(weights, width, taps, inputs, sums, i, 4);
    for (; i < width; i += 16) channels_neon(weights, width, taps, inputs, sums, i, 1);
}

/* sqdmulh gives a product over 2^31, rounded down. */
static inline int32x4_t scaled_neon(const int32_t *sums, const fv_scaling *s, size_t i) {
    int32x4_t value = vqdmulhq_s32(vshlq_n_s32(vld1q_s32(sums + i), FV_SUM_SHIFT),
                                   vshll_n_s16(vld1_s16(s->gains + i), 15));
    return vshlq_s32(vaddq_s32(value, vld1q_s32(s->biases + i)), vdupq_n_s32(-(int32_t)s->shift));
}

static void activate_neon(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                          int32_t top, uint8_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i += 8) {
        int16x8_t value =
            vqmovn_high_s32(vqmovn_s32(scaled_neon(sums, &s, i)), scaled_neon(sums, &s, i + 4));
        uint8x8_t tops = vdup_n_u8((uint8_t)top);
        vst1_u8(out + i, vand_u8(vmin_u8(vqmovun_s16(value), tops), tops));
    }
}

static void accumulate_neon(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                            const int16_t *base, int16_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i += 8) {
        int16x8_t before = base ? vld1q_s16(base + i) : vdupq_n_s16(0);
        int32x4_t low = vaddw_s16(scaled_neon(sums, &s, i), vget_low_s16(before));
        int32x4_t high = vaddw_high_s16(scaled_neon(sums, &s, i + 4), before);
        vst1q_s16(out + i, vqmovn_high_s32(vqmovn_s32(low), high));
    }
}

const fv_network_kernels fv_network_neon = {dense_neon, depthwise_neon, activate_neon,
                                            accumulate_neon};
#endif
