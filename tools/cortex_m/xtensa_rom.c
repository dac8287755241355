/* The arithmetic that an ESP8266 has in ROM, which its compiler's library therefore lacks. */
#include <stdint.h>

static uint64_t divide(uint64_t dividend, uint64_t divisor, uint64_t *rest) {
    uint64_t quotient = 0, bit = 1;
    for (; divisor < dividend && !(divisor >> 63); divisor <<= 1) bit <<= 1;
    for (; bit; bit >>= 1, divisor >>= 1)
        if (dividend >= divisor) dividend -= divisor, quotient |= bit;
    *rest = dividend;
    return quotient;
}

static uint64_t size_of(int64_t x) { return x < 0 ? -(uint64_t)x : (uint64_t)x; }

uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide(a, b, &a); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide(a, b, &a), a; }
uint32_t __udivsi3(uint32_t a, uint32_t b) { return (uint32_t)__udivdi3(a, b); }
uint32_t __umodsi3(uint32_t a, uint32_t b) { return (uint32_t)__umoddi3(a, b); }

int64_t __divdi3(int64_t a, int64_t b) {
    uint64_t quotient = __udivdi3(size_of(a), size_of(b));
    return (int64_t)((a < 0) != (b < 0) ? -quotient : quotient);
}

int32_t __divsi3(int32_t a, int32_t b) { return (int32_t)__divdi3(a, b); }

uint64_t __umulsidi3(uint32_t a, uint32_t b) {
    uint32_t a0 = a & 0xffff, a1 = a >> 16, b0 = b & 0xffff, b1 = b >> 16;
    return ((uint64_t)(a1 * b1) << 32) + (((uint64_t)(a1 * b0) + a0 * b1) << 16) + a0 * b0;
}

uint64_t __muldi3(uint64_t a, uint64_t b) {
    uint32_t crossed = (uint32_t)(a >> 32) * (uint32_t)b + (uint32_t)(b >> 32) * (uint32_t)a;
    return __umulsidi3((uint32_t)a, (uint32_t)b) + ((uint64_t)crossed << 32);
}
