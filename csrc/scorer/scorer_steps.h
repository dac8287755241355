/* What the scorer's files share. */
#ifndef FV_SCORER_STEPS_H
#define FV_SCORER_STEPS_H

#include "kernels/scorer_kernels.h"
#include "scorer/scorer.h"

static inline int fv_scorer_wants(const fv_scorer *scorer, const uint8_t *wanted, uint32_t book) {
    return !wanted || wanted[book] || book + scorer->params->garbage == scorer->codebooks;
}

static inline uint32_t fv_scorer_top(const fv_scorer *scorer, uint32_t book) {
    return FV_MIN(scorer->params->top_n, scorer->books[book].gaussians);
}

/* Picks are kept for the wanted codebooks alone, in order. */
static inline uint32_t *fv_scorer_picks(const fv_scorer *scorer, uint32_t stream) {
    return scorer->picks + stream * scorer->codebooks * scorer->params->top_n;
}

static inline uint32_t fv_scorer_row_bytes(const fv_scorer *scorer, uint32_t book) {
    return ((uint32_t)scorer->books[book].senones * scorer->params->weight_bits + 7) / 8;
}

/* Codes that one Gaussian of a compressed stream has. */
static inline uint32_t fv_scorer_subspaces(const fv_scorer *scorer, uint32_t dimensions) {
    return (dimensions + scorer->params->subspace - 1) / scorer->params->subspace;
}

/* Words of `blocks` that a stream takes. */
uint64_t fv_scorer_stream_words(const fv_scorer *scorer, uint32_t dimensions);

/* Stages 5 and 6 as logarithms. */
static inline int32_t fv_log_euclid(const fv_scorer *scorer, int32_t difference) {
    return scorer->log_codes[(difference < 0 ? -difference : difference) >> 2];
}

/* After its 256 offsets, the table has a gain and a shift. Open bounds both terms by 2^30. */
static inline int32_t fv_log_mahalanobis(const fv_scorer *scorer, int32_t euclid,
                                         int32_t precision) {
    const int32_t *table = scorer->log_precisions;
    int32_t code = (euclid * table[256] + table[precision]) >> table[257];
    return fv_clamp(code, 0, scorer->params->distances.mahalanobis_max);
}

/* Fills `point`. */
void fv_scorer_project(fv_scorer *scorer, const int16_t *feature);

/* Stages 5 to 7: fills `picks` with densities, and `least` with each stream's best.
 * Returns the number of codebooks that were wanted. */
uint32_t fv_scorer_pick(fv_scorer *scorer, const uint8_t *wanted);

/* Stage 9, from the costs in `picks`. */
void fv_scorer_mix(fv_scorer *scorer, const uint8_t *wanted, uint16_t *scores);

#endif
