"""Seeded random models of [batch, length, width], with bounds wide enough for loops.

RULEC_SEEDS=FIRST..LAST tries other seeds.
"""

import os

import pytest
from onnx import helper

from lowered import Graph, Lowered
from tile_cases import pick

FIRST, LAST = map(int, os.environ.get("RULEC_SEEDS", "0..11").split(".."))
WIDTH = 128


def linear(g, x):
    return g.Add(g.MatMul(x, g.normal(WIDTH, WIDTH) / WIDTH**0.5), g.normal(WIDTH))


def attention(g, x, other):
    heads = pick(g, [1, 2, 4])
    q, k, v = (
        g.Transpose(g.Reshape(linear(g, source), [0, 0, heads, WIDTH // heads]), perm=perm)
        for source, perm in [(x, [0, 2, 1, 3]), (other, [0, 2, 3, 1]), (other, [0, 2, 1, 3])]
    )
    context = g.MatMul(g.Softmax(g.MatMul(g.Mul(q, 0.125), k)), v)
    return g.Reshape(g.Transpose(context, perm=[0, 2, 1, 3]), [0, 0, WIDTH])


def shifted(g, x, _):
    return g.Slice(g.Pad(x, [0, 2, 0, 0, 0, 0], 1.5), [0], [-2], [1])


def halves_swapped(g, x, _):
    left, right = g.Split(x, [WIDTH // 2] * 2, axis=2, outputs=2)
    return g.Concat(g.Neg(right), left, axis=2)


def convolved(g, x, _):
    filters = g.normal(WIDTH, WIDTH, 3) / WIDTH
    image = g.Conv(g.Transpose(x, perm=[0, 2, 1]), filters, pads=[1, 1])
    return g.Transpose(image, perm=[0, 2, 1])


def summed_over_rows(g, x, other):
    moments = g.MatMul(g.Transpose(g.Mul(other, 1e-3), perm=[0, 2, 1]), x)
    return g.Add(x, g.Tanh(g.MatMul(x, moments)))


def as_rows(g, x, _):
    return g.Reshape(g.Softmax(linear(g, g.Reshape(x, [-1, WIDTH]))), g.Shape(x))


STEPS = [
    attention,
    shifted,
    halves_swapped,
    convolved,
    as_rows,
    lambda g, x, _: linear(g, x),
    lambda g, x, y: g.Add(x, y),
    lambda g, x, y: g.Mul(x, g.Sigmoid(y)),
    lambda g, x, _: g.LayerNormalization(x, g.normal(WIDTH), epsilon=0.1),
    lambda g, x, _: g.Softmax(x, axis=pick(g, [0, 1, 2])),
    lambda g, x, y: g.Sub(x, pick(g, [g.ReduceMax, g.ReduceMean])(y, [pick(g, [0, 1, 2])])),
    lambda g, x, y: g.Add(x, g.Slice(y, [-1], [2**31], [pick(g, [0, 1])])),
    lambda g, x, y: g.Add(x, g.Slice(y, [0], [1], [pick(g, [0, 1])])),
    lambda g, x, _: g.Slice(x, [-1], [-(2**31)], [pick(g, [0, 1])], [-1]),
    summed_over_rows,
    lambda g, x, y: attention(g, x, g.Concat(x, y, axis=1)),
]


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_loops_compute_all_that_is_needed(tmp_path, seed):
    g = Graph(seed=seed)
    values = [g.input(g.normal(1, 1, WIDTH), "x")]
    for _ in range(g.rng.integers(2, 7)):
        values.append(pick(g, STEPS)(g, values[-1], pick(g, values)))
    model = g.model(*dict.fromkeys([values[-1], pick(g, values[1:])]))
    del model.graph.value_info[:]
    for port in [*model.graph.input, *model.graph.output]:
        port.type.CopyFrom(helper.make_tensor_type_proto(1, ["B", "N", WIDTH]))

    batches = pick(g, [(1, 1), (2, 2), (1, 3)])
    lengths = pick(g, [(1, 256), (1, 300), (40, 40), (100, 515)])
    dims = [f"--dim={name}={low}..{high}" for name, (low, high) in [("B", batches), ("N", lengths)]]
    lowered = Lowered(tmp_path, model, *dims, "--self-check")
    some = [int(g.rng.integers(low, high + 1)) for low, high in (batches, lengths)]
    for sizes in [some, *zip(batches, lengths)]:
        is_in_wheel = sizes is some and os.environ.get("RULEC_SIMULATE") == "all"
        lowered.assert_right({"x": g.normal(*sizes, WIDTH)}, wheel=is_in_wheel)
