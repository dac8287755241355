#include "kernels/scorer_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_X86
#include <immintrin.h>

/* The difference stays in the high byte, so that pmulhrsw gives (difference * precision + 64) >> 7.
 */
FV_AVX512 static inline __m512i add_square_avx512(__m512i sum, __m512i x, const uint16_t *row) {
    __m512i words = _mm512_loadu_si512(row), difference, z;
    FV_IN_REGISTER(words);
    difference = _mm512_maskz_subs_epi8(0xaaaaaaaaaaaaaaaa, x, words);
    z = _mm512_mulhrs_epi16(difference, _mm512_and_si512(words, _mm512_set1_epi16(255)));
    return _mm512_adds_epu16(sum, _mm512_mullo_epi16(z, z));
}

FV_AVX512 FV_ALWAYS_INLINE void columns_avx512(const fv_block *block, const int16_t *point,
                                               size_t first, int vectors, uint16_t *sums) {
    const uint16_t *row = block->rows + first;
    __m512i sum[4];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) sum[v] = _mm512_loadu_si512(row + 32 * v);
    for (uint32_t d = 0; d < block->dimensions; d++) {
        __m512i x = _mm512_set1_epi16(point[d]);
        row += block->count;
        FV_UNROLL
        for (int v = 0; v < vectors; v++) sum[v] = add_square_avx512(sum[v], x, row + 32 * v);
    }
    FV_UNROLL
    for (int v = 0; v < vectors; v++) _mm512_storeu_si512(sums + first + 32 * v, sum[v]);
}

FV_AVX512 static void byte_distances_avx512(const fv_block *block, const int16_t *point,
                                            uint16_t *sums) {
    size_t first = 0;
    for (; first + 128 <= block->count; first += 128) columns_avx512(block, point, first, 4, sums);
    for (; first < block->count; first += 32) columns_avx512(block, point, first, 1, sums);
}

FV_AVX512 static inline __m512i keys_avx512(const uint16_t *sums, int vector, uint32_t count,
                                            const fv_density_scale *scale) {
    __m512i numbers = _mm512_cvtepu8_epi16(_mm256_setr_epi64x(
        0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110, 0x1f1e1d1c1b1a1918));
    __m512i x = _mm512_loadu_si512(sums + 32 * vector);
    __mmask32 real;
    numbers = _mm512_add_epi16(numbers, _mm512_set1_epi16((short)(32 * vector)));
    real = _mm512_cmplt_epu16_mask(numbers, _mm512_set1_epi16((short)count));
    x = _mm512_subs_epu16(x, _mm512_set1_epi16((short)scale->floor));
    x = _mm512_mulhi_epu16(x, _mm512_set1_epi16((short)scale->gain));
    x = _mm512_mask_min_epu16(_mm512_set1_epi16(255), real, x,
                              _mm512_set1_epi16((short)scale->max));
    return _mm512_or_si512(_mm512_slli_epi16(x, 8), numbers);
}

FV_AVX512 static inline uint32_t next_key_avx512(const uint16_t *keys, int vectors, uint32_t from) {
    __m512i passed = _mm512_set1_epi16((short)from);
    __m512i least = _mm512_sub_epi16(_mm512_loadu_si512(keys), passed);
    __m256i half;
    __m128i quarter;
    for (int v = 1; v < vectors; v++)
        least =
            _mm512_min_epu16(least, _mm512_sub_epi16(_mm512_loadu_si512(keys + 32 * v), passed));
    half = _mm256_min_epu16(_mm512_castsi512_si256(least), _mm512_extracti64x4_epi64(least, 1));
    quarter = _mm_min_epu16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return from + (uint32_t)_mm_cvtsi128_si32(_mm_minpos_epu16(quarter));
}

FV_AVX512 FV_ALWAYS_INLINE void select_keys_avx512(fv_selection s, fv_density_scale scale,
                                                   int vectors) {
    uint32_t from[FV_SCORER_MAX_BATCH] = {0};
    size_t stride = 32 * (size_t)vectors;
    for (uint16_t *sums = s.sums; sums < s.sums + s.codebooks * stride; sums += stride)
        for (int v = 0; v < vectors; v++)
            _mm512_storeu_si512(sums + 32 * v, keys_avx512(sums, v, s.count, &scale));
    for (size_t k = 0; k < s.top; k++) {
        for (size_t book = 0; book < s.codebooks; book++) {
            uint32_t key = next_key_avx512(s.sums + book * stride, vectors, from[book]);
            s.picks[book * s.pick_stride + k] = fv_pick_of_key(key);
            from[book] = key + 1;
        }
    }
}

FV_AVX512 static void select_avx512(const fv_selection *selection, const fv_density_scale *scale) {
    if (!fv_keys_fit(selection, scale))
        fv_select(selection, scale);
    else if (selection->count == 128)
        select_keys_avx512(*selection, *scale, 4);
    else
        select_keys_avx512(*selection, *scale, (int)fv_whole_lanes(selection->count) / 32);
}

FV_VECTORISED FV_AVX512 static void normalize_avx512(const fv_scorer_params *params, uint32_t least,
                                                     uint32_t *picks, size_t count) {
    fv_normalize_loop(params, least, picks, count);
}

FV_AVX512 static inline __m512i log_add_avx512(__m512i a, __m512i b) {
    __m512i table = _mm512_broadcast_i32x4(_mm_setr_epi8(FV_LOG_ADD_TABLE));
    __m512i least = _mm512_min_epu8(a, b), gap = _mm512_sub_epi8(_mm512_max_epu8(a, b), least);
    __m512i nearness = _mm512_avg_epu8(_mm512_subs_epu8(_mm512_set1_epi8(FV_LOG_ADD_REACH), gap),
                                       _mm512_setzero_si512());
    return _mm512_subs_epu8(least, _mm512_shuffle_epi8(table, nearness));
}

FV_AVX512 static inline __m512i weighted_avx512(const fv_mixture *mixture, const uint8_t *weights,
                                                uint32_t pick) {
    const void *row = weights + (pick & 0xffff) * mixture->row_bytes;
    __m512i costs;
    if (mixture->levels) {
        __m512i pairs = _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)row));
        __m512i codes = _mm512_and_si512(_mm512_or_si512(pairs, _mm512_slli_epi16(pairs, 4)),
                                         _mm512_set1_epi8(15));
        costs = _mm512_shuffle_epi8(
            _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)mixture->levels)), codes);
    } else {
        costs = _mm512_loadu_si512(row);
    }
    return _mm512_adds_epu8(costs, _mm512_set1_epi8((char)(pick >> 16)));
}

FV_AVX512 FV_ALWAYS_INLINE void mix_top_avx512(fv_mixture m, uint32_t top, uint16_t *scores) {
    for (uint32_t first = 0; first < m.senones; first += 64) {
        const uint8_t *weights = m.weights + (m.levels ? first / 2 : first);
        __m512i low = _mm512_set1_epi16((short)m.base), high = low;
        for (uint32_t stream = 0; stream < m.streams; stream++) {
            const uint32_t *picks = m.picks + stream * m.pick_stride;
            const uint8_t *rows = weights + stream * m.gaussians * m.row_bytes;
            __m512i mixed = weighted_avx512(&m, rows, picks[0]);
            for (uint32_t k = 1; k < top; k++)
                mixed = log_add_avx512(mixed, weighted_avx512(&m, rows, picks[k]));
            low = _mm512_add_epi16(low, _mm512_cvtepu8_epi16(_mm512_castsi512_si256(mixed)));
            high =
                _mm512_add_epi16(high, _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(mixed, 1)));
        }
        _mm512_storeu_si512(scores + first, low);
        _mm512_storeu_si512(scores + first + 32, high);
    }
}

FV_AVX512 static void mix_avx512(const fv_mixture *mixture, uint16_t *scores) {
    if (mixture->top == 4 && !mixture->levels)
        mix_top_avx512(*mixture, 4, scores);
    else
        mix_top_avx512(*mixture, mixture->top, scores);
}

const fv_scorer_kernels fv_scorer_avx512 = {byte_distances_avx512,
                                            fv_scaled_distances_avx2,
                                            select_avx512,
                                            normalize_avx512,
                                            mix_avx512,
                                            FV_TABLED(fv_table_distances)};
#endif
