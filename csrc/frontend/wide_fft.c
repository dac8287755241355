/* Stage 2 in 32 bits, for any size: narrow bands far below a frame's peak need more than the 16-bit
 * FFT keeps. The window's table leaves room for all the passes, so only the frame is scaled. */
#include "frontend/frontend.h"

#ifndef FV_OMIT_OWN_FRONT_END
/* An even size is packed in pairs. */
static unsigned wide_points(const fv_frontend_parameters *p) {
    return p->fft_size % 2 ? p->fft_size : p->fft_size / 2u;
}

/* A pass's twiddles, and for an odd radix its roots of unity. */
static unsigned pass_twiddles(unsigned radix, unsigned span) {
    return (radix == 4 && span == 1 ? 0 : (radix - 1) * span) + (radix % 2 ? radix : 0);
}

/* The bits by which a pass scales down. */
static int32_t pass_halvings(unsigned radix, unsigned span) {
    return radix % 2 ? 2 : !(radix == 4 && span == 1);
}

fv_status fv_frontend_open_wide_fft(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    const fv_frontend_parameters *p = f->parameters;
    unsigned points = wide_points(p), padded = fv_padded(p->window_length, FV_WINDOW_BLOCK);
    unsigned span = 1, twiddles = points / 2 + 1;
    int32_t room = 1 << FV_WIDE_PEAK_BITS;
    FV_REQUIRE(p->window_length <= p->fft_size && p->fft_size <= FV_MAX_WIDE_FFT_SIZE);
    FV_REQUIRE(p->fft_bits == FV_WIDE_BITS ||
               (p->fft_bits >= 2 && p->fft_bits <= FV_NARROWED_WIDE_BITS));
    for (unsigned i = 0; i < f->own->passes; span *= f->own->radices[i++]) {
        unsigned radix = f->own->radices[i];
        FV_REQUIRE(radix >= 2 && radix <= FV_MAX_RADIX && span * radix <= points);
        FV_REQUIRE(radix == 4 ? i == 0 || f->own->radices[i - 1] == 4 : radix == 2 || radix % 2);
        twiddles += pass_twiddles(radix, span);
        if (radix > 3) room = room / (int32_t)radix << pass_halvings(radix, span);
    }
    const int32_t *window = FV_ARRAY(image, "fwin", int32_t, padded);
    const fv_wide *w = FV_ARRAY(image, "ftwi", fv_wide, twiddles);
    FV_REQUIRE(span == points && window && w && p->emphasis >= 0);
    /* A pair of windowed samples has a magnitude below 0.8 of the window's. */
    for (unsigned n = 0; n < padded; n++) {
        int32_t most = n < p->window_length ? room : 0;
        FV_REQUIRE(window[n] >= -most && window[n] <= most);
    }
    for (unsigned k = 0; k < twiddles; k++)
        FV_REQUIRE(fv_wide_power(w[k]) <= (uint64_t)1 << 62 && ((w[k].re | w[k].im) & 1) == 0);
    f->own->window = window;
    f->twiddles = &w->re;
    f->work = FV_SCRATCH(arena, int32_t,
                         4 * points + 2 * FV_WIDE_FILTER_BLOCK); /* a filter may overhang */
    return FV_OK;
}

/* Fills the first half of `work`, with the frame scaled up as far as its peak allows. */
static void load_wide_frame(fv_frontend *f) {
    const fv_frontend_parameters *p = f->parameters;
    const int16_t *x = f->samples;
    int32_t *out = f->work, offset = 0;
    int up = 15 - fv_top_bit(f->own->frame.changes);
    if (p->remove_dc) {
        int64_t sum = fv_frontend_offset_sum(f, f->own->frame.sum);
        uint64_t scaled = (uint64_t)FV_MAX(sum, -sum) << up;
        offset = (int32_t)fv_multiply_64x32(scaled, UINT32_MAX / p->window_length);
        offset = sum < 0 ? offset : -offset;
    }
    unsigned padded = fv_padded(p->window_length, FV_WINDOW_BLOCK);
    f->own->kernels->window(x, p->emphasis, 1 << up, offset, f->own->window, padded, out);
    for (size_t n = f->held; n < p->window_length; n++) out[n] = fv_high(offset, f->own->window[n]);
    if (padded < p->fft_size) memset(out + padded, 0, (p->fft_size - padded) * sizeof *out);
    for (size_t n = p->fft_size % 2 ? p->fft_size : 0; n--;) {
        out[2 * n] = out[n];
        out[2 * n + 1] = 0;
    }
    f->exponent = f->own->options->window_shift - up;
}

/* Leaves a narrow plan's bits in each part, which is then below 2^level. */
static void narrow_wide(fv_frontend *f, fv_wide *block, unsigned count, int level) {
    int32_t *parts = &block->re;
    uint32_t peak = 1;
    if (f->parameters->fft_bits == FV_WIDE_BITS) return;
    int bits = FV_MIN(f->parameters->fft_bits - 1, level);
    for (size_t n = 0; n < 2 * count; n++) peak |= fv_magnitude_bits(parts[n]);
    int shift = FV_MAX(fv_top_bit(peak) + 1 - bits, 0);
    int32_t high = (1 << bits) - 1;
    f->dropped = level - bits;
    f->exponent += shift - f->dropped;
    for (size_t n = 0; n < 2 * count; n++) {
        int64_t code = ((int64_t)parts[n] + (1 << shift >> 1)) >> shift;
        parts[n] = fv_frontend_limit(f, FV_STAGE_FFT, code, -high, high) * (1 << f->dropped);
    }
}

void fv_frontend_wide_fft(fv_frontend *f) {
    const fv_frontend_parameters *p = f->parameters;
    const struct fv_wide_kernels *kernels = f->own->kernels;
    const fv_wide *twiddles = (const fv_wide *)f->twiddles;
    unsigned points = wide_points(p), span = 1;
    fv_wide *in = (fv_wide *)f->work, *out = in + points;
    load_wide_frame(f);
    for (unsigned i = 0; i < f->own->passes; span *= f->own->radices[i++]) {
        unsigned radix = f->own->radices[i];
        fv_wide *spent = in;
        narrow_wide(f, in, points, FV_WIDE_PEAK_BITS - 2 - fv_top_bit(radix));
        if (radix == 4 && span == 1)
            kernels->first(in, out, points);
        else if (radix == 4)
            kernels->pass(in, out, twiddles, points, span);
        else if (radix == 2)
            kernels->two(in, out, twiddles, points, span);
        else
            kernels->odd(in, out, twiddles, points, span, radix);
        f->exponent += pass_halvings(radix, span);
        twiddles += pass_twiddles(radix, span);
        in = out;
        out = spent;
    }
    if (points < p->fft_size) {
        narrow_wide(f, in, points, FV_WIDE_PEAK_BITS - 2);
        kernels->split(in, out, twiddles, points);
        in = out;
    }
    in[0] = FV_VALUE(fv_wide, 0, 0);                                    /* no filter reaches 0 Hz */
    narrow_wide(f, in, fv_frontend_bins(p), FV_NARROWED_WIDE_BITS - 1); /* the powers' sum fits */
    f->spectrum = &in->re;
}
#endif
