/* The spelling of each word and slot, and which slots each word fills. */
#ifndef FV_VOCABULARY_H
#define FV_VOCABULARY_H

#include "base/image.h"

typedef struct {
    uint32_t words, slots;
    const uint32_t *starts; /* in `text`, of each word and then each slot */
    const char *text;       /* each ends with a NUL */
    const uint8_t *fills;   /* per word, one bit per slot, in whole bytes */
} fv_vocabulary;

fv_status fv_vocabulary_open(fv_vocabulary *vocabulary, const fv_image *image);

/* Slots are numbered after the words. */
static inline const char *fv_spelling(const fv_vocabulary *vocabulary, uint32_t number) {
    return vocabulary->text + vocabulary->starts[number];
}

static inline int fv_fills_slot(const fv_vocabulary *vocabulary, uint32_t word, uint32_t slot) {
    return vocabulary->fills[word * ((vocabulary->slots + 7) / 8) + slot / 8] >> slot % 8 & 1;
}

/* A word that fills a slot; or any word, where there are no slots. */
int fv_is_meaningful(const fv_vocabulary *vocabulary, uint32_t word);

#endif
