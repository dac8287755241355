/* Checks the search's sections of an image, and lays out its memory. */
#include "search/search.h"

enum { MOST_STATES = 7, MOST_FORKS = 0xFFFF };

static fv_status check_params(const fv_search_params *params) {
    FV_REQUIRE(params && params->columns <= 0xFFFF && params->final_probe < params->columns);
    FV_REQUIRE(params->lanes == FV_PLAIN_LANES ||
               (params->lanes % 2 == 1 && params->lanes >= 3 && params->lanes / 2 <= MOST_STATES));
    FV_REQUIRE(params->beam < 0xFFFF && params->word_beam < 0xFFFF && params->ceiling < 0xFFFF);
    FV_REQUIRE(params->max_hmms >= 1 && params->max_hmms <= params->rows);
    FV_REQUIRE(params->rows <= params->forks && params->forks <= MOST_FORKS);
    FV_REQUIRE(params->batch >= 1 && params->batch <= MOST_FORKS);
    FV_REQUIRE(params->backpointers >= 8 && params->backpointers <= 0xFFFF);
#ifdef FV_OMIT_SKIPS
    if (params->lanes != FV_PLAIN_LANES) return FV_ERROR_UNSUPPORTED;
#endif
    return FV_OK;
}

static int list_fits(const fv_search *search, uint32_t first, uint32_t count) {
    return (uint64_t)first + count <= search->static_arcs && count <= search->params->batch;
}

static fv_status open_static_graph(fv_search *search, const fv_image *image, uint32_t hmms,
                                   uint32_t words, fv_arena *arena) {
    const fv_search_params *params = search->params;
    fv_graph *graph = &search->graph;
    uint32_t spelt = 0;
    graph->tests = FV_ARRAY(image, "gtst", fv_token, search->static_arcs);
    FV_REQUIRE(graph->tests && search->static_arcs >= 1 && search->static_arcs <= FV_MAX_ARCS);
    FV_REQUIRE(params->final_probe == 0); /* like every other probe of a static graph */
    FV_REQUIRE(list_fits(search, fv_list_first(params->start), fv_list_count(params->start)));
    for (uint32_t i = 0; i < search->static_arcs; i++) {
        const fv_arc *arc = graph->arcs + i;
        FV_REQUIRE(arc->hmm < hmms || arc->hmm >= FV_EMPTY_ARC);
        FV_REQUIRE(list_fits(search, arc->next, arc->count));
        FV_REQUIRE(arc->label >> FV_LABEL_WORD_SHIFT <= words &&
                   fv_token_tag(graph->tests[i]) == 0);
    }
    search->spellings = FV_LIST(image, "wsta", uint32_t, &spelt);
    FV_REQUIRE(spelt >= words);
    graph->arc_rows = FV_TAKE(arena, uint16_t, search->static_arcs);
    return FV_OK;
}

static fv_status open_graph(fv_search *search, const fv_image *image, uint32_t hmms, uint32_t words,
                            fv_arena *arena) {
    search->graph.arcs = FV_LIST(image, "garc", fv_arc, &search->static_arcs);
    if (search->graph.arcs) return open_static_graph(search, image, hmms, words, arena);
#ifndef FV_OMIT_NGRAM
    search->static_arcs = 0;
    search->spellings = NULL;
    FV_REQUIRE(search->params->batch >= FV_WIDEST_LIST);
    FV_TRY(fv_ngram_open(&search->cache.model, image, hmms, search->params->columns, words));
    return fv_expander_open(&search->cache, search->params->cache_arcs, search->params->rows, arena,
                            &search->graph);
#else
    return FV_ERROR_UNSUPPORTED;
#endif
}

fv_status fv_search_open(fv_search *search, const fv_image *image, uint32_t words,
                         fv_arena *arena) {
    const fv_search_params *params = search->params = FV_ARRAY(image, "gpar", fv_search_params, 1);
    uint32_t states;
    FV_TRY(check_params(params));
    search->hmms = FV_LIST(image, "ghmm", fv_state, &states);
    FV_REQUIRE(search->hmms && states / params->lanes <= FV_EMPTY_ARC);
    for (uint32_t i = 0; i < states; i++) FV_REQUIRE(search->hmms[i].column < params->columns);
    FV_TRY(open_graph(search, image, states / params->lanes, words, arena));

    uint32_t rows = params->rows + 1; /* one more is written and not counted */
    search->kernels = fv_search_kernels_for(image->isa);
    search->rows.lanes = params->lanes;
    search->rows.tokens = FV_TAKE(arena, fv_token, rows * params->lanes);
    search->rows.states = FV_TAKE(arena, fv_state, rows * params->lanes);
    search->rows.arcs = FV_TAKE(arena, uint32_t, rows);
    search->rows.keys = FV_TAKE(arena, fv_cost, rows);
    search->forks = FV_SCRATCH(arena, fv_fork, params->forks + 1);
    search->passed = FV_MORE_SCRATCH(arena, fv_fork, params->batch + FV_SPARE_FORKS);
    for (search->fork_mask = 7; search->fork_mask < params->forks / 4;)
        search->fork_mask = 2 * search->fork_mask + 1;
    search->fork_index = FV_TAKE(arena, uint16_t, search->fork_mask + 1);
    fv_history_open(&search->history, params->backpointers, arena);
    return FV_OK;
}
