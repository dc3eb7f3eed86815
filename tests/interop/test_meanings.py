"""Every proof trusts rules/meanings.rule, so each meaning is compared with ONNX Runtime, and with
the conformance cases.

A case for ONNX Runtime is a node on constants. Its rule replaces what that computes by the node,
and so is proved only if the meaning both admits the node and agrees on every element.
"""

import random
import re

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import harness

rng = random.Random(0)
DTYPES = {"float32": "f32", "int32": "i32", "int64": "i64", "bool": "bool"}


def tensor(*shape, dtype="float32", low=-4):
    count = int(np.prod(shape))
    return np.array([rng.randint(low, 4) for _ in range(count)]).astype(dtype).reshape(shape)


def ints(*numbers):
    return np.array(numbers, "int64")


def cases():
    """Yields an operator, its inputs in order, and its attributes."""
    x = tensor(2, 3)
    for mode in ["constant", "edge", "reflect", "wrap"]:
        yield "Pad", [tensor(2, 4), ints(1, 2, 0, -1)], {"mode": mode}
    yield "Pad", [x, ints(-1, 2), tensor(), ints(-1)], {}
    for _ in range(12):
        start, end, step = rng.randint(-7, 7), rng.randint(-7, 7), rng.choice([-2, -1, 1, 3])
        yield "Slice", [tensor(2, 5), ints(start), ints(end), ints(-1), ints(step)], {}
    yield "Transpose", [tensor(2, 3, 2)], {"perm": [1, 2, 0]}
    yield "Reshape", [tensor(2, 3, 2), ints(0, 2, -1)], {}
    yield "Flatten", [tensor(2, 3, 2)], {"axis": -1}
    yield "Squeeze", [tensor(1, 3, 1), ints(-1)], {}
    yield "Unsqueeze", [x, ints(3, 0)], {}
    yield "Expand", [tensor(2, 1), ints(2, 1, 3)], {}
    yield "Tile", [x, ints(2, 2)], {}
    yield "Concat", [x, tensor(2, 0), tensor(2, 1)], {"axis": 1}
    yield "Gather", [x, ints(-1, 0, 1, 1).reshape(2, 2)], {"axis": 1}
    yield "Shape", [tensor(2, 3, 1)], {"start": -2}
    yield "Range", [np.array(n, "int64") for n in (7, -2, -3)], {}
    yield "SpaceToDepth", [tensor(1, 2, 2, 4)], {"blocksize": 2}
    for mode in ["DCR", "CRD"]:
        yield "DepthToSpace", [tensor(1, 8, 1, 2)], {"blocksize": 2, "mode": mode}
    for flag in [0, 1]:
        yield "Trilu", [tensor(3, 3), np.array(1, "int64")], {"upper": flag}
        yield "Gemm", [tensor(2, 2), tensor(2, 2), tensor(2)], {"transA": flag, "alpha": 0.5}
        yield "Gemm", [tensor(2, 2), tensor(2, 2), tensor(2, 1)], {"transB": flag, "beta": 2.0}
        window = {"kernel_shape": [2], "pads": [1, 0], "count_include_pad": flag}
        yield "AveragePool", [tensor(1, 2, 3)], window
        for op in ["Sum", "Mean", "Max", "Min", "L1", "SumSquare", "Prod"]:
            yield "Reduce" + op, [tensor(2, 3, 2), ints(0, -1)], {"keepdims": flag}
    for op in ["Add", "Sub", "Mul", "Max", "Min", "Equal", "Less", "GreaterOrEqual"]:
        yield op, [tensor(2, 1, dtype="int32"), tensor(3, dtype="int32")], {}
    for op in ["Sum", "Mean", "Greater", "LessOrEqual", "PRelu"]:
        yield op, [x, tensor(3)], {}
    for op in ["And", "Or", "Xor"]:
        yield op, [np.array([[False], [True]]), np.array([False, True])], {}
    for op in ["Neg", "Abs", "Sign", "Relu", "Floor", "Ceil"]:
        yield op, [tensor(6) / 2], {}
    yield "Div", [ints(7, -7, 7, -7), ints(2, 2, -2, -2)], {}
    yield "Mul", [np.array([1 << 30, 3], "int32"), np.array(6, "int32")], {}
    yield "Where", [np.array([True, False, True]), x, tensor(2, 1)], {}
    yield "Clip", [x, np.array(2, "float32"), np.array(1, "float32")], {}
    yield "LeakyRelu", [x], {"alpha": 0.25}
    yield "HardSigmoid", [x], {"alpha": 0.25, "beta": 0.5}
    for shapes in [[(3,), (2, 3, 2)], [(2, 1, 2, 3), (2, 3, 1)], [(2, 3), (3,)]]:
        yield "MatMul", [tensor(*shape) for shape in shapes], {}
    window = {"group": 2, "pads": [2, 1], "strides": [2], "dilations": [2]}
    yield "Conv", [tensor(1, 4, 4), tensor(4, 2, 2), tensor(4)], window
    for mode in ["SAME_UPPER", "SAME_LOWER", "VALID"]:
        yield "Conv", [tensor(1, 1, 5), tensor(1, 1, 2)], {"auto_pad": mode, "strides": [2]}
    yield "MaxPool", [tensor(1, 1, 3, 4)], {"kernel_shape": [2, 2], "strides": [1, 2]}
    yield "GlobalAveragePool", [tensor(1, 2, 2, 2)], {}
    for flag in [0, 1]:
        angles = [tensor(1, 2, 2), tensor(1, 2, 2)]
        yield "RotaryEmbedding", [tensor(1, 1, 2, 4), *angles], {"interleaved": flag}
    statistics = [tensor(3), tensor(3), tensor(3), np.array([0, 3, 15], "float32")]
    for pair in [slice(0, 2), slice(1, 3)]:  # three square roots at once are past z3's budget
        operands = [x[:, pair], *(each[pair] for each in statistics)]
        yield "BatchNormalization", operands, {"epsilon": 1.0}


def evaluate(op, inputs, attributes):
    names = [f"x{i}" for i in range(len(inputs))]
    graph = helper.make_graph(
        [helper.make_node(op, names, ["y"], **attributes)],
        op,
        [],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(array, name) for array, name in zip(inputs, names, strict=True)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=10)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {})[0]


def literal(value):
    if not isinstance(value, np.ndarray):
        return repr(value).replace("'", '"')
    if value.size == 0:
        return f"zeros({list(value.shape)})"
    return repr(value.tolist()).lower()


def rule(op, inputs, attributes, expected):
    operands = [f"cast({literal(array)}, {DTYPES[array.dtype.name]})" for array in inputs]
    operands += [f"{name} = {literal(value)}" for name, value in attributes.items()]
    return (
        f"Identity(y) if y.dtype == {DTYPES[expected.dtype.name]} and opset == 23\n"
        f"  if y.shape == {list(expected.shape)} and all(y == {literal(expected)})\n"
        f"  ~> {op}({', '.join(operands)});\n"
    )


def prove(folder, rules):
    path = folder / "cases.rule"
    path.write_text("".join(f"pass case{i} {{ {text} }}\n" for i, text in enumerate(rules)))
    command = ["prove", "--no-replay", "--table", "--rank", "4", "-Wno-all", path]
    lines = harness.run(harness.BUILD / "rulec", *command).stdout.splitlines()
    assert len(lines) == len(rules)
    return [line.split("\t") for line in lines]


def test_each_meaning_gives_what_onnx_runtime_does(tmp_path):
    verdicts = prove(tmp_path, [rule(*case, evaluate(*case)) for case in cases()])
    assert [row[5:] for row in verdicts if row[2] != "proved"] == []


def test_a_case_fails_if_one_element_is_off(tmp_path):
    case = "Tile", [tensor(2, 3), ints(2, 2)], {}
    expected = evaluate(*case)
    expected[3, 4] += 1
    assert prove(tmp_path, [rule(*case, expected)])[0][2] == "not proved"


# The onnx package's reference counts this case's windows in one way, and ONNX Runtime in another.
# The meaning follows ONNX Runtime.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def on_constants(case):
    """The case's one node, with its inputs and results as initializers. None if it has more."""
    model = onnx.load(case / "model.onnx")
    graph = model.graph
    ports = [*graph.input, *graph.output]
    if len(graph.node) != 1 or not all(port.type.HasField("tensor_type") for port in ports):
        return None
    for kind, ports, prefix in [("input", graph.input, ""), ("output", graph.output, "expected ")]:
        for number, port in enumerate(ports):
            graph.initializer.append(onnx.load_tensor(case / f"test_data_set_0/{kind}_{number}.pb"))
            graph.initializer[-1].name = prefix + port.name
    del graph.input[:]
    return model


def test_the_meanings_pass_the_conformance_cases(rulec, conformance, tmp_path):
    for case in sorted((conformance / "node").iterdir()):
        if case.name == DISPUTED:
            continue
        if "_expanded" not in case.name and (model := on_constants(case)):
            onnx.save(model, tmp_path / f"{case.name}.onnx")
    meanings = harness.ROOT / "rules/meanings.rule"
    said = rulec("check", "--effort", "1", "--cases", tmp_path / "*.onnx", meanings).stderr
    assert int(re.search(r"(\d+) agreed, 0 differed", said)[1]) >= 600
