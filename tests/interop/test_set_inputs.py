"""--set INPUT=VALUE."""

import numpy as np
import onnx
import pytest

import judge

MODEL = """<ir_version: 10, opset_import: ["" : 18]>
g (float[N,2] x, bool[1] flag, float[2] scale, int8 count, int64[K] shape, float[N,2] bias)
  => (float[?,?] y) {
  chosen = If(flag) <then_branch = t () => (float[N,2] a) { a = Mul(x, scale) },
                     else_branch = e () => (float[N,2] b) { b = Add(x, bias) }>
  offset = Cast<to = 1>(count)
  sum = Add(chosen, offset)
  y = Reshape(sum, shape)
}"""


@pytest.fixture
def files(tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "in.onnx")
    return [tmp_path / "in.onnx", "-o", tmp_path / "out.onnx"]


@pytest.mark.parametrize(("scale", "factors"), [("0.5", 0.5), ("2,-3", [2, -3])])
def test_the_inputs_become_constants(rulec_opt, files, scale, factors):
    values = ["count=1", "flag=true", f"scale={scale}", "count=-7", "shape=1,-1"]
    rulec_opt(*files, "--verify", *(f"--set={value}" for value in values))
    model = onnx.load(files[2])
    onnx.checker.check_model(model, full_check=True)
    assert [port.name for port in model.graph.input] == ["x", "bias"]
    assert "If" not in {node.op_type for node in model.graph.node}
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    (y,) = judge.session(model).run(None, {"x": x, "bias": x})
    np.testing.assert_array_equal(y, (x * factors - 7).reshape(1, 6))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("flog=true", "did you mean 'flag'"),
        ("flag", "takes INPUT=VALUE"),
        ("flag=2", "'2' is not such a value"),
        ("count=128", "'128' is not such a value"),
        ("count=1.5", "'1.5' is not such a value"),
        ("scale=1e39", "'1e39' is not such a value"),
        ("scale=", "'' is not such a value"),
        ("scale=1,2,3", "it has 2 elements, not 3"),
        ("bias=0", "its shape is not fixed"),
    ],
)
def test_a_bad_value_is_refused(rulec_opt, files, option, message):
    assert message in rulec_opt(*files, "--set", option, status=2).stderr
