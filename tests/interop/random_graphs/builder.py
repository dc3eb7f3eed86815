"""Builds a graph node by node. ONNX's own inference gives each new value its type."""

from __future__ import annotations

import itertools
import random
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper

F16, F32, F64, I32, I64, U8, BOOL = map(np.dtype, ["f2", "f4", "f8", "i4", "i8", "u1", "?"])
SYMBOLS = ("N", "M", "K")
OPSETS = range(7, 29)  # ONNX Runtime 1.32 loads no newer one
# The opset from which an attribute is an input, and its place there.
MOVED = {
    ("Clip", "min"): (11, 1),
    ("Clip", "max"): (11, 2),
    ("Dropout", "ratio"): (12, 1),
    ("Pad", "pads"): (11, 1),
    ("Pad", "value"): (11, 2),
    ("Pad", "axes"): (18, 3),
    ("ReduceSum", "axes"): (13, 1),
    ("Slice", "starts"): (10, 1),
    ("Slice", "ends"): (10, 2),
    ("Slice", "axes"): (10, 3),
    ("Slice", "steps"): (10, 4),
    ("Split", "split"): (13, 1),
    ("Squeeze", "axes"): (13, 1),
    ("TopK", "k"): (10, 1),
    ("Unsqueeze", "axes"): (13, 1),
}


class Invalid(Exception):
    """The opset lacks the operator, or the operands do not fit it."""


@dataclass(eq=False)
class Value:
    """A dim is a number, or a name that stands for the same size wherever it occurs."""

    name: str
    dtype: np.dtype
    shape: list
    tensor: onnx.TensorProto | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    def type(self) -> onnx.TypeProto:
        return helper.make_tensor_type_proto(code_of(self.dtype), self.shape)

    def info(self) -> onnx.ValueInfoProto:
        """Only the inputs' symbols are declared by name."""
        shape = [d if isinstance(d, int) or d in SYMBOLS else None for d in self.shape]
        return helper.make_tensor_value_info(self.name, code_of(self.dtype), shape)


def code_of(dtype: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


@dataclass
class Scope:
    nodes: list = field(default_factory=list)
    initializers: list = field(default_factory=list)
    values: list = field(default_factory=list)  # that later nodes may use, outer ones included


class Builder(random.Random):
    def __init__(self, seed: int, allows_foreign: bool):
        super().__init__(seed)
        self.allows_foreign = allows_foreign  # whether it may use another vendor's operator
        self.numbers = np.random.default_rng(seed)
        self.opset = self.choice([*OPSETS, 11, 13, 13, 17, 18, 18, 23, 23])
        self.is_ir3 = self.opset < 9
        self.fidelity = self.choice([0.75, 0.95])  # a long pattern needs many choices to go right
        self.main = self.scope = Scope()
        self.inputs: list[Value] = []
        self.overridable: list[Value] = []
        self.functions: list[onnx.FunctionProto] = []
        self.domains: set[str] = set()  # besides ONNX's
        self.dtypes: set[np.dtype] = set()
        self.allows_empty = True  # whether the symbols may be 0
        self._serial = itertools.count()

    def name(self, stem: str = "v") -> str:
        return f"{stem}{next(self._serial)}"

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def mostly(self, usual, *others):
        """What a rule looks for, or now and then a near miss."""
        return usual if self.chance(self.fidelity) else self.choice(others)

    def maybe(self, value):
        return value if self.chance(0.5) else None

    def dim(self):
        if self.chance(0.01):
            return 0
        return self.choice(SYMBOLS) if self.chance(0.3) else self.choice([1, 1, 2, 2, 3, 4, 4, 6])

    def axis(self, rank: int, axis: int | None = None) -> int:
        """In either spelling. Few operators took negative axes before opset 11."""
        axis = self.randrange(rank) if axis is None else axis
        return axis - rank if self.opset >= 11 and self.chance(0.3) else axis

    def axes(self, rank: int, among=None) -> list[int]:
        among = list(range(rank) if among is None else among)
        if not among:
            raise Invalid
        chosen = self.sample(among, self.randint(1, min(2, len(among))))
        # ONNX's inference for the old Squeeze is wrong unless they are in order.
        return [self.axis(rank, a) for a in (chosen if self.opset >= 11 else sorted(chosen))]

    def array(self, shape, dtype: np.dtype) -> np.ndarray:
        if dtype.kind == "f":
            return np.asarray(self.numbers.uniform(-2, 2, shape), dtype)
        low, high = {"b": (0, 2), "u": (0, 9), "i": (-4, 5)}[dtype.kind]
        return np.asarray(self.numbers.integers(low, high, shape)).astype(dtype)

    def constant(self, data, dtype: np.dtype = I64) -> Value:
        data = np.asarray(data, dtype)
        name = self.name("c")
        value = Value(name, dtype, list(data.shape), numpy_helper.from_array(data, name))
        if (self.opset >= 9 or dtype.kind == "f") and self.chance(0.15):
            self.scope.nodes.append(helper.make_node("Constant", [], [name], value=value.tensor))
        else:
            (self.main if self.is_ir3 else self.scope).initializers.append(value.tensor)
            is_plain = dtype.kind == "f" and self.scope is self.main and not self.is_ir3
            if is_plain and data.size > 1 and self.chance(0.02):
                self.overridable.append(value)
        return value

    def weights(self, *shape: int, dtype: np.dtype = F32) -> Value:
        return self.constant(self.array(shape, dtype), dtype)

    def positive(self, *shape: int, dtype: np.dtype = F32) -> Value:
        return self.constant(self.numbers.uniform(1, 3, shape), dtype)

    def fresh(self, shape, dtype: np.dtype = F32) -> Value:
        """A new input, or now and then a constant, so that folding has work too."""
        shape = list(shape)
        if all(isinstance(d, int) for d in shape) and self.chance(0.1):
            return self.weights(*shape, dtype=dtype)
        if not all(isinstance(d, int) or d in SYMBOLS for d in shape):
            raise Invalid
        self.inputs.append(Value(self.name("x"), dtype, shape))
        return self.inputs[-1]

    def take(self, *pattern, dtype: np.dtype = F32) -> Value:
        """A value, most often a recent one. In the pattern None is any dim and `int` any number."""

        def fits(value: Value) -> bool:
            return (value.dtype, value.rank) == (dtype, len(pattern)) and all(
                isinstance(d, int) and d > 0 if p is int else p in (None, d)
                for p, d in zip(pattern, value.shape)
            )

        found = [value for value in self.scope.values if fits(value)]
        if found and self.chance(0.85):
            return found[-1] if self.chance(0.6) else self.choice(found)
        shape = [
            self.randint(1, 6) if p is int else self.dim() if p is None else p for p in pattern
        ]
        self.scope.values.append(self.fresh(shape, dtype))
        return self.scope.values[-1]

    def any(self, least_rank: int = 1, dtypes=(F32,)) -> Value:
        found = [v for v in self.scope.values if least_rank <= v.rank <= 5 and v.dtype in dtypes]
        if found and self.chance(0.8):
            return found[-1] if self.chance(0.7) else self.choice(found)
        dtype = self.mostly(dtypes[0], *dtypes)
        return self.take(*[None] * self.randint(least_rank, 4), dtype=dtype)

    def _spell(self, op: str, inputs: list, attributes: dict) -> None:
        """Turns attributes into inputs where the opset has them so."""
        for key in list(attributes):
            usual = (18, 1) if op.startswith("Reduce") and key == "axes" else (99, 0)
            since, place = MOVED.get((op, key), usual)
            if self.opset < since:
                continue
            data = attributes.pop(key)
            if not isinstance(data, Value):
                is_real = isinstance(data, float)
                data = self.constant(
                    [data] if key == "k" else data, inputs[0].dtype if is_real else I64
                )
            inputs += [None] * (place + 1 - len(inputs))
            inputs[place] = data

    def node(self, op: str, inputs, count: int, **attributes) -> tuple[onnx.NodeProto, dict]:
        """Appends a node, and returns it with its outputs' types."""
        inputs = list(inputs)
        attributes = {key: value for key, value in attributes.items() if value is not None}
        self._spell(op, inputs, attributes)
        while inputs and inputs[-1] is None:
            inputs.pop()
        given = [value for value in inputs if value]
        try:
            node = helper.make_node(
                op,
                [value.name if value else "" for value in inputs],
                [self.name() for _ in range(count)],
                name=self.maybe(self.name(op)),
                **attributes,
            )
            types = onnx.shape_inference.infer_node_outputs(
                onnx.defs.get_schema(op, self.opset),
                node,
                {value.name: value.type() for value in given},
                {v.name: v.tensor for v in given if v.tensor and v.dtype.kind == "i"},
                opset_imports=[helper.make_opsetid("", self.opset)],
            )
        except Exception as error:
            raise Invalid from error
        self.scope.nodes.append(node)
        return node, types

    def append_many(self, op: str, inputs: list[str], count: int, **attributes) -> list[str]:
        """Appends a node as it is given, and returns its outputs' names."""
        outputs = [self.name() for _ in range(count)]
        self.scope.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        return outputs

    def append(self, op: str, *inputs: str, **attributes) -> str:
        return self.append_many(op, list(inputs), 1, **attributes)[0]

    def declare(self, name: str, dtype: np.dtype, shape) -> Value:
        """Makes a node's output available. A dim of None is like no other."""
        value = Value(name, dtype, [self.name("d") if d is None else d for d in shape])
        self.scope.values.append(value)
        self.dtypes.add(dtype)
        return value

    def withdraw(self, *values: Value) -> None:
        """Keeps values from other motifs, and from the outputs."""
        self.scope.values[:] = [value for value in self.scope.values if value not in values]

    def ops(self, op: str, inputs, count: int, shape=None, **attributes) -> list[Value]:
        """`shape` is for where ONNX's inference cannot find it."""
        node, types = self.node(op, inputs, count, **attributes)
        outputs = []
        for name in node.output:
            found = types[name].tensor_type if name in types else onnx.TypeProto.Tensor()
            dims = [
                d.dim_value if d.HasField("dim_value") else d.dim_param or None
                for d in found.shape.dim
            ]
            is_vague = not found.elem_type or (shape is None and not found.HasField("shape"))
            if is_vague or any(isinstance(d, int) and d < 0 for d in dims):
                self.scope.nodes.pop()
                raise Invalid
            outputs.append((name, helper.tensor_dtype_to_np_dtype(found.elem_type), dims))
        return [self.declare(n, t, dims if shape is None else shape) for n, t, dims in outputs]

    def op(self, op: str, *inputs, **attributes) -> Value:
        return self.ops(op, inputs, 1, **attributes)[0]

    def either_way(self, op: str, a: Value, b: Value) -> Value:
        return self.op(op, *self.sample([a, b], 2))

    def scalar(self, number, like: Value) -> Value:
        return self.constant(np.full(self.mostly([], [1]), number), like.dtype)

    def subgraph(self, inputs: list[Value], build) -> onnx.GraphProto:
        """`build` takes the inputs and returns the outputs."""
        outer = self.scope
        scope = self.scope = Scope(values=[*outer.values, *inputs])
        try:
            outputs = []
            for value in build(*inputs):
                is_local = any(value.name in node.output for node in scope.nodes)
                is_own = is_local and value not in outputs
                outputs.append(value if is_own else self.op("Identity", value))
        finally:
            self.scope = outer
        ports = [[value.info() for value in values] for values in (inputs, outputs)]
        return helper.make_graph(scope.nodes, self.name("g"), *ports, scope.initializers)

    def model(self) -> onnx.ModelProto:
        """Its outputs are most of the values that nothing uses, and a few that something does."""
        nodes = self.main.nodes
        used = {name for node in nodes for name in node.input}
        made = {name for node in nodes for name in node.output}
        values = [value for value in self.main.values if value.name in made]
        if not values:
            raise Invalid
        outputs = [v for v in values[:-1] if self.chance(0.04 if v.name in used else 0.9)]
        inputs = [value.info() for value in self.inputs + self.overridable]
        if self.is_ir3:
            stored = self.main.initializers
            inputs += [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in stored]
        ports = [value.info() for value in [*outputs, values[-1]]]
        imports = [helper.make_opsetid("", self.opset)]
        version = 3 if self.is_ir3 else helper.find_min_ir_version_for(imports)
        return helper.make_model(
            helper.make_graph(nodes, "random", inputs, ports, self.main.initializers),
            opset_imports=imports + [helper.make_opsetid(name, 1) for name in sorted(self.domains)],
            ir_version=max(version, 8) if self.functions else version,
            functions=self.functions,
        )

    def feed(self, sizes: tuple[int, ...]) -> dict[str, np.ndarray]:
        bound = dict(zip(SYMBOLS, sizes))
        feed = {
            v.name: self.array([bound.get(d, d) for d in v.shape], v.dtype) for v in self.inputs
        }
        for value in self.overridable:
            feed[value.name] = np.abs(self.array(value.shape, value.dtype)) + value.dtype.type(1)
        return feed
