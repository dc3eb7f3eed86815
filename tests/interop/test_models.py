"""Whole models come out right, and smaller than the best peer leaves them."""

from statistics import geometric_mean

import onnx
import pytest

import exports
import harness
import judge

# The fewest nodes that onnxoptimizer, onnxsim, onnxslim, onnxscript or ONNX Runtime leaves.
BEST_ON_REAL = {"minilm": 323, "minilm_quantized": 458, "piper": 2613}


@pytest.mark.parametrize("options", [[], ["--opset", "23"]], ids=["own_opset", "opset23"])
@pytest.mark.parametrize("model", harness.exported())
def test_architectures_are_right(model, options, optimize):
    judge.judge(model, optimize(model, *options))


def test_architectures_are_smaller_than_any_peer_leaves_them(optimize):
    peers, ratios = exports.peer_counts(), {}
    for model in exports.make(*exports.SMALL):
        row = peers[model.stem]
        assert judge.count(onnx.load(model)) == int(row["before"]), "run bench/run nodes --peers"
        ratios[model.stem] = judge.count(onnx.load(optimize(model))) / int(row["best"])
    assert max(ratios.values()) <= 1, ratios
    assert geometric_mean(ratios.values()) <= 0.78, ratios


def test_real_models(hub_model, optimize):
    ratios = []
    for name, best in BEST_ON_REAL.items():
        _, after = judge.judge(hub_model(name), optimize(hub_model(name)))
        assert after < best, name
        ratios.append(after / best)
    assert sum(ratios) / len(ratios) <= 0.92


def test_an_old_export_gets_the_fused_operators(hub_model, optimize):
    model = hub_model("minilm")
    output = optimize(model, "--opset", "23")
    assert judge.judge(model, output)[1] <= 130
    operators = [node.op_type for node in onnx.load(output).graph.node]
    assert [operators.count(name) for name in ("Attention", "Gelu", "LayerNormalization")] == [
        6,
        6,
        13,
    ]


def test_the_same_input_gives_the_same_bytes(optimize):
    model = harness.EXAMPLES / "decoder_layer.onnx"
    first = optimize(model)
    assert first.read_bytes() == optimize(model).read_bytes() != model.read_bytes()
