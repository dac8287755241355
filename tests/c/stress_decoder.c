/* Decodes with the checked core, and prints each result.
 * Usage: stress_decoder IMAGE JOB...
 * A job is "PCM_FILE KERNEL_SET live|whole|turns GARBAGE AGE". */
#include <assert.h>
#include <stdlib.h>

#include "exercise.h"

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    assert(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    void *data = malloc(*size);
    rewind(file);
    assert(fread(data, 1, *size, file) == *size);
    fclose(file);
    return data;
}

/* Sets the running totals to those of a stream that has run for so many frames. */
static void grow_old(fv_decoder *d, uint64_t frames) {
    fv_transcriber *t = &d->transcriber;
    t->search.frame = frames;
    t->opening_cost = t->search.cost = (fv_total)frames * 257;
    t->search.garbage = (fv_total)frames * 256;
    fv_search_restart(&t->search);
    fv_transcript_begin(&t->transcript, t->search.history.backpointers);
}

static void decode_in_turns(fv_decoder *d, const int16_t *pcm, size_t count) {
    enum { TURN = 48000 };
    for (uint32_t turn = 1; count >= TURN; turn++, pcm += TURN, count -= TURN) {
        feed_live(d, pcm, TURN, 1000, stdout);
        assert(fv_select_task(d, turn % fv_task_count(d)) == FV_OK);
    }
    decode_live(d, pcm, count, 1000, stdout);
}

static void run_job(fv_image image, char **job) {
    size_t bytes;
    int16_t *pcm = read_file(job[0], &bytes);
    image.isa = (fv_isa)atoi(job[1]);
    fv_decoder *d = new_decoder(&image, (uint8_t)atoi(job[3]));
    uint64_t age = strtoull(job[4], NULL, 10);
    if (age) grow_old(d, age);
    if (strcmp(job[2], "live") == 0)
        decode_live(d, pcm, bytes / 2, 1000, stdout);
    else if (strcmp(job[2], "turns") == 0)
        decode_in_turns(d, pcm, bytes / 2);
    else
        decode_whole(d, pcm, bytes / 2, stdout);
    puts("end");
    free(d);
    free(pcm);
}

int main(int argc, char **argv) {
    fv_image image;
    size_t size;
    uint8_t *data = read_file(argv[1], &size);
    assert(open_spread_image(&image, data, size) == FV_OK);
    for (int i = 2; i + 5 <= argc; i += 5) run_job(image, argv + i);
    close_spread_image(&image);
    free(data);
    return 0;
}
