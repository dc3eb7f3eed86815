"""Motifs from neural networks: products, convolutions, normalizations and attention."""

import math

import numpy as np

from . import layout
from .builder import F32, Invalid
from .elementwise import plus, times

REDUCTIONS = ["L1", "L2", "LogSumExp", "Max", "Mean", "Min", "Sum", "SumSquare"]
EQUATIONS = [
    *["ij,jk->ik", "ij,kj->ik", "bij,bjk->bik", "bhid,bhjd->bhij", "bij,bkj->bki", "ij,jk"],
    *["ij->ji", "ij->i", "ii->i", "ij,ij->ij", "bij,jk->bik", "i,j->ij", "ij, jk -> ki"],
]


def batch_norm(g, x):
    size = x.shape[1]
    scale, bias, mean = (g.weights(size) for _ in range(3))
    return g.op("BatchNormalization", x, scale, bias, mean, g.positive(size), epsilon=g.maybe(0.1))


def affine(g, x, axis):
    """Scales and shifts by channel, or now and then along another axis."""
    for op in g.choices(["Mul", "Add", "Div", "Sub", "Norm"], k=g.randint(0, 2)):
        along = g.mostly(axis % x.rank, *range(x.rank))
        size = x.shape[along] if isinstance(x.shape[along], int) else 1
        shape = g.mostly([size] + [1] * (x.rank - 1 - along), [], [1] * (x.rank + 1))
        if op == "Norm":
            x = batch_norm(g, x) if x.rank > 1 and isinstance(x.shape[1], int) else x
        elif op == "Div":
            x = g.op(op, x, g.positive(*shape))
        else:
            x = g.either_way(op, x, g.weights(*shape))
    return x


def image(g):
    spatial = [g.choice([None, 5, 6, int]) for _ in range(g.mostly(2, 1))]
    return g.take(None, g.choice([1, 2, 4]), *spatial)


def window(g, rank, dilates=True):
    kernel = [g.randint(1, 3) for _ in range(rank)]
    attributes = {"kernel_shape": kernel, "strides": g.maybe([g.randint(1, 2) for _ in kernel])}
    auto_pad = g.mostly(None, "VALID", "SAME_UPPER", "SAME_LOWER")
    if auto_pad:
        return {**attributes, "auto_pad": auto_pad}
    if dilates and g.chance(0.2):
        attributes["dilations"] = [g.randint(1, 2) for _ in kernel]
    return {**attributes, "pads": g.maybe([g.randrange(size) for size in kernel * 2])}


def convolve(g, x):
    channels = x.shape[1]
    if x.rank not in (3, 4) or not isinstance(channels, int) or channels == 0:
        raise Invalid
    group = g.choice([1, 1, channels, 2 - channels % 2])
    attributes = window(g, x.rank - 2)
    kernel, each = attributes["kernel_shape"], g.randint(1, 2)
    attributes.update(group=group, kernel_shape=g.maybe(kernel))
    bias = g.weights(group * each) if g.chance(0.5) else None
    if g.chance(0.7):
        weights = g.weights(group * each, channels // group, *kernel)
        return g.op("Conv", x, weights, bias, **attributes)
    extra = g.maybe([g.randrange(stride) for stride in attributes["strides"] or [1] * len(kernel)])
    weights = g.weights(channels, each, *kernel)
    return g.op("ConvTranspose", x, weights, bias, output_padding=extra, **attributes)


def convolution(g):
    x = image(g)
    if g.chance(0.3):
        x = layout.pad(g, x, spatial_only=g.chance(0.9))
    elif g.chance(0.3):
        x = affine(g, x, 1)
    affine(g, convolve(g, x), 1)


def pool(g):
    x = image(g)
    op = g.choice(["MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool"])
    if g.chance(0.5):
        x = layout.pad(g, x, spatial_only=True)
    attributes = window(g, x.rank - 2, dilates=g.opset >= 19)
    if op == "AveragePool":
        attributes["count_include_pad"] = g.maybe(g.randrange(2))
    if g.opset >= 10 and "auto_pad" not in attributes:
        attributes["ceil_mode"] = g.mostly(None, 1)
    # Runtimes disagree on a window that is larger than the image.
    reach = 5 if "dilations" in attributes else max(attributes["kernel_shape"])
    if not all(isinstance(d, int) and d >= reach for d in x.shape[2:]):
        x = g.op("Pad", x, pads=([0, 0] + [reach // 2 + 1] * (x.rank - 2)) * 2)
    y = g.op(op, x, **attributes)
    if attributes.get("ceil_mode") and g.opset < 22:
        # ONNX's inference may count a last window that ONNX Runtime drops.
        y.shape[2:] = [g.name("d") for _ in y.shape[2:]]
    g.op("Shape", y)


def padded_max_pool(g):
    """No window holds only -inf, for which ONNX Runtime gives the lowest finite number."""
    x = g.take(None, int, 5)
    pads = [0, 0, g.randrange(2), 0, 0, g.randrange(2)]
    y = g.op("Pad", x, pads=pads, value=g.mostly(-math.inf, 0.0))
    g.withdraw(y)
    g.op("MaxPool", y, kernel_shape=[3], pads=g.maybe([1, 0]), strides=g.maybe([2]))


def grid_sample(g):
    modes = ["linear", "cubic"] if g.opset >= 20 else ["bilinear", "bicubic"]
    attributes = {"mode": g.maybe(g.choice(modes)), "padding_mode": g.maybe("border")}
    grid = g.fresh([2, g.dim(), 2, 2])
    g.op("GridSample", g.take(2, int, 3, 4), grid, align_corners=g.maybe(1), **attributes)


def global_pool(g):
    x = image(g)
    y = g.op(g.choice(["GlobalAveragePool", "GlobalMaxPool"]), x)
    g.choice([layout.flatten, layout.squeeze, layout.reshape])(g, y)


def resize(g):
    x = g.take(None, int, None, int)
    scales = [1, 1, *g.choices([1, 1, 2, 0.5, 1.5], k=2)]
    shape = [d if scale == 1 else None for d, scale in zip(x.shape, scales)]
    mode = g.choice([None, "nearest", "linear"])
    if g.opset < 9:
        y = g.op("Upsample", x, scales=[max(s, 1.0) * 1.0 for s in scales], mode=mode, shape=shape)
    elif g.opset < 11:
        scales = g.constant(np.maximum(scales, 1) if g.opset == 9 else scales, F32)
        y = g.op("Upsample" if g.opset == 9 else "Resize", x, scales, mode=mode, shape=shape)
    else:
        empty = g.constant([], F32) if g.opset < 13 or g.chance(0.3) else None
        operands = [g.constant(scales, F32)]
        if g.chance(0.4):
            leading = g.op("Slice", g.op("Shape", x), starts=[0], ends=[2])
            operands = [empty, layout.vector(g, [leading, g.randint(2, 5), x.shape[3]])]
            shape = [*x.shape[:2], None, x.shape[3]]
        transform = g.mostly(None, "asymmetric", "align_corners", "pytorch_half_pixel")
        attributes = {"mode": mode, "coordinate_transformation_mode": transform}
        y = g.op("Resize", x, empty, *operands, shape=shape, **attributes)
    g.op("Shape", y)


def swapped(g, x):
    return g.op("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


def linear(g, x, width):
    y = g.op("MatMul", x, g.weights(x.shape[-1], width))
    return g.either_way("Add", y, g.weights(width)) if g.chance(0.6) else y


def matmul(g):
    x = g.take(*[None] * g.mostly(1, 0, 2), int)
    depth, width = x.shape[-1], g.randint(1, 4)
    if g.chance(0.2):
        x = affine(g, x, -1)
    elif g.chance(0.15):
        x = swapped(g, g.take(depth, None))
    elif g.chance(0.1):
        source = g.any()
        end = layout.dim_of(g, source, 0)
        x = (
            g.op("Slice", g.weights(5, depth), starts=[0], ends=end, shape=[None, depth])
            if g.opset > 9
            else x
        )
    w = g.mostly([depth, width], [depth], [1, depth, width], [2, depth, width])
    if len(w) > 1 and g.chance(0.3):
        y = g.op("MatMul", x, swapped(g, g.fresh([*w[:-2], width, depth])))
    else:
        y = g.op("MatMul", x, g.weights(*w))
    if y.rank:
        g.choice([affine, affine, lambda g, y, _: layout.slice_(g, y)])(g, y, -1)


def gemm(g):
    m, k, n = g.dim(), g.randint(1, 4), g.randint(1, 4)
    turns = {"transA": g.maybe(1), "transB": g.maybe(g.randrange(2))}
    operands = []
    for shape, key, make in (
        ([m, k], "transA", g.fresh),
        ([k, n], "transB", lambda s: g.weights(*s)),
    ):
        shape = shape[::-1] if turns[key] else shape  # noqa: PLW2901
        operands.append(swapped(g, make(shape[::-1])) if g.chance(0.3) else make(shape))
    bias = g.weights(*g.choice([[n], [1, n], [], [1]])) if g.opset < 11 or g.chance(0.7) else None
    y = g.op(
        "Gemm", *operands, bias, alpha=g.mostly(None, 0.5), beta=g.mostly(None, 2.0, 0.0), **turns
    )
    affine(g, y, 1) if g.chance(0.8) else swapped(g, y)


def flattened_gemm(g):
    """How GPT-2 applies a matrix to a batch of sequences."""
    x = g.take(None, None, int)
    depth, width = x.shape[-1], g.randint(1, 4)
    rows = g.op("Reshape", x, g.constant([-1, depth]))
    y = g.op("Gemm", rows, g.weights(depth, width), g.weights(width))
    sizes = [layout.dim_of(g, x, axis) for axis in g.mostly([0, 1], [1, 0])]
    g.op("Reshape", y, layout.vector(g, [*sizes, width]), shape=[None, None, width])


def projections(g):
    x = g.take(*[None] * g.randint(1, 2), int)
    width = g.randint(1, 4)
    outputs = [linear(g, x, g.mostly(width, 2)) for _ in range(g.randint(2, 3))]
    if g.chance(0.3):
        linear(g, outputs[0], 2)


def einsum(g):
    equation = g.choice(EQUATIONS)
    terms = equation.replace(" ", "").split("->")[0].split(",")
    sizes = {label: g.dim() for label in "bhijkd"}
    result = equation.replace(" ", "").partition("->")[2] or "ik"
    operands = [g.take(*[sizes[label] for label in term]) for term in terms]
    g.op("Einsum", *operands, equation=equation, shape=[sizes[label] for label in result])


def reduction(g):
    x = g.any()
    op, axes = "Reduce" + g.choice(REDUCTIONS), g.mostly(g.axes(x.rank), None)
    x = g.choice([x, x, g.op("Mul", x, x), g.op("Abs", x)])
    y = g.op(op, x, axes=axes, keepdims=g.choice([0, 0, 1, None]))
    if op == "ReduceSumSquare" or g.chance(0.1):
        g.op("Sqrt", y if op == "ReduceSumSquare" else g.op("Add", g.op("Abs", y), g.scalar(1, y)))
    elif g.chance(0.3) and y.rank:
        g.op(op, y, axes=g.axes(y.rank), keepdims=g.maybe(0))
    else:
        g.op("Squeeze" if y.rank == x.rank else "Unsqueeze", y, axes=axes)


def softmax(g):
    x = g.any()
    axis = g.axis(x.rank)
    if g.chance(0.3):
        power = g.op("Exp", g.op("Sub", x, g.op("ReduceMax", x, axes=[g.mostly(axis, 0)])))
        power = g.mostly(power, g.op("Exp", g.op("Tanh", x)))
        g.op("Div", power, g.op("ReduceSum", power, axes=[axis], keepdims=g.maybe(1)))
        return
    default = None if x.rank > 1 or g.opset >= 13 else axis  # it used to be 1
    y = g.op(g.mostly("Softmax", "LogSoftmax"), g.op("Tanh", x), axis=g.mostly(axis, default))
    if g.scope.nodes[-1].op_type == "Softmax" and g.chance(0.5):
        g.op("Log", y)


def ranking(g):
    x = g.fresh([g.dim(), g.randint(2, 4), g.dim()])
    axis = g.axis(3)
    op = g.choice(["Exp", "Softmax", "LogSoftmax", "Neg", "Relu", "Sigmoid", "Hardmax"])
    y = g.op(op, x, axis=g.mostly(axis, 1, None) if op.endswith("max") else None)
    g.op(g.mostly("ArgMax", "ArgMin"), y, axis=axis, keepdims=g.maybe(0))
    if g.chance(0.3):
        g.ops("TopK", [x], 2, k=g.randint(1, 2), axis=1)
        g.op("CumSum", x, g.constant(axis), reverse=g.maybe(1), exclusive=g.maybe(1))


def normalization(g):
    x = g.take(*[None] * g.randint(1, 2), g.choice([3, 4, 6]))
    axes = g.mostly([g.axis(x.rank, x.rank - 1)], [0], [x.rank - 2, x.rank - 1])
    if g.chance(0.2):
        width = x.shape[-1]
        y = g.op("LayerNormalization", x, g.weights(width), g.maybe(g.weights(width)), epsilon=0.01)
        linear(g, affine(g, y, -1), 2)
        return
    if g.chance(0.6):
        x = g.op("Sub", x, g.op("ReduceMean", x, axes=axes, keepdims=g.maybe(1)))
    square = g.op("Pow", x, g.scalar(g.mostly(2, 4), x)) if g.chance(0.7) else g.op("Mul", x, x)
    variance = g.op("ReduceMean", square, axes=g.mostly(axes, [x.rank - 1]))
    deviation = g.op("Sqrt", plus(g, variance, g.choice([0.01, 0.1])))
    kind = g.randrange(3)
    if kind == 0:
        y = g.op("Div", x, deviation)
    elif kind == 1:
        y = g.either_way("Mul", x, g.op("Reciprocal", deviation))
    else:
        y = g.either_way("Mul", x, g.op("Div", g.scalar(1, x), deviation))
    affine(g, g.either_way("Mul", y, g.weights(y.shape[-1])), -1)


def rotate(g, x):
    """Rotary position embedding, for heads of size 4."""
    half = g.mostly(2, 1)
    low = g.op("Slice", x, starts=[0], ends=[half], axes=[3])
    high = g.op("Slice", x, starts=[half], ends=[layout.ENDLESS], axes=[3])
    turned = g.op("Concat", *g.mostly([g.op("Neg", high), low], [low, high]), axis=g.axis(4, 3))
    if isinstance(x.shape[2], int) and g.chance(0.5):
        tables = [g.array([1, 1, x.shape[2], 2], F32) for _ in range(2)]
        cosine, sine = (g.constant(np.concatenate([t, g.mostly(t, -t)], 3), F32) for t in tables)
        return g.op("Add", g.op("Mul", x, cosine), g.op("Mul", turned, sine))
    angles = g.take(g.mostly(1, x.shape[0]), x.shape[2], 2)
    angles = g.op("Concat", angles, g.mostly(angles, g.take(*angles.shape)), axis=2)
    cosine, sine = (g.op("Unsqueeze", g.op(op, angles), axes=[1]) for op in ("Cos", "Sin"))
    return g.op("Add", g.op("Mul", x, cosine), g.op("Mul", turned, sine))


def attention(g):
    batch, tokens = g.choice([1, 2, "N"]), g.choice([3, "M"])
    x = g.take(batch, tokens, 4)

    def heads(perm):
        wanted = g.constant([0, 0, 2, 4])
        y = g.op("Reshape", linear(g, x, 8), wanted, shape=[batch, tokens, 2, 4])
        return g.op("Transpose", y, perm=perm)

    def repeated_heads():
        spread = g.op("Unsqueeze", g.take(batch, 1, tokens, 4), axes=[g.mostly(2, 1)])
        spread = g.op("Expand", spread, g.constant([1, 1, 2, 1, 1]), shape=[batch, 1, 2, tokens, 4])
        sizes = [d if isinstance(d, int) else layout.size_of(g, d) for d in (batch, 2, tokens, 4)]
        return g.op(
            "Reshape", spread, layout.vector(g, sizes), shape=[batch, 2, tokens, 4], allowzero=1
        )

    q, v = heads([0, 2, 1, 3]), heads([0, 2, 1, 3])
    if g.opset >= 14 and g.chance(0.2):
        k, v = swapped(g, repeated_heads()), repeated_heads()
    elif g.chance(0.3):
        q, k = rotate(g, q), swapped(g, rotate(g, heads([0, 2, 1, 3])))
    else:
        k = heads([0, 2, 3, 1]) if g.chance(0.5) else swapped(g, heads([0, 2, 1, 3]))
    if g.chance(0.5):
        scores = times(g, g.op("MatMul", q, k), g.mostly(0.125, -0.125))
    else:
        scores = g.op("MatMul", times(g, q, math.sqrt(0.125)), times(g, k, math.sqrt(0.125)))
    if g.chance(0.6):
        shape = g.choice([[batch, 1, 1, tokens], [tokens, tokens], [batch, 1, tokens, tokens], [1]])
        scores = g.either_way("Add", scores, g.take(*shape))
    weights = g.op("Softmax", scores, axis=g.mostly(g.axis(4, 3), 2, None))
    y = g.op("Transpose", g.op("MatMul", weights, v), perm=[0, 2, 1, 3])
    g.op("Reshape", y, g.constant([0, 0, 8]), shape=[batch, tokens, 8])


def recurrence(g):
    op, gates = g.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction = g.choice([None, "reverse", "bidirectional"])
    ways, x = 2 if direction == "bidirectional" else 1, g.take(int, int, int)
    w, r = g.weights(ways, 2 * gates, x.shape[2]), g.weights(ways, 2 * gates, 2)
    bias = g.maybe(g.weights(ways, 4 * gates))
    state = g.maybe(g.constant(np.full([ways, x.shape[1], 2], g.mostly(0, 1)), F32))
    g.ops(op, [x, w, r, bias, None, state], 2, hidden_size=2, direction=direction)


MOTIFS = [
    *[convolution] * 4,
    *[pool, matmul, gemm, reduction, normalization, attention, softmax] * 2,
    *[padded_max_pool, global_pool, grid_sample, resize],
    *[flattened_gemm, projections, einsum, ranking, recurrence],
]
