/* A walk through the network's layers, in the order in which the image holds them. */
#ifndef FV_LAYERS_H
#define FV_LAYERS_H

#include "base/image.h"
#include "kernels/network_kernels.h"

typedef struct {
    const fv_layer *shape;
    const int8_t *weights;
    fv_scaling scaling;
} fv_layer_view;

/* Checks that the sections hold whole layers, and gives the first and their number. */
fv_status fv_layers_open(fv_layer_view *first, uint32_t *count, const fv_image *model);

/* Gives the current layer, and moves on. */
fv_layer_view fv_next_layer(fv_layer_view *cursor);

/* Whether a dense layer has at least so many rows and columns, and no whole tile more. */
int fv_layer_fits(const fv_layer *shape, uint32_t rows, uint32_t columns);

#endif
