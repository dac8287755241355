#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* The program ends with its input. */
static inline size_t take_samples(void *to, size_t bytes) {
    if (fread(to, 1, bytes, stdin) != bytes) exit(0);
    return bytes;
}

/* As an I2S microphone sends them, at the level that the examples expect. */
static inline size_t take_words(void *to, size_t bytes) {
    for (size_t i = 0; i < bytes / 4; i++) {
        int16_t sample;
        take_samples(&sample, sizeof sample);
        ((int32_t *)to)[i] = sample * 8192;
    }
    return bytes;
}
