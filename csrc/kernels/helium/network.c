#include "kernels/network_kernels.h"

#if defined(FV_HAVE_HELIUM) && !defined(FV_OMIT_NETWORK)
#include <arm_mve.h>

/* Four rows at a time, since only even registers can take a sum across a vector. */
static void dense_helium(const int8_t *weights, uint32_t rows, uint32_t columns,
                         const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    for (; steps; steps--, inputs += columns)
        for (size_t row = 0; row < rows; row += 4, sums += 4) {
            const int8_t *w = weights + (row / FV_TILE * columns + row % FV_TILE) * FV_TILE;
            int32_t a = 0, b = 0, c = 0, d = 0;
            for (size_t at = 0; at < columns; at += FV_TILE, w += FV_TILE * FV_TILE) {
                int16x8_t in = vreinterpretq_s16_u16(vldrbq_u16(inputs + at));
                a = vmladavaq_s16(a, in, vldrbq_s16(w));
                b = vmladavaq_s16(b, in, vldrbq_s16(w + FV_TILE));
                c = vmladavaq_s16(c, in, vldrbq_s16(w + 2 * FV_TILE));
                d = vmladavaq_s16(d, in, vldrbq_s16(w + 3 * FV_TILE));
            }
            sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
        }
}

static void depthwise_helium(const int8_t *weights, uint32_t width, uint32_t taps,
                             const int16_t *const *inputs, int32_t *sums) {
    for (size_t i = 0; i < width; i += 4) {
        int32x4_t sum = vdupq_n_s32(0);
        for (size_t tap = 0; tap < taps; tap++)
            sum = vaddq_s32(
                sum, vmulq_s32(vldrbq_s32(weights + tap * width + i), vldrhq_s32(inputs[tap] + i)));
        vst1q_s32(sums + i, sum);
    }
}

static inline int32x4_t scaled_helium(const int32_t *sums, const fv_scaling *s, size_t i) {
    int32x4_t value = vmulhq_s32(vshlq_n_s32(vld1q_s32(sums + i), FV_SUM_SHIFT),
                                 vshlq_n_s32(vldrhq_s32(s->gains + i), 16));
    return vshlq_r_s32(vaddq_s32(value, vld1q_s32(s->biases + i)), -(int32_t)s->shift);
}

static void activate_helium(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                            int32_t top, uint8_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i += 4) {
        int32x4_t value =
            vminq_s32(vmaxq_s32(scaled_helium(sums, &s, i), vdupq_n_s32(0)), vdupq_n_s32(top));
        vstrbq_u32(out + i, vreinterpretq_u32_s32(vandq_s32(value, vdupq_n_s32(top))));
    }
}

static void accumulate_helium(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                              const int16_t *base, int16_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i += 4) {
        int32x4_t value = scaled_helium(sums, &s, i);
        if (base) value = vaddq_s32(value, vldrhq_s32(base + i));
        vstrhq_s32(out + i,
                   vreinterpretq_s32_s16(vqmovnbq_s32(vreinterpretq_s16_s32(value), value)));
    }
}

const fv_network_kernels fv_network_helium = {dense_helium, depthwise_helium, activate_helium,
                                              accumulate_helium};
#endif
