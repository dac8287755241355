/* Analyses a synthesised sound, and compares the sum of each cepstrum with that of the machine
 * that made the export. */
#include "fixvox_model.h"

#include "selftest_sound.h"

static int is_known(const int16_t *cepstrum, size_t frame) {
    int32_t sum = 0;
    for (int i = 0; i < FV_MODEL_CEPSTRA; i++) sum += cepstrum[i];
    return frame < ANSWERS && sum == answers[frame];
}

int fv_model_selftest(void *arena, size_t arena_bytes) {
    fv_mfcc *m;
    int16_t cepstrum[FV_MODEL_CEPSTRA];
    size_t frames = 0;
    if (fv_mfcc_init(&m, arena, arena_bytes, fv_model, FV_MODEL_BYTES) != FV_OK) return 0;
    for (size_t at = 0, used; at < SAMPLES; at += used) {
        fv_status status = fv_mfcc_feed(m, sound_at(at), PERIOD - at % PERIOD, &used, cepstrum);
        if (status != FV_OK && (status != FV_EVENT || !is_known(cepstrum, frames++))) return 0;
    }
    while (fv_mfcc_finish(m, cepstrum) == FV_EVENT)
        if (!is_known(cepstrum, frames++)) return 0;
    return frames == ANSWERS;
}

#include "selftest_main.h"
