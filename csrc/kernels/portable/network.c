#include "kernels/network_kernels.h"

#ifndef FV_OMIT_NETWORK
static void dense_portable(const int8_t *weights, uint32_t rows, uint32_t columns,
                           const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    for (uint32_t step = 0; step < steps; step++, inputs += columns) {
        const int8_t *tile = weights;
        for (uint32_t first = 0; first < rows; first += FV_TILE, sums += FV_TILE) {
            memset(sums, 0, FV_TILE * sizeof *sums);
            for (const uint8_t *in = inputs; in < inputs + columns; in += FV_TILE)
                for (size_t row = 0; row < FV_TILE; row++, tile += FV_TILE)
                    for (size_t i = 0; i < FV_TILE; i++) sums[row] += tile[i] * in[i];
        }
    }
}

const fv_network_kernels *fv_network_kernels_for(fv_isa isa) {
    static const fv_network_kernels portable = {dense_portable, fv_depthwise_loop, fv_activate_loop,
                                                fv_accumulate_loop};
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX512) return &fv_network_avx512;
#endif
    (void)isa;
    return &portable;
}
#endif
