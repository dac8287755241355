/* Frames of scores in, results out: one task at work. */
#ifndef FV_TRANSCRIBER_H
#define FV_TRANSCRIBER_H

#include "utterance/transcriber_state.h"

fv_status fv_transcriber_open(fv_transcriber *t, const fv_image *task, fv_arena *arena);

/* As if new, except that so many frames have gone by. */
void fv_transcriber_reset(fv_transcriber *t, uint64_t frame);

/* Works through the frames pushed so far. FV_EVENT: a result is ready, so call again. */
fv_status fv_transcriber_run(fv_transcriber *t);

/* After a run that gave FV_OK: where the next frame's scores go. If `rows` is set, only the
 * columns of those HMMs and of the garbage model are needed. Then push the frame to `lookahead`,
 * and run. */
fv_cost *fv_transcriber_expect(fv_transcriber *t, const fv_rows **rows);

/* The audio is over: what the frames still to come hold belongs to the last result. */
static inline void fv_transcriber_hold(fv_transcriber *t) { t->held = 1; }

fv_status fv_transcriber_finish(fv_transcriber *t);
void fv_transcriber_partial(fv_transcriber *t);

#endif
