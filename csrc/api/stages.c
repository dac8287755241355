/* The front end and the scorer, each alone in an arena. */
#include "base/place.h"
#include "features/features.h"
#include "scorer/scorer.h"

/* Room for each struct with the widest pointers, so that sizes never differ. */
enum { MFCC_BYTES = 256, ACOUSTIC_BYTES = 496 };

struct fv_mfcc {
    fv_frontend frontend;
    fv_own_frontend own;
};
typedef char mfcc_fits[sizeof(fv_mfcc) <= MFCC_BYTES ? 1 : -1];

FV_RARE static fv_status open_mfcc(void *object, const fv_image *image, fv_arena *arena) {
    fv_mfcc *m = (fv_mfcc *)object;
    fv_arena_take(arena, MFCC_BYTES, 1);
    return fv_frontend_open_alone(&m->frontend, &m->own, image, arena);
}

FV_RARE size_t fv_mfcc_size(const void *image, size_t image_bytes) {
    fv_mfcc trial;
    return fv_place_size(open_mfcc, &trial, image, image_bytes);
}

FV_RARE fv_status fv_mfcc_init(fv_mfcc **out, void *arena, size_t arena_bytes, const void *image,
                               size_t image_bytes) {
    if (!out) return FV_ERROR_ARGUMENT;
    *out = NULL;
    FV_TRY(fv_place(open_mfcc, MFCC_BYTES, arena, arena_bytes, image, image_bytes));
    fv_mfcc_reset(*out = (fv_mfcc *)arena);
    return FV_OK;
}

FV_RARE void fv_mfcc_reset(fv_mfcc *m) {
    if (m) fv_frontend_reset(&m->frontend);
}

void fv_mfcc_set_narrowband(fv_mfcc *m) {
    if (m) fv_frontend_narrowband(&m->frontend);
}

uint32_t fv_mfcc_count(const fv_mfcc *m) { return m ? m->frontend.cepstra : 0; }

uint32_t fv_mfcc_step(const fv_mfcc *m, uint32_t index) {
    if (index >= fv_mfcc_count(m)) return 0;
    return FV_OPTION(&m->frontend, stops_at_logspec) ? m->own.options->log_step
                                                     : m->frontend.rows[index].step;
}

fv_status fv_mfcc_feed(fv_mfcc *m, const int16_t *pcm, size_t count, size_t *used,
                       int16_t *cepstrum) {
    if (!used) return FV_ERROR_ARGUMENT;
    *used = 0;
    if (!m || (!pcm && count) || !cepstrum) return FV_ERROR_ARGUMENT;
    return fv_frontend_push(&m->frontend, pcm, count, used, cepstrum) ? FV_EVENT : FV_OK;
}

fv_status fv_mfcc_finish(fv_mfcc *m, int16_t *cepstrum) {
    if (!m || !cepstrum) return FV_ERROR_ARGUMENT;
    return fv_frontend_flush(&m->frontend, cepstrum) ? FV_EVENT : FV_OK;
}

#ifndef FV_OMIT_DECODER
struct fv_acoustic {
    fv_features features;
    fv_scorer scorer;
    int16_t *feature;
    uint16_t *costs;
};
typedef char acoustic_fits[sizeof(fv_acoustic) <= ACOUSTIC_BYTES ? 1 : -1];

FV_RARE static fv_status open_acoustic(void *object, const fv_image *image, fv_arena *arena) {
    fv_acoustic *a = (fv_acoustic *)object;
    fv_arena_take(arena, ACOUSTIC_BYTES, 1);
    FV_TRY(fv_features_open(&a->features, image, arena));
    FV_TRY(fv_scorer_open(&a->scorer, image, arena));
    FV_REQUIRE(a->features.dimensions == a->scorer.dimensions);
    a->feature = FV_TAKE(arena, int16_t, a->features.dimensions);
    a->costs = FV_TAKE(arena, uint16_t, a->scorer.columns + FV_SCORER_SPARE);
    return FV_OK;
}

FV_RARE size_t fv_acoustic_size(const void *image, size_t image_bytes) {
    fv_acoustic trial;
    return fv_place_size(open_acoustic, &trial, image, image_bytes);
}

FV_RARE fv_status fv_acoustic_init(fv_acoustic **out, void *arena, size_t arena_bytes,
                                   const void *image, size_t image_bytes) {
    if (!out) return FV_ERROR_ARGUMENT;
    *out = NULL;
    FV_TRY(fv_place(open_acoustic, ACOUSTIC_BYTES, arena, arena_bytes, image, image_bytes));
    fv_acoustic_reset(*out = (fv_acoustic *)arena);
    return FV_OK;
}

FV_RARE void fv_acoustic_reset(fv_acoustic *a) {
    if (!a) return;
    fv_features_reset(&a->features);
    fv_scorer_reset(&a->scorer);
}

uint32_t fv_acoustic_columns(const fv_acoustic *a) { return a ? a->scorer.columns : 0; }

const uint16_t *fv_acoustic_score(fv_acoustic *a, const int16_t *cepstrum) {
    if (!a) return NULL;
    int8_t presence;
    if (!cepstrum) a->features.ended = 1;
    if (!a->features.ended)
        fv_features_push(&a->features, cepstrum, fv_features_detect(&a->features, cepstrum));
    if (!fv_features_pop(&a->features, &presence)) return NULL;
    fv_features_compute(&a->features, a->feature);
    fv_scorer_run(&a->scorer, a->feature, NULL, a->costs);
    return a->costs;
}
#endif
