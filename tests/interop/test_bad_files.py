"""Each bad file gets one line and status 1, in little memory and time, and leaves no output."""

import gzip
import io
import json
import lzma
import pickle
import resource
import signal
import struct
import subprocess
import tarfile
import zipfile

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper

from test_external_data import LFS_POINTER
from test_files import field, operators, parse


def cap(memory=128 << 20):
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def refusal(rulec_opt, tmp_path):
    """refusal(contents) is the error for a ModelProto, bytes, or the file at a Path."""

    def run(contents):
        path = contents
        if isinstance(contents, onnx.ModelProto):
            contents = contents.SerializeToString()
        if isinstance(contents, bytes):
            (path := tmp_path / "bad.onnx").write_bytes(contents)
        (folder := tmp_path / "out").mkdir(exist_ok=True)
        result = rulec_opt(path, "-o", folder / "out.onnx", status=1, preexec_fn=cap)
        (line,) = result.stderr.splitlines()
        assert not list(folder.iterdir())
        return line

    return run


# ---- Other formats ----


def zipped(contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", contents)
    return buffer.getvalue()


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("model.onnx"))
    return buffer.getvalue()


def safetensors():
    header = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}})
    return struct.pack("<Q", len(header)) + header.encode() + bytes(4)


FORMATS = [
    (b"", "the file is empty"),
    (LFS_POINTER, "a Git LFS pointer; fetch the model with `git lfs pull`"),
    (gzip.compress(parse().SerializeToString()), "a gzip archive; unpack it"),
    (lzma.compress(b""), "an xz archive"),
    (tarred(), "a tar archive"),
    (zipped(pickle.dumps({})), "such as a PyTorch checkpoint; unpack it, or export"),
    (pickle.dumps({"w": 1}, protocol=2), "such as a PyTorch checkpoint; export"),
    (safetensors(), "a safetensors file"),
    (b"GGUF\3\0\0\0", "a GGUF file"),
    (b"\n<!DOCTYPE html><html></html>", "a web page; download the raw file"),
    (b"hello, world", "not a valid ONNX model"),
]


@pytest.mark.parametrize(("contents", "message"), FORMATS, ids=[text for _, text in FORMATS])
def test_another_format_is_named(refusal, contents, message):
    assert message in refusal(contents)


@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
@pytest.mark.parametrize("extension", [".onnxtxt", ".json", ".textproto"])
def test_the_advice_for_text_works(refusal, optimize, tmp_path, extension):
    onnx.save(parse(), path := tmp_path / f"model{extension}")
    assert f"name it {extension} and convert it with onnx.save(onnx.load(PATH)" in refusal(path)
    assert operators(optimize(onnx.load(path))) == ["Relu"]


def test_an_ort_file_is_named(refusal, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(path := tmp_path / "model.ort")
    onnxruntime.InferenceSession(parse().SerializeToString(), options)
    assert "an ONNX Runtime .ort file; use the .onnx model" in refusal(path)


def test_a_folder_and_a_missing_file(refusal, tmp_path):
    assert "Is a directory" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "gone.onnx")


# ---- Graphs ----

BRANCH = "t () => (float p) { p = Neg(%s) }"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{ y = Neg(y) }", "cycle: the Neg that makes 'y' depends on its own output"),
        ("{ y = Neg(x) a = Sin(b) b = Cos(a) }", "cycle: the Sin that makes 'a'"),
        (f"{{ y = If<then_branch = {BRANCH % 'y'}, else_branch = {BRANCH % 'x'}>(x) }}", "cycle"),
        ("{ y = Neg(z) }", "the Neg that makes 'y' reads 'z', which nothing defines"),
        (f"{{ a = my.Op<body = {BRANCH % 'x'}>(x) y = Neg(p) }}", "reads 'p', which nothing"),
        ("{ z = Neg(x) }", "nothing defines the output 'y', declared at byte"),
        ("{ y = Neg(x) y = Abs(x) }", "'y' is defined a second time at byte"),
        ("{ y = Neg(x) x = Abs(y) }", "'x' is defined a second time at byte"),
        ("<float y = {1}> { y = Neg(x) }", "'y' is defined a second time at byte"),
        ("<float w = {1}, float w = {2}> { y = Neg(w) }", "'w' is defined a second time at byte"),
        ("{ y = Elu<alpha = 1.0, alpha = 2.0>(x) }", "has the attribute 'alpha' twice"),
        ("{ y = Elu<alpha: float = @a>(x) }", "refers to a caller's, but is not in a function"),
    ],
)
def test_a_graph_that_means_nothing(refusal, body, message):
    assert message in refusal(parse(f"g (float x) => (float y) {body}"))


def ring(length, last):
    model = parse("g (float x) => (float v0) {}")
    for n in range(length):
        model.graph.node.add(op_type="Sin", input=[f"v{n + 1}"], output=[f"v{n}"])
    model.graph.node[-1].input[0] = last
    return model


def test_a_long_cycle(refusal):
    assert "the graph has a cycle" in refusal(ring(50_000, "v0"))


def test_a_long_chain_backwards_needs_no_stack(rulec_opt, onnx_file):
    lines = rulec_opt(onnx_file(ring(50_000, "x")), "--print", preexec_fn=cap).stdout
    assert lines.count("Sin(") == 50_000


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        ({"dims": [-1]}, "has a negative dimension, or a size that overflows"),
        ({"dims": [2**32, 2**32]}, "a size that overflows"),
        ({"dims": [2**62]}, "a size that overflows"),
        ({"dims": [2], "raw_data": bytes(7)}, "has 7 bytes of data, but its type and shape need 8"),
        ({"dims": [2], "raw_data": bytes(9)}, "has 9 bytes of data"),
        ({"dims": [2**40], "float_data": [1]}, "has 4 bytes of data"),
        ({"dims": [2], "int64_data": [1, 2]}, "has 0 bytes of data"),
        ({"dims": [2**40], "data_type": 7, "int64_data": [1]}, "has 1 entries of data"),
        ({"dims": [1], "data_type": 6, "int32_data": [1, 2]}, "has 2 entries of data"),
        ({"dims": [2**40], "data_type": 8, "string_data": [b""]}, "has 1 strings of data"),
        ({"dims": [3], "data_type": TensorProto.INT4, "raw_data": b"a"}, "need 2"),
    ],
    ids=str,
)
def test_a_size_that_disagrees_with_the_data(refusal, tensor, message):
    model = parse()
    model.graph.initializer.add(**{"name": "w", "data_type": 1, **tensor})
    line = refusal(model)
    assert "tensor 'w' at byte " in line
    assert message in line


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (b"\x08", "a number is cut short"),
        (b"\x08" + b"\xff" * 11, "a number is too long"),
        (b"\0\0", "a field has an impossible number"),
        (b"\x0d\0\0\0\0", "a field has the wrong encoding"),
        (b"\x7b\x7c", "a field has an unknown encoding"),
        (b"\x32" + b"\xff" * 9 + b"\1", "the file is truncated; it ends inside the field"),
        (field(8, b"\x0a\x05a") + b"\x08\x0a", "a field is longer than its message"),
        (field(7, b""), "the field 'graph' comes a second time"),
    ],
    ids=repr,
)
def test_broken_protobuf_is_located(refusal, tail, message):
    whole = parse().SerializeToString()
    text, offset = refusal(whole + tail).rsplit(" at byte ", 1)
    assert text.endswith(message)
    assert len(whole) <= int(offset) <= len(whole) + 2


# ---- Limits ----


def with_graph(graph):
    model = parse()
    model.ClearField("graph")
    return model.SerializeToString() + field(7, graph)


def nested_ifs(depth):
    """Put together as bytes, since the onnx package stops at about 30 levels."""

    def level(number, inner):
        graph = parse(f"g () => (bool y{number}) {{ y{number} = Not(c) }}").graph
        if inner is None:
            return graph.SerializeToString()
        node = onnx.helper.make_node("If", ["c"], [f"y{number}"], else_branch=graph)
        node.attribute[0].g.node[0].output[0] = node.attribute[0].g.output[0].name = f"e{number}"
        then = onnx.AttributeProto(name="then_branch", type=5).SerializeToString() + field(6, inner)
        del graph.node[:]
        return field(1, node.SerializeToString() + field(5, then)) + graph.SerializeToString()

    graph = None
    for number in range(depth + 1):
        graph = level(number, graph)
    return with_graph(
        graph + field(11, parse("g (bool c) => () {}").graph.input[0].SerializeToString())
    )


def test_subgraphs_nest_64_deep(rulec_opt, refusal, tmp_path):
    (path := tmp_path / "deep.onnx").write_bytes(nested_ifs(64))
    rulec_opt(path, "-o", path, "--verify", "--external-data", preexec_fn=cap)
    for depth in (65, 3000):
        assert "nest deeper than the limit of 64" in refusal(nested_ifs(depth))


def test_types_that_nest_without_end(refusal):
    nested = b""
    for _ in range(3000):
        nested = field(4, field(1, nested))
    graph = parse().graph.SerializeToString() + field(11, field(1, b"s") + field(2, nested))
    assert "nest deeper than the limit" in refusal(with_graph(graph))


def test_a_model_over_2_gib_without_its_weights(refusal, tmp_path):
    with open(path := tmp_path / "large.onnx", "wb") as file:
        file.write(parse().SerializeToString() + b"\x32\x80\x80\x80\x80\x08")  # a doc string
        file.truncate(file.tell() + 2**31)
    assert "the limit of 2 GiB for a model without its weights" in refusal(path)


@pytest.mark.parametrize(
    "body",
    [
        "<int64[2] s = {1000000, 1000000}> { y = ConstantOfShape(s) }",
        "<int64[2] s = {4611686018427387904, 4}> { y = ConstantOfShape(s) }",
        "<float a = {0}, float b = {1e15}, float c = {1}> { y = Range(a, b, c) }",
        "<float[1] w = {1}, int64[1] n = {1000000000000}> { y = Tile(w, n) }",
    ],
)
def test_what_would_fold_to_terabytes_is_left(rulec_opt, onnx_file, tmp_path, body):
    original = onnx_file(parse(f"g () => (float[] y) {body}"))
    rulec_opt(original, "-o", output := tmp_path / "out.onnx", preexec_fn=cap)
    assert len(operators(output)) == 1
    lowering = ["--target", "atlas_a2", "-o", tmp_path / "kernels"]
    assert "cannot lower" in rulec_opt(original, *lowering, status=1, preexec_fn=cap).stderr


@pytest.mark.parametrize("rank", [65, 100_000, 2**40])
@pytest.mark.parametrize("step", ["Reshape(x, s)", "Expand(x, s)", "ConstantOfShape(s)"])
def test_absurd_ranks_are_not_followed(rulec_opt, onnx_file, tmp_path, rank, step):
    model = parse(f"""g (float[1] x, int64[{rank}] s) => (float[] y)
        {{ a = {step} b = Transpose(a) y = Reshape(b, s) }}""")
    rulec_opt(onnx_file(model), "-o", tmp_path / "out.onnx", preexec_fn=cap)


def test_functions_that_call_themselves(rulec_opt, onnx_file, tmp_path):
    model = parse(
        """g (float x) => (float y) { y = local.F(x) }
        <domain: "local", opset_import: ["local": 1]>
        F (a) => (c) { b = local.F(a) c = local.F(b) }""",
        '<ir_version: 10, opset_import: ["": 21, "local": 1]>',
    )
    words = [onnx_file(model), "-o", tmp_path / "out.onnx"]
    rulec_opt(*words, preexec_fn=cap)
    assert "'F'" in rulec_opt(*words, "--inline-functions", status=1, preexec_fn=cap).stderr


def test_running_out_of_memory(rulec_opt, onnx_file, tmp_path):
    words = [onnx_file(ring(50_000, "x")), "-o", tmp_path / "out.onnx"]
    result = rulec_opt(*words, status=1, preexec_fn=lambda: cap(8 << 20))
    assert result.stderr.endswith("error: out of memory\n")
    assert not words[-1].exists()


# ---- Outputs. tests/model/onnx/test_faults.c stops the writer at each of its steps. ----


@pytest.fixture
def heavy(onnx_file):
    model = parse("g (float[n] x) => (float[n] y) { a = Identity(x) y = PRelu(a, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(10**6, dtype="f"), "w"))
    return onnx_file(model)


@pytest.mark.parametrize("options", [[], ["--external-data"]])
@pytest.mark.parametrize("is_killed", [False, True])
def test_no_room_for_the_output(rulec_opt, heavy, options, is_killed):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    before = heavy.read_bytes()
    status = -signal.SIGXFSZ if is_killed else 1
    result = rulec_opt(heavy, "-o", heavy, *options, status=status, preexec_fn=limit)
    assert is_killed or "File too large" in result.stderr
    assert [path.read_bytes() for path in heavy.parent.glob("*.onnx*")] == [before]


def test_a_full_standard_output(rulec_opt, heavy):
    with open("/dev/full", "wb") as full:
        streams = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        result = rulec_opt(heavy, "-o", "-", status=1, **streams)
    assert "No space left on device" in result.stderr
