"""Operators with many forms lower in all of them, and agree with ONNX Runtime."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import operator_cases
from lowered import CHIPS, Graph, Lowered


@pytest.mark.parametrize("family", operator_cases.FAMILIES, ids=lambda family: family.__name__)
def test_random_forms(tmp_path, family):
    for seed in range(20):
        g = Graph(opset=22, seed=seed)
        model = operator_cases.model(g, family)
        Lowered(tmp_path, model, chip=CHIPS[seed % 3]).assert_right(g.feed)


def test_one_of_each_in_the_wheel(tmp_path):
    g = Graph(opset=22)
    model = operator_cases.model(g, *operator_cases.FAMILIES)
    Lowered(tmp_path, model).assert_right(g.feed, wheel=True)


def test_kinds_of_kernel_that_the_wheel_would_fail_on(tmp_path):
    g = Graph()
    ragged = g.Add(g.random(4097, 1), g.random(1, 17))
    by_head = g.Reshape(g.Exp(g.random(4, 30)), [1, 4, 5, 6])
    far_swap = g.Transpose(g.random(4, 65, 3, 7), perm=[0, 3, 2, 1])
    shares = g.Reshape(g.Softmax(g.random(1, 257, 257)), [257, 257])
    outputs = [
        g.MatMul(shares, g.normal(257, 9)),
        g.TopK(shares, [1], outputs=2)[0],
        g.Where(
            g.Less(g.Reshape(g.Exp(g.random(37, 2)), [37, 2, 1]), 1.0), g.random(37, 2, 1), 0.0
        ),
        far_swap,
        g.ReduceMax(far_swap, [0]),
        g.CumSum(g.random(3, 2049), np.int64(1)),
        g.Transpose(ragged),
        g.ReduceSum(ragged, [0]),
        g.Where(g.input(g.normal(2, 10) > 0), np.float16(0), np.float16(-65504)),
        g.MaxPool(g.random(1, 65, 4, 4), kernel_shape=[3, 3], pads=[1] * 4),
        g.MatMul(by_head, g.random(1, 4, 6, 3)),
        g.ReduceProd(g.Softsign(g.random(31, 128)), [0]),
        g.Concat(g.MatMul(g.random(1, 16, 8), g.normal(8, 3200)), g.random(1, 16, 8), axis=2),
        g.MatMul(g.random(2, 1032, 8), g.random(2, 8, 48)),
        g.Add(
            g.Reshape(g.MatMul(g.random(2, 48, 8), g.random(2, 8, 1032)), [6, 16, 1032]),
            g.random(16, 1032),
        ),
        *g.TopK(g.input(-np.abs(g.normal(1, 9001)).round(2)), [21], outputs=2),
    ]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed, wheel=True)


def test_matrices_that_were_the_rows_of_ragged_tiles(tmp_path):
    g = Graph()
    matrices = g.Reshape(g.Exp(g.random(3, 9, 256), name="rows"), [3, 9, 2, 128])
    model = g.model(g.MatMul(g.normal(33, 2), matrices))
    Lowered(tmp_path, model, "--tile=rows=8x2x256").assert_right(g.feed, wheel=True)


@pytest.mark.parametrize("opset", [9, 10])
def test_the_first_versions_of_resize(tmp_path, opset):
    g = Graph(opset=opset)
    x, op = g.random(1, 2, 5, 7), g.Upsample if opset == 9 else g.Resize
    scales = np.float32([1, 1, 1.5, 2.25 if opset == 9 else 0.6])
    model = g.model(op(x, scales, mode="nearest"), op(x, scales, mode="linear"))
    Lowered(tmp_path, model).assert_right(g.feed)


SIZES = np.float32(
    [0, 1e-30, 1e-8, *np.geomspace(1e-4, 1e4, 999), 89.2, 1e10, 3e38, np.inf, np.nan]
)
FUNCTIONS = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "Cosh": np.cosh,
    "Expm1": np.expm1,
    "IsInf": np.isinf,
    "Log1p": np.log1p,
    "Sinh": np.sinh,
}


def test_elementary_functions_are_accurate_at_every_size(tmp_path):
    g = Graph(opset=29)
    near_one = np.float32([1, 1 - 1e-7, 1 + 1e-7, 0.999, 1.001])
    x = g.input(np.concatenate([SIZES, -SIZES, near_one, -near_one]))
    results = Lowered(tmp_path, g.model(*(getattr(g, op)(x) for op in FUNCTIONS))).by_manual(g.feed)
    for (op, function), got in zip(FUNCTIONS.items(), results, strict=True):
        with np.errstate(all="ignore"):
            want = function(g.feed[x].astype(float)).astype(got.dtype)
        np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=op)


@pytest.mark.parametrize("mode", ["linear", "circular"])
def test_a_static_cache_with_a_length_for_each_item(tmp_path, mode):
    g = Graph(opset=24)
    starts = g.input(np.array([5, 0, 2]) + 6 * (mode == "circular"))
    keys = g.TensorScatter(g.random(3, 2, 8, 4), g.random(3, 2, 3, 4), starts, mode=mode)
    lengths = g.input(np.array([8, 3, 5]))
    y = g.Attention(g.random(3, 4, 3, 4), keys, keys, "", "", "", lengths, is_causal=1)
    model = g.model(y, keys)
    expected = ReferenceEvaluator(model).run(None, g.feed)
    Lowered(tmp_path, model).assert_right(g.feed, expected=expected)


def test_floats_that_become_integers_are_checked(tmp_path):
    g = Graph()
    x = g.input(np.float32([[0, 1, 2, 9, 400, 1e9]]))
    steps = g.Cast(g.Mul(g.Log(x), g.input(np.float32(2))), to=7)
    far = g.Min(g.Add(steps, np.int64(2)), np.int64(15))
    buckets = g.Where(g.Less(x, 2.0), g.Cast(x, to=7), far)
    lowered = Lowered(tmp_path, g.model(g.Gather(g.normal(16, 3), buckets)))
    with pytest.raises(ValueError, match="a number to be made an integer"):
        lowered.by_manual(g.feed)
    g.feed[x][0, -1] = 1e5
    lowered.assert_right(g.feed, wheel=True)
    with pytest.raises(ValueError, match="a number to be made an integer"):
        lowered.by_manual({**g.feed, "x1": np.float32(1e8)})


def test_integers_wrap_around_as_bytes(tmp_path):
    g = Graph()
    numbers = np.array([0, 127, 128, 255, 256, -1, -128, -129, 70001, -(2**24)])
    inputs = [g.input(numbers.astype(dtype)) for dtype in [np.int64, np.int32, np.int8, np.uint8]]
    lowered = Lowered(tmp_path, g.model(*(g.Cast(x, to=to) for x in inputs for to in [2, 3])))
    lowered.assert_right(g.feed)
    assert [port.get("bound") for port in lowered.manifest["inputs"]] == [2**24] * 2 + [None] * 2


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_many_small_matmuls_are_few_tasks(tmp_path, dtype):
    g = Graph()
    shapes = [
        ((1, 1, 4, 29), (3, 257, 29, 1)),
        ((4, 1), (4097, 1, 2)),
        ((900, 64, 9), (900, 9, 1)),
        ((2, 1, 70, 3, 3), (5, 1, 3, 4)),
    ]
    outputs = [g.MatMul(*(g.random(*shape, dtype=dtype) for shape in pair)) for pair in shapes]
    lowered = Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed)
    steps = [step for kernel in lowered.manifest["kernels"] for step in kernel["steps"]]
    assert max(step["tiles"] for step in steps) < 300


def test_half_precision(tmp_path):
    g = Graph(opset=22)
    x, w = g.random(2, 3, 4, 5, dtype=np.float16), g.normal(3, 2, 3, 3, dtype=np.float16)
    outputs = [
        g.ConvTranspose(x, w, strides=[2, 2]),
        g.Resize(x, "", "", [2, 3, 7, 8], mode="linear"),
        g.GridSample(x, g.random(2, 3, 3, 2, dtype=np.float16)),
        g.ReduceProd(x, [2]),
        g.Einsum(x, w, equation="abcd,beff->ade"),
        g.Conv(g.Unsqueeze(x, [1]), w[:, None], pads=[1] * 6),
    ]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed)


def test_a_recurrence_is_as_long_a_kernel_at_any_length(tmp_path):
    lines = set()
    for steps in [8, 5000]:
        g = Graph()
        x, w, r = g.random(steps, 2, 8), g.normal(1, 32, 8), g.normal(1, 32, 8)
        lines.add(Lowered(tmp_path, g.model(g.LSTM(x, w, r, hidden_size=8))).kernels.count("exp("))
    assert len(lines) == 1


@pytest.mark.parametrize("option", ["--self-check", "--no-fuse", "--precision=fp16"])
def test_recurrences_that_share_their_inputs_keep_their_own_loops(tmp_path, option):
    g = Graph()
    x, w, weights = g.random(3, 4, 8), g.normal(1, 24, 8) / 8, g.normal(2, 1, 24, 8) / 8
    first, second = (g.GRU(x, w, r, hidden_size=8, layout=1) for r in weights)
    again = g.GRU(g.Squeeze(first, [2]), w, g.Gather(weights, g.input(1)), hidden_size=8)
    model = g.model(second, again)
    lowered = Lowered(tmp_path, model, option, "--verify")
    assert lowered.kernels.count("pypto.loop(") == 3
    for want, got in zip(ReferenceEvaluator(model).run(None, g.feed), lowered.by_manual(g.feed)):
        np.testing.assert_allclose(got, want, atol=2e-3 if "fp16" in option else 1e-6)


def test_the_weights_do_not_grow_with_an_images_area(tmp_path):
    g = Graph()
    y = g.ConvTranspose(g.random(1, 3, 600, 500), g.normal(3, 4, 4, 4), strides=[2, 2])
    y = g.Resize(y, "", np.float32([1, 1, 1.3, 0.7]), mode="linear")
    lowered = Lowered(tmp_path, g.model(g.GridSample(y, g.random(1, 700, 700, 2))))
    lowered.check_shapes()
    assert (lowered.folder / "weights.safetensors").stat().st_size < 200_000
