/* The decoder: one model, and whichever task is selected, in one arena. */
#ifndef FV_DECODER_H
#define FV_DECODER_H

#include "api/listener.h"
#include "base/place.h"
#include "utterance/transcriber.h"

typedef enum {
    FV_ASLEEP,
    FV_AWAKE,
    FV_ANSWERED /* sleeps once its result is read */
} fv_wakefulness;

/* A phrase is known to have ended only some frames later, and the next task must hear those. */
typedef struct {
    const fv_wake_params *params; /* NULL without wake phrases */
    uint8_t *steps;               /* a ring: the feature and the embedding of each */
    int8_t *presences;            /* and of each frame */
    fv_word word;                 /* that woke it; its text is NULL if none did */
    uint32_t deadline;            /* frames, modulo 2^32 */
    uint32_t threshold;           /* of commands, or UINT32_MAX for their own */
    uint16_t behind;              /* frames that the task has yet to be given again */
    uint8_t state;
} fv_waker;

struct fv_decoder {
    fv_transcriber transcriber;
    fv_listener listener;
    fv_waker waker;
    fv_image model, task; /* the one that is selected, though the decoder may sleep */
    fv_arena task_arena;  /* as the model left it: the tasks take turns in the rest */
    uint64_t arena_bytes;
    uint32_t tasks; /* without that of the wake phrases, which follows them */
};

fv_status fv_decoder_open(void *decoder, const fv_image *model, fv_arena *arena);

/* Opens a task in place of the current one, which it does not reset. */
fv_status fv_decoder_open_task(fv_decoder *d, const fv_image *task, fv_arena *arena);

/* The image's own task of that number. Returns its name. */
const char *fv_decoder_find_task(const fv_decoder *d, uint32_t number, fv_image *task);

/* Opens a task that is known to be sound, and starts it at a frame. */
void fv_decoder_enter(fv_decoder *d, const fv_image *task, uint64_t frame);

/* Frames that the model has scored. */
static inline uint64_t fv_decoder_now(const fv_decoder *d) {
    return d->transcriber.search.frame + d->transcriber.lookahead.held + d->waker.behind;
}

#if defined(FV_OMIT_WAKE) || defined(FV_FLOAT_COSTS)
#define FV_WAKES(d) 0
#define FV_IF_WAKES(d, call, otherwise) (otherwise)
#else
#define FV_WAKES(d) ((d)->waker.params != NULL)
#define FV_IF_WAKES(d, call, otherwise) (FV_WAKES(d) ? (call) : (otherwise))
fv_status fv_waker_open(fv_decoder *d, fv_arena *arena);
void fv_waker_sleep(fv_decoder *d, uint64_t frame);

/* As fv_transcriber_run, but it changes task, and gives no result of a wake phrase. */
fv_status fv_waker_run(fv_decoder *d);

/* Keeps the frame that was scored last; and scores the next of those that the task is behind by. */
void fv_waker_keep(fv_decoder *d, const uint8_t *embedding, int8_t presence);
void fv_waker_recall(fv_decoder *d);
#endif
#define FV_SLEEPS(d) (FV_WAKES(d) && (d)->waker.state == FV_ASLEEP)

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
