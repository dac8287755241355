/* The one token-passing search. It sees only costs and a graph. Each frame is an
 * fv_search_enter, which prunes and crosses between HMMs, and an fv_search_advance. */
#ifndef FV_SEARCH_H
#define FV_SEARCH_H

#include "kernels/search_kernels.h"
#include "lm/expansion.h"
#include "search/history.h"

/* What is known about the coming frame while entering it. */
typedef struct {
    const fv_score *scores; /* only heuristics are read */
    fv_cost least;          /* of all heuristics */
    fv_cost least_first;    /* of the heuristics of first states */
} fv_ahead;

typedef struct fv_search fv_search;

/* Is shown the first `count` exits in `passed`, which include all that get a back-pointer. */
typedef struct fv_exit_observer {
    void (*see)(struct fv_exit_observer *self, fv_search *search, uint32_t count,
                fv_cost word_limit);
} fv_exit_observer;

struct fv_search {
    fv_total cost;    /* taken off all tokens so far */
    fv_total garbage; /* the garbage model's cost so far */
    uint64_t frame;   /* frames advanced */
    const fv_search_params *params;
    const fv_search_kernels *kernels;
    const fv_state *hmms;
    const uint32_t *spellings; /* where each word's text is; NULL for an n-gram graph */
    fv_graph graph;
    fv_rows rows;
    fv_history history;
    fv_fork *forks, *passed;
    uint16_t *fork_index; /* by hash of its list; a stale entry is harmless */
    uint32_t fork_count, fork_mask;
    uint32_t static_arcs; /* 0 for an n-gram graph */
    fv_best best;
    fv_token final; /* the best token that reached an end in the last fv_search_enter */
#ifndef FV_OMIT_NGRAM
    fv_expander cache;
#endif
#ifdef FV_HOSTED
    fv_exit_observer *observer; /* may be NULL, as it is after a reset */
#endif
};

/* What is kept of a token that leaves an arc in this frame. */
static inline fv_backpointer fv_backpointer_at(const fv_search *search, fv_token token,
                                               uint32_t label) {
    fv_total cost = search->cost + fv_token_cost(token) - search->garbage;
    fv_sum gap = (fv_sum)fv_token_cost(token) - search->best.cost;
    uint8_t coarse_gap = (uint8_t)fv_clamp((int32_t)gap >> FV_GAP_SHIFT, 0, UINT8_MAX);
    return FV_VALUE(fv_backpointer, (uint32_t)search->frame, (uint32_t)(int64_t)cost, label,
                    fv_token_tag(token), coarse_gap, 0);
}

fv_status fv_search_open(fv_search *search, const fv_image *image, uint32_t words, fv_arena *arena);

/* Empties every table. A restart must follow. */
void fv_search_reset(fv_search *search, uint64_t frame);

/* Drops all paths; the next frame starts from the graph's start. */
void fv_search_restart(fv_search *search);

/* Whether the history lacks room for another frame. */
int fv_search_cramped(const fv_search *search);

/* Hands out the words that all paths share, and narrows the beam if that leaves too little
 * room. Returns 0 if the taker is full: call again once it is not. */
int fv_search_settle(fv_search *search, fv_path_taker take, void *taker);

void fv_search_enter(fv_search *search, const fv_ahead *ahead);
void fv_search_advance(fv_search *search, const fv_score *scores, fv_cost garbage);

/* After fv_search_advance: the most promising token, and the label of the arc that it is in. */
fv_token fv_search_leader(const fv_search *search, uint32_t *label);

/* Looks for the best path that can end here, and leaves it in `final`. Overwrites `scores`. */
void fv_search_find_end(fv_search *search, fv_score *scores);

#endif
