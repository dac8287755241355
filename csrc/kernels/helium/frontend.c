#include "kernels/frontend_kernels.h"

#ifdef FV_HAVE_HELIUM
#include <arm_mve.h>

static inline uint32_t or_lanes_helium(int32x4_t x) {
    return (uint32_t)(vgetq_lane_s32(x, 0) | vgetq_lane_s32(x, 1) | vgetq_lane_s32(x, 2) |
                      vgetq_lane_s32(x, 3));
}

/* Four complex values: real parts are the bottom lanes, and imaginary parts the top. */
static inline int16x8_t parts_helium(int32x4_t z) { return vreinterpretq_s16_s32(z); }

static inline int32x4_t dot_helium(int16x8_t a, int16x8_t b) {
    return vaddq_s32(vmullbq_int_s16(a, b), vmulltq_int_s16(a, b));
}

/* a.im b.re - a.re b.im */
static inline int32x4_t cross_helium(int16x8_t a, int16x8_t b) {
    int16x8_t swapped = vrev32q_s16(b);
    return vsubq_s32(vmulltq_int_s16(a, swapped), vmullbq_int_s16(a, swapped));
}

static inline int32x4_t power_helium(int32x4_t z) {
    return dot_helium(parts_helium(z), parts_helium(z));
}

static inline int32x4_t round_parts_helium(int32x4_t re, int32x4_t im, unsigned shift) {
    int32_t by = -(int32_t)shift;
    return vsliq_n_s32(vrshlq_n_s32(re, by), vrshlq_n_s32(im, by), 16);
}

static uint32_t window_helium(const int16_t *x, int16_t emphasis, int32_t mean,
                              const int16_t *window, unsigned count, int32_t *out) {
    int32x4_t bits = vdupq_n_s32(0);
    for (size_t n = 0; n < count; n += 4) {
        int32x4_t y =
            vmlaq_n_s32(vshlq_n_s32(vldrhq_s32(x + n + 1), 15), vldrhq_s32(x + n), -emphasis);
        int32x4_t w = vshlq_n_s32(vldrhq_s32(window + n), 15);
        int32x4_t v = vmlaq_n_s32(vqdmulhq_s32(y, w), vqdmulhq_n_s32(w, mean), -2);
        vst1q_s32(out + n, v);
        bits = vorrq_s32(bits, veorq_s32(v, vshrq_n_s32(v, 31)));
    }
    return or_lanes_helium(bits);
}

static uint32_t pack_helium(int32_t *data, unsigned count, unsigned shift) {
    int32x4_t level = vdupq_n_s32(0);
    for (size_t n = 0; n < count; n += 8) {
        int32x4x2_t pairs = vld2q_s32(data + n);
        int32x4_t z = round_parts_helium(pairs.val[0], pairs.val[1], shift);
        vst1q_s32(data + n / 2, z);
        level = vorrq_s32(level, power_helium(z));
    }
    return or_lanes_helium(level);
}

/* Four butterflies. Spans under four fill a vector from several transforms, so they scatter. */
static inline int32x4_t butterflies_helium(const int32_t *in, size_t half, int16x8_t w,
                                           unsigned shift, int32_t *out, unsigned span,
                                           const uint32x4_t *places) {
    int16x8_t a = parts_helium(vld1q_s32(in)), b = parts_helium(vld1q_s32(in + half));
    int32x4_t re = vshllbq_n_s16(a, FV_TWIDDLE_BITS), turned_re = dot_helium(b, w);
    int32x4_t im = vshlltq_n_s16(a, FV_TWIDDLE_BITS), turned_im = cross_helium(b, w);
    int32x4_t plus = round_parts_helium(vaddq_s32(re, turned_re), vaddq_s32(im, turned_im), shift);
    int32x4_t minus = round_parts_helium(vsubq_s32(re, turned_re), vsubq_s32(im, turned_im), shift);
    if (places) {
        vstrwq_scatter_shifted_offset_s32(out, *places, plus);
        vstrwq_scatter_shifted_offset_s32(out + span, *places, minus);
    } else {
        vst1q_s32(out, plus);
        vst1q_s32(out + span, minus);
    }
    return vorrq_s32(power_helium(plus), power_helium(minus));
}

static uint32_t pass_helium(const int32_t *in, int32_t *out, const int32_t *twiddles,
                            unsigned points, unsigned span, unsigned shift) {
    size_t half = points / 2;
    int32x4_t level = vdupq_n_s32(0);
    shift += FV_TWIDDLE_BITS;
    if (span < 4) {
        uint32x4_t lanes = vidupq_n_u32(0, 1), k = vandq_u32(lanes, vdupq_n_u32(span - 1));
        uint32x4_t places = vsubq_u32(vaddq_u32(lanes, lanes), k);
        int16x8_t w = parts_helium(vldrwq_gather_shifted_offset_s32(twiddles, k));
        for (size_t j = 0; j < half; j += 4)
            level = vorrq_s32(
                level, butterflies_helium(in + j, half, w, shift, out + 2 * j, span, &places));
        return or_lanes_helium(level);
    }
    for (size_t j = 0; j < half; j += 4) {
        size_t k = j & (span - 1);
        int16x8_t w = parts_helium(vld1q_s32(twiddles + k));
        level = vorrq_s32(level,
                          butterflies_helium(in + j, half, w, shift, out + 2 * j - k, span, NULL));
    }
    return or_lanes_helium(level);
}

static void split_helium(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                         unsigned shift) {
    shift += FV_TWIDDLE_BITS + 1;
    for (size_t k = 1; k <= points / 2; k += 4) {
        uint32x4_t mirrored = vddupq_n_u32((uint32_t)(points - k), 1);
        int16x8_t a = parts_helium(vld1q_s32(in + k)), w = parts_helium(vld1q_s32(twiddles + k));
        int16x8_t b = parts_helium(vldrwq_gather_shifted_offset_s32(in, mirrored));
        int32x4_t even_re =
            vaddq_s32(vshllbq_n_s16(a, FV_TWIDDLE_BITS), vshllbq_n_s16(b, FV_TWIDDLE_BITS));
        int32x4_t even_im =
            vsubq_s32(vshlltq_n_s16(a, FV_TWIDDLE_BITS), vshlltq_n_s16(b, FV_TWIDDLE_BITS));
        int32x4_t odd_re = vaddq_s32(vmovltq_s16(a), vmovltq_s16(b));
        int32x4_t odd_im = vsubq_s32(vmovlbq_s16(b), vmovlbq_s16(a));
        int32x4_t cosine = vmovlbq_s16(w), sine = vmovltq_s16(w);
        int32x4_t turned_re = vaddq_s32(vmulq_s32(odd_re, cosine), vmulq_s32(odd_im, sine));
        int32x4_t turned_im = vsubq_s32(vmulq_s32(odd_im, cosine), vmulq_s32(odd_re, sine));
        vst1q_s32(out + k, round_parts_helium(vaddq_s32(even_re, turned_re),
                                              vaddq_s32(even_im, turned_im), shift));
        vstrwq_scatter_shifted_offset_s32(out, mirrored,
                                          round_parts_helium(vsubq_s32(even_re, turned_re),
                                                             vsubq_s32(turned_im, even_im), shift));
    }
}

static void filter_helium(const int32_t *spectrum, const fv_mel_filter *filters,
                          const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const int32_t *bins = spectrum + filters[i].first, *end = bins + filters[i].bins;
        uint64_t sum = 0;
        for (; bins < end; bins += 4, weights += 4)
            sum = vmlaldavaq_u32(sum, vreinterpretq_u32_s32(power_helium(vld1q_s32(bins))),
                                 vldrhq_u32(weights));
        energies[i] = sum;
    }
}

static void multiply_helium(const int16_t *matrix, const int16_t *vector, unsigned width,
                            unsigned rows, int32_t *sums) {
    for (size_t i = 0; i < rows; i++, matrix += width) {
        int32_t sum = 0;
        for (size_t j = 0; j < width; j += 8)
            sum = vmladavaq_s16(sum, vld1q_s16(matrix + j), vld1q_s16(vector + j));
        sums[i] = sum;
    }
}

const struct fv_frontend_kernels fv_frontend_helium = {
    window_helium, pack_helium, pass_helium, split_helium, filter_helium, multiply_helium};
#endif
