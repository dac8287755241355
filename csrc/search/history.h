/* What the live paths have passed through: a bounded tree of back-pointers, oldest first.
 * Record 0 is the last one that all paths share and that has been handed out. */
#ifndef FV_HISTORY_H
#define FV_HISTORY_H

#include "base/arena.h"
#include "base/cost.h"

typedef struct {
    uint32_t frame; /* the first frame after the arc, modulo 2^32 */
    uint32_t cost;  /* of the path so far, less the garbage model's, modulo 2^32 */
    uint32_t label;
    uint16_t previous;
    uint8_t gap;   /* how far the path was behind the best one */
    int8_t margin; /* how far it was ahead of the best other word that ended in this frame */
} fv_backpointer;

typedef struct {
    fv_backpointer *backpointers;
    uint16_t *scratch; /* one per back-pointer */
    uint32_t count, capacity;
} fv_history;

/* Takes the next back-pointer of a path; returns 0 if it has no room for it yet. */
typedef int (*fv_path_taker)(void *taker, const fv_backpointer *backpointer);

void fv_history_open(fv_history *history, uint32_t capacity, fv_arena *arena);
void fv_history_reset(fv_history *history, const fv_backpointer *root);

/* Sets the margins of the back-pointers from `first` on, which are those of one frame. Words
 * with equal `spellings` are no rivals; with NULL, all words differ. */
void fv_history_rank(const fv_history *history, uint32_t first, const uint32_t *spellings);

/* Hands out the back-pointers that all live tokens share, frees them and the unreachable ones, and
 * renumbers the tokens' tags. Returns 0 if the taker ran out of room. */
int fv_history_settle(fv_history *history, fv_token *tokens, uint32_t count, fv_path_taker take,
                      void *taker);

/* Shows the taker the path to a back-pointer, and changes nothing. */
void fv_history_replay(const fv_history *history, uint16_t last, fv_path_taker take, void *taker);

#endif
