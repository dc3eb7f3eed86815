"""Operators with many forms lower in all of them, and agree with ONNX Runtime."""

import numpy as np
import pytest

import operator_cases
from lowered import CHIPS, Graph, Lowered


@pytest.mark.parametrize("family", operator_cases.FAMILIES, ids=lambda family: family.__name__)
def test_random_forms(tmp_path, family):
    for seed in range(20):
        g = Graph(opset=22, seed=seed)
        model = operator_cases.model(g, family)
        Lowered(tmp_path, model, chip=CHIPS[seed % 3]).assert_right(g.feed)


def test_one_of_each_in_the_wheel(tmp_path):
    g = Graph(opset=22)
    model = operator_cases.model(g, *operator_cases.FAMILIES)
    Lowered(tmp_path, model).assert_right(g.feed, wheel=True)


def test_kinds_of_kernel_that_the_wheel_would_fail_on(tmp_path):
    g = Graph()
    ragged = g.Add(g.random(4097, 1), g.random(1, 17))
    by_head = g.Reshape(g.Exp(g.random(4, 30)), [1, 4, 5, 6])
    outputs = [
        g.CumSum(g.random(3, 2049), np.int64(1)),
        g.Transpose(ragged),
        g.ReduceSum(ragged, [0]),
        g.Where(g.input(g.normal(2, 10) > 0), np.float16(0), np.float16(-65504)),
        g.MaxPool(g.random(1, 65, 4, 4), kernel_shape=[3, 3], pads=[1] * 4),
        g.MatMul(by_head, g.random(1, 4, 6, 3)),
        *g.TopK(g.input(-np.abs(g.normal(1, 9001)).round(2)), [21], outputs=2),
    ]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed, wheel=True)


@pytest.mark.parametrize("opset", [9, 10])
def test_the_first_versions_of_resize(tmp_path, opset):
    g = Graph(opset=opset)
    x, op = g.random(1, 2, 5, 7), g.Upsample if opset == 9 else g.Resize
    scales = np.float32([1, 1, 1.5, 2.25 if opset == 9 else 0.6])
    model = g.model(op(x, scales, mode="nearest"), op(x, scales, mode="linear"))
    Lowered(tmp_path, model).assert_right(g.feed)


def test_half_precision(tmp_path):
    g = Graph(opset=22)
    x, w = g.random(2, 3, 4, 5, dtype=np.float16), g.normal(3, 2, 3, 3, dtype=np.float16)
    outputs = [
        g.ConvTranspose(x, w, strides=[2, 2]),
        g.Resize(x, "", "", [2, 3, 7, 8], mode="linear"),
        g.GridSample(x, g.random(2, 3, 3, 2, dtype=np.float16)),
        g.ReduceProd(x, [2]),
        g.Einsum(x, w, equation="abcd,beff->ade"),
        g.Conv(g.Unsqueeze(x, [1]), w[:, None], pads=[1] * 6),
    ]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed)


def test_the_weights_do_not_grow_with_an_images_area(tmp_path):
    g = Graph()
    y = g.ConvTranspose(g.random(1, 3, 600, 500), g.normal(3, 4, 4, 4), strides=[2, 2])
    y = g.Resize(y, "", np.float32([1, 1, 1.3, 0.7]), mode="linear")
    lowered = Lowered(tmp_path, g.model(g.GridSample(y, g.random(1, 700, 700, 2))))
    lowered.check_shapes()
    assert (lowered.folder / "weights.safetensors").stat().st_size < 200_000
