/* Adapts cepstra to the speaker: a frequency warp chosen by likelihood, then the linear map that
 * best fits the warped frames to the classes of sound. docs/internals/features.md gives the
 * reasons. */
#ifndef FV_ADAPTATION_H
#define FV_ADAPTATION_H

#include "base/fixed.h"
#include "features/acoustic_classes.h"

typedef struct {
    const fv_adaptation_parameters *parameters; /* NULL in an image without adaptation */
    const fv_warp *warps;
    struct fv_speaker *speaker;
    uint32_t warp_count, cepstra;
} fv_adaptation;

fv_status fv_adaptation_open(fv_adaptation *a, const fv_image *image, fv_arena *arena,
                             unsigned cepstra);
void fv_adaptation_reset(fv_adaptation *a);

/* Frames are loud ones less the mean. This is the causal form. */
void fv_adaptation_follow(fv_adaptation *a, const fv_classes *classes, const int16_t *centred);

/* The steps for a whole recording: a pass that tries the warps, then passes that observe. Each ends
 * with fv_adaptation_settle. */
void fv_adaptation_try_warps(fv_adaptation *a, const fv_classes *classes, const int16_t *centred);
void fv_adaptation_observe(fv_adaptation *a, const fv_classes *classes, const int16_t *centred);
void fv_adaptation_settle(fv_adaptation *a, const fv_classes *classes);

/* With fewer frames, the warp is used alone. */
static inline int fv_adaptation_can_fit(const fv_adaptation *a, size_t frames) {
    return frames >= FV_MAX(a->parameters->least_frames, 1u);
}

/* Maps a cepstrum or a difference of cepstra, of FV_ADAPTED values, in place. */
void fv_adaptation_apply(const fv_adaptation *a, const fv_classes *classes, int16_t *vector);

#endif
