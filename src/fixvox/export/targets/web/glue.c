/* What fixvox.js calls. Results go back through calls, so that it need know no struct's layout. */
#include "fixvox.c"

#define IMPORT(name) __attribute__((import_module("reader"), import_name(#name))) void name
#define EXPORT(type, name) __attribute__((export_name(#name))) type web_##name

enum { NARROWBAND_BELOW_HZ = /* GENERATED */ };

/* Each of these is one instruction. */
void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }
void *memmove(void *to, const void *from, size_t n) { return __builtin_memmove(to, from, n); }

/* Doubles, which hold 53 bits, where JavaScript would get a BigInt. */
IMPORT(on_word)(uint32_t number, const char *text, double start, double end, double confidence);
IMPORT(on_entity)(const char *name, uint32_t first, uint32_t words, int kind, const char *text,
                  double number, int decimals);
IMPORT(on_result)(double score, double confidence, int rejected, int continues, int woken);

static double share(uint32_t confidence) { return (double)confidence / FV_CERTAIN; }

static double seconds(const fv_decoder *d, uint64_t frames) {
    return (double)frames * fv_frame_samples(d) / fv_sample_rate(d);
}

EXPORT(size_t, size)(const void *image, size_t bytes) { return fv_decoder_size(image, bytes); }

EXPORT(fv_decoder *, open)(void *arena, size_t arena_bytes, const void *image, size_t bytes) {
    fv_decoder *d;
    fv_decoder_init(&d, arena, arena_bytes, image, bytes);
    return d;
}

EXPORT(void, reset)(fv_decoder *d, uint32_t source_rate) {
    fv_reset(d);
    if (source_rate < NARROWBAND_BELOW_HZ) fv_set_narrowband(d);
}

EXPORT(uint32_t, sample_rate)(const fv_decoder *d) { return fv_sample_rate(d); }
EXPORT(const char *, task_name)(const fv_decoder *d, uint32_t task) {
    return fv_task_name(d, task);
}
EXPORT(int, is_awake)(const fv_decoder *d) { return fv_is_awake(d); }
EXPORT(void, wake)(fv_decoder *d) { fv_wake(d); }
EXPORT(void, select_task)(fv_decoder *d, uint32_t task) { fv_select_task(d, task); }

EXPORT(void, set_threshold)(fv_decoder *d, double threshold) {
    fv_set_threshold(d, (uint32_t)__builtin_rint(threshold * FV_CERTAIN));
}

static void report_word(const fv_decoder *d, const fv_word *word) {
    on_word(word->number, word->text, seconds(d, word->start), seconds(d, word->end),
            share(word->confidence));
}

/* A wake phrase comes as one more word, after the others. */
static void report(const fv_decoder *d) {
    fv_result result;
    fv_word word;
    fv_get_result(d, &result);
    for (uint32_t i = 0; fv_get_word(d, i, &word) == FV_OK; i++) report_word(d, &word);
    int woken = (result.words || result.rejected) && fv_get_wake_word(d, &word) == FV_OK;
    if (woken) report_word(d, &word);
    on_result((double)result.score, share(result.confidence), result.rejected, result.continues,
              woken);
}

/* Reports the entities and returns the intent of a whole sentence, which may span many results. */
EXPORT(const char *, meaning)(const fv_decoder *d, const uint32_t *numbers, uint32_t count) {
    fv_sentence sentence = {&d->transcriber.vocabulary, NULL, numbers, count, 0, 1};
    fv_entity e;
    for (uint32_t i = 0; fv_sentence_entity(&sentence, i, &e) == FV_OK; i++)
        on_entity(e.name, e.first_word, e.words, e.kind, e.text, (double)e.number, e.decimals);
    return fv_sentence_intent_name(&sentence);
}

EXPORT(void, feed)(fv_decoder *d, const int16_t *pcm, size_t count) {
    for (size_t used; fv_feed(d, pcm, count, &used) == FV_EVENT; pcm += used, count -= used)
        report(d);
}

EXPORT(void, partial)(fv_decoder *d) {
    fv_partial(d);
    report(d);
}

EXPORT(void, finish)(fv_decoder *d) {
    while (fv_finish(d) == FV_EVENT) report(d);
    report(d);
}
