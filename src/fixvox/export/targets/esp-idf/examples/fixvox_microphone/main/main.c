/* Listens to an I2S microphone, such as an INMP441 with its L/R pin to ground, and prints. */
#include "driver/i2s_std.h"
#include "fixvox_model.h"
#include "sdkconfig.h"

#include <stdio.h>

static void show(const char *text) { fputs(text, stdout); }

#include "KIND_listener.h"

#include "i2s_words.h"

static i2s_chan_handle_t start_microphone(void) {
    i2s_chan_handle_t microphone;
    i2s_chan_config_t channel = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_AUTO, I2S_ROLE_MASTER);
    i2s_std_config_t bus = {
        .clk_cfg = I2S_STD_CLK_DEFAULT_CONFIG(FV_MODEL_SAMPLE_RATE),
        .slot_cfg =
            I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_MONO),
        .gpio_cfg = {.mclk = I2S_GPIO_UNUSED,
                     .bclk = CONFIG_MICROPHONE_CLOCK_PIN,
                     .ws = CONFIG_MICROPHONE_WORD_SELECT_PIN,
                     .dout = I2S_GPIO_UNUSED,
                     .din = CONFIG_MICROPHONE_DATA_PIN},
    };
    bus.slot_cfg.slot_mask = I2S_STD_SLOT_LEFT;
    channel.dma_desc_num = 10; /* frames that DMA can hold while a slow one is decoded */
    channel.dma_frame_num = FV_MODEL_FRAME_SAMPLES;
    ESP_ERROR_CHECK(i2s_new_channel(&channel, NULL, &microphone));
    ESP_ERROR_CHECK(i2s_channel_init_std_mode(microphone, &bus));
    ESP_ERROR_CHECK(i2s_channel_enable(microphone));
    return microphone;
}

void app_main(void) {
    static int32_t words[FV_MODEL_FRAME_SAMPLES];
    if (!start_listening()) {
        show("The self-test failed.\n");
        return;
    }
    i2s_chan_handle_t microphone = start_microphone();
    show("Listening.\n");
    for (size_t bytes;;) {
        ESP_ERROR_CHECK(i2s_channel_read(microphone, words, sizeof words, &bytes, 1000));
        hear_words(words, bytes / sizeof *words);
    }
}
