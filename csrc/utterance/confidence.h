/* The chance that a word or an utterance is right, from how its path fitted the audio: a logistic
 * model of a few features. docs/internals/search.md describes them. */
#ifndef FV_CONFIDENCE_H
#define FV_CONFIDENCE_H

#include "base/image.h"
#include "search/history.h"

/* What the confidence features are made from. Costs are Q4 nats, and rates Q8 nats a frame. */
typedef struct {
    int32_t segments, words, frames, lengths, rates, excess, gaps; /* sums over the segments */
    int32_t run, worst_run;               /* the LLR of a run of segments */
    int32_t filler_llr, worst_filler_llr; /* of late, and at its most since a segment */
    int32_t voiced; /* frames that the VAD did not rule out, in a segment or not */
    int32_t margin, longest;
    int32_t context_rate, context_segments; /* of what came before a word */
} fv_evidence;

#define FV_MOST_FILLER_LLR (256 << 4)

void fv_evidence_add_speech(fv_evidence *evidence, uint32_t unit, const fv_backpointer *from,
                            const fv_backpointer *to);
void fv_evidence_add_filler(fv_evidence *evidence, const fv_confidence_params *params,
                            const fv_backpointer *from, const fv_backpointer *to);

/* All but FV_BRANCHING. Q8, each within 16 bits. */
void fv_confidence_features(const fv_evidence *evidence, int32_t mean_presence, int16_t *features);
uint16_t fv_confidence(const int16_t *weights, const int16_t *features);

#endif
