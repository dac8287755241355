/* Stages 5 to 7: each codebook's best Gaussians, from plain or compressed parameters. */
#include "scorer/scorer_steps.h"

void fv_scorer_project(fv_scorer *scorer, const int16_t *feature) {
    int whole = scorer->params->distance == FV_DISTANCE_BYTES;
    for (uint32_t d = 0; d < scorer->dimensions; d++) {
        int64_t x = ((int64_t)feature[d] * scorer->axes[d].gain >> 16) + scorer->axes[d].offset;
        int32_t held = (int32_t)FV_MIN(FV_MAX(x, INT8_MIN * 256), INT8_MAX * 256);
        scorer->point[d] = fv_narrow16(whole ? fv_round_shift(held, 8) * 256 : held);
    }
}

#ifndef FV_OMIT_LOG_DISTANCE
static void log_distances(const fv_scorer *scorer, const fv_block *block, const int16_t *point,
                          uint16_t *FV_RESTRICT sums) {
    const uint16_t *row = block->rows;
    size_t count = block->count;
    memcpy(sums, row, count * sizeof *sums);
    for (uint32_t d = 0; d < block->dimensions; d++) {
        int16_t x = point[d];
        row += count;
        for (size_t g = 0; g < count; g++) {
            int32_t euclid = fv_log_euclid(scorer, x - fv_mean_of(row[g]) * 256);
            uint32_t square = scorer->log_squares[fv_log_mahalanobis(scorer, euclid, row[g] & 255)];
            sums[g] = (uint16_t)FV_MIN(sums[g] + square, UINT16_MAX);
        }
    }
}
#endif

static inline void block_distances(const fv_scorer *scorer, const fv_block *block,
                                   const int16_t *point, uint16_t *sums) {
    const fv_scorer_params *params = scorer->params;
    if (params->distance == FV_DISTANCE_BYTES) scorer->kernels->byte_distances(block, point, sums);
#ifndef FV_OMIT_SCALED_DISTANCE
    if (params->distance == FV_DISTANCE_SCALED)
        scorer->kernels->scaled_distances(block, point, &params->distances, sums);
#endif
#ifndef FV_OMIT_LOG_DISTANCE
    if (params->distance == FV_DISTANCE_LOG) log_distances(scorer, block, point, sums);
#endif
}

#ifndef FV_OMIT_QHMM
/* Each dimension stores its means (<< 8), then a constant term and a precision per variance. */
static uint32_t qhmm_words(const fv_scorer_params *params) {
    return params->mean_levels + 2u * params->prototypes / params->mean_levels;
}

static void qhmm_table(const fv_scorer *scorer, const fv_block *stream, const int16_t *point) {
    uint32_t means = scorer->params->mean_levels, words = qhmm_words(scorer->params);
    uint16_t rows[3 * FV_SCORER_LANES] = {0}, *table = scorer->table;
    fv_block block = {rows, means, 1};
    for (uint32_t d = 0; d < stream->dimensions; d++) {
        const uint16_t *levels = stream->rows + d * words;
        for (uint32_t v = means; v < words; v += 2, table += means) {
            for (uint32_t m = 0; m < means; m++) {
                rows[m] = levels[v];
                rows[means + m] = levels[m] | levels[v + 1];
            }
            block_distances(scorer, &block, point + d, table);
        }
    }
}
#endif

#ifndef FV_OMIT_SDCHMM
/* Each subspace stores one block of prototypes. */
static void sdchmm_table(const fv_scorer *scorer, const fv_block *stream, const int16_t *point) {
    fv_block block = {stream->rows, scorer->params->prototypes, 0};
    uint16_t *table = scorer->table;
    for (uint32_t d = 0; d < stream->dimensions; d += block.dimensions, table += block.count) {
        block.dimensions = FV_MIN(scorer->params->subspace, stream->dimensions - d);
        block_distances(scorer, &block, point + d, table);
        block.rows += (block.dimensions + 1) * block.count;
    }
}
#endif

uint64_t fv_scorer_stream_words(const fv_scorer *scorer, uint32_t dimensions) {
    const fv_scorer_params *params = scorer->params;
#ifndef FV_OMIT_QHMM
    if (params->compression == FV_COMPRESSION_QHMM) return dimensions * qhmm_words(params);
#endif
    if (params->compression == FV_COMPRESSION_SDCHMM)
        return (dimensions + fv_scorer_subspaces(scorer, dimensions)) * params->prototypes;
    return (uint64_t)(dimensions + 1) * scorer->gaussians;
}

/* Selects from the codebooks that are waiting, and lowers `least` to their best. */
static void select_waiting(const fv_scorer *scorer, fv_selection *waiting, uint32_t *least) {
    if (waiting->codebooks == 0) return;
    waiting->top = FV_MIN(waiting->pick_stride, waiting->count);
    scorer->kernels->select(waiting, &scorer->params->density);
    for (; waiting->codebooks; waiting->codebooks--, waiting->picks += waiting->pick_stride)
        *least = FV_MIN(*least, waiting->picks[0]);
}

static uint32_t pick_stream(fv_scorer *scorer, const uint8_t *wanted, uint32_t stream,
                            fv_block block, const int16_t *point, const uint8_t *codes) {
    fv_selection waiting = {scorer->sums,         fv_scorer_picks(scorer, stream), 0, 0, 0,
                            scorer->params->top_n};
    const uint16_t *rows = block.rows;
    fv_table table = {scorer->table, fv_scorer_subspaces(scorer, block.dimensions),
                      scorer->params->prototypes};
    uint32_t least = UINT32_MAX, first = 0, picked = 0;
    for (uint32_t book = 0; book < scorer->codebooks; book++, first += block.count) {
        uint16_t *sums;
        block.count = scorer->books[book].gaussians;
        if (!fv_scorer_wants(scorer, wanted, book)) continue;
        if (block.count != waiting.count || waiting.codebooks == scorer->params->batch)
            select_waiting(scorer, &waiting, &least);
        waiting.count = block.count;
        sums = waiting.sums + waiting.codebooks++ * fv_whole_lanes(block.count);
        picked++;
#ifdef FV_HAVE_COMPRESSION
        if (codes)
            scorer->kernels->table_distances(&table, codes + first * table.subspaces, block.count,
                                             sums);
#endif
        if (codes) continue;
        block.rows = rows + first * (block.dimensions + 1);
        block_distances(scorer, &block, point, sums);
    }
    (void)table;
    select_waiting(scorer, &waiting, &least);
    scorer->least[stream] = (uint16_t)(least >> 16);
    return picked;
}

uint32_t fv_scorer_pick(fv_scorer *scorer, const uint8_t *wanted) {
    uint32_t picked = 0;
    fv_block block = {scorer->blocks, 0, 0};
    const int16_t *point = scorer->point;
    const uint8_t *codes = scorer->codes;
    for (uint32_t stream = 0; stream < scorer->streams; stream++) {
        block.dimensions = scorer->stream_lengths[stream];
#ifndef FV_OMIT_QHMM
        if (scorer->params->compression == FV_COMPRESSION_QHMM) qhmm_table(scorer, &block, point);
#endif
#ifndef FV_OMIT_SDCHMM
        if (scorer->params->compression == FV_COMPRESSION_SDCHMM)
            sdchmm_table(scorer, &block, point);
#endif
        picked = pick_stream(scorer, wanted, stream, block, point, codes);
        block.rows += (size_t)fv_scorer_stream_words(scorer, block.dimensions);
        point += block.dimensions;
        if (codes) codes += scorer->gaussians * fv_scorer_subspaces(scorer, block.dimensions);
    }
    return picked;
}
