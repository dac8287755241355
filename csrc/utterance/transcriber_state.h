/* All that one task at work holds. */
#ifndef FV_TRANSCRIBER_STATE_H
#define FV_TRANSCRIBER_STATE_H

#include "search/lookahead.h"
#include "utterance/endpoint.h"
#include "utterance/vocabulary.h"

typedef struct {
    fv_search search;
    fv_transcript transcript;
    fv_result result;      /* with `words` counting all the items */
    fv_total opening_cost; /* of the path before this utterance */
    fv_lookahead lookahead;
    fv_vocabulary vocabulary;
    fv_endpointer endpointer;
    const fv_transcriber_params *params;
    fv_token winner; /* while closing */
    uint32_t threshold, unsettled_frames;
    uint8_t held;   /* no pause ends the utterance */
    uint16_t least; /* confidence, whatever the threshold: see begin_utterance */
    uint8_t phase, ended, complete, delivered;
} fv_transcriber;

static inline int fv_heard_speech(const fv_transcriber *t) {
    return t->transcript.utterance.voiced >= t->params->speech_frames;
}

#endif
