#include "kernels/sparse_kernels.h"
#include "kernels/vectorising.h"

#if defined(FV_HAVE_X86) && defined(FV_HAVE_SPARSE_LAYERS)
#include "kernels/avx512/products.h"

/* The columns that some step needs, and each step's inputs to them; zeros follow. */
typedef struct {
    uint8_t inputs[FV_MAX_BATCH_STEPS][FV_MAX_CHANNELS + 64];
    uint16_t places[FV_MAX_CHANNELS + 32];
    size_t count;
} needed_avx512;

FV_AVX512 FV_ALWAYS_INLINE void find_needed_avx512(const uint8_t *inputs, size_t columns,
                                                   size_t steps, needed_avx512 *needed) {
    __m512i numbers = _mm512_cvtepu8_epi16(_mm256_setr_epi64x(
        0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110, 0x1f1e1d1c1b1a1918));
    size_t count = 0;
    for (size_t at = 0; at < columns; at += 32) {
        __mmask32 lanes = _bzhi_u32(UINT32_MAX, (unsigned)FV_MIN(columns - at, 32u));
        __m256i in[FV_MAX_BATCH_STEPS], any = _mm256_setzero_si256();
        FV_UNROLL
        for (size_t s = 0; s < steps; s++) {
            in[s] = _mm256_maskz_loadu_epi8(lanes, inputs + s * columns + at);
            any = _mm256_or_si256(any, in[s]);
        }
        lanes = _mm256_test_epi8_mask(any, any);
        FV_UNROLL
        for (size_t s = 0; s < steps; s++)
            _mm256_storeu_si256((__m256i *)(needed->inputs[s] + count),
                                _mm256_maskz_compress_epi8(lanes, in[s]));
        _mm512_storeu_si512(needed->places + count, _mm512_maskz_compress_epi16(lanes, numbers));
        numbers = _mm512_add_epi16(numbers, _mm512_set1_epi16(32));
        count += (size_t)_mm_popcnt_u32(lanes);
    }
    for (size_t s = 0; s < steps; s++) memset(needed->inputs[s] + count, 0, 4);
    memset(needed->places + count, 0, 4 * sizeof *needed->places);
    needed->count = count;
}

/* Interleaving works within quarters, so quarter q of vector v has rows 16 q + 4 v onwards. */
FV_AVX512 static inline void store_rows_avx512(const __m512i *totals, int32_t *sums) {
    __m512i a = _mm512_shuffle_i32x4(totals[0], totals[1], 0x44);
    __m512i b = _mm512_shuffle_i32x4(totals[2], totals[3], 0x44);
    __m512i c = _mm512_shuffle_i32x4(totals[0], totals[1], 0xee);
    __m512i d = _mm512_shuffle_i32x4(totals[2], totals[3], 0xee);
    _mm512_storeu_si512(sums, _mm512_shuffle_i32x4(a, b, 0x88));
    _mm512_storeu_si512(sums + 16, _mm512_shuffle_i32x4(a, b, 0xdd));
    _mm512_storeu_si512(sums + 32, _mm512_shuffle_i32x4(c, d, 0x88));
    _mm512_storeu_si512(sums + 48, _mm512_shuffle_i32x4(c, d, 0xdd));
}

/* Four columns are interleaved once for all steps. Inlined with constant `steps`. */
FV_AVX512 FV_ALWAYS_INLINE void sparse_steps_avx512(const int8_t *weights, size_t rows,
                                                    size_t columns, const uint8_t *inputs,
                                                    int32_t *sums, size_t steps) {
    needed_avx512 needed;
    find_needed_avx512(inputs, columns, steps, &needed);
    for (size_t row = 0; row < rows; row += FV_SPARSE_ROWS) {
        __m512i totals[FV_MAX_BATCH_STEPS][4];
        FV_UNROLL
        for (size_t s = 0; s < steps; s++)
            totals[s][0] = totals[s][1] = totals[s][2] = totals[s][3] = _mm512_setzero_si512();
        size_t at = 0;
        do {
            __m512i w[4], pairs[4];
            FV_UNROLL
            for (size_t k = 0; k < 4; k++) {
                const int8_t *column = weights + needed.places[at + k] * rows + row;
                w[k] = _mm512_loadu_si512(column);
                FV_PREFETCH(column + FV_SPARSE_ROWS); /* the CPU cannot foresee which are read */
                FV_IN_REGISTER(w[k]);
            }
            FV_UNROLL
            for (size_t k = 0; k < 4; k += 2) {
                pairs[k] = _mm512_unpacklo_epi8(w[k], w[k + 1]);
                pairs[k + 1] = _mm512_unpackhi_epi8(w[k], w[k + 1]);
            }
            FV_UNROLL
            for (size_t k = 0; k < 2; k++) {
                w[2 * k] = _mm512_unpacklo_epi16(pairs[k], pairs[k + 2]);
                w[2 * k + 1] = _mm512_unpackhi_epi16(pairs[k], pairs[k + 2]);
            }
            FV_UNROLL
            for (size_t s = 0; s < steps; s++) {
                int32_t four;
                memcpy(&four, needed.inputs[s] + at, sizeof four);
                __m512i in = _mm512_set1_epi32(four);
                FV_UNROLL
                for (size_t v = 0; v < 4; v++) ADD_PRODUCTS_AVX512(dpbusd, totals[s][v], in, w[v]);
            }
        } while ((at += 4) < needed.count);
        FV_UNROLL
        for (size_t s = 0; s < steps; s++) store_rows_avx512(totals[s], sums + s * rows + row);
    }
}

FV_AVX512 void fv_sparse_avx512(const int8_t *weights, uint32_t rows, uint32_t columns,
                                const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    if (steps == FV_MAX_BATCH_STEPS)
        sparse_steps_avx512(weights, rows, columns, inputs, sums, FV_MAX_BATCH_STEPS);
    else
        for (size_t s = 0; s < steps; s++)
            sparse_steps_avx512(weights, rows, columns, inputs + s * columns, sums + s * rows, 1);
}
#endif
