/* Holds frames of scores on their way to the search, and estimates what is to come.
 *
 * A backward pass over a block of frames, and some beyond it, gives each senone the cost of the
 * best way on through a loose model in which any senone of a state may follow any senone of the
 * state before. Pruning on that heuristic drops hopeless paths several frames sooner. */
#ifndef FV_LOOKAHEAD_H
#define FV_LOOKAHEAD_H

#include "search/search.h"

typedef struct {
    const fv_lookahead_params *params; /* NULL: frames pass straight through */
    const fv_search_kernels *kernels;
    const fv_run *runs;
    fv_cost *emissions;      /* a ring of frames */
    int8_t *presences;       /* likewise */
    fv_cost *heuristics;     /* the block's frames, and two to work in */
    fv_cost *onward, *least; /* per group */
    fv_best *bounds;  /* per frame of the block: the least heuristic, and that of first states */
    fv_score *scores; /* the frame that the search is in */
    uint32_t run_count, columns, stride, window;
    uint32_t oldest, held; /* in the ring */
    uint32_t next, ready;  /* in the block */
    int8_t presence;       /* of speech, in the frame that the search is in */
} fv_lookahead;

fv_status fv_lookahead_open(fv_lookahead *lookahead, const fv_image *image, uint32_t columns,
                            fv_arena *arena);
void fv_lookahead_reset(fv_lookahead *lookahead);

/* Where the next frame's scores go; fv_lookahead_push then takes them. */
fv_cost *fv_lookahead_space(const fv_lookahead *lookahead);
void fv_lookahead_push(fv_lookahead *lookahead, int8_t presence);

/* Moves the next frame to `scores`; returns 0 if more must be pushed first, or none is left. */
int fv_lookahead_pop(fv_lookahead *lookahead, int ended, fv_ahead *ahead);

#endif
