/* Which kernel sets this build holds. FV_PORTABLE_ONLY leaves out all but portable C. */
#ifndef FV_ISA_H
#define FV_ISA_H

#include "base/format.h"

#if !defined(FV_PORTABLE_ONLY) && defined(__GNUC__)
#if defined(__x86_64__) && __STDC_HOSTED__
#define FV_HAVE_X86 1
#define FV_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define FV_AVX512                                                                                  \
    __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,"               \
                          "avx512vbmi,avx512vbmi2,avx512vnni")))
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define FV_HAVE_NEON 1
#elif defined(__ARM_FEATURE_MVE)
#define FV_HAVE_HELIUM 1
#elif defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32)
#define FV_HAVE_DSP 1
#endif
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
