/* Strided views: transpositions, slices and broadcasts of another tensor. */
#include <stdlib.h>

#include "model/tensor/recipe.h"

enum {
    MAX_STORED = 1 << 16, /* a derived operand up to this size is stored before it is repeated */
    BAND = 32,            /* columns that are transposed together */
    CACHE_LINE = 64,
    MAX_WIDTH = 16,       /* bytes of an element */
    MAX_DENSE_STRIDE = 16 /* beyond this stride, computing single elements beats computing a span */
};

typedef struct axis {
    int64_t size;
    int64_t stride; /* in the operand */
    int64_t pitch;  /* the stride in the result */
} axis;

/* Adjacent axes are merged where they can be, but there are always at least two. */
typedef struct view {
    int64_t offset;
    int rank;
    axis axes[];
} view;

/* Two axes of a view. The columns' pitch is 1. */
typedef struct plane {
    axis rows, columns;
} plane;

static int64_t extent(axis axis)
{
    return (axis.size - 1) * axis.stride;
}

static int64_t backward_extent(axis axis)
{
    return axis.stride < 0 ? extent(axis) : 0;
}

/* Inlined for each width, which turns every memcpy into a move. */
#define FOR_EACH_WIDTH static inline __attribute__((always_inline))

/* The columns of a large matrix are often a power of two apart, so they evict one another from the
 * cache. Each is therefore copied once into a small square, while the next band is prefetched. */
FOR_EACH_WIDTH void transpose_square(size_t width, const unsigned char *from, int64_t step,
                                     bool has_next, unsigned char *restrict to, int64_t pitch)
{
    unsigned char square[BAND * BAND * MAX_WIDTH];
    for (int64_t i = 0; i < BAND; i++) {
        for (size_t offset = 0; has_next && offset < BAND * width; offset += CACHE_LINE)
            __builtin_prefetch(from + (i + BAND) * step + offset, 0, 2);
        memcpy(square + i * BAND * width, from + i * step, BAND * width);
    }
    for (int64_t row = 0; row < BAND; row++)
        for (int64_t i = 0; i < BAND; i++)
            memcpy(to + (row * pitch + i) * width, square + (i * BAND + row) * width, width);
}

FOR_EACH_WIDTH void gather(size_t width, const unsigned char *from, plane plane,
                           unsigned char *restrict to)
{
    int64_t bytes = (int64_t)width, step = plane.columns.stride * bytes;
    int64_t band = llabs(plane.columns.stride) > MAX_DENSE_STRIDE ? BAND : plane.columns.size;
    for (int64_t start = 0; start < plane.columns.size; start += band) {
        size_t count = rc_min_count((size_t)band, plane.columns.size - start);
        bool has_squares = count == BAND && plane.rows.stride == 1;
        int64_t row = 0;
        for (; has_squares && row + BAND <= plane.rows.size; row += BAND)
            transpose_square(width, from + row * bytes + start * step, step,
                             start + 2 * BAND <= plane.columns.size,
                             to + (row * plane.rows.pitch + start) * bytes, plane.rows.pitch);
        for (; row < plane.rows.size; row++) {
            const unsigned char *source = from + row * plane.rows.stride * bytes + start * step;
            unsigned char *target = to + (row * plane.rows.pitch + start) * bytes;
            if (step == 0)
                for (size_t i = 0; i < count; i++)
                    memcpy(target + i * width, source, width);
            else
#pragma GCC unroll 4
                for (size_t i = 0; i < count; i++)
                    memcpy(target + i * width, source + (int64_t)i * step, width);
        }
    }
}

static void copy_plane(size_t width, const unsigned char *from, plane plane, unsigned char *to)
{
    if (plane.columns.stride == 1) {
        for (int64_t row = 0; row < plane.rows.size; row++)
            memcpy(to + row * plane.rows.pitch * (int64_t)width,
                   from + row * plane.rows.stride * (int64_t)width,
                   (size_t)plane.columns.size * width);
    } else if (width == 1) {
        gather(1, from, plane, to);
    } else if (width == 2) {
        gather(2, from, plane, to);
    } else if (width == 4) {
        gather(4, from, plane, to);
    } else if (width == 8) {
        gather(8, from, plane, to);
    } else {
        gather(width, from, plane, to);
    }
}

/* Computes `line.size` elements of the operand, `line.stride` apart. */
static void compute_line(rc_workspace *workspace, const rc_tensor *operand, int64_t offset,
                         axis line, unsigned char *to)
{
    if (line.stride == 1) {
        rc_copy_elements(workspace, operand, offset, (size_t)line.size, to);
        return;
    }
    size_t width = rc_width(operand->dtype), used = workspace->used;
    size_t limit = llabs(line.stride) > MAX_DENSE_STRIDE ? 1 : RC_CHUNK / MAX_DENSE_STRIDE;
    for (int64_t done = 0; done < line.size; done += (int64_t)limit) {
        axis piece = {(int64_t)rc_min_count(limit, line.size - done), line.stride, 1};
        int64_t back = backward_extent(piece);
        const unsigned char *span =
            rc_get_elements(workspace, operand, offset + done * line.stride + back,
                            (size_t)llabs(extent(piece)) + 1);
        copy_plane(width, span - back * (int64_t)width, (plane){{1, 0, 0}, piece},
                   to + (size_t)done * width);
        workspace->used = used;
    }
}

/* Computes the plane by lines, in whichever direction the operand is denser. */
static void compute_plane(rc_workspace *workspace, const rc_tensor *operand, int64_t offset,
                          plane plane, unsigned char *to)
{
    size_t width = rc_width(operand->dtype), used = workspace->used;
    axis rows = plane.rows, columns = plane.columns;
    if (rows.size == 1 || rows.stride != 1 || llabs(columns.stride) <= 1) {
        for (int64_t row = 0; row < rows.size; row++)
            compute_line(workspace, operand, offset + row * rows.stride, columns,
                         to + (size_t)(row * rows.pitch) * width);
        return;
    }
    size_t line_size = (size_t)rows.size * width;
    unsigned char *band =
        rc_workspace_take(workspace, rc_min_count(BAND, columns.size) * line_size);
    for (int64_t start = 0; start < columns.size; start += BAND) {
        size_t count = rc_min_count(BAND, columns.size - start);
        for (size_t i = 0; i < count; i++)
            rc_copy_elements(workspace, operand, offset + (start + (int64_t)i) * columns.stride,
                             (size_t)rows.size, band + i * line_size);
        plane.columns = (axis){(int64_t)count, rows.size, 1};
        copy_plane(width, band, plane, to + (size_t)start * width);
    }
    workspace->used = used;
}

/* A rectangular part of a view: `size` indices of the axis `outermost`, and all later axes. */
typedef struct box {
    const view *view;
    int outermost;
    int64_t size;
    int64_t offset;
} box;

static axis box_axis(const box *box, int index)
{
    axis axis = box->view->axes[index];
    axis.size = index < box->outermost ? 1 : index == box->outermost ? box->size : axis.size;
    return axis;
}

/* The largest box that starts at `first` and has at most `count` elements. */
static box box_at(const view *view, int64_t first, int64_t count)
{
    box box = {view, -1, 0, view->offset};
    for (int i = 0; box.outermost < 0; i++) {
        axis axis = view->axes[i];
        int64_t index = first / axis.pitch;
        first %= axis.pitch;
        box.offset += index * axis.stride;
        if (first == 0 && axis.pitch <= count) {
            box.outermost = i;
            box.size = (int64_t)rc_min_count((size_t)(count / axis.pitch), axis.size - index);
        }
    }
    return box;
}

/* Reads the span of the operand that the box covers, and returns the box's first element in it.
 * NULL if the box is too sparse for computing the whole span to pay. */
static const unsigned char *read_box(rc_workspace *workspace, const rc_tensor *operand,
                                     const box *box)
{
    int64_t back = 0, span = 1, count = box->size * box->view->axes[box->outermost].pitch;
    for (int i = box->outermost; i < box->view->rank; i++) {
        back += backward_extent(box_axis(box, i));
        span += llabs(extent(box_axis(box, i)));
    }
    if (!rc_is_in_memory(operand) && (span > 2 * count || span > 2 * RC_CHUNK))
        return NULL;
    return rc_get_elements(workspace, operand, box->offset + back, (size_t)span) -
           back * (int64_t)rc_width(operand->dtype);
}

/* The axis to pair with the last in a plane: preferably one that is contiguous in the operand. */
static int choose_rows(const box *box)
{
    int last = box->view->rank - 1;
    if (llabs(box->view->axes[last].stride) > 1)
        for (int i = box->outermost; i < last; i++)
            if (box->view->axes[i].stride == 1)
                return i;
    return last - 1;
}

static void compute_box(rc_workspace *workspace, const rc_tensor *operand, const box *box,
                        unsigned char *elements)
{
    size_t width = rc_width(operand->dtype), used = workspace->used;
    int last = box->view->rank - 1, rows = choose_rows(box);
    plane plane = {box_axis(box, rows), box_axis(box, last)};
    int64_t count = box->size * box->view->axes[box->outermost].pitch;
    const unsigned char *source = read_box(workspace, operand, box);
    for (int64_t i = 0, planes = count / plane.rows.size / plane.columns.size; i < planes; i++) {
        int64_t from = 0, to = 0, rest = i;
        for (int k = last - 1; rest > 0; k--) {
            if (k == rows)
                continue;
            axis axis = box_axis(box, k);
            from += rest % axis.size * axis.stride;
            to += rest % axis.size * axis.pitch;
            rest /= axis.size;
        }
        unsigned char *target = elements + (size_t)to * width;
        if (source)
            copy_plane(width, source + from * (int64_t)width, plane, target);
        else
            compute_plane(workspace, operand, box->offset + from, plane, target);
    }
    workspace->used = used;
}

static void compute_view(rc_workspace *workspace, const rc_recipe *recipe, int64_t first,
                         size_t count, unsigned char *elements)
{
    const view *view = recipe->details;
    const rc_tensor *operand = recipe->operands[0];
    for (size_t done = 0; done < count;) {
        box box = box_at(view, first + (int64_t)done, (int64_t)(count - done));
        compute_box(workspace, operand, &box, elements + done * rc_width(operand->dtype));
        done += (size_t)(box.size * view->axes[box.outermost].pitch);
    }
}

static int64_t view_consumed(const rc_recipe *recipe, size_t operand, int64_t position)
{
    const view *view = recipe->details;
    int outermost = view->axes[0].size == 1;
    axis outer = view->axes[outermost];
    if (position == outer.size * outer.pitch)
        return recipe->operands[operand]->count;
    int64_t lowest = view->offset + (outer.stride > 0 ? position / outer.pitch * outer.stride : 0);
    for (int i = 0; i < view->rank; i++)
        lowest += backward_extent(view->axes[i]);
    return lowest;
}

static const unsigned char *locate_in_view(const rc_recipe *recipe, int64_t first, size_t count)
{
    const view *view = recipe->details;
    const rc_tensor *operand = recipe->operands[0];
    axis last = view->axes[view->rank - 1];
    if (!rc_is_in_memory(operand) || last.stride != 1 || count == 0 ||
        (int64_t)count > last.size - first % last.size)
        return NULL;
    return (const unsigned char *)operand->bytes +
           (size_t)box_at(view, first, 1).offset * rc_width(operand->dtype);
}

static const rc_recipe_kind view_kind = {compute_view, view_consumed, locate_in_view};

static bool stays_inside(const rc_tensor *tensor, int rank, const int64_t *dims,
                         const int64_t *strides, int64_t offset)
{
    int64_t lowest = offset, highest = offset;
    for (int i = 0; i < rank; i++) {
        int64_t distance, *end = strides[i] < 0 ? &lowest : &highest;
        if (__builtin_mul_overflow(dims[i] - 1, strides[i], &distance) ||
            __builtin_add_overflow(*end, distance, end))
            return false;
    }
    return lowest >= 0 && highest < tensor->count;
}

/* Drops the axes of size 1, and merges neighbors that are contiguous in the operand. */
static void simplify_axes(view *view, int rank, const int64_t *dims, const int64_t *strides)
{
    axis *axes = view->axes;
    int count = 0;
    for (int i = 0; i < rank; i++) {
        if (dims[i] == 1)
            continue;
        int64_t whole;
        if (count > 0 && !__builtin_mul_overflow(dims[i], strides[i], &whole) &&
            axes[count - 1].stride == whole)
            axes[count - 1] = (axis){axes[count - 1].size * dims[i], strides[i], 1};
        else
            axes[count++] = (axis){dims[i], strides[i], 1};
    }
    if (count < 2) {
        axes[1] = count ? axes[0] : (axis){1, 1, 1};
        axes[0] = (axis){1, 0, 1};
        count = 2;
    }
    for (int i = count - 2; i >= 0; i--)
        axes[i].pitch = axes[i + 1].pitch * axes[i + 1].size;
    view->rank = count;
}

/* A tensor of another shape that shares the elements of `tensor`. */
static rc_tensor *alias(rc_arena *arena, const rc_tensor *tensor, int rank, const int64_t *dims)
{
    rc_tensor *result = rc_tensor_header(arena, tensor->dtype, rank, dims);
    if (result) {
        result->bytes = tensor->bytes;
        result->file = tensor->file;
        result->recipe = tensor->recipe;
    }
    return result;
}

const rc_tensor *rc_tensor_reshape(rc_arena *arena, const rc_tensor *tensor, int rank,
                                   const int64_t *dims)
{
    const rc_tensor *result = tensor ? alias(arena, tensor, rank, dims) : NULL;
    return result && result->count == tensor->count ? result : NULL;
}

const rc_tensor *rc_tensor_bitcast(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype)
{
    if (!tensor || rc_dtype_bits(dtype) == 0 ||
        rc_dtype_bits(dtype) != rc_dtype_bits(tensor->dtype))
        return NULL;
    rc_tensor *result = alias(arena, tensor, tensor->rank, tensor->dims);
    result->dtype = dtype;
    return result;
}

const rc_tensor *rc_tensor_view(rc_arena *arena, const rc_tensor *tensor, int rank,
                                const int64_t *dims, const int64_t *strides, int64_t offset)
{
    int64_t count;
    if (!tensor || rc_width(tensor->dtype) == 0 || !rc_count_elements(rank, dims, &count))
        return NULL;
    if (count == 0)
        return rc_tensor_new(arena, tensor->dtype, rank, dims, &(void *){NULL});
    if (!stays_inside(tensor, rank, dims, strides, offset))
        return NULL;

    size_t size = sizeof(view) + (size_t)(rank + 2) * sizeof(axis);
    view *view = rc_alloc(arena, 1, size);
    view->offset = offset;
    simplify_axes(view, rank, dims, strides);
    bool is_contiguous = view->axes[0].size == 1 && view->axes[1].stride == 1;
    if (is_contiguous && count == tensor->count)
        return alias(arena, tensor, rank, dims);
    if (is_contiguous && rc_is_in_memory(tensor)) {
        rc_tensor *part = alias(arena, tensor, rank, dims);
        part->bytes = (const char *)tensor->bytes + (size_t)offset * rc_width(tensor->dtype);
        return part;
    }
    if (tensor->recipe && tensor->count < count && tensor->count <= MAX_STORED)
        tensor = rc_tensor_store(arena, tensor);
    return rc_derive(arena, tensor->dtype, rank, dims,
                     (rc_recipe){&view_kind, &tensor, 1, .details = view, .details_size = size});
}

int64_t *rc_strides_of(rc_arena *arena, int rank, const int64_t *dims)
{
    int64_t *strides = RC_NEW_ARRAY(arena, int64_t, (size_t)rank);
    for (int i = rank - 1; i >= 0; i--)
        strides[i] = i == rank - 1 ? 1 : strides[i + 1] * dims[i + 1];
    return strides;
}

const rc_tensor *rc_tensor_take(rc_arena *arena, const rc_tensor *tensor, int axis, int64_t start,
                                int64_t count, int64_t step)
{
    if (!tensor || (count == tensor->dims[axis] && start == 0 && step == 1))
        return tensor;
    int64_t *dims = RC_COPY(arena, int64_t, tensor->dims, tensor->rank);
    int64_t *strides = rc_strides_of(arena, tensor->rank, dims);
    /* In an empty tensor these products may wrap around, but nothing reads them then. */
    uint64_t stride = (uint64_t)strides[axis], offset = count > 0 ? (uint64_t)start * stride : 0;
    dims[axis] = count;
    if (count > 1)
        strides[axis] = (int64_t)(stride * (uint64_t)step);
    return rc_tensor_view(arena, tensor, tensor->rank, dims, strides, (int64_t)offset);
}

const rc_tensor *rc_tensor_transpose(rc_arena *arena, const rc_tensor *tensor, const int64_t *perm)
{
    if (!tensor)
        return NULL;
    int64_t *unused = rc_strides_of(arena, tensor->rank, tensor->dims);
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, 2 * (size_t)tensor->rank);
    int64_t *strides = dims + tensor->rank;
    for (int i = 0; i < tensor->rank; i++) {
        if (perm[i] < 0 || perm[i] >= tensor->rank || unused[perm[i]] < 0)
            return NULL;
        dims[i] = tensor->dims[perm[i]];
        strides[i] = unused[perm[i]];
        unused[perm[i]] = -1;
    }
    return rc_tensor_view(arena, tensor, tensor->rank, dims, strides, 0);
}

const rc_tensor *rc_tensor_expand(rc_arena *arena, const rc_tensor *tensor, int rank,
                                  const int64_t *dims)
{
    if (!tensor || rank < tensor->rank)
        return NULL;
    if (rc_tensor_has_shape(tensor, rank, dims))
        return tensor;
    int64_t *strides = RC_NEW_ARRAY(arena, int64_t, (size_t)rank);
    int64_t stride = 1;
    for (int from = tensor->rank - 1, to = rank - 1; from >= 0; from--, to--) {
        if (tensor->dims[from] != dims[to] && tensor->dims[from] != 1)
            return NULL;
        strides[to] = tensor->dims[from] == 1 ? 0 : stride;
        stride *= tensor->dims[from];
    }
    return rc_tensor_view(arena, tensor, rank, dims, strides, 0);
}
