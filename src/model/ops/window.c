#include "model/ops/window.h"

/* An item of a list of `count` numbers, which must be at least `least` and defaults to that. The
 * upper limit keeps a product of two from overflowing. */
static int64_t setting(rc_call *call, rc_int_list list, int64_t count, int index, int64_t least)
{
    if (list.count == 0 || !rc_require(call, list.numbers && list.count == count))
        return least;
    int64_t number = list.numbers[index];
    return rc_require_by_spec(call, number >= least && number <= INT32_MAX) ? number : least;
}

bool rc_window_read(rc_call *call, int rank, const rc_dim *kernel, rc_window *window)
{
    static const char *const modes[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"};
    rc_int_list sizes = rc_call_ints(call, "kernel_shape"), strides = rc_call_ints(call, "strides");
    rc_int_list dilations = rc_call_ints(call, "dilations"), pads = rc_call_ints(call, "pads");
    if (!rc_require(call, rank > 0 && (kernel || sizes.count > 0)))
        return false;
    *window = (rc_window){rank, RC_NEW_ARRAY(call->arena, rc_window_axis, (size_t)rank),
                          (rc_auto_pad)rc_call_choice(call, "auto_pad", modes, RC_COUNT(modes))};
    for (int i = 0; i < rank; i++) {
        rc_window_axis *axis = &window->axes[i];
        axis->size = sizes.count ? rc_dim_of(setting(call, sizes, rank, i, 1)) : RC_DIM_UNKNOWN;
        if (kernel)
            axis->size = rc_call_unify(call, axis->size, kernel[i]);
        axis->stride = setting(call, strides, rank, i, 1);
        axis->dilation = setting(call, dilations, rank, i, 1);
        axis->before = setting(call, pads, 2LL * rank, i, 0);
        axis->after = setting(call, pads, 2LL * rank, rank + i, 0);
        rc_require(call, !rc_dim_is(axis->size, 0));
        rc_require_by_spec(call,
                           window->auto_pad == RC_PAD_AS_GIVEN || axis->before + axis->after == 0);
    }
    return call->outcome == RC_EVALUATED;
}

rc_dim rc_window_extent(const rc_call *call, rc_window_axis axis)
{
    return rc_dim_add(call->symbols, rc_dim_mul(call->symbols, axis.size, rc_dim_of(axis.dilation)),
                      rc_dim_of(1 - axis.dilation));
}

rc_dim rc_window_travel(const rc_call *call, rc_window_axis axis, rc_dim image)
{
    rc_dim padded = rc_dim_add(call->symbols, image, rc_dim_of(axis.before + axis.after));
    return rc_dim_sub(call->symbols, padded, rc_window_extent(call, axis));
}

bool rc_window_fit(const rc_call *call, rc_window *window, const int64_t *image,
                   const int64_t *steps)
{
    bool fits = true;
    for (int i = 0; i < window->rank; i++) {
        rc_window_axis *axis = &window->axes[i];
        int64_t total =
            (steps[i] - 1) * axis->stride + rc_window_extent(call, *axis).constant - image[i];
        fits &= total >= 0;
        total = MAX(total, 0);
        axis->before = window->auto_pad == RC_PAD_UPPER ? total / 2 : total - total / 2;
        axis->after = total - axis->before;
    }
    return fits;
}

static int64_t tap_at(rc_window_axis axis, int64_t image, int64_t outer, int64_t place)
{
    if (outer == RC_PAST_PADDING || place >= image + axis.after)
        return RC_PAST_PADDING;
    if (outer == RC_IN_PADDING || place < 0 || place >= image)
        return RC_IN_PADDING;
    return outer * image + place;
}

/* Extends the taps of the outer axes by one more axis. */
static rc_taps add_axis(rc_arena *arena, rc_taps outer, rc_window_axis axis, int64_t image,
                        int64_t steps)
{
    int64_t size = axis.size.constant, count;
    if (!rc_count_elements(RC_SIZES(outer.size, size, outer.steps, steps), &count) ||
        count > RC_MAX_WORKING_COUNT || count == 0)
        return (rc_taps){0};
    int64_t *offsets = rc_alloc_raw(arena, (size_t)count, sizeof *offsets), *next = offsets;
    for (int64_t k = 0; k < outer.size * size; k++)
        for (int64_t i = 0; i < outer.steps; i++)
            for (int64_t step = 0; step < steps; step++)
                *next++ = tap_at(axis, image, outer.offsets[k / size * outer.steps + i],
                                 step * axis.stride + k % size * axis.dilation - axis.before);
    return (rc_taps){outer.size * size, outer.steps * steps, offsets};
}

rc_taps rc_window_taps(rc_arena *arena, const rc_window *window, const int64_t *image,
                       const int64_t *steps)
{
    static const int64_t origin = 0;
    rc_taps taps = {1, 1, &origin};
    for (int i = 0; i < window->rank && taps.offsets; i++)
        taps = add_axis(arena, taps, window->axes[i], image[i], steps[i]);
    return taps;
}
