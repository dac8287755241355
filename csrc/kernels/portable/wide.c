#include "kernels/wide_kernels.h"

#ifndef FV_OMIT_OWN_FRONT_END
void fv_wide_two(const fv_wide *FV_RESTRICT in, fv_wide *FV_RESTRICT out, const fv_wide *twiddles,
                 unsigned points, unsigned span) {
    for (size_t j = 0; j < points / 2; j += span)
        for (size_t k = 0; k < span; k++) {
            fv_wide a = fv_halved(in[j + k]), b = fv_turned(in[points / 2 + j + k], twiddles[k]);
            out[2 * j + k] = fv_wide_sum(a, b);
            out[2 * j + span + k] = fv_wide_difference(a, b);
        }
}

/* One transform of an odd size, quartered. Points m and radix - m meet conjugate roots, so their
 * sum takes only a cosine, and their difference only a sine. */
static inline void odd_butterfly(fv_wide *x, size_t stride, fv_wide *out, size_t span,
                                 const fv_wide *w, const fv_wide *roots, size_t radix) {
    fv_wide a = fv_halved(x[0]), total = fv_halved(a);
    for (size_t m = 1; m <= radix / 2; m++) {
        fv_wide b = fv_turned(x[m * stride], w[(m - 1) * span]);
        fv_wide c = fv_turned(x[(radix - m) * stride], w[(radix - m - 1) * span]);
        x[m * stride] = fv_wide_sum(b, c);
        x[(radix - m) * stride] = fv_wide_difference(b, c);
        total = fv_wide_sum(total, fv_halved(x[m * stride]));
    }
    out[0] = total;
    for (size_t q = 1; q <= radix / 2; q++) {
        fv_wide even = fv_halved(a), odd = {0, 0};
        for (size_t m = 1, at = 0; m <= radix / 2; m++) {
            at = at + q < radix ? at + q : at + q - radix;
            fv_wide sum = x[m * stride], difference = x[(radix - m) * stride];
            even.re = fv_add_high(even.re, sum.re, roots[at].re);
            even.im = fv_add_high(even.im, sum.im, roots[at].re);
            odd.re = fv_add_high(odd.re, difference.re, roots[at].im);
            odd.im = fv_add_high(odd.im, difference.im, roots[at].im);
        }
        fv_store_crossed(even, odd, out + q * span, out + (radix - q) * span);
    }
}

static inline void odd_pass(fv_wide *FV_RESTRICT in, fv_wide *FV_RESTRICT out,
                            const fv_wide *twiddles, size_t points, size_t span, size_t radix) {
    const fv_wide *roots = twiddles + (radix - 1) * span;
    size_t stride = points / radix;
    for (size_t j = 0; j < stride; j += span)
        for (size_t k = 0; k < span; k++)
            odd_butterfly(in + j + k, stride, out + radix * j + k, span, twiddles + k, roots,
                          radix);
}

void fv_wide_odd(fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points, unsigned span,
                 unsigned radix) {
    if (radix == 5) /* as in 400 points; a constant lets the compiler unroll */
        odd_pass(in, out, twiddles, points, span, 5);
    else
        odd_pass(in, out, twiddles, points, span, radix);
}

#ifdef FV_ONLY_KERNELS
const struct fv_wide_kernels *fv_wide_kernels_for(fv_isa isa) {
    (void)isa;
    return &fv_wide_dsp;
}
#else
static void wide_sums_portable(const int16_t *x, unsigned count, fv_sample_sums *sums) {
    fv_add_samples(x, count, sums);
}

static void wide_window_portable(const int16_t *x, int16_t emphasis, int32_t gain, int32_t offset,
                                 const int32_t *window, unsigned count, int32_t *out) {
    for (size_t n = 0; n < count; n++) {
        int32_t emphasised =
            (int32_t)((uint32_t)(x[n + 1] * 32768 - emphasis * x[n]) * (uint32_t)gain);
        out[n] = fv_add_high(fv_high(emphasised, window[n]), offset, window[n]);
    }
}

static void wide_first_portable(const fv_wide *FV_RESTRICT in, fv_wide *FV_RESTRICT out,
                                unsigned points) {
    for (size_t j = 0; j < points / 4; j++) fv_first_at(in, out, points / 4, j);
}

static void wide_pass_portable(const fv_wide *FV_RESTRICT in, fv_wide *FV_RESTRICT out,
                               const fv_wide *twiddles, unsigned points, unsigned span) {
    size_t quarter = points / 4;
    for (size_t j = 0; j < quarter; j += span)
        for (size_t k = 0; k < span; k++) {
            const fv_wide *x = in + j + k, *w = twiddles + k;
            fv_store_four(fv_halved(x[0]), fv_turned(x[quarter], w[0]),
                          fv_turned(x[2 * quarter], w[span]),
                          fv_turned(x[3 * quarter], w[2 * span]), out + 4 * j + k, span);
        }
}

static void wide_split_portable(const fv_wide *FV_RESTRICT in, fv_wide *FV_RESTRICT out,
                                const fv_wide *twiddles, unsigned points) {
    for (size_t k = 1; k <= points / 2; k++) fv_split_at(in, out, twiddles, points, k);
}

static void wide_filter_portable(const fv_wide *spectrum, const fv_mel_filter *filters,
                                 const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const fv_wide *bins = spectrum + filters[i].first;
        uint64_t high = 0, low = 0;
        for (size_t k = 0; k < filters[i].bins; k++) {
            uint64_t power = fv_wide_power(bins[k]);
            high += (power >> 32) * weights[k];
            low += (power & UINT32_MAX) * weights[k];
        }
        weights += filters[i].bins;
        energies[i] = (high << 16) + (low >> 16);
    }
}

const struct fv_wide_kernels *fv_wide_kernels_for(fv_isa isa) {
    static const struct fv_wide_kernels portable = {
        wide_sums_portable, wide_window_portable, wide_first_portable, wide_pass_portable,
        fv_wide_two,        fv_wide_odd,          wide_split_portable, wide_filter_portable};
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX2 || isa == FV_ISA_AVX512) return &fv_wide_avx2;
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return &fv_wide_neon;
#elif defined(FV_HAVE_DSP) || defined(FV_HAVE_HELIUM)
    if (isa == FV_ISA_DSP || isa == FV_ISA_HELIUM) return &fv_wide_dsp;
#endif
    (void)isa;
    return &portable;
}
#endif
#endif
