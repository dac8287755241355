/* The mean and the speaker of a whole recording. Firmware only streams, and has none of
 * this. */
#include "features/features.h"
#include "features/levels.h"

#ifdef FV_HOSTED
typedef struct {
    const int16_t *first, *end;
    size_t stride;
} frame_span;

/* Sets the peak, and cuts the span short where a segment's own peak is far from it. */
static void find_level(fv_features *f, frame_span *span) {
    fv_mean *m = &f->mean;
    const int16_t *onset = NULL;
    int32_t peak = INT32_MIN;
    int16_t cepstrum[FV_MAX_CEPSTRA];
    for (const int16_t *frame = span->first;; frame += span->stride) {
        int32_t own = m->segment_peak;
        int believed = m->spoken >= m->parameters->onset_frames;
        if (frame < span->end) {
            fv_features_rescale(f, frame, cepstrum);
            if (!fv_mean_listen(m, cepstrum[0], frame[f->cepstra])) continue;
        }
        if (believed && peak != INT32_MIN && fv_differ_by(own, peak, m->parameters->jump)) {
            span->end = onset;
            break;
        }
        if (believed) peak = FV_MAX(peak, own);
        if (frame == span->end) break;
        onset = frame;
    }
    m->peak = peak == INT32_MIN ? m->segment_peak : peak;
}

static const int16_t *prepared(const fv_features *f, const int16_t *frame, int16_t *cepstrum) {
    fv_features_rescale(f, frame, cepstrum);
    return fv_features_restore(f, cepstrum);
}

static void fit_speaker(fv_features *f, frame_span span) {
    int16_t cepstrum[FV_MAX_CEPSTRA];
    fv_adaptation_reset(&f->adaptation);
    for (int pass = 0; pass <= FV_FITTING_PASSES; pass++) {
        size_t heard = 0;
        for (const int16_t *frame = span.first; frame < span.end; frame += span.stride) {
            if (frame[f->cepstra] < 0) continue;
            const int16_t *loud = fv_mean_centre(&f->mean, prepared(f, frame, cepstrum), 1);
            heard += loud != NULL;
            if (loud && pass == 0) fv_adaptation_try_warps(&f->adaptation, &f->mean.classes, loud);
            if (loud && pass > 0) fv_adaptation_observe(&f->adaptation, &f->mean.classes, loud);
        }
        fv_adaptation_settle(&f->adaptation, &f->mean.classes);
        if (!fv_adaptation_can_fit(&f->adaptation, heard)) return;
    }
}

size_t fv_features_survey(fv_features *f, const int16_t *frames, size_t count, size_t stride) {
    frame_span span = {frames, frames + count * stride, stride};
    int16_t cepstrum[FV_MAX_CEPSTRA];
    if (!f->parameters->remove_mean || count == 0) return count;
    fv_mean_reset(&f->mean);
    find_level(f, &span);
    fv_mean_settle(&f->mean);
    for (int pass = 0; pass < FV_FITTING_PASSES; pass++) {
        for (const int16_t *frame = span.first; frame < span.end; frame += stride)
            if (frame[f->cepstra] >= 0)
                fv_mean_observe(&f->mean, prepared(f, frame, cepstrum), 1, UINT16_MAX);
        fv_mean_settle(&f->mean);
    }
    if (f->adapting) fit_speaker(f, span);
    f->fixed = 1;
    return (size_t)(span.end - span.first) / stride;
}
#endif
