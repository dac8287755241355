/* Wake, then command: the decoder changes task by itself, and loses no frame in doing so. */
#include "api/decoder.h"

#ifndef FV_OMIT_WAKE
/* Frames that share a feature, and so their scores, as a shift. */
static unsigned step_shift(const fv_decoder *d) {
    (void)d; /* where the build has one path, and the answer is a constant */
    return FV_HAS_NETWORK(&d->listener) ? 1 : 0;
}

static uint32_t feature_bytes(const fv_decoder *d) { return 2 * d->listener.features.dimensions; }

static uint32_t embedding_bytes(const fv_decoder *d) {
    return FV_HAS_NETWORK(&d->listener) ? d->listener.network.params->width : 0;
}

static uint32_t step_bytes(const fv_decoder *d) {
    return fv_padded(embedding_bytes(d) + feature_bytes(d), 8);
}

static uint32_t place_of(const fv_decoder *d, uint64_t frame) {
    return (uint32_t)frame & (d->waker.params->recall_frames - 1u);
}

static uint8_t *step_at(const fv_decoder *d, uint32_t place) {
    return d->waker.steps + (place >> step_shift(d)) * step_bytes(d);
}

FV_RARE fv_status fv_waker_open(fv_decoder *d, fv_arena *arena) {
    uint32_t frames = d->waker.params->recall_frames;
    FV_REQUIRE(frames >= 2 * FV_STEP_FRAMES && !(frames & (frames - 1)));
    d->waker.steps = FV_TAKE(arena, uint8_t, (frames >> step_shift(d)) * step_bytes(d));
    d->waker.presences = FV_TAKE(arena, int8_t, frames);
    return FV_OK;
}

void fv_waker_keep(fv_decoder *d, const uint8_t *embedding, int8_t presence) {
    uint32_t place = place_of(d, fv_decoder_now(d) - 1);
    d->waker.presences[place] = presence;
    if (place & step_shift(d)) return;
    if (embedding) memcpy(step_at(d, place), embedding, embedding_bytes(d));
    memcpy(step_at(d, place) + embedding_bytes(d), d->listener.feature, feature_bytes(d));
}

void fv_waker_recall(fv_decoder *d) {
    const fv_rows *rows;
    uint32_t place = place_of(d, fv_decoder_now(d) - d->waker.behind),
             second = place & step_shift(d);
    const uint8_t *step = step_at(d, place);
    fv_frame frame = {(const int16_t *)(const void *)(step + embedding_bytes(d)), step,
                      d->waker.presences[place - second]};
    uint16_t *scores = fv_transcriber_expect(&d->transcriber, &rows);
    fv_listener_score_frame(&d->listener, rows, &frame, second != 0, scores);
    fv_lookahead_push(&d->transcriber.lookahead, d->waker.presences[place]);
    d->waker.behind--;
}

/* From that frame on, or from the earliest that is kept. */
FV_RARE static void go_back(fv_decoder *d, const fv_image *task, uint64_t frame) {
    uint64_t now = fv_decoder_now(d);
    uint32_t most = d->waker.params->recall_frames - (uint32_t)FV_STEP_FRAMES;
    d->waker.behind = (uint16_t)FV_MIN(now - frame, most);
    fv_decoder_enter(d, task, now - d->waker.behind);
}

FV_RARE void fv_waker_sleep(fv_decoder *d, uint64_t frame) {
    fv_image phrases;
    fv_decoder_find_task(d, d->tasks, &phrases);
    go_back(d, &phrases, frame);
    fv_transcriber_hold(&d->transcriber); /* so a phrase stays in the transcript */
    d->waker.state = FV_ASLEEP;
    d->waker.word.text = NULL;
}

FV_RARE static void wake_up(fv_decoder *d, uint64_t frame) {
    go_back(d, &d->task, frame);
    d->waker.state = FV_AWAKE;
    d->waker.deadline = (uint32_t)frame + d->waker.params->timeout_frames;
    if (d->waker.threshold != UINT32_MAX) d->transcriber.threshold = d->waker.threshold;
}

static void listen_for_phrase(fv_decoder *d) {
    fv_transcriber *t = &d->transcriber;
    fv_word word;
    int settled = fv_transcriber_run(t) == FV_EVENT;
    if (!settled && t->unsettled_frames) return;
    if (!settled) fv_transcriber_partial(t);
    int found = fv_get_word(d, 0, &word) == FV_OK;
    memset(&t->result, 0, sizeof t->result);
    if (!found || !(settled || t->search.frame - word.end >= d->waker.params->decide_frames))
        return;
    wake_up(d, word.end);
    d->waker.word = word;
}

fv_status fv_waker_run(fv_decoder *d) {
    fv_transcriber *t = &d->transcriber;
    fv_waker *w = &d->waker;
    uint64_t searched = t->search.frame;
    if (w->state == FV_ANSWERED)
        fv_waker_sleep(d, searched - (uint32_t)((uint32_t)searched - t->transcript.spoken_end));
    while (w->state == FV_ASLEEP) {
        listen_for_phrase(d);
        if (!t->delivered) return FV_OK;
    }
    fv_status status = fv_transcriber_run(t);
    int late = (int32_t)((uint32_t)t->search.frame - w->deadline) >= 0;
    if (status == FV_EVENT) {
        if (!t->result.continues && (late || (t->result.words && !t->result.rejected)))
            w->state = FV_ANSWERED;
    } else if (late && !t->ended) {
        fv_leading_pause pause = fv_find_pause(&t->search, &t->transcript);
        if (pause.pausing && pause.kind == FV_PAUSE_BEFORE) fv_waker_sleep(d, 0);
    }
    return status;
}
#endif

int fv_is_awake(const fv_decoder *d) { return d && !FV_SLEEPS(d); }

FV_RARE void fv_wake(fv_decoder *d) {
#ifndef FV_OMIT_WAKE
    if (!d || !FV_WAKES(d)) return;
    uint64_t now = fv_decoder_now(d) - d->waker.behind;
    if (d->waker.state == FV_ASLEEP) wake_up(d, now);
    d->waker.state = FV_AWAKE;
    d->waker.deadline = (uint32_t)now + d->waker.params->timeout_frames;
#else
    (void)d;
#endif
}

FV_RARE fv_status fv_get_wake_word(const fv_decoder *d, fv_word *out) {
    if (!d || !out || !FV_WAKES(d) || !d->waker.word.text) return FV_ERROR_ARGUMENT;
    *out = d->waker.word;
    return FV_OK;
}
