static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];
static fv_decoder *decoder;

/* The self-test catches a compiler or a flag that changes results. A product can leave it out. */
static int start_listening(void) {
    return fv_model_selftest(arena, sizeof arena) &&
           fv_decoder_init(&decoder, arena, sizeof arena, fv_model, FV_MODEL_BYTES) == FV_OK;
}

#include "show_result.h"

static void hear(const int16_t *pcm, size_t count) {
    static int was_awake = 1; /* as it always is without a wake phrase */
    size_t used;
    /* A long utterance comes in parts. Act on the last: see `continues` in fixvox.h. */
    while (fv_feed(decoder, pcm, count, &used) == FV_EVENT) {
        show_result(decoder); /* your product acts here */
        pcm += used;
        count -= used;
    }
    if (fv_is_awake(decoder) && !was_awake) show("Awake.\n"); /* or light a lamp */
    was_awake = fv_is_awake(decoder);
}
