/* The calls of host.h that need no model. */
#include "api/host.h"

#include "api/decoder.h"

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
#endif
