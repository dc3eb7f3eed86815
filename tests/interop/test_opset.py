"""--opset keeps what a model computes, across each kind of change between opsets."""

import onnx
import pytest

import judge

NEWEST = 28  # that ONNX Runtime loads
TF_NEAREST = 'coordinate_transformation_mode = "tf_half_pixel_for_nn"'

# The old opset, and a graph whose operators have since changed.
CASES = {
    "attributes become inputs": (
        9,
        """(float[2,4] x) => (float[A,B] y, int64[C,D] i) {
        p = Pad<pads = [0, 1, 0, 1], value = 2.0>(x)
        s = Slice<starts = [1], ends = [5], axes = [1]>(p)
        c = Clip<min = -0.5, max = 3.0>(s)  u = Unsqueeze<axes = [0]>(c)
        m = ReduceMean<axes = [0]>(u)
        r = ReduceSum<axes = [0], keepdims = 0>(m)  d = Dropout<ratio = 0.3>(r)
        y, i = TopK<k = 2>(d) }""",
    ),
    "an even split": (
        11,
        "(float[N,6] x) => (float[N,3] y, float[N,3] z) { y, z = Split<axis = 1>(x) }",
    ),
    "an even split of a symbolic axis": (
        13,
        """(float[N] x) => (float[A] y, float[B] z) {
        t = Concat<axis = 0>(x, x)  y, z = Split(t) }""",
    ),
    "an uneven split": (
        11,
        "(float[5] x) => (float[2] y, float[3] z) { y, z = Split<split = [2, 3]>(x) }",
    ),
    "softmax over several axes": (11, "(float[N,M,3] x) => (float[N,M,3] y) { y = Softmax(x) }"),
    "softmax over the last axis": (11, "(float[N,3] x) => (float[N,3] y) { y = LogSoftmax(x) }"),
    "hardmax": (11, "(float[2,2,3] x) => (float[2,2,3] y) { y = Hardmax(x) }"),
    "upsample": (
        7,
        """(float[1,1,3,3] x) => (float[1,1,A,B] y, float[1,1,A,B] z) {
        y = Upsample<scales = [1.0, 1.0, 2.0, 1.5]>(x)
        z = Upsample<scales = [1.0, 1.0, 2.0, 1.5], mode = "linear">(x) }""",
    ),
    "shrinking": (
        10,
        """(float[1,1,7,7] x) => (float[1,1,A,B] y) <float[4] s = {1, 1, 0.6, 0.6}> {
        y = Resize(x, s) }""",
    ),
    "scatter": (
        9,
        "(float[3] x, float[1] u) => (float[3] y) <int64[1] i = {1}> { y = Scatter(x, i, u) }",
    ),
    "roi align": (
        10,
        """(float[1,1,6,6] x) => (float[1,1,2,2] y)
        <float[1,4] r = {1, 1, 4, 4}, int64[1] b = {0}> {
        y = RoiAlign<output_height = 2, output_width = 2>(x, r, b) }""",
    ),
    "grid sample": (
        16,
        """(float[1,1,3,3] x, float[1,2,2,2] g) => (float[1,1,2,2] y) {
        y = GridSample<mode = "bicubic">(x, g) }""",
    ),
    "the axis of a DFT": (17, "(float[1,4,3,1] x) => (float[1,4,3,2] y) { y = DFT(x) }"),
    "batch normalization": (
        7,
        """(float[1,2,2] x) => (float[1,2,2] y) <float[2] k = {1, 2}> {
        y = BatchNormalization<spatial = 1>(x, k, k, k, k) }""",
    ),
    "a branch": (
        11,
        """(float[2,2,3] x, bool c) => (float[2,2,3] y) {
        y = If(c) <then_branch = a () => (float[2,2,3] o) { o = Softmax(x) },
                   else_branch = b () => (float[2,2,3] o) { t = Unsqueeze<axes = [0]>(x)
        o = Squeeze<axes = [0]>(t) }> }""",
    ),
    "softmax at an unknown rank": (
        11,
        """(float[N,M,3] x) => (float[A] y) <int64[1] flat = {-1}> {
        u = Squeeze(x)  v = Unsqueeze<axes = [0]>(u)  s = LogSoftmax<axis = 1>(v)
        y = Reshape(s, flat) }""",
    ),
    "softmax of nothing": (
        11,
        """(float[N,M,3] x) => (float[N,A,3] y, float[N,A,3] z)
        <int64[1] one = {1}, int64[1] end = {999}> {
        e = Slice(x, one, end, one)  y = Softmax(e)  z = Hardmax<axis = 0>(e) }""",
    ),
    "upsample by computed scales": (
        9,
        """(float[1,1,H,W] x) => (float[1,1,A,B] y) <float[4] want = {1, 1, 17, 24}> {
        s = Shape(x)  f = Cast<to = 1>(s)  k = Div(want, f)  y = Upsample(x, k) }""",
    ),
    "shrinking and enlarging": (
        10,
        """(float[7,5] x) => (float[A,B] y, float[A,C] z)
        <float[2] s = {0.6, 2.5}, float[2] t = {0.6, 1.15}> {
        y = Resize(x, s)  z = Resize(x, t) }""",
    ),
    "resize by computed scales": (
        10,
        """(float[H,W] x) => (float[A,B] y) <float[2] want = {2.2, 5.5}> {
        s = Shape(x)  f = Cast<to = 1>(s)  k = Div(want, f)  y = Resize(x, k) }""",
    ),
    "the half pixel of TensorFlow": (
        11,
        f"""(float[4,14] x) => (float[A,B] y, float[C,D] z, float[A,B] w)
        <float[0] e = {{}}, float[2] s = {{1.5, 0.5}}, int64[2] n = {{4, 41}}> {{
        y = Resize<nearest_mode = "floor", {TF_NEAREST}>(x, e, s)
        z = Resize<nearest_mode = "floor", {TF_NEAREST}>(x, e, e, n)
        w = Resize<{TF_NEAREST}>(x, e, s) }}""",
    ),
    "the mask of a dropout, as numbers": (
        9,
        """(float[N] x) => (float[N] y, float[N] m) {
        a, unused = Dropout(x)  y, m = Dropout(a) }""",
    ),
    "the mask of a dropout, as truths": (
        10,
        "(float[N] x) => (float[N] y, bool[N] m) { y, m = Dropout(x) }",
    ),
    "statistics for each element": (
        7,
        """(float[N,2,2] x) => (float[N,2,2] y) <float[2,2] k = {1, 2, 3, 4}> {
        y = BatchNormalization<spatial = 0>(x, k, k, k, k) }""",
    ),
    "bounds beyond f16": (
        10,
        """(float16[N] x) => (float16[N] y, float16[M] z) {
        y = Clip<min = 0.0, max = 3.4e38>(x)  z = Pad<pads = [1, 0], value = -1e9>(x) }""",
    ),
    "a scan of a batch": (
        8,
        """(float[N,2] s, float[N,M,2] x, float[2] k) => (float[N,2] t, float[N,M,2] y) {
        t, y = Scan<num_scan_inputs = 1, directions = [1],
                    body = b (float[2] p, float[2] q) => (float[2] u, float[2] v) {
                        u = Add(p, q)  w = Mul(u, k)  v = Clip<min = 0.0>(w) }>("", s, x) }""",
    ),
    "experimental operators": (
        8,
        """(float[N,2,5,6] x) => (float[N,2,A,B] y, float[N,2,C,D] z, float[N,2,E,6] w)
        <int64[1] start = {1}, int64[1] end = {-1}, int64[1] axis = {2}> {
        a = ImageScaler<scale = 0.5, bias = [1.0, 2.0]>(x)  b = Affine<alpha = 2.0, beta = -1.0>(a)
        c = Scale<scale = 0.3>(b)  d = ScaledTanh<alpha = 2.0, beta = 0.5>(c)
        e = ParametricSoftplus<alpha = 1.5, beta = 3.0>(d)  f = ThresholdedRelu<alpha = 0.7>(e)
        g = Softmax(f)  y = Crop<border = [1, 2, 0, 1]>(g)
        z = Crop<border = [1, 2, 0, 0], scale = [2, 3]>(e)
        w = DynamicSlice(e, start, end, axis) }""",
    ),
    "mean and variance": (
        8,
        """(float[N,2,3,4] x) => (float[N,2,3,4] y, float[N,2,3,4] z, float[N,2,3,4] w) {
        y = MeanVarianceNormalization(x)  z = MeanVarianceNormalization<across_channels = 1>(x)
        w = MeanVarianceNormalization<normalize_variance = 0>(x) }""",
    ),
    "an early layer normalization": (
        11,
        """(float[N,2,3] x, float[3] k) => (float[N,2,3] y, float[N,2,1] m) {
        a, m = LayerNormalization(x, k, k)  y = Softmax(a) }""",
    ),
    "a scale for each group": (
        18,
        """(float[N,6,2] x, float[2] s, float[2] b) => (float[N,6,2] y) {
        y = GroupNormalization<num_groups = 2>(x, s, b) }""",
    ),
    "global norms": (
        7,
        """(float[N,2,3] x) => (float[N,2,1] y, float[N,2,1] z) {
        y = GlobalLpPool(x)  z = GlobalLpPool<p = 3>(x) }""",
    ),
    "logarithms of integers": (
        13,
        """(int32[N,4] x) => (int32[N,1] y, int32[N] z) {
        y = ReduceLogSum<axes = [1]>(x)  z = ReduceLogSumExp<axes = [1], keepdims = 0>(x) }""",
    ),
    "default axes": (
        9,
        "(float[N,2,3,4] x) => (float[N,2,3,4] y) { y = MeanVarianceNormalization(x) }",
    ),
    "swish": (24, "(float[N] x) => (float[N] y) { y = Swish<alpha = 2.0>(x) }"),
    "a function": (
        10,
        """(float[N,2,3] x) => (float[1,N,2,3] y) { t = local.F<slope = 0.5>(x)  y = local.G(t) }
        <domain: "local", opset_import: ["" : 10]> F <slope> (a) => (b) {
            [soft] s = Softmax(a)  l = LeakyRelu<alpha: float = @slope>(s)  b = Sub(l, a) }
        <domain: "local", opset_import: ["" : 10, "local" : 1]> G (a) => (b) {
            f = local.F(a)  b = Unsqueeze<axes = [0]>(f) }""",
    ),
    "a function with an attribute of a withdrawn version": (
        18,
        """(float[N,4,2] x, float[2] k) => (float[N,4,2] y) { y = local.F<groups = 2>(x, k) }
        <domain: "local", opset_import: ["" : 18]> F <groups> (a, k) => (b) {
            t = GroupNormalization<num_groups: int = @groups>(a, k, k)
            b = GroupNormalization<num_groups = 2>(t, k, k) }""",
    ),
    "a function that needs its calls": (
        10,
        """(float[N,2,3] x) => (float[N,3] y) { y = local.G<axes = [1]>(x) }
        <domain: "local", opset_import: ["" : 10]> F (a) => (b) {
            b = Clip<min = 0.0>(a) }
        <domain: "local", opset_import: ["" : 10, "local" : 1]> G <axes> (a) => (b) {
            f = local.F(a)  b = ReduceSum<axes: ints = @axes, keepdims = 0>(f) }""",
    ),
}


def model(opset, text):
    imports = f'"" : {opset}' + (', "local" : 1' if "local." in text else "")
    version = 8 if "local." in text else 6
    return onnx.parser.parse_model(f"<ir_version: {version}, opset_import: [{imports}]>\ng {text}")


@pytest.mark.parametrize("name", CASES)
def test_raising_to_every_opset_keeps_the_meaning(name, optimize, onnx_file):
    opset, text = CASES[name]
    source = onnx_file(model(opset, text))
    for target in range(opset + 1, 22 if name == "roi align" else NEWEST + 1):
        output = optimize(source, "--opset", str(target), "-p", "none")
        judge.judge(source, output)
        raised = onnx.load(output)
        for owner in [raised, *raised.functions]:
            assert {o.version for o in owner.opset_import if not o.domain} == {target}


@pytest.mark.parametrize("name", CASES)
def test_a_raised_model_is_optimized(name, optimize, onnx_file):
    source = onnx_file(model(*CASES[name]))
    target, ir_version = (21, 10) if CASES[name][0] < 21 else (25, 13)
    output = optimize(source, "--opset", str(target), "--self-check")
    judge.judge(source, output)
    assert onnx.load(output).ir_version == ir_version


@pytest.mark.parametrize("name", ["experimental operators", "a scale for each group"])
def test_a_withdrawn_operator_can_be_verified(name, rulec_opt, onnx_file, tmp_path):
    source = onnx_file(model(*CASES[name]))
    result = rulec_opt(source, "-o", tmp_path / "out.onnx", "--opset", "21", "--verify")
    assert "verified" in result.stderr


def test_functions_are_inlined_only_if_they_need_their_calls(optimize):
    kept = onnx.load(optimize(model(*CASES["a function"]), "--opset", "21"))
    assert [function.name for function in kept.functions] == ["F", "G"]
    needy = model(*CASES["a function that needs its calls"])
    assert not onnx.load(optimize(needy, "--opset", "21")).functions


def test_a_bound_takes_a_dtype_that_is_unknown(optimize, onnx_file):
    text = """(float16[N] x) => (float16[N] y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 10]> F (a) => (b) { b = Clip<min = 0.5>(a) }"""
    source = onnx_file(model(10, text))
    output = optimize(source, "--opset", "15")
    judge.judge(source, output)
    assert "CastLike" in [node.op_type for node in onnx.load(output).functions[0].node]


@pytest.mark.parametrize(
    "node",
    ["Gelu(x)", "HardSwish(x)", "Upsample(x, s)", "Scatter(x, i, s)"],
    ids=lambda node: node.partition("(")[0],
)
def test_an_operator_outside_its_opsets_becomes_valid(node, optimize):
    text = f"(float[2] x) => (float[A] y) <float[1] s = {{2}}, int64[1] i = {{1}}> {{ y = {node} }}"
    raised = onnx.load(optimize(model(12, text), "--opset", "20"))
    onnx.checker.check_model(raised, full_check=True)
    judge.session(raised)


REFUSED = {
    "sequence_lens": (
        8,
        """(int64[1] n, float[1,2] x) => (float[1,2] y) {
        [old] y = Scan<num_scan_inputs = 1, body = b (float p) => (float q) { q = Neg(p) }>(n, x)
        }""",
        "to opset 9: later opsets have no sequence_lens",
    ),
    "saved statistics": (
        7,
        """(float[1,2] x, float[2] k) => (float[1,2] y, float[2] d) {
        [old] y, a, b, c, d = BatchNormalization(x, k, k, k, k) }""",
        "to opset 14: its output saved_var is in use",
    ),
    "withdrawn": (
        9,
        "(float[2] x) => (float[2] y) { [old] y = GRUUnit(x, x, x, x) }",
        "to opset 10: ONNX withdrew the operator",
    ),
    "too new": (
        9,
        "(float[2] x) => (float[2] y) { [old] y = Swish(x) }",
        "to opset 22: this version of Swish begins with opset 24",
    ),
    "no kernel for the dtype": (
        16,
        "(double[2] x) => (double[2] y) { [old] y = LeakyRelu(x) }",
        "to opset 22: ONNX Runtime",
    ),
    "no kernel": (
        9,
        "(float[2] x) => (float[2] y) { [old] y = RandomUniformLike(x) }",
        "to opset 22: ONNX Runtime",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_converted_is_named(name, rulec_opt, onnx_file, tmp_path):
    opset, text, reason = REFUSED[name]
    output = tmp_path / "out.onnx"
    result = rulec_opt(onnx_file(model(opset, text)), "-o", output, "--opset", "22", status=1)
    assert f"cannot raise node 'old' {reason}" in result.stderr
    assert not output.exists()


def test_another_runtime_may_have_the_kernel(optimize):
    raised = optimize(model(*REFUSED["no kernel"][:2]), "--opset", "22", "--any-runtime")
    onnx.checker.check_model(onnx.load(raised), full_check=True)
