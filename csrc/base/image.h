/* The image container: a checksummed directory of named arrays. See docs/reference/image-format.md.
 */
#ifndef FV_IMAGE_H
#define FV_IMAGE_H

#include "fixvox.h"

/* cffi: begin */
#define FV_IMAGE_MAGIC 0x58564946 /* "FIVX" */
#define FV_IMAGE_VERSION 1

typedef struct {
    uint32_t magic, version, bytes, sections;
    uint64_t checksum[2]; /* of `sections`, and of everything after this header */
} fv_image_header;

typedef struct {
    char name[4];
    uint32_t offset, bytes;
} fv_section;

typedef enum {
    FV_ISA_PORTABLE,
    FV_ISA_AVX2,
    FV_ISA_AVX512,
    FV_ISA_NEON,
    FV_ISA_DSP,
    FV_ISA_HELIUM
} fv_isa;

/* A verified image, and the kernel set that stages opened on it will use. */
typedef struct {
    const fv_image_header *header;
    const fv_image_header *overlay; /* optional: a second image whose sections come first */
    fv_isa isa;
} fv_image;

fv_status fv_image_open(fv_image *image, const void *bytes, size_t size);
void fv_image_checksum(const fv_image_header *header, uint64_t checksum[2]);

int fv_isa_available(fv_isa isa); /* built in, and this CPU runs it */
fv_isa fv_isa_best(void);
/* cffi: end */

/* The named section and its number of items; NULL if it is absent or not whole items. */
const void *fv_image_list(const fv_image *image, const char *name, size_t item_bytes,
                          uint32_t *count);

/* The named section, or NULL unless it holds exactly `count` items. */
const void *fv_image_array(const fv_image *image, const char *name, size_t item_bytes,
                           uint64_t count);

#define FV_ARRAY(image, name, type, count)                                                         \
    ((const type *)fv_image_array(image, name, sizeof(type), (uint64_t)(count)))
#define FV_LIST(image, name, type, count)                                                          \
    ((const type *)fv_image_list(image, name, sizeof(type), count))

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
