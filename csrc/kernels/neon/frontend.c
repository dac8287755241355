#include "kernels/frontend_kernels.h"

#ifdef FV_HAVE_NEON
#include <arm_neon.h>

static inline uint32_t or_lanes_neon(int32x4_t x) {
    uint64x2_t pairs = vreinterpretq_u64_s32(x);
    uint64_t pair = vgetq_lane_u64(pairs, 0) | vgetq_lane_u64(pairs, 1);
    return (uint32_t)(pair | pair >> 32);
}

/* re^2 + im^2 of four values, to be read as unsigned. */
static inline int32x4_t power_neon(int32x4_t words) {
    int16x8_t z = vreinterpretq_s16_s32(words);
    return vpaddq_s32(vmull_s16(vget_low_s16(z), vget_low_s16(z)), vmull_high_s16(z, z));
}

static inline int16x4_t real_neon(int32x4_t z) { return vmovn_s32(z); }
static inline int16x4_t imaginary_neon(int32x4_t z) { return vshrn_n_s32(z, 16); }

static inline int32x4_t round_parts_neon(int32x4_t re, int32x4_t im, unsigned shift) {
    int32x4_t by = vdupq_n_s32(-(int32_t)shift);
    return vsliq_n_s32(vrshlq_s32(re, by), vrshlq_s32(im, by), 16);
}

static uint32_t window_neon(const int16_t *x, int16_t emphasis, int32_t mean, const int16_t *window,
                            unsigned count, int32_t *out) {
    int32x4_t bits = vdupq_n_s32(0);
    for (size_t n = 0; n < count; n += 4) {
        int32x4_t y = vmlsl_n_s16(vshll_n_s16(vld1_s16(x + n + 1), 15), vld1_s16(x + n), emphasis);
        int32x4_t w = vshll_n_s16(vld1_s16(window + n), 15);
        int32x4_t v = vmlsq_n_s32(vqdmulhq_s32(y, w), vqdmulhq_n_s32(w, mean), 2);
        vst1q_s32(out + n, v);
        bits = vorrq_s32(bits, veorq_s32(v, vshrq_n_s32(v, 31)));
    }
    return or_lanes_neon(bits);
}

static uint32_t pack_neon(int32_t *data, unsigned count, unsigned shift) {
    int32x4_t level = vdupq_n_s32(0);
    for (size_t n = 0; n < count; n += 8) {
        int32x4x2_t parts = vld2q_s32(data + n);
        int32x4_t z = round_parts_neon(parts.val[0], parts.val[1], shift);
        vst1q_s32(data + n / 2, z);
        level = vorrq_s32(level, power_neon(z));
    }
    return or_lanes_neon(level);
}

/* Four butterflies: the sums, then the differences. */
static inline int32x4x2_t butterflies_neon(int32x4_t a, int32x4_t b, int32x4_t w, unsigned shift) {
    int16x4_t cosine = real_neon(w), sine = imaginary_neon(w);
    int32x4_t re = vshll_n_s16(real_neon(a), FV_TWIDDLE_BITS);
    int32x4_t im = vshll_n_s16(imaginary_neon(a), FV_TWIDDLE_BITS);
    int32x4_t turned_re = vmlal_s16(vmull_s16(real_neon(b), cosine), imaginary_neon(b), sine);
    int32x4_t turned_im = vmlsl_s16(vmull_s16(imaginary_neon(b), cosine), real_neon(b), sine);
    int32x4x2_t z = {{round_parts_neon(vaddq_s32(re, turned_re), vaddq_s32(im, turned_im), shift),
                      round_parts_neon(vsubq_s32(re, turned_re), vsubq_s32(im, turned_im), shift)}};
    return z;
}

static uint32_t pass_neon(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                          unsigned span, unsigned shift) {
    size_t half = points / 2;
    int32x2_t first = span == 1 ? vld1_dup_s32(twiddles) : vld1_s32(twiddles);
    int32x4_t level = vdupq_n_s32(0), repeated = vcombine_s32(first, first);
    for (size_t j = 0; j < half; j += 4) {
        size_t k = j & (span - 1);
        int32x4_t w = span < 4 ? repeated : vld1q_s32(twiddles + k);
        int32x4x2_t z = butterflies_neon(vld1q_s32(in + j), vld1q_s32(in + half + j), w,
                                         FV_TWIDDLE_BITS + shift);
        int32x4_t sum = z.val[0], difference = z.val[1];
        level = vorrq_s32(level, vorrq_s32(power_neon(sum), power_neon(difference)));
        if (span == 1) {
            vst2q_s32(out + 2 * j, z);
        } else if (span == 2) {
            vst1q_s32(out + 2 * j, vcombine_s32(vget_low_s32(sum), vget_low_s32(difference)));
            vst1q_s32(out + 2 * j + 4, vcombine_s32(vget_high_s32(sum), vget_high_s32(difference)));
        } else {
            vst1q_s32(out + 2 * j - k, sum);
            vst1q_s32(out + 2 * j - k + span, difference);
        }
    }
    return or_lanes_neon(level);
}

static inline int32x4_t reverse_neon(int32x4_t z) {
    int32x4_t swapped = vrev64q_s32(z);
    return vextq_s32(swapped, swapped, 2);
}

static void split_neon(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                       unsigned shift) {
    shift += FV_TWIDDLE_BITS + 1;
    for (size_t k = 1; k <= points / 2; k += 4) {
        int32x4_t a = vld1q_s32(in + k), b = reverse_neon(vld1q_s32(in + points - k - 3));
        int32x4_t w = vld1q_s32(twiddles + k);
        int32x4_t cosine = vmovl_s16(real_neon(w)), sine = vshrq_n_s32(w, 16);
        int32x4_t even_re = vshlq_n_s32(vaddl_s16(real_neon(a), real_neon(b)), FV_TWIDDLE_BITS);
        int32x4_t even_im =
            vshlq_n_s32(vsubl_s16(imaginary_neon(a), imaginary_neon(b)), FV_TWIDDLE_BITS);
        int32x4_t odd_re = vaddl_s16(imaginary_neon(a), imaginary_neon(b));
        int32x4_t odd_im = vsubl_s16(real_neon(b), real_neon(a));
        int32x4_t turned_re = vmlaq_s32(vmulq_s32(odd_re, cosine), odd_im, sine);
        int32x4_t turned_im = vmlsq_s32(vmulq_s32(odd_im, cosine), odd_re, sine);
        vst1q_s32(out + k, round_parts_neon(vaddq_s32(even_re, turned_re),
                                            vaddq_s32(even_im, turned_im), shift));
        vst1q_s32(out + points - k - 3,
                  reverse_neon(round_parts_neon(vsubq_s32(even_re, turned_re),
                                                vsubq_s32(turned_im, even_im), shift)));
    }
}

static void filter_neon(const int32_t *spectrum, const fv_mel_filter *filters,
                        const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const int32_t *bins = spectrum + filters[i].first, *end = bins + filters[i].bins;
        uint64x2_t low = vdupq_n_u64(0), high = low;
        for (; bins < end; bins += 4, weights += 4) {
            uint32x4_t power = vreinterpretq_u32_s32(power_neon(vld1q_s32(bins)));
            uint32x4_t w = vmovl_u16(vld1_u16(weights));
            low = vmlal_u32(low, vget_low_u32(power), vget_low_u32(w));
            high = vmlal_high_u32(high, power, w);
        }
        energies[i] = vaddvq_u64(vaddq_u64(low, high));
    }
}

static void multiply_neon(const int16_t *matrix, const int16_t *vector, unsigned width,
                          unsigned rows, int32_t *sums) {
    for (size_t i = 0; i < rows; i++, matrix += width) {
        int32x4_t sum = vdupq_n_s32(0);
        for (size_t j = 0; j < width; j += 8) {
            int16x8_t row = vld1q_s16(matrix + j), x = vld1q_s16(vector + j);
            sum = vmlal_high_s16(vmlal_s16(sum, vget_low_s16(row), vget_low_s16(x)), row, x);
        }
        sums[i] = vaddvq_s32(sum);
    }
}

const struct fv_frontend_kernels fv_frontend_neon = {window_neon, pack_neon,   pass_neon,
                                                     split_neon,  filter_neon, multiply_neon};
#endif
