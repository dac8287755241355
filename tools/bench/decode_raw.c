/* decode_raw IMAGE AUDIO.raw: streams 16-bit PCM through the C API, 10 ms at a time. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fixvox.h"

static void print_result(const fv_decoder *decoder) {
    static char text[1 << 16];
    if (fv_text(decoder, text, sizeof text)) puts(text);
}

static fv_decoder *open_decoder(const char *path) {
    int file = open(path, O_RDONLY);
    size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    void *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    fv_decoder *decoder = NULL;
    if (image == MAP_FAILED) return NULL;
    size_t arena_bytes = fv_decoder_size(image, bytes);
    fv_decoder_init(&decoder, malloc(arena_bytes), arena_bytes, image, bytes);
    return decoder;
}

int main(int argc, char **argv) {
    fv_decoder *decoder = argc == 3 ? open_decoder(argv[1]) : NULL;
    FILE *audio = decoder ? fopen(argv[2], "rb") : NULL;
    int16_t pcm[160];
    if (!audio) return fputs("usage: decode_raw IMAGE.fvx AUDIO.raw\n", stderr), 1;
    for (size_t count; (count = fread(pcm, sizeof *pcm, 160, audio)) > 0;)
        for (size_t at = 0, used; fv_feed(decoder, pcm + at, count - at, &used) == FV_EVENT;
             at += used)
            print_result(decoder);
    while (fv_finish(decoder) == FV_EVENT) print_result(decoder);
    print_result(decoder);
    return 0;
}
