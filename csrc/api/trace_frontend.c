#include "api/decoder.h"
#include "api/trace.h"

#ifdef FV_HOSTED
static int has_section(const fv_image *image, const char *name) {
    uint32_t bytes;
    return FV_LIST(image, name, char, &bytes) != NULL;
}

fv_status fv_stages_create(fv_stages **out, void *arena, uint64_t *arena_bytes, const void *image,
                           fv_isa isa) {
    fv_image model = fv_image_model((const fv_image_header *)image, isa);
    fv_arena carver = FV_ARENA_AT(arena);
    fv_own_frontend own_trial, *own;
    fv_stages trial, *s = *out = FV_TAKE(&carver, fv_stages, 1);
    s = (fv_stages *)memset(s ? s : &trial, 0, sizeof *s);
    own = FV_TAKE(&carver, fv_own_frontend, 1);
    if (has_section(&model, "vgat"))
        FV_TRY(fv_listener_open(s, &model, &carver));
    else if (has_section(&model, "ffea"))
        FV_TRY(fv_listener_open_analysis(s, &model, &carver));
    else if (has_section(&model, "fpar"))
        FV_TRY(fv_frontend_open_alone(&s->frontend, own ? own : &own_trial, &model, &carver));
    if (has_section(&model, "spar") && !s->scorer.params)
        FV_TRY(fv_scorer_open(&s->scorer, &model, &carver));
    s->standby.params = NULL; /* the stages are traced at work */
    *arena_bytes = carver.used;
    if (arena) fv_stages_reset(s, 0);
    return FV_OK;
}

void fv_stages_reset(fv_stages *s, int narrowband) {
    if (s->features.parameters) fv_listener_reset(s);
    if (s->frontend.parameters) fv_frontend_reset(&s->frontend);
    if (s->scorer.params) fv_scorer_reset(&s->scorer);
    if (s->frontend.parameters && narrowband) fv_frontend_narrowband(&s->frontend);
    s->features.narrowband = narrowband != 0;
}

size_t fv_trace_feed(fv_stages *s, const int16_t *pcm, size_t count, int ends, int16_t *cepstra,
                     int16_t *logspecs, size_t capacity) {
    fv_frontend *f = &s->frontend;
    size_t frames = 0, bands = f->parameters->filters;
    for (size_t used = 0; frames < capacity; pcm += used, count -= used) {
        int16_t *cepstrum = cepstra + frames * f->cepstra;
        if (!fv_frontend_push(f, pcm, count, &used, cepstrum) &&
            !(ends && fv_frontend_flush(f, cepstrum)))
            break;
        if (logspecs) memcpy(logspecs + frames * bands, f->logspec, bands * sizeof *logspecs);
        frames++;
    }
    return frames;
}

void fv_trace_dct(fv_stages *s, const int16_t *logspecs, size_t frames, int16_t *cepstra) {
    const fv_frontend *f = &s->frontend;
    for (size_t t = 0; t < frames; t++)
        fv_trace_mfcc(s, logspecs + t * f->parameters->filters, cepstra + t * f->cepstra);
}

static void transform_frame(fv_frontend *f, const int16_t *samples, size_t count) {
    memcpy(f->samples, samples, count * sizeof *samples);
    f->held = (uint32_t)count - 1;
    fv_frontend_fft(f);
}

int32_t fv_trace_spectrum(fv_stages *s, const int16_t *samples, size_t count, int32_t *parts,
                          int16_t *logspec) {
    fv_frontend *f = &s->frontend;
    transform_frame(f, samples, count);
    for (size_t i = 0; i < 2 * fv_frontend_bins(f->parameters); i++) {
        int32_t part = FV_IS_WIDE(f) ? f->spectrum[i] : (int16_t)(f->spectrum[i / 2] >> i % 2 * 16);
        parts[i] = part >> f->dropped;
    }
    fv_frontend_logspec(f);
    memcpy(logspec, f->logspec, f->parameters->filters * sizeof *logspec);
    return f->exponent + f->dropped;
}

size_t fv_trace_frame_values(const fv_stages *s) { return fv_listener_stride(s); }

size_t fv_trace_analyse(fv_stages *s, const int16_t *pcm, size_t count, int16_t *frames) {
    return fv_listener_run(s, pcm, count, frames);
}

void fv_trace_network(fv_stages *s, const int16_t *logspecs, size_t frames, int16_t *enhanced,
                      int8_t *presence) {
    fv_network *n = &s->network;
    for (size_t t = 0; t <= frames; t++) {
        if (t < frames) fv_network_push(n, logspecs + t * n->bands);
        n->ended = t == frames;
        for (; fv_network_pop(n, enhanced, presence); presence++) enhanced += n->bands;
    }
}

void fv_trace_plausible(fv_stages *s, const int16_t *frames, size_t count, uint8_t *wanted) {
    memset(wanted, 0, count * s->scorer.codebooks);
    for (; count; count--, frames += fv_listener_stride(s), wanted += s->scorer.codebooks)
        fv_hybrid_choose(&s->hybrid, (const uint8_t *)(frames + s->features.cepstra + 1), wanted);
}

uint32_t fv_trace_saturated(const fv_stages *s, fv_frontend_stage stage) {
    return s->frontend.saturated[stage];
}

void fv_trace_audio(fv_stages *s, const int16_t *pcm, size_t count, int16_t *samples) {
    fv_frontend_audio(&s->frontend, pcm, count, samples);
}

int32_t fv_trace_fft(fv_stages *s, const int16_t *samples, size_t count, int16_t *bins) {
    fv_frontend *f = &s->frontend;
    transform_frame(f, samples, count);
    memcpy(bins, f->spectrum, f->parameters->fft_size * sizeof *bins);
    for (size_t i = 0; i < f->parameters->fft_size; i++) bins[i] = (int16_t)(bins[i] >> f->dropped);
    return f->exponent + f->dropped;
}

void fv_trace_logspec(fv_stages *s, const int16_t *bins, int32_t exponent, int16_t *logspec) {
    fv_frontend *f = &s->frontend;
    memcpy(f->spectrum, bins, f->parameters->fft_size * sizeof *bins);
    f->exponent = exponent;
    fv_frontend_logspec(f);
    memcpy(logspec, f->logspec, f->parameters->filters * sizeof *logspec);
}

void fv_trace_mfcc(fv_stages *s, const int16_t *logspec, int16_t *cepstrum) {
    memcpy(s->frontend.logspec, logspec, s->frontend.parameters->filters * sizeof *logspec);
    fv_frontend_mfcc(&s->frontend, cepstrum);
}

static void push_frame(fv_stages *s, const int16_t *frame, int scored) {
    if (scored)
        fv_listener_push_row(s, frame);
    else
        fv_features_push(&s->features, frame, (int8_t)frame[s->features.cepstra]);
}

void fv_trace_listen(fv_stages *s, const int16_t *frames, size_t count, int live, int8_t *presence,
                     int16_t *features, uint16_t *scores) {
    fv_features *f = &s->features;
    size_t stride = fv_listener_stride(s), surveyed = live ? count : 0;
    for (size_t t = 0; t <= count; t++, frames += stride) {
        if (t == surveyed && t < count)
            surveyed += fv_features_survey(f, frames, count - t, stride);
        if (t < count) push_frame(s, frames, scores != NULL);
        f->ended = t == count;
        for (; fv_features_pop(f, presence); presence++) {
            if (features) fv_features_compute(f, features), features += f->dimensions;
            if (scores) fv_listener_score(s, NULL, *presence, scores), scores += s->scorer.columns;
        }
    }
}
#endif
