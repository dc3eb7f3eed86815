"""Motifs that run only thanks to a detail, which an optimizer can easily lose."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from . import layout
from .builder import BOOL, F32, I32, I64, Invalid, Value, code_of

NARROW = {TensorProto.FLOAT8E4M3FN: 19, TensorProto.FLOAT8E5M2: 19, TensorProto.INT4: 21}


def dead_branch(g):
    """One branch fails at most sizes, in a way that ONNX's inference cannot see."""
    x = g.fresh([g.choice([2, 3, "N"]), g.choice([2, 3, "M"])])
    if g.opset >= 11 and g.chance(0.5):
        condition = g.op("Equal", layout.dim_of(g, x, 1), g.constant([5]))
    else:
        condition = g.fresh([], BOOL)

    def failing():
        rows, vague = layout.dim_of(g, x, 0), [None, None]
        kind = g.randrange(4)
        if kind == 0:
            y = g.op("Reshape", x, layout.vector(g, [rows, 5]), shape=vague)
        elif kind == 1:
            y = g.op("Gather", x, g.op("Add", rows, g.constant([1])), axis=1, shape=vague)
        else:
            y = g.op("Reshape", g.op("Neg", x), g.op("Abs", g.op("Shape", x)), shape=vague)
        five = g.weights(5, 5)
        ends = [("MatMul", y, five), ("Add", y, five), ("Relu", y)]
        return [g.op(*g.choice(ends), shape=vague)]

    def working():
        return [g.op("Reshape", g.op("Relu", x), g.op("Shape", x), shape=[None, None])]

    yes, no = g.subgraph([], failing), g.subgraph([], working)
    name = g.append("If", condition.name, then_branch=yes, else_branch=no)
    g.op("Shape", g.declare(name, F32, [None, None]))


def foreign_subgraph(g):
    """GreedySearch finds its decoder's inputs and outputs by name. Outer names are the same."""
    if (
        not g.allows_foreign
        or g.opset < 13
        or g.scope is not g.main
        or "com.microsoft" in g.domains
    ):
        raise Invalid
    tokens = g.op("Abs", g.fresh([g.randint(1, 2), g.randint(1, 3)], I32))
    g.scope.nodes.append(helper.make_node("Identity", [tokens.name], ["input_ids"]))
    nop = g.choice(["Identity(found)", "Mul(found, one)", "Dropout(found)", "Relu(found)"])
    table = np.eye(6)[g.numbers.integers(0, 5, 6)].ravel().tolist()  # it never ends early
    decoder = onnx.parser.parse_graph(f"""
        decoder (int32[B, S] input_ids, int32[B, S] position_ids, int32[B, T] attention_mask,
                 float[2, B, 1, P, 1] past_0)
            => (float[B, S, 6] logits, float[2, B, 1, P, 1] present_0)
            <float[6, 6] table = {{{str(table)[1:-1]}}}, float one = {{1}}> {{
            found = Gather(table, input_ids)
            logits = {nop}
            present_0 = Identity(past_0)
        }}""")
    g.domains.add("com.microsoft")
    search = {"decoder": decoder, "eos_token_id": 5, "pad_token_id": 5, "model_type": 0}
    longest = g.constant([g.randint(4, 6)], I32)
    name = g.append("GreedySearch", "input_ids", longest.name, domain="com.microsoft", **search)
    g.declare(name, I32, [tokens.shape[0], None])


def scaled_sizes(g):
    """Such as ceil(n * 256 / 224), for enough n that a change in rounding moves one."""
    first = g.op("Squeeze", layout.dim_of(g, g.any(), 0), axes=[0])
    sizes = g.op("Range", first, g.constant(200), g.constant(1), shape=[None])
    y = g.op("Cast", sizes, to=code_of(F32))
    steps = [y]
    for op in g.choices(["Mul", "Div", "Add"], [3, 3, 1], k=g.randint(2, 3)):
        steps.append(y := g.op(op, y, g.constant(g.choice([3, 7, 10, 224, 256, 0.1]), F32)))
    y = g.op(g.choice(["Ceil", "Floor", "Identity"]), y)
    g.op("Cast", y, to=code_of(I64))
    g.withdraw(sizes, *steps, y)  # too long for other motifs


def huge_factor(g):
    """The product cancels to 0, so the result is finite unless the factor moves inside it."""
    half = g.fresh([g.dim(), 1])
    both = g.op("Concat", half, half, axis=1)
    weights = g.constant([[1, -1], [-1, 1]], F32)
    y = g.op("MatMul", both, weights) if g.chance(0.5) else g.op("Gemm", both, weights)
    op, factor = g.choice([("Mul", -3.4e38), ("Mul", 3e38), ("Div", 4e-39)])
    g.op(op, y, g.constant(factor, F32))


def narrow_dtype(g):
    """Runtimes have few kernels for these dtypes, and old IR versions cannot store them."""
    code = g.choice(list(NARROW))
    if g.opset < NARROW[code]:
        raise Invalid
    dtype = helper.tensor_dtype_to_np_dtype(code)
    x, scale = g.choice([g.fresh([2, 2]), g.weights(2, 2)]), g.constant(0.5, F32)
    if g.opset >= 21:
        steps = [g.op("QuantizeLinear", x, scale, output_dtype=code)]
    else:
        steps = [g.op("Cast", x, to=code)]
    for _ in range(g.randint(0, 2)):
        if code == TensorProto.INT4 or g.chance(0.6):
            steps.append(g.op("Transpose", steps[-1]))
        else:
            steps.append(g.op("Reshape", steps[-1], g.constant([2, 2])))
    if g.chance(0.3):
        condition, last = g.fresh([], BOOL), steps[-1]
        yes, no = (g.subgraph([], lambda: [g.op("Transpose", last)]) for _ in range(2))
        name = g.append("If", condition.name, then_branch=yes, else_branch=no)
        steps.append(Value(name, dtype, [2, 2]))
    g.withdraw(*steps)
    g.op("DequantizeLinear", steps[-1], scale)


def empty_operand(g):
    """ONNX Runtime ignores the other sizes of an empty operand, as a first step's cache needs."""
    past = g.fresh([1, g.choice(["K", 0]), 2])
    # If x could be empty too, its part of the result would be left unwritten.
    x = g.op("Concat", g.fresh(["N", 3, 2]), g.weights(1, 3, 2), axis=0)
    joined = g.op("Concat", *g.sample([past, x], 2), axis=1, shape=[None, None, 2])
    g.op("Reshape", joined, layout.vector(g, [layout.dim_of(g, joined, 0), -1]), shape=[None] * 2)
    g.withdraw(joined)


MOTIFS = [dead_branch, foreign_subgraph, scaled_sizes, huge_factor, narrow_dtype, empty_operand]
