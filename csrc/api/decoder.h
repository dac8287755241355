/* The decoder: one model, and whichever task is selected, in one arena. */
#ifndef FV_DECODER_H
#define FV_DECODER_H

#include "api/listener.h"
#include "base/place.h"
#include "utterance/transcriber.h"

/* What a decoder's struct may grow by beyond a 32-bit device's; a waker's may by half of it. */
#if defined(FV_HOSTED) || SIZE_MAX > 0xFFFFFFFF
#define FV_WIDENING FV_WIDE_POINTER_BYTES
#else
#define FV_WIDENING 0
#endif

typedef struct fv_waker fv_waker;

struct fv_decoder {
    fv_transcriber transcriber;
    fv_listener listener;
    const fv_wake_params *wake; /* NULL without wake phrases */
    fv_waker *waker;
    fv_image model;
    fv_arena task_arena; /* as the model left it: the tasks take turns in the rest */
    uint64_t arena_bytes;
    uint32_t tasks; /* without that of the wake phrases, which follows them */
};

fv_status fv_decoder_open(void *decoder, const fv_image *model, fv_arena *arena);

/* Opens a task in place of the current one, which it does not reset. */
fv_status fv_decoder_open_task(fv_decoder *d, const fv_image *task, fv_arena *arena);

#if defined(FV_OMIT_WAKE) || defined(FV_FLOAT_COSTS)
#define FV_WAKES(d) 0
#define FV_IF_WAKES(d, call, otherwise) (otherwise)
#else
#define FV_WAKES(d) ((d)->wake != NULL)
#define FV_IF_WAKES(d, call, otherwise) (FV_WAKES(d) ? (call) : (otherwise))
fv_status fv_waker_open(fv_decoder *d, const fv_image *phrases, fv_arena *arena);
void fv_waker_reset(fv_decoder *d);

/* These stand for fv_transcriber_run and _expect, and for pushing the frame that was then scored.
 */
fv_status fv_waker_run(fv_decoder *d);
uint16_t *fv_waker_expect(fv_decoder *d, const fv_rows **rows);
void fv_waker_push(fv_decoder *d, const uint16_t *scores, const uint8_t *embedding,
                   int8_t presence);
#endif
#define FV_SLEEPS(d) FV_IF_WAKES(d, !fv_is_awake(d), 0)

#ifndef FV_FLOAT_COSTS
/* Scores and searches the features that are ready, until a result is. */
fv_status fv_decoder_drain(fv_decoder *d);

/* The same for all that is left at the end of the audio. */
fv_status fv_decoder_flush(fv_decoder *d);
#define FV_SCORES_FIT(d) ((d)->listener.scorer.columns == (d)->transcriber.lookahead.columns)
#else /* the reference has its own model, and feeds scores */
#define fv_listener_open(listener, model, arena) FV_OK
#define fv_listener_reset(listener) ((void)0)
#define fv_decoder_flush(d) FV_OK
#define FV_SCORES_FIT(d) 1
#endif

#endif
