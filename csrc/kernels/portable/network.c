#include "kernels/network_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_OMIT_NETWORK)
#elif defined(FV_ONLY_KERNELS)
const fv_network_kernels *fv_network_kernels_for(fv_isa isa) {
    (void)isa;
    return &FV_ONLY_KERNELS(network);
}
#else
#ifdef FV_HAVE_VECTORS
enum { SPAN = 128 }; /* columns that are widened at a time */

FV_VECTORISED static void untile_portable(const int8_t *tiles, size_t count,
                                          int16_t rows[FV_TILE][SPAN]) {
    int16_t tile[FV_TILE * FV_TILE];
    for (size_t at = 0; at < count; at += FV_TILE, tiles += FV_TILE * FV_TILE) {
        for (size_t i = 0; i < FV_TILE * FV_TILE; i++) tile[i] = tiles[i];
        for (size_t r = 0; r < FV_TILE; r++)
            memcpy(rows[r] + at, tile + r * FV_TILE, FV_TILE * sizeof *tile);
    }
}

/* Compilers vectorise a dot product of adjacent 16-bit values, and not one of tiles. */
FV_VECTORISED static void dense_portable(const int8_t *weights, uint32_t rows, uint32_t columns,
                                         const uint8_t *inputs, uint32_t steps,
                                         int32_t *FV_RESTRICT sums) {
    int16_t in[FV_MAX_BATCH_STEPS][SPAN], wide[FV_TILE][SPAN];
    memset(sums, 0, steps * rows * sizeof *sums);
    for (size_t at = 0; at < columns; at += SPAN) {
        size_t count = FV_MIN(columns - at, (size_t)SPAN);
        for (size_t s = 0; s < steps; s++)
            for (size_t i = 0; i < count; i++) in[s][i] = inputs[s * columns + at + i];
        for (size_t row = 0; row < rows; row += FV_TILE) {
            untile_portable(weights + row * columns + at * FV_TILE, count, wide);
            for (size_t s = 0; s < steps; s++) {
                int32_t totals[FV_TILE] = {0};
                for (size_t i = 0; i < count; i++) {
                    FV_UNROLL
                    for (size_t r = 0; r < FV_TILE; r++) totals[r] += wide[r][i] * in[s][i];
                }
                for (size_t r = 0; r < FV_TILE; r++) sums[s * rows + row + r] += totals[r];
            }
        }
    }
}
#else
/* Without vectors, widened copies would only cost time and stack. */
static void dense_portable(const int8_t *weights, uint32_t rows, uint32_t columns,
                           const uint8_t *inputs, uint32_t steps, int32_t *FV_RESTRICT sums) {
    for (; steps; steps--, inputs += columns)
        for (size_t row = 0; row < rows; row++) {
            const int8_t *w = weights + (row / FV_TILE * columns + row % FV_TILE) * FV_TILE;
            int32_t sum = 0;
            for (const uint8_t *in = inputs; in < inputs + columns;
                 in += FV_TILE, w += FV_TILE * FV_TILE)
                sum += w[0] * in[0] + w[1] * in[1] + w[2] * in[2] + w[3] * in[3] + w[4] * in[4] +
                       w[5] * in[5] + w[6] * in[6] + w[7] * in[7];
            *sums++ = sum;
        }
}
#endif

/* Counting the taps would let GCC fuse their loops, and then fail to vectorise them. */
FV_VECTORISED static void depthwise_portable(const int8_t *weights, uint32_t width, uint32_t taps,
                                             const int16_t *const *inputs,
                                             int32_t *FV_RESTRICT sums) {
    size_t count = width;
    memset(sums, 0, count * sizeof *sums);
    for (const int8_t *end = weights + taps * count; weights < end; weights += count) {
        const int16_t *input = *inputs++;
        for (size_t i = 0; i < count; i++) sums[i] += weights[i] * input[i];
    }
}

/* In two signed halves, so that both products are of 16-bit values and one needs only its top. */
static inline int32_t scaled_portable(int32_t sum, const fv_scaling *s, size_t row) {
    int16_t high = fv_narrow16(fv_round_shift(sum, FV_GAIN_SHIFT)), gain = s->gains[row];
    int16_t low = (int16_t)((uint16_t)sum << FV_SUM_SHIFT);
    return (high * gain + (int16_t)(low * gain >> 16) + s->biases[row]) >> s->shift;
}

FV_VECTORISED static void activate_portable(const int32_t *sums, const fv_scaling *scaling,
                                            uint32_t count, int32_t top, uint8_t *FV_RESTRICT out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i++) {
        int32_t value = scaled_portable(sums[i], &s, i);
        value = FV_MAX(value, 0);
        out[i] = (uint8_t)(FV_MIN(value, top) & top);
    }
}

FV_VECTORISED static void accumulate_portable(const int32_t *sums, const fv_scaling *scaling,
                                              uint32_t count, const int16_t *base,
                                              int16_t *FV_RESTRICT out) {
    const fv_scaling s = *scaling;
    const int16_t *other = base ? base : s.gains, kept = base ? -1 : 0; /* spares a branch */
    for (size_t i = 0; i < count; i++)
        out[i] = fv_saturate16(scaled_portable(sums[i], &s, i) + (int16_t)(other[i] & kept));
}

const fv_network_kernels *fv_network_kernels_for(fv_isa isa) {
    static const fv_network_kernels portable = {dense_portable, depthwise_portable,
                                                activate_portable, accumulate_portable};
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX512) return &fv_network_avx512;
    if (isa == FV_ISA_AVX2) return &fv_network_avx2;
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return &fv_network_neon;
#elif defined(FV_HAVE_DSP)
    if (isa == FV_ISA_DSP) return &fv_network_dsp;
#elif defined(FV_HAVE_HELIUM)
    if (isa == FV_ISA_HELIUM) return &fv_network_helium;
#endif
    (void)isa;
    return &portable;
}
#endif
