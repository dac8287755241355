#pragma once
#include "esp-idf/driver/i2s_std.h"

typedef enum { I2S_MODE_STD } i2s_mode_t;

struct I2SClass {
    void setPins(int8_t, int8_t, int8_t, int8_t = -1, int8_t = -1) {}
    bool begin(i2s_mode_t, uint32_t rate, i2s_data_bit_width_t, i2s_slot_mode_t, int8_t = -1) {
        return rate == 16000;
    }
    size_t readBytes(char *to, size_t bytes) { return take_words(to, bytes); }
};
