#include "kernels/wide_kernels.h"

#if defined(FV_HAVE_NEON) && !defined(FV_OMIT_OWN_FRONT_END)
#include <arm_neon.h>

/* Four complex values: the real parts, then the imaginary ones. */
static inline int32x4x2_t load_wide_neon(const fv_wide *from) { return vld2q_s32(&from->re); }

static inline int32x4x2_t wide_neon(int32x4_t re, int32x4_t im) {
    int32x4x2_t z = {{re, im}};
    return z;
}

static inline int32x4_t high_neon(int32x4_t x, int32x4_t y) {
    return vrshrn_high_n_s64(vrshrn_n_s64(vmull_s32(vget_low_s32(x), vget_low_s32(y)), 32),
                             vmull_high_s32(x, y), 32);
}

/* Twiddles are even, so the doubling multiply, with half of one, gives the rounded high word. */
static inline int32x4x2_t turned_neon(int32x4x2_t z, const fv_wide *twiddles) {
    int32x4x2_t w = load_wide_neon(twiddles);
    int32x4_t cosine = vshrq_n_s32(w.val[0], 1), sine = vshrq_n_s32(w.val[1], 1);
    return wide_neon(
        vaddq_s32(vqrdmulhq_s32(z.val[0], cosine), vqrdmulhq_s32(z.val[1], sine)),
        vaddq_s32(vqrdmulhq_s32(z.val[1], cosine), vqrdmulhq_s32(vnegq_s32(z.val[0]), sine)));
}

static void wide_sums_neon(const int16_t *x, unsigned count, fv_sample_sums *sums) {
    int32x4_t sum = vdupq_n_s32(0);
    int64x2_t squares = vdupq_n_s64(0);
    int16x8_t changes = vdupq_n_s16(0);
    for (; count >= 8; count -= 8, x += 8) {
        int16x8_t samples = vld1q_s16(x);
        sum = vpadalq_s16(sum, samples);
        squares = vpadalq_s32(squares, vmull_s16(vget_low_s16(samples), vget_low_s16(samples)));
        squares = vpadalq_s32(squares, vmull_high_s16(samples, samples));
        changes = vorrq_s16(changes, veorq_s16(samples, vshlq_n_s16(samples, 1)));
    }
    uint64x2_t halves = vreinterpretq_u64_s16(changes);
    uint64_t four = vgetq_lane_u64(halves, 0) | vgetq_lane_u64(halves, 1);
    sums->squares += (uint64_t)vaddvq_s64(squares);
    sums->sum += vaddvq_s32(sum);
    sums->changes |= (uint16_t)(four | four >> 16 | four >> 32 | four >> 48);
    fv_add_samples(x, count, sums);
}

static void wide_window_neon(const int16_t *x, int16_t emphasis, int32_t gain, int32_t offset,
                             const int32_t *window, unsigned count, int32_t *out) {
    for (size_t n = 0; n < count; n += 4) {
        int32x4_t y = vmlsl_n_s16(vshll_n_s16(vld1_s16(x + n + 1), 15), vld1_s16(x + n), emphasis);
        int32x4_t w = vld1q_s32(window + n);
        vst1q_s32(out + n,
                  vaddq_s32(high_neon(vmulq_n_s32(y, gain), w), high_neon(vdupq_n_s32(offset), w)));
    }
}

static inline void four_points_neon(int32x4x2_t a, int32x4x2_t b, int32x4x2_t c, int32x4x2_t d,
                                    int32x4x2_t y[4]) {
    int32x4_t apart[2], across[2];
    for (size_t part = 0; part < 2; part++) {
        int32x4_t even = vaddq_s32(a.val[part], c.val[part]);
        int32x4_t odd = vaddq_s32(b.val[part], d.val[part]);
        y[0].val[part] = vaddq_s32(even, odd);
        y[2].val[part] = vsubq_s32(even, odd);
        apart[part] = vsubq_s32(a.val[part], c.val[part]);
        across[part] = vsubq_s32(b.val[part], d.val[part]);
    }
    y[1] = wide_neon(vaddq_s32(apart[0], across[1]), vsubq_s32(apart[1], across[0]));
    y[3] = wide_neon(vsubq_s32(apart[0], across[1]), vaddq_s32(apart[1], across[0]));
}

static void wide_first_neon(const fv_wide *in, fv_wide *out, unsigned points) {
    size_t quarter = points / 4, j = 0;
    for (; j + 4 <= quarter; j += 4) {
        const fv_wide *x = in + j;
        int32x4x2_t y[4];
        int64x2x4_t low, high;
        four_points_neon(load_wide_neon(x), load_wide_neon(x + quarter),
                         load_wide_neon(x + 2 * quarter), load_wide_neon(x + 3 * quarter), y);
        for (size_t q = 0; q < 4; q++) {
            low.val[q] = vreinterpretq_s64_s32(vzip1q_s32(y[q].val[0], y[q].val[1]));
            high.val[q] = vreinterpretq_s64_s32(vzip2q_s32(y[q].val[0], y[q].val[1]));
        }
        vst4q_s64((int64_t *)(void *)(out + 4 * j), low);
        vst4q_s64((int64_t *)(void *)(out + 4 * j + 8), high);
    }
    for (; j < quarter; j++) fv_first_at(in, out, quarter, j);
}

static void wide_pass_neon(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                           unsigned points, unsigned span) {
    size_t quarter = points / 4;
    for (size_t j = 0; j < quarter; j += 4) {
        size_t k = j & (span - 1);
        const fv_wide *x = in + j, *w = twiddles + k;
        int32x4x2_t a = load_wide_neon(x), y[4];
        four_points_neon(wide_neon(vshrq_n_s32(a.val[0], 1), vshrq_n_s32(a.val[1], 1)),
                         turned_neon(load_wide_neon(x + quarter), w),
                         turned_neon(load_wide_neon(x + 2 * quarter), w + span),
                         turned_neon(load_wide_neon(x + 3 * quarter), w + 2 * span), y);
        for (size_t q = 0; q < 4; q++) vst2q_s32(&out[4 * j - 3 * k + q * span].re, y[q]);
    }
}

static inline int32x4_t reverse_wide_neon(int32x4_t x) {
    x = vrev64q_s32(x);
    return vextq_s32(x, x, 2);
}

static void wide_split_neon(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                            unsigned points) {
    size_t k = 1;
    for (; k + 3 <= points / 2; k += 4) {
        int32x4x2_t a = load_wide_neon(in + k), b = load_wide_neon(in + points - k - 3);
        int32x4_t b_re = reverse_wide_neon(b.val[0]), b_im = reverse_wide_neon(b.val[1]);
        int32x4_t re = vhaddq_s32(a.val[0], b_re), im = vhsubq_s32(a.val[1], b_im);
        int32x4x2_t odd = turned_neon(
            wide_neon(vaddq_s32(a.val[1], b_im), vsubq_s32(b_re, a.val[0])), twiddles + k);
        vst2q_s32(&out[k].re, wide_neon(vaddq_s32(re, odd.val[0]), vaddq_s32(im, odd.val[1])));
        vst2q_s32(&out[points - k - 3].re, wide_neon(reverse_wide_neon(vsubq_s32(re, odd.val[0])),
                                                     reverse_wide_neon(vsubq_s32(odd.val[1], im))));
    }
    for (; k <= points / 2; k++) fv_split_at(in, out, twiddles, points, k);
}

static void wide_filter_neon(const fv_wide *spectrum, const fv_mel_filter *filters,
                             const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const fv_wide *bins = spectrum + filters[i].first, *end = bins + filters[i].bins;
        uint64x2_t sums = vdupq_n_u64(0); /* of the powers' low words, and of their high ones */
        for (; bins < end; bins += 2, weights += 2) {
            int32x4_t z = vld1q_s32(&bins->re);
            uint32x4_t powers = vreinterpretq_u32_s64(
                vpaddq_s64(vmull_s32(vget_low_s32(z), vget_low_s32(z)), vmull_high_s32(z, z)));
            sums = vmlal_high_n_u32(vmlal_n_u32(sums, vget_low_u32(powers), weights[0]), powers,
                                    weights[1]);
        }
        energies[i] = (vgetq_lane_u64(sums, 1) << 16) + (vgetq_lane_u64(sums, 0) >> 16);
    }
}

const struct fv_wide_kernels fv_wide_neon = {wide_sums_neon,  wide_window_neon, wide_first_neon,
                                             wide_pass_neon,  fv_wide_two,      fv_wide_odd,
                                             wide_split_neon, wide_filter_neon};
#endif
