/* The leaf kernels of the wide FFT: 32-bit parts, any size, and no scaling between passes.
 *
 * A complex value is two words, the real part first. A twiddle is (cos, sin) in Q31, both even, of
 * magnitude at most 1, and stands for cos - i sin. Each product keeps its high word, so a twiddle
 * also halves. No magnitude that a pass reads or writes reaches 2^FV_WIDE_PEAK_BITS. */
#ifndef FV_WIDE_KERNELS_H
#define FV_WIDE_KERNELS_H

#include "base/fixed.h"
#include "base/isa.h"

typedef struct {
    int32_t re, im;
} fv_wide;

/* Of a frame's samples. None is larger than the top bit of `changes`, the OR of fv_bit_changes. */
typedef struct {
    uint64_t squares;
    int32_t sum;
    uint32_t changes;
} fv_sample_sums;

struct fv_wide_kernels {
    /* Adds up to 2^15 samples to the sums, whose `changes` hold bit 0 already. */
    void (*sums)(const int16_t *x, unsigned count, fv_sample_sums *sums);

    /* out[n] = high((2^15 x[n + 1] - emphasis x[n]) gain, window[n]) + high(offset, window[n]), for
     * whole blocks. The gain keeps the frame within 2^15; what lies beyond it may wrap. */
    void (*window)(const int16_t *x, int16_t emphasis, int32_t gain, int32_t offset,
                   const int32_t *window, unsigned count, int32_t *out);

    /* A radix-4 Stockham pass from single points, which needs no twiddles and does not halve. */
    void (*first)(const fv_wide *in, fv_wide *out, unsigned points);

    /* From transforms of `span` points, a power of 4 above 1, to four times that, halved.
     * Twiddle (m - 1) span + k has the angle 2 pi m k / (4 span). */
    void (*pass)(const fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points,
                 unsigned span);

    /* Likewise for any span and radix 2, halved; and for an odd radix, quartered. The latter's
     * twiddles are followed by the radix's roots of unity, and it spoils its input. */
    void (*two)(const fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points,
                unsigned span);
    void (*odd)(fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points, unsigned span,
                unsigned radix);

    /* From the transform of a real signal packed in pairs to its own bins 1 to points - 1, which
     * are at most sqrt 2 larger. Twiddle k has the angle pi k / points. */
    void (*split)(const fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points);

    /* Filters are whole blocks of FV_WIDE_FILTER_BLOCK. Each one's sum of power times weight, over
     * 2^16. By Parseval's theorem, all the powers together are below 2^61. */
    void (*filter)(const fv_wide *spectrum, const fv_mel_filter *filters, const uint16_t *weights,
                   unsigned count, uint64_t *energies);
};

const struct fv_wide_kernels *fv_wide_kernels_for(fv_isa isa);

extern const struct fv_wide_kernels fv_wide_avx2, fv_wide_neon, fv_wide_dsp;

/* Portable C, which serves every set where a span is not whole vectors. */
void fv_wide_two(const fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points,
                 unsigned span);
void fv_wide_odd(fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points, unsigned span,
                 unsigned radix);

/* sum + x y / 2^32, halves rounded up; and the same for -x. */
#if defined(FV_HAVE_DSP) || defined(FV_HAVE_HELIUM)
static inline int32_t fv_high(int32_t x, int32_t y) {
    __asm__("smmulr %0, %1, %2" : "=r"(x) : "r"(x), "r"(y));
    return x;
}

static inline int32_t fv_add_high(int32_t sum, int32_t x, int32_t y) {
    __asm__("smmlar %0, %1, %2, %3" : "=r"(sum) : "r"(x), "r"(y), "r"(sum));
    return sum;
}

static inline int32_t fv_subtract_high(int32_t sum, int32_t x, int32_t y) {
    __asm__("smmlsr %0, %1, %2, %3" : "=r"(sum) : "r"(x), "r"(y), "r"(sum));
    return sum;
}
#else
static inline int32_t fv_high(int32_t x, int32_t y) {
    return (int32_t)(((int64_t)x * y + ((int64_t)1 << 31)) >> 32);
}

static inline int32_t fv_add_high(int32_t sum, int32_t x, int32_t y) { return sum + fv_high(x, y); }

static inline int32_t fv_subtract_high(int32_t sum, int32_t x, int32_t y) {
    return sum + fv_high(-x, y);
}
#endif

/* Where a sample's bits differ from the next lower ones, and bit 0. */
static inline uint32_t fv_bit_changes(int16_t x) { return (uint16_t)(x ^ x * 2) | 1u; }

static inline void fv_add_samples(const int16_t *x, size_t count, fv_sample_sums *sums) {
    fv_sample_sums so_far = *sums;
    for (size_t n = 0; n < count; n++) {
        so_far.squares += (uint32_t)(x[n] * x[n]);
        so_far.sum += x[n];
        so_far.changes |= fv_bit_changes(x[n]);
    }
    *sums = so_far;
}

/* Half of z, turned by a twiddle. */
static inline fv_wide fv_turned(fv_wide z, fv_wide w) {
    return FV_VALUE(fv_wide, fv_add_high(fv_high(z.re, w.re), z.im, w.im),
                    fv_subtract_high(fv_high(z.im, w.re), z.re, w.im));
}

static inline fv_wide fv_halved(fv_wide z) { return FV_VALUE(fv_wide, z.re >> 1, z.im >> 1); }

static inline fv_wide fv_wide_sum(fv_wide a, fv_wide b) {
    return FV_VALUE(fv_wide, a.re + b.re, a.im + b.im);
}

static inline fv_wide fv_wide_difference(fv_wide a, fv_wide b) {
    return FV_VALUE(fv_wide, a.re - b.re, a.im - b.im);
}

static inline uint64_t fv_wide_power(fv_wide z) {
    return (uint64_t)((int64_t)z.re * z.re) + (uint64_t)((int64_t)z.im * z.im);
}

/* *behind = a - i b, and *ahead = a + i b. */
static inline void fv_store_crossed(fv_wide a, fv_wide b, fv_wide *behind, fv_wide *ahead) {
    *behind = FV_VALUE(fv_wide, a.re + b.im, a.im - b.re);
    *ahead = FV_VALUE(fv_wide, a.re - b.im, a.im + b.re);
}

/* The four-point transform, `span` apart. */
static inline void fv_store_four(fv_wide a, fv_wide b, fv_wide c, fv_wide d, fv_wide *out,
                                 size_t span) {
    fv_wide even = fv_wide_sum(a, c), odd = fv_wide_sum(b, d);
    out[0] = fv_wide_sum(even, odd);
    out[2 * span] = fv_wide_difference(even, odd);
    fv_store_crossed(fv_wide_difference(a, c), fv_wide_difference(b, d), out + span,
                     out + 3 * span);
}

/* One of `first`'s butterflies, and one of `split`'s pairs: for what is left of a vector loop. */
static inline void fv_first_at(const fv_wide *in, fv_wide *out, size_t quarter, size_t j) {
    fv_store_four(in[j], in[quarter + j], in[2 * quarter + j], in[3 * quarter + j], out + 4 * j, 1);
}

static inline void fv_split_at(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                               size_t points, size_t k) {
    fv_wide a = in[k], b = in[points - k];
    fv_wide even = fv_halved(FV_VALUE(fv_wide, a.re + b.re, a.im - b.im));
    fv_wide odd = fv_turned(FV_VALUE(fv_wide, a.im + b.im, b.re - a.re), twiddles[k]);
    out[k] = fv_wide_sum(even, odd);
    out[points - k] = FV_VALUE(fv_wide, even.re - odd.re, odd.im - even.im);
}

#endif
