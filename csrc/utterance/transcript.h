/* Turns the back-pointers of a path into words, with times and confidence. */
#ifndef FV_TRANSCRIPT_H
#define FV_TRANSCRIPT_H

#include "search/history.h"
#include "utterance/confidence.h"
#include "utterance/vocabulary.h"

/* A word; or, where phones are kept, one phone of the next word. */
typedef struct {
    uint32_t start, end; /* frames, modulo 2^32 */
    uint32_t word;       /* its number plus one; 0 for a phone */
    uint16_t confidence, phone;
} fv_item;

/* Is shown what each confidence is computed from, to fit weights to. `end` is that of the last
 * word. */
typedef void (*fv_feature_observer)(void *context, uint32_t end, int whole_utterance,
                                    const int16_t *features);

typedef struct {
    const fv_confidence_params *confidence;
    const fv_vocabulary *vocabulary;
    fv_item *items;
    uint32_t count, capacity;
    uint32_t word_start, spoken_end; /* frames */
    uint32_t words, confidence_sum;  /* a count and its sum of confidences, halved when large */
    int32_t mean_presence;           /* Q8, in the latest frames of speech */
    fv_feature_observer observer;    /* on hosts; may be NULL */
    void *observer_context;
    fv_backpointer last;
    fv_evidence word, utterance;
    uint16_t all_sure;                    /* the product of the meaningful words' confidences */
    uint16_t wild_frames, skipped_frames; /* in wildcards, and in those before a word; to 2^12 */
    uint32_t last_word;                   /* its number plus one */
    uint8_t overrun;                      /* frames */
    uint8_t keep_phones, spoken;
} fv_transcript;

/* Only hosts align. */
#ifdef FV_HOSTED
#define FV_KEEPS_PHONES(transcript) ((transcript)->keep_phones)
#else
#define FV_KEEPS_PHONES(transcript) 0
#endif

/* Starts an utterance whose path begins at `root`. */
void fv_transcript_begin(fv_transcript *transcript, const fv_backpointer *root);

/* Notes the presence of speech in each frame. */
void fv_transcript_listen(fv_transcript *transcript, int presence);

/* An fv_path_taker. */
int fv_transcript_take(void *transcript, const fv_backpointer *backpointer);

/* The transcript as it would be if this path won. It writes only past the real one's items. */
void fv_transcript_trace_back(const fv_transcript *settled, const fv_history *history,
                              fv_token token, fv_transcript *hypothesis);

/* In a grammar, the utterance's weights give the chance that the sentence is mostly right, and a
 * word's the chance that it is right if so. This is the first times the second of every meaningful
 * word, so one weak word sinks a sentence. A word that stands alone has only the first. */
uint16_t fv_transcript_confidence(const fv_transcript *transcript);

/* Then gives each word of such a sentence its own whole chance. */
void fv_transcript_temper_words(fv_transcript *transcript);

/* Elsewhere: the share of the words that is expected to be right. */
uint16_t fv_transcript_mean(const fv_transcript *transcript);

#endif
