/* Takes a decoder's samples through its model, and hands the scores to its task. */
#include "api/decoder.h"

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

fv_status fv_decoder_drain(fv_decoder *d) {
    fv_listener *l = &d->listener;
    for (;;) {
        const fv_rows *rows;
        fv_frame frame;
        int8_t presence;
        FV_TRY(FV_IF_WAKES(d, fv_waker_run(d), fv_transcriber_run(&d->transcriber)));
        while (!fv_features_pop(&l->features, &presence)) {
            if (!fv_listener_analyse(l, &frame)) return FV_OK;
            fv_listener_push(l, &frame);
        }
        uint16_t *scores = FV_IF_WAKES(d, fv_waker_expect(d, &rows),
                                       fv_transcriber_expect(&d->transcriber, &rows));
        const uint8_t *embedding = fv_listener_score(l, rows, presence, scores);
        FV_IF_WAKES(d, fv_waker_push(d, scores, embedding, presence),
                    fv_lookahead_push(&d->transcriber.lookahead, presence));
        (void)embedding;
    }
}

fv_status fv_feed(fv_decoder *d, const int16_t *pcm, size_t count, size_t *used) {
    if (!used) return FV_ERROR_ARGUMENT;
    *used = 0;
    if (!d || (!pcm && count) || d->listener.flushed) return FV_ERROR_ARGUMENT;
    for (;;) {
        FV_TRY(fv_decoder_drain(d));
        if (*used == count) return FV_OK;
        *used += fv_listener_hear(&d->listener, pcm + *used, count - *used);
    }
}

FV_RARE fv_status fv_decoder_flush(fv_decoder *d) {
    fv_listener *l = &d->listener;
    FV_TRY(fv_decoder_drain(d));
    if (!l->flushed) fv_listener_flush(l);
    FV_TRY(fv_decoder_drain(d));
    l->features.ended = 1;
    fv_transcriber_hold(&d->transcriber);
    return fv_decoder_drain(d);
}
