#include "kernels/wide_kernels.h"

#ifndef FV_OMIT_OWN_FRONT_END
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
        int32_t emphasised = (int32_t)((uint32_t)(x[n + 1] * 32768 - emphasis * x[n]) * (uint32_t)gain);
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
    static const struct fv_wide_kernels portable = {wide_sums_portable,  wide_window_portable,
                                                    wide_first_portable, wide_pass_portable,
                                                    wide_split_portable, wide_filter_portable};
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
