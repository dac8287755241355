#ifndef FV_SELFTEST_NO_MAIN /* define it for firmware */
#include <stdio.h>

int main(void) {
    static FV_ALIGNED unsigned char arena[FV_MODEL_ARENA_BYTES];
    const uint16_t one = 1;
    int passed = fv_model_selftest(arena, sizeof arena);
    puts(passed ? "fv_model: self-test passed" : "fv_model: self-test FAILED");
    if (!*(const unsigned char *)&one) puts("This CPU is big-endian; fixvox needs little-endian.");
    return !passed;
}
#endif
