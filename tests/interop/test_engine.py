"""What the engine promises about names, scopes, growth and termination, whatever the rules."""

import random

import numpy as np
import onnx
import pytest

import judge


def model(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]>\ng {text}')


def operators(path):
    return [node.op_type for node in judge.all_nodes(onnx.load(path))]


@pytest.fixture
def judged(optimize, onnx_file):
    """judged(model, *options) is the output's path, once ONNX Runtime has agreed with it."""

    def run(proto, *options):
        source = onnx_file(proto)
        output = optimize(source, *options)
        judge.judge(source, output)
        return output

    return run


@pytest.mark.parametrize(
    ("text", "left"),
    [
        pytest.param(
            "(float[2] x) => (float[2] y) { t = Neg(x)  y = Identity(t) }",
            ["Neg"],
            id="a producer takes over an output's name",
        ),
        pytest.param(
            "(float[2] x) => (float[2] y, float[2] z) { y = Cast<to = 1>(x)  z = Neg(y) }",
            ["Identity", "Neg"],
            id="an input reaches an output through an Identity",
        ),
        pytest.param(
            "(float[2] x) => (float[2] y) { d = Sin(x)  e = Cos(d)  y = Neg(x) }",
            ["Neg"],
            id="dead nodes go",
        ),
        pytest.param(
            """(float[2,3] x, float[2,3] u) => (float[2,3] y) {
                a = Add(x, u)  b = Add(u, x)
                c = Softmax(a)  d = Softmax<axis = -1>(b)  y = Sub(c, d) }""",
            ["Add", "Softmax", "Sub"],
            id="equal nodes merge, in either order and spelling",
        ),
        pytest.param(
            """(float[N,3] x) => (int64[1] y) <int64[1] i = {0}> {
                t = Sin(x)  a = Shape(x)  b = Shape(t)
                m = Gather(a, i)  n = Gather(b, i)  y = Mul(m, n) }""",
            ["Shape", "Mul"],
            id="one dimension is computed once",
        ),
        pytest.param(
            """(float[2,3] x) => (float[2,3] y) <float[3] c = {1, 2, 3}> {
                a = Transpose(x)  b = Relu(a)  d = Sigmoid(b)  e = Transpose(d)  y = Mul(e, c) }""",
            ["Relu", "Sigmoid", "Mul"],
            id="transposes sink until they cancel",
        ),
        pytest.param(
            """(float[2] x, bool c) => (float[2] y) <float one = {1}> {
                y = If(c) <then_branch = a () => (float[2] o) { t = Mul(x, one)  o = Sin(t) },
                           else_branch = b () => (float[2] o) { t = Neg(x)  o = Neg(t) }> }""",
            ["If", "Sin", "Identity"],
            id="rules run in branches",
        ),
        pytest.param(
            """(float[2] x) => (float[3,2] y) <int64 n = {3}, bool go = {1}> {
                t = Neg(x)
                y = Loop(n, go) <body = b (int64 i, bool ci) => (bool co, float[2] o) {
                    co = Identity(ci)  f = Cast<to = 1>(i)  o = Add(f, t) }> }""",
            ["Neg", "Loop", "Identity", "Cast", "Add"],
            id="work does not move into a loop",
        ),
        pytest.param(
            """(float[2,4] x) => (float[2,2] y)
        <int64 two = {2}, int64 zero = {0}, int64 one = {1}> {
                s = SplitToSequence<axis = 1>(x, two)
                a = SequenceAt(s, zero)  b = SequenceAt(s, one)  y = Sub(a, b) }""",
            ["Split", "Sub"],
            id="a sequence becomes tensors",
        ),
    ],
)
def test_what_is_left(text, left, judged):
    assert operators(judged(model(text))) == left


@pytest.mark.parametrize("seed", range(6))
def test_equal_nodes_merge_however_many_users_their_inputs_have(seed, judged):
    """Values also gain users along the way, as their copies and equals go."""
    draw = random.Random(seed)
    meanings = {"a": "a", "b": "b", "c": "c"}
    lines, expressions = [], {}
    for i in range(400):
        operator = draw.choice(["Add", "Max", "Sub", "Sin", "Identity"])
        pool = list(meanings)[: draw.choice([4, 12, 40, 400])]
        inputs = draw.choices(pool, k=1 if operator in ("Sin", "Identity") else 2)
        lines.append(f"v{i} = {operator}({', '.join(inputs)})")
        operands = [meanings[name] for name in inputs]
        if operator == "Identity":
            meanings[f"v{i}"] = operands[0]
        else:
            key = (operator, *(sorted(operands) if operator == "Add" else operands))
            meanings[f"v{i}"] = expressions.setdefault(key, f"v{i}")
    lines.append(f"y = Concat<axis = 0>({', '.join(meanings)})")
    text = f"(float[2] a, float[2] b, float[2] c) => (float[N] y) {{ {'  '.join(lines)} }}"
    output = judged(model(text), "-p", "eliminate_common_subexpression,eliminate_identity")
    assert sorted(operators(output)) == sorted([*(key[0] for key in expressions), "Concat"])


@pytest.mark.parametrize("bias", [[], ["Add"]])
@pytest.mark.parametrize("heads", [[], ["Reshape", "Transpose"]])
def test_many_products_of_one_value_are_joined_in_threes(bias, heads, judged):
    """Joining those again would copy every result once more."""
    calls = {
        "MatMul": "MatMul(x, w{i})",
        "Add": "Add({last}, b{i})",
        "Reshape": "Reshape({last}, shape)",
        "Transpose": "Transpose<perm = [0, 2, 1, 3]>({last})",
    }
    steps = ["MatMul", *bias, *heads]
    constants, nodes, results = ["int64[4] shape = {0, 0, 2, 2}"], [], []
    for i in range(90):
        constants += [f"float[1,4] w{i} = {{{i}, 1, 2, 3}}", f"float[4] b{i} = {{{i}, 4, 5, 6}}"]
        last = None
        for step in steps:
            nodes.append(f"{step}{i} = {calls[step].format(i=i, last=last)}")
            last = f"{step}{i}"
        results.append(last)
    shape = "N,2,3,2" if heads else "N,3,4"
    outputs = ", ".join(f"float[{shape}] {name}" for name in results)
    text = f"(float[N,3,1] x) => ({outputs}) <{', '.join(constants)}> {{ {'  '.join(nodes)} }}"
    assert sorted(operators(judged(model(text)))) == sorted([*steps, "Split"] * 30)


def test_a_rule_may_have_hundreds_of_roots(judged):
    bounds = ", ".join(f"int64[1] i{i} = {{{i}}}" for i in range(301))
    nodes = "  ".join(f"p{i} = Slice(x, i{i}, i{i + 1})" for i in range(300))
    nodes += f"  y = Max({', '.join(f'p{i}' for i in range(300))})"
    output = judged(model(f"(float[300,2] x) => (float[1,2] y) <{bounds}> {{ {nodes} }}"))
    assert operators(output) == ["Split", "Max"]


def test_nodes_keep_their_names(judged):
    proto = model("""(float[2,2] x) => (float[2,2] y)
        <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
        [first] t = MatMul(x, w)  [second] u = Add(t, b)  [third] y = Sin(u) }""")
    nodes = onnx.load(judged(proto)).graph.node
    assert [(node.op_type, node.name, *node.output) for node in nodes] == [
        ("Gemm", "second", "u"),
        ("Sin", "third", "y"),
    ]


def test_an_unknown_operator_stays_though_it_is_dead(optimize):
    proto = model("(float[2] x) => (float[2] y) { t = Identity(x)  d = Vendor(t)  y = Neg(x) }")
    nodes = onnx.load(optimize(proto)).graph.node
    assert [(node.op_type, *node.input) for node in nodes] == [("Vendor", "x"), ("Neg", "x")]


def test_the_growth_limit_is_for_the_whole_model(judged):
    steps = [
        f"c{i} = ConstantOfShape<value = float[1] {{{i + 2}}}>(s)  t{i + 1} = PRelu(t{i}, c{i})"
        for i in range(5)
    ]
    ports = "(float[100000] t0) => (float[100000] t5)"
    proto = model(f"{ports} <int64[1] s = {{100000}}> {{ {' '.join(steps)} }}")
    output = judged(proto)
    assert operators(output).count("ConstantOfShape") == 3
    assert output.stat().st_size < 1 << 20


def test_shared_weights_are_not_copied_past_the_limit(judged):
    proto = model("""(float[1,600] x) => (float[1,600] y, float[1,600] z) <float k = {3}> {
        t = MatMul(x, w)  y = Mul(t, k)  u = Sin(x)  z = MatMul(u, w) }""")
    weights = np.random.default_rng(1).standard_normal((600, 600), np.float32)
    proto.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    assert "Mul" in operators(judged(proto))


def test_a_fully_masked_row_keeps_its_meaning(judged):
    proto = model(
        """(float[1,2,3,4] q, float[1,2,4,3] k, float[1,2,3,4] v) => (float[1,2,3,4] y)
        <float[1,1,1,3] mask = {-3.4028234663852886e38, -3.4028234663852886e38,
        -3.4028234663852886e38}> {
            s = MatMul(q, k)  m = Add(s, mask)  p = Softmax(m)  y = MatMul(p, v) }""",
        opset=23,
    )
    assert "Attention" in operators(judged(proto))


@pytest.fixture(scope="module")
def own_optimizer(build_optimizer):
    return build_optimizer("""
        pass there { Sinh(x) -> Cosh(x); }
        pass back { Cosh(x) -> Sinh(x); }
        pass reshaping { Tan(x) -> Unsqueeze(x, axes = [0]); }
        pass by_size { Mod(x, y) if x.shape[0] % 3 == 0 -> Sub(x, y); }
        pass by_other_size { BitwiseOr(BitwiseNot(x), y) if y.shape[0] == 3 -> BitwiseXor(x, y); }
        pass by_contents { Div(x, y) if x.shape[0] + sum(y) == 5 -> Sub(x, y); }
        pass by_inner_size { Asin(ReduceMax(x)) if x.shape[0] == 3 -> Acos(ReduceMax(x)); }
        pass pair(stage = recognize) { [Asinh(x), Acosh(x)] -> [Neg(x), Abs(x)]; }
        pass joining {
          [Atan(x), Sub(x, y)] -> [*Split(Concat(Atan(x), Sub(x, y), axis = 0), split = [2, 2])];
        }
    """)


def test_rules_that_loop_are_named(own_optimizer, onnx_file, tmp_path):
    source = onnx_file(model("(float[2] x) => (float[2] y) { y = Sinh(x) }"))
    message = own_optimizer(source, "-o", tmp_path / "out.onnx", status=1).stderr
    assert "these rules loop: there (own.rule:2), back (own.rule:3)" in message
    assert not (tmp_path / "out.onnx").exists()


def test_a_result_of_another_shape_is_refused(own_optimizer, onnx_file, tmp_path):
    source = onnx_file(model("(float[2] x) => (float[2] y) { y = Tan(x) }"))
    result = own_optimizer(source, "-o", tmp_path / "out.onnx", "--explain", "y")
    assert "changes the shape of its result, from f32[2] to f32[1, 2]" in result.stderr
    assert operators(tmp_path / "out.onnx") == ["Tan"]


def test_roots_that_depend_on_each_other_are_not_joined(own_optimizer, onnx_file, tmp_path):
    source = onnx_file(
        model("(float[2] x) => (float[2] y) { a = Atan(x)  b = Sin(a)  y = Sub(x, b) }")
    )
    own_optimizer(source, "-o", tmp_path / "out.onnx", "-p", "joining")
    assert operators(tmp_path / "out.onnx") == ["Atan", "Sin", "Sub"]


def rewritten(own_optimizer, source, tmp_path, passes):
    own_optimizer(source, "-o", tmp_path / "out.onnx", "-p", passes)
    return {node.output[0]: node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node}


def test_a_guard_on_sizes_is_asked_anew_for_other_sizes(own_optimizer, onnx_file, tmp_path):
    """There are more sizes than the engine remembers, and each comes twice."""
    sizes = list(enumerate([*range(1, 150), *range(149, 0, -1)]))
    inputs = ", ".join(f"int32[{size}] x{i}" for i, size in sizes)
    outputs = ", ".join(f"int32[{size}] y{i}" for i, size in sizes)
    nodes = "  ".join(f"y{i} = Mod(x{i}, x{i})" for i, _ in sizes)
    source = onnx_file(model(f"({inputs}) => ({outputs}) {{ {nodes} }}"))
    assert rewritten(own_optimizer, source, tmp_path, "by_size") == {
        f"y{i}": "Mod" if size % 3 else "Sub" for i, size in sizes
    }


@pytest.mark.parametrize(
    ("name", "text", "operator"),
    [
        (
            "by_other_size",
            """(int32[1] a, int32[3] b, int32[3] c) => (int32[3] p, int32[3] y) {
                n = BitwiseNot(a)  m = BitwiseNot(b)  p = BitwiseOr(a, m)  y = BitwiseOr(n, c) }""",
            "BitwiseXor",
        ),
        (
            "by_contents",
            """(float[2] x) => (float[2] p, float[2] y) <float[1] c = {2}, float[1] d = {3}> {
                p = Div(x, c)  y = Div(x, d) }""",
            "Sub",
        ),
        (
            "by_inner_size",
            """(float[2] a, float[3] b) => (float[1] p, float[1] y) {
                m = ReduceMax(a)  n = ReduceMax(b)  p = Asin(m)  y = Asin(n) }""",
            "Acos",
        ),
    ],
)
def test_a_rule_fires_on_types_that_it_has_declined_before(
    name, text, operator, own_optimizer, onnx_file, tmp_path
):
    found = rewritten(own_optimizer, onnx_file(model(text)), tmp_path, name)
    assert found["p"] != operator
    assert found["y"] == operator


@pytest.mark.parametrize("others", [5, 40, 200])
def test_a_later_root_is_found_among_many_users(others, own_optimizer, onnx_file, tmp_path):
    nodes = [f"e{i} = Elu<alpha = {i}.5>(x)" for i in range(others)]
    nodes.insert(others // 2, "a = Asinh(x)  b = Acosh(x)")
    nodes.append(f"y = Max(a, b, {', '.join(f'e{i}' for i in range(others))})")
    source = onnx_file(model(f"(float[2] x) => (float[2] y) {{ {'  '.join(nodes)} }}"))
    found = rewritten(own_optimizer, source, tmp_path, "pair")
    assert (found["a"], found["b"]) == ("Neg", "Abs")
