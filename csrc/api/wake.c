/* Wake, then command. The phrases are spotted all the time, and the task runs only while awake. */
#include "api/decoder.h"

#ifndef FV_OMIT_WAKE
enum { ASLEEP, AWAKE, ANSWERED /* sleeps once its result is read */ };

/* A phrase is known to have ended only some frames later, so the task is given those again. */
struct fv_waker {
    fv_transcriber spotter;
    fv_word word;      /* that woke it; its text is NULL if none did */
    uint8_t *steps;    /* a ring: the embedding and the feature of each */
    int8_t *presences; /* and of each frame */
    uint64_t heeded;   /* the end of the last phrase, which the spotter may still show */
    uint32_t deadline; /* frames, modulo 2^32 */
    uint16_t behind;   /* frames that the task has yet to be given */
    uint8_t state;
};

enum { WAKER_BYTES = 728 + FV_WIDENING / 2 };
typedef char waker_fits[sizeof(fv_waker) <= WAKER_BYTES ? 1 : -1];

/* Frames that share a feature, and so their scores, as a shift. */
static unsigned step_shift(const fv_decoder *d) { return d->listener.shares_scores; }

static uint32_t feature_bytes(const fv_decoder *d) { return 2 * d->listener.features.dimensions; }

static uint32_t embedding_bytes(const fv_decoder *d) {
    return FV_HAS_NETWORK(&d->listener) ? d->listener.network.params->width : 0;
}

static uint32_t step_bytes(const fv_decoder *d) {
    return fv_padded(embedding_bytes(d) + feature_bytes(d), 8);
}

static uint32_t place_of(const fv_decoder *d, uint64_t frame) {
    return (uint32_t)frame & (d->wake->recall_frames - 1u);
}

static uint8_t *step_at(const fv_decoder *d, uint32_t place) {
    return d->waker->steps + (place >> step_shift(d)) * step_bytes(d);
}

FV_RARE fv_status fv_waker_open(fv_decoder *d, const fv_image *phrases, fv_arena *arena) {
    uint32_t frames = d->wake->recall_frames;
    FV_REQUIRE(frames >= 2 * FV_STEP_FRAMES && !(frames & (frames - 1)));
    fv_waker *w = d->waker = (fv_waker *)fv_arena_take(arena, WAKER_BYTES, 1);
    uint8_t *steps = FV_TAKE(arena, uint8_t, (frames >> step_shift(d)) * step_bytes(d));
    int8_t *presences = FV_TAKE(arena, int8_t, frames);
    fv_transcriber *spotter = w ? &w->spotter : &d->transcriber; /* which only measures */
    FV_TRY(fv_transcriber_open(spotter, phrases, arena));
    FV_REQUIRE(spotter->params->mode == FV_SPOT && !spotter->lookahead.params);
    FV_REQUIRE(spotter->lookahead.columns == d->listener.scorer.columns);
    if (w) w->steps = steps, w->presences = presences;
    return FV_OK;
}

static void fall_asleep(fv_decoder *d) {
    d->waker->state = ASLEEP;
    d->waker->behind = 0;
    d->waker->word.text = NULL;
    memset(&d->transcriber.result, 0, sizeof d->transcriber.result);
}

FV_RARE void fv_waker_reset(fv_decoder *d) {
    fv_transcriber_reset(&d->waker->spotter, 0);
    fv_transcriber_hold(&d->waker->spotter); /* so a phrase stays in the transcript */
    d->waker->heeded = 0;
    fall_asleep(d);
}

/* The task starts that many frames ago, or from the earliest that is kept. */
FV_RARE static void wake_up(fv_decoder *d, uint32_t ago) {
    fv_waker *w = d->waker;
    uint32_t threshold = d->transcriber.threshold;
    w->behind = (uint16_t)FV_MIN(ago, d->wake->recall_frames - (uint32_t)FV_STEP_FRAMES);
    fv_transcriber_reset(&d->transcriber, w->spotter.search.frame - w->behind);
    d->transcriber.threshold = threshold;
    d->listener.step_scores = NULL; /* resets have cleared them */
    w->state = AWAKE;
    w->deadline = (uint32_t)d->transcriber.search.frame + d->wake->timeout_frames;
}

uint16_t *fv_waker_expect(fv_decoder *d, const fv_rows **rows) {
    uint16_t *scores = fv_transcriber_expect(&d->waker->spotter, rows);
    if (d->waker->state == ASLEEP) return scores;
    scores = fv_transcriber_expect(&d->transcriber, rows);
    *rows = NULL; /* as both read them */
    return scores;
}

void fv_waker_push(fv_decoder *d, const uint16_t *scores, const uint8_t *embedding,
                   int8_t presence) {
    fv_waker *w = d->waker;
    fv_lookahead *spotted = &w->spotter.lookahead;
    uint32_t place = place_of(d, w->spotter.search.frame);
    if (w->state != ASLEEP) {
        memcpy(fv_lookahead_space(spotted), scores, spotted->columns * sizeof *scores);
        fv_lookahead_push(&d->transcriber.lookahead, presence);
    }
    fv_lookahead_push(spotted, presence);
    w->presences[place] = presence;
    if (place & step_shift(d)) return;
    if (embedding) memcpy(step_at(d, place), embedding, embedding_bytes(d));
    memcpy(step_at(d, place) + embedding_bytes(d), d->listener.feature, feature_bytes(d));
}

/* Scores the next of the frames that the task is behind by. */
static void recall_frame(fv_decoder *d) {
    const fv_rows *rows;
    fv_waker *w = d->waker;
    uint32_t place = place_of(d, w->spotter.search.frame - w->behind--),
             second = place & step_shift(d);
    const uint8_t *step = step_at(d, place);
    fv_frame frame = {(const int16_t *)(const void *)(step + embedding_bytes(d)), step,
                      w->presences[place - second]};
    uint16_t *scores = fv_transcriber_expect(&d->transcriber, &rows);
    fv_listener_score_frame(&d->listener, rows, &frame, second != 0, scores);
    fv_lookahead_push(&d->transcriber.lookahead, w->presences[place]);
}

/* A phrase after a command's first word is a part of that command. One before it is said again. */
FV_RARE static int command_precedes(fv_transcriber *t, const fv_item *phrase) {
    if (t->delivered) return t->result.continues;
    fv_transcriber_partial(t);
    uint32_t words = t->result.words;
    memset(&t->result, 0, sizeof t->result);
    return words && (int32_t)(phrase->start + FV_WAKE_SLACK_FRAMES - t->transcript.items->end) >= 0;
}

/* Returns 0 once the spotter has nothing more to do. */
static int spot(fv_decoder *d) {
    fv_waker *w = d->waker;
    fv_transcriber *spotter = &w->spotter;
    int full = fv_transcriber_run(spotter) == FV_EVENT;
    if (!full && spotter->unsettled_frames) return 0;
    if (!full) fv_transcriber_partial(spotter);
    if (!spotter->result.words) return full;
    fv_item phrase = spotter->transcript.items[spotter->result.words - 1];
    uint64_t now = spotter->search.frame, start = now - (uint32_t)((uint32_t)now - phrase.start);
    uint32_t ago = (uint32_t)now - phrase.end;
    if (!full && ago < d->wake->decide_frames) return 0;
    spotter->transcript.count = 0;
    /* A phrase that is no longer than the slack would otherwise be heeded again, without end. */
    int heeded = start + FV_WAKE_SLACK_FRAMES < w->heeded || now - ago <= w->heeded;
    if (!phrase.word || heeded) return full;
    w->heeded = now - ago;
    if (w->state != ASLEEP && command_precedes(&d->transcriber, &phrase)) return full;
    wake_up(d, ago);
    w->word =
        FV_VALUE(fv_word, start, w->heeded, fv_spelling(&spotter->vocabulary, phrase.word - 1),
                 phrase.confidence, 0, phrase.word - 1);
    return full;
}

fv_status fv_waker_run(fv_decoder *d) {
    fv_transcriber *t = &d->transcriber;
    fv_waker *w = d->waker;
    if (w->state == ANSWERED) fall_asleep(d);
    while (spot(d)) continue;
    if (w->state == ASLEEP) return FV_OK;
    fv_status status = fv_transcriber_run(t);
    for (; status == FV_OK && w->behind; status = fv_transcriber_run(t)) recall_frame(d);
    int late = (int32_t)((uint32_t)t->search.frame - w->deadline) >= 0;
    if (status == FV_EVENT) {
        if (!t->result.continues && (late || (t->result.words && !t->result.rejected)))
            w->state = ANSWERED;
    } else if (late && !t->ended) {
        fv_leading_pause pause = fv_find_pause(&t->search, &t->transcript);
        if (pause.pausing && pause.kind == FV_PAUSE_BEFORE) fall_asleep(d);
    }
    return status;
}

int fv_is_awake(const fv_decoder *d) { return d && (!d->wake || d->waker->state != ASLEEP); }

FV_RARE void fv_wake(fv_decoder *d) {
    if (!d || !d->wake) return;
    if (d->waker->state == ASLEEP) wake_up(d, 0);
    d->waker->state = AWAKE;
    d->waker->deadline = (uint32_t)d->waker->spotter.search.frame + d->wake->timeout_frames;
}

FV_RARE fv_status fv_get_wake_word(const fv_decoder *d, fv_word *out) {
    if (!d || !out || !d->wake || !d->waker->word.text) return FV_ERROR_ARGUMENT;
    *out = d->waker->word;
    return FV_OK;
}
#else
int fv_is_awake(const fv_decoder *d) { return d != NULL; }

void fv_wake(fv_decoder *d) { (void)d; }

fv_status fv_get_wake_word(const fv_decoder *d, fv_word *out) {
    (void)d, (void)out;
    return FV_ERROR_ARGUMENT;
}
#endif
