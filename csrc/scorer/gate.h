/* Lets the presence of speech weigh silence against every other sound. Without it, among thousands
 * of senones one fits any noise a little better than silence does, and in time pays for a word. */
#ifndef FV_GATE_H
#define FV_GATE_H

#include "base/image.h"

typedef struct {
    const fv_gate_step *steps; /* by presence, which may be negative */
    const uint16_t *silent_columns;
    uint32_t silent_count, columns;
} fv_gate;

fv_status fv_gate_open(fv_gate *gate, const fv_image *model, uint32_t columns);

/* If it is, the scores need not be computed. */
static inline int fv_gate_is_shut(const fv_gate *gate, int presence) {
    return gate->steps[presence].silence == 0;
}

/* The garbage model's two columns come last: any sound, then quiet. */
void fv_gate_apply(const fv_gate *gate, int presence, uint16_t *scores);

#endif
