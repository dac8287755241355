/* Levels and averages of cepstra. They are below 2^17, with 12 more bits, so a difference fits. */
#ifndef FV_LEVELS_H
#define FV_LEVELS_H

#include "base/fixed.h"

enum { FV_FINE_BITS = 12, FV_FINE_ONE = 1 << FV_FINE_BITS };

/* A share of the way from one value to another. */
static inline int32_t fv_approach(int32_t from, int32_t to, int32_t share_q24) {
    return from + (int32_t)(((int64_t)(to - from) * share_q24 + (1 << 23)) >> 24);
}

static inline int fv_differ_by(int32_t a, int32_t b, uint16_t limit) {
    return FV_MAX(a - b, b - a) > limit * FV_FINE_ONE;
}

#endif
