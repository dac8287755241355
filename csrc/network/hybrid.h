/* Adds the network's costs to the Gaussians', and chooses the codebooks that are worth scoring. */
#ifndef FV_HYBRID_H
#define FV_HYBRID_H

#include "network/network.h"

typedef struct {
    const fv_hybrid_params *params;
    const fv_network_kernels *kernels;
#ifdef FV_HAVE_SPARSE_LAYERS
    fv_sparse_kernel *sparse;
#endif
    fv_layer_view states, bottleneck, senones; /* the last two may have no shape */
    const fv_run *runs;
    const uint16_t *column_codebooks;
    int16_t *state_costs, *senone_costs;
    uint8_t *narrowed; /* the bottleneck's activations */
    int32_t *sums;
    uint32_t run_count, columns, top;
} fv_hybrid;

/* `column_codebooks` has the codebook of each column; the garbage model's two come last. */
fv_status fv_hybrid_open(fv_hybrid *h, const fv_network *network, const fv_image *model,
                         fv_arena *arena, const uint16_t *column_codebooks, uint32_t columns);

/* Finds the states' costs, and sets `wanted` to whether each codebook has a plausible state. */
void fv_hybrid_choose(fv_hybrid *h, const uint8_t *embedding, uint8_t *wanted);

/* Then, on the scores of the wanted codebooks: fills in every column. */
void fv_hybrid_mix(fv_hybrid *h, const uint8_t *wanted, uint16_t *scores);

#endif
