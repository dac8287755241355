/* Turns the back-pointers of a path into words, with times and confidence. */
#ifndef FV_TRANSCRIPT_H
#define FV_TRANSCRIPT_H

#include "search/history.h"
#include "utterance/confidence.h"

/* cffi: begin */
/* A word; or, where phones are kept, one phone of the next word. */
typedef struct {
    uint32_t start, end; /* frames, modulo 2^32 */
    uint32_t word;       /* its number plus one; 0 for a phone */
    uint16_t confidence, phone;
} fv_item;

/* What one confidence was computed from. */
typedef struct {
    uint32_t end; /* of the word, or of the utterance's last word */
    uint32_t whole_utterance;
    int16_t clues[FV_CLUES];
} fv_clue_row;

typedef struct {
    fv_clue_row *rows;
    uint32_t count, capacity;
} fv_clue_log;
/* cffi: end */

typedef struct {
    const fv_confidence_params *confidence;
    fv_item *items;
    uint32_t count, capacity;
    uint32_t word_start, spoken_end; /* frames */
    uint32_t words, sureness;        /* a count and its sum of confidences, halved when large */
    int32_t voice;                   /* set by the owner; see fv_clues */
    fv_clue_log *log;
    fv_backpointer last;
    fv_evidence word, utterance;
    uint8_t keep_phones, spoken;
} fv_transcript;

/* Starts an utterance whose path begins at `root`. */
void fv_transcript_begin(fv_transcript *transcript, const fv_backpointer *root);

/* An fv_path_taker. */
int fv_transcript_take(void *transcript, const fv_backpointer *backpointer);

/* The chance that all the words are right, and the share of them that is expected to be. */
uint16_t fv_transcript_confidence(const fv_transcript *transcript);
uint16_t fv_transcript_mean(const fv_transcript *transcript);

/* A word is right if its utterance is; its own confidence is for the case that it is not. */
void fv_transcript_vouch(fv_transcript *transcript, uint32_t confidence);

#endif
