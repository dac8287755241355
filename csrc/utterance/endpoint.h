/* Decides where an utterance ends, by the task's table of rules. */
#ifndef FV_ENDPOINT_H
#define FV_ENDPOINT_H

#include "search/search.h"
#include "utterance/transcript.h"

typedef struct {
    const fv_endpoint_rule *rules;
    uint32_t rule_count;
    uint32_t heard_frames, quiet_frames; /* since a voice was first heard, or 0; and last heard */
    int32_t voice; /* how much better speech has lately fitted than quiet, times FV_VOICE_FRAMES */
    uint8_t ending, last_ending; /* what ends this utterance, and what ended the one before */
} fv_endpointer;

/* The pause that the leading path is in. */
typedef struct {
    fv_token leader;
    uint32_t frames; /* since its last word, or else since the utterance began */
    uint8_t kind;    /* an fv_pause */
    uint8_t pausing; /* 0 if it is in a word instead */
} fv_leading_pause;

fv_status fv_endpointer_open(fv_endpointer *e, const fv_image *task);
void fv_endpointer_begin(fv_endpointer *e, uint8_t last_ending);

/* Follows the voice through one frame, and notes it in the transcript's evidence. */
void fv_endpointer_listen(fv_endpointer *e, const fv_transcriber_params *params,
                          const fv_score *scores, fv_transcript *transcript);

fv_leading_pause fv_find_pause(const fv_search *search, const fv_transcript *transcript);

/* Whether a rule ends the utterance here. It then sets `ending`. */
int fv_is_endpoint(fv_endpointer *e, fv_leading_pause pause, const fv_search *search,
                   const fv_transcript *transcript);

#endif
