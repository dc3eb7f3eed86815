"""Motifs that move elements about, and that compute with shapes."""

import math

import numpy as np

from .builder import F32, I32, I64, SYMBOLS, Invalid, code_of
from .elementwise import ARITHMETIC, SMOOTH, condition, operand

MOVABLE = (F32, F32, F32, I64)
ENDLESS = 2**63 - 1


def transpose(g, x, perm=None):
    perm = perm or g.mostly(g.sample(range(x.rank), x.rank), list(range(x.rank)), None)
    return g.op("Transpose", x, perm=perm)


def squeeze(g, x):
    ones = [i for i, d in enumerate(x.shape) if d == 1]
    is_static = all(isinstance(d, int) for d in x.shape)
    return g.op("Squeeze", x, axes=None if is_static and g.chance(0.2) else g.axes(x.rank, ones))


def unsqueeze(g, x):
    count = g.randint(1, 2)
    rank = x.rank + count
    return g.op("Unsqueeze", x, axes=[g.axis(rank, a) for a in g.sample(range(rank), count)])


def flatten(g, x):
    return g.op("Flatten", x, axis=g.mostly(g.axis(x.rank), x.rank, None))


def dim_of(g, x, axis):
    """A vector of one size, in one of the ways that exporters get it."""
    kind = g.randrange(4)
    if kind == 0 and g.opset >= 15:
        return g.op("Shape", x, start=g.axis(x.rank, axis), end=axis + 1)
    shape = g.op("Shape", x)
    if kind == 1:
        return g.op("Slice", shape, starts=[axis], ends=[axis + 1], axes=g.maybe([0]))
    if kind == 2:
        return g.op("Gather", shape, g.constant([g.axis(x.rank, axis)]))
    return g.op("Unsqueeze", g.op("Gather", shape, g.constant(axis)), axes=[0])


def size_of(g, dim):
    """A vector that holds the dim, read from any value that has it."""
    if isinstance(dim, int):
        return g.constant([dim])
    source = g.choice([v for v in g.scope.values + g.inputs if dim in v.shape])
    return dim_of(g, source, source.shape.index(dim))


def vector(g, items):
    """A shape, from numbers and vectors."""
    if all(isinstance(item, int) for item in items):
        return g.constant(items)
    parts = [g.constant([item]) if isinstance(item, int) else item for item in items]
    return g.op("Concat", *parts, axis=0)


def regroup(g, shape):
    """The factors of each dim of another shape with as many elements."""
    factors = []
    for dim in shape:
        factors += [2, dim // 2] if dim in (4, 6) and g.chance(0.4) else [dim]
    if g.chance(0.2):
        g.shuffle(factors)
    groups = []
    for factor in factors:
        if groups and g.chance(0.3):
            groups[-1].append(factor)
        else:
            groups.append([factor])
    if g.chance(0.2):
        groups.insert(g.randint(0, len(groups)), [1])
    return groups


def reshape(g, x):
    groups = regroup(g, x.shape)
    allowzero = 1 if g.opset >= 14 and g.chance(0.3) else None
    rest = g.randrange(len(groups)) if groups and g.chance(0.4) else None
    if allowzero and rest is not None:
        # ONNX forbids -1 beside 0 then, so every size must be sure to be positive.
        if not all(d in SYMBOLS or (isinstance(d, int) and d > 0) for d in x.shape):
            raise Invalid
        g.allows_empty = False
    if not allowzero and 0 in x.shape:
        raise Invalid
    items, shape = [], []
    for i, group in enumerate(groups):
        is_static = all(isinstance(d, int) for d in group)
        shape.append(math.prod(group) if is_static else group[0] if len(group) == 1 else None)
        if i == rest:
            items.append(-1)
        elif not allowzero and group == x.shape[i : i + 1] and g.chance(0.3):
            items.append(0)
        elif is_static:
            items.append(shape[-1])
        else:
            items.append(size_of(g, group[0]))
            for factor in group[1:]:
                items[-1] = g.either_way("Mul", items[-1], size_of(g, factor))
    # A size of 0 copies a dim, so the result is not always of the shape that was meant.
    if not allowzero and not all(isinstance(item, int) for item in items):
        shape = [d if isinstance(d, int) else None for d in shape]
    return g.op("Reshape", x, vector(g, items), shape=shape, allowzero=allowzero)


def slice_(g, x):
    axes = g.axes(x.rank)
    starts = [g.choice([0, 0, 0, 1, 2, -1, -2, -9]) for _ in axes]
    ends = [g.choice([ENDLESS, ENDLESS, 2**31 - 1, 1, 2, 3, 6, -1, -2]) for _ in axes]
    steps = [g.choice([1, 1, 1, 2, -1, -2]) for _ in axes] if g.chance(0.4) else None
    for i, step in enumerate(steps or []):
        if step < 0:
            starts[i], ends[i] = g.choice([-1, -1, 2, ENDLESS]), g.choice([-ENDLESS, -9, 0])
    shape = None
    if g.opset >= 10 and not steps and g.chance(0.3):
        source = g.any()
        ends = vector(g, [dim_of(g, source, g.randrange(source.rank)), *ends[1:]])
        shape = [None if i in axes or i - x.rank in axes else d for i, d in enumerate(x.shape)]
    return g.op("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps, shape=shape)


def expand(g, x):
    dims = [g.dim() if d == 1 else g.choice([d, 1]) for d in x.shape]
    dims = [g.choice([1, 2])] * g.chance(0.3) + dims
    dims = [2 if d in SYMBOLS and not any(d in v.shape for v in g.inputs) else d for d in dims]
    wanted = vector(g, [d if isinstance(d, int) else size_of(g, d) for d in dims])
    if g.opset >= 11 and g.chance(0.3):
        # How PyTorch spells an expand, in which -1 keeps a size.
        ones = g.constant([1] * len(dims))
        items = [-1 if d == 1 else d if isinstance(d, int) else size_of(g, d) for d in dims]
        wanted = vector(g, items)
        wanted = g.op("Where", g.op("Equal", wanted, g.op("Neg", ones)), ones, wanted)
    padded = [1] * (len(dims) - x.rank) + x.shape
    return g.op("Expand", x, wanted, shape=[p if d == 1 else d for d, p in zip(dims, padded)])


def tile(g, x):
    return g.op("Tile", x, g.constant([g.mostly(1, 2) for _ in x.shape]))


def pad(g, x, spatial_only=False):
    sizes = g.mostly([0, 0, 1, 2], [0], [0, 1, -1])
    pads = [0 if spatial_only and i % x.rank < 2 else g.choice(sizes) for i in range(2 * x.rank)]
    # Runtimes crop past the end of an axis each in their own way.
    long_axes = [isinstance(d, int) and d > 2 for d in x.shape * 2]
    pads = [p if is_long else abs(p) for p, is_long in zip(pads, long_axes)]
    axes = None
    if g.opset >= 18 and g.chance(0.3):
        axes = g.axes(x.rank, range(2 if spatial_only else 0, x.rank))
        pads = [pads[a % x.rank + side] for side in (0, x.rank) for a in axes]
    mode = g.mostly(None, "constant", "edge", "reflect")
    return g.op("Pad", x, pads=pads, axes=axes, mode=mode, value=g.mostly(None, 0.0, 1.0))


def gather(g, x):
    axis = g.randrange(x.rank)
    size = x.shape[axis] if isinstance(x.shape[axis], int) and x.shape[axis] else 1
    one, some = g.randrange(-size, size), g.choices(range(size), k=2)
    indices = g.choice([one, [one], some, [some], list(range(size)), list(range(size // 2, size))])
    return g.op("Gather", x, g.constant(indices, g.mostly(I64, I32)), axis=g.axis(x.rank, axis))


def concat(g, x):
    axis = g.randrange(x.rank)
    parts = [x]
    for _ in range(g.randint(0, 2)):
        shape = [g.choice([0, 1, 2, None]) if i == axis else d for i, d in enumerate(x.shape)]
        parts.append(g.take(*shape, dtype=x.dtype))
    g.shuffle(parts)
    return g.op("Concat", *parts, axis=g.axis(x.rank, axis))


def cast(g, x):
    return g.op("Cast", x, to=code_of(F32))


def activate(g, x):
    return g.op(g.choice(SMOOTH) if x.dtype == F32 else "Neg", x)


def combine(g, x):
    return g.either_way(g.choice(ARITHMETIC[:3]), x, operand(g, x))


REGROUPINGS = [reshape, reshape, squeeze, unsqueeze, unsqueeze, flatten]
STEPS = [
    *REGROUPINGS,
    transpose,
    slice_,
    expand,
    tile,
    pad,
    gather,
    concat,
    cast,
    activate,
    combine,
]


def chain(g):
    """A few steps, often of one kind."""
    x = g.any(1, MOVABLE)
    for step in g.choices(g.choice([STEPS, REGROUPINGS, [g.choice(STEPS)]]), k=g.randint(1, 4)):
        if not 0 < x.rank <= 5:
            return
        x = step(g, x)


def along_an_axis(g, x):
    op = g.choice(["Softmax", "LogSoftmax", "ReduceMax", "ReduceMean", "ReduceSum", "Sigmoid"])
    if op == "Sigmoid":
        return g.either_way("Mul", x, g.op(op, x))
    if op.startswith("Reduce"):
        return g.op(op, x, axes=g.axes(x.rank), keepdims=g.mostly(0, 1))
    return g.op(op, x, axis=g.axis(x.rank))


def join(g, x, y):
    # ONNX Runtime lets an empty part of a Concat have any shape, and leaves its share unwritten.
    op = g.choice([*ARITHMETIC, *["Concat"] * (x.shape == y.shape)])
    return g.op(op, x, y, axis=g.axis(x.rank) if op == "Concat" else None)


def expanded(g):
    x = g.any()
    y = expand(g, g.take(*[g.choice([d, 1]) for d in x.shape]))
    kind = g.randrange(3)
    if kind == 0:
        g.choice([activate, cast, combine, expand])(g, y)
    elif kind == 1:
        g.either_way(g.choice(ARITHMETIC), y, x)
    else:
        test = condition(g, [g.choice([d, 1]) for d in x.shape])
        g.op("Where", expand(g, test) if g.chance(0.5) else test, *g.sample([x, y], 2))


def there_and_back(g):
    x = g.any(2)
    perm = g.sample(range(x.rank), x.rank)
    y = transpose(g, x, perm)
    steps = [activate, combine, None, None, slice_, pad, concat, along_an_axis, along_an_axis]
    for step in g.choices(steps, k=g.randint(0, 2)):
        if not y.rank:
            return
        other = None if step else transpose(g, g.take(*x.shape), g.mostly(perm, None))
        y = step(g, y) if step else join(g, y, other)
    transpose(g, y, g.mostly(np.argsort(perm).tolist(), None) if y.rank == x.rank else None)


def ones_in_and_out(g):
    x = g.any(0)
    axes = g.axes(x.rank + 1)[:1]
    y = g.op("Unsqueeze", x, axes=axes)
    y = g.choice([activate, combine])(g, y) if g.chance(0.4) else y
    g.op("Squeeze", y, axes=axes)


def parts(g):
    """Cuts a value up, and may join the parts again."""
    x = g.any()
    axis = g.randrange(x.rank)
    size = x.shape[axis]
    if not isinstance(size, int) or size < 2:
        x, axis, size = g.take(None, 6), 1, 6
    cuts = [0, *sorted(g.sample(range(1, size), g.randint(0, min(2, size - 1)))), size]
    sizes, spelled = np.diff(cuts).tolist(), g.axis(x.rank, axis)
    kind = g.randrange(4)
    if kind == 0:
        pieces = g.ops("Split", [x], len(sizes), axis=spelled, split=sizes)
    elif kind == 1:
        bounds = zip(cuts, [*cuts[1:-1], g.choice([size, ENDLESS, size - 1])])
        pieces = [g.op("Slice", x, starts=[a], ends=[b], axes=[spelled]) for a, b in bounds]
    elif kind == 2:
        picked = [g.op("Gather", x, g.constant(i), axis=spelled) for i in range(min(size, 3))]
        pieces = [g.op("Unsqueeze", piece, axes=[axis]) for piece in picked]
    else:
        pieces = through_sequence(g, x, axis, sizes)
    if g.chance(0.6):
        joined = g.op("Concat", *g.mostly(pieces, pieces[::-1]), axis=axis)
        g.choice([slice_, gather, activate])(g, joined)


def joined_and_cut(g):
    sizes = [g.randint(1, 3) for _ in range(g.randint(2, 3))]
    other = g.dim()
    y = g.op("Concat", *[g.take(other, size) for size in sizes], axis=g.axis(2, 1))
    sizes = g.mostly(sizes, sizes[::-1])
    if g.chance(0.5):
        g.ops("Split", [y], len(sizes), axis=1, split=sizes)
    else:
        g.op("Slice", y, starts=[sizes[0]], ends=[sizes[0] + sizes[1]], axes=[g.axis(2, 1)])


def cut_twice(g):
    y = g.take(None, g.mostly(6, None))
    for _ in range(2):
        bounds = {"starts": [g.choice([0, 1, 2, -3, -9])], "ends": [g.choice([ENDLESS, 4, 2, -1])]}
        y = g.op("Slice", y, axes=[g.axis(2, 1)], steps=g.mostly(None, [2]), **bounds)


def all_rows(g):
    x = g.any()
    size = g.op("Gather", g.op("Shape", x), g.constant(g.mostly(0, x.rank - 1)))
    g.op("Gather", x, g.op("Range", g.constant(g.mostly(0, 1)), size, g.constant(1)))


def through_sequence(g, x, axis, sizes):
    split = g.choice([sizes, sizes[0], None])
    sizes = sizes if split is sizes else np.diff([*range(0, sum(sizes), split or 1), sum(sizes)])
    node, _ = g.node("SplitToSequence", [x, split and g.constant(split)], 1, axis=axis)
    pieces = []
    for i, size in enumerate(sizes):
        position = g.constant(g.choice([i, i - len(sizes)]))
        name = g.append("SequenceAt", node.output[0], position.name)
        pieces.append(g.declare(name, x.dtype, [*x.shape[:axis], int(size), *x.shape[axis + 1 :]]))
    if g.chance(0.3):
        g.declare(g.append("ConcatFromSequence", node.output[0], axis=axis), x.dtype, x.shape)
    return pieces


def sequences(g):
    x = g.any()
    node, _ = g.node("SequenceConstruct", [x, g.take(*x.shape)], 1)
    sequence = node.output[0]
    if g.chance(0.3):
        sequence = g.append("SequenceInsert", g.append("SequenceEmpty"), x.name)
    g.declare(g.append("SequenceAt", sequence, g.constant(g.choice([0, -1])).name), F32, x.shape)
    for _ in range(g.randint(0, 2)):
        position = [g.constant(g.choice([0, 1, -1])).name] * g.chance(0.5)
        sequence = g.append("SequenceInsert", sequence, g.take(*x.shape).name, *position)
        if g.chance(0.3):
            sequence = g.append("SequenceErase", sequence, *position)
    g.declare(g.append("SequenceLength", sequence), I64, [])
    stacks = g.randrange(2)
    joined = g.append("ConcatFromSequence", sequence, axis=0, new_axis=stacks)
    g.declare(joined, x.dtype, [None, *x.shape[1 - stacks :]])


def arithmetic_on_sizes(g):
    x = g.any()
    a = dim_of(g, x, g.randrange(x.rank))
    for op in g.choices(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Abs", "Neg"], k=3):
        if op in ("Abs", "Neg"):
            a = g.op(op, a)
        elif op in ("Div", "Mod"):
            a = g.op(op, a, g.constant([g.choice([1, 2, 3, -2])]))
        elif op[0] != "M" or op == "Mul" or g.opset >= 12:
            b = g.choice([dim_of(g, x, g.randrange(x.rank)), g.constant([g.randint(-2, 4)])])
            a = g.either_way(op, a, b)
    kind = g.randrange(4) if g.opset >= 11 else None
    if kind == 0:
        test = g.either_way(
            g.choice(["Equal", "Less", "Greater"]), a, g.constant([g.randint(-1, 2)])
        )
        g.op("Where", test, a, g.constant([7]))
    elif kind == 1:
        bounds = g.sample([g.op("Squeeze", a, axes=[0]), g.constant(g.randint(0, 2))], 2)
        g.op("Shape", g.op("Range", *bounds, g.constant(g.choice([1, 2, -1]))))
    elif kind == 2:
        bounds = g.sample([a, g.constant([g.choice([0, 1, ENDLESS])])], 2)
        shape = [None, *x.shape[1:]]
        g.op("Shape", g.op("Slice", x, starts=bounds[0], ends=bounds[1], shape=shape))


def sizes_in_other_types(g):
    x = g.any()
    dtype = g.choice([F32, F32, I32])
    a = g.op("Cast", g.choice([g.op("Shape", x), dim_of(g, x, 0)]), to=code_of(dtype))
    for op in g.choices(["Add", "Sub", "Mul", "Div", "Floor", "Ceil"], k=g.randint(0, 3)):
        if op in ("Floor", "Ceil"):
            a = g.op(op, a)
        else:
            a = g.op(op, a, g.scalar(g.choice([1, 2, 3, 7, 1.5, -2]), a))
    g.op("Cast", a, to=code_of(I64))
    if a.shape == [1]:
        limit = g.op("Squeeze", a, axes=[0])
        step = g.constant(g.mostly(1, 2, -1), dtype)
        g.op("Shape", g.op("Range", g.constant(0, dtype), limit, step))


def filled(g):
    x = g.any()
    shape = g.op("Shape", x)
    kind = g.randrange(4)
    if kind == 0:
        g.op("Size", x)
        g.op("ReduceProd", shape, keepdims=g.maybe(0))
    elif kind == 1:
        g.op("Reshape", activate(g, flatten(g, x)), shape, shape=[None] * x.rank)
    else:
        number = g.constant([g.choice([0, 1, 2])], F32)
        if kind == 2:
            y = g.op("Expand", number, shape, shape=x.shape)
        else:
            y = g.op("ConstantOfShape", shape, value=g.maybe(number.tensor), shape=x.shape)
        if g.chance(0.3):
            g.op("Cast", y, to=code_of(I64))
        g.either_way(g.choice(ARITHMETIC), y, g.choice([x, operand(g, x), g.weights()]))


def scatter(g):
    x = g.take(int, None)
    rows = g.mostly(list(range(x.shape[0])), list(range(x.shape[0]))[::-1], [0])
    updates = g.take(len(rows), x.shape[1])
    reduction = g.mostly(None, "add", "mul")
    g.op("ScatterND", x, g.constant([[row] for row in rows]), updates, reduction=reduction)


def scatter_elements(g):
    x = g.take(None, 3)
    indices = g.constant([g.sample(range(3), 2)])
    op = "Scatter" if g.opset < 11 else "ScatterElements"
    g.op(op, x, indices, g.take(1, 2), axis=g.axis(2, 1))


MOTIFS = [
    *[chain] * 10,
    *[there_and_back, parts, arithmetic_on_sizes, expanded] * 3,
    *[ones_in_and_out, filled, filled, sequences, scatter, scatter_elements],
    *[joined_and_cut, cut_twice, all_rows, sizes_in_other_types, sizes_in_other_types],
]
