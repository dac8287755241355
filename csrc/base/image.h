/* Finds the named arrays of an image.
 */
#ifndef FV_IMAGE_H
#define FV_IMAGE_H

#include "base/isa.h"
#include "fixvox.h"

/* One part of a verified image, the model or a task, and the kernel set that it will use. */
typedef struct {
    const fv_image_header *header;
    uint32_t first, end; /* in the directory */
    fv_isa isa;
} fv_image;

/* Verifies an image, and gives its model. */
fv_status fv_image_open(fv_image *model, const void *bytes, size_t size);
fv_image fv_image_model(const fv_image_header *verified, fv_isa isa);
void fv_image_checksum(const fv_image_header *header, uint64_t checksum[2]);

/* Moves from any part to the task that follows it. Returns its name, or NULL if there is none. */
const char *fv_image_next_task(fv_image *part);

/* A section's name as one word. With it, the calls below pass all arguments in registers. */
#define FV_SECTION(name)                                                                           \
    ((uint32_t)(name)[0] | (uint32_t)(name)[1] << 8 | (uint32_t)(name)[2] << 16 |                  \
     (uint32_t)(name)[3] << 24)

/* The named section and its number of items; NULL if it is absent or not whole items. */
const void *fv_image_list(const fv_image *image, uint32_t name, size_t item_bytes, uint32_t *count);

/* The named section, or NULL unless it holds exactly `count` items. None holds UINT32_MAX. */
const void *fv_image_array(const fv_image *image, uint32_t name, size_t item_bytes, uint32_t count);

#define FV_ARRAY(image, name, type, count)                                                         \
    ((const type *)fv_image_array(image, FV_SECTION(name), sizeof(type),                           \
                                  (uint64_t)(count) >> 32 ? UINT32_MAX : (uint32_t)(count)))
#define FV_LIST(image, name, type, count)                                                          \
    ((const type *)fv_image_list(image, FV_SECTION(name), sizeof(type), count))

/* For the functions that open a stage: a checksum does not make an image trustworthy. */
#define FV_REQUIRE(condition)                                                                      \
    do {                                                                                           \
        if (!(condition)) return FV_ERROR_IMAGE;                                                   \
    } while (0)

#define FV_TRY(call)                                                                               \
    do {                                                                                           \
        fv_status tried = (call);                                                                  \
        if (tried != FV_OK) return tried;                                                          \
    } while (0)

#endif
