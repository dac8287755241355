/* Carves buffers from the caller's memory. With no base, it only adds up their sizes. */
#ifndef FV_ARENA_H
#define FV_ARENA_H

#include "base/compiler.h"
#include "fixvox.h"

#ifdef FV_ARENA_GAPS /* or AddressSanitizer would miss an overrun from one buffer into the next */
#include <sanitizer/asan_interface.h>
#endif

typedef struct {
    uint8_t *base;
    uint64_t used;
    void *scratch; /* the largest scratch buffer so far */
    uint64_t scratch_bytes;
    uint64_t scratch_used; /* by the stage that is being opened */
} fv_arena;

#define FV_ARENA_AT(base) {(uint8_t *)(base), 0, NULL, 0, 0}

/* Sizes must not depend on the target: no pointers, size_t or enums in what is carved. */
static inline void *fv_arena_take(fv_arena *arena, size_t item_bytes, uint64_t count) {
    uint64_t bytes = count * item_bytes;
    uint64_t align = bytes >= 4096 ? 64 : 8; /* a cache line, where the waste is negligible */
    uint64_t start = (arena->used + align - 1) & ~(align - 1);
    arena->used = start + bytes;
#ifdef FV_ARENA_GAPS
    if (arena->base) ASAN_UNPOISON_MEMORY_REGION(arena->base + start, bytes); /* a task's reuse */
    if (arena->base) ASAN_POISON_MEMORY_REGION(arena->base + arena->used, FV_ARENA_GAPS);
    arena->used += FV_ARENA_GAPS;
#endif
    return arena->base ? arena->base + (size_t)start : NULL;
}

/* Stages run in turn, so each may have one buffer that the others use too: it holds nothing from
 * one call to the next. */
static inline void *fv_arena_scratch(fv_arena *arena, size_t item_bytes, uint64_t count) {
#ifdef FV_ARENA_GAPS
    arena->scratch_bytes = 0; /* unshared, so that each has its own end */
#endif
    if (count * item_bytes > arena->scratch_bytes) {
        arena->scratch = fv_arena_take(arena, item_bytes, count);
        arena->scratch_bytes = count * item_bytes;
    }
    arena->scratch_used = count * item_bytes;
    return arena->scratch;
}

/* A further such buffer of the same stage: after its others, if they have left room. */
static inline void *fv_arena_more_scratch(fv_arena *arena, size_t item_bytes, uint64_t count) {
    uint64_t bytes = count * item_bytes, start = (arena->scratch_used + 7) & ~(uint64_t)7;
    if (bytes >= 4096 || start + bytes > arena->scratch_bytes)
        return fv_arena_take(arena, item_bytes, count);
    arena->scratch_used = start + bytes;
    return arena->scratch ? (uint8_t *)arena->scratch + (size_t)start : NULL;
}

#define FV_SCRATCH(arena, type, count)                                                             \
    ((type *)fv_arena_scratch(arena, sizeof(type), (uint64_t)(count)))
#define FV_MORE_SCRATCH(arena, type, count)                                                        \
    ((type *)fv_arena_more_scratch(arena, sizeof(type), (uint64_t)(count)))
#define FV_TAKE(arena, type, count) ((type *)fv_arena_take(arena, sizeof(type), (uint64_t)(count)))

#endif
