/* What CMSIS-DSP takes from CMSIS-Core, which its source package lacks: a name for each of the
 * Cortex-M4's DSP instructions. */
#ifndef CMSIS_COMPILER_H
#define CMSIS_COMPILER_H

#include <arm_acle.h>

#define __ALIGNED(bytes) __attribute__((aligned(bytes)))
#define __STATIC_INLINE static inline
#define __STATIC_FORCEINLINE __attribute__((always_inline)) static inline
#define __WEAK __attribute__((weak))
#define __ASM __asm__

#define __CLZ(x) ((x) ? __builtin_clz(x) : 32)
#define __SSAT __ssat
#define __USAT __usat
#define __QADD __qadd
#define __QSUB __qsub
#define __QADD16 __qadd16
#define __QSUB16 __qsub16
#define __QASX __qasx
#define __QSAX __qsax
#define __SHADD16 __shadd16
#define __SHSUB16 __shsub16
#define __SHASX __shasx
#define __SHSAX __shsax
#define __SMUAD __smuad
#define __SMUADX __smuadx
#define __SMUSD __smusd
#define __SMUSDX __smusdx
#define __SMLAD __smlad
#define __SMLADX __smladx
#define __SMLSDX __smlsdx
#define __SMLALD __smlald
#define __SXTB16 __sxtb16

#define PACKED(instruction, x, y, shift)                                                           \
    ({                                                                                             \
        uint32_t packed;                                                                           \
        __asm__(instruction " %3" : "=r"(packed) : "r"(x), "r"(y), "I"(shift));                    \
        packed;                                                                                    \
    })
#define __PKHBT(x, y, shift) PACKED("pkhbt %0, %1, %2, lsl", x, y, shift)
#define __PKHTB(x, y, shift) PACKED("pkhtb %0, %1, %2, asr", x, y, shift)

#endif
