/* Reads the decoder's current result. */
#include "api/decoder.h"
#ifdef FV_HOSTED
#include "api/host.h"
#endif

enum { ALL_WORDS = -1 };

/* A word's phones are the items before it. */
static const fv_item *word_at(const fv_decoder *d, uint32_t index, uint32_t *phones) {
    const fv_item *item = d ? d->transcriber.transcript.items : NULL;
    *phones = 0;
    if (d && !FV_KEEPS_PHONES(&d->transcriber.transcript))
        return index < d->transcriber.result.words ? item + index : NULL;
    for (uint32_t left = d ? d->transcriber.result.words : 0; left; left--, item++) {
        if (item->word && index-- == 0) return item;
        *phones = item->word ? 0 : *phones + 1;
    }
    return NULL;
}

/* Items count frames modulo 2^32. */
static uint64_t whole_frame(const fv_decoder *d, uint32_t frame) {
    uint64_t now = d->transcriber.search.frame;
    return now - (uint32_t)((uint32_t)now - frame);
}

FV_RARE void fv_get_result(const fv_decoder *d, fv_result *out) {
    if (!out) return;
    memset(out, 0, sizeof *out);
    if (!d) return;
    const fv_transcriber *t = &d->transcriber;
    *out = t->result;
    for (uint32_t i = 0; FV_KEEPS_PHONES(&t->transcript) && i < t->result.words; i++)
        out->words -= !t->transcript.items[i].word;
}

FV_RARE fv_status fv_get_word(const fv_decoder *d, uint32_t index, fv_word *out) {
    uint32_t phones;
    const fv_item *item = word_at(d, index, &phones);
    if (!item || !out) return FV_ERROR_ARGUMENT;
    *out = FV_VALUE(fv_word, whole_frame(d, item->start), whole_frame(d, item->end),
                    fv_spelling(&d->transcriber.vocabulary, item->word - 1), item->confidence,
                    (uint16_t)phones, item->word - 1);
    return FV_OK;
}

FV_RARE fv_status fv_get_phone(const fv_decoder *d, uint32_t word, uint32_t index, fv_phone *out) {
    uint32_t phones;
    const fv_item *item = word_at(d, word, &phones);
    if (!item || index >= phones || !out) return FV_ERROR_ARGUMENT;
    item -= phones - index;
    *out = FV_VALUE(fv_phone, whole_frame(d, item->start), whole_frame(d, item->end), item->phone);
    return FV_OK;
}

FV_RARE uint32_t fv_word_slot(const fv_decoder *d, uint32_t word, uint32_t slot) {
    uint32_t phones, slots = fv_slot_count(d);
    const fv_item *item = word_at(d, word, &phones);
    for (; item && slot < slots; slot++)
        if (fv_fills_slot(&d->transcriber.vocabulary, item->word - 1, slot)) return slot;
    return slots;
}

static size_t append(char *out, size_t capacity, size_t length, const char *text) {
    for (; *text; text++, length++)
        if (length + 1 < capacity) out[length] = *text;
    return length;
}

/* Of the items from `first` to `end`. */
static size_t write_words(const fv_decoder *d, int64_t slot, uint32_t first, uint32_t end,
                          char *out, size_t capacity) {
    const fv_transcriber *t = d ? &d->transcriber : NULL;
    size_t length = 0;
    if (!out) capacity = 0;
    for (uint32_t i = first; t && i < FV_MIN(end, t->result.words) && !t->result.rejected; i++) {
        uint32_t word = t->transcript.items[i].word;
        if (word-- == 0) continue;
        if (slot != ALL_WORDS &&
            (slot >= t->vocabulary.slots || !fv_fills_slot(&t->vocabulary, word, (uint32_t)slot)))
            continue;
        length = append(out, capacity, length, length ? " " : "");
        length = append(out, capacity, length, fv_spelling(&t->vocabulary, word));
    }
    if (capacity) out[FV_MIN(length, capacity - 1)] = '\0';
    return length;
}

FV_RARE size_t fv_text(const fv_decoder *d, char *out, size_t capacity) {
    return write_words(d, ALL_WORDS, 0, UINT32_MAX, out, capacity);
}

uint32_t fv_slot_count(const fv_decoder *d) {
    return FV_HAS_ENTITIES && d ? d->transcriber.vocabulary.slots : 0;
}

const char *fv_slot_name(const fv_decoder *d, uint32_t slot) {
    if (slot >= fv_slot_count(d)) return NULL;
    return fv_spelling(&d->transcriber.vocabulary, d->transcriber.vocabulary.words + slot);
}

FV_RARE size_t fv_slot_text(const fv_decoder *d, uint32_t slot, char *out, size_t capacity) {
    return write_words(d, slot, 0, UINT32_MAX, out, capacity);
}

FV_RARE const char *fv_nearest_intent(const fv_decoder *d) {
    if (!d) return NULL;
    fv_sentence sentence = fv_result_sentence(&d->transcriber);
    return fv_sentence_intent_name(&sentence);
}

const char *fv_intent(const fv_decoder *d) {
    return d && d->transcriber.result.rejected ? NULL : fv_nearest_intent(d);
}

FV_RARE fv_status fv_get_entity(const fv_decoder *d, uint32_t index, fv_entity *out) {
    if (!FV_HAS_ENTITIES || !d || !out) return FV_ERROR_ARGUMENT;
    fv_sentence sentence = fv_result_sentence(&d->transcriber);
    FV_TRY(fv_sentence_entity(&sentence, index, out));
    /* A fixed slot comes from the whole sentence. */
    const fv_item *item = sentence.items + (out->words ? out->first_word : 0);
    const fv_item *end = item + (out->words ? out->words : sentence.count);
    out->start = whole_frame(d, item->start);
    out->end = whole_frame(d, end[-1].end);
    out->confidence = out->words ? (uint16_t)FV_CERTAIN : d->transcriber.result.confidence;
    for (; out->words && item < end; item++)
        out->confidence = FV_MIN(out->confidence, item->confidence);
    return FV_OK;
}

FV_RARE size_t fv_entity_text(const fv_decoder *d, const fv_entity *entity, char *out,
                              size_t capacity) {
    if (!FV_HAS_ENTITIES) entity = NULL;
    uint32_t first = entity ? entity->first_word : 0;
    return write_words(d, ALL_WORDS, first, entity ? first + entity->words : 0, out, capacity);
}

#ifdef FV_HOSTED
static fv_sentence sentence_of(const fv_decoder *d, const uint32_t *words, uint32_t count) {
    return FV_VALUE(fv_sentence, &d->transcriber.vocabulary, NULL, words, count, 0, 1);
}

const char *fv_intent_of(const fv_decoder *d, const uint32_t *words, uint32_t count) {
    fv_sentence sentence = sentence_of(d, words, count);
    return fv_sentence_intent_name(&sentence);
}

fv_status fv_entity_of(const fv_decoder *d, const uint32_t *words, uint32_t count, uint32_t index,
                       fv_entity *out) {
    fv_sentence sentence = sentence_of(d, words, count);
    return fv_sentence_entity(&sentence, index, out);
}
#endif
