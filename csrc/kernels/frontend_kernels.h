/* The front end's leaf kernels.
 *
 * A complex value is one 32-bit word: the int16 real part low, the imaginary part high. A twiddle
 * is (cos, sin) in Q14, of magnitude at most 1, and stands for cos - i sin. A "level" is the OR of
 * re^2 + im^2 over a block: its top bit bounds every magnitude, at two instructions a value. */
#ifndef FV_FRONTEND_KERNELS_H
#define FV_FRONTEND_KERNELS_H

#include "base/fixed.h"
#include "base/isa.h"

#define FV_TWIDDLE_ONE (1 << FV_TWIDDLE_BITS)

struct fv_frontend_kernels {
    /* out[n] = (2^15 x[n + 1] - emphasis x[n]) window[n] >> 16: Q14 from a Q15 emphasis and window,
     * both not negative. The bracket is below 2^31. From that is taken 2 (mean window[n] >> 16),
     * for a mean below 2^30. Returns the OR of out[n] ^ (out[n] >> 31). */
    uint32_t (*window)(const int16_t *x, int16_t emphasis, int32_t mean, const int16_t *window,
                       unsigned count, int32_t *out);

    /* Rounds `count` values by `shift`, which must bring them within 2^14, and packs them in pairs
     * at the start of the same buffer. Returns their level. */
    uint32_t (*pack)(int32_t *data, unsigned count, unsigned shift);

    /* One radix-2 Stockham pass, from transforms of `span` points to twice that: (a +- w b) /
     * 2^shift, rounded once. `points` is 32 or more. The sums stay below 2^29 (1 + sqrt 2), and
     * fv_pass_shift makes the results fit. Returns their level. */
    uint32_t (*pass)(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                     unsigned span, unsigned shift);

    /* From the transform of a real signal packed in pairs to its own bins 1 to points - 1, over
     * 2^shift. A sum is 2^14 times the four parts at most, which fits: passes leave magnitudes near
     * 2^15 at most, and narrow plans leave parts within 32766. */
    void (*split)(const int32_t *in, int32_t *out, const int32_t *twiddles, unsigned points,
                  unsigned shift);

    /* Each filter's sum of power times weight. 2^31 * 2^16 * 2^11 bins fits 64 bits. */
    void (*filter)(const int32_t *spectrum, const fv_mel_filter *filters, const uint16_t *weights,
                   unsigned count, uint64_t *energies);

    /* A matrix times a vector, whose width is whole blocks. Rows pass fv_frontend_rows_fit. */
    void (*multiply)(const int16_t *matrix, const int16_t *vector, unsigned width, unsigned rows,
                     int32_t *sums);
};

const struct fv_frontend_kernels *fv_frontend_kernels_for(fv_isa isa);

extern const struct fv_frontend_kernels fv_frontend_avx2, fv_frontend_avx512, fv_frontend_neon,
    fv_frontend_dsp, fv_frontend_helium;

/* Their runs are too short to fill a wider vector, so AVX-512 uses these. */
void fv_filter_avx2(const int32_t *spectrum, const fv_mel_filter *filters, const uint16_t *weights,
                    unsigned count, uint64_t *energies);
void fv_multiply_avx2(const int16_t *matrix, const int16_t *vector, unsigned width, unsigned rows,
                      int32_t *sums);

static inline int32_t fv_real(int32_t z) { return (int16_t)z; }
static inline int32_t fv_imaginary(int32_t z) { return z >> 16; }

static inline int32_t fv_complex(int32_t re, int32_t im) {
    return (int32_t)((uint16_t)fv_narrow16(re) | (uint32_t)fv_narrow16(im) << 16);
}

static inline uint32_t fv_power(int32_t z) {
    return (uint32_t)(fv_real(z) * fv_real(z)) + (uint32_t)(fv_imaginary(z) * fv_imaginary(z));
}

/* A pass at most doubles a magnitude, so it is scaled only when one has reached 2^14. */
static inline unsigned fv_pass_shift(uint32_t level) {
    return level >> 30 ? 2 : level >> 28 ? 1 : 0;
}

#endif
