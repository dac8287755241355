/* Cuts samples into frames, and takes each frame through the stages. */
#include "frontend/frontend.h"
#include "kernels/frontend_kernels.h"

#ifdef FV_OMIT_NARROW_AUDIO
#define CHANGES_SAMPLES(p) 0
#else
#define CHANGES_SAMPLES(p) ((p)->audio_bits < 16 || (p)->dither)
#endif

/* A reflection may need the sample after the first frame. */
static size_t sample_capacity(const fv_frontend *f) {
    return FV_IF_OWN(f, 2, 1) + fv_padded(f->parameters->window_length, FV_WINDOW_BLOCK);
}

static fv_status open_stages(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    const fv_frontend_parameters *p = FV_ARRAY(image, "fpar", fv_frontend_parameters, 1);
    FV_REQUIRE(p && p->sample_rate >= 1000 && p->sample_rate <= FV_IF_OWN(f, 768000u, 192000u));
    FV_REQUIRE(p->frame_shift >= 1 && p->frame_shift <= p->window_length);
    FV_REQUIRE(fv_is_width(p->audio_bits) && p->audio_bits + p->audio_shift <= 16);
    if ((p->audio_bits < 16 || p->dither) && !CHANGES_SAMPLES(p)) return FV_ERROR_UNSUPPORTED;
    f->parameters = p;
    f->for_network = 1;
    f->cepstra = p->cepstra;
    f->kernels = fv_frontend_kernels_for(image->isa);
#ifndef FV_OMIT_OWN_FRONT_END
    if (FV_IS_WIDE(f))
        FV_TRY(fv_frontend_open_wide_fft(f, image, arena));
    else
#endif
        FV_TRY(fv_frontend_open_fft(f, image, arena));
    FV_TRY(fv_frontend_open_logspec(f, image, arena));
    f->samples = FV_TAKE(arena, int16_t, sample_capacity(f));
    return fv_frontend_open_mfcc(f, image);
}

fv_status fv_frontend_open_for_network(fv_frontend *f, const fv_image *image, fv_arena *arena) {
#ifndef FV_OMIT_OWN_FRONT_END
    f->own = NULL;
#endif
    return open_stages(f, image, arena);
}

fv_status fv_frontend_open(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    FV_TRY(fv_frontend_open_for_network(f, image, arena));
    f->for_network = 0;
    return fv_frontend_open_plain_logspec(f, image, arena);
}

fv_status fv_frontend_open_alone(fv_frontend *f, fv_own_frontend *own, const fv_image *image,
                                 fv_arena *arena) {
    const fv_frontend_options *o = own->options = FV_ARRAY(image, "fopt", fv_frontend_options, 1);
    if (!o) return fv_frontend_open(f, image, arena);
#ifdef FV_OMIT_OWN_FRONT_END
    return FV_ERROR_UNSUPPORTED;
#else
    f->own = own;
    own->kernels = fv_wide_kernels_for(image->isa);
    own->radices = FV_LIST(image, "frad", uint16_t, &own->passes);
    FV_TRY(open_stages(f, image, arena));
    f->for_network = 0;
    unsigned length = f->parameters->window_length;
    FV_REQUIRE(length >= FV_MIN_OWN_WINDOW && o->lead <= length / 2 && o->trail < length);
    FV_REQUIRE(o->edges <= FV_EDGES_MIRROR && o->energy <= 1 && o->log_floor >= 0);
    return fv_frontend_open_plain_logspec(f, image, arena);
#endif
}

void fv_frontend_reset(fv_frontend *f) {
    const fv_frontend_parameters *p = f->parameters;
    memset(f->samples, 0, sample_capacity(f) * sizeof *f->samples);
    memset(f->logspec, 0, fv_padded(p->filters, FV_FILTER_BLOCK) * sizeof *f->logspec);
#ifdef FV_HOSTED
    memset(f->saturated, 0, sizeof f->saturated);
#endif
    f->spectrum = f->work;
    f->exponent = f->dropped = 0;
    f->held = f->dither_clock = 0;
    f->bands_started = f->begun = 0;
    f->heard = (uint16_t)(p->filters - FV_OPTION(f, energy));
#ifndef FV_OMIT_OWN_FRONT_END
    if (f->own) f->held = (uint32_t)(f->own->first = f->own->options->lead);
#endif
}

void fv_frontend_narrowband(fv_frontend *f) {
    if (!f->for_network) f->heard = f->parameters->telephone_filters;
    f->bands_started = 0;
}

/* 1 for a quarter of the samples, as in Sphinx. The clock is meant to wrap. */
static int dither_at(uint32_t clock) {
    uint32_t hash = clock * 0x9E3779B1u;
    return (hash ^ hash >> 15) * 0x85EBCA6Bu >> 30 == 0;
}

void fv_frontend_audio(fv_frontend *f, const int16_t *pcm, size_t count, int16_t *samples) {
    const fv_frontend_parameters *p = f->parameters;
    int32_t high = (1 << (p->audio_bits - 1)) - 1;
    if (!CHANGES_SAMPLES(p)) {
        if (count) memcpy(samples, pcm, count * sizeof *pcm);
        return;
    }
    for (size_t n = 0; n < count; n++) {
        int32_t sample = pcm[n] + (p->dither && dither_at(f->dither_clock++));
        int32_t code = fv_round_shift(sample, p->audio_shift);
        code = fv_frontend_limit(f, FV_STAGE_AUDIO, code, -high - 1, high);
        samples[n] = fv_narrow16(code * (1 << p->audio_shift));
    }
}

#ifndef FV_OMIT_OWN_FRONT_END
/* What stands in for sample `n` of a frame, where the audio runs from `first` to before `end`. */
static int16_t made_up(const fv_frontend *f, int32_t n, int32_t first, int32_t end) {
    int32_t count = end - first, repeats = f->own->options->edges == FV_EDGES_MIRROR;
    if (count <= 0 || f->own->options->edges == FV_EDGES_ZEROS) return 0;
    int32_t period = FV_MAX(2 * (count - 1 + repeats), 1);
    int32_t at = (n < first ? first - n - repeats : n - first) % period;
    return f->samples[1 + first + (at < count ? at : period - repeats - at)];
}

/* Makes up what the frame lacks at either end of the audio. */
static void fill_edges(fv_frontend *f) {
    int32_t first = f->own->first, end = (int32_t)f->held, length = f->parameters->window_length;
    for (int32_t n = 0; n < first; n++) f->samples[1 + n] = made_up(f, n, first, end);
    for (int32_t n = end; n < length; n++) f->samples[1 + n] = made_up(f, n, first, end);
    f->held = (uint32_t)length;
    f->own->first = FV_MAX(first - f->parameters->frame_shift, -1);
}
#endif

void fv_frontend_analyse(fv_frontend *f, int16_t *cepstrum) {
    if (f->for_network && !f->begun) f->samples[0] = f->samples[1]; /* or an offset would click */
    f->begun = 1;
#ifndef FV_OMIT_OWN_FRONT_END
    uint32_t held = f->held;
    if (FV_OPTION(f, edges) != FV_EDGES_LAST_FRAME) fill_edges(f);
    fv_frontend_fft(f);
    f->held = held;
#else
    fv_frontend_fft(f);
#endif
    fv_frontend_logspec(f);
    if (!f->for_network) fv_frontend_mfcc(f, cepstrum);
}

void fv_frontend_advance(fv_frontend *f) {
    uint32_t shift = f->parameters->frame_shift;
    f->held -= shift;
    /* In pieces that do not overlap: a small C library's memmove goes a byte at a time. */
    for (uint32_t at = 0, end = 1 + f->held; at < end; at += shift)
        memcpy(f->samples + at, f->samples + at + shift, FV_MIN(shift, end - at) * sizeof(int16_t));
}

size_t fv_frontend_fill(fv_frontend *f, const int16_t *pcm, size_t count) {
    size_t used = FV_MIN(count, fv_frontend_lacks(f));
    fv_frontend_audio(f, pcm, used, f->samples + 1 + f->held);
    f->held += (uint32_t)used;
    return used;
}

int fv_frontend_push(fv_frontend *f, const int16_t *pcm, size_t count, size_t *used,
                     int16_t *cepstrum) {
    *used = fv_frontend_fill(f, pcm, count);
    if (fv_frontend_lacks(f)) return 0;
    fv_frontend_analyse(f, cepstrum);
    fv_frontend_advance(f);
    return 1;
}

int fv_frontend_flush(fv_frontend *f, int16_t *cepstrum) {
    const fv_frontend_parameters *p = f->parameters;
    int only_one = FV_OPTION(f, edges) == FV_EDGES_LAST_FRAME;
    if (only_one ? f->held == 0 : f->held + FV_OPTION(f, trail) < p->window_length) return 0;
    fv_frontend_analyse(f, cepstrum);
    if (!only_one && f->held >= p->frame_shift) {
        fv_frontend_advance(f);
        return 1;
    }
    f->held = 0;
    f->samples[0] = 0;
    return 1;
}
