#pragma once
#include <zephyr/kernel.h>

enum dmic_trigger { DMIC_TRIGGER_STOP, DMIC_TRIGGER_START };
enum pdm_lr { PDM_CHAN_LEFT, PDM_CHAN_RIGHT };

struct pcm_stream_cfg {
    uint32_t pcm_rate;
    uint8_t pcm_width;
    uint16_t block_size;
    struct k_mem_slab *mem_slab;
};

struct dmic_cfg {
    struct {
        uint32_t min_pdm_clk_freq, max_pdm_clk_freq;
        uint8_t min_pdm_clk_dc, max_pdm_clk_dc;
    } io;
    struct pcm_stream_cfg *streams;
    struct {
        uint32_t req_chan_map_lo;
        uint8_t req_num_chan, req_num_streams;
    } channel;
};

static const struct device dmic_dev = {1};
static struct pcm_stream_cfg configured;

static inline uint32_t dmic_build_channel_map(uint8_t channel, uint8_t pdm, enum pdm_lr side) {
    return (uint32_t)(pdm << 1 | side) << 4 * channel;
}

static inline int dmic_configure(const struct device *device, struct dmic_cfg *settings) {
    configured = *settings->streams;
    return -(device != &dmic_dev || configured.pcm_rate != 16000 || configured.pcm_width != 16);
}

static inline int dmic_trigger(const struct device *device, enum dmic_trigger command) {
    return -(device != &dmic_dev || command != DMIC_TRIGGER_START);
}

static inline int dmic_read(const struct device *device, uint8_t stream, void **block,
                            size_t *bytes, int32_t milliseconds) {
    if (device != &dmic_dev || stream || !milliseconds || !configured.mem_slab->free--) return -1;
    *block = malloc(configured.mem_slab->bytes);
    *bytes = take_samples(*block, configured.block_size);
    return 0;
}
