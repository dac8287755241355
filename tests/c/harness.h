/* Checks each kernel variant against portable C, and times it. */
#ifndef HARNESS_H
#define HARNESS_H

#include "base/image.h"

/* A seeded sequence. */
uint32_t random_word(void);

/* A value in low..high. Some trials draw only the ends of the range, or only ties. */
int32_t random_in(int32_t low, int32_t high);

/* Loops over seeded trials: `for (begin_trials(); next_trial();)`. */
void begin_trials(void);
int next_trial(void);

/* Records a failure unless the portable and the variant's outputs are the same bytes. */
void expect_same(const char *kernel, const void *expected, const void *actual, size_t bytes);

/* With --bench, repeats a call and prints its time; otherwise does nothing. */
void begin_timing(const char *kernel);
int keep_timing(void);
#define TIME(kernel, call)                                                                         \
    for (begin_timing(kernel); keep_timing();) (void)(call)

/* Each is called once for every available kernel set, portable C included. */
void check_frontend(fv_isa isa);
void check_wide(fv_isa isa);
void check_network(fv_isa isa);
void check_scorer(fv_isa isa);
void check_search(fv_isa isa);

#endif
