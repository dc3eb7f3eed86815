"""A rule that builds another domain's operator, judged by the runtime that owns that domain."""

import harness
import judge


def test_onnx_runtime_runs_the_operator_that_a_rule_declared(rulec, tmp_path):
    program, fused = tmp_path / "quick-opt", tmp_path / "fused.onnx"
    original = harness.EXAMPLES / "decoder_layer.onnx"
    rulec("build", harness.ROOT / "examples/vendor/quick_gelu.rule", "-o", program)
    harness.run(program, original, "-o", fused)

    model = judge.load(fused)
    operators = [(node.domain, node.op_type) for node in model.graph.node]
    assert operators.count(("com.microsoft", "QuickGelu")) == 1
    assert ("", "Sigmoid") not in operators
    assert {opset.domain: opset.version for opset in model.opset_import}["com.microsoft"] == 1

    before, after = judge.session(judge.load(original)), judge.session(model)
    for feed in judge.feeds(judge.load(original), original):
        for want, got in zip(before.run(None, feed), after.run(None, feed), strict=True):
            judge.same_output("output", want, got)
