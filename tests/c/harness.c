#include "harness.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { TRIALS = 120, CALLS_PER_LAP = 512 };

static const char *const ISA_NAMES[] = {"portable", "avx2", "avx512", "neon", "dsp", "helium"};
static const char *isa_name, *timed_kernel;
static uint64_t random_state;
static int trial, bench;
static long comparisons, failures, calls;
static clock_t started, lap_started, quickest;

uint32_t random_word(void) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 32);
}

int32_t random_in(int32_t low, int32_t high) {
    uint64_t span = (uint64_t)((int64_t)high - low) + 1;
    if (trial == 1) return low;
    if (trial == 2) return high;
    if (trial % 4 == 3) return random_word() >> 31 ? low : high;
    return (int32_t)(low + (int64_t)(random_word() * span >> 32));
}

void begin_trials(void) {
    trial = -1;
    random_state = 1;
}

int next_trial(void) { return ++trial < TRIALS; }

void expect_same(const char *kernel, const void *expected, const void *actual, size_t bytes) {
    comparisons++;
    if (memcmp(expected, actual, bytes) == 0) return;
    if (failures++ < 20) printf("FAIL %s %s, trial %d\n", isa_name, kernel, trial);
}

void begin_timing(const char *kernel) {
    timed_kernel = kernel;
    calls = 0;
    quickest = CLOCKS_PER_SEC;
    started = lap_started = clock();
}

/* The quickest lap counts, as other work on the machine only slows one. */
int keep_timing(void) {
    if (!bench) return 0;
    if (++calls % CALLS_PER_LAP) return 1;
    clock_t now = clock();
    if (now - lap_started < quickest) quickest = now - lap_started;
    lap_started = now;
    if (now - started < CLOCKS_PER_SEC / 20) return 1;
    printf("%-9s %-24s %10.1f ns\n", isa_name, timed_kernel,
           (double)quickest * 1e9 / CLOCKS_PER_SEC / CALLS_PER_LAP);
    return 0;
}

int main(int argc, char **argv) {
    bench = argc > 1 && strcmp(argv[1], "--bench") == 0;
    for (int isa = FV_ISA_PORTABLE; isa <= FV_ISA_HELIUM; isa++) {
        if (!fv_isa_available((fv_isa)isa)) continue;
        isa_name = ISA_NAMES[isa];
        comparisons = 0;
        check_frontend((fv_isa)isa);
        check_wide((fv_isa)isa);
        check_network((fv_isa)isa);
        check_scorer((fv_isa)isa);
        check_search((fv_isa)isa);
        printf("%s: %ld comparisons\n", isa_name, comparisons);
    }
    return failures != 0;
}
