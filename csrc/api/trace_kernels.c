/* Kernels that count their work, and then call the real ones. Only a decoder that the laboratory
 * watches is given them, so any other pays nothing. */
#include "api/decoder.h"
#include "api/trace.h"
#include "kernels/frontend_kernels.h"
#include "kernels/scorer_kernels.h"

/* Kernels take no context, so the counts are the thread's, which takes an operating system. */
#if defined(FV_HOSTED) && (defined(__unix__) || defined(__APPLE__) || defined(_WIN32))
#ifdef _MSC_VER
#define PER_THREAD __declspec(thread)
#else
#define PER_THREAD __thread
#endif

static PER_THREAD struct {
    fv_work work;
    const struct fv_frontend_kernels *frontend;
    const fv_network_kernels *network;
    const fv_scorer_kernels *scorer;
    const fv_search_kernels *search;
    struct fv_frontend_kernels counting_frontend, counting_classes;
    fv_network_kernels counting_body, counting_heads;
    fv_scorer_kernels counting_scorer;
    fv_search_kernels counting_search;
    const void *speaker_map, *loud_frame;
    uintptr_t warps, warp_bytes;
    uint32_t cells; /* of the arc cache, at the last step */
    fv_step_log *log;
    uint64_t *products; /* where count_group counts */
} watch;

/* ---- The front end and the features ---- */

static void count_filter(const int32_t *spectrum, const fv_mel_filter *filters,
                         const uint16_t *weights, unsigned count, uint64_t *energies) {
    watch.work.frames++;
    watch.work.bands += count;
    for (unsigned i = 0; i < count; i++) watch.work.filter_bins += filters[i].bins;
    watch.frontend->filter(spectrum, filters, weights, count, energies);
}

static void count_dct(const int16_t *matrix, const int16_t *vector, unsigned width, unsigned rows,
                      int32_t *sums) {
    watch.work.dct_rows += rows;
    watch.work.dct_products += rows * width;
    watch.frontend->multiply(matrix, vector, width, rows, sums);
}

/* Adaptation maps a loud frame by each warp to try it, and by the chosen warp and the speaker's
 * matrix as it adds it to the moments. */
static void count_classes(const int16_t *matrix, const int16_t *vector, unsigned width,
                          unsigned rows, int32_t *sums) {
    watch.work.class_rows += rows;
    watch.work.class_products += rows * width;
    if (vector == watch.loud_frame) {
        watch.work.observations += matrix == watch.speaker_map;
        watch.work.warpings += (uintptr_t)matrix - watch.warps < watch.warp_bytes;
    }
    watch.frontend->multiply(matrix, vector, width, rows, sums);
}

/* ---- The network ---- */

static void count_dense(const int8_t *weights, uint32_t rows, uint32_t columns,
                        const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    watch.work.dense_products += (uint64_t)rows * columns * steps;
    watch.network->dense(weights, rows, columns, inputs, steps, sums);
}

static void count_depthwise(const int8_t *weights, uint32_t width, uint32_t taps,
                            const int16_t *const *inputs, int32_t *sums) {
    watch.work.depthwise_products += width * taps;
    watch.network->depthwise(weights, width, taps, inputs, sums);
}

static void count_activate(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                           int32_t top, uint8_t *out) {
    watch.work.activations += count;
    watch.network->activate(sums, scaling, count, top, out);
}

static void count_accumulate(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                             const int16_t *base, int16_t *out) {
    watch.work.residuals += count;
    watch.network->accumulate(sums, scaling, count, base, out);
}

static void count_head(const int8_t *weights, uint32_t rows, uint32_t columns,
                       const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    watch.work.head_products += (uint64_t)rows * columns * steps;
    watch.work.head_outputs += rows * steps;
    watch.network->dense(weights, rows, columns, inputs, steps, sums);
}

#ifdef FV_HAVE_SPARSE_LAYERS
static void count_group(const int8_t *weights, size_t rows, const uint8_t *columns, uint64_t inputs,
                        int32_t *sums) {
    (void)weights, (void)columns, (void)inputs, (void)sums;
    *watch.products += FV_GROUP * rows;
}

static void count_sparse(const int8_t *weights, uint32_t rows, uint32_t columns,
                         const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    watch.products = &watch.work.sparse_products;
    fv_sparse_in_groups(weights, rows, columns, inputs, steps, sums, count_group);
    fv_sparse_kernel_for(fv_isa_best())(weights, rows, columns, inputs, steps, sums);
}

static void count_sparse_head(const int8_t *weights, uint32_t rows, uint32_t columns,
                              const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    watch.products = &watch.work.sparse_head_products;
    watch.work.head_outputs += rows * steps;
    fv_sparse_in_groups(weights, rows, columns, inputs, steps, sums, count_group);
    fv_sparse_kernel_for(fv_isa_best())(weights, rows, columns, inputs, steps, sums);
}
#endif

/* ---- The scorer ---- */

static void count_bytes(const fv_block *block, const int16_t *point, uint16_t *sums) {
    watch.work.distances += block->count * block->dimensions;
    watch.scorer->byte_distances(block, point, sums);
}

static void count_scaled(const fv_block *block, const int16_t *point,
                         const fv_distance_scale *scale, uint16_t *sums) {
    watch.work.distances += block->count * block->dimensions;
    watch.scorer->scaled_distances(block, point, scale, sums);
}

static void count_table(const fv_table *table, const uint8_t *codes, size_t count, uint16_t *sums) {
    watch.work.table_entries += count * table->subspaces;
    watch.scorer->table_distances(table, codes, count, sums);
}

static void count_select(const fv_selection *selection, const fv_density_scale *scale) {
    watch.work.gaussians += selection->codebooks * selection->count;
    watch.scorer->select(selection, scale);
}

static void count_normalize(const fv_scorer_params *params, uint32_t least, uint32_t *picks,
                            size_t count) {
    watch.work.normalizations++;
    watch.work.picks += count;
    watch.scorer->normalize(params, least, picks, count);
}

static void count_mix(const fv_mixture *mixture, uint16_t *scores) {
    watch.work.senones += mixture->senones;
    watch.work.weights += (uint64_t)mixture->senones * mixture->streams * mixture->top;
    watch.scorer->mix(mixture, scores);
}

/* ---- The search ---- */

static uint32_t count_scan(const fv_fork *forks, uint32_t count, const fv_token *tests,
                           const fv_score *scores, fv_cost limit, fv_fork *passed) {
    for (uint32_t i = 0; i < count; i++) watch.work.tried_arcs += fv_list_count(forks[i].place);
    return watch.search->scan(forks, count, tests, scores, limit, passed);
}

static void count_look_back(const fv_run *runs, uint32_t count, const fv_cost *emission,
                            const fv_cost *later, const fv_cost *onward, fv_cost base,
                            fv_cost *heuristic, fv_cost *least) {
    for (uint32_t i = 0; i < count; i++) watch.work.looked_back += runs[i].count;
    watch.search->look_back(runs, count, emission, later, onward, base, heuristic, least);
}

static void count_expanded(const fv_search *search) {
#ifndef FV_OMIT_NGRAM
    uint32_t cells = search->static_arcs ? 0 : search->cache.cell_count;
    watch.work.expanded_arcs += cells >= watch.cells ? cells - watch.cells : cells; /* emptied */
    watch.cells = cells;
#else
    (void)search;
#endif
}

static fv_best log_advance(fv_step_log *log, const fv_search *search, const fv_score *scores,
                           fv_cost shift, fv_cost dead) {
    const fv_rows *rows = &search->rows;
    uint32_t frame = (uint32_t)search->frame - 1, at = frame - log->first;
    uint32_t count = rows->count * rows->lanes, columns = search->params->columns;
    uint32_t first = FV_MIN(log->count, log->capacity), kept = FV_MIN(count, log->capacity - first);
    fv_lane_step *lanes = log->lanes + first;
    for (uint32_t i = 0; i < columns; i++)
        log->scores[(size_t)at * columns + i] = scores[i].emission;
    log->shifts[at] = shift;
    log->deads[at] = dead;
    for (uint32_t i = 0; i < kept; i++) {
        lanes[i].frame = frame;
        lanes[i].arc = rows->arcs[i / rows->lanes];
        lanes[i].column = rows->states[i].column;
        lanes[i].stay = rows->states[i].stay;
        lanes[i].move = rows->states[i].move;
        lanes[i].language = fv_token_cost(search->graph.tests[lanes[i].arc]);
        lanes[i].before = fv_token_cost(rows->tokens[i]);
    }
    fv_best best = watch.search->advance(rows, scores, shift, dead);
    for (uint32_t i = 0; i < kept; i++) lanes[i].after = fv_token_cost(rows->tokens[i]);
    log->count += count;
    return best;
}

static fv_best count_advance(const fv_rows *rows, const fv_score *scores, fv_cost shift,
                             fv_cost dead) {
    const void *owner = (const char *)rows - offsetof(fv_search, rows);
    const fv_search *search = (const fv_search *)owner;
    watch.work.hmms += rows->count;
    watch.work.hmm_states += rows->count * fv_emitting_states(rows);
    count_expanded(search);
    if (watch.log && search->frame - 1 - watch.log->first < watch.log->frames)
        return log_advance(watch.log, search, scores, shift, dead);
    return watch.search->advance(rows, scores, shift, dead);
}

/* ---- Swapping them in. Every kernel set gives the same bits, so the fastest serves. ---- */

static void make_counting_kernels(fv_isa isa) {
    watch.counting_frontend = watch.counting_classes =
        *(watch.frontend = fv_frontend_kernels_for(isa));
    watch.counting_frontend.filter = count_filter;
    watch.counting_frontend.multiply = count_dct;
    watch.counting_classes.multiply = count_classes;
#ifndef FV_OMIT_NETWORK
    watch.counting_body = watch.counting_heads = *(watch.network = fv_network_kernels_for(isa));
#endif
    watch.counting_body.dense = count_dense;
    watch.counting_body.depthwise = count_depthwise;
    watch.counting_body.activate = count_activate;
    watch.counting_body.accumulate = count_accumulate;
    watch.counting_heads.dense = count_head;
    watch.counting_scorer = *(watch.scorer = fv_scorer_kernels_for(isa));
    watch.counting_scorer.byte_distances = count_bytes;
    watch.counting_scorer.scaled_distances = count_scaled;
    watch.counting_scorer.table_distances = count_table;
    watch.counting_scorer.select = count_select;
    watch.counting_scorer.normalize = count_normalize;
    watch.counting_scorer.mix = count_mix;
    watch.counting_search = *(watch.search = fv_search_kernels_for(isa));
    watch.counting_search.scan = count_scan;
    watch.counting_search.look_back = count_look_back;
    watch.counting_search.advance = count_advance;
}

void fv_trace_watch_stages(fv_stages *s) {
    if (!watch.search) make_counting_kernels(fv_isa_best());
    s->frontend.kernels = &watch.counting_frontend;
    s->network.kernels = &watch.counting_body;
    s->hybrid.kernels = &watch.counting_heads;
#ifdef FV_HAVE_SPARSE_LAYERS
    s->network.sparse = count_sparse;
    s->hybrid.sparse = count_sparse_head;
#endif
    s->features.mean.classes.kernels = &watch.counting_classes;
    s->features.restoration.classes.kernels = &watch.counting_classes;
    s->scorer.kernels = &watch.counting_scorer;
    const fv_adaptation *adaptation = &s->features.adaptation;
    watch.speaker_map = adaptation->speaker;
    watch.warps = (uintptr_t)adaptation->warps;
    watch.warp_bytes = adaptation->parameters ? adaptation->warp_count * sizeof(fv_warp) : 0;
    watch.loud_frame = s->features.mean.centred;
}

void fv_trace_watch(fv_decoder *d) {
    fv_trace_watch_stages(&d->listener);
    d->transcriber.search.kernels = d->transcriber.lookahead.kernels = &watch.counting_search;
    watch.cells = 0;
}

const fv_work *fv_trace_work(void) { return &watch.work; }

void fv_trace_steps(fv_step_log *log) { watch.log = log; }
#endif
