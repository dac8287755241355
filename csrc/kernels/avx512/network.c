#include "kernels/network_kernels.h"

#if defined(FV_HAVE_X86) && !defined(FV_OMIT_NETWORK)
#include <immintrin.h>

/* A tile is one vector, in which each row has two lanes. Inlined with constant `tiles` and `steps`.
 */
FV_AVX512 __attribute__((always_inline)) static inline void
dense_rows_avx512(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                  int32_t *sums, uint32_t tiles, uint32_t steps) {
    __m512i totals[4][FV_MAX_BATCH_STEPS];
    for (uint32_t t = 0; t < tiles; t++)
        for (uint32_t s = 0; s < steps; s++) totals[t][s] = _mm512_setzero_si512();
    for (size_t at = 0; at < columns; at += FV_TILE) {
        __m512i tile[4];
        for (size_t t = 0; t < tiles; t++)
            tile[t] = _mm512_loadu_si512(weights + (t * columns + at) * FV_TILE);
        for (size_t s = 0; s < steps; s++) {
            __m512i in = _mm512_broadcastq_epi64(
                _mm_loadl_epi64((const __m128i *)(inputs + s * columns + at)));
            for (uint32_t t = 0; t < tiles; t++)
                totals[t][s] = _mm512_dpbusd_epi32(totals[t][s], in, tile[t]);
        }
    }
    for (size_t t = 0; t < tiles; t++)
        for (size_t s = 0; s < steps; s++) {
            __m512i both = _mm512_add_epi32(totals[t][s], _mm512_srli_epi64(totals[t][s], 32));
            _mm256_storeu_si256((__m256i *)(sums + s * rows + t * FV_TILE),
                                _mm512_cvtepi64_epi32(both));
        }
}

FV_AVX512 __attribute__((always_inline)) static inline void
dense_steps_avx512(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                   int32_t *sums, uint32_t steps) {
    size_t row = 0;
    for (; row + 4 * FV_TILE <= rows; row += 4 * FV_TILE)
        dense_rows_avx512(weights + row * columns, rows, columns, inputs, sums + row, 4, steps);
    for (; row < rows; row += FV_TILE)
        dense_rows_avx512(weights + row * columns, rows, columns, inputs, sums + row, 1, steps);
}

FV_AVX512 static void dense_avx512(const int8_t *weights, uint32_t rows, uint32_t columns,
                                   const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    if (steps == FV_MAX_BATCH_STEPS)
        dense_steps_avx512(weights, rows, columns, inputs, sums, FV_MAX_BATCH_STEPS);
    else
        for (size_t s = 0; s < steps; s++)
            dense_steps_avx512(weights, rows, columns, inputs + s * columns, sums + s * rows, 1);
}

FV_AVX512 static void depthwise_avx512(const int8_t *weights, uint32_t width, uint32_t taps,
                                       const int16_t *const *inputs, int32_t *sums) {
    fv_depthwise_loop(weights, width, taps, inputs, sums);
}

FV_AVX512 static void activate_avx512(const int32_t *sums, const fv_scaling *scaling,
                                      uint32_t count, int32_t top, uint8_t *out) {
    fv_activate_loop(sums, scaling, count, top, out);
}

FV_AVX512 static void accumulate_avx512(const int32_t *sums, const fv_scaling *scaling,
                                        uint32_t count, const int16_t *base, int16_t *out) {
    fv_accumulate_loop(sums, scaling, count, base, out);
}

const fv_network_kernels fv_network_avx512 = {dense_avx512, depthwise_avx512, activate_avx512,
                                              accumulate_avx512};
#endif
