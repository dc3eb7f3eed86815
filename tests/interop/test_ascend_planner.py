"""The planner takes a user's own primitives and chips, and refuses what PyPTO would get wrong."""

import pytest

from lowered import Lowered
from sized_models import feed_for, ints, parse

RULES = """
use "ascend/elementwise.rule";
use "ascend/matmul.rule";

chip shuffled(name = "Shuffled", family = "ascend", emit = "pypto", block = 32, units = core_units,
              vector_cores = 48, cube_cores = 24, memories = ["L1", "L0A", "L0B", "L0C", "UB"],
              UB = 196608, L1 = 524288, L0A = 65536, L0B = 65536, L0C = 131072,
              dispatch_cycles = 250, start_cycles = 3000, swap_types = a2_swappable,
              take_types = a2_joinable, sum_types = a2_numbers, casts = every_chip_casts);

op Second(spare = none, x = none) = Abs(x)
  let pypto = "pypto.abs($1)"
  use unary_elementwise("abs", x, tile_floats);
op Middle(x, spare = none, y = none) = Mul(x, y)
  let pypto = "$0 * $2"
  let stored = [2]
  use unary_elementwise("mul", x, tile_floats);
op Cubed(a, spare = none, b = none) = MatMul(a, b)
  let pypto = "pypto.matmul($0, $2, pypto.DT_FP32)"
  let dtypes = [f32]
  use product_limits(a, b, f32, 0, 0)
  let sources = [0, -1, -1, -1, -1, 1]
  let cycles = tile_cycles;
op Viewless(spare = none, x = none) = Identity(x) let unit = "view";

pass gaps(stage = lower, optional = true) {
  Abs(x) -> Second(none, x);
  Mul(x, y) if x.op_type == "" -> Middle(x, none, y);
  MatMul(a, b) if a.rank == 2 -> Cubed(a, none, b);
  Floor(x) -> Viewless(none, x);
}

op Batched(a, b) = MatMul(a, b)
  let pypto = "pypto.matmul($0, $1, pypto.DT_FP32)"
  let dtypes = [f32]
  use product_limits(a, b, f32, 0, 0)
  require a.shape[0] > 1 else "it takes only a batch"
  let sources = product_sources(out.rank, 0, 0)
  let by_matrix = true
  let cycles = tile_cycles;
op WholeAbs(x) = Abs(x)
  use unary_elementwise("abs", x, tile_floats)
  require x.shape[0] > 1 else "it takes only a batch";

pass unloopable(stage = lower, optional = true) {
  Abs(x) -> WholeAbs(x);
  MatMul(a, b) if a.shape[0] == 3 -> Batched(a, b);
}

op Unstored(x, start: int, length: int) = Slice(x, [start], [start + length], [1])
  let view_at = [0, start]
  let lazy = true
  use copy_tiles(x.dtype);

pass own_windows(stage = lower, optional = true) {
  Window(x, 1, start, length) -> Unstored(x, start, length);
}
"""


@pytest.fixture(scope="module")
def own(build_optimizer):
    return build_optimizer(RULES)


def layers(count):
    return " ".join(
        f"a{i} = Abs(x{i}) m{i} = MatMul(a{i}, w) t{i} = Tanh(m{i}) x{i + 1} = Abs(t{i})"
        for i in range(count)
    )


@pytest.mark.parametrize("rows", ["300", "1..300"])
@pytest.mark.parametrize(
    ("body", "launches"),
    [
        ("y = Abs(x0)", 1),
        ("e = Exp(x0) y = Mul(x0, e)", 2),
        ("e = Exp(x0) m = MatMul(e, w) y = Abs(m)", 1),
        (f"{layers(4)} y = Neg(x4)", 6),
    ],
    ids=["first", "stored", "cube", "repeated"],
)
def test_an_input_of_a_primitive_may_be_absent(tmp_path, own, body, launches, rows):
    model = parse("float[N,128] x0", body, w=(128, 128))
    options = ["--enable=gaps", f"--dim=N={rows}", "--verify", "--self-check"]
    lowered = Lowered(tmp_path, model, *options, program=own)
    steps = [step for kernel in lowered.manifest["kernels"] for step in kernel["steps"]]
    assert {"Second", "Middle"} & {step["primitive"] for step in steps}
    assert len(lowered.manifest["launches"]) == launches
    lowered.assert_right(feed_for(model, N=300))


def test_a_view_needs_its_first_input(tmp_path, own):
    model = parse("float[4,8] x", "f = Floor(x) y = Exp(f)")
    lowered = Lowered(tmp_path, model, "--enable=gaps", program=own, status=1)
    assert "Viewless" in lowered.messages and "first input" in lowered.messages


def test_a_large_product_keeps_its_loop_if_its_neighbors_cannot_join(tmp_path, own):
    model = parse("float[2,256,16] a, float[2,16,256] b", "m = MatMul(a, b) y = Abs(m)")
    lowered = Lowered(tmp_path, model, "--enable=unloopable", "--verify", program=own)
    assert "in range(2)" in lowered.kernels
    lowered.assert_right(feed_for(model))


@pytest.mark.parametrize("depth", [1, 3])
def test_a_large_product_of_short_rows_keeps_its_loops(tmp_path, depth):
    model = parse(
        f"float[2,2,4000,{depth}] a, float[2,2,{depth},16] b", "e = Exp(a) y = MatMul(e, b)"
    )
    lowered = Lowered(tmp_path, model, "--verify", "--self-check")
    assert lowered.kernels.count("in range(2)") == 2
    lowered.assert_right(feed_for(model))


def test_a_product_that_cannot_get_its_loop_is_refused(tmp_path, own):
    model = parse("float[3,16,16] a", "y = MatMul(a, a)")
    lowered = Lowered(tmp_path, model, "--enable=unloopable", program=own, status=1)
    assert "a matrix at a time" in lowered.messages


def test_the_order_of_a_chips_memories_changes_no_tile(tmp_path, own):
    model = parse("float[2048,2048] x", "y = Erf(x)")
    steps = [
        Lowered(tmp_path, model, chip=chip, program=own).manifest["kernels"][0]["steps"]
        for chip in ["atlas_a2", "shuffled"]
    ]
    assert [step["tile"] for step in steps[0]] == [step["tile"] for step in steps[1]]


def windows(rows, seam, end):
    return parse(
        f"float[{rows},{end}] x",
        f"e = Exp(x) {ints('k', 1)} {ints('o', 0)} {ints('s', seam)} {ints('n', end)}"
        " a = Slice(e, o, s, k) b = Slice(e, s, n, k) y = Neg(a) z = Abs(b)",
        "y, z",
    )


@pytest.mark.parametrize(
    ("rows", "seam", "end"), [(2, 20001, 40000), (64, 32 * 1009, 65536), (900, 1001, 4000)]
)
def test_no_tile_crosses_the_edge_between_two_windows(tmp_path, rows, seam, end):
    lowered = Lowered(tmp_path, windows(rows, seam, end))
    steps = lowered.manifest["kernels"][0]["steps"]
    width = steps[0]["tile"][1]
    assert len(steps) == 1 or width >= end or seam % width == 0


def test_such_a_tile_is_refused_if_it_is_given_or_no_other_fits(tmp_path, own):
    given = Lowered(tmp_path, windows(4, 24, 64), "--tile=e=4x16", status=1)
    assert "not legal" in given.messages and "windows" in given.messages
    Lowered(tmp_path, windows(4, 24, 64), "--tile=e=4x8")
    only = Lowered(
        tmp_path, windows(2, 20001, 40000), "--enable=own_windows", program=own, status=1
    )
    assert "no tile fits" in only.messages and "windows" in only.messages
