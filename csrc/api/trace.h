/* The laboratory's view of the core: each stage alone, on supplied input. Hosts only. */
#ifndef FV_TRACE_H
#define FV_TRACE_H

#include "api/host.h"

/* Whichever of the front end, the features and the scorer a verified image holds. */
typedef struct fv_stages fv_stages;

/* As fv_decoder_create. */
fv_status fv_stages_create(fv_stages **out, void *arena, uint64_t *arena_bytes, const void *image,
                           fv_isa isa);
void fv_stages_reset(fv_stages *s, int narrowband);

/* ---- The front end ---- */

/* All four stages, for a model without a network, on a part of the audio, which `ends` or goes on.
 * Returns how many cepstra it wrote. `logspecs` may be NULL. */
size_t fv_trace_feed(fv_stages *s, const int16_t *pcm, size_t count, int ends, int16_t *cepstra,
                     int16_t *logspecs, size_t capacity);
void fv_trace_dct(fv_stages *s, const int16_t *logspecs, size_t frames, int16_t *cepstra);

/* As fv_trace_fft and then fv_trace_logspec, for an FFT of either width. */
int32_t fv_trace_spectrum(fv_stages *s, const int16_t *samples, size_t count, int32_t *parts,
                          int16_t *logspec);

uint32_t fv_trace_saturated(const fv_stages *s, fv_frontend_stage stage); /* since the reset */

void fv_trace_audio(fv_stages *s, const int16_t *pcm, size_t count, int16_t *samples);

/* One frame each. `samples` starts with the one before the frame. Bins are pairs of a real and an
 * imaginary part, times 2^exponent; the FFT returns its exponent. */
int32_t fv_trace_fft(fv_stages *s, const int16_t *samples, size_t count, int16_t *bins);
void fv_trace_logspec(fv_stages *s, const int16_t *bins, int32_t exponent, int16_t *logspec);
void fv_trace_mfcc(fv_stages *s, const int16_t *logspec, int16_t *cepstrum);

/* ---- The network and the features ---- */

/* From log spectra to those with the gains applied, and the presence of speech. */
void fv_trace_network(fv_stages *s, const int16_t *logspecs, size_t frames, int16_t *enhanced,
                      int8_t *presence);

/* As fv_frame_values and fv_analyse. */
size_t fv_trace_frame_values(const fv_stages *s);
size_t fv_trace_analyse(fv_stages *s, const int16_t *pcm, size_t count, int16_t *frames);

/* From analysed frames to [frame][codebook]: 1 where the network would have it scored. */
void fv_trace_plausible(fv_stages *s, const int16_t *frames, size_t count, uint8_t *wanted);

/* From analysed frames to what the search sees of the presence of speech, and to features and the
 * search's scores, unless NULL. With `live`, the mean and the energy VAD are causal. */
void fv_trace_listen(fv_stages *s, const int16_t *frames, size_t count, int live, int8_t *presence,
                     int16_t *features, uint16_t *scores);

/* ---- The scorer ---- */

/* `scores` is [frame][columns], with FV_SCORER_SPARE entries after the last frame. `wanted` is
 * NULL, or a byte for each codebook. */
void fv_trace_scores(fv_stages *s, const int16_t *features, size_t frames, const uint8_t *wanted,
                     uint16_t *scores);

/* From features to Q8 steps of the means' grid. */
void fv_trace_points(fv_stages *s, const int16_t *features, size_t frames, int16_t *points);

/* Value by value. Inputs must be within their stage's codes; `words` are as in a block. */
void fv_trace_euclid(fv_stages *s, const int16_t *points, const uint16_t *words, size_t count,
                     int32_t *codes);
void fv_trace_mahalanobis(fv_stages *s, const int32_t *euclids, const uint16_t *words, size_t count,
                          int32_t *codes);
void fv_trace_density(fv_stages *s, const int32_t *distances, const uint16_t *constants,
                      size_t count, size_t dimensions, int32_t *codes);
void fv_trace_normalized(fv_stages *s, const int32_t *excesses, size_t count, int32_t *codes);

/* Picks are [frame][stream][codebook][top_n], each a code << 16 | a Gaussian's number. The first
 * gives them with densities; the second takes them with normalised densities, in rising order. */
void fv_trace_picks(fv_stages *s, const int16_t *features, size_t frames, uint32_t *picks);
void fv_trace_acoustic(fv_stages *s, const uint32_t *picks, size_t frames, uint16_t *scores);

/* ---- The search ---- */

#define FV_TRACE_BITS 32

typedef struct {
    uint64_t name;     /* a hash of its arc and HMM state; 0 in an empty bucket */
    uint64_t path;     /* its cost above the best token's, in FV_TRACE_BITS fraction bits */
    uint64_t language; /* the cost of its arc, likewise */
} fv_hypothesis;

/* If `frame` is not the number of frames searched, updates it, fills `buckets` and returns 1.
 * A bucket holds the least name of those that fall to it, so two searches that are given the same
 * seed pick the same hypotheses as far as they have them in common. */
int fv_trace_hypotheses(const fv_decoder *d, uint64_t *frame, uint64_t seed, fv_hypothesis *buckets,
                        uint32_t count);

/* After a reset: counts frames from here, as if that many had gone by. */
void fv_trace_start_at(fv_decoder *d, uint64_t frame);

/* ---- The work done ----
 *
 * A watched decoder calls kernels that count their arguments, and then call the real ones. Counts
 * belong to the calling thread, so watch a decoder again after it changes thread or task. */

typedef struct {
    uint64_t frames, bands, filter_bins, dct_rows, dct_products;
    uint64_t dense_products, depthwise_products, activations, residuals; /* the network's body */
    uint64_t head_products, head_outputs;                                /* and its costs */
    uint64_t sparse_products, sparse_head_products;              /* with those that fill a group */
    uint64_t class_rows, class_products, warpings, observations; /* the mean and adaptation */
    uint64_t distances, table_entries, gaussians, normalizations, picks, senones, weights;
    uint64_t expanded_arcs, tried_arcs, hmms, hmm_states, looked_back;
} fv_work;

void fv_trace_watch(fv_decoder *d);
void fv_trace_watch_stages(fv_stages *s);
const fv_work *fv_trace_work(void); /* this thread's so far */

/* One lane of an active HMM in a Viterbi step: see fv_rows. */
typedef struct {
    uint32_t frame, arc;
    uint16_t column, stay, move, language, before, after;
} fv_lane_step;

typedef struct {
    uint32_t first, frames;   /* that are logged */
    uint32_t count, capacity; /* of `lanes`; the count runs on when they are full */
    fv_lane_step *lanes;
    uint16_t *scores;         /* [frame][column] */
    uint16_t *shifts, *deads; /* [frame], as the step takes them */
} fv_step_log;

/* Logs the Viterbi steps of this thread's watched decoder, until it is given NULL. */
void fv_trace_steps(fv_step_log *log);

/* ---- Confidence ---- */

typedef struct {
    uint32_t end; /* of the word, or of the utterance's last word */
    uint32_t whole_utterance;
    int16_t features[FV_CONFIDENCE_FEATURES];
} fv_confidence_row;

typedef struct {
    fv_confidence_row *rows;
    uint32_t count, capacity;
} fv_confidence_log;

/* After a reset: logs what each confidence is computed from, to fit weights to. */
void fv_trace_confidences(fv_decoder *d, fv_confidence_log *log);
uint16_t fv_trace_logistic(const int16_t *weights, const int16_t *features);

#endif
