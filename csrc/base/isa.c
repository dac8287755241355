#include "base/isa.h"

#if defined(FV_HAVE_X86) && defined(_MSC_VER)
#include <intrin.h>

/* Whether the system saves the registers `state` of XCR0, and CPUID's leaf 7 has these bits. */
static int has(unsigned state, unsigned ebx, unsigned ecx) {
    const unsigned popcnt_osxsave_avx = 1u << 23 | 1u << 27 | 1u << 28;
    int highest[4], basic[4], extended[4];
    __cpuid(highest, 0);
    __cpuid(basic, 1);
    if (highest[0] < 7 || popcnt_osxsave_avx & ~(unsigned)basic[2]) return 0;
    __cpuidex(extended, 7, 0);
    return !(state & ~_xgetbv(0) || ebx & ~(unsigned)extended[1] || ecx & ~(unsigned)extended[2]);
}

#define BMI_AVX2_BMI2 (1u << 3 | 1u << 5 | 1u << 8)

static int has_avx2(void) { return has(0x06, BMI_AVX2_BMI2, 0); }

static int has_avx512(void) {
    const unsigned f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
    const unsigned vbmi_vbmi2_vnni = 1u << 1 | 1u << 6 | 1u << 11;
    return has(0xe6, BMI_AVX2_BMI2 | f_dq_bw_vl, vbmi_vbmi2_vnni);
}
#elif defined(FV_HAVE_X86)
/* The compiler's runtime reads CPUID and XCR0 once; under a hypervisor each CPUID is slow. */
static int has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

static int has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("avx512vnni");
}
#endif

int fv_isa_available(fv_isa isa) {
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX2) return has_avx2();
    if (isa == FV_ISA_AVX512) return has_avx512();
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return 1;
#elif defined(FV_HAVE_DSP)
    if (isa == FV_ISA_DSP) return 1;
#elif defined(FV_HAVE_HELIUM)
    if (isa == FV_ISA_HELIUM) return 1;
#endif
    return isa == FV_ISA_PORTABLE;
}

fv_isa fv_isa_best(void) {
    int isa = FV_ISA_HELIUM;
    while (!fv_isa_available((fv_isa)isa)) isa--;
    return (fv_isa)isa;
}
