#include "kernels/frontend_kernels.h"

#ifdef FV_HAVE_X86
#include <immintrin.h>

FV_AVX2 static inline __m256i load_words_avx2(const void *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}
FV_AVX2 static inline void store_words_avx2(void *to, __m256i x) {
    _mm256_storeu_si256((__m256i *)to, x);
}

FV_AVX2 static inline __m256i complex_avx2(int32_t re, int32_t im) {
    return _mm256_set1_epi32(fv_complex(re, im));
}

FV_AVX2 static inline uint32_t or_lanes_avx2(__m256i x) {
    __m128i half = _mm_or_si128(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    uint64_t pair = (uint64_t)_mm_cvtsi128_si64(_mm_or_si128(half, _mm_unpackhi_epi64(half, half)));
    return (uint32_t)(pair | pair >> 32);
}

FV_AVX2 static inline __m256i raise_level_avx2(__m256i level, __m256i z) {
    return _mm256_or_si256(level, _mm256_madd_epi16(z, z));
}

FV_AVX2 static inline __m256i swap_parts_avx2(__m256i z) {
    return _mm256_shuffle_epi8(z, _mm256_broadcastsi128_si256(_mm_setr_epi8(
                                      2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13)));
}

FV_AVX2 static inline __m256i windowed_avx2(__m256i y, __m256i w) {
    return _mm256_add_epi32(_mm256_madd_epi16(y, _mm256_slli_epi32(w, 16)),
                            _mm256_mulhi_epu16(y, w));
}

FV_AVX2 static uint32_t window_avx2(const int16_t *x, int16_t emphasis, int32_t mean,
                                    const int16_t *window, unsigned count, int32_t *out) {
    __m256i zero = _mm256_setzero_si256(), bits = zero, taps = complex_avx2(emphasis, INT16_MIN);
    for (size_t n = 0; n < count; n += 16) {
        /* In the order 0, 2, 1, 3 of quarters, so that unpacking leaves the samples in theirs. */
        __m256i before = _mm256_permute4x64_epi64(load_words_avx2(x + n), 0xD8);
        __m256i now = _mm256_permute4x64_epi64(load_words_avx2(x + n + 1), 0xD8);
        __m256i pairs[2] = {_mm256_unpacklo_epi16(before, now), _mm256_unpackhi_epi16(before, now)};
        for (size_t i = 0; i < 2; i++) {
            __m256i y = _mm256_sub_epi32(zero, _mm256_madd_epi16(pairs[i], taps));
            __m256i w =
                _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(window + n + 8 * i)));
            __m256i offset = windowed_avx2(_mm256_set1_epi32(mean), w);
            __m256i v = _mm256_sub_epi32(windowed_avx2(y, w), _mm256_add_epi32(offset, offset));
            store_words_avx2(out + n + 8 * i, v);
            bits = _mm256_or_si256(bits, _mm256_xor_si256(v, _mm256_srai_epi32(v, 31)));
        }
    }
    return or_lanes_avx2(bits);
}

FV_AVX2 static uint32_t pack_avx2(int32_t *data, unsigned count, unsigned shift) {
    __m256i half = _mm256_set1_epi32(1 << shift >> 1), by = _mm256_set1_epi32((int)shift);
    __m256i level = _mm256_setzero_si256();
    for (size_t n = 0; n < count; n += 16) {
        __m256i low = _mm256_srav_epi32(_mm256_add_epi32(load_words_avx2(data + n), half), by);
        __m256i high = _mm256_srav_epi32(_mm256_add_epi32(load_words_avx2(data + n + 8), half), by);
        __m256i z = _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xD8);
        store_words_avx2(data + n / 2, z);
        level = raise_level_avx2(level, z);
    }
    return or_lanes_avx2(level);
}

/* Each part over 2^shift, for a shift of 16 at most. */
FV_AVX2 static inline __m256i join_parts_avx2(__m256i re, __m256i im, unsigned shift) {
    return _mm256_blend_epi16(_mm256_srav_epi32(re, _mm256_set1_epi32((int)shift)),
                              _mm256_sllv_epi32(im, _mm256_set1_epi32(16 - (int)shift)), 0xAA);
}

/* Eight butterflies: z[0] takes the sums and z[1] the differences. */
FV_AVX2 static inline __m256i butterflies_avx2(__m256i a, __m256i b, __m256i w, unsigned shift,
                                               __m256i level, __m256i z[2]) {
    __m256i half = _mm256_set1_epi32(1 << (shift - 1));
    __m256i re = _mm256_add_epi32(_mm256_madd_epi16(a, complex_avx2(FV_TWIDDLE_ONE, 0)), half);
    __m256i im = _mm256_add_epi32(_mm256_madd_epi16(a, complex_avx2(0, FV_TWIDDLE_ONE)), half);
    __m256i turned_re = _mm256_madd_epi16(b, w);
    __m256i turned_im =
        _mm256_madd_epi16(b, _mm256_sign_epi16(swap_parts_avx2(w), complex_avx2(-1, 1)));
    z[0] = join_parts_avx2(_mm256_add_epi32(re, turned_re), _mm256_add_epi32(im, turned_im), shift);
    z[1] = join_parts_avx2(_mm256_sub_epi32(re, turned_re), _mm256_sub_epi32(im, turned_im), shift);
    return raise_level_avx2(raise_level_avx2(level, z[0]), z[1]);
}

/* Spans below 8, where one vector holds several transforms. */
FV_AVX2 static uint32_t short_pass_avx2(const int32_t *in, int32_t *out, const int32_t *twiddles,
                                        size_t half, unsigned span, unsigned shift) {
    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), level = _mm256_setzero_si256();
    __m256i w = _mm256_permutevar8x32_epi32(
        load_words_avx2(twiddles), _mm256_and_si256(lanes, _mm256_set1_epi32((int)span - 1)));
    for (size_t j = 0; j < half; j += 8) {
        __m256i z[2];
        level = butterflies_avx2(load_words_avx2(in + j), load_words_avx2(in + half + j), w, shift,
                                 level, z);
        __m256i low = span == 1   ? _mm256_unpacklo_epi32(z[0], z[1])
                      : span == 2 ? _mm256_unpacklo_epi64(z[0], z[1])
                                  : z[0];
        __m256i high = span == 1   ? _mm256_unpackhi_epi32(z[0], z[1])
                       : span == 2 ? _mm256_unpackhi_epi64(z[0], z[1])
                                   : z[1];
        store_words_avx2(out + 2 * j, _mm256_permute2x128_si256(low, high, 0x20));
        store_words_avx2(out + 2 * j + 8, _mm256_permute2x128_si256(low, high, 0x31));
    }
    return or_lanes_avx2(level);
}

FV_AVX2 static uint32_t pass_avx2(const int32_t *in, int32_t *out, const int32_t *twiddles,
                                  unsigned points, unsigned span, unsigned shift) {
    size_t half = points / 2;
    __m256i level = _mm256_setzero_si256();
    shift += FV_TWIDDLE_BITS;
    if (span < 8) return short_pass_avx2(in, out, twiddles, half, span, shift);
    for (size_t j = 0; j < half; j += 8) {
        size_t k = j & (span - 1);
        __m256i z[2];
        level = butterflies_avx2(load_words_avx2(in + j), load_words_avx2(in + half + j),
                                 load_words_avx2(twiddles + k), shift, level, z);
        store_words_avx2(out + 2 * j - k, z[0]);
        store_words_avx2(out + 2 * j - k + span, z[1]);
    }
    return or_lanes_avx2(level);
}

FV_AVX2 static inline __m256i reverse_avx2(__m256i z) {
    return _mm256_permutevar8x32_epi32(z, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
}

FV_AVX2 static inline __m256i round_parts_avx2(__m256i re, __m256i im, unsigned shift) {
    __m256i half = _mm256_set1_epi32(1 << (shift - 1));
    return join_parts_avx2(_mm256_srai_epi32(_mm256_add_epi32(re, half), 1),
                           _mm256_srai_epi32(_mm256_add_epi32(im, half), 1), shift - 1);
}

FV_AVX2 static void split_avx2(const int32_t *in, int32_t *out, const int32_t *twiddles,
                               unsigned points, unsigned shift) {
    shift += FV_TWIDDLE_BITS + 1;
    for (size_t k = 1; k <= points / 2; k += 8) {
        __m256i a = load_words_avx2(in + k), b = reverse_avx2(load_words_avx2(in + points - k - 7));
        __m256i w = load_words_avx2(twiddles + k), swapped = swap_parts_avx2(w);
        __m256i reals = _mm256_blend_epi16(a, _mm256_slli_epi32(b, 16), 0xAA);
        __m256i imaginaries = _mm256_blend_epi16(_mm256_srli_epi32(a, 16), b, 0xAA);
        __m256i even_re = _mm256_madd_epi16(reals, complex_avx2(FV_TWIDDLE_ONE, FV_TWIDDLE_ONE));
        __m256i even_im =
            _mm256_madd_epi16(imaginaries, complex_avx2(FV_TWIDDLE_ONE, -FV_TWIDDLE_ONE));
        __m256i turned_re =
            _mm256_add_epi32(_mm256_madd_epi16(a, _mm256_sign_epi16(swapped, complex_avx2(-1, 1))),
                             _mm256_madd_epi16(b, swapped));
        __m256i turned_im =
            _mm256_sub_epi32(_mm256_madd_epi16(b, _mm256_sign_epi16(w, complex_avx2(1, -1))),
                             _mm256_madd_epi16(a, w));
        store_words_avx2(out + k, round_parts_avx2(_mm256_add_epi32(even_re, turned_re),
                                                   _mm256_add_epi32(even_im, turned_im), shift));
        store_words_avx2(out + points - k - 7, reverse_avx2(round_parts_avx2(
                                                   _mm256_sub_epi32(even_re, turned_re),
                                                   _mm256_sub_epi32(turned_im, even_im), shift)));
    }
}

FV_AVX2 void fv_filter_avx2(const int32_t *spectrum, const fv_mel_filter *filters,
                            const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (size_t i = 0; i < count; i++) {
        const int32_t *bins = spectrum + filters[i].first, *end = bins + filters[i].bins;
        __m256i sum = _mm256_setzero_si256();
        for (; bins < end; bins += 8, weights += 8) {
            __m256i z = load_words_avx2(bins), power = _mm256_madd_epi16(z, z);
            __m256i w = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)weights));
            __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(power, 32), _mm256_srli_epi64(w, 32));
            sum = _mm256_add_epi64(sum, _mm256_add_epi64(_mm256_mul_epu32(power, w), odd));
        }
        __m128i half = _mm_add_epi64(_mm256_castsi256_si128(sum), _mm256_extracti128_si256(sum, 1));
        _mm_storel_epi64((__m128i *)&energies[i],
                         _mm_add_epi64(half, _mm_unpackhi_epi64(half, half)));
    }
}

/* A row's products, summed down to eight lanes. */
FV_AVX2 static inline __m256i row_products_avx2(const int16_t *row, const int16_t *vector,
                                                size_t width) {
    __m256i sum = _mm256_setzero_si256();
    size_t j = 0;
    for (; j + 16 <= width; j += 16)
        sum = _mm256_add_epi32(
            sum, _mm256_madd_epi16(load_words_avx2(row + j), load_words_avx2(vector + j)));
    if (j == width) return sum;
    __m128i rest = _mm_madd_epi16(_mm_loadu_si128((const __m128i *)(row + j)),
                                  _mm_loadu_si128((const __m128i *)(vector + j)));
    return _mm256_add_epi32(sum, _mm256_inserti128_si256(_mm256_setzero_si256(), rest, 0));
}

/* Four rows share the work of summing across lanes. */
FV_AVX2 static inline __m128i row_sums_avx2(__m256i a, __m256i b, __m256i c, __m256i d) {
    a = _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    c = _mm256_add_epi32(_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    a = _mm256_add_epi32(_mm256_unpacklo_epi64(a, c), _mm256_unpackhi_epi64(a, c));
    return _mm_add_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
}

FV_AVX2 FV_ALWAYS_INLINE void multiply_rows_avx2(const int16_t *matrix, const int16_t *vector,
                                                 size_t width, size_t rows, int32_t *sums) {
    for (; rows >= 4; rows -= 4, matrix += 4 * width, sums += 4)
        _mm_storeu_si128((__m128i *)sums,
                         row_sums_avx2(row_products_avx2(matrix, vector, width),
                                       row_products_avx2(matrix + width, vector, width),
                                       row_products_avx2(matrix + 2 * width, vector, width),
                                       row_products_avx2(matrix + 3 * width, vector, width)));
    for (; rows; rows--, matrix += width) {
        __m256i row = row_products_avx2(matrix, vector, width);
        *sums++ = _mm_cvtsi128_si32(row_sums_avx2(row, row, row, row));
    }
}

/* Cepstra and bands are nearly always padded to one of these widths. */
FV_AVX2 void fv_multiply_avx2(const int16_t *matrix, const int16_t *vector, unsigned width,
                              unsigned rows, int32_t *sums) {
    if (width == 16)
        multiply_rows_avx2(matrix, vector, 16, rows, sums);
    else if (width == 32)
        multiply_rows_avx2(matrix, vector, 32, rows, sums);
    else
        multiply_rows_avx2(matrix, vector, width, rows, sums);
}

const struct fv_frontend_kernels fv_frontend_avx2 = {window_avx2, pack_avx2,      pass_avx2,
                                                     split_avx2,  fv_filter_avx2, fv_multiply_avx2};
#endif
