/* Cepstra to the model's feature vectors: mean removal, adaptation, differences over time, LDA. */
#ifndef FV_FEATURES_H
#define FV_FEATURES_H

#include "features/band_restoration.h"
#include "features/cepstral_mean.h"

typedef struct {
    uint32_t cepstra, dimensions; /* values in a cepstrum, and in a feature */
    const fv_features_parameters *parameters;
    const fv_feature_term *terms;
    const int32_t *gains; /* "fgai": Q16, from a cepstrum's own steps to FV_SIGMA_BITS */
    const int16_t *lda;   /* Q15, or NULL */
    int16_t *ring, *kinds;
    fv_mean mean;
    fv_adaptation adaptation;
    fv_restoration restoration;
    uint16_t ring_frames, newest; /* the ring's size, and where the last cepstrum went */
    uint16_t waiting;             /* cepstra whose features have not been popped */
    uint8_t behind;               /* cepstra kept from before those */
    uint8_t ended, fixed;
    uint8_t narrowband, adapting; /* the owner may change these after a reset */
} fv_features;

fv_status fv_features_open(fv_features *f, const fv_image *image, fv_arena *arena);
void fv_features_reset(fv_features *f);

/* After a reset: takes the mean and the speaker from a whole recording, instead of causally. */
void fv_features_fix_mean(fv_features *f, const int16_t *cepstra, size_t frames);

/* After each push, and after the end, pop until that returns 0. Each cepstrum gives one feature. */
void fv_features_push(fv_features *f, const int16_t *cepstrum);
void fv_features_end(fv_features *f);
int fv_features_pop(fv_features *f, int16_t *feature);

#endif
