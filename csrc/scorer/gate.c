#include "scorer/gate.h"

#include "base/fixed.h"
#include "kernels/vectorising.h"

fv_status fv_gate_open(fv_gate *gate, const fv_image *model, uint32_t columns) {
    const fv_gate_step *steps = FV_ARRAY(model, "vgat", fv_gate_step, 2 * FV_PRESENCE_REACH);
    gate->silent_columns = FV_LIST(model, "vsil", uint16_t, &gate->silent_count);
    FV_REQUIRE(steps && gate->silent_columns && columns >= 2);
    for (uint32_t i = 0; i < gate->silent_count; i++) FV_REQUIRE(gate->silent_columns[i] < columns);
    gate->steps = steps + FV_PRESENCE_REACH;
    gate->columns = columns;
    return FV_OK;
}

static void favour(uint16_t *score, uint16_t speech, uint16_t most) {
    *score = (uint16_t)FV_MIN(FV_MAX(*score - speech, 0), (int)most);
}

FV_VECTORISED void fv_gate_apply(const fv_gate *gate, int presence, uint16_t *scores) {
    fv_gate_step step = gate->steps[presence];
    size_t columns = gate->columns;
    if (step.silence == 0) memset(scores, 0, columns * sizeof *scores);
    uint16_t *any = scores + columns - 2, *quiet = any + 1,
             most = fv_add_saturate_u16(*any, step.silence);
    if (step.speech)
        for (size_t i = 0; i < columns; i++)
            scores[i] = fv_add_saturate_u16(scores[i], step.speech);
    for (uint32_t i = 0; i < gate->silent_count; i++)
        favour(scores + gate->silent_columns[i], step.speech, most);
    favour(quiet, step.speech, most);
    *any = FV_MIN(*any, *quiet);
}
