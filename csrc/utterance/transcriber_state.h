/* All that one task at work holds. */
#ifndef FV_TRANSCRIBER_STATE_H
#define FV_TRANSCRIBER_STATE_H

#include "search/lookahead.h"
#include "utterance/endpoint.h"
#include "utterance/meaning.h"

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
    uint32_t intent;   /* as the parts that were delivered left it */
    uint16_t withheld; /* items after those of a part, which the next part starts with */
    uint8_t held;      /* no pause ends the utterance */
    uint16_t least;    /* confidence, whatever the threshold: see begin_utterance */
    uint8_t phase, ended, complete, delivered;
} fv_transcriber;

/* The current result's words. */
static inline fv_sentence fv_result_sentence(const fv_transcriber *t) {
    return FV_VALUE(fv_sentence, &t->vocabulary, t->transcript.items, NULL,
                    FV_KEEPS_PHONES(&t->transcript) ? 0 : t->result.words, t->intent,
                    !t->result.continues);
}

static inline int fv_heard_speech(const fv_transcriber *t) {
    return t->transcript.utterance.voiced >= t->params->speech_frames;
}

#endif
