"""--opset keeps what a model computes, across each kind of change between opsets."""

import onnx
import pytest

import judge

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
}


def model(opset, text):
    return onnx.parser.parse_model(f'<ir_version: 6, opset_import: ["" : {opset}]>\ng {text}')


@pytest.mark.parametrize("passes", [["-p", "none"], []], ids=["alone", "optimized"])
@pytest.mark.parametrize("name", CASES)
def test_raising_keeps_the_meaning(name, passes, optimize, onnx_file):
    source = onnx_file(model(*CASES[name]))
    output = optimize(source, "--opset", "21", *passes)
    judge.judge(source, output)
    raised = onnx.load(output)
    assert (raised.opset_import[0].version, raised.ir_version) == (21, 10)


@pytest.mark.parametrize(
    ("opset", "text", "reason"),
    [
        (
            7,
            """(float[1,2,2] x, float[2,2] k) => (float[1,2,2] y) {
            [old] y = BatchNormalization<spatial = 0>(x, k, k, k, k) }""",
            "to opset 9: spatial of BatchNormalization cannot be given in this opset",
        ),
        (
            11,
            """(float[1,2] x, float[0] r, float[2] s) => (float[A,B] y) {
            [old] y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">(x, r, s) }""",
            "to opset 13:",
        ),
    ],
    ids=["spatial", "half_pixel_for_nn"],
)
def test_what_cannot_be_converted_is_named(opset, text, reason, rulec_opt, onnx_file, tmp_path):
    output = tmp_path / "out.onnx"
    result = rulec_opt(onnx_file(model(opset, text)), "-o", output, "--opset", "21", status=1)
    assert f"cannot raise node 'old' {reason}" in result.stderr
    assert not output.exists()
