#include "base/place.h"

size_t fv_place_size(fv_opener opener, void *trial, const void *bytes, size_t image_bytes) {
    fv_image image;
    fv_arena needed = FV_ZEROS;
    if (fv_image_open(&image, bytes, image_bytes) != FV_OK) return 0;
    if (opener(trial, &image, &needed) != FV_OK) return 0;
    return needed.used == (size_t)needed.used ? (size_t)needed.used : 0;
}

fv_status fv_place(fv_opener opener, size_t object_bytes, void *memory, size_t arena_bytes,
                   const void *bytes, size_t image_bytes) {
    fv_image image;
    fv_arena needed = FV_ZEROS, arena = FV_ZEROS;
    if (!memory) return FV_ERROR_ARGUMENT;
    if ((uintptr_t)memory % FV_ALIGN) return FV_ERROR_ALIGNMENT;
    FV_TRY(fv_image_open(&image, bytes, image_bytes));
    if (object_bytes > arena_bytes) return FV_ERROR_ARENA;
    FV_TRY(opener(memory, &image, &needed));
    if (needed.used > arena_bytes) return FV_ERROR_ARENA;
    arena.base = (uint8_t *)memory;
    return opener(memory, &image, &arena);
}
