"""--verify finds inputs that a model accepts, enters its branches, and says what it left out."""

import re

import numpy as np
import onnx
import pytest

import harness
import judge

HEADER = '<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>\n'
PLAIN = HEADER + "g (float[N, M] x) => (float[N, M] y) { y = Sigmoid(x) }"


@pytest.fixture(scope="module")
def wrong_opt(build_optimizer):
    """An optimizer that gets every Sigmoid wrong, and every Softsign by 1%."""
    return build_optimizer(
        "pass tanh_will_do {\n  Sigmoid(x) ~> Tanh(x);\n}\n"
        "pass nearly {\n  Softsign(x) ~> Div(x, Add(Abs(x), 1.01));\n}\n"
    )


def test_names_the_operator_that_it_cannot_run(rulec_opt, onnx_file, tmp_path):
    model = onnx_file(HEADER + "g (float[2] x) => (float[2] y) { [odd] y = acme.Odd(x) }")
    result = rulec_opt(model, "-o", tmp_path / "out.onnx", "--verify", status=1)
    assert "cannot run acme.Odd (node 'odd')" in result.stderr
    assert not (tmp_path / "out.onnx").exists()


def test_finds_a_shape_for_an_input_that_holds_one(rulec_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[N] x, int64[R] s) => (float[?, ?] y)
                          {{ a = Reshape(x, s) y = Softmax<axis = 1>(a) }}""")
    assert "verified" in rulec_opt(model, "--verify").stderr


def test_finds_the_wrong_rule(wrong_opt, tmp_path):
    words = [harness.EXAMPLES / "decoder_layer.onnx", "--verify"]
    message = wrong_opt(*words, "-o", tmp_path / "out.onnx", status=1).stderr
    found = re.search(r"at rewrite (\d+) of \d+: tanh_will_do \(own.rule:2\)", message)
    assert found, message
    assert not (tmp_path / "out.onnx").exists()
    wrong_opt(*words, "--stop-after", found[1], status=1)
    wrong_opt(*words, "--stop-after", int(found[1]) - 1)


def test_blames_no_rule_for_amplified_rounding(rulec_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[64] x) => (float[64] y)
    <float a = {{1234.567}}, float b = {{891.011}}> {{ p = Mul(x, a) q = Mul(p, b) y = Sin(q) }}""")
    assert "amplifies rounding" in rulec_opt(model, "--verify", status=1).stderr
    assert "verified" in rulec_opt(model, "--verify", "--exact").stderr


def test_noise_does_not_vouch_for_a_wrong_rule(wrong_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[64] x) => (float[64] y)
    <float k = {{16}}, float power = {{12}}> {{
      h = Cast<to = 10>(x) c = Cast<to = 10>(k) a = Add(h, c) b = Sub(a, c) f = Cast<to = 1>(b)
      s = Softsign(f) y = Pow(s, power) }}""")
    assert "verified in part" in wrong_opt(model, "--verify").stderr


def test_allows_for_the_noise_of_half_precision(rulec_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[64, 2] x) => (float[64, 2] y)
    <float[2, 2] c = {{1.2345, 0.77, -0.31, 0.61}}, float d = {{0.8911}}> {{
      w = Cast<to = 10>(c) b = Cast<to = 10>(d)
      h = Cast<to = 10>(x) p = MatMul(h, w) q = Mul(p, b) y = Cast<to = 1>(q) }}""")
    assert "within the model's own rounding noise" in rulec_opt(model, "--verify").stderr
    rulec_opt(model, "--verify-tolerance=2e-4", status=1)


def test_rounding_before_a_quantization_is_no_difference(rulec_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[400000] x) => (uint8[400000] y)
    <float a = {{1.2345}}, float b = {{0.8911}}, float step = {{0.01}}> {{
      p = Mul(x, a) q = Mul(p, b) y = QuantizeLinear(q, step) }}""")
    message = rulec_opt(model, "--verify").stderr
    assert "verified:" in message and "3 -> 2 nodes" in message


def test_a_fault_before_a_quantization_is_one(wrong_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[64] x) => (uint8[64] y) <float step = {{0.01}}> {{
      q = Softsign(x) y = QuantizeLinear(q, step) }}""")
    assert "nearly (own.rule:5)" in wrong_opt(model, "--verify", status=1).stderr


# ---- Branches ----

CONDITIONS = {
    "flag": ("bool[1] a", "c = Identity(a)"),
    "two flags": ("bool a, bool b", "n = Not(b) c = And(a, n)"),
    "sampling rate": ("int64 rate", "k = Constant<value_int = 16000>() c = Equal(rate, k)"),
    "length": (
        "float[L] a",
        "k = Constant<value_int = 300>() n = Size(a) c = Greater(n, k)",
    ),
    "empty cache": ("float[2, P] a", "k = Constant<value_int = 0>() n = Size(a) c = Equal(n, k)"),
    "data": (
        "float[40, 40] a",
        "k = Constant<value_float = 9.0>() m = ReduceMean<keepdims = 0>(a) c = Greater(m, k)",
    ),
}


def branching(inputs, condition, then, otherwise):
    return f"""{HEADER} g (float[3] x, {inputs}) => (float[3] y) {{
      {condition}
      [choice] y = If(c) <then_branch = t () => (float[3] p) {{ p = {then}(x) }},
                          else_branch = e () => (float[3] q) {{ q = {otherwise}(x) }}> }}"""


@pytest.mark.parametrize("operators", [("Sigmoid", "Neg"), ("Neg", "Sigmoid")])
@pytest.mark.parametrize("name", CONDITIONS)
def test_enters_both_branches(wrong_opt, onnx_file, name, operators):
    model = onnx_file(branching(*CONDITIONS[name], *operators))
    assert "tanh_will_do" in wrong_opt(model, "--verify", status=1).stderr


def test_names_a_branch_that_never_ran(rulec_opt, onnx_file):
    model = onnx_file(branching("float a", "m = Abs(a) c = Less(m, a)", "Exp", "Neg"))
    message = rulec_opt(model, "--verify").stderr
    assert "the then_branch of node 'choice' never ran" in message
    assert "verified in part" in message and "else_branch" not in message


def test_names_an_output_that_says_nothing(rulec_opt, onnx_file):
    model = onnx_file(HEADER + "g (float[3] x) => (float[3] y) { z = Sub(x, x) y = Div(z, z) }")
    assert "output 'y' was always empty or NaN" in rulec_opt(model, "--verify").stderr


# ---- Finding inputs ----

FUSSY = {
    "a mask as long as cache and prompt": """g (float[B, new] x, float[B, old] past,
      float[B, total] mask) => (float[B, total] y) {
      k = Concat<axis = 1>(past, x) y = Sum(k, mask) }""",
    "channels and sides": """g (float[?, ?, ?, ?] x) => (float[?, 3] y)
      <int64[4] ws = {2, 80, 16, 16}, int64[2] ms = {392, 3}> {
      w = ConstantOfShape<value = float[1] {0.1}>(ws) c = Conv<strides = [16, 16]>(x, w)
      m = ConstantOfShape<value = float[1] {0.1}>(ms) f = Flatten(c) y = MatMul(f, m) }""",
    "a small table": """g (int64[B, L] kinds) => (float[B, L] y) <float[2] table = {3, 4}> {
      y = Gather(table, kinds) }""",
    "a shape as an input": """g (float[4, 11] x, int64[1] n) => (float[?, ?] y)
      <int64[1] four = {4}> { s = Concat<axis = 0>(n, four) y = Reshape(x, s) }""",
    "positive numbers": "g (float[9] x) => (float[9] y) { y = Log(x) }",
    "a repeated name": """g (float[d, d] x) => (float[d, d] y) { y = MatMul(x, x) }""",
}


@pytest.mark.parametrize("name", FUSSY)
def test_finds_inputs_that_the_model_accepts(rulec_opt, onnx_file, name):
    message = rulec_opt(onnx_file(HEADER + FUSSY[name]), "--verify").stderr
    assert "verified: the outputs agree on 2 sets" in message


def test_says_what_to_do_if_it_finds_none(rulec_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[N] x) => (float[?] y) <int64[1] at = {{1234}},
      int64[1] end = {{1235}}, int64[1] one = {{1}}> {{
      n = Shape(x) m = Mul(n, n) k = Mod(m, at) e = Equal(k, end) i = Cast<to = 7>(e)
      [last] y = Div(one, i) }}""")
    message = rulec_opt(model, "--verify", status=1).stderr
    assert "node 'last'" in message and "--verify-input" in message


def test_takes_empty_inputs_if_nothing_else_runs(rulec_opt, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[N, 0] x) => (float[0, 3] y) <int64[2] s = {{0, 3}}> {{
      y = Reshape<allowzero = 1>(x, s) }}""")
    assert "output 'y' was always empty" in rulec_opt(model, "--verify").stderr


def test_runs_an_old_dropout_with_a_mask(rulec_opt, onnx_file):
    model = onnx_file("""<ir_version: 4, opset_import: ["" : 9]>
      g (float[3] x) => (float[3] y) { a, unused = Dropout(x) y = Relu(a) }""")
    assert "verified:" in rulec_opt(model, "--verify").stderr


# ---- Undefined values ----


def buckets(smallest_kept):
    """T5's buckets. The cast of log(0) is undefined."""
    return f"""{HEADER} g (int64[4] x) => (int64[4] y)
      <int64[4] n = {{0, 1, 9, 30}}, int64 edge = {{{smallest_kept}}}, int64 most = {{7}}> {{
      f = Cast<to = 1>(n) l = Log(f) i = Cast<to = 7>(l) m = Min(i, most)
      near = Less(n, edge) b = Where(near, n, m) y = Add(x, b) }}"""


def test_a_discarded_undefined_value_stops_nothing(rulec_opt, onnx_file, tmp_path):
    model, output = onnx_file(buckets(2)), tmp_path / "out.onnx"
    assert "verified:" in rulec_opt(model, "-o", output, "--verify").stderr
    assert [node.op_type for node in onnx.load(output).graph.node] == ["Add"]
    judge.judge(model, output)


def test_a_kept_undefined_value_is_left_to_the_runtime(rulec_opt, onnx_file, tmp_path):
    model, output = onnx_file(buckets(0)), tmp_path / "out.onnx"
    assert "cast that is undefined" in rulec_opt(model, "-o", output, "--verify").stderr
    assert "Cast" in [node.op_type for node in onnx.load(output).graph.node]


# ---- The user's choices ----

RARE = branching(
    "float[2, 3] key",
    "k = Constant<value = float[2, 3] {1, 2, 3, 4, 5, 6}>() d = Sub(key, k) "
    "s = ReduceL1<keepdims = 0>(d) z = Constant<value_float = 0.0>() c = Equal(s, z)",
    "Sigmoid",
    "Neg",
)
KEY = np.arange(1, 7).reshape(2, 3)


@pytest.mark.parametrize(
    "array", [KEY.astype("f4"), KEY, KEY.astype(">f8"), np.asfortranarray(KEY.astype("f2"))]
)
def test_takes_the_users_arrays(wrong_opt, onnx_file, tmp_path, array):
    model, path = onnx_file(RARE), tmp_path / "a=b.npy"
    np.save(path, array)
    assert "never ran" in wrong_opt(model, "--verify").stderr
    assert "tanh_will_do" in wrong_opt(model, "--verify-input", f"key={path}", status=1).stderr


@pytest.mark.parametrize(
    ("save", "status", "message"),
    [
        (lambda file: np.save(file, np.zeros(3, "i8")), 2, "so it cannot be i64[3]"),
        (lambda file: np.save(file, [0.5, 1]), 2, "f64 values that input 'x' cannot take"),
        (lambda file: np.save(file, ["a", "b"]), 1, "not bools, integers or floats"),
        (lambda file: np.savez(file, x=[1, 2]), 1, ".npz archive"),
        (lambda file: (np.save(file, [1, 2]), file.truncate(135)), 1, "truncated"),
        (lambda file: file.write(b"1, 2"), 1, "not a .npy file"),
    ],
)
def test_refuses_an_unfit_array(rulec_opt, onnx_file, tmp_path, save, status, message):
    model = onnx_file(HEADER + "g (int64[2] x) => (int64[2] y) { y = Neg(x) }")
    with open(tmp_path / "x.npy", "wb") as file:
        save(file)
    assert message in rulec_opt(model, f"--verify-input=x={file.name}", status=status).stderr


@pytest.mark.parametrize("option", ["--verify-dim=L=1000", "--verify-shape=a=1000"])
def test_trial_sizes_are_used_but_not_written(wrong_opt, optimize, onnx_file, option):
    model = onnx_file(branching(*CONDITIONS["length"], "Neg", "Sigmoid"))
    assert "else_branch of node 'choice' never ran" in wrong_opt(model, option).stderr
    assert optimize(model, option).read_bytes() == optimize(model).read_bytes()


def test_takes_a_tolerance(wrong_opt, onnx_file):
    model = onnx_file(PLAIN.replace("Sigmoid", "Softsign"))
    wrong_opt(model, "--verify", status=1)
    wrong_opt(model, "--verify-tolerance", "0.02")
    wrong_opt(model, "--verify-tolerance", "-1", status=2)
