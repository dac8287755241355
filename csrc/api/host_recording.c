/* The calls of host.h that decode a whole recording in two passes. */
#include "api/decoder.h"
#include "api/host.h"

#ifdef FV_HOSTED
void fv_skip_adaptation(fv_decoder *d) { d->listener.features.adapting = 0; }

size_t fv_analyse(fv_decoder *d, const int16_t *pcm, size_t count, int16_t *cepstra,
                  size_t capacity) {
    return fv_frontend_run(&d->listener.frontend, pcm, count, cepstra, capacity);
}

void fv_survey(fv_decoder *d, const int16_t *cepstra, size_t frames) {
    fv_features_fix_mean(&d->listener.features, cepstra, frames);
}

fv_status fv_feed_cepstra(fv_decoder *d, const int16_t *cepstra, size_t frames, size_t *used) {
    fv_features *features = &d->listener.features;
    for (*used = 0;; ++*used) {
        FV_TRY(fv_decoder_drain(d));
        if (*used == frames) return FV_OK;
        if (d->listener.flushed) return FV_ERROR_ARGUMENT;
        fv_features_push(features, cepstra + *used * features->cepstra);
    }
}
#endif
