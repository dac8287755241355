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
    e->fading = presence < e->presence || presence < 0;
    e->presence = (int8_t)presence;
    e->quiet_frames = presence > 0 ? 0 : FV_MIN(e->quiet_frames + 1, UINT16_MAX);
    if (e->heard_frames || !e->quiet_frames)
        e->heard_frames = FV_MIN(e->heard_frames + 1, UINT16_MAX);
}

fv_leading_pause fv_find_pause(const fv_search *search, const fv_transcript *transcript) {
    const fv_backpointer *path = search->history.backpointers;
    uint32_t label;
    fv_token leader = fv_search_leader(search, &label);
    uint16_t at = fv_token_tag(leader);
    while (at != 0 && path[at].label & FV_LABEL_FILLER) at = path[at].previous;
    uint32_t frames = (uint32_t)search->frame - (at ? path[at].frame : transcript->spoken_end);
    uint32_t kind = label & FV_LABEL_FILLER ? label & FV_LABEL_PHONE : 0;
    if (!at && !transcript->spoken) kind = FV_PAUSE_BEFORE;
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
    if (wordless && e->fading && pause.kind == FV_PAUSE_CLOSED) wordless += e->lead_frames;
    for (const fv_endpoint_rule *rule = e->rules; rule < e->rules + e->rule_count; rule++) {
        if (rule->pause != pause.kind || quiet < rule->quiet_frames ||
            wordless < rule->wordless_frames)
            continue;
        if (rule->confidence && confidence_of(pause.leader, search, transcript) < rule->confidence)
            continue;
        e->ending = rule->ending;
        e->needed = rule->next_confidence;
        return 1;
    }
    return 0;
}
