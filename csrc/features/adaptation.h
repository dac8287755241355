/* Adapts cepstra to the speaker: a frequency warp chosen by likelihood, then the linear map that
 * best fits the warped frames to the classes of sound. docs/internals/features.md gives the
 * reasons. */
#ifndef FV_ADAPTATION_H
#define FV_ADAPTATION_H

#include "features/acoustic_classes.h"

/* cffi: begin */
#define FV_ADAPTED 16 /* the width of every matrix, and so the most cepstra */
#define FV_MAX_WARPS 32
#define FV_MATRIX_BITS 11    /* fraction bits of a matrix */
#define FV_WARP_SCORE_BITS 7 /* fraction bits of a warp's score, in nats */

typedef struct {
    int16_t at[FV_ADAPTED][FV_ADAPTED];
} fv_matrix;

/* Section "fwar". */
typedef struct {
    fv_matrix matrix;
    int16_t each_frame, once; /* added to its score: for the volume that it changes; its prior */
} fv_warp;

/* Section "fada". */
typedef struct {
    fv_matrix classes;     /* the second moments of the class centres */
    uint16_t prior_frames; /* of the model's own speech, which are mixed with the speaker's */
    uint16_t least_frames; /* with fewer, the warp is used alone */
    uint16_t steps;        /* of gradient ascent in one fit */
    uint16_t period;       /* loud frames between the fits of a stream */
    uint16_t warp_memory, moment_memory; /* a stream halves its sums after this many frames */
} fv_adaptation_parameters;

typedef struct {
    const fv_adaptation_parameters *parameters; /* NULL in an image without adaptation */
    const fv_warp *warps;
    struct fv_speaker *speaker;
    uint32_t warp_count, cepstra;
} fv_adaptation;
/* cffi: end */

fv_status fv_adaptation_open(fv_adaptation *a, const fv_image *image, fv_arena *arena,
                             unsigned cepstra);
void fv_adaptation_reset(fv_adaptation *a);

/* Frames are loud ones less the mean. This is the causal form. */
void fv_adaptation_follow(fv_adaptation *a, const fv_classes *classes, const int16_t *centred);

/* The steps for a whole recording: a pass that tries the warps, then passes that observe. Each ends
 * with fv_adaptation_settle. */
void fv_adaptation_try_warps(fv_adaptation *a, const fv_classes *classes, const int16_t *centred);
void fv_adaptation_observe(fv_adaptation *a, const fv_classes *classes, const int16_t *centred);
void fv_adaptation_settle(fv_adaptation *a);

/* Maps a cepstrum or a difference of cepstra, of FV_ADAPTED values, in place. */
void fv_adaptation_apply(const fv_adaptation *a, const fv_classes *classes, int16_t *vector);

#endif
