#include "network/layers.h"

#ifndef FV_OMIT_NETWORK
#ifdef FV_HAVE_SPARSE_LAYERS
#define BAD_SHAPE FV_ERROR_IMAGE
#else /* its shift may mark a sparse layer */
#define BAD_SHAPE FV_ERROR_UNSUPPORTED
#endif

static inline uint32_t shift_of(const fv_layer *shape) {
    return shape->shift - (fv_layer_is_sparse(shape) ? FV_SPARSE_LAYER : 0u);
}

fv_status fv_layers_open(fv_layer_view *first, uint32_t *count, const fv_image *model) {
    uint64_t rows = 0, weights = 0;
    first->shape = FV_LIST(model, "elay", fv_layer, count);
    FV_REQUIRE(first->shape);
    for (const fv_layer *layer = first->shape; layer < first->shape + *count; layer++) {
        if (layer->rows < 1 || layer->rows % FV_TILE || shift_of(layer) >= 31) return BAD_SHAPE;
        if (fv_layer_is_sparse(layer))
            FV_REQUIRE(layer->rows % FV_SPARSE_ROWS == 0 &&
                       FV_MAX(layer->rows, layer->columns) <= FV_MAX_CHANNELS);
        rows += layer->rows;
        weights += (uint32_t)layer->rows * layer->columns;
    }
    first->weights = FV_ARRAY(model, "ewei", int8_t, weights);
    first->scaling.gains = FV_ARRAY(model, "egai", int16_t, rows);
    const int32_t *biases = first->scaling.biases = FV_ARRAY(model, "ebia", int32_t, rows);
    FV_REQUIRE(first->weights && first->scaling.gains && biases);
    for (uint32_t row = 0; row < rows; row++) FV_REQUIRE(fv_magnitude_bits(biases[row]) < 1u << 29);
    return FV_OK;
}

fv_layer_view fv_next_layer(fv_layer_view *cursor) {
    fv_layer_view layer = *cursor;
    layer.scaling.shift = shift_of(layer.shape);
    cursor->shape++;
    cursor->weights += (uint32_t)layer.shape->rows * layer.shape->columns;
    cursor->scaling.gains += layer.shape->rows;
    cursor->scaling.biases += layer.shape->rows;
    return layer;
}

int fv_layer_fits(const fv_layer *shape, uint32_t rows, uint32_t columns) {
    return shape->rows == fv_padded(rows, FV_TILE) && shape->columns == fv_padded(columns, FV_TILE);
}
#endif
