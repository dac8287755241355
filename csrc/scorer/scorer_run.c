/* Stages 8 and 9: from each codebook's best Gaussians to the cost of its senones. */
#include "scorer/scorer_steps.h"

/* Where costs leave 8 bits too little room for a weight: takes each stream's best cost out of its
 * picks, and returns their sum. */
static uint16_t take_base(const fv_mixture *mixture, uint32_t *picks) {
    uint32_t base = 0, top = mixture->top;
    for (uint32_t stream = 0; stream < mixture->streams; stream++, picks += mixture->pick_stride) {
        uint32_t best = picks[0] >> 16;
        base += best;
        for (uint32_t k = 0; k < top; k++)
            picks[k] = FV_MIN((picks[k] >> 16) - best, UINT8_MAX) << 16 | (picks[k] & 0xffff);
    }
    return (uint16_t)FV_MIN(base, INT16_MAX);
}

static uint16_t least_score(const uint16_t *scores, size_t count, uint16_t least) {
    for (size_t i = 0; i < count; i++) least = FV_MIN(least, scores[i]);
    return least;
}

static void mix_garbage(const fv_scorer *scorer, const fv_mixture *mixture, uint16_t *columns) {
    const uint16_t *scores = scorer->garbage_scores;
    uint32_t quiet = scorer->params->quiet_senones;
    scorer->kernels->mix(mixture, scorer->garbage_scores);
    columns[1] = least_score(scores, quiet, UINT16_MAX);
    columns[0] = least_score(scores + quiet, mixture->senones - quiet, columns[1]);
}

static uint32_t columns_of_codebook(const fv_scorer *scorer, uint32_t book) {
    return book + scorer->params->garbage == scorer->codebooks ? 2 : scorer->books[book].senones;
}

/* A narrow score spends its codes on the costs above the frame's best. Products are below 2^32. */
static void narrow_scores(const fv_scorer *scorer, const uint8_t *wanted, uint16_t *scores) {
    const fv_scorer_params params = *scorer->params;
    uint16_t least = UINT16_MAX;
    for (uint32_t book = 0, first = 0; book < scorer->codebooks; book++) {
        uint32_t count = columns_of_codebook(scorer, book);
        if (fv_scorer_wants(scorer, wanted, book))
            least = least_score(scores + first, count, least);
        first += count;
    }
    for (uint32_t book = 0; book < scorer->codebooks; book++) {
        uint32_t count = columns_of_codebook(scorer, book);
        size_t scored = fv_scorer_wants(scorer, wanted, book) ? count : 0;
        for (size_t i = 0; i < scored; i++) {
            uint32_t code =
                ((uint32_t)(scores[i] - least) * params.acoustic_gain + (1u << 14)) >> 15;
            uint32_t cost = (FV_MIN(code, params.acoustic_max) * params.acoustic_step + 128) >> 8;
            scores[i] = (uint16_t)FV_MIN(cost, UINT16_MAX);
        }
        scores += count;
    }
}

void fv_scorer_mix(fv_scorer *scorer, const uint8_t *wanted, uint16_t *scores) {
    const fv_scorer_params *params = scorer->params;
    int costly = fv_normalized_cost(params, params->normalized_max) > INT8_MAX;
    uint32_t *picks = scorer->picks;
    uint16_t *columns = scores;
    fv_mixture mixture;
    mixture.weights = scorer->weights;
    mixture.levels = params->weight_bits == 4 ? params->weight_levels : NULL;
    mixture.streams = scorer->streams;
    mixture.pick_stride = scorer->codebooks * params->top_n;
    for (uint32_t book = 0; book < scorer->codebooks; book++) {
        mixture.gaussians = scorer->books[book].gaussians;
        mixture.senones = scorer->books[book].senones;
        mixture.row_bytes = fv_scorer_row_bytes(scorer, book);
        if (fv_scorer_wants(scorer, wanted, book)) {
            mixture.picks = picks;
            mixture.top = fv_scorer_top(scorer, book);
            mixture.base = costly ? take_base(&mixture, picks) : 0;
            picks += params->top_n;
            if (book + params->garbage == scorer->codebooks)
                mix_garbage(scorer, &mixture, columns);
            else
                scorer->kernels->mix(&mixture, columns);
        }
        mixture.weights += mixture.streams * mixture.gaussians * mixture.row_bytes;
        columns += columns_of_codebook(scorer, book);
    }
#ifndef FV_OMIT_NARROW_SCORES
    if (params->acoustic_gain) narrow_scores(scorer, wanted, scores);
#endif
}

void fv_scorer_run(fv_scorer *scorer, const int16_t *feature, const uint8_t *wanted,
                   uint16_t *scores) {
    size_t picks;
    fv_scorer_project(scorer, feature);
    picks = fv_scorer_pick(scorer, wanted) * scorer->params->top_n;
    for (uint32_t stream = 0; stream < scorer->streams; stream++)
        scorer->kernels->normalize(scorer->params, scorer->least[stream],
                                   fv_scorer_picks(scorer, stream), picks);
    fv_scorer_mix(scorer, wanted, scores);
}
