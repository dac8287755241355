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
    if (t->params->mode == FV_MATCH)
        fv_transcript_raise_words(&t->transcript, t->result.confidence);
}

static void judge_match(fv_transcriber *t) {
    fv_result *result = &t->result;
    int matched = t->complete && t->transcript.words;
    if (!matched) result->confidence = 0;
    fv_transcript_raise_words(&t->transcript, result->confidence);
    int faint = result->confidence < t->params->faint;
    /* A breath just after a command is no second one, whatever the threshold. */
    int breath = faint && t->endpointer.last_ending == FV_ENDED_EARLY;
    int blip = faint && t->transcript.voice < FV_BLIP_VOICE * t->params->voice_cost;
    result->rejected = !matched || breath || result->confidence < t->threshold;
    if (blip || (result->rejected && !t->endpointer.heard_frames))
        memset(result, 0, sizeof *result);
}

static void judge_transcript(fv_transcriber *t) {
    fv_result *result = &t->result;
    if (!t->complete && t->search.static_arcs) result->confidence = 0;
    result->rejected = result->confidence < t->threshold;
    /* A language model has words for any noise. */
    int weak = t->transcript.voice < FV_WEAK_VOICE * t->params->voice_cost;
    uint32_t least = t->params->faint * (weak ? 2u : 1u);
    if (!t->search.static_arcs && t->transcript.words <= FV_FEW_WORDS && result->confidence < least)
        memset(result, 0, sizeof *result);
}

void fv_judge_utterance(fv_transcriber *t) {
    fv_judge_hypothesis(t, &t->transcript);
    if (t->params->mode == FV_MATCH) judge_match(t);
    if (t->params->mode == FV_TRANSCRIBE && t->transcript.words) judge_transcript(t);
    t->result.score = (int64_t)(t->search.cost + fv_token_cost(t->winner) - t->opening_cost);
}
