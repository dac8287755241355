/* An I2S microphone sends 32-bit words, and speech fills few of their top 16 bits. So take them
 * three bits lower, and clip. */
static void hear_words(const int32_t *words, size_t count) {
    static int16_t pcm[FV_MODEL_FRAME_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        int32_t loud = words[i] >> 13;
        pcm[i] = (int16_t)(loud > INT16_MAX ? INT16_MAX : loud < INT16_MIN ? INT16_MIN : loud);
    }
    hear(pcm, count);
}
