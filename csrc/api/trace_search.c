#include "api/decoder.h"
#include "api/trace.h"

#ifdef FV_HOSTED
static uint64_t trace_hash(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

/* An expanded arc's place in the cache depends on the search so far; its list's key does not. */
static uint64_t trace_arc_name(const fv_search *search, uint32_t arc, uint64_t seed) {
#ifndef FV_OMIT_NGRAM
    if (!search->static_arcs) {
        uint32_t index = search->graph.arcs[arc].index;
        fv_list_key key = search->cache.cells[arc - index - 1].key;
        return trace_hash(trace_hash(seed, (uint64_t)key.what << 32 | key.where), index);
    }
#else
    (void)search;
#endif
    return trace_hash(seed, arc);
}

static uint64_t trace_cost(fv_total cost) {
    return (uint64_t)(cost * (fv_total)(UINT64_C(1) << FV_TRACE_BITS));
}

int fv_trace_hypotheses(const fv_decoder *d, uint64_t *frame, uint64_t seed, fv_hypothesis *buckets,
                        uint32_t count) {
    const fv_search *search = &d->transcriber.search;
    const fv_rows *rows = &search->rows;
    uint32_t states = fv_emitting_states(rows);
    if (*frame == search->frame) return 0;
    *frame = search->frame;
    memset(buckets, 0, count * sizeof *buckets);
    for (uint32_t row = 0; row < rows->count; row++) {
        uint64_t arc_name = trace_arc_name(search, rows->arcs[row], seed);
        for (uint32_t state = 1; state <= states; state++) {
            fv_token token = rows->tokens[row * rows->lanes + state];
            uint64_t name = trace_hash(trace_hash(arc_name, state), 0) | 1;
            fv_hypothesis *bucket = buckets + ((name & UINT32_MAX) * count >> 32);
            if (!fv_token_alive(token) || (bucket->name && bucket->name < name)) continue;
            bucket->name = name;
            bucket->path = trace_cost((fv_total)fv_token_cost(token) - search->best.cost);
            bucket->language = trace_cost(fv_token_cost(search->graph.tests[rows->arcs[row]]));
        }
    }
    return 1;
}

void fv_trace_start_at(fv_decoder *d, uint64_t frame) {
    fv_transcriber_reset(&d->transcriber, frame);
}

static void log_features(void *context, uint32_t end, int whole_utterance,
                         const int16_t *features) {
    fv_confidence_log *log = (fv_confidence_log *)context;
    if (log->count == log->capacity) return;
    fv_confidence_row *row = log->rows + log->count++;
    row->end = end;
    row->whole_utterance = (uint32_t)whole_utterance;
    memcpy(row->features, features, sizeof row->features);
}

void fv_trace_confidences(fv_decoder *d, fv_confidence_log *log) {
    d->transcriber.transcript.observer = log_features;
    d->transcriber.transcript.observer_context = log;
}

uint16_t fv_trace_logistic(const int16_t *weights, const int16_t *features) {
    return fv_confidence(weights, features);
}
#endif
