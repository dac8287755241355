/* platform.h for Linux programs. Debian's compilers for 32-bit RISC-V and for Xtensa have no C
 * library, so there this file is one, and shows how little the core needs. */
#include "platform.h"

#if __STDC_HOSTED__
#include <unistd.h>
#else
#ifdef __xtensa__
enum { LINUX_READ = 12, LINUX_WRITE = 13, LINUX_EXIT = 118 };

static long system_call(long number, long first, const void *second, size_t third) {
    register long a2 __asm__("a2") = number, a6 __asm__("a6") = first;
    register const void *a3 __asm__("a3") = second;
    register size_t a4 __asm__("a4") = third;
    __asm__ volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
    return a2;
}
#else
enum { LINUX_READ = 63, LINUX_WRITE = 64, LINUX_EXIT = 93 };

static long system_call(long number, long first, const void *second, size_t third) {
    register long a0 __asm__("a0") = first, a7 __asm__("a7") = number;
    register const void *a1 __asm__("a1") = second;
    register size_t a2 __asm__("a2") = third;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}
#endif

#define read(file, to, bytes) system_call(LINUX_READ, file, to, bytes)
#define write(file, from, bytes) system_call(LINUX_WRITE, file, from, bytes)

void _start(void) { system_call(LINUX_EXIT, main(), NULL, 0); }

void *memmove(void *to, const void *from, size_t bytes) {
    unsigned char *out = to;
    const unsigned char *in = from;
    if (out < in)
        while (bytes--) *out++ = *in++;
    else
        while (bytes--) out[bytes] = in[bytes];
    return to;
}

void *memcpy(void *to, const void *from, size_t bytes) { return memmove(to, from, bytes); }

void *memset(void *to, int value, size_t bytes) {
    while (bytes--) ((unsigned char *)to)[bytes] = (unsigned char)value;
    return to;
}
#endif

int platform_read(void *to, size_t bytes) { return read(0, to, bytes) == (long)bytes; }

void platform_write(const char *text, size_t bytes) {
    if (write(1, text, bytes) != (long)bytes) __builtin_trap();
}

uint32_t platform_ticks(void) { return 0; }
uint32_t platform_ticks_per_million(void) { return 0; }
void platform_paint_stack(void) {}
uint32_t platform_stack_used(void) { return 0; }
