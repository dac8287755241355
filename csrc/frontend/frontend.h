/* Stages 1 to 4: samples to cepstra. docs/architecture.md gives the formats and their bounds. */
#ifndef FV_FRONTEND_H
#define FV_FRONTEND_H

#include "base/arena.h"
#include "base/fixed.h"
#include "base/image.h"
#include "kernels/wide_kernels.h"

/* What noise suppression remembers of one band, as energies. */
typedef struct {
    uint64_t power, noise, floor, peak;
} fv_band;

/* What a front end of one's own holds beyond a model's. */
typedef struct {
    const fv_frontend_options *options;
    const struct fv_wide_kernels *kernels;
    const int32_t *window;   /* of the wide FFT... */
    const uint16_t *radices; /* ...or NULL for the 16-bit one */
    fv_sample_sums frame;
    int32_t first; /* where in the frame the audio begins; -1 once that is before it */
    uint32_t passes;
} fv_own_frontend;

/* These are constant where firmware has only a model's front end, which then takes no more code. */
#ifdef FV_OMIT_OWN_FRONT_END
#define FV_IF_OWN(f, own_value, usual_value) (usual_value)
#else
#define FV_IF_OWN(f, own_value, usual_value) ((f)->own ? (own_value) : (usual_value))
#endif
#define FV_IS_OWN(f) FV_IF_OWN(f, 1, 0)
#define FV_IS_WIDE(f) FV_IF_OWN(f, (f)->own->radices != NULL, 0)
#define FV_OPTION(f, name) FV_IF_OWN(f, (f)->own->options->name, 0)

typedef struct fv_frontend {
    uint32_t cepstra; /* values in one cepstrum */
    const fv_frontend_parameters *parameters;
    const struct fv_frontend_kernels *kernels;
    const int16_t *window, *dct, *band_weights;
    const int32_t *twiddles, *band_biases;
    const fv_mel_filter *filters;
    const uint16_t *weights, *log_table;
    const fv_cepstrum_row *rows;
    /* A pointer, so that firmware which only feeds a network links no noise suppression. */
    void (*take_logs)(struct fv_frontend *f);

    int16_t *samples; /* the sample before the frame, then `held` samples of it */
    int32_t *work;    /* two halves of fft_size / 2 words, which the FFT's passes use in turn */
    uint64_t *energies;
    fv_band *bands;
    int16_t *logspec;
    uint32_t held, dither_clock;
    uint16_t heard; /* bands that are measured, not predicted */
    uint8_t bands_started, begun;
    uint8_t for_network; /* any DC is removed, no noise is, and the stages stop at `logspec` */

    /* The last frame's bins are these words times 2^exponent, in steps of 2^dropped. */
    int32_t *spectrum;
    int32_t exponent, dropped;
#ifdef FV_HOSTED
    uint32_t saturated[4]; /* by fv_frontend_stage, since the reset */
#endif
#ifndef FV_OMIT_OWN_FRONT_END
    fv_own_frontend *own; /* NULL for a model's */
#endif
} fv_frontend;

fv_status fv_frontend_open(fv_frontend *f, const fv_image *image, fv_arena *arena);
fv_status fv_frontend_open_for_network(fv_frontend *f, const fv_image *image, fv_arena *arena);
/* Where no decoder follows, the image may be of a front end of one's own. */
fv_status fv_frontend_open_alone(fv_frontend *f, fv_own_frontend *own, const fv_image *image,
                                 fv_arena *arena);
void fv_frontend_reset(fv_frontend *f);

/* After a reset: says that the audio holds nothing above 4 kHz, as from a telephone. */
void fv_frontend_narrowband(fv_frontend *f);

/* Takes samples until a frame is complete; then writes its cepstrum and returns 1. */
int fv_frontend_push(fv_frontend *f, const int16_t *pcm, size_t count, size_t *used,
                     int16_t *cepstrum);

/* The steps of that, for a caller that leaves frames out. Filling returns the samples taken. */
size_t fv_frontend_fill(fv_frontend *f, const int16_t *pcm, size_t count);
void fv_frontend_analyse(fv_frontend *f, int16_t *cepstrum);
void fv_frontend_advance(fv_frontend *f);

/* A reflection needs the sample after the first frame. */
static inline uint32_t fv_frontend_lacks(const fv_frontend *f) {
    uint32_t peeks = FV_OPTION(f, edges) == FV_EDGES_REFLECT && !f->begun;
    return f->parameters->window_length + peeks - f->held;
}

/* At the end of the audio: a frame that reaches past it. Returns 0 if none is left. A model's front
 * end has one at most. */
int fv_frontend_flush(fv_frontend *f, int16_t *cepstrum);

/* The stages alone. The FFT reads the held samples and sets spectrum, exponent and dropped; the log
 * spectrum reads those and sets logspec; the cepstrum is made from logspec. */
void fv_frontend_audio(fv_frontend *f, const int16_t *pcm, size_t count, int16_t *samples);
void fv_frontend_fft(fv_frontend *f);
void fv_frontend_wide_fft(fv_frontend *f); /* which the former calls, if it is the image's */
void fv_frontend_logspec(fv_frontend *f);
void fv_frontend_mfcc(fv_frontend *f, int16_t *cepstrum);

/* Each stage validates its own part of the image. */
fv_status fv_frontend_open_fft(fv_frontend *f, const fv_image *image, fv_arena *arena);
fv_status fv_frontend_open_wide_fft(fv_frontend *f, const fv_image *image, fv_arena *arena);
fv_status fv_frontend_open_logspec(fv_frontend *f, const fv_image *image, fv_arena *arena);
fv_status fv_frontend_open_plain_logspec(fv_frontend *f, const fv_image *image, fv_arena *arena);
fv_status fv_frontend_open_mfcc(fv_frontend *f, const fv_image *image);

/* Whether each row's magnitudes sum to under 2^16, so that no product with it overflows 32 bits. */
int fv_frontend_rows_fit(const int16_t *matrix, unsigned width, unsigned rows);

static inline int fv_is_width(unsigned bits) { return bits >= 2 && bits <= 16; }

static inline unsigned fv_frontend_bins(const fv_frontend_parameters *p) {
    return (p->fft_size + 1u) / 2;
}

/* The sum of the frame's DC offset after pre-emphasis, in Q15, from the sum of its samples. */
static inline int64_t fv_frontend_offset_sum(const fv_frontend *f, int32_t sum) {
    const int16_t *x = f->samples;
    int32_t delayed = FV_OPTION(f, frame_alone) ? sum : sum + x[0] - x[f->held];
    return (int64_t)sum * 32768 - (int64_t)f->parameters->emphasis * delayed;
}

/* Holds a stage's value to its range. */
static inline int32_t fv_frontend_limit(fv_frontend *f, fv_frontend_stage stage, int64_t value,
                                        int32_t low, int32_t high) {
    if (value >= low && value <= high) return (int32_t)value;
#ifdef FV_HOSTED
    f->saturated[stage]++;
#else
    (void)f, (void)stage;
#endif
    return value < low ? low : high;
}

#endif
