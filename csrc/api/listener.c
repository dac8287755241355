/* Takes a decoder's samples through its model, and hands the scores to its task. */
#include "api/decoder.h"

FV_RARE fv_status fv_listener_open(fv_listener *l, const fv_image *model, fv_arena *arena) {
    FV_TRY(fv_frontend_open(&l->frontend, model, arena));
    FV_TRY(fv_features_open(&l->features, model, arena));
    FV_TRY(fv_scorer_open(&l->scorer, model, arena));
    FV_REQUIRE(l->frontend.cepstra == l->features.cepstra);
    FV_REQUIRE(l->features.dimensions == l->scorer.dimensions);
    l->cepstrum = FV_TAKE(arena, int16_t, l->frontend.cepstra);
    l->feature = FV_TAKE(arena, int16_t, l->features.dimensions);
    l->wanted = FV_TAKE(arena, uint8_t, l->scorer.codebooks);
    return FV_OK;
}

FV_RARE void fv_listener_reset(fv_listener *l) {
    fv_frontend_reset(&l->frontend);
    fv_features_reset(&l->features);
    fv_scorer_reset(&l->scorer);
    l->flushed = 0;
}

void fv_set_narrowband(fv_decoder *d) {
    if (!d) return;
    fv_frontend_narrowband(&d->listener.frontend);
    d->listener.features.narrowband = 1;
}

uint32_t fv_sample_rate(const fv_decoder *d) {
    return d ? d->listener.frontend.parameters->sample_rate : 0;
}

uint32_t fv_frame_samples(const fv_decoder *d) {
    return d ? d->listener.frontend.parameters->frame_shift : 0;
}

static const uint8_t *codebooks_of(fv_listener *l, const fv_rows *rows) {
    uint32_t last = fv_emitting_states(rows);
    memset(l->wanted, 0, l->scorer.codebooks);
    for (uint32_t row = 0; row < rows->count; row++)
        for (uint32_t lane = 1; lane <= last; lane++) {
            uint32_t column = rows->states[row * rows->lanes + lane].column;
            l->wanted[fv_scorer_codebook_of(&l->scorer, column)] = 1;
        }
    return l->wanted;
}

fv_status fv_decoder_drain(fv_decoder *d) {
    fv_listener *l = &d->listener;
    for (;;) {
        const fv_rows *rows;
        FV_TRY(fv_transcriber_run(&d->transcriber));
        if (!fv_features_pop(&l->features, l->feature)) return FV_OK;
        uint16_t *scores = fv_transcriber_expect(&d->transcriber, &rows);
        fv_scorer_run(&l->scorer, l->feature, rows ? codebooks_of(l, rows) : NULL, scores);
        fv_transcriber_push(&d->transcriber);
    }
}

fv_status fv_feed(fv_decoder *d, const int16_t *pcm, size_t count, size_t *used) {
    if (!used) return FV_ERROR_ARGUMENT;
    *used = 0;
    if (!d || (!pcm && count) || d->listener.flushed) return FV_ERROR_ARGUMENT;
    fv_listener *l = &d->listener;
    FV_TRY(fv_decoder_drain(d));
    while (*used < count) {
        size_t taken;
        int complete =
            fv_frontend_push(&l->frontend, pcm + *used, count - *used, &taken, l->cepstrum);
        *used += taken;
        if (!complete) break;
        fv_features_push(&l->features, l->cepstrum);
        FV_TRY(fv_decoder_drain(d));
    }
    return FV_OK;
}

FV_RARE fv_status fv_decoder_flush(fv_decoder *d) {
    fv_listener *l = &d->listener;
    FV_TRY(fv_decoder_drain(d));
    d->transcriber.held = 1; /* what the last frames hold belongs to the last result */
    if (l->flushed == 0) {
        l->flushed++;
        if (fv_frontend_flush(&l->frontend, l->cepstrum))
            fv_features_push(&l->features, l->cepstrum);
        FV_TRY(fv_decoder_drain(d));
    }
    l->flushed = 2;
    fv_features_end(&l->features);
    return fv_decoder_drain(d);
}
