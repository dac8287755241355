/* What C99, C++11 and Microsoft's C spell differently, and what the core assumes of them. */
#ifndef FV_COMPILER_H
#define FV_COMPILER_H

#include <stddef.h>
#include <stdint.h>

/* fixvox.h refuses a 16-bit int, so that a program's own files say why too. */
#if !defined(UINT8_MAX) || !defined(UINT64_MAX)
#error "fixvox needs 8-bit bytes and 64-bit integers: images are read in place"
#elif SIZE_MAX < 0xFFFFFFFF || UINTPTR_MAX > UINT64_MAX
#error "fixvox needs a size_t of 32 bits or more, and its arena has room for 64-bit pointers"
#elif - 5 >> 1 != -3
#error "fixvox needs >> to keep the sign: its fixed-point arithmetic rounds with it"
#elif defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "fixvox needs a little-endian CPU: images are read in place"
#elif defined(_MSC_VER) && _MSC_VER < 1920
#error "fixvox needs Visual Studio 2019 or later, for C99 and for AVX-512"
#elif defined(__cplusplus) && __cplusplus < 201103L && !defined(_MSC_VER)
#error "fixvox needs C99 or C++11"
#endif

/* What the preprocessor cannot see. A compiler that fails one shows its name. */
typedef char fv_needs_narrowing_to_wrap[(int16_t)(uint16_t)0x8001 == -32767 ? 1 : -1];
typedef struct {
    uint8_t byte;
    uint32_t word;
} fv_padding;
typedef char fv_needs_structs_that_are_not_packed[sizeof(fv_padding) == 8 ? 1 : -1];

#if defined(__GNUC__) || defined(_MSC_VER)
#define FV_RESTRICT __restrict
#elif defined(__cplusplus)
#define FV_RESTRICT
#else
#define FV_RESTRICT restrict
#endif

#if defined(__GNUC__) || defined(__clang__)
#define FV_ALWAYS_INLINE __attribute__((always_inline)) static inline
#elif defined(_MSC_VER)
#define FV_ALWAYS_INLINE static __forceinline
#else
#define FV_ALWAYS_INLINE static inline
#endif

#if defined(__GNUC__) || defined(__clang__)
#define FV_NEVER_INLINE __attribute__((noinline))
#else
#define FV_NEVER_INLINE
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
