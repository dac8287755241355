#include "api/listener.h"

#include "base/place.h"

/* Makes a call, if both the build and the image have a network. */
#ifdef FV_OMIT_NETWORK
#define IF_NETWORK(l, call) ((void)0)
#else
#define IF_NETWORK(l, call) (FV_HAS_NETWORK(l) ? (call) : (void)0)
#endif

FV_RARE static fv_status open_front(fv_listener *l, const fv_image *model, fv_arena *arena) {
    l->network.params = FV_ARRAY(model, "epar", fv_network_params, 1);
    if (FV_HAS_NETWORK(l) != (l->network.params != NULL)) return FV_ERROR_UNSUPPORTED;
#ifndef FV_OMIT_NETWORK
    if (FV_HAS_NETWORK(l)) {
        FV_TRY(fv_frontend_open_for_network(&l->frontend, model, arena));
        return fv_network_open(&l->network, model, arena, l->frontend.parameters->filters);
    }
#endif
    return fv_frontend_open(&l->frontend, model, arena);
}

FV_RARE fv_status fv_listener_open_analysis(fv_listener *l, const fv_image *model,
                                            fv_arena *arena) {
    FV_TRY(open_front(l, model, arena));
    FV_TRY(fv_features_open(&l->features, model, arena));
    FV_REQUIRE(l->frontend.cepstra == l->features.cepstra);
    l->cepstrum = FV_TAKE(arena, int16_t, l->frontend.cepstra);
    l->standby.params = FV_ARRAY(model, "fsby", fv_standby_params, 1);
    l->shares_scores = FV_HAS_NETWORK(l) || FV_ARRAY(model, "vsub", uint8_t, 1);
    return FV_OK;
}

FV_RARE fv_status fv_listener_open(fv_listener *l, const fv_image *model, fv_arena *arena) {
    FV_TRY(fv_listener_open_analysis(l, model, arena));
    FV_TRY(fv_scorer_open(&l->scorer, model, arena));
    FV_TRY(fv_gate_open(&l->gate, model, l->scorer.columns));
    FV_REQUIRE(l->features.dimensions == l->scorer.dimensions);
    l->feature = FV_TAKE(arena, int16_t, l->features.dimensions);
    l->wanted = FV_TAKE(arena, uint8_t, l->scorer.codebooks);
#ifdef FV_HOSTED
    l->active_only = 0;
#endif
#ifndef FV_OMIT_NETWORK
    if (!FV_HAS_NETWORK(l)) return FV_OK;
    FV_TRY(fv_hybrid_open(&l->hybrid, &l->network, model, arena, l->scorer.column_codebooks,
                          l->scorer.columns));
    /* The oldest frame that waits may be the last of its step. */
    l->ring_frames =
        (uint16_t)(fv_padded(l->features.parameters->delay, FV_STEP_FRAMES) + FV_STEP_FRAMES);
    l->embeddings =
        FV_TAKE(arena, uint8_t, l->ring_frames / FV_STEP_FRAMES * l->network.params->width);
#endif
    return FV_OK;
}

FV_RARE void fv_listener_reset(fv_listener *l) {
    fv_frontend_reset(&l->frontend);
    IF_NETWORK(l, fv_network_reset(&l->network));
    fv_features_reset(&l->features);
    if (l->scorer.params) fv_scorer_reset(&l->scorer);
    l->step_scores = NULL;
    l->pushed = l->popped = l->analysed = l->flushed = 0;
    l->skipped = l->within_step = l->quiet = 0;
    fv_standby_reset(&l->standby);
}

/* If the first frame of a step was skipped, the second stands for both. */
static void take_analysed(fv_listener *l, int frames) {
    l->analysed = (uint8_t)(frames + l->skipped);
    l->skipped = 0;
    for (unsigned i = 0; i < l->analysed; i++)
        IF_NETWORK(l, fv_network_push(&l->network, l->frontend.logspec));
}

/* Standby starts with a step. Frames that wait in the network are background by then, and stay. */
static int stands_by(fv_listener *l) {
    const fv_frontend *f = &l->frontend;
    unsigned shift = f->parameters->frame_shift;
    int may = l->quiet && (l->skipped || !l->within_step);
    /* A network's running mean must be back at the background before it stops. The energy VAD has
     * none, and needs standby to tell it soon that a new level is only noise. */
    uint8_t hold = FV_HAS_NETWORK(l) ? FV_STANDBY_HOLD_FRAMES : 0;
    l->within_step ^= 1;
    return l->standby.params &&
           fv_standby_is_calm(&l->standby, f->samples + 1 + f->held - shift, shift, hold) && may;
}

size_t fv_listener_hear(fv_listener *l, const int16_t *pcm, size_t count) {
    size_t used = fv_frontend_fill(&l->frontend, pcm, count);
    if (fv_frontend_lacks(&l->frontend)) return used;
    int idle = stands_by(l), subsampled = l->shares_scores && !FV_HAS_NETWORK(l);
    if (idle || (subsampled && l->within_step)) {
        l->skipped++;
        /* Its running mean is now the background's, which the next sound must not sweep away. */
        IF_NETWORK(l, (void)(l->network.steps = l->network.params->mean_steps));
    } else {
        fv_frontend_analyse(&l->frontend, l->cepstrum);
        take_analysed(l, 1);
    }
    fv_frontend_advance(&l->frontend);
    return used;
}

FV_RARE void fv_listener_flush(fv_listener *l) {
    take_analysed(l, fv_frontend_flush(&l->frontend, l->cepstrum));
    l->flushed = l->network.ended = 1;
}

static int next_analysed(fv_listener *l, fv_frame *frame) {
#ifndef FV_OMIT_NETWORK
    if (FV_HAS_NETWORK(l)) {
        frame->embedding = fv_network_pop(&l->network, l->frontend.logspec, &frame->presence);
        if (frame->embedding) fv_frontend_mfcc(&l->frontend, l->cepstrum);
        return frame->embedding != NULL;
    }
#endif
    if (!l->analysed) return 0;
    l->analysed--;
    frame->embedding = NULL;
    frame->presence = fv_features_detect(&l->features, l->cepstrum);
    return 1;
}

int fv_listener_analyse(fv_listener *l, fv_frame *frame) {
    frame->cepstrum = l->cepstrum;
    if (l->skipped && !l->within_step) { /* the last frame again, at which the gate shuts */
        l->skipped--;
        frame->embedding = l->last_embedding;
        frame->presence = -FV_PRESENCE_REACH;
        return 1;
    }
    if (!next_analysed(l, frame)) return 0;
    l->last_embedding = frame->embedding;
    l->quiet = frame->presence < 0;
    return 1;
}

/* Of the step of a frame, which then moves on. */
static uint8_t *next_embedding(const fv_listener *l, uint16_t *frame) {
    uint8_t *embedding = l->embeddings + *frame / FV_STEP_FRAMES * l->network.params->width;
    *frame = (uint16_t)(*frame + 1 == l->ring_frames ? 0 : *frame + 1);
    return embedding;
}

void fv_listener_push(fv_listener *l, const fv_frame *frame) {
    fv_features_push(&l->features, frame->cepstrum, frame->presence);
    if (FV_HAS_NETWORK(l))
        memcpy(next_embedding(l, &l->pushed), frame->embedding, l->network.params->width);
}

static void mark_codebooks_of(fv_listener *l, const fv_rows *rows, uint8_t mark) {
    uint32_t last = fv_emitting_states(rows);
    for (uint32_t row = 0; row < rows->count; row++)
        for (uint32_t lane = 1; lane <= last; lane++) {
            uint32_t column = rows->states[row * rows->lanes + lane].column;
            l->wanted[fv_scorer_codebook_of(&l->scorer, column)] |= mark;
        }
}

/* Keeps those of the plausible codebooks that the rows read. An HMM that enters in a step's second
 * frame may so go unscored for that frame, as an implausible one does. */
static void narrow_to_rows(fv_listener *l, const fv_rows *rows) {
#ifdef FV_HOSTED
    if (!FV_HAS_NETWORK(l) || !l->active_only || !rows) return;
    mark_codebooks_of(l, rows, 2);
    for (uint32_t book = 0; book < l->scorer.codebooks; book++)
        l->wanted[book] = l->wanted[book] == 3;
#else
    (void)l, (void)rows;
#endif
}

void fv_listener_score_frame(fv_listener *l, const fv_rows *rows, const fv_frame *frame, int second,
                             uint16_t *scores) {
    if (l->shares_scores) {
        const uint16_t *same = second ? l->step_scores : NULL;
        l->step_scores = scores;
        if (same && same != scores) memcpy(scores, same, l->scorer.columns * sizeof *scores);
        if (same) return;
        if (!FV_HAS_NETWORK(l)) rows = NULL; /* the second frame will have others */
    }
    if (!fv_gate_is_shut(&l->gate, frame->presence)) {
        memset(l->wanted, !FV_HAS_NETWORK(l) && !rows, l->scorer.codebooks);
        if (!FV_HAS_NETWORK(l) && rows) mark_codebooks_of(l, rows, 1);
        IF_NETWORK(l, fv_hybrid_choose(&l->hybrid, frame->embedding, l->wanted));
        narrow_to_rows(l, rows);
        if (!frame->cepstrum) fv_features_compute(&l->features, l->feature);
        fv_scorer_run(&l->scorer, frame->cepstrum ? frame->cepstrum : l->feature, l->wanted,
                      scores);
        IF_NETWORK(l, fv_hybrid_mix(&l->hybrid, l->wanted, scores));
    }
    fv_gate_apply(&l->gate, frame->presence, scores);
}

const uint8_t *fv_listener_score(fv_listener *l, const fv_rows *rows, int presence,
                                 uint16_t *scores) {
    int second = l->popped % FV_STEP_FRAMES;
    if (!FV_HAS_NETWORK(l)) l->popped = !second;
    fv_frame frame = {NULL, FV_HAS_NETWORK(l) ? next_embedding(l, &l->popped) : NULL,
                      (int8_t)presence};
    fv_listener_score_frame(l, rows, &frame, second, scores);
    return frame.embedding;
}
