/* Decodes a synthesised sound in each task, and compares every word, time, confidence and score
 * with those of the machine that made the export. */
#include "fixvox_model.h"

#include "selftest_sound.h"

typedef struct {
    size_t answer, letter;
    int wrong;
} tally;

static void expect(tally *t, int64_t value) {
    t->wrong |= t->answer == ANSWERS || answers[t->answer++] != value;
}

static void expect_result(tally *t, const fv_decoder *d) {
    fv_result result;
    fv_word word;
    fv_get_result(d, &result);
    if (!result.words) return;
    expect(t, result.score);
    expect(t, result.confidence);
    expect(t, result.words);
    for (uint32_t i = 0; fv_get_word(d, i, &word) == FV_OK; i++) {
        expect(t, (int64_t)word.start);
        expect(t, (int64_t)word.end);
        expect(t, word.confidence);
        for (const char *c = word.text; *c && !t->wrong; c++)
            t->wrong = spelling[t->letter++] != *c;
    }
}

static void expect_task(tally *t, fv_decoder *d, uint32_t task) {
    fv_result last;
    fv_status status = fv_select_task(d, task);
    fv_reset(d);
    fv_set_threshold(d, 0);
    fv_wake(d);
    for (size_t at = 0, used; at < SAMPLES && status >= FV_OK; at += used) {
        status = fv_feed(d, sound_at(at), PERIOD - at % PERIOD, &used);
        if (status == FV_EVENT) expect_result(t, d);
    }
    do {
        status = fv_finish(d);
        expect_result(t, d);
    } while (status == FV_EVENT);
    fv_get_result(d, &last);
    expect(t, last.score);
    t->wrong |= status != FV_OK;
}

int fv_model_selftest(void *arena, size_t arena_bytes) {
    fv_decoder *d;
    tally t = {0, 0, 0};
    if (fv_decoder_init(&d, arena, arena_bytes, fv_model, FV_MODEL_BYTES) != FV_OK) return 0;
    for (uint32_t task = 0; task < fv_task_count(d); task++) expect_task(&t, d, task);
    return !t.wrong && t.answer == ANSWERS && !spelling[t.letter];
}

#include "selftest_main.h"
