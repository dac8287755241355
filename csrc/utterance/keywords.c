#include "utterance/keywords.h"

void fv_keywords_fade(fv_transcript *transcript, uint64_t frame) {
    if (frame % FV_VOICE_FRAMES == 0)
        transcript->voice = transcript->voice * (FV_VOICE_FADING - 1) / FV_VOICE_FADING;
}

/* A stop's closure fits silence better than the coarse garbage model does. Without this, a phrase
 * that starts with one would gain through any pause, and crowd out all the others. */
void fv_keywords_favour_quiet(const fv_transcriber_params *params, fv_score *scores) {
    fv_score *quiet = scores + params->quiet_column;
    if (quiet->emission > scores[params->any_column].emission) return;
    quiet->emission = fv_cost_of((fv_sum)quiet->emission - 2 * params->voice_cost);
}

uint16_t fv_keywords_sift(fv_transcript *transcript, uint32_t threshold) {
    uint32_t kept = 0;
    uint16_t highest = 0;
    for (uint32_t i = 0; i < transcript->count; i++) {
        if (transcript->items[i].confidence < threshold) continue;
        highest = FV_MAX(highest, transcript->items[i].confidence);
        transcript->items[kept++] = transcript->items[i];
    }
    transcript->count = kept;
    return highest;
}
