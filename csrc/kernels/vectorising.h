/* What portable C needs so that compilers vectorise it. */
#ifndef FV_VECTORISING_H
#define FV_VECTORISING_H

#include "base/compiler.h"

#if defined(__SSE2__) || defined(_M_X64) || defined(__ARM_NEON) || defined(_M_ARM64) ||            \
    defined(__wasm_simd128__) || defined(__riscv_vector) || defined(__ALTIVEC__)
#define FV_HAVE_VECTORS 1
#endif

/* Before a loop of a few constant turns, whose arrays should be registers: at -O2, compilers
 * often leave it rolled. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define FV_UNROLL _Pragma("GCC unroll 16")
#elif defined(__clang__) && !defined(__OPTIMIZE_SIZE__)
#define FV_UNROLL _Pragma("clang loop unroll(full)")
#else
#define FV_UNROLL
#endif

/* Before a function. At -O2, GCC would vectorise only loops whose counts it knows. */
#if defined(FV_HAVE_VECTORS) && defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__)
#define FV_VECTORISED __attribute__((optimize("vect-cost-model=dynamic")))
#else
#define FV_VECTORISED
#endif

/* Where values past the last may be read and written: vectors take them along, to spare a tail. */
static inline size_t fv_rounded_up(size_t count, size_t block) {
#ifdef FV_HAVE_VECTORS
    return (count + block - 1) / block * block;
#else
    return (void)block, count;
#endif
}

#endif
