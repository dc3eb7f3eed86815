"""Seeded random forms of operators with many attributes. Each adds a node to a Graph."""

import math

import numpy as np

from tile_cases import operand, pick, ragged_shape

TRANSFORMS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def _numbers(g, low, high, count):
    return g.rng.integers(low, high + 1, count).tolist()


def _typed(g, shape, dtype):
    """Few values, so that many are equal."""
    return g.rng.integers(-3, 4, shape).astype(dtype)


def conv_transpose(g):
    rank, groups = pick(g, [1, 2, 2, 3]), pick(g, [1, 1, 2, 3])
    size, kernel, strides = (np.array(_numbers(g, 1, top, rank)) for top in (5, 4, 3))
    dilations = np.array(_numbers(g, 1, pick(g, [1, 3]), rank))
    extra = g.rng.integers(0, strides)
    span = (kernel - 1) * dilations + 1
    full = (size - 1) * strides + span + extra
    attributes = {"strides": strides, "dilations": dilations, "output_padding": extra}
    match int(g.rng.integers(4)):
        case 0 if all(span + extra >= strides):
            attributes["auto_pad"] = pick(g, ["SAME_UPPER", "SAME_LOWER", "VALID"])
        case 1:
            attributes["output_shape"] = g.rng.integers(np.minimum(size * strides, full), full + 1)
        case _:
            attributes["pads"] = g.rng.integers(0, np.tile((full + 1) // 2, 2))
    channels, filters = pick(g, [1, 3, 8]), pick(g, [1, 2, 9])
    x = g.random(pick(g, [1, 2]), groups * channels, *size)
    bias = [operand(g, groups * filters)] if g.rng.random() < 0.5 else []
    w = operand(g, groups * channels, filters, *kernel)
    lists = {name: np.asarray(value).tolist() for name, value in attributes.items()}
    return g.ConvTranspose(x, w, *bias, group=groups, **lists)


def volume(g):
    kernel, groups = np.array(_numbers(g, 1, 3, 3)), pick(g, [1, 1, 2])
    strides = g.rng.integers(1, kernel + 1)
    attributes = {"kernel_shape": kernel.tolist(), "strides": strides.tolist()}
    if g.rng.random() < 0.25:
        attributes["auto_pad"] = pick(g, ["SAME_UPPER", "SAME_LOWER", "VALID"])
    else:
        attributes["dilations"] = _numbers(g, 1, 2, 3)
        attributes["pads"] = g.rng.integers(0, np.tile(kernel, 2)).tolist()
    channels = pick(g, [1, 3])
    x = g.random(pick(g, [1, 2]), groups * channels, *_numbers(g, 5, 7, 3))
    ceil_mode = pick(g, [0, 1]) if "pads" in attributes else 0
    match int(g.rng.integers(4)):
        case 0:
            return g.MaxPool(x, ceil_mode=ceil_mode, **attributes)
        case 1:
            counts = pick(g, [0, 1])
            return g.AveragePool(x, ceil_mode=ceil_mode, count_include_pad=counts, **attributes)
        case _:
            filters = groups * pick(g, [1, 4])
            w = operand(g, filters, channels, *kernel)
            return g.Conv(x, w, g.normal(filters), group=groups, **attributes)


def resize(g):
    mode, transform = pick(g, ["nearest", "linear", "linear", "cubic"]), pick(g, TRANSFORMS)
    # ONNX Runtime interpolates only along some sets of axes.
    layouts = [(4, [2, 3]), (2, [0, 1])]
    layouts += [] if mode == "cubic" else [(4, [1, 2]), (5, [2, 3, 4]), (3, [0, 1, 2])]
    rank, axes = pick(g, layouts + ([(4, [0, 1, 2, 3]), (3, [2])] if mode == "nearest" else []))
    shape = _numbers(g, 2, 7, rank)
    attributes = {"mode": mode, "coordinate_transformation_mode": transform, "axes": axes}
    dtype = np.float32
    if mode == "nearest":
        attributes["nearest_mode"] = pick(g, ROUNDINGS)
        dtype = pick(g, [np.float32, np.int32, np.uint8])
    elif transform != "tf_crop_and_resize":
        attributes["antialias"] = pick(g, [0, 0, 1])
    if mode == "cubic":
        attributes |= {"exclude_outside": pick(g, [0, 1]), "cubic_coeff_a": pick(g, [-0.75, -0.5])}
    x, roi = g.input(np.abs(9 * g.normal(*shape)).astype(dtype)), ""
    if transform == "tf_crop_and_resize":
        roi = np.float32(
            [*g.rng.uniform(-0.2, 0.4, len(axes)), *g.rng.uniform(0.6, 1.2, len(axes))]
        )
        attributes["extrapolation_value"] = 7.0
    elif g.rng.random() < 0.5:
        return g.Resize(
            x, "", np.float32([pick(g, [0.5, 0.7, 1.5, 2, 3.3]) for _ in axes]), **attributes
        )
    sizes = [pick(g, [n for n in range(1, 15) if n != shape[axis]]) for axis in axes]
    if transform != "tf_crop_and_resize" and g.rng.random() < 0.25:
        attributes["keep_aspect_ratio_policy"] = pick(g, ["not_larger", "not_smaller"])
        sizes = [2 * shape[axis] + pick(g, [0, 1, 3]) for axis in axes]
    return g.Resize(x, roi, "", np.array(sizes), **attributes)


def grid_sample(g):
    mode = pick(g, ["linear", "nearest", "cubic"])
    rank, batch = 2 if mode == "cubic" else pick(g, [2, 2, 3]), pick(g, [1, 3])
    x = g.random(batch, pick(g, [1, 3, 8]), *_numbers(g, 2, 6, rank))
    grid = 1.2 * g.normal(batch, *_numbers(g, 1, 5, rank), rank)
    return g.GridSample(
        x,
        pick(g, [g.input, np.asarray])(grid),
        mode=mode,
        padding_mode=pick(g, ["zeros", "border", "reflection"]),
        align_corners=pick(g, [0, 1]),
    )


def top_k(g):
    shape = ragged_shape(g, g.rng.integers(1, 5), most=200)
    axis = int(g.rng.integers(-len(shape), len(shape)))
    shape[axis] = pick(g, [1, 5, 64, 65, 300])
    data = _typed(g, shape, pick(g, [np.float32, np.float32, np.float16, np.int32, np.int64]))
    if data.dtype.kind == "f":
        data[data == -3], data[data == 3] = -np.inf, np.inf
    count = [int(g.rng.integers(1, shape[axis] + 1))]
    return g.TopK(g.input(data), count, axis=axis, largest=pick(g, [0, 1]), outputs=2)


def scatter_nd(g):
    shape = ragged_shape(g, g.rng.integers(1, 5), most=2000)
    depth, reduction = (
        g.rng.integers(1, len(shape) + 1),
        pick(g, ["none"] * 3 + ["add", "mul", "max", "min"]),
    )
    dtypes = {"none": [np.float16, np.int64, np.uint8, np.bool_], "mul": []}.get(
        reduction, [np.int32]
    )
    dtype, rows = pick(g, [np.float32, *dtypes]), math.prod(shape[:depth])
    outer = pick(g, [[], [1], [min(rows, 5)], [min(rows, 3), 1]] + [[4, 3]] * (reduction != "none"))
    flat = g.rng.choice(rows, outer, replace=reduction != "none")
    indices = np.stack(np.unravel_index(flat, shape[:depth]), -1)
    indices -= g.rng.integers(0, 2, indices.shape) * shape[:depth]
    data, updates = _typed(g, shape, dtype), _typed(g, [*outer, *shape[depth:]], dtype)
    data, indices = (pick(g, [g.input, np.asarray])(x) for x in (data, indices))
    return g.ScatterND(data, indices, g.input(updates), reduction=reduction)


def product(g):
    shape, dtype = ragged_shape(g, g.rng.integers(1, 6), most=600), np.float32
    data = g.rng.uniform(0.8, 1.25, shape) * g.rng.choice([-1, 1], shape)
    if math.prod(shape) <= 6:
        data, dtype = _typed(g, shape, int), pick(g, [np.int32, np.int64])
    axes = g.rng.permutation(len(shape))[: g.rng.integers(1, len(shape) + 1)]
    return g.ReduceProd(g.input(data.astype(dtype)), axes, keepdims=pick(g, [0, 1]))


def einsum(g):
    sizes = {label: pick(g, [1, 2, 3, 5, 17]) for label in "ijkb"}
    dots = pick(g, [[], [], [2], [3, 2]])
    terms, operands = [], []
    for _ in range(pick(g, [1, 2, 2, 2, 3, 4])):
        term = "".join(
            g.rng.choice(list(sizes), g.rng.integers(1, 4), replace=g.rng.random() < 0.3)
        )
        leading = [pick(g, [n, n, 1]) for n in dots]
        terms.append("..." * bool(dots) + term)
        operands.append(
            (operand if operands else lambda g, *s: g.random(*s))(
                g, *leading, *map(sizes.get, term)
            )
        )
    used = g.rng.permutation(sorted(set("".join(terms)) - {"."}))
    result = "->" + "..." * bool(dots) + "".join(used[: g.rng.integers(len(used) + 1)])
    return g.Einsum(*operands, equation=",".join(terms) + pick(g, [result, result, ""]))


def recurrence(g):
    op, gates, usual = pick(
        g, [("LSTM", 4, 3), ("LSTM", 4, 3), ("GRU", 3, 2), ("GRU", 3, 2), ("RNN", 1, 1)]
    )
    steps, batch, width, hidden = (
        pick(g, sizes) for sizes in ([1, 2, 5], [1, 3], [1, 7], [1, 5, 16])
    )
    direction = pick(g, ["forward", "reverse", "bidirectional"])
    ways, attributes = 1 + (direction == "bidirectional"), {}
    weights = [g.normal(ways, gates * hidden, n) / n**0.5 for n in (width, hidden)]
    lengths = g.rng.integers(0, steps + 1, batch).astype(np.int32)
    optional = [g.normal(ways, 2 * gates * hidden), lengths, g.normal(ways, batch, hidden)]
    if op == "LSTM":
        optional += [g.normal(ways, batch, hidden), g.normal(ways, 3 * hidden)]
        attributes["input_forget"] = pick(g, [0, 0, 1])
    if op == "GRU":
        attributes["linear_before_reset"] = pick(g, [0, 1])
    if g.rng.random() < 0.3:
        attributes["clip"] = 0.75
    if g.rng.random() < 0.3:
        others = pick(g, [["Relu", "Tanh"], ["tanh", "sigmoid"], ["Softsign", "Softplus"]])
        names = ["HardSigmoid", *others][:usual] if usual > 1 else ["Relu"]
        attributes["activations"] = names * ways
        if usual > 1:
            attributes |= {"activation_alpha": [0.2, 0.3][:ways], "activation_beta": [0.5] * ways}
    return getattr(g, op)(
        g.random(steps, batch, width),
        *(pick(g, [g.input, np.asarray, np.asarray])(w) for w in weights),
        *(pick(g, [g.input, np.asarray, lambda _: ""])(x) for x in optional),
        hidden_size=hidden,
        direction=direction,
        outputs=g.rng.integers(1, 3 + (op == "LSTM")),
        **attributes,
    )


def scatter_elements(g):
    shape = ragged_shape(g, g.rng.integers(1, 5), most=600)
    axis = int(g.rng.integers(-len(shape), len(shape)))
    reduction = pick(g, ["none"] * 3 + ["add", "add", "mul", "max", "min"])
    dtypes = {"none": [np.float16, np.int64, np.bool_], "mul": []}.get(reduction, [np.int64])
    dtype = pick(g, [np.float32, *dtypes])
    part = [pick(g, [n, n, (n + 1) // 2]) for n in shape]
    part[axis] = pick(g, [1, 2, 9])
    indices = pick(g, [g.input, np.asarray])(g.rng.integers(-shape[axis], shape[axis], part))
    data, updates = pick(g, [g.input, np.asarray])(_typed(g, shape, dtype)), _typed(g, part, dtype)
    return g.ScatterElements(data, indices, g.input(updates), axis=axis, reduction=reduction)


def choice(g):
    shape = ragged_shape(g, g.rng.integers(2, 5), most=600)
    axis = int(g.rng.integers(-len(shape), len(shape)))
    x, indices = g.input(_typed(g, shape, np.float32)), g.input(g.rng.integers(-7, 7, shape))
    time_axis = pick(g, [0, 1])
    lengths = g.input(g.rng.integers(1, shape[time_axis] + 1, shape[1 - time_axis]))
    return [
        g.Hardmax(x, axis=axis),
        g.ArgMin(x, axis=axis, select_last_index=1),
        g.OneHot(indices, np.int64(5), pick(g, [np.float32, np.int64])([2, 3]), axis=axis),
        g.ReverseSequence(x, lengths, time_axis=time_axis, batch_axis=1 - time_axis),
    ]


def norm(g):
    x, kernel = g.random(*_numbers(g, 3, 6, 4)), _numbers(g, 2, 3, 2)
    return [
        g.LpNormalization(x, axis=pick(g, [0, 1, -1]), p=pick(g, [1, 2])),
        g.MeanVarianceNormalization(x, axes=pick(g, [[0, 2, 3], [2, 3]])),
        g.LRN(x, size=pick(g, [1, 3, 5]), alpha=0.5),
        g.LpPool(x, kernel_shape=kernel, p=pick(g, [1, 2, 3]), pads=_numbers(g, 0, 1, 4)),
        *g.LayerNormalization(g.random(2, 3, 5), g.normal(3, 5), axis=1, outputs=3),
    ]


def fourier(g):
    parts, length = pick(g, [1, 2]), pick(g, [4, 9, 32])
    onesided = pick(g, [0, 1]) if parts == 1 else 0
    signal, window = g.random(2, 50, parts), pick(g, ["", g.normal(length), g.random(length)])
    x, inverse = g.random(2, 9, 6, parts), pick(g, [0, 1 - onesided])
    given = pick(g, ["", np.int64(length)])
    return [
        g.STFT(signal, np.int64(pick(g, [1, 5])), window, np.int64(length), onesided=onesided),
        g.DFT(x, given, np.int64(pick(g, [1, -2])), onesided=onesided, inverse=inverse),
    ]


def image_form(g):
    rank = pick(g, [2, 2, 3])
    sides, block, strides = (
        _numbers(g, 4, 7, rank),
        _numbers(g, 1, 3, rank),
        _numbers(g, 1, 3, rank),
    )
    pads = _numbers(g, 0, 1, 2 * rank)
    count = math.prod((np.add(sides, pads[:rank]) + pads[rank:] - block) // strides + 1)
    columns = g.random(2, 3 * math.prod(block), count)
    return [
        g.Col2Im(columns, sides, block, strides=strides, pads=pads),
        g.AffineGrid(g.random(2, rank, rank + 1), [2, 1, *sides], align_corners=pick(g, [0, 1])),
        g.CenterCropPad(g.random(*sides), _numbers(g, 2, 9, rank)),
    ]


FAMILIES = [
    choice,
    conv_transpose,
    einsum,
    fourier,
    grid_sample,
    image_form,
    norm,
    product,
    recurrence,
    resize,
    scatter_elements,
    scatter_nd,
    top_k,
    volume,
]


def model(g, *families):
    results = [family(g) for family in families]
    return g.model(*(name for result in results for name in np.ravel(result).tolist()))
