#include "lm/transitions.h"

#if defined(FV_HOSTED) && !defined(FV_OMIT_NGRAM)

fv_ngram_exit fv_sentence_start(const fv_ngram *model) {
    fv_ngram_exit start = FV_ZEROS;
    start.kind = FV_EXIT_RESTART;
    start.state = model->params->start_state;
    start.variant = model->variant_count - 1;
    start.phone = (uint8_t)model->params->silence;
    return start;
}

uint32_t fv_first_phone(const fv_ngram *model, const fv_ngram_exit *exit) {
    uint32_t phone = 0;
    if (exit->kind != FV_EXIT_WORD) return model->params->silence;
    while (phone + 1 < model->params->phones && fv_node_end(model->tree + phone) <= exit->target)
        phone++;
    return phone;
}

static int may_precede(const fv_ngram *model, const fv_ngram_exit *exit, uint32_t phone) {
    const fv_variant *variant = model->variants + exit->variant;
    for (uint32_t i = variant[0].first; i < variant[1].first; i++)
        if (model->rights[i] == phone) return 1;
    return 0;
}

/* The cheapest way from a state to one of the targets first..end, by any number of back-offs.
 * `unigram` is their cost with no history. */
static fv_sum least_cost(const fv_ngram *model, uint32_t state, uint32_t first, uint32_t end,
                         fv_sum unigram) {
    fv_sum least = FV_NO_WAY, backoffs = 0;
    for (uint32_t i = 0; i < FV_MAX_ORDER && state != FV_UNIGRAMS; i++) {
        uint32_t last = model->states[state + 1].first;
        uint32_t at = fv_ngram_seek(model, model->states[state].first, last, first);
        if (at < last && model->successors[at] >> model->params->cost_bits < end) {
            fv_sum cost = backoffs + fv_ngram_least(model, &at, last, end);
            least = FV_MIN(least, cost);
        }
        backoffs += fv_ngram_backoff_cost(model, state);
        state = fv_ngram_backoff(model, state);
    }
    return unigram < FV_NO_WAY ? FV_MIN(least, backoffs + unigram) : least;
}

fv_sum fv_ngram_transition(const fv_ngram *model, const fv_ngram_exit *from,
                           const fv_ngram_exit *to, uint32_t phone) {
    const fv_tree_node *ending = model->tree + model->params->phones;
    if (!may_precede(model, from, phone)) return FV_NO_WAY;
    if (to && to->kind == FV_EXIT_WORD) {
        const fv_tree_node *leaf = model->tree + to->item;
        /* A leaf's last target is the one with no history but the word. */
        fv_sum unigram = to->target + 1 == fv_node_end(leaf) ? (fv_sum)leaf->unigram : FV_NO_WAY;
        return least_cost(model, from->state, to->target, to->target + 1, unigram);
    }
    fv_sum filler = to ? model->fillers[to->item].cost : 0;
    if (to && to->kind == FV_EXIT_PAUSE) return from->state == to->state ? filler : FV_NO_WAY;
    return filler + least_cost(model, from->state, fv_node_end(ending - 1), fv_node_end(ending),
                               ending->unigram);
}

#endif
