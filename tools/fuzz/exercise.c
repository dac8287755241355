#define _POSIX_C_SOURCE 200112L
#include "exercise.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_SPREAD_BYTES = 1 << 26, MOST_SLOTS_READ = 16, EXIT_BYTES = 1 << 20, MOST_LINKS = 500 };

/* Aligned to FV_ALIGN and no further, which is all that the core may count on. */
static uint8_t *allocate(size_t bytes, uint8_t fill) {
    void *memory = NULL;
    if (posix_memalign(&memory, FV_ALIGN, bytes)) abort();
    return memset(memory, fill, bytes);
}

static fv_section *sections_of(const fv_image_header *header) { return (fv_section *)(header + 1); }

static size_t past_gap(size_t offset) { return (offset + FV_ARENA_GAPS + 7) / 8 * 8; }

static fv_image_header *spread(const fv_image_header *tight) {
    size_t front = sizeof *tight + tight->sections * sizeof(fv_section), size = front;
    for (uint32_t i = 0; i < tight->sections; i++)
        size = past_gap(size) + sections_of(tight)[i].bytes;
    if (size > MOST_SPREAD_BYTES) return NULL;
    uint8_t *bytes = allocate(size, 0);
    fv_image_header *wide = memcpy(bytes, tight, front);
    ASAN_POISON_MEMORY_REGION(bytes + front, size - front);
    for (fv_section *s = sections_of(wide); s < sections_of(wide) + wide->sections; s++) {
        front = past_gap(front);
        ASAN_UNPOISON_MEMORY_REGION(bytes + front, s->bytes);
        memcpy(bytes + front, (const uint8_t *)tight + s->offset, s->bytes);
        s->offset = (uint32_t)front;
        front += s->bytes;
    }
    return wide;
}

fv_status open_spread_image(fv_image *image, const uint8_t *data, size_t size) {
    fv_image_header *header = memcpy(allocate(size, 0), data, size);
    if (size >= sizeof *header && header->bytes >= sizeof *header && header->bytes <= size)
        fv_image_checksum(header, header->checksum);
    fv_status status = fv_image_open(image, header, size);
    if (status == FV_OK && !(image->header = spread(header))) status = FV_ERROR_IMAGE;
    free(header);
    return status;
}

void close_spread_image(fv_image *image) { free((void *)image->header); }

uint64_t arena_bytes_for(const fv_image *image) {
    uint64_t bytes;
    fv_decoder *none;
    return fv_decoder_create(&none, NULL, &bytes, image->header, image->isa) == FV_OK ? bytes : 0;
}

fv_decoder *new_decoder(const fv_image *image, uint8_t garbage) {
    uint64_t bytes = arena_bytes_for(image), used;
    fv_decoder *d;
    assert(fv_decoder_create(&d, allocate(bytes, garbage), &used, image->header, image->isa) ==
           FV_OK);
    assert(used == bytes);
    return d;
}

static void read_phones_and_slots(const fv_decoder *d, uint32_t index, const fv_word *word,
                                  FILE *log) {
    fv_phone phone;
    uint32_t phones = 0;
    for (; fv_get_phone(d, index, phones, &phone) == FV_OK; phones++) {
        assert(phone.start <= phone.end && phone.end <= word->end);
        if (log)
            fprintf(log, "phone %" PRIu32 " %" PRIu64 " %" PRIu64 "\n", phone.number, phone.start,
                    phone.end);
    }
    assert(phones == word->phones && fv_word_slot(d, index, 0) <= fv_slot_count(d));
}

static void read_meaning(const fv_decoder *d, uint32_t words, FILE *log) {
    fv_entity entity;
    char text[24];
    const char *intent = fv_nearest_intent(d);
    assert(!intent || strlen(intent) < MOST_SPREAD_BYTES);
    if (log && intent) fprintf(log, "intent %s\n", intent);
    for (uint32_t i = 0; i < MOST_SLOTS_READ && fv_get_entity(d, i, &entity) == FV_OK; i++) {
        assert(entity.first_word + entity.words <= words && entity.confidence <= FV_CERTAIN);
        assert(strlen(entity.name) < MOST_SPREAD_BYTES && strlen(entity.text) < MOST_SPREAD_BYTES);
        assert(fv_entity_text(d, &entity, text, sizeof text) >= strlen(text));
        if (log)
            fprintf(log, "entity %s %" PRId64 " %s\n", entity.name, entity.number, entity.text);
    }
}

static void read_result(const fv_decoder *d, FILE *log) {
    fv_result result;
    fv_word word;
    char text[24];
    uint32_t words = 0;
    fv_get_result(d, &result);
    assert(fv_text(d, text, sizeof text) == fv_text(d, NULL, 0) && strlen(text) < sizeof text);
    for (; fv_get_word(d, words, &word) == FV_OK; words++) {
        assert(strlen(word.text) < MOST_SPREAD_BYTES && word.confidence <= FV_CERTAIN);
        assert(word.start <= word.end && word.end <= d->transcriber.search.frame);
        read_phones_and_slots(d, words, &word, log);
        if (log)
            fprintf(log, "word %s %" PRIu64 " %" PRIu64 " %d\n", word.text, word.start, word.end,
                    word.confidence);
    }
    assert(words == result.words && result.confidence <= FV_CERTAIN);
    for (uint32_t slot = 0; slot < FV_MIN(fv_slot_count(d), MOST_SLOTS_READ); slot++) {
        assert(strlen(fv_slot_name(d, slot)) < MOST_SPREAD_BYTES);
        assert(fv_slot_text(d, slot, text, sizeof text) >= strlen(text));
    }
    read_meaning(d, words, log);
    if (log)
        fprintf(log, "result %" PRId64 " %d %d %d\n", result.score, result.confidence,
                result.rejected, result.continues);
}

/* Of the last utterance. */
static void read_lattice(fv_decoder *d) {
    fv_link links[MOST_LINKS];
    for (size_t i = fv_get_links(d, 1000, 50, links, MOST_LINKS); i-- > 0;)
        assert(links[i].source < links[i].target && links[i].slack <= 1000);
}

static int had_event(const fv_decoder *d, fv_status status, FILE *log) {
    assert(status == FV_OK || status == FV_EVENT);
    if (status == FV_EVENT) read_result(d, log);
    return status == FV_EVENT;
}

static void finish(fv_decoder *d, FILE *log) {
    while (had_event(d, fv_finish(d), log)) continue;
    read_result(d, log);
}

void feed_live(fv_decoder *d, const int16_t *pcm, size_t count, size_t chunk, FILE *log) {
    for (size_t at = 0, used; at < count; at += used) {
        had_event(d, fv_feed(d, pcm + at, FV_MIN(chunk, count - at), &used), log);
        fv_partial(d);
        read_result(d, NULL);
    }
}

void decode_live(fv_decoder *d, const int16_t *pcm, size_t count, size_t chunk, FILE *log) {
    feed_live(d, pcm, count, chunk, log);
    finish(d, log);
}

void decode_whole(fv_decoder *d, const int16_t *pcm, size_t count, FILE *log) {
    size_t room = count / fv_frame_samples(d) + 1, width = fv_frame_values(d), used;
    int16_t *rows = malloc(room * width * sizeof *rows);
    size_t frames = fv_analyse(d, pcm, count, rows);
    fv_hold_utterance(d);
    uint8_t *exits = allocate(EXIT_BYTES, 0xA5);
    fv_keep_exits(d, exits, EXIT_BYTES);
    for (size_t at = 0, surveyed = 0; at < frames; at += used) {
        if (at == surveyed) surveyed += fv_survey(d, rows + at * width, frames - at);
        assert(at < surveyed && surveyed <= frames);
        while (had_event(d, fv_feed_frames(d, rows + at * width, surveyed - at, &used), log))
            at += used;
    }
    finish(d, log);
    read_lattice(d);
    fv_reset(d);
    free(exits);
    free(rows);
}
