#include "api/decoder.h"
#include "api/trace.h"
#include "scorer/scorer_steps.h"

#ifdef FV_HOSTED
static int distances_are_logs(const fv_scorer *scorer) {
    return scorer->params->distance == FV_DISTANCE_LOG;
}

static size_t picks_in_frame(const fv_scorer *scorer) {
    return (size_t)scorer->codebooks * scorer->streams * scorer->params->top_n;
}

void fv_trace_scores(fv_stages *s, const int16_t *features, size_t frames, const uint8_t *wanted,
                     uint16_t *scores) {
    fv_scorer *scorer = &s->scorer;
    for (size_t t = 0; t < frames; t++)
        fv_scorer_run(scorer, features + t * scorer->dimensions, wanted,
                      scores + t * scorer->columns);
}

void fv_trace_points(fv_stages *s, const int16_t *features, size_t frames, int16_t *points) {
    fv_scorer *scorer = &s->scorer;
    for (size_t t = 0; t < frames; t++) {
        fv_scorer_project(scorer, features + t * scorer->dimensions);
        memcpy(points + t * scorer->dimensions, scorer->point, scorer->dimensions * sizeof *points);
    }
}

void fv_trace_euclid(fv_stages *s, const int16_t *points, const uint16_t *words, size_t count,
                     int32_t *codes) {
    const fv_scorer *scorer = &s->scorer;
    for (size_t i = 0; i < count; i++) {
        codes[i] = distances_are_logs(scorer)
                       ? fv_log_euclid(scorer, points[i] - fv_mean_of(words[i]) * 256)
                       : fv_euclid(&scorer->params->distances, fv_difference(points[i], words[i]));
    }
}

void fv_trace_mahalanobis(fv_stages *s, const int32_t *euclids, const uint16_t *words, size_t count,
                          int32_t *codes) {
    const fv_scorer *scorer = &s->scorer;
    for (size_t i = 0; i < count; i++)
        codes[i] = distances_are_logs(scorer)
                       ? fv_log_mahalanobis(scorer, euclids[i], words[i] & 255)
                       : fv_mahalanobis(&scorer->params->distances, (int16_t)euclids[i], words[i]);
}

void fv_trace_density(fv_stages *s, const int32_t *distances, const uint16_t *constants,
                      size_t count, size_t dimensions, int32_t *codes) {
    const fv_scorer *scorer = &s->scorer;
    for (size_t i = 0; i < count; i++) {
        uint16_t sum = constants[i];
        for (size_t d = 0; d < dimensions; d++, distances++)
            sum = fv_add_saturate_u16(
                sum, distances_are_logs(scorer)
                         ? scorer->log_squares[*distances]
                         : fv_square(&scorer->params->distances, (int16_t)*distances));
        codes[i] = (int32_t)fv_density(&scorer->params->density, sum);
    }
}

void fv_trace_normalized(fv_stages *s, const int32_t *excesses, size_t count, int32_t *codes) {
    const fv_scorer *scorer = &s->scorer;
    for (size_t i = 0; i < count; i++)
        codes[i] = (int32_t)fv_normalized(scorer->params, (uint32_t)excesses[i]);
}

void fv_trace_picks(fv_stages *s, const int16_t *features, size_t frames, uint32_t *picks) {
    fv_scorer *scorer = &s->scorer;
    size_t count = picks_in_frame(scorer);
    for (size_t t = 0; t < frames; t++) {
        fv_scorer_project(scorer, features + t * scorer->dimensions);
        fv_scorer_pick(scorer, NULL);
        memcpy(picks + t * count, scorer->picks, count * sizeof *picks);
    }
}

void fv_trace_acoustic(fv_stages *s, const uint32_t *picks, size_t frames, uint16_t *scores) {
    fv_scorer *scorer = &s->scorer;
    size_t count = picks_in_frame(scorer);
    for (size_t t = 0; t < frames; t++) {
        for (size_t i = 0; i < count; i++, picks++)
            scorer->picks[i] =
                fv_normalized_cost(scorer->params, *picks >> 16) << 16 | (*picks & 0xffff);
        fv_scorer_mix(scorer, NULL, scores + t * scorer->columns);
    }
}
#endif
