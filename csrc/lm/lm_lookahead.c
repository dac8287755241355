/* The cheapest word of a model state that starts with each phone, back-offs included. */
#include "lm/arc_cache.h"

#ifndef FV_OMIT_NGRAM

static const fv_lm_lookahead *known_lm_lookaheads(const fv_expander *cache, uint32_t state) {
    uint32_t list = *entry_for(cache, LM_LOOKAHEADS, state);
    return list ? cache->lm_lookaheads + cache->cells[fv_list_first(list) - 1].key.extra : NULL;
}

static void lower_to_successors(const fv_ngram *model, uint32_t state,
                                fv_lm_lookahead *lm_lookaheads) {
    uint32_t at = model->states[state].first, end = model->states[state + 1].first;
    for (uint32_t phone = 0; at < end && phone <= model->params->phones; phone++) {
        uint32_t target = fv_node_end(model->tree + phone);
        if (model->successors[at] >> model->params->cost_bits >= target) continue;
        fv_cost cost = fv_ngram_least(model, &at, end, target);
        lm_lookaheads[phone] =
            FV_VALUE(fv_lm_lookahead, FV_MIN(cost, lm_lookaheads[phone].cost), 0);
    }
}

/* `shorter` is the back-off state's LM look-aheads, or NULL for the unigrams. */
static const fv_lm_lookahead *add_lm_lookaheads(fv_expander *cache, uint32_t state,
                                                const fv_lm_lookahead *shorter) {
    const fv_ngram *model = &cache->model;
    uint32_t phones = model->params->phones, silence = model->params->silence;
    fv_lm_lookahead *lm_lookaheads = cache->lm_lookaheads + cache->lm_lookahead_count;
    if (shorter) {
        fv_sum backoff = fv_ngram_backoff_cost(model, state);
        for (uint32_t i = 0; i <= phones; i++) {
            fv_cost cost = shorter[i].cost;
            lm_lookaheads[i].cost = cost < FV_NO_COST ? fv_cost_of(cost + backoff) : FV_NO_COST;
            lm_lookaheads[i].backoffs = (uint16_t)FV_MIN(shorter[i].backoffs + 1, FV_MAX_ORDER);
        }
        lower_to_successors(model, state, lm_lookaheads);
    } else {
        for (uint32_t i = 0; i <= phones; i++)
            lm_lookaheads[i] = FV_VALUE(fv_lm_lookahead, model->tree[i].unigram, 0);
    }
    fv_cost least = lm_lookaheads[silence].cost = FV_NO_COST;
    for (uint32_t i = 0; i <= phones; i++) least = FV_MIN(least, lm_lookaheads[i].cost);
    fv_cost pause = fv_cost_add(least, model->fillers[0].cost);
    lm_lookaheads[phones + ANYTHING] = FV_VALUE(fv_lm_lookahead, least, 0);
    lm_lookaheads[silence] =
        FV_VALUE(fv_lm_lookahead, FV_MIN(pause, lm_lookaheads[phones + TO_THE_END].cost), 0);

    *entry_for(cache, LM_LOOKAHEADS, state) = fv_list_of(cache->cell_count + 1, 0);
    cache->cells[cache->cell_count++].key =
        FV_VALUE(fv_list_key, LM_LOOKAHEADS, state, cache->lm_lookahead_count);
    cache->lm_lookahead_count += lm_lookaheads_per_state(cache);
    cache->list_count++;
    return lm_lookaheads;
}

const fv_lm_lookahead *fv_lm_lookaheads_of(fv_expander *cache, uint32_t state) {
    uint32_t missing[FV_MAX_ORDER], count = 0;
    const fv_lm_lookahead *lm_lookaheads;
    while (!(lm_lookaheads = known_lm_lookaheads(cache, state)) && count < FV_MAX_ORDER) {
        missing[count++] = state;
        if (state == FV_UNIGRAMS) break;
        state = fv_ngram_backoff(&cache->model, state);
    }
    while (count > 0) lm_lookaheads = add_lm_lookaheads(cache, missing[--count], lm_lookaheads);
    return lm_lookaheads;
}

#endif
