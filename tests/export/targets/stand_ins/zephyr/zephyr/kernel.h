#pragma once
#include "microphone.h"

#define printk printf
#define DT_NODELABEL(label) label
#define DEVICE_DT_GET(node) (&node)
#define K_MEM_SLAB_DEFINE_STATIC(name, bytes, count, align)                                        \
    static struct k_mem_slab name = {bytes, count}

struct device {
    int ready;
};

struct k_mem_slab {
    size_t bytes, free;
};

static inline int device_is_ready(const struct device *device) { return device->ready; }

static inline void k_mem_slab_free(struct k_mem_slab *slab, void *block) {
    free(block);
    slab->free++;
}
