#include "kernels/search_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_X86
#include <immintrin.h>

#define LOW_HALVES_256 _mm256_set1_epi32(0xFFFF)
#define COUNT_UP_256 _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)

enum { SCAN_CHUNK_256 = 512 };

FV_AVX2 static inline __m256i load256(const void *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

FV_AVX2 static inline __m256i in_high_halves256(fv_cost cost) {
    return _mm256_slli_epi32(_mm256_set1_epi32(cost), 16);
}

FV_AVX2 static inline __m256i gather_scores256(const fv_score *scores, __m256i columns) {
    return _mm256_i32gather_epi32((const int *)scores, _mm256_and_si256(columns, LOW_HALVES_256),
                                  4);
}

FV_AVX2 static inline fv_cost least_cost256(__m256i costs) {
    __m128i half = _mm_min_epu16(_mm256_castsi256_si128(costs), _mm256_extracti128_si256(costs, 1));
    return (fv_cost)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

/* Two rows. Returns their lanes' keys in the high halves. */
FV_AVX2 static inline __m256i advance_two256(fv_token *tokens, const fv_state *states,
                                             const fv_score *scores, __m256i shift, __m256i dead,
                                             __m256i *best) {
    const __m256i third_byte = _mm256_set1_epi32(0xFF0000);
    __m256i state = load256(states), token = load256(tokens),
            score = gather_scores256(scores, state);
    __m256i stay = _mm256_and_si256(state, third_byte);
    __m256i move = _mm256_and_si256(_mm256_srli_epi32(state, 8), third_byte);
    token = _mm256_min_epu32(_mm256_adds_epu16(token, stay),
                             _mm256_adds_epu16(_mm256_slli_si256(token, 4), move));
    __m256i dies = _mm256_cmpeq_epi32(_mm256_max_epu32(token, dead), token);
    token = _mm256_or_si256(_mm256_sub_epi32(token, shift), dies);
    __m256i next = _mm256_adds_epu16(token, _mm256_slli_epi32(score, 16));
    _mm256_storeu_si256((__m256i *)tokens, next);
    *best = _mm256_min_epu32(*best, next);
    return _mm256_adds_epu16(token, score);
}

FV_AVX2 static inline __m256i fold_pair256(__m256i a, __m256i b) {
    return _mm256_min_epu32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

FV_AVX2 static fv_best avx2_advance(const fv_rows *rows, const fv_score *scores, fv_cost shift,
                                    fv_cost dead) {
    const fv_rows all = *rows;
    const __m256i shifts = in_high_halves256(shift);
    /* In lane 0, every token dies. */
    const __m256i deads = _mm256_blend_epi32(in_high_halves256(dead), _mm256_setzero_si256(), 0x11);
    __m256i best_cost = _mm256_set1_epi32(-1), best_key = best_cost;
    size_t row = 0;
    for (; all.lanes == FV_PLAIN_LANES && row + 8 <= all.count; row += 8) {
        __m256i keys[4];
        FV_UNROLL
        for (size_t i = 0; i < 4; i++)
            keys[i] = advance_two256(all.tokens + 4 * row + 8 * i, all.states + 4 * row + 8 * i,
                                     scores, shifts, deads, &best_cost);
        __m256i low = fold_pair256(keys[0], keys[1]), high = fold_pair256(keys[2], keys[3]);
        __m256i key =
            _mm256_min_epu32(_mm256_unpacklo_epi64(low, high), _mm256_unpackhi_epi64(low, high));
        best_key = _mm256_min_epu32(best_key, key);
        __m128i even = _mm_srli_epi32(_mm256_castsi256_si128(key), 16);
        _mm_storeu_si128((__m128i *)(all.keys + row),
                         _mm_blend_epi16(even, _mm256_extracti128_si256(key, 1), 0xAA));
    }
    fv_best best = {least_cost256(_mm256_or_si256(best_cost, LOW_HALVES_256)),
                    least_cost256(_mm256_or_si256(best_key, LOW_HALVES_256))};
    return fv_advance_rest(rows, (uint32_t)row, best, scores, shift, dead);
}

/* Appends those of four forks that are chosen, and writes four. */
FV_AVX2 static inline uint32_t append_forks256(fv_fork *out, uint32_t chosen, __m256i forks) {
#define PICK(a, b, c, d) {2 * a, 2 * a + 1, 2 * b, 2 * b + 1, 2 * c, 2 * c + 1, 2 * d, 2 * d + 1}
    static const int32_t ORDERS[16][8] = {
        PICK(0, 0, 0, 0), PICK(0, 0, 0, 0), PICK(1, 0, 0, 0), PICK(0, 1, 0, 0),
        PICK(2, 0, 0, 0), PICK(0, 2, 0, 0), PICK(1, 2, 0, 0), PICK(0, 1, 2, 0),
        PICK(3, 0, 0, 0), PICK(0, 3, 0, 0), PICK(1, 3, 0, 0), PICK(0, 1, 3, 0),
        PICK(2, 3, 0, 0), PICK(0, 2, 3, 0), PICK(1, 2, 3, 0), PICK(0, 1, 2, 3)};
#undef PICK
    _mm256_storeu_si256((__m256i *)out,
                        _mm256_permutevar8x32_epi32(forks, load256(ORDERS[chosen])));
    return (uint32_t)_mm_popcnt_u32(chosen);
}

/* Lays the forks' arcs end to end first, so that every gather is full whatever the lists' lengths.
 */
FV_AVX2 static uint32_t avx2_scan(const fv_fork *forks, uint32_t count, const fv_token *tests,
                                  const fv_score *scores, fv_cost limit, fv_fork *passed) {
    enum { ROOM = SCAN_CHUNK_256 + FV_WIDEST_LIST + 17 };
    uint32_t tokens[ROOM], arcs[ROOM], tried[ROOM], found = 0;
    const __m256i limits = _mm256_or_si256(in_high_halves256(limit), LOW_HALVES_256);
    for (const fv_fork *end = forks + count; forks < end;) {
        size_t laid = 0;
        for (; forks < end && laid < SCAN_CHUNK_256; forks++) {
            uint32_t first = fv_list_first(forks->place), length = fv_list_count(forks->place),
                     at = 0;
            do {
                __m256i present =
                    _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(length - at)), COUNT_UP_256);
                _mm256_storeu_si256(
                    (__m256i *)(tried + laid + at),
                    _mm256_maskload_epi32((const int *)tests + first + at, present));
                _mm256_storeu_si256((__m256i *)(tokens + laid + at),
                                    _mm256_set1_epi32((int)forks->token));
                _mm256_storeu_si256(
                    (__m256i *)(arcs + laid + at),
                    _mm256_add_epi32(_mm256_set1_epi32((int)(first + at)), COUNT_UP_256));
            } while ((at += 8) < length);
            laid += length;
        }
        _mm256_storeu_si256((__m256i *)(tried + laid), in_high_halves256(FV_NO_COST));
        for (size_t at = 0; at < laid; at += 8) {
            __m256i test = load256(tried + at), arc = load256(arcs + at);
            __m256i token =
                _mm256_adds_epu16(load256(tokens + at), _mm256_andnot_si256(LOW_HALVES_256, test));
            __m256i key = _mm256_adds_epu16(token, gather_scores256(scores, test));
            __m256i passes = _mm256_cmpeq_epi32(_mm256_min_epu32(key, limits), key);
            uint32_t chosen = (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(passes));
            __m256i low = _mm256_unpacklo_epi32(token, arc),
                    high = _mm256_unpackhi_epi32(token, arc);
            found += append_forks256(passed + found, chosen & 15,
                                     _mm256_permute2x128_si256(low, high, 0x20));
            found += append_forks256(passed + found, chosen >> 4,
                                     _mm256_permute2x128_si256(low, high, 0x31));
        }
    }
    return found;
}

FV_AVX2 static void avx2_look_back(const fv_run *runs, uint32_t count, const fv_cost *emission,
                                   const fv_cost *later, const fv_cost *onward, fv_cost base,
                                   fv_cost *heuristic, fv_cost *least) {
    const __m256i bases = _mm256_set1_epi16((int16_t)base);
    const __m256i places = _mm256_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    for (const fv_run *run = runs; run < runs + count; run++) {
        const __m256i leave = _mm256_set1_epi16((int16_t)onward[run->group]);
        __m256i lowest = _mm256_set1_epi16((int16_t)least[run->group]);
        for (size_t i = run->first, end = i + run->count; i < end; i += 16) {
            __m256i ahead = _mm256_sub_epi16(_mm256_min_epu16(load256(later + i), leave), bases);
            __m256i sum = _mm256_adds_epu16(load256(emission + i), ahead);
            __m256i excess =
                _mm256_cmpgt_epi16(places, _mm256_set1_epi16((int16_t)FV_MIN(end - i, 16)));
            _mm256_storeu_si256((__m256i *)(heuristic + i),
                                sum); /* the next run overwrites the excess */
            lowest = _mm256_min_epu16(lowest, _mm256_or_si256(sum, excess));
        }
        least[run->group] = least_cost256(lowest);
    }
}

FV_VECTORISED FV_AVX2 static void avx2_pair(const fv_cost *emission, const fv_cost *heuristic,
                                            uint32_t count, fv_score *FV_RESTRICT scores) {
    fv_pair_scores(emission, heuristic, count, scores);
}

const fv_search_kernels fv_search_avx2 = {avx2_advance, fv_keep_portable, avx2_scan, avx2_look_back,
                                          avx2_pair};
#endif
