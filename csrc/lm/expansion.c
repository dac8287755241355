#include "lm/expansion.h"

#ifndef FV_OMIT_NGRAM

#define ALL_UNIGRAMS UINT32_MAX /* in place of a successor */

typedef struct {
    fv_cache_cell *cells;
    fv_token *tests;
    uint32_t count;
    fv_cost least;
} list_builder;

/* Fetch any LM look-aheads first: they take cells too. */
static list_builder begin_list(fv_expander *cache, fv_list_key key) {
    uint32_t first = cache->cell_count + 1;
    cache->cells[first - 1].key = key;
    return FV_VALUE(list_builder, cache->cells + first, cache->tests + first, 0, FV_NO_COST);
}

static inline void add_arc(list_builder *list, uint32_t hmm, fv_cost cost, uint16_t probe,
                           uint32_t what, uint32_t where) {
    list->cells[list->count].arc =
        FV_VALUE(fv_arc, where, what, (uint16_t)hmm, 0, (uint8_t)list->count);
    list->tests[list->count] = fv_token_of(cost, probe);
    list->least = FV_MIN(list->least, cost);
    list->count += cost < FV_NO_COST;
}

static uint32_t end_list(fv_expander *cache, const list_builder *list, fv_cost charged) {
    uint32_t first = cache->cell_count + 1;
    for (uint32_t i = 0; i < list->count; i++) {
        fv_cost cost = (fv_cost)(fv_token_cost(list->tests[i]) - charged);
        list->tests[i] = fv_token_of(cost, fv_token_tag(list->tests[i]));
        cache->arc_rows[first + i] = FV_NO_ROW;
    }
    cache->cell_count = first + list->count;
    cache->list_count++;
    return fv_list_of(first, list->count);
}

/* An arc to the words of `state` that start with `right`, past states that list none. */
static inline void add_arc_to_words(list_builder *list, const fv_ngram *model, uint32_t hmm,
                                    uint16_t probe, uint32_t state, uint32_t left, uint32_t right,
                                    fv_lm_lookahead lm_lookahead) {
    for (uint32_t i = 0; i < lm_lookahead.backoffs; i++) state = fv_ngram_backoff(model, state);
    uint32_t what =
        right == model->params->silence ? (uint32_t)PAUSE : what_of(JUNCTION, left, right);
    add_arc(list, hmm, lm_lookahead.cost, probe, what, state);
}

static uint32_t fan_out_of(const fv_ngram *model, const fv_tree_node *leaf, int alone,
                           uint32_t left) {
    uint32_t phones = model->params->phones;
    return alone ? (phones + leaf->sound % phones) * phones + left : leaf->sound;
}

/* One arc for each child that has successors from `at` on. Under a first phone, `first_hmms`
 * gives the HMM by second phone; elsewhere it is NULL. */
static inline void add_children(list_builder *list, const fv_ngram *model, uint32_t parent,
                                uint32_t at, uint32_t end, const uint16_t *first_hmms,
                                uint32_t left) {
    uint32_t child = model->tree[parent].link, bits = model->params->cost_bits;
    uint32_t last = child + fv_node_children(model->tree + parent);
    for (; child < last; child++) {
        const fv_tree_node *node = model->tree + child;
        uint32_t where = at, target = fv_node_end(node) - 1;
        fv_cost cost = node->unigram;
        if (at != ALL_UNIGRAMS) {
            if (at >= end) break;
            target = model->successors[at] >> bits;
            if (target >= fv_node_end(node)) continue;
            cost = fv_ngram_least(model, &at, end, fv_node_end(node));
        }
        if (fv_node_children(node)) {
            uint32_t hmm = first_hmms ? first_hmms[node->sound] : node->sound;
            add_arc(list, hmm, cost, model->probes[hmm], what_of(BRANCH, 0, child), where);
        } else {
            uint16_t probe =
                model->fan_outs[fan_out_of(model, node, first_hmms != NULL, left)].probe;
            uint32_t what = what_of(FAN_OUT, first_hmms ? left + 1 : 0, child);
            add_arc(list, FV_EMPTY_ARC, cost, probe, what, target);
        }
    }
}

static uint32_t build_branch(fv_expander *cache, fv_list_key key) {
    list_builder list = begin_list(cache, key);
    add_children(&list, &cache->model, item_of(key), key.where, key.extra, NULL, 0);
    return end_list(cache, &list, list.least);
}

static uint32_t build_junction(fv_expander *cache, fv_list_key key) {
    const fv_ngram *model = &cache->model;
    uint32_t phones = model->params->phones, state = key.where, at = ALL_UNIGRAMS;
    uint32_t left = left_of(key), right = item_of(key), shorter = fv_ngram_backoff(model, state);
    fv_lm_lookahead backoff = {FV_NO_COST, 0};
    if (state != FV_UNIGRAMS) {
        backoff = fv_lm_lookaheads_of(cache, shorter)[right];
        if (backoff.cost < FV_NO_COST)
            backoff.cost = fv_cost_of(backoff.cost + fv_ngram_backoff_cost(model, state));
        key.extra = model->states[state + 1].first;
        at = fv_ngram_seek(model, model->states[state].first, key.extra,
                           right ? fv_node_end(model->tree + right - 1) : 0);
    }
    list_builder list = begin_list(cache, key);
    add_children(&list, model, right, at, key.extra,
                 model->first_hmms + (right * phones + left) * phones, left);
    add_arc_to_words(&list, model, FV_EMPTY_ARC, model->onsets[left * phones + right], shorter,
                     left, right, backoff);
    return end_list(cache, &list, list.least);
}

/* The model state that a FAN_OUT's word leads to. */
static uint32_t state_after(const fv_ngram *model, fv_list_key fan_out) {
    const fv_tree_node *leaf = model->tree + item_of(fan_out);
    uint32_t state = model->word_states[leaf->link] - (fv_node_end(leaf) - fan_out.where);
    return state < model->state_count ? state : FV_UNIGRAMS;
}

static uint32_t build_fan_out(fv_expander *cache, fv_list_key key) {
    const fv_ngram *model = &cache->model;
    const fv_tree_node *leaf = model->tree + item_of(key);
    const fv_fan_out *fan_out =
        model->fan_outs + fan_out_of(model, leaf, left_of(key) != 0, left_of(key) - 1);
    uint32_t state = state_after(model, key);
    const fv_lm_lookahead *lm_lookaheads = fv_lm_lookaheads_of(cache, state);
    key.extra = (leaf->link + 1) << FV_LABEL_WORD_SHIFT;
    list_builder list = begin_list(cache, key);
    for (uint32_t i = fan_out[0].first; i < fan_out[1].first; i++) {
        const fv_variant *variant = model->variants + i;
        fv_cost least = FV_NO_COST;
        for (uint32_t j = variant[0].first; j < variant[1].first; j++)
            least = FV_MIN(least, lm_lookaheads[model->rights[j]].cost);
        add_arc(&list, variant->hmm, least, variant->probe, what_of(SPLIT, fan_out->phone, i),
                state);
    }
    return end_list(cache, &list, 0);
}

static uint32_t build_split(fv_expander *cache, fv_list_key key) {
    const fv_ngram *model = &cache->model;
    const fv_lm_lookahead *lm_lookaheads = fv_lm_lookaheads_of(cache, key.where);
    const fv_variant *variant = model->variants + item_of(key);
    const uint16_t *onsets = model->onsets + left_of(key) * model->params->phones;
    list_builder list = begin_list(cache, key);
    for (uint32_t i = variant[0].first; i < variant[1].first; i++) {
        uint32_t right = model->rights[i];
        add_arc_to_words(&list, model, FV_EMPTY_ARC, onsets[right], key.where, left_of(key), right,
                         lm_lookaheads[right]);
    }
    return end_list(cache, &list, list.least);
}

static uint32_t after_silence(const fv_ngram *model) {
    return what_of(SPLIT, model->params->silence, model->variant_count - 1);
}

static uint32_t build_pause(fv_expander *cache, fv_list_key key) {
    const fv_ngram *model = &cache->model;
    int restart = kind_of(key) == RESTART;
    const fv_lm_lookahead *extra = fv_lm_lookaheads_of(cache, key.where) + model->params->phones;
    key.extra = FV_LABEL_FILLER;
    list_builder list = begin_list(cache, key);
    for (uint32_t i = 0; i < (restart ? 1 : model->filler_count); i++) {
        const fv_filler *filler = model->fillers + i;
        add_arc(&list, filler->hmm, fv_cost_add(filler->cost, extra[ANYTHING].cost),
                model->probes[filler->hmm], after_silence(model), key.where);
    }
    if (restart) return end_list(cache, &list, 0);
    add_arc(&list, FV_FINAL_ARC, extra[TO_THE_END].cost, model->probes[model->fillers[0].hmm],
            RESTART, model->params->start_state);
    return end_list(cache, &list, list.least);
}

/* The key's list, built if need be; 0 if there is no room. */
static uint32_t list_for(fv_expander *cache, fv_list_key key) {
    uint32_t list = *entry_for(cache, key.what, key.where);
    if (list || fuller_than(cache, 8)) return list;
    switch (kind_of(key)) {
    case JUNCTION:
        list = build_junction(cache, key);
        break;
    case BRANCH:
        list = build_branch(cache, key);
        break;
    case FAN_OUT:
        list = build_fan_out(cache, key);
        break;
    case SPLIT:
        list = build_split(cache, key);
        break;
    default:
        list = build_pause(cache, key);
        break;
    }
    return *entry_for(cache, key.what, key.where) = list;
}

uint32_t fv_expand_start(fv_expander *cache, fv_cost *cost) {
    const fv_ngram_params *params = cache->model.params;
    if (fuller_than(cache, 8)) return 0;
    *cost = fv_lm_lookaheads_of(cache, params->start_state)[params->phones + ANYTHING].cost;
    return list_for(cache,
                    FV_VALUE(fv_list_key, after_silence(&cache->model), params->start_state, 0));
}

static fv_list_key key_of_list_with(const fv_expander *cache, uint32_t arc) {
    return cache->cells[arc - cache->cells[arc].arc.index - 1].key;
}

/* The key of the list that a unexpanded arc leads to. */
static fv_list_key key_after(const fv_expander *cache, uint32_t index) {
    const fv_arc *arc = &cache->cells[index].arc;
    return FV_VALUE(fv_list_key, arc->label, arc->next, key_of_list_with(cache, index).extra);
}

static void expand_arc(fv_expander *cache, uint32_t index, fv_list_key key) {
    fv_arc *arc = &cache->cells[index].arc;
    uint32_t label = kind_of(key) == SPLIT ? key.extra : 0;
    if (kind_of(key) == SPLIT) { /* with one right context, go straight to its junction */
        const fv_variant *variant = cache->model.variants + item_of(key);
        if (variant[1].first - variant[0].first == 1 && !fuller_than(cache, 8)) {
            fv_cache_cell cell;
            fv_token test;
            list_builder one = {&cell, &test, 0, FV_NO_COST};
            uint32_t right = cache->model.rights[variant->first];
            add_arc_to_words(&one, &cache->model, 0, 0, key.where, left_of(key), right,
                             fv_lm_lookaheads_of(cache, key.where)[right]);
            key = FV_VALUE(fv_list_key, cell.arc.label, cell.arc.next, 0);
        }
    }
    uint32_t list = list_for(cache, key);
    if (fv_list_count(list) == 0) return;
    arc->next = fv_list_first(list);
    arc->count = (uint8_t)fv_list_count(list);
    arc->label = label;
}

/* Expanding is a chain of cache misses. Taken a link at a time over many arcs, they overlap. */
static void prefetch_for(const fv_expander *cache, const fv_list_key *keys, uint32_t count) {
    const fv_ngram *model = &cache->model;
    uint32_t states[FV_EXPANSION_BATCH], fan_outs = 0;
    for (const fv_list_key *key = keys; key < keys + count; key++) {
        FV_PREFETCH(cache->lists + hash_of(cache, key->what, key->where));
        if (kind_of(*key) == BRANCH) {
            FV_PREFETCH(model->tree + model->tree[item_of(*key)].link);
            FV_PREFETCH(model->successors + (key->where == ALL_UNIGRAMS ? 0 : key->where));
        } else if (kind_of(*key) == FAN_OUT) {
            states[fan_outs++] = state_after(model, *key);
        }
    }
    for (uint32_t i = 0; i < fan_outs; i++) {
        FV_PREFETCH(cache->lists + hash_of(cache, LM_LOOKAHEADS, states[i]));
        const fv_ngram_state *state = model->states + states[i];
        for (uint32_t at = 0; at < FV_MIN(state[1].first - state[0].first + 15, 128); at += 16)
            FV_PREFETCH(model->successors + FV_MIN(state[0].first + at, state[1].first));
        FV_PREFETCH(model->states + fv_ngram_backoff(model, states[i]));
    }
}

void fv_expand(fv_expander *cache, const fv_fork *forks, uint32_t count, fv_cost word_limit) {
    for (const fv_fork *end = forks + count; forks < end;) {
        fv_fork unexpanded[FV_EXPANSION_BATCH];
        fv_list_key keys[FV_EXPANSION_BATCH];
        uint32_t found = 0, wanted = 0;
        for (; forks < end && found < FV_EXPANSION_BATCH; forks++) {
            unexpanded[found] = *forks;
            found += cache->cells[forks->place].arc.count == 0;
        }
        for (uint32_t i = 0; i < found; i++) {
            fv_list_key key = keys[wanted] = key_after(cache, unexpanded[i].place);
            int ends_word = kind_of(key) == SPLIT && key.extra >> FV_LABEL_WORD_SHIFT;
            unexpanded[wanted] = unexpanded[i];
            wanted += !ends_word || fv_token_cost(unexpanded[i].token) <= word_limit;
        }
        prefetch_for(cache, keys, wanted);
        for (uint32_t i = 0; i < wanted; i++) expand_arc(cache, unexpanded[i].place, keys[i]);
    }
}

#ifdef FV_HOSTED
fv_ngram_exit fv_exit_of(fv_expander *cache, uint32_t arc) {
    const fv_ngram *model = &cache->model;
    fv_list_key key = key_of_list_with(cache, arc);
    fv_ngram_exit exit = fv_sentence_start(model);
    uint32_t hmm = cache->cells[arc].arc.hmm;
    if (kind_of(key) == FAN_OUT) {
        const fv_fan_out *fan_out =
            model->fan_outs +
            fan_out_of(model, model->tree + item_of(key), left_of(key) != 0, left_of(key) - 1);
        exit.variant = fan_out[0].first;
        while (exit.variant + 1 < fan_out[1].first && model->variants[exit.variant].hmm != hmm)
            exit.variant++;
        exit.kind = FV_EXIT_WORD, exit.item = item_of(key), exit.target = key.where;
        exit.state = state_after(model, key), exit.phone = (uint8_t)fan_out->phone;
        exit.charged = fv_token_cost(cache->tests[arc]);
    } else {
        while (exit.item + 1 < model->filler_count && model->fillers[exit.item].hmm != hmm)
            exit.item++;
        exit.kind = kind_of(key) == RESTART ? FV_EXIT_RESTART : FV_EXIT_PAUSE;
        exit.state = key.where;
        exit.charged = fv_lm_lookaheads_of(cache, key.where)[model->params->phones + ANYTHING].cost;
    }
    return exit;
}
#endif

int fv_expander_make_room(fv_expander *cache, uint32_t *arcs, uint32_t count) {
    if (!fuller_than(cache, FV_CACHE_FULL_EIGHTHS)) return 0;
    for (uint32_t row = 0; row < count; row++) {
        cache->saved_keys[row] = key_of_list_with(cache, arcs[row]);
        arcs[row] = cache->cells[arcs[row]].arc.index;
    }
    fv_expander_reset(cache);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t list = fuller_than(cache, FV_CACHE_REFILL_EIGHTHS)
                            ? 0
                            : list_for(cache, cache->saved_keys[row]);
        arcs[row] = arcs[row] < fv_list_count(list) ? fv_list_first(list) + arcs[row] : 0;
    }
    return 1;
}

#endif
