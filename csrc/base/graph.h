/* The graph that the search walks. An arc is an HMM or empty, and leads to a list of arcs.
 * A static graph lies in the image; an n-gram graph is expanded into the arena on demand. */
#ifndef FV_GRAPH_H
#define FV_GRAPH_H

#include "base/cost.h"

#define FV_NO_ROW 0xFFFF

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
