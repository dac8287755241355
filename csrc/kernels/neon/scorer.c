#include "kernels/scorer_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_NEON
#include <arm_neon.h>

/* The difference stays in the high byte, so sqrdmulh gives (difference * precision + 64) >> 7. */
static inline uint16x8_t add_square_neon(uint16x8_t sum, int8x16_t x, const uint16_t *row) {
    uint16x8_t words = vld1q_u16(row), low = vdupq_n_u16(255);
    uint16x8_t difference = vreinterpretq_u16_s8(vqsubq_s8(x, vreinterpretq_s8_u16(words)));
    int16x8_t z = vqrdmulhq_s16(vreinterpretq_s16_u16(vbicq_u16(difference, low)),
                                vreinterpretq_s16_u16(vandq_u16(words, low)));
    return vqaddq_u16(sum, vmulq_u16(vreinterpretq_u16_s16(z), vreinterpretq_u16_s16(z)));
}

FV_ALWAYS_INLINE void columns_neon(const fv_block *block, const int16_t *point, size_t first,
                                   int vectors, uint16_t *sums) {
    const uint16_t *row = block->rows + first;
    uint16x8_t sum[8];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) sum[v] = vld1q_u16(row + 8 * v);
    for (uint32_t d = 0; d < block->dimensions; d++) {
        int8x16_t x = vreinterpretq_s8_s16(vld1q_dup_s16(point + d));
        row += block->count;
        FV_UNROLL
        for (int v = 0; v < vectors; v++) sum[v] = add_square_neon(sum[v], x, row + 8 * v);
    }
    FV_UNROLL
    for (int v = 0; v < vectors; v++) vst1q_u16(sums + first + 8 * v, sum[v]);
}

static void byte_distances_neon(const fv_block *block, const int16_t *point, uint16_t *sums) {
    size_t first = 0;
    for (; first + 64 <= block->count; first += 64) columns_neon(block, point, first, 8, sums);
    for (; first < block->count; first += 8) columns_neon(block, point, first, 1, sums);
}

static inline uint16x8_t keys_neon(const uint16_t *sums, int vector, uint32_t count,
                                   const fv_density_scale *scale) {
    static const uint16_t lanes[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    uint16x8_t numbers = vaddq_u16(vld1q_u16(lanes), vdupq_n_u16((uint16_t)(8 * vector)));
    uint16x8_t x = vqsubq_u16(vld1q_u16(sums + 8 * vector), vdupq_n_u16(scale->floor));
    x = vuzp2q_u16(vreinterpretq_u16_u32(vmull_n_u16(vget_low_u16(x), scale->gain)),
                   vreinterpretq_u16_u32(vmull_high_n_u16(x, scale->gain)));
    x = vorrq_u16(vminq_u16(x, vdupq_n_u16(scale->max)),
                  vcgeq_u16(numbers, vdupq_n_u16((uint16_t)count)));
    return vsliq_n_u16(numbers, x, 8);
}

/* Four vectors at a time, as there are keys for whole lanes. */
static inline uint32_t next_key_neon(const uint16_t *keys, int vectors, uint32_t from) {
    uint16x8_t passed = vdupq_n_u16((uint16_t)from), least = vdupq_n_u16(UINT16_MAX);
    for (const uint16_t *end = keys + 8 * vectors; keys < end; keys += FV_SCORER_LANES) {
        uint16x8_t a = vsubq_u16(vld1q_u16(keys), passed),
                   b = vsubq_u16(vld1q_u16(keys + 8), passed);
        uint16x8_t c = vsubq_u16(vld1q_u16(keys + 16), passed),
                   d = vsubq_u16(vld1q_u16(keys + 24), passed);
        least = vminq_u16(least, vminq_u16(vminq_u16(a, b), vminq_u16(c, d)));
    }
    return from + vminvq_u16(least);
}

FV_ALWAYS_INLINE void select_keys_neon(fv_selection s, fv_density_scale scale, uint32_t count) {
    uint32_t from[FV_SCORER_MAX_BATCH] = {0};
    size_t stride = fv_whole_lanes(count);
    int vectors = (int)stride / 8;
    for (uint16_t *sums = s.sums; sums < s.sums + s.codebooks * stride; sums += stride)
        for (int v = 0; v < vectors; v++)
            vst1q_u16(sums + 8 * v, keys_neon(sums, v, count, &scale));
    for (size_t k = 0; k < s.top; k++) {
        for (size_t book = 0; book < s.codebooks; book++) {
            uint32_t key = next_key_neon(s.sums + book * stride, vectors, from[book]);
            s.picks[book * s.pick_stride + k] = fv_pick_of_key(key);
            from[book] = key + 1;
        }
    }
}

static void select_neon(const fv_selection *selection, const fv_density_scale *scale) {
    if (!fv_keys_fit(selection, scale))
        fv_select(selection, scale);
    else if (selection->count == 128)
        select_keys_neon(*selection, *scale, 128);
    else
        select_keys_neon(*selection, *scale, selection->count);
}

static inline uint8x16_t log_add_neon(uint8x16_t a, uint8x16_t b) {
    static const uint8_t table[16] = {FV_LOG_ADD_TABLE};
    uint8x16_t nearness = vrshrq_n_u8(vqsubq_u8(vdupq_n_u8(FV_LOG_ADD_REACH), vabdq_u8(a, b)), 1);
    return vqsubq_u8(vminq_u8(a, b), vqtbl1q_u8(vld1q_u8(table), nearness));
}

static inline uint8x16_t weighted_neon(const fv_mixture *mixture, const uint8_t *weights,
                                       uint32_t pick) {
    const uint8_t *row = weights + (pick & 0xffff) * mixture->row_bytes;
    uint8x16_t costs = vld1q_u8(row);
    if (mixture->levels)
        costs = vqtbl1q_u8(vld1q_u8(mixture->levels),
                           vzip1q_u8(vandq_u8(costs, vdupq_n_u8(15)), vshrq_n_u8(costs, 4)));
    return vqaddq_u8(costs, vdupq_n_u8((uint8_t)(pick >> 16)));
}

FV_ALWAYS_INLINE void mix_top_neon(fv_mixture m, uint32_t top, uint16_t *scores) {
    for (uint32_t first = 0; first < m.senones; first += 16) {
        const uint8_t *weights = m.weights + (m.levels ? first / 2 : first);
        uint16x8_t low = vdupq_n_u16(m.base), high = low;
        for (uint32_t stream = 0; stream < m.streams; stream++) {
            const uint32_t *picks = m.picks + stream * m.pick_stride;
            const uint8_t *rows = weights + stream * m.gaussians * m.row_bytes;
            uint8x16_t mixed = weighted_neon(&m, rows, picks[0]);
            for (uint32_t k = 1; k < top; k++)
                mixed = log_add_neon(mixed, weighted_neon(&m, rows, picks[k]));
            low = vaddw_u8(low, vget_low_u8(mixed));
            high = vaddw_high_u8(high, mixed);
        }
        vst1q_u16(scores + first, low);
        vst1q_u16(scores + first + 8, high);
    }
}

static void mix_neon(const fv_mixture *mixture, uint16_t *scores) {
    if (mixture->top == 4 && !mixture->levels)
        mix_top_neon(*mixture, 4, scores);
    else
        mix_top_neon(*mixture, mixture->top, scores);
}

const fv_scorer_kernels fv_scorer_neon = {byte_distances_neon,
                                          FV_SCALED(fv_scaled_distances),
                                          select_neon,
                                          fv_normalize,
                                          mix_neon,
                                          FV_TABLED(fv_table_distances)};
#endif
