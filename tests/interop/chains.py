"""Seeded random chains of operators. The wheel fails on some that it takes one at a time."""

import math

import numpy as np
from onnx import TensorProto

import tile_cases
from lowered import Graph
from tile_cases import broadcastable, pick

# Lengths just past a block, a tile or a limit of the chip.
AWKWARD = [1, 1, 2, 3, 9, 17, 31, 65, 129, 257, 1001, 2048, 4097]


def _resized(shape, axis, length):
    return [*shape[:axis], length, *shape[axis + 1 :]]


def _mask(g, shape):
    return g.input(g.normal(*broadcastable(g, shape)) > 0)


def _in_halves(g, x, shape):
    half = g.Where(_mask(g, shape), g.Cast(x, to=TensorProto.FLOAT16), np.float16(2))
    other = g.Where(_mask(g, shape), np.float16(0), np.float16(-np.inf))
    # The product hides how the operators before this one rounded.
    rounded = g.Mul(g.Cast(g.Max(half, other), to=TensorProto.FLOAT), 2.0**-12)
    return g.Add(x, rounded)


def _on_image(g, x, shape):
    spatial = len(shape) - 2
    window = {"kernel_shape": [3] * spatial, "pads": [1] * 2 * spatial}
    if g.rng.random() < 0.5:
        return pick(g, [g.MaxPool, g.AveragePool])(x, **window), shape
    filters = g.normal(5, shape[1], *window["kernel_shape"]) / shape[1]
    return g.Conv(x, filters, g.normal(5), **window), _resized(shape, 1, 5)


def _compute(g, x, shape):
    """One random operator on x, of a kind that tile_cases.move lacks. Also returns its shape."""
    axis = int(g.rng.integers(len(shape)))
    match int(g.rng.integers(13)):
        case 0:
            return g.CumSum(g.Mul(x, 1 / shape[axis]), np.int64(axis)), shape
        case 1:
            reduce = pick(g, [g.ReduceSum, g.ReduceMax, g.ReduceMin])
            return reduce(x, [axis]), _resized(shape, axis, 1)
        case 2 if shape[-1] > 3:
            return g.LayerNormalization(x, g.normal(shape[-1]), epsilon=0.5), shape
        case 3:
            return g.Where(_mask(g, shape), x, pick(g, [0.5, g.random(*shape[-1:])])), shape
        case 4:
            return _in_halves(g, x, shape), shape
        case 5 if 1 in shape:
            wider = _resized(shape, shape.index(1), pick(g, [4, 17]))
            return g.Add(x, g.random(*[n if m == 1 else 1 for m, n in zip(shape, wider)])), wider
        case 6 if 3 <= len(shape) <= 4 and math.prod(shape) <= 20000:
            return _on_image(g, x, shape)
        case 7:
            left = g.normal(pick(g, [1, 4, 33]), shape[-2]) / shape[-2]
            return g.MatMul(left, x), _resized(shape, len(shape) - 2, len(left))
        case 8:
            count = min(shape[axis], pick(g, [1, 3, 20]))
            return g.TopK(x, [count], axis=axis, outputs=2)[0], _resized(shape, axis, count)
        case 9:
            longer = _resized(shape, axis, shape[axis] * 3 // 2 + 1)
            return g.Resize(x, "", "", np.array(longer), nearest_mode="floor"), longer
        case 10 if shape[axis] <= 65:
            return g.ReduceProd(g.Add(g.Mul(g.Softsign(x), 0.1), 1.0), [axis]), _resized(
                shape, axis, 1
            )
        case 11 if shape[axis] <= 257:
            part = _resized(shape, axis, 2)
            indices = g.input(g.rng.integers(shape[axis], size=part))
            return g.ScatterElements(x, indices, g.random(*part), axis=axis, reduction="add"), shape
        case _:
            return g.Mul(x, g.Sigmoid(x)), shape


def branching_chain(g):
    """Ragged lengths, long ones too, and results that are outputs or have several readers."""
    least, most = pick(g, [(2, 2000), (2000, 100000)])
    shape = []
    while not least <= math.prod(shape) <= most:
        shape = [pick(g, AWKWARD) for _ in range(g.rng.integers(2, 5))]
    x, outputs = g.random(*shape), []
    for _ in range(4):
        if math.prod(shape) <= 200000:
            if g.rng.random() < 0.25:
                outputs.append(pick(g, [tile_cases.move, _compute])(g, x, shape)[0])
            if x not in [*g.feed, *outputs] and g.rng.random() < 0.2:
                outputs.append(x)
            x, shape = pick(g, [tile_cases.move, _compute])(g, x, shape)
    return list(dict.fromkeys([*outputs, x]))


def make(seed):
    """The model and its feed. Of every four seeds, one is small, one large and two branch."""
    g = Graph(seed=seed)
    match seed % 4:
        case 0:
            outputs = [tile_cases.chain(g)]
        case 1:
            outputs = [tile_cases.large_chain(g)]
        case _:
            outputs = branching_chain(g)
    return g.model(*outputs), g.feed
