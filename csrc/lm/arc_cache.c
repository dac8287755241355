#include "lm/arc_cache.h"

#ifndef FV_OMIT_NGRAM

fv_status fv_expander_open(fv_expander *cache, uint32_t cells, uint32_t rows, fv_arena *arena,
                           fv_graph *graph) {
    cache->cell_capacity = cells;
    FV_REQUIRE(cells >= 4096 && cells <= 1u << 22 && (cells & (cells - 1)) == 0);
    cache->list_mask = cells / 2 - 1;
    cache->lm_lookahead_capacity = cells / 32 * lm_lookaheads_per_state(cache);
    cache->cells = FV_TAKE(arena, fv_cache_cell, cells);
    graph->arcs = (const fv_arc *)cache->cells;
    graph->tests = cache->tests = FV_TAKE(arena, fv_token, cells + FV_WIDEST_LIST);
    graph->arc_rows = cache->arc_rows = FV_TAKE(arena, uint16_t, cells);
    cache->lists = FV_TAKE(arena, uint32_t, cache->list_mask + 1);
    cache->lm_lookaheads = FV_TAKE(arena, fv_lm_lookahead, cache->lm_lookahead_capacity);
    cache->saved_keys = FV_TAKE(arena, fv_list_key, rows);
    return FV_OK;
}

void fv_expander_reset(fv_expander *cache) {
    memset(cache->lists, 0, (cache->list_mask + 1) * sizeof *cache->lists);
    cache->cell_count = cache->list_count = cache->lm_lookahead_count = 0;
}

#endif
