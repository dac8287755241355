#include "utterance/transcriber.h"

enum { SEARCHING, ENDING /* needs a winner */, CLOSING /* hands out its path */, FINISHED };
enum { PAUSED, INTERRUPTED /* before any true pause */, HASTENED /* by a brief one */ };
enum { FEW_WORDS = 3, BLIP_VOICE = 2, WEAK_VOICE = 3 /* times the least */ };
enum { NOTHING_DELIVERED, PART_DELIVERED, UTTERANCE_DELIVERED };

fv_status fv_transcriber_open(fv_transcriber *t, const fv_image *image, fv_arena *arena) {
    const fv_transcriber_params *params = FV_ARRAY(image, "tpar", fv_transcriber_params, 1);
    t->params = params;
    t->transcript.confidence = FV_ARRAY(image, "tcon", fv_confidence_params, 1);
    FV_REQUIRE(params && t->transcript.confidence && params->items >= 2 && params->items <= 0xFFFF);
    FV_REQUIRE(params->task <= FV_SPOT);
    FV_TRY(fv_vocabulary_open(&t->vocabulary, image));
    FV_TRY(fv_search_open(&t->search, image, t->vocabulary.words, arena));
    uint32_t columns = t->search.params->columns;
    FV_REQUIRE(params->any_column < columns && params->quiet_column < columns);
    FV_TRY(fv_lookahead_open(&t->lookahead, image, columns, arena));
    FV_REQUIRE(t->search.static_arcs || t->lookahead.params);
    t->transcript.items = FV_TAKE(arena, fv_item, params->items);
    t->transcript.capacity = params->items;
    t->transcript.keep_phones = params->keep_phones;
    return FV_OK;
}

static void begin_utterance(fv_transcriber *t) {
    fv_transcript_begin(&t->transcript, t->search.history.backpointers);
    t->opening_cost = t->search.cost;
    t->unsettled_frames = 0;
    t->heard_frames = t->still_frames = 0;
    t->voice = 0;
    t->ending = t->last_ending = PAUSED;
    t->phase = SEARCHING;
}

static void start_afresh(fv_transcriber *t) {
    uint8_t ending = t->ending;
    fv_search_restart(&t->search);
    begin_utterance(t);
    t->last_ending = ending;
    if (ending == INTERRUPTED) t->transcript.utterance.clutter = FV_MOST_CLUTTER;
}

void fv_transcriber_reset(fv_transcriber *t) {
    fv_search_reset(&t->search);
    fv_lookahead_reset(&t->lookahead);
    begin_utterance(t);
    memset(&t->result, 0, sizeof t->result);
    t->threshold = t->params->threshold;
    t->held = t->ended = 0;
    t->transcript.log = NULL;
    t->delivered = NOTHING_DELIVERED;
}

void fv_transcriber_set_threshold(fv_transcriber *t, uint32_t threshold) {
    t->threshold = threshold;
}

void fv_transcriber_hold(fv_transcriber *t) { t->held = t->params->task == FV_TRANSCRIBE; }

/* ---- Results ---- */

/* Drops the detections that are not confident enough. */
static void sift_detections(const fv_transcriber *t, fv_transcript *transcript) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < transcript->count; i++)
        if (transcript->items[i].confidence >= t->threshold)
            transcript->items[kept++] = transcript->items[i];
    transcript->count = kept;
}

static void describe(fv_transcriber *t, fv_transcript *transcript) {
    memset(&t->result, 0, sizeof t->result);
    if (t->params->task == FV_SPOT) sift_detections(t, transcript);
    t->result.words = transcript->count;
    if (t->params->task == FV_MATCH) t->result.confidence = fv_transcript_confidence(transcript);
    if (t->params->task == FV_TRANSCRIBE) t->result.confidence = fv_transcript_mean(transcript);
    for (uint32_t i = 0; i < transcript->count && t->params->task == FV_SPOT; i++)
        t->result.confidence = FV_MAX(t->result.confidence, transcript->items[i].confidence);
}

static fv_status deliver_part(fv_transcriber *t) {
    describe(t, &t->transcript);
    t->result.continues = t->params->task != FV_SPOT;
    if (t->params->task == FV_MATCH) fv_transcript_vouch(&t->transcript, t->result.confidence);
    t->delivered = PART_DELIVERED;
    return FV_EVENT;
}

static void judge_match(fv_transcriber *t) {
    fv_result *result = &t->result;
    int matched = t->complete && t->transcript.words;
    if (!matched) result->confidence = 0;
    fv_transcript_vouch(&t->transcript, result->confidence);
    /* A breath just after a command is no second one, whatever the threshold. */
    int faint = t->last_ending == HASTENED && result->confidence < t->params->faint;
    result->rejected = !matched || faint || result->confidence < t->threshold;
    int blip = t->transcript.voice < BLIP_VOICE * t->params->voice_cost &&
               result->confidence < t->params->faint;
    if (blip || (result->rejected && !t->heard_frames)) memset(result, 0, sizeof *result);
}

static void judge_transcript(fv_transcriber *t) {
    fv_result *result = &t->result;
    if (!t->complete && t->search.static_arcs) result->confidence = 0;
    result->rejected = result->confidence < t->threshold;
    /* A language model has words for any noise. */
    int weak = t->transcript.voice < WEAK_VOICE * t->params->voice_cost;
    uint32_t least = t->params->faint * (weak ? 2u : 1u);
    if (!t->search.static_arcs && t->transcript.words <= FEW_WORDS && result->confidence < least)
        memset(result, 0, sizeof *result);
}

static void deliver_utterance(fv_transcriber *t) {
    describe(t, &t->transcript);
    if (t->params->task == FV_MATCH) judge_match(t);
    if (t->params->task == FV_TRANSCRIBE && t->transcript.words) judge_transcript(t);
    t->result.score = (int64_t)(t->search.cost + fv_token_cost(t->winner) - t->opening_cost);
    t->delivered = UTTERANCE_DELIVERED;
}

static void forget_delivered(fv_transcriber *t) {
    if (t->delivered == PART_DELIVERED) t->transcript.count = 0;
    if (t->delivered == UTTERANCE_DELIVERED) start_afresh(t);
    t->delivered = NOTHING_DELIVERED;
    memset(&t->result, 0, sizeof t->result);
}

/* The transcript as it would be if this path won. It writes only past the real one's items. */
static void imagine(const fv_transcriber *t, fv_token token, fv_transcript *guess) {
    *guess = t->transcript;
    guess->log = NULL;
    fv_history_replay(&t->search.history, fv_token_tag(token), fv_transcript_take, guess);
}

void fv_transcriber_partial(fv_transcriber *t) {
    uint32_t label;
    fv_transcript guess;
    if (t->phase == FINISHED) return;
    forget_delivered(t);
    imagine(t, t->phase == CLOSING ? t->winner : fv_search_leader(&t->search, &label), &guess);
    describe(t, &guess);
}

const fv_item *fv_transcriber_result(const fv_transcriber *t, fv_result *out, uint64_t *frames) {
    *out = t->result;
    *frames = t->search.frame;
    return t->transcript.items;
}

/* ---- Frames ---- */

static void listen_for_voice(fv_transcriber *t, const fv_score *scores) {
    const fv_transcriber_params *params = t->params;
    fv_sum edge =
        (fv_sum)scores[params->quiet_column].emission - scores[params->any_column].emission;
    t->voice += fv_clamp((int32_t)edge, 0, UINT16_MAX) - (t->voice + 7) / 8;
    if (edge >= params->voice_cost && t->transcript.utterance.voiced < 1 << 20)
        t->transcript.utterance.voiced++;
    if (params->task == FV_SPOT && t->search.frame % 8 == 0) /* no utterance ends, so it fades */
        t->transcript.voice = t->transcript.voice * 15 / 16;
    t->transcript.voice = FV_MAX(t->transcript.voice, t->voice / 8);
    t->still_frames =
        t->voice / 8 >= params->voice_cost ? 0 : FV_MIN(t->still_frames + 1, UINT16_MAX);
    if (t->heard_frames || !t->still_frames)
        t->heard_frames = FV_MIN(t->heard_frames + 1, UINT16_MAX);
}

/* Frames since the token's path last spoke; 0 if it has not. */
static uint32_t frames_since_speech(const fv_transcriber *t, fv_token token, int *spoken) {
    const fv_backpointer *backpointers = t->search.history.backpointers;
    uint16_t at = fv_token_tag(token);
    while (at != 0 && backpointers[at].label & FV_LABEL_FILLER) at = backpointers[at].previous;
    *spoken = at != 0 || t->transcript.spoken;
    return (uint32_t)t->search.frame - (at ? backpointers[at].frame : t->transcript.spoken_end);
}

static int is_convincing(const fv_transcriber *t, fv_token token) {
    fv_transcript guess;
    imagine(t, token, &guess);
    return fv_transcript_confidence(&guess) >= t->params->convincing;
}

/* Ends the utterance if the leading path has paused for long enough. */
static void look_for_end(fv_transcriber *t) {
    const fv_transcriber_params *params = t->params;
    uint32_t label;
    int spoken;
    fv_token leader = fv_search_leader(&t->search, &label);
    if (!(label & FV_LABEL_FILLER)) return;
    uint32_t wordless = frames_since_speech(t, leader, &spoken);
    uint32_t kind = spoken ? (label & FV_LABEL_PHONE) % FV_PAUSE_KINDS : FV_PAUSE_CLOSED;
    if (!spoken) {
        if (params->task != FV_MATCH) return;
        /* Without a fresh start, paths that took noise for words would wait here for ever. */
        if (!t->heard_frames && wordless >= params->patience_frames &&
            t->voice / 4 < params->voice_cost)
            start_afresh(t);
        wordless = t->heard_frames;
    }
    uint32_t pause = params->pause_frames[kind], still = FV_MIN(wordless, t->still_frames);
    if (still >= pause)
        t->ending = PAUSED;
    else if (spoken && kind == FV_PAUSE_CLOSED && still >= params->brief_frames &&
             is_convincing(t, leader))
        t->ending = HASTENED;
    else if (wordless >= pause + params->patience_frames)
        t->ending = INTERRUPTED;
    else
        return;
    t->phase = ENDING;
}

fv_cost *fv_transcriber_expect(fv_transcriber *t, const fv_rows **rows) {
    *rows = NULL;
    if (!t->lookahead.params) {
        fv_search_enter(&t->search, NULL);
        *rows = &t->search.rows;
    }
    return fv_lookahead_space(&t->lookahead);
}

/* A stop's closure fits silence better than the coarse garbage model does. Without this, a phrase
 * that starts with one would gain through any pause, and crowd out all the others. */
static void favour_quiet(const fv_transcriber_params *params, fv_score *scores) {
    fv_score *quiet = scores + params->quiet_column;
    if (quiet->emission > scores[params->any_column].emission) return;
    quiet->emission = fv_cost_of((fv_sum)quiet->emission - 2 * params->voice_cost);
}

static int search_next_frame(fv_transcriber *t) {
    fv_ahead ahead = {NULL, 0, 0};
    if (!fv_lookahead_pop(&t->lookahead, t->ended, &ahead)) return 0;
    if (t->lookahead.params) fv_search_enter(&t->search, &ahead);
    listen_for_voice(t, t->lookahead.scores);
    if (t->params->task == FV_SPOT) favour_quiet(t->params, t->lookahead.scores);
    fv_search_advance(&t->search, t->lookahead.scores,
                      t->lookahead.scores[t->params->any_column].emission);
    t->unsettled_frames++;
    if (!t->held && t->params->task != FV_SPOT) look_for_end(t);
    return 1;
}

/* Returns 0 if words must be delivered before the search can go on. */
static int settle_if_due(fv_transcriber *t) {
    if (t->unsettled_frames < t->params->settle_frames && !fv_search_cramped(&t->search)) return 1;
    t->unsettled_frames = t->params->settle_frames;
    if (!fv_search_settle(&t->search, fv_transcript_take, &t->transcript)) return 0;
    t->unsettled_frames = 0;
    if (t->params->task != FV_SPOT) return t->transcript.count <= t->transcript.capacity / 4 * 3;
    sift_detections(t, &t->transcript);
    return t->transcript.count == 0 || t->held;
}

static void choose_winner(fv_transcriber *t) {
    uint32_t label;
    int spoken;
    t->winner = fv_search_leader(&t->search, &label);
    frames_since_speech(t, t->winner, &spoken);
    /* A path of silence alone yields to the best sentence only if a voice was heard. */
    int silent = t->params->task == FV_MATCH && !t->heard_frames && !spoken;
    fv_search_find_end(&t->search, t->lookahead.scores);
    t->complete = !silent && fv_token_alive(t->search.final);
    if (t->complete) t->winner = t->search.final;
    t->phase = CLOSING;
}

static fv_status close_utterance(fv_transcriber *t) {
    if (!fv_history_settle(&t->search.history, &t->winner, 1, fv_transcript_take, &t->transcript))
        return deliver_part(t);
    deliver_utterance(t);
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

#ifdef FV_HOSTED
fv_status fv_transcriber_create(fv_transcriber **out, const fv_image *image, fv_arena *arena) {
    fv_transcriber measured, *t = FV_TAKE(arena, fv_transcriber, 1);
    FV_TRY(fv_transcriber_open(t ? t : &measured, image, arena));
    *out = t;
    return FV_OK;
}

void fv_transcriber_start_at(fv_transcriber *t, uint64_t frame) {
    t->search.frame = frame;
    start_afresh(t);
}

void fv_transcriber_log_clues(fv_transcriber *t, fv_clue_log *log) { t->transcript.log = log; }

fv_status fv_transcriber_feed(fv_transcriber *t, const void *scores, size_t frames, size_t *used) {
    size_t bytes = t->lookahead.columns * sizeof(fv_cost);
    const fv_rows *rows;
    for (*used = 0;; ++*used) {
        FV_TRY(fv_transcriber_run(t));
        if (*used == frames) return FV_OK;
        if (t->ended) return FV_ERROR_ARGUMENT;
        memcpy(fv_transcriber_expect(t, &rows), (const uint8_t *)scores + *used * bytes, bytes);
        fv_transcriber_push(t);
    }
}
#endif
