#include "features/cepstral_mean.h"
#include "base/fixed.h"

/* Levels and averages are below 2^17, with 12 more bits, so any difference of two fits. */
enum { FINE_BITS = 12, FINE_ONE = 1 << FINE_BITS };

fv_status fv_mean_open(fv_mean *m, const fv_image *image, fv_arena *arena, unsigned cepstra) {
    m->cepstra = (uint16_t)cepstra;
    m->parameters = FV_ARRAY(image, "fmea", fv_mean_parameters, 1);
    m->priors = FV_ARRAY(image, "fpri", fv_mean_prior, cepstra);
    FV_REQUIRE(m->parameters && m->priors && m->parameters->memory >= 1);
    FV_TRY(fv_classes_open(&m->classes, image, arena, cepstra, "fcla", "fclb"));
    m->values = FV_TAKE(arena, int16_t, cepstra);
    m->centred = FV_TAKE(arena, int16_t, m->classes.width);
    m->averages = FV_TAKE(arena, int32_t, cepstra);
    return FV_OK;
}

void fv_mean_reset(fv_mean *m) {
    memset(m->values, 0, m->cepstra * sizeof *m->values);
    memset(m->centred, 0, m->classes.width * sizeof *m->centred);
    memset(m->averages, 0, m->cepstra * sizeof *m->averages);
    m->level = m->peak = m->floor = m->anchor = 0;
    m->count = m->steady = 0;
    m->noise_heard = m->unmuting = 0;
}

/* A share of the way from one value to another. */
static int32_t approach(int32_t from, int32_t to, int32_t share_q24) {
    return from + (int32_t)(((int64_t)(to - from) * share_q24 + (1 << 23)) >> 24);
}

static int differ_by(int32_t a, int32_t b, uint16_t limit) {
    return FV_MAX(a - b, b - a) > limit * FINE_ONE;
}

void fv_mean_listen(fv_mean *m, int16_t c0) {
    const fv_mean_parameters *p = m->parameters;
    int32_t level = FV_MAX(c0, p->quietest) * FINE_ONE;
    if (m->steady == 0) m->level = m->peak = m->floor = m->anchor = level;
    if (c0 < p->quietest) {
        m->unmuting = FV_UNMUTING_FRAMES;
    } else if (m->unmuting) { /* digital silence says nothing of the noise that follows it */
        m->unmuting--;
        m->level = m->floor = level;
    }
    m->level = approach(m->level, level, p->smoothing << 8);
    if (differ_by(m->level, m->anchor, p->wobble)) {
        m->anchor = m->level;
        m->steady = 0;
    }
    if (m->steady < UINT16_MAX) m->steady++;
    m->floor = FV_MIN(m->floor + p->rise * FINE_ONE, m->level);
    /* In a tightly cut word the floor is speech. Only a steady one is known to be noise. */
    if (fv_mean_noise_frames(m) >= p->steady_frames) m->noise_heard = 1;
}

unsigned fv_mean_noise_frames(const fv_mean *m) {
    return differ_by(m->level, m->floor, m->parameters->margin) ? 0 : m->steady;
}

void fv_mean_survey(fv_mean *m, int16_t c0, int32_t *lowest) {
    fv_mean_listen(m, c0);
    m->peak = FV_MAX(m->peak, m->level);
    *lowest = FV_MIN(*lowest, m->level);
}

/* Low enough for the peak to be speech, but high enough for noise alone to be silence. */
static int32_t expected_level(const fv_mean *m) {
    int32_t footroom = m->parameters->footroom * FINE_ONE - (m->peak - m->floor) / 2;
    return FV_MAX(m->peak - m->parameters->headroom * FINE_ONE,
                  m->floor + (m->noise_heard ? FV_MAX(footroom, 0) : 0));
}

/* Each value lies between its prior and its average, by the frames that each is worth. */
static void weigh_evidence(fv_mean *m) {
    for (unsigned i = 0; i < m->cepstra; i++) {
        int32_t expected = i ? m->priors[i].expected * FINE_ONE : expected_level(m);
        uint32_t share = m->count ? m->count * 65536u / (0u + m->count + m->priors[i].frames) : 0;
        int32_t mean = approach(expected, m->averages[i], (int32_t)share << 8);
        m->values[i] = fv_saturate16(fv_round_shift(mean, FINE_BITS));
    }
}

const int16_t *fv_mean_centre(fv_mean *m, const int16_t *cepstrum) {
    const fv_mean_parameters *p = m->parameters;
    int32_t least = FV_MAX(m->peak - p->window * FINE_ONE, m->floor + p->margin * FINE_ONE);
    if (cepstrum[0] * FINE_ONE < least) return NULL;
    for (unsigned i = 0; i < m->cepstra; i++)
        m->centred[i] = fv_saturate16(cepstrum[i] - m->values[i]);
    return m->centred;
}

const int16_t *fv_mean_observe(fv_mean *m, const int16_t *cepstrum, uint16_t memory) {
    int64_t score;
    if (!fv_mean_centre(m, cepstrum)) return NULL;
    const int16_t *centre = fv_classes_nearest(&m->classes, m->centred, &score);
    if (m->count < memory) m->count++;
    int32_t share = (1 << 24) / m->count;
    for (unsigned i = 0; i < m->cepstra; i++) {
        int32_t trusted = centre[i] * m->parameters->trust >> (16 - FINE_BITS);
        int32_t residual = (cepstrum[i] - m->priors[i].offset) * FINE_ONE - trusted;
        m->averages[i] = approach(m->averages[i], residual, share);
    }
    return m->centred;
}

void fv_mean_settle(fv_mean *m) {
    weigh_evidence(m);
    m->count = 0;
}

void fv_mean_follow(fv_mean *m) {
    const fv_mean_parameters *p = m->parameters;
    /* The peak holds through silence, or the noise of a long pause would pass for speech. */
    if (differ_by(m->level, m->floor, p->activity))
        m->peak = approach(m->peak, m->level, p->decay << 8);
    m->peak = FV_MAX(m->peak, m->level);
    if (differ_by(m->peak - p->headroom * FINE_ONE, m->averages[0], p->jump)) m->count = 0;
    weigh_evidence(m);
}
