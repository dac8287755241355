#include "kernels/wide_kernels.h"

#if defined(FV_HAVE_X86) && !defined(FV_OMIT_OWN_FRONT_END)
#include <immintrin.h>

FV_AVX2 static inline __m256i load_wide_avx2(const void *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

FV_AVX2 static inline void store_wide_avx2(void *to, __m256i x) {
    _mm256_storeu_si256((__m256i *)to, x);
}

FV_AVX2 static inline __m256i swap_wide_avx2(__m256i z) { return _mm256_shuffle_epi32(z, 0xB1); }

FV_AVX2 static inline __m256i conjugate_avx2(__m256i z) {
    return _mm256_sign_epi32(z, _mm256_setr_epi32(1, -1, 1, -1, 1, -1, 1, -1));
}

FV_AVX2 static inline uint64_t add_lanes_avx2(__m256i x) {
    __m128i half = _mm_add_epi64(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(half, _mm_unpackhi_epi64(half, half)));
}

/* Of the even words, rounded; the result is in the odd ones. */
FV_AVX2 static inline __m256i high_avx2(__m256i x, __m256i y) {
    return _mm256_add_epi64(_mm256_mul_epi32(x, y), _mm256_set1_epi64x((int64_t)1 << 31));
}

FV_AVX2 static inline __m256i join_highs_avx2(__m256i even, __m256i odd) {
    return _mm256_blend_epi32(swap_wide_avx2(even), odd, 0xAA);
}

FV_AVX2 static inline __m256i turned_avx2(__m256i z, __m256i w) {
    __m256i im = swap_wide_avx2(z), sine = swap_wide_avx2(w);
    __m256i negative = _mm256_sub_epi32(_mm256_setzero_si256(), z);
    return join_highs_avx2(_mm256_add_epi32(high_avx2(z, w), high_avx2(im, sine)),
                           _mm256_add_epi32(high_avx2(im, w), high_avx2(negative, sine)));
}

FV_AVX2 static void wide_sums_avx2(const int16_t *x, unsigned count, fv_sample_sums *sums) {
    __m256i zero = _mm256_setzero_si256(), sum = zero, squares = zero, changes = zero;
    for (; count >= 16; count -= 16, x += 16) {
        __m256i samples = load_wide_avx2(x), pairs = _mm256_madd_epi16(samples, samples);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(samples, _mm256_set1_epi16(1)));
        squares = _mm256_add_epi64(squares, _mm256_blend_epi32(pairs, zero, 0xAA));
        squares = _mm256_add_epi64(squares, _mm256_srli_epi64(pairs, 32));
        changes =
            _mm256_or_si256(changes, _mm256_xor_si256(samples, _mm256_slli_epi16(samples, 1)));
    }
    __m128i half =
        _mm_or_si128(_mm256_castsi256_si128(changes), _mm256_extracti128_si256(changes, 1));
    uint64_t four = (uint64_t)_mm_cvtsi128_si64(_mm_or_si128(half, _mm_unpackhi_epi64(half, half)));
    sums->squares += add_lanes_avx2(squares);
    sums->sum += (int32_t)add_lanes_avx2(_mm256_add_epi32(sum, swap_wide_avx2(sum)));
    sums->changes |= (uint16_t)(four | four >> 16 | four >> 32 | four >> 48);
    fv_add_samples(x, count, sums);
}

FV_AVX2 static void wide_window_avx2(const int16_t *x, int16_t emphasis, int32_t gain,
                                     int32_t offset, const int32_t *window, unsigned count,
                                     int32_t *out) {
    __m256i taps = _mm256_set1_epi32(INT32_MIN + emphasis), by = _mm256_set1_epi32(-gain);
    __m256i offsets = _mm256_set1_epi32(offset);
    for (size_t n = 0; n < count; n += 8) {
        __m256i before = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(x + n)));
        __m256i now = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(x + n + 1)));
        __m256i pairs = _mm256_or_si256(before, _mm256_slli_epi32(now, 16));
        __m256i y = _mm256_mullo_epi32(_mm256_madd_epi16(pairs, taps), by);
        __m256i w = load_wide_avx2(window + n), next = swap_wide_avx2(w);
        __m256i even = _mm256_add_epi32(high_avx2(y, w), high_avx2(offsets, w));
        __m256i odd =
            _mm256_add_epi32(high_avx2(swap_wide_avx2(y), next), high_avx2(offsets, next));
        store_wide_avx2(out + n, join_highs_avx2(even, odd));
    }
}

FV_AVX2 static inline void four_points_avx2(__m256i a, __m256i b, __m256i c, __m256i d,
                                            __m256i y[4]) {
    __m256i even = _mm256_add_epi32(a, c), odd = _mm256_add_epi32(b, d);
    __m256i apart = _mm256_sub_epi32(a, c);
    __m256i crossed = conjugate_avx2(swap_wide_avx2(_mm256_sub_epi32(b, d)));
    y[0] = _mm256_add_epi32(even, odd);
    y[1] = _mm256_add_epi32(apart, crossed);
    y[2] = _mm256_sub_epi32(even, odd);
    y[3] = _mm256_sub_epi32(apart, crossed);
}

FV_AVX2 static void wide_first_avx2(const fv_wide *in, fv_wide *out, unsigned points) {
    size_t quarter = points / 4, j = 0;
    for (; j + 4 <= quarter; j += 4) {
        const fv_wide *x = in + j;
        __m256i y[4];
        four_points_avx2(load_wide_avx2(x), load_wide_avx2(x + quarter),
                         load_wide_avx2(x + 2 * quarter), load_wide_avx2(x + 3 * quarter), y);
        __m256i low[2] = {_mm256_unpacklo_epi64(y[0], y[1]), _mm256_unpackhi_epi64(y[0], y[1])};
        __m256i high[2] = {_mm256_unpacklo_epi64(y[2], y[3]), _mm256_unpackhi_epi64(y[2], y[3])};
        for (size_t i = 0; i < 2; i++) {
            store_wide_avx2(out + 4 * (j + i), _mm256_permute2x128_si256(low[i], high[i], 0x20));
            store_wide_avx2(out + 4 * (j + i + 2),
                            _mm256_permute2x128_si256(low[i], high[i], 0x31));
        }
    }
    for (; j < quarter; j++) fv_first_at(in, out, quarter, j);
}

FV_AVX2 static void wide_pass_avx2(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                                   unsigned points, unsigned span) {
    size_t quarter = points / 4;
    for (size_t j = 0; j < quarter; j += 4) {
        size_t k = j & (span - 1);
        const fv_wide *x = in + j, *w = twiddles + k;
        __m256i y[4];
        four_points_avx2(_mm256_srai_epi32(load_wide_avx2(x), 1),
                         turned_avx2(load_wide_avx2(x + quarter), load_wide_avx2(w)),
                         turned_avx2(load_wide_avx2(x + 2 * quarter), load_wide_avx2(w + span)),
                         turned_avx2(load_wide_avx2(x + 3 * quarter), load_wide_avx2(w + 2 * span)),
                         y);
        for (size_t q = 0; q < 4; q++) store_wide_avx2(out + 4 * j - 3 * k + q * span, y[q]);
    }
}

FV_AVX2 static void wide_two_avx2(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                                  unsigned points, unsigned span) {
    if (span % 4) {
        fv_wide_two(in, out, twiddles, points, span);
        return;
    }
    for (size_t j = 0; j < points / 2; j += span)
        for (size_t k = 0; k < span; k += 4) {
            __m256i a = _mm256_srai_epi32(load_wide_avx2(in + j + k), 1);
            __m256i b =
                turned_avx2(load_wide_avx2(in + points / 2 + j + k), load_wide_avx2(twiddles + k));
            store_wide_avx2(out + 2 * j + k, _mm256_add_epi32(a, b));
            store_wide_avx2(out + 2 * j + span + k, _mm256_sub_epi32(a, b));
        }
}

/* sum + both parts of z times a real factor. */
FV_AVX2 static inline __m256i add_scaled_avx2(__m256i sum, __m256i z, int32_t factor) {
    __m256i by = _mm256_set1_epi32(factor);
    return _mm256_add_epi32(sum,
                            join_highs_avx2(high_avx2(z, by), high_avx2(swap_wide_avx2(z), by)));
}

FV_AVX2 static inline void odd_butterflies_avx2(fv_wide *x, size_t stride, fv_wide *out,
                                                size_t span, const fv_wide *w, const fv_wide *roots,
                                                size_t radix) {
    __m256i a = _mm256_srai_epi32(load_wide_avx2(x), 2), total = a;
    for (size_t m = 1; m <= radix / 2; m++) {
        fv_wide *near_end = x + m * stride, *far_end = x + (radix - m) * stride;
        __m256i b = turned_avx2(load_wide_avx2(near_end), load_wide_avx2(w + (m - 1) * span));
        __m256i c =
            turned_avx2(load_wide_avx2(far_end), load_wide_avx2(w + (radix - m - 1) * span));
        store_wide_avx2(near_end, _mm256_add_epi32(b, c));
        store_wide_avx2(far_end, _mm256_sub_epi32(b, c));
        total = _mm256_add_epi32(total, _mm256_srai_epi32(_mm256_add_epi32(b, c), 1));
    }
    store_wide_avx2(out, total);
    for (size_t q = 1; q <= radix / 2; q++) {
        __m256i even = a, odd = _mm256_setzero_si256();
        for (size_t m = 1, at = 0; m <= radix / 2; m++) {
            at = at + q < radix ? at + q : at + q - radix;
            even = add_scaled_avx2(even, load_wide_avx2(x + m * stride), roots[at].re);
            odd = add_scaled_avx2(odd, load_wide_avx2(x + (radix - m) * stride), roots[at].im);
        }
        odd = conjugate_avx2(swap_wide_avx2(odd));
        store_wide_avx2(out + q * span, _mm256_add_epi32(even, odd));
        store_wide_avx2(out + (radix - q) * span, _mm256_sub_epi32(even, odd));
    }
}

FV_AVX2 static void wide_odd_avx2(fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                                  unsigned points, unsigned span, unsigned radix) {
    size_t stride = points / radix;
    if (span % 4) {
        fv_wide_odd(in, out, twiddles, points, span, radix);
        return;
    }
    for (size_t j = 0; j < stride; j += span)
        for (size_t k = 0; k < span; k += 4)
            odd_butterflies_avx2(in + j + k, stride, out + radix * j + k, span, twiddles + k,
                                 twiddles + (radix - 1) * span, radix);
}

FV_AVX2 static void wide_split_avx2(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                                    unsigned points) {
    size_t k = 1;
    for (; k + 3 <= points / 2; k += 4) {
        __m256i a = load_wide_avx2(in + k);
        __m256i b =
            conjugate_avx2(_mm256_permute4x64_epi64(load_wide_avx2(in + points - k - 3), 0x1B));
        __m256i even = _mm256_srai_epi32(_mm256_add_epi32(a, b), 1);
        __m256i odd = turned_avx2(conjugate_avx2(swap_wide_avx2(_mm256_sub_epi32(a, b))),
                                  load_wide_avx2(twiddles + k));
        store_wide_avx2(out + k, _mm256_add_epi32(even, odd));
        store_wide_avx2(
            out + points - k - 3,
            _mm256_permute4x64_epi64(conjugate_avx2(_mm256_sub_epi32(even, odd)), 0x1B));
    }
    for (; k <= points / 2; k++) fv_split_at(in, out, twiddles, points, k);
}

FV_AVX2 static void wide_filter_avx2(const fv_wide *spectrum, const fv_mel_filter *filters,
                                     const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const fv_wide *bins = spectrum + filters[i].first, *end = bins + filters[i].bins;
        __m256i high = _mm256_setzero_si256(), low = high;
        for (; bins < end; bins += 4, weights += 4) {
            __m256i z = load_wide_avx2(bins), im = swap_wide_avx2(z);
            __m256i power = _mm256_add_epi64(_mm256_mul_epi32(z, z), _mm256_mul_epi32(im, im));
            __m256i w = _mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)weights));
            low = _mm256_add_epi64(low, _mm256_mul_epu32(power, w));
            high = _mm256_add_epi64(high, _mm256_mul_epu32(swap_wide_avx2(power), w));
        }
        energies[i] = (add_lanes_avx2(high) << 16) + (add_lanes_avx2(low) >> 16);
    }
}

const struct fv_wide_kernels fv_wide_avx2 = {wide_sums_avx2,  wide_window_avx2, wide_first_avx2,
                                             wide_pass_avx2,  wide_two_avx2,    wide_odd_avx2,
                                             wide_split_avx2, wide_filter_avx2};
#endif
