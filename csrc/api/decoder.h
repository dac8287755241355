/* The decoder: one model, and whichever task is selected, in one arena. */
#ifndef FV_DECODER_H
#define FV_DECODER_H

#include "api/listener.h"
#include "base/place.h"
#include "utterance/transcriber.h"

struct fv_decoder {
    fv_transcriber transcriber;
    fv_listener listener;
    fv_image model;
    fv_arena task_arena; /* as the model left it: the tasks take turns in the rest */
    uint32_t tasks;
};

fv_status fv_decoder_open(void *decoder, const fv_image *model, fv_arena *arena);

/* Opens a task in place of the current one, which it does not reset. */
fv_status fv_decoder_open_task(fv_decoder *d, const fv_image *task, fv_arena *arena);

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
