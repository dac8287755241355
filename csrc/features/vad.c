#include "features/vad.h"

#include "features/levels.h"

fv_status fv_vad_open(fv_vad *v, const fv_image *model, fv_arena *arena, unsigned delay) {
    v->parameters = FV_ARRAY(model, "fvad", fv_vad_parameters, 1);
    v->capacity = (uint16_t)(delay + 1);
    v->waiting = FV_TAKE(arena, int8_t, v->capacity);
    return v->parameters ? FV_OK : FV_ERROR_IMAGE;
}

void fv_vad_reset(fv_vad *v) {
    memset(v->waiting, 0, v->capacity);
    v->steady = v->unmuting = 0;
    v->last = -FV_PRESENCE_REACH;
}

int8_t fv_vad_by_energy(fv_vad *v, int16_t c0) {
    const fv_vad_parameters *p = v->parameters;
    int32_t level = FV_MAX(c0, p->quietest) * FV_FINE_ONE;
    if (v->steady == 0) v->level = v->floor = v->anchor = level;
    if (c0 < p->quietest) {
        v->unmuting = FV_UNMUTING_FRAMES;
    } else if (v->unmuting) { /* digital silence says nothing of the noise that follows it */
        v->unmuting--;
        v->level = v->floor = level;
    }
    v->level = fv_approach(v->level, level, p->smoothing << 8);
    if (fv_differ_by(v->level, v->anchor, p->wobble)) {
        v->anchor = v->level;
        v->steady = 0;
    }
    if (v->steady < UINT16_MAX) v->steady++;
    v->floor = FV_MIN(v->floor + p->rise * FV_FINE_ONE, v->level);
    if (level >= v->floor + p->margin * FV_FINE_ONE) return FV_ENERGY_SPEECH;
    /* In a tightly cut word the floor is speech. Only a steady one is known to be noise. */
    return v->steady >= p->steady_frames ? -FV_ENERGY_SILENCE : 0;
}

void fv_vad_push(fv_vad *v, int8_t presence) {
    int8_t moved = presence;
    for (int8_t *at = v->waiting, *end = at + v->capacity; at < end; at++) {
        int8_t older = *at;
        *at = moved;
        moved = older;
    }
    /* What was undecided turns out to be the start of a pause. */
    for (uint32_t i = 1; presence < 0 && i < v->capacity && v->waiting[i] == 0; i++)
        v->waiting[i] = presence;
}

int8_t fv_vad_pop(fv_vad *v, unsigned later) {
    int presence = v->last - v->parameters->release;
    for (unsigned i = later - FV_MIN(later, v->parameters->lead_frames); i <= later; i++)
        presence = FV_MAX(presence, v->waiting[i]);
    return v->last = (int8_t)presence;
}
