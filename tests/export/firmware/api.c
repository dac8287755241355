/* The public API's edge cases. It links an image with slots (fv_model) and a wake word's
 * (wake_model), and one with both (several_model). It reads bare samples that hold the wake word
 * and then an order. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixvox_model.h"
#include "several_model.h"
#include "wake_model.h"

enum { MOST_SAMPLES = 200000, LOG_BYTES = 4096 };

static int16_t pcm[MOST_SAMPLES];
static size_t samples;

/* On the heap and of the exact size, so that a sanitiser sees any access outside. */
static unsigned char *garbage(size_t bytes, int fill) { return memset(malloc(bytes), fill, bytes); }

static fv_decoder *decoder_in(unsigned char *arena) {
    fv_decoder *d;
    assert(fv_decoder_init(&d, arena, FV_MODEL_ARENA_BYTES, fv_model, FV_MODEL_BYTES) == FV_OK);
    return d;
}

static void refuses(fv_status expected, void *arena, size_t size, const void *image, size_t bytes) {
    fv_decoder *d = (fv_decoder *)pcm;
    assert(fv_decoder_init(&d, arena, size, image, bytes) == expected && d == NULL);
}

static void check_arenas(void) {
    unsigned char *arena = garbage(FV_MODEL_ARENA_BYTES + FV_ALIGN, 1);
    assert(fv_decoder_size(fv_model, sizeof fv_model) == FV_MODEL_ARENA_BYTES);
    assert(fv_decoder_init(NULL, arena, FV_MODEL_ARENA_BYTES, fv_model, FV_MODEL_BYTES) ==
           FV_ERROR_ARGUMENT);
    refuses(FV_ERROR_ARGUMENT, NULL, FV_MODEL_ARENA_BYTES, fv_model, FV_MODEL_BYTES);
    for (int off = 1; off < FV_ALIGN; off++)
        refuses(FV_ERROR_ALIGNMENT, arena + off, FV_MODEL_ARENA_BYTES, fv_model, FV_MODEL_BYTES);
    free(arena);
    for (size_t size = FV_MODEL_ARENA_BYTES - 1; size; size = size * 3 / 4) {
        refuses(FV_ERROR_ARENA, arena = garbage(size, 1), size, fv_model, FV_MODEL_BYTES);
        free(arena);
    }
}

static void refuses_image(fv_status expected, const void *image, size_t bytes) {
    static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];
    refuses(expected, arena, sizeof arena, image, bytes);
    assert(!fv_decoder_size(image, bytes));
    assert(!fv_mfcc_size(image, bytes) && !fv_acoustic_size(image, bytes));
}

static void check_images(void) {
    unsigned char *copy = garbage(FV_MODEL_BYTES + FV_ALIGN, 0);
    refuses_image(FV_ERROR_ARGUMENT, NULL, FV_MODEL_BYTES);
    refuses_image(FV_ERROR_IMAGE, copy, FV_MODEL_BYTES);
    refuses_image(FV_ERROR_IMAGE, fv_model, 0);
    refuses_image(FV_ERROR_IMAGE, fv_model, FV_MODEL_BYTES - 1);
    refuses_image(FV_ERROR_ALIGNMENT, memcpy(copy + 8, fv_model, FV_MODEL_BYTES), FV_MODEL_BYTES);
    memcpy(copy, fv_model, FV_MODEL_BYTES);
    assert(fv_decoder_size(copy, FV_MODEL_BYTES + FV_ALIGN) == FV_MODEL_ARENA_BYTES);
    copy[FV_MODEL_BYTES / 2] ^= 1;
    refuses_image(FV_ERROR_CHECKSUM, copy, FV_MODEL_BYTES);
    copy[4] ^= 64;
    refuses_image(FV_ERROR_VERSION, copy, FV_MODEL_BYTES);
    free(copy);
}

static void check_empty(fv_decoder *d) {
    char text[4] = "old";
    fv_result result;
    fv_word word;
    fv_get_result(d, NULL);
    fv_get_result(d, &result);
    assert(!result.words && !result.rejected && fv_get_word(d, 0, &word) == FV_ERROR_ARGUMENT);
    assert(fv_text(d, text, sizeof text) == 0 && !*text && fv_slot_text(d, 0, NULL, 0) == 0);
    assert(fv_word_slot(d, 0, 0) == fv_slot_count(d));
    assert(!fv_slot_name(d, fv_slot_count(d)) && !fv_slot_name(d, UINT32_MAX));
}

static void check_no_decoder(void) {
    size_t used = 1;
    fv_reset(NULL), fv_set_threshold(NULL, 0), fv_set_narrowband(NULL), fv_partial(NULL);
    assert(fv_feed(NULL, pcm, 1, &used) == FV_ERROR_ARGUMENT && used == 0);
    assert(fv_finish(NULL) == FV_ERROR_ARGUMENT && !fv_sample_rate(NULL));
    assert(!fv_frame_samples(NULL) && !fv_mfcc_count(NULL) && !fv_acoustic_score(NULL, NULL));
    assert(!fv_task_count(NULL) && !fv_task_name(NULL, 0));
    assert(fv_select_task(NULL, 0) == FV_ERROR_ARGUMENT);
    fv_mfcc_set_narrowband(NULL);
    check_empty(NULL);
}

static void check_no_audio(fv_decoder *d) {
    size_t used = 1;
    check_empty(d);
    fv_partial(d);
    assert(fv_feed(d, pcm, 1, NULL) == FV_ERROR_ARGUMENT);
    assert(fv_feed(d, NULL, 1, &used) == FV_ERROR_ARGUMENT);
    assert(fv_feed(d, NULL, 0, &used) == FV_OK && used == 0);
    assert(fv_finish(d) == FV_OK && fv_finish(d) == FV_OK);
    assert(fv_feed(d, pcm, 1, &used) == FV_ERROR_ARGUMENT && used == 0);
    check_empty(d);
}

static void check_text_as_snprintf(const fv_decoder *d) {
    char whole[256], expected[256];
    size_t length = fv_text(d, whole, sizeof whole);
    assert(length == strlen(whole) && fv_text(d, NULL, 0) == length);
    for (size_t capacity = 1; capacity <= length + 2; capacity++) {
        char *part = (char *)garbage(capacity, '?');
        snprintf(expected, capacity, "%s", whole);
        assert(fv_text(d, part, capacity) == length && strcmp(part, expected) == 0);
        free(part);
    }
    assert(fv_slot_text(d, UINT32_MAX, whole, sizeof whole) == 0);
}

/* A slot's text is the words that name it as theirs. */
static void check_word_slots(const fv_decoder *d) {
    fv_word word;
    fv_phone phone;
    for (uint32_t slot = 0; fv_text(d, NULL, 0) && slot < fv_slot_count(d); slot++) {
        char text[256], joined[256] = "";
        for (uint32_t i = 0; fv_get_word(d, i, &word) == FV_OK; i++) {
            assert(!word.phones && fv_get_phone(d, i, 0, &phone) == FV_ERROR_ARGUMENT);
            assert(fv_word_slot(d, i, slot) >= slot);
            assert(fv_word_slot(d, i, UINT32_MAX) == fv_slot_count(d));
            if (fv_word_slot(d, i, slot) == slot)
                strcat(strcat(joined, *joined ? " " : ""), word.text);
        }
        fv_slot_text(d, slot, text, sizeof text);
        assert(strcmp(text, joined) == 0);
    }
}

static void note_result(const fv_decoder *d, char *log) {
    fv_result result;
    fv_word word;
    check_text_as_snprintf(d);
    check_word_slots(d);
    fv_get_result(d, &result);
    for (uint32_t i = 0; i < result.words; i++) {
        assert(fv_get_word(d, i, &word) == FV_OK);
        sprintf(log + strlen(log), "%s %d-%d ", word.text, (int)word.start, (int)word.end);
    }
    assert(fv_get_word(d, result.words, &word) == FV_ERROR_ARGUMENT);
    sprintf(log + strlen(log), "(%d %d) ", (int)result.score, result.confidence);
}

static void decode(fv_decoder *d, size_t chunk, int peek, char *log) {
    fv_status status;
    *log = '\0';
    for (size_t at = 0, used; at < samples; at += used) {
        status = fv_feed(d, pcm + at, chunk < samples - at ? chunk : samples - at, &used);
        assert(status == FV_OK || status == FV_EVENT);
        if (status == FV_EVENT) note_result(d, log);
        if (peek) fv_partial(d);
    }
    do {
        status = fv_finish(d);
        note_result(d, log);
    } while (status == FV_EVENT);
}

static void check_same_results(const char *expected) {
    static const size_t chunks[] = {1, 159, 161, 4097};
    char log[LOG_BYTES];
    for (int i = 0; i < 4; i++) {
        size_t used;
        unsigned char *arena = garbage(FV_MODEL_ARENA_BYTES, 85 * i);
        fv_decoder *d = decoder_in(arena);
        if (i % 2) { /* a reset in mid-speech leaves nothing behind */
            fv_set_narrowband(d);
            fv_set_threshold(d, FV_CERTAIN);
            fv_feed(d, pcm, samples * 3 / 4, &used);
            fv_reset(d);
        }
        decode(d, chunks[i], i >= 2, log);
        assert(strcmp(log, expected) == 0);
        free(arena);
    }
}

/* Feeds from sample `at` until a result is accepted, and leaves it pending. */
static size_t hear(fv_decoder *d, size_t at, const char *expected) {
    char text[256] = "";
    for (size_t used; !*text; at += used) {
        assert(fv_feed(d, pcm + at, samples - at, &used) == FV_EVENT);
        fv_text(d, text, sizeof text);
    }
    assert(strstr(text, expected));
    return at;
}

static void check_tasks(void) {
    unsigned char *arena = garbage(SEVERAL_MODEL_ARENA_BYTES, 255);
    fv_decoder *d;
    fv_word word;
    size_t used;
    assert(
        !fv_decoder_init(&d, arena, SEVERAL_MODEL_ARENA_BYTES, several_model, SEVERAL_MODEL_BYTES));
    assert(fv_task_count(d) == 3 && !fv_task_name(d, 3) && !fv_task_name(d, UINT32_MAX));
    assert(strcmp(fv_task_name(d, SEVERAL_MODEL_TASK_ORDER), "order") == 0);

    size_t woken = hear(d, 0, "smart mirror");
    assert(fv_select_task(d, 3) == FV_ERROR_ARGUMENT);
    assert(fv_select_task(d, UINT32_MAX) == FV_ERROR_ARGUMENT);
    assert(fv_text(d, NULL, 0) == strlen("smart mirror")); /* a refusal changes nothing */
    assert(fv_select_task(d, SEVERAL_MODEL_TASK_ORDER) == FV_OK);
    check_empty(d);
    hear(d, woken, "coffee");
    assert(fv_get_word(d, 0, &word) == FV_OK && word.start * fv_frame_samples(d) > woken);

    while (fv_finish(d) == FV_EVENT) continue;
    assert(fv_select_task(d, SEVERAL_MODEL_TASK_WAKE) == FV_OK);
    assert(fv_feed(d, pcm, 1, &used) == FV_ERROR_ARGUMENT && fv_finish(d) == FV_OK);
    check_empty(d);
    fv_reset(d);
    assert(hear(d, 0, "smart mirror") == woken);
    free(arena);
}

static void print_stages(void) {
    static const uint32_t senones[] = FV_MODEL_SENONES;
    unsigned char *one = garbage(FV_MODEL_MFCC_ARENA_BYTES, 255);
    unsigned char *two = garbage(FV_MODEL_ACOUSTIC_ARENA_BYTES, 255);
    int16_t cepstrum[FV_MODEL_CEPSTRA];
    size_t frames = 0, used;
    uint64_t total = 0;
    fv_mfcc *m;
    fv_acoustic *a;
    assert(fv_mfcc_init(&m, one, FV_MODEL_MFCC_ARENA_BYTES - 1, fv_model, FV_MODEL_BYTES));
    assert(!fv_mfcc_init(&m, one, FV_MODEL_MFCC_ARENA_BYTES, fv_model, FV_MODEL_BYTES));
    assert(fv_acoustic_init(&a, two, FV_MODEL_ACOUSTIC_ARENA_BYTES - 1, fv_model, FV_MODEL_BYTES));
    assert(!fv_acoustic_init(&a, two, FV_MODEL_ACOUSTIC_ARENA_BYTES, fv_model, FV_MODEL_BYTES));
    assert(fv_mfcc_count(m) == FV_MODEL_CEPSTRA && !fv_mfcc_step(m, FV_MODEL_CEPSTRA));
    assert(fv_acoustic_columns(a) == sizeof senones / sizeof *senones + 2);
    for (size_t at = 0;; at += used) {
        fv_status status = at < samples ? fv_mfcc_feed(m, pcm + at, samples - at, &used, cepstrum)
                                        : fv_mfcc_finish(m, cepstrum);
        if (status != FV_EVENT && at < samples) continue;
        const uint16_t *costs = fv_acoustic_score(a, status == FV_EVENT ? cepstrum : NULL);
        if (!costs && status != FV_EVENT) break;
        frames += costs != NULL;
        for (uint32_t i = 0; costs && i < fv_acoustic_columns(a); i++) total += costs[i] * frames;
        if (at >= samples) used = 0;
    }
    printf("%zu %llu %u\n", frames, (unsigned long long)total, (unsigned)fv_mfcc_step(m, 1));
    free(one);
    free(two);
}

int main(void) {
    size_t larger = FV_MODEL_ARENA_BYTES > WAKE_MODEL_ARENA_BYTES ? FV_MODEL_ARENA_BYTES
                                                                  : WAKE_MODEL_ARENA_BYTES;
    unsigned char *shared = garbage(larger, 0);
    char log[LOG_BYTES];
    fv_decoder *d;
    samples = fread(pcm, sizeof *pcm, MOST_SAMPLES, stdin);
    check_arenas();
    check_images();
    check_no_decoder();
    check_tasks();
    check_no_audio(decoder_in(shared));

    assert(fv_decoder_init(&d, shared, larger, wake_model, WAKE_MODEL_BYTES) == FV_OK);
    decode(d, samples, 0, log);
    puts(log);
    decode(decoder_in(shared), samples, 0, log);
    puts(log);
    check_same_results(log);
    print_stages();
    free(shared);
    return 0;
}
