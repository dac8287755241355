/* Cepstra to the model's feature vectors: mean removal, adaptation, differences over time, LDA. */
#ifndef FV_FEATURES_H
#define FV_FEATURES_H

#include "features/band_restoration.h"
#include "features/cepstral_mean.h"
#include "features/vad.h"

typedef struct {
    uint32_t cepstra, dimensions; /* values in a cepstrum, and in a feature */
    const fv_features_parameters *parameters;
    const fv_feature_term *terms;
    const int32_t *gains; /* "fgai": Q16, from a cepstrum's own steps to FV_SIGMA_BITS */
    const int16_t *lda;   /* Q15, or NULL */
    int16_t *ring, *kinds;
    fv_vad vad;
    fv_mean mean;
    fv_adaptation adaptation;
    fv_restoration restoration;
    uint16_t ring_frames, newest; /* the ring's size, and where the last cepstrum went */
    uint16_t waiting;             /* cepstra whose features have not been popped */
    uint8_t behind; /* cepstra kept from before those, with the one that was popped last */
    uint8_t ended, fixed;
    uint8_t narrowband, adapting; /* the owner may change these after a reset */
} fv_features;

fv_status fv_features_open(fv_features *f, const fv_image *image, fv_arena *arena);
void fv_features_reset(fv_features *f);

/* The presence of speech in the next cepstrum, for a model without a network. */
int8_t fv_features_detect(fv_features *f, const int16_t *cepstrum);

/* Takes the mean and the speaker from the frames that are about to be pushed, instead of causally.
 * Each of them is `stride` values: a cepstrum, then its presence. Returns for how many that holds,
 * which is up to the first segment of speech at quite another level. */
size_t fv_features_survey(fv_features *f, const int16_t *frames, size_t count, size_t stride);

/* After each push, and after `ended` is set, pop until that returns 0. Each cepstrum gives one
 * frame. */
void fv_features_push(fv_features *f, const int16_t *cepstrum, int8_t presence);
int fv_features_pop(fv_features *f, int8_t *presence);

/* Of the frame that was popped last, before the next push. */
void fv_features_compute(fv_features *f, int16_t *feature);

/* Puts a cepstrum in the steps that all further work uses. */
void fv_features_rescale(const fv_features *f, const int16_t *cepstrum, int16_t *out);

/* In narrow-band mode, corrects it in place. */
const int16_t *fv_features_restore(const fv_features *f, int16_t *cepstrum);

#endif
