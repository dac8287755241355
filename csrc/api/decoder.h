/* The decoder: one model, and whichever task is selected, in one arena. */
#ifndef FV_DECODER_H
#define FV_DECODER_H

#include "base/place.h"
#include "features/features.h"
#include "scorer/scorer.h"
#include "utterance/transcriber.h"

/* The model at work: from samples to scores. */
typedef struct fv_stages {
    fv_frontend frontend;
    fv_features features;
    fv_scorer scorer;
    int16_t *cepstrum, *feature;
    uint8_t *wanted; /* per codebook */
    uint8_t flushed; /* how many stages have been told that the audio is over */
} fv_listener;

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
fv_status fv_listener_open(fv_listener *l, const fv_image *model, fv_arena *arena);
void fv_listener_reset(fv_listener *l);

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
