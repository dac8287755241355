/* Stages 5 to 9: from a feature vector to the cost of each senone. See docs/internals/scorer.md. */
#ifndef FV_SCORER_H
#define FV_SCORER_H

#include "base/arena.h"
#include "base/image.h"

typedef struct {
    uint32_t dimensions, columns, codebooks; /* public; the garbage model counts as a codebook */
    uint32_t streams, gaussians;             /* Gaussians of one stream */
    const struct fv_scorer_kernels *kernels;
    const fv_scorer_params *params;
    const fv_axis *axes;
    const fv_codebook *books;
    const uint16_t *stream_lengths, *column_codebooks, *blocks;
    const uint8_t *codes, *weights;
    const uint16_t *log_codes, *log_squares;
    const int32_t *log_precisions;
    int16_t *point;
    uint16_t *sums, *table, *least, *garbage_scores;
    uint32_t *picks; /* [stream][codebook][top_n] */
} fv_scorer;

fv_status fv_scorer_open(fv_scorer *scorer, const fv_image *image, fv_arena *arena);
void fv_scorer_reset(fv_scorer *scorer);

/* `wanted` is NULL, or a byte for each codebook: the columns of those with 0 are left unspecified.
 * The garbage model is always scored, into the last two columns: any sound, then quiet.
 * `scores` has FV_SCORER_SPARE entries after its columns. */
void fv_scorer_run(fv_scorer *scorer, const int16_t *feature, const uint8_t *wanted,
                   uint16_t *scores);

static inline uint32_t fv_scorer_codebook_of(const fv_scorer *scorer, uint32_t column) {
    return scorer->column_codebooks[column];
}

#endif
