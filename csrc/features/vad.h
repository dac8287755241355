/* Voice activity detection. The presence of speech in each frame comes from the network or, in a
 * model without one, from the energy detector here. All that follows sees only that presence. */
#ifndef FV_VAD_H
#define FV_VAD_H

#include "base/arena.h"
#include "base/image.h"

typedef struct {
    const fv_vad_parameters *parameters;
    int8_t *waiting;              /* the frames between a push and its pop, the newest first */
    int32_t level, floor, anchor; /* of C0, with more fraction bits */
    uint16_t capacity;
    uint16_t steady; /* frames since the level left its anchor; 0 before the first */
    int8_t last;     /* that was popped */
    uint8_t unmuting;
} fv_vad;

fv_status fv_vad_open(fv_vad *v, const fv_image *model, fv_arena *arena, unsigned delay);
void fv_vad_reset(fv_vad *v);

/* The energy detector. It gives 0 while it cannot tell. */
int8_t fv_vad_by_energy(fv_vad *v, int16_t c0);

void fv_vad_push(fv_vad *v, int8_t presence);

/* Of the frame with `later` pushed after it, widened to spare the weak edges of words. */
int8_t fv_vad_pop(fv_vad *v, unsigned later);

#endif
