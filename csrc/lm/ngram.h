/* A back-off n-gram model over a prefix tree of pronunciations, as it lies in the image.
 *
 * A target is a pronunciation with the model state that it leads to. Targets are numbered in
 * tree order and each state's successors are sorted by target, so a tree node is a range of
 * successors, and the least cost in that range is an exact look-ahead. */
#ifndef FV_NGRAM_H
#define FV_NGRAM_H

#include "base/graph.h"
#include "base/image.h"

typedef struct {
    const fv_ngram_params *params;
    const fv_tree_node *tree;
    const fv_ngram_state *states;
    const uint32_t *successors;
    const uint32_t *word_states; /* per word, the end of the states that end in it */
    const uint16_t *first_hmms;  /* [phone][left][right] */
    const uint16_t *onsets;      /* [left][phone]: the column that looks ahead for a word's start */
    const uint16_t *probes;      /* per HMM, the column of its first state */
    const fv_fan_out *fan_outs;  /* [phone][left] for last phones, then for one-phone words */
    const fv_variant *variants;
    const uint8_t *rights;
    const fv_filler *fillers; /* silence first */
    uint32_t state_count, variant_count, filler_count;
#ifdef FV_FLOAT_COSTS
    const double *successor_costs, *backoff_costs;
#endif
} fv_ngram;

fv_status fv_ngram_open(fv_ngram *model, const fv_image *image, uint32_t hmms, uint32_t columns,
                        uint32_t words);

static inline uint32_t fv_node_end(const fv_tree_node *node) { return node->span >> 8; }
static inline uint32_t fv_node_children(const fv_tree_node *node) { return node->span & 0xFF; }

static inline uint32_t fv_ngram_backoff(const fv_ngram *model, uint32_t state) {
    return model->states[state].backoff >> model->params->cost_bits;
}

fv_sum fv_ngram_backoff_cost(const fv_ngram *model, uint32_t state);

/* The first successor in first..end whose target is `target` or later. */
uint32_t fv_ngram_seek(const fv_ngram *model, uint32_t first, uint32_t end, uint32_t target);

#define FV_LEAST_BLOCK 16

/* In 16 signed bits, which every vector unit can compare. */
static inline uint32_t fv_least_code(const uint32_t *successors, size_t count, uint32_t mask,
                                     uint32_t so_far) {
    int16_t least = (int16_t)so_far;
    for (size_t i = 0; i < count; i++) {
        int16_t code = (int16_t)(successors[i] & mask);
        least = FV_MIN(least, code);
    }
    return (uint32_t)least;
}

/* The least cost of the successors from *at whose targets lie before `target`; moves past them.
 * There is at least one. */
static inline fv_cost fv_ngram_least(const fv_ngram *model, uint32_t *at, uint32_t end,
                                     uint32_t target) {
    uint32_t bits = model->params->cost_bits, i = *at;
#ifndef FV_FLOAT_COSTS
    const uint32_t *successors = model->successors;
    uint32_t mask = (1u << bits) - 1, least = successors[i++] & mask;
    uint32_t first = i;
    while (end - i >= FV_LEAST_BLOCK && successors[i + FV_LEAST_BLOCK - 1] >> bits < target)
        i += FV_LEAST_BLOCK;
    if (i > first) least = fv_least_code(successors + first, i - first, mask, least);
    for (; i < end && successors[i] >> bits < target; i++)
        least = FV_MIN(least, successors[i] & mask);
    least *= model->params->cost_step;
#else
    double least = FV_NO_COST;
    do least = FV_MIN(least, model->successor_costs[i]);
    while (++i < end && model->successors[i] >> bits < target);
#endif
    *at = i;
    return (fv_cost)least;
}

#endif
