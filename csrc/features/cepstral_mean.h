/* The cepstral mean: the offset that puts a recording's speech where the model expects speech.
 *
 * Only loud speech counts. Each frame is compared with the nearest class of sound, so that one
 * word's vowel is not taken for the microphone. docs/internals/features.md gives the reasons. */
#ifndef FV_CEPSTRAL_MEAN_H
#define FV_CEPSTRAL_MEAN_H

#include "features/acoustic_classes.h"

typedef struct {
    const fv_mean_parameters *parameters;
    const fv_mean_prior *priors;
    fv_classes classes;
    int16_t *values, *centred;
    int32_t *averages;
    int32_t level, peak, segment_peak; /* these and the averages have 12 more fraction bits */
    uint16_t cepstra;
    uint16_t opening;     /* "fope", or 0: where a room comes first, the peak starts so far up */
    uint16_t count;       /* frames in the averages */
    uint16_t gap, spoken; /* frames since the last speech; and of speech, in this segment */
    uint8_t heard;        /* there is a peak */
} fv_mean;

fv_status fv_mean_open(fv_mean *m, const fv_image *image, fv_arena *arena, unsigned cepstra);
void fv_mean_reset(fv_mean *m);

/* The causal mean: brings `values` up to date with the level, before the frame is observed. */
void fv_mean_follow(fv_mean *m, int16_t c0, int presence);

/* The frame less the mean if it is loud, or else NULL. */
const int16_t *fv_mean_centre(fv_mean *m, const int16_t *cepstrum, int presence);

/* The same, and a loud frame joins averages that span `memory` frames. */
const int16_t *fv_mean_observe(fv_mean *m, const int16_t *cepstrum, int presence, uint16_t memory);

/* Follows the level through segments of speech. Returns whether this frame starts one. */
int fv_mean_listen(fv_mean *m, int16_t c0, int presence);

/* After each pass that observes a whole recording, whose `peak` is known: sets `values`. */
void fv_mean_settle(fv_mean *m);

#endif
