/* The calls of host.h that need no model. */
#include "api/host.h"

#include "api/decoder.h"
#include "search/lattice.h"

#ifdef FV_HOSTED
fv_status fv_image_verify(const void *image, size_t image_bytes) {
    fv_image model;
    return fv_image_open(&model, image, image_bytes);
}

void fv_image_seal(fv_image_header *header) { fv_image_checksum(header, header->checksum); }

int fv_cpu_runs(fv_isa isa) { return fv_isa_available(isa); }

fv_status fv_decoder_create(fv_decoder **out, void *arena, uint64_t *arena_bytes, const void *image,
                            fv_isa isa) {
    fv_decoder trial;
    fv_image model = fv_image_model((const fv_image_header *)image, isa);
    fv_arena carver = FV_ARENA_AT(arena);
    FV_TRY(fv_decoder_open(arena ? arena : &trial, &model, &carver));
    *arena_bytes = carver.used;
    fv_reset(*out = (fv_decoder *)arena);
    return FV_OK;
}

fv_status fv_adopt_task(fv_decoder *d, void *arena, uint64_t *arena_bytes, const void *image) {
    fv_decoder trial = *d;
    fv_image task = fv_image_model((const fv_image_header *)image, d->model.isa);
    fv_arena carver = FV_ARENA_AT(arena);
    FV_REQUIRE(fv_image_next_task(&task));
    FV_TRY(fv_decoder_open_task(arena ? d : &trial, &task, &carver));
    *arena_bytes = carver.used;
    return FV_OK;
}

void fv_hold_utterance(fv_decoder *d) {
    d->transcriber.held = d->transcriber.params->mode == FV_TRANSCRIBE;
}

void fv_hold_last_frames(fv_decoder *d) { fv_transcriber_hold(&d->transcriber); }

fv_status fv_feed_scores(fv_decoder *d, const fv_cost *scores, size_t count, size_t *used) {
    fv_transcriber *t = &d->transcriber;
    const fv_rows *rows;
    for (*used = 0;; ++*used, scores += t->lookahead.columns + 1) {
        FV_TRY(fv_transcriber_run(t));
        if (*used == count) return FV_OK;
        if (t->ended) return FV_ERROR_ARGUMENT;
        memcpy(fv_transcriber_expect(t, &rows), scores, t->lookahead.columns * sizeof *scores);
        fv_lookahead_push(&t->lookahead,
                          (int8_t)(scores[t->lookahead.columns] - FV_PRESENCE_REACH));
    }
}

enum { LOG_BYTES = 64 }; /* before the exits */

void fv_keep_exits(fv_decoder *d, void *memory, size_t bytes) {
    fv_exit_log *log = (fv_exit_log *)memory;
    fv_exit_log_open(log, (fv_exit *)((char *)memory + LOG_BYTES),
                     (bytes - LOG_BYTES) / sizeof(fv_exit));
    d->transcriber.search.observer = &log->observer;
}

size_t fv_exit_bytes(const fv_decoder *d) {
    const fv_exit_log *log = (const fv_exit_log *)d->transcriber.search.observer;
    return log ? LOG_BYTES + log->count * sizeof(fv_exit) : 0;
}

typedef struct {
    const fv_exit_log *log;
    fv_link *links;
    size_t count, capacity;
} link_list;

static int add_link(void *taker, const fv_exit *from, const fv_exit *to, int32_t cost,
                    int32_t language, int32_t slack) {
    link_list *list = (link_list *)taker;
    const fv_exit *exits = list->log->exits;
    if (list->count == list->capacity) return 0;
    list->links[list->count++] =
        FV_VALUE(fv_link, (uint32_t)(from - exits),
                 to ? (uint32_t)(to - exits) : (uint32_t)list->log->count, from->own.frame,
                 (to ? to : from)->own.frame, to ? to->own.label : 0, cost, language, slack);
    return 1;
}

size_t fv_get_links(fv_decoder *d, int32_t beam, int32_t misfit, fv_link *links, size_t capacity) {
    const fv_transcriber *t = &d->transcriber;
    fv_exit_log *log = (fv_exit_log *)t->search.observer;
    fv_outcome outcome = {(int64_t)t->opening_cost, (int64_t)t->opening_cost + t->result.score,
                          t->transcript.last, t->complete};
    link_list list = {log, links, 0, capacity};
    if (!log) return 0;
    return fv_find_links(log, &t->search, &outcome, beam, misfit, add_link, &list) ? list.count : 0;
}

const char *fv_vocabulary_word(const fv_decoder *d, uint32_t word) {
    const fv_vocabulary *vocabulary = &d->transcriber.vocabulary;
    return word < vocabulary->words ? fv_spelling(vocabulary, word) : NULL;
}
#endif
