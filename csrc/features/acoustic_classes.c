#include "features/acoustic_classes.h"
#include "kernels/frontend_kernels.h"

fv_status fv_classes_open(fv_classes *c, const fv_image *image, fv_arena *arena, unsigned cepstra,
                          const char *centres, const char *biases) {
    c->kernels = fv_frontend_kernels_for(image->isa);
    c->width = fv_padded(cepstra, FV_FILTER_BLOCK);
    c->biases = FV_LIST(image, biases, int32_t, &c->count);
    FV_REQUIRE(c->biases && c->count >= 1 && c->count <= FV_MAX_CLASSES);
    c->centres = FV_ARRAY(image, centres, int16_t, c->count * c->width);
    FV_REQUIRE(c->centres && fv_frontend_rows_fit(c->centres, c->width, c->count));
    c->scores = FV_SCRATCH(arena, int32_t, c->count);
    return FV_OK;
}

const int16_t *fv_classes_nearest(const fv_classes *c, const int16_t *centred, int64_t *score) {
    unsigned nearest = 0;
    int64_t best = INT64_MIN;
    c->kernels->multiply(c->centres, centred, c->width, c->count, c->scores);
    for (unsigned k = 0; k < c->count; k++) {
        int64_t candidate = (int64_t)c->scores[k] + c->biases[k];
        nearest = candidate > best ? k : nearest;
        best = FV_MAX(candidate, best);
    }
    *score = best;
    return c->centres + nearest * c->width;
}
