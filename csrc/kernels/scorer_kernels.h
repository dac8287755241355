/* The scorer's leaf kernels, and the arithmetic of single values that defines them. */
#ifndef FV_SCORER_KERNELS_H
#define FV_SCORER_KERNELS_H

#include "base/fixed.h"
#include "base/isa.h"

/* A block holds `count` Gaussians as rows of `count` words: first their constant terms, then a row
 * for each dimension, with an int8 mean in the high byte and a uint8 precision (1/sigma) below. */
typedef struct {
    const uint16_t *rows;
    uint32_t count, dimensions;
} fv_block;

/* The sums of this frame for the prototypes of a compressed stream. */
typedef struct {
    const uint16_t *sums; /* [subspace][prototype] */
    uint32_t subspaces, prototypes;
} fv_table;

/* The sums of several codebooks of one size: selecting from one alone is a chain of latencies. */
typedef struct {
    uint16_t *sums;  /* [codebook][fv_whole_lanes(count)]; overwritten */
    uint32_t *picks; /* [codebook][pick_stride], of which `top` <= `count` are written */
    uint32_t codebooks, count, top, pick_stride;
} fv_selection;

/* One codebook's senones. A pick is a cost (0..255) << 16 | a Gaussian's number. */
typedef struct {
    const uint8_t *weights; /* [stream][Gaussian][row_bytes] */
    const uint8_t *levels;  /* NULL, or the 16 costs of 4-bit weights; even senones are low */
    const uint32_t *picks;  /* [stream][pick_stride], of which `top` are set */
    uint32_t streams, gaussians, senones, row_bytes, top, pick_stride;
    uint16_t base; /* added to every score; at most 32767 */
} fv_mixture;

/* Kernels may read FV_SCORER_SPARE bytes past a block or the weights, and may write sums up to a
 * multiple of FV_SCORER_LANES and 63 scores past the last. */
#define FV_SCORER_LANES 32

typedef struct fv_scorer_kernels {
    /* Stages 5 and 6 at 8 bits. `point` is int8 << 8. Sums saturate at 65535. */
    void (*byte_distances)(const fv_block *block, const int16_t *point, uint16_t *sums);
    /* The same at any widths. `point` is Q8. */
    void (*scaled_distances)(const fv_block *block, const int16_t *point,
                             const fv_distance_scale *scale, uint16_t *sums);
    /* Stage 7, and each codebook's least as density << 16 | number, in rising order. */
    void (*select)(const fv_selection *selection, const fv_density_scale *scale);
    /* Stage 8: turns the densities of picks, none below `least`, into costs. */
    void (*normalize)(const fv_scorer_params *params, uint32_t least, uint32_t *picks,
                      size_t count);
    /* Log-adds each stream's picks in order, in 8 bits, then adds the streams: at most
     * 32767 + 255 * FV_SCORER_MAX_STREAMS. */
    void (*mix)(const fv_mixture *mixture, uint16_t *scores);
    /* Adds up each Gaussian's entries, saturating at 65535. `codes` is [subspace][count]. */
    void (*table_distances)(const fv_table *table, const uint8_t *codes, size_t count,
                            uint16_t *sums);
} fv_scorer_kernels;

const fv_scorer_kernels *fv_scorer_kernels_for(fv_isa isa);
extern const fv_scorer_kernels fv_scorer_avx2, fv_scorer_avx512, fv_scorer_neon, fv_scorer_dsp,
    fv_scorer_helium;

#ifdef FV_OMIT_SCALED_DISTANCE
#define FV_SCALED(kernel) NULL
#else
#define FV_SCALED(kernel) kernel
#endif

#if !defined(FV_OMIT_QHMM) || !defined(FV_OMIT_SDCHMM)
#define FV_HAVE_COMPRESSION 1
#define FV_TABLED(kernel) kernel
void fv_table_distances(const fv_table *table, const uint8_t *codes, size_t count, uint16_t *sums);
#else
#define FV_TABLED(kernel) NULL
#endif

/* Variants fall back on these. */
void fv_scaled_distances(const fv_block *block, const int16_t *point,
                         const fv_distance_scale *scale, uint16_t *sums);
void fv_scaled_distances_avx2(const fv_block *block, const int16_t *point,
                              const fv_distance_scale *scale, uint16_t *sums);
void fv_select(const fv_selection *selection, const fv_density_scale *scale);
void fv_normalize(const fv_scorer_params *params, uint32_t least, uint32_t *picks, size_t count);

static inline uint32_t fv_whole_lanes(uint32_t count) {
    return (count + FV_SCORER_LANES - 1) / FV_SCORER_LANES * FV_SCORER_LANES;
}

static inline int16_t fv_mean_of(uint16_t word) { return (int16_t)((int16_t)word >> 8); }

/* In Q8 steps of the means' grid, saturated: the mean is first brought within reach. */
static inline int16_t fv_difference(int16_t point, uint16_t word) {
    int16_t low = fv_saturate16(point - INT16_MAX), high = fv_saturate16(point - INT16_MIN);
    return fv_narrow16(point - fv_within16((int16_t)(word & 0xff00), low, high));
}

/* Stage 5, signed. */
static inline int16_t fv_euclid(const fv_distance_scale *scale, int16_t difference) {
    return fv_within16(fv_times_gain(difference, scale->euclid_gain), (int16_t)~scale->euclid_max,
                       scale->euclid_max);
}

/* Stage 6, a magnitude. euclid * step fits 16 bits, so `product` is within 32640 of zero. */
static inline int16_t fv_mahalanobis(const fv_distance_scale *scale, int16_t euclid,
                                     uint16_t word) {
    int16_t product =
        fv_times_gain(fv_narrow16(euclid * scale->euclid_step), (int16_t)((word & 255) << 7));
    int16_t code = fv_times_gain(product, scale->mahalanobis_gain), negated = fv_narrow16(-code);
    code = FV_MAX(code, negated);
    return FV_MIN(code, scale->mahalanobis_max);
}

/* In squared steps of the 8-bit stage 6. mahalanobis * step is below 2^15. */
static inline uint16_t fv_square(const fv_distance_scale *scale, int16_t mahalanobis) {
    uint16_t twice = (uint16_t)(2 * mahalanobis * scale->mahalanobis_step);
    return (uint16_t)((uint32_t)twice * twice >> 16);
}

/* Stage 7. It truncates: the compiler puts half a step into the floor. */
static inline uint32_t fv_density(const fv_density_scale *scale, uint16_t sum) {
    uint32_t above = sum > scale->floor ? (uint32_t)(sum - scale->floor) : 0;
    return FV_MIN(above * scale->gain >> 16, scale->max);
}

/* Stage 8, from a density's excess over the stream's least, which is below 2^15. */
static inline uint32_t fv_normalized(const fv_scorer_params *params, uint32_t excess) {
    return FV_MIN((excess * params->normalized_gain + (1u << 14)) >> 15, params->normalized_max);
}

/* The same in steps of the weights. The code has 8 bits, so this is below 2^16. */
static inline uint32_t fv_normalized_cost(const fv_scorer_params *params, uint32_t normalized) {
    return (normalized * params->normalized_step + 128) >> 8;
}

/* ln(1 + exp(-gap)) in steps of 0.1024 nat, to within one step, is FV_LOG_ADD_BONUS of
 * (max(FV_LOG_ADD_REACH - gap, 0) + 1) / 2: a 16-entry table for SIMD, a parabola for plain C. */
#define FV_LOG_ADD_REACH 30
#define FV_LOG_ADD_BONUS(nearness) (((nearness) * (nearness) + 8) >> 5)
#define FV_LOG_ADD_TABLE 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 4, 5, 6, 7

/* SIMD selects among 16-bit keys, density << 8 | number, which all differ. Taking the last pick's
 * key plus one from all of them wraps the earlier picks round to the top. */
static inline int fv_keys_fit(const fv_selection *selection, const fv_density_scale *scale) {
    return selection->count <= 256 && scale->max <= 255;
}

static inline uint32_t fv_pick_of_key(uint32_t key) { return (key & 0xff00) << 8 | (key & 255); }

/* Inlined into each kernel set, to be vectorised with that set's instructions. */
static inline void fv_normalize_loop(const fv_scorer_params *params, uint32_t least,
                                     uint32_t *FV_RESTRICT picks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t normalized = fv_normalized(params, (picks[i] >> 16) - least);
        picks[i] = fv_normalized_cost(params, normalized) << 16 | (picks[i] & 0xffff);
    }
}

#endif
