/* The multiplies that add to a total. */
#ifndef FV_AVX512_PRODUCTS_H
#define FV_AVX512_PRODUCTS_H

#include <immintrin.h>

#if defined(__GNUC__) || defined(__clang__)
/* With the intrinsics, GCC copies each total to another register and back. */
#define ADD_PRODUCTS_AVX512(instruction, total, a, b)                                              \
    __asm__("vp" #instruction " %2, %1, %0" : "+v"(total) : "v"(a), "v"(b))
#else
#define ADD_PRODUCTS_AVX512(instruction, total, a, b)                                              \
    total = _mm512_##instruction##_epi32(total, a, b)
#endif

#endif
