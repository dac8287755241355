/* The chance that a word or an utterance is right, from how its path fitted the audio: a logistic
 * model of a few clues. docs/guide/confidence.md describes them. */
#ifndef FV_CONFIDENCE_H
#define FV_CONFIDENCE_H

#include "base/image.h"
#include "search/history.h"

/* cffi: begin */
#define FV_CLUES 16

/* Section "tcon". */
typedef struct {
    uint32_t unit;      /* Q12: nats in one step of a cost */
    uint16_t allowance; /* Q4 nats a frame: silence and breath fit a filler better than this */
    int16_t word[FV_CLUES], utterance[FV_CLUES]; /* Q10: each clue's weight in the log odds */
} fv_confidence_params;

uint16_t fv_confidence(const int16_t *weights, const int16_t *clues);
/* cffi: end */

/* A piece of a path is a phone in a static graph, and a word in an n-gram graph. Its LLR is its
 * cost less the garbage model's. Costs are Q4 nats, and rates are Q8 nats a frame. */
typedef struct {
    int32_t pieces, words, frames, lengths, rates, excess, gaps; /* sums over the pieces */
    int32_t stretch, worst_stretch;                              /* the LLR of a run of pieces */
    int32_t clutter, unexplained; /* sound in fillers: of late, and at its most since a piece */
    int32_t voiced;               /* frames that sounded like a voice, in a piece or not */
    int32_t lead, longest;
} fv_evidence;

#define FV_MOST_CLUTTER (256 << 4)

void fv_evidence_add_speech(fv_evidence *evidence, uint32_t unit, const fv_backpointer *from,
                            const fv_backpointer *to);
void fv_evidence_add_filler(fv_evidence *evidence, const fv_confidence_params *params,
                            const fv_backpointer *from, const fv_backpointer *to);

/* Q8, each within 16 bits. `voice` is a cost: how unlike quiet the audio has been at its most. */
void fv_clues(const fv_evidence *evidence, uint32_t unit, int32_t voice, int16_t *clues);

#endif
