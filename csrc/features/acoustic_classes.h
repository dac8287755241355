/* A few classes of sound, each of variance 1 in every coefficient: a very small acoustic model. */
#ifndef FV_ACOUSTIC_CLASSES_H
#define FV_ACOUSTIC_CLASSES_H

#include "frontend/frontend.h"

typedef struct {
    const struct fv_frontend_kernels *kernels;
    const int16_t *centres; /* [class][width] */
    const int32_t *biases;  /* ln share - |centre|^2 / 2, in steps squared */
    int32_t *scores;        /* of the last call, without the biases */
    uint32_t count, width;  /* a cepstrum is padded with zeros to this width */
} fv_classes;

/* `centres` and `biases` name the sections. */
fv_status fv_classes_open(fv_classes *c, const fv_image *image, fv_arena *arena, unsigned cepstra,
                          const char *centres, const char *biases);

/* The centre of the likeliest class. `score` takes its log likelihood, plus |centred|^2 / 2. */
const int16_t *fv_classes_nearest(const fv_classes *c, const int16_t *centred, int64_t *score);

#endif
