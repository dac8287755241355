/* These also serve a CPU with Helium. */
#include "kernels/wide_kernels.h"

#if (defined(FV_HAVE_DSP) || defined(FV_HAVE_HELIUM)) && !defined(FV_OMIT_OWN_FRONT_END)
#define UNROLL_WIDE_DSP _Pragma("GCC unroll 8")

/* Compilers seldom pair these, and never when they optimise for size. */
FV_ALWAYS_INLINE fv_wide load_wide_dsp(const fv_wide *from) {
    fv_wide z;
    __asm__ volatile("ldrd %0, %1, %2" : "=r"(z.re), "=r"(z.im) : "Uv"(*from));
    return z;
}

FV_ALWAYS_INLINE void store_wide_dsp(fv_wide *to, int32_t re, int32_t im) {
    __asm__ volatile("strd %1, %2, %0" : "=Uv"(*to) : "r"(re), "r"(im));
}

FV_ALWAYS_INLINE int32_t pair_at_dsp(const void *from) {
    int32_t pair;
    __builtin_memcpy(&pair, from, sizeof pair);
    return pair;
}

static void wide_sums_dsp(const int16_t *x, unsigned count, fv_sample_sums *sums) {
    int32_t sum = sums->sum;
    uint32_t low = 0, high = 0, changes = 0;
    for (; count >= 16; count -= 16, x += 16) {
        UNROLL_WIDE_DSP
        for (size_t n = 0; n < 16; n += 2) {
            int32_t pair = pair_at_dsp(x + n);
            __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(pair), "r"(0x10001));
            __asm__("smlald %0, %1, %2, %2" : "+r"(low), "+r"(high) : "r"(pair));
            changes |= (uint32_t)pair ^ (uint32_t)pair << 1;
        }
    }
    sums->squares += (uint64_t)high << 32 | low;
    sums->sum = sum;
    sums->changes |= (uint16_t)(changes | changes >> 16);
    fv_add_samples(x, count, sums);
}

FV_ALWAYS_INLINE int32_t windowed_wide_dsp(const int16_t *x, int32_t taps, int32_t gain,
                                           int32_t offset, int32_t w) {
    __asm__("smuad %0, %1, %2" : "=r"(taps) : "r"(pair_at_dsp(x)), "r"(taps));
    return fv_add_high(fv_high((int32_t)((uint32_t)taps * (uint32_t)gain), w), offset, w);
}

static void wide_window_dsp(const int16_t *x, int16_t emphasis, int32_t gain, int32_t offset,
                            const int32_t *window, unsigned count, int32_t *out) {
    const fv_wide *w = (const fv_wide *)window, *end = w + count / 2;
    int32_t taps = INT32_MIN + emphasis;
    for (fv_wide *to = (fv_wide *)out; w < end; x += 8, w += 4, to += 4) {
        UNROLL_WIDE_DSP
        for (size_t n = 0; n < 4; n++) {
            fv_wide pair = load_wide_dsp(w + n);
            store_wide_dsp(to + n, windowed_wide_dsp(x + 2 * n, taps, -gain, offset, pair.re),
                           windowed_wide_dsp(x + 2 * n + 1, taps, -gain, offset, pair.im));
        }
    }
}

/* sum + half of z, turned by w. */
FV_ALWAYS_INLINE fv_wide add_turned_dsp(fv_wide sum, fv_wide z, fv_wide w) {
    return FV_VALUE(fv_wide, fv_add_high(fv_add_high(sum.re, z.re, w.re), z.im, w.im),
                    fv_subtract_high(fv_add_high(sum.im, z.im, w.re), z.re, w.im));
}

/* base + count * 2^shift. Left to the compiler, each multiple of a stride takes a register. */
#define AHEAD_DSP(to, base, count, shift)                                                          \
    __asm__ volatile("add %0, %1, %2, lsl %3" : "=r"(to) : "r"(base), "r"(count), "I"(3 + (shift)))

/* From a + c, a - c, b + d and b - d. */
FV_ALWAYS_INLINE void store_four_dsp(fv_wide even, fv_wide apart, fv_wide odd, fv_wide across,
                                     fv_wide *out, size_t span) {
    store_wide_dsp(out, even.re + odd.re, even.im + odd.im);
    AHEAD_DSP(out, out, span, 0);
    store_wide_dsp(out, apart.re + across.im, apart.im - across.re);
    AHEAD_DSP(out, out, span, 0);
    store_wide_dsp(out, even.re - odd.re, even.im - odd.im);
    AHEAD_DSP(out, out, span, 0);
    store_wide_dsp(out, apart.re - across.im, apart.im + across.re);
}

FV_ALWAYS_INLINE fv_wide load_ahead_dsp(const fv_wide *from, size_t count) {
    AHEAD_DSP(from, from, count, 0);
    return load_wide_dsp(from);
}

FV_ALWAYS_INLINE fv_wide load_twice_ahead_dsp(const fv_wide *from, size_t count) {
    AHEAD_DSP(from, from, count, 1);
    return load_wide_dsp(from);
}

static void wide_first_dsp(const fv_wide *in, fv_wide *out, unsigned points) {
    size_t quarter = points / 4;
    for (const fv_wide *end = out + points; out < end; in++, out += 4) {
        fv_wide a = load_wide_dsp(in), c = load_twice_ahead_dsp(in, quarter);
        fv_wide even = fv_wide_sum(a, c), apart = fv_wide_difference(a, c);
        fv_wide b = load_ahead_dsp(in, quarter), d = load_twice_ahead_dsp(in + quarter, quarter);
        fv_wide odd = fv_wide_sum(b, d), across = fv_wide_difference(b, d);
        store_wide_dsp(out, even.re + odd.re, even.im + odd.im);
        store_wide_dsp(out + 1, apart.re + across.im, apart.im - across.re);
        store_wide_dsp(out + 2, even.re - odd.re, even.im - odd.im);
        store_wide_dsp(out + 3, apart.re - across.im, apart.im + across.re);
    }
}

static void wide_pass_dsp(const fv_wide *in, fv_wide *out, const fv_wide *twiddles, unsigned points,
                          unsigned span) {
    size_t quarter = points / 4;
    const fv_wide *last = twiddles + span;
    for (const fv_wide *end = out + points; out < end; out += 3 * span) {
        const fv_wide *w = twiddles, *second;
        do {
            AHEAD_DSP(second, in, quarter, 0);
            fv_wide b = load_wide_dsp(second);
            b = fv_turned(b, load_wide_dsp(w));
            fv_wide odd = load_twice_ahead_dsp(second, quarter);
            odd = add_turned_dsp(b, odd, load_twice_ahead_dsp(w, span));
            fv_wide across = {2 * b.re - odd.re, 2 * b.im - odd.im};
            fv_wide c = load_twice_ahead_dsp(in, quarter);
            c = fv_turned(c, load_ahead_dsp(w, span));
            fv_wide a = fv_halved(load_wide_dsp(in++));
            store_four_dsp(fv_wide_sum(a, c), fv_wide_difference(a, c), odd, across, out++, span);
        } while (++w < last);
    }
}

static void wide_split_dsp(const fv_wide *in, fv_wide *out, const fv_wide *twiddles,
                           unsigned points) {
    const fv_wide *partner = in + points;
    for (fv_wide *mirror = out + points; ++out <= --mirror;) {
        fv_wide a = load_wide_dsp(++in), b = load_wide_dsp(--partner);
        fv_wide even = fv_halved(FV_VALUE(fv_wide, a.re + b.re, a.im - b.im));
        fv_wide odd = {a.im + b.im, b.re - a.re};
        odd = fv_turned(odd, load_wide_dsp(++twiddles));
        store_wide_dsp(out, even.re + odd.re, even.im + odd.im);
        store_wide_dsp(mirror, even.re - odd.re, odd.im - even.im);
    }
}

static void wide_filter_dsp(const fv_wide *spectrum, const fv_mel_filter *filters,
                            const uint16_t *weights, unsigned count, uint64_t *energies) {
    for (const uint64_t *last = energies + count; energies < last; filters++) {
        const fv_wide *bins = spectrum + filters->first;
        uint32_t low[2] = {0, 0}, high[2] = {0, 0};
        for (unsigned left = filters->bins; left; left -= 4, bins += 4, weights += 4) {
            UNROLL_WIDE_DSP
            for (size_t k = 0; k < 4; k++) {
                uint64_t power = fv_wide_power(load_wide_dsp(bins + k));
                __asm__ volatile("umlal %0, %1, %4, %6\n\tumlal %2, %3, %5, %6"
                                 : "+&r"(low[0]), "+&r"(low[1]), "+r"(high[0]), "+r"(high[1])
                                 : "r"((uint32_t)power), "r"((uint32_t)(power >> 32)),
                                   "r"((uint32_t)weights[k]));
            }
        }
        *energies++ =
            (((uint64_t)high[1] << 32 | high[0]) << 16) + (((uint64_t)low[1] << 32 | low[0]) >> 16);
    }
}

const struct fv_wide_kernels fv_wide_dsp = {wide_sums_dsp,  wide_window_dsp, wide_first_dsp,
                                            wide_pass_dsp,  fv_wide_two,     fv_wide_odd,
                                            wide_split_dsp, wide_filter_dsp};
#endif
