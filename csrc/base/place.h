/* What every public object does to take its place at the start of the caller's arena. */
#ifndef FV_PLACE_H
#define FV_PLACE_H

#include "base/arena.h"
#include "base/image.h"

/* In firmware's one file, this has a function and all that only it calls compiled for size. */
#if defined(__GNUC__) && !defined(FV_HOSTED)
#define FV_RARE __attribute__((cold))
#else
#define FV_RARE
#endif

/* Fills in an object, and carves its own bytes and then its buffers. */
typedef fv_status (*fv_opener)(void *object, const fv_image *image, fv_arena *arena);

/* The arena that an object needs, or 0. `trial` is room for its struct. */
size_t fv_place_size(fv_opener opener, void *trial, const void *bytes, size_t image_bytes);

/* Measures in the arena's first `object_bytes`, which spares the stack, and then carves. */
fv_status fv_place(fv_opener opener, size_t object_bytes, void *memory, size_t arena_bytes,
                   const void *bytes, size_t image_bytes);

#endif
