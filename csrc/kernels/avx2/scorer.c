#include "kernels/scorer_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_X86
#include <immintrin.h>

/* The difference stays in the high byte, so that pmulhrsw gives (difference * precision + 64) >> 7.
 */
FV_AVX2 static inline __m256i add_square_avx2(__m256i sum, __m256i x, const uint16_t *row) {
    __m256i words = _mm256_loadu_si256((const __m256i *)row), low = _mm256_set1_epi16(255), z;
    FV_IN_REGISTER(words);
    z = _mm256_mulhrs_epi16(_mm256_andnot_si256(low, _mm256_subs_epi8(x, words)),
                            _mm256_and_si256(words, low));
    return _mm256_adds_epu16(sum, _mm256_mullo_epi16(z, z));
}

FV_AVX2 FV_ALWAYS_INLINE void columns_avx2(const fv_block *block, const int16_t *point,
                                           size_t first, int vectors, uint16_t *sums) {
    const uint16_t *row = block->rows + first;
    __m256i sum[8];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) sum[v] = _mm256_loadu_si256((const __m256i *)(row + 16 * v));
    for (uint32_t d = 0; d < block->dimensions; d++) {
        __m256i x = _mm256_set1_epi16(point[d]);
        row += block->count;
        FV_UNROLL
        for (int v = 0; v < vectors; v++) sum[v] = add_square_avx2(sum[v], x, row + 16 * v);
    }
    FV_UNROLL
    for (int v = 0; v < vectors; v++)
        _mm256_storeu_si256((__m256i *)(sums + first + 16 * v), sum[v]);
}

FV_AVX2 static void byte_distances_avx2(const fv_block *block, const int16_t *point,
                                        uint16_t *sums) {
    size_t first = 0;
    for (; first + 128 <= block->count; first += 128) columns_avx2(block, point, first, 8, sums);
    for (; first < block->count; first += 16) columns_avx2(block, point, first, 1, sums);
}

FV_AVX2 static inline __m256i scaled_square_avx2(__m256i x, __m256i words,
                                                 fv_distance_scale scale) {
    __m256i low = _mm256_set1_epi16(255);
    __m256i v = _mm256_subs_epi16(x, _mm256_andnot_si256(low, words));
    v = _mm256_mulhrs_epi16(v, _mm256_set1_epi16(scale.euclid_gain));
    v = _mm256_min_epi16(v, _mm256_set1_epi16(scale.euclid_max));
    v = _mm256_max_epi16(v, _mm256_set1_epi16((short)~scale.euclid_max));
    v = _mm256_mullo_epi16(v, _mm256_set1_epi16(scale.euclid_step));
    v = _mm256_mulhrs_epi16(v, _mm256_slli_epi16(_mm256_and_si256(words, low), 7));
    v = _mm256_abs_epi16(_mm256_mulhrs_epi16(v, _mm256_set1_epi16(scale.mahalanobis_gain)));
    v = _mm256_min_epi16(v, _mm256_set1_epi16(scale.mahalanobis_max));
    v = _mm256_mullo_epi16(v, _mm256_set1_epi16((short)(2 * scale.mahalanobis_step)));
    return _mm256_mulhi_epu16(v, v);
}

FV_AVX2 void fv_scaled_distances_avx2(const fv_block *block, const int16_t *point,
                                      const fv_distance_scale *scale, uint16_t *sums) {
    for (size_t first = 0; first < block->count; first += 16) {
        const uint16_t *row = block->rows + first;
        __m256i sum = _mm256_loadu_si256((const __m256i *)row);
        for (uint32_t d = 0; d < block->dimensions; d++) {
            __m256i words = _mm256_loadu_si256((const __m256i *)(row += block->count));
            sum = _mm256_adds_epu16(sum,
                                    scaled_square_avx2(_mm256_set1_epi16(point[d]), words, *scale));
        }
        _mm256_storeu_si256((__m256i *)(sums + first), sum);
    }
}

FV_AVX2 static inline __m256i keys_avx2(const uint16_t *sums, int vector, uint32_t count,
                                        const fv_density_scale *scale) {
    __m256i numbers = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m256i x = _mm256_loadu_si256((const __m256i *)(sums + 16 * vector)), spare;
    numbers = _mm256_add_epi16(numbers, _mm256_set1_epi16((short)(16 * vector)));
    spare = _mm256_cmpgt_epi16(numbers, _mm256_set1_epi16((short)(count - 1)));
    x = _mm256_subs_epu16(x, _mm256_set1_epi16((short)scale->floor));
    x = _mm256_mulhi_epu16(x, _mm256_set1_epi16((short)scale->gain));
    x = _mm256_or_si256(_mm256_min_epu16(x, _mm256_set1_epi16((short)scale->max)), spare);
    return _mm256_or_si256(_mm256_slli_epi16(x, 8), numbers);
}

FV_AVX2 static inline uint32_t next_key_avx2(const uint16_t *keys, int vectors, uint32_t from) {
    __m256i passed = _mm256_set1_epi16((short)from);
    __m256i least = _mm256_sub_epi16(_mm256_loadu_si256((const __m256i *)keys), passed);
    __m128i half;
    for (int v = 1; v < vectors; v++)
        least = _mm256_min_epu16(
            least, _mm256_sub_epi16(_mm256_loadu_si256((const __m256i *)(keys + 16 * v)), passed));
    half = _mm_min_epu16(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
    return from + (uint32_t)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

FV_AVX2 FV_ALWAYS_INLINE void select_keys_avx2(fv_selection s, fv_density_scale scale,
                                               uint32_t count) {
    uint32_t from[FV_SCORER_MAX_BATCH] = {0};
    size_t stride = fv_whole_lanes(count);
    int vectors = (int)(count + 15) / 16;
    for (uint16_t *sums = s.sums; sums < s.sums + s.codebooks * stride; sums += stride)
        for (int v = 0; v < vectors; v++)
            _mm256_storeu_si256((__m256i *)(sums + 16 * v), keys_avx2(sums, v, count, &scale));
    for (size_t k = 0; k < s.top; k++) {
        for (size_t book = 0; book < s.codebooks; book++) {
            uint32_t key = next_key_avx2(s.sums + book * stride, vectors, from[book]);
            s.picks[book * s.pick_stride + k] = fv_pick_of_key(key);
            from[book] = key + 1;
        }
    }
}

FV_AVX2 static void select_avx2(const fv_selection *selection, const fv_density_scale *scale) {
    if (!fv_keys_fit(selection, scale))
        fv_select(selection, scale);
    else if (selection->count == 128)
        select_keys_avx2(*selection, *scale, 128);
    else
        select_keys_avx2(*selection, *scale, selection->count);
}

FV_VECTORISED FV_AVX2 static void normalize_avx2(const fv_scorer_params *params, uint32_t least,
                                                 uint32_t *picks, size_t count) {
    fv_normalize_loop(params, least, picks, count);
}

FV_AVX2 static inline __m256i log_add_avx2(__m256i a, __m256i b) {
    __m256i table = _mm256_setr_epi8(FV_LOG_ADD_TABLE, FV_LOG_ADD_TABLE);
    __m256i least = _mm256_min_epu8(a, b), gap = _mm256_sub_epi8(_mm256_max_epu8(a, b), least);
    __m256i nearness = _mm256_avg_epu8(_mm256_subs_epu8(_mm256_set1_epi8(FV_LOG_ADD_REACH), gap),
                                       _mm256_setzero_si256());
    return _mm256_subs_epu8(least, _mm256_shuffle_epi8(table, nearness));
}

FV_AVX2 static inline __m256i weighted_avx2(const fv_mixture *mixture, const uint8_t *weights,
                                            uint32_t pick) {
    const void *row = weights + (pick & 0xffff) * mixture->row_bytes;
    __m256i costs;
    if (mixture->levels) {
        __m256i pairs = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)row));
        __m256i codes = _mm256_and_si256(_mm256_or_si256(pairs, _mm256_slli_epi16(pairs, 4)),
                                         _mm256_set1_epi8(15));
        costs = _mm256_shuffle_epi8(
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)mixture->levels)), codes);
    } else {
        costs = _mm256_loadu_si256((const __m256i *)row);
    }
    return _mm256_adds_epu8(costs, _mm256_set1_epi8((char)(pick >> 16)));
}

FV_AVX2 FV_ALWAYS_INLINE void mix_top_avx2(fv_mixture m, uint32_t top, uint16_t *scores) {
    for (uint32_t first = 0; first < m.senones; first += 32) {
        const uint8_t *weights = m.weights + (m.levels ? first / 2 : first);
        __m256i low = _mm256_set1_epi16((short)m.base), high = low;
        for (uint32_t stream = 0; stream < m.streams; stream++) {
            const uint32_t *picks = m.picks + stream * m.pick_stride;
            const uint8_t *rows = weights + stream * m.gaussians * m.row_bytes;
            __m256i mixed = weighted_avx2(&m, rows, picks[0]);
            for (uint32_t k = 1; k < top; k++)
                mixed = log_add_avx2(mixed, weighted_avx2(&m, rows, picks[k]));
            low = _mm256_add_epi16(low, _mm256_cvtepu8_epi16(_mm256_castsi256_si128(mixed)));
            high = _mm256_add_epi16(high, _mm256_cvtepu8_epi16(_mm256_extracti128_si256(mixed, 1)));
        }
        _mm256_storeu_si256((__m256i *)(scores + first), low);
        _mm256_storeu_si256((__m256i *)(scores + first + 16), high);
    }
}

FV_AVX2 static void mix_avx2(const fv_mixture *mixture, uint16_t *scores) {
    if (mixture->top == 4 && !mixture->levels)
        mix_top_avx2(*mixture, 4, scores);
    else
        mix_top_avx2(*mixture, mixture->top, scores);
}

const fv_scorer_kernels fv_scorer_avx2 = {
    byte_distances_avx2,          fv_scaled_distances_avx2, select_avx2, normalize_avx2, mix_avx2,
    FV_TABLED(fv_table_distances)};
#endif
