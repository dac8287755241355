#include "kernels/network_kernels.h"

#if defined(FV_HAVE_DSP) && !defined(FV_OMIT_NETWORK)
#include <arm_acle.h>

/* Of four signed bytes, the even ones and the odd ones as 16-bit pairs. */
typedef struct {
    int32_t even, odd;
} widened_dsp;

static inline widened_dsp widen_dsp(const void *bytes) {
    widened_dsp pairs;
    int32_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(pairs.odd) : "r"(word)); /* GCC would rotate apart */
    pairs.even = __sxtb16(word);
    return pairs;
}

static inline int32_t add_products_dsp(int32_t sum, const int8_t *weights, widened_dsp in) {
    widened_dsp w = widen_dsp(weights);
    return __smlad(w.odd, in.odd, __smlad(w.even, in.even, sum));
}

/* A column of tiles at a time, so that its inputs are widened once. */
static void dense_dsp(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                      uint32_t steps, int32_t *sums) {
    memset(sums, 0, steps * rows * sizeof *sums);
    for (; steps; steps--, sums += rows)
        for (size_t at = 0; at < columns; at += FV_TILE, inputs += FV_TILE) {
            widened_dsp first = widen_dsp(inputs), second = widen_dsp(inputs + 4);
            const int8_t *w = weights + at * FV_TILE;
            for (int32_t *sum = sums; sum < sums + rows; w += (columns - FV_TILE) * FV_TILE)
                for (const int32_t *end = sum + FV_TILE; sum < end; sum++, w += FV_TILE)
                    *sum = add_products_dsp(add_products_dsp(*sum, w, first), w + 4, second);
        }
}

static void depthwise_dsp(const int8_t *weights, uint32_t width, uint32_t taps,
                          const int16_t *const *inputs, int32_t *sums) {
    memset(sums, 0, width * sizeof *sums);
    do {
        const int16_t *in = *inputs++;
        for (int32_t *sum = sums; sum < sums + width; sum++) *sum += *weights++ * *in++;
    } while (--taps);
}

static inline int32_t scaled_dsp(int32_t sum, const fv_scaling *s, size_t i) {
    return __smlawb(sum * (1 << FV_SUM_SHIFT), s->gains[i], s->biases[i]) >> s->shift;
}

static void activate_dsp(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                         int32_t top, uint8_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i++) {
        int32_t value = scaled_dsp(sums[i], &s, i);
        value = FV_MAX(value, 0);
        out[i] = (uint8_t)(FV_MIN(value, top) & top);
    }
}

static void accumulate_dsp(const int32_t *sums, const fv_scaling *scaling, uint32_t count,
                           const int16_t *base, int16_t *out) {
    const fv_scaling s = *scaling;
    for (size_t i = 0; i < count; i++)
        out[i] = fv_saturate16(scaled_dsp(sums[i], &s, i) + (base ? base[i] : 0));
}

const fv_network_kernels fv_network_dsp = {dense_dsp, depthwise_dsp, activate_dsp, accumulate_dsp};
#endif
