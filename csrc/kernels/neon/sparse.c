#include "kernels/sparse_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_NEON) && defined(FV_HAVE_SPARSE_LAYERS)
#include <arm_neon.h>

static inline void add_sums_neon(int32_t *sums, int16x8_t values) {
    int32x4_t low = vld1q_s32(sums), high = vld1q_s32(sums + 4);
    vst1q_s32(sums, vaddw_s16(low, vget_low_s16(values)));
    vst1q_s32(sums + 4, vaddw_high_s16(high, values));
}

static void add_group_neon(const int8_t *weights, size_t rows, const uint8_t *columns,
                           uint64_t inputs, int32_t *sums) {
    const int8_t *from[FV_GROUP];
    int8x16_t in[FV_GROUP];
    FV_UNROLL
    for (size_t k = 0; k < FV_GROUP; k++) {
        from[k] = weights + columns[k] * rows;
        in[k] = vdupq_n_s8((int8_t)(inputs >> 8 * k));
    }
    for (const int32_t *end = sums + rows; sums < end; sums += FV_SPARSE_ROWS) {
        int16x8_t totals[8];
        FV_UNROLL
        for (size_t k = 0; k < FV_GROUP; k++) {
            FV_UNROLL
            for (size_t v = 0; v < 4; v++) {
                int8x16_t w = vld1q_s8(from[k] + 16 * v);
                int8x8_t low = vget_low_s8(w), x = vget_low_s8(in[k]);
                totals[2 * v] = k ? vmlal_s8(totals[2 * v], low, x) : vmull_s8(low, x);
                totals[2 * v + 1] =
                    k ? vmlal_high_s8(totals[2 * v + 1], w, in[k]) : vmull_high_s8(w, in[k]);
            }
            from[k] += FV_SPARSE_ROWS;
        }
        FV_UNROLL
        for (size_t v = 0; v < 8; v++) add_sums_neon(sums + 8 * v, totals[v]);
    }
}

void fv_sparse_neon(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                    uint32_t steps, int32_t *sums) {
    fv_sparse_in_groups(weights, rows, columns, inputs, steps, sums, add_group_neon);
}
#endif
