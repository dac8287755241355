/* Expands an n-gram model into lists of arcs, on first use. */
#ifndef FV_EXPAND_H
#define FV_EXPAND_H

#include "lm/arc_cache.h"
#ifdef FV_HOSTED
#include "lm/transitions.h"
#endif

/* The list that starts a sentence, and the cost that was taken out of it; 0 if there is no room. */
uint32_t fv_expand_start(fv_expander *cache, fv_cost *cost);

/* Fills in what follows the forks' arcs. An arc stays unexpanded if there is no room, or if it ends
 * a word and its token is over `word_limit`. */
void fv_expand(fv_expander *cache, const fv_fork *forks, uint32_t count, fv_cost word_limit);

#ifdef FV_HOSTED
/* What an expanded arc with a label stands for. */
fv_ngram_exit fv_exit_of(fv_expander *cache, uint32_t arc);
#endif

/* If the cache is nearly full, empties it of all but the active arcs, and renumbers those.
 * An arc for which there is no room becomes 0. Returns whether it did so. */
int fv_expander_make_room(fv_expander *cache, uint32_t *arcs, uint32_t count);

#endif
