"""Operators and modes that conformance cases cover thinly, folded and run in ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import judge

RANDOM = np.random.default_rng(0)


def reals(*shape, scale=1.0):
    return (scale * RANDOM.normal(size=shape)).astype("f")


def boxes(*shape):
    low = RANDOM.uniform(-1, 6, (*shape, 2))
    return np.concatenate([low, low + RANDOM.uniform(0, 5, (*shape, 2))], -1).astype("f")


IMAGE = reals(2, 4, 7, 6)
CASES = [
    *(
        (
            "NonMaxSuppression",
            [boxes(2, 40), reals(2, 3, 40).round(1), [most], *np.float32([[0.2], [-0.5]])],
            {"center_point_box": centered},
        )
        for most, centered in [(5, 0), (99, 1), (0, 0)]
    ),
    *(
        (
            "RoiAlign",
            [IMAGE, boxes(3), [1, 0, 1]],
            {"mode": mode, "output_height": 2, "output_width": 3, **more},
        )
        for mode, more in [
            ("avg", {"spatial_scale": 0.75}),
            ("avg", {"coordinate_transformation_mode": "output_half_pixel", "sampling_ratio": 2}),
            ("max", {"sampling_ratio": 1}),
        ]
    ),
    ("MaxRoiPool", [IMAGE, np.insert(boxes(3), 0, [1, 0, 1], 1)], {"pooled_shape": [2, 3]}),
    ("Unique", [RANDOM.integers(0, 2, (2, 9))], {"axis": 1, "sorted": 0}),
    ("Unique", [reals(3, 9).round()], {}),
    (
        "DeformConv",
        [IMAGE, reals(6, 2, 2, 3), reals(2, 24, 4, 2), reals(6), reals(2, 12, 4, 2)],
        {"group": 2, "offset_group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0] * 2},
    ),
    *(
        (
            "GridSample",
            [IMAGE, reals(2, 3, 5, 2, scale=2)],
            {"mode": mode, "padding_mode": padding, "align_corners": aligns},
        )
        for mode, padding in [
            ("cubic", "reflection"),
            ("linear", "border"),
            ("nearest", "reflection"),
        ]
        for aligns in (0, 1)
    ),
    (
        "LSTM",
        [reals(3, 2, 4), reals(2, 8, 4), reals(2, 8, 2)],
        {
            "hidden_size": 2,
            "direction": "bidirectional",
            "activations": ["HardSigmoid", "Tanh", "Relu", "Sigmoid", "LeakyRelu", "Tanh"],
            "activation_alpha": [0.2, 0.1],
            "activation_beta": [0.5],
            "input_forget": 1,
            "clip": 1.5,
        },
    ),
    *(
        (
            "Resize",
            [reals(3, 5, 7), np.float32([]), np.float32([]), [1, 3, 9]],
            {"coordinate_transformation_mode": transform, "nearest_mode": rounding},
        )
        for transform in ("half_pixel", "half_pixel_symmetric", "asymmetric", "align_corners")
        for rounding in ("floor", "ceil")
    ),
    ("GRU", [reals(3, 2, 4), reals(1, 6, 4), reals(1, 6, 2)], {"hidden_size": 2, "clip": 0.5}),
    (
        "RNN",
        [reals(3, 2, 4), reals(1, 2, 4), reals(1, 2, 2)],
        {"hidden_size": 2, "activations": ["Relu"]},
    ),
]


@pytest.mark.parametrize(("operator", "inputs", "attributes"), CASES, ids=[c[0] for c in CASES])
def test_folds_to_what_onnx_runtime_computes(optimize, operator, inputs, attributes):
    tensors = [numpy_helper.from_array(np.asarray(x), f"x{i}") for i, x in enumerate(inputs)]
    outputs = [f"y{i}" for i in range(4 if operator == "Unique" else 1)]
    node = helper.make_node(operator, [x.name for x in tensors], outputs, **attributes)
    ports = [onnx.ValueInfoProto(name=name) for name in outputs]
    model = helper.make_model(
        helper.make_graph([node], "g", [], ports, tensors),
        opset_imports=[helper.make_opsetid("", 21)],
        ir_version=10,
    )
    model = onnx.shape_inference.infer_shapes(model)
    result = onnx.load(optimize(model))
    assert operator not in [node.op_type for node in result.graph.node]
    wanted, got = (judge.session(each).run(None, {}) for each in (model, result))
    for name, want, have in zip(outputs, wanted, got, strict=True):
        judge.same_output(name, want, have)


# Each breaks the specification, and ONNX Runtime runs it all the same.
TOLERATED = {
    "repeated axis": "a = Constant<value_ints = [0, 0]>() p = Squeeze(x, a)",
    "empty part": "e = Constant<value = float[0, 7] {}>() p = Concat<axis = 0>(e, x)",
    "wide slope": "s = Constant<value = float[2, 1] {2, 3}>() p = PRelu(x, s)",
    "reduced scalar": "s = Size(x) a = Constant<value_ints = [0]>() p = ReduceMax(s, a)",
}


def keeps_branch(optimize, nodes):
    model = f"""<ir_version: 8, opset_import: ["" : 18]>
      g (float[1, 3] x, bool c) => (float y) {{ y = If(c) <
        then_branch = t () => (float u) {{
          {nodes} f = Cast<to = 1>(p) u = ReduceSum<keepdims = 0>(f) }},
        else_branch = e () => (float v) {{ v = ReduceMin<keepdims = 0>(x) }}> }}"""
    return "If" in [node.op_type for node in onnx.load(optimize(model)).graph.node]


@pytest.mark.parametrize("name", TOLERATED)
def test_a_branch_is_dead_only_if_onnx_runtime_fails_in_it(optimize, name):
    assert keeps_branch(optimize, TOLERATED[name])
    assert not keeps_branch(optimize, "p = MatMul(x, x)")
