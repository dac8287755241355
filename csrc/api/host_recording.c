/* The calls of host.h that decode a whole recording in two passes. */
#include "api/decoder.h"
#include "api/host.h"

#ifdef FV_HOSTED
void fv_skip_adaptation(fv_decoder *d) { d->listener.features.adapting = 0; }

void fv_score_active_only(fv_decoder *d) { d->listener.active_only = 1; }

static size_t embedding_bytes(const fv_listener *l) {
    return FV_HAS_NETWORK(l) ? l->network.params->width : 0;
}

size_t fv_listener_stride(const fv_listener *l) {
    return l->features.cepstra + 1 + embedding_bytes(l) / 2;
}

size_t fv_listener_run(fv_listener *l, const int16_t *pcm, size_t count, int16_t *rows) {
    size_t frames = 0, cepstra = l->features.cepstra;
    for (size_t done = 0; !l->flushed;) {
        if (done < count)
            done += fv_listener_hear(l, pcm + done, count - done);
        else
            fv_listener_flush(l);
        for (fv_frame frame; fv_listener_analyse(l, &frame);
             frames++, rows += fv_listener_stride(l)) {
            memcpy(rows, frame.cepstrum, cepstra * sizeof *rows);
            rows[cepstra] = frame.presence;
            if (frame.embedding) memcpy(rows + cepstra + 1, frame.embedding, embedding_bytes(l));
        }
    }
    return frames;
}

void fv_listener_push_row(fv_listener *l, const int16_t *row) {
    const int16_t *presence = row + l->features.cepstra;
    fv_frame frame = {row, (const uint8_t *)(presence + 1), (int8_t)*presence};
    fv_listener_push(l, &frame);
}

size_t fv_frame_values(const fv_decoder *d) { return fv_listener_stride(&d->listener); }

size_t fv_analyse(fv_decoder *d, const int16_t *pcm, size_t count, int16_t *frames) {
    return fv_listener_run(&d->listener, pcm, count, frames);
}

void fv_detect_speech(fv_decoder *d, int16_t *frames, size_t count) {
    fv_features *f = &d->listener.features;
    for (; count; count--, frames += fv_frame_values(d))
        frames[f->cepstra] = fv_features_detect(f, frames);
}

size_t fv_survey(fv_decoder *d, const int16_t *frames, size_t count) {
    return fv_features_survey(&d->listener.features, frames, count, fv_frame_values(d));
}

fv_status fv_feed_frames(fv_decoder *d, const int16_t *frames, size_t count, size_t *used) {
    for (*used = 0;; ++*used) {
        FV_TRY(fv_decoder_drain(d));
        if (*used == count) return FV_OK;
        if (d->listener.features.ended) return FV_ERROR_ARGUMENT;
        fv_listener_push_row(&d->listener, frames + *used * fv_frame_values(d));
    }
}
#endif
