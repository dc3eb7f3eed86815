/* The geometry of a sliding window, for convolutions and pools. Private to ops/. */
#ifndef RC_MODEL_OPS_WINDOW_H
#define RC_MODEL_OPS_WINDOW_H

#include "model/ops/numeric.h"

typedef enum rc_auto_pad { RC_PAD_AS_GIVEN, RC_PAD_VALID, RC_PAD_UPPER, RC_PAD_LOWER } rc_auto_pad;

typedef struct rc_window_axis {
    rc_dim size;
    int64_t stride, dilation, before, after;
} rc_window_axis;

typedef struct rc_window {
    int rank; /* the number of spatial axes */
    rc_window_axis *axes;
    rc_auto_pad auto_pad;
} rc_window;

/* Reads the attributes. `kernel` has the spatial dims of the weights, or is NULL. False if the
 * attributes are invalid. */
bool rc_window_read(rc_call *call, int rank, const rc_dim *kernel, rc_window *window);

static inline bool rc_window_is_same(const rc_window *window)
{
    return window->auto_pad == RC_PAD_UPPER || window->auto_pad == RC_PAD_LOWER;
}

/* From the window's first element to its last, inclusive. */
rc_dim rc_window_extent(const rc_call *call, rc_window_axis axis);
/* The padded image's size minus the window's extent: how far the window can slide. */
rc_dim rc_window_travel(const rc_call *call, rc_window_axis axis, rc_dim image);
/* Sets the pads so that the window fits `steps` times. False if they would have to be negative
 * somewhere, and are 0 there. */
bool rc_window_fit(const rc_call *call, rc_window *window, const int64_t *image,
                   const int64_t *steps);

enum { RC_IN_PADDING = -1, RC_PAST_PADDING = -2 };

/* For each tap (element of the window) at each step, its offset in the image. */
typedef struct rc_taps {
    int64_t size, steps;
    const int64_t *offsets; /* [size, steps], each maybe one of the two above; NULL if too many */
} rc_taps;

rc_taps rc_window_taps(rc_arena *arena, const rc_window *window, const int64_t *image,
                       const int64_t *steps);

#endif
