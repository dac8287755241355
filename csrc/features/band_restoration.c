#include "features/band_restoration.h"
#include "kernels/frontend_kernels.h"

#ifndef FV_OMIT_ADAPTATION
enum {
    SCORE_BITS = 2 * FV_SIGMA_BITS,
    POSTERIOR_BITS = 9 /* so that FV_MAX_CLASSES weighted corrections add up to 2^30 at most */
};

fv_status fv_restoration_open(fv_restoration *r, const fv_image *image, fv_arena *arena,
                              unsigned cepstra) {
    r->common = FV_ARRAY(image, "frem", fv_matrix, 1);
    if (!r->common) return FV_OK;
    FV_TRY(fv_classes_open(&r->classes, image, arena, cepstra, "frew", "freb"));
    r->corrections = FV_ARRAY(image, "frec", int16_t, r->classes.count *FV_ADAPTED);
    FV_REQUIRE(r->corrections && r->classes.width == FV_ADAPTED);
    FV_REQUIRE(fv_frontend_rows_fit((const int16_t *)r->common, FV_ADAPTED, FV_ADAPTED));
    return FV_OK;
}

/* 2^-behind. Within an octave, a parabola through its ends and its middle. */
static int32_t posterior_weight(int64_t behind) {
    if (behind >> SCORE_BITS > POSTERIOR_BITS) return 0;
    int32_t fraction = (int32_t)behind >> (SCORE_BITS - 12) & 4095;
    int32_t q12 = 4096 - (fraction * (2751 - (703 * fraction >> 12)) >> 12);
    return fv_round_shift(q12, (unsigned)(12 - POSTERIOR_BITS + (behind >> SCORE_BITS)));
}

void fv_restore_band(const fv_restoration *r, int16_t *cepstrum, const int16_t *mean,
                     unsigned count, int16_t least_c0) {
    const fv_classes *c = &r->classes;
    int16_t centred[FV_ADAPTED] = {0};
    int32_t linear[FV_ADAPTED], sums[FV_ADAPTED] = {0}, total = 0;
    int64_t best;
    for (unsigned i = 0; i < count; i++) centred[i] = fv_saturate16(cepstrum[i] - mean[i]);
    centred[0] = FV_MAX(centred[0], least_c0);
    c->kernels->multiply((const int16_t *)r->common, centred, FV_ADAPTED, FV_ADAPTED, linear);
    fv_classes_nearest(c, centred, &best);
    for (unsigned k = 0; k < c->count; k++) {
        int32_t weight = posterior_weight(best - c->scores[k] - c->biases[k]);
        if (weight == 0) continue;
        total += weight;
        for (unsigned i = 0; i < FV_ADAPTED; i++)
            sums[i] += weight * r->corrections[k * FV_ADAPTED + i];
    }
    for (unsigned i = 0; i < count; i++)
        cepstrum[i] = fv_saturate16(cepstrum[i] + fv_round_shift(linear[i], FV_MATRIX_BITS) +
                                    sums[i] / total);
}
#endif
