/* Decodes audio as it arrives: fixvox_example [FILE]
 * The file, or standard input, is WAV or bare samples: mono, 16-bit, FV_MODEL_SAMPLE_RATE. */
#include "fixvox_model.h"

#include "example_input.h"

/* ---- The rest is what firmware does. ---- */

static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];

/* Several tasks take turns, as a wake word and the commands after it do. The header numbers them by
 * name, for any other order. */
static void go_to_next_task(fv_decoder *d) {
    static uint32_t task;
    fv_result result;
    fv_get_result(d, &result);
    if (fv_task_count(d) == 1 || result.continues) return;
    task = (task + 1) % fv_task_count(d);
    fv_select_task(d, task);
}

static void act_on_result(fv_decoder *d) {
    static char text[16384]; /* for dictation; a device needs only its longest phrase */
    if (fv_text(d, text, sizeof text) == 0) return; /* silence, or rejected speech */
    printf("%s\n", text);
    for (uint32_t slot = 0; slot < fv_slot_count(d); slot++)
        if (fv_slot_text(d, slot, text, sizeof text))
            printf("    %s: %s\n", fv_slot_name(d, slot), text);
    fflush(stdout);
    go_to_next_task(d);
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
