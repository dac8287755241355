#include "kernels/sparse_kernels.h"
#include "kernels/vectorising.h"

#ifdef FV_HAVE_SPARSE_LAYERS
#define SPARSE_SPAN 256 /* columns whose numbers fit a byte */

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* A mask of the first bytes that add up to less than 256. The product has the running sums of their
 * halves, rounded up, which are right as far as the first that reaches 128. */
static inline uint64_t bytes_that_fit(uint64_t inputs) {
    uint64_t halves = (inputs + EACH_BYTE) >> 1 & 0x7f * EACH_BYTE;
    uint64_t over = halves * EACH_BYTE >> 7 & EACH_BYTE;
    return (over & (0 - over)) - 1;
}

/* Nothing branches on an input: that would be a coin toss. */
static void add_span(const int8_t *weights, size_t rows, size_t columns, const uint8_t *inputs,
                     int32_t *sums, fv_group_adder *add) {
    uint8_t places[SPARSE_SPAN + FV_GROUP], values[SPARSE_SPAN + FV_GROUP];
    size_t count = 0;
    for (size_t first = 0; first < columns; first += FV_TILE) {
        FV_UNROLL
        for (size_t k = 0; k < FV_TILE; k++) {
            size_t value = inputs[first + k];
            places[count] = (uint8_t)(first + k), values[count] = (uint8_t)value;
            count += (value + FV_MAX_ACTIVATION) >> 7;
        }
    }
    memset(places + count, 0, FV_GROUP);
    memset(values + count, 0, FV_GROUP);
    for (size_t at = 0; at < count;) {
        uint64_t group;
        memcpy(&group, values + at, sizeof group);
        uint64_t fit = bytes_that_fit(group);
        add(weights, rows, places + at, group & fit, sums);
        at += (size_t)((fit & EACH_BYTE) * EACH_BYTE >> 56);
    }
}

void fv_sparse_in_groups(const int8_t *weights, uint32_t rows, uint32_t columns,
                         const uint8_t *inputs, uint32_t steps, int32_t *sums,
                         fv_group_adder *add) {
    memset(sums, 0, steps * rows * sizeof *sums);
    for (; steps; steps--, inputs += columns, sums += rows)
        for (size_t at = 0; at < columns; at += SPARSE_SPAN)
            add_span(weights + at * rows, rows, FV_MIN(columns - at, (size_t)SPARSE_SPAN),
                     inputs + at, sums, add);
}

FV_ALWAYS_INLINE int16_t group_sum(const int8_t *weights, size_t rows, const uint8_t *columns,
                                   uint64_t inputs, size_t row) {
    int16_t sum = 0;
    FV_UNROLL
    for (size_t k = 0; k < FV_GROUP; k++)
        sum = fv_narrow16(sum +
                          (weights + columns[k] * rows)[row] * (int16_t)(inputs >> 8 * k & 255));
    return sum;
}

FV_VECTORISED static void add_group_portable(const int8_t *weights, size_t rows,
                                             const uint8_t *FV_RESTRICT columns, uint64_t inputs,
                                             int32_t *FV_RESTRICT sums) {
#ifdef FV_HAVE_VECTORS /* widened in a loop of their own: clang fits lanes to the widest type */
    int16_t totals[FV_MAX_CHANNELS];
    for (size_t row = 0; row < rows; row++)
        totals[row] = group_sum(weights, rows, columns, inputs, row);
    for (size_t row = 0; row < rows; row++) sums[row] += totals[row];
#else
    for (size_t row = 0; row < rows; row++)
        sums[row] += group_sum(weights, rows, columns, inputs, row);
#endif
}

static void sparse_portable(const int8_t *weights, uint32_t rows, uint32_t columns,
                            const uint8_t *inputs, uint32_t steps, int32_t *sums) {
    fv_sparse_in_groups(weights, rows, columns, inputs, steps, sums, add_group_portable);
}

fv_sparse_kernel *fv_sparse_kernel_for(fv_isa isa) {
#if defined(FV_HAVE_X86)
    if (isa == FV_ISA_AVX512) return fv_sparse_avx512;
    if (isa == FV_ISA_AVX2) return fv_sparse_avx2;
#elif defined(FV_HAVE_NEON)
    if (isa == FV_ISA_NEON) return fv_sparse_neon;
#elif defined(FV_HAVE_HELIUM)
    if (isa == FV_ISA_HELIUM) return fv_sparse_helium;
#endif
    (void)isa;
    return sparse_portable;
}
#endif
