/* Stages 5 to 9: from a feature vector to the cost of each senone. See docs/internals/scorer.md. */
#ifndef FV_SCORER_H
#define FV_SCORER_H

#include "base/arena.h"
#include "base/image.h"

/* cffi: begin */
#define FV_SCORER_MAX_STREAMS 64
#define FV_SCORER_MAX_DIMENSIONS 256
#define FV_SCORER_MAX_GAUSSIANS 4096 /* in one codebook */
#define FV_SCORER_MAX_TOP 32
#define FV_SCORER_MAX_BATCH 16
#define FV_SCORER_MAX_COLUMNS 65535
#define FV_SCORER_SPARE 64 /* bytes after blocks, codes and weights; entries after scores */
#define FV_SCORER_LOG_ENTRIES 16384 /* the magnitudes of a 17-bit difference, four to an entry */

enum { FV_DISTANCE_BYTES, FV_DISTANCE_SCALED, FV_DISTANCE_LOG };
enum { FV_COMPRESSION_NONE, FV_COMPRESSION_QHMM, FV_COMPRESSION_SDCHMM };

/* A gain (Q15) turns a value into a stage's code, and a step turns the code back. */
typedef struct {
    int16_t euclid_gain, euclid_step, euclid_max;
    int16_t mahalanobis_gain, mahalanobis_step, mahalanobis_max;
} fv_distance_scale;

typedef struct {
    uint16_t floor, gain, max; /* the gain is Q16 */
} fv_density_scale;

typedef struct {
    uint16_t distance, compression, top_n;
    uint16_t batch;       /* codebooks whose best are selected together; it changes no result */
    uint16_t weight_bits; /* as stored: 4 or 8 */
    uint16_t subspace, prototypes;   /* dimensions and table entries for each code */
    uint16_t mean_levels;            /* qHMM: a code is variance * mean_levels + mean */
    uint16_t garbage, quiet_senones; /* 1 if the last codebook is it; its first are quiet */
    fv_distance_scale distances;
    fv_density_scale density;
    uint16_t normalized_gain, normalized_step, normalized_max; /* Q15, Q8 */
    uint16_t acoustic_gain, acoustic_step, acoustic_max;       /* Q15, Q8; no gain: as mixed */
    uint8_t weight_levels[16];
} fv_scorer_params;

/* From a feature to the grid of the means, in Q8: (feature * gain >> 16) + offset. */
typedef struct {
    int32_t gain, offset;
} fv_axis;

typedef struct {
    uint16_t gaussians, senones;
} fv_codebook;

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
/* cffi: end */

static inline uint32_t fv_scorer_codebook_of(const fv_scorer *scorer, uint32_t column) {
    return scorer->column_codebooks[column];
}

#endif
