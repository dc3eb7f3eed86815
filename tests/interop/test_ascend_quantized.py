"""Quantized operators on Ascend, against ONNX Runtime."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from lowered import Graph, Lowered

I4, U4 = ml_dtypes.int4, ml_dtypes.uint4
BYTES = [np.uint8, np.int8]
ALL_CODES = [*BYTES, np.uint16, np.int16, U4, I4]


def codes(g, dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return g.rng.integers(limits.min, limits.max + 1, shape).astype(dtype)


def weights(g, dtype, *shape):
    """Signed ones stay small, since kernels without VNNI saturate on their products."""
    return codes(g, dtype, *shape) // np.array(2 if dtype == np.int8 else 1, dtype)


def scales(g, *shape, dtype=np.float32):
    """Powers of two, so that no rounding can move a code by a step."""
    return np.asarray(2.0 ** g.rng.integers(-6, -3, shape), dtype)


def check(scratch, g, *outputs, options=(), wheel=False):
    return Lowered(scratch, g.model(*outputs), *options).assert_right(g.feed, wheel)


def stored_bytes(lowered):
    stored = safetensors.numpy.load_file(lowered.folder / "weights.safetensors")
    return sum(array.nbytes for array in stored.values())


def kinds_of_sums(lowered):
    return re.findall(r"pypto\.matmul\(.*?pypto\.DT_(\w+)", lowered.kernels)


def granularities(shape):
    """The shape of the scales, and the attributes."""
    yield (), {}
    for axis, length in enumerate(shape):
        yield (length,), {"axis": axis}
        for block in (2, 4):
            blocks = (*shape[:axis], -(-length // block), *shape[axis + 1 :])
            yield blocks, {"axis": axis - len(shape), "block_size": block}


@pytest.mark.parametrize("dtype", ALL_CODES)
def test_activations_are_quantized_and_dequantized(dtype, tmp_path):
    g, outputs = Graph(21), []
    x = g.input(g.normal(3, 6, 4) * 2)
    for shape, attributes in granularities((3, 6, 4)):
        operands = scales(g, *shape), codes(g, dtype, *shape)
        q = g.QuantizeLinear(x, *operands, **attributes)
        outputs.append(g.DequantizeLinear(q, *operands, **attributes))
        outputs += [q] if dtype in [*BYTES, np.int16] else []
    check(tmp_path, g, *outputs)


@pytest.mark.parametrize("dtype", ALL_CODES)
@pytest.mark.parametrize("floats", [np.float32, np.float16])
def test_weights_are_dequantized_in_any_layout(dtype, floats, tmp_path):
    g, outputs = Graph(21), []
    for shape in [(8, 6), (5, 7), (3, 2, 5, 1, 2)]:
        for i, (each, attributes) in enumerate(granularities(shape)):
            zero = [codes(g, dtype, *each)] if i % 3 else []
            operands = codes(g, dtype, *shape), scales(g, *each, dtype=floats), *zero
            w = g.DequantizeLinear(*operands, **attributes)
            outputs.append(g.Add(w, g.random(1, dtype=floats)))
    check(tmp_path, g, *outputs)


@pytest.mark.parametrize("dtype", ALL_CODES)
@pytest.mark.parametrize("reader", ["MatMul", "Gather", "Conv", "wide"])
def test_weights_keep_their_size(dtype, reader, tmp_path):
    g = Graph(21)
    shape = {"Conv": (64, 64, 1, 1), "wide": (64, 8200)}.get(reader, (64, 64))
    each, w = (64, shape[1] // 32 + (reader == "wide"), *shape[2:]), codes(g, dtype, *shape)
    s = scales(g, *each)
    y = g.DequantizeLinear(w, s, codes(g, dtype, *each), block_size=32)
    if reader == "Gather":
        y = g.Gather(y, g.input(np.int64([[3, -1], [0, 7]])))
    else:
        y = g.Conv(g.random(1, 64, 2, 2), y) if reader == "Conv" else g.MatMul(g.random(3, 64), y)
    packed = (w.size + s.size) * ml_dtypes.iinfo(dtype).bits // 8
    assert stored_bytes(check(tmp_path, g, y)) < 1.15 * (packed + s.nbytes)


@pytest.mark.parametrize("dtype", BYTES)
def test_a_table_of_codes_is_gathered_before_it_is_dequantized(dtype, tmp_path):
    g = Graph(13)
    table, ids = codes(g, dtype, 64, 32), g.input(np.int64([[3, -1], [0, 7]]))
    outputs = [g.DequantizeLinear(g.Gather(table, ids), scales(g), codes(g, dtype))]
    for axis, length in enumerate(table.shape):
        operands = table, scales(g, length), codes(g, dtype, length)
        outputs.append(g.Gather(g.DequantizeLinear(*operands, axis=axis), ids))
    assert stored_bytes(check(tmp_path, g, *outputs)) < 2 * table.size


@pytest.mark.parametrize("dtype", [*BYTES, np.uint16])
def test_codes_are_moved_between_their_quantizers(dtype, tmp_path):
    g = Graph(21)
    operands = scales(g), codes(g, dtype)
    q = g.QuantizeLinear(g.random(1, 4, 4, 6), *operands)
    moved = [
        g.Transpose(q),
        g.Reshape(q, np.int64([2, -1])),
        g.Slice(q, *np.int64([[1], [9], [3], [2]])),
        g.Gather(q, np.int64([3, 0]), axis=1),
        g.Concat(q, codes(g, dtype, 1, 1, 4, 6), axis=1),
        *g.Split(q, axis=3, num_outputs=2, outputs=2),
    ]
    if dtype in BYTES:
        moved += [
            g.MaxPool(q, kernel_shape=[2, 2], pads=[1, 0, 0, 1]),
            g.Pad(q, np.int64([0, 0, 1, 0, 0, 0, 0, 2]), operands[1]),
            g.Clip(q, dtype(3), dtype(100)),
        ]
    check(tmp_path, g, *(g.DequantizeLinear(each, *operands) for each in moved))


@pytest.mark.parametrize("fill", [None, 0.0, -1.5, 2.0])
def test_dynamic_quantization(fill, tmp_path):
    g = Graph(11)
    x = g.random(2, 3, 20) if fill is None else g.input(np.full(5, fill, "f"))
    check(tmp_path, g, *g.DynamicQuantizeLinear(x, outputs=3))


def operand(g, array, is_constant):
    return np.asarray(array) if is_constant else g.input(array)


@pytest.mark.parametrize(("left", "right"), [(BYTES[0], BYTES[0]), BYTES, (BYTES[1], BYTES[1])])
@pytest.mark.parametrize("is_constant", [True, False])
def test_integer_matmuls_are_exact(left, right, is_constant, tmp_path):
    g, outputs = Graph(21), []
    for a_shape, b_shape in [
        [(5, 40), (40, 7)],
        [(2, 3, 9), (9, 4)],
        [(9,), (9, 4)],
        [(2, 9), (9,)],
        [(2, 1, 3, 9), (4, 9, 2)],
        [(2, 1, 2, 3, 9), (2, 1, 9, 2)],
        [(1, 3000), (3000, 2)],  # its sums pass 2^24
    ]:
        a, za = g.input(codes(g, left, *a_shape)), g.input(codes(g, left))
        b, zb = (operand(g, weights(g, right, *shape), is_constant) for shape in [b_shape, ()])
        outputs += [g.MatMulInteger(a, b), g.MatMulInteger(a, b, za, zb)]
        if len(b_shape) == 2:
            outputs.append(g.MatMulInteger(a, b, za, weights(g, right, b_shape[1])))
    assert set(kinds_of_sums(check(tmp_path, g, *outputs))) == {"INT32"}


WINDOWS = [
    ((2, 4, 7, 6), (6, 4, 3, 2), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
    ((1, 4, 5, 5), (3, 4, 1, 1), {}),
    ((1, 4, 9), (6, 2, 3), {"group": 2, "dilations": [2], "pads": [2, 2]}),
    ((1, 4, 5, 5), (4, 1, 3, 3), {"group": 4, "auto_pad": "SAME_UPPER"}),
    ((1, 2, 5, 5), (4, 1, 2, 2), {"group": 2, "auto_pad": "SAME_LOWER"}),
    ((1, 2, 4, 3, 3), (3, 2, 3, 2, 2), {"pads": [1, 0, 1, 1, 1, 0], "strides": [2, 1, 1]}),
]


@pytest.mark.parametrize(("left", "right"), [(BYTES[0], BYTES[0]), BYTES, (BYTES[1], BYTES[1])])
def test_integer_convolutions_and_qlinear_products(left, right, tmp_path):
    g, outputs = Graph(21), []
    result = np.float32(0.25), codes(g, left)
    for (x_shape, w_shape, attributes), is_constant in itertools.product(WINDOWS, [True, False]):
        x, zx = g.input(codes(g, left, *x_shape)), operand(g, codes(g, left), is_constant)
        w, zw = weights(g, right, *w_shape), weights(g, right)
        outputs.append(g.ConvInteger(x, w, *([zx, zw] if is_constant else [zx]), **attributes))
        more = [g.rng.integers(-999, 999, len(w), "i")] if is_constant else []
        filters = w, scales(g, *w_shape[:is_constant]), zw
        outputs.append(g.QLinearConv(x, scales(g), zx, *filters, *result, *more, **attributes))
    a = g.input(codes(g, left, 2, 3, 9)), scales(g), codes(g, left)
    for each in [(), (4,)]:
        b = weights(g, right, 9, 4), scales(g, *each), weights(g, right, *each)
        outputs.append(g.QLinearMatMul(*a, *b, *result))
    check(tmp_path, g, *outputs)


def fake_quantized(g, x, dtype):
    operands = scales(g), codes(g, dtype) // dtype(2)
    return g.DequantizeLinear(g.QuantizeLinear(x, *operands), *operands)


def dequantized(g, dtype, shape, axis):
    each = scales(g, shape[axis]), codes(g, dtype, shape[axis])
    return g.DequantizeLinear(codes(g, dtype, *shape), *each, axis=axis)


@pytest.mark.parametrize(("left", "right"), list(itertools.product(BYTES, BYTES)))
def test_products_of_dequantized_tensors_are_of_integers(left, right, tmp_path):
    g = Graph(13)
    x, batch = fake_quantized(g, g.random(5, 8), left), fake_quantized(g, g.random(2, 8, 3), right)
    outputs = [
        g.MatMul(x, dequantized(g, right, (8, 6), 1)),
        g.MatMul(x, batch),
        g.Gemm(x, dequantized(g, right, (6, 8), 0), g.normal(6), transB=1, alpha=0.5, beta=2.0),
        g.Gemm(x, dequantized(g, right, (5, 6), 1), transA=1),
    ]
    for x_shape, w_shape, attributes in WINDOWS[:3]:
        image = fake_quantized(g, g.random(*x_shape), left)
        bias = g.DequantizeLinear(
            g.rng.integers(-(2**26), 2**26, w_shape[0], "i"), np.float32(1e-8)
        )
        outputs.append(g.Conv(image, dequantized(g, right, w_shape, 0), bias, **attributes))
    assert kinds_of_sums(check(tmp_path, g, *outputs)) == ["INT32"] * len(outputs)


def test_a_shape_may_follow_from_a_quantized_number(tmp_path):
    g = Graph(13)
    step = g.Cast(g.DequantizeLinear(np.int8(4), 0.5), to=7)
    check(tmp_path, g, g.Gather(g.random(6, 2), g.Range(np.int64(0), np.int64(6), step)))


def test_a_row_that_is_masked_throughout_is_quantized_to_numbers(tmp_path):
    g = Graph(13)
    shares = g.Softmax(g.input(np.float32([[0, 0, -np.inf, 0], [-np.inf] * 4])))
    check(tmp_path, g, g.DequantizeLinear(g.QuantizeLinear(shares, 1 / 256), 1 / 256))


def with_free_sizes(model, names):
    for port in [*model.graph.input, *model.graph.output]:
        for dim in port.type.tensor_type.shape.dim:
            if port in model.graph.output:
                dim.Clear()
            elif dim.dim_value in names:
                dim.dim_param = names[dim.dim_value]
    del model.graph.value_info[:]
    return model


def test_padding_reaches_no_range_and_no_sum(tmp_path):
    g = Graph(21)
    # Exp makes the padding 1, and the Mul takes that beyond every true element.
    x = g.Mul(g.Exp(g.Neg(g.Abs(g.input(g.normal(1, 2, 5, 7) + 9)))), 100.0)
    q, scale, zero = g.DynamicQuantizeLinear(g.Sub(x, 0.01), outputs=3)
    w, pads = weights(g, np.int8, 3, 2, 3, 3), [1] * 4
    turned = g.Transpose(q, perm=[0, 1, 3, 2])
    one, result = np.float32(1 / 64), (np.float32(0.125), np.uint8(100))
    outputs = [
        scale,
        g.ConvInteger(q, w, zero, pads=pads),
        g.QLinearConv(q, one, zero, w, one, np.int8(0), *result, pads=pads),
        g.MatMulInteger(q, turned, zero, np.uint8(9)),
        g.MatMulInteger(q, turned),
        g.QLinearMatMul(q, one, zero, turned, one, zero, *result),
    ]
    model = with_free_sizes(g.model(*outputs), {5: "H", 7: "W"})
    lowered = Lowered(tmp_path, model, "--dim", "H=1..6", "--dim", "W=1..9")
    lowered.assert_right(g.feed).assert_right({"x0": g.feed["x0"][..., :2, :3]})


def test_the_wheel_multiplies_bytes_and_unpacks_halves(tmp_path):
    g = Graph(21)
    q, _, zero = g.DynamicQuantizeLinear(g.random(5, 40), outputs=3)
    sums = g.MatMulInteger(q, codes(g, np.uint8, 40, 24), zero, codes(g, np.uint8, 24))
    operands = codes(g, U4, 40, 24), scales(g, 3, 24), codes(g, U4, 3, 24)
    y = g.MatMul("x0", g.DequantizeLinear(*operands, axis=0, block_size=16))
    check(tmp_path, g, q, sums, y, wheel=True)
