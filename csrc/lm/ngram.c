#include "lm/ngram.h"

#ifndef FV_OMIT_NGRAM

static int all_below(const uint16_t *values, uint32_t count, uint32_t limit) {
    uint16_t highest = 0;
    for (uint32_t i = 0; i < count; i++) highest = FV_MAX(highest, values[i]);
    return highest < limit;
}

static fv_status open_states(fv_ngram *model, const fv_image *image) {
    uint32_t successors, count, ordered = 1;
    model->successors = FV_LIST(image, "nsuc", uint32_t, &successors);
    model->states = FV_LIST(image, "nsta", fv_ngram_state, &count);
    FV_REQUIRE(model->successors && model->states && count >= 2);
    model->state_count = count - 1; /* the last one only ends the successors */
    for (uint32_t i = 0; i < model->state_count; i++)
        ordered &= (uint32_t)(model->states[i].first <= model->states[i + 1].first) &
                   (fv_ngram_backoff(model, i) < model->state_count);
    FV_REQUIRE(ordered && model->states[model->state_count].first == successors);
    FV_REQUIRE(model->params->start_state < model->state_count);
#ifdef FV_FLOAT_COSTS
    model->successor_costs = FV_ARRAY(image, "nsuf", double, successors);
    model->backoff_costs = FV_ARRAY(image, "nbof", double, model->state_count);
    FV_REQUIRE(model->successor_costs && model->backoff_costs);
#endif
    return FV_OK;
}

/* Returns the end of the first phones' children, whose `sound` is a phone; 0 if they are bad. */
static uint32_t check_first_phones(const fv_ngram *model, uint32_t count) {
    uint32_t phones = model->params->phones, end = phones + 1;
    for (const fv_tree_node *first = model->tree; first < model->tree + phones; first++) {
        uint32_t children = fv_node_children(first);
        if (children == 0) continue;
        if (children >= FV_WIDEST_LIST || first->link != end || children > count - end) return 0;
        end += children;
    }
    return end;
}

static fv_status open_tree(fv_ngram *model, const fv_image *image, uint32_t hmms, uint32_t words) {
    uint32_t phones = model->params->phones, count, valid = 1;
    model->tree = FV_LIST(image, "ntre", fv_tree_node, &count);
    model->word_states = FV_ARRAY(image, "nwst", uint32_t, words);
    FV_REQUIRE(model->tree && model->word_states && count > phones && count <= FV_MAX_TREE_NODES);
    uint32_t deeper = check_first_phones(model, count);
    FV_REQUIRE(deeper);
    for (uint32_t i = phones + 1; i < count; i++) {
        const fv_tree_node *node = model->tree + i;
        uint32_t children = fv_node_children(node);
        uint32_t sounds = i < deeper ? phones : children ? hmms : phones * phones;
        uint32_t inner =
            (uint32_t)(node->link >= deeper) & ((uint64_t)node->link + children <= count);
        valid &= (children ? inner : node->link < words) & (node->sound < sounds);
    }
    return valid ? FV_OK : FV_ERROR_IMAGE;
}

static fv_status open_fan_outs(fv_ngram *model, const fv_image *image, uint32_t hmms,
                               uint32_t columns) {
    uint32_t phones = model->params->phones, fan_outs = 2 * phones * phones, variants, rights;
    model->fan_outs = FV_ARRAY(image, "nfan", fv_fan_out, fan_outs + 1);
    model->variants = FV_LIST(image, "nvar", fv_variant, &variants);
    model->rights = FV_LIST(image, "nrig", uint8_t, &rights);
    FV_REQUIRE(model->fan_outs && model->variants && model->rights);
    FV_REQUIRE(variants >= 2 && variants <= FV_MAX_TREE_NODES);
    model->variant_count = variants - 1;
    for (const fv_fan_out *fan_out = model->fan_outs; fan_out < model->fan_outs + fan_outs;
         fan_out++) {
        FV_REQUIRE(fan_out[0].first <= fan_out[1].first &&
                   fan_out[1].first - fan_out[0].first <= phones);
        FV_REQUIRE(fan_out[1].first < variants && fan_out->phone < phones &&
                   fan_out->probe < columns);
    }
    for (const fv_variant *variant = model->variants; variant < model->variants + variants - 1;
         variant++) {
        FV_REQUIRE(variant[0].first < variant[1].first &&
                   variant[1].first - variant[0].first <= phones);
        FV_REQUIRE(variant[1].first <= rights && variant->hmm < hmms && variant->probe < columns);
    }
    for (uint32_t i = 0; i < rights; i++) FV_REQUIRE(model->rights[i] < phones);
    return FV_OK;
}

static fv_status open_onsets(fv_ngram *model, const fv_image *image, uint32_t hmms,
                             uint32_t columns) {
    uint32_t phones = model->params->phones, pairs = phones * phones;
    model->first_hmms = FV_ARRAY(image, "nfir", uint16_t, pairs *phones);
    model->onsets = FV_ARRAY(image, "nons", uint16_t, pairs);
    model->probes = FV_ARRAY(image, "npro", uint16_t, hmms);
    model->fillers = FV_LIST(image, "nfil", fv_filler, &model->filler_count);
    FV_REQUIRE(model->first_hmms && all_below(model->first_hmms, pairs * phones, hmms));
    FV_REQUIRE(model->onsets && all_below(model->onsets, pairs, columns));
    FV_REQUIRE(model->probes && all_below(model->probes, hmms, columns));
    FV_REQUIRE(model->fillers && model->filler_count >= 1 && model->filler_count <= phones);
    for (uint32_t i = 0; i < model->filler_count; i++) FV_REQUIRE(model->fillers[i].hmm < hmms);
    return FV_OK;
}

fv_status fv_ngram_open(fv_ngram *model, const fv_image *image, uint32_t hmms, uint32_t columns,
                        uint32_t words) {
    const fv_ngram_params *params = model->params = FV_ARRAY(image, "npar", fv_ngram_params, 1);
    FV_REQUIRE(params && params->phones <= FV_MAX_PHONES && params->silence < params->phones);
    FV_REQUIRE(params->cost_bits >= 8 && params->cost_bits <= 15);
    FV_REQUIRE(params->cost_step <= 0x8000u >> params->cost_bits);
    FV_REQUIRE(params->backoff_zero < 1u << params->cost_bits);
    FV_TRY(open_states(model, image));
    FV_TRY(open_tree(model, image, hmms, words));
    FV_TRY(open_fan_outs(model, image, hmms, columns));
    return open_onsets(model, image, hmms, columns);
}

fv_sum fv_ngram_backoff_cost(const fv_ngram *model, uint32_t state) {
#ifndef FV_FLOAT_COSTS
    const fv_ngram_params *params = model->params;
    uint32_t code = model->states[state].backoff & ((1u << params->cost_bits) - 1);
    return ((fv_sum)code - (fv_sum)params->backoff_zero) * (fv_sum)params->cost_step;
#else
    return model->backoff_costs[state];
#endif
}

uint32_t fv_ngram_seek(const fv_ngram *model, uint32_t first, uint32_t end, uint32_t target) {
    uint32_t bits = model->params->cost_bits, count = end - first;
    for (; count > 1; count -= count / 2)
        first += model->successors[first + count / 2 - 1] >> bits < target ? count / 2 : 0;
    return first + (count == 1 && model->successors[first] >> bits < target);
}

#endif
