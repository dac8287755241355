/* The bounded cache of an n-gram graph's expanded lists, found by their keys. */
#ifndef FV_ARC_CACHE_H
#define FV_ARC_CACHE_H

#include "base/arena.h"
#include "lm/ngram.h"

/* A word's path: JUNCTION -> first phone -> BRANCH ... -> FAN_OUT -> last phone -> SPLIT ->
 * JUNCTION. Every list is charged its least cost on the way in, so its arcs hold only the excess.
 */
typedef enum {
    JUNCTION,     /* the words of a state that start with one phone, and the back-off */
    BRANCH,       /* the children of a tree node, within a range of successors */
    FAN_OUT,      /* a word's last phone, once for each HMM that a right context calls for */
    SPLIT,        /* the junctions after one such HMM */
    PAUSE,        /* a state's silence and noises, and the end of the sentence */
    RESTART,      /* the silence between two sentences */
    LM_LOOKAHEADS /* no arcs: `extra` is where the state's LM look-aheads are */
} list_kind;

/* What names a list. It is kept in the arc before the list, and in arcs that are still unexpanded.
 */
typedef struct {
    uint32_t what;  /* kind, left context and item */
    uint32_t where; /* a model state, a successor or a target */
    uint32_t extra; /* what the list's arcs pass on: the end of their successors, or their label */
} fv_list_key;

/* For one model state and next phone. */
typedef struct {
    fv_cost cost;      /* the least of any word that starts with the phone */
    uint16_t backoffs; /* to the first state that lists such a word */
} fv_lm_lookahead;

typedef union {
    fv_arc arc;
    fv_list_key key;
} fv_cache_cell;

typedef struct {
    fv_ngram model;
    fv_cache_cell *cells;
    fv_token *tests;
    uint16_t *arc_rows;
    uint32_t *lists; /* a hash table */
    fv_lm_lookahead *lm_lookaheads;
    fv_list_key *saved_keys;
    uint32_t cell_count, cell_capacity;
    uint32_t list_count, list_mask;
    uint32_t lm_lookahead_count, lm_lookahead_capacity;
} fv_expander;

/* After fv_ngram_open. `rows` is the most arcs that are ever active. */
fv_status fv_expander_open(fv_expander *cache, uint32_t cells, uint32_t rows, fv_arena *arena,
                           fv_graph *graph);
void fv_expander_reset(fv_expander *cache);

/* Per phone, and then TO_THE_END and ANYTHING. Takes up to FV_MAX_ORDER cells the first time. */
const fv_lm_lookahead *fv_lm_lookaheads_of(fv_expander *cache, uint32_t state);

#define MOST_CELLS_PER_LIST (FV_WIDEST_LIST + 1 + FV_MAX_ORDER)

/* Two LM look-aheads follow those of the phones. */
enum { TO_THE_END, ANYTHING, EXTRA_LM_LOOKAHEADS };

static inline uint32_t what_of(list_kind kind, uint32_t left, uint32_t item) {
    return item << 10 | left << 3 | (uint32_t)kind;
}
static inline list_kind kind_of(fv_list_key key) { return (list_kind)(key.what & 7); }
static inline uint32_t left_of(fv_list_key key) { return key.what >> 3 & 0x7F; }
static inline uint32_t item_of(fv_list_key key) { return key.what >> 10; }

static inline uint32_t lm_lookaheads_per_state(const fv_expander *cache) {
    return cache->model.params->phones + EXTRA_LM_LOOKAHEADS;
}

/* Whether more than `eighths` of any table is used. The hash table counts as full at half. */
static inline int fuller_than(const fv_expander *cache, uint32_t eighths) {
    return cache->cell_count + MOST_CELLS_PER_LIST > cache->cell_capacity / 8 * eighths ||
           cache->list_count > cache->list_mask / 16 * eighths ||
           cache->lm_lookahead_count + FV_MAX_ORDER * lm_lookaheads_per_state(cache) >
               cache->lm_lookahead_capacity / 8 * eighths;
}

static inline uint32_t hash_of(const fv_expander *cache, uint32_t what, uint32_t where) {
    return (what * 0x9E3779B1u + where * 0x85EBCA6Bu) >> 10 & cache->list_mask;
}

/* The table entry that holds the key's list, or the empty one where it belongs. */
static inline uint32_t *entry_for(const fv_expander *cache, uint32_t what, uint32_t where) {
    for (uint32_t at = hash_of(cache, what, where);; at++) {
        uint32_t *entry = cache->lists + (at & cache->list_mask);
        if (*entry == 0) return entry;
        const fv_list_key *key = &cache->cells[fv_list_first(*entry) - 1].key;
        if (key->what == what && key->where == where) return entry;
    }
}

#endif
