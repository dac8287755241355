/* The graph that the search walks. An arc is an HMM or empty, and leads to a list of arcs.
 * A static graph lies in the image; an n-gram graph is expanded into the arena on demand. */
#ifndef FV_GRAPH_H
#define FV_GRAPH_H

#include "base/cost.h"

#define FV_EMPTY_ARC 0xFFFE
#define FV_FINAL_ARC 0xFFFF /* empty, and an utterance may end on it */
#define FV_WIDEST_LIST 255
#define FV_MAX_ARCS (1u << 24)
#define FV_NO_ROW 0xFFFF

/* What a path notes on leaving an arc; zero for nothing. */
#define FV_LABEL_PHONE 0x7Fu  /* the phone's number plus one, where phones are noted */
#define FV_LABEL_FILLER 0x80u /* silence or noise; the phone's bits then hold its kind of pause */
#define FV_LABEL_WORD_SHIFT 8 /* the number, plus one, of the word that ends here */

typedef struct {
    uint32_t next; /* the first arc of the list that follows */
    uint32_t label;
    uint16_t hmm;
    uint8_t count; /* arcs in that list; in an n-gram graph, 0 until it is expanded */
    uint8_t index; /* this arc's place in its own list, in an n-gram graph */
} fv_arc;

/* One emitting state. A phone's exit cost is charged on entry, as its first `move`. */
typedef struct {
    uint16_t column; /* of its senone among the scores */
    fv_step stay, move;
} fv_state;

typedef struct {
    const fv_arc *arcs;
    const fv_token *tests; /* per arc: its cost, tagged with the column that looks ahead for it */
    uint16_t *arc_rows;    /* per arc: its row among the active HMMs, or FV_NO_ROW */
} fv_graph;

/* A token on its way to an arc, or to a list of arcs. */
typedef struct {
    fv_token token;
    uint32_t place;
} fv_fork;

/* A list of arcs in one word. */
static inline uint32_t fv_list_of(uint32_t first, uint32_t count) { return first << 8 | count; }
static inline uint32_t fv_list_first(uint32_t list) { return list >> 8; }
static inline uint32_t fv_list_count(uint32_t list) { return list & 0xFF; }

#endif
