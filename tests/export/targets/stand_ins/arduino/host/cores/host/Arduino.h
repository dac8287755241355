#pragma once
#include "microphone.h"

/* Names that real cores take from every sketch. */
typedef unsigned int word;
typedef uint8_t byte;
#define word(...) makeWord(__VA_ARGS__)
#define bit(b) (1UL << (b))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

struct SerialPort {
    void begin(unsigned long) {}
    void print(const char *text) { fputs(text, stdout); }
    operator bool() { return true; }
};
extern SerialPort Serial;
extern void (*pending_interrupt)();

inline unsigned long millis() { return 0; }
inline void delay(unsigned long) {}
void setup();
void loop();
