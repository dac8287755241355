/* A walk through the network's layers, in the order in which the image holds them. */
#ifndef FV_LAYERS_H
#define FV_LAYERS_H

#include "base/image.h"
#include "kernels/network_kernels.h"
#include "kernels/sparse_kernels.h"

typedef struct {
    const fv_layer *shape;
    const int8_t *weights;
    fv_scaling scaling;
} fv_layer_view;

/* Checks that the sections hold whole layers, and gives the first and their number. */
fv_status fv_layers_open(fv_layer_view *first, uint32_t *count, const fv_image *model);

/* Gives the current layer, and moves on. */
fv_layer_view fv_next_layer(fv_layer_view *cursor);

static inline int fv_layer_is_sparse(const fv_layer *shape) {
#ifdef FV_HAVE_SPARSE_LAYERS
    return shape->shift >= FV_SPARSE_LAYER;
#else
    return (void)shape, 0;
#endif
}

/* The kernel that multiplies by a dense layer, of a network or of its heads. */
#ifdef FV_HAVE_SPARSE_LAYERS
#define FV_MULTIPLY(stage, shape)                                                                  \
    (fv_layer_is_sparse(shape) ? (stage)->sparse : (stage)->kernels->dense)
#else
#define FV_MULTIPLY(stage, shape) (stage)->kernels->dense
#endif

/* Whether a dense layer has at least so many rows and columns, and no whole tile more. */
int fv_layer_fits(const fv_layer *shape, uint32_t rows, uint32_t columns);

#endif
