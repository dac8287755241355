/* Decides where an utterance ends, by the task's table of rules. */
#ifndef FV_ENDPOINT_H
#define FV_ENDPOINT_H

#include "search/search.h"
#include "utterance/transcript.h"

typedef struct {
    const fv_endpoint_rule *rules;
    uint32_t rule_count;
    uint32_t heard_frames, quiet_frames; /* since speech was first heard, or 0; and last heard */
    uint16_t lead_frames;                /* by which presence rises before speech: section "tlea" */
    uint16_t needed;                     /* the confidence that this ending asks of the next one */
    uint8_t ending;                      /* what ends this utterance */
    int8_t presence;                     /* in the last frame */
    uint8_t fading; /* frames in which it fell; after a few, no speech starts within the lead */
} fv_endpointer;

/* The pause that the leading path is in. */
typedef struct {
    fv_token leader;
    uint32_t frames; /* since its last word, or else since the utterance began */
    uint8_t kind;    /* an fv_pause */
    uint8_t pausing; /* 0 if it is in a word instead */
} fv_leading_pause;

fv_status fv_endpointer_open(fv_endpointer *e, const fv_image *task);
void fv_endpointer_begin(fv_endpointer *e);

void fv_endpointer_listen(fv_endpointer *e, int presence);

fv_leading_pause fv_find_pause(const fv_search *search, const fv_transcript *transcript);

/* Whether a rule ends the utterance here. It then sets `ending`. */
int fv_is_endpoint(fv_endpointer *e, fv_leading_pause pause, const fv_search *search,
                   const fv_transcript *transcript);

#endif
