#include "utterance/keywords.h"

/* A stop's closure fits silence better than the coarse garbage model does. Without this, a phrase
 * that starts with one would gain through any short pause, and crowd out all the others. */
void fv_keywords_favour_quiet(fv_score *garbage, uint16_t bonus) {
    if (garbage[1].emission <= garbage[0].emission)
        garbage[1].emission = fv_cost_of((fv_sum)garbage[1].emission - bonus);
}

uint16_t fv_keywords_sift(fv_transcript *transcript, uint32_t threshold) {
    const uint16_t *own = transcript->vocabulary->thresholds;
    uint32_t kept = 0;
    uint16_t highest = 0;
    for (uint32_t i = 0; i < transcript->count; i++) {
        uint32_t word = transcript->items[i].word;
        uint32_t least =
            own && word && own[word - 1] != FV_NO_THRESHOLD ? own[word - 1] : threshold;
        if (transcript->items[i].confidence < least) continue;
        highest = FV_MAX(highest, transcript->items[i].confidence);
        transcript->items[kept++] = transcript->items[i];
    }
    transcript->count = kept;
    return highest;
}
