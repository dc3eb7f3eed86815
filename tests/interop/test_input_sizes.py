"""What the names and sizes of an input's dimensions promise, and how options bind them."""

import numpy as np
import onnx
import pytest

import judge

HEADER = '<ir_version: 8, opset_import: ["" : 18]>\n'


def parse(text, **names):
    """A model from ONNX text, with some of its dimensions renamed to what the text cannot spell."""
    model = onnx.parser.parse_model(HEADER + text)
    for port in model.graph.input:
        for dim in port.type.tensor_type.shape.dim:
            if dim.dim_param in names:
                dim.dim_param = names[dim.dim_param]
    return model


def shapes(path):
    return [
        [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]
        for port in onnx.load(path).graph.input
    ]


def assert_agree(model, path, *input_shapes):
    feed = {
        port.name: np.arange(np.prod(shape), dtype="f").reshape(shape)
        for port, shape in zip(model.graph.input, input_shapes, strict=True)
    }
    wanted, got = (judge.session(each).run(None, feed)[0] for each in (model, onnx.load(path)))
    judge.same_output("y", wanted, got)


def types(path):
    return [node.op_type for node in onnx.load(path).graph.node]


LIKE_OTHER = "g ({}) => (float[?, ?] y) {{ s = Shape(b) r = Reshape(a, s) y = Relu(r) }}"


def test_a_name_that_one_input_repeats_promises_nothing_anywhere(optimize):
    model = parse(LIKE_OTHER.format("float[d, d] a, float[d, d] b"))
    output = optimize(model)
    assert_agree(model, output, (2, 3), (3, 2))
    assert shapes(output) == [["d", "d"], ["d", "d"]]
    assert shapes(optimize(model, "--shape", "a=2x3")) == [[2, 3], ["d", "d"]]
    assert shapes(optimize(model, "--dim", "d=4")) == [[4, 4], [4, 4]]


def test_a_name_that_inputs_share_is_trusted_unless_told_otherwise(optimize):
    model = parse(LIKE_OTHER.format("float[m, n] a, float[m, n] b"))
    assert types(optimize(model)) == ["Relu"]
    assert_agree(model, optimize(model, "--distinct-dims"), (2, 3), (3, 2))
    assert shapes(optimize(model, "--distinct-dims", "--shape", "a=2x3")) == [[2, 3], ["m", "n"]]


def test_zero_is_an_unknown_size(optimize):
    model = parse("g (float[0, 2] x) => (float[0, 2] y) { a = Exp(x) y = Neg(a) }")
    output = optimize(model)
    assert (types(output), shapes(output)) == (["Exp", "Neg"], [[0, 2]])
    bound = optimize(model, "--shape", "x=3x2")
    assert shapes(bound) == [[3, 2]] and judge.checks(onnx.load(bound))


@pytest.mark.parametrize("parts", ["past, x", "x, past"])
def test_concat_takes_no_size_from_an_operand_that_may_be_empty(optimize, parts):
    model = parse(f"""g (float[1, T, 4] past, float[B, S, 4] x) => (int64[3] y) {{
      c = Concat<axis = 1>({parts}) y = Shape(c) }}""")
    output = optimize(model)
    assert_agree(model, output, (1, 0, 4), (3, 2, 4))
    assert_agree(model, output, (1, 2, 4), (3, 0, 4))
    assert_agree(model, output, (1, 0, 4), (3, 0, 4))


DECODER = """g (float[B, old] past, float[B, new] x, float[B, total] mask) => (float[?, ?] y) {
  k = Concat<axis = 1>(past, x) s = Shape(k) r = Reshape(mask, s) y = Add(r, k) }"""


def test_a_sum_of_names_is_that_sum(optimize):
    model = parse(DECODER, total="old + new")
    output = optimize(model)
    assert types(output) == ["Concat", "Add"]
    assert shapes(output)[2] == ["B", "old + new"]


@pytest.mark.parametrize(
    "options",
    [
        ["--dim=old=3", "--dim=new=2"],
        ["--dim=old + new=5", "--dim=new=2"],
        ["--dim=old=3", "--dim=new+old=5"],
        ["--dim=old=3", "--shape=mask=1x5"],
        ["--dim=old=3", "--dim=new=2", "--distinct-dims"],
    ],
)
def test_two_of_a_sum_and_its_terms_bind_the_third(optimize, options):
    output = optimize(parse(DECODER, total="old + new"), "--dim=B=1", *options)
    assert shapes(output) == [[1, 3], [1, 2], [1, 5]]


def test_sizes_cannot_contradict_a_sum(rulec_opt, onnx_file):
    model = onnx_file(parse(DECODER, total="old + new"))
    options = ["--print", "--dim=old=3", "--dim=new=2", "--dim=old + new=6"]
    assert "'old + new' is 5, so it cannot be 6" in rulec_opt(model, *options, status=2).stderr


def test_lowering_asks_only_for_the_terms_of_a_sum(rulec_opt, onnx_file, tmp_path):
    model = onnx_file(parse(DECODER, total="old + new"))
    message = rulec_opt(model, "--target", "atlas_a2", "-o", tmp_path / "out", status=1).stderr
    assert "--dim old=" in message and "--dim new=" in message and "mask" not in message


def test_a_name_that_adds_a_number_is_bound_but_not_trusted(optimize):
    model = parse(
        """g (float[old] past, float[total] mask) => (int64[1] y) <float[1] one = {1}> {
          k = Concat<axis = 0>(past, one) a = Shape(k) b = Shape(mask) y = Sub(a, b) }""",
        total="old + 1",
    )
    assert_agree(model, optimize(model), (0,), (12,))
    assert shapes(optimize(model, "--dim=old=3")) == [[3], [4]]
    assert shapes(optimize(model, "--dim=old=3", "--dim=old + 1=9")) == [[3], [9]]
