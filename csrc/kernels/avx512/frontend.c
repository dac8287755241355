#include "kernels/frontend_kernels.h"

#ifdef FV_HAVE_X86
#include <immintrin.h>

#define IMAGINARY_PARTS 0xAAAAAAAAu

FV_AVX512 static inline __m512i complex_avx512(int32_t re, int32_t im) {
    return _mm512_set1_epi32(fv_complex(re, im));
}

FV_AVX512 static inline __m512i word_lanes_avx512(void) {
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

FV_AVX512 static inline __m512i raise_level_avx512(__m512i level, __m512i z) {
    return _mm512_or_si512(level, _mm512_madd_epi16(z, z));
}

FV_AVX512 static inline __m512i negate_parts_avx512(__m512i z, __mmask32 parts) {
    return _mm512_mask_sub_epi16(z, parts, _mm512_setzero_si512(), z);
}

FV_AVX512 static inline __m512i widen_avx512(const int16_t *from) {
    return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
}

FV_AVX512 static inline __m512i windowed_avx512(__m512i y, __m512i w) {
    return _mm512_dpwssd_epi32(_mm512_mulhi_epu16(y, w), y, _mm512_slli_epi32(w, 16));
}

FV_AVX512 static uint32_t window_avx512(const int16_t *x, int16_t emphasis, int32_t mean,
                                        const int16_t *window, unsigned count, int32_t *out) {
    __m512i bits = _mm512_setzero_si512();
    for (size_t n = 0; n < count; n += 16) {
        __m512i now = _mm512_srai_epi32(_mm512_slli_epi32(widen_avx512(x + n + 1), 16), 1);
        __m512i y = _mm512_dpwssd_epi32(now, widen_avx512(x + n), complex_avx512(-emphasis, 0));
        __m512i w = widen_avx512(window + n);
        __m512i offset = windowed_avx512(_mm512_set1_epi32(mean), w);
        __m512i v = _mm512_sub_epi32(windowed_avx512(y, w), _mm512_add_epi32(offset, offset));
        _mm512_storeu_si512(out + n, v);
        bits = _mm512_or_si512(bits, _mm512_xor_si512(v, _mm512_srai_epi32(v, 31)));
    }
    return (uint32_t)_mm512_reduce_or_epi32(bits);
}

FV_AVX512 static uint32_t pack_avx512(int32_t *data, unsigned count, unsigned shift) {
    __m512i half = _mm512_set1_epi32(1 << shift >> 1), by = _mm512_set1_epi32((int)shift);
    __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), level = _mm512_setzero_si512();
    for (size_t n = 0; n < count; n += 32) {
        __m512i low = _mm512_srav_epi32(_mm512_add_epi32(_mm512_loadu_si512(data + n), half), by);
        __m512i high =
            _mm512_srav_epi32(_mm512_add_epi32(_mm512_loadu_si512(data + n + 16), half), by);
        __m512i z = _mm512_permutexvar_epi64(order, _mm512_packs_epi32(low, high));
        _mm512_storeu_si512(data + n / 2, z);
        level = raise_level_avx512(level, z);
    }
    return (uint32_t)_mm512_reduce_or_epi32(level);
}

/* Bits `shift` to `shift` + 15 of each part: a multishift picks any eight bits for each byte. */
FV_AVX512 static inline __m512i join_parts_avx512(__m512i re, __m512i im, unsigned shift) {
    __m512i picks = _mm512_add_epi8(_mm512_set1_epi64(0x2820282008000800), /* offsets by byte */
                                    _mm512_set1_epi8((char)shift));
    return _mm512_mask_multishift_epi64_epi8(_mm512_multishift_epi64_epi8(picks, re),
                                             0xCCCCCCCCCCCCCCCCu, picks, im);
}

/* Sixteen butterflies: z[0] takes the sums and z[1] the differences. */
FV_AVX512 static inline __m512i butterflies_avx512(__m512i a, __m512i b, __m512i w, unsigned shift,
                                                   __m512i level, __m512i z[2]) {
    __m512i half = _mm512_set1_epi32(1 << (shift - 1));
    __m512i re = _mm512_dpwssd_epi32(half, a, complex_avx512(FV_TWIDDLE_ONE, 0));
    __m512i im = _mm512_dpwssd_epi32(half, a, complex_avx512(0, FV_TWIDDLE_ONE));
    __m512i turned_re = _mm512_madd_epi16(b, w);
    __m512i turned_im =
        _mm512_madd_epi16(b, _mm512_rol_epi32(negate_parts_avx512(w, IMAGINARY_PARTS), 16));
    z[0] =
        join_parts_avx512(_mm512_add_epi32(re, turned_re), _mm512_add_epi32(im, turned_im), shift);
    z[1] =
        join_parts_avx512(_mm512_sub_epi32(re, turned_re), _mm512_sub_epi32(im, turned_im), shift);
    return raise_level_avx512(raise_level_avx512(level, z[0]), z[1]);
}

/* Spans below 16, where one vector holds several transforms. */
FV_AVX512 static uint32_t short_pass_avx512(const int32_t *in, int32_t *out,
                                            const int32_t *twiddles, size_t half, unsigned span,
                                            unsigned shift) {
    __m512i lanes = word_lanes_avx512(), within = _mm512_set1_epi32((int)span - 1);
    __m512i k = _mm512_and_si512(lanes, within), level = _mm512_setzero_si512();
    __m512i w = _mm512_permutexvar_epi32(k, _mm512_loadu_si512(twiddles));
    /* Output lane n comes from butterfly k + (n / 2 rounded down to a span), of z[n / span & 1]. */
    __m512i source = _mm512_or_si512(k, _mm512_andnot_si512(within, _mm512_srli_epi32(lanes, 1)));
    __m512i low =
        _mm512_mask_or_epi32(source, _mm512_test_epi32_mask(lanes, _mm512_set1_epi32((int)span)),
                             source, _mm512_set1_epi32(16));
    __m512i high = _mm512_or_si512(low, _mm512_set1_epi32(8));
    for (size_t j = 0; j < half; j += 16) {
        __m512i z[2];
        level = butterflies_avx512(_mm512_loadu_si512(in + j), _mm512_loadu_si512(in + half + j), w,
                                   shift, level, z);
        _mm512_storeu_si512(out + 2 * j, _mm512_permutex2var_epi32(z[0], low, z[1]));
        _mm512_storeu_si512(out + 2 * j + 16, _mm512_permutex2var_epi32(z[0], high, z[1]));
    }
    return (uint32_t)_mm512_reduce_or_epi32(level);
}

FV_AVX512 static uint32_t pass_avx512(const int32_t *in, int32_t *out, const int32_t *twiddles,
                                      unsigned points, unsigned span, unsigned shift) {
    size_t half = points / 2;
    __m512i level = _mm512_setzero_si512();
    shift += FV_TWIDDLE_BITS;
    if (span < 16) return short_pass_avx512(in, out, twiddles, half, span, shift);
    for (size_t j = 0; j < half; j += 16) {
        size_t k = j & (span - 1);
        __m512i z[2];
        level = butterflies_avx512(_mm512_loadu_si512(in + j), _mm512_loadu_si512(in + half + j),
                                   _mm512_loadu_si512(twiddles + k), shift, level, z);
        _mm512_storeu_si512(out + 2 * j - k, z[0]);
        _mm512_storeu_si512(out + 2 * j - k + span, z[1]);
    }
    return (uint32_t)_mm512_reduce_or_epi32(level);
}

FV_AVX512 static inline __m512i reverse_avx512(__m512i z) {
    return _mm512_permutexvar_epi32(_mm512_xor_si512(word_lanes_avx512(), _mm512_set1_epi32(15)),
                                    z);
}

/* The first bit is shifted out apart, since a multishift does not extend the sign. */
FV_AVX512 static inline __m512i round_parts_avx512(__m512i re, __m512i im, unsigned shift) {
    __m512i half = _mm512_set1_epi32(1 << (shift - 1));
    return join_parts_avx512(_mm512_srai_epi32(_mm512_add_epi32(re, half), 1),
                             _mm512_srai_epi32(_mm512_add_epi32(im, half), 1), shift - 1);
}

FV_AVX512 static void split_avx512(const int32_t *in, int32_t *out, const int32_t *twiddles,
                                   unsigned points, unsigned shift) {
    __m512i real = complex_avx512(FV_TWIDDLE_ONE, 0), imaginary = complex_avx512(0, FV_TWIDDLE_ONE);
    shift += FV_TWIDDLE_BITS + 1;
    for (size_t k = 1; k <= points / 2; k += 16) {
        __m512i a = _mm512_loadu_si512(in + k), w = _mm512_loadu_si512(twiddles + k);
        __m512i b = reverse_avx512(_mm512_loadu_si512(in + points - k - 15));
        __m512i conjugate = negate_parts_avx512(w, IMAGINARY_PARTS);
        __m512i even_re = _mm512_dpwssd_epi32(_mm512_madd_epi16(a, real), b, real);
        __m512i even_im =
            _mm512_sub_epi32(_mm512_madd_epi16(a, imaginary), _mm512_madd_epi16(b, imaginary));
        __m512i turned_re = _mm512_dpwssd_epi32(_mm512_madd_epi16(b, _mm512_rol_epi32(w, 16)), a,
                                                _mm512_rol_epi32(conjugate, 16));
        __m512i turned_im =
            _mm512_sub_epi32(_mm512_madd_epi16(b, conjugate), _mm512_madd_epi16(a, w));
        _mm512_storeu_si512(out + k,
                            round_parts_avx512(_mm512_add_epi32(even_re, turned_re),
                                               _mm512_add_epi32(even_im, turned_im), shift));
        _mm512_storeu_si512(
            out + points - k - 15,
            reverse_avx512(round_parts_avx512(_mm512_sub_epi32(even_re, turned_re),
                                              _mm512_sub_epi32(turned_im, even_im), shift)));
    }
}

const struct fv_frontend_kernels fv_frontend_avx512 = {
    window_avx512, pack_avx512, pass_avx512, split_avx512, fv_filter_avx2, fv_multiply_avx2};
#endif
