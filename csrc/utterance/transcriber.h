/* Frames of scores in, results out: drives the search and decides where utterances end. */
#ifndef FV_TRANSCRIBER_H
#define FV_TRANSCRIBER_H

#include "search/lookahead.h"
#include "utterance/transcript.h"
#include "utterance/vocabulary.h"

/* cffi: begin */
enum {
    FV_TRANSCRIBE, /* a result is as sure as its words are on average */
    FV_MATCH,      /* an utterance is accepted or rejected whole */
    FV_SPOT        /* each word is accepted or dropped alone, and no utterance ends */
};

/* Where in a sentence a filler lies: at a possible end, at a certain one, or before any. */
enum { FV_PAUSE_OPEN, FV_PAUSE_CLOSED, FV_PAUSE_INSIDE, FV_PAUSE_KINDS };

/* Section "tpar". */
typedef struct {
    uint32_t any_column, quiet_column; /* the garbage model's scores */
    uint32_t items;                    /* that one result can hold */
    uint32_t threshold;
    uint16_t settle_frames;     /* between two hand-outs of the words that all paths share */
    uint16_t pause_frames[3];   /* of each kind, that end an utterance */
    uint16_t brief_frames;      /* enough for a closed pause after a convincing sentence */
    uint16_t convincing, faint; /* confidences: of such a sentence, and of words made of noise */
    uint16_t patience_frames;   /* that noise can add to a pause */
    uint16_t voice_cost; /* by which speech fits a frame better than quiet, where a voice is */
    uint8_t task, keep_phones;
} fv_transcriber_params;

typedef struct fv_transcriber fv_transcriber;

/* As fv_decoder_create, for scores that come from elsewhere. */
fv_status fv_transcriber_create(fv_transcriber **out, const fv_image *image, fv_arena *arena);
void fv_transcriber_reset(fv_transcriber *t);
void fv_transcriber_set_threshold(fv_transcriber *t, uint32_t threshold);

/* The scores are of one recording: with FV_TRANSCRIBE, no pause ends an utterance. */
void fv_transcriber_hold(fv_transcriber *t);

/* As fv_feed, for rows of fv_cost, one cost per column. */
fv_status fv_transcriber_feed(fv_transcriber *t, const void *scores, size_t frames, size_t *used);
fv_status fv_transcriber_finish(fv_transcriber *t);
void fv_transcriber_partial(fv_transcriber *t);

/* The current result, with `words` counting all its items, and the frames searched so far. */
const fv_item *fv_transcriber_result(const fv_transcriber *t, fv_result *out, uint64_t *frames);

/* After a reset: counts frames from here, as if that many had gone by. */
void fv_transcriber_start_at(fv_transcriber *t, uint64_t frame);

/* After a reset: logs the clues behind each confidence, to fit weights to. */
void fv_transcriber_log_clues(fv_transcriber *t, fv_clue_log *log);
/* cffi: end */

struct fv_transcriber {
    fv_search search;
    fv_transcript transcript;
    fv_result result;
    fv_total opening_cost; /* of the path before this utterance */
    fv_lookahead lookahead;
    fv_vocabulary vocabulary;
    const fv_transcriber_params *params;
    fv_token winner; /* while closing */
    uint32_t threshold, unsettled_frames;
    uint32_t heard_frames, still_frames; /* since a voice was first heard, or 0; and last heard */
    int32_t voice;               /* how much better speech has lately fitted than quiet, times 8 */
    uint8_t ending, last_ending; /* what ends this utterance, and what ended the one before */
    uint8_t phase, held, ended, complete, delivered;
};

fv_status fv_transcriber_open(fv_transcriber *t, const fv_image *image, fv_arena *arena);

/* Works through the frames pushed so far. FV_EVENT: a result is ready, so call again. */
fv_status fv_transcriber_run(fv_transcriber *t);

/* After a run that gave FV_OK: where the next frame's scores go. If `rows` is set, only the
 * columns of those HMMs and of the garbage model are needed. Then push the frame, and run. */
fv_cost *fv_transcriber_expect(fv_transcriber *t, const fv_rows **rows);

/* The last frames are coming: what they hold belongs to the last result. */
static inline void fv_transcriber_wind_down(fv_transcriber *t) { t->held = 1; }

static inline void fv_transcriber_push(fv_transcriber *t) {
    fv_lookahead_push(&t->lookahead, t->params->any_column, t->params->quiet_column);
}

#endif
