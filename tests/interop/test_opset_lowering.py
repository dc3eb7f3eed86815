"""--opset lowers a model to an older opset, or names the node that has no form there."""

import re

import onnx
import pytest
from onnx import numpy_helper

import backend_cases
import harness
import judge

# Every fifth of ONNX's own cases for these, since each costs a process and a session.
SPELLED_OUT = (
    "attention_[34]d(?!.*(bf16|nonpad|padded|window))|rotary|rms_norm|layer_norm|group_norm|gelu|"
    "mish|hardswish|swish|tri[lu]|shape_|reshape_allowzero|softmax_axis|split_.*opset18|"
    "(greater|less)_equal(?!_u?int)|resize_up.*axes_[0-9_]+$|.*quantizelinear_axis"
)

CASES = {
    "a reshape that keeps zeros": """(float[N,M,4] x) => (float[A,B] y) <int64[1] four = {4}> {
        m = Shape<start = 1, end = 2>(x)  n = Shape<end = 1>(x)  w = Mul(n, four)
        s = Concat<axis = 0>(m, w)  y = Reshape<allowzero = 1>(x, s) }""",
    "a branch": """(float[N,4] x, bool c) => (float[N,4] y) <float[4] g = {1, 2, 3, 4}> {
        y = If(c) <then_branch = a () => (float[N,4] o) { o = LayerNormalization(x, g) },
                   else_branch = b () => (float[N,4] o) { o = Gelu(x) }> }""",
    "a function": """(float[N,3] x) => (float[N,3] y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 22]> F (a) => (b) { b = Softmax<axis = 0>(a) }""",
    "constants": """(float[N,3] x) => (float[N] y) {
        a = Constant<value_ints = [1]>()  k = Constant<value_float = 2.0>()
        p = Mul(x, k)  y = ReduceMax<keepdims = 0>(p, a) }""",
    "a pool": """(float[1,1,2,2] x) => (float[1,1,1,1] y) {
        y = MaxPool<kernel_shape = [1, 1], strides = [2, 2], ceil_mode = 1>(x) }""",
}

REFUSED = {
    "(float[2] x, int64[1] a) => (float[A] y) { [new] y = ReduceMean(x, a) }": "17: axes of",
    "(int32[2] x) => (int32[2] y) { [new] y = BitwiseNot(x) }": "17: that opset has no BitwiseNot",
    "(float[2] x) => (bfloat16[2] y) { [new] y = Cast<to = 16>(x) }": "11: its output cannot be",
}


def model(text):
    imports = '"" : 22' + (', "local" : 1' if "local." in text else "")
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]>\ng {text}")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("opset", "ir_version"), [(11, 6), (13, 7), (17, 8)])
def test_a_lowered_model_agrees(name, opset, ir_version, optimize, onnx_file):
    source = onnx_file(model(CASES[name]))
    for options in [["--verify"], ["-p", "none"]]:
        output = optimize(source, "--opset", str(opset), "--self-check", *options)
        judge.judge(source, output)
        lowered = onnx.load(output)
        assert (lowered.opset_import[0].version, lowered.ir_version) == (opset, ir_version)


def tensors(case, kind):
    files = sorted(case.glob(f"test_data_set_0/{kind}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(file))) for file in files]


def test_spelled_out_operators_give_the_specifications_results(optimize):
    cases = sorted((backend_cases.folder(harness.ROOT / "build") / "node").iterdir())
    cases = [c for c in cases if re.match(f"test_(?!.*expanded)({SPELLED_OUT})", c.name)][::5]
    assert len(cases) > 30
    for case in cases:
        lowered = onnx.load(optimize(case / "model.onnx", "--opset", "13"))
        onnx.checker.check_model(lowered, full_check=True)
        feed = dict(zip([port.name for port in lowered.graph.input], tensors(case, "input")))
        for want, got in zip(tensors(case, "output"), judge.session(lowered).run(None, feed)):
            judge.same_output(case.name, want, got)


@pytest.mark.parametrize("text", REFUSED)
def test_what_has_no_older_form_is_named(text, rulec_opt, onnx_file, tmp_path):
    output = tmp_path / "out.onnx"
    result = rulec_opt(onnx_file(model(text)), "-o", output, "--opset", "11", status=1)
    assert f"cannot lower node 'new' to opset {REFUSED[text]}" in result.stderr
    assert not output.exists()


def test_no_opset_before_11_is_offered(rulec_opt, onnx_file, tmp_path):
    source = onnx_file(model(CASES["constants"]))
    result = rulec_opt(source, "-o", tmp_path / "out.onnx", "--opset", "10", status=1)
    assert "can be lowered to is 11" in result.stderr
