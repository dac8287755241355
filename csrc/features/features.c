#include "features/features.h"
#include "base/fixed.h"

enum { LDA_BITS = 15 };

#ifdef FV_OMIT_LDA
#define HAS_LDA(f) 0
#else
#define HAS_LDA(f) ((f)->lda != NULL)
#endif

/* Makes a call of adaptation.h, if both the build and the image have it. */
#ifdef FV_OMIT_ADAPTATION
#define IF_ADAPTING(f, call) ((void)0)
#else
#define IF_ADAPTING(f, call) ((f)->adapting ? (call) : (void)0)
#endif

static fv_status open_terms(fv_features *f, const fv_image *image) {
    const fv_features_parameters *p = f->parameters;
    FV_REQUIRE(p->dimensions >= 1 && p->dimensions <= p->terms && p->terms <= FV_MAX_FEATURES);
    f->terms = FV_ARRAY(image, "fter", fv_feature_term, p->terms);
    f->lda = FV_ARRAY(image, "flda", int16_t, p->dimensions * p->terms);
    FV_REQUIRE(f->terms && (f->lda || p->terms == p->dimensions));
    FV_REQUIRE(p->kinds > FV_ACCELERATION && p->kinds <= FV_LONG_DELTA + 1);
    for (unsigned i = 0; i < p->terms; i++)
        FV_REQUIRE(f->terms[i].kind < p->kinds && f->terms[i].cepstrum < p->cepstra);
    return f->lda && !HAS_LDA(f) ? FV_ERROR_UNSUPPORTED : FV_OK;
}

fv_status fv_features_open(fv_features *f, const fv_image *image, fv_arena *arena) {
    const fv_features_parameters *p = FV_ARRAY(image, "ffea", fv_features_parameters, 1);
    FV_REQUIRE(p && p->cepstra >= 1 && p->cepstra <= FV_MAX_CEPSTRA);
    FV_REQUIRE(p->delay >= FV_FEATURE_REACH && p->delay <= FV_MAX_DELAY);
    f->parameters = p;
    f->cepstra = p->cepstra;
    f->dimensions = p->dimensions;
    unsigned reach = FV_FEATURE_REACH - (p->kinds <= FV_LONG_DELTA);
    f->ring_frames = (uint16_t)(p->delay + 1 + reach);
    f->gains = FV_ARRAY(image, "fgai", int32_t, p->cepstra);
    FV_REQUIRE(f->gains);
    FV_TRY(open_terms(f, image));
    FV_TRY(fv_vad_open(&f->vad, image, arena, p->delay));
    FV_TRY(fv_mean_open(&f->mean, image, arena, p->cepstra));
    f->ring = FV_TAKE(arena, int16_t, f->ring_frames * f->cepstra);
    f->kinds = FV_MORE_SCRATCH(arena, int16_t, p->kinds * f->mean.classes.width);
#ifdef FV_OMIT_ADAPTATION
    f->restoration.common = NULL;
    f->adaptation.parameters = NULL;
    return FV_ARRAY(image, "fada", fv_adaptation_parameters, 1) ? FV_ERROR_UNSUPPORTED : FV_OK;
#else
    FV_TRY(fv_restoration_open(&f->restoration, image, arena, p->cepstra));
    return fv_adaptation_open(&f->adaptation, image, arena, p->cepstra);
#endif
}

void fv_features_reset(fv_features *f) {
    f->newest = f->waiting = 0;
    f->behind = f->ended = f->narrowband = 0;
    f->fixed = !f->parameters->remove_mean;
    fv_vad_reset(&f->vad);
    fv_mean_reset(&f->mean);
    f->adapting = f->adaptation.parameters != NULL;
    IF_ADAPTING(f, fv_adaptation_reset(&f->adaptation));
}

static int16_t rescaled(const fv_features *f, const int16_t *cepstrum, unsigned i) {
    return fv_saturate16((int32_t)(((int64_t)cepstrum[i] * f->gains[i] + 32768) >> 16));
}

void fv_features_rescale(const fv_features *f, const int16_t *cepstrum, int16_t *out) {
    for (unsigned i = 0; i < f->cepstra; i++) out[i] = rescaled(f, cepstrum, i);
}

const int16_t *fv_features_restore(const fv_features *f, int16_t *cepstrum) {
    if (f->narrowband && f->restoration.common)
        IF_ADAPTING(f, fv_restore_band(&f->restoration, cepstrum, f->mean.values, f->cepstra,
                                       f->parameters->least_c0));
    return cepstrum;
}

int8_t fv_features_detect(fv_features *f, const int16_t *cepstrum) {
    int16_t c0 = rescaled(f, cepstrum, 0);
    int8_t presence = fv_vad_by_energy(&f->vad, c0);
    /* Where a room is expected, a step down to digital silence is no plosive. */
    return f->mean.opening && c0 < f->vad.parameters->quietest ? -FV_ENERGY_SILENCE : presence;
}

void fv_features_push(fv_features *f, const int16_t *cepstrum, int8_t presence) {
    FV_CHECK(f->waiting <= f->parameters->delay);
    f->newest = (uint16_t)(f->newest + 1 == f->ring_frames ? 0 : f->newest + 1);
    f->waiting = (uint16_t)(FV_MIN(f->waiting, f->parameters->delay) + 1);
    int16_t *entry = f->ring + f->newest * f->cepstra;
    fv_features_rescale(f, cepstrum, entry);
    fv_vad_push(&f->vad, presence);
    if (!f->fixed) fv_mean_follow(&f->mean, entry[0], presence);
    fv_features_restore(f, entry);
    if (f->fixed || (presence == 0 && f->mean.opening)) return; /* undecided, so the room's */
    const int16_t *loud = fv_mean_observe(&f->mean, entry, presence, f->mean.parameters->memory);
    if (loud) IF_ADAPTING(f, fv_adaptation_follow(&f->adaptation, &f->mean.classes, loud));
}

int fv_features_pop(fv_features *f, int8_t *presence) {
    if (f->waiting <= (f->ended ? 0 : f->parameters->delay)) return 0;
    *presence = fv_vad_pop(&f->vad, --f->waiting);
    if (f->behind + f->parameters->delay < f->ring_frames) f->behind++;
    return 1;
}

/* The cepstrum `offset` frames after the one that was popped. The first and the last repeat. */
static const int16_t *neighbour(const fv_features *f, int offset) {
    int32_t due = f->waiting;
    int32_t entry = f->newest - fv_clamp(due - offset, 0, due + f->behind - 1);
    return f->ring + (uint32_t)(entry < 0 ? entry + f->ring_frames : entry) * f->cepstra;
}

static void compute_kinds(const fv_features *f, unsigned width) {
    const int16_t *around[2 * FV_FEATURE_REACH + 1], **at = around + FV_FEATURE_REACH;
    for (int offset = -FV_FEATURE_REACH; offset <= FV_FEATURE_REACH; offset++)
        at[offset] = neighbour(f, offset);
    for (unsigned i = 0; i < f->cepstra; i++) {
        int32_t least = i ? INT16_MIN : f->mean.values[0] + f->parameters->least_c0;
        int16_t *out = f->kinds + i;
#define AT(offset) FV_MAX(at[offset][i], least)
        out[FV_STATIC * width] = fv_saturate16(AT(0) - f->mean.values[i]);
        out[FV_DELTA * width] = fv_saturate16(AT(2) - AT(-2));
        out[FV_ACCELERATION * width] = fv_saturate16(AT(3) - AT(-1) - AT(1) + AT(-3));
        if (f->parameters->kinds > FV_LONG_DELTA)
            out[FV_LONG_DELTA * width] = fv_saturate16(AT(4) - AT(-4));
#undef AT
    }
}

static int16_t term_value(const fv_features *f, unsigned n) {
    return f->kinds[f->terms[n].kind * f->mean.classes.width + f->terms[n].cepstrum];
}

static int16_t project_terms(const fv_features *f, unsigned dimension) {
    const int16_t *row = f->lda + dimension * f->parameters->terms;
    int64_t sum = 1 << (LDA_BITS - 1);
    for (unsigned n = 0; n < f->parameters->terms; n++) sum += row[n] * term_value(f, n);
    return fv_saturate16((int32_t)(sum >> LDA_BITS)); /* at most 2^8 2^30 / 2^15 */
}

void fv_features_compute(fv_features *f, int16_t *feature) {
    unsigned width = f->mean.classes.width;
    IF_ADAPTING(f, (void)memset(f->kinds, 0, f->parameters->kinds * width * sizeof *f->kinds));
    compute_kinds(f, width);
    for (unsigned kind = 0; kind < f->parameters->kinds; kind++)
        IF_ADAPTING(f,
                    fv_adaptation_apply(&f->adaptation, &f->mean.classes, f->kinds + kind * width));
    for (unsigned n = 0; n < f->dimensions; n++)
        feature[n] = HAS_LDA(f) ? project_terms(f, n) : term_value(f, n);
}
