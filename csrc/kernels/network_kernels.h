/* The network's leaf kernels. Counts are multiples of FV_TILE, and widths of FV_CHANNEL_BLOCK. */
#ifndef FV_NETWORK_KERNELS_H
#define FV_NETWORK_KERNELS_H

#include "base/fixed.h"
#include "base/isa.h"

#define FV_GAIN_SHIFT (16 - FV_SUM_SHIFT)

/* From a layer's sums to its outputs: (sum * gain >> FV_GAIN_SHIFT) + bias >> shift. A sum is
 * within 9 * 2^22 (9 taps of 2^7 * 2^15; 2^10 columns of 2^14 are less) and a bias within 2^29, so
 * all fits 32 bits.
 */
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

    /* Scales sums, holds them to 0..top, and keeps only the bits that `top` has. */
    void (*activate)(const int32_t *sums, const fv_scaling *scaling, uint32_t count, int32_t top,
                     uint8_t *out);

    /* Scales sums, adds `base` unless it is NULL, and saturates. */
    void (*accumulate)(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                       const int16_t *base, int16_t *out);
} fv_network_kernels;

const fv_network_kernels *fv_network_kernels_for(fv_isa isa);
extern const fv_network_kernels fv_network_avx2, fv_network_avx512, fv_network_neon, fv_network_dsp,
    fv_network_helium;

#endif
