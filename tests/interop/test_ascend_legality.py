"""What rulec-opt --target emits obeys PyPTO's manual, and computes what the model does."""

import itertools
import math
import os
import sys

import numpy as np
import pytest
import torch
from onnx import TensorProto, helper

import harness
import tile_cases
from lowered import CHIPS, Graph, Lowered
from sim.manual import LimitError, Manual, Tensor


@pytest.mark.parametrize("rank", range(1, 7))
def test_every_permutation_becomes_documented_swaps(tmp_path, rank):
    g = Graph()
    x = g.random(*[2, 3, 5, 4, 3, 2][:rank])
    orders = list(itertools.permutations(range(rank)))
    model = g.model(*[g.Transpose(x, perm=order) for order in orders])
    lowered = Lowered(tmp_path, model, "-p", "none")
    for order, got in zip(orders, lowered.by_manual(g.feed), strict=True):
        np.testing.assert_array_equal(got, g.feed[x].transpose(order))


def test_no_permutation_of_four_axes_takes_more_than_two_swaps(tmp_path):
    for order in itertools.permutations(range(4)):
        g = Graph()
        lowered = Lowered(tmp_path, g.model(g.Transpose(g.random(2, 3, 5, 4), perm=order)))
        lowered.check_shapes()
        runs = 1 + sum(b != a + 1 for a, b in itertools.pairwise(order))
        assert lowered.manual.swaps <= min(runs - 1, 2)


@pytest.mark.parametrize("family", tile_cases.FAMILIES, ids=lambda family: family.__name__)
def test_random_operators(tmp_path, family):
    for seed in range(30):
        g = Graph(opset=22, seed=seed)  # before which runtimes differ on ceil_mode
        Lowered(tmp_path, g.model(family(g)), chip=CHIPS[seed % 3]).assert_right(g.feed)


def test_a_sample_of_them_in_the_wheel(tmp_path):
    g = Graph(opset=22, seed=1)
    model = g.model(*[family(g) for family in tile_cases.FAMILIES * 2])
    Lowered(tmp_path, model).assert_right(g.feed, wheel=True)


@pytest.mark.parametrize(
    "seed",
    [10, 17, 34, 123],
    ids=["short rows", "untiled window", "straddled swap", "spilled reduction"],
)
def test_chains_that_the_wheel_would_fail_on(tmp_path, seed):
    g = Graph(seed=seed)
    Lowered(tmp_path, g.model(tile_cases.large_chain(g))).assert_right(g.feed, wheel=True)


def test_a_sample_of_the_search_in_the_wheel(tmp_path):
    places = os.pathsep.join(str(harness.ROOT / name) for name in ["tests/interop", "python/rulec"])
    environment = {**os.environ, "PYTHONPATH": places, "OMP_NUM_THREADS": "1"}
    search = [
        sys.executable,
        "-m",
        "chain_search",
        "--folder",
        tmp_path,
        "--first",
        4,
        "--count",
        6,
    ]
    assert "0 of 6 chains failed" in harness.run(*search, env=environment).stdout


def one_node(op, dtype, *shapes, **attributes):
    """A model with no feed, so that it may be of any size and dtype."""
    inputs = [helper.make_tensor_value_info(f"x{i}", dtype, s) for i, s in enumerate(shapes)]
    node = helper.make_node(op, [x.name for x in inputs], ["y"], "it", **attributes)
    graph = helper.make_graph([node], "test", inputs, [helper.make_empty_tensor_value_info("y")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 24)])


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    "model",
    [
        one_node("Transpose", TensorProto.FLOAT, [46337, 46337]),
        one_node("Transpose", TensorProto.INT8, [3, 700001, 5]),
        one_node("Transpose", TensorProto.BFLOAT16, [61, 67, 71, 73], perm=[0, 3, 2, 1]),
        one_node("Add", TensorProto.FLOAT16, [4099, 1, 4099], [63, 1]),
        one_node("Softmax", TensorProto.FLOAT, [300, 250007]),
        one_node("ReduceMean", TensorProto.BFLOAT16, [4099, 4099]),
        one_node("Pow", TensorProto.FLOAT, [4099, 4099], [4099]),
        one_node("Cast", TensorProto.INT64, [4099, 4099], to=TensorProto.BOOL),
        one_node("MatMul", TensorProto.FLOAT, [4099, 11008], [11008, 4099]),
        one_node("MatMul", TensorProto.FLOAT, [2, 70000], [70000, 4]),
        one_node("MatMul", TensorProto.BFLOAT16, [7, 32, 2049, 128], [7, 1, 128, 2049]),
    ],
    ids=lambda model: model.graph.node[0].op_type,
)
def test_tiles_fit_when_tensors_are_large(tmp_path, model, chip):
    Lowered(tmp_path, model, chip=chip).check_shapes()


@pytest.mark.parametrize(
    ("dtype", "name"),
    [
        (TensorProto.FLOAT8E4M3FN, "f8e4m3"),
        (TensorProto.FLOAT8E5M2, "f8e5m2"),
        (TensorProto.FLOAT8E8M0, "f8e8m0"),
    ],
)
def test_only_the_950_transposes_8_bit_floats(tmp_path, dtype, name):
    model = one_node("Transpose", dtype, [3, 40, 50], perm=[1, 2, 0])
    Lowered(tmp_path, model, chip="ascend_950").check_shapes()
    for chip, title in [("atlas_a2", "Atlas A2"), ("atlas_a3", "Atlas A3")]:
        messages = Lowered(tmp_path, model, chip=chip, status=1).messages
        assert f"cannot lower node 'it' for {chip}" in messages
        assert f"{title} cannot transpose {name} (rules/ascend/transpose.rule:" in messages


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (one_node("Transpose", TensorProto.DOUBLE, [2, 3]), "cannot transpose f64"),
        (one_node("Transpose", TensorProto.FLOAT, [65536, 32768]), "more than INT32_MAX"),
        (one_node("Add", TensorProto.DOUBLE, [2, 3], [3]), "has no add for f64"),
        (one_node("Add", TensorProto.FLOAT, [65536, 1], [32768]), "more than INT32_MAX"),
        (one_node("ReduceSum", TensorProto.DOUBLE, [2, 3]), "has no sum for f64"),
        (one_node("MatMul", TensorProto.INT32, [2, 3], [3, 4]), "has no matmul for i32"),
        (one_node("Conv", TensorProto.DOUBLE, [1, 2, 5, 5], [3, 2, 3, 3]), "f64"),
    ],
)
def test_a_refusal_names_the_limit(tmp_path, model, message):
    assert message in Lowered(tmp_path, model, "-p", "none", status=1).messages


def test_an_empty_output_needs_no_kernel(tmp_path):
    g = Graph()
    x = g.random(2, 3)
    model = g.model(g.Relu(x), g.Neg(g.Slice(x, [0], [0])), g.Identity(g.normal(0, 4)))
    Lowered(tmp_path, model).assert_right(g.feed)


def test_the_manual_refuses_what_the_wheel_would_take():
    manual = Manual("atlas_a2")
    x = Tensor(manual, torch.zeros(2, 3, 400, 500))
    manual.set_vec_tile_shapes(1, 1, 128, 128)
    manual.transpose(x, 2, 3)
    with pytest.raises(LimitError, match="axes 0 and 3"):
        manual.transpose(x, 0, 3)
    manual.set_vec_tile_shapes(1, 1, 129, 128)
    with pytest.raises(LimitError, match="bytes"):
        manual.transpose(x, 2, 3)


def test_approximations_keep_their_stated_error(tmp_path):
    magnitudes = np.r_[np.logspace(-30, 38, 2000), np.linspace(0, 12, 6000), np.inf]
    x = np.r_[magnitudes, -magnitudes].astype(np.float32)
    angles = np.r_[np.linspace(-1e5, 1e5, 12001), np.linspace(-7, 7, 4001)].astype(np.float32)
    g = Graph()
    wide, narrow = g.input(x), g.input(angles)
    functions = [g.Erf(wide), g.Tanh(wide), g.Sigmoid(wide), g.Sin(narrow), g.Cos(narrow)]
    gelus = [g.Gelu(wide), g.Gelu(wide, approximate="tanh")]
    erf, tanh, sigmoid, sin, cos, gelu, fast = Lowered(
        tmp_path, g.model(*functions, *gelus)
    ).by_wheel(g.feed)

    x, angles = x.astype(np.float64), angles.astype(np.float64)
    true_erf = np.vectorize(math.erf)
    np.testing.assert_allclose(erf, true_erf(x), rtol=5e-7, atol=0)
    np.testing.assert_allclose(tanh, np.tanh(x), rtol=5e-7, atol=0)
    np.testing.assert_allclose(sigmoid, (1 + np.tanh(x / 2)) / 2, rtol=0, atol=2e-7)
    np.testing.assert_allclose(sin, np.sin(angles), rtol=0, atol=5e-7)
    np.testing.assert_allclose(cos, np.cos(angles), rtol=0, atol=5e-7)
    finite = np.isfinite(x)
    x, inner = x[finite], math.sqrt(2 / math.pi) * (x[finite] + 0.044715 * x[finite] ** 3)
    np.testing.assert_allclose(
        gelu[finite], x / 2 * (1 + true_erf(x / 2**0.5)), rtol=1e-6, atol=2e-6
    )
    np.testing.assert_allclose(fast[finite], x / 2 * (1 + np.tanh(inner)), rtol=1e-6, atol=2e-6)


def test_integers_masks_and_halves_in_the_wheel(tmp_path):
    g = Graph()
    numbers = g.rng.integers(-50, 50, (2, 5, 9))
    i32, i64, i8 = (g.input(numbers.astype(dtype)) for dtype in (np.int32, np.int64, np.int8))
    mask, half, real = g.input(numbers > 0), g.random(2, 5, 9, dtype=np.float16), g.random(2, 5, 9)
    row = g.input(np.arange(1, 10, dtype=np.int32))
    outputs = [
        g.Max(g.Neg(g.Sub(g.Mul(i32, row), np.int32(3))), np.int32(-7)),
        *(getattr(g, op)(i32, [1]) for op in ["ReduceSum", "ReduceMax"]),
        g.Div(i32, row),
        g.Concat(row, row, axis=0),
        g.CumSum(g.Mod(i64, np.int64(7)), np.int64(2)),
        g.Where(g.Xor(mask, g.Less(i64, np.int64(9))), i64, np.int64(-1)),
        g.Expand(g.Not(mask), [3, 2, 5, 9]),
        g.Gather(i8, [4, 0], axis=1),
        g.Cast(g.Mul(real, 9.0), to=TensorProto.INT8),
        g.Where(g.Greater(half, np.float16(0.5)), half, np.float16(2)),
        g.Pad(g.Clip(half, np.float16(-1), np.float16(1)), [0, 1, 0, 0, 0, 2]),
        g.ArgMax(real, axis=2),
        g.Pow(g.Abs(real), 1.5),
        g.CumSum(g.random(1, 3), np.int64(0)),
    ]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed, wheel=True)
