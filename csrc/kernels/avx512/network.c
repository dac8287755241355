#include "kernels/network_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_X86) && !defined(FV_OMIT_NETWORK)
#include "kernels/avx512/products.h"

/* The sums of the rows of two tiles, in each of which a row has two lanes. */
FV_AVX512 static inline __m512i row_sums_avx512(__m512i first, __m512i second) {
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    return _mm512_add_epi32(_mm512_permutex2var_epi32(first, even, second),
                            _mm512_permutex2var_epi32(first, odd, second));
}

/* A tile is one vector. Inlined with constant `tiles` and `steps`. */
FV_AVX512 FV_ALWAYS_INLINE void dense_rows_avx512(const int8_t *weights, size_t rows,
                                                  size_t columns, const uint8_t *inputs,
                                                  int32_t *sums, size_t tiles, size_t steps) {
    __m512i totals[8][FV_MAX_BATCH_STEPS];
    size_t at = 0;
    FV_UNROLL
    for (size_t t = 0; t < tiles; t++) FV_UNROLL
    for (size_t s = 0; s < steps; s++) totals[t][s] = _mm512_setzero_si512();
    do {
        __m512i in[FV_MAX_BATCH_STEPS];
        FV_UNROLL
        for (size_t s = 0; s < steps; s++)
            in[s] = _mm512_broadcastq_epi64(
                _mm_loadl_epi64((const __m128i *)(inputs + s * columns + at)));
        FV_UNROLL
        for (size_t t = 0; t < tiles; t++) {
            __m512i tile = _mm512_loadu_si512(weights + (t * columns + at) * FV_TILE);
            FV_UNROLL
            for (size_t s = 0; s < steps; s++)
                ADD_PRODUCTS_AVX512(dpbusd, totals[t][s], in[s], tile);
        }
    } while ((at += FV_TILE) < columns);
    FV_UNROLL
    for (size_t s = 0; s < steps; s++) FV_UNROLL
    for (size_t t = 0; t < tiles; t += 2)
        _mm512_mask_storeu_epi32(sums + s * rows + t * FV_TILE, tiles > 1 ? 0xffff : 0xff,
                                 row_sums_avx512(totals[t][s], totals[t + (tiles > 1)][s]));
}

FV_AVX512 FV_ALWAYS_INLINE void dense_steps_avx512(const int8_t *weights, size_t rows,
                                                   size_t columns, const uint8_t *inputs,
                                                   int32_t *sums, size_t steps) {
    size_t row = 0;
    for (; steps == 1 && row + 8 * FV_TILE <= rows; row += 8 * FV_TILE)
        dense_rows_avx512(weights + row * columns, rows, columns, inputs, sums + row, 8, 1);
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

/* Even and odd channels are summed apart, each with the other's inputs masked out. */
FV_AVX512 FV_ALWAYS_INLINE void channels_avx512(const int8_t *weights, size_t width, size_t taps,
                                                const int16_t *const *inputs, int32_t *sums,
                                                size_t first, size_t vectors, __mmask32 lanes) {
    __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8)), even[4], odd[4];
    FV_UNROLL
    for (size_t v = 0; v < vectors; v++) even[v] = odd[v] = _mm512_setzero_si512();
    do {
        FV_UNROLL
        for (size_t v = 0, i = first; v < vectors; v++, i += 32) {
            __m512i w = _mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(lanes, weights + i));
            __m512i in = _mm512_maskz_loadu_epi16(lanes, *inputs + i);
            ADD_PRODUCTS_AVX512(dpwssd, even[v], _mm512_maskz_mov_epi16(0x55555555, in), w);
            ADD_PRODUCTS_AVX512(dpwssd, odd[v], _mm512_maskz_mov_epi16(0xaaaaaaaa, in), w);
        }
        weights += width, inputs++;
    } while (--taps);
    FV_UNROLL
    for (size_t v = 0, i = first; v < vectors; v++, i += 32) {
        _mm512_storeu_si512(sums + i, _mm512_permutex2var_epi32(even[v], low, odd[v]));
        if (lanes >> 16)
            _mm512_storeu_si512(sums + i + 16, _mm512_permutex2var_epi32(even[v], high, odd[v]));
    }
}

FV_AVX512 static void depthwise_avx512(const int8_t *weights, uint32_t width, uint32_t taps,
                                       const int16_t *const *inputs, int32_t *sums) {
    size_t i = 0;
    for (; i + 128 <= width; i += 128)
        channels_avx512(weights, width, taps, inputs, sums, i, 4, UINT32_MAX);
    for (; i < width; i += 32)
        channels_avx512(weights, width, taps, inputs, sums, i, 1,
                        i + 16 < width ? UINT32_MAX : UINT16_MAX);
}

/* A sum's high and low parts each fit 16 bits, and a gain's lane has an empty high half. */
FV_AVX512 static inline __m512i scaled_avx512(const int32_t *sums, const fv_scaling *s, size_t i,
                                              __mmask16 lanes) {
    __m512i sum = _mm512_maskz_loadu_epi32(lanes, sums + i);
    __m512i gain = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(lanes, s->gains + i));
    __m512i low = _mm512_and_si512(sum, _mm512_set1_epi32((1 << FV_GAIN_SHIFT) - 1));
    __m512i value = _mm512_dpwssd_epi32(_mm512_maskz_loadu_epi32(lanes, s->biases + i),
                                        _mm512_srai_epi32(sum, FV_GAIN_SHIFT), gain);
    value = _mm512_add_epi32(value, _mm512_srai_epi32(_mm512_madd_epi16(low, gain), FV_GAIN_SHIFT));
    return _mm512_srav_epi32(value, _mm512_set1_epi32((int)s->shift));
}

/* Packing works within quarters of a vector, so a permutation restores the order. */
FV_AVX512 static void activate_avx512(const int32_t *sums, const fv_scaling *scaling,
                                      uint32_t count, int32_t top, uint8_t *out) {
    const fv_scaling s = *scaling;
    __m512i tops = _mm512_set1_epi8((char)top);
    __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    size_t i = 0;
    for (; i + 64 <= count; i += 64) {
        __m512i values[4];
        FV_UNROLL
        for (size_t v = 0; v < 4; v++) values[v] = scaled_avx512(sums, &s, i + 16 * v, 0xffff);
        __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32(values[0], values[1]),
                                            _mm512_packs_epi32(values[2], values[3]));
        bytes = _mm512_and_si512(_mm512_min_epu8(bytes, tops), tops);
        _mm512_storeu_si512(out + i, _mm512_permutexvar_epi32(order, bytes));
    }
    for (; i < count; i += 16) {
        __mmask16 lanes = i + FV_TILE < count ? 0xffff : 0xff;
        __m512i value = _mm512_max_epi32(scaled_avx512(sums, &s, i, lanes), _mm512_setzero_si512());
        __m128i bytes = _mm_min_epu8(_mm512_cvtusepi32_epi8(value), _mm512_castsi512_si128(tops));
        _mm_mask_storeu_epi8(out + i, lanes, _mm_and_si128(bytes, _mm512_castsi512_si128(tops)));
    }
}

FV_AVX512 static inline __m512i accumulated_avx512(const int32_t *sums, const fv_scaling *s,
                                                   const int16_t *base, size_t i, __mmask16 lanes) {
    __m512i value = scaled_avx512(sums, s, i, lanes);
    if (!base) return value;
    return _mm512_add_epi32(value,
                            _mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(lanes, base + i)));
}

FV_AVX512 static void accumulate_avx512(const int32_t *sums, const fv_scaling *scaling,
                                        uint32_t count, const int16_t *base, int16_t *out) {
    const fv_scaling s = *scaling;
    size_t i = 0;
    for (; i + 16 <= count; i += 16)
        _mm256_storeu_si256((__m256i *)(out + i),
                            _mm512_cvtsepi32_epi16(accumulated_avx512(sums, &s, base, i, 0xffff)));
    if (i < count)
        _mm_storeu_si128((__m128i *)(out + i), _mm256_castsi256_si128(_mm512_cvtsepi32_epi16(
                                                   accumulated_avx512(sums, &s, base, i, 0xff))));
}

const fv_network_kernels fv_network_avx512 = {dense_avx512, depthwise_avx512, activate_avx512,
                                              accumulate_avx512};
#endif
