/* The cepstral mean: the offset that puts a recording's speech where the model expects speech.
 *
 * Only loud frames count. Each is compared with the nearest class of sound, so that one word's
 * vowel is not taken for the microphone. docs/internals/features.md gives the reasons. */
#ifndef FV_CEPSTRAL_MEAN_H
#define FV_CEPSTRAL_MEAN_H

#include "features/acoustic_classes.h"

typedef struct {
    const fv_mean_parameters *parameters;
    const fv_mean_prior *priors;
    fv_classes classes;
    int16_t *values, *centred;
    int32_t *averages;
    int32_t level, peak, floor, anchor; /* these and the averages have 12 more fraction bits */
    uint16_t cepstra;
    uint16_t count;  /* frames in the averages */
    uint16_t steady; /* frames since the level left its anchor; 0 before the first */
    uint8_t noise_heard, unmuting;
} fv_mean;

fv_status fv_mean_open(fv_mean *m, const fv_image *image, fv_arena *arena, unsigned cepstra);
void fv_mean_reset(fv_mean *m);

/* Follows the level, its floor and its steadiness. Every frame goes here first. */
void fv_mean_listen(fv_mean *m, int16_t c0);

/* For how many frames the level has been steady, if it is at the floor. */
unsigned fv_mean_noise_frames(const fv_mean *m);

/* The causal mean: brings `values` up to date with the level, before the frame is observed. */
void fv_mean_follow(fv_mean *m);

/* The frame less the mean if it is loud, or else NULL. */
const int16_t *fv_mean_centre(fv_mean *m, const int16_t *cepstrum);

/* The same, and a loud frame joins averages that span `memory` frames. */
const int16_t *fv_mean_observe(fv_mean *m, const int16_t *cepstrum, uint16_t memory);

/* The steps of a whole recording's mean: a survey of the levels, whose lowest becomes the floor,
 * then passes that observe every cepstrum. Each ends with fv_mean_settle, which sets `values`. */
void fv_mean_survey(fv_mean *m, int16_t c0, int32_t *lowest);
void fv_mean_settle(fv_mean *m);

#endif
