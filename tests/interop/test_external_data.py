"""Weights in files beside the model."""

import os
import resource
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper

WEIGHT = np.arange(32 * 32, dtype="f").reshape(32, 32)
FOLDED = """<ir_version: 10, opset_import: ["": 21]>
    g (float[32, 32] x) => (float[32, 32] y) { t = Transpose(w) y = MatMul(x, t) }"""
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


def external(name="w", dims=WEIGHT.shape, dtype=TensorProto.FLOAT, **entries):
    tensor = TensorProto(name=name, data_type=dtype, dims=dims, data_location=TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.SerializeToString())
    return path


def write_model(path, **entries):
    model = onnx.parser.parse_model(FOLDED)
    model.graph.initializer.append(external(**entries))
    return write(path, model)


def assert_computes(path):
    (y,) = onnxruntime.InferenceSession(path).run(None, {"x": np.eye(32, dtype="f")})
    np.testing.assert_array_equal(y, WEIGHT.T)


def entries_of(path):
    tensors = onnx.load(path, load_external_data=False).graph.initializer
    return [{entry.key: entry.value for entry in tensor.external_data} for tensor in tensors]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def stored(tmp_path):
    """in/m.onnx, with its weight in in/m.onnx.data."""
    write(tmp_path / "in/m.onnx.data", WEIGHT.tobytes())
    return write_model(tmp_path / "in/m.onnx", location="m.onnx.data")


@pytest.mark.parametrize(
    "entries",
    [
        {"location": "sub/w.bin"},
        {"location": "./w.bin"},
        {"location": "sub/../w.bin"},
        {"location": "a..b"},
        {"location": "poids é.bin"},
        {"location": "w.bin", "offset": 3},
        {"location": "w.bin", "offset": 3, "length": WEIGHT.nbytes},
        {"location": "w.bin", "length": 0},
        {"location": "w.bin", "checksum": "0" * 40},
        {"location": "w.bin", "basepath": "/nowhere", "colour": "red"},
    ],
    ids=str,
)
@pytest.mark.parametrize("passes", [[], ["-p", "none"]], ids=["derived", "copied"])
def test_ways_to_point_at_data(optimize, tmp_path, entries, passes):
    (tmp_path / "in/sub").mkdir(parents=True)
    padded = bytes(entries.get("offset", 0)) + WEIGHT.tobytes() + b"more"
    write(tmp_path / "in" / entries["location"], padded)
    result = optimize(write_model(tmp_path / "in/m.onnx", **entries), *passes)
    assert entries_of(result) == [
        {"location": f"{result.name}.data", "offset": "0", "length": str(WEIGHT.nbytes)}
    ]
    onnx.checker.check_model(result, full_check=True)
    assert_computes(result)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({}, "has external data without a location"),
        ({"location": "gone"}, "'gone', which cannot be read: No such file"),
        ({"location": "../outside"}, "is outside the model's folder"),
        ({"location": "sub/../../outside"}, "is outside the model's folder"),
        ({"location": "{}/outside"}, "is outside the model's folder"),
        ({"location": "link"}, "leads outside the model's folder"),
        ({"location": "up/outside"}, "leads outside the model's folder"),
        ({"location": "neighbour"}, "leads outside the model's folder"),
        ({"location": "w\0x"}, "is not a possible name"),
        ({"location": "sub"}, "is not a regular file"),
        ({"location": "pipe"}, "is not a regular file"),
        (
            {"location": "pointer", "dims": [2]},
            "is a Git LFS pointer; fetch it with `git lfs pull`",
        ),
        ({"location": "w", "offset": 1}, "is too short: it has 4096 bytes"),
        ({"location": "w", "offset": 2**63 - 1}, "is too short"),
        ({"location": "w", "offset": -1}, "impossible external data offset '-1'"),
        ({"location": "w", "length": 2**64}, "impossible external data length"),
        (
            {"location": "w", "length": 4},
            "needs 4096 bytes, but its external data has a length of 4",
        ),
        ({"location": "w", "dims": [2], "length": 4096}, "needs 8 bytes"),
        ({"location": "w", "dtype": TensorProto.STRING}, "holds strings"),
    ],
    ids=str,
)
def test_data_that_is_refused(rulec_opt, tmp_path, entries, message):
    folder = tmp_path / "in"
    for name in ("in/w", "in/sub/w", "outside", "in2/w"):
        write(tmp_path / name, WEIGHT.tobytes())
    write(folder / "pointer", LFS_POINTER)
    for link, target in {"link": "../outside", "up": "..", "neighbour": "../in2/w"}.items():
        (folder / link).symlink_to(target)
    os.mkfifo(folder / "pipe")
    entries = {k: v.format(tmp_path) if k == "location" else v for k, v in entries.items()}

    model = write_model(folder / "m.onnx", **entries)
    (line,) = rulec_opt(model, "-o", tmp_path / "out.onnx", status=1).stderr.splitlines()
    assert "tensor 'w' at byte " in line
    assert message in line
    assert names_in(tmp_path) == ["in", "in2", "outside"]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_hugging_face_cache(rulec_opt, tmp_path, in_place):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots/abc/onnx"
    write(blobs / "1", WEIGHT.tobytes())
    before = write_model(blobs / "2", location="model.onnx.data").read_bytes()
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx.data").symlink_to("../../../blobs/1")
    (snapshot / "model.onnx").symlink_to("../../../blobs/2")

    result = snapshot / "model.onnx" if in_place else tmp_path / "out.onnx"
    rulec_opt(snapshot / "model.onnx", "-o", result)
    assert_computes(result)
    onnx.load(result)  # it refuses data behind any kind of link
    assert [(blobs / name).read_bytes() for name in "12"] == [WEIGHT.tobytes(), before]


def test_data_in_attributes_subgraphs_and_functions_moves_too(optimize, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (bool c) => (float[32, 32] y) {
            a = Constant<value = float {0}>()
            b = If<then_branch = t () => (float[32, 32] p) { p = Add(w, a) },
                   else_branch = e () => (float[32, 32] q) { q = Neg(a) }>(c)
            y = local.F(b)
        }
        <domain: "local", opset_import: ["": 21]>
        F (r) => (s) { k = Constant<value = float {0}>() s = Add(r, k) }""")
    tensor = external(location="w")
    model.graph.node[0].attribute[0].t.CopyFrom(tensor)
    model.graph.node[1].attribute[0].g.initializer.append(tensor)
    model.functions[0].node[0].attribute[0].t.CopyFrom(tensor)
    write(tmp_path / "in/w", WEIGHT.tobytes())
    original = write(tmp_path / "in/m.onnx", model)
    for options in ([], ["-p", "none"], ["--single-file"]):
        session = onnxruntime.InferenceSession(optimize(original, *options))
        np.testing.assert_array_equal(session.run(None, {"c": np.array(True)})[0], 3 * WEIGHT)


def test_tensors_are_aligned_and_tied_ones_stay_tied(optimize, tmp_path):
    model = onnx.parser.parse_model(FOLDED)
    model.graph.initializer.extend(
        external(name, [300], location="w", offset=offset)
        for name, offset in {"w": 0, "other": 1200, "tied": 0}.items()
    )
    model.graph.initializer.append(external("small", [2], location="w"))
    write(tmp_path / "in/w", WEIGHT.tobytes())
    result = optimize(write(tmp_path / "in/m.onnx", model), "-p", "none")
    assert [entry.get("offset") for entry in entries_of(result)] == ["0", "4096", "0", None]


def test_a_file_for_each_tensor_needs_few_descriptors(rulec_opt, tmp_path):
    model = onnx.parser.parse_model(FOLDED)
    for number, name in enumerate(["w", *(f"w{n}" for n in range(299))]):
        write(tmp_path / "in" / name, np.full(2**14, number, "f").tobytes())
        model.graph.initializer.append(external(name, [2**14], location=name))
    rulec_opt(
        *(write(tmp_path / "in/m.onnx", model), "-o", tmp_path / "out.onnx", "-p", "none"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)),
    )
    tensors = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert [numpy_helper.to_array(tensor)[-1] for tensor in tensors] == list(range(300))


def test_in_place_leaves_the_old_data_to_backups(rulec_opt, stored):
    for old, new in [("m.onnx.data", "m.onnx.1.data"), ("m.onnx.1.data", "m.onnx.2.data")]:
        backup, before = stored.read_bytes(), stored.with_name(old).read_bytes()
        said = rulec_opt(stored, "-o", stored).stderr
        assert f"{old}' is no longer used by '{stored}'" in said
        assert entries_of(stored)[0]["location"] == new
        assert_computes(stored)
        assert stored.with_name(old).read_bytes() == before
        assert_computes(write(stored.with_name("backup"), backup))
        stored.with_name("backup").unlink()


@pytest.mark.parametrize("is_piped", [False, True])
def test_in_place_spares_a_backup_elsewhere_that_links_to_the_data(
    rulec_opt, stored, tmp_path, is_piped
):
    backup = write(tmp_path / "backup/m.onnx", stored.read_bytes())
    backup.with_name("m.onnx.data").symlink_to(f"{stored}.data")
    if is_piped:
        whole = onnx.load(stored).SerializeToString()
        rulec_opt("-", "-o", stored, "--external-data", input=whole, text=False)
    else:
        rulec_opt(stored, "-o", stored)
    assert backup.with_name("m.onnx.data").read_bytes() == WEIGHT.tobytes()
    assert_computes(stored)


def test_in_place_after_the_original_was_renamed(rulec_opt, stored):
    original = stored.rename(stored.with_name("original.onnx"))
    rulec_opt(original, "-o", stored)
    rulec_opt(stored, "-o", stored)
    assert_computes(original)
    assert_computes(stored)


def test_a_second_run_replaces_the_first_one_s_data(rulec_opt, stored, tmp_path):
    output = tmp_path / "out.onnx"
    rulec_opt(stored, "-o", output, "-p", "none")
    (tmp_path / "latest.onnx").symlink_to("out.onnx")
    assert "no longer used" not in rulec_opt(stored, "-o", output).stderr
    assert names_in(tmp_path) == ["in", "latest.onnx", "out.onnx", "out.onnx.data"]
    assert_computes(output)
    said = rulec_opt(stored, "-o", output, "--single-file").stderr
    assert "out.onnx.data' is no longer used" in said


def move_and_link(old, new):
    old.rename(new)
    old.symlink_to(new)


def edit_a_copy(old, new):
    model = onnx.load(old, load_external_data=False)
    model.doc_string = "edited"
    write(new, model)


@pytest.mark.parametrize(
    ("keep", "name"),
    [
        (shutil.copy, "backup"),
        (edit_a_copy, "edited.onnx"),
        (os.rename, "renamed"),
        (os.link, "hard"),
        (move_and_link, "target"),
    ],
)
def test_data_that_another_model_names_is_not_replaced(rulec_opt, stored, tmp_path, keep, name):
    output = tmp_path / "out.onnx"
    rulec_opt(stored, "-o", output, "-p", "none")
    keep(output, tmp_path / name)
    rulec_opt(stored, "-o", output)
    assert_computes(tmp_path / name)
    assert_computes(output)


def test_a_file_that_the_old_output_does_not_name_is_not_replaced(rulec_opt, stored, tmp_path):
    rulec_opt(stored, "-o", tmp_path / "out.onnx", "--single-file")
    mine = write(tmp_path / "out.onnx.data", b"mine")
    rulec_opt(stored, "-o", tmp_path / "out.onnx")
    assert mine.read_bytes() == b"mine"
    assert_computes(tmp_path / "out.onnx")


@pytest.mark.parametrize("in_place", [False, True])
def test_a_model_and_its_data_keep_their_modes(rulec_opt, stored, tmp_path, in_place):
    output = stored if in_place else tmp_path / "out.onnx"
    if not in_place:
        rulec_opt(stored, "-o", output)
    output.chmod(0o640)
    os.chmod(f"{output}.data", 0o600)
    rulec_opt(stored, "-o", output)
    data = output.with_name(entries_of(output)[0]["location"])
    assert [path.stat().st_mode & 0o777 for path in (output, data)] == [0o640, 0o600]


def test_weights_that_leave_a_private_model_stay_private(rulec_opt, stored, tmp_path):
    private = tmp_path / "private.onnx"
    rulec_opt(stored, "-o", private, "--single-file")
    private.chmod(0o600)
    rulec_opt(private, "-o", private, "--external-data")
    assert (tmp_path / "private.onnx.data").stat().st_mode & 0o777 == 0o600


def test_an_output_whose_data_would_be_the_input_s_takes_another_name(rulec_opt, stored):
    original = stored.rename(stored.with_name("original.onnx"))
    rulec_opt(original, "-o", stored)
    assert entries_of(stored)[0]["location"] == "m.onnx.1.data"
    assert_computes(original)
    assert_computes(stored)


@pytest.mark.parametrize("option", ["-o", "--report", "--dot", "--depfile"])
def test_no_output_may_replace_the_input_s_data(rulec_opt, stored, option):
    others = [] if option == "-o" else ["-o", stored.with_name("out.onnx")]
    result = rulec_opt(stored, *others, option, f"{stored}.data", status=2)
    assert "it holds the input's weights" in result.stderr
    assert names_in(stored.parent) == ["m.onnx", "m.onnx.data"]
    assert_computes(stored)


@pytest.mark.parametrize("name", ["out.onnx.data", "out.onnx.1.data"])
def test_no_output_may_replace_the_output_s_data(rulec_opt, stored, name):
    output = stored.with_name("out.onnx")
    result = rulec_opt(stored, "-o", output, "--report", stored.with_name(name), status=2)
    assert "a name for the output's weights" in result.stderr
    assert not output.exists()


def test_standard_streams_take_the_weights_inside(rulec_opt, stored, tmp_path):
    piped = rulec_opt("-", "-o", "-", input=stored.read_bytes(), text=False, cwd=stored.parent)
    assert_computes(write(tmp_path / "out.onnx", piped.stdout))


def test_a_depfile_lists_the_data(rulec_opt, tmp_path):
    write(tmp_path / "a b/w", WEIGHT.tobytes())
    write_model(tmp_path / "m.onnx", location="a b/w")
    rulec_opt("m.onnx", "-o", "out.onnx", "--depfile", "out.d", cwd=tmp_path)
    assert "a\\ b/w" in (tmp_path / "out.d").read_text()


def test_over_2_gib_does_not_go_into_one_file(rulec_opt, tmp_path):
    with open(tmp_path / "w", "wb") as data:
        data.truncate(2**32 + 8)
    model = write_model(tmp_path / "m.onnx", location="w", dims=[2**30 + 2])
    for output in (["-o", tmp_path / "out.onnx", "--single-file"], ["-o", "-"]):
        streams = {"capture_output": False, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        result = rulec_opt(model, "-p", "none", *output, status=1, **streams)
        assert "limit of 2 GiB for a single file" in result.stderr
    assert names_in(tmp_path) == ["m.onnx", "w"]
