/* fixvox: speech recognition in integers. docs/reference/c-api.md is the reference. */
#ifndef FIXVOX_H
#define FIXVOX_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#if UINT_MAX < 0xFFFFFFFF
#error "fixvox needs a 32-bit CPU: a 16-bit int cannot hold the product of two 16-bit values"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Images and arenas start at a multiple of this. */
#define FV_ALIGN 16

typedef enum {
    FV_OK = 0,
    FV_EVENT = 1,              /* a result is ready */
    FV_ERROR_ARGUMENT = -1,    /* a null pointer, or a value out of range */
    FV_ERROR_ALIGNMENT = -2,   /* the image or the arena is not aligned to FV_ALIGN */
    FV_ERROR_ARENA = -3,       /* the arena is too small */
    FV_ERROR_IMAGE = -4,       /* not an image, cut short, or inconsistent */
    FV_ERROR_CHECKSUM = -5,    /* the image is damaged */
    FV_ERROR_VERSION = -6,     /* the image is of another format version */
    FV_ERROR_BYTE_ORDER = -7,  /* this CPU is big-endian */
    FV_ERROR_UNSUPPORTED = -8, /* the image needs code that this build leaves out */
    FV_ERROR_MODEL = -9        /* the task was compiled for another model */
} fv_status;

/* Confidences and thresholds run from 0 to this. */
#define FV_CERTAIN 32768

typedef struct fv_decoder fv_decoder;

typedef struct {
    int64_t score;  /* the path's cost; lower is better */
    uint32_t words; /* of the best match, accepted or not */
    uint16_t confidence;
    uint8_t rejected;  /* speech was heard and refused */
    uint8_t continues; /* the utterance outgrew one result: the next one goes on with it */
} fv_result;

typedef struct {
    uint64_t start, end; /* frames since the reset; the end is the first frame after the word */
    const char *text;    /* UTF-8, inside the image */
    uint16_t confidence;
    uint16_t phones; /* 0 unless the task is an alignment */
    uint32_t number; /* in the task's vocabulary, which may have a spelling more than once */
} fv_word;

typedef enum {
    FV_VALUE_WORDS,  /* what was said is the value: see fv_entity_text */
    FV_VALUE_NUMBER, /* number / 10^decimals */
    FV_VALUE_TEXT,   /* text */
    FV_VALUE_JSON,   /* text, as JSON: true, false, null, a list, an object or a huge number */
    FV_VALUE_NONE    /* a wildcard, which has only times */
} fv_value_kind;

typedef struct {
    uint64_t start, end;
    int64_t number;
    const char *name, *text;    /* inside the image */
    uint32_t first_word, words; /* a slot that the intent fixes has none */
    uint16_t confidence;        /* of its least sure word */
    uint8_t kind, decimals;     /* an fv_value_kind */
} fv_entity;

typedef struct {
    uint64_t start, end;
    uint32_t number; /* among the acoustic model's base phones */
} fv_phone;

/* Aligns an array to FV_ALIGN, as in: static FV_ALIGNED unsigned char arena[...]; */
#ifndef FV_ALIGNED
#if defined(__GNUC__)
#define FV_ALIGNED __attribute__((aligned(FV_ALIGN)))
#elif defined(_MSC_VER)
#define FV_ALIGNED __declspec(align(FV_ALIGN))
#else
#define FV_ALIGNED _Alignas(FV_ALIGN) /* C11; with an older compiler, define it yourself */
#endif
#endif

/* The arena that an image needs, which is a little more on a 64-bit CPU; 0 for a bad image. */
size_t fv_decoder_size(const void *image, size_t image_bytes);

/* The image and the arena must outlive the decoder. Decoders may share an image. After an error,
 * *out is NULL, which every other call takes as a decoder that has heard nothing. */
fv_status fv_decoder_init(fv_decoder **out, void *arena, size_t arena_bytes, const void *image,
                          size_t image_bytes);

/* Starts a new stream for the current task, with that task's own threshold. */
void fv_reset(fv_decoder *d);
void fv_set_threshold(fv_decoder *d, uint32_t threshold);

/* An image holds one or more tasks, and a decoder starts in the first. */
uint32_t fv_task_count(const fv_decoder *d);
const char *fv_task_name(const fv_decoder *d, uint32_t task); /* NULL past the last */

/* Drops the utterance under way, and goes on in a task, with that task's own threshold. The clock
 * runs on, and what is known of the microphone and the speaker stays. */
fv_status fv_select_task(fv_decoder *d, uint32_t task);

/* As fv_select_task, for a task that was compiled apart, for this model. It must outlive its use.
 * fv_task_size gives the arena that the decoder must have been given, or 0 for a bad task. After an
 * error, the decoder goes on as it was. */
size_t fv_task_size(const fv_decoder *d, const void *task, size_t task_bytes);
fv_status fv_load_task(fv_decoder *d, const void *task, size_t task_bytes);

/* With wake phrases, a decoder sleeps until it hears one, takes one command, and sleeps again. */
int fv_is_awake(const fv_decoder *d); /* always, without wake phrases */
void fv_wake(fv_decoder *d);          /* as by a button, or to hear the answer to a question */
fv_status fv_get_wake_word(const fv_decoder *d, fv_word *out); /* an error unless one woke it */

/* After a reset: the samples were made from 8 kHz audio. A model without a network then estimates
 * the missing band. */
void fv_set_narrowband(fv_decoder *d);

uint32_t fv_sample_rate(const fv_decoder *d);
uint32_t fv_frame_samples(const fv_decoder *d);

/* Takes mono samples. Stops early with FV_EVENT when a result is ready: read it, then feed the
 * rest. How the audio is cut into calls never changes a result. */
fv_status fv_feed(fv_decoder *d, const int16_t *pcm, size_t count, size_t *used);

/* Ends the audio; with FV_OK, the last result is ready. FV_EVENT means that an earlier result is
 * ready: read it and call again. Reset before feeding more. */
fv_status fv_finish(fv_decoder *d);

/* Makes the best guess so far the current result. It changes nothing that follows. */
void fv_partial(fv_decoder *d);

/* The current result lasts until the next call that drives the decoder. Text is written as by
 * snprintf. */
void fv_get_result(const fv_decoder *d, fv_result *out);
size_t fv_text(const fv_decoder *d, char *out, size_t capacity); /* empty if rejected */
fv_status fv_get_word(const fv_decoder *d, uint32_t index, fv_word *out);
fv_status fv_get_phone(const fv_decoder *d, uint32_t word, uint32_t index, fv_phone *out);

/* A slot is a tag of the grammar. Its text is the words that it matched; empty if rejected. */
uint32_t fv_slot_count(const fv_decoder *d);
const char *fv_slot_name(const fv_decoder *d, uint32_t slot); /* NULL past the last */
size_t fv_slot_text(const fv_decoder *d, uint32_t slot, char *out, size_t capacity);

/* The first slot from `slot` on that a word fills, rejected or not; else fv_slot_count. */
uint32_t fv_word_slot(const fv_decoder *d, uint32_t word, uint32_t slot);

/* The name of the public rule or the intent. It is NULL without a grammar or words, and until an
 * utterance's last result. fv_intent is also NULL for rejected speech. */
const char *fv_intent(const fv_decoder *d);
const char *fv_nearest_intent(const fv_decoder *d);

/* Each filled slot, rejected or not: as they start, then those that the intent fixes. Past the
 * last, it gives an error. */
fv_status fv_get_entity(const fv_decoder *d, uint32_t index, fv_entity *out);
size_t fv_entity_text(const fv_decoder *d, const fv_entity *entity, char *out, size_t capacity);

/* The front end alone: samples to cepstra, before any mean is removed. */
typedef struct fv_mfcc fv_mfcc;

size_t fv_mfcc_size(const void *image, size_t image_bytes);
fv_status fv_mfcc_init(fv_mfcc **out, void *arena, size_t arena_bytes, const void *image,
                       size_t image_bytes);
void fv_mfcc_reset(fv_mfcc *m);
void fv_mfcc_set_narrowband(fv_mfcc *m);

/* The coefficients in a cepstrum, and what 1 is worth in each, in units of 2^-22. */
uint32_t fv_mfcc_count(const fv_mfcc *m);
uint32_t fv_mfcc_step(const fv_mfcc *m, uint32_t index);

/* Each gives FV_EVENT if it wrote a cepstrum. Feeding stops there: feed the rest afterwards. */
fv_status fv_mfcc_feed(fv_mfcc *m, const int16_t *pcm, size_t count, size_t *used,
                       int16_t *cepstrum);
fv_status fv_mfcc_finish(fv_mfcc *m, int16_t *cepstrum);

/* The scorer alone: cepstra to a cost for each senone of the image, and two for the garbage model.
 */
typedef struct fv_acoustic fv_acoustic;

size_t fv_acoustic_size(const void *image, size_t image_bytes);
fv_status fv_acoustic_init(fv_acoustic **out, void *arena, size_t arena_bytes, const void *image,
                           size_t image_bytes);
void fv_acoustic_reset(fv_acoustic *a);
uint32_t fv_acoustic_columns(const fv_acoustic *a);

/* Takes a cepstrum and returns the costs of an earlier frame, or NULL while none is due. They last
 * until the next call. At the end of the audio, pass NULL until NULL comes back. */
const uint16_t *fv_acoustic_score(fv_acoustic *a, const int16_t *cepstrum);

#ifdef __cplusplus
}
#endif
#endif
