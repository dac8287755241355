/* Costs and tokens. The search works on them through this file alone, so that the float64
 * reference can compile the same search with FV_FLOAT_COSTS. */
#ifndef FV_COST_H
#define FV_COST_H

#include "base/fixed.h"
#include "base/format.h"

#ifndef FV_FLOAT_COSTS

typedef int32_t fv_sum;   /* holds a few costs added or subtracted */
typedef int64_t fv_total; /* holds the cost of any length of audio */
#define FV_NO_COST FV_HIGHEST_COST

static inline fv_token fv_token_of(fv_cost cost, uint16_t tag) {
    return (fv_token)cost << 16 | tag;
}
static inline fv_cost fv_token_cost(fv_token token) { return (fv_cost)(token >> 16); }
static inline uint16_t fv_token_tag(fv_token token) { return (uint16_t)token; }
static inline int fv_token_less(fv_token a, fv_token b) { return a < b; }
static inline fv_cost fv_cost_add(fv_cost a, fv_cost b) { return fv_add_saturate_u16(a, b); }

#else

typedef double fv_sum, fv_total;
#define FV_NO_COST ((double)FV_HIGHEST_COST)

static inline fv_token fv_token_of(fv_cost cost, uint16_t tag) {
    return FV_VALUE(fv_token, cost, tag);
}
static inline fv_cost fv_token_cost(fv_token token) { return token.cost; }
static inline uint16_t fv_token_tag(fv_token token) { return token.tag; }
static inline int fv_token_less(fv_token a, fv_token b) {
    return a.cost < b.cost || (a.cost == b.cost && a.tag < b.tag);
}
static inline fv_cost fv_cost_add(fv_cost a, fv_cost b) { return FV_MIN(a + b, FV_NO_COST); }

#endif

#define FV_DEAD_TOKEN fv_token_of(FV_NO_COST, 0xFFFF)

static inline fv_cost fv_cost_of(fv_sum sum) {
    return (fv_cost)(sum < 0 ? 0 : sum > FV_NO_COST ? FV_NO_COST : sum);
}

/* A limit that no dead token meets. */
static inline fv_cost fv_limit_of(fv_sum sum) { return fv_cost_of(FV_MIN(sum, FV_NO_COST - 1)); }

static inline int fv_token_alive(fv_token token) { return fv_token_cost(token) < FV_NO_COST; }

static inline fv_token fv_token_min(fv_token a, fv_token b) { return fv_token_less(b, a) ? b : a; }

static inline fv_token fv_token_add(fv_token token, fv_cost cost) {
    return fv_token_of(fv_cost_add(fv_token_cost(token), cost), fv_token_tag(token));
}

#endif
