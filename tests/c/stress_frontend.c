/* Runs the front end, any network and the features over raw samples, first with the image as it is
 * and then with seeded damage to its sections. Built with FV_CHECKED and the sanitisers, it stops
 * at any overflow.
 *
 *     stress_frontend IMAGE SAMPLES DAMAGED_COPIES */
#include "api/listener.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 1 << 22, MOST_FRAMES = 400 };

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

static size_t pop_features(fv_features *f) {
    int16_t feature[FV_MAX_FEATURES];
    size_t popped = 0;
    for (int8_t presence; fv_features_pop(f, &presence); popped++) fv_features_compute(f, feature);
    return popped;
}

static void make_features(fv_listener *l, const int16_t *rows, size_t frames, int live) {
    fv_features *f = &l->features;
    size_t stride = fv_listener_stride(l), surveyed = live ? frames : 0, popped = 0;
    fv_features_reset(f);
    f->narrowband = next_random() & 1;
    for (size_t t = 0; t < frames; t++, rows += stride) {
        if (t == surveyed) surveyed += fv_features_survey(f, rows, frames - t, stride);
        if (surveyed <= t) abort();
        int detects = live && !FV_HAS_NETWORK(l);
        fv_features_push(f, rows, detects ? fv_features_detect(f, rows) : (int8_t)rows[f->cepstra]);
        popped += pop_features(f);
    }
    f->ended = 1;
    if (popped + pop_features(f) != frames) abort();
}

/* A front end of one's own, in chunks of any size. */
static int run_alone(const fv_image *image, const int16_t *pcm, size_t count) {
    fv_frontend f;
    fv_own_frontend own;
    fv_arena arena = {.base = NULL};
    if (fv_frontend_open_alone(&f, &own, image, &arena) != FV_OK) return 0;
    arena = (fv_arena){.base = memset(malloc((size_t)arena.used), 0xA5, (size_t)arena.used)};
    fv_frontend_open_alone(&f, &own, image, &arena);
    fv_frontend_reset(&f);
    int16_t *values = malloc(f.cepstra * sizeof *values);
    count = FV_MIN(count, MOST_FRAMES * (size_t)f.parameters->frame_shift);
    for (size_t used; count; pcm += used, count -= used) {
        size_t chunk = next_random() % 1000;
        fv_frontend_push(&f, pcm, FV_MIN(count, chunk), &used, values);
    }
    for (size_t frames = 0; fv_frontend_flush(&f, values); frames++)
        if (frames > f.parameters->window_length) abort();
    free(values), free(arena.base);
    return 1;
}

/* Returns 0 if the image is refused. */
static int run_image(const fv_image *image, const int16_t *pcm, size_t count) {
    static fv_listener l;
    if (FV_ARRAY(image, "fopt", fv_frontend_options, 1)) return run_alone(image, pcm, count);
    fv_arena arena = {.base = NULL};
    if (fv_listener_open_analysis(&l, image, &arena) != FV_OK) return 0;
    arena = (fv_arena){.base = memset(malloc((size_t)arena.used), 0xA5, (size_t)arena.used)};
    fv_listener_open_analysis(&l, image, &arena);
    size_t shift = l.frontend.parameters->frame_shift;
    count = FV_MIN(count, MOST_FRAMES * shift);
    int16_t *rows = malloc((count / shift + 1) * fv_listener_stride(&l) * sizeof *rows);
    for (int live = 0; live < 2; live++) {
        fv_listener_reset(&l);
        if (next_random() & 1) fv_frontend_narrowband(&l.frontend);
        make_features(&l, rows, fv_listener_run(&l, pcm, count, rows), live);
    }
    free(rows), free(arena.base);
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
