"""--precision fp16 halves a model's weights, and leaves in f32 what f16 would spoil."""

import numpy as np
import onnx
import pytest

import judge

WEIGHTS = ", ".join(f"{n:.3f}" for n in np.random.default_rng(0).normal(size=16))


def model(signature, body, constants=""):
    return f"""<ir_version: 9, opset_import: ["" : 20]>
    g {signature} <float[4,4] w = {{{WEIGHTS}}}{constants}> {{ {body} }}"""


# A model, its feed, and the operators that have to stay in f32.
CASES = {
    "a mask": (
        model(
            "(float[2,4] x, float[2,4] mask) => (float[2,4] y)",
            "s = MatMul(x, w)  m = Add(s, mask)  p = Softmax(m)  y = MatMul(p, w)",
        ),
        {"x": np.ones((2, 4)), "mask": [[0, 0, -1e9, -1e9], [-1e9] * 4]},
        {"Add", "Softmax"},
    ),
    "a written-out norm": (
        model(
            "(float[1,4] x) => (float[1,4] y)",
            """h = MatMul(x, w)  q = Mul(h, h)  m = ReduceMean(q)  e = Add(m, tiny)
            r = Sqrt(e)  y = Div(h, r)""",
            ", float tiny = {1e-12}",
        ),
        {"x": [[900, -700, 800, 600]]},
        {"Mul", "ReduceMean", "Add", "Sqrt", "Div"},
    ),
    "positions": (
        model(
            "(int64[1,4] p) => (float[1,4] y)", "f = Cast<to = 1>(p)  a = MatMul(f, w)  y = Cos(a)"
        ),
        {"p": [[4097, 0, 0, 0]]},
        {"MatMul", "Cos"},
    ),
    "a weight that two nodes share": (
        model(
            "(int64[3] i) => (float[3,4] y)",
            "e = Gather(w, i)  r = Relu(e)  p = MatMul(r, w)  y = Add(p, e)",
        ),
        {"i": [0, 3, 1]},
        set(),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_only_what_is_safe_goes_to_f16(name, optimize, onnx_file):
    text, feed, kept = CASES[name]
    source = onnx_file(text)
    before = judge.load(source)
    after = onnx.load(optimize(source, "--precision", "fp16", "--verify"))
    judge.same_interface(before, after)
    after = onnx.shape_inference.infer_shapes(after, check_type=True, strict_mode=True)
    dtypes = {v.name: judge.dtype_of(v) for v in [*after.graph.value_info, *after.graph.output]}
    nodes = [node for node in after.graph.node if node.op_type != "Cast"]
    assert {node.op_type for node in nodes if dtypes[node.output[0]] == np.float32} == kept
    assert sum(list(tensor.dims) == [4, 4] for tensor in after.graph.initializer) == 1

    feed = {v.name: np.array(feed[v.name], judge.dtype_of(v)) for v in before.graph.input}
    (want,), (got,) = (judge.session(m).run(None, feed) for m in (before, after))
    np.testing.assert_allclose(got, want, atol=0.005 * np.abs(want).max())


def test_half_precision_is_not_exact(rulec_opt, onnx_file, tmp_path):
    source, output = onnx_file(CASES["a mask"][0]), tmp_path / "out.onnx"
    result = rulec_opt(source, "-o", output, "--precision", "fp16", "--exact", status=None)
    assert result.returncode
    assert "--exact forbids" in result.stderr
