"""Default rewrites must leave a model that loads, accepts the same inputs and agrees."""

import numpy as np
import onnx
import pytest

import judge


def parse(graph, opset=18, ir=10):
    imports = f'"" : {opset}, "com.microsoft" : 1, "ai.onnx.ml" : 3, "local" : 1'
    return onnx.parser.parse_model(f"<ir_version: {ir}, opset_import: [{imports}]> {graph}")


def op_types(model):
    return [node.op_type for node in judge.all_nodes(model)]


@pytest.fixture
def rewritten(optimize):
    """rewritten(model, feeds, *options) is the result, once it has passed every check."""

    def run(model, feeds, *options):
        result = onnx.load(optimize(model, *options))
        assert judge.checks(result) or not judge.checks(model)
        before, after = judge.session(model), judge.session(result)
        for feed in feeds:
            for port, want, got in zip(
                model.graph.output, before.run(None, feed), after.run(None, feed), strict=True
            ):
                judge.same_output(port.name, want, got)
        return result

    return run


def floats(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def test_a_search_operator_keeps_its_subgraph(rewritten):
    model = parse("""
        g (int32[B,S] input_ids, int32[1] max_length) => (int32[B,L] sequences) {
          limit = Identity(max_length)
          sequences = com.microsoft.GreedySearch<eos_token_id = 3, pad_token_id = 3, model_type = 0,
            decoder = step (int32[B,S] input_ids, int32[B,S] position_ids,
                            int32[B,T] attention_mask, float[2,B,1,P,1] past_0)
                => (float[B,S,4] logits, float[2,B,1,P,1] present_0)
                <float[4,4] table = {0,1,0,0, 0,0,1,0, 1,0,0,0, 0,0,0,1}> {
              l = Gather(table, input_ids)
              logits = Identity(l)
              present_0 = Identity(past_0)
            }>(input_ids, limit)
        }""")
    feed = {"input_ids": np.int32([[1, 2]]), "max_length": np.int32([5])}
    result = rewritten(model, [feed])
    assert len(result.graph.node) == 1
    assert result.graph.node[0].attribute == model.graph.node[1].attribute


def test_a_foreign_subgraph_still_finds_its_outer_values(optimize):
    model = parse("""
        g (float[2] x) => (float[2] y) <float[2] a = {1, 2}, float[2] b = {1, 2}> {
          same = Identity(x)
          sum = Add(x, a)
          y = com.microsoft.Unknown<body = inner () => (float[2] z) { z = Mul(same, b) }>(sum)
        }""")
    result = onnx.load(optimize(model))
    assert result.graph.node[-1].attribute == model.graph.node[-1].attribute
    assert judge.checks(result)


# The Reshape hides from a runtime that the MatMul cannot work, until its target is folded.
CANNOT_RUN = """s = Shape<end = 1>(x) t = Concat<axis = 0>(s, five) r = Reshape(x, t)
                q = MatMul(r, x)"""


@pytest.mark.parametrize("taken", [True, False])
def test_a_branch_that_cannot_run_does_not_stop_the_model_loading(rewritten, taken):
    good, bad = ("then", "else") if taken else ("else", "then")
    model = parse(f"""
        g (float[2,3] x, bool c) => (float[?,?] y) <int64[1] five = {{5}}> {{
          y = If(c) <{good}_branch = a () => (float[?,?] p) {{ p = Relu(x) }},
                     {bad}_branch = b () => (float[?,?] q) {{ {CANNOT_RUN} }}>
        }}""")
    result = rewritten(model, [{"x": floats(2, 3), "c": np.array(taken)}])
    assert op_types(result) == ["Relu"]


def test_a_loop_body_that_cannot_run_does_not_stop_the_model_loading(rewritten):
    model = parse(f"""
        g (float[2,3] x, int64 n) => (float[?,?] y) <int64[1] five = {{5}}> {{
          y = Loop(n, "", x) <body = b (int64 i, bool go, float[?,?] v)
                                  => (bool on, float[?,?] q) {{ on = Identity(go) {CANNOT_RUN} }}>
        }}""")
    assert "Loop" not in op_types(rewritten(model, [{"x": floats(2, 3), "n": np.array(0)}]))


@pytest.mark.parametrize(("declared", "first"), [("-1, 3", "dim_value: 4"), ("7, 3", "")])
def test_declared_output_sizes_follow_what_becomes_provable(rewritten, declared, first):
    model = parse(f"""
        g (float[2,6] x) => (float[{declared}] y) <int64[1] three = {{3}}, int64[1] two = {{2}}> {{
          b = Shape<end = 1>(x) d = Mul(b, two) c = Concat<axis = 0>(d, three) y = Reshape(x, c)
        }}""")
    assert judge.checks(model)
    (output,) = rewritten(model, [{"x": floats(2, 6)}]).graph.output
    assert [str(dim).strip() for dim in output.type.tensor_type.shape.dim] == [
        first,
        "dim_value: 3",
    ]


def test_no_constant_gets_a_dtype_that_the_ir_version_lacks(rewritten):
    model = parse(
        """g (float[2] x) => (float[2] y) <float[2] w = {1, 2}, float s = {1}> {
             q = Cast<to = 17>(w) d = DequantizeLinear(q, s) y = Add(x, d) }""",
        opset=19,
        ir=8,
    )
    result = rewritten(model, [{"x": floats(2)}])
    assert onnx.TensorProto.FLOAT8E4M3FN not in {w.data_type for w in result.graph.initializer}


def test_no_identity_gets_a_dtype_that_the_runtime_lacks(rewritten):
    model = parse(
        """g (float[2] x) => (float[2] y, float[2] z) <float s = {1}> {
             a = QuantizeLinear<output_dtype = 22>(x, s) b = QuantizeLinear<output_dtype = 22>(x, s)
             y = DequantizeLinear(a, s) z = DequantizeLinear(b, s) }""",
        opset=21,
    )
    model.graph.output.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.INT4, [2]) for name in "ab"
    )
    assert op_types(rewritten(model, [])).count("QuantizeLinear") == 2


ATTENTION = """g (float[{batch},1,2,2] q) => (float[{batch},1,2,2] y) {{
                 s = MatMul(q, q) p = Softmax<axis = -1>(s) y = MatMul(p, q) }}"""


def test_attention_is_recognized_only_where_nothing_can_be_empty(rewritten):
    free, fixed = (parse(ATTENTION.format(batch=batch), 23, 11) for batch in ("B", 3))
    assert "Attention" not in op_types(rewritten(free, [{"q": floats(0, 1, 2, 2)}]))
    assert "Attention" in op_types(rewritten(fixed, [{"q": floats(3, 1, 2, 2)}]))


@pytest.mark.parametrize(("batch", "is_fused"), [("B", False), (3, True)])
def test_group_norm_is_recognized_only_where_nothing_can_be_empty(rewritten, batch, is_fused):
    graph = f"""g (float[{batch},4,3] x) => (float[{batch},4,3] y)
        <int64[3] groups = {{0,2,6}}, int64[3] back = {{0,4,3}}, float[2] k = {{1,2}}> {{
        r = Reshape(x, groups) n = InstanceNormalization(r, k, k) y = Reshape(n, back) }}"""
    result = rewritten(parse(graph, opset=21), [{"x": floats(3 if is_fused else 0, 4, 3)}])
    assert ("GroupNormalization" in op_types(result)) == is_fused


def test_asking_for_the_opset_gives_attention_and_a_warning(rulec_opt, onnx_file, tmp_path):
    model = onnx_file(parse(ATTENTION.format(batch="B")))
    said = rulec_opt(model, "-o", tmp_path / "out.onnx", "--opset", "23").stderr
    assert "the result runs only if no batch or sequence is empty" in said
    assert "Attention" in op_types(onnx.load(tmp_path / "out.onnx"))


def test_attention_on_joined_heads_passes_the_full_check(rewritten):
    model = parse(
        """g (float[B,S,2] x) => (float[B,S,2] y, float[?,2] flat)
               <int64[2] rows = {-1,2}, int64[4] heads = {0,0,2,1}, int64[3] joined = {0,0,2},
                float[2,2] w = {1,2,3,4}> {
             flat = Reshape(x, rows) r = Relu(flat) s = Shape(x) h = Reshape(r, s)
             h4 = Reshape(h, heads)
             q = Transpose<perm = [0,2,1,3]>(h4) kt = Transpose<perm = [0,2,3,1]>(h4)
             a = MatMul(q, kt) p = Softmax<axis = -1>(a) o = MatMul(p, q)
             t = Transpose<perm = [0,2,1,3]>(o) j = Reshape(t, joined) y = MatMul(j, w) }"""
    )
    assert "Attention" in op_types(rewritten(model, [{"x": floats(2, 3, 2)}], "--opset", "23"))


@pytest.mark.parametrize(
    "rounding",
    [
        "c = Ceil(d) y = Cast<to = 7>(c)",
        "c = Floor(d) y = Cast<to = 7>(c)",
        "y = Cast<to = 7>(d)",
        "e = Squeeze(d) r = Range(zero, e, one) y = Shape(r)",
        "r = Round(d) e = Equal(r, d) y = Cast<to = 7>(e)",
        "r = Sub(d, a) e = Greater(r, zero) y = Cast<to = 7>(e)",
        "e = Concat<axis = 0>(f, d) y = ArgMax(e)",
        "o = Optional(d) e = OptionalGetElement(o) y = Cast<to = 7>(e)",
    ],
)
def test_no_inexact_rule_moves_a_size(rewritten, rounding):
    model = parse(f"""
        g (float[H] x) => (int64[1] y)
            <float a = {{256}}, float b = {{224}}, float zero = {{0}}, float one = {{1}}> {{
          s = Shape(x) f = Cast<to = 1>(s) m = Mul(f, a) d = Div(m, b) {rounding}
        }}""")
    result = rewritten(model, [{"x": floats(size)} for size in range(7, 700, 7)])
    assert {"Mul", "Div"} <= set(op_types(result))


@pytest.mark.parametrize(
    ("shape", "weights", "body"),
    [
        ("1,2", "2,2", "m = MatMul(x, w) y = Mul(m, c)"),
        ("1,2", "2,2", "m = Gemm(x, w) y = Mul(m, c)"),
        ("1,2,1", "2,2,1", "m = Conv(x, w) y = Mul(m, c)"),
        ("1,2,1", "2,2,1", "m = ConvTranspose(x, w) y = Mul(m, c)"),
    ],
)
def test_a_huge_factor_stays_outside_a_sum(rewritten, shape, weights, body):
    model = parse(f"""g (float[{shape}] x) => (float[{shape}] y)
        <float[{weights}] w = {{1, -1, -1, 1}}, float c = {{-3.4e38}}> {{ {body} }}""")
    rewritten(model, [{"x": np.full([int(size) for size in shape.split(",")], 2, np.float32)}])


@pytest.mark.parametrize("flag", [2, -1])
@pytest.mark.parametrize(
    "body",
    [
        "t = Transpose(x) y = Gemm<transA = {flag}>(t, w)",
        "m = Gemm<transB = {flag}>(x, w) y = Mul(m, c)",
        "r = ReduceSum<keepdims = {flag}>(x, one) s = Shape(r) y = ConstantOfShape(s)",
        "r = ReduceSum<noop_with_empty_axes = {flag}>(x) s = Shape(r) y = ConstantOfShape(s)",
        "t = Trilu<upper = {flag}>(w) y = Add(x, t)",
        "v, i = TopK<largest = {flag}>(w, one) y = Add(x, v)",
    ],
)
def test_a_flag_that_is_neither_0_nor_1_means_what_it_does_to_the_runtime(rewritten, body, flag):
    model = parse(f"""g (float[2,2] x) => (float y)
        <float[2,2] w = {{1, 2, 3, 4}}, float[2] c = {{2, 3}}, int64[1] one = {{1}}>
        {{ {body.format(flag=flag)} }}""")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    rewritten(model, [{"x": floats(2, 2)}])


def test_a_long_chain_of_expands_takes_few_rewrites(rulec_opt, onnx_file, tmp_path):
    steps = " ".join(f"e{i} = Expand(v{i}, s) v{i + 1} = Add(e{i}, z)" for i in range(300))
    model = parse(f"g (float[N] v0, int64[1] s, float[M] z) => (float[?] v300) {{ {steps} }}")
    trace = rulec_opt(onnx_file(model), "-o", tmp_path / "out.onnx", "--trace").stderr
    assert trace.count("sink_expands") <= 3 * 300
    assert op_types(onnx.load(tmp_path / "out.onnx")).count("Expand") == 1


@pytest.mark.parametrize("body", ["q = Constant<value = float[2] {1, 2}>()", "q = Neg(k)"])
def test_an_untyped_branch_output_may_become_a_constant(rewritten, body):
    model = parse(f"""
        g (float[2] x, bool c) => (float[2] y) <float[2] k = {{3, 4}}> {{
          y = If(c) <then_branch = a () => (p) {{ p = Relu(x) }},
                     else_branch = b () => (q) {{ {body} }}>
        }}""")
    result = rewritten(model, [{"x": floats(2), "c": np.array(c)} for c in (True, False)])
    assert op_types(result) == ["If", "Relu"]


def test_a_constant_that_ir_3_lists_as_an_input_has_a_shape(rewritten):
    graph = """g (float[2] x, bool c) => (int64[1] y) {
        y = If(c) <then_branch = a () => (int64[] p) { p = Shape(x) },
                   else_branch = b () => (int64[] q) { n = Neg(x) m = ArgMax(n) q = Identity(m) }>
    }"""
    feeds = [{"x": floats(2), "c": np.array(c)} for c in (True, False)]
    assert "Shape" not in op_types(rewritten(parse(graph, opset=7, ir=3), feeds))


@pytest.mark.parametrize("options", [[], ["--opset", "11"]])
@pytest.mark.parametrize("roots", ["2] k = {9, 4}", "1] k = {36}"])
def test_branches_of_an_old_if_may_differ_where_a_runtime_cannot_see_it(rewritten, roots, options):
    graph = f"""g (float[2,3] x, bool c) => (int64[?] y) <float[{roots}> {{
        r = Sqrt(k) s = Cast<to = 7>(r) other = Reshape(x, s)
        z = If(c) <then_branch = a () => (p) {{ p = Relu(x) }},
                   else_branch = b () => (q) {{ q = Neg(other) }}>
        y = Shape(z)
    }}"""
    feeds = [{"x": floats(2, 3), "c": np.array(c)} for c in (True, False)]
    assert "Sqrt" not in op_types(rewritten(parse(graph, opset=10, ir=5), feeds, *options))


def test_a_size_on_which_onnx_and_its_runtime_disagree_is_not_declared(rewritten):
    model = parse("""g (float[1,1,6] x) => (float[1,1,13] y) <float[1,1,2] w = {1, 2}> {
        same = Identity(x)
        y = ConvTranspose<auto_pad = "SAME_UPPER", output_padding = [1], strides = [2]>(same, w)
    }""")
    assert judge.checks(model)
    assert op_types(rewritten(model, [{"x": floats(1, 1, 6)}])) == ["ConvTranspose"]


# r is f32[3, 2], which a runtime sees only once its target is folded.
SWAPPED = "s = Shape(x) t = Gather(s, swap) r = Reshape(x, t)"
FUNCTION = '<domain: "local", opset_import: ["" : 18]> F'


def if_not_taken(body):
    return f"""y = If(c) <then_branch = a () => (float[?,?] p) {{ p = Relu(x) }},
                          else_branch = b () => (float[?,?] q) {{ {body} }}>"""


@pytest.mark.parametrize(
    ("body", "function", "options"),
    [
        (if_not_taken("q = Add(r, x)"), "", ["--skip", "eliminate_if_with_const_cond"]),
        (if_not_taken("q = Add(r, x)"), "", ["-p", "fold_shapes,fold_constants"]),
        (
            if_not_taken("""q = Scan<num_scan_inputs = 1, body = each (float[?] e) => (float[?] o)
                { v = Add(r, x) m = ReduceSum<keepdims = 0>(v) o = Add(e, m) }>(x)"""),
            "",
            [],
        ),
        (if_not_taken("q = local.F(r, x)"), "(u, v) => (w) { w = Add(u, v) }", []),
        ("z = local.F(x) " + if_not_taken("q = Add(r, z)"), "(u) => (w) { w = Relu(u) }", []),
        ("y = local.F(r, x, c)", f"(u, x, c) => (y) {{ {if_not_taken('q = Add(u, x)')} }}", []),
    ],
    ids=["skipped", "not chosen", "scan", "in a call", "after a call", "in a function"],
)
def test_a_branch_that_cannot_run_goes_wherever_it_is(rewritten, body, function, options):
    model = parse(f"""g (float[2,3] x, bool c) => (float[?,?] y) <int64[2] swap = {{1, 0}}>
                      {{ {SWAPPED} {body} }} {function and FUNCTION} {function}""")
    result = rewritten(model, [{"x": floats(2, 3), "c": np.array(True)}], *options)
    assert "If" not in op_types(result)


def test_fixing_a_size_removes_a_branch_that_cannot_run_even_without_passes(rewritten):
    model = parse(
        f"g (float[N,M] x, bool c) => (float[?,?] y) {{ {if_not_taken('q = MatMul(x, x)')} }}"
    )
    rewritten(model, [{"x": floats(2, 3), "c": np.array(True)}], "--shape", "x=2x3", "-p", "none")


def test_two_calls_of_a_function_may_give_different_sizes(rewritten):
    model = parse(f"""g (float[4] a, float[4] b) => (int64[2] y) {{
        p = local.F(a) q = local.F(b) m = Shape(p) n = Shape(q) y = Sub(m, n)
    }} {FUNCTION} (u) => (w) {{ w = NonZero(u) }}""")
    rewritten(model, [{"a": floats(4), "b": np.float32([0, 1, 0, 0])}], "--opset", "19")


@pytest.mark.parametrize(
    ("declared", "body"),
    [
        ("float[7,2]", "local.F(r)"),
        ("seq(float[-1,2])", "SequenceConstruct(r, r)"),
        ("seq(float[7,2])", "SequenceConstruct(r, r)"),
        ("optional(float[-1,2])", "Optional(r)"),
        ("optional(float[7,2])", "Optional(r)"),
    ],
)
def test_a_false_size_goes_from_any_kind_of_output(rewritten, declared, body):
    model = parse(f"""g (float[2,3] x) => ({declared} y) <int64[2] swap = {{1, 0}}>
                      {{ {SWAPPED} y = {body} }} {FUNCTION} (u) => (w) {{ w = Relu(u) }}""")
    assert judge.checks(model)
    assert "Shape" not in op_types(rewritten(model, [{"x": floats(2, 3)}]))


def test_the_checker_does_not_take_a_free_batch_of_0_for_a_size(rewritten):
    model = parse("""g (float[0,6] x) => (float[1,2,3] y) <int64[2] k = {2, 3}> {
        s = Shape<end = 1>(x) t = Concat<axis = 0>(s, k) y = Reshape(x, t) }""")
    assert judge.checks(model)
    assert op_types(rewritten(model, [])) == ["Reshape"]


def loop_of(result, body):
    return f"""l = Loop(n, "") <body = k (int64 i, bool go) => (bool on, {result})
                                        {{ on = Identity(go) {body} }}>"""


def mapped(item, body):
    return f"""e = SequenceConstruct({item})
        m = SequenceMap<body = k (float[?,?] u) => (float[?,?] v) {{ {body} }}>(e)"""


THEN_MISFIT = if_not_taken("q = Add(z, x)")


@pytest.mark.parametrize(
    "body",
    [
        if_not_taken("q = com.microsoft.FusedMatMul(r, r)"),
        f"z = com.microsoft.Trilu(r) {THEN_MISFIT}",
        f"z = ai.onnx.ml.Binarizer(r) {THEN_MISFIT}",
        f"o = Optional(r) z = OptionalGetElement(o) {THEN_MISFIT}",
        f"e = SplitToSequence(r, n) z = SequenceAt(e, zero) {THEN_MISFIT}",
        f"{mapped('r', 'v = Relu(u)')} z = SequenceAt(m, zero) {THEN_MISFIT}",
        if_not_taken(f"{mapped('r', 'v = Add(u, x)')} q = SequenceAt(m, zero)"),
        if_not_taken(f"{mapped('x', 'v = Add(r, x)')} q = SequenceAt(m, zero)"),
        if_not_taken(f"{loop_of('v', 'v = Add(r, x)')} q = Flatten(l)"),
        f"{loop_of('v', 'v = Relu(r)')} z = ReduceMax<keepdims = 0>(l, first) {THEN_MISFIT}",
    ],
)
def test_a_fault_that_only_a_runtime_can_see_stays_hidden(rewritten, body):
    model = parse(f"""g (float[2,3] x, bool c, int64 n) => (float[?,?] y)
        <int64[2] swap = {{1, 0}}, int64 zero = {{0}}, int64[1] first = {{0}}>
        {{ {SWAPPED} {body} }}""")
    feed = {"x": floats(2, 3), "c": np.array(True), "n": np.array(2)}
    assert "Gather" not in op_types(rewritten(model, [feed]))


def test_a_foreign_subgraph_sees_no_new_shape(optimize):
    model = parse(f"""g (float[2,3] x) => (float[?,?] y) <int64[2] swap = {{1, 0}}> {{ {SWAPPED}
        y = com.microsoft.Unknown<body = inner () => (float[?,?] z) {{ z = Add(r, x) }}>() }}""")
    result = onnx.shape_inference.infer_shapes(onnx.load(optimize(model)))
    assert result.graph.node[-1].attribute == model.graph.node[-1].attribute
    (seen,) = [entry for entry in result.graph.value_info if entry.name == "r"]
    assert not any(dim.dim_value for dim in seen.type.tensor_type.shape.dim)


@pytest.mark.parametrize(
    "body", ["z = ai.onnx.ml.Binarizer(r)", "o = Optional(r) z = OptionalGetElement(o)"]
)
def test_a_false_size_that_only_the_checker_can_refute_stays_hidden(rewritten, body):
    model = parse(f"""g (float[2,3] x) => (float[7,2] y) <int64[2] swap = {{1, 0}}, float[7,2] z>
                      {{ {SWAPPED} {body} y = Neg(z) }}""")
    assert judge.checks(model)
    rewritten(model, [{"x": floats(2, 3)}])


def test_a_shape_that_a_runtime_could_already_see_is_not_hidden(rewritten):
    model = parse("""g (float[2,3] x) => (float[2,3] y) {
        i = Identity(x) r = Relu(i) y = ai.onnx.ml.Binarizer(r) }""")
    assert op_types(rewritten(model, [{"x": floats(2, 3)}])) == ["Relu", "Binarizer"]


@pytest.mark.parametrize("pool", ["MaxPool", "AveragePool", "LpPool"])
def test_a_runtime_is_not_shown_a_pool_whose_size_it_infers_wrongly(rewritten, pool):
    window = "kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1"
    model = parse(f"""g (float[1,1,N] x) => (float[1,1,?] y) <float[3] k = {{1, 2, 3}}> {{
        p = {pool}<{window}>(x) y = Add(p, k) }}""")
    rewritten(model, [{"x": floats(1, 1, 5)}], "--dim", "N=5")


@pytest.mark.parametrize(
    "body",
    [
        "y = Concat<axis = 0>(r, e)",
        "q = SequenceConstruct(r, e) y = ConcatFromSequence<axis = 0>(q)",
    ],
)
def test_a_runtime_is_not_shown_empty_parts_that_differ(rewritten, body):
    model = parse(f"""g (float[3,0] x, float[0,5] e) => (float[?,?] y) <int64[2] swap = {{1, 0}}> {{
        s = Shape(x) t = Gather(s, swap) r = Reshape<allowzero = 1>(x, t) {body} }}""")
    rewritten(model, [{"x": floats(3, 0), "e": floats(0, 5)}])


@pytest.mark.parametrize(
    "body",
    [
        "a = Mul(k, k) l = Log(a) b = Log(k) d = Div(l, b) y = Cast<to = 7>(d)",
        "l = Log(k) e = Exp(l) y = Cast<to = 7>(e)",
        "l = Atan(k) e = Tan(l) f = Less(e, k) y = Cast<to = 7>(f)",
        "l = Log(k) b = Log(x) d = Div(l, b) f = Floor(d) y = Cast<to = 7>(f)",
        """n = Constant<value_int = 1>() z = Loop(n, "") <body = b (int64 i, bool go)
               => (bool on, int64[128] v) { on = Identity(go) f = Cast<to = 1>(i) a = Add(k, f)
                                            l = Log(a) e = Exp(l) v = Cast<to = 7>(e) }>
           y = Squeeze(z)""",
        """t = Constant<value_float = 10.0>() a = Constant<value_int = 0>()
           d = Div(k, t) s = CumSum(d, a) m = Mul(s, t) y = Cast<to = 7>(m)""",
    ],
)
def test_no_integer_depends_on_a_last_bit_that_only_we_compute(rewritten, body):
    numbers = np.arange(2, 130, dtype=np.float32)
    model = parse(f"g (float[128] x) => (int64[128] y) {{ {body} }}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(numbers, "k"))
    rewritten(model, [{"x": numbers}])


@pytest.mark.parametrize(
    "body",
    [
        "d = Div(k, t) m = Mul(d, t) y = Cast<to = 7>(m)",
        "d = Div(k, t) m = Mul(d, x) y = Cast<to = 7>(m)",
        "s = Sqrt(k) m = Mul(s, s) f = Floor(m) y = Cast<to = 7>(f)",
        "s = Mul(k, k) a = Add(s, t) y = Cast<to = 7>(a)",
        """s = Mul(k, k) a = Add(s, t) c = Cast<to = 7>(a) z = Cast<to = 7>(k) g = Greater(k, t)
           y = Where(g, c, z)""",
        """f = Cast<to = 1>(k) s = Mul(f, f) h = Cast<to = 10>(s) a = Add(h, t)
           y = Cast<to = 7>(a)""",
        """n = Constant<value_int = 1>() z = Loop(n, "") <body = b (int64 i, bool go)
               => (bool on, int64[128] v) { on = Identity(go) f = Cast<to = 10>(i) a = Add(k, f)
                                            s = Mul(a, a) p = Add(s, t) v = Cast<to = 7>(p) }>
           y = Squeeze(z)""",
    ],
)
def test_no_integer_depends_on_a_rounding_to_f16_that_a_runtime_skips(rewritten, body):
    model = parse(f"g (float16[128] x) => (int64[128] y) {{ {body} }}")
    for name, numbers in {"k": np.arange(2, 130), "t": 7}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float16(numbers), name))
    rewritten(model, [{"x": np.full(128, 7, np.float16)}])


def test_exact_arithmetic_in_f16_still_folds(rewritten):
    model = parse("g () => (int64[40] y) { s = Mul(k, k) a = Add(s, k) y = Cast<to = 7>(a) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(40, dtype="e"), "k"))
    assert not {"Mul", "Add", "Cast"} & set(op_types(rewritten(model, [{}])))


def test_a_loop_that_rounds_f32_still_folds(rewritten):
    model = parse("""g () => (int64[3] y) <int64 n = {3}, float k = {0.7}> {
        y = Loop(n, "") <body = b (int64 i, bool go) => (bool on, int64 v) {
              on = Identity(go) f = Cast<to = 1>(i) m = Mul(f, k) v = Cast<to = 7>(m) }> }""")
    assert "Loop" not in op_types(rewritten(model, [{}]))


def test_buckets_whose_edges_are_powers_of_two_still_fold(rewritten):
    model = parse("""g () => (int64[200] y)
        <float one = {1}, float end = {201}, float eight = {8}, float span = {2.7725887}> {
        n = Range(one, end, one) q = Div(n, eight) l = Log(q) d = Div(l, span) m = Mul(d, eight)
        y = Cast<to = 7>(m) }""")
    assert "Log" not in op_types(rewritten(model, [{}]))
