"""Kernels give the model's result or refuse the input, in cases that are easy to get wrong."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from lowered import Graph, Lowered

HALF = np.float16


def test_half_precision_sums_do_not_overflow_on_the_way(tmp_path):
    g = Graph(opset=23)
    big, q = g.input(np.full((1, 2, 3), 300, HALF)), g.input(np.full((1, 1, 2, 64), 32, HALF))
    rows, huge = g.input(np.full((2, 2), 300, HALF)), g.input(np.full(3, 60000, HALF))
    bias = np.full(2, -60000, HALF)
    cases = {
        g.Attention(q, q, q): 32,
        g.Gemm(rows, rows, alpha=0.01): 1800,
        g.Gemm(rows, np.full((2, 2), 150, HALF), bias): 30000,
        g.Conv(big, np.full((2, 2, 1), 150, HALF), bias): 30000,
        g.Conv(big, np.full((2, 1, 1), 300, HALF), bias, group=2): 30000,
        g.Conv(big, np.full((4, 1, 1), 300, HALF), np.tile(bias, 2), group=2): 30000,
        g.Mean(huge, huge): 60000,
        g.Sum(huge, huge, g.Neg(huge)): 60000,
    }
    results = Lowered(tmp_path, g.model(*cases)).by_manual(g.feed)
    for got, want in zip(results, cases.values(), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-3)


def test_unsigned_types_and_infinities_in_the_wheel(tmp_path):
    g = Graph(opset=23)
    pixels = g.input(np.array([[1, 127], [128, 255]], np.uint8))
    x = g.input(np.array([1, np.inf, -np.inf, 200], np.float32))
    q = g.random(1, 1, 2, 8)
    outputs = [
        g.Cast(pixels, to=TensorProto.FLOAT),
        g.Transpose(pixels),
        g.ReduceMax(pixels, [0]),
        g.Greater(pixels, np.uint8(127)),
        g.Equal(g.Abs(x), np.inf),
        g.Where(g.Less(x, 2.0), x, -np.inf),
        g.Max(x, -np.inf),
        g.Relu(x),
        g.Add(x, np.nan),
        g.Attention(q, q, q, g.input(np.array([[True, False], [False, False]]))),
    ]
    lowered = Lowered(tmp_path, g.model(*outputs))
    expected = lowered.expected(g.feed)
    expected[-1][0, 0, 1] = 0  # a row that is masked throughout, on which runtimes differ
    lowered.assert_right(g.feed, wheel=True, expected=expected)


def rotary(g, i):
    return g.RotaryEmbedding(g.random(2, 1, 1, 4), g.normal(4, 2), g.normal(4, 2), i)


READERS = {
    "Gather": lambda g, i: g.Gather(g.random(2, 4), i, axis=1),
    "Gather of integers": lambda g, i: g.Gather(np.arange(4), i),
    "GatherElements": lambda g, i: g.GatherElements(g.random(2, 4), i, axis=1),
    "GatherND": lambda g, i: g.GatherND(g.random(2, 4), i, batch_dims=1),
    "RotaryEmbedding": rotary,
}


@pytest.mark.parametrize("is_computed", [False, True], ids=["on the host", "by a flag"])
@pytest.mark.parametrize("reader", READERS)
def test_an_index_out_of_range_is_refused(tmp_path, reader, is_computed):
    g = Graph(opset=23)
    i = g.input(np.array([[3], [0]]), "i")
    lowered = Lowered(tmp_path, g.model(READERS[reader](g, g.Max(i, -9) if is_computed else i)))
    assert ["input" in check for check in lowered.manifest["checks"]] == [not is_computed]
    lowered.assert_right(g.feed)
    for index in [4, -5]:
        with pytest.raises(ValueError, match="an index between -4 and 3"):
            lowered.by_manual({**g.feed, "i": np.array([[0], [index]])})


def test_a_short_list_of_indices_that_was_only_moved_is_checked(tmp_path):
    g = Graph()
    index = g.Concat([1], g.input(np.array([3, 0]), "i"), axis=0)
    lowered = Lowered(tmp_path, g.model(g.Gather(g.random(4, 8), index))).assert_right(g.feed)
    with pytest.raises(ValueError, match="an index between -4 and 3"):
        lowered.by_manual({**g.feed, "i": np.array([0, 4])})


def test_each_column_of_an_index_has_its_own_limit(tmp_path):
    g = Graph()
    lowered = Lowered(tmp_path, g.model(g.GatherND(g.random(5, 2), g.input([[4, -2]], "i"))))
    lowered.assert_right(g.feed)
    with pytest.raises(ValueError, match="'i' holds 2"):
        lowered.by_manual({**g.feed, "i": np.array([[0, 2]])})


def test_an_index_that_is_proved_in_range_needs_no_check(tmp_path):
    g = Graph()
    best = g.ArgMax(g.random(3, 4), axis=1)
    assert not Lowered(tmp_path, g.model(g.Gather(g.normal(4, 2), best))).manifest["checks"]
    assert Lowered(tmp_path, g.model(g.Gather(g.normal(3, 2), best))).manifest["checks"]


def test_an_angle_beyond_the_accurate_range_is_refused(tmp_path):
    g = Graph()
    x = g.input(np.array([1, -1000], np.float32))
    lowered = Lowered(tmp_path, g.model(g.Sin(x), g.Cos(g.Mul(x, 100.0)))).assert_right(g.feed)
    with pytest.raises(ValueError, match="'x0' holds 10000000"):
        lowered.by_manual({x: np.array([1e7, 0], np.float32)})
    refusal = lowered.run_sim({x: np.array([np.nan, 1001], np.float32)}, status=1)
    assert "an angle between -100000 and 100000" in refusal.stderr


@pytest.mark.parametrize("size", [2, 300])
def test_precision_fp16_keeps_weights_that_would_overflow(tmp_path, size):
    g = Graph()
    w = g.normal(size, size)
    w[1, 1] = 1e6
    x = g.random(1, size, size)
    outputs = [g.MatMul(x, w), g.Gemm(g.random(2, size), w, transB=1), g.Conv(x, w[..., None])]
    Lowered(tmp_path, g.model(*outputs), "--precision", "fp16").assert_right(g.feed)


def test_the_pinned_manual_is_obeyed_where_the_wheel_is_lenient(tmp_path):
    g = Graph()
    left, _ = g.Split(g.random(2, 3, 8), axis=2, num_outputs=2, outputs=2)
    outputs = [
        g.MatMul(left, g.random(2, 4, 5)),
        g.ReduceSum(g.random(20000, 2), [1]),
        g.ReduceMax(g.random(600, 8), [0]),
        g.Transpose(g.random(2, 2, 2, 3, 4), perm=[0, 1, 2, 4, 3]),
        g.Div(g.random(5), g.Exp(g.random())),
    ]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed)


def test_a_loop_without_a_condition_does_not_keep_its_inputs_bound(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        test (int64[1] x) => (int64[1] y) <int64 n = {3}, int64[1] one = {1}, int64[1] s = {1}> {
            power = Loop(n, "", x) <body = b (int64 i, bool c, int64[1] v) => (bool d, int64[1] w) {
                d = Identity(c)
                w = Mul(v, v)
            }>
            flat = Reshape(power, s)
            y = Add(flat, one)
        }""")
    Lowered(tmp_path, model, "--host-fallback").assert_right({"x": np.array([11])})
