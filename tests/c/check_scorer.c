#include <string.h>

#include "harness.h"
#include "kernels/scorer_kernels.h"

enum { MOST = 300, DIMENSIONS = 24, STREAMS = 4, TOP = 8, SENONES = 200, MIXED = 20 };
enum { BATCH = FV_SCORER_MAX_BATCH };

static uint16_t rows[(DIMENSIONS + 1) * MOST + FV_SCORER_SPARE / 2];
static int16_t point[DIMENSIONS];
static uint16_t sums[2][BATCH * (MOST + FV_SCORER_LANES)], scores[2][SENONES + FV_SCORER_SPARE];
static uint32_t picks[2][BATCH * TOP];
static uint8_t weights[STREAMS * MIXED * SENONES + FV_SCORER_SPARE], levels[16];

static const fv_distance_scale EIGHT_BITS = {128, 256, 127, 256, 128, 255};

static uint32_t between(uint32_t low, uint32_t high) {
    return low + random_word() % (high - low + 1);
}

/* Powers of two have paths of their own. */
static uint32_t some_count(void) { return between(0, 1) ? 1u << between(0, 8) : between(1, MOST); }

/* Most blocks have low precisions, or every sum would saturate. */
static fv_block some_block(void) {
    fv_block block;
    int32_t sharpest = between(0, 2) ? 40 : 255;
    block.rows = rows;
    block.count = some_count();
    block.dimensions = between(1, DIMENSIONS);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        rows[i] =
            (uint16_t)((uint32_t)random_in(-128, 127) << 8 | (uint32_t)random_in(0, sharpest));
    for (uint32_t g = 0; g < block.count; g++) rows[g] = (uint16_t)(rows[g] >> between(0, 6));
    for (size_t d = 0; d < DIMENSIONS; d++) point[d] = (int16_t)(random_in(-128, 127) * 256);
    return block;
}

static void check_distances(const fv_scorer_kernels *portable, const fv_scorer_kernels *variant) {
    fv_block block = some_block();
    fv_distance_scale scale;
    portable->scaled_distances(&block, point, &EIGHT_BITS, sums[0]);
    variant->byte_distances(&block, point, sums[1]);
    expect_same("byte_distances", sums[0], sums[1], block.count * sizeof **sums);

    for (size_t d = 0; d < DIMENSIONS; d++) point[d] = (int16_t)random_in(INT16_MIN, INT16_MAX);
    scale.euclid_max = (int16_t)((1 << between(1, 14)) - 1);
    scale.euclid_step = (int16_t)random_in(1, 32768 / (scale.euclid_max + 1));
    scale.euclid_gain = (int16_t)random_in(1, 32767);
    scale.mahalanobis_max = (int16_t)((1 << between(2, 15)) - 1);
    scale.mahalanobis_step = (int16_t)random_in(1, 32767 / scale.mahalanobis_max);
    scale.mahalanobis_gain = (int16_t)random_in(1, 32767);
    portable->scaled_distances(&block, point, &scale, sums[0]);
    variant->scaled_distances(&block, point, &scale, sums[1]);
    expect_same("scaled_distances", sums[0], sums[1], block.count * sizeof **sums);
}

static void check_tables(const fv_scorer_kernels *portable, const fv_scorer_kernels *variant) {
    fv_table table = {rows, between(1, DIMENSIONS), between(1, 256)};
    uint32_t count = some_count(), shift = between(0, 8);
    for (size_t i = 0; i < table.subspaces * table.prototypes; i++)
        rows[i] = (uint16_t)(random_in(0, UINT16_MAX) >> shift);
    for (size_t i = 0; i < table.subspaces * count + FV_SCORER_SPARE; i++)
        weights[i] = (uint8_t)between(0, table.prototypes - 1);
    portable->table_distances(&table, weights, count, sums[0]);
    variant->table_distances(&table, weights, count, sums[1]);
    expect_same("table_distances", sums[0], sums[1], count * sizeof **sums);
}

static void select_plainly(const uint16_t *from, const fv_selection *selection,
                           const fv_density_scale *scale, uint32_t *to) {
    for (uint32_t k = 0; k < selection->top; k++) {
        to[k] = UINT32_MAX;
        for (uint32_t g = 0; g < selection->count; g++) {
            uint32_t key = fv_density(scale, from[g]) << 16 | g;
            if ((k == 0 || key > to[k - 1]) && key < to[k]) to[k] = key;
        }
    }
}

/* The portable kernel skips most Gaussians, so it too is checked, against a plain search. */
static void check_select(const fv_scorer_kernels *variant) {
    fv_selection s = {sums[0], picks[1], 0, 0, 0, TOP};
    fv_density_scale scale;
    s.codebooks = between(0, 1) ? 1 : between(1, BATCH);
    s.count = some_count();
    s.top = between(1, FV_MIN(s.count, (uint32_t)TOP));
    scale.floor = (uint16_t)random_in(0, 3000);
    scale.gain = (uint16_t)(between(0, 3) ? between(1, 600) : 65535);
    scale.max = (uint16_t)((1 << (between(0, 1) ? 8 : between(2, 15))) - 1);
    for (size_t i = 0; i < sizeof *sums / sizeof **sums; i++)
        sums[0][i] = (uint16_t)random_in(0, 65535);
    memset(picks, 0, sizeof picks);
    for (uint32_t book = 0; book < s.codebooks; book++)
        select_plainly(sums[0] + book * fv_whole_lanes(s.count), &s, &scale, picks[0] + book * TOP);
    variant->select(&s, &scale);
    expect_same("select", picks[0], picks[1], sizeof *picks);
}

static void check_normalize(const fv_scorer_kernels *portable, const fv_scorer_kernels *variant) {
    fv_scorer_params params = {0};
    int32_t least = random_in(0, 200);
    size_t count = between(0, BATCH * TOP);
    params.normalized_gain = (uint16_t)random_in(1, 32768);
    params.normalized_step = (uint16_t)random_in(1, 65535);
    params.normalized_max = (uint16_t)random_in(1, 255);
    for (size_t i = 0; i < BATCH * TOP; i++)
        picks[0][i] = picks[1][i] =
            (uint32_t)random_in(least, i % 2 ? 400 : INT16_MAX) << 16 | between(0, MOST);
    portable->normalize(&params, (uint32_t)least, picks[0], count);
    variant->normalize(&params, (uint32_t)least, picks[1], count);
    expect_same("normalize", picks[0], picks[1], sizeof *picks);
}

static void check_mix(const fv_scorer_kernels *portable, const fv_scorer_kernels *variant) {
    fv_mixture m = {weights, NULL, picks[0], 0, MIXED, 0, 0, 0, TOP, 0};
    int32_t dearest = between(0, 1) ? 40 : 255;
    m.levels = between(0, 1) ? levels : NULL;
    m.streams = between(1, STREAMS);
    m.senones = between(1, between(0, 1) ? 9 : SENONES);
    m.row_bytes = m.levels ? (m.senones + 1) / 2 : m.senones;
    m.top = between(1, TOP);
    m.base = (uint16_t)random_in(0, INT16_MAX);
    for (size_t i = 0; i < sizeof weights; i++) weights[i] = (uint8_t)random_in(0, dearest);
    for (size_t i = 0; i < sizeof levels; i++) levels[i] = (uint8_t)random_in(0, dearest);
    for (size_t i = 0; i < STREAMS * TOP; i++)
        picks[0][i] = (uint32_t)random_in(0, dearest) << 16 | between(0, MIXED - 1);
    portable->mix(&m, scores[0]);
    variant->mix(&m, scores[1]);
    expect_same("mix", scores[0], scores[1], m.senones * sizeof **scores);
}

/* The sizes of one of en-us's codebooks. */
static void time_scorer(const fv_scorer_kernels *variant) {
    fv_block block = {rows, 128, 13};
    fv_density_scale scale = {0, 255, 255};
    fv_selection selection = {sums[0], picks[1], BATCH, 128, 4, TOP};
    fv_mixture mixture = {weights, NULL, picks[0], 3, MIXED, 122, 122, 4, TOP, 0};
    fv_mixture few = {weights, NULL, picks[0], 3, MIXED, 5, 5, 4, TOP, 0};
    TIME("byte_distances 128x13", variant->byte_distances(&block, point, sums[1]));
    TIME("scaled_distances 128x13", variant->scaled_distances(&block, point, &EIGHT_BITS, sums[1]));
    for (size_t i = 0; i < BATCH * 128; i++) sums[0][i] = (uint16_t)random_word();
    TIME("select 16x4 of 128", variant->select(&selection, &scale));
    TIME("mix 5x3x4", variant->mix(&few, scores[1]));
    TIME("mix 122x3x4", variant->mix(&mixture, scores[1]));
}

void check_scorer(fv_isa isa) {
    const fv_scorer_kernels *portable = fv_scorer_kernels_for(FV_ISA_PORTABLE);
    const fv_scorer_kernels *variant = fv_scorer_kernels_for(isa);
    for (begin_trials(); next_trial();) {
        check_distances(portable, variant);
        check_tables(portable, variant);
        check_select(variant);
        check_normalize(portable, variant);
        check_mix(portable, variant);
    }
    time_scorer(variant);
}
