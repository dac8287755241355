#pragma once
#include "microphone.h"

#define ESP_ERROR_CHECK(call) ((call) ? abort() : (void)0)

enum { I2S_NUM_AUTO, I2S_ROLE_MASTER, I2S_STD_SLOT_LEFT, I2S_GPIO_UNUSED = -1 };
typedef enum { I2S_DATA_BIT_WIDTH_32BIT = 32 } i2s_data_bit_width_t;
typedef enum { I2S_SLOT_MODE_MONO = 1 } i2s_slot_mode_t;
typedef struct i2s_channel_obj_t *i2s_chan_handle_t;

typedef struct {
    int id, role;
    uint32_t dma_desc_num, dma_frame_num;
} i2s_chan_config_t;

typedef struct {
    struct {
        uint32_t sample_rate_hz;
    } clk_cfg;
    struct {
        int data_bit_width, slot_mode, slot_mask;
    } slot_cfg;
    struct {
        int mclk, bclk, ws, dout, din;
    } gpio_cfg;
} i2s_std_config_t;

#define I2S_CHANNEL_DEFAULT_CONFIG(id, role) {id, role, 6, 240}
#define I2S_STD_CLK_DEFAULT_CONFIG(rate) {rate}
#define I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(bits, mode) {bits, mode, 0}

static inline int i2s_new_channel(const i2s_chan_config_t *channel, i2s_chan_handle_t *sends,
                                  i2s_chan_handle_t *receives) {
    *receives = NULL;
    return sends || channel->dma_frame_num * 4 > 4092;
}

static inline int i2s_channel_init_std_mode(i2s_chan_handle_t handle, const i2s_std_config_t *bus) {
    return handle || bus->clk_cfg.sample_rate_hz != 16000;
}

static inline int i2s_channel_enable(i2s_chan_handle_t handle) { return handle != NULL; }

static inline int i2s_channel_read(i2s_chan_handle_t handle, void *to, size_t bytes, size_t *read,
                                   uint32_t milliseconds) {
    *read = take_words(to, bytes);
    return handle || !milliseconds;
}
