#ifdef _MSC_VER
#pragma warning(disable : 4996) /* against fopen */
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static void stop(const char *cause, int number) {
    fprintf(stderr, "fixvox_example: %s %d\n", cause, number);
    exit(1);
}

/* ---- The audio comes from a file here. On a device, it comes from the microphone. ---- */

static FILE *input;
static unsigned char opening[12]; /* read to look for a WAV header */
static size_t opening_bytes;
static uint32_t bytes_left = UINT32_MAX; /* which stands for all that there is */

static uint32_t number_at(const unsigned char *bytes, int count) {
    uint32_t value = 0;
    while (count--) value = value << 8 | bytes[count];
    return value;
}

static void skip_wav_header(void) {
    unsigned char chunk[8], format[16] = {0};
    while (fread(chunk, sizeof chunk, 1, input)) {
        uint32_t size = number_at(chunk + 4, 4);
        if (memcmp(chunk, "data", 4) == 0) {
            if (size && size < 0x7FFF0000) bytes_left = size; /* a pipe's length is unknown */
            break;
        }
        for (uint32_t i = 0; i < size + size % 2 && !feof(input) && !ferror(input); i++) {
            int byte = getc(input);
            if (i < sizeof format && memcmp(chunk, "fmt ", 4) == 0) format[i] = (unsigned char)byte;
        }
    }
    if (number_at(format + 2, 2) != 1 || number_at(format + 4, 4) != FV_MODEL_SAMPLE_RATE ||
        number_at(format + 14, 2) != 16)
        stop("a WAV file must be mono and 16-bit, at a sample rate of", FV_MODEL_SAMPLE_RATE);
}

static void open_audio(const char *path) {
    input = path && strcmp(path, "-") ? fopen(path, "rb") : stdin;
    if (!input) {
        perror(path);
        exit(1);
    }
#ifdef _WIN32
    _setmode(_fileno(input), _O_BINARY);
#endif
    opening_bytes = fread(opening, 1, sizeof opening, input);
    if (memcmp(opening + 8, "WAVE", 4)) return;
    opening_bytes = 0;
    skip_wav_header();
}

/* Up to one frame's samples; 0 at the end. */
static size_t read_audio(int16_t *pcm) {
    size_t wanted = 2 * FV_MODEL_FRAME_SAMPLES;
    size_t bytes = opening_bytes < wanted ? opening_bytes : wanted;
    memcpy(pcm, opening, bytes);
    memmove(opening, opening + bytes, opening_bytes -= bytes);
    if (!bytes) bytes = fread(pcm, 1, wanted < bytes_left ? wanted : bytes_left, input);
    if (bytes_left != UINT32_MAX) bytes_left -= (uint32_t)bytes;
    return bytes / 2;
}
