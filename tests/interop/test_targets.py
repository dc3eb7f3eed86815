"""Chips that rule files describe, and the ONNX that is written for them."""

import json

import onnx
import pytest

import harness
import judge

LAYER = harness.EXAMPLES / "decoder_layer.onnx"
KESTREL = sorted((harness.ROOT / "examples/kestrel").glob("*.rule"))

# No pass names a family, and Copy is also the name of one of Ascend's primitives.
TOY = """
chip toy(widest = 4);
op Copy(x) = Relu(x) require x.shape[-1] <= chip.widest else "{x.shape[-1]} is too wide";
op Leaky(x, alpha: float) = LeakyRelu(x, alpha = alpha);
op Smooth(x) = Gelu(x);
pass toy_select {
  Relu(x) -> Copy(x);
  LeakyRelu(x, alpha = a) -> Leaky(x, a);
  Mul(Mul(x, 0.5), Add(Erf(Mul(x, 0.70710677)), 1)) ~> Smooth(x);
}
"""
SPELLED = """
use "ascend/primitives.rule";
op TileSigmoid(x) = Sigmoid(x) use unary_limits("sigmoid", x, [f32]);
op TileTag(x, tag: string) = Tanh(x)
  let pypto = "pypto.tag($0, {tag}, {x.shape})"
  use unary_limits("tag", x, [f32]);
pass own {
  Sigmoid(x) ~> TileSigmoid(x);
  Tanh(x) ~> TileTag(x, x.name);
}
"""


@pytest.fixture(scope="module")
def opt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    (folder / "toy.rule").write_text(TOY)
    (folder / "spelled.rule").write_text(SPELLED)
    files = [*KESTREL, folder / "spelled.rule"]
    harness.run(harness.BUILD / "rulec", "build", "-Werror", *files, "-o", folder / "kestrel")
    harness.run(harness.BUILD / "rulec", "build", folder / "toy.rule", "-o", folder / "toy")
    return {name: harness.Program(folder / name) for name in ["kestrel", "toy"]}


def graph(body, shape="N, 4"):
    header = '<ir_version: 7, opset_import: ["": 14]>'
    return f"{header} g (float[{shape}] x) => (float[{shape}] y) {{ {body} }}"


def checked(original, path):
    before, after = judge.load(original), judge.load(path)
    onnx.checker.check_model(after, full_check=True)
    sessions = judge.session(before), judge.session(after)
    for feed in judge.feeds(before, original):
        for want, got in zip(*(each.run(None, feed) for each in sessions), strict=True):
            judge.same_output("output", want, got)
    return after


def test_the_example_s_rules_pass_their_tests(rulec):
    rulec("test", "-Werror", *KESTREL)


def test_a_whole_model_becomes_instructions_that_onnx_runtime_runs(opt, tmp_path):
    opt["kestrel"](LAYER, "--target", "kestrel2", "-o", tmp_path / "out.onnx", "--verify")
    model = checked(LAYER, tmp_path / "out.onnx")
    assert {node.domain for node in model.graph.node} == {"com.example.kestrel"}
    assert [function.name for function in model.functions].count("Dense") == 2


def test_the_report_lists_the_partitions(opt, tmp_path):
    output, report = tmp_path / "out.onnx", tmp_path / "report.json"
    options = ["--target", "kestrel1", "-o", output, "--host-fallback", "--report", report]
    assert "Kestrel 1 has no softmax unit" in opt["kestrel"](LAYER, *options).stderr
    first, host, last = json.loads(report.read_text())["partitions"]
    assert [part["on"] for part in (first, host, last)] == ["kestrel1", "host", "kestrel1"]
    (softmax,) = [node for node in checked(LAYER, output).graph.node if not node.domain]
    assert (host["inputs"], host["outputs"]) == (softmax.input, softmax.output)


def test_attributes_are_passed_on_and_the_opset_follows_the_meanings(opt, onnx_file, tmp_path):
    original = onnx_file(
        graph("""
        a = LeakyRelu<alpha = 0.5>(x)  s = Relu(a)  b = LeakyRelu<alpha = 0.01>(a)  c = Add(b, s)
        h = Constant<value = float {0.5}>()  r = Constant<value = float {0.70710677}>()
        one = Constant<value = float {1}>()
        d = Mul(c, h)  e = Mul(c, r)  f = Erf(e)  i = Add(f, one)  y = Mul(d, i)""")
    )
    opt["toy"](original, "--target", "toy", "-o", tmp_path / "out.onnx", "--host-fallback")
    model = checked(original, tmp_path / "out.onnx")
    assert sorted(function.name for function in model.functions) == ["Copy", "Leaky", "Smooth"]
    assert {each.domain: each.version for each in model.opset_import} == {"": 20, "toy": 1}


def test_what_is_left_is_summed_up(opt, onnx_file, tmp_path):
    original = onnx_file(graph("a = Relu(x)  b = Sin(a)  c = Relu(b)  y = Sin(c)", "N, 8"))
    said = opt["toy"](original, "--target", "toy", "-o", tmp_path / "out.onnx", status=1).stderr
    assert "2 Relu nodes: 'a', 'c'\n    8 is too wide (toy.rule:3)" in said
    assert "2 Sin nodes: 'b', 'y'" in said
    assert not (tmp_path / "out.onnx").exists()


def test_ascend_keeps_its_own_rules_and_primitives(opt, onnx_file, tmp_path):
    original = onnx_file(graph("y = Relu(x)", "2, 4"))
    opt["toy"](original, "--target", "atlas_a2", "-o", tmp_path / "relu")
    assert "pypto.maximum(" in (tmp_path / "relu/kernels.py").read_text()
    original = onnx_file(graph("y = Identity(x)", "2, 8"))
    opt["toy"](original, "--target", "atlas_a2", "-o", tmp_path / "copy", "--verify")
    assert "pypto.clone(" in (tmp_path / "copy/kernels.py").read_text()


def test_a_primitive_spells_its_call_and_a_model_s_text_is_quoted(opt, onnx_file, tmp_path):
    model = onnx.parser.parse_model(graph("a = Sigmoid(x)  y = Tanh(a)", "2, 8"))
    model.graph.node[0].name = '"), $0 ('
    opt["kestrel"](onnx_file(model), "--target", "atlas_a2", "-o", tmp_path / "kernels")
    kernels = (tmp_path / "kernels/kernels.py").read_text()
    assert "pypto.sigmoid(x)" in kernels
    assert r', "\"), $0 (", [2, 8])' in kernels


def test_a_misspelt_field_is_a_warning(rulec, tmp_path):
    (tmp_path / "slip.rule").write_text("chip c(famly = 1); op P(x) = Relu(x) let cycle = 4;")
    said = rulec(tmp_path / "slip.rule", "-o", tmp_path / "slip.c").stderr
    assert "did you mean 'family'?" in said
    assert "did you mean 'cycles'?" in said
