/* Start-up code and platform.h for QEMU's MPS2 and MPS3 boards. Files come by semihosting. */
#include "platform.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define CONFIGURATION REGISTER(0xE000ED14)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT = 0x18 };
enum { READ_BINARY = 1, WRITE_BINARY = 5, EXIT_NORMALLY = 0x20026, EXIT_IN_ERROR = 0x20023 };
enum { TICK_MASK = 0xFFFFFF, RUN_ON_CORE_CLOCK = 5, TRAP_UNALIGNED = 8, PAINT = 0x5AC3A53C };

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

static uintptr_t input, output, last_tick;
static uint32_t *painted_from;

static uintptr_t semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t call(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    uintptr_t block[3] = {a, b, c};
    return semihost(operation, (uintptr_t)block);
}

#define OPEN(name, mode) call(SYS_OPEN, (uintptr_t)name, mode, sizeof name - 1)

int platform_read(void *to, size_t bytes) { return !call(SYS_READ, input, (uintptr_t)to, bytes); }

void platform_write(const char *text, size_t bytes) {
    call(SYS_WRITE, output, (uintptr_t)text, bytes);
}

uint32_t platform_ticks(void) {
    uint32_t now = SYSTICK_VALUE, passed = (last_tick - now) & TICK_MASK;
    last_tick = now;
    return passed;
}

uint32_t platform_ticks_per_million(void) {
    uint32_t rounds = 500000;
    platform_ticks();
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(rounds) : : "cc");
    return platform_ticks();
}

void platform_paint_stack(void) {
    volatile uint32_t *word;
    __asm__ volatile("mov %0, sp" : "=r"(word));
    painted_from = __builtin_dwarf_cfa(); /* the caller's stack pointer */
    while (word > bss_end) *--word = PAINT;
}

uint32_t platform_stack_used(void) {
    const uint32_t *word = bss_end;
    while (*word == PAINT) word++;
    return (uint32_t)(painted_from - word) * sizeof *word;
}

static void on_fault(void) { semihost(SYS_EXIT, EXIT_IN_ERROR); }

void on_reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    COPROCESSOR_ACCESS |= 0xFu << 20;
    __asm__ volatile("dsb\n isb" : : : "memory");
#endif
#ifndef __ARM_FEATURE_UNALIGNED
    CONFIGURATION |= TRAP_UNALIGNED; /* so that a Cortex-M3 is as strict as an M0+ */
#endif
    for (uint32_t *word = data_start; word < bss_end; word++)
        *word = word < data_end ? data_image[word - data_start] : 0;
    SYSTICK_RELOAD = TICK_MASK;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = RUN_ON_CORE_CLOCK;
    input = OPEN("recordings", READ_BINARY);
    output = OPEN("results", WRITE_BINARY);
    semihost(SYS_EXIT, main() ? EXIT_IN_ERROR : EXIT_NORMALLY);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void); /* reset, NMI, and the hard fault that all other faults become */
} vectors = {stack_top, {on_reset, on_fault, on_fault}};
