/* Counts the instructions that one front end takes for each frame of the recording: fixvox's, or
 * with CMSIS_TYPE, CMSIS-DSP's. It writes the two counts, and then every frame's values. */
#include "platform.h"

#ifdef CMSIS_TYPE
#include "cmsis_tables.h"
#else
#include "fixvox_model.h"
#endif

enum { MOST_SAMPLES = 1 << 17, MOST_VALUES = 1 << 17 };

static int16_t pcm[MOST_SAMPLES];
static uint32_t samples, frames, ticks;

#ifdef CMSIS_TYPE
static CMSIS_TYPE values[MOST_VALUES];
enum { WIDTH = CEPSTRA };

/* The copy is needed, since CMSIS-DSP overwrites its input and frames overlap. */
static int run(void) {
    static CMSIS_TYPE frame[FFT_SIZE];
    static CMSIS_WORK work[2 * FFT_SIZE];
    CMSIS_INSTANCE m;
    if (CMSIS_INIT(&m, FFT_SIZE, BANDS, CEPSTRA, dct, firsts, lengths, weights, window)) return 0;
    for (uint32_t at = 0; at + FFT_SIZE <= samples; at += HOP, frames++) {
        platform_ticks();
        CMSIS_COPY(pcm + at, frame, FFT_SIZE);
        CMSIS_MFCC(&m, frame, values + frames * WIDTH, work);
        ticks += platform_ticks();
    }
    return 1;
}
#else
static int16_t values[MOST_VALUES];
enum { WIDTH = FV_MODEL_CEPSTRA };

static int run(void) {
    static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];
    fv_mfcc *m;
    if (fv_mfcc_init(&m, arena, sizeof arena, fv_model, FV_MODEL_BYTES) != FV_OK) return 0;
    for (size_t at = 0, used; at < samples; at += used) {
        size_t count =
            samples - at < FV_MODEL_FRAME_SAMPLES ? samples - at : FV_MODEL_FRAME_SAMPLES;
        platform_ticks();
        frames += fv_mfcc_feed(m, pcm + at, count, &used, values + frames * WIDTH) == FV_EVENT;
        ticks += platform_ticks();
    }
    while (fv_mfcc_finish(m, values + frames * WIDTH) == FV_EVENT) frames++;
    ticks += platform_ticks();
    return 1;
}
#endif

int main(void) {
    if (!platform_read(&samples, sizeof samples) || samples > MOST_SAMPLES) return 1;
    if (!platform_read(pcm, samples * sizeof *pcm) || !run()) return 1;
    uint32_t counts[2] = {ticks, platform_ticks_per_million()};
    platform_write((const char *)counts, sizeof counts);
    platform_write((const char *)values, frames * WIDTH * sizeof *values);
    return 0;
}
