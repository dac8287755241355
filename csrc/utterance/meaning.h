/* The intent and the entities of a sentence, from the slots and marks of its words. */
#ifndef FV_MEANING_H
#define FV_MEANING_H

#include "utterance/transcript.h"

typedef struct {
    const fv_vocabulary *vocabulary;
    const fv_item *items;    /* its words, */
    const uint32_t *numbers; /* or else their numbers */
    uint32_t count;
    uint32_t intent; /* the first mark of the intent that holds before its first word */
    int ends;        /* 0 if the utterance goes on, so that the intent is not yet known */
} fv_sentence;

/* The first mark of the intent that holds after its last word. */
uint32_t fv_sentence_intent(const fv_sentence *sentence);
const char *fv_sentence_intent_name(const fv_sentence *sentence);

/* Leaves the times and the confidence as 0. */
fv_status fv_sentence_entity(const fv_sentence *sentence, uint32_t index, fv_entity *out);

/* Where to end a part: before an entity that may go on, so that no number is cut, or else before
 * the last word, so that the result with the intent is never empty. */
uint32_t fv_sentence_cut(const fv_sentence *sentence);

#endif
