"""The forms that valid and nearly valid models come in, each as docs/files.md describes it."""

import os
import re
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import judge

# A rule takes the Identity, so the graph is written part by part and not copied whole.
HEADER = '<ir_version: 10, opset_import: ["": 21]>'
PLAIN = "g (float[2] x) => (float[2] y) { a = Identity(x) y = Relu(a) }"


def parse(graph=PLAIN, header=HEADER):
    return onnx.parser.parse_model(f"{header} {graph}")


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def weights(path):
    return {t.name: numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer}


def field(number, contents):
    """One length-prefixed field, for what the onnx package will not write."""
    wrapped = onnx.AttributeProto(s=contents).SerializeToString()[1:]
    tag = onnx.AttributeProto(i=number << 3 | 2).SerializeToString()[1:]
    return tag + wrapped


@pytest.fixture
def agreed(optimize, onnx_file):
    """agreed(model, *options) optimizes it, has the result judged, and returns its path."""

    def run(model, *options):
        original = onnx_file(model)
        optimized = optimize(original, *options)
        judge.judge(original, optimized)
        return optimized

    return run


# ---- Tensors ----

NUMBERS = {
    "FLOAT": [1.5, -0.0, np.inf],
    "DOUBLE": [1e-300, -2.0, 3.0],
    "COMPLEX64": [1 + 2j, 3j, -1],
    "COMPLEX128": [1 + 2j, 3j, -1],
    "BOOL": [True, False, True],
    "STRING": [b"a", b"", b"b\0c"],
    **{f"INT{n}": [-(2 ** (n - 1)), 1, 2 ** (n - 1) - 1] for n in (2, 4, 8, 16, 32, 64)},
    **{f"UINT{n}": [0, 1, 2**n - 1] for n in (2, 4, 8, 16, 32, 64)},
    "FLOAT8E8M0": [0.5, 1.0, 4.0],
}
DTYPES = [name for name in TensorProto.DataType.keys() if name != "UNDEFINED"]  # noqa: SIM118


@pytest.mark.parametrize("name", DTYPES)
def test_typed_fields_hold_the_same_as_raw_data(optimize, name):
    dtype = getattr(TensorProto, name)
    typed = helper.make_tensor("typed", dtype, [9], NUMBERS.get(name, [0.5, -1.0, 3.0]) * 3)
    raw = numpy_helper.from_array(numpy_helper.to_array(typed), "raw")
    assert not typed.raw_data
    model = parse("g () => (float y) { y = other.Use(typed, raw) }")
    model.graph.initializer.extend([typed, raw])
    (use,) = (merged := onnx.load(optimize(model))).graph.node
    assert use.input == ["typed", "typed"]
    assert merged.graph.initializer == [typed]


@pytest.mark.parametrize("name", ["INT4", "UINT4", "FLOAT4E2M1", "FLOAT8E4M3FN", "BFLOAT16"])
def test_narrow_types_are_folded_to_the_right_numbers(optimize, name):
    numbers = [1, 0, 3, 2, 6]
    model = parse(
        "g () => (float[5] y) { y = Cast<to = 1>(w) }", '<ir_version: 11, opset_import: ["": 23]>'
    )
    model.graph.initializer.append(
        helper.make_tensor("w", getattr(TensorProto, name), [5], numbers)
    )
    assert weights(optimize(model))["y"].tolist() == numbers


def test_raw_data_wins_over_a_typed_field(agreed):
    model = parse("g () => (float[2] y) <float[2] w = {1, 2}> { y = Neg(w) }")
    model.graph.initializer[0].raw_data = np.float32([3, 4]).tobytes()
    assert weights(agreed(model))["y"].tolist() == [-3, -4]


def test_an_unknown_dtype_passes_through(optimize):
    model = parse("g () => (float[2] y) { a = Identity(w) y = Cast<to = 1>(a) }")
    model.graph.initializer.add(name="w", data_type=99, dims=[2], raw_data=b"abcde")
    result = onnx.load(optimize(model))
    assert result.graph.initializer == model.graph.initializer
    assert result.graph.node[-1].op_type == "Cast"


@pytest.mark.parametrize("indices", [[1, 2], [[0, 1], [1, 0]]])
def test_a_sparse_initializer_is_kept(agreed, indices):
    model = parse("g (float[2, 2] x) => (float[2, 2] y) { a = Identity(w) y = Add(x, a) }")
    values = numpy_helper.from_array(np.float32([5, 7]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 2])
    model.graph.sparse_initializer.append(sparse)
    result = onnx.load(agreed(model))
    assert result.graph.sparse_initializer == [sparse]
    assert [node.input for node in result.graph.node] == [["x", "w"]]


# ---- Inputs and outputs ----

LISTED = """g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}>
    { n = Neg(w) y = PRelu(x, n) }"""


def test_up_to_ir_3_listed_initializers_are_constants_and_new_ones_are_listed(agreed):
    result = onnx.load(agreed(parse(LISTED, '<ir_version: 3, opset_import: ["": 8]>')))
    assert [node.op_type for node in result.graph.node] == ["PRelu"]
    assert [value.name for value in result.graph.input] == ["x", result.graph.initializer[0].name]


def test_from_ir_4_a_listed_initializer_is_only_a_default(agreed, optimize):
    assert operators(agreed(parse(LISTED))) == ["Neg", "PRelu"]
    assert operators(optimize(parse(LISTED), "--freeze-inputs")) == ["PRelu"]


def test_an_output_may_be_an_initializer(agreed):
    graph = "g () => (float[1] a, float[1] b) <float[1] a = {1}, float[1] b = {1}> {}"
    assert list(weights(agreed(parse(graph)))) == ["a", "b"]


def test_an_output_needs_no_shape(agreed):
    model = parse()
    model.graph.output[0].type.tensor_type.ClearField("shape")
    assert operators(agreed(model)) == ["Relu"]


SHAPE = "g (float[{}] x) => (int64[?] y) {{ y = Shape(x) }}"


def test_a_dimension_of_minus_one_is_unknown_and_equal_to_nothing(optimize):
    graph = "g (float[-1] x, float[-1] z) => (float[?] y) { s = Shape(z) y = Expand(x, s) }"
    assert operators(optimize(parse(graph))) == ["Shape", "Expand"]
    assert operators(optimize(parse(graph.replace("-1", "n")))) == ["Identity"]
    assert operators(optimize(parse(SHAPE.format(-1)))) == ["Shape"]


def test_an_input_s_dimension_of_zero_is_unknown(agreed):
    assert operators(agreed(parse(SHAPE.format("0, 3")))) == ["Shape"]


def test_an_absent_shape_is_not_a_scalar(optimize):
    model = parse(SHAPE.format(1))
    model.graph.input[0].type.tensor_type.ClearField("shape")
    assert operators(optimize(model)) == ["Shape"]


@pytest.mark.parametrize("stale", ["float[7] a", "int32[2] a", "float[2] nowhere"])
def test_stale_value_info_is_not_believed_and_does_not_survive(optimize, stale):
    graph = f"""g (float[2] x) => (int64[1] y, float[2] z) <{stale}>
        {{ a = Relu(x) y = Shape(a) z = Neg(a) }}"""
    result = optimize(parse(graph))
    assert weights(result)["y"].tolist() == [2]
    assert not onnx.load(result).graph.value_info
    onnx.checker.check_model(result, full_check=True)


# ---- Nodes ----


def test_unsorted_nodes_are_sorted_stably_with_what_subgraphs_use(optimize):
    graph = """g (float[2] x, bool c) => (float[2] y, float[2] z) {
        z = Cos(x)
        y = If<then_branch = t () => (float[2] p) { p = Neg(b) },
               else_branch = e () => (float[2] q) { q = Abs(x) }>(c)
        b = Sin(a)
        a = Exp(x)
    }"""
    result = optimize(parse(graph), "-p", "none")
    assert operators(result) == ["Cos", "Exp", "Sin", "If"]
    onnx.checker.check_model(result, full_check=True)


def test_empty_names_keep_their_places(agreed):
    graph = """g (float[2] x, float top) => (float[2] y, int64[?] n)
        { a = Identity(x) y = Clip(a, "", top) u, "", "", n = Unique(a) }"""
    clip, unique = onnx.load(agreed(parse(graph))).graph.node
    assert (clip.input, unique.output) == (["x", "", "top"], ["u", "", "", "n"])


@pytest.mark.parametrize(("imported", "on_nodes"), [("ai.onnx", ""), ("", "ai.onnx")])
def test_the_default_domain_has_two_spellings(agreed, imported, on_nodes):
    model = parse()
    model.opset_import[0].domain = imported
    for node in model.graph.node:
        node.domain = on_nodes
    assert operators(agreed(model)) == ["Relu"]


def test_of_two_imports_the_later_counts(rulec_opt, onnx_file, agreed):
    # Up to opset 12 this Softmax is over all four numbers, and from 13 over each two.
    graph = "g () => (float[1, 2, 2] y) <float[1, 2, 2] w = {0, 0, 0, 0}> { y = Softmax(w) }"
    model = parse(graph, '<ir_version: 8, opset_import: ["": 13, "": 12]>')
    result = agreed(model)
    assert weights(result)["y"].max() == 0.25
    assert onnx.load(result).opset_import == model.opset_import
    assert "warning: the domain 'ai.onnx' is imported twice" in rulec_opt(result, "--print").stderr


def test_nodes_of_one_operation_are_each_checked(rulec_opt, onnx_file, tmp_path):
    graph = """g (float[2] x) => (float[2] a, float[2] b, float[2] c, float[2] d, float[2] e) {
        a = Add(x, x)
        b = Add(x)
        c = Add(x)
        d = Add(x, "")
        e = Add(x, x)
    }"""
    warnings = rulec_opt(onnx_file(parse(graph)), "-o", tmp_path / "out.onnx").stderr
    assert re.findall(r"makes '(.)' is not a valid Add", warnings) == ["b", "c", "d"]


def test_a_newer_opset_passes_through(optimize, onnx_file):
    original = onnx_file(parse(header='<ir_version: 99, opset_import: ["": 99]>'))
    assert optimize(original).read_bytes() == original.read_bytes()


def test_a_newer_ir_version_is_kept(optimize):
    result = optimize(parse(header='<ir_version: 99, opset_import: ["": 21]>'))
    assert (operators(result), onnx.load(result).ir_version) == (["Relu"], 99)


def test_an_attribute_without_a_value_is_zero_and_not_the_default(agreed):
    model = parse("g () => (float[1] y) <float[1] w = {-1}> { y = LeakyRelu<alpha = 0.5>(w) }")
    model.graph.node[0].attribute[0].ClearField("f")
    assert weights(agreed(model))["y"].tolist() == [0]


def test_nodes_that_share_a_name_are_told_apart(optimize):
    model = parse("g (float[2] x) => (float[2] y) { a = Sin(x) b = Cos(a) y = Exp(b) }")
    for node, name in zip(model.graph.node, ["n", "n", "n_1"]):
        node.name = name
    result = onnx.load(optimize(model))
    assert [node.name for node in result.graph.node] == ["n", "n_2", "n_1"]
    judge.session(result)


FUNCTIONS = """g (float[2, 2] x) => (float[2, 2] y) { a = local.F<slope = 0.25>(x) y = local.F(a) }
    <domain: "local", opset_import: ["": 21]>
    F <slope: float = 0.5> (p) => (q) { q = LeakyRelu<alpha: float = @slope>(p) }
    <domain: "local", opset_import: ["": 21]>
    F (p) => (q) { q = Neg(p) }"""


def test_functions_are_told_apart_by_overload_and_keep_their_references(agreed):
    model = parse(FUNCTIONS, '<ir_version: 10, opset_import: ["": 21, "local": 1]>')
    model.functions[1].overload = "negating"
    model.graph.node[1].output[0] = "b"
    model.graph.node.add(op_type="F", domain="local", overload="negating", input="b", output="y")
    assert onnx.load(agreed(model)).functions == model.functions
    inlined = onnx.load(agreed(model, "--inline-functions", "-p", "none")).graph.node
    assert [[a.f for a in node.attribute] for node in inlined] == [[0.25], [0.5], []]


def annotate(model):
    note = model.graph.quantization_annotation.add(tensor_name="a")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="w")


def train(model):
    algorithm = onnx.parser.parse_graph("t () => (float[2] new) { new = Add(a, w) }")
    model.training_info.add(algorithm=algorithm).update_binding.add(key="w", value="new")


def shard(model):
    specs = model.graph.node[-1].device_configurations.add(configuration_id="c").sharding_spec
    specs.extend(onnx.ShardingSpecProto(tensor_name=name) for name in "aw")


@pytest.mark.parametrize("refer", [annotate, train, shard])
def test_names_used_outside_the_nodes_survive(optimize, refer):
    model = parse(PLAIN.replace("{", "<float[2] w = {1, 2}> {"))
    refer(model)
    result = onnx.load(optimize(model))
    assert result.graph.node[0].output == ["a"]
    assert [tensor.name for tensor in result.graph.initializer] == ["w"]
    assert result.training_info == model.training_info
    assert result.graph.quantization_annotation == model.graph.quantization_annotation


def test_what_training_updates_is_not_folded(optimize):
    model = parse("g () => (float[2] a) <float[2] w = {1, 2}> { a = Neg(w) }")
    train(model)
    assert operators(optimize(model)) == ["Neg"]


# ---- The wire ----


def test_all_that_is_only_carried_along_survives_an_edit(optimize):
    model = parse("g (float[2] x) => (float[2] y) { a = Identity(x) y = Elu<alpha = 2.0>(a) }")
    elu = model.graph.node[1]
    elu.name = "a\0b"
    for message in (model, model.graph, elu, elu.attribute[0], model.graph.output[0]):
        message.doc_string = "é\0"
        message.MergeFromString(field(1000, b"from the future"))
        if hasattr(message, "metadata_props"):
            message.metadata_props.add(key="k\0", value="v")
    result = onnx.load(optimize(model))
    del model.graph.node[0]
    elu.input[0] = "x"
    assert result.SerializeToString() == model.SerializeToString()


def test_repeated_numbers_may_be_packed_or_not(agreed, tmp_path):
    model = parse("g () => (float[1, 2] y) { y = Neg(w) }")
    unpacked = b"".join(b"\x25" + np.float32(number).tobytes() for number in (3, 4))
    tensor = TensorProto(name="w", data_type=1).SerializeToString() + field(1, b"\1\2") + unpacked
    graph = model.graph.SerializeToString() + field(5, tensor)
    model.ClearField("graph")
    (path := tmp_path / "mixed.onnx").write_bytes(model.SerializeToString() + field(7, graph))
    assert weights(agreed(path))["y"].tolist() == [[-3, -4]]


# ---- Paths and locales ----


@pytest.mark.parametrize(
    "name", ["my model", "modèle 模型", "-dash", "not utf-8 \udcff", "m" * 245]
)
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_any_path(rulec_opt, optimize, onnx_file, tmp_path, name, locale):
    original = onnx_file(parse())
    (tmp_path / name).mkdir()
    path = f"./{name}/{name}.onnx"
    shutil.copy(original, tmp_path / path)
    rulec_opt(path, "-o", path, cwd=tmp_path, env={**os.environ, "LC_ALL": locale})
    assert (tmp_path / path).read_bytes() == optimize(original).read_bytes()


def test_a_large_model_through_pipes(rulec_opt, optimize, onnx_file):
    model = parse("g (float[n] x) => (float[n] y) { a = Identity(x) y = PRelu(a, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(10**6, dtype="f"), "w"))
    original = onnx_file(model)
    piped = rulec_opt("-", "-o", "-", input=original.read_bytes(), text=False).stdout
    assert piped == optimize(original).read_bytes()
