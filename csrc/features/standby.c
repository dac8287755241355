#include "features/standby.h"

#include "base/fixed.h"

/* A longer shift is measured on its newest samples, so that a band's sum is under 2^24. */
enum { MOST_MEASURED = 256, LEVEL_BITS = 4, BLOCK = 8 };

void fv_standby_reset(fv_standby *s) {
    memset(s->bands, 0, sizeof s->bands);
    s->learnt = 0;
    s->unrest = s->params ? s->params->calm_frames : 0;
}

static inline int32_t magnitude(int32_t x) { return x < 0 ? -x : x; }

/* Differences of samples hear a hiss over a rumble, and differences of blocks a voice over a hiss.
 * Neither hears an offset. */
static void measure_levels(const int16_t *x, unsigned blocks, int32_t *levels) {
    int32_t high = 0, low = 0, last = x[-1], before = 0;
    for (unsigned block = 0; block < blocks; block++) {
        int32_t sum = 0;
        for (const int16_t *end = x + BLOCK; x < end; last = *x++) {
            high += magnitude(*x - last);
            sum += *x;
        }
        if (block) low += magnitude(sum - before);
        before = sum;
    }
    levels[0] = high;
    levels[1] = low;
}

/* Inlined, its stack would lie under all that a frame goes through. */
FV_NEVER_INLINE int fv_standby_is_calm(fv_standby *s, const int16_t *samples, unsigned count,
                                       uint8_t hold) {
    const fv_standby_params *p = s->params;
    unsigned blocks = FV_MIN(count, (unsigned)MOST_MEASURED) / BLOCK;
    int32_t levels[FV_STANDBY_BANDS];
    int departs = 0;
    measure_levels(samples + count - blocks * BLOCK, blocks, levels);
    for (unsigned i = 0; i < FV_STANDBY_BANDS; i++) {
        fv_standby_band *band = s->bands + i;
        int32_t level = (levels[i] + band->earlier) << LEVEL_BITS; /* under 2^29 */
        band->earlier = levels[i];
        if (!s->learnt) band->mean = level, band->deviation = level / FV_STANDBY_FIRST_GUESS;
        levels[i] = level - band->mean;
        /* However restless the background, twice or half its level departs from it. */
        int32_t tolerance = (int32_t)FV_MIN((int64_t)band->deviation * p->deviations >> 4,
                                            FV_MIN(level, band->mean));
        departs |= magnitude(levels[i]) > tolerance + (p->least_change << LEVEL_BITS);
    }
    if (departs) { /* and if many do, the background is learnt anew */
        s->unrest = fv_add_saturate_u8(FV_MAX(s->unrest, p->calm_frames), hold);
        s->learnt = fv_subtract_saturate_u8(s->learnt, p->forgotten_frames);
        return 0;
    }
    /* The tail of a sound must be forgotten, or its spread would leave the detector deaf. */
    if (s->unrest > 2 * p->calm_frames) s->learnt = FV_MIN(s->learnt, FV_STANDBY_TAIL_FRAMES);
    if (s->learnt < p->memory_frames) { /* no further, so that a slow drift departs too */
        int32_t frames = ++s->learnt;
        for (unsigned i = 0; i < FV_STANDBY_BANDS; i++) {
            fv_standby_band *band = s->bands + i;
            band->mean += levels[i] / frames;
            band->deviation += (magnitude(levels[i]) - band->deviation) / (frames + 2);
        }
    }
    s->unrest = fv_subtract_saturate_u8(s->unrest, 1);
    return !s->unrest;
}
