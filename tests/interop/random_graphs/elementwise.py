"""Motifs of elementwise operators. Like the others, each adds a few nodes to a Builder."""

import math

import numpy as np

from .builder import BOOL, F16, F32, F64, I32, I64, U8, code_of

NUMBERS = (F32, F32, F64, F16, I32, I64)
SMOOTH = ["Abs", "Identity", "Neg", "Relu", "Sigmoid", "Softplus", "Tanh", "Elu", "Erf", "Sin"]
ARITHMETIC = ["Add", "Sub", "Mul", "Min", "Max"]


def broadcasting_shape(g, x):
    """One that fits x, or now and then enlarges it."""
    shape = [d if isinstance(d, int) and g.chance(0.5) else 1 for d in x.shape]
    usual = shape[g.randint(0, x.rank) :]
    return g.mostly(usual, [1, *shape], [3 if d == 1 else s for d, s in zip(x.shape, shape)])


def operand(g, x):
    if g.chance(0.6):
        return g.weights(*broadcasting_shape(g, x), dtype=x.dtype)
    return g.take(*x.shape[g.randint(0, x.rank) :], dtype=x.dtype)


def unary(g):
    x, op = g.any(0), g.choice(SMOOTH)
    y = g.op(op, x)
    if g.chance(0.5):
        g.op(g.mostly(op, *SMOOTH), g.choice([x, y]))


def rounding(g):
    """On an input, where a last bit cannot tip the result."""
    y = g.fresh([g.dim()])
    for _ in range(2):
        y = g.op(g.choice(["Ceil", "Floor", "Round", "Sign", "Abs", "Neg"]), y)


def binary(g):
    x = g.any(0, NUMBERS)
    for _ in range(g.randint(1, 3)):
        op = g.choice(ARITHMETIC if x.dtype == F32 else ARITHMETIC[:3])
        x = g.either_way(op, x, operand(g, x))


def with_unit(g):
    x = g.any(0, NUMBERS)
    op, unit = g.choice([("Add", 0), ("Sub", 0), ("Mul", 1), ("Div", 1), ("Mul", -1), ("Mul", 0)])
    c = g.constant(np.full(broadcasting_shape(g, x), g.mostly(unit, 1, 2)), x.dtype)
    g.op(op, x, c) if op == "Div" else g.either_way(op, x, c)


def scaling(g):
    x = g.any(0, NUMBERS)
    for _ in range(2):
        c = g.positive(*broadcasting_shape(g, x), dtype=x.dtype)
        x = g.op(g.choice(["Mul", "Div", "Add", "Sub"]), x, c)


def powers(g):
    x = g.any(0)
    x = g.op("Add", g.op("Abs", x), g.scalar(0.5, x))
    for op in g.choices(["Sqrt", "Reciprocal", "Pow", "Div", "Mul"], k=2):
        if op == "Pow":
            x = g.op(op, x, g.scalar(g.choice([1, 2, 0.5, -1, -0.5, 0, 3]), x))
        elif op == "Div":
            x = g.op(op, g.scalar(g.mostly(1, 2), x), x)
        else:
            x = g.op(op, *[x] * (2 if op == "Mul" else 1))
    g.either_way("Mul", x, operand(g, x))


def clips(g):
    x = g.any(0)
    for op in g.choices(["Clip", "Clip", "Relu", "Min", "Max"], k=2):
        low, high = g.choice([-1.0, 0.0, 0.5, -math.inf]), g.choice([0.25, 1.0, 6.0, math.inf])
        if op == "Clip":
            x = g.op(op, x, min=g.mostly(low, None), max=g.mostly(high, None))
        else:
            x = g.op(op, x, *[g.scalar(low if op == "Max" else high, x)] * (op != "Relu"))


def casts(g):
    dtypes = [F32, F32, F64, F16, I32, I64, U8, BOOL]
    x = g.fresh([g.dim(), g.dim()], g.choice(dtypes))
    first = x.dtype
    for _ in range(g.randint(1, 3)):
        to = g.choice([x.dtype, first, *dtypes])
        to = I32 if to == U8 and x.dtype.kind == "f" else to
        if g.chance(0.2):
            x = g.op("CastLike", x, g.take(None, dtype=to))
        else:
            x = g.op("Cast", x, to=code_of(to))


def condition(g, shape):
    if g.chance(0.2):
        return g.constant(np.full([1] * g.randint(0, len(shape)), g.chance(0.5)), BOOL)
    if g.chance(0.5):
        return g.take(*shape, dtype=BOOL)
    op = g.choice(["Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"])
    x = g.fresh(shape, g.choice([F32, I64]))
    return g.op(op, x, g.scalar(0, x))


def logic(g):
    x = g.any(0)
    c = condition(g, x.shape)
    for op in g.choices(["Not", "Not", "And", "Or", "Xor"], k=g.randint(0, 3)):
        c = g.op(op, c) if op == "Not" else g.either_way(op, c, g.mostly(condition(g, x.shape), c))
    y = g.op("Where", c, *g.sample([x, g.mostly(operand(g, x), x)], 2))
    if g.chance(0.3):
        g.op("Where", c, *g.sample([y, operand(g, x)], 2))


def variadic(g):
    x = g.any(0)
    op = g.choice(["Sum", "Mean", "Min", "Max"])
    g.op(op, x, *[g.take(*x.shape) for _ in range(g.randint(0, 2))])


def dropout(g):
    x = g.any(0)
    g.ops("Dropout", [x], 2 if g.opset >= 12 and g.chance(0.3) else 1, ratio=g.maybe(0.5))


def times(g, x, number):
    if g.chance(0.3):
        return g.op("Div", x, g.scalar(1 / number, x))
    return g.either_way("Mul", x, g.scalar(number, x))


def plus(g, x, number):
    return g.either_way("Add", x, g.scalar(number, x))


def gelu(g):
    x = g.any(0)
    if g.chance(0.5):
        inner = g.op("Erf", times(g, x, g.mostly(math.sqrt(0.5), 0.7)))
    else:
        cube = g.op("Pow", x, g.scalar(g.mostly(3, 2), x))
        cube = cube if g.chance(0.5) else g.either_way("Mul", x, g.op("Mul", x, x))
        total = g.either_way("Add", x, times(g, cube, g.mostly(0.044715, 0.06)))
        inner = g.op("Tanh", times(g, total, math.sqrt(2 / math.pi)))
    factors = [plus(g, inner, g.mostly(1, 2)), g.mostly(x, g.take(*x.shape))]
    a, b, c = g.sample([*factors, g.scalar(g.mostly(0.5, 0.25), x)], 3)
    g.either_way("Mul", g.op("Mul", a, b), c)


def gates(g):
    x = g.any(0)
    kind = g.randrange(4)
    if kind == 0:
        gate = g.op("HardSigmoid", x, alpha=g.mostly(1 / 6, 0.2, None), beta=g.maybe(0.5))
    elif kind == 1:
        gate = g.op("Clip", plus(g, x, g.mostly(3, 2)), min=0.0, max=g.mostly(6.0, 5.0))
        gate = times(g, gate, 1 / 6) if g.chance(0.5) else gate
    elif kind == 2:
        gate = g.op("Sigmoid", g.mostly(x, times(g, x, 1.702)))
    else:
        gate = g.op("Tanh", g.op("Softplus", x))
    y = g.either_way("Mul", x, gate)
    if kind == 1:
        times(g, y, 1 / 6)


def leaky_relu(g):
    x = g.fresh([g.dim(), g.dim()])
    leak = g.either_way("Mul", x, g.scalar(g.mostly(0.1, 2, -0.5), x))
    if g.chance(0.3):
        g.either_way("Max", x, leak)
    else:
        op = g.choice(["Greater", "GreaterOrEqual", "Less"])
        g.op("Where", g.op(op, x, g.scalar(g.mostly(0, 1), x)), *g.sample([x, leak], 2))


def signs(g):
    x, y = (g.fresh([g.choice(["N", 1])], dtype) for dtype in [g.choice([F32, I64])] * 2)
    g.either_way(g.choice(ARITHMETIC[:3]), x, g.op("Neg", y))
    order = g.op(g.choice(["Less", "Greater"]), x, y)
    g.either_way(g.mostly("Or", "And"), order, g.either_way("Equal", x, y))


def quantization(g):
    x = g.fresh([g.dim(), 4])
    scale, zero = g.constant(2.0**-5, F32), g.constant(g.choice([0, 128]), U8)
    for _ in range(g.randint(1, 2)):
        x = g.op("DequantizeLinear", g.op("QuantizeLinear", x, scale, zero), scale, zero)
    g.op("MatMul", x, g.op("DequantizeLinear", g.weights(4, 3, dtype=U8), scale, zero))


MOTIFS = [
    *[unary, binary, with_unit, scaling, clips, casts, logic, gelu, gates] * 2,
    *[leaky_relu, signs, rounding, powers, variadic, dropout, quantization],
]
