#include "kernels/sparse_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_X86) && defined(FV_HAVE_SPARSE_LAYERS)
#include <immintrin.h>

FV_AVX2 static inline void add_sums_avx2(int32_t *sums, __m128i values) {
    __m256i *to = (__m256i *)sums;
    _mm256_storeu_si256(to,
                        _mm256_add_epi32(_mm256_loadu_si256(to), _mm256_cvtepi16_epi32(values)));
}

/* pmaddubsw takes two columns at once, when their bytes alternate. */
FV_AVX2 static void add_group_avx2(const int8_t *weights, size_t rows, const uint8_t *columns,
                                   uint64_t inputs, int32_t *sums) {
    const int8_t *w[FV_GROUP];
    __m256i pairs[FV_GROUP / 2];
    FV_UNROLL
    for (size_t k = 0; k < FV_GROUP; k++) {
        w[k] = weights + columns[k] * rows;
        pairs[k / 2] = _mm256_set1_epi16((short)(inputs >> 16 * (k / 2)));
    }
    for (size_t i = 0; i < rows; i += 32) {
        __m256i low = _mm256_setzero_si256(), high = low;
        FV_UNROLL
        for (size_t k = 0; k < FV_GROUP; k += 2) {
            __m256i a = _mm256_loadu_si256((const __m256i *)(w[k] + i));
            __m256i b = _mm256_loadu_si256((const __m256i *)(w[k + 1] + i));
            FV_IN_REGISTER(b);
            low = _mm256_add_epi16(low,
                                   _mm256_maddubs_epi16(pairs[k / 2], _mm256_unpacklo_epi8(a, b)));
            high = _mm256_add_epi16(high,
                                    _mm256_maddubs_epi16(pairs[k / 2], _mm256_unpackhi_epi8(a, b)));
        }
        add_sums_avx2(sums + i, _mm256_castsi256_si128(low));
        add_sums_avx2(sums + i + 8, _mm256_castsi256_si128(high));
        add_sums_avx2(sums + i + 16, _mm256_extracti128_si256(low, 1));
        add_sums_avx2(sums + i + 24, _mm256_extracti128_si256(high, 1));
    }
}

void fv_sparse_avx2(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                    uint32_t steps, int32_t *sums) {
    fv_sparse_in_groups(weights, rows, columns, inputs, steps, sums, add_group_avx2);
}
#endif
