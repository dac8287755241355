/* Which kernel sets this build holds. FV_PORTABLE_ONLY leaves out all but portable C. */
#ifndef FV_ISA_H
#define FV_ISA_H

#include "base/format.h"

#if !defined(FV_PORTABLE_ONLY) && (defined(__GNUC__) || defined(_MSC_VER))
#if (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC) && __STDC_HOSTED__
#define FV_HAVE_X86 1
#elif (defined(__aarch64__) && defined(__ARM_NEON)) || defined(_M_ARM64)
#define FV_HAVE_NEON 1
#elif defined(__ARM_FEATURE_MVE)
#define FV_HAVE_HELIUM 1
#elif defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32)
#define FV_HAVE_DSP 1
#endif
#endif

#if defined(FV_HAVE_X86) && (defined(__GNUC__) || defined(__clang__))
#define FV_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define FV_AVX512                                                                                  \
    __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,"               \
                          "avx512vbmi,avx512vbmi2,avx512vnni")))
/* One load, where the compiler would fold one into each use. */
#define FV_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else /* MSVC allows any intrinsic anywhere */
#define FV_AVX2
#define FV_AVX512
#define FV_IN_REGISTER(vector) ((void)0)
#endif

/* In MSVC's place, clang before 19 declares only the intrinsics of the command line's CPU. */
#if defined(FV_HAVE_X86) && defined(_MSC_VER) && defined(__clang__)
/* clang-format off */
#include <immintrin.h>
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <bmiintrin.h>
#include <bmi2intrin.h>
#include <avx512fintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
#include <avx512vlbwintrin.h>
#include <avx512vbmiintrin.h>
#include <avx512vbmi2intrin.h>
#include <avx512vlvbmi2intrin.h>
#include <avx512vnniintrin.h>
/* clang-format on */
#endif

/* For Windows, GCC may spill a vector with an aligned move to a stack that it has not aligned (its
 * bug 54412). So the assembler takes each such move as an unaligned one. */
#if defined(FV_HAVE_X86) && defined(__MINGW64__) && !defined(__clang__)
#define FV_UNALIGNED(from, to) ".macro " from " x:vararg\n" to " \\x\n.endm\n"
__asm__(".ifndef .Lfv_unaligned\n.set .Lfv_unaligned, 1\n" FV_UNALIGNED("vmovdqa", "vmovdqu")
            FV_UNALIGNED("vmovdqa32", "vmovdqu32") FV_UNALIGNED("vmovdqa64", "vmovdqu64")
                FV_UNALIGNED("vmovaps", "vmovups") ".endif");
#endif

/* A Cortex-M's set is known when compiling and is complete, so firmware need not carry portable C.
 */
#if defined(FV_OMIT_PORTABLE) && defined(FV_HAVE_HELIUM)
#define FV_ONLY_KERNELS(stage) fv_##stage##_helium
#elif defined(FV_OMIT_PORTABLE) && defined(FV_HAVE_DSP)
#define FV_ONLY_KERNELS(stage) fv_##stage##_dsp
#endif

int fv_isa_available(fv_isa isa); /* built in, and this CPU runs it */
fv_isa fv_isa_best(void);

#endif
