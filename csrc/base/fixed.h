/* The fixed-point operations. A build with FV_CHECKED stops where a range is exceeded. */
#ifndef FV_FIXED_H
#define FV_FIXED_H

#include "base/compiler.h"
#include "base/tuning.h"

/* All that the core takes from a C library, declared here because <string.h> may be missing. */
#if __STDC_HOSTED__
#include <string.h>
#else
#ifdef __cplusplus
extern "C" {
#endif
void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);
#ifdef __cplusplus
}
#endif
#endif

#ifdef FV_CHECKED
#include <assert.h>
#define FV_CHECK(condition) assert(condition)
#else
#define FV_CHECK(condition) ((void)0)
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#endif

#if defined(__GNUC__) || defined(__clang__)
/* Without the empty statement, GCC drops a function that does nothing but prefetch. */
#define FV_PREFETCH(address)                                                                       \
    do {                                                                                           \
        __builtin_prefetch(address);                                                               \
        __asm__ volatile("");                                                                      \
    } while (0)
#elif defined(_M_X64)
#define FV_PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define FV_PREFETCH(address) ((void)(address))
#endif

/* Before a short loop: GCC would unroll it first, and then fail to vectorise it. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define FV_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define FV_KEEP_LOOP
#endif

#define FV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FV_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline unsigned fv_padded(unsigned count, unsigned block) {
    return (count + block - 1) / block * block;
}

static inline int32_t fv_clamp(int32_t x, int32_t low, int32_t high) {
    return x < low ? low : x > high ? high : x;
}

/* As fv_clamp, in a form that compilers keep in 16-bit lanes. */
static inline int16_t fv_within16(int16_t x, int16_t low, int16_t high) {
    x = FV_MAX(x, low);
    return FV_MIN(x, high);
}

/* For a value that is known to fit. */
static inline int16_t fv_narrow16(int32_t x) {
    FV_CHECK(x >= INT16_MIN && x <= INT16_MAX);
    return (int16_t)x;
}

static inline int16_t fv_saturate16(int32_t x) {
    return (int16_t)fv_clamp(x, INT16_MIN, INT16_MAX);
}

/* x / 2^shift, halves rounded up. */
static inline int32_t fv_round_shift(int32_t x, unsigned shift) {
    FV_CHECK(shift < 31 && x <= INT32_MAX - (1 << shift >> 1));
    return (x + (1 << shift >> 1)) >> shift;
}

/* a * b / 2^15, halves rounded up, for b >= 0. */
static inline int16_t fv_times_gain(int16_t a, int16_t b) {
    return fv_narrow16(((a * b >> 14) + 1) >> 1);
}

/* x * y / 2^16, rounded down. */
static inline int32_t fv_multiply_32x16(int32_t x, int16_t y) {
    return (int32_t)((int64_t)x * y >> 16);
}

/* x * fraction / 2^32, rounded down, from two 32-bit products. */
static inline uint64_t fv_multiply_64x32(uint64_t x, uint32_t fraction) {
    return (x >> 32) * fraction + ((x & UINT32_MAX) * fraction >> 32);
}

/* |x|, less one if x is negative: an OR of these shows how many bits a block needs. */
static inline uint32_t fv_magnitude_bits(int32_t x) { return (uint32_t)(x ^ (x >> 31)); }

/* The position of the highest set bit of x, which is not 0. */
static inline int fv_top_bit(uint64_t x) {
    FV_CHECK(x != 0);
#if defined(__GNUC__) || defined(__clang__)
    return 63 - __builtin_clzll(x);
#elif defined(_M_X64) || defined(_M_ARM64)
    unsigned long top;
    _BitScanReverse64(&top, x);
    return (int)top;
#else
    int top = 0;
    while (x >>= 1) top++;
    return top;
#endif
}

static inline uint8_t fv_add_saturate_u8(uint8_t a, uint8_t b) {
    uint8_t room = (uint8_t)~b;
    return (uint8_t)(FV_MIN(a, room) + b);
}

static inline uint8_t fv_subtract_saturate_u8(uint8_t a, uint8_t b) {
    return (uint8_t)(FV_MAX(a, b) - b);
}

static inline uint16_t fv_add_saturate_u16(uint16_t a, uint16_t b) {
    uint16_t sum = (uint16_t)(a + b);
    return sum < a ? UINT16_MAX : sum;
}

#endif
