#include "features/cepstral_mean.h"
#include "features/levels.h"

fv_status fv_mean_open(fv_mean *m, const fv_image *image, fv_arena *arena, unsigned cepstra) {
    m->cepstra = (uint16_t)cepstra;
    m->parameters = FV_ARRAY(image, "fmea", fv_mean_parameters, 1);
    m->priors = FV_ARRAY(image, "fpri", fv_mean_prior, cepstra);
    const uint16_t *opening = FV_ARRAY(image, "fope", uint16_t, 1);
    m->opening = opening ? *opening : 0;
    FV_REQUIRE(m->parameters && m->priors && m->parameters->memory >= 1);
    FV_REQUIRE(m->parameters->onset_frames >= 1);
    FV_TRY(fv_classes_open(&m->classes, image, arena, cepstra, "fcla", "fclb"));
    m->values = FV_TAKE(arena, int16_t, cepstra);
    m->centred = FV_MORE_SCRATCH(arena, int16_t, m->classes.width);
    m->averages = FV_TAKE(arena, int32_t, cepstra);
    return FV_OK;
}

void fv_mean_reset(fv_mean *m) {
    memset(m->values, 0, m->cepstra * sizeof *m->values);
    memset(m->averages, 0, m->cepstra * sizeof *m->averages);
    m->level = m->peak = m->segment_peak = 0;
    m->count = m->spoken = m->heard = 0;
    m->gap = UINT16_MAX;
}

int fv_mean_listen(fv_mean *m, int16_t c0, int presence) {
    const fv_mean_parameters *p = m->parameters;
    int32_t level = c0 * FV_FINE_ONE;
    int starts = presence > 0 && m->gap >= p->pause_frames;
    if (starts || !m->heard) m->level = m->segment_peak = level;
    if (starts) m->spoken = 0;
    m->gap = presence > 0 ? 0 : fv_add_saturate_u16(m->gap, 1);
    m->spoken = fv_add_saturate_u16(m->spoken, presence > 0);
    m->heard |= presence >= 0;
    m->level = fv_approach(m->level, level, p->smoothing << 8);
    if (presence >= 0) m->segment_peak = FV_MAX(m->segment_peak, m->level);
    return starts;
}

/* Each value lies between its prior and its average, by the frames that each is worth. */
static void weigh_evidence(fv_mean *m) {
    for (unsigned i = 0; i < m->cepstra; i++) {
        int32_t expected = i ? m->priors[i].expected * FV_FINE_ONE
                             : m->peak - m->parameters->headroom * FV_FINE_ONE;
        uint32_t share = m->count ? m->count * 65536u / (0u + m->count + m->priors[i].frames) : 0;
        int32_t mean = fv_approach(expected, m->averages[i], (int32_t)share << 8);
        m->values[i] = fv_saturate16(fv_round_shift(mean, FV_FINE_BITS));
    }
}

const int16_t *fv_mean_centre(fv_mean *m, const int16_t *cepstrum, int presence) {
    if (presence < 0 || cepstrum[0] * FV_FINE_ONE < m->peak - m->parameters->window * FV_FINE_ONE)
        return NULL;
    for (unsigned i = 0; i < m->classes.width; i++)
        m->centred[i] = i < m->cepstra ? fv_saturate16(cepstrum[i] - m->values[i]) : (int16_t)0;
    return m->centred;
}

const int16_t *fv_mean_observe(fv_mean *m, const int16_t *cepstrum, int presence, uint16_t memory) {
    int64_t score;
    if (!fv_mean_centre(m, cepstrum, presence)) return NULL;
    const int16_t *centre = fv_classes_nearest(&m->classes, m->centred, &score);
    if (m->count < memory) m->count++;
    int32_t share = (1 << 24) / m->count;
    for (unsigned i = 0; i < m->cepstra; i++) {
        int32_t trusted = centre[i] * m->parameters->trust >> (16 - FV_FINE_BITS);
        int32_t residual = (cepstrum[i] - m->priors[i].offset) * FV_FINE_ONE - trusted;
        m->averages[i] = fv_approach(m->averages[i], residual, share);
    }
    return m->centred;
}

void fv_mean_settle(fv_mean *m) {
    weigh_evidence(m);
    m->count = 0;
}

void fv_mean_follow(fv_mean *m, int16_t c0, int presence) {
    const fv_mean_parameters *p = m->parameters;
    int first = !m->heard;
    fv_mean_listen(m, c0, presence);
    if (presence < 0 && !first) return;
    if (presence > 0) m->peak = fv_approach(m->peak, m->level, p->decay << 8);
    m->peak = first ? m->level + m->opening * FV_FINE_ONE : FV_MAX(m->peak, m->level);
    if (m->spoken == p->onset_frames && m->segment_peak < m->peak - p->jump * FV_FINE_ONE) {
        m->peak = m->segment_peak;
        m->count = 0;
    }
    if (fv_differ_by(m->peak - p->headroom * FV_FINE_ONE, m->averages[0], p->jump)) m->count = 0;
    weigh_evidence(m);
}
