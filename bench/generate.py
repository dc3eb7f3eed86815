"""generate.py KIND SIZE OUT.onnx writes a model that is large in one way.

SIZE counts nodes, except for the kind `weights`, where it is megabytes of external data.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH = 8


class Builder:
    """A graph from x, of shape [batch, length, width], to whatever is passed to `save`."""

    def __init__(self, width: int = WIDTH, data: BinaryIO | None = None) -> None:
        self.graph = onnx.GraphProto(name="generated")
        self.width = width
        self.data = data
        self.random = np.random.default_rng(0)
        self.add_input("x", TensorProto.FLOAT, ["batch", "length", width])

    def add_input(self, name: str, dtype: int, shape: Sequence[int | str]) -> None:
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, shape))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: object, dtype: type = np.int64) -> str:
        return self.node("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def weight(self, *shape: int) -> str:
        values = self.random.random(shape, np.float32) - np.float32(0.5)
        tensor = self.graph.initializer.add(
            name=f"w{len(self.graph.initializer)}", data_type=TensorProto.FLOAT, dims=shape
        )
        if self.data is None:
            tensor.raw_data = values.tobytes()
        else:
            place = {"location": Path(self.data.name).name, "offset": self.data.tell()}
            for key, value in {**place, "length": self.data.write(values.data)}.items():
                tensor.external_data.add(key=key, value=str(value))
            tensor.data_location = TensorProto.EXTERNAL
        return str(tensor.name)

    def save(self, output: str, path: Path) -> None:
        self.graph.output.append(
            helper.make_tensor_value_info(output, TensorProto.FLOAT, [None] * 3)
        )
        opsets = [helper.make_opsetid("", 18)]
        onnx.save(helper.make_model(self.graph, opset_imports=opsets, ir_version=8), path)


def linear(b: Builder, x: str) -> str:
    return b.node("MatMul", x, b.node("Transpose", b.weight(b.width, b.width), perm=[1, 0]))


def normalize(b: Builder, x: str) -> str:
    mean = b.node("ReduceMean", b.node("Pow", x, b.constant(2, np.float32)), b.constant([-1]))
    root = b.node("Sqrt", b.node("Add", mean, b.constant(1e-6, np.float32)))
    return b.node("Mul", b.node("Div", x, root), b.weight(b.width))


def reshape(b: Builder, x: str, like: str, tail: list[int]) -> str:
    """The way exporters do it: the first two sizes are looked up one by one."""
    sizes = (b.node("Gather", b.node("Shape", like), b.constant(axis)) for axis in (0, 1))
    pieces = [b.node("Unsqueeze", size, b.constant([0])) for size in sizes]
    return b.node("Reshape", x, b.node("Concat", *pieces, b.constant(tail), axis=0))


def decoder_layer(b: Builder, x: str) -> str:
    h = normalize(b, x)
    q, k, v = (
        b.node("Transpose", reshape(b, linear(b, h), h, [2, b.width // 2]), perm=perm)
        for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    scores = b.node("Mul", b.node("MatMul", q, k), b.constant(0.5, np.float32))
    heads = b.node("MatMul", b.node("Softmax", scores), v)
    merged = reshape(b, b.node("Transpose", heads, perm=[0, 2, 1, 3]), h, [b.width])
    x = b.node("Add", x, linear(b, merged))

    h = normalize(b, x)
    gate = linear(b, h)
    gated = b.node("Mul", b.node("Mul", gate, b.node("Sigmoid", gate)), linear(b, h))
    return b.node("Add", x, linear(b, gated))


def repeat(b: Builder, nodes: int, step: Callable[[str], str]) -> str:
    x = "x"
    while len(b.graph.node) < nodes:
        x = step(x)
    return x


def layers(b: Builder, nodes: int) -> str:
    return repeat(b, nodes, lambda x: decoder_layer(b, x))


def nops(b: Builder, nodes: int) -> str:
    def step(x: str) -> str:
        same = b.node("Transpose", b.node("Identity", x), perm=[0, 1, 2])
        return b.node("Cast", same, to=TensorProto.FLOAT)

    return b.node("Relu", repeat(b, nodes, step))


def users(b: Builder, nodes: int) -> str:
    return repeat(
        b, nodes, lambda x: b.node("Max", x, b.node("MatMul", "x", b.weight(WIDTH, WIDTH)))
    )


def concat(b: Builder, nodes: int) -> str:
    parts = [
        b.node("Concat", "x", b.node("Elu", "x", alpha=1.0 + i), axis=1) for i in range(nodes // 2)
    ]
    return b.node("Concat", *parts, axis=1)


def initializers(b: Builder, nodes: int) -> str:
    return repeat(b, nodes, lambda x: b.node("PRelu", x, b.weight(WIDTH)))


def subgraphs(b: Builder, nodes: int) -> str:
    def branch(operator: str, x: str) -> onnx.GraphProto:
        name = f"{operator}_{x}"
        steps = [helper.make_node("Identity", [x], [f"{name}_in"])]
        steps.append(helper.make_node(operator, [f"{name}_in"], [name]))
        result = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        return helper.make_graph(steps, name, [], [result])

    def step(x: str) -> str:
        return b.node("If", "flag", then_branch=branch("Sin", x), else_branch=branch("Cos", x))

    b.add_input("flag", TensorProto.BOOL, [])
    return repeat(b, nodes // 5, step)


KINDS = {kind.__name__: kind for kind in (layers, nops, users, concat, initializers, subgraphs)}


def generate(kind: str, size: int, path: Path) -> None:
    if kind != "weights":
        builder = Builder()
        builder.save(KINDS[kind](builder, size), path)
        return
    with open(f"{path}.data", "wb") as data:
        builder, x = Builder(2048, data), "x"
        while data.tell() < size * 10**6:
            x = decoder_layer(builder, x)
    builder.save(x, path)


def cached(kind: str, size: int) -> Path:
    """The same model, kept in build/bench for the next run."""
    path = Path(__file__).resolve().parents[1] / f"build/bench/{kind}{size}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        generate(kind, size, path)
    return path


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in [*KINDS, "weights"]:
        sys.exit(f"{__doc__}\nThe other kinds: {', '.join(KINDS)}")
    generate(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
