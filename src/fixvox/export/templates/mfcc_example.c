/* Prints the values of each frame of audio as it arrives: fixvox_example [FILE]
 * The file, or standard input, is WAV or bare samples: mono, 16-bit, FV_MODEL_SAMPLE_RATE. */
#include "fixvox_model.h"

#include "example_input.h"

/* ---- The rest is what firmware does. ---- */

static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];

/* In the model's units, coefficient i is cepstrum[i] * fv_mfcc_step(m, i) / 2^22. */
static void use_cepstrum(const int16_t *cepstrum) {
    for (int i = 0; i < FV_MODEL_CEPSTRA; i++)
        printf("%d%c", cepstrum[i], i + 1 < FV_MODEL_CEPSTRA ? ' ' : '\n');
}

int main(int argc, char **argv) {
    int16_t pcm[FV_MODEL_FRAME_SAMPLES], cepstrum[FV_MODEL_CEPSTRA];
    fv_mfcc *m;
    fv_status status = fv_mfcc_init(&m, arena, sizeof arena, fv_model, FV_MODEL_BYTES);
    if (status != FV_OK) stop("the image was refused; fixvox.h explains status", status);
    open_audio(argc > 1 ? argv[1] : NULL);
    for (size_t count, used; (count = read_audio(pcm)) > 0;)
        for (size_t at = 0; at < count; at += used)
            if (fv_mfcc_feed(m, pcm + at, count - at, &used, cepstrum) == FV_EVENT)
                use_cepstrum(cepstrum);
    while (fv_mfcc_finish(m, cepstrum) == FV_EVENT) use_cepstrum(cepstrum);
    return 0;
}
