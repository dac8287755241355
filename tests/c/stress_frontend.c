/* Runs the front end and the features over raw samples, first with the image as it is and then with
 * seeded damage to its sections. Built with FV_CHECKED and the sanitisers, it stops at any
 * overflow.
 *
 *     stress_frontend IMAGE SAMPLES DAMAGED_COPIES */
#include "base/fixed.h"
#include "features/features.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 1 << 20, MOST_FRAMES = 400 };

static uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

/* An allocation of the file's exact size, so that a read past its end is seen. */
static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    void *bytes = malloc(MOST_BYTES);
    if (!file || !bytes) exit(2);
    *size = fread(bytes, 1, MOST_BYTES, file);
    fclose(file);
    return realloc(bytes, *size);
}

static int open_both(fv_frontend *frontend, fv_features *features, const fv_image *image,
                     fv_arena *arena) {
    return fv_frontend_open(frontend, image, arena) == FV_OK &&
           fv_features_open(features, image, arena) == FV_OK &&
           frontend->cepstra == features->cepstra;
}

static void make_features(fv_features *f, const int16_t *cepstra, size_t frames, int live) {
    int16_t feature[FV_MAX_FEATURES];
    size_t popped = 0;
    fv_features_reset(f);
    f->narrowband = next_random() & 1;
    if (!live) fv_features_fix_mean(f, cepstra, frames);
    for (size_t t = 0; t <= frames; t++) {
        if (t < frames) fv_features_push(f, cepstra + t * f->cepstra);
        if (t == frames) fv_features_end(f);
        while (fv_features_pop(f, feature)) popped++;
    }
    if (popped != frames) abort();
}

/* Returns 0 if the image is refused. */
static int run_image(const fv_image *image, const int16_t *pcm, size_t count) {
    static int16_t cepstra[MOST_FRAMES * FV_MAX_CEPSTRA];
    fv_frontend frontend;
    fv_features features;
    fv_arena arena = {.base = NULL};
    if (!open_both(&frontend, &features, image, &arena)) return 0;
    arena = (fv_arena){.base = memset(malloc((size_t)arena.used), 0xA5, (size_t)arena.used)};
    open_both(&frontend, &features, image, &arena);
    for (int mode = 0; mode < 2; mode++) {
        fv_frontend_reset(&frontend);
        if (next_random() & 1) fv_frontend_narrowband(&frontend);
        size_t frames = fv_frontend_run(&frontend, pcm, count, cepstra, MOST_FRAMES);
        make_features(&features, cepstra, frames, mode);
    }
    free(arena.base);
    return 1;
}

/* Sections are drawn alike, so the small ones with the parameters are hit as often as tables. */
static void damage(uint8_t *bytes, const fv_image *image) {
    static const uint8_t ends[] = {0, 0x7F, 0x80, 0xFF};
    const fv_section *sections = (const fv_section *)(image->header + 1);
    fv_section section = sections[next_random() % image->header->sections];
    for (uint32_t hits = 1 + next_random() % 8; hits; hits--)
        bytes[section.offset + next_random() % section.bytes] =
            next_random() & 1 ? ends[next_random() % 4] : (uint8_t)next_random();
}

int main(int argc, char **argv) {
    size_t size, pcm_bytes;
    fv_image image;
    long accepted = 0;
    if (argc != 4) return 2;
    uint8_t *bytes = read_file(argv[1], &size), *intact = read_file(argv[1], &size);
    int16_t *pcm = read_file(argv[2], &pcm_bytes);
    if (fv_image_open(&image, bytes, size) != FV_OK) return 1;
    image.isa = FV_ISA_PORTABLE; /* the one set whose arithmetic is checked */
    if (!run_image(&image, pcm, pcm_bytes / 2)) return 1;
    for (long copies = atol(argv[3]); copies > 0; copies--) {
        damage(memcpy(bytes, intact, size), &image);
        accepted += run_image(&image, pcm, pcm_bytes / 2);
    }
    printf("%ld\n", accepted);
    free(bytes), free(intact), free(pcm);
    return 0;
}
