/* Cepstra to the model's feature vectors: mean removal, adaptation, differences over time, LDA. */
#ifndef FV_FEATURES_H
#define FV_FEATURES_H

#include "features/band_restoration.h"
#include "features/cepstral_mean.h"

/* cffi: begin */
#define FV_MAX_FEATURES 256
#define FV_MAX_DELAY 1000
#define FV_FEATURE_REACH 4  /* the longest difference looks this many frames each way */
#define FV_FITTING_PASSES 2 /* over a whole recording: for its mean, and again for its speaker */

typedef enum { FV_STATIC, FV_DELTA, FV_ACCELERATION, FV_LONG_DELTA } fv_feature_kind;

/* Section "ffea". */
typedef struct {
    uint16_t cepstra, dimensions;
    uint16_t terms; /* in "fter": the dimensions, or the inputs of the LDA matrix "flda" */
    uint16_t kinds; /* the first so many are computed */
    uint16_t delay; /* frames that a feature waits, for its differences and a causal mean */
    uint16_t remove_mean;
    int16_t least_c0;      /* less its mean: the model knows no deeper silence */
    uint16_t pause_frames; /* of steady noise below the mean level make a pause */
} fv_features_parameters;

typedef struct {
    uint8_t kind, cepstrum;
} fv_feature_term;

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
    uint8_t ended, fixed, narrowband;
} fv_features;

fv_status fv_features_open(fv_features *f, const fv_image *image, fv_arena *arena);
void fv_features_reset(fv_features *f);

/* After a reset: says that the cepstra come from a front end in narrow-band mode. */
void fv_features_narrowband(fv_features *f, int on);

/* After a reset: takes the mean and the speaker from a whole recording, instead of causally. */
void fv_features_fix_mean(fv_features *f, const int16_t *cepstra, size_t frames);

/* After each push, and after the end, pop until that returns 0. Each cepstrum gives one feature. */
void fv_features_push(fv_features *f, const int16_t *cepstrum);
void fv_features_end(fv_features *f);
int fv_features_pop(fv_features *f, int16_t *feature);
/* cffi: end */

#endif
