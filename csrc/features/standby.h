/* Spares the FFT, the network and the scorer while nothing is heard but a steady background.
 *
 * It sees only samples. It learns the background's level in two bands, and how much that varies,
 * and any frame that departs from it is analysed. docs/internals/features.md gives the reasons. */
#ifndef FV_STANDBY_H
#define FV_STANDBY_H

#include "base/image.h"

enum { FV_STANDBY_BANDS = 2 };

/* Sums of magnitudes, over two frame shifts. */
typedef struct {
    int32_t earlier;         /* the first shift's share of the next sum */
    int32_t mean, deviation; /* of the background */
} fv_standby_band;

typedef struct {
    const fv_standby_params *params; /* NULL where every frame is analysed */
    fv_standby_band bands[FV_STANDBY_BANDS];
    uint8_t learnt; /* frames that the means are worth */
    uint8_t unrest; /* frames that must yet pass with no departure */
} fv_standby;

void fv_standby_reset(fv_standby *s);

/* Takes the `count` newest samples of a frame, and reads the one before them. Returns whether the
 * background has been alone for long enough, which is `hold` frames more for each that departed. */
int fv_standby_is_calm(fv_standby *s, const int16_t *samples, unsigned count, uint8_t hold);

#endif
