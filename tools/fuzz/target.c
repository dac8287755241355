/* The libFuzzer target: opens a damaged image, and decodes with it if it is accepted. */
#include <assert.h>
#include <stdlib.h>

#include "exercise.h"

#define LARGEST_ARENA (256u << 20)
enum { SLOW_ARENA = 8 << 20, SAMPLES = 1 << 15 };

/* The checksum is mended anyway, so its bytes choose how to decode. */
typedef struct {
    uint8_t isa, garbage, mode, frames, chunk, threshold, sound, task, switch_at;
} choices;
enum { WHOLE = 1, NARROWBAND = 2, OWN_THRESHOLD = 4 };

/* Bursts of noise and of square waves, from silent to full scale. */
static void make_sound(int16_t *pcm, size_t count, uint32_t random) {
    for (size_t at = 0; at < count;) {
        random = random * 1664525 + 1013904223;
        uint32_t shift = random >> 28, period = random >> 20 & 31;
        for (size_t end = FV_MIN(count, at + (random >> 10 & 1023)); at < end; at++) {
            random = random * 1664525 + 1013904223;
            int32_t square = period && at / period % 2 ? INT16_MAX : INT16_MIN;
            pcm[at] = (int16_t)((period % 2 ? square : (int32_t)(random >> 16) - 32768) >> shift);
        }
    }
}

static void decode(const fv_image *image, choices chosen) {
    static int16_t pcm[SAMPLES];
    fv_decoder *d = new_decoder(image, chosen.garbage);
    size_t count = FV_MIN((size_t)fv_frame_samples(d) * (chosen.frames % 100u), SAMPLES);
    make_sound(pcm, count, chosen.sound);
    assert(fv_select_task(d, chosen.task % fv_task_count(d)) == FV_OK);
    if (chosen.mode & NARROWBAND) fv_set_narrowband(d);
    if (chosen.mode & OWN_THRESHOLD) fv_set_threshold(d, chosen.threshold * 129u);
    if (chosen.mode & WHOLE) {
        decode_whole(d, pcm, count, NULL);
    } else {
        size_t chunk = 50 + 9u * chosen.chunk, first = count * chosen.switch_at / 255;
        uint32_t next = chosen.task / 64u;
        feed_live(d, pcm, first, chunk, NULL);
        assert((fv_select_task(d, next) == FV_OK) == (fv_task_name(d, next) != NULL));
        decode_live(d, pcm + first, count - first, chunk, NULL);
    }
    free(d);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fv_image image;
    choices chosen;
    if (open_spread_image(&image, data, size) != FV_OK) return 0;
    memcpy(&chosen, data + offsetof(fv_image_header, checksum), sizeof chosen);
    image.isa = (fv_isa)(chosen.isa % (FV_ISA_HELIUM + 1));
    while (!fv_isa_available(image.isa)) image.isa--;
    uint64_t arena = arena_bytes_for(&image);
    assert(arena <= LARGEST_ARENA);
    if (arena && arena <= SLOW_ARENA) decode(&image, chosen);
    close_spread_image(&image);
    return 0;
}

/* ---- Mutations: libFuzzer's own would shift bytes, which no directory survives ---- */

static uint32_t below(uint32_t limit) { return (uint32_t)rand() % limit; }

static uint32_t changed(uint32_t value, uint32_t bits) {
    switch (below(7)) {
    case 0:
        return value + below(5) - 2;
    case 1:
        return value ^ 1u << below(bits);
    case 2:
        return (1u << below(bits)) - below(2);
    case 3:
        return below(2) ? 0 : UINT32_MAX >> (32 - bits + below(2));
    case 4:
        return below(2) ? value * 2 : value / 2;
    case 5:
        return below(20);
    default:
        return (uint32_t)rand() * 3;
    }
}

/* Changes one number, or sets a whole column of a table to it. */
static void damage_numbers(uint8_t *bytes, uint32_t size) {
    uint32_t width = 1u << below(3), value = 0;
    if (size < width) return;
    uint32_t at = below(size / width) * width, stride = below(6) ? size : width * (1 + below(4));
    memcpy(&value, bytes + (below(8) ? at : below(size / width) * width), width);
    value = changed(value, 8 * width);
    for (at %= stride; at + width <= size; at += stride) memcpy(bytes + at, &value, width);
}

/* Small sections hold the parameters, so of two sections the smaller is taken half the time. */
static fv_section *pick_section(fv_image_header *header) {
    fv_section *all = (fv_section *)(header + 1);
    fv_section *one = all + below(header->sections), *other = all + below(header->sections);
    return other->bytes < one->bytes && below(2) ? other : one;
}

static void damage(uint8_t *data, size_t size) {
    fv_image_header *header = (fv_image_header *)data;
    if (!header->sections || header->sections > (size - sizeof *header) / sizeof(fv_section))
        return;
    fv_section *section = pick_section(header);
    uint32_t kind = below(100);
    if (kind == 0)
        damage_numbers(data, offsetof(fv_image_header, checksum));
    else if (kind < 4)
        damage_numbers((uint8_t *)section, sizeof *section);
    else if (kind < 8)
        section->bytes -= 1u << below(5);
    else if (section->offset <= size && section->bytes <= size - section->offset)
        damage_numbers(data + section->offset, section->bytes);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    (void)most;
    if (size < sizeof(fv_image_header)) return size;
    srand(seed);
    for (uint32_t count = 1 + below(2); count > 0; count--) damage(data, size);
    for (size_t i = 0; i < sizeof(choices); i++)
        if (below(4) == 0) data[offsetof(fv_image_header, checksum) + i] = (uint8_t)rand();
    return size;
}
