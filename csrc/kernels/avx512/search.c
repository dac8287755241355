#include "kernels/search_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_X86
#include <immintrin.h>

#define LOW_HALVES_512 _mm512_set1_epi32(0xFFFF)
#define COUNT_UP_512 _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

enum { SCAN_CHUNK_512 = 512 };

FV_AVX512 static inline __m512i in_high_halves512(fv_cost cost) {
    return _mm512_slli_epi32(_mm512_set1_epi32(cost), 16);
}

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion" /* inside GCC's own macro, at -O0 */
#endif
FV_AVX512 static inline __m512i gather_scores512(const fv_score *scores, __m512i columns) {
    return _mm512_i32gather_epi32(_mm512_and_si512(columns, LOW_HALVES_512), scores, 4);
}
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

/* Four rows. Returns their lanes' keys in the high halves. */
FV_AVX512 static inline __m512i advance_four512(fv_token *tokens, const fv_state *states,
                                                __mmask16 lanes, const fv_score *scores,
                                                __m512i shift, __m512i dead, __m512i *best) {
    const __m512i third_byte = _mm512_set1_epi32(0xFF0000), none = _mm512_set1_epi32(-1);
    __m512i state = _mm512_maskz_loadu_epi32(lanes, states);
    __m512i token = _mm512_maskz_loadu_epi32(lanes, tokens);
    __m512i score = gather_scores512(scores, state);
    __m512i stay = _mm512_and_si512(state, third_byte);
    __m512i move = _mm512_and_si512(_mm512_srli_epi32(state, 8), third_byte);
    token = _mm512_min_epu32(_mm512_adds_epu16(token, stay),
                             _mm512_adds_epu16(_mm512_bslli_epi128(token, 4), move));
    __mmask16 alive = _mm512_mask_cmplt_epu32_mask(lanes & 0xEEEE, token, dead);
    token = _mm512_mask_sub_epi32(none, alive, token, shift);
    __m512i next = _mm512_adds_epu16(token, _mm512_slli_epi32(score, 16));
    _mm512_mask_storeu_epi32(tokens, lanes, next);
    *best = _mm512_min_epu32(*best, next);
    return _mm512_adds_epu16(token, score);
}

FV_AVX512 static inline __m512i fold_pair512(__m512i a, __m512i b) {
    return _mm512_min_epu32(_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
}

FV_AVX512 static fv_best avx512_advance(const fv_rows *rows, const fv_score *scores, fv_cost shift,
                                        fv_cost dead) {
    if (rows->lanes != FV_PLAIN_LANES) return fv_search_portable.advance(rows, scores, shift, dead);
    const __m512i by_row = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i shifts = in_high_halves512(shift), deads = in_high_halves512(dead);
    const fv_rows all = *rows;
    __m512i best_cost = _mm512_set1_epi32(-1), best_key = best_cost;
    for (size_t row = 0; row < all.count; row += 16) {
        uint32_t left = (uint32_t)FV_MIN(all.count - row, 16);
        uint64_t lanes = _bzhi_u64(UINT64_MAX, 4 * left);
        __m512i keys[4];
        FV_UNROLL
        for (size_t i = 0; i < 4; i++)
            keys[i] =
                advance_four512(all.tokens + 4 * row + 16 * i, all.states + 4 * row + 16 * i,
                                (__mmask16)(lanes >> 16 * i), scores, shifts, deads, &best_cost);
        __m512i low = fold_pair512(keys[0], keys[1]), high = fold_pair512(keys[2], keys[3]);
        __m512i key =
            _mm512_min_epu32(_mm512_unpacklo_epi64(low, high), _mm512_unpackhi_epi64(low, high));
        best_key = _mm512_min_epu32(best_key, key);
        key = _mm512_srli_epi32(_mm512_permutexvar_epi32(by_row, key), 16);
        _mm256_mask_storeu_epi16(all.keys + row, (__mmask16)_bzhi_u32(0xFFFF, left),
                                 _mm512_cvtepi32_epi16(key));
    }
    return FV_VALUE(fv_best, (fv_cost)(_mm512_reduce_min_epu32(best_cost) >> 16),
                    (fv_cost)(_mm512_reduce_min_epu32(best_key) >> 16));
}

/* Appends the chosen pairs as forks, and returns how many. */
FV_AVX512 static inline uint32_t append_forks512(fv_fork *out, __mmask16 chosen, __m512i tokens,
                                                 __m512i places) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    uint32_t count = (uint32_t)_mm_popcnt_u32(chosen), room = _bzhi_u32(0xFFFF, count);
    tokens = _mm512_maskz_compress_epi32(chosen, tokens);
    places = _mm512_maskz_compress_epi32(chosen, places);
    _mm512_mask_storeu_epi64(out, (__mmask8)room, _mm512_permutex2var_epi32(tokens, low, places));
    _mm512_mask_storeu_epi64(out + 8, (__mmask8)(room >> 8),
                             _mm512_permutex2var_epi32(tokens, high, places));
    return count;
}

/* Moves up to 16 rows of tokens or states down; returns their last lanes. */
FV_AVX512 static inline __m512i close_up512(void *array, size_t to, size_t from, uint32_t stays) {
    const __m512i last =
        _mm512_setr_epi32(3, 7, 11, 15, 19, 23, 27, 31, 3, 7, 11, 15, 19, 23, 27, 31);
    uint64_t *words = (uint64_t *)array; /* two to a row */
    uint32_t kept = _pdep_u32(stays, 0x55555555) * 3;
    __m512i four[4];
    to *= 2;
    FV_UNROLL
    for (size_t i = 0; i < 4; i++, kept >>= 8) {
        uint32_t count = (uint32_t)_mm_popcnt_u32(kept & 0xFF);
        four[i] = _mm512_maskz_loadu_epi64((__mmask8)kept, words + 2 * from + 8 * i);
        _mm512_mask_storeu_epi64(words + to, (__mmask8)_bzhi_u32(0xFF, count),
                                 _mm512_maskz_compress_epi64((__mmask8)kept, four[i]));
        to += count;
    }
    return _mm512_mask_blend_epi32(0xFF00, _mm512_permutex2var_epi32(four[0], last, four[1]),
                                   _mm512_permutex2var_epi32(four[2], last, four[3]));
}

FV_AVX512 static uint32_t avx512_keep(fv_rows *rows, fv_cost limit, fv_cost exit_limit,
                                      uint16_t *arc_rows, fv_fork *exits) {
    if (rows->lanes != FV_PLAIN_LANES)
        return fv_search_portable.keep(rows, limit, exit_limit, arc_rows, exits);
    const __m512i exit_limits = _mm512_or_si512(in_high_halves512(exit_limit), LOW_HALVES_512);
    const fv_rows all = *rows;
    uint32_t kept = 0, leaving = 0;
    for (uint32_t row = 0; row < all.count; row++) arc_rows[all.arcs[row]] = FV_NO_ROW;
    for (size_t row = 0; row < all.count; row += 16) {
        __mmask16 present = (__mmask16)_bzhi_u32(0xFFFF, (uint32_t)FV_MIN(all.count - row, 16));
        __mmask16 stays =
            _mm256_mask_cmple_epu16_mask(present, _mm256_maskz_loadu_epi16(present, all.keys + row),
                                         _mm256_set1_epi16((int16_t)limit));
        uint32_t count = (uint32_t)_mm_popcnt_u32(stays);
        __m512i arcs = _mm512_maskz_loadu_epi32(present, all.arcs + row);
        __m512i outs = close_up512(all.tokens, kept, row, stays);
        close_up512(all.states, kept, row, stays);
        _mm512_mask_storeu_epi32(all.arcs + kept, (__mmask16)_bzhi_u32(0xFFFF, count),
                                 _mm512_maskz_compress_epi32(stays, arcs));
        leaving += append_forks512(
            exits + leaving, _mm512_mask_cmple_epu32_mask(stays, outs, exit_limits), outs, arcs);
        kept += count;
    }
    for (uint32_t row = 0; row < kept; row++) arc_rows[all.arcs[row]] = (uint16_t)row;
    rows->count = kept;
    return leaving;
}

/* Lays the forks' arcs end to end first, so that every gather is full whatever the lists' lengths.
 */
FV_AVX512 static uint32_t avx512_scan(const fv_fork *forks, uint32_t count, const fv_token *tests,
                                      const fv_score *scores, fv_cost limit, fv_fork *passed) {
    enum { ROOM = SCAN_CHUNK_512 + FV_WIDEST_LIST + 17 };
    uint32_t tokens[ROOM], arcs[ROOM], tried[ROOM], found = 0;
    const __m512i limits = _mm512_or_si512(in_high_halves512(limit), LOW_HALVES_512);
    for (const fv_fork *end = forks + count; forks < end;) {
        size_t laid = 0;
        for (; forks < end && laid < SCAN_CHUNK_512; forks++) {
            uint32_t first = fv_list_first(forks->place), left = fv_list_count(forks->place);
            const __m512i token = _mm512_set1_epi32((int)forks->token);
            const __m512i spent = _mm512_andnot_si512(LOW_HALVES_512, token);
            for (;; first += 16, left -= 16) {
                __mmask16 some = (__mmask16)_bzhi_u32(0xFFFF, left);
                __m512i test =
                    _mm512_adds_epu16(_mm512_maskz_loadu_epi32(some, tests + first), spent);
                __m512i arc = _mm512_add_epi32(_mm512_set1_epi32((int)first), COUNT_UP_512);
                some = _mm512_mask_cmple_epu32_mask(some, test, limits);
                _mm512_storeu_si512(tried + laid, _mm512_maskz_compress_epi32(some, test));
                _mm512_storeu_si512(arcs + laid, _mm512_maskz_compress_epi32(some, arc));
                _mm512_storeu_si512(tokens + laid, token);
                laid += (size_t)_mm_popcnt_u32(some);
                if (left <= 16) break;
            }
        }
        for (size_t at = 0; at < laid; at += 16) {
            __mmask16 present = (__mmask16)_bzhi_u32(0xFFFF, (uint32_t)FV_MIN(laid - at, 16));
            __m512i test = _mm512_maskz_loadu_epi32(present, tried + at);
            __m512i score = gather_scores512(scores, test);
            __m512i token =
                _mm512_mask_blend_epi16(0xAAAAAAAA, _mm512_loadu_si512(tokens + at), test);
            __mmask16 passes =
                _mm512_mask_cmple_epu32_mask(present, _mm512_adds_epu16(token, score), limits);
            found += append_forks512(passed + found, passes, token, _mm512_loadu_si512(arcs + at));
        }
    }
    return found;
}

FV_AVX512 static void avx512_look_back(const fv_run *runs, uint32_t count, const fv_cost *emission,
                                       const fv_cost *later, const fv_cost *onward, fv_cost base,
                                       fv_cost *heuristic, fv_cost *least) {
    const __m512i bases = _mm512_set1_epi16((short)base);
    for (const fv_run *run = runs; run < runs + count; run++) {
        const __m512i leave = _mm512_set1_epi16((short)onward[run->group]);
        __m512i lowest = _mm512_set1_epi16((short)least[run->group]);
        for (size_t i = run->first, end = i + run->count; i < end; i += 32) {
            __m512i ahead =
                _mm512_sub_epi16(_mm512_min_epu16(_mm512_loadu_si512(later + i), leave), bases);
            __m512i sum = _mm512_adds_epu16(_mm512_loadu_si512(emission + i), ahead);
            _mm512_storeu_si512(heuristic + i, sum); /* the next run overwrites the excess */
            lowest = _mm512_mask_min_epu16(
                lowest, _bzhi_u32(UINT32_MAX, (uint32_t)FV_MIN(end - i, 32)), lowest, sum);
        }
        __m256i half =
            _mm256_min_epu16(_mm512_castsi512_si256(lowest), _mm512_extracti64x4_epi64(lowest, 1));
        __m128i quarter =
            _mm_min_epu16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
        least[run->group] = (fv_cost)_mm_cvtsi128_si32(_mm_minpos_epu16(quarter));
    }
}

FV_VECTORISED FV_AVX512 static void avx512_pair(const fv_cost *emission, const fv_cost *heuristic,
                                                uint32_t count, fv_score *FV_RESTRICT scores) {
    fv_pair_scores(emission, heuristic, count, scores);
}

const fv_search_kernels fv_search_avx512 = {avx512_advance, avx512_keep, avx512_scan,
                                            avx512_look_back, avx512_pair};
#endif
