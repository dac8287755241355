#include "kernels/sparse_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_HELIUM) && defined(FV_HAVE_SPARSE_LAYERS)
#include <arm_mve.h>

static void add_group_helium(const int8_t *weights, size_t rows, const uint8_t *columns,
                             uint64_t inputs, int32_t *sums) {
    for (size_t first = 0; first < rows; first += 32, sums += 32) {
        int16x8_t zero = vdupq_n_s16(0), totals[4] = {zero, zero, zero, zero};
        int16_t narrow[32];
        FV_UNROLL
        for (size_t k = 0; k < FV_GROUP; k++) {
            const int8_t *w = weights + columns[k] * rows + first;
            int16_t x = (int16_t)(inputs >> 8 * k & 255);
            FV_UNROLL
            for (size_t v = 0; v < 4; v++)
                totals[v] = vmlaq_n_s16(totals[v], vldrbq_s16(w + 8 * v), x);
        }
        FV_UNROLL
        for (size_t v = 0; v < 4; v++) vst1q_s16(narrow + 8 * v, totals[v]);
        FV_UNROLL
        for (size_t i = 0; i < 32; i += 4)
            vst1q_s32(sums + i, vaddq_s32(vld1q_s32(sums + i), vldrhq_s32(narrow + i)));
    }
}

void fv_sparse_helium(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                      uint32_t steps, int32_t *sums) {
    fv_sparse_in_groups(weights, rows, columns, inputs, steps, sums, add_group_helium);
}
#endif
