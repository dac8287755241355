#include "utterance/transcriber.h"

#include "utterance/keywords.h"
#include "utterance/verdict.h"

enum { SEARCHING, ENDING /* needs a winner */, CLOSING /* hands out its path */, FINISHED };
enum { NOTHING_DELIVERED, PART_DELIVERED, UTTERANCE_DELIVERED };

fv_status fv_transcriber_open(fv_transcriber *t, const fv_image *task, fv_arena *arena) {
    const fv_transcriber_params *params = FV_ARRAY(task, "tpar", fv_transcriber_params, 1);
    t->params = params;
    t->transcript.confidence = FV_ARRAY(task, "tcon", fv_confidence_params, 1);
    FV_REQUIRE(params && t->transcript.confidence && params->items >= 2 && params->items <= 0xFFFF);
    FV_REQUIRE(params->mode <= FV_SPOT);
    FV_TRY(fv_endpointer_open(&t->endpointer, task));
    FV_TRY(fv_vocabulary_open(&t->vocabulary, task));
    FV_REQUIRE(params->mode == FV_MATCH || !t->vocabulary.marks);
    FV_TRY(fv_search_open(&t->search, task, t->vocabulary.words, arena));
    uint32_t columns = t->search.params->columns;
    FV_REQUIRE(columns >= 2); /* the garbage model's come last */
    FV_TRY(fv_lookahead_open(&t->lookahead, task, columns, arena));
    FV_REQUIRE(t->search.static_arcs || t->lookahead.params);
    t->transcript.items = FV_TAKE(arena, fv_item, params->items);
    t->transcript.vocabulary = &t->vocabulary;
    t->transcript.capacity = params->items;
    t->transcript.keep_phones = params->keep_phones;
    return FV_OK;
}

/* A brief pause parts two utterances only if both are convincing. Otherwise the second is the
 * breath or the echo of the first. */
static void begin_utterance(fv_transcriber *t) {
    fv_search_restart(&t->search);
    fv_transcript_begin(&t->transcript, t->search.history.backpointers);
    if (t->endpointer.ending == FV_ENDED_BY_TIMEOUT)
        t->transcript.utterance.filler_llr = FV_MOST_FILLER_LLR;
    t->least = t->endpointer.needed;
    fv_endpointer_begin(&t->endpointer);
    t->opening_cost = t->search.cost;
    t->unsettled_frames = t->intent = t->withheld = 0;
    t->phase = SEARCHING;
}

void fv_transcriber_reset(fv_transcriber *t, uint64_t frame) {
    fv_search_reset(&t->search, frame);
    fv_lookahead_reset(&t->lookahead);
    fv_endpointer_begin(&t->endpointer);
    t->endpointer.presence = 0;
    begin_utterance(t);
    memset(&t->result, 0, sizeof t->result);
    t->threshold = t->params->threshold;
    t->held = t->ended = 0;
    t->transcript.observer = NULL;
    t->delivered = NOTHING_DELIVERED;
}

static fv_status deliver_part(fv_transcriber *t) {
    if (t->vocabulary.marks) {
        t->result.words = t->transcript.count;
        fv_sentence sentence = fv_result_sentence(t);
        t->withheld = (uint16_t)(sentence.count - fv_sentence_cut(&sentence));
        t->transcript.count -= t->withheld;
    }
    fv_judge_part(t);
    t->delivered = PART_DELIVERED;
    return FV_EVENT;
}

static void forget_part(fv_transcriber *t) {
    fv_item *items = t->transcript.items;
    if (FV_WORDS_HAVE_MARKS(&t->vocabulary)) {
        fv_sentence sentence = fv_result_sentence(t);
        t->intent = fv_sentence_intent(&sentence);
    }
    for (uint32_t i = 0; i < t->withheld; i++) items[i] = items[t->transcript.count + i];
    t->transcript.count = t->withheld;
}

static void forget_delivered(fv_transcriber *t) {
    if (t->delivered == PART_DELIVERED) forget_part(t);
    if (t->delivered == UTTERANCE_DELIVERED) begin_utterance(t);
    t->delivered = NOTHING_DELIVERED;
    memset(&t->result, 0, sizeof t->result);
}

void fv_transcriber_partial(fv_transcriber *t) {
    uint32_t label;
    fv_transcript hypothesis;
    if (t->phase == FINISHED) return;
    forget_delivered(t);
    fv_token token = t->phase == CLOSING ? t->winner : fv_search_leader(&t->search, &label);
    fv_transcript_trace_back(&t->transcript, &t->search.history, token, &hypothesis);
    fv_judge_hypothesis(t, &hypothesis);
}

static int has_ended(fv_transcriber *t) {
    fv_leading_pause pause = fv_find_pause(&t->search, &t->transcript);
    int waiting = pause.pausing && pause.kind == FV_PAUSE_BEFORE;
    /* Speech that starts so late is no echo. */
    if (waiting && pause.frames >= t->params->echo_frames && t->lookahead.presence > 0)
        t->least = 0;
    return pause.pausing && fv_is_endpoint(&t->endpointer, pause, &t->search, &t->transcript);
}

/* While the gate is shut nothing tells one word from another, so tokens mostly stay put. */
static void enter_frame(fv_transcriber *t, const fv_ahead *ahead) {
    int idle = t->lookahead.presence + FV_PRESENCE_REACH < t->params->idle_presences;
    if (!idle || t->search.frame % FV_IDLE_FRAMES == 0 || t->search.rows.count == 0)
        fv_search_enter(&t->search, ahead);
}

fv_cost *fv_transcriber_expect(fv_transcriber *t, const fv_rows **rows) {
    *rows = NULL;
    if (!t->lookahead.params) {
        enter_frame(t, NULL);
        *rows = &t->search.rows;
    }
    return fv_lookahead_space(&t->lookahead);
}

static int search_next_frame(fv_transcriber *t) {
    fv_ahead ahead = {NULL, 0, 0};
    fv_score *scores = t->lookahead.scores;
    int spotting = t->params->mode == FV_SPOT;
    if (!fv_lookahead_pop(&t->lookahead, t->ended, &ahead)) return 0;
    if (t->lookahead.params) enter_frame(t, &ahead);
    fv_endpointer_listen(&t->endpointer, t->lookahead.presence);
    fv_transcript_listen(&t->transcript, t->lookahead.presence);
    fv_score *garbage = scores + t->lookahead.columns - 2;
    if (spotting) fv_keywords_favour_quiet(garbage, t->params->quiet_bonus);
    fv_search_advance(&t->search, scores, garbage->emission);
    t->unsettled_frames++;
    if (!t->held && !spotting && has_ended(t)) t->phase = ENDING;
    return 1;
}

/* Returns 0 if words must be delivered before the search can go on. */
static int settle_if_due(fv_transcriber *t) {
    if (t->unsettled_frames < t->params->settle_frames && !fv_search_cramped(&t->search)) return 1;
    t->unsettled_frames = t->params->settle_frames;
    if (!fv_search_settle(&t->search, fv_transcript_take, &t->transcript)) return 0;
    t->unsettled_frames = 0;
    if (t->params->mode != FV_SPOT) return t->transcript.count <= t->transcript.capacity / 4 * 3;
    fv_keywords_sift(&t->transcript, t->threshold);
    return t->transcript.count == 0 || t->held;
}

static void choose_winner(fv_transcriber *t) {
    fv_leading_pause pause = fv_find_pause(&t->search, &t->transcript);
    /* A path of silence alone yields to the best sentence only if speech was heard, and that is
     * not just the tail of a sentence that ended early. */
    int silent = t->params->mode == FV_MATCH && pause.kind == FV_PAUSE_BEFORE &&
                 (!fv_heard_speech(t) || t->least);
    fv_search_find_end(&t->search, t->lookahead.scores);
    t->complete = !silent && fv_token_alive(t->search.final);
    t->winner = t->complete ? t->search.final : pause.leader;
    t->phase = CLOSING;
}

static fv_status close_utterance(fv_transcriber *t) {
    if (!fv_history_settle(&t->search.history, &t->winner, 1, fv_transcript_take, &t->transcript))
        return deliver_part(t);
    fv_judge_utterance(t);
    t->delivered = UTTERANCE_DELIVERED;
    if (!t->ended || t->lookahead.held) return FV_EVENT;
    t->phase = FINISHED;
    return FV_OK;
}

fv_status fv_transcriber_run(fv_transcriber *t) {
    if (t->phase == FINISHED) return FV_OK;
    if (t->delivered || t->result.words) forget_delivered(t);
    while (t->phase != CLOSING) {
        if (!t->lookahead.params && t->lookahead.held) search_next_frame(t); /* already entered */
        if (!settle_if_due(t)) return deliver_part(t);
        if (t->phase == ENDING)
            choose_winner(t);
        else if (search_next_frame(t))
            continue;
        else if (t->ended)
            t->phase = ENDING;
        else
            return FV_OK;
    }
    return close_utterance(t);
}

fv_status fv_transcriber_finish(fv_transcriber *t) {
    t->held = t->ended = 1;
    return fv_transcriber_run(t);
}
