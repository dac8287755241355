/* What Python calls besides fixvox.h. Firmware has none of it. Images here are verified ones. */
#ifndef FV_HOST_H
#define FV_HOST_H

#include "base/format.h"
#include "fixvox.h"

fv_status fv_image_verify(const void *image, size_t image_bytes);
void fv_image_seal(fv_image_header *header); /* sets its checksum */
int fv_cpu_runs(fv_isa isa);

/* As fv_decoder_init, with a chosen kernel set. With no arena, it only sets `arena_bytes`. */
fv_status fv_decoder_create(fv_decoder **out, void *arena, uint64_t *arena_bytes, const void *image,
                            fv_isa isa);

/* As fv_select_task, for the first task of another image, in an arena of its own. A reset must
 * follow. With no arena, it only sets `arena_bytes`. */
fv_status fv_adopt_task(fv_decoder *d, void *arena, uint64_t *arena_bytes, const void *image);

/* As fv_nearest_intent and fv_get_entity, for any words of the current task, each by its `number`.
 * An entity gets no times and no confidence. */
const char *fv_intent_of(const fv_decoder *d, const uint32_t *words, uint32_t count);
fv_status fv_entity_of(const fv_decoder *d, const uint32_t *words, uint32_t count, uint32_t index,
                       fv_entity *out);

/* After a reset: leaves speaker adaptation out. */
void fv_skip_adaptation(fv_decoder *d);

/* From now on, of the codebooks that the network finds plausible, only those that a static graph's
 * active HMMs read are scored. A known text needs about a fifth of them. */
void fv_score_active_only(fv_decoder *d);

/* After a reset: what follows is one recording, so no pause ends a dictation or an alignment. */
void fv_hold_utterance(fv_decoder *d);

/* An analysed frame is so many values: its cepstrum, the presence of speech, and any embedding. */
size_t fv_frame_values(const fv_decoder *d);

/* After a reset: analyses all the samples, and returns how many frames it wrote, which is
 * count / frame shift + 1 at most. */
size_t fv_analyse(fv_decoder *d, const int16_t *pcm, size_t count, int16_t *frames);

/* Without a network: the same for frames that hold only their cepstra so far. */
void fv_detect_speech(fv_decoder *d, int16_t *frames, size_t count);

/* Takes the mean and the speaker from the frames that are about to be fed. Returns for how many
 * that holds; survey the rest after feeding those. */
size_t fv_survey(fv_decoder *d, const int16_t *frames, size_t count);

/* As fv_feed, for analysed frames; and for rows of scores, each followed by FV_PRESENCE_REACH plus
 * the presence of speech. */
fv_status fv_feed_frames(fv_decoder *d, const int16_t *frames, size_t count, size_t *used);
fv_status fv_feed_scores(fv_decoder *d, const fv_cost *scores, size_t count, size_t *used);

/* Before the rows that a model would score only once the audio is over. */
void fv_hold_last_frames(fv_decoder *d);

/* A link of a lattice. Nodes are numbered in order of time, with gaps. */
typedef struct {
    uint32_t source, target; /* 0 is the start, and the end comes after every exit */
    uint32_t start, end;     /* frames, modulo 2^32 */
    uint32_t label;          /* of the arc that ends at the target; 0 for the end */
    int32_t cost, language;  /* the second is part of the first */
    int32_t slack;           /* by which the best path through it loses */
} fv_link;

/* From a reset to the next: keeps the exits of the latest utterance in `memory`, which is aligned
 * as an arena is and has 256 bytes at least. */
void fv_keep_exits(fv_decoder *d, void *memory, size_t bytes);

/* The bytes that those exits need. With more than there were, there is no lattice. */
size_t fv_exit_bytes(const fv_decoder *d);

/* At an utterance's event: writes the links of the paths within `beam` of the best, the latest
 * first, and returns how many; 0 if they pass `capacity`. See fv_find_links for `misfit`. */
size_t fv_get_links(fv_decoder *d, int32_t beam, int32_t misfit, fv_link *links, size_t capacity);

/* The text of the task's word by its number; NULL past the last. */
const char *fv_vocabulary_word(const fv_decoder *d, uint32_t word);

#endif
