/* Hosts only: a sample of the live hypotheses, named alike in every build of the search. */
#ifndef FV_SEARCH_TRACE_H
#define FV_SEARCH_TRACE_H

#include "utterance/transcriber.h"

#ifdef FV_HOSTED
/* cffi: begin */
typedef struct {
    uint64_t name;     /* a hash of its arc and HMM state; 0 in an empty slot */
    uint64_t path;     /* its cost above the best token's, in FV_TRACE_BITS fraction bits */
    uint64_t language; /* the cost of its arc, likewise */
} fv_hypothesis;

#define FV_TRACE_BITS 32

/* If `frame` is not the number of frames searched, updates it, fills `slots` and returns 1.
 * A slot holds the least name of those that fall to it, so two searches that are given the same
 * seed pick the same hypotheses as far as they have them in common. */
int fv_trace_hypotheses(const fv_transcriber *t, uint64_t *frame, uint64_t seed,
                        fv_hypothesis *slots, uint32_t count);
/* cffi: end */
#endif

#endif
