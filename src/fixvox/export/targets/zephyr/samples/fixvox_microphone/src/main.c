/* Listens to the PDM microphone that the devicetree labels dmic_dev, and prints. */
#include "fixvox_model.h"

#include <stdio.h>
#include <zephyr/audio/dmic.h>
#include <zephyr/kernel.h>

static void show(const char *text) { printk("%s", text); }

#include "KIND_listener.h"

/* The driver fills further blocks while a slow frame is decoded. */
#define BLOCK_BYTES (4 * FV_MODEL_FRAME_SAMPLES * sizeof(int16_t))
K_MEM_SLAB_DEFINE_STATIC(blocks, BLOCK_BYTES, 6, 4);

static int start_microphone(const struct device *microphone) {
    struct pcm_stream_cfg stream = {.pcm_rate = FV_MODEL_SAMPLE_RATE,
                                    .pcm_width = 16,
                                    .block_size = BLOCK_BYTES,
                                    .mem_slab = &blocks};
    struct dmic_cfg settings = {
        /* What your microphone's data sheet allows. */
        .io = {.min_pdm_clk_freq = 1000000,
               .max_pdm_clk_freq = 3200000,
               .min_pdm_clk_dc = 40,
               .max_pdm_clk_dc = 60},
        .streams = &stream,
        .channel = {.req_chan_map_lo = dmic_build_channel_map(0, 0, PDM_CHAN_LEFT),
                    .req_num_chan = 1,
                    .req_num_streams = 1},
    };
    return device_is_ready(microphone) && dmic_configure(microphone, &settings) == 0 &&
           dmic_trigger(microphone, DMIC_TRIGGER_START) == 0;
}

int main(void) {
    const struct device *microphone = DEVICE_DT_GET(DT_NODELABEL(dmic_dev));
    void *block;
    size_t bytes;
    if (!start_listening()) {
        show("The self-test failed.\n");
    } else if (!start_microphone(microphone)) {
        show("The microphone did not start.\n");
    } else {
        show("Listening.\n");
        while (dmic_read(microphone, 0, &block, &bytes, 1000) == 0) {
            hear(block, bytes / sizeof(int16_t));
            k_mem_slab_free(&blocks, block);
        }
        show("The microphone stopped.\n");
    }
    return 0;
}
