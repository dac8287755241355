/* What replay.c needs of the machine that it runs on. */
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stddef.h>
#include <stdint.h>

/* From the file of recordings; returns 0 unless all the bytes came. */
int platform_read(void *to, size_t bytes);
void platform_write(const char *text, size_t bytes);

/* Only Cortex-M measures; elsewhere these return 0. */
uint32_t platform_ticks(void);             /* since the last call */
uint32_t platform_ticks_per_million(void); /* instructions */
void platform_paint_stack(void);
uint32_t platform_stack_used(void); /* below the function that called platform_paint_stack */

int main(void);

#endif
