"""Small models on which a careless rewrite goes wrong. The first line of each says how."""

import onnx
import pytest

import judge
from harness import TRAPS, traps

GROWTH_LIMIT = 1 << 20


@pytest.mark.parametrize("trap", traps("*.onnxtxt"))
def test_default_passes(trap, optimize):
    output = optimize(trap)
    judge.judge(trap, output)
    assert output.stat().st_size <= judge.load(trap).ByteSize() + GROWTH_LIMIT


@pytest.mark.parametrize("trap", traps("**/*.onnxtxt"))
def test_exact_passes(trap, optimize):
    judge.judge(trap, optimize(trap, "--exact"))


def test_metadata_is_kept(optimize):
    model = onnx.load(optimize(TRAPS / "model_metadata_kept.onnxtxt"))
    assert [node.op_type for node in model.graph.node] == ["Neg"]
    assert (model.domain, model.model_version, model.doc_string) == ("org.example", 7, "kept")
    assert [(entry.key, entry.value) for entry in model.metadata_props] == [("labels", "a,b")]
    assert (model.ir_version, model.opset_import[0].version) == (8, 18)


def test_weights_stay_quantized(optimize):
    model = onnx.load(optimize(TRAPS / "fold_dequantize_weights.onnxtxt"))
    assert [node.op_type for node in model.graph.node] == ["DequantizeLinear", "MatMul"]
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    assert weights[model.graph.node[0].input[0]].data_type == onnx.TensorProto.INT8
