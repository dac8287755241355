/* The network's leaf kernels. Counts are multiples of FV_TILE, and widths of FV_CHANNEL_BLOCK. */
#ifndef FV_NETWORK_KERNELS_H
#define FV_NETWORK_KERNELS_H

#include "base/fixed.h"
#include "base/isa.h"

/* From a layer's sums, which are below 2^26, to its outputs. Biases are within 2^29. */
typedef struct {
    const int16_t *gains;
    const int32_t *biases;
    uint32_t shift; /* below 31 */
} fv_scaling;

typedef struct {
    /* sums[step][row] from inputs[step][column], which are 0..FV_MAX_ACTIVATION, for 1 to
     * FV_MAX_BATCH_STEPS steps. Weights, of any int8 value, are [row / 8][column / 8][8][8]. */
    void (*dense)(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                  uint32_t steps, int32_t *sums);

    /* sums[channel] from inputs[tap][channel] and weights[tap][channel]. */
    void (*depthwise)(const int8_t *weights, uint32_t width, uint32_t taps,
                      const int16_t *const *inputs, int32_t *sums);

    /* Scales sums, and holds them to 0..top. */
    void (*activate)(const int32_t *sums, const fv_scaling *scaling, uint32_t count, int32_t top,
                     uint8_t *out);

    /* Scales sums, adds `base` unless it is NULL, and saturates. */
    void (*accumulate)(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                       const int16_t *base, int16_t *out);
} fv_network_kernels;

const fv_network_kernels *fv_network_kernels_for(fv_isa isa);
extern const fv_network_kernels fv_network_avx2, fv_network_avx512, fv_network_neon, fv_network_dsp,
    fv_network_helium;

/* fv_multiply_32x16 of the shifted sum, in two halves so that it stays in 32-bit lanes. */
static inline int32_t fv_scale(int32_t sum, int16_t gain, int32_t bias, uint32_t shift) {
    int32_t high = sum >> (16 - FV_SUM_SHIFT), low = sum & ((1 << (16 - FV_SUM_SHIFT)) - 1);
    return (high * gain + (low * gain >> (16 - FV_SUM_SHIFT)) + bias) >> shift;
}

/* Compilers vectorise these well, so a kernel set may only compile them for its own target. */
static inline void fv_depthwise_loop(const int8_t *weights, uint32_t width, uint32_t taps,
                                     const int16_t *const *inputs, int32_t *restrict sums) {
    for (size_t i = 0; i < width; i++) sums[i] = weights[i] * inputs[0][i];
    for (uint32_t tap = 1; tap < taps; tap++) {
        const int16_t *input = inputs[tap];
        weights += width;
        for (size_t i = 0; i < width; i++) sums[i] += weights[i] * input[i];
    }
}

static inline void fv_activate_loop(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                                    int32_t top, uint8_t *restrict out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)fv_clamp(fv_scale(sums[i], s.gains[i], s.biases[i], s.shift), 0, top);
}

static inline void fv_accumulate_loop(const int32_t *sums, const fv_scaling *scaling,
                                      uint32_t count, const int16_t *base, int16_t *restrict out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i++)
        out[i] = fv_saturate16(fv_scale(sums[i], s.gains[i], s.biases[i], s.shift) +
                               (base ? base[i] : 0));
}

#endif
