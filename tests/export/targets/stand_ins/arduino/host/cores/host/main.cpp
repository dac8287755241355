#include "Arduino.h"

SerialPort Serial;
void (*pending_interrupt)();

int main() {
    for (setup();; loop(), loop(), loop())
        if (pending_interrupt) pending_interrupt();
}
