"""Whole models. With RULEC_SIMULATE=all, every one of them runs in the wheel."""

import os

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, numpy_helper

import harness
import judge
from lowered import CHIPS, Graph, Lowered, model_feed

SIMULATES_ALL = os.environ.get("RULEC_SIMULATE") == "all"
ALWAYS_SIMULATED = ["llama.dynamo", "vit.script"]
slow = pytest.mark.skipif(not SIMULATES_ALL, reason="takes minutes; set RULEC_SIMULATE=all")


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("path", harness.exported())
def test_model(tmp_path, path, chip):
    feed, dims = model_feed(path, batch=2, length=7)
    wheel = chip == "atlas_a2" and (SIMULATES_ALL or path.stem in ALWAYS_SIMULATED)
    lowered = Lowered(tmp_path, path, *dims, chip=chip).assert_right(feed, wheel)
    assert not lowered.manifest["host"]


@pytest.mark.parametrize("length", [37, pytest.param(128, marks=slow)])
def test_minilm(tmp_path, hub_model, length):
    path = hub_model("minilm")
    feed, dims = model_feed(path, batch=1, length=length)
    lowered = Lowered(tmp_path, path, *dims).assert_right(feed, wheel=True)
    assert len(lowered.manifest["kernels"]) == 3
    assert lowered.time <= 780


def test_quantized_minilm(tmp_path, hub_model):
    path = hub_model("minilm_quantized")
    feed, dims = model_feed(path, batch=1, length=16)
    lowered = Lowered(tmp_path, path, *dims)
    assert (lowered.folder / "weights.safetensors").stat().st_size < path.stat().st_size
    errors = []
    for seed in range(3):
        feed["input_ids"] = np.random.default_rng(seed).integers(1000, 20000, (1, 16))
        want, got = lowered.expected(feed)[0], lowered.by_manual(feed)[0]
        errors.append(np.linalg.norm(got - want) / np.linalg.norm(want))
    # One code that rounds the other way moves the result by percents, in any runtime.
    assert np.median(errors) < 0.02


@pytest.mark.parametrize("path", harness.exported("llama80"))
def test_eighty_layers_share_a_kernel_and_their_buffers(tmp_path, path):
    feed, dims = model_feed(path, batch=1, length=5)
    lowered = Lowered(tmp_path, path, *dims).assert_right(feed)
    assert len(lowered.manifest["kernels"]) <= 5
    assert len(lowered.manifest["launches"]) >= 80
    # Layers pass on the residual and its normalization, each in two buffers by turns.
    assert (lowered.folder / "model.py").read_text().count("device.empty(") <= 7


def block(g, x):
    """A small transformer layer's worth of operators."""
    normal = g.LayerNormalization(x, g.normal(24), g.normal(24))
    weights = g.Softmax(g.MatMul(normal, g.Transpose(normal, perm=[0, 2, 1])))
    hidden = g.Gelu(g.Add(g.MatMul(g.MatMul(weights, normal), g.normal(24, 40) / 8), g.normal(40)))
    return g.Add(x, g.MatMul(hidden, g.normal(40, 24) / 8))


def test_layers_that_differ_in_a_number_do_not_share_a_kernel(tmp_path):
    g = Graph()
    x = g.random(2, 5, 24)
    for scale in [0.5, 0.5, 0.25, 0.5]:
        x = g.Max(block(g, x), scale)
    lowered = Lowered(tmp_path, g.model(x)).assert_right(g.feed)
    assert [len(lowered.manifest[part]) for part in ("kernels", "launches")] == [2, 4]


def retyped(model, dtype):
    """The same f32 model in another float type."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    numpy_dtype = onnx.helper.tensor_dtype_to_np_dtype(dtype)
    for tensor in copy.graph.initializer:
        array = numpy_helper.to_array(tensor).astype(numpy_dtype)
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    for port in [*copy.graph.input, *copy.graph.output]:
        port.type.tensor_type.elem_type = dtype
    del copy.graph.value_info[:]
    return copy


@pytest.mark.parametrize(
    ("dtype", "name"), [(TensorProto.FLOAT16, "FP16"), (TensorProto.BFLOAT16, "BF16")]
)
def test_half_precision_models_lower_as_they_are(tmp_path, dtype, name):
    g = Graph()
    model = g.model(block(g, g.random(2, 5, 24)))
    (want,) = judge.session(model).run(None, g.feed)
    lowered = Lowered(tmp_path, retyped(model, dtype))
    assert (
        f"DT_{name}" in lowered.kernels and "Tensor([10, 24], pypto.DT_FP32" not in lowered.kernels
    )
    lowered.check_shapes()
    feed = {key: x.astype(np.float16) if name == "FP16" else x for key, x in g.feed.items()}
    (got,) = lowered.by_wheel(feed)
    epsilon = torch.finfo(torch.float16 if name == "FP16" else torch.bfloat16).eps
    np.testing.assert_allclose(got, want, rtol=0, atol=4 * epsilon * np.abs(want).max())


def test_precision_fp16_rounds_only_the_operands_of_matmuls(tmp_path):
    g = Graph()
    x, w = g.random(9, 300), g.normal(300, 20)
    lowered = Lowered(tmp_path, g.model(g.Relu(g.MatMul(x, w))), "--precision", "fp16")
    left, right = (a.astype(np.float16).astype(np.float32) for a in (g.feed[x], w))
    lowered.assert_right(g.feed, expected=[np.maximum(left @ right, 0)])
    assert "pypto.Tensor([300, 20], pypto.DT_FP16)" in lowered.kernels


def test_attention_and_rotary_embedding(tmp_path):
    g = Graph(opset=23)
    positions = g.input(np.array([[0, 1, 2, 3, 4], [2, 3, 4, 5, 6]]))
    cosines, sines = g.normal(7, 4), g.normal(7, 4)
    q = g.RotaryEmbedding(g.random(2, 4, 5, 8), cosines, sines, positions)
    k = g.RotaryEmbedding(g.random(2, 2, 5, 8), cosines, sines, positions, interleaved=1)
    mask = g.input((g.normal(2, 1, 5, 5) > 0) | np.eye(5, dtype=bool))
    y = g.Attention(q, k, g.random(2, 2, 5, 8), mask, is_causal=1)
    Lowered(tmp_path, g.model(g.RMSNormalization(y, g.normal(8)))).assert_right(g.feed)


def test_a_vocabulary_wider_than_a_row_is_split(tmp_path):
    g = Graph()
    Lowered(tmp_path, g.model(g.MatMul(g.random(3, 4), g.normal(4, 70001)))).assert_right(g.feed)


def weight_bytes(lowered):
    return (lowered.folder / "weights.safetensors").stat().st_size


def test_a_large_image_needs_no_table_of_windows(tmp_path):
    g = Graph()
    y = g.Conv(g.random(2, 2, 301, 420), g.normal(3, 2, 3, 3), pads=[1, 0, 2, 1], strides=[1, 2])
    y = g.MaxPool(y, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    assert weight_bytes(Lowered(tmp_path, g.model(y)).assert_right(g.feed)) < 100_000


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    "attributes",
    [{}, {"pads": [3, 1, 0, 2], "strides": [3, 2]}, {"dilations": [2, 3], "pads": [2, 3, 2, 3]}],
)
def test_an_image_of_few_channels_is_gathered_by_rows(tmp_path, attributes, dtype):
    g = Graph()
    weights = g.normal(5, 3, 4, 3, dtype=dtype), g.normal(5, dtype=dtype)
    y = g.Conv(g.random(2, 3, 9, 70, dtype=dtype), *weights, **attributes)
    lowered = Lowered(tmp_path, g.model(y))
    lowered.assert_right(g.feed, wheel="strides" in attributes and dtype == np.float32)
    steps = [step for kernel in lowered.manifest["kernels"] for step in kernel["steps"]]
    widths = [step["cuts"][1] for step in steps if step["primitive"] == "Take"]
    assert len(widths) == 2 and min(widths) >= 32


@pytest.mark.parametrize("mask_shape", [None, (4200, 20)])
def test_long_causal_attention_stores_no_mask(tmp_path, mask_shape):
    g = Graph(opset=23)
    mask = [g.random(*mask_shape)] if mask_shape else []
    q, k, v = g.random(1, 2, 4200, 8), g.random(1, 1, 20, 8), g.random(1, 1, 20, 8)
    model = g.model(g.Attention(q, k, v, *mask, is_causal=1))
    lowered = Lowered(tmp_path, model).assert_right(g.feed)
    assert weight_bytes(lowered) < 30_000


def test_a_split_into_many_parts(tmp_path):
    g = Graph()
    lengths = [1 + i % 3 for i in range(300)]
    parts = g.Split(g.random(2, sum(lengths), 8), lengths, axis=1, outputs=len(lengths))
    Lowered(tmp_path, g.model(*parts)).assert_right(g.feed)
