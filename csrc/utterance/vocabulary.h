/* The spelling of each word and slot, which slots each word fills, and its marks. */
#ifndef FV_VOCABULARY_H
#define FV_VOCABULARY_H

#include "base/image.h"

typedef struct {
    uint32_t words, slots;
    const uint32_t *starts;      /* in `text`, of each word and then each slot */
    const char *text;            /* each ends with a NUL */
    const uint8_t *fills;        /* per word, one bit per slot, in whole bytes */
    const fv_mark *marks;        /* NULL without a grammar's rules */
    const uint32_t *first_marks; /* per word; may be NULL */
    const uint16_t *thresholds;  /* likewise */
} fv_vocabulary;

fv_status fv_vocabulary_open(fv_vocabulary *vocabulary, const fv_image *image);

/* Slots are numbered after the words. */
static inline const char *fv_spelling(const fv_vocabulary *vocabulary, uint32_t number) {
    return vocabulary->text + vocabulary->starts[number];
}

static inline int fv_fills_slot(const fv_vocabulary *vocabulary, uint32_t word, uint32_t slot) {
    return vocabulary->fills[word * ((vocabulary->slots + 7) / 8) + slot / 8] >> slot % 8 & 1;
}

#ifdef FV_OMIT_MARKS
#define FV_HAS_ENTITIES 0
#else
#define FV_HAS_ENTITIES 1
#endif
#define FV_WORDS_HAVE_MARKS(vocabulary) (FV_HAS_ENTITIES && (vocabulary)->first_marks != NULL)

/* A word's marks in turn, up to NULL. */
static inline const fv_mark *fv_first_mark(const fv_vocabulary *vocabulary, uint32_t word) {
    if (!FV_WORDS_HAVE_MARKS(vocabulary) || !vocabulary->first_marks[word]) return NULL;
    return vocabulary->marks + vocabulary->first_marks[word];
}

static inline const fv_mark *fv_next_mark(const fv_mark *mark) {
    return mark->more ? mark + 1 : NULL;
}

static inline int fv_is_wildcard(const fv_vocabulary *vocabulary, uint32_t word) {
    const fv_mark *mark = fv_first_mark(vocabulary, word);
    return mark && mark->kind == FV_MARK_WILDCARD;
}

/* A word that fills a slot; or any word, where there are no slots. */
int fv_is_meaningful(const fv_vocabulary *vocabulary, uint32_t word);

#endif
