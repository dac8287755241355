/* Checks the scorer's sections and carves its buffers. */
#include "scorer/scorer_steps.h"

#define MAX_SCORER_PICKS (1u << 22)

/* Totals and maxima over the streams and codebooks. */
typedef struct {
    uint64_t words, codes, weight_bytes;
    uint32_t longest_stream, largest_codebook;
} scorer_extent;

static int scorer_supports(const fv_scorer_params *params) {
    int supported = 1;
#ifdef FV_OMIT_SCALED_DISTANCE
    supported &= params->distance != FV_DISTANCE_SCALED;
#endif
#ifdef FV_OMIT_LOG_DISTANCE
    supported &= params->distance != FV_DISTANCE_LOG;
#endif
#ifdef FV_OMIT_NARROW_SCORES
    supported &= !params->acoustic_gain;
#endif
#ifdef FV_OMIT_QHMM
    supported &= params->compression != FV_COMPRESSION_QHMM;
#endif
#ifdef FV_OMIT_SDCHMM
    supported &= params->compression != FV_COMPRESSION_SDCHMM;
#endif
    (void)params;
    return supported;
}

static fv_status check_scorer_params(const fv_scorer_params *params) {
    FV_REQUIRE(params && params->distance <= FV_DISTANCE_LOG);
    FV_REQUIRE(params->compression <= FV_COMPRESSION_SDCHMM && params->garbage <= 1);
    FV_REQUIRE(params->top_n >= 1 && params->top_n <= FV_SCORER_MAX_TOP);
    FV_REQUIRE(params->batch >= 1 && params->batch <= FV_SCORER_MAX_BATCH);
    FV_REQUIRE(params->weight_bits == 4 || params->weight_bits == 8);
    FV_REQUIRE(params->density.max <= INT16_MAX && params->normalized_max <= UINT8_MAX);
    FV_REQUIRE(params->subspace >= 1 && params->prototypes <= 256);
    if (params->compression == FV_COMPRESSION_QHMM)
        FV_REQUIRE(params->subspace == 1 && params->mean_levels >= 1 &&
                   params->mean_levels <= FV_SCORER_LANES &&
                   params->prototypes % params->mean_levels == 0);
    return scorer_supports(params) ? FV_OK : FV_ERROR_UNSUPPORTED;
}

static fv_status open_distances(fv_scorer *scorer, const fv_image *image) {
    const fv_distance_scale *scale = &scorer->params->distances;
    FV_REQUIRE((scale->euclid_gain | scale->euclid_step | scale->euclid_max) >= 0);
    FV_REQUIRE((scale->mahalanobis_gain | scale->mahalanobis_step | scale->mahalanobis_max) >= 0);
#ifndef FV_OMIT_LOG_DISTANCE
    if (scorer->params->distance == FV_DISTANCE_LOG) {
        scorer->log_codes = FV_ARRAY(image, "slge", uint16_t, FV_SCORER_LOG_ENTRIES);
        scorer->log_precisions = FV_ARRAY(image, "slgp", int32_t, 258);
        scorer->log_squares = FV_ARRAY(image, "slgs", uint16_t, scale->mahalanobis_max + 1);
        FV_REQUIRE(scorer->log_codes && scorer->log_precisions && scorer->log_squares);
        FV_REQUIRE(scorer->log_precisions[256] >= 0 && (uint32_t)scorer->log_precisions[257] < 31);
        for (uint32_t i = 0; i < FV_SCORER_LOG_ENTRIES; i++)
            FV_REQUIRE((int64_t)scorer->log_codes[i] * scorer->log_precisions[256] < 1 << 30);
        for (uint32_t i = 0; i < 256; i++) FV_REQUIRE(scorer->log_precisions[i] < 1 << 30);
        return FV_OK;
    }
#endif
    (void)image;
    FV_REQUIRE((scale->euclid_max + 1) * scale->euclid_step <= 32768);
    FV_REQUIRE(scale->mahalanobis_max * scale->mahalanobis_step <= 32767);
    return FV_OK;
}

static fv_status open_codebooks(fv_scorer *scorer, const fv_image *image, scorer_extent *extent) {
    const fv_scorer_params *params = scorer->params;
    uint32_t columns = 0;
    scorer->books = FV_LIST(image, "sbok", fv_codebook, &scorer->codebooks);
    FV_REQUIRE(scorer->books && scorer->codebooks >= 1 && scorer->codebooks <= UINT16_MAX);
    for (uint32_t book = 0; book < scorer->codebooks; book++) {
        uint32_t gaussians = scorer->books[book].gaussians, senones = scorer->books[book].senones;
        int garbage = book + params->garbage == scorer->codebooks;
        FV_REQUIRE(gaussians >= 1 && gaussians <= FV_SCORER_MAX_GAUSSIANS && senones >= 1);
        FV_REQUIRE(!garbage || (params->quiet_senones >= 1 && params->quiet_senones <= senones));
        columns += garbage ? 2 : senones;
        scorer->gaussians += gaussians;
        extent->weight_bytes += gaussians * fv_scorer_row_bytes(scorer, book);
        extent->largest_codebook = FV_MAX(extent->largest_codebook, gaussians);
    }
    scorer->columns = columns;
    scorer->column_codebooks = FV_ARRAY(image, "scol", uint16_t, columns);
    FV_REQUIRE(scorer->column_codebooks && columns <= FV_SCORER_MAX_COLUMNS);
    for (uint32_t column = 0; column < columns; column++)
        FV_REQUIRE(scorer->column_codebooks[column] < scorer->codebooks);
    return FV_OK;
}

static fv_status open_streams(fv_scorer *scorer, const fv_image *image, scorer_extent *extent) {
    scorer->stream_lengths = FV_LIST(image, "sstr", uint16_t, &scorer->streams);
    FV_REQUIRE(scorer->stream_lengths && scorer->streams >= 1);
    FV_REQUIRE(scorer->streams <= FV_SCORER_MAX_STREAMS);
    for (uint32_t stream = 0; stream < scorer->streams; stream++) {
        uint32_t length = scorer->stream_lengths[stream];
        scorer->dimensions += length;
        FV_REQUIRE(length >= 1 && scorer->dimensions <= FV_SCORER_MAX_DIMENSIONS);
        extent->words += fv_scorer_stream_words(scorer, length);
        extent->codes += (uint64_t)scorer->gaussians * fv_scorer_subspaces(scorer, length);
        extent->longest_stream = FV_MAX(extent->longest_stream, length);
    }
    scorer->axes = FV_ARRAY(image, "saxe", fv_axis, scorer->dimensions);
    scorer->blocks = FV_ARRAY(image, "sgau", uint16_t, extent->words + FV_SCORER_SPARE / 2);
    scorer->weights =
        FV_ARRAY(image, "swei", uint8_t, extent->weight_bytes * scorer->streams + FV_SCORER_SPARE);
    FV_REQUIRE(scorer->axes && scorer->blocks && scorer->weights);
    return FV_OK;
}

static fv_status open_codes(fv_scorer *scorer, const fv_image *image, uint64_t count) {
    scorer->codes = FV_ARRAY(image, "scod", uint8_t, count);
    FV_REQUIRE(scorer->codes);
    for (uint32_t i = 0; i < count; i++) FV_REQUIRE(scorer->codes[i] < scorer->params->prototypes);
    return FV_OK;
}

static void carve_scorer(fv_scorer *scorer, const scorer_extent *extent, fv_arena *arena) {
    const fv_scorer_params *params = scorer->params;
    uint32_t table = fv_scorer_subspaces(scorer, extent->longest_stream) * params->prototypes;
    uint32_t garbage = scorer->books[scorer->codebooks - 1].senones + (uint32_t)FV_SCORER_SPARE;
    scorer->picks =
        FV_SCRATCH(arena, uint32_t, scorer->codebooks * scorer->streams * params->top_n);
    scorer->sums =
        FV_MORE_SCRATCH(arena, uint16_t, params->batch *fv_whole_lanes(extent->largest_codebook));
    scorer->point = FV_MORE_SCRATCH(arena, int16_t, scorer->dimensions);
    scorer->least = FV_MORE_SCRATCH(arena, uint16_t, scorer->streams);
    /* The table is done with before the garbage model is mixed. */
    scorer->table = FV_MORE_SCRATCH(
        arena, uint16_t,
        FV_MAX(params->compression ? table + FV_SCORER_LANES : 0, params->garbage ? garbage : 0));
    scorer->garbage_scores = scorer->table;
}

fv_status fv_scorer_open(fv_scorer *scorer, const fv_image *image, fv_arena *arena) {
    scorer_extent extent = FV_ZEROS;
    memset(scorer, 0, sizeof *scorer);
    scorer->kernels = fv_scorer_kernels_for(image->isa);
    scorer->params = FV_ARRAY(image, "spar", fv_scorer_params, 1);
    FV_TRY(check_scorer_params(scorer->params));
    FV_TRY(open_distances(scorer, image));
    FV_TRY(open_codebooks(scorer, image, &extent));
    FV_TRY(open_streams(scorer, image, &extent));
    FV_REQUIRE(scorer->codebooks * scorer->streams * scorer->params->top_n <= MAX_SCORER_PICKS);
    if (scorer->params->compression)
        FV_TRY(open_codes(scorer, image, extent.codes + FV_SCORER_SPARE));
    carve_scorer(scorer, &extent, arena);
    return FV_OK;
}

/* No result depends on earlier frames, but the spare picks of a small codebook are read. */
void fv_scorer_reset(fv_scorer *scorer) {
    uint32_t picks = scorer->codebooks * scorer->streams * scorer->params->top_n;
    memset(scorer->picks, 0, picks * sizeof(uint32_t));
}
