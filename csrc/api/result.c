/* Reads the decoder's current result. */
#include "api/decoder.h"
#include "base/place.h"

enum { ALL_WORDS = -1 };

static const fv_item *word_at(const fv_transcriber *t, uint32_t index) {
    for (uint32_t i = 0; i < t->result.words; i++)
        if (t->transcript.items[i].word && index-- == 0) return t->transcript.items + i;
    return NULL;
}

FV_RARE void fv_get_result(const fv_decoder *d, fv_result *out) {
    if (!out) return;
    memset(out, 0, sizeof *out);
    if (!d) return;
    const fv_transcriber *t = &d->transcriber;
    *out = t->result;
    for (uint32_t i = 0; i < t->result.words; i++) out->words -= !t->transcript.items[i].word;
}

FV_RARE fv_status fv_get_word(const fv_decoder *d, uint32_t index, fv_word *out) {
    if (!d || !out) return FV_ERROR_ARGUMENT;
    const fv_transcriber *t = &d->transcriber;
    const fv_item *item = word_at(t, index);
    if (!item) return FV_ERROR_ARGUMENT;
    out->end = t->search.frame - (uint32_t)((uint32_t)t->search.frame - item->end);
    out->start = out->end - (uint32_t)(item->end - item->start);
    out->text = fv_spelling(&t->vocabulary, item->word - 1);
    out->confidence = item->confidence;
    return FV_OK;
}

static size_t append(char *out, size_t capacity, size_t length, const char *text) {
    for (; *text; text++, length++)
        if (length + 1 < capacity) out[length] = *text;
    return length;
}

static size_t write_words(const fv_decoder *d, int64_t slot, char *out, size_t capacity) {
    const fv_transcriber *t = d ? &d->transcriber : NULL;
    size_t length = 0;
    if (!out) capacity = 0;
    for (uint32_t i = 0; t && i < t->result.words && !t->result.rejected; i++) {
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
    return write_words(d, ALL_WORDS, out, capacity);
}

uint32_t fv_slot_count(const fv_decoder *d) { return d ? d->transcriber.vocabulary.slots : 0; }

const char *fv_slot_name(const fv_decoder *d, uint32_t slot) {
    if (slot >= fv_slot_count(d)) return NULL;
    return fv_spelling(&d->transcriber.vocabulary, d->transcriber.vocabulary.words + slot);
}

FV_RARE size_t fv_slot_text(const fv_decoder *d, uint32_t slot, char *out, size_t capacity) {
    return write_words(d, slot, out, capacity);
}
