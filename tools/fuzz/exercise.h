/* Drives a whole decoder in a build with AddressSanitizer, FV_CHECKED and FV_ARENA_GAPS. */
#ifndef EXERCISE_H
#define EXERCISE_H

#include <stdio.h>

#include "api/decoder.h"
#include "api/host.h"

/* Mends the checksum, and opens a copy of the image in which no section touches another. */
fv_status open_spread_image(fv_image *image, const uint8_t *data, size_t size);
void close_spread_image(fv_image *image);

/* The arena that the image needs, gaps included; 0 if it is refused. */
uint64_t arena_bytes_for(const fv_image *image);

/* A decoder, reset, in an arena that held `garbage` in each byte. Free it with free(). */
fv_decoder *new_decoder(const fv_image *image, uint8_t garbage);

/* Leaves the stream open. */
void feed_live(fv_decoder *d, const int16_t *pcm, size_t count, size_t chunk, FILE *log);

/* Each finishes the audio, makes every result call, and describes the results in `log`, if any. */
void decode_live(fv_decoder *d, const int16_t *pcm, size_t count, size_t chunk, FILE *log);
void decode_whole(fv_decoder *d, const int16_t *pcm, size_t count, FILE *log);

#endif
