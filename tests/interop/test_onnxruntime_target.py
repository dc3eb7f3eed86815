"""--target onnxruntime fuses attention, and gives the original's results whatever the mask."""

import numpy as np
import onnx
import pytest

import harness
import judge

TARGET = ("--target", "onnxruntime")
LOWEST = "-3.4028234663852886e38"
HEADS, SIZE = 4, 4
WIDTH = HEADS * SIZE


def masks(batch, length):
    """No padding, padding on either side, holes, and a sequence that is all padding."""
    full = np.ones((batch, length), np.int64)
    left, right, blank = full.copy(), full.copy(), full.copy()
    left[-1, : length // 2 + 1] = right[-1, length // 2 :] = blank[0] = 0
    return [full, left, right, blank, np.random.default_rng(length).integers(0, 2, full.shape)]


def assert_same(before, after, feeds):
    sessions = judge.session(before), judge.session(after)
    for feed in feeds:
        wanted, got = (session.run(None, feed) for session in sessions)
        for port, want, have in zip(before.graph.output, wanted, got):
            judge.same_output(port.name, want, have)


def nodes_of(model, operator):
    return [node for node in judge.all_nodes(model) if node.op_type == operator]


def with_weights(text, **shapes):
    model, rng = onnx.parser.parse_model(text), np.random.default_rng(0)
    for name, shape in shapes.items():
        weight = rng.normal(0, 0.4, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    return model


# How exporters turn `scores` into `weights`, given which keys are `seen`.
MASKINGS = {
    "lowest": "bias = Where(seen, zero, lowest) sum = Add(scores, bias) weights = Softmax(sum)",
    "finite": "bias = Where(seen, zero, low) sum = Add(scores, bias) weights = Softmax(sum)",
    "filled": "sum = Where(seen, scores, lowest) weights = Softmax(sum)",
    "infinite": """infinite = Log(zero) bias = Where(seen, zero, infinite) sum = Add(scores, bias)
                   raw = Softmax(sum) blank = IsNaN(raw) weights = Where(blank, zero, raw)""",
}
CONSTANTS = f"""float zero = {{0}}, float low = {{-100}}, float lowest = {{{LOWEST}}},
    float scale = {{0.5}}, int64[4] parted = {{0, 0, -1, {SIZE}}},
    int64[3] joined = {{0, 0, {WIDTH}}}, int64[1] a0 = {{0}}, int64[1] a1 = {{1}},
    int64[1] a2 = {{2}}, int64[1] a3 = {{3}}, int64[2] a12 = {{1, 2}}"""


def heads(name):
    return f"""{name}1 = MatMul(x, w{name}) {name}2 = Add({name}1, b{name})
        {name}3 = Reshape({name}2, parted) {name} = Transpose<perm = [0, 2, 1, 3]>({name}3)"""


def attention(masking, query, keys, values):
    return f"""kt = Transpose<perm = [0, 1, 3, 2]>({keys})
        product = MatMul({query}, kt) scores = Mul(product, scale) {MASKINGS[masking]}
        mixed = MatMul(weights, {values}) back = Transpose<perm = [0, 2, 1, 3]>(mixed)
        attended = Reshape(back, joined) skip = Add(attended, x)
        y = LayerNormalization(skip, gain)"""


def projections(kv_width):
    widths = {"q": WIDTH, "k": kv_width, "v": kv_width}
    weights = {f"w{name}": (WIDTH, width) for name, width in widths.items()}
    return {**weights, **{f"b{name}": (width,) for name, width in widths.items()}, "gain": (WIDTH,)}


def encoder(masking):
    return with_weights(
        f"""<ir_version: 8, opset_import: ["": 18]>
        encoder(float[B, S, {WIDTH}] x, int64[B, S] mask) => (float[B, S, {WIDTH}] y)
        <{CONSTANTS}> {{
            kept = Cast<to = 9>(mask) seen = Unsqueeze(kept, a12)
            {heads("q")} {heads("k")} {heads("v")} {attention(masking, "q", "k", "v")}
        }}""",
        **projections(WIDTH),
    )


def rotated(name):
    return f"""{name}_low = Slice({name}, a0, a2, a3) {name}_high = Slice({name}, a2, end, a3)
        {name}_negated = Neg({name}_high)
        {name}_turned = Concat<axis = 3>({name}_negated, {name}_low)
        {name}_cos = Mul({name}, cos) {name}_sin = Mul({name}_turned, sin)
        {name}_rotated = Add({name}_cos, {name}_sin)"""


def repeated(name):
    return f"""{name}_spaced = Unsqueeze({name}, a2) {name}_spread = Expand({name}_spaced, twice)
        {name}_repeated = Reshape({name}_spread, all_heads)"""


def decoder(masking):
    """A layer like Llama's, with grouped heads, given positions and a cache."""
    cache = f"float[B, 2, P, {SIZE}]"
    return with_weights(
        f"""<ir_version: 8, opset_import: ["": 18]>
        decoder(float[B, S, {WIDTH}] x, int64[B, "P + S"] mask, int64[B, S] positions,
                {cache} past_k, {cache} past_v)
            => (float[B, S, {WIDTH}] y, float[B, 2, ?, {SIZE}] keys, float[B, 2, ?, {SIZE}] values)
        <{CONSTANTS}, int64[1] end = {{{SIZE}}}, int64[5] twice = {{1, 1, 2, 1, 1}},
         int64 i0 = {{0}}, int64 i1 = {{1}}, int64[4] all_heads = {{0, {HEADS}, -1, {SIZE}}},
         float[2] rates = {{1, 0.1}}> {{
            past1 = Shape<start = 2, end = 3>(past_k) past = Squeeze(past1)
            new1 = Shape<start = 1, end = 2>(x) new = Squeeze(new1) total = Add(past, new)
            queries = Range(past, total, i1) rows = Unsqueeze(queries, a1)
            columns = Range(i0, total, i1) causal = LessOrEqual(columns, rows)
            kept = Cast<to = 9>(mask) kept4 = Unsqueeze(kept, a12) seen = And(causal, kept4)
            at = Cast<to = 1>(positions) at3 = Unsqueeze(at, a2) angles = Mul(at3, rates)
            both = Concat<axis = 2>(angles, angles)
            cos3 = Cos(both) cos = Unsqueeze(cos3, a1) sin3 = Sin(both) sin = Unsqueeze(sin3, a1)
            {heads("q")} {heads("k")} {heads("v")} {rotated("q")} {rotated("k")}
            keys = Concat<axis = 2>(past_k, k_rotated) values = Concat<axis = 2>(past_v, v)
            {repeated("keys")} {repeated("values")}
            {attention(masking, "q_rotated", "keys_repeated", "values_repeated")}
        }}""",
        **projections(2 * SIZE),
    )


def normal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


@pytest.mark.parametrize("masking", MASKINGS)
def test_an_encoder_takes_any_mask(masking, optimize):
    before = encoder(masking)
    after = onnx.load(optimize(before, *TARGET))
    (fused,) = nodes_of(after, "Attention")
    assert fused.domain == ("" if masking == "infinite" else "com.microsoft")
    assert nodes_of(after, "SkipLayerNormalization")
    feeds = [
        {"x": normal(batch, length, WIDTH), "mask": mask}
        for batch, length in [(1, 1), (1, 5), (3, 6)]
        for mask in masks(batch, length)
    ]
    assert_same(before, after, feeds)


@pytest.mark.parametrize("masking", MASKINGS)
def test_a_decoder_takes_any_mask_positions_and_cache(masking, optimize):
    before = decoder(masking)
    after = onnx.load(optimize(before, *TARGET))
    (fused,) = nodes_of(after, "Attention")
    assert fused.input[4:] == ["past_k", "past_v"] and fused.output[1:] == ["keys", "values"]
    assert len(nodes_of(after, "RotaryEmbedding")) == 2
    assert {a.i for a in fused.attribute if a.name.endswith("num_heads")} == {2}
    feeds = [
        {
            "x": normal(batch, new, WIDTH),
            "mask": mask,
            "positions": np.random.default_rng(new).integers(0, 50, (batch, new)),
            "past_k": normal(batch, 2, past, SIZE),
            "past_v": normal(batch, 2, past, SIZE) + 1,
        }
        for batch, new, past in [(1, 1, 0), (2, 5, 0), (2, 1, 9), (3, 4, 3)]
        for mask in masks(batch, past + new)
    ]
    assert_same(before, after, feeds)


def test_merged_batch_and_heads_are_parted(optimize):
    merged = " ".join(f"{name}_merged = Reshape({name}, stack)" for name in "qkv")
    before = with_weights(
        f"""<ir_version: 8, opset_import: ["": 18]>
        bart(float[B, S, {WIDTH}] x, int64[B, S] mask) => (float[B, {HEADS}, S, {SIZE}] y)
        <{CONSTANTS}, int64[1] heads = {{{HEADS}}}, int64[1] size = {{{SIZE}}}> {{
            batch = Shape<end = 1>(x) length = Shape<start = 1, end = 2>(x) n = Mul(batch, heads)
            stack = Concat<axis = 0>(n, length, size) square = Concat<axis = 0>(n, length, length)
            square4 = Concat<axis = 0>(batch, heads, length, length)
            stack4 = Concat<axis = 0>(batch, heads, length, size)
            kept = Cast<to = 9>(mask) seen = Unsqueeze(kept, a12) bias = Where(seen, zero, lowest)
            {heads("q")} {heads("k")} {heads("v")} {merged}
            kt = Transpose<perm = [0, 2, 1]>(k_merged) scores = MatMul(q_merged, kt)
            scores4 = Reshape(scores, square4) sum4 = Add(scores4, bias) sum = Reshape(sum4, square)
            weights = Softmax(sum) mixed = MatMul(weights, v_merged) y = Reshape(mixed, stack4)
        }}""",
        **projections(WIDTH),
    )
    after = onnx.load(optimize(before, *TARGET))
    assert [node.domain for node in nodes_of(after, "Attention")] == ["com.microsoft"]
    assert_same(before, after, [{"x": normal(3, 6, WIDTH), "mask": mask} for mask in masks(3, 6)])


def feeds_with_masks(model):
    feed = judge.make_feed(model, 3, 7)
    return [{**feed, "attention_mask": m} for m in masks(3, 7)] if "input_ids" in feed else [feed]


TRANSFORMERS = [
    f"{name}.{exporter}"
    for name in ("bert", "gpt2", "llama", "swin", "vit")
    for exporter in ("dynamo", "script")
]


@pytest.mark.parametrize("model", harness.exported(*TRANSFORMERS))
def test_exports_keep_no_softmax(model, optimize):
    before, after = onnx.load(model), onnx.load(optimize(model, *TARGET))
    assert not nodes_of(after, "Softmax")
    assert_same(before, after, feeds_with_masks(before))


def test_minilm_has_at_most_60_nodes(hub_model, optimize):
    model = hub_model("minilm")
    before, after = onnx.load(model), onnx.load(optimize(model, *TARGET))
    assert judge.count(after) <= 60 and len(nodes_of(after, "Attention")) == 6
    assert_same(before, after, feeds_with_masks(before))


def test_a_model_that_was_quantized_first_is_fused(optimize, onnx_file, tmp_path):
    from onnxruntime.quantization import quantize_dynamic

    quantized = tmp_path / "quantized.onnx"
    quantize_dynamic(onnx_file(encoder("lowest")), quantized)
    before, after = onnx.load(quantized), onnx.load(optimize(quantized, *TARGET))
    assert nodes_of(after, "MatMulInteger") and not nodes_of(after, "Softmax")
    assert_same(before, after, [{"x": normal(3, 6, WIDTH), "mask": mask} for mask in masks(3, 6)])
