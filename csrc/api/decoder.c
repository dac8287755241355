#include "api/decoder.h"

#include "base/place.h"

/* Room for the decoder's own struct with the widest pointers, so that sizes never differ. */
enum { DECODER_BYTES = 1424 };
typedef char decoder_fits[sizeof(fv_decoder) <= DECODER_BYTES ? 1 : -1];

FV_RARE static fv_status open_decoder(void *object, const fv_image *image, fv_arena *arena) {
    fv_decoder *d = object;
    fv_arena_take(arena, 1, DECODER_BYTES);
    FV_TRY(fv_frontend_open(&d->frontend, image, arena));
    FV_TRY(fv_features_open(&d->features, image, arena));
    FV_TRY(fv_scorer_open(&d->scorer, image, arena));
    FV_TRY(fv_transcriber_open(&d->transcriber, image, arena));
    FV_REQUIRE(d->frontend.cepstra == d->features.cepstra);
    FV_REQUIRE(d->features.dimensions == d->scorer.dimensions);
    FV_REQUIRE(d->scorer.columns == d->transcriber.lookahead.columns);
    d->cepstrum = FV_TAKE(arena, int16_t, d->frontend.cepstra);
    d->feature = FV_TAKE(arena, int16_t, d->features.dimensions);
    d->wanted = FV_TAKE(arena, uint8_t, d->scorer.codebooks);
    return FV_OK;
}

FV_RARE size_t fv_decoder_size(const void *image, size_t image_bytes) {
    fv_decoder trial;
    return fv_place_size(open_decoder, &trial, image, image_bytes);
}

FV_RARE fv_status fv_decoder_init(fv_decoder **out, void *arena, size_t arena_bytes,
                                  const void *image, size_t image_bytes) {
    if (!out) return FV_ERROR_ARGUMENT;
    *out = NULL;
    FV_TRY(fv_place(open_decoder, DECODER_BYTES, arena, arena_bytes, image, image_bytes));
    fv_reset(*out = arena);
    return FV_OK;
}

FV_RARE void fv_reset(fv_decoder *d) {
    if (!d) return;
    fv_frontend_reset(&d->frontend);
    fv_features_reset(&d->features);
    fv_scorer_reset(&d->scorer);
    fv_transcriber_reset(&d->transcriber);
    d->flushed = 0;
}

void fv_set_threshold(fv_decoder *d, uint32_t threshold) {
    if (d) fv_transcriber_set_threshold(&d->transcriber, threshold);
}

void fv_set_narrowband(fv_decoder *d) {
    if (!d) return;
    fv_frontend_narrowband(&d->frontend, 1);
    fv_features_narrowband(&d->features, 1);
}

uint32_t fv_sample_rate(const fv_decoder *d) { return d ? d->frontend.parameters->sample_rate : 0; }

uint32_t fv_frame_samples(const fv_decoder *d) {
    return d ? d->frontend.parameters->frame_shift : 0;
}

static const uint8_t *codebooks_of(fv_decoder *d, const fv_rows *rows) {
    uint32_t last = rows->lanes == FV_PLAIN_LANES ? FV_PLAIN_LANES - 1 : rows->lanes / 2;
    memset(d->wanted, 0, d->scorer.codebooks);
    for (uint32_t row = 0; row < rows->count; row++)
        for (uint32_t lane = 1; lane <= last; lane++) {
            uint32_t column = rows->states[row * rows->lanes + lane].column;
            d->wanted[fv_scorer_codebook_of(&d->scorer, column)] = 1;
        }
    return d->wanted;
}

/* Scores and searches the features that are ready, until a result is. */
static fv_status drain(fv_decoder *d) {
    for (;;) {
        const fv_rows *rows;
        FV_TRY(fv_transcriber_run(&d->transcriber));
        if (!fv_features_pop(&d->features, d->feature)) return FV_OK;
        uint16_t *scores = fv_transcriber_expect(&d->transcriber, &rows);
        fv_scorer_run(&d->scorer, d->feature, rows ? codebooks_of(d, rows) : NULL, scores);
        fv_transcriber_push(&d->transcriber);
    }
}

fv_status fv_feed(fv_decoder *d, const int16_t *pcm, size_t count, size_t *used) {
    if (!used) return FV_ERROR_ARGUMENT;
    *used = 0;
    if (!d || (!pcm && count) || d->flushed) return FV_ERROR_ARGUMENT;
    FV_TRY(drain(d));
    while (*used < count) {
        size_t taken;
        int complete =
            fv_frontend_push(&d->frontend, pcm + *used, count - *used, &taken, d->cepstrum);
        *used += taken;
        if (!complete) break;
        fv_features_push(&d->features, d->cepstrum);
        FV_TRY(drain(d));
    }
    return FV_OK;
}

FV_RARE fv_status fv_finish(fv_decoder *d) {
    if (!d) return FV_ERROR_ARGUMENT;
    FV_TRY(drain(d));
    if (d->flushed == 0) {
        d->flushed++;
        fv_transcriber_wind_down(&d->transcriber);
        if (fv_frontend_flush(&d->frontend, d->cepstrum))
            fv_features_push(&d->features, d->cepstrum);
        FV_TRY(drain(d));
    }
    if (d->flushed == 1) {
        d->flushed++;
        fv_features_end(&d->features);
        FV_TRY(drain(d));
    }
    return fv_transcriber_finish(&d->transcriber);
}

FV_RARE void fv_partial(fv_decoder *d) {
    if (d) fv_transcriber_partial(&d->transcriber);
}

#ifdef FV_HOSTED
fv_status fv_decoder_create(fv_decoder **out, const fv_image *image, fv_arena *arena) {
    fv_decoder trial;
    *out = (void *)arena->base;
    return open_decoder(*out ? *out : &trial, image, arena);
}

void fv_whole_recording(fv_decoder *d, const int16_t *cepstra, size_t frames) {
    fv_features_fix_mean(&d->features, cepstra, frames);
    fv_transcriber_hold(&d->transcriber);
}

fv_status fv_feed_cepstra(fv_decoder *d, const int16_t *cepstra, size_t frames, size_t *used) {
    for (*used = 0;; ++*used) {
        FV_TRY(drain(d));
        if (*used == frames) return FV_OK;
        if (d->flushed) return FV_ERROR_ARGUMENT;
        fv_features_push(&d->features, cepstra + *used * d->features.cepstra);
    }
}

void *fv_decoder_frontend(fv_decoder *d) { return &d->frontend; }

void *fv_decoder_transcriber(fv_decoder *d) { return &d->transcriber; }
#endif
