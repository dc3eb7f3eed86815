"""Loops in kernels: to a true size, over attention's heads, and over a large tensor's blocks."""

import os
import re

import pytest

from lowered import Lowered
from sim import manual
from sized_models import feed_for, ints, parse

EVERY_WHEEL_RUN = os.environ.get("RULEC_SIMULATE") == "all"
SMALL_CHIP = """
use "ascend/chips.rule";
chip small(name = "Small", family = "ascend", emit = "pypto", block = 32, large_tensor = 8192,
           units = core_units, vector_cores = 48, cube_cores = 24, memories = core_memories,
           UB = 196608, L1 = 524288, L0A = 65536, L0B = 65536, L0C = 131072,
           dispatch_cycles = 250, start_cycles = 3000, swap_types = a2_swappable,
           take_types = a2_joinable, sum_types = a2_numbers, casts = every_chip_casts);
"""


def loops_in(lowered):
    return re.findall(r"for \w+ in (.*):", lowered.kernels)


def encoder_layer(batch="B", length="N"):
    heads = "".join(
        f" {x}0 = MatMul(x, w{x}) {x}1 = Add({x}0, b{x}) {x}2 = Reshape({x}1, split)"
        f" {x} = Transpose<perm = {perm}>({x}2)"
        for x, perm in [("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])]
    )
    return parse(
        f"float[{batch},{length},128] x, float[{batch},1,1,{length}] mask",
        f"{ints('split', 0, 0, 2, 64)} {ints('joined', 0, 0, 128)} {heads}"
        " s = MatMul(q, k) m = Add(s, mask) p = Softmax(m) c = MatMul(p, v)"
        " t = Transpose<perm = [0, 2, 1, 3]>(c) j = Reshape(t, joined) o = MatMul(j, wo)"
        " r = Add(o, x) y = LayerNormalization(r, bq)",
        **{f"w{x}": (128, 128) for x in "qkvo"},
        **{f"b{x}": (128,) for x in "qkv"},
    )


def test_heads_are_windows_and_need_no_transpose(tmp_path):
    model = encoder_layer(2, 24)
    lowered = Lowered(tmp_path, model, "--verify", "--self-check")
    assert loops_in(lowered) == ["range(2)", "range(2)"]
    assert "transpose" not in lowered.kernels and "bias_tensor" in lowered.kernels
    for name in ["queries", "keys", "values", "scores", "context"]:
        assert f"  {name} = " in lowered.kernels
    lowered.assert_right(feed_for(model))


def multiply_adds(lowered, feed):
    class Counting(manual.Manual):
        count = 0

        def matmul(self, a, b, *more, **named):
            product = super().matmul(a, b, *more, **named)
            self.count += product.data.numel() * a.shape[-1]
            return product

    lowered.manual = Counting(lowered.chip)
    lowered.assert_right(feed)
    return lowered.manual.count


def test_the_work_follows_the_true_sizes(tmp_path):
    model = encoder_layer()
    lowered = Lowered(tmp_path, model, "--dim=B=1..3", "--dim=N=1..300", "--verify")
    most = multiply_adds(lowered, feed_for(model, B=3, N=300))
    for batch, length in [(1, 1), (2, 128), (1, 129), (3, 257)]:
        work = multiply_adds(lowered, feed_for(model, B=batch, N=length))
        assert work * 3 * 300 == most * batch * length


def test_nested_loops_run_in_the_wheel(tmp_path):
    model = encoder_layer()
    lowered = Lowered(tmp_path, model, "--dim=B=1..2", "--dim=N=1..256")
    lowered.assert_right(feed_for(model, B=1, N=130), wheel=True)


ROWS = "float[N,128] x"
BY_ROWS = {
    "select": (f"{ROWS}, bool[N,128] c", "e = Exp(x) y = Where(c, e, x)"),
    "compare": (f"{ROWS}, float[N,1] c", "l = Less(x, c) y = Cast<to = 1>(l)"),
    "outer": ("float[1,128] x, float[N,1] c", "y = Sub(x, c)"),
    "cast": (ROWS, "n = Neg(x) y = Cast<to = 10>(n)"),
    "halves": (
        ROWS,
        "a, b = Split<axis = 1, num_outputs = 2>(x) n = Neg(b) j = Concat<axis = 1>(n, a)"
        " y = Mul(j, x)",
    ),
    "window": (ROWS, f"e = Exp(x) {ints('a', 1)} {ints('b', 99)} y = Slice(e, a, b, a)"),
    "spread": (
        ROWS,
        f"{ints('k', 1)} m = ReduceMax(x, k) "
        f"s = Shape(x) e = Exp(x) z = Expand(m, s) y = Concat<axis = 1>(e, z)",
    ),
    "softmax": (ROWS, "m = MatMul(x, w) y = Softmax(m)"),
    "power": (ROWS, "a = Abs(x) f = Floor(a) y = Pow(a, f)"),
    "read_whole": (ROWS, f"e = Tanh(x) {ints('k', 0)} s = ReduceSum(e, k) y = Add(e, s)"),
    "transposed": (ROWS, "e = Exp(x) t = Transpose(e) y = MatMul(e, t)"),
}


@pytest.mark.parametrize("name", BY_ROWS)
def test_a_loop_over_rows_has_a_ragged_end(tmp_path, name):
    model = parse(*BY_ROWS[name], w=(128, 128))
    lowered = Lowered(tmp_path, model, "--dim=N=1..300", "--verify", "--self-check")
    assert "pypto.loop((size[0] + 127) // 128)" in loops_in(lowered)
    for length in [1, 128, 300]:
        lowered.assert_right(feed_for(model, N=length))
    lowered.assert_right(feed_for(model, N=133), wheel=EVERY_WHEEL_RUN)


def test_rows_that_a_later_step_needs_are_not_skipped(tmp_path):
    model = parse(ROWS, f"e = Exp(x) {ints('p', 0, 0, 40, 0)} d = Pad(e, p) y = Exp(d)")
    lowered = Lowered(tmp_path, model, "--dim=N=1..300", "--verify")
    for length in [1, 100, 300]:
        lowered.assert_right(feed_for(model, N=length))


LARGE = {
    "causal": ("float[1,2,160,16] q", "y = Attention<is_causal = 1>(q, q, q)"),
    "prime": ("float[1,1,331,16] q", "y = Attention<is_causal = 1>(q, q, q)"),
    "two_layers": (
        "float[1,2,288,8] q",
        "a = Attention<is_causal = 1>(q, q, q) y = Attention<is_causal = 1>(a, a, a)",
    ),
    "grouped": ("float[1,4,96,8] q, float[1,2,96,8] k", "y = Attention(q, k, k)"),
    "conv": ("float[1,8,24,20] x", "y = Conv<pads = [1, 1, 1, 1]>(x, w)"),
}


@pytest.fixture(scope="module")
def small_chip(build_optimizer):
    return build_optimizer(SMALL_CHIP)


@pytest.mark.parametrize("name", LARGE)
def test_a_large_tensor_never_exists_whole(tmp_path, small_chip, name):
    model = parse(*LARGE[name], w=(8, 8, 3, 3))
    lowered = Lowered(tmp_path, model, "--verify", chip="small", program=small_chip)
    assert any("pypto.loop" in loop for loop in loops_in(lowered))
    lowered.assert_right(feed_for(model), wheel=EVERY_WHEEL_RUN)


def test_attention_costs_the_same_to_lower_at_any_length(tmp_path):
    lines = []
    for length in [16384, 32768, 327680]:
        model = parse(f"float16[1,8,{length},64] q", "y = Attention<is_causal = 1>(q, q, q)")
        lowered = Lowered(tmp_path, model)
        assert (lowered.folder / "weights.safetensors").stat().st_size < 9 * length
        lines.append(lowered.kernels.count("\n"))
    assert lines[0] == lines[1] and lines[2] < 10 * lines[1]


def test_the_report_counts_the_work_and_draws_the_stages(tmp_path):
    model = encoder_layer()
    lowered = Lowered(tmp_path, model, "--dim=B=1..2", "--dim=N=1..256")
    (kernel,) = lowered.manifest["kernels"]
    assert kernel["multiply_adds"] == multiply_adds(lowered, feed_for(model, B=2, N=256))
    assert kernel["moved_bytes"] > 2 * 4 * 2 * 256 * 128
    lowered = Lowered(tmp_path, encoder_layer(2, 24))
    units = re.findall(r"<i class=(\w+)", (lowered.folder / "report.html").read_text())
    # The mask is prepared beside the first matmul.
    assert units == ["vector", "cube", "cube", "vector", "cube", "cube", "vector"]


def test_casts_to_half_precision_need_no_stage_of_their_own(tmp_path):
    model = encoder_layer(1, 32)
    lowered = Lowered(tmp_path, model, "--precision", "fp16")
    assert lowered.kernels.count("pypto.cast") == 2  # of the input, and of the softmax
    (want,), (got,) = lowered.expected(feed_for(model)), lowered.by_wheel(feed_for(model))
    assert abs(got - want).max() < 3e-3 * abs(want).max()


@pytest.mark.parametrize(("axis", "is_stored"), [(0, True), (1, False)])
def test_a_join_that_leaves_the_kernel_is_stored_in_parts(tmp_path, axis, is_stored):
    model = parse(
        "float[20,20] x",
        f"e = Exp(x) m = MatMul(e, w) y = Concat<axis = {axis}>(e, x, m, e)",
        w=(20, 20),
    )
    lowered = Lowered(tmp_path, model, "--verify").assert_right(feed_for(model), wheel=is_stored)
    assert ("pypto.concat" not in lowered.kernels) == is_stored


@pytest.mark.parametrize("shape", ["10,16,1080,1920", "1,16,4099,6007"])
def test_the_windows_of_an_image_may_pass_the_largest_tensor(tmp_path, shape):
    model = parse(f"float[{shape}] x", "y = Conv<pads = [1, 1, 1, 1]>(x, w)", w=(16, 16, 3, 3))
    assert len(loops_in(Lowered(tmp_path, model))) == 1


def test_outputs_from_before_a_loop_and_from_within_it_are_written(tmp_path):
    model = parse(
        f"{ROWS}, float[3,8] z",
        "early = Exp(z) mask = Less(z, early) m = MatMul(x, w) inner = Tanh(m)"
        f" {ints('k', 0)} s = ReduceSum(inner, k) y = Add(inner, s)",
        "early, mask, inner, y",
        w=(128, 128),
    )
    lowered = Lowered(tmp_path, model, "--dim=N=1..300", "--verify")
    assert loops_in(lowered)
    lowered.assert_right(feed_for(model, N=130), wheel=True)
