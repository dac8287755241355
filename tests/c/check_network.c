#include <string.h>

#include "harness.h"
#include "kernels/network_kernels.h"
#include "kernels/sparse_kernels.h"

enum { MOST = FV_MAX_CHANNELS, STEPS = FV_MAX_BATCH_STEPS, WEIGHTS = 256 * 256 };
enum { SUM_REACH = (1 << 26) - (1 << FV_GAIN_SHIFT >> 1), BIAS_REACH = 1 << 29 };

static int8_t weights[WEIGHTS];
static uint8_t inputs[STEPS * MOST], activations[2][MOST + FV_TILE];
static int16_t residuals[FV_MAX_TAPS][MOST], gains[MOST], outputs[2][MOST + FV_TILE];
static int32_t biases[MOST], sums[2][STEPS * MOST + FV_TILE];
static const int16_t *taps[FV_MAX_TAPS];

static uint32_t some_blocks(uint32_t block, uint32_t most) {
    return block * (1 + random_word() % (most / block));
}

/* Tiles are part of the format, so portable C is checked too, against the definitions. */
static void check_dense(const fv_network_kernels *variant) {
    uint32_t columns = random_word() % 4 ? some_blocks(FV_TILE, 200) : MOST;
    uint32_t rows = some_blocks(FV_TILE, FV_MIN(WEIGHTS / columns, 136u)),
             steps = some_blocks(1, STEPS);
    int32_t highest =
        random_word() % 4 ? -1 : FV_MAX_ACTIVATION; /* also beside the lowest weights */
    for (size_t i = 0; i < rows * columns; i++) weights[i] = (int8_t)random_in(INT8_MIN, INT8_MAX);
    for (size_t i = 0; i < steps * columns; i++)
        inputs[i] = (uint8_t)(highest < 0 ? random_in(0, FV_MAX_ACTIVATION) : highest);
    memset(sums, 0x55, sizeof sums);
    for (size_t s = 0; s < steps; s++)
        for (size_t row = 0; row < rows; row++) {
            const int8_t *own =
                weights + row / FV_TILE * FV_TILE * columns + row % FV_TILE * FV_TILE;
            int32_t sum = 0;
            for (size_t i = 0; i < columns; i++)
                sum += own[i / FV_TILE * FV_TILE * FV_TILE + i % FV_TILE] * inputs[s * columns + i];
            sums[0][s * rows + row] = sum;
        }
    variant->dense(weights, rows, columns, inputs, steps, sums[1]);
    expect_same("dense", sums[0], sums[1], sizeof *sums);
}

/* Inputs are of any size or small, and any share of them is zero. */
static void check_sparse(fv_sparse_kernel *variant) {
    uint32_t columns = random_word() % 4 ? some_blocks(FV_TILE, 320) : MOST;
    uint32_t rows = some_blocks(FV_SPARSE_ROWS, FV_MIN(WEIGHTS / columns, 192u));
    uint32_t steps = some_blocks(1, STEPS), zeros = random_word() % 5;
    int32_t most = random_word() % 2 ? FV_MAX_ACTIVATION : 32 << random_word() % 2;
    int full = random_word() % 4 == 0; /* also beside the lowest weights */
    for (size_t i = 0; i < rows * columns; i++) weights[i] = (int8_t)random_in(INT8_MIN, INT8_MAX);
    for (size_t i = 0; i < steps * columns; i++)
        inputs[i] = (uint8_t)(random_word() % 4 < zeros ? 0 : full ? most : random_in(0, most));
    memset(sums, 0x55, sizeof sums);
    for (size_t s = 0; s < steps; s++)
        for (size_t row = 0; row < rows; row++) {
            int32_t sum = 0;
            for (size_t i = 0; i < columns; i++)
                sum += weights[i * rows + row] * inputs[s * columns + i];
            sums[0][s * rows + row] = sum;
        }
    variant(weights, rows, columns, inputs, steps, sums[1]);
    expect_same("sparse", sums[0], sums[1], sizeof *sums);
}

/* On inputs like the large network's: three in five are zero, and the rest average 24. */
static void time_sparse(fv_sparse_kernel *variant) {
    for (size_t i = 0; i < STEPS * 256; i++)
        inputs[i] = (uint8_t)(random_word() % 5 < 3 ? 0 : 1 + random_word() % 47);
    TIME("sparse 256x256, 4 steps", variant(weights, 256, 256, inputs, STEPS, sums[1]));
}

static void check_depthwise(const fv_network_kernels *portable, const fv_network_kernels *variant) {
    uint32_t width = some_blocks(FV_CHANNEL_BLOCK, MOST), count = some_blocks(1, FV_MAX_TAPS);
    for (size_t i = 0; i < width * count; i++) {
        weights[i] = (int8_t)random_in(INT8_MIN, INT8_MAX);
        residuals[i / width][i % width] = (int16_t)random_in(INT16_MIN, INT16_MAX);
    }
    memset(sums, 0x55, sizeof sums);
    portable->depthwise(weights, width, count, taps, sums[0]);
    variant->depthwise(weights, width, count, taps, sums[1]);
    expect_same("depthwise", sums[0], sums[1], sizeof *sums);
}

/* Rows have all magnitudes, or nearly every output would saturate. */
static void check_scaling(const fv_network_kernels *variant) {
    uint32_t count = some_blocks(FV_TILE, MOST);
    fv_scaling scaling = {gains, biases, random_word() % 31};
    int32_t top = random_in(0, FV_MAX_ACTIVATION);
    const int16_t *base = random_word() >> 31 ? residuals[0] : NULL;
    memset(activations, 0x55, sizeof activations);
    memset(outputs, 0x55, sizeof outputs);
    for (size_t i = 0; i < count; i++) {
        uint32_t smaller = i % 3 ? random_word() % 26 : 0;
        sums[0][i] = random_in(-SUM_REACH, SUM_REACH - 1) >> smaller;
        biases[i] = random_in(-BIAS_REACH, BIAS_REACH - 1) >> smaller;
        gains[i] = (int16_t)random_in(INT16_MIN, INT16_MAX);
        residuals[0][i] = (int16_t)random_in(INT16_MIN, INT16_MAX);
        int64_t value =
            (((int64_t)sums[0][i] * gains[i] >> FV_GAIN_SHIFT) + biases[i]) >> scaling.shift;
        activations[0][i] = (uint8_t)(FV_MIN(FV_MAX(value, 0), top) & top);
        value += base ? base[i] : 0;
        outputs[0][i] = (int16_t)FV_MIN(FV_MAX(value, INT16_MIN), INT16_MAX);
    }
    variant->activate(sums[0], &scaling, count, top, activations[1]);
    expect_same("activate", activations[0], activations[1], sizeof *activations);
    variant->accumulate(sums[0], &scaling, count, base, outputs[1]);
    expect_same("accumulate", outputs[0], outputs[1], sizeof *outputs);
}

static void time_network(const fv_network_kernels *variant) {
    fv_scaling scaling = {gains, biases, 12};
    TIME("dense 256x256, 4 steps", variant->dense(weights, 256, 256, inputs, STEPS, sums[1]));
    TIME("dense 128x256", variant->dense(weights, 128, 256, inputs, 1, sums[1]));
    TIME("dense 32x32", variant->dense(weights, 32, 32, inputs, 1, sums[1]));
    TIME("depthwise 256x5", variant->depthwise(weights, 256, 5, taps, sums[1]));
    TIME("activate 256", variant->activate(sums[0], &scaling, 256, 127, activations[1]));
    TIME("accumulate 256", variant->accumulate(sums[0], &scaling, 256, residuals[0], outputs[1]));
}

void check_network(fv_isa isa) {
    const fv_network_kernels *portable = fv_network_kernels_for(FV_ISA_PORTABLE);
    const fv_network_kernels *variant = fv_network_kernels_for(isa);
    for (size_t tap = 0; tap < FV_MAX_TAPS; tap++) taps[tap] = residuals[tap];
    for (begin_trials(); next_trial();) {
        check_dense(variant);
        check_sparse(fv_sparse_kernel_for(isa));
        check_depthwise(portable, variant);
        check_scaling(variant);
    }
    time_network(variant);
    time_sparse(fv_sparse_kernel_for(isa));
}
