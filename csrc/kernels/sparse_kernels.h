/* A dense layer on inputs that are mostly zero, and otherwise small. */
#ifndef FV_SPARSE_KERNELS_H
#define FV_SPARSE_KERNELS_H

#include "base/fixed.h"
#include "base/isa.h"

#if !defined(FV_OMIT_NETWORK) && !defined(FV_OMIT_SPARSE_LAYERS)
#define FV_HAVE_SPARSE_LAYERS 1

/* As the network's `dense`, but weights are [column][row], and rows a multiple of FV_SPARSE_ROWS.
 * Neither count is over FV_MAX_CHANNELS. */
typedef void fv_sparse_kernel(const int8_t *weights, uint32_t rows, uint32_t columns,
                              const uint8_t *inputs, uint32_t steps, int32_t *sums);

fv_sparse_kernel *fv_sparse_kernel_for(fv_isa isa);
#if defined(FV_HAVE_X86)
void fv_sparse_avx2(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                    uint32_t steps, int32_t *sums);
void fv_sparse_avx512(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                      uint32_t steps, int32_t *sums);
#elif defined(FV_HAVE_NEON)
void fv_sparse_neon(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                    uint32_t steps, int32_t *sums);
#elif defined(FV_HAVE_HELIUM)
void fv_sparse_helium(const int8_t *weights, uint32_t rows, uint32_t columns, const uint8_t *inputs,
                      uint32_t steps, int32_t *sums);
#endif

#define FV_GROUP 8

/* Adds the products of FV_GROUP columns to one step's sums. Their inputs, which are the bytes of a
 * word, add up to less than 256, so a row's sum over the group fits 16 bits. */
typedef void fv_group_adder(const int8_t *weights, size_t rows, const uint8_t *columns,
                            uint64_t inputs, int32_t *sums);

/* The kernel, for a set that can add a group's products to the sums of one step. */
void fv_sparse_in_groups(const int8_t *weights, uint32_t rows, uint32_t columns,
                         const uint8_t *inputs, uint32_t steps, int32_t *sums, fv_group_adder *add);
#endif

#endif
