#include "kernels/frontend_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_ONLY_KERNELS
const struct fv_frontend_kernels *fv_frontend_kernels_for(fv_isa isa) {
    (void)isa;
    return &FV_ONLY_KERNELS(frontend);
}
#else
/* For a weight that is not negative. Vectors have no 64-bit product, but make two short ones. */
static inline int32_t weighted(int32_t x, int16_t weight) {
#ifndef FV_HAVE_VECTORS
    return fv_multiply_32x16(x, weight);
#else
    return (int16_t)(x >> 16) * weight + (uint16_t)((uint32_t)(uint16_t)x * (uint16_t)weight >> 16);
#endif
}

FV_VECTORISED static uint32_t window_portable(const int16_t *x, int16_t emphasis, int32_t mean,
                                              const int16_t *window, unsigned count,
                                              int32_t *FV_RESTRICT out) {
    uint32_t bits = 0;
    for (size_t n = 0; n < count; n++) {
        out[n] =
            weighted(x[n + 1] * 32768 - emphasis * x[n], window[n]) - 2 * weighted(mean, window[n]);
        bits |= fv_magnitude_bits(out[n]);
    }
    return bits;
}

FV_VECTORISED static uint32_t pack_portable(int32_t *data, unsigned count, unsigned shift) {
    uint32_t level = 0;
    for (size_t n = 0; n < count / 2; n++) {
        data[n] =
            fv_complex(fv_round_shift(data[2 * n], shift), fv_round_shift(data[2 * n + 1], shift));
        level |= fv_power(data[n]);
    }
    return level;
}

/* Rounds them, and returns their power: from the parts, as vectors hold those apart. */
static inline uint32_t store_parts(int32_t re, int32_t im, unsigned shift, int32_t *z) {
    int16_t x = fv_narrow16(fv_round_shift(re, shift)), y = fv_narrow16(fv_round_shift(im, shift));
    *z = fv_complex(x, y);
    return (uint32_t)(x * x) + (uint32_t)(y * y);
}

static inline uint32_t butterfly(int32_t a, int32_t b, int32_t w, unsigned shift, int32_t *sum,
                                 int32_t *difference) {
    int32_t re = fv_real(a) * FV_TWIDDLE_ONE, im = fv_imaginary(a) * FV_TWIDDLE_ONE;
    int32_t turned_re = fv_real(b) * fv_real(w) + fv_imaginary(b) * fv_imaginary(w);
    int32_t turned_im = fv_imaginary(b) * fv_real(w) - fv_real(b) * fv_imaginary(w);
    return store_parts(re + turned_re, im + turned_im, shift, sum) |
           store_parts(re - turned_re, im - turned_im, shift, difference);
}

#ifdef FV_HAVE_VECTORS
/* A span that is shorter than a vector is unrolled, so that the loop over spans is vectorised. */
FV_ALWAYS_INLINE uint32_t short_pass(const int32_t *FV_RESTRICT in, int32_t *FV_RESTRICT out,
                                     const int32_t *FV_RESTRICT twiddles, size_t half, size_t span,
                                     unsigned shift) {
    uint32_t level = 0;
    for (size_t j = 0; j < half / span; j++) {
        FV_UNROLL
        for (size_t k = 0; k < span; k++)
            level |= butterfly(in[j * span + k], in[half + j * span + k], twiddles[k],
                               FV_TWIDDLE_BITS + shift, &out[2 * j * span + k],
                               &out[(2 * j + 1) * span + k]);
    }
    return level;
}
#endif

FV_VECTORISED static uint32_t pass_portable(const int32_t *FV_RESTRICT in, int32_t *FV_RESTRICT out,
                                            const int32_t *twiddles, unsigned points, unsigned span,
                                            unsigned shift) {
    size_t half = points / 2;
    uint32_t level = 0;
#ifdef FV_HAVE_VECTORS
    if (span == 1) return short_pass(in, out, twiddles, half, 1, shift);
    if (span == 2) return short_pass(in, out, twiddles, half, 2, shift);
    if (span == 4) return short_pass(in, out, twiddles, half, 4, shift);
#endif
    for (size_t j = 0; j < half; j += span)
        for (size_t k = 0; k < span; k++)
            level |= butterfly(in[j + k], in[half + j + k], twiddles[k], FV_TWIDDLE_BITS + shift,
                               &out[2 * j + k], &out[2 * j + span + k]);
    return level;
}

FV_VECTORISED static void split_portable(const int32_t *FV_RESTRICT in, int32_t *FV_RESTRICT out,
                                         const int32_t *twiddles, unsigned points, unsigned shift) {
    shift += FV_TWIDDLE_BITS + 1;
    for (size_t k = 1; k <= points / 2; k++) {
        int32_t a = in[k], b = in[points - k], w = twiddles[k];
        int32_t even_re = (fv_real(a) + fv_real(b)) * FV_TWIDDLE_ONE;
        int32_t even_im = (fv_imaginary(a) - fv_imaginary(b)) * FV_TWIDDLE_ONE;
        int32_t odd_re = fv_imaginary(a) + fv_imaginary(b), odd_im = fv_real(b) - fv_real(a);
        int32_t turned_re = odd_re * fv_real(w) + odd_im * fv_imaginary(w);
        int32_t turned_im = odd_im * fv_real(w) - odd_re * fv_imaginary(w);
        out[k] = fv_complex(fv_round_shift(even_re + turned_re, shift),
                            fv_round_shift(even_im + turned_im, shift));
        out[points - k] = fv_complex(fv_round_shift(even_re - turned_re, shift),
                                     fv_round_shift(turned_im - even_im, shift));
    }
}

FV_VECTORISED static void filter_portable(const int32_t *spectrum, const fv_mel_filter *filters,
                                          const uint16_t *weights, unsigned count,
                                          uint64_t *energies) {
    for (unsigned i = 0; i < count; i++) {
        const int32_t *bins = spectrum + filters[i].first;
        uint64_t sum = 0;
        for (size_t k = 0; k < filters[i].bins; k++)
            sum += (uint64_t)fv_power(bins[k]) * weights[k];
        weights += filters[i].bins;
        energies[i] = sum;
    }
}

FV_VECTORISED static void multiply_portable(const int16_t *matrix, const int16_t *vector,
                                            unsigned width, unsigned rows, int32_t *sums) {
    for (size_t i = 0; i < rows; i++, matrix += width) {
        int32_t sum = 0;
        for (size_t j = 0; j < width; j++) sum += matrix[j] * vector[j];
        sums[i] = sum;
    }
}

const struct fv_frontend_kernels *fv_frontend_kernels_for(fv_isa isa) {
    static const struct fv_frontend_kernels portable = {window_portable, pack_portable,
                                                        pass_portable,   split_portable,
                                                        filter_portable, multiply_portable};
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX512) return &fv_frontend_avx512;
    if (isa == FV_ISA_AVX2) return &fv_frontend_avx2;
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return &fv_frontend_neon;
#elif defined(FV_HAVE_DSP)
    if (isa == FV_ISA_DSP) return &fv_frontend_dsp;
#elif defined(FV_HAVE_HELIUM)
    if (isa == FV_ISA_HELIUM) return &fv_frontend_helium;
#endif
    (void)isa;
    return &portable;
}
#endif
