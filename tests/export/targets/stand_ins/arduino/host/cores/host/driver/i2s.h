#pragma once
#include "microphone.h"

enum { ESP_OK, I2S_PIN_NO_CHANGE = -1, portMAX_DELAY = 0x7fffffff };
enum i2s_port_t { I2S_NUM_0 };
enum i2s_mode_t { I2S_MODE_MASTER = 1, I2S_MODE_RX = 8 };
enum i2s_bits_per_sample_t { I2S_BITS_PER_SAMPLE_32BIT = 32 };
enum i2s_channel_fmt_t { I2S_CHANNEL_FMT_ONLY_LEFT = 4 };
enum i2s_comm_format_t { I2S_COMM_FORMAT_STAND_I2S = 1 };

struct i2s_config_t {
    i2s_mode_t mode;
    uint32_t sample_rate;
    i2s_bits_per_sample_t bits_per_sample;
    i2s_channel_fmt_t channel_format;
    i2s_comm_format_t communication_format;
    int intr_alloc_flags, dma_buf_count, dma_buf_len;
};

struct i2s_pin_config_t {
    int mck_io_num, bck_io_num, ws_io_num, data_out_num, data_in_num;
};

inline int i2s_driver_install(i2s_port_t, const i2s_config_t *bus, int, void *) {
    return bus->sample_rate != 16000;
}
inline int i2s_set_pin(i2s_port_t, const i2s_pin_config_t *) { return ESP_OK; }
inline int i2s_read(i2s_port_t, void *to, size_t bytes, size_t *read, uint32_t) {
    return *read = take_words(to, bytes), ESP_OK;
}
