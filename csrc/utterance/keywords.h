/* What spotting adds: no utterance ends, and each detection stands alone. */
#ifndef FV_KEYWORDS_H
#define FV_KEYWORDS_H

#include "kernels/search_kernels.h"
#include "utterance/transcript.h"

/* Before each frame is searched. `garbage` has the scores of any sound, and of quiet. */
void fv_keywords_favour_quiet(fv_score *garbage, uint16_t bonus);

/* Drops the detections below their own threshold, or else this one, and returns the highest
 * confidence of the rest. */
uint16_t fv_keywords_sift(fv_transcript *transcript, uint32_t threshold);

#endif
