#include "harness.h"
#include "kernels/frontend_kernels.h"

enum { POINTS = 512, FILTERS = 25, USUAL_POINTS = 256, USUAL_WINDOW = 416 };

typedef const struct fv_frontend_kernels *kernels;

static int32_t block[POINTS], twiddles[POINTS], expected[POINTS], actual[POINTS];

/* A value whose magnitude is at most `limit`: often right on the circle. */
static int32_t random_complex(int32_t limit) {
    int32_t re = random_in(-limit, limit), im = random_in(-limit, limit);
    if (random_word() >> 31) re = (int32_t)(random_word() % (2u * (uint32_t)limit + 1)) - limit;
    while (re * re + im * im > limit * limit) im -= im / 16 + (im > 0 ? 1 : -1);
    return fv_complex(re, im);
}

/* Fills the block and the twiddles, and returns the shift that the block's level calls for. */
static unsigned fill_block(unsigned points) {
    unsigned size = random_word() % 3;
    uint32_t level = 0;
    for (unsigned k = 0; k < points; k++) {
        block[k] = size == 2 ? fv_complex(random_in(-32766, 32766), random_in(-32766, 32766))
                             : random_complex(size ? 32767 : 16383);
        twiddles[k] = random_complex(1 << FV_TWIDDLE_BITS);
        level |= fv_power(block[k]);
    }
    memset(expected, 0, sizeof expected);
    memset(actual, 0, sizeof actual);
    return fv_pass_shift(level);
}

static void expect_same_block(const char *kernel, uint32_t expected_level, uint32_t actual_level) {
    expect_same(kernel, expected, actual, sizeof actual);
    expect_same(kernel, &expected_level, &actual_level, sizeof actual_level);
}

static void check_window(kernels portable, kernels variant) {
    static int16_t x[POINTS + 1], window[POINTS];
    for (begin_trials(); next_trial();) {
        unsigned count = FV_WINDOW_BLOCK * (1 + random_word() % (POINTS / FV_WINDOW_BLOCK));
        int16_t emphasis = (int16_t)random_in(0, INT16_MAX);
        int32_t mean = random_in(-(1 << 30) + 1, (1 << 30) - 1);
        for (unsigned n = 0; n <= count; n++) x[n] = (int16_t)random_in(INT16_MIN, INT16_MAX);
        for (unsigned n = 0; n < count; n++) window[n] = (int16_t)random_in(0, INT16_MAX);
        fill_block(0);
        expect_same_block("window", portable->window(x, emphasis, mean, window, count, expected),
                          variant->window(x, emphasis, mean, window, count, actual));
    }
    TIME("window", variant->window(x, 31785, 1000, window, USUAL_WINDOW, actual));
}

static void check_pack(kernels portable, kernels variant) {
    for (begin_trials(); next_trial();) {
        unsigned count = FV_WINDOW_BLOCK * (1 + random_word() % (POINTS / FV_WINDOW_BLOCK));
        unsigned shift = random_word() % 17;
        for (unsigned n = 0; n < POINTS; n++)
            expected[n] = actual[n] = random_in(-(16384 << shift), (16384 << shift) - 1);
        expect_same_block("pack", portable->pack(expected, count, shift),
                          variant->pack(actual, count, shift));
    }
    memset(actual, 0, sizeof actual);
    TIME("pack", variant->pack(actual, USUAL_WINDOW, 12));
}

static void check_pass(kernels portable, kernels variant) {
    for (begin_trials(); next_trial();) {
        unsigned points = 32u << random_word() % 5;
        for (unsigned span = 1; span < points; span *= 2) {
            unsigned shift = fill_block(points);
            expect_same_block("pass",
                              portable->pass(block, expected, twiddles, points, span, shift),
                              variant->pass(block, actual, twiddles, points, span, shift));
        }
    }
    TIME("pass, span 1", variant->pass(block, actual, twiddles, USUAL_POINTS, 1, 2));
    TIME("pass, span 32", variant->pass(block, actual, twiddles, USUAL_POINTS, 32, 2));
}

static void check_split(kernels portable, kernels variant) {
    for (begin_trials(); next_trial();) {
        unsigned points = 32u << random_word() % 5, shift = fill_block(points);
        portable->split(block, expected, twiddles, points, shift);
        variant->split(block, actual, twiddles, points, shift);
        expect_same("split", expected, actual, sizeof actual);
    }
    TIME("split", variant->split(block, actual, twiddles, USUAL_POINTS, 2));
}

static void check_filter(kernels portable, kernels variant) {
    static uint16_t weights[FILTERS * 5 * FV_FILTER_BLOCK];
    fv_mel_filter filters[FILTERS];
    uint64_t sums[2][FILTERS];
    for (begin_trials(); next_trial();) {
        for (unsigned k = 0; k < POINTS; k++)
            block[k] = fv_complex(random_in(INT16_MIN, INT16_MAX), random_in(INT16_MIN, INT16_MAX));
        for (size_t k = 0; k < sizeof weights / sizeof *weights; k++)
            weights[k] = (uint16_t)random_in(0, UINT16_MAX);
        for (unsigned i = 0; i < FILTERS; i++) {
            filters[i].bins = (uint16_t)(random_word() % 6 * FV_FILTER_BLOCK);
            filters[i].first = (uint16_t)random_in(0, POINTS - filters[i].bins);
        }
        portable->filter(block, filters, weights, FILTERS, sums[0]);
        variant->filter(block, filters, weights, FILTERS, sums[1]);
        expect_same("filter", sums[0], sums[1], sizeof sums[0]);
    }
    TIME("filter", variant->filter(block, filters, weights, FILTERS, sums[1]));
}

static void check_multiply(kernels portable, kernels variant) {
    enum { ROWS = 13, WIDEST = 5 * FV_FILTER_BLOCK };
    int16_t matrix[ROWS * WIDEST], vector[WIDEST];
    for (begin_trials(); next_trial();) {
        unsigned width = FV_FILTER_BLOCK * (1 + random_word() % 5);
        int32_t limit = UINT16_MAX / (int32_t)width;
        for (unsigned n = 0; n < ROWS * WIDEST; n++) matrix[n] = (int16_t)random_in(-limit, limit);
        for (unsigned n = 0; n < WIDEST; n++) vector[n] = (int16_t)random_in(INT16_MIN, INT16_MAX);
        fill_block(0);
        portable->multiply(matrix, vector, width, ROWS, expected);
        variant->multiply(matrix, vector, width, ROWS, actual);
        expect_same("multiply", expected, actual, sizeof actual);
    }
    memset(vector, 0, sizeof vector);
    TIME("multiply", variant->multiply(matrix, vector, 32, ROWS, actual));
}

void check_frontend(fv_isa isa) {
    kernels portable = fv_frontend_kernels_for(FV_ISA_PORTABLE);
    kernels variant = fv_frontend_kernels_for(isa);
    check_window(portable, variant);
    check_pack(portable, variant);
    check_pass(portable, variant);
    check_split(portable, variant);
    check_filter(portable, variant);
    check_multiply(portable, variant);
}
