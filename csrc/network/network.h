/* A causal network on the log spectrum. For each frame it gives that spectrum with noise and echo
 * taken out, the presence of speech, and an embedding from which hybrid.h makes costs. */
#ifndef FV_NETWORK_H
#define FV_NETWORK_H

#include "base/arena.h"
#include "network/layers.h"

typedef struct {
    const fv_network_params *params; /* NULL in a model without a network */
    const fv_network_kernels *kernels;
#ifdef FV_HAVE_SPARSE_LAYERS
    fv_sparse_kernel *sparse;
#endif
    fv_layer_view body, heads; /* the first layer of each */
    int16_t *frames;           /* a ring of log spectra in nats, waiting for their gains */
    int32_t *means;            /* per band, with more fraction bits */
    int16_t *histories;        /* per block, a ring of its inputs */
    uint16_t *places;          /* per block, where in that ring the batch starts */
    uint8_t *inputs, *hidden;  /* [step][...] of one batch */
    int16_t *outputs;          /* likewise: each frame's gains, then presence */
    int32_t *sums;
    uint32_t history_values, head_count;
    uint16_t bands, ring_frames;
    uint16_t newest;  /* in the ring */
    uint16_t steps;   /* in the running means */
    uint16_t filled;  /* frames in the batch that is being gathered */
    uint16_t waiting; /* frames in the ring that have not been popped, */
    uint16_t padding; /* of which these many only repeat the last */
    uint16_t delay;   /* frames */
    uint16_t next;    /* frame of the outputs */
    uint16_t unseen;  /* frames of the outputs that lie before the audio */
    uint8_t ended;
} fv_network;

fv_status fv_network_open(fv_network *n, const fv_image *model, fv_arena *arena, unsigned bands);
void fv_network_reset(fv_network *n);

/* After each push, and after `ended` is set, pop until that returns NULL. */
void fv_network_push(fv_network *n, const int16_t *logspec);

/* Returns the embedding of the frame's step, which lasts until the next call. */
const uint8_t *fv_network_pop(fv_network *n, int16_t *logspec, int8_t *presence);

#endif
