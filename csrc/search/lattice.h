/* Lattices, on hosts. While a log observes a search, it keeps every exit that has a label.
 *
 * The search gives each exit one predecessor. Any other exit of that predecessor's frame could have
 * stood in its place, if the graph leads from it to the same arc: the sound is taken to cost the
 * same after both. Those links are found once the utterance is over, from its end backwards. */
#ifndef FV_LATTICE_H
#define FV_LATTICE_H

#include "search/search.h"

#ifdef FV_HOSTED
typedef struct {
    int64_t cost;  /* of its best path, less any look-ahead */
    int32_t slack; /* by which the best path through it loses, once links are sought */
    uint32_t arc;  /* in a static graph */
    fv_backpointer own, previous;
    fv_ngram_exit ngram;
} fv_exit;

/* The exits of the latest utterance, in order of time. Exit 0 is kept for its start. */
typedef struct {
    fv_exit_observer observer;
    fv_exit *exits;
    size_t count, capacity; /* `count` goes on past `capacity` */
    uint32_t start;         /* the utterance's first frame */
} fv_exit_log;

/* How the utterance went. */
typedef struct {
    int64_t opening, closing; /* the best path's cost before and after it */
    fv_backpointer last;      /* of that path */
    int complete;             /* whether it reached an end of the graph */
} fv_outcome;

/* Takes a link between two exits; `to` is NULL at the end. Returns 0 to stop. */
typedef int (*fv_link_taker)(void *taker, const fv_exit *from, const fv_exit *to, int32_t cost,
                             int32_t language, int32_t slack);

void fv_exit_log_open(fv_exit_log *log, fv_exit *exits, size_t capacity);

/* Hands out the links of all paths within `beam` of the best, the latest first. One that puts a
 * word after another phone than it was heard after costs `misfit` more. Returns 0 if the log lacks
 * exits or it was stopped. */
int fv_find_links(fv_exit_log *log, const fv_search *search, const fv_outcome *outcome,
                  int32_t beam, int32_t misfit, fv_link_taker take, void *taker);
#endif

#endif
