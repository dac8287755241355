#include "kernels/network_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_X86) && !defined(FV_OMIT_NETWORK)
#include <immintrin.h>

/* A tile is two vectors, in which each row has two lanes. Two products of a weight and an input
 * fit 16 bits, so pmaddubsw never saturates. Inlined with constant `steps`. */
FV_AVX2 FV_ALWAYS_INLINE void dense_steps_avx2(const int8_t *weights, size_t rows, size_t columns,
                                               const uint8_t *inputs, int32_t *sums, size_t steps) {
    __m256i ones = _mm256_set1_epi16(1), totals[FV_MAX_BATCH_STEPS][2];
    for (size_t row = 0; row < rows; row += FV_TILE) {
        size_t at = 0;
        FV_UNROLL
        for (size_t s = 0; s < steps; s++) totals[s][0] = totals[s][1] = _mm256_setzero_si256();
        do {
            __m256i halves[2] = {_mm256_loadu_si256((const __m256i *)weights),
                                 _mm256_loadu_si256((const __m256i *)(weights + 32))};
            FV_UNROLL
            for (size_t s = 0; s < steps; s++) {
                __m256i in = _mm256_broadcastq_epi64(
                    _mm_loadl_epi64((const __m128i *)(inputs + s * columns + at)));
                FV_UNROLL
                for (size_t h = 0; h < 2; h++)
                    totals[s][h] = _mm256_add_epi32(
                        totals[s][h], _mm256_madd_epi16(_mm256_maddubs_epi16(in, halves[h]), ones));
            }
            weights += FV_TILE * FV_TILE;
        } while ((at += FV_TILE) < columns);
        FV_UNROLL
        for (size_t s = 0; s < steps; s++)
            _mm256_storeu_si256(
                (__m256i *)(sums + s * rows + row),
                _mm256_permute4x64_epi64(_mm256_hadd_epi32(totals[s][0], totals[s][1]), 0xd8));
    }
}

FV_AVX2 static void dense_avx2(const int8_t *weights, uint32_t rows, uint32_t columns,
                               const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    if (steps == FV_MAX_BATCH_STEPS)
        dense_steps_avx2(weights, rows, columns, inputs, sums, FV_MAX_BATCH_STEPS);
    else
        for (size_t s = 0; s < steps; s++)
            dense_steps_avx2(weights, rows, columns, inputs + s * columns, sums + s * rows, 1);
}

/* Even and odd channels are summed apart, each with the other's weights masked out. */
FV_AVX2 static void depthwise_avx2(const int8_t *weights, uint32_t width, uint32_t taps,
                                   const int16_t *const *inputs, int32_t *sums) {
    __m256i low = _mm256_set1_epi32(0xffff);
    for (size_t i = 0; i < width; i += 16) {
        __m256i even = _mm256_setzero_si256(), odd = even;
        for (size_t tap = 0; tap < taps; tap++) {
            __m256i w =
                _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)(weights + tap * width + i)));
            __m256i in = _mm256_loadu_si256((const __m256i *)(inputs[tap] + i));
            even = _mm256_add_epi32(even, _mm256_madd_epi16(in, _mm256_and_si256(low, w)));
            odd = _mm256_add_epi32(odd, _mm256_madd_epi16(in, _mm256_andnot_si256(low, w)));
        }
        __m256i a = _mm256_unpacklo_epi32(even, odd), b = _mm256_unpackhi_epi32(even, odd);
        _mm256_storeu_si256((__m256i *)(sums + i), _mm256_permute2x128_si256(a, b, 0x20));
        _mm256_storeu_si256((__m256i *)(sums + i + 8), _mm256_permute2x128_si256(a, b, 0x31));
    }
}

/* A sum's high and low parts each fit 16 bits, and a gain's lane has an empty high half. */
FV_AVX2 static inline __m256i scaled_avx2(const int32_t *sums, const fv_scaling *s, size_t i) {
    __m256i sum = _mm256_loadu_si256((const __m256i *)(sums + i));
    __m256i gain = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(s->gains + i)));
    __m256i low = _mm256_and_si256(sum, _mm256_set1_epi32((1 << FV_GAIN_SHIFT) - 1));
    __m256i value = _mm256_add_epi32(_mm256_madd_epi16(_mm256_srai_epi32(sum, FV_GAIN_SHIFT), gain),
                                     _mm256_loadu_si256((const __m256i *)(s->biases + i)));
    value = _mm256_add_epi32(value, _mm256_srai_epi32(_mm256_madd_epi16(low, gain), FV_GAIN_SHIFT));
    return _mm256_srav_epi32(value, _mm256_set1_epi32((int)s->shift));
}

FV_AVX2 static inline __m128i saturated_avx2(__m256i x) {
    return _mm_packs_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
}

FV_AVX2 static void activate_avx2(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                                  int32_t top, uint8_t *out) {
    const fv_scaling s = *scaling;
    __m128i tops = _mm_set1_epi8((char)top);
    for (size_t i = 0; i < count; i += 8) {
        __m128i value = saturated_avx2(scaled_avx2(sums, &s, i));
        _mm_storel_epi64((__m128i *)(out + i),
                         _mm_and_si128(_mm_min_epu8(_mm_packus_epi16(value, value), tops), tops));
    }
}

FV_AVX2 static void accumulate_avx2(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                                    const int16_t *base, int16_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i += 8) {
        __m256i value = scaled_avx2(sums, &s, i);
        if (base)
            value = _mm256_add_epi32(
                value, _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)(base + i))));
        _mm_storeu_si128((__m128i *)(out + i), saturated_avx2(value));
    }
}

const fv_network_kernels fv_network_avx2 = {dense_avx2, depthwise_avx2, activate_avx2,
                                            accumulate_avx2};
#endif
