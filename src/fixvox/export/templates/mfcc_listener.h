static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];
static fv_mfcc *front_end;

/* The self-test catches a compiler or a flag that changes results. A product can leave it out. */
static int start_listening(void) {
    return fv_model_selftest(arena, sizeof arena) &&
           fv_mfcc_init(&front_end, arena, sizeof arena, fv_model, FV_MODEL_BYTES) == FV_OK;
}

/* Your own model takes the frames here. A serial port is too slow to show them all. */
static void use_frame(const int16_t *values) {
    static unsigned frames;
    char text[8];
    if (frames++ % 20) return;
    for (int i = 0; i < FV_MODEL_CEPSTRA; i++) {
        snprintf(text, sizeof text, "%d%c", values[i], i + 1 < FV_MODEL_CEPSTRA ? ' ' : '\n');
        show(text);
    }
}

static void hear(const int16_t *pcm, size_t count) {
    static int16_t values[FV_MODEL_CEPSTRA];
    for (size_t at = 0, used; at < count; at += used)
        if (fv_mfcc_feed(front_end, pcm + at, count - at, &used, values) == FV_EVENT)
            use_frame(values);
}
