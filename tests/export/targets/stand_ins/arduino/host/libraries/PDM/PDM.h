#pragma once
#include <Arduino.h>

/* It brings more at a time than the sketch reads at a time. */
static struct PDMClass {
    size_t held;
    void (*receiver)();
    void onReceive(void (*function)()) { receiver = function; }
    int begin(int channels, int rate);
    int available() { return (int)held; }
    int read(void *to, size_t bytes) {
        bytes = take_samples(to, min(bytes, held));
        held -= bytes;
        return (int)bytes;
    }
} PDM;

inline int PDMClass::begin(int channels, int rate) {
    pending_interrupt = [] {
        if (PDM.held) abort(); /* the real driver stops */
        PDM.held = 700;
        PDM.receiver();
    };
    return channels == 1 && rate == 16000;
}
