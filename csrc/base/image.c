#include "base/image.h"

#include "base/fixed.h"

#define SWAPPED_MAGIC 0x46495658u

void fv_image_checksum(const fv_image_header *header, uint64_t checksum[2]) {
    const uint32_t *words = (const uint32_t *)(header + 1);
    uint64_t sum = header->sections, sum_of_sums = 0; /* Fletcher's sums, modulo 2^64 */
    for (size_t i = 0, count = (header->bytes - sizeof *header) / 4; i < count; i++) {
        sum += words[i];
        sum_of_sums += sum;
    }
    checksum[0] = sum;
    checksum[1] = sum_of_sums;
}

static const fv_section *directory_of(const fv_image_header *header) {
    return (const fv_section *)(header + 1);
}

static fv_status check_directory(const fv_image_header *header) {
    FV_REQUIRE(header->sections <= (header->bytes - sizeof *header) / sizeof(fv_section));
    for (uint32_t i = 0; i < header->sections; i++) {
        const fv_section *section = directory_of(header) + i;
        FV_REQUIRE(section->offset % 8 == 0 && section->offset <= header->bytes);
        FV_REQUIRE(section->bytes <= header->bytes - section->offset);
    }
    return FV_OK;
}

static int is_named(const fv_section *section, uint32_t name) {
    return FV_SECTION((const uint8_t *)section->name) == name;
}

/* Takes in the sections up to the next task. */
static void extend_part(fv_image *part) {
    while (part->end < part->header->sections &&
           !is_named(directory_of(part->header) + part->end, FV_SECTION("task")))
        part->end++;
}

fv_image fv_image_model(const fv_image_header *verified, fv_isa isa) {
    fv_image model = {verified, 0, 0, isa};
    extend_part(&model);
    return model;
}

const char *fv_image_next_task(fv_image *part) {
    uint32_t bytes;
    if (part->end == part->header->sections) return NULL;
    part->first = part->end++;
    extend_part(part);
    const char *name = FV_LIST(part, "task", char, &bytes);
    return bytes && name[bytes - 1] == '\0' ? name : "";
}

fv_status fv_image_open(fv_image *model, const void *bytes, size_t size) {
    const fv_image_header *header = (const fv_image_header *)bytes;
    uint64_t checksum[2];
    if (!bytes) return FV_ERROR_ARGUMENT;
    if ((uintptr_t)bytes % FV_ALIGN) return FV_ERROR_ALIGNMENT;
    FV_REQUIRE(size >= sizeof *header);
    if (header->magic == SWAPPED_MAGIC) return FV_ERROR_BYTE_ORDER;
    FV_REQUIRE(header->magic == FV_IMAGE_MAGIC);
    if (header->version != FV_IMAGE_VERSION) return FV_ERROR_VERSION;
    FV_REQUIRE(header->bytes >= sizeof *header && header->bytes <= size && header->bytes % 4 == 0);
    fv_image_checksum(header, checksum);
    if (checksum[0] != header->checksum[0] || checksum[1] != header->checksum[1])
        return FV_ERROR_CHECKSUM;
    FV_TRY(check_directory(header));
    *model = fv_image_model(header, fv_isa_best());
    return FV_OK;
}

const void *fv_image_list(const fv_image *image, uint32_t name, size_t item_bytes,
                          uint32_t *count) {
    *count = 0;
    for (uint32_t i = image->first; i < image->end; i++) {
        const fv_section *section = directory_of(image->header) + i;
        if (!is_named(section, name)) continue;
        *count = (uint32_t)(section->bytes / item_bytes);
        return section->bytes % item_bytes ? NULL
                                           : (const uint8_t *)image->header + section->offset;
    }
    return NULL;
}

const void *fv_image_array(const fv_image *image, uint32_t name, size_t item_bytes,
                           uint32_t count) {
    uint32_t found;
    const void *data = fv_image_list(image, name, item_bytes, &found);
    return found == count ? data : NULL;
}
