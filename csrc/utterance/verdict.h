/* Builds the current result from a transcript, and accepts or rejects it. */
#ifndef FV_VERDICT_H
#define FV_VERDICT_H

#include "utterance/transcriber_state.h"

/* Of a hypothesis that may yet change. */
void fv_judge_hypothesis(fv_transcriber *t, fv_transcript *hypothesis);

/* Of the words that are settled, while their utterance goes on. */
void fv_judge_part(fv_transcriber *t);

/* Of the rest of an utterance, once its winner is traced back. */
void fv_judge_utterance(fv_transcriber *t);

#endif
