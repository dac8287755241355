/* Decodes audio as it arrives: fixvox_example [FILE]
 * The file, or standard input, is WAV or bare samples: mono, 16-bit, FV_MODEL_SAMPLE_RATE. */
#include "fixvox_model.h"

#include "example_input.h"

/* ---- The rest is what firmware does. ---- */

static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];

static void show(const char *text) { fputs(text, stdout); }

#define SHOWN_BYTES 16384 /* for dictation; a device needs only its longest sentence */
#include "show_result.h"

/* With wake phrases, only the command after one gives a result. */
static void act_on_result(const fv_decoder *d) {
    show_result(d);
    fflush(stdout);
}

static void hear(fv_decoder *d, const int16_t *pcm, size_t count) {
    size_t used;
    while (fv_feed(d, pcm, count, &used) == FV_EVENT) {
        act_on_result(d);
        pcm += used;
        count -= used;
    }
}

int main(int argc, char **argv) {
    int16_t pcm[FV_MODEL_FRAME_SAMPLES];
    fv_decoder *d;
    fv_status status = fv_decoder_init(&d, arena, sizeof arena, fv_model, FV_MODEL_BYTES);
    if (status != FV_OK) stop("the image was refused; fixvox.h explains status", status);
    open_audio(argc > 1 ? argv[1] : NULL);
    for (size_t count; (count = read_audio(pcm)) > 0;) hear(d, pcm, count);
    do { /* a microphone never gets here */
        status = fv_finish(d);
        act_on_result(d);
    } while (status == FV_EVENT);
    return 0;
}
