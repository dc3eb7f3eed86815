"""--shape frees, names and replaces sizes, and --inputs cuts a graph from the front."""

import numpy as np
import onnx
import pytest

import judge


def model(signature, body, constants=""):
    return f'<ir_version: 8, opset_import: ["" : 18]> g {signature} {constants} {{ {body} }}'


def ports(path, kind="input"):
    loaded = onnx.load(path)
    onnx.checker.check_model(loaded, full_check=True)
    return {
        port.name: [d.dim_value or d.dim_param or None for d in port.type.tensor_type.shape.dim]
        for port in getattr(loaded.graph, kind)
    }


def run(path, **feed):
    return judge.session(onnx.load(path)).run(None, feed)


FLEXIBLE = model(
    "(float[1,3,N] x, float[N] b) => (float[1,A] y)", "s = Add(x, b)  y = Flatten<axis = 1>(s)"
)


@pytest.mark.parametrize(
    ("shape", "inputs", "batch"),
    [
        ("x=1x3x?", {"x": [1, 3, "N"], "b": ["N"]}, 1),
        ("x=4x3x2", {"x": [4, 3, 2], "b": [2]}, 4),
        ("x=-1,3,2", {"x": [None, 3, 2], "b": [2]}, None),
        ("x=batch,3,max_len", {"x": ["batch", 3, "max_len"], "b": ["max_len"]}, "batch"),
    ],
)
def test_sizes_are_freed_named_and_replaced(shape, inputs, batch, optimize, onnx_file):
    output = optimize(onnx_file(FLEXIBLE), "--shape", shape, "--verify")
    assert ports(output) == inputs
    assert ports(output, "output")["y"][0] == batch
    x = np.ones((1 if batch == 1 else 4, 3, 2), "f")
    np.testing.assert_array_equal(run(output, x=x, b=np.ones(2, "f"))[0], 2 * x.reshape(-1, 6))


@pytest.mark.parametrize("target", ["1, 6", "1, -1"])
@pytest.mark.parametrize("shape", ["x=4x2x3", "x=Nx2x3"])
def test_a_size_that_is_built_in_is_refused(target, shape, rulec_opt, onnx_file, tmp_path):
    text = model(
        "(float[1,2,3] x) => (float[1,6] y)",
        "[flat] y = Reshape(x, s)",
        f"<int64[2] s = {{{target}}}>",
    )
    result = rulec_opt(onnx_file(text), "-o", tmp_path / "out", "--shape", shape, status=2)
    assert "node 'flat' has built in" in result.stderr


CHAIN = model(
    "(float[N,4] x, float[N,2] z) => (float[N,2] y)",
    "r = Relu(x)  a, b = Split<axis = 1, num_outputs = 2>(r)  s = Sub(a, b)  y = Add(s, z)",
)


def test_inputs_cut_off_what_comes_before(optimize, onnx_file):
    source, ones = onnx_file(CHAIN), np.ones((3, 2), "f")
    output = optimize(source, "--inputs", "s", "--verify", "--self-check")
    assert ports(output) == {"s": ["N", 2], "z": ["N", 2]}
    np.testing.assert_array_equal(run(output, s=ones, z=ones)[0], 2 * ones)

    output = optimize(source, "--inputs", "a", "--outputs", "s", "--dim", "N=3", "-p", "none")
    assert ports(output) == {"a": [3, 2], "x": [3, 4]}
    np.testing.assert_array_equal(run(output, a=5 * ones, x=np.ones((3, 4), "f"))[0], 4 * ones)


def test_a_new_input_has_no_known_contents(optimize, onnx_file):
    text = model("(float[2,3] x) => (int64[2] y)", "s = Shape(x)  y = Neg(s)")
    output = optimize(onnx_file(text), "--inputs", "s")
    assert run(output, s=np.array([7, 8]))[0].tolist() == [-7, -8]
