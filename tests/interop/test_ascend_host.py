"""--host-fallback: each host file loads, and holds only the nodes that need the host."""

import numpy as np
import onnx
import onnxruntime
import pytest

from lowered import Graph, Lowered

FOUND = """
    e = Exp(x)
    k = Constant<value = float {1}>()
    c = Greater(e, k)
    n = NonZero(c)
    m = Cast<to = 1>(n)"""
# Each has the nodes that must stay on the host. Trilu is unknown to rulec in that domain.
CASES = {
    "after_a_size_from_data": (
        f"{FOUND} s = Sigmoid(m) g = Softplus(s) y = Softmax(g)",
        ["NonZero", "Cast", "Sigmoid", "Softplus", "Softmax"],
    ),
    "fused_after_a_size_from_data": (
        f"{FOUND} y = com.microsoft.QuickGelu(m)",
        ["NonZero", "Cast", "QuickGelu"],
    ),
    "a_size_from_data_that_cannot_be_zero": (
        f"{FOUND} p = Constant<value_ints = [0, 1, 0, 0]>() l = Pad(m, p) y = Neg(l)",
        ["NonZero", "Cast", "Pad", "Neg"],
    ),
    "back_on_the_chip": (
        f"{FOUND} r = ReduceMax<keepdims = 0>(m) g = com.microsoft.FastGelu(x) y = Mul(r, g)",
        ["NonZero", "Cast", "ReduceMax"],
    ),
    "a_result_without_a_type": (
        "u = com.microsoft.Trilu(x) d = Det(x) e = Exp(d) y = Add(u, e)",
        ["Trilu", "Det", "Add"],
    ),
    "a_sequence": (
        "s = SplitToSequence(x) d = Det(x) g = Greater(d, d) i = Cast<to = 7>(g)"
        " y = SequenceAt(s, i)",
        ["SplitToSequence", "Det", "SequenceAt"],
    ),
}


def parse(body):
    return onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 13, "com.microsoft": 1]>
        test (float[3, 3] x) => (float[] y) {{ {body} }}""")


@pytest.mark.parametrize(("body", "wanted"), CASES.values(), ids=CASES)
def test_host_files_load_and_hold_what_they_must(body, wanted, tmp_path):
    lowered = Lowered(tmp_path, parse(body), "--host-fallback")
    found = []
    for file in lowered.folder.glob("host_*.onnx"):
        onnxruntime.InferenceSession(file)
        found += [node.op_type for node in onnx.load(file).graph.node]
    assert sorted(found) == sorted(wanted)
    lowered.assert_right({"x": Graph().normal(3, 3)})


def test_a_type_that_nothing_gives_is_asked_for(tmp_path):
    body = "u = com.microsoft.Trilu(x) d = Det(x) g = Greater(d, d) k = Cast<to = 7>(g)"
    model = parse(f"{body} y = com.microsoft.Trilu(u, k)")
    assert "declare it in" in Lowered(tmp_path, model, "--host-fallback", status=1).messages
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("u", 1, None))
    Lowered(tmp_path, model, "--host-fallback").assert_right({"x": np.ones((3, 3), "f")})
