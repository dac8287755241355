#include "kernels/search_kernels.h"
#include "kernels/vectorising.h"

static inline fv_token skip_from(fv_token token, fv_state skip) {
    return skip.move < FV_NO_STEP ? fv_token_add(token, skip.move) : FV_DEAD_TOKEN;
}

/* Inlined with constants for the plain topology. */
static inline fv_best advance_rows(const fv_rows *rows, const fv_score *scores, fv_cost shift,
                                   fv_cost dead, uint32_t lanes, uint32_t last, int skips) {
    fv_best best = {FV_NO_COST, FV_NO_COST};
    for (uint32_t row = 0, count = rows->count; row < count; row++) {
        fv_token *tokens = rows->tokens + row * lanes;
        const fv_state *states = rows->states + row * lanes;
        fv_cost key = FV_NO_COST;
        for (uint32_t j = last; j > 0; j--) {
            fv_score score = scores[states[j].column];
            fv_token token = fv_token_min(fv_token_add(tokens[j], states[j].stay),
                                          fv_token_add(tokens[j - 1], states[j].move));
            if (skips && j > 2)
                token = fv_token_min(token, skip_from(tokens[j - 2], states[last + j - 2]));
            fv_cost cost = fv_token_cost(token);
            FV_CHECK(cost >= shift);
            token = cost < dead ? fv_token_of((fv_cost)(cost - shift), fv_token_tag(token))
                                : FV_DEAD_TOKEN;
            tokens[j] = fv_token_add(token, score.emission);
            cost = fv_cost_add(fv_token_cost(token), score.heuristic);
            key = FV_MIN(key, cost);
            best.cost = FV_MIN(best.cost, fv_token_cost(tokens[j]));
        }
        tokens[0] = FV_DEAD_TOKEN;
        if (skips) {
            fv_token early = skip_from(tokens[last - 1], states[2 * last - 1]);
            tokens[last + 1] = fv_token_min(early, skip_from(tokens[last], states[2 * last]));
        }
        rows->keys[row] = key;
        best.key = FV_MIN(best.key, key);
    }
    return best;
}

static fv_best portable_advance(const fv_rows *rows, const fv_score *scores, fv_cost shift,
                                fv_cost dead) {
#ifndef FV_OMIT_SKIPS
    if (rows->lanes != FV_PLAIN_LANES)
        return advance_rows(rows, scores, shift, dead, rows->lanes, rows->lanes / 2, 1);
#endif
    return advance_rows(rows, scores, shift, dead, FV_PLAIN_LANES, FV_PLAIN_LANES - 1, 0);
}

#if defined(FV_HAVE_X86) || defined(FV_HAVE_NEON)
fv_best fv_advance_rest(const fv_rows *rows, uint32_t done, fv_best best, const fv_score *scores,
                        fv_cost shift, fv_cost dead) {
    size_t lanes = (size_t)done * rows->lanes;
    fv_rows rest = {rows->tokens + lanes, rows->states + lanes, rows->arcs + done,
                    rows->keys + done,    rows->count - done,   rows->lanes};
    fv_best more = portable_advance(&rest, scores, shift, dead);
    return FV_VALUE(fv_best, FV_MIN(best.cost, more.cost), FV_MIN(best.key, more.key));
}
#endif

/* To itself, or to another. A small CPU guesses no branch, and then links no memmove. */
static inline void move_row(void *to, const void *from, size_t bytes) {
#ifdef __OPTIMIZE_SIZE__
    if (to != from) memcpy(to, from, bytes);
#else
    memmove(to, from, bytes);
#endif
}

/* Writes every row and exit, and counts those that stay: a branch here would be a coin toss. */
static inline uint32_t keep_rows(fv_rows *rows, fv_cost limit, fv_cost exit_limit,
                                 uint16_t *arc_rows, fv_fork *exits, uint32_t lanes,
                                 uint32_t exit_lane) {
    const fv_rows from = *rows;
    uint32_t kept = 0, leaving = 0;
    for (uint32_t row = 0; row < from.count; row++) {
        uint32_t stays = from.keys[row] <= limit, arc = from.arcs[row];
        fv_token out = from.tokens[row * lanes + exit_lane];
        move_row(from.tokens + kept * lanes, from.tokens + row * lanes, lanes * sizeof(fv_token));
        move_row(from.states + kept * lanes, from.states + row * lanes, lanes * sizeof(fv_state));
        from.arcs[kept] = arc;
        arc_rows[arc] = (uint16_t)(kept | (stays - 1));
        exits[leaving] = FV_VALUE(fv_fork, out, arc);
        leaving += stays & (fv_token_cost(out) <= exit_limit);
        kept += stays;
    }
    rows->count = kept;
    return leaving;
}

uint32_t fv_keep_portable(fv_rows *rows, fv_cost limit, fv_cost exit_limit, uint16_t *arc_rows,
                          fv_fork *exits) {
#ifndef FV_OMIT_SKIPS
    if (rows->lanes != FV_PLAIN_LANES)
        return keep_rows(rows, limit, exit_limit, arc_rows, exits, rows->lanes,
                         rows->lanes / 2 + 1);
#endif
    return keep_rows(rows, limit, exit_limit, arc_rows, exits, FV_PLAIN_LANES, FV_PLAIN_LANES - 1);
}

uint32_t fv_scan_portable(const fv_fork *forks, uint32_t count, const fv_token *tests,
                          const fv_score *scores, fv_cost limit, fv_fork *passed) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        fv_fork fork = forks[i];
        uint32_t arc = fv_list_first(fork.place), end = arc + fv_list_count(fork.place);
        for (; arc < end; arc++) {
            fv_sum cost = (fv_sum)fv_token_cost(fork.token) + fv_token_cost(tests[arc]);
            passed[found] =
                FV_VALUE(fv_fork, fv_token_of((fv_cost)cost, fv_token_tag(fork.token)), arc);
            found += cost + scores[fv_token_tag(tests[arc])].heuristic <= limit;
        }
    }
    return found;
}

#ifndef FV_OMIT_NGRAM
FV_VECTORISED static void portable_look_back(const fv_run *runs, uint32_t count,
                                             const fv_cost *emission, const fv_cost *later,
                                             const fv_cost *onward, fv_cost base,
                                             fv_cost *FV_RESTRICT heuristic, fv_cost *least) {
    for (const fv_run *run = runs; run < runs + count; run++) {
        fv_cost leave = onward[run->group], lowest = least[run->group];
        for (size_t i = run->first, end = i + run->count; i < end; i++) {
            heuristic[i] = fv_cost_add(emission[i], (fv_cost)(FV_MIN(later[i], leave) - base));
            lowest = FV_MIN(lowest, heuristic[i]);
        }
        least[run->group] = lowest;
    }
}
#else
#define portable_look_back NULL
#endif

const fv_search_kernels fv_search_portable = {portable_advance, fv_keep_portable, fv_scan_portable,
                                              portable_look_back, fv_pair_scores};

const fv_search_kernels *fv_search_kernels_for(fv_isa isa) {
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX512) return &fv_search_avx512;
    if (isa == FV_ISA_AVX2) return &fv_search_avx2;
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return &fv_search_neon;
#endif
    (void)isa;
    return &fv_search_portable;
}
