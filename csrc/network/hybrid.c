#include "network/hybrid.h"

#include "kernels/vectorising.h"

#ifndef FV_OMIT_NETWORK
#ifdef FV_OMIT_SENONE_HEAD
#define HAS_SENONES(h) 0
#else
#define HAS_SENONES(h) ((h)->senones.shape != NULL)
#endif

static fv_status open_runs(fv_hybrid *h, const fv_image *model) {
    uint32_t end = 0;
    h->runs = FV_LIST(model, "erun", fv_run, &h->run_count);
    FV_REQUIRE(h->runs);
    for (const fv_run *run = h->runs; run < h->runs + h->run_count; end += run++->count) {
        FV_REQUIRE(run->first == end && run->count >= 1 && run->count <= FV_LONGEST_RUN);
        FV_REQUIRE(end + run->count + 2 <= h->columns && run->group < h->states.shape->rows);
        for (uint32_t i = end; i < end + run->count; i++)
            FV_REQUIRE(h->column_codebooks[i] == h->column_codebooks[end]);
    }
    return end + 2 == h->columns ? FV_OK : FV_ERROR_IMAGE;
}

fv_status fv_hybrid_open(fv_hybrid *h, const fv_network *network, const fv_image *model,
                         fv_arena *arena, const uint16_t *column_codebooks, uint32_t columns) {
    fv_layer_view cursor = network->heads;
    uint32_t width = network->params->width, longest = 0;
    memset(h, 0, sizeof *h);
    h->params = FV_ARRAY(model, "ehyb", fv_hybrid_params, 1);
    h->kernels = network->kernels;
#ifdef FV_HAVE_SPARSE_LAYERS
    h->sparse = network->sparse;
#endif
    h->column_codebooks = column_codebooks;
    h->columns = columns;
    h->top = network->params->top;
    FV_REQUIRE(network->head_count >= 1);
    h->states = fv_next_layer(&cursor);
    uint32_t rows = h->states.shape->rows;
    FV_REQUIRE(h->params && h->states.shape->columns == width && h->params->quiet_state < rows);
    FV_REQUIRE(h->params->most <= INT16_MAX);
    FV_TRY(open_runs(h, model));
    h->state_costs = FV_TAKE(arena, int16_t, rows);
    if (network->head_count >= 3) {
#ifdef FV_OMIT_SENONE_HEAD
        return FV_ERROR_UNSUPPORTED;
#endif
        h->bottleneck = fv_next_layer(&cursor);
        h->senones = fv_next_layer(&cursor);
        uint32_t units = h->bottleneck.shape->rows;
        FV_REQUIRE(h->bottleneck.shape->columns == width && units <= FV_MAX_CHANNELS);
        FV_REQUIRE(fv_layer_fits(h->senones.shape, columns - 2, units));
        FV_REQUIRE(!fv_layer_is_sparse(h->senones.shape)); /* its rows are taken in runs */
        longest = FV_MAX(units, FV_LONGEST_RUN + 2 * FV_TILE);
        h->narrowed = FV_TAKE(arena, uint8_t, units);
        h->senone_costs = FV_TAKE(arena, int16_t, longest);
    }
    h->sums = FV_SCRATCH(arena, int32_t, FV_MAX(rows, longest));
    return FV_OK;
}

FV_VECTORISED void fv_hybrid_choose(fv_hybrid *h, const uint8_t *embedding, uint8_t *wanted) {
    const fv_layer *shape = h->states.shape;
    int16_t *costs = h->state_costs, least = INT16_MAX;
    int32_t most = h->params->most, plausible = h->params->plausible;
    const uint16_t *books = h->column_codebooks;
    size_t rows = shape->rows;
    FV_MULTIPLY(h, shape)(h->states.weights, shape->rows, shape->columns, embedding, 1, h->sums);
    h->kernels->accumulate(h->sums, &h->states.scaling, shape->rows, NULL, costs);
    for (size_t i = 0; i < rows; i++) least = FV_MIN(least, costs[i]);
    for (size_t i = 0; i < rows; i++) costs[i] = (int16_t)FV_MIN(costs[i] - least, most);
    uint32_t last = 0, any = 0; /* a codebook's runs are adjacent; a branch would be a coin toss */
    for (const fv_run *run = h->runs, *end = run + h->run_count; run < end; run++) {
        uint32_t book = books[run->first];
        any = (any & (book == last)) | (costs[run->group] <= plausible);
        wanted[last = book] = (uint8_t)any;
    }
    if (!HAS_SENONES(h)) return;
    shape = h->bottleneck.shape;
    FV_MULTIPLY(h, shape)(h->bottleneck.weights, shape->rows, shape->columns, embedding, 1,
                          h->sums);
    h->kernels->activate(h->sums, &h->bottleneck.scaling, shape->rows, (int32_t)h->top,
                         h->narrowed);
}

typedef struct {
    uint32_t first, end;
} row_range;

/* Of each senone of a run, given its state. A small task's runs are a few senones long, so rows
 * are computed ahead, and `ready` says which. */
static const int16_t *senone_costs(const fv_hybrid *h, const fv_run *run, row_range *ready) {
    uint32_t end = (uint32_t)run->first + run->count, units = h->senones.shape->columns;
    if (end > ready->end) {
        uint32_t first = run->first / FV_TILE * FV_TILE;
        uint32_t rows = FV_MAX(fv_padded(end - first, FV_TILE), (uint32_t)FV_SENONES_AHEAD);
        fv_scaling scaling = h->senones.scaling;
        rows = FV_MIN(rows, h->senones.shape->rows - first);
        scaling.gains += first, scaling.biases += first;
        h->kernels->dense(h->senones.weights + first * units, rows, units, h->narrowed, 1, h->sums);
        h->kernels->accumulate(h->sums, &scaling, rows, NULL, h->senone_costs);
        *ready = FV_VALUE(row_range, first, first + rows);
    }
    return h->senone_costs + (run->first - ready->first);
}

static inline uint16_t mixed(uint16_t gaussian, uint16_t gain, int32_t network) {
    return (uint16_t)fv_clamp((int32_t)((uint32_t)gaussian * gain >> 8) + network, 0, INT16_MAX);
}

/* The last block overlaps the one before it: a loop's tail would cost more than its body. */
static inline void fill_costs(uint16_t *costs, size_t count, uint16_t cost) {
#ifdef FV_HAVE_VECTORS
    const uint16_t block[8] = {cost, cost, cost, cost, cost, cost, cost, cost};
    if (count >= 8) {
        for (size_t i = 0; i + 8 < count; i += 8) memcpy(costs + i, block, sizeof block);
        memcpy(costs + count - 8, block, sizeof block);
        return;
    }
#endif
    FV_KEEP_LOOP
    for (size_t i = 0; i < count; i++) costs[i] = cost;
}

FV_VECTORISED void fv_hybrid_mix(fv_hybrid *h, const uint8_t *wanted, uint16_t *scores) {
    const fv_hybrid_params p = *h->params;
    uint16_t *garbage = scores + h->columns - 2;
    row_range ready = {0, 0};
    for (const fv_run *run = h->runs; run < h->runs + h->run_count; run++) {
        uint16_t *FV_RESTRICT own = scores + run->first;
        int32_t state = p.offset + h->state_costs[run->group];
        size_t count = run->count;
        if (!wanted[h->column_codebooks[run->first]]) {
            fill_costs(own, count, mixed(garbage[0], p.gaussian_gain, state + p.unscored));
        } else if (HAS_SENONES(h) && h->state_costs[run->group] <= p.plausible) {
            const int16_t *within = senone_costs(h, run, &ready);
            for (size_t i = 0; i < count; i++)
                own[i] = mixed(own[i], p.gaussian_gain, state + within[i]);
        } else {
            for (size_t i = 0; i < count; i++) own[i] = mixed(own[i], p.gaussian_gain, state);
        }
    }
    garbage[0] = mixed(garbage[0], p.gaussian_gain, p.offset);
    garbage[1] = mixed(garbage[1], p.gaussian_gain, p.offset + h->state_costs[p.quiet_state]);
}
#endif
