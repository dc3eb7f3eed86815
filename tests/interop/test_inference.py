"""Inferred dims and elements, and evaluated results, against ONNX Runtime on whole models."""

import onnx
import pytest

import facts
import harness
import judge

MODELS = [*harness.exported(), harness.EXAMPLES / "decoder_layer.onnx"]
MORE_SIZES = [(0, 4), (2, 0), (0, 0), (1, 7)]
LENGTH = "s = Shape<start = 2>(x) n = Squeeze(s) f = Cast<to = 1>(n)"
FILL = "i = Cast<to = 7>(c) j = Unsqueeze(i, zero) y = ConstantOfShape(j)"


def check_inference(path, folder):
    model = judge.load(path)
    feeds = judge.feeds(model, path) + [judge.make_feed(model, *sizes) for sizes in MORE_SIZES]
    assert facts.check_inference(model, feeds, folder) > 0


def check_evaluation(path, folder):
    model = judge.load(path)
    feed = judge.make_feed(model, 1, 12)
    results = facts.evaluate(model, feed, folder)
    for value, want, got in zip(model.graph.output, judge.session(model).run(None, feed), results):
        judge.same_output(value.name, want, got)


@pytest.mark.parametrize("path", MODELS + harness.traps())
def test_no_run_contradicts_a_fact(path, tmp_path):
    check_inference(path, tmp_path)


@pytest.mark.parametrize("path", MODELS)
def test_every_dim_is_an_expression_over_the_inputs(path, tmp_path):
    for name, fact in facts.infer(judge.load(path), tmp_path).items():
        is_sequence = not fact.dtype
        assert is_sequence or fact.dims is not None, name
        assert "unnamed" not in str(fact), name


@pytest.mark.parametrize("path", MODELS)
def test_the_evaluator_agrees(path, tmp_path):
    check_evaluation(path, tmp_path)


@pytest.mark.parametrize("name", ["minilm", "minilm_quantized", "piper"])
def test_real_models(name, hub_model, tmp_path):
    check_inference(hub_model(name), tmp_path)
    check_evaluation(hub_model(name), tmp_path)


@pytest.mark.parametrize(
    ("body", "dims"),
    [
        ("y = Conv<strides = [2], pads = [1, 1]>(x, w)", "N, 1, floor_div(L + 1, 2)"),
        ("y = ConvTranspose<strides = [2]>(x, w)", "N, 1, 2*L + 1"),
        ("y = Resize(x, , scales)", "N, 1, 2*L"),
        ('y = Einsum<equation = "a...,b...->ba">(x, x)', "N, N"),
        ("s = Shape(x) i = Cast<to = 6>(s) j = Cast<to = 7>(i) y = Reshape(x, j)", "N, 1, L"),
        (f"{LENGTH} y = Range(one, f, one)", "max(L, 1) - 1"),
        (f"{LENGTH} d = Div(f, three) c = Ceil(d) {FILL}", "floor_div(L + 2, 3)"),
        (f"{LENGTH} d = Div(f, three) c = Mul(d, three) {FILL}", "unnamed2"),
        ("s = Shape(x) p = ReduceProd(s) y = ConstantOfShape(p)", "N*L"),
    ],
)
def test_dims_are_spelled_simply(body, dims, tmp_path):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 18]>
        g (float[N, 1, L] x) => (float y)
        <float[1, 1, 3] w = {{1, 2, 3}}, float[3] scales = {{1, 1, 2}},
         float one = {{1}}, float three = {{3}}, int64[1] zero = {{0}}> {{ {body} }}""")
    assert ", ".join(facts.infer(model, tmp_path)["y"].dims) == dims
