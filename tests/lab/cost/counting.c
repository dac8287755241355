/* counting decoder|mfcc IMAGE AUDIO.raw: streams 16-bit PCM through a core that calls the `note`
 * functions, and prints the counts of each source file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixvox.h"

enum { MULTIPLIES, ADDS, TABLE_BYTES, MEMORY_BYTES, KINDS, CHUNK = 160 };

static unsigned long long counts[SOURCES][KINDS];
static char *image;
static size_t image_bytes;

void note_multiply(int source) { counts[source][MULTIPLIES]++; }
void note_add(int source) { counts[source][ADDS]++; }

void note_bytes(int source, uintptr_t address, size_t bytes) {
    counts[source][address - (uintptr_t)image < image_bytes ? TABLE_BYTES : MEMORY_BYTES] += bytes;
}

static char *read_file(const char *path, size_t *bytes) {
    FILE *file = fopen(path, "rb");
    fseek(file, 0, SEEK_END);
    *bytes = (size_t)ftell(file);
    rewind(file);
    char *data = aligned_alloc(64, *bytes / 64 * 64 + 64);
    if (fread(data, 1, *bytes, file) != *bytes) exit(1);
    return data;
}

static void decode(const int16_t *pcm, size_t count) {
    fv_decoder *decoder;
    size_t bytes = fv_decoder_size(image, image_bytes);
    if (fv_decoder_init(&decoder, malloc(bytes), bytes, image, image_bytes)) exit(1);
    memset(counts, 0, sizeof counts);
    for (size_t at = 0, used; at < count; at += used)
        fv_feed(decoder, pcm + at, count - at < CHUNK ? count - at : CHUNK, &used);
    while (fv_finish(decoder) == FV_EVENT) continue;
}

static void analyse(const int16_t *pcm, size_t count) {
    fv_mfcc *front;
    int16_t frame[1024];
    size_t bytes = fv_mfcc_size(image, image_bytes);
    if (fv_mfcc_init(&front, malloc(bytes), bytes, image, image_bytes)) exit(1);
    memset(counts, 0, sizeof counts);
    for (size_t at = 0, used; at < count; at += used)
        fv_mfcc_feed(front, pcm + at, count - at, &used, frame);
    while (fv_mfcc_finish(front, frame) == FV_EVENT) continue;
}

int main(int argc, char **argv) {
    size_t audio_bytes;
    if (argc != 4) return 1;
    image = read_file(argv[2], &image_bytes);
    const int16_t *pcm = (const int16_t *)read_file(argv[3], &audio_bytes);
    (strcmp(argv[1], "mfcc") ? decode : analyse)(pcm, audio_bytes / sizeof *pcm);
    for (int source = 0; source < SOURCES; source++)
        for (int kind = 0; kind < KINDS; kind++) printf("%llu ", counts[source][kind]);
    return 0;
}
