#include "kernels/search_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_NEON
#include <arm_neon.h>

static inline uint32x4_t add_costs_neon(uint32x4_t tokens, uint32x4_t costs) {
    return vreinterpretq_u32_u16(
        vqaddq_u16(vreinterpretq_u16_u32(tokens), vreinterpretq_u16_u32(costs)));
}

/* The scores of one lane in four rows. */
static inline uint32x4_t gather_scores_neon(const fv_score *scores, const fv_state *states) {
    uint32_t words[4];
    FV_UNROLL
    for (size_t row = 0; row < 4; row++)
        memcpy(words + row, scores + states[row * FV_PLAIN_LANES].column, sizeof *words);
    return vld1q_u32(words);
}

/* Four rows at a time, loaded so that each register holds one lane of all four. */
static fv_best neon_advance(const fv_rows *rows, const fv_score *scores, fv_cost shift,
                            fv_cost dead) {
    const fv_rows all = *rows;
    const uint32x4_t none = vdupq_n_u32(UINT32_MAX), third_byte = vdupq_n_u32(0xFF0000);
    const uint32x4_t shifts = vdupq_n_u32((uint32_t)shift << 16),
                     deads = vdupq_n_u32((uint32_t)dead << 16);
    uint32x4_t best_cost = none, best_key = none;
    size_t row = 0;
    for (; all.lanes == FV_PLAIN_LANES && row + 4 <= all.count; row += 4) {
        const fv_state *states = all.states + row * FV_PLAIN_LANES;
        uint32x4x4_t tokens = vld4q_u32(all.tokens + row * FV_PLAIN_LANES);
        uint32x4x4_t steps = vld4q_u32((const uint32_t *)(const void *)states);
        uint32x4_t key = none;
        FV_UNROLL
        for (int lane = FV_PLAIN_LANES - 1; lane > 0; lane--) {
            uint32x4_t score = gather_scores_neon(scores, states + lane);
            uint32x4_t stay = vandq_u32(steps.val[lane], third_byte);
            uint32x4_t move = vandq_u32(vshrq_n_u32(steps.val[lane], 8), third_byte);
            uint32x4_t token = vminq_u32(add_costs_neon(tokens.val[lane], stay),
                                         add_costs_neon(tokens.val[lane - 1], move));
            token = vorrq_u32(vsubq_u32(token, shifts), vcgeq_u32(token, deads));
            tokens.val[lane] = add_costs_neon(token, vshlq_n_u32(score, 16));
            best_cost = vminq_u32(best_cost, tokens.val[lane]);
            key = vminq_u32(key, add_costs_neon(token, score));
        }
        tokens.val[0] = none;
        vst4q_u32(all.tokens + row * FV_PLAIN_LANES, tokens);
        vst1_u16(all.keys + row, vshrn_n_u32(key, 16));
        best_key = vminq_u32(best_key, key);
    }
    fv_best best = {(fv_cost)(vminvq_u32(best_cost) >> 16), (fv_cost)(vminvq_u32(best_key) >> 16)};
    return fv_advance_rest(rows, (uint32_t)row, best, scores, shift, dead);
}

static void neon_look_back(const fv_run *runs, uint32_t count, const fv_cost *emission,
                           const fv_cost *later, const fv_cost *onward, fv_cost base,
                           fv_cost *heuristic, fv_cost *least) {
    static const uint16_t PLACES[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    for (const fv_run *run = runs; run < runs + count; run++) {
        const uint16x8_t leave = vdupq_n_u16(onward[run->group]);
        uint16x8_t lowest = vdupq_n_u16(least[run->group]);
        for (size_t i = run->first, end = i + run->count; i < end; i += 8) {
            uint16x8_t ahead = vsubq_u16(vminq_u16(vld1q_u16(later + i), leave), vdupq_n_u16(base));
            uint16x8_t sum = vqaddq_u16(vld1q_u16(emission + i), ahead);
            uint16x8_t excess = vcgeq_u16(vld1q_u16(PLACES), vdupq_n_u16((uint16_t)(end - i)));
            vst1q_u16(heuristic + i, sum); /* the next run overwrites the excess */
            lowest = vminq_u16(lowest, vorrq_u16(sum, excess));
        }
        least[run->group] = vminvq_u16(lowest);
    }
}

const fv_search_kernels fv_search_neon = {neon_advance, fv_keep_portable, fv_scan_portable,
                                          neon_look_back, fv_pair_scores};
#endif
