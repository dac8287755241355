/* A decoder's life: its arena, its tasks, and the start and end of its audio. */
#include "api/decoder.h"

/* Room for the decoder's own struct with the widest pointers, so that sizes never differ. */
#ifndef FV_FLOAT_COSTS
enum { DECODER_BYTES = 2032 };
#else
enum { DECODER_BYTES = sizeof(fv_decoder) };
#endif
typedef char decoder_fits[sizeof(fv_decoder) <= DECODER_BYTES ? 1 : -1];

FV_RARE fv_status fv_decoder_open_task(fv_decoder *d, const fv_image *task, fv_arena *arena) {
    FV_TRY(fv_transcriber_open(&d->transcriber, task, arena));
    return FV_SCORES_FIT(d) ? FV_OK : FV_ERROR_IMAGE;
}

/* The name of a task, or NULL. */
FV_RARE static const char *find_task(const fv_decoder *d, uint32_t number, fv_image *task) {
    const char *name = NULL;
    if (number >= fv_task_count(d)) return NULL;
    *task = d->model;
    for (uint32_t i = 0; i <= number; i++) name = fv_image_next_task(task);
    return name;
}

FV_RARE static fv_status open_own_task(fv_decoder *d, uint32_t number, uint64_t *used) {
    fv_image task;
    fv_arena arena = d->task_arena;
    find_task(d, number, &task);
    FV_TRY(fv_decoder_open_task(d, &task, &arena));
    *used = FV_MAX(*used, arena.used);
    return FV_OK;
}

FV_RARE fv_status fv_decoder_open(void *decoder, const fv_image *model, fv_arena *arena) {
    fv_decoder *d = (fv_decoder *)decoder;
    fv_image task = d->model = *model;
    fv_arena_take(arena, DECODER_BYTES, 1);
    FV_TRY(fv_listener_open(&d->listener, model, arena));
    d->task_arena = *arena;
    for (d->tasks = 0; fv_image_next_task(&task);) d->tasks++;
    FV_REQUIRE(d->tasks >= 1 && d->tasks <= FV_MAX_TASKS);
    for (uint32_t number = d->tasks; number-- > 0;) FV_TRY(open_own_task(d, number, &arena->used));
    return FV_OK;
}

FV_RARE size_t fv_decoder_size(const void *image, size_t image_bytes) {
    fv_decoder trial;
    return fv_place_size(fv_decoder_open, &trial, image, image_bytes);
}

FV_RARE fv_status fv_decoder_init(fv_decoder **out, void *arena, size_t arena_bytes,
                                  const void *image, size_t image_bytes) {
    if (!out) return FV_ERROR_ARGUMENT;
    *out = NULL;
    FV_TRY(fv_place(fv_decoder_open, DECODER_BYTES, arena, arena_bytes, image, image_bytes));
    fv_reset(*out = (fv_decoder *)arena);
    return FV_OK;
}

FV_RARE void fv_reset(fv_decoder *d) {
    if (!d) return;
    fv_listener_reset(&d->listener);
    fv_transcriber_reset(&d->transcriber, 0);
}

uint32_t fv_task_count(const fv_decoder *d) { return d ? d->tasks : 0; }

FV_RARE const char *fv_task_name(const fv_decoder *d, uint32_t task) {
    fv_image found;
    return find_task(d, task, &found);
}

FV_RARE fv_status fv_select_task(fv_decoder *d, uint32_t task) {
    uint64_t used = 0;
    if (task >= fv_task_count(d)) return FV_ERROR_ARGUMENT;
    uint64_t scored = d->transcriber.search.frame + d->transcriber.lookahead.held;
    FV_TRY(open_own_task(d, task, &used));
    fv_transcriber_reset(&d->transcriber, scored);
    d->listener.step_scores = NULL; /* they lay in the other task's memory */
    return FV_OK;
}

void fv_set_threshold(fv_decoder *d, uint32_t threshold) {
    if (d) d->transcriber.threshold = threshold;
}

FV_RARE fv_status fv_finish(fv_decoder *d) {
    if (!d) return FV_ERROR_ARGUMENT;
    FV_TRY(fv_decoder_flush(d));
    return fv_transcriber_finish(&d->transcriber);
}

FV_RARE void fv_partial(fv_decoder *d) {
    if (d) fv_transcriber_partial(&d->transcriber);
}
