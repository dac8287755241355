#include "kernels/frontend_kernels.h"

#ifdef FV_HAVE_DSP
#include <arm_acle.h>

#define UNROLL_DSP _Pragma("GCC unroll 8")

/* The low half of `low` and the high half of `high << shift`. Compilers seldom find this form. */
#define JOIN_DSP(z, low, high, shift)                                                              \
    __asm__("pkhbt %0, %1, %2, lsl %3" : "=r"(z) : "r"(low), "r"(high), "I"(shift))

static inline int32_t join_halves_dsp(int32_t low, int32_t high) {
    int32_t z;
    JOIN_DSP(z, low, high, 16);
    return z;
}

/* Each part over 2^(14 + shift). */
__attribute__((always_inline)) static inline int32_t join_scaled_dsp(int32_t re, int32_t im,
                                                                     unsigned shift) {
    int32_t z;
    if (shift == 0)
        JOIN_DSP(z, re >> 14, im, 2);
    else if (shift == 1)
        JOIN_DSP(z, re >> 15, im, 1);
    else
        JOIN_DSP(z, re >> 16, im, 0);
    return z;
}

static inline uint32_t power_dsp(int32_t z) { return (uint32_t)__smuad(z, z); }

static inline int32_t two_samples_dsp(const int16_t *from) {
    int32_t pair;
    __builtin_memcpy(&pair, from, sizeof pair);
    return pair;
}

static uint32_t window_dsp(const int16_t *x, int16_t emphasis, int32_t mean, const int16_t *window,
                           unsigned count, int32_t *out) {
    int32_t taps = fv_complex(emphasis, INT16_MIN);
    uint32_t bits = 0;
    for (const int32_t *end = out + count; out < end; x += 4, window += 4, out += 4) {
        UNROLL_DSP
        for (size_t n = 0; n < 4; n += 2) {
            int32_t w = two_samples_dsp(window + n);
            int32_t even =
                __smlawb(-__smuad(two_samples_dsp(x + n), taps), w, 0) - 2 * __smlawb(mean, w, 0);
            int32_t odd = __smlawt(-__smuad(two_samples_dsp(x + n + 1), taps), w, 0) -
                          2 * __smlawt(mean, w, 0);
            out[n] = even;
            out[n + 1] = odd;
            bits |= fv_magnitude_bits(even) | fv_magnitude_bits(odd);
        }
    }
    return bits;
}

static uint32_t pack_dsp(int32_t *data, unsigned count, unsigned shift) {
    int32_t half = 1 << shift >> 1;
    uint32_t level = 0;
    for (const int32_t *from = data, *end = data + count; from < end; from += 8, data += 4) {
        UNROLL_DSP
        for (size_t n = 0; n < 4; n++) {
            data[n] =
                join_halves_dsp((from[2 * n] + half) >> shift, (from[2 * n + 1] + half) >> shift);
            level |= power_dsp(data[n]);
        }
    }
    return level;
}

/* Inlined once for each shift, which then costs no register. The loads and stores are spelt out,
 * or the compiler would give each address a register of its own, and spill. */
__attribute__((always_inline)) static inline uint32_t
scaled_pass_dsp(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned half,
                unsigned span, unsigned shift) {
    int32_t rounding = FV_TWIDDLE_ONE << shift >> 1;
    const int32_t *end = in + half, *last = twiddles + span;
    uint32_t level = 0;
    do {
        do {
            int32_t a, b, w, re, plus;
            __asm__(
                "ldr %[b], [%[in], %[half], lsl #2]\n\t"
                "ldr %[a], [%[in]], #4\n\t"
                "ldr %[w], [%[twiddles]], #4"
                : [a] "=&r"(a), [b] "=&r"(b), [w] "=&r"(w), [in] "+r"(in), [twiddles] "+r"(twiddles)
                : [half] "r"(half)
                : "memory");
            re = __smlabb(a, FV_TWIDDLE_ONE, rounding);
            a = __smlatb(a, FV_TWIDDLE_ONE, rounding);
            plus = __smlad(b, w, re);
            b = __smlsdx(w, b, a);
            re = join_scaled_dsp(2 * re - plus, 2 * a - b, shift);
            plus = join_scaled_dsp(plus, b, shift);
            __asm__ volatile("str %[minus], [%[out], %[span], lsl #2]\n\t"
                             "str %[plus], [%[out]], #4"
                             : [out] "+&r"(out)
                             : [plus] "r"(plus), [minus] "r"(re), [span] "r"(span)
                             : "memory");
            level |= power_dsp(plus) | power_dsp(re);
        } while (twiddles != last);
        __asm__("" : "+r"(span));
        twiddles -= span;
        out += span;
    } while (in != end);
    return level;
}

static uint32_t pass_dsp(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                         unsigned span, unsigned shift) {
    if (shift == 0) return scaled_pass_dsp(in, out, twiddles, points / 2, span, 0);
    if (shift == 1) return scaled_pass_dsp(in, out, twiddles, points / 2, span, 1);
    return scaled_pass_dsp(in, out, twiddles, points / 2, span, 2);
}

static void split_dsp(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                      unsigned shift) {
    shift += FV_TWIDDLE_BITS + 1;
    int32_t half = 1 << (shift - 1);
    for (size_t k = 1; k <= points / 2; k++) {
        int32_t a = in[k], b = in[points - k], w = twiddles[k];
        int32_t even_re = __smlabb(a, FV_TWIDDLE_ONE, __smlabb(b, FV_TWIDDLE_ONE, half));
        int32_t even_im = ((a >> 16) - (b >> 16)) * FV_TWIDDLE_ONE;
        int32_t turned_re = __smlsdx(w, a, __smuadx(w, b));
        int32_t turned_im = __smlsd(b, w, half - __smuad(a, w));
        out[k] = join_halves_dsp((even_re + turned_re) >> shift, (turned_im + even_im) >> shift);
        out[points - k] =
            join_halves_dsp((even_re - turned_re) >> shift, (turned_im - even_im) >> shift);
    }
}

static void filter_dsp(const int32_t *spectrum, const fv_mel_filter *filters,
                       const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const int32_t *bins = spectrum + filters[i].first, *end = bins + filters[i].bins;
        uint64_t sum = 0;
        for (; bins < end; bins += 4, weights += 4) {
            sum += (uint64_t)power_dsp(bins[0]) * weights[0];
            sum += (uint64_t)power_dsp(bins[1]) * weights[1];
            sum += (uint64_t)power_dsp(bins[2]) * weights[2];
            sum += (uint64_t)power_dsp(bins[3]) * weights[3];
        }
        energies[i] = sum;
    }
}

static void multiply_dsp(const int16_t *matrix, const int16_t *vector, unsigned width,
                         unsigned rows, int32_t *sums) {
    for (const int16_t *end = vector + width; rows; rows--) {
        int32_t sum = 0;
        for (const int16_t *x = vector; x < end; x += 8, matrix += 8) {
            UNROLL_DSP
            for (size_t j = 0; j < 8; j += 2)
                sum = __smlad(two_samples_dsp(matrix + j), two_samples_dsp(x + j), sum);
        }
        *sums++ = sum;
    }
}

const struct fv_frontend_kernels fv_frontend_dsp = {window_dsp, pack_dsp,   pass_dsp,
                                                    split_dsp,  filter_dsp, multiply_dsp};
#endif
