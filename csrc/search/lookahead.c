#include "search/lookahead.h"

enum { LONGEST_BLOCK = 64, MOST_GROUPS = 1024 };

#ifndef FV_OMIT_NGRAM
static fv_status open_heuristics(fv_lookahead *lookahead, const fv_image *image, fv_arena *arena) {
    const fv_lookahead_params *params = lookahead->params;
    FV_REQUIRE(params->block >= 1 && params->block <= LONGEST_BLOCK);
    FV_REQUIRE(params->horizon <= LONGEST_BLOCK && params->states >= 1);
    FV_REQUIRE((uint64_t)params->phones * params->states <= MOST_GROUPS);
    FV_REQUIRE(params->state_cost <= 0xFFFF && params->phone_cost <= 0xFFFF);
    uint32_t groups = params->phones * params->states, end = 0;
    lookahead->runs = FV_LIST(image, "lrun", fv_run, &lookahead->run_count);
    FV_REQUIRE(lookahead->runs);
    for (const fv_run *run = lookahead->runs; run < lookahead->runs + lookahead->run_count; run++) {
        FV_REQUIRE(run->first >= end && run->count >= 1 && run->group < groups);
        end = (uint32_t)run->first + run->count;
    }
    FV_REQUIRE(end <= lookahead->columns);
    lookahead->window = params->block + params->horizon;
    lookahead->heuristics = FV_TAKE(arena, fv_cost, (params->block + 2) * lookahead->stride);
    lookahead->onward = FV_TAKE(arena, fv_cost, groups);
    lookahead->least = FV_TAKE(arena, fv_cost, groups);
    lookahead->bounds = FV_TAKE(arena, fv_best, params->block);
    return FV_OK;
}

static fv_cost *heuristic_of(const fv_lookahead *lookahead, uint32_t frame) {
    uint32_t block = lookahead->params->block;
    return lookahead->heuristics + (frame < block ? frame : block + frame % 2) * lookahead->stride;
}

/* From each group's least heuristic, the cost of moving on from each; clears `least`. */
static fv_best link_groups(const fv_lookahead *lookahead) {
    const fv_lookahead_params *params = lookahead->params;
    uint32_t groups = params->phones * params->states;
    fv_cost *least = lookahead->least, any = FV_NO_COST, first = FV_NO_COST;
    for (uint32_t group = 0; group < groups; group++) any = FV_MIN(any, least[group]);
    for (uint32_t group = 0; group < groups; group += params->states)
        first = FV_MIN(first, least[group]);
    for (uint32_t group = 1; group < groups; group++)
        lookahead->onward[group - 1] = fv_cost_add(least[group], (fv_cost)params->state_cost);
    for (uint32_t group = params->states - 1; group < groups; group += params->states)
        lookahead->onward[group] = fv_cost_add(first, (fv_cost)params->phone_cost);
    for (uint32_t group = 0; group < groups; group++) least[group] = FV_NO_COST;
    return FV_VALUE(fv_best, any, first);
}

static void look_back_over_block(fv_lookahead *lookahead) {
    const fv_lookahead_params *params = lookahead->params;
    fv_cost base = 0;
    for (uint32_t group = 0; group < params->phones * params->states; group++) {
        lookahead->onward[group] = 0; /* nothing is known past the last frame */
        lookahead->least[group] = FV_NO_COST;
    }
    for (uint32_t frame = lookahead->held; frame-- > 0;) {
        uint32_t place = (lookahead->oldest + frame) % lookahead->window;
        lookahead->kernels->look_back(lookahead->runs, lookahead->run_count,
                                      lookahead->emissions + place * lookahead->stride,
                                      heuristic_of(lookahead, frame + 1), lookahead->onward, base,
                                      heuristic_of(lookahead, frame), lookahead->least);
        fv_best bound = link_groups(lookahead);
        if (frame < params->block) lookahead->bounds[frame] = bound;
        base = bound.cost;
    }
    lookahead->next = 0;
    lookahead->ready = FV_MIN(lookahead->held, params->block);
}
#endif

fv_status fv_lookahead_open(fv_lookahead *lookahead, const fv_image *image, uint32_t columns,
                            fv_arena *arena) {
    lookahead->params = FV_ARRAY(image, "lpar", fv_lookahead_params, 1);
    lookahead->kernels = fv_search_kernels_for(image->isa);
    lookahead->columns = columns;
    lookahead->stride = columns + FV_SEARCH_SPARE;
    lookahead->window = 1;
    if (lookahead->params) {
#ifndef FV_OMIT_NGRAM
        lookahead->stride += -columns % 32; /* whole cache lines */
        FV_TRY(open_heuristics(lookahead, image, arena));
#else
        return FV_ERROR_UNSUPPORTED;
#endif
    }
    lookahead->emissions = FV_TAKE(arena, fv_cost, lookahead->window * lookahead->stride);
    lookahead->presences = FV_TAKE(arena, int8_t, lookahead->window);
    lookahead->scores = FV_MORE_SCRATCH(arena, fv_score, columns);
    return FV_OK;
}

void fv_lookahead_reset(fv_lookahead *lookahead) {
    lookahead->oldest = lookahead->held = lookahead->next = lookahead->ready = 0;
    lookahead->presence = 0;
    memset(lookahead->emissions, 0, lookahead->window * lookahead->stride * sizeof(fv_cost));
    if (lookahead->params)
        memset(lookahead->heuristics, 0,
               (lookahead->params->block + 2) * lookahead->stride * sizeof(fv_cost));
}

fv_cost *fv_lookahead_space(const fv_lookahead *lookahead) {
    uint32_t place = (lookahead->oldest + lookahead->held) % lookahead->window;
    return lookahead->emissions + place * lookahead->stride;
}

void fv_lookahead_push(fv_lookahead *lookahead, int8_t presence) {
    lookahead->presences[(lookahead->oldest + lookahead->held++) % lookahead->window] = presence;
}

int fv_lookahead_pop(fv_lookahead *lookahead, int ended, fv_ahead *ahead) {
    const fv_cost *emission = lookahead->emissions + lookahead->oldest * lookahead->stride;
    const fv_cost *heuristic = emission;
    if (lookahead->held == 0) return 0;
#ifndef FV_OMIT_NGRAM
    if (lookahead->params) {
        if (lookahead->next == lookahead->ready) {
            if (lookahead->held < lookahead->window && !ended) return 0;
            look_back_over_block(lookahead);
        }
        fv_best bound = lookahead->bounds[lookahead->next];
        *ahead = FV_VALUE(fv_ahead, lookahead->scores, bound.cost, bound.key);
        heuristic = heuristic_of(lookahead, lookahead->next++);
    }
#else
    (void)ended, (void)ahead;
#endif
    lookahead->kernels->pair(emission, heuristic, lookahead->columns, lookahead->scores);
    lookahead->presence = lookahead->presences[lookahead->oldest];
    lookahead->oldest = (lookahead->oldest + 1) % lookahead->window;
    lookahead->held--;
    return 1;
}
