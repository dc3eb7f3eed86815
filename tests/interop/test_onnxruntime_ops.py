"""The meanings in rules/onnxruntime/ops, against ONNX Runtime's kernels."""

import itertools
import math
import re

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

import facts
import harness
import judge

RANDOM = np.random.default_rng(0)
SCHEMAS = {
    schema.name: schema
    for schema in get_all_operator_schema()
    if schema.domain == "com.microsoft" or schema.name == "SimplifiedLayerNormalization"
}
# An input's size is symbolic if it is one of these, so weights and widths have other sizes.
B, S, P, T, L = 3, 5, 7, 12, 11
SYMBOLS = {B: "B", S: "S", P: "P", T: "P + S", L: "L"}
MASKING = ["Attention", "MultiHeadAttention", "QAttention"]
LOWEST = float(np.finfo("f").min)


def reals(*shape, dtype="f"):
    return RANDOM.normal(size=shape).astype(dtype)


def ints(end, *shape, dtype="i"):
    return RANDOM.integers(0, end, shape).astype(dtype)


def codes(dtype, *shape):
    """Signed ones stay small, since kernels without VNNI saturate on their products."""
    return (ints(128, *shape) + (-64 if dtype == "b" else 64)).astype(dtype)


def scales(*shape):
    return RANDOM.uniform(0.01, 0.03, shape).astype("f")


def quantized(dtype, *shape):
    return [codes(dtype, *shape), scales(), codes(dtype)]


class Case:
    """A node. Operands go by ONNX Runtime's names, and `outputs` has a 1 for each in use."""

    def __init__(self, operator, *inputs, outputs="1", noise=0.0, wanted=None, **operands):
        self.operator, self.outputs, self.noise, self.wanted = operator, outputs, noise, wanted
        names = [each.name for each in SCHEMAS[operator].inputs][len(inputs) :]
        self.inputs = [*inputs, *(operands.pop(name, None) for name in names)]
        while self.inputs[-1] is None:
            self.inputs.pop()
        self.attributes = operands
        self.compared = len(outputs)  # how many outputs have specified values
        # In a row that is all masked, the default filter of -10000 rounds the scores to 2^-10.
        if any(np.asarray(x).dtype == "i" for x in self.inputs) and operator in MASKING:
            self.noise = 0.0 if "mask_filter_value" in operands else 0.005
        self.feed = {f"x{i}": np.asarray(x) for i, x in enumerate(self.inputs) if x is not None}

    def model(self):
        node = helper.make_node(
            self.operator,
            ["" if x is None else f"x{i}" for i, x in enumerate(self.inputs)],
            [f"y{i}" if used == "1" else "" for i, used in enumerate(self.outputs)],
            domain=SCHEMAS[self.operator].domain,
            **self.attributes,
        )
        graph = helper.make_graph([node], "g", [], [])
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)
        for name, x in self.feed.items():
            if x.dtype.kind == "V" or not x.size or not SYMBOLS.keys() & x.shape:
                graph.initializer.append(numpy_helper.from_array(x, name))
            else:
                dims = [SYMBOLS.get(size, size) for size in x.shape]
                dtype = helper.np_dtype_to_tensor_dtype(x.dtype)
                graph.input.append(helper.make_tensor_value_info(name, dtype, dims))
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def feed_for(self, model):
        return {value.name: self.feed[value.name] for value in model.graph.input}

    def run(self):
        model = self.model()
        return self.wanted or judge.session(model).run(None, self.feed_for(model))


def activations():
    for dtype in "fe":
        x, bias = reals(B, S, 4, dtype=dtype), reals(4, dtype=dtype)
        yield Case("Gelu", x)
        yield Case("BiasGelu", x, bias)
        yield Case("FastGelu", x)
        yield Case("FastGelu", x, bias)
        yield Case("QuickGelu", x)
    yield Case("QuickGelu", reals(B), alpha=1.0)
    yield Case("FusedMatMul", reals(B, S, 4), reals(4, 2), alpha=0.5)
    yield Case("FusedMatMul", reals(B, 4, S), reals(2, 4), transA=1, transB=1)
    yield Case("FusedMatMul", reals(4), reals(B, 2, 4), transA=1, transB=1)
    yield Case("FusedMatMul", reals(S, B, 2, 4), reals(B, 2, 4, 6), transBatchA=1)
    yield Case("FusedMatMul", reals(B, 2, S, 4), reals(6, B, 2, 4), transBatchB=1, transB=1)


def norms():
    for dtype in "fe":
        x, gamma, beta, bias = reals(B, S, 4, dtype=dtype), *reals(3, 4, dtype=dtype)
        yield Case("SimplifiedLayerNormalization", x, gamma)
        for skip in (x[::-1], x[:1], x[0]):
            yield Case("SkipLayerNormalization", x, skip, gamma, beta, bias, outputs="1001")
            yield Case("SkipSimplifiedLayerNormalization", x, skip, gamma, bias, outputs="1001")
        yield Case("SkipLayerNormalization", x[0], x[1], gamma, epsilon=0.5)
        yield Case("SkipSimplifiedLayerNormalization", x, x, gamma, epsilon=0.5)
    yield Case("SimplifiedLayerNormalization", reals(B, 2, 4), reals(2, 4), axis=1, epsilon=0.5)
    words = {
        "input_ids": ints(9, B, S),
        "word_embedding": reals(9, 4),
        "position_embedding": reals(8, 4),
        "gamma": reals(4),
        "beta": reals(4),
    }
    for more in [
        {},
        {"segment_ids": ints(2, B, S), "segment_embedding": reals(2, 4), "epsilon": 0.5},
        {"mask": np.int32([[1] * 5, [1, 1, 0, 0, 0], [0] * 5]), "position_ids": ints(8, B, S)},
        {"mask": ints(3, B, S), "position_ids": ints(8, 1, S), "mask_index_type": 1},
    ]:
        yield Case("EmbedLayerNormalization", outputs="111", **words, **more)


def masks(keys):
    padded = ints(2, B, keys)
    padded[0], padded[1, :2] = 0, 0
    ends = np.int32([0, 2, keys])
    return [None, ends, padded, ints(2, B, S, keys)]


def attentions():
    x, weights, bias = reals(B, S, 4), reals(4, 24), reals(24)
    for mask, causal in itertools.product(masks(S), (0, 1)):
        yield Case("Attention", x, weights, bias, mask, num_heads=2, unidirectional=causal)
    for mask in masks(T):
        cache = {"past": reals(2, B, 2, P, 4), "outputs": "11", "mask_filter_value": LOWEST}
        yield Case("Attention", x, weights, bias, mask, num_heads=2, unidirectional=1, **cache)
    yield Case("Attention", x, weights, bias, np.int32([0, 2, 5, 0, 1, 3]), num_heads=2)
    halves = [each.astype("e") for each in (x, weights, bias)]
    yield Case("Attention", *halves, masks(S)[2], num_heads=2, mask_filter_value=LOWEST)
    yield Case("Attention", x, weights, bias, ints(2, B, 1), num_heads=2, mask_filter_value=LOWEST)
    yield Case("Attention", x, weights, bias, num_heads=2, qkv_hidden_sizes=[4, 4, 16], scale=0.3)
    yield Case("Attention", x, weights, bias, attention_bias=reals(1, 2, S, S), num_heads=2)

    def heads(*inputs, **operands):
        return Case("MultiHeadAttention", reals(B, S, 8), *inputs, num_heads=2, **operands)

    for mask, causal in itertools.product(masks(L), (0, 1)):
        yield heads(reals(B, L, 8), reals(B, L, 4), reals(20), mask, unidirectional=causal)
    for mask in masks(T):
        past = {"past_key": reals(B, 2, P, 4), "past_value": reals(B, 2, P, 4), "outputs": "111"}
        yield heads(*reals(2, B, S, 8), None, mask, reals(B, 1, S, T), unidirectional=1, **past)
    empty = {"past_key": reals(B, 2, 0, 4), "past_value": reals(B, 2, 0, 4), "outputs": "111"}
    yield heads(*reals(2, B, S, 8), unidirectional=1, **empty)
    yield heads(*reals(2, B, L, 8), outputs="111", scale=0.3)
    yield heads(*reals(2, B, 2, L, 4))
    yield heads(*reals(2, B, 2, L, 4), reals(24))
    yield Case(
        "MultiHeadAttention", reals(B, 1, 8), *reals(2, B, L, 8), num_heads=2, unidirectional=1
    )


def rotations():
    for x, positions, interleaved in itertools.product(
        [reals(B, S, 16), reals(B, 2, S, 8)], [ints(9, B, S, dtype="q"), np.int64([2])], (0, 1)
    ):
        yield Case("RotaryEmbedding", x, positions, *reals(2, 9, 4), interleaved=interleaved)
        part = {"rotary_embedding_dim": 4, "num_heads": 2, "scale": 2.0}
        yield Case(
            "RotaryEmbedding", x, positions, *reals(2, 9, 2), interleaved=interleaved, **part
        )
    for x, layout in itertools.product([reals(B, S, 32), reals(B, 2, S, 16)], (0, 1)):
        more = {"mrope_section": [5, 2, 1], "mrope_layout": layout, "interleaved": layout}
        positions = ints(9, 3, B, S, dtype="q")
        yield Case("MRotaryEmbedding", x, positions, *reals(2, 9, 8), num_heads=2, **more)


def grouped_attentions():
    """A prompt, a padded one, a step, a step in a larger buffer, and several tokens on a cache."""
    for batch, tokens, room, lengths in [
        (B, S, None, [5, 5, 5]),
        (B, S, 0, [5, 2, 4]),
        (B, S, P, [5, 5, 5]),
        (B, 1, P, [8, 8, 8]),
        (B, 1, L, [8, 3, 1]),
        (1, S, P, [12]),
    ]:
        total = max(lengths)
        common = {"seqlens_k": np.int32(lengths) - 1, "total_sequence_length": np.int32(total)}
        common |= {"num_heads": 4, "kv_num_heads": 2, "outputs": "111"}
        if room is not None:
            common |= dict(zip(["past_key", "past_value"], reals(2, batch, 2, room, 16)))
        rotary = {"cos_cache": reals(16, 8), "sin_cache": reals(16, 8), "do_rotary": 1}
        qkv = [reals(batch, tokens, 64), *reals(2, batch, tokens, 32)]
        yield Case("GroupQueryAttention", reals(batch, tokens, 128), **common, **rotary)
        halves = {name: x.astype("e") for name, x in common.items() if name.startswith("past")}
        yield Case("GroupQueryAttention", *(x.astype("e") for x in qkv), **common | halves)
        for more in [
            {"local_window_size": 2, "scale": 0.3, "smooth_softmax": 1},
            {"attention_bias": reals(batch, 1, tokens, total), "softcap": 1.5},
            {"head_sink": reals(4), "rotary_interleaved": 1, **rotary},
            {"position_ids": ints(9, batch, tokens, dtype="q"), **rotary},
        ]:
            yield Case("GroupQueryAttention", *qkv, **common, **more)


def windowed_attentions():
    """Only a full cache is compared, since its other rows are unspecified."""
    for batch, tokens, window, lengths, is_full in [
        (B, S, 4, [5, 5, 5], False),
        (B, 1, 4, [3, 9, 14], False),
        (B, 1, 4, [7, 11, 15], True),
        (1, 9, 4, [19], True),
        (1, 9, P, [9], True),
    ]:
        case = Case(
            "GroupQueryAttention",
            *(reals(batch, tokens, 32), None, None, *reals(2, batch, 1, P, 8)),
            *(np.int32(lengths) - 1, np.int32(max(lengths))),
            num_heads=2,
            kv_num_heads=1,
            local_window_size=window,
            sliding_window_cache=1,
            outputs="111",
        )
        case.compared = 3 if is_full else 1
        yield case


def recurrences():
    q, k, v = reals(B, S, 16), reals(B, S, 8) / 2, reals(B, S, 4)
    heads = {"q_num_heads": 4, "kv_num_heads": 2, "outputs": "11"}
    yield Case("LinearAttention", q, k, v, update_rule="linear", scale=0.3, **heads)
    gates = [-np.abs(reals(B, S, 2)), 20 * scales(B, S, 2)]
    yield Case("LinearAttention", q, k, v, reals(B, 2, 4, 2), *gates, **heads)
    x, w = reals(B, 4, S), reals(4, 1, 2)
    yield Case("CausalConvWithState", x, w, outputs="11")
    more = {"activation": "silu", "dilation": 2, "outputs": "11"}
    yield Case("CausalConvWithState", x, w, reals(4), reals(B, 4, 2), **more)
    yield Case("LinearAttentionGate", v, *reals(2, 4))
    yield Case("LinearAttentionGate", v, *reals(2, 4), v[::-1], outputs="11")
    yield Case("GatedAdd", v, v[::-1], reals(B, S, 1))
    yield Case("GatedRMSNorm", q, reals(4), q[::-1])
    yield Case("GatedRMSNorm", q, reals(16), q[::-1], activation="sigmoid", epsilon=0.5)


def dynamically_quantized():
    for dtype, columns in itertools.product("Bb", [(), (24,)]):
        w, scale, zero = codes(dtype, 4, 24), scales(*columns), codes(dtype, *columns)
        x, x_scale, x_zero = quantized("B", B, S, 4)
        yield Case("DynamicQuantizeMatMul", reals(B, S, 4), w, scale)
        yield Case("DynamicQuantizeMatMul", reals(B, 4), w, scale, zero, reals(24))
        yield Case("MatMulIntegerToFloat", x, w, x_scale, scale)
        yield Case("MatMulIntegerToFloat", x, w, x_scale, scale, x_zero, zero, reals(24))
        operands = [x, w, reals(24), x_scale, scale]
        yield Case("QAttention", *operands, masks(S)[1], x_zero, zero, num_heads=2)
        cache = {"past": reals(2, B, 2, P, 4), "outputs": "11", "unidirectional": 1}
        yield Case("QAttention", *operands, masks(T)[2], num_heads=2, **cache)
    for directions, columns in [(1, ()), (2, (8,))]:
        parts = {"W": codes("b", directions, 4, 8), "R": codes("b", directions, 2, 8)}
        for name in "WR":
            parts[f"{name}_scale"] = scales(directions, *columns) / 2
            parts[f"{name}_zero_point"] = np.zeros((directions, *columns), "b")
        direction = "forward" if directions == 1 else "bidirectional"
        more = {"hidden_size": 2, "direction": direction, "outputs": "111", "noise": 0.02}
        yield Case("DynamicQuantizeLSTM", reals(S, B, 4), B=reals(directions, 16), **parts, **more)
    tables = [codes("B", *shape) for shape in [(9, 4), (8, 4), (2, 4), (4,), (4,)]]
    ids, mask = [ints(9, B, S), ints(2, B, S)], np.int32([[1] * 5, [1, 1, 0, 0, 0], [0] * 5])
    yield Case(
        "QEmbedLayerNormalization", *ids, *tables, mask, *scales(5), *codes("B", 5), outputs="11"
    )


def statically_quantized():
    for dtype in "Bb":
        x, y = quantized(dtype, B, 2, 4, 6), [scales() * 2, codes(dtype)]
        yield Case("QuantizeLinear", reals(B, 4), *y)
        yield Case("QuantizeLinear", reals(B, 4), scales(4), codes(dtype, 4), axis=1)
        yield Case("DequantizeLinear", *x)
        yield Case("DequantizeLinear", x[0], scales(4), codes(dtype, 4), axis=-2)
        for operator, inputs, attributes in [
            ("QLinearAdd", [*x, *quantized(dtype, 6), *y], {}),
            ("QLinearAdd", [*x, *x, y[0]], {}),
            ("QLinearMul", [*quantized(dtype, 4, 1), *x, *y], {}),
            ("QLinearSigmoid", [*x, *y], {}),
            ("QLinearLeakyRelu", [*x, *y], {"alpha": 0.3}),
            *(
                (
                    "QLinearSoftmax",
                    [*x, np.float32(1 / 256), np.array(np.iinfo(dtype).min, dtype)],
                    more,
                )
                for more in ({"opset": 13, "axis": 2}, {"opset": 12, "axis": 2}, {"opset": 13})
            ),
            ("QLinearWhere", [ints(2, 4, 6, dtype="?"), *x, *quantized(dtype, 6), *y], {}),
            ("QLinearConcat", [*y, *x, *quantized(dtype, B, 2, 1, 6)], {"axis": -2}),
            ("QLinearGlobalAveragePool", [*x, *y], {}),
            ("QLinearGlobalAveragePool", [*x, *y], {"channels_last": 1}),
            *(
                ("QLinearAveragePool", [*x, *y], {"kernel_shape": [2, 3], **more})
                for more in [
                    {"channels_last": 1},
                    {"pads": [1, 1, 0, 1], "count_include_pad": 1},
                    {"strides": [2, 2], "ceil_mode": 1},
                    {"strides": [4, 6], "ceil_mode": 1},
                    {"strides": [2, 2], "auto_pad": "SAME_UPPER"},
                ]
            ),
        ]:
            yield Case(operator, *inputs, noise=1, **attributes)
        a, w = quantized(dtype, B, 4), quantized(dtype, 4, 6)
        yield Case("QGemm", *a, *w, ints(99, 6), *y, alpha=0.5, noise=1)
        by_column = [w[0].T, scales(6), codes(dtype, 6)]
        yield Case("QGemm", a[0].T, *a[1:], *by_column, transA=1, transB=1)


def block_quantized():
    for bits, depth in itertools.product((2, 4, 8), (32, 40)):
        blocks = -(-depth // 16)
        sizes = {"K": depth, "N": 6, "bits": bits, "block_size": 16}
        operands = [
            reals(B, S, depth),
            ints(256, 6, blocks, 2 * bits, dtype="B"),
            scales(6 * blocks),
        ]
        yield Case("MatMulNBits", *operands, **sizes)
        packed = ints(256, 6 * -(-blocks * bits // 8), dtype="B")
        yield Case("MatMulNBits", *operands, packed, bias=reals(6), **sizes)
        if bits == 4:
            yield Case("MatMulNBits", *operands, reals(6 * blocks), **sizes)
    operands = [reals(B, 32), ints(256, 6, 2, 8, dtype="B"), scales(6, 2)]
    yield Case("MatMulNBits", *operands, K=32, N=6, block_size=16, accuracy_level=4, noise=0.02)
    operands[::2] = [each.astype("e") for each in operands[::2]]
    yield Case("MatMulNBits", *operands, K=32, N=6, block_size=16)
    yield Case("MatMulNBits", *operands, g_idx=ints(2, 32), K=32, N=6, block_size=16)
    for kind in (0, 1):
        operands = [reals(B, S, 10), ints(256, 30, dtype="B"), scales(4)]
        yield Case("MatMulBnb4", *operands, K=10, N=6, block_size=16, quant_type=kind)

    def gather(*inputs, **attributes):
        return Case("GatherBlockQuantized", *inputs, block_size=16, **attributes)

    rows = ints(9, B, S, dtype="q") - 2
    for dtype in (ml_dtypes.int4, ml_dtypes.uint4):
        yield gather(ints(16, 9, 40, dtype=dtype), rows, scales(9, 3))
        table = [ints(16, 32, 9, dtype=dtype), rows, scales(2, 9), ints(16, 2, 9, dtype=dtype)]
        yield gather(*table, gather_axis=1, quantize_axis=0)
    for bits in (4, 8):
        table = [ints(256, 9, 8 * bits, dtype="B"), rows, scales(9, 4)]
        yield gather(*table, bits=bits)
        yield gather(*table, ints(256, 9, bits // 2, dtype="B"), bits=bits)


def fused():
    x, w = reals(B, 4, P, 6), reals(6, 2, 2, 2)
    for name, numbers in [("Relu", None), ("Clip", [0.0, 2.0]), ("HardSigmoid", [0.2, 0.4])]:
        more = {"activation": name, "activation_params": numbers, "group": 2}
        yield Case("FusedConv", x, w, reals(6), pads=[1, 0, 0, 1], strides=[2, 1], **more)
    yield Case("FusedConv", x, w, None, reals(B, 6, P, 6), auto_pad="SAME_UPPER", group=2)
    for name, alpha in [("Tanh", None), ("Sigmoid", None), ("LeakyRelu", 0.3)]:
        more = {"activation": name, "activation_alpha": alpha, "transB": 1, "beta": 0.5}
        yield Case("FusedGemm", reals(B, 4), reals(6, 4), reals(6), **more)


def experts():
    x, router = reals(2, 2, 32), reals(4, 4)
    gate = {"activation_type": "swiglu", "swiglu_fusion": 1}
    clipped = {"swiglu_limit": 1.5, "activation_alpha": 1.7, "activation_beta": 1.0, **gate}
    for more in [*({"activation_type": name} for name in ["relu", "gelu", "silu"]), gate, clipped]:
        width = 64 if "swiglu_fusion" in more else 32
        matrices = [reals(4, width, 32) / 4, reals(4, width), reals(4, 32, 32), reals(4, 32)]
        yield Case("MoE", x, router, *matrices, k=2, **more)
    yield Case(
        "MoE", reals(B, 32), reals(B, 4), *matrices, k=2, normalize_routing_weights=1, **gate
    )
    for bits, blocks, normalizes in [(4, (), 0), (8, (), 1), (4, (2,), 1)]:
        first = [ints(256, 4, 64, 4 * bits, dtype="B"), scales(4, 64, *blocks), reals(4, 64)]
        second = [ints(256, 4, 32, 4 * bits, dtype="B"), scales(4, 32, *blocks)]
        more = {"expert_weight_bits": bits, "normalize_routing_weights": normalizes, **clipped}
        yield Case(
            "QMoE", x, router, *first, *second, k=2, block_size=16 if blocks else None, **more
        )


def without_cpu_kernels():
    """These are compared with the formulas in ONNX Runtime's manual."""
    x, (gamma, beta, bias), skip = reals(B, S, 2, 4), reals(3, 4), reals(B, 4)

    def normal(x):
        groups = x.reshape(B, -1, 2, 2)
        centered = groups - groups.mean((1, 3), keepdims=True)
        y = centered / np.sqrt(centered.var((1, 3), keepdims=True) + 1e-5)
        return y.reshape(x.shape) * gamma + beta

    y, total = normal(x), x + skip[:, None, None] + bias
    more = {"groups": 2, "activation": 1, "channels_last": 0}
    silu = (y / (1 + np.exp(-y))).transpose(0, 3, 1, 2)
    yield Case("GroupNorm", x.transpose(0, 3, 1, 2), gamma, beta, wanted=[silu], **more)
    more = {"groups": 2, "activation": 0, "outputs": "11", "wanted": [normal(total), total]}
    yield Case("SkipGroupNorm", x, gamma, beta, skip, bias, **more)
    w = reals(6, 1, 2, 4)
    yield Case("NhwcConv", x, w, wanted=[np.einsum("nhwc,mkwc->nhkm", x, w)])
    x = reals(B, S, 4)
    yield Case("BiasAdd", x, bias, x[::-1], wanted=[x + bias + x[::-1]])
    left, right = np.split(x + bias, 2, axis=-1)
    erf = np.vectorize(math.erf, "f")
    yield Case("BiasSplitGelu", x, bias, wanted=[left * right * (1 + erf(right / 2**0.5)) / 2])
    qkv, weights = reals(3, B, S, 8), reals(2, 8)
    normed = [x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.5) * w for x, w in zip(qkv, weights)]
    more = {"seqlens_k": np.int32([4] * B), "total_sequence_length": np.int32(S)}
    more |= {"num_heads": 1, "kv_num_heads": 1, "outputs": "111"}
    wanted = Case("GroupQueryAttention", *normed, qkv[2], **more).run()
    more |= {"q_norm_weight": weights[0], "k_norm_weight": weights[1], "qk_norm_epsilon": 0.5}
    yield Case("GroupQueryAttention", *qkv, wanted=wanted, **more)
    w = reals(4, 4)
    yield Case("GemmFastGelu", x, w, bias, wanted=Case("FastGelu", x @ w, bias).run())


CASES = [
    *activations(),
    *norms(),
    *attentions(),
    *rotations(),
    *grouped_attentions(),
    *windowed_attentions(),
    *recurrences(),
    *dynamically_quantized(),
    *statically_quantized(),
    *block_quantized(),
    *fused(),
    *experts(),
    *without_cpu_kernels(),
]


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.operator for case in cases])


@named(CASES)
def test_a_meaning_gives_the_kernels_shapes_and_values(case, tmp_path):
    model, wanted = case.model(), case.run()
    got = facts.evaluate(model, case.feed_for(model), tmp_path)
    assert got is not None, "the node has no meaning"
    inferred = facts.infer(model, tmp_path)
    sizes = {name: size for size, name in SYMBOLS.items()} | {"P___S": T}
    for output, want, have in zip(model.graph.output, wanted, got, strict=True):
        dims = inferred[output.name].dims
        assert tuple(eval(dim, facts.FUNCTIONS, sizes) for dim in dims) == want.shape
        assert not re.search("broadcast|if_zero", str(dims))
        assert (have.dtype, have.shape) == (want.dtype, want.shape)
    for output, want, have in zip(model.graph.output[: case.compared], wanted, got):
        if case.noise:
            np.testing.assert_allclose(have.astype("f"), want.astype("f"), atol=case.noise)
        else:
            judge.same_output(output.name, want, have)


def test_each_declared_operator_has_a_case():
    text = "".join(path.read_text() for path in harness.ROOT.glob("rules/onnxruntime/ops/*.rule"))
    declared = set(re.findall(r"^op (?:Ort)?(\w+)", text, re.M))
    assert declared == {case.operator for case in CASES}


@named(list({case.operator: case for case in CASES}.values()))
def test_the_defaults_that_onnx_runtime_writes_when_it_saves_are_known(case, tmp_path):
    model = case.model()
    for name, attribute in SCHEMAS[case.operator].attributes.items():
        default = onnx.AttributeProto.FromString(attribute._default_value)
        if default.type and name not in case.attributes:
            model.graph.node[0].attribute.append(default)
    assert facts.infer(model, tmp_path)["y0"].dims is not None


def unmodelled():
    x, weights, bias = reals(B, S, 4), reals(4, 24), reals(24)
    yield Case("Attention", x, weights, bias, num_heads=2, do_rotary=1)
    yield Case("Attention", x, weights, bias, ints(2, B, 1, L, L), num_heads=2)
    yield Case(
        "Attention",
        x,
        weights,
        bias,
        past=reals(2, B, 2, P, 4),
        num_heads=2,
        past_present_share_buffer=1,
    )
    yield Case("MultiHeadAttention", reals(B, S, 2, 3, 4), num_heads=2)
    yield Case("MultiHeadAttention", x, x, x, num_heads=2, outputs="1111")
    yield Case("SkipLayerNormalization", x, x, reals(4), outputs="11")
    yield Case("SkipLayerNormalization", reals(B, 2, 4), reals(B, 1, 4), reals(4))
    yield Case("RotaryEmbedding", x, np.int64([0]), *reals(2, 9, 2), is_packed_batching=1)
    common = {"seqlens_k": ints(S, B), "total_sequence_length": np.int32(S)}
    for more in [{"sliding_window_cache": 1}, {"causal": 0}, {"k_quant_type": "PER_TENSOR"}]:
        yield Case("GroupQueryAttention", x, x, x, num_heads=1, kv_num_heads=1, **common, **more)
    operands = [x, ints(256, 6, 1, 8, dtype="B"), scales(6)]
    yield Case("MatMulNBits", *operands, K=4, N=6, block_size=16, weight_prepacked=1)
    yield Case("FusedGemm", reals(B, 4), weights, activation="Softsign")


@named(list(unmodelled()))
def test_a_form_without_a_meaning_gives_no_facts(case, tmp_path):
    assert facts.infer(case.model(), tmp_path)["y0"].dims is None


def test_shape_arithmetic_after_a_packed_product_folds(optimize):
    model = """<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
      g (float[N, 16] x) => (float[N, 1, 2] y)
        <uint8[2, 1, 8] w = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
         float[2] scales = {1, 2}, int64[1] one = {1}> {
        p = com.microsoft.MatMulNBits<K = 16, N = 2, block_size = 16>(x, w, scales)
        rows = Shape<end = 1>(p) columns = Shape<start = 1>(p)
        sizes = Concat<axis = 0>(rows, one, columns) y = Reshape(p, sizes) }"""
    nodes = onnx.load(optimize(model, "--verify")).graph.node
    assert len(nodes) == 2 and nodes[0].op_type == "MatMulNBits"
