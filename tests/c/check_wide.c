#include "harness.h"
#include "kernels/wide_kernels.h"

enum { POINTS = 320, FILTERS = 25, USUAL_POINTS = 256, USUAL_WINDOW = 416 };

typedef const struct fv_wide_kernels *kernels;

static fv_wide block[POINTS], twiddles[POINTS], expected[POINTS], actual[POINTS];
static int16_t x[2 * POINTS + 1];

/* With parts up to `limit`, and twiddles that reach the unit circle on its axes and diagonals. */
static void fill_block(int32_t limit) {
    enum { DIAGONAL = 1518500248 }; /* 2^31 / sqrt 2 */
    for (unsigned k = 0; k < POINTS; k++) {
        block[k] = (fv_wide){random_in(-limit, limit), random_in(-limit, limit)};
        twiddles[k] =
            (fv_wide){random_in(-DIAGONAL, DIAGONAL) & ~1, random_in(-DIAGONAL, DIAGONAL) & ~1};
        if (k % 7 == 0) twiddles[k] = (fv_wide){random_in(INT32_MIN, INT32_MAX) & ~1, 0};
    }
    memset(expected, 0, sizeof expected);
    memset(actual, 0, sizeof actual);
}

static void fill_samples(int32_t limit) {
    for (unsigned n = 0; n <= 2 * POINTS; n++) x[n] = (int16_t)random_in(-limit, limit - 1);
}

static void check_sums(kernels portable, kernels variant) {
    fv_sample_sums sums[2];
    for (begin_trials(); next_trial();) {
        unsigned count = random_word() % (2 * POINTS);
        fill_samples(32768 >> random_word() % 2 * (random_word() % 16));
        sums[0] = sums[1] = (fv_sample_sums){7, -3, 1};
        portable->sums(x + 1, count, &sums[0]);
        variant->sums(x + 1, count, &sums[1]);
        expect_same("wide sums", &sums[0], &sums[1], sizeof sums[0]);
    }
    memset(x, 0, sizeof x);
    TIME("wide sums", variant->sums(x, 400, &sums[1]));
}

static void check_window(kernels portable, kernels variant) {
    for (begin_trials(); next_trial();) {
        unsigned count = FV_WINDOW_BLOCK * (1 + random_word() % (2 * POINTS / FV_WINDOW_BLOCK));
        int16_t emphasis = (int16_t)random_in(0, INT16_MAX);
        int32_t gain = 1 << random_word() % 15, offset = random_in(-(1 << 30), 1 << 30);
        fill_samples(32768 / gain);
        fill_block(1 << FV_WIDE_PEAK_BITS);
        portable->window(x, emphasis, gain, offset, &block->re, count, &expected->re);
        variant->window(x, emphasis, gain, offset, &block->re, count, &actual->re);
        expect_same("wide window", expected, actual, sizeof actual);
    }
    TIME("wide window", variant->window(x, 31785, 1, 1000, &block->re, USUAL_WINDOW, &actual->re));
}

static void check_passes(kernels portable, kernels variant) {
    for (begin_trials(); next_trial();) {
        unsigned points = 4 * (1 + random_word() % (POINTS / 4));
        fill_block(1 << (FV_WIDE_PEAK_BITS - 2));
        portable->first(block, expected, points);
        variant->first(block, actual, points);
        expect_same("wide first", expected, actual, sizeof actual);
        for (unsigned span = 4; 4 * span <= POINTS; span *= 4) {
            points = 4 * span * (1 + random_word() % (POINTS / 4 / span));
            portable->pass(block, expected, twiddles, points, span);
            variant->pass(block, actual, twiddles, points, span);
            expect_same("wide pass", expected, actual, sizeof actual);
        }
    }
    TIME("wide first", variant->first(block, actual, USUAL_POINTS));
    TIME("wide pass", variant->pass(block, actual, twiddles, USUAL_POINTS, 16));
}

static void check_other_radices(kernels portable, kernels variant) {
    static fv_wide copy[POINTS];
    for (begin_trials(); next_trial();) {
        unsigned radix = 3 + 2 * (random_word() % 3), span = 2 * (1 + random_word() % 8);
        unsigned groups = 1 + random_word() % 2;
        fill_block(1 << (FV_WIDE_PEAK_BITS - 2));
        portable->two(block, expected, twiddles, 2 * span * groups, span);
        variant->two(block, actual, twiddles, 2 * span * groups, span);
        expect_same("wide two", expected, actual, sizeof actual);
        memcpy(copy, block, sizeof copy);
        portable->odd(copy, expected, twiddles, radix * span * groups, span, radix);
        variant->odd(block, actual, twiddles, radix * span * groups, span, radix);
        expect_same("wide odd", expected, actual, sizeof actual);
    }
    memset(block, 0, sizeof block);
    TIME("wide two", variant->two(block, actual, twiddles, USUAL_POINTS, 32));
    TIME("wide odd, radix 5", variant->odd(block, actual, twiddles, 200, 40, 5));
}

static void check_split(kernels portable, kernels variant) {
    for (begin_trials(); next_trial();) {
        unsigned points = 8 + random_word() % (POINTS - 7);
        fill_block(700 << (FV_WIDE_PEAK_BITS - 10));
        portable->split(block, expected, twiddles, points);
        variant->split(block, actual, twiddles, points);
        expect_same("wide split", expected, actual, sizeof actual);
    }
    TIME("wide split", variant->split(block, actual, twiddles, USUAL_POINTS));
}

static void check_filter(kernels portable, kernels variant) {
    static uint16_t weights[FILTERS * 8 * FV_WIDE_FILTER_BLOCK];
    fv_mel_filter filters[FILTERS];
    uint64_t sums[2][FILTERS];
    for (begin_trials(); next_trial();) {
        fill_block(1 << (FV_WIDE_PEAK_BITS - 3));
        for (size_t k = 0; k < sizeof weights / sizeof *weights; k++)
            weights[k] = (uint16_t)random_in(0, UINT16_MAX);
        for (unsigned i = 0; i < FILTERS; i++) {
            filters[i].bins = (uint16_t)(random_word() % 9 * FV_WIDE_FILTER_BLOCK);
            filters[i].first = (uint16_t)random_in(0, POINTS - filters[i].bins);
        }
        portable->filter(block, filters, weights, FILTERS, sums[0]);
        variant->filter(block, filters, weights, FILTERS, sums[1]);
        expect_same("wide filter", sums[0], sums[1], sizeof sums[0]);
    }
    TIME("wide filter", variant->filter(block, filters, weights, FILTERS, sums[1]));
}

void check_wide(fv_isa isa) {
    kernels portable = fv_wide_kernels_for(FV_ISA_PORTABLE), variant = fv_wide_kernels_for(isa);
    check_sums(portable, variant);
    check_window(portable, variant);
    check_passes(portable, variant);
    check_other_radices(portable, variant);
    check_split(portable, variant);
    check_filter(portable, variant);
}
