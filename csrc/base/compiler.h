/* What C99, C++11 and Microsoft's C spell differently. */
#ifndef FV_COMPILER_H
#define FV_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) || defined(_MSC_VER)
#define FV_RESTRICT __restrict
#elif defined(__cplusplus)
#define FV_RESTRICT
#else
#define FV_RESTRICT restrict
#endif

/* A struct from its fields, as an expression; and the initialiser that clears one. */
#ifdef __cplusplus
#define FV_VALUE(type, ...) (type{__VA_ARGS__})
#define FV_ZEROS                                                                                   \
    {                                                                                              \
    }
#else
#define FV_VALUE(type, ...) ((type){__VA_ARGS__})
#define FV_ZEROS {0}
#endif

#endif
