/* The decoder: front end, scorer and search in one arena. These calls add to fixvox.h. */
#ifndef FV_DECODER_H
#define FV_DECODER_H

#include "features/features.h"
#include "scorer/scorer.h"
#include "utterance/transcriber.h"

/* cffi: begin */
/* fv_decoder_init for an image that is already verified. With no arena base, it only measures. */
fv_status fv_decoder_create(fv_decoder **out, const fv_image *image, fv_arena *arena);

/* After a reset: the audio is one utterance with these cepstra, so its mean is known. */
void fv_whole_recording(fv_decoder *d, const int16_t *cepstra, size_t frames);

/* As fv_feed, for cepstra made earlier. */
fv_status fv_feed_cepstra(fv_decoder *d, const int16_t *cepstra, size_t frames, size_t *used);

void *fv_decoder_frontend(fv_decoder *d);    /* an fv_frontend */
void *fv_decoder_transcriber(fv_decoder *d); /* an fv_transcriber */
/* cffi: end */

struct fv_decoder {
    fv_transcriber transcriber;
    fv_frontend frontend;
    fv_features features;
    fv_scorer scorer;
    int16_t *cepstrum, *feature;
    uint8_t *wanted; /* per codebook */
    uint8_t flushed; /* how many stages have been told that the audio is over */
};

#endif
