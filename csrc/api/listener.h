/* The model at work: from samples to each frame's scores and presence of speech. */
#ifndef FV_LISTENER_H
#define FV_LISTENER_H

#include "features/features.h"
#include "features/standby.h"
#include "kernels/search_kernels.h"
#include "network/hybrid.h"
#include "scorer/gate.h"
#include "scorer/scorer.h"

#ifdef FV_OMIT_NETWORK
#define FV_HAS_NETWORK(listener) 0
#elif defined(FV_OMIT_PLAIN_PATH)
#define FV_HAS_NETWORK(listener) 1
#else
#define FV_HAS_NETWORK(listener) ((listener)->network.params != NULL)
#endif

/* One frame, as the front end and the network hand it on. */
typedef struct {
    const int16_t *cepstrum;
    const uint8_t *embedding; /* NULL without a network */
    int8_t presence;
} fv_frame;

typedef struct fv_stages {
    fv_frontend frontend;
    fv_network network;
    fv_features features;
    fv_scorer scorer;
    fv_hybrid hybrid;
    fv_gate gate;
    fv_standby standby;
    const uint8_t *last_embedding; /* of the frame that was handed on last */
    int16_t *cepstrum, *feature;
    uint8_t *embeddings;                  /* a ring of steps, that wait beside the features */
    uint8_t *wanted;                      /* per codebook */
    const uint16_t *step_scores;          /* of its first frame, which serve its second; or NULL */
    uint16_t ring_frames, pushed, popped; /* frames, round that ring */
    uint8_t analysed;                     /* frames that the front end has ready */
    uint8_t skipped;                      /* frames of this step that were not analysed */
    uint8_t within_step;                  /* the next frame that is heard is its second */
    uint8_t quiet;                        /* the last frame that was handed on held no speech */
    uint8_t shares_scores;                /* between the frames of a step */
    uint8_t flushed;                      /* the audio is over */
#ifdef FV_HOSTED
    uint8_t active_only; /* see fv_score_active_only */
#endif
} fv_listener;

/* The front end, the network and the features come first, and can be opened alone. */
fv_status fv_listener_open_analysis(fv_listener *l, const fv_image *model, fv_arena *arena);
fv_status fv_listener_open(fv_listener *l, const fv_image *model, fv_arena *arena);
void fv_listener_reset(fv_listener *l);

/* Takes samples up to the end of a frame, and returns how many; or ends the audio. After either,
 * call fv_listener_analyse until that returns 0. */
size_t fv_listener_hear(fv_listener *l, const int16_t *pcm, size_t count);
void fv_listener_flush(fv_listener *l);
int fv_listener_analyse(fv_listener *l, fv_frame *frame);

/* After each push, pop the features until none is due, and score each. */
void fv_listener_push(fv_listener *l, const fv_frame *frame);

/* With `rows` and no network, only their columns and the garbage model's are scored. Returns the
 * frame's embedding. */
const uint8_t *fv_listener_score(fv_listener *l, const fv_rows *rows, int presence,
                                 uint16_t *scores);

/* The same for an earlier frame, with its feature as `cepstrum`. It may be the `second` of a step.
 */
void fv_listener_score_frame(fv_listener *l, const fv_rows *rows, const fv_frame *frame, int second,
                             uint16_t *scores);

#ifdef FV_HOSTED
/* Whole recordings, as rows of values: see fv_frame_values. */
size_t fv_listener_stride(const fv_listener *l);
size_t fv_listener_run(fv_listener *l, const int16_t *pcm, size_t count, int16_t *rows);
void fv_listener_push_row(fv_listener *l, const int16_t *row);
#endif

#endif
