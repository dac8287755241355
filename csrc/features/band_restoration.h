/* Improves the front end's linear guess at the band that telephone audio lacks. A hiss and a hum
 * have different upper bands, so each class of sound adds a correction, weighted by its posterior.
 */
#ifndef FV_BAND_RESTORATION_H
#define FV_BAND_RESTORATION_H

#include "features/adaptation.h"

typedef struct {
    const fv_matrix *common;    /* "frem": the part of the correction that is linear; may be NULL */
    const int16_t *corrections; /* "frec": [class][FV_ADAPTED] */
    fv_classes classes;         /* "frew" and "freb", whose scores are base-2 logarithms */
} fv_restoration;

fv_status fv_restoration_open(fv_restoration *r, const fv_image *image, fv_arena *arena,
                              unsigned cepstra);

/* Corrects `count` coefficients in place. C0 less its mean is read as `least_c0` or more. */
void fv_restore_band(const fv_restoration *r, int16_t *cepstrum, const int16_t *mean,
                     unsigned count, int16_t least_c0);

#endif
