"""Motifs with subgraphs and functions, whose bodies are made of the other motifs."""

import contextlib

from onnx import AttributeProto, helper

from . import elementwise, hazards, layout, networks
from .builder import BOOL, I64, Invalid, Value


def grow(g, count):
    """A motif that the opset cannot finish keeps the nodes that it has."""
    for _ in range(count):
        is_nested = g.scope is not g.main
        motifs = MOTIFS if g.chance(0.03 if is_nested else 0.1) else PLAIN_MOTIFS
        with contextlib.suppress(Invalid):
            g.choice(motifs)(g)


def like(g, x):
    """A value of x's type, most often a new one."""
    grow(g, g.randint(0, 2))
    y = g.take(*x.shape)
    return g.mostly(g.op(g.choice(["Add", "Max"]), g.op("Tanh", x), y), y)


def branch(g):
    x = g.any()
    kind = g.randrange(3)
    if kind == 0:
        condition = g.constant(g.chance(0.5), BOOL)
    elif kind == 1 or g.opset < 11:
        condition = g.fresh([], BOOL)
    else:
        size = layout.dim_of(g, x, g.randrange(x.rank))
        condition = g.op(g.choice(["Equal", "Less"]), size, g.constant([g.randint(0, 2)]))
    count = g.randint(1, 2)

    def results():
        first = like(g, x)
        return [first, *[g.choice([first, x, like(g, x)])] * (count - 1)]

    yes, no = (g.subgraph([], results) for _ in range(2))
    for name in g.append_many("If", [condition.name], count, then_branch=yes, else_branch=no):
        g.declare(name, x.dtype, x.shape)


def loop(g):
    x = g.any()
    grows = g.chance(0.3)
    shape = [g.name("d"), *x.shape[1:]] if grows else x.shape
    ports = [Value(g.name(), *kind) for kind in [(I64, []), (BOOL, []), (x.dtype, shape)]]

    def results(turn, condition, carried):
        following = g.op("Concat", carried, x, axis=0) if grows else like(g, carried)
        if g.opset >= 9 and g.chance(0.3):
            condition = g.op("Less", turn, g.constant(1))
        return [condition, following, layout.dim_of(g, carried, 0)]

    turns, start = g.constant(g.randint(0, 3)), g.constant(g.mostly(True, False), BOOL)
    body = g.subgraph(ports, results)
    last, sizes = g.append_many("Loop", [turns.name, start.name, x.name], 2, body=body)
    g.op("Shape", g.declare(last, x.dtype, [None, *x.shape[1:]] if grows else x.shape))
    g.declare(sizes, I64, [None, None])


def scan(g):
    if g.opset < 9:
        raise Invalid
    x = g.take(int, None)
    state = g.take(x.shape[1])
    ports = [Value(g.name(), x.dtype, state.shape) for _ in range(2)]
    body = g.subgraph(ports, lambda old, row: [g.op("Add", like(g, old), row), like(g, row)])
    attributes = {"body": body, "num_scan_inputs": 1, "scan_input_directions": [g.randrange(2)]}
    last, rows = g.append_many("Scan", [state.name, x.name], 2, **attributes)
    g.declare(last, x.dtype, state.shape)
    g.declare(rows, x.dtype, x.shape)


def call(g):
    """A function with an attribute, which calls the one before it."""
    if g.opset < 13:
        raise Invalid
    leaky = helper.make_node("LeakyRelu", ["x"], ["t"])
    leaky.attribute.append(helper.make_attribute_ref("alpha", AttributeProto.FLOAT))
    inner = helper.make_node("Identity", ["t"], ["y"])
    if g.functions:
        inner = helper.make_node(g.functions[-1].name, ["t"], ["y"], domain="local", alpha=0.25)
    imports = [helper.make_opsetid("", g.opset), helper.make_opsetid("local", 1)]
    name = g.name("f")
    g.domains.add("local")
    g.functions.append(
        helper.make_function("local", name, ["x"], ["y"], [leaky, inner], imports, ["alpha"])
    )
    x = g.any(0)
    for alpha in g.choices([0.5, 2.0, None], k=2):
        g.declare(g.append(name, x.name, domain="local", alpha=alpha), x.dtype, x.shape)


PLAIN_MOTIFS = elementwise.MOTIFS + layout.MOTIFS + networks.MOTIFS + hazards.MOTIFS
MOTIFS = [branch, branch, branch, loop, loop, scan, call]
