/* Listens, and prints to the serial monitor at 115200 baud.
 * An ESP32 needs an I2S microphone, such as an INMP441, with its L/R pin to ground. Other boards
 * need the PDM library and a microphone for it, as the Nano 33 BLE Sense has. */
#include <fixvox_model.h>
#include <stdio.h>

static void show(const char *text) { Serial.print(text); }

#include "KIND_listener.h"

#ifdef ARDUINO_ARCH_ESP32

enum { CLOCK_PIN = 4, WORD_SELECT_PIN = 5, DATA_PIN = 18 };
static int32_t words[FV_MODEL_FRAME_SAMPLES];

#include "i2s_words.h"

#if ESP_ARDUINO_VERSION_MAJOR >= 3
#include <ESP_I2S.h>

static I2SClass microphone;

static bool start_microphone() {
    microphone.setPins(CLOCK_PIN, WORD_SELECT_PIN, -1, DATA_PIN);
    return microphone.begin(I2S_MODE_STD, FV_MODEL_SAMPLE_RATE, I2S_DATA_BIT_WIDTH_32BIT,
                            I2S_SLOT_MODE_MONO, I2S_STD_SLOT_LEFT);
}

static void hear_microphone() {
    hear_words(words, microphone.readBytes((char *)words, sizeof words) / sizeof *words);
}

#else /* version 2, which PlatformIO's own platform has */
#include <driver/i2s.h>

static bool start_microphone() {
    i2s_config_t bus = {};
    bus.mode = (i2s_mode_t)(I2S_MODE_MASTER | I2S_MODE_RX);
    bus.sample_rate = FV_MODEL_SAMPLE_RATE;
    bus.bits_per_sample = I2S_BITS_PER_SAMPLE_32BIT;
    bus.channel_format = I2S_CHANNEL_FMT_ONLY_LEFT; /* if all is silent, try ONLY_RIGHT */
    bus.communication_format = I2S_COMM_FORMAT_STAND_I2S;
    bus.dma_buf_count = 10;
    bus.dma_buf_len = FV_MODEL_FRAME_SAMPLES;
    i2s_pin_config_t pins = {};
    pins.mck_io_num = pins.data_out_num = I2S_PIN_NO_CHANGE;
    pins.bck_io_num = CLOCK_PIN;
    pins.ws_io_num = WORD_SELECT_PIN;
    pins.data_in_num = DATA_PIN;
    return i2s_driver_install(I2S_NUM_0, &bus, 0, NULL) == ESP_OK &&
           i2s_set_pin(I2S_NUM_0, &pins) == ESP_OK;
}

static void hear_microphone() {
    size_t bytes = 0;
    i2s_read(I2S_NUM_0, words, sizeof words, &bytes, portMAX_DELAY);
    hear_words(words, bytes / sizeof *words);
}
#endif

#else
#include <PDM.h>

/* The interrupt only copies, and the loop decodes. */
enum { BLOCKS = 8, BLOCK_SAMPLES = 256 };
static int16_t blocks[BLOCKS][BLOCK_SAMPLES];
static volatile uint32_t lengths[BLOCKS], filled;

/* It must take all that there is, or the driver stops. */
static void on_samples() {
    while (PDM.available() > 0) {
        lengths[filled % BLOCKS] = PDM.read(blocks[filled % BLOCKS], sizeof *blocks) / 2;
        filled = filled + 1;
    }
}

static bool start_microphone() {
    PDM.onReceive(on_samples);
    return PDM.begin(1, FV_MODEL_SAMPLE_RATE);
}

static void hear_microphone() {
    static uint32_t heard;
    if (heard == filled) return;
    if (filled - heard >= BLOCKS) {
        show("Audio was lost: decoding fell behind.\n");
        heard = filled - 1;
    }
    hear(blocks[heard % BLOCKS], lengths[heard % BLOCKS]);
    heard++;
}
#endif

static bool listening;

void setup() {
    Serial.begin(115200);
    while (!Serial && millis() < 3000) delay(10); /* for a monitor on USB, if there is one */
    if (!start_listening()) return show("The self-test failed.\n");
    listening = start_microphone();
    show(listening ? "Listening.\n" : "The microphone did not start.\n");
}

void loop() {
    if (listening) hear_microphone();
}
