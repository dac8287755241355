#include "utterance/transcript.h"

#include "base/graph.h"

enum { MOST_AVERAGED = 1 << 16 };

static void begin_word(fv_transcript *transcript, uint32_t frame) {
    transcript->word_start = frame;
    memset(&transcript->word, 0, sizeof transcript->word);
    transcript->word.filler_llr = transcript->utterance.filler_llr;
    transcript->word.context_segments = transcript->utterance.segments;
    transcript->word.context_rate =
        transcript->utterance.rates / FV_MAX(transcript->utterance.segments, 1);
}

void fv_transcript_begin(fv_transcript *transcript, const fv_backpointer *root) {
    transcript->count = transcript->words = transcript->confidence_sum = 0;
    transcript->mean_presence = transcript->spoken = 0;
    transcript->spoken_end = root->frame;
    transcript->all_sure = FV_CERTAIN;
    transcript->wild_frames = transcript->skipped_frames = 0;
    transcript->last_word = transcript->overrun = 0;
    transcript->last = *root;
    memset(&transcript->utterance, 0, sizeof transcript->utterance);
    begin_word(transcript, root->frame);
}

void fv_transcript_listen(fv_transcript *transcript, int presence) {
    int32_t *voiced = &transcript->utterance.voiced;
    if (presence < 0) return;
    *voiced += *voiced < 1 << 20;
    transcript->mean_presence +=
        (presence * 256 - transcript->mean_presence) / FV_MIN(*voiced, FV_MEAN_PRESENCE_FRAMES);
}

static uint16_t weigh(const fv_transcript *transcript, const fv_evidence *evidence,
                      const int16_t *weights) {
    int16_t features[FV_CONFIDENCE_FEATURES];
    fv_confidence_features(evidence, transcript->mean_presence, features);
    features[FV_BRANCHING] = transcript->confidence->branching;
#ifdef FV_HOSTED
    if (transcript->observer)
        transcript->observer(transcript->observer_context, transcript->spoken_end,
                             evidence == &transcript->utterance, features);
#endif
    return fv_confidence(weights, features);
}

static void end_word(fv_transcript *transcript, uint32_t word, uint32_t frame,
                     uint16_t confidence) {
    transcript->items[transcript->count++] =
        FV_VALUE(fv_item, transcript->word_start, frame, word, confidence, 0);
    transcript->confidence_sum += confidence;
    transcript->last_word = word;
    if (fv_is_meaningful(transcript->vocabulary, word - 1)) {
        transcript->all_sure = (uint16_t)(transcript->all_sure * confidence / FV_CERTAIN);
    }
    if (++transcript->words == MOST_AVERAGED)
        transcript->words /= 2, transcript->confidence_sum /= 2;
    begin_word(transcript, frame);
}

static void add_speech(fv_transcript *transcript, const fv_backpointer *backpointer) {
    uint32_t word = backpointer->label >> FV_LABEL_WORD_SHIFT,
             phone = backpointer->label & FV_LABEL_PHONE;
    uint32_t unit = transcript->confidence->unit;
    fv_evidence_add_speech(&transcript->word, unit, &transcript->last, backpointer);
    fv_evidence_add_speech(&transcript->utterance, unit, &transcript->last, backpointer);
    transcript->spoken = 1;
    transcript->spoken_end = backpointer->frame;
    transcript->skipped_frames = transcript->wild_frames;
    if (FV_KEEPS_PHONES(transcript) && phone)
        transcript->items[transcript->count++] = FV_VALUE(
            fv_item, transcript->last.frame, backpointer->frame, 0, 0, (uint16_t)(phone - 1));
    if (word)
        end_word(transcript, word, backpointer->frame,
                 weigh(transcript, &transcript->word, transcript->confidence->word));
}

/* It is no evidence for or against its sentence. Each frame of it costs, so where nothing was said
 * it is as short as it can be. */
static void add_wildcard(fv_transcript *transcript, uint32_t word, uint32_t end) {
    int32_t frames = (int32_t)FV_MIN(end - transcript->word_start, 1u << 20);
    int32_t *voiced = &transcript->utterance.voiced;
    transcript->wild_frames = (uint16_t)FV_MIN(transcript->wild_frames + frames, 1 << 12);
    *voiced = FV_MAX(*voiced - frames, FV_MIN(*voiced, FV_WILDCARD_FRAMES));
    transcript->spoken = 1;
    transcript->spoken_end = end;
    end_word(transcript, word, end,
             (uint16_t)(FV_MIN(frames, FV_WILDCARD_FRAMES) * FV_CERTAIN / FV_WILDCARD_FRAMES));
}

/* Noise that runs on from a slot's word is likely to be more of it, as in "three hundred". */
static void note_overrun(fv_transcript *transcript, const fv_backpointer *filler) {
    uint32_t start = transcript->last.frame, word = transcript->last_word;
    if (!(filler->label & FV_LABEL_NOISE) || !word || !transcript->vocabulary->slots) return;
    if (start - transcript->spoken_end > FV_OVERRUN_GAP_FRAMES) return;
    if (!fv_is_meaningful(transcript->vocabulary, word - 1)) return;
    transcript->overrun = (uint8_t)FV_MAX(transcript->overrun, FV_MIN(filler->frame - start, 63u));
}

int fv_transcript_take(void *taker, const fv_backpointer *backpointer) {
    fv_transcript *transcript = (fv_transcript *)taker;
    uint32_t word = backpointer->label >> FV_LABEL_WORD_SHIFT;
    if (transcript->capacity - transcript->count < 2) return 0;
    if (backpointer->label & FV_LABEL_FILLER) {
        fv_evidence_add_filler(&transcript->utterance, transcript->confidence, &transcript->last,
                               backpointer);
        if (FV_HAS_ENTITIES) note_overrun(transcript, backpointer);
        begin_word(transcript, backpointer->frame);
    } else if (word && fv_is_wildcard(transcript->vocabulary, word - 1)) {
        add_wildcard(transcript, word, backpointer->frame);
    } else {
        add_speech(transcript, backpointer);
    }
    transcript->last = *backpointer;
    return 1;
}

void fv_transcript_trace_back(const fv_transcript *settled, const fv_history *history,
                              fv_token token, fv_transcript *hypothesis) {
    *hypothesis = *settled;
    hypothesis->observer = NULL;
    fv_history_replay(history, fv_token_tag(token), fv_transcript_take, hypothesis);
}

/* Words after a wildcard could have been found in many places, which divides their odds. */
static uint32_t sentence_fit(const fv_transcript *transcript) {
    if (!transcript->words) return 0;
    if (FV_WORDS_HAVE_MARKS(transcript->vocabulary) && !transcript->utterance.segments)
        return transcript->all_sure; /* of wildcards alone */
    uint32_t fit = weigh(transcript, &transcript->utterance, transcript->confidence->utterance);
    if (FV_HAS_ENTITIES)
        fit = fit * FV_CERTAIN /
              (fit + ((FV_CERTAIN - fit) << transcript->overrun / FV_OVERRUN_HALVING_FRAMES));
    if (!FV_WORDS_HAVE_MARKS(transcript->vocabulary)) return fit;
    uint32_t span = (uint32_t)FV_MAX(transcript->skipped_frames, FV_WILDCARD_PLACE_FRAMES);
    return fit * FV_CERTAIN / (fit + (FV_CERTAIN - fit) * span / FV_WILDCARD_PLACE_FRAMES);
}

uint16_t fv_transcript_confidence(const fv_transcript *transcript) {
    uint32_t words = transcript->words > 1 ? transcript->all_sure : FV_CERTAIN;
    return (uint16_t)(sentence_fit(transcript) * words / FV_CERTAIN);
}

uint16_t fv_transcript_mean(const fv_transcript *transcript) {
    return (uint16_t)(transcript->confidence_sum / FV_MAX(transcript->words, 1u));
}

void fv_transcript_temper_words(fv_transcript *transcript) {
    uint32_t fit = sentence_fit(transcript);
    for (fv_item *item = transcript->items; item < transcript->items + transcript->count; item++)
        item->confidence =
            (uint16_t)(transcript->words > 1 ? fit * item->confidence / FV_CERTAIN : fit);
}
