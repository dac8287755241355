/* The leaf kernels of the search. All sums of costs saturate at FV_NO_COST. */
#ifndef FV_SEARCH_KERNELS_H
#define FV_SEARCH_KERNELS_H

#include "base/graph.h"
#include "base/isa.h"
#include "kernels/vectorising.h"

/* Vector kernels may touch this many items past the end of a frame's costs, and of `passed`. */
#define FV_SEARCH_SPARE 64
#define FV_SPARE_FORKS 4

/* A senone in one frame: its cost, and that plus an estimate of the frames to come. */
typedef struct {
    fv_cost emission, heuristic;
} fv_score;

/* The active HMMs, a row of lanes each. Lane 0 holds the token that enters in this frame and
 * lanes 1..states the emitting states. Any other topology has 2 * states + 1 lanes: token lane
 * states + 1 is its exit, and state lane states + j has as `move` the skip or exit from j. */
typedef struct {
    fv_token *tokens; /* tagged with their history */
    fv_state *states;
    uint32_t *arcs;
    fv_cost *keys; /* the row's least cost plus heuristic */
    uint32_t count, lanes;
} fv_rows;

static inline uint32_t fv_emitting_states(const fv_rows *rows) {
    return rows->lanes == FV_PLAIN_LANES ? FV_PLAIN_LANES - 1 : rows->lanes / 2;
}

typedef struct {
    fv_cost cost, key;
} fv_best;

typedef struct {
    /* One Viterbi step. Tokens that cost `dead` or more die, and the rest lose `shift`. */
    fv_best (*advance)(const fv_rows *rows, const fv_score *scores, fv_cost shift, fv_cost dead);

    /* Drops rows whose key is over `limit`, in order, and updates `arc_rows`. Lists the exits of
     * the other rows that cost `exit_limit` or less, with their arcs; returns how many. */
    uint32_t (*keep)(fv_rows *rows, fv_cost limit, fv_cost exit_limit, uint16_t *arc_rows,
                     fv_fork *exits);

    /* Tries every arc of the forks' lists: lists in order those whose cost plus heuristic is at
     * most `limit`, and returns how many. `passed` has room for every arc. */
    uint32_t (*scan)(const fv_fork *forks, uint32_t count, const fv_token *tests,
                     const fv_score *scores, fv_cost limit, fv_fork *passed);

    /* One frame backwards: heuristic = emission + min(later, onward[group]) - base, where base is
     * at most each minimum. Lowers least[group] to the group's least heuristic. Runs ascend. */
    void (*look_back)(const fv_run *runs, uint32_t count, const fv_cost *emission,
                      const fv_cost *later, const fv_cost *onward, fv_cost base, fv_cost *heuristic,
                      fv_cost *least);

    void (*pair)(const fv_cost *emission, const fv_cost *heuristic, uint32_t count,
                 fv_score *scores);
} fv_search_kernels;

/* Compilers vectorise this well, so each kernel set only compiles it for its own target. */
FV_VECTORISED static inline void fv_pair_scores(const fv_cost *emission, const fv_cost *heuristic,
                                                uint32_t count, fv_score *FV_RESTRICT scores) {
    for (size_t i = 0; i < count; i++) {
        scores[i].emission = emission[i];
        scores[i].heuristic = heuristic[i];
    }
}

extern const fv_search_kernels fv_search_portable, fv_search_avx2, fv_search_avx512, fv_search_neon;

/* Portable C, for the kernel sets that have nothing faster, and for their odd rows. */
uint32_t fv_keep_portable(fv_rows *rows, fv_cost limit, fv_cost exit_limit, uint16_t *arc_rows,
                          fv_fork *exits);
uint32_t fv_scan_portable(const fv_fork *forks, uint32_t count, const fv_token *tests,
                          const fv_score *scores, fv_cost limit, fv_fork *passed);
fv_best fv_advance_rest(const fv_rows *rows, uint32_t done, fv_best best, const fv_score *scores,
                        fv_cost shift, fv_cost dead);

const fv_search_kernels *fv_search_kernels_for(fv_isa isa);

#endif
