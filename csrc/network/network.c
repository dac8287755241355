#include "network/network.h"

#include "kernels/vectorising.h"

#ifndef FV_OMIT_NETWORK
enum { MEAN_BITS = 12, MOST_HISTORY = 1024 };

static uint32_t ring_steps(const fv_network *n, const fv_layer *depthwise) {
    return (depthwise->columns - 1u) * depthwise->dilation + n->params->batch;
}

static uint32_t batch_frames(const fv_network *n) {
    return n->params->batch * (uint32_t)FV_STEP_FRAMES;
}

static fv_status open_blocks(fv_network *n, fv_layer_view *cursor) {
    const fv_network_params *p = n->params;
    n->history_values = n->delay = 0;
    for (uint32_t block = 0; block < p->blocks; block++) {
        const fv_layer *layer = fv_next_layer(cursor).shape;
        FV_REQUIRE(layer->rows == p->width && layer->columns >= 1 && layer->columns <= FV_MAX_TAPS);
        FV_REQUIRE(ring_steps(n, layer) <= MOST_HISTORY &&
                   (uint32_t)layer->skip + p->batch <= ring_steps(n, layer));
        n->history_values += ring_steps(n, layer) * p->width;
        n->delay = (uint16_t)(n->delay + layer->skip * FV_STEP_FRAMES);
        if (block + 1 < p->blocks)
            FV_REQUIRE(fv_layer_fits(fv_next_layer(cursor).shape, p->width, p->width));
    }
    return FV_OK;
}

fv_status fv_network_open(fv_network *n, const fv_image *model, fv_arena *arena, unsigned bands) {
    const fv_network_params *p = n->params = FV_ARRAY(model, "epar", fv_network_params, 1);
    uint32_t layers;
    FV_REQUIRE(p && p->width >= 1 && p->width <= FV_MAX_CHANNELS &&
               p->width % FV_CHANNEL_BLOCK == 0);
    FV_REQUIRE(p->blocks >= 1 && p->blocks <= FV_MAX_BLOCKS && p->top <= FV_MAX_ACTIVATION);
    FV_REQUIRE(p->batch >= 1 && p->batch <= FV_MAX_BATCH_STEPS && p->mean_steps >= 1 &&
               p->input_shift <= FV_NAT_BITS);
    FV_TRY(fv_layers_open(&n->body, &layers, model));
    FV_REQUIRE(layers >= 2u * p->blocks + 1);
    n->head_count = layers - 2u * p->blocks - 1;
    n->kernels = fv_network_kernels_for(model->isa);
#ifdef FV_HAVE_SPARSE_LAYERS
    n->sparse = fv_sparse_kernel_for(model->isa);
#endif
    n->bands = (uint16_t)bands;
    n->heads = n->body;
    const fv_layer *input = fv_next_layer(&n->heads).shape;
    FV_REQUIRE(fv_layer_fits(input, p->width, (FV_STEP_FRAMES + 1) * bands));
    FV_TRY(open_blocks(n, &n->heads));
    const fv_layer *gains = fv_next_layer(&n->heads).shape;
    FV_REQUIRE(fv_layer_fits(gains, FV_STEP_FRAMES * bands + 1, p->width));
    n->ring_frames = (uint16_t)(n->delay + batch_frames(n));
    n->frames = FV_TAKE(arena, int16_t, n->ring_frames *bands);
    n->means = FV_TAKE(arena, int32_t, bands);
    n->histories = FV_TAKE(arena, int16_t, n->history_values);
    n->places = FV_TAKE(arena, uint16_t, p->blocks);
    n->inputs = FV_TAKE(arena, uint8_t, p->batch * input->columns);
    n->hidden = FV_TAKE(arena, uint8_t, p->batch * p->width);
    n->outputs = FV_TAKE(arena, int16_t, p->batch * gains->rows);
    n->sums = FV_SCRATCH(arena, int32_t, p->batch *FV_MAX(p->width, gains->rows));
    return FV_OK;
}

void fv_network_reset(fv_network *n) {
    memset(n->histories, 0, n->history_values * sizeof *n->histories);
    memset(n->places, 0, n->params->blocks * sizeof *n->places);
    memset(n->means, 0, n->bands * sizeof *n->means);
    memset(n->inputs, 0, n->params->batch * n->body.shape->columns);
    n->newest = n->steps = n->filled = n->waiting = n->padding = n->ended = 0;
    n->next = (uint16_t)batch_frames(n);
    n->unseen = n->delay;
}

static int16_t *frame_before(const fv_network *n, uint32_t age) {
    return n->frames +
           (n->newest >= age ? n->newest - age : n->newest + n->ring_frames - age) * n->bands;
}

static inline uint8_t input_code(const fv_network_params *p, int32_t nats) {
    int32_t code = FV_MAX(fv_round_shift(nats, p->input_shift) + p->input_zero, 0);
    return (uint8_t)FV_MIN(code, FV_MAX_ACTIVATION);
}

/* Each frame less the running mean, and that mean. A difference of two means is below 2^28. */
FV_VECTORISED static void prepare_step(fv_network *n, uint8_t *FV_RESTRICT inputs) {
    const fv_network_params p = *n->params;
    const int16_t *first = frame_before(n, 1), *second = frame_before(n, 0);
    int32_t *FV_RESTRICT means = n->means;
    size_t bands = n->bands;
    if (n->steps < p.mean_steps) n->steps++;
    int16_t share = (int16_t)((16384 + n->steps / 2) / n->steps); /* Q14 */
    for (size_t i = 0; i < bands; i++) {
        int32_t both = (first[i] + second[i]) * (1 << MEAN_BITS >> 1);
        int32_t change = both - means[i]; /* fv_multiply_32x16 follows, in 32-bit lanes */
        means[i] += 4 * ((change >> 16) * share + ((change & 0xffff) * share >> 16));
        int32_t mean = fv_round_shift(means[i], MEAN_BITS);
        inputs[i] = input_code(&p, first[i] - mean);
        inputs[bands + i] = input_code(&p, second[i] - mean);
        inputs[2 * bands + i] = input_code(&p, mean - p.mean_centre);
    }
}

/* A block's inputs, as a ring. */
typedef struct {
    int16_t *values;
    uint32_t steps, width, place;
} residual_ring;

/* At an offset from the batch's first step. */
static int16_t *residual_at(const residual_ring *ring, uint32_t step, uint32_t back) {
    uint32_t at = ring->place + step + ring->steps - back;
    at -= at >= ring->steps ? ring->steps : 0;
    at -= at >= ring->steps ? ring->steps : 0;
    return ring->values + at * ring->width;
}

static void convolve(fv_network *n, const fv_layer_view *layer, const residual_ring *ring) {
    uint32_t count = layer->shape->columns, dilation = layer->shape->dilation, width = ring->width;
    const int16_t *taps[FV_MAX_TAPS], *end = ring->values + ring->steps * width;
    for (uint32_t tap = 0; tap < count; tap++)
        taps[tap] = residual_at(ring, 0, (count - 1 - tap) * dilation);
    for (uint32_t step = 0; step < n->params->batch; step++) {
        for (uint32_t tap = 0; step && tap < count; tap++)
            taps[tap] = taps[tap] + width == end ? ring->values : taps[tap] + width;
        n->kernels->depthwise(layer->weights, width, count, taps, n->sums);
        n->kernels->activate(n->sums, &layer->scaling, width, n->params->top,
                             n->hidden + step * width);
    }
}

static fv_layer_view multiply_next(fv_network *n, fv_layer_view *cursor, const uint8_t *inputs) {
    fv_layer_view layer = fv_next_layer(cursor);
    FV_MULTIPLY(n, layer.shape)(layer.weights, layer.shape->rows, layer.shape->columns, inputs,
                                n->params->batch, n->sums);
    return layer;
}

static void run_batch(fv_network *n) {
    uint32_t width = n->params->width, batch = n->params->batch, skip = 0;
    fv_layer_view cursor = n->body;
    residual_ring before = {n->histories, 0, width, 0};
    for (uint32_t block = 0; block < n->params->blocks; block++) {
        fv_layer_view dense = multiply_next(n, &cursor, block ? n->hidden : n->inputs);
        fv_layer_view depthwise = fv_next_layer(&cursor);
        residual_ring ring = {before.values + before.steps * width, ring_steps(n, depthwise.shape),
                              width, n->places[block]};
        for (uint32_t step = 0; step < batch; step++)
            n->kernels->accumulate(n->sums + step * width, &dense.scaling, width,
                                   block ? residual_at(&before, step, skip) : NULL,
                                   residual_at(&ring, step, 0));
        convolve(n, &depthwise, &ring);
        n->places[block] = (uint16_t)((ring.place + batch) % ring.steps);
        before = ring;
        skip = depthwise.shape->skip;
    }
    fv_layer_view gains = multiply_next(n, &cursor, n->hidden);
    for (uint32_t step = 0, rows = gains.shape->rows; step < batch; step++)
        n->kernels->accumulate(n->sums + step * rows, &gains.scaling, rows, NULL,
                               n->outputs + step * rows);
    n->next = FV_MIN(n->unseen, (uint16_t)batch_frames(n));
    n->unseen = (uint16_t)(n->unseen - n->next);
}

static int16_t *add_frame(fv_network *n) {
    n->newest = (uint16_t)(n->newest + 1 == n->ring_frames ? 0 : n->newest + 1);
    n->waiting++;
    return frame_before(n, 0);
}

static void take_frame(fv_network *n) {
    if (n->filled % FV_STEP_FRAMES)
        prepare_step(n, n->inputs + n->filled / FV_STEP_FRAMES * n->body.shape->columns);
    if (++n->filled < batch_frames(n)) return;
    n->filled = 0;
    run_batch(n);
}

void fv_network_push(fv_network *n, const int16_t *logspec) {
    const fv_network_params p = *n->params;
    int16_t *frame = add_frame(n);
    for (size_t i = 0, bands = n->bands; i < bands; i++) {
        int64_t nats = (((int64_t)logspec[i] * p.to_nats + 32768) >> 16) + p.nats_offset;
        frame[i] = (int16_t)FV_MIN(FV_MAX(nats, p.input_floor), INT16_MAX);
    }
    take_frame(n);
}

const uint8_t *fv_network_pop(fv_network *n, int16_t *logspec, int8_t *presence) {
    const fv_network_params p = *n->params;
    size_t bands = n->bands;
    if (n->waiting == n->padding) return NULL;
    while (n->next == batch_frames(n)) {
        if (!n->ended) return NULL;
        const int16_t *last = frame_before(n, 0);
        memcpy(add_frame(n), last, bands * sizeof *last);
        n->padding++;
        take_frame(n);
    }
    uint32_t step = n->next / FV_STEP_FRAMES, rows = n->heads.shape[-1].rows;
    const int16_t *outputs = n->outputs + step * rows;
    const int16_t *gains = outputs + n->next++ % FV_STEP_FRAMES * bands;
    const int16_t *frame = frame_before(n, --n->waiting);
    for (size_t i = 0; i < bands; i++) {
        int64_t code = ((int64_t)(frame[i] + gains[i] - p.nats_offset) * p.to_codes + 32768) >> 16;
        logspec[i] = (int16_t)FV_MIN(FV_MAX(code, INT16_MIN), INT16_MAX);
    }
    int32_t odds =
        fv_round_shift(outputs[FV_STEP_FRAMES * bands] * FV_PRESENCE_STEPS_PER_NAT, FV_NAT_BITS);
    *presence = (int8_t)fv_clamp(odds, -FV_PRESENCE_REACH, FV_PRESENCE_REACH - 1);
    return n->hidden + step * p.width;
}
#endif
