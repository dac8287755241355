/* Firmware that feeds recordings to an exported decoder, a frame at a time, and reports on it.
 *
 * Input: for each recording, four uint32 (samples, threshold or ~0, narrowband, and the frames of
 * each task's turn or 0), then the samples.
 * Output: lines of a word, hexadecimal numbers and perhaps a text; replay.py reads them. */
#include "fixvox_model.h"
#include "platform.h"

enum { GUARD_BYTES = 80, GUARD = 0xA5 }; /* aligned to FV_ALIGN, and to no more */

static FV_ALIGNED unsigned char memory[GUARD_BYTES + FV_MODEL_ARENA_BYTES + GUARD_BYTES];
static unsigned char *const arena = memory + GUARD_BYTES;
static int16_t pcm[FV_MODEL_FRAME_SAMPLES];
static uint64_t total_ticks, worst_ticks;

static void report(const char *kind, const uint64_t *numbers, int count, const char *text) {
    static char line[1024];
    size_t at = 0;
    while (*kind) line[at++] = *kind++;
    for (int i = 0; i < count; i++) {
        line[at++] = ' ';
        for (int shift = 60; shift >= 0; shift -= 4)
            line[at++] = "0123456789abcdef"[numbers[i] >> shift & 15];
    }
    line[at++] = '\t';
    while (*text && at < sizeof line - 1) line[at++] = *text++;
    line[at++] = '\n';
    platform_write(line, at);
}

static __attribute__((noinline)) void report_number(const char *kind, uint64_t number) {
    report(kind, &number, 1, "");
}

static __attribute__((noinline)) void report_result(const fv_decoder *d) {
    static char text[512];
    fv_result r;
    fv_word word;
    static fv_entity e;
    for (uint32_t i = 0; fv_get_word(d, i, &word) == FV_OK; i++) {
        report("word", (uint64_t[]){word.start, word.end, word.confidence}, 3, word.text);
        for (uint32_t slot = 0; (slot = fv_word_slot(d, i, slot)) < fv_slot_count(d); slot++)
            report("fills", NULL, 0, fv_slot_name(d, slot));
    }
    for (uint32_t slot = 0; slot < fv_slot_count(d); slot++) {
        if (!fv_slot_text(d, slot, text, sizeof text)) continue;
        report("slot", NULL, 0, fv_slot_name(d, slot));
        report("value", NULL, 0, text);
    }
    for (uint32_t i = 0; fv_get_entity(d, i, &e) == FV_OK; i++) {
        report("name", NULL, 0, e.name);
        report("entity",
               (uint64_t[]){e.start, e.end, e.confidence, e.first_word, e.words, e.kind,
                            (uint64_t)e.number, e.decimals},
               8, e.text);
    }
    if (fv_nearest_intent(d)) report("intent", NULL, 0, fv_nearest_intent(d));
    if (fv_get_wake_word(d, &word) == FV_OK)
        report("wake", (uint64_t[]){word.start, word.end, word.confidence}, 3, word.text);
    fv_get_result(d, &r);
    report("result", (uint64_t[]){(uint64_t)r.score, r.confidence, r.rejected, r.continues}, 4, "");
}

/* Inlined, so that all the stack below main is the core's. With no samples, it finishes. */
static inline __attribute__((always_inline)) int run_frame(fv_decoder *d, size_t count) {
    uint32_t ticks = 0;
    size_t at = 0, used = 0;
    fv_status status;
    do {
        platform_ticks();
        status = count ? fv_feed(d, pcm + at, count - at, &used) : fv_finish(d);
        ticks += platform_ticks();
        at += used;
        if (status == FV_EVENT || !count) report_result(d);
    } while (status == FV_EVENT);
    total_ticks += ticks;
    if (count && ticks > worst_ticks) worst_ticks = ticks;
    return status == FV_OK;
}

static int guards_intact(void) {
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (memory[i] != GUARD || memory[sizeof memory - 1 - i] != GUARD) return 0;
    return 1;
}

int main(void) {
    static uint32_t header[4];
    fv_decoder *d;
    for (size_t i = 0; i < sizeof memory; i++) memory[i] = GUARD;
    report_number("calibration", platform_ticks_per_million());
    report_number("pointer", sizeof(void *));
    report_number("arena", fv_decoder_size(fv_model, FV_MODEL_BYTES));
    platform_paint_stack();
    fv_status status =
        fv_decoder_init(&d, arena, FV_MODEL_ARENA_BYTES - 1, fv_model, FV_MODEL_BYTES);
    report_number("short", (uint64_t)status);
    platform_ticks();
    status = fv_decoder_init(&d, arena, FV_MODEL_ARENA_BYTES, fv_model, FV_MODEL_BYTES);
    report_number("init", platform_ticks());
    report_number("status", (uint64_t)status);
    while (status == FV_OK && platform_read(header, sizeof header)) {
        uint32_t frames = 0;
        fv_select_task(d, 0);
        fv_reset(d);
        if (header[1] != UINT32_MAX) fv_set_threshold(d, header[1]);
        if (header[2]) fv_set_narrowband(d);
        for (uint32_t left = header[0], count; left; left -= count) {
            count = left < FV_MODEL_FRAME_SAMPLES ? left : FV_MODEL_FRAME_SAMPLES;
            if (!platform_read(pcm, count * sizeof *pcm) || !run_frame(d, count)) return 1;
            if (header[3] && count == FV_MODEL_FRAME_SAMPLES && ++frames % header[3] == 0)
                fv_select_task(d, frames / header[3] % fv_task_count(d));
        }
        report_number("finish", 0);
        if (!run_frame(d, 0)) return 1;
        report_number("end", 0);
    }
    report_number("stack", platform_stack_used());
    report_number("total", total_ticks);
    report_number("worst", worst_ticks);
    report_number("guards", (uint64_t)guards_intact());
    return 0;
}
