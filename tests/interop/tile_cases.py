"""Seeded random cases for the tile back end. Each adds nodes to a Graph and returns the result."""

import numpy as np

RAGGED = [1, 2, 3, 5, 7, 17, 33]
MOVABLE = [np.float32, np.float16, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32]


def pick(g, items):
    return items[g.rng.integers(len(items))]


def ragged_shape(g, rank, most=20000):
    while True:
        shape = [pick(g, RAGGED) for _ in range(rank)]
        if np.prod(shape) <= most:
            return shape


def broadcastable(g, shape):
    return [n if g.rng.random() < 0.6 else 1 for n in shape[g.rng.integers(len(shape) + 1) :]]


def operand(g, *shape):
    """A weight or an input."""
    return g.normal(*shape) if g.rng.random() < 0.5 else g.random(*shape)


def transpose(g):
    shape = ragged_shape(g, g.rng.integers(1, 7))
    x = g.input(g.rng.integers(0, 100, shape).astype(pick(g, [*MOVABLE, np.int64, np.bool_])))
    return g.Transpose(x, perm=g.rng.permutation(len(shape)).tolist())


def broadcast(g):
    shape = ragged_shape(g, g.rng.integers(0, 7))
    a, b = g.random(*broadcastable(g, shape)), operand(g, *broadcastable(g, shape))
    if g.rng.random() < 0.5:
        a, b = b, a
    op = pick(g, ["Add", "Sub", "Mul", "Div", "Max", "Min", "Less", "Where"])
    if op == "Where":
        return g.Where(g.input(g.normal(*broadcastable(g, shape)) > 0), a, b)
    return getattr(g, op)(a, b)


def reduction(g):
    shape = ragged_shape(g, g.rng.integers(1, 7))
    x, rank = g.random(*shape), len(shape)
    axes = g.rng.permutation(rank)[: g.rng.integers(1, rank + 1)] - pick(g, [0, rank])
    op = pick(g, ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "Softmax", "CumSum"])
    if op == "Softmax":
        return g.Softmax(x, axis=int(axes[0]))
    if op == "CumSum":
        return g.CumSum(x, axes[0], exclusive=pick(g, [0, 1]), reverse=pick(g, [0, 1]))
    return getattr(g, op)(x, axes, keepdims=pick(g, [0, 1]))


def matmul(g):
    m, k, n = (pick(g, [*RAGGED, 130, 300]) for _ in range(3))
    if g.rng.random() < 0.25:
        flip_a, flip_b = pick(g, [0, 1]), pick(g, [0, 1])
        a, b = (
            g.random(*((k, m) if flip_a else (m, k))),
            operand(g, *((n, k) if flip_b else (k, n))),
        )
        c = operand(g, *broadcastable(g, [m, n]))
        return g.Gemm(a, b, c, transA=flip_a, transB=flip_b, alpha=pick(g, [1.0, 0.5]), beta=2.0)
    batches = ragged_shape(g, g.rng.integers(0, 4), most=12)
    left = [k] if g.rng.random() < 0.15 else [*broadcastable(g, batches), m, k]
    right = [k] if g.rng.random() < 0.15 else [*broadcastable(g, batches), k, n]
    return g.MatMul(g.random(*left), operand(g, *right))


def _window(g, rank):
    """An image's spatial shape, and attributes that fit it."""
    kernel, strides, dilations = (g.rng.integers(1, top, rank) for top in (4, 4, 3))
    attributes = {"kernel_shape": kernel.tolist(), "strides": strides.tolist()}
    if g.rng.random() < 0.25:
        attributes["auto_pad"] = pick(g, ["SAME_UPPER", "SAME_LOWER", "VALID"])
        attributes["strides"] = np.minimum(strides, kernel).tolist()
    else:
        attributes["dilations"] = dilations.tolist()
        attributes["pads"] = g.rng.integers(0, np.tile(kernel, 2)).tolist()
    return g.rng.integers(5, 12, rank).tolist(), attributes


def convolution(g):
    size, attributes = _window(g, pick(g, [1, 2, 2]))
    groups, channels, filters = pick(g, [1, 1, 2, 5]), pick(g, [1, 1, 3, 8]), pick(g, [1, 1, 2, 9])
    x = g.random(pick(g, [1, 2]), groups * channels, *size)
    w = operand(g, groups * filters, channels, *attributes["kernel_shape"])
    bias = [operand(g, groups * filters)] if g.rng.random() < 0.5 else []
    return g.Conv(x, w, *bias, group=groups, **attributes)


def pool(g):
    size, attributes = _window(g, pick(g, [1, 2, 2]))
    x = g.random(pick(g, [1, 2]), pick(g, [1, 3, 17]), *size)
    attributes["ceil_mode"] = pick(g, [0, 1]) if "pads" in attributes else 0
    if g.rng.random() < 0.5:
        return g.MaxPool(x, **attributes)
    return g.AveragePool(x, count_include_pad=pick(g, [0, 1]), **attributes)


def move(g, x, shape):
    """One random operator on x. Returns its result and that result's shape."""
    rank, axis = len(shape), int(g.rng.integers(len(shape)))
    n = shape[axis]

    def resized(length):
        return [*shape[:axis], length, *shape[axis + 1 :]]

    match int(g.rng.integers(11)):
        case 0 | 1:
            perm = g.rng.permutation(rank).tolist()
            return g.Transpose(x, perm=perm), [shape[i] for i in perm]
        case 2:
            dims = g.rng.permutation(shape).tolist()
            dims = [dims[0] * dims[1], *dims[2:]] if rank > 2 else [*dims, 1]
            return g.Reshape(x, np.array(dims)), dims
        case 3:
            start, step = int(g.rng.integers(n)), pick(g, [1, 1, 1, 2, -1])
            end = n if step > 0 else -n - 1
            return g.Slice(x, [start], [end], [axis], [step]), resized(
                len(range(n)[start:end:step])
            )
        case 4:
            return g.Concat(x, operand(g, *resized(3)), x, axis=axis), resized(2 * n + 3)
        case 5:
            pads = np.zeros(2 * rank, np.int64)
            pads[[axis, rank + axis]] = 2, 1
            return g.Pad(x, pads, 1.5), resized(n + 3)
        case 6:
            index = g.rng.integers(-n, n, 4)
            return g.Gather(x, pick(g, [g.input, np.array])(index), axis=axis), resized(4)
        case 7:
            return g.MatMul(x, g.normal(shape[-1], 9)), [*shape[:-1], 9]
        case 8:
            return g.ReduceMean(x, [axis]), resized(1)
        case 9:
            return g.Softmax(x, axis=axis), shape
        case _:
            return g.Add(g.Relu(x), operand(g, *broadcastable(g, shape))), shape


def chain(g):
    """Several operators in a row, since the wheel fails on some that it takes alone."""
    shape = ragged_shape(g, g.rng.integers(2, 6), most=3000)
    x = g.random(*shape)
    for _ in range(5):
        x, shape = move(g, x, shape)
    return x


def large_chain(g):
    """The same with many tiles to a tensor, which the wheel's passes split and join."""
    lengths, shape = [1, 2, 3, 6, 12, 20, 32, 49, 64, 96, 130], []
    while not 20000 < np.prod(shape) < 200000:
        shape = [pick(g, lengths) for _ in range(g.rng.integers(2, 6))]
    x = g.random(*shape)
    for _ in range(4):
        if np.prod(shape) <= 400000:
            x, shape = move(g, x, shape)
    return x


FAMILIES = [transpose, broadcast, reduction, matmul, convolution, pool, chain]
