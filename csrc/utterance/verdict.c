#include "utterance/verdict.h"

#include "utterance/keywords.h"

void fv_judge_hypothesis(fv_transcriber *t, fv_transcript *hypothesis) {
    memset(&t->result, 0, sizeof t->result);
    t->result.confidence = t->params->mode == FV_SPOT ? fv_keywords_sift(hypothesis, t->threshold)
                           : t->params->mode == FV_MATCH ? fv_transcript_confidence(hypothesis)
                                                         : fv_transcript_mean(hypothesis);
    t->result.words = hypothesis->count;
}

void fv_judge_part(fv_transcriber *t) {
    fv_judge_hypothesis(t, &t->transcript);
    t->result.continues = t->params->mode != FV_SPOT;
    if (t->params->mode == FV_MATCH) fv_transcript_temper_words(&t->transcript);
}

static void judge_match(fv_transcriber *t) {
    fv_result *result = &t->result;
    int matched = t->complete && t->transcript.words;
    if (!matched) result->confidence = 0;
    fv_transcript_temper_words(&t->transcript);
    result->rejected = !matched || result->confidence < FV_MAX(t->threshold, t->least);
    if (!t->transcript.spoken || (result->rejected && !fv_heard_speech(t)))
        memset(result, 0, sizeof *result);
}

static void judge_transcript(fv_transcriber *t) {
    fv_result *result = &t->result;
    if (!t->complete && t->search.static_arcs) result->confidence = 0;
    result->rejected = result->confidence < t->threshold;
}

void fv_judge_utterance(fv_transcriber *t) {
    fv_judge_hypothesis(t, &t->transcript);
    if (t->params->mode == FV_MATCH) judge_match(t);
    if (t->params->mode == FV_TRANSCRIBE && t->transcript.words) judge_transcript(t);
    t->result.score = (int64_t)(t->search.cost + fv_token_cost(t->winner) - t->opening_cost);
}
