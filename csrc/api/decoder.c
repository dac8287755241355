/* A decoder's life: its arena, its tasks, and the start and end of its audio. */
#include "api/decoder.h"

/* Room for the decoder's own struct with every part, so that only the pointers' width matters. */
#ifndef FV_FLOAT_COSTS
enum { DECODER_BYTES = 1416 + FV_WIDENING };
#else
enum { DECODER_BYTES = sizeof(fv_decoder) };
#endif
typedef char decoder_fits[sizeof(fv_decoder) <= DECODER_BYTES ? 1 : -1];

FV_RARE fv_status fv_decoder_open_task(fv_decoder *d, const fv_image *task, fv_arena *arena) {
    FV_TRY(fv_transcriber_open(&d->transcriber, task, arena));
    return FV_SCORES_FIT(d) ? FV_OK : FV_ERROR_IMAGE;
}

FV_RARE static const char *find_task(const fv_decoder *d, uint32_t number, fv_image *task) {
    const char *name = NULL;
    *task = d->model;
    for (uint32_t i = 0; i <= number; i++) name = fv_image_next_task(task);
    return name;
}

FV_RARE fv_status fv_decoder_open(void *decoder, const fv_image *model, fv_arena *arena) {
    fv_decoder *d = (fv_decoder *)decoder;
    fv_image task = d->model = *model;
    fv_arena_take(arena, DECODER_BYTES, 1);
    FV_TRY(fv_listener_open(&d->listener, model, arena));
    d->wake = FV_ARRAY(model, "wake", fv_wake_params, 1);
    if (FV_WAKES(d) != (d->wake != NULL)) return FV_ERROR_UNSUPPORTED;
    for (d->tasks = 0; fv_image_next_task(&task);) d->tasks++;
    d->tasks -= FV_WAKES(d);
    FV_REQUIRE(d->tasks >= 1 && d->tasks <= FV_MAX_TASKS);
    FV_TRY(FV_IF_WAKES(d, fv_waker_open(d, &task, arena), FV_OK));
    d->task_arena = *arena;
    for (uint32_t number = d->tasks; number-- > 0;) {
        fv_arena own = d->task_arena;
        find_task(d, number, &task);
        FV_TRY(fv_decoder_open_task(d, &task, &own));
        arena->used = FV_MAX(arena->used, own.used);
    }
    d->arena_bytes = arena->used;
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
    (*out)->arena_bytes = arena_bytes;
    return FV_OK;
}

FV_RARE void fv_reset(fv_decoder *d) {
    if (!d) return;
    fv_listener_reset(&d->listener);
    fv_transcriber_reset(&d->transcriber, 0);
    FV_IF_WAKES(d, fv_waker_reset(d), (void)0);
}

uint32_t fv_task_count(const fv_decoder *d) { return d ? d->tasks : 0; }

FV_RARE const char *fv_task_name(const fv_decoder *d, uint32_t task) {
    fv_image found;
    return task < fv_task_count(d) ? find_task(d, task, &found) : NULL;
}

/* Of a task that is known to be sound. */
FV_RARE static fv_status change_task(fv_decoder *d, const fv_image *task) {
    uint64_t scored = d->transcriber.search.frame + d->transcriber.lookahead.held;
    fv_arena arena = d->task_arena;
    fv_decoder_open_task(d, task, &arena);
    fv_transcriber_reset(&d->transcriber, scored);
    d->listener.step_scores = NULL; /* they lay in the other task's memory */
    return FV_OK;
}

FV_RARE fv_status fv_select_task(fv_decoder *d, uint32_t task) {
    fv_image found;
    if (task >= fv_task_count(d)) return FV_ERROR_ARGUMENT;
    find_task(d, task, &found);
    return change_task(d, &found);
}

/* Checks a task of another image, and measures it, away from the decoder. */
FV_RARE static fv_status try_task(const fv_decoder *d, const void *bytes, size_t size,
                                  fv_image *task, fv_arena *needed) {
    fv_transcriber trial;
#ifdef FV_OMIT_LOADING
    if (d) return FV_ERROR_UNSUPPORTED;
#endif
    if (!d) return FV_ERROR_ARGUMENT;
    FV_TRY(fv_image_open(task, bytes, size));
    const uint8_t *ours = FV_ARRAY(&d->model, "mdid", uint8_t, FV_MODEL_ID_BYTES);
    const uint8_t *theirs = FV_ARRAY(task, "mdid", uint8_t, FV_MODEL_ID_BYTES);
    for (unsigned i = 0; i < FV_MODEL_ID_BYTES; i++)
        if (!ours || !theirs || ours[i] != theirs[i]) return FV_ERROR_MODEL;
    FV_REQUIRE(fv_image_next_task(task));
    task->isa = d->model.isa;
    *needed = d->task_arena;
    needed->base = NULL;
    FV_TRY(fv_transcriber_open(&trial, task, needed));
    FV_REQUIRE(trial.lookahead.columns == d->transcriber.lookahead.columns);
    return FV_OK;
}

FV_RARE size_t fv_task_size(const fv_decoder *d, const void *task, size_t task_bytes) {
    fv_image found;
    fv_arena needed;
    if (try_task(d, task, task_bytes, &found, &needed) != FV_OK) return 0;
    return needed.used == (size_t)needed.used ? (size_t)needed.used : 0;
}

FV_RARE fv_status fv_load_task(fv_decoder *d, const void *task, size_t task_bytes) {
    fv_image found;
    fv_arena needed;
    FV_TRY(try_task(d, task, task_bytes, &found, &needed));
    return needed.used > d->arena_bytes ? FV_ERROR_ARENA : change_task(d, &found);
}

void fv_set_threshold(fv_decoder *d, uint32_t threshold) {
    if (d) d->transcriber.threshold = threshold;
}

FV_RARE fv_status fv_finish(fv_decoder *d) {
    if (!d) return FV_ERROR_ARGUMENT;
    FV_TRY(fv_decoder_flush(d));
    return FV_SLEEPS(d) ? FV_OK : fv_transcriber_finish(&d->transcriber);
}

FV_RARE void fv_partial(fv_decoder *d) {
    if (d && !FV_SLEEPS(d)) fv_transcriber_partial(&d->transcriber);
}
