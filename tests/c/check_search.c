#include "harness.h"
#include "kernels/search_kernels.h"

enum { ROWS = 1000, COLUMNS = 5000, ARCS = 8000, FORKS = 300, GROUPS = 126, MOST_LANES = 11 };

typedef struct {
    fv_token tokens[ROWS * MOST_LANES];
    fv_state states[ROWS * MOST_LANES];
    uint32_t arcs[ROWS];
    fv_cost keys[ROWS];
    uint16_t arc_rows[ARCS];
    fv_fork forks[FORKS * FV_WIDEST_LIST + FV_SPARE_FORKS];
    fv_cost heuristic[COLUMNS + FV_SEARCH_SPARE], least[GROUPS];
    fv_score paired[COLUMNS];
    fv_rows rows;
} workspace;

static workspace expected, actual;
static fv_score scores[COLUMNS];
static const fv_search_kernels *const portable = &fv_search_portable;

/* Half the trials keep to the costs of real speech, where paths compete. */
static int32_t highest_cost(void) { return random_word() % 2 ? 3000 : FV_NO_COST; }

static void fill_scores(int32_t top) {
    for (int i = 0; i < COLUMNS; i++)
        scores[i] = (fv_score){(fv_cost)random_in(0, top), (fv_cost)random_in(0, top)};
}

static void point_rows(workspace *w, uint32_t count, uint32_t lanes) {
    w->rows = (fv_rows){w->tokens, w->states, w->arcs, w->keys, count, lanes};
}

static void fill_rows(uint32_t count, uint32_t lanes, int32_t low, int32_t top) {
    for (uint32_t i = 0; i < count * lanes; i++) {
        fv_token token = fv_token_of((fv_cost)random_in(low, top), (uint16_t)random_in(0, 0xFFFF));
        expected.tokens[i] = random_word() % 5 ? token : FV_DEAD_TOKEN;
        expected.states[i] = (fv_state){(uint16_t)random_in(0, COLUMNS - 1),
                                        (fv_step)random_in(0, 255), (fv_step)random_in(0, 255)};
    }
    for (uint32_t row = 0; row < count; row++) {
        expected.arcs[row] = row * 7919 % ARCS;
        expected.keys[row] = (fv_cost)random_in(0, top);
    }
    actual = expected;
    point_rows(&expected, count, lanes);
    point_rows(&actual, count, lanes);
}

static uint32_t some_lanes(void) { return random_word() % 8 ? FV_PLAIN_LANES : MOST_LANES; }

static void check_advance(const fv_search_kernels *kernels) {
    for (begin_trials(); next_trial();) {
        int32_t top = highest_cost();
        fv_cost shift = (fv_cost)random_in(0, top / 2),
                dead = (fv_cost)random_in(shift + 1, FV_NO_COST);
        fill_scores(top);
        fill_rows((uint32_t)random_in(0, 70), some_lanes(), shift, top);
        fv_best wanted = portable->advance(&expected.rows, scores, shift, dead);
        fv_best best = kernels->advance(&actual.rows, scores, shift, dead);
        expect_same("advance: best", &wanted, &best, sizeof best);
        expect_same("advance: tokens", expected.tokens, actual.tokens, sizeof actual.tokens);
        expect_same("advance: keys", expected.keys, actual.keys, sizeof actual.keys);
    }
    fill_rows(ROWS, FV_PLAIN_LANES, 0, 3000);
    TIME("advance 1000 HMMs", kernels->advance(&actual.rows, scores, 0, FV_NO_COST));
}

static void check_keep(const fv_search_kernels *kernels) {
    for (begin_trials(); next_trial();) {
        int32_t top = highest_cost();
        fv_cost limit = fv_limit_of(random_in(0, top)), exit_limit = fv_limit_of(random_in(0, top));
        fill_rows((uint32_t)random_in(0, 70), some_lanes(), 0, top);
        uint32_t wanted[2], got[2];
        wanted[0] =
            portable->keep(&expected.rows, limit, exit_limit, expected.arc_rows, expected.forks);
        got[0] = kernels->keep(&actual.rows, limit, exit_limit, actual.arc_rows, actual.forks);
        wanted[1] = expected.rows.count;
        got[1] = actual.rows.count;
        size_t lanes = wanted[1] * expected.rows.lanes;
        expect_same("keep: counts", wanted, got, sizeof got);
        expect_same("keep: tokens", expected.tokens, actual.tokens, lanes * sizeof(fv_token));
        expect_same("keep: states", expected.states, actual.states, lanes * sizeof(fv_state));
        expect_same("keep: arcs", expected.arcs, actual.arcs, wanted[1] * sizeof(uint32_t));
        expect_same("keep: arc_rows", expected.arc_rows, actual.arc_rows, sizeof actual.arc_rows);
        expect_same("keep: exits", expected.forks, actual.forks, wanted[0] * sizeof(fv_fork));
    }
    fill_rows(ROWS, FV_PLAIN_LANES, 0, 3000);
    TIME("keep 1000 HMMs", kernels->keep(&actual.rows, 3000, 1500, actual.arc_rows, actual.forks));
}

static void fill_forks(fv_fork *forks, fv_token *tests, int32_t widest, int32_t top) {
    for (int i = 0; i < ARCS; i++)
        tests[i] = fv_token_of((fv_cost)random_in(0, top), (uint16_t)random_in(0, COLUMNS - 1));
    for (int i = 0; i < FORKS; i++) {
        int32_t count = random_in(0, widest);
        forks[i].token = fv_token_of((fv_cost)random_in(0, top), (uint16_t)random_in(0, 0xFFFF));
        forks[i].place = fv_list_of((uint32_t)random_in(0, ARCS - count), (uint32_t)count);
    }
    fill_scores(top);
}

static void check_scan(const fv_search_kernels *kernels) {
    static fv_token tests[ARCS];
    static fv_fork forks[FORKS];
    for (begin_trials(); next_trial();) {
        int32_t top = highest_cost();
        uint32_t count = (uint32_t)random_in(0, FORKS);
        fv_cost limit = fv_limit_of(random_in(0, 2 * top));
        fill_forks(forks, tests, random_word() % 4 ? 20 : FV_WIDEST_LIST, top);
        uint32_t wanted = portable->scan(forks, count, tests, scores, limit, expected.forks);
        uint32_t found = kernels->scan(forks, count, tests, scores, limit, actual.forks);
        expect_same("scan: count", &wanted, &found, sizeof found);
        expect_same("scan: arcs", expected.forks, actual.forks, wanted * sizeof(fv_fork));
    }
    fill_forks(forks, tests, 16, 1000);
    TIME("scan 300 lists", kernels->scan(forks, FORKS, tests, scores, 1000, actual.forks));
}

static uint32_t fill_runs(fv_run *runs, int32_t longest, int32_t gap) {
    uint32_t count = 0;
    for (int32_t first = 0, length; first + (length = random_in(1, longest)) <= COLUMNS; count++) {
        runs[count] =
            (fv_run){(uint16_t)first, (uint16_t)length, (uint16_t)random_in(0, GROUPS - 1)};
        first += length + random_in(0, gap);
    }
    return count;
}

static void check_look_back(const fv_search_kernels *kernels) {
    static fv_cost emission[COLUMNS + FV_SEARCH_SPARE], later[COLUMNS + FV_SEARCH_SPARE];
    static fv_run runs[COLUMNS];
    fv_cost onward[GROUPS];
    for (begin_trials(); next_trial();) {
        int32_t top = highest_cost();
        fv_cost base = (fv_cost)random_in(0, top / 2);
        uint32_t count = fill_runs(runs, 100, 2), columns = (uint32_t)random_in(0, COLUMNS);
        for (int i = 0; i < COLUMNS; i++) {
            emission[i] = (fv_cost)random_in(0, top);
            later[i] = (fv_cost)random_in(base, top);
        }
        for (int i = 0; i < GROUPS; i++) {
            onward[i] = (fv_cost)random_in(base, top);
            expected.least[i] = actual.least[i] = (fv_cost)random_in(0, FV_NO_COST);
        }
        portable->look_back(runs, count, emission, later, onward, base, expected.heuristic,
                            expected.least);
        kernels->look_back(runs, count, emission, later, onward, base, actual.heuristic,
                           actual.least);
        expect_same("look_back: least", expected.least, actual.least, sizeof actual.least);
        for (const fv_run *run = runs; run < runs + count; run++)
            expect_same("look_back: heuristic", expected.heuristic + run->first,
                        actual.heuristic + run->first, run->count * sizeof(fv_cost));
        memcpy(actual.paired, expected.paired, sizeof actual.paired);
        portable->pair(emission, later, columns, expected.paired);
        kernels->pair(emission, later, columns, actual.paired);
        expect_same("pair", expected.paired, actual.paired, sizeof actual.paired);
    }
    uint32_t count = fill_runs(runs, 80, 0);
    TIME("look_back 5000 columns", kernels->look_back(runs, count, emission, later, onward, 0,
                                                      actual.heuristic, actual.least));
    TIME("pair 5000 columns", kernels->pair(emission, later, COLUMNS, actual.paired));
}

void check_search(fv_isa isa) {
    const fv_search_kernels *kernels = fv_search_kernels_for(isa);
    check_advance(kernels);
    check_keep(kernels);
    check_scan(kernels);
    check_look_back(kernels);
}
