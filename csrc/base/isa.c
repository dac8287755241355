#include "base/isa.h"

#ifdef FV_HAVE_X86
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
