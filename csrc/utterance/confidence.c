#include "utterance/confidence.h"

#include "base/graph.h"

enum {
    LONGEST_SEGMENT = 1 << 12, /* frames */
    MOST_COST = 1 << 17,       /* Q4 */
    MOST_RATE = 16 << 8,       /* Q8 */
    MOST_SEGMENTS = 1 << 8,    /* sums are halved here, which keeps them within 2^25 */
    MOST_RUN_LLR = 128 << 4
};

static int32_t nats_q4(uint32_t unit, int32_t steps) {
    int64_t nats = (int64_t)steps * unit >> 8;
    return (int32_t)FV_MAX(FV_MIN(nats, (int64_t)MOST_COST), -MOST_COST);
}

static int32_t frames_between(const fv_backpointer *from, const fv_backpointer *to) {
    return (int32_t)FV_MIN(FV_MAX(to->frame - from->frame, 1u), (uint32_t)LONGEST_SEGMENT);
}

/* log2 of a count that is held within 1..most, with straight lines between powers of two. */
static int16_t log2_q8(int32_t count, int32_t most) {
    int32_t held = fv_clamp(count, 1, most), whole = fv_top_bit((uint64_t)held);
    return fv_narrow16((whole - 1) * 256 + (held << 8 >> whole));
}

static void halve_sums(fv_evidence *e) {
    e->segments /= 2, e->words /= 2, e->frames /= 2, e->lengths /= 2, e->voiced /= 2;
    e->rates /= 2, e->excess /= 2, e->gaps /= 2;
}

void fv_evidence_add_speech(fv_evidence *e, uint32_t unit, const fv_backpointer *from,
                            const fv_backpointer *to) {
    int32_t frames = frames_between(from, to);
    int32_t llr = nats_q4(unit, (int32_t)(to->cost - from->cost));
    e->segments++;
    e->words += to->label >> FV_LABEL_WORD_SHIFT != 0;
    e->frames += frames;
    e->lengths += log2_q8(frames, 16);
    e->longest = FV_MAX(e->longest, frames);
    e->rates += fv_clamp(llr * 16 / frames, -MOST_RATE, MOST_RATE);
    e->excess += FV_MAX(llr, 0);
    e->gaps += nats_q4(unit, to->gap << FV_GAP_SHIFT);
    e->run = fv_clamp(e->run + llr, 0, MOST_RUN_LLR);
    e->worst_run = FV_MAX(e->worst_run, e->run);
    e->worst_filler_llr = FV_MAX(e->worst_filler_llr, e->filler_llr);
    e->margin = nats_q4(unit, to->margin * (1 << FV_MARGIN_SHIFT));
    if (e->segments == MOST_SEGMENTS) halve_sums(e);
}

void fv_evidence_add_filler(fv_evidence *e, const fv_confidence_params *params,
                            const fv_backpointer *from, const fv_backpointer *to) {
    int32_t llr = nats_q4(params->unit, (int32_t)(to->cost - from->cost));
    int32_t rise = llr - params->allowance * frames_between(from, to);
    e->filler_llr = fv_clamp(e->filler_llr + rise, 0, FV_MOST_FILLER_LLR);
    if (e->segments) e->worst_filler_llr = FV_MAX(e->worst_filler_llr, e->filler_llr);
}

static int16_t within(int32_t x, int32_t most) { return fv_narrow16(fv_clamp(x, -most, most)); }

/* A Q4 cost, read as Q8, counts in units of 16 nats. */
void fv_confidence_features(const fv_evidence *e, int32_t mean_presence, int16_t *features) {
    int32_t segments = FV_MAX(e->segments, 1);
    features[FV_CONFIDENCE_BIAS] = 256;
    features[FV_MEAN_LLR_RATE] = within(e->rates / segments, MOST_RATE);
    features[FV_TOTAL_LLR_RATE] = within(e->rates / 4, 8 << 8);
    features[FV_EXCESS_LLR_RATE] = within(e->excess * 16 / FV_MAX(e->frames, 1), MOST_RATE);
    features[FV_WORST_RUN_LLR] = fv_narrow16(e->worst_run);
    features[FV_MEAN_PATH_GAP] = within(e->gaps / segments, 104 << 4);
    features[FV_WORD_MARGIN] = within(e->margin, 16 << 4);
    features[FV_LONGEST_SEGMENT] = within(e->longest * 8, 300 * 8);
    features[FV_FRAME_COUNT] = log2_q8(e->frames, 512);
    features[FV_SEGMENT_COUNT] = log2_q8(e->segments, 32);
    features[FV_WORD_COUNT] = log2_q8(e->words, 8);
    features[FV_FILLER_LLR] = fv_narrow16(e->worst_filler_llr);
    features[FV_MEAN_PRESENCE] = fv_narrow16(mean_presence / 8);
    features[FV_FILLER_LLR_RATE] = within(e->worst_filler_llr * 16 / FV_MAX(e->frames, 1), 4 << 8);
    features[FV_CONTEXT_LLR_RATE] = within(e->context_rate, 4 << 8);
    features[FV_CONTEXT_LENGTH] = log2_q8(e->context_segments + 1, 16);
    features[FV_MEAN_SEGMENT_LENGTH] = fv_narrow16(e->lengths / segments);
    features[FV_SPEECH_OUTSIDE_WORDS] = fv_narrow16(
        fv_clamp((e->voiced - e->frames * 3 / 4) * 256 / FV_MAX(e->frames, 1), 0, 2 << 8));
}

uint16_t fv_confidence(const int16_t *weights, const int16_t *features) {
    /* FV_CERTAIN / (1 + e^x) for x = 0, 1/2, ... 8; straight lines between are within 0.003. */
    static const uint16_t doubts[] = {16384, 12371, 8813, 5978, 3906, 2486, 1554, 961, 589,
                                      360,   219,   133,  81,   49,   30,   18,   11};
    int32_t odds = 0; /* Q10; each term is at most 2^22 */
    for (unsigned i = 0; i < FV_CONFIDENCE_FEATURES; i++) odds += weights[i] * features[i] >> 8;
    int32_t size = FV_MIN(FV_MAX(odds, -odds), (8 << 10) - 1);
    const uint16_t *near = doubts + (size >> 9);
    int32_t doubt = near[0] - ((near[0] - near[1]) * (size & 511) >> 9);
    return (uint16_t)(odds < 0 ? doubt : FV_CERTAIN - doubt);
}
