/* Stage 3: mel filters, noise suppression and the logarithm.
 *
 * Energies span 60 bits between digital silence and a full-scale tone, and the noise estimate moves
 * by 0.5 % a frame, so they are linear 64-bit values until the one logarithm at the end. */
#include "frontend/frontend.h"
#include "kernels/frontend_kernels.h"

#define ENERGY_MAX (((uint64_t)1 << 62) - 1)
#define THOUSANDTHS(n) ((uint32_t)(((uint64_t)(n) << 32) / 1000))

#ifdef FV_OMIT_SUPPRESSION
#define SUPPRESSES(f) 0
#else
#define SUPPRESSES(f) ((f)->parameters->remove_noise)
#endif

enum {
    GAIN_BITS = 14,
    LOUD_BITS = 40, /* a gain takes 21 bits, so an energy above this many... */
    LOUD_SHIFT = 22 /* ...gives up these before the product */
};

/* Of the FFT's buffer, the spectrum takes one half, and later the gains take the first quarter. */
static int energies_are_borrowed(const fv_frontend *f) {
    return !FV_IS_OWN(f) && 8u * f->parameters->filters <= f->parameters->fft_size;
}

static void sum_bands(fv_frontend *f) {
#ifndef FV_OMIT_OWN_FRONT_END
    if (FV_IS_WIDE(f))
        f->own->kernels->filter((const fv_wide *)f->spectrum, f->filters, f->weights, f->heard,
                                f->energies);
    else
#endif
        f->kernels->filter(f->spectrum, f->filters, f->weights, f->heard, f->energies);
}

static void measure_bands(fv_frontend *f) {
    const fv_frontend_parameters *p = f->parameters;
    int shift = fv_clamp(2 * f->exponent + p->energy_shift, -63, 62);
    if (energies_are_borrowed(f)) {
        unsigned quarter = p->fft_size / 4u;
        f->energies = (uint64_t *)(void *)(f->work + (f->spectrum == f->work ? 3 : 1) * quarter);
    }
    uint64_t *energies = f->energies;
    unsigned count = f->heard;
    sum_bands(f);
    if (shift < 0)
        for (unsigned i = 0; i < count; i++) energies[i] >>= -shift;
    else
        for (unsigned i = 0; i < count; i++)
            energies[i] = FV_MIN(energies[i], ENERGY_MAX >> shift) << shift;
}

/* A lower envelope: it rises slowly and falls fast. No branch here would be predictable. */
static inline uint64_t envelope(uint64_t level, uint64_t target) {
    uint64_t lower = FV_MIN(level, target);
    return level + fv_multiply_64x32(target - lower, THOUSANDTHS(FV_ENVELOPE_RISE)) -
           (level - lower) / 2;
}

/* signal / power in Q14, held to 1/20..20. A 13-bit divisor keeps the division to 32 bits. */
static inline uint32_t gain_ratio(uint64_t signal, uint64_t power) {
    int shift = fv_top_bit(power | 1 << 12) - 12;
    uint32_t divisor = (uint32_t)(power >> shift) | (power == 0);
    uint32_t dividend = (uint32_t)FV_MIN(signal >> shift, divisor * FV_GAIN_LIMIT);
    uint32_t gain = ((dividend << GAIN_BITS) + divisor / 2) / divisor;
    return FV_MAX(gain, (1 << GAIN_BITS) / FV_GAIN_LIMIT);
}

/* Follows one band's noise, and returns the gain that would leave its signal alone. */
static inline uint32_t track_band(fv_band *band, uint64_t energy, uint64_t one) {
    uint64_t power = fv_multiply_64x32(band->power, THOUSANDTHS(FV_POWER_MEMORY)) +
                     fv_multiply_64x32(energy, THOUSANDTHS(1000 - FV_POWER_MEMORY));
    uint64_t noise = envelope(band->noise, power);
    uint64_t signal = FV_MAX(power, noise + one) - noise;
    uint64_t floor = envelope(band->floor, signal);
    uint64_t peak = fv_multiply_64x32(band->peak, THOUSANDTHS(FV_PEAK_DECAY));
    uint64_t masked = 0 - (uint64_t)(signal < fv_multiply_64x32(peak, THOUSANDTHS(FV_PEAK_DECAY)));
    uint64_t heard =
        signal ^ ((signal ^ fv_multiply_64x32(peak, THOUSANDTHS(FV_MASKED_LEVEL))) & masked);
    *band = FV_VALUE(fv_band, power, noise, floor, FV_MAX(peak, signal));
    return gain_ratio(FV_MAX(heard, floor), power);
}

static void track_bands(fv_frontend *f, uint32_t *gains) {
    unsigned count = f->heard;
    uint64_t one = (uint64_t)1 << f->parameters->energy_bits;
    for (unsigned i = 0; i < count && !f->bands_started; i++) {
        uint64_t least = fv_multiply_64x32(f->energies[i], THOUSANDTHS(1000 / FV_GAIN_LIMIT));
        f->bands[i] = FV_VALUE(fv_band, f->energies[i], least, least, 0);
    }
    f->bands_started = 1;
    for (unsigned i = 0; i < count; i++) gains[i] = track_band(&f->bands[i], f->energies[i], one);
}

/* log2 x in Q16, from a Q15 table over one octave. */
static inline int32_t log2_q16(const uint16_t *table, uint64_t x) {
    int top = fv_top_bit(x);
    uint32_t fraction = (uint32_t)(x << (63 - top) >> 31);
    const uint16_t *entry = table + (fraction >> (32 - FV_LOG_TABLE_BITS));
    int32_t between = (int32_t)(fraction << FV_LOG_TABLE_BITS >> 20);
    return top * 65536 + 2 * entry[0] + ((entry[1] - entry[0]) * between >> 11);
}

static inline int16_t limit_log(fv_frontend *f, int64_t code) {
    int32_t high = (1 << (f->parameters->logspec_bits - 1)) - 1;
    return (int16_t)fv_frontend_limit(f, FV_STAGE_LOGSPEC, code, -high - 1, high);
}

static inline int16_t code_of_log(fv_frontend *f, int32_t log) {
    const fv_frontend_parameters *p = f->parameters;
    return limit_log(f, ((int64_t)(log - p->log_centre) * p->log_gain + ((int64_t)1 << 31)) >> 32);
}

#ifndef FV_OMIT_OWN_FRONT_END
/* Of energies times 2^shift. The shift goes into the logarithm, so a floor may lie any depth below
 * the loudest band. */
static void log_floored(fv_frontend *f, const uint64_t *energies, unsigned count, int32_t shift,
                        int16_t *codes) {
    const fv_frontend_options *o = f->own->options;
    int32_t above = o->adds_floor ? o->floor_shift - shift : -63, lost = FV_MAX(above - 30, 0);
    uint64_t floor = (uint64_t)f->parameters->energy_floor << 30 >> fv_clamp(30 - above, 0, 63);
    int32_t octaves = fv_clamp(shift + lost, -1000, 1000) * 65536;
    lost = FV_MIN(lost, 63);
    for (size_t i = 0; i < count; i++) {
        uint64_t energy = (energies[i] >> lost) + floor;
        int32_t log = energy ? log2_q16(f->log_table, energy) + octaves : 0;
        codes[i] = code_of_log(f, FV_MAX(log, o->log_floor));
    }
}

/* The energy of the frame's samples, less any offset. Times the frame's length, it is whole. */
static void log_samples(fv_frontend *f) {
    const fv_own_frontend *own = f->own;
    uint32_t length = f->parameters->window_length;
    uint64_t energy = own->frame.squares * length;
    if (f->parameters->remove_dc) energy -= (uint64_t)((int64_t)own->frame.sum * own->frame.sum);
    int up = 60 - fv_top_bit(energy | 1);
    energy = fv_multiply_64x32(energy << up, UINT32_MAX / length);
    log_floored(f, &energy, 1, own->options->sample_shift + FV_MEAN_GAIN_BITS - up,
                f->logspec + f->heard);
}
#endif

static inline int16_t log_code(fv_frontend *f, uint64_t energy, uint32_t gain) {
    const fv_frontend_parameters *p = f->parameters;
    int32_t shift = energy >> LOUD_BITS ? LOUD_SHIFT : 0;
#ifndef FV_OMIT_OWN_FRONT_END
    if (f->own) {
        int16_t code;
        energy = (energy >> shift) * gain;
        log_floored(f, &energy, 1, shift, &code);
        return code;
    }
#endif
    uint64_t floored = (energy >> shift) * gain + (p->energy_floor >> shift);
    return code_of_log(f, log2_q16(f->log_table, floored) + shift * 65536);
}

static void log_suppressed(fv_frontend *f) {
    unsigned count = f->heard, first = 0, end = 0;
    uint32_t *gains = (uint32_t *)f->work, sum = 0; /* the spectrum is spent */
    track_bands(f, gains);
    for (unsigned i = 0; i < count; i++) {
        while (end < count && end <= i + FV_GAIN_REACH) sum += gains[end++];
        if (i > FV_GAIN_REACH) sum -= gains[first++];
        uint32_t gain = (sum << (FV_MEAN_GAIN_BITS - GAIN_BITS)) / (end - first);
        f->logspec[i] = log_code(f, f->energies[i], gain);
    }
}

static void predict_bands(fv_frontend *f) {
    unsigned missing = (unsigned)(f->parameters->filters - f->heard);
    int32_t *sums = f->work;
    f->kernels->multiply(f->band_weights, f->logspec, fv_padded(f->heard, FV_FILTER_BLOCK), missing,
                         sums);
    for (unsigned i = 0; i < missing; i++)
        f->logspec[f->heard + i] =
            limit_log(f, ((int64_t)sums[i] + f->band_biases[i]) >> FV_BAND_BITS);
}

static void log_unchanged(fv_frontend *f) {
    for (unsigned i = 0; i < f->heard; i++)
        f->logspec[i] = log_code(f, f->energies[i], 1 << FV_MEAN_GAIN_BITS);
}

static void log_plain(fv_frontend *f) {
    if (SUPPRESSES(f))
        log_suppressed(f);
    else
        log_unchanged(f);
    if (!FV_IS_OWN(f) && f->heard < f->parameters->filters) predict_bands(f);
}

void fv_frontend_logspec(fv_frontend *f) {
#ifndef FV_OMIT_OWN_FRONT_END
    if (FV_OPTION(f, energy)) log_samples(f);
    if (f->own && !f->parameters->remove_noise) {
        sum_bands(f);
        log_floored(f, f->energies, f->heard,
                    2 * f->exponent + f->parameters->energy_shift + FV_MEAN_GAIN_BITS, f->logspec);
        return;
    }
#endif
    measure_bands(f);
    f->take_logs(f);
}

static fv_status check_filters(const fv_frontend *f, uint32_t weights) {
    unsigned block = FV_IS_WIDE(f) ? FV_WIDE_FILTER_BLOCK : FV_FILTER_BLOCK;
    uint32_t total = 0;
    for (unsigned i = 0; i < f->parameters->filters; i++) {
        fv_mel_filter filter = f->filters[i];
        FV_REQUIRE(filter.bins % block == 0);
        FV_REQUIRE(filter.first + filter.bins <=
                   FV_IF_OWN(f, (int)fv_padded(fv_frontend_bins(f->parameters), block),
                             f->parameters->fft_size / 2));
        total += filter.bins;
    }
    return total == weights ? FV_OK : FV_ERROR_IMAGE;
}

static fv_status open_prediction(fv_frontend *f, const fv_image *image) {
    const fv_frontend_parameters *p = f->parameters;
    FV_REQUIRE(p->telephone_filters >= 1 && p->telephone_filters <= p->filters);
    if (FV_IS_OWN(f))
        return p->telephone_filters + FV_OPTION(f, energy) == p->filters ? FV_OK : FV_ERROR_IMAGE;
    unsigned missing = (unsigned)(p->filters - p->telephone_filters);
    unsigned width = fv_padded(p->telephone_filters, FV_FILTER_BLOCK);
    if (missing == 0) return FV_OK;
    f->band_weights = FV_ARRAY(image, "fban", int16_t, missing *width);
    f->band_biases = FV_ARRAY(image, "fbab", int32_t, missing);
    FV_REQUIRE(f->band_weights && f->band_biases &&
               fv_frontend_rows_fit(f->band_weights, width, missing));
    return FV_OK;
}

fv_status fv_frontend_open_logspec(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    const fv_frontend_parameters *p = f->parameters;
    uint32_t weights;
    FV_REQUIRE(p->filters >= 1 &&
               p->filters <= FV_IF_OWN(f, FV_MAX_OWN_FILTERS + 1, FV_MAX_FILTERS) &&
               fv_is_width(p->logspec_bits));
    FV_REQUIRE(p->filters <= p->fft_size); /* their gains borrow the FFT's buffer */
    FV_REQUIRE(p->energy_bits <= 32 && p->energy_floor > 0 && p->log_centre >= 0);
    f->filters = FV_ARRAY(image, "fmel", fv_mel_filter, p->filters);
    f->weights = FV_LIST(image, "fwgt", uint16_t, &weights);
    f->log_table = FV_ARRAY(image, "flog", uint16_t, (1 << FV_LOG_TABLE_BITS) + 1);
    FV_REQUIRE(f->filters && f->weights && f->log_table);
    f->energies = energies_are_borrowed(f) ? NULL : FV_TAKE(arena, uint64_t, p->filters);
    f->logspec = FV_TAKE(arena, int16_t, fv_padded(p->filters, FV_FILTER_BLOCK));
    f->take_logs = log_unchanged;
    return check_filters(f, weights);
}

fv_status fv_frontend_open_plain_logspec(fv_frontend *f, const fv_image *image, fv_arena *arena) {
    if (f->parameters->remove_noise && !SUPPRESSES(f)) return FV_ERROR_UNSUPPORTED;
    if (SUPPRESSES(f)) f->bands = FV_TAKE(arena, fv_band, f->parameters->filters);
    f->take_logs = log_plain;
    return open_prediction(f, image);
}
