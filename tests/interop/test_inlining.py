"""Inlining local functions, and the branch of an If whose condition is known."""

import onnx
import pytest

import judge

HEADER = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]>\n'
FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]>\n'


def types_of(model):
    return [node.op_type for node in judge.walk(model.graph.node)]


@pytest.fixture
def checked(onnx_file, optimize):
    """checked(text, *options) is the optimized model, once the judge has accepted it."""

    def run(text, *options):
        original = onnx_file(text)
        output = optimize(original, *options)
        judge.judge(original, output)
        return judge.load(output)

    return run


NESTED = f"""{HEADER}
    g (float[N] x, float high) => (float[N] y, float[N] z) {{
        t = local.Outer<slope = 0.5>(x, high)
        y = local.Outer(t)
        z = local.Leaky(x)
    }}
    {FUNCTION} Outer <slope: float = 0.25> (x, high) => (y) {{
        t = local.Leaky<a: float = @slope>(x)
        y = Clip(t, , high)
    }}
    {FUNCTION} Leaky <a> (x) => (y) {{ y = LeakyRelu<alpha: float = @a>(x) }}"""


def test_functions_are_kept_by_default(checked):
    assert len(checked(NESTED).functions) == 2


def test_calls_take_their_attributes_defaults_and_omitted_inputs(checked):
    model = checked(NESTED, "--inline-functions", "-p", "none")
    assert not model.functions
    assert [opset.domain for opset in model.opset_import] == [""]
    assert types_of(model) == ["LeakyRelu", "Clip", "LeakyRelu", "Clip", "LeakyRelu"]
    slopes = [[a.f for a in n.attribute] for n in model.graph.node if n.op_type == "LeakyRelu"]
    assert slopes == [[0.5], [0.25], []]


def test_each_call_gets_its_own_subgraphs(checked):
    model = checked(
        f"""{HEADER}
        g (float[2] x, bool c) => (float[2] y) {{
            t = local.Pick(x, c)
            y = If(c) <then_branch = a () => (float[2] u) {{ u = local.Pick(t, c) }},
                       else_branch = b () => (float[2] v) {{ v = Abs(t) }}>
        }}
        {FUNCTION} Pick (x, c) => (y) {{
            y = If(c) <then_branch = a () => (float[2] t) <float k = {{2}}> {{ t = Mul(x, k) }},
                       else_branch = b () => (float[2] t) {{ t = Neg(x) }}>
        }}""",
        *("--inline-functions", "-p", "none"),
    )
    assert sorted(types_of(model)) == ["Abs", "If", "If", "If", "Mul", "Mul", "Neg", "Neg"]


def test_a_function_may_return_its_input(onnx_file, optimize):
    text = f"""{HEADER} g (float[2] x) => (float[2] y, float[2] z) {{ y, z = local.F(x) }}
        {FUNCTION} F (a) => (a, b) {{ b = Neg(a) }}"""
    model = judge.load(optimize(text, "--inline-functions"))
    onnx.checker.check_model(model, full_check=True)
    assert {n.output[0]: n.op_type for n in model.graph.node} == {"y": "Identity", "z": "Neg"}


def test_a_function_that_means_something_else_in_the_models_opset_is_kept(rulec_opt, onnx_file):
    path = onnx_file(f"""{HEADER}
        g (float[2, 2, 2] x) => (float[2, 2, 2] y) {{ t = local.Old(x) y = local.Same(t) }}
        <domain: "local", opset_import: ["" : 12]> Old (x) => (y) {{ y = Softmax(x) }}
        <domain: "local", opset_import: ["" : 13]> Same (x) => (y) {{ y = Softmax(x) }}""")
    result = rulec_opt(path, "-o", path, "--inline-functions")
    assert "function 'Old' is not inlined" in result.stderr
    model = judge.load(path)
    assert types_of(model) == ["Old", "Softmax"]
    assert [function.name for function in model.functions] == ["Old"]


def test_recursion_is_refused(rulec_opt, onnx_file, tmp_path):
    path = onnx_file(f"""{HEADER} g (float[2] x) => (float[2] y) {{ y = local.F(x) }}
        {FUNCTION} F (x) => (y) {{ t = local.F(x) y = local.F(t) }}""")
    result = rulec_opt(path, "-o", tmp_path / "out.onnx", "--inline-functions", status=1)
    assert "recurs" in result.stderr
    assert not (tmp_path / "out.onnx").exists()


def test_a_condition_may_follow_from_shapes(checked):
    text = """<ir_version: 8, opset_import: ["" : 18]>
        g (float[N, 1] x) => (float[N] y) <int64[1] one = {1}> {
            s = Shape<start = 1>(x)
            c = Equal(s, one)
            y = If(c) <then_branch = a () => (float[N] u) { u = Squeeze(x, one) },
                       else_branch = b () => (float[N] v) { v = ReduceMax<keepdims = 0>(x, one) }>
        }"""
    assert types_of(checked(text)) == ["Squeeze"]
    assert "If" in types_of(checked(text, "--skip", "eliminate_if_with_const_cond"))


def test_a_branch_moves_out_with_its_subgraphs_and_constants(checked):
    model = checked(
        """<ir_version: 8, opset_import: ["" : 18]>
        g (float[2] x, bool c) => (float[2] y, float[2] z, float[2] t) <bool no = {0}> {
            y, z = If(no) <
                then_branch = a () => (float[2] p, float[2] q) { p = Sin(x) q = Cos(x) },
                else_branch = b () => (float[2] r, float[2] s) <float[2] k = {2, 3}> {
                    t = Mul(x, k)
                    r = If(c) <then_branch = d () => (float[2] u) { u = Add(t, k) },
                               else_branch = e () => (float[2] v) { v = Neg(t) }>
                    s = Identity(k)
                }>
            t = Abs(y)
        }"""
    )
    assert sorted(types_of(model)) == ["Abs", "Add", "If", "Mul", "Neg"]


def test_an_old_subgraph_gets_no_integer_constant(checked):
    model = checked(
        """<ir_version: 3, opset_import: ["" : 8]>
        g (float[2, 3] x, bool c) => (int64[2] y) {
            y = If(c) <then_branch = a () => (int64[2] u) { u = Shape(x) },
                       else_branch = b () => (int64[2] v) { t = Transpose(x) v = Shape(t) }>
        }"""
    )
    assert sorted(types_of(model)) == ["Identity", "Identity", "If"]
