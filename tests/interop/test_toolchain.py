"""A vendor's own rules on whole models: what inline tests cannot show."""

import numpy as np
import onnx
import pytest

import judge

RULES = """
pass swap_if {
  [*If(Not(c), then_branch = t, else_branch = e)] -> [*If(c, then_branch = e, else_branch = t)];
}

pass no_gelu(stage = legalize, optional = true) {
  Gelu(x) ~> Mul(Mul(x, 0.5), Add(Erf(Div(x, sqrt(2))), 1));
}
pass no_gemm(stage = legalize, optional = true) {
  Gemm(a, b, transB = 1) ~> MatMul(a, Transpose(b));
}
pass explicit(stage = legalize, optional = true, write_defaults = true) {
  Conv(x, w, ...rest) -> Conv(x, w, ...rest);
}

op Plugin(x, labels: strings, anchors: tensor) in "" = Add(x, anchors);
pass to_plugin(optional = true) {
  Add(x, c) if known(c) -> Plugin(x, labels = ["a", "b"], anchors = c);
}
pass from_plugin(optional = true) {
  Plugin(x, labels = ["a", _], anchors = c) -> Add(x, c);
}

op SkipLayerNormalization(x, skip, gamma, beta = none, epsilon: float = 1e-12)
  -> (y, mean = none, inv_std = none, sum = none) in "com.microsoft"
  = [LayerNormalization(Add(x, skip), gamma, beta, epsilon = epsilon), none, none, Add(x, skip)];
pass skip(optional = true) {
  [LayerNormalization(Add(x, k), g, b, epsilon = e), Add(x, k)] if x.shape == k.shape
    let [y, _, _, s] = [*SkipLayerNormalization(x, k, g, b, epsilon = e)]
    ~> [y, s];
}

pass near(optional = true) { Gelu(x) ~> Mul(x, Sigmoid(Mul(x, 1.702))) within 0.021; }
pass too_far(optional = true) { Gelu(x) ~> Mul(x, Sigmoid(Mul(x, 1.702))) within 0.1%; }
pass wrong(optional = true) { Neg(x) -> Abs(x); }
"""
GELU = "g (float[4,8] x) => (float[4,8] y) { h = Gelu(x) y = Neg(h) }"


@pytest.fixture(scope="module")
def vendor(build_optimizer):
    return build_optimizer(RULES)


@pytest.fixture
def rewrite(vendor, onnx_file, tmp_path):
    """rewrite(graph, *options) gives the original, the result and what was said."""

    def run(graph, *options, status=0):
        source = onnx_file(f'<ir_version: 10, opset_import: ["" : 20]> {graph}')
        out = tmp_path / "out.onnx"
        said = vendor(source, "-o", out, "--self-check", *options, status=status).stderr
        return onnx.load(source), None if status else onnx.load(out), said

    return run


def op_types(model):
    return [node.op_type for node in model.graph.node]


def assert_agree(before, after, **given):
    feed = judge.make_feed(before, 2, 3) | given
    wanted, got = (judge.session(model).run(None, feed) for model in (before, after))
    for port, want, have in zip(before.graph.output, wanted, got, strict=True):
        judge.same_output(port.name, want, have)


def test_subgraphs_are_passed_on(rewrite):
    before, after, _ = rewrite("""g (bool c, float[2] x) => (float[2] y, float[2] z) {
        n = Not(c)
        r = Relu(x)
        y, z = If(n) <
          then_branch = a () => (float[2] t, float[2] u) { t = Sin(r) u = Cos(x) },
          else_branch = b () => (float[2] e, float[2] f) { e = Neg(x) f = Exp(r) }> }""")
    assert op_types(after) == ["Relu", "If"]
    for condition in (True, False):
        assert_agree(before, after, c=np.array(condition))


def test_no_fusion_undoes_a_legalization(rewrite):
    before, after, _ = rewrite(
        """g (float[2,3] a, float[4,3] b) => (float[2,4] y) {
             m = Gemm<transB = 1>(a, b) y = Gelu(m) }""",
        "--enable=no_gelu,no_gemm",
    )
    assert not {"Gelu", "Gemm"} & set(op_types(after))
    assert_agree(before, after)


def test_legalizing_comes_after_folding_and_can_write_defaults(rewrite):
    before, after, _ = rewrite(
        """g (float[1,1,3] x) => (float[1,1,3] y) <float[1,1,1] w = {2}, float[1] k = {3}> {
             c = Conv(x, w) y = BatchNormalization(c, k, k, k, k) }""",
        "--enable=explicit",
    )
    (conv,) = after.graph.node
    written = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}
    assert {attribute.name for attribute in conv.attribute} == written
    assert_agree(before, after)


def test_a_plugin_in_the_default_domain_is_built_and_matched(rewrite):
    graph = "g (float[2] x) => (float[2] y) <float[2] c = {1, 2}> { y = Add(x, c) }"
    _, after, _ = rewrite(graph, "--enable=to_plugin", "--verify")
    (plugin,) = after.graph.node
    labels, anchors = map(onnx.helper.get_attribute_value, plugin.attribute)
    assert (plugin.domain, plugin.op_type, labels) == ("", "Plugin", [b"a", b"b"])
    assert onnx.numpy_helper.to_array(anchors).tolist() == [1, 2]

    graph = """g (float[2] x) => (float[2] y) {
                 y = Plugin<labels = ["a", "z"], anchors = float[2] {1, 2}>(x) }"""
    assert op_types(rewrite(graph, "--enable=from_plugin", "--opset=21")[1]) == ["Add"]


@pytest.mark.parametrize(
    ("node", "problem"),
    [
        ('y = Plugin<labels = ["a"]>(x)', "it lacks the operand 'anchors'"),
        ("y = Plugin<labels = 1>(x)", "its attribute 'labels' is not of the type strings"),
        ("y = Plugin<speed = 1>(x)", "it has the attribute 'speed', which is not declared"),
        ("y = Plugin(x, x)", "it has 2 inputs"),
        ("y, z = Plugin(x)", "it has 2 outputs, not 1"),
    ],
)
def test_a_node_that_differs_from_its_declaration_is_told_how(rewrite, node, problem):
    assert problem in rewrite(f"g (float[2] x) => (float[2] y) {{ {node} }}")[2]


@pytest.mark.parametrize(("tail", "outputs"), [("Relu(s)", 4), ("Relu(x)", 1)])
def test_only_the_outputs_in_use_are_written(rewrite, tail, outputs):
    before, after, _ = rewrite(
        f"""g (float[2,3,4] x, float[2,3,4] k, float[4] g) => (float[2,3,4] y, float[2,3,4] r) {{
              s = Add(x, k) r = {tail} y = LayerNormalization(s, g) }}""",
        "--enable=skip",
        "--verify",
    )
    (fused,) = (node for node in after.graph.node if node.domain)
    assert len(fused.output) == outputs
    assert not any(fused.output[1:3])
    assert_agree(before, after)


def test_verify_holds_an_approximation_to_its_tolerance(rewrite):
    _, after, said = rewrite(GELU, "--enable=near", "--verify")
    assert "Sigmoid" in op_types(after)
    assert "each approximation keeps to its tolerance" in said
    assert "too_far (" in rewrite(GELU, "--enable=too_far", "--verify", status=1)[2]
    assert "failed" in rewrite(GELU, "--enable=near", "--verify-tolerance=1e-4", status=1)[2]


def test_an_approximation_hides_no_other_fault(rewrite):
    assert "wrong (" in rewrite(GELU, "--enable=near,wrong", "--verify", status=1)[2]


def test_exact_turns_an_approximation_off(rewrite):
    assert "Gelu" in op_types(rewrite(GELU, "--enable=near", "--exact")[1])


def test_a_declaration_hides_the_stock_one_from_a_node_that_it_does_not_fit(vendor, onnx_file):
    source = onnx_file("""<ir_version: 10, opset_import: ["" : 20, "com.microsoft" : 1]>
      g (float[2,4] x, float[4] g) => (float[2,4] y) {
        y = com.microsoft.SkipLayerNormalization(x, x, g, g, g) }""")
    said = vendor(source, "-o", source.with_name("out.onnx")).stderr
    assert "is left alone" in said and "it has 5 inputs" in said
