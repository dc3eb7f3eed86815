"""Small changes to a whole model. Each takes a random.Random and the model, and may do nothing.

HABITS write the same computation as another exporter might. CHANGES make it another computation,
so that a pattern which the optimizer knows well is now a near miss.
"""

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

import judge

PLACEHOLDER = "dynamic"
FLAGS = {"transA", "transB", "keepdims", "allowzero", "count_include_pad", "ceil_mode"}
SIBLINGS = [
    ["Add", "Sub", "Mul", "Max", "Min"],
    ["Erf", "Tanh", "Sigmoid", "Relu", "Neg", "Abs", "Sin", "Cos"],
    ["ReduceMean", "ReduceMax", "ReduceL1"],
    ["Softmax", "LogSoftmax"],
    ["And", "Or", "Xor"],
    ["Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"],
]


def _some(rng, items):
    """A list of one of the items, if there are any."""
    items = list(items)
    return rng.sample(items, min(len(items), 1))


def _dims(values):
    return [dim for value in values for dim in value.type.tensor_type.shape.dim]


def _typed_values(model):
    """The values inside the main graph whose rank ONNX can infer."""
    values = onnx.shape_inference.infer_shapes(model).graph.value_info
    made = {name for node in model.graph.node for name in node.output}
    return [v for v in values if v.name in made and v.type.tensor_type.HasField("shape")]


def _constants(model):
    attributes = (a for node in judge.all_nodes(model) for a in node.attribute)
    return [*model.graph.initializer, *(a.t for a in attributes if a.HasField("t"))]


def spell_true_as_two(rng, model):
    for node in judge.all_nodes(model):
        for attribute in node.attribute:
            if attribute.name in FLAGS and attribute.i == 1 and rng.random() < 0.5:
                attribute.i = 2


def unname_dims(rng, model):
    for dim in _dims([*model.graph.input, *model.graph.output]):
        if dim.dim_param and rng.random() < 0.7:
            dim.Clear()


def name_all_dims_alike(rng, model):
    """Only an input that repeats the name shows that it is a placeholder."""
    if any(sum(bool(dim.dim_param) for dim in _dims([v])) > 1 for v in model.graph.input):
        for dim in _dims([*model.graph.input, *model.graph.output]):
            if dim.dim_param:
                dim.dim_param = PLACEHOLDER


def declare_minus_one(rng, model):
    for dim in _dims(rng.choice([model.graph.input, model.graph.output])):
        if not dim.HasField("dim_value"):
            dim.dim_value = -1


def declare_inner_types(rng, model):
    model.CopyFrom(onnx.shape_inference.infer_shapes(model))


def omit_subgraph_types(rng, model):
    graphs = [a.g for node in judge.all_nodes(model) if not node.domain for a in node.attribute]
    for value in (v for graph in graphs for v in graph.output if rng.random() < 0.7):
        if rng.random() < 0.5:
            value.ClearField("type")
        else:
            value.type.tensor_type.ClearField("shape")


def lower_ir_version(rng, model):
    model.ir_version = min(model.ir_version, rng.randint(8, 10))


def return_inner_value(rng, model):
    for value in _some(rng, _typed_values(model)):
        if value.name not in {output.name for output in model.graph.output}:
            for dim in _dims([value]):
                dim.Clear()
            model.graph.output.append(value)


def insert_identity(rng, model):
    nodes = model.graph.node
    for place in _some(rng, (i for i, node in enumerate(nodes) if node.input and node.input[0])):
        copy = f"copy {rng.random()}"
        nodes.insert(place, helper.make_node("Identity", [nodes[place].input[0]], [copy]))
        nodes[place + 1].input[0] = copy


def let_caller_override(rng, model):
    for tensor in _some(rng, model.graph.initializer):
        if tensor.name not in {value.name for value in model.graph.input}:
            model.graph.input.append(
                helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            )


def change_attribute(rng, model):
    kinds = (AttributeProto.INT, AttributeProto.INTS, AttributeProto.FLOAT)
    attributes = (a for node in judge.all_nodes(model) for a in node.attribute)
    for attribute in _some(rng, (a for a in attributes if a.type in kinds and a.name != "to")):
        if attribute.type == AttributeProto.INT:
            attribute.i += rng.choice([-1, 1])
        elif attribute.type == AttributeProto.FLOAT:
            attribute.f *= rng.choice([0.5, 1000])
        else:
            attribute.ints[:] = rng.sample(list(attribute.ints), len(attribute.ints))


def change_constant(rng, model):
    for tensor in _some(rng, (t for t in _constants(model) if 0 < np.prod(t.dims) <= 4)):
        data = numpy_helper.to_array(tensor).copy()
        place = rng.randrange(data.size)
        old = data.flat[place].item()
        if abs(old) < 1e9:
            data.flat[place] = np.array(rng.choice([old + 1, old - 1, -old, 2 * old, 0, 1]))
        data = data[None] if data.dtype.kind == "f" and rng.random() < 0.3 else data
        tensor.CopyFrom(numpy_helper.from_array(data, tensor.name))


def change_operator(rng, model):
    nodes = judge.all_nodes(model)
    for node, ops in _some(rng, ((n, ops) for n in nodes for ops in SIBLINGS if n.op_type in ops)):
        node.op_type = rng.choice(ops)


def swap_operands(rng, model):
    ops = ("Sub", "MatMul", "Concat", "Where", "Add", "Mul")
    for node in _some(rng, (n for n in judge.all_nodes(model) if n.op_type in ops)):
        node.input[-2:] = node.input[-2:][::-1]


def use_earlier_value(rng, model):
    """A node's operand becomes another value of the same type."""
    types = {value.name: value.type for value in _typed_values(model)}
    nodes = list(model.graph.node)
    uses = [(i, j) for i, n in enumerate(nodes) for j, name in enumerate(n.input) if name in types]
    for i, j in _some(rng, uses):
        earlier = (name for node in nodes[:i] for name in node.output)
        wanted = types[nodes[i].input[j]]
        nodes[i].input[j] = rng.choice([name for name in earlier if types.get(name) == wanted])


def move_tail_into_branch(rng, model):
    """The nodes from some point on are the branch of an If that every run takes."""
    graph = model.graph
    first = rng.randrange(len(graph.node))
    tail = list(graph.node[first:])
    results = [v for v in graph.output if any(v.name in node.output for node in tail)]
    if len(results) != 1 or not graph.input:
        return
    (result,) = results
    inner = onnx.ValueInfoProto(name="in branch", type=result.type)
    for node in tail:
        for names in (node.input, node.output):
            names[:] = [inner.name if name == result.name else name for name in names]
    nothing = helper.make_tensor("", result.type.tensor_type.elem_type, [0], [])
    other = [helper.make_node("Constant", [], [inner.name], value=nothing)]
    untyped = onnx.ValueInfoProto(name=inner.name)
    branches = {
        "then_branch": helper.make_graph(tail, "taken", [], [inner]),
        "else_branch": helper.make_graph(other, "untaken", [], [untyped]),
    }
    del graph.node[first:]
    del graph.value_info[:]
    graph.node.extend(
        [
            helper.make_node("Size", [graph.input[0].name], ["input size"]),
            helper.make_node("Equal", ["input size"] * 2, ["is taken"]),
            helper.make_node("If", ["is taken"], [result.name], **branches),
        ]
    )


HABITS = [
    *[spell_true_as_two, unname_dims, name_all_dims_alike, declare_minus_one],
    *[declare_inner_types, lower_ir_version, insert_identity, let_caller_override],
    *[omit_subgraph_types, move_tail_into_branch],
]
CHANGES = [
    *[change_attribute, change_constant, change_operator, swap_operands, use_earlier_value],
    *[change_constant, return_inner_value],
]
