/* What an n-gram graph charges between two word exits, found without expanding it. For lattices. */
#ifndef FV_TRANSITIONS_H
#define FV_TRANSITIONS_H

#include "lm/ngram.h"

#ifdef FV_HOSTED
#define FV_NO_WAY ((fv_sum)(1 << 24)) /* more than any transition costs */

enum { FV_EXIT_WORD, FV_EXIT_PAUSE, FV_EXIT_RESTART /* the silence between two sentences */ };

typedef struct {
    uint32_t item;    /* a word's leaf in the tree, or a filler */
    uint32_t target;  /* of a word */
    uint32_t state;   /* that it leads to */
    uint32_t variant; /* which has the phones that may follow */
    fv_cost charged;  /* the LM look-ahead that its token has paid already */
    uint8_t kind, phone /* the last */;
} fv_ngram_exit;

fv_ngram_exit fv_sentence_start(const fv_ngram *model);

/* The phone with which the exit's word or filler starts, as a right context. */
uint32_t fv_first_phone(const fv_ngram *model, const fv_ngram_exit *exit);

/* The language cost of `to`, whose first phone is `phone`, after `from`. A NULL `to` ends the
 * sentence, with silence as its phone. */
fv_sum fv_ngram_transition(const fv_ngram *model, const fv_ngram_exit *from,
                           const fv_ngram_exit *to, uint32_t phone);
#endif

#endif
