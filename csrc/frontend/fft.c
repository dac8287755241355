/* Stage 2: pre-emphasis, window and a real FFT in 16-bit block floating point. */
#include "frontend/frontend.h"
#include "kernels/frontend_kernels.h"

#ifdef FV_OMIT_NARROW_FFT
#define IS_NARROW_FFT(bits) 0
#else
#define IS_NARROW_FFT(bits) ((bits) < 16)
#endif

enum {
    WINDOWED_FRACTION_BITS = 14,
    PACKED_BITS = 14,     /* of a part's magnitude, so that a complex one is below 2^15 */
    FULL_SCALE_SHIFT = 16 /* packs the largest frame there can be */
};

fv_status fv_frontend_open_fft(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    const fv_frontend_parameters *p = f->parameters;
    unsigned size = p->fft_size, padded = fv_padded(p->window_length, FV_WINDOW_BLOCK);
    unsigned twiddles = size / 4 * 3 + 1;
    FV_REQUIRE(size >= 64 && size <= FV_MAX_FFT_SIZE && (size & (size - 1)) == 0);
    FV_REQUIRE(padded <= size && p->emphasis >= 0 && fv_is_width(p->fft_bits));
    if (p->fft_bits < 16 && !IS_NARROW_FFT(p->fft_bits)) return FV_ERROR_UNSUPPORTED;
    f->window = FV_ARRAY(image, "fwin", int16_t, padded);
    f->twiddles = FV_ARRAY(image, "ftwi", int32_t, twiddles);
    FV_REQUIRE(f->window && f->twiddles);
    for (unsigned n = 0; n < padded; n++) FV_REQUIRE(f->window[n] >= 0);
    for (unsigned k = 0; k < twiddles; k++)
        FV_REQUIRE(fv_power(f->twiddles[k]) <= 1u << 2 * FV_TWIDDLE_BITS);
    f->work = FV_SCRATCH(arena, int32_t, size);
    return FV_OK;
}

/* The mean of the pre-emphasised frame, in Q14. */
static int32_t frame_mean(const fv_frontend *f) {
    const int16_t *x = f->samples;
    int32_t sum = 0;
    for (size_t n = 1; n <= f->held; n++) sum += x[n];
    int64_t emphasised = fv_frontend_offset_sum(f, sum);
    uint32_t reciprocal =
        0x80000000u / (f->for_network ? FV_MAX(f->held, 1u)
                                      : f->parameters->window_length); /* no 64-bit division */
    int32_t mean =
        (int32_t)fv_multiply_64x32((uint64_t)FV_MAX(emphasised, -emphasised), reciprocal);
    return emphasised < 0 ? -mean : mean;
}

/* Fills `work` with the windowed frame, below 2^31, and returns the bits that it uses. */
static uint32_t window_frame(fv_frontend *f, unsigned padded) {
    const fv_frontend_parameters *p = f->parameters;
    int32_t mean = p->remove_dc || f->for_network ? frame_mean(f) : 0;
    uint32_t bits = f->kernels->window(f->samples, p->emphasis, mean, f->window, padded, f->work);
    if (f->held == p->window_length) return bits;
    /* Sphinx takes the mean from the zeros that pad the last frame too, which leaves a step. */
    int32_t step = f->for_network ? 0 : mean;
    bits = 0;
    for (size_t n = 0; n < padded; n++) {
        if (n >= f->held) f->work[n] = -2 * fv_multiply_32x16(step, f->window[n]);
        bits |= fv_magnitude_bits(f->work[n]);
    }
    return bits;
}

static int32_t narrow_part(fv_frontend *f, int32_t part) {
    int32_t high = (1 << (f->parameters->fft_bits - 1)) - 1;
    int32_t code = fv_round_shift(part, (unsigned)f->dropped);
    return fv_frontend_limit(f, FV_STAGE_FFT, code, -high, high) * (1 << f->dropped);
}

/* Leaves a narrow plan's number of bits in each part, and returns the new level. */
static uint32_t narrow_block(fv_frontend *f, int32_t *block) {
    const fv_frontend_parameters *p = f->parameters;
    uint32_t bits = p->fft_fixed ? INT16_MAX : 1, level = 0;
    for (unsigned k = 0; k < p->fft_size / 2u; k++)
        bits |= fv_magnitude_bits(fv_real(block[k])) | fv_magnitude_bits(fv_imaginary(block[k]));
    f->dropped = FV_MAX(fv_top_bit(bits) + 2 - p->fft_bits, 0);
    for (unsigned k = 0; k < p->fft_size / 2u; k++) {
        block[k] =
            fv_complex(narrow_part(f, fv_real(block[k])), narrow_part(f, fv_imaginary(block[k])));
        level |= fv_power(block[k]);
    }
    return level;
}

/* The shift of the next pass over a block, which joins the exponent. */
static unsigned scale_pass(fv_frontend *f, int32_t *block, uint32_t level) {
    const fv_frontend_parameters *p = f->parameters;
    unsigned shift = fv_pass_shift(IS_NARROW_FFT(p->fft_bits) ? narrow_block(f, block) : level);
    if (p->fft_fixed) shift = FV_MAX(shift, 1);
    f->exponent += (int32_t)shift;
    return shift;
}

/* Packs the windowed frame into the first half of `work`, and returns its level. */
static uint32_t load_frame(fv_frontend *f) {
    const fv_frontend_parameters *p = f->parameters;
    unsigned padded = fv_padded(p->window_length, FV_WINDOW_BLOCK);
    int shift = fv_top_bit(window_frame(f, padded) | 1) + 1 - PACKED_BITS;
    shift = FV_MAX(shift, p->fft_fixed ? FULL_SCALE_SHIFT : 0);
    uint32_t level = f->kernels->pack(f->work, padded, (unsigned)shift);
    memset(f->work + padded / 2, 0, (p->fft_size - padded) / 2 * sizeof *f->work);
    f->exponent = shift - WINDOWED_FRACTION_BITS;
    return level;
}

static void short_fft(fv_frontend *f) {
    unsigned points = f->parameters->fft_size / 2u;
    int32_t *in = f->work, *out = f->work + points;
    uint32_t level = load_frame(f);
    for (unsigned span = 1; span < points; span *= 2) {
        int32_t *spent = in;
        unsigned shift = scale_pass(f, in, level);
        level = f->kernels->pass(in, out, f->twiddles + span, points, span, shift);
        in = out;
        out = spent;
    }
    f->kernels->split(in, out, f->twiddles + points, points, scale_pass(f, in, level));
    out[0] = 0; /* no filter reaches 0 Hz */
    if (IS_NARROW_FFT(f->parameters->fft_bits)) narrow_block(f, out);
    f->spectrum = out;
}

void fv_frontend_fft(fv_frontend *f) {
#ifndef FV_OMIT_OWN_FRONT_END
    if (FV_OPTION(f, frame_alone)) f->samples[0] = f->samples[1];
    if (FV_IS_WIDE(f) || FV_OPTION(f, energy)) {
        f->own->frame = FV_VALUE(fv_sample_sums, 0, 0, fv_bit_changes(f->samples[0]));
        f->own->kernels->sums(f->samples + 1, f->held, &f->own->frame);
    }
    if (FV_IS_WIDE(f)) {
        fv_frontend_wide_fft(f);
        return;
    }
#endif
    short_fft(f);
}
