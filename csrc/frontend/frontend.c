/* Cuts samples into frames, and takes each frame through the stages. */
#include "frontend/frontend.h"
#include "kernels/frontend_kernels.h"

static size_t sample_capacity(const fv_frontend_parameters *p) {
    return 1 + fv_padded(p->window_length, FV_WINDOW_BLOCK);
}

fv_status fv_frontend_open_for_network(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    const fv_frontend_parameters *p = FV_ARRAY(image, "fpar", fv_frontend_parameters, 1);
    FV_REQUIRE(p && p->sample_rate >= 1000 && p->sample_rate <= 192000);
    FV_REQUIRE(p->frame_shift >= 1 && p->frame_shift <= p->window_length);
    FV_REQUIRE(fv_is_width(p->audio_bits) && p->audio_bits + p->audio_shift <= 16);
    f->parameters = p;
    f->for_network = 1;
    f->cepstra = p->cepstra;
    f->kernels = fv_frontend_kernels_for(image->isa);
    FV_TRY(fv_frontend_open_fft(f, image, arena));
    FV_TRY(fv_frontend_open_logspec(f, image, arena));
    f->samples = FV_TAKE(arena, int16_t, sample_capacity(p));
    return fv_frontend_open_mfcc(f, image);
}

fv_status fv_frontend_open(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    FV_TRY(fv_frontend_open_for_network(f, image, arena));
    f->for_network = 0;
    return fv_frontend_open_plain_logspec(f, image, arena);
}

void fv_frontend_reset(fv_frontend *f) {
    const fv_frontend_parameters *p = f->parameters;
    memset(f->samples, 0, sample_capacity(p) * sizeof *f->samples);
    memset(f->logspec, 0, fv_padded(p->filters, FV_FILTER_BLOCK) * sizeof *f->logspec);
    memset(f->saturated, 0, sizeof f->saturated);
    f->spectrum = f->work;
    f->exponent = f->dropped = 0;
    f->held = f->dither_clock = 0;
    f->bands_started = f->begun = 0;
    f->heard = p->filters;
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
    if (p->audio_bits == 16 && !p->dither) {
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

static void analyse_frame(fv_frontend *f, int16_t *cepstrum) {
    if (f->for_network && !f->begun) f->samples[0] = f->samples[1]; /* or an offset would click */
    f->begun = 1;
    fv_frontend_fft(f);
    fv_frontend_logspec(f);
    if (!f->for_network) fv_frontend_mfcc(f, cepstrum);
}

int fv_frontend_push(fv_frontend *f, const int16_t *pcm, size_t count, size_t *used,
                     int16_t *cepstrum) {
    const fv_frontend_parameters *p = f->parameters;
    *used = FV_MIN(count, p->window_length - f->held);
    fv_frontend_audio(f, pcm, *used, f->samples + 1 + f->held);
    f->held += (uint32_t)*used;
    if (f->held < p->window_length) return 0;
    analyse_frame(f, cepstrum);
    f->held -= p->frame_shift;
    memmove(f->samples, f->samples + p->frame_shift, (1 + f->held) * sizeof *f->samples);
    return 1;
}

int fv_frontend_flush(fv_frontend *f, int16_t *cepstrum) {
    if (f->held == 0) return 0;
    analyse_frame(f, cepstrum);
    f->held = 0;
    f->samples[0] = 0;
    return 1;
}

size_t fv_frontend_run(fv_frontend *f, const int16_t *pcm, size_t count, int16_t *cepstra,
                       size_t capacity) {
    size_t frames = 0, used;
    for (; count && frames < capacity; pcm += used, count -= used)
        frames += (size_t)fv_frontend_push(f, pcm, count, &used, cepstra + frames * f->cepstra);
    if (frames < capacity) frames += (size_t)fv_frontend_flush(f, cepstra + frames * f->cepstra);
    return frames;
}
