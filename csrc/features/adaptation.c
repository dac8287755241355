#include "features/adaptation.h"
#include "kernels/frontend_kernels.h"

#ifndef FV_OMIT_ADAPTATION
enum {
    MATRIX_ONE = 1 << FV_MATRIX_BITS,
    ENTRY_LIMIT = 11585,              /* 16 products of two such entries fit 32 bits */
    MAP_LIMIT = 4095,                 /* likewise, of one such entry and any 16-bit value */
    FRAME_LIMIT = 8 << FV_SIGMA_BITS, /* so a product, in a matrix's format, is 2^17 at most... */
    MOST_FRAMES = 1 << 13,            /* ...and this many add up to 2^30 */
    PRODUCT_SHIFT = 2 * FV_SIGMA_BITS - FV_MATRIX_BITS,
    MOST_STEPS = 256
};

struct fv_speaker {
    fv_matrix map;                         /* the fitted matrix times the warp */
    int32_t own[FV_ADAPTED][FV_ADAPTED];   /* sums of warped frame times warped frame */
    int32_t cross[FV_ADAPTED][FV_ADAPTED]; /* and of class centre times warped frame */
    int32_t warp_scores[FV_MAX_WARPS];
    uint32_t warp, warp_frames, frames, since_fit;
};

fv_status fv_adaptation_open(fv_adaptation *a, const fv_image *image, fv_arena *arena,
                             unsigned cepstra) {
    const fv_adaptation_parameters *p = FV_ARRAY(image, "fada", fv_adaptation_parameters, 1);
    a->parameters = p;
    if (!p) return FV_OK;
    a->cepstra = cepstra;
    a->warps = FV_LIST(image, "fwar", fv_warp, &a->warp_count);
    FV_REQUIRE(a->warps && a->warp_count >= 1 && a->warp_count <= FV_MAX_WARPS);
    FV_REQUIRE(fv_padded(cepstra, FV_FILTER_BLOCK) == FV_ADAPTED && p->steps <= MOST_STEPS);
    FV_REQUIRE(p->prior_frames >= 1 && p->prior_frames <= MOST_FRAMES && p->period >= 8);
    for (unsigned w = 0; w < a->warp_count; w++)
        for (unsigned i = 0; i < FV_ADAPTED; i++)
            for (unsigned j = 0; j < FV_ADAPTED; j++) {
                int16_t entry = a->warps[w].matrix.at[i][j];
                FV_REQUIRE(entry >= -MAP_LIMIT && entry <= MAP_LIMIT);
            }
    a->speaker = FV_TAKE(arena, struct fv_speaker, 1);
    return FV_OK;
}

static void map_vector(const fv_classes *classes, const fv_matrix *map, const int16_t *in,
                       int16_t *out, int32_t limit) {
    int32_t sums[FV_ADAPTED];
    classes->kernels->multiply((const int16_t *)map, in, FV_ADAPTED, FV_ADAPTED, sums);
    for (unsigned i = 0; i < FV_ADAPTED; i++) {
        int32_t value = FV_MAX(fv_round_shift(sums[i], FV_MATRIX_BITS), -limit);
        out[i] = (int16_t)FV_MIN(value, limit);
    }
}

/* out = left right', where `out` is not `right`. Rows past the cepstra become zero. */
static void multiply_by_transpose(const fv_adaptation *a, const fv_classes *classes, fv_matrix *out,
                                  const fv_matrix *left, const fv_matrix *right) {
    for (unsigned i = 0; i < a->cepstra; i++)
        map_vector(classes, right, left->at[i], out->at[i], ENTRY_LIMIT);
    memset(out->at + a->cepstra, 0, (FV_ADAPTED - a->cepstra) * sizeof *out->at);
}

/* sum += scale * term, with a Q11 scale of magnitude 1 at most. */
static void add_matrix(fv_matrix *sum, const fv_matrix *term, int16_t scale, int16_t limit) {
    for (unsigned i = 0; i < FV_ADAPTED; i++)
        for (unsigned j = 0; j < FV_ADAPTED; j++) {
            int32_t value = sum->at[i][j] + fv_round_shift(term->at[i][j] * scale, FV_MATRIX_BITS);
            sum->at[i][j] = fv_within16(fv_narrow16(value), (int16_t)-limit, limit);
        }
}

static void transpose_matrix(fv_matrix *out, const fv_matrix *in) {
    for (unsigned i = 0; i < FV_ADAPTED; i++)
        for (unsigned j = 0; j < FV_ADAPTED; j++) out->at[i][j] = in->at[j][i];
}

/* The speaker's moments mixed with the model's. Returns a step that they cannot make unstable. */
static int16_t mix_moments(const fv_adaptation *a, fv_matrix *own, fv_matrix *cross) {
    const struct fv_speaker *s = a->speaker;
    int32_t prior = a->parameters->prior_frames, total = prior + (int32_t)s->frames, largest = 0;
    for (unsigned i = 0; i < FV_ADAPTED; i++) {
        int32_t row = 0;
        for (unsigned j = 0; j < FV_ADAPTED; j++) {
            int32_t between = prior * a->parameters->classes.at[i][j];
            int32_t moment = (s->own[i][j] + between + (i == j ? prior * MATRIX_ONE : 0)) / total;
            own->at[i][j] = (int16_t)fv_clamp(moment, -ENTRY_LIMIT, ENTRY_LIMIT);
            cross->at[i][j] =
                (int16_t)fv_clamp((s->cross[i][j] + between) / total, -ENTRY_LIMIT, ENTRY_LIMIT);
            row += FV_MAX(moment, -moment);
        }
        largest = FV_MAX(largest, row); /* bounds the eigenvalues */
    }
    return (int16_t)(3 * MATRIX_ONE * MATRIX_ONE / 2 /
                     (FV_MAX(largest, (int32_t)MATRIX_ONE) + MATRIX_ONE));
}

/* Climbs ln |A| - E |A z - centre|^2 / 2 along its relative gradient, (I + (cross - A own) A') A,
 * which needs no inverse. It starts from I each time, so no earlier sound can leave it stuck. */
static void climb_likelihood(const fv_adaptation *a, const fv_classes *classes, fv_matrix *map) {
    fv_matrix own, cross, gradient, work;
    int16_t step = mix_moments(a, &own, &cross);
    for (unsigned n = 0; n < a->parameters->steps; n++) {
        gradient = cross;
        multiply_by_transpose(a, classes, &work, map, &own); /* which is symmetric */
        add_matrix(&gradient, &work, -MATRIX_ONE, ENTRY_LIMIT);
        multiply_by_transpose(a, classes, &gradient, &gradient, map);
        transpose_matrix(&work, map);
        multiply_by_transpose(a, classes, &gradient, &gradient, &work);
        add_matrix(&gradient, map, MATRIX_ONE, ENTRY_LIMIT);
        add_matrix(map, &gradient, step, MAP_LIMIT);
    }
}

static void choose_warp(fv_adaptation *a) {
    struct fv_speaker *s = a->speaker;
    int32_t best = INT32_MIN;
    for (unsigned w = 0; w < a->warp_count; w++) {
        int32_t score = s->warp_scores[w] + a->warps[w].once;
        if (score > best) best = score, s->warp = w;
    }
    s->map = a->warps[s->warp].matrix;
}

static void fit_map(fv_adaptation *a, const fv_classes *classes) {
    struct fv_speaker *s = a->speaker;
    fv_matrix fitted = {{{0}}}, turned;
    choose_warp(a);
    s->since_fit = 0;
    if (!fv_adaptation_can_fit(a, s->frames)) return;
    for (unsigned i = 0; i < a->cepstra; i++) fitted.at[i][i] = MATRIX_ONE;
    climb_likelihood(a, classes, &fitted);
    transpose_matrix(&turned, &s->map);
    multiply_by_transpose(a, classes, &fitted, &fitted, &turned);
    memset(&s->map, 0, sizeof s->map);
    add_matrix(&s->map, &fitted, MATRIX_ONE, MAP_LIMIT);
}

void fv_adaptation_reset(fv_adaptation *a) {
    memset(a->speaker, 0, sizeof *a->speaker);
    choose_warp(a);
}

void fv_adaptation_apply(const fv_adaptation *a, const fv_classes *classes, int16_t *vector) {
    map_vector(classes, &a->speaker->map, vector, vector, INT16_MAX);
}

static void halve_warp_scores(struct fv_speaker *s) {
    for (unsigned w = 0; w < FV_MAX_WARPS; w++) s->warp_scores[w] /= 2;
    s->warp_frames /= 2;
}

static void halve_moments(struct fv_speaker *s) {
    for (unsigned i = 0; i < FV_ADAPTED; i++)
        for (unsigned j = 0; j < FV_ADAPTED; j++) s->own[i][j] /= 2, s->cross[i][j] /= 2;
    s->frames /= 2;
}

void fv_adaptation_try_warps(fv_adaptation *a, const fv_classes *classes, const int16_t *centred) {
    struct fv_speaker *s = a->speaker;
    for (unsigned w = 0; w < a->warp_count; w++) {
        int16_t warped[FV_ADAPTED];
        int32_t length = 0;
        int64_t score;
        map_vector(classes, &a->warps[w].matrix, centred, warped, FRAME_LIMIT);
        for (unsigned i = 0; i < FV_ADAPTED; i++) length += warped[i] * warped[i];
        fv_classes_nearest(classes, warped, &score);
        score = (score - length / 2) >> (2 * FV_SIGMA_BITS - FV_WARP_SCORE_BITS);
        s->warp_scores[w] += fv_saturate16((int32_t)score + a->warps[w].each_frame);
    }
    if (++s->warp_frames == MOST_FRAMES) halve_warp_scores(s);
}

static void add_products(int32_t *FV_RESTRICT sums, const int16_t *frame, int16_t factor) {
    FV_KEEP_LOOP
    for (size_t j = 0; j < FV_ADAPTED; j++)
        sums[j] += fv_round_shift(factor * frame[j], PRODUCT_SHIFT);
}

void fv_adaptation_observe(fv_adaptation *a, const fv_classes *classes, const int16_t *centred) {
    struct fv_speaker *s = a->speaker;
    int16_t warped[FV_ADAPTED], mapped[FV_ADAPTED];
    int64_t score;
    map_vector(classes, &a->warps[s->warp].matrix, centred, warped, FRAME_LIMIT);
    map_vector(classes, &s->map, centred, mapped, FRAME_LIMIT);
    const int16_t *centre = fv_classes_nearest(classes, mapped, &score);
    for (size_t i = 0; i < a->cepstra; i++) {
        add_products(s->own[i], warped, warped[i]);
        add_products(s->cross[i], warped, fv_within16(centre[i], -FRAME_LIMIT, FRAME_LIMIT));
    }
    if (++s->frames == MOST_FRAMES) halve_moments(s);
}

void fv_adaptation_settle(fv_adaptation *a, const fv_classes *classes) {
    struct fv_speaker *s = a->speaker;
    fit_map(a, classes);
    memset(s->own, 0, sizeof s->own);
    memset(s->cross, 0, sizeof s->cross);
    s->frames = 0;
}

void fv_adaptation_follow(fv_adaptation *a, const fv_classes *classes, const int16_t *centred) {
    struct fv_speaker *s = a->speaker;
    fv_adaptation_try_warps(a, classes, centred);
    fv_adaptation_observe(a, classes, centred);
    if (s->warp_frames >= a->parameters->warp_memory) halve_warp_scores(s);
    if (s->frames >= a->parameters->moment_memory) halve_moments(s);
    if (++s->since_fit == a->parameters->period) fit_map(a, classes);
}
#endif
