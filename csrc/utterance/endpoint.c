#include "utterance/endpoint.h"

fv_status fv_endpointer_open(fv_endpointer *e, const fv_image *task) {
    const uint16_t *lead = FV_ARRAY(task, "tlea", uint16_t, 1);
    e->lead_frames = lead ? *lead : 0;
    e->rules = FV_LIST(task, "tend", fv_endpoint_rule, &e->rule_count);
    return e->rules ? FV_OK : FV_ERROR_IMAGE;
}

void fv_endpointer_begin(fv_endpointer *e) {
    e->heard_frames = e->quiet_frames = 0;
    e->ending = FV_ENDED_BY_PAUSE;
    e->needed = 0;
}

void fv_endpointer_listen(fv_endpointer *e, int presence) {
    e->fading = (uint8_t)(presence < e->presence ? e->fading + 1 : 0);
    if (presence < 0) e->fading = FV_FADING_FRAMES;
    e->presence = (int8_t)presence;
    e->quiet_frames = presence > 0 ? 0 : FV_MIN(e->quiet_frames + 1, UINT16_MAX);
    if (e->heard_frames || !e->quiet_frames)
        e->heard_frames = FV_MIN(e->heard_frames + 1, UINT16_MAX);
}

/* With slots, the same words can lie on several paths, of which only some may end, or go on. */
static uint32_t among_rivals(const fv_search *search, uint32_t kind) {
    const fv_rows *rows = &search->rows;
    fv_sum limit =
        search->best.key + (fv_sum)(kind == FV_PAUSE_CLOSED ? FV_RIVAL_COST : FV_TWIN_COST);
    for (uint32_t row = 0; row < rows->count; row++) {
        if (rows->keys[row] > limit) continue;
        uint32_t label = search->graph.arcs[rows->arcs[row]].label;
        if (label & FV_LABEL_FILLER && !(label & FV_LABEL_NOISE) &&
            (label & FV_LABEL_PAUSE) != kind)
            return FV_PAUSE_OPEN;
    }
    return kind;
}

fv_leading_pause fv_find_pause(const fv_search *search, const fv_transcript *transcript) {
    const fv_backpointer *path = search->history.backpointers;
    uint32_t label;
    fv_token leader = fv_search_leader(search, &label);
    uint16_t at = fv_token_tag(leader);
    while (at != 0 && path[at].label & FV_LABEL_FILLER) at = path[at].previous;
    uint32_t frames = (uint32_t)search->frame - (at ? path[at].frame : transcript->spoken_end);
    uint32_t kind = label & FV_LABEL_FILLER ? label & FV_LABEL_PAUSE : 0;
    if (!at && !transcript->spoken)
        kind = FV_PAUSE_BEFORE;
    else if (label & FV_LABEL_NOISE && kind == FV_PAUSE_CLOSED)
        kind = FV_PAUSE_OPEN; /* the sound goes on, and may yet discredit the sentence */
    else if (FV_HAS_ENTITIES && transcript->vocabulary->slots && kind != FV_PAUSE_OPEN)
        kind = among_rivals(search, kind);
    return FV_VALUE(fv_leading_pause, leader, frames, (uint8_t)kind,
                    (label & FV_LABEL_FILLER) != 0);
}

static uint16_t confidence_of(fv_token token, const fv_search *search,
                              const fv_transcript *transcript) {
    fv_transcript hypothesis;
    fv_transcript_trace_back(transcript, &search->history, token, &hypothesis);
    return fv_transcript_confidence(&hypothesis);
}

int fv_is_endpoint(fv_endpointer *e, fv_leading_pause pause, const fv_search *search,
                   const fv_transcript *transcript) {
    uint32_t wordless = pause.kind == FV_PAUSE_BEFORE ? e->heard_frames : pause.frames;
    uint32_t quiet = FV_MIN(wordless, e->quiet_frames);
    /* Silence can stand for a weak sound. Where that could be more of a slot's value, only the VAD
     * can tell of a brief pause. */
    int has_values = FV_HAS_ENTITIES && transcript->vocabulary->slots && e->lead_frames;
    uint32_t brief = e->fading >= FV_FADING_FRAMES ? wordless + e->lead_frames
                     : has_values                  ? 0
                                                   : wordless;
    for (const fv_endpoint_rule *rule = e->rules; rule < e->rules + e->rule_count; rule++) {
        if (rule->pause != pause.kind || quiet < rule->quiet_frames ||
            (rule->ending == FV_ENDED_EARLY ? brief : wordless) < rule->wordless_frames)
            continue;
        if (rule->confidence && confidence_of(pause.leader, search, transcript) < rule->confidence)
            continue;
        e->ending = rule->ending;
        e->needed = rule->next_confidence;
        return 1;
    }
    return 0;
}
