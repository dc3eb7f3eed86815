"""rulec-opt refuses, before it writes anything, outputs that would replace what a user needs."""

import json
import os
import shutil

import onnx
import pytest

from test_external_data import WEIGHT, assert_computes, write, write_model

LOWER = ["--target", "atlas_a2", "--host-fallback", "-o", "kernels"]
ON_HOST = """<ir_version: 10, opset_import: ["": 21]>
    g (float[4, 4] x) => (float y) { r = Relu(x) y = Det(r) }"""


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def opt(rulec_opt, tmp_path, monkeypatch):
    """Runs in a folder with m.onnx, other.onnx, their data, and a lowering with a host model."""
    monkeypatch.chdir(tmp_path)
    for name in ("m", "other"):
        write(tmp_path / f"{name}.bin", WEIGHT.tobytes())
        write_model(tmp_path / f"{name}.onnx", location=f"{name}.bin")
    write(tmp_path / "det.onnx", onnx.parser.parse_model(ON_HOST))
    rulec_opt("det.onnx", *LOWER)
    assert (tmp_path / "kernels/host_1.onnx").exists()
    (tmp_path / "links").mkdir()
    return rulec_opt


@pytest.fixture
def refusal(opt, tmp_path):
    def run(*words, status=2, **options):
        before = snapshot(tmp_path)
        result = opt(*words, "--trace", status=status, **options)
        assert snapshot(tmp_path) == before
        (line,) = result.stderr.splitlines()
        return line

    return run


@pytest.mark.parametrize(
    ("victim", "message"),
    [
        ("m.onnx", "is also the input"),
        ("m.bin", "holds the input's weights"),
        ("other.onnx", "is a model"),
        ("other.bin", "holds the weights of"),
        ("kernels/manifest.json", "lowered folder"),
        ("kernels/weights.safetensors", "lowered folder"),
    ],
)
def test_no_side_output_lands_on_what_exists(refusal, tmp_path, victim, message):
    os.symlink(tmp_path / victim, "links/soft")
    for option, path in [
        ("--report", victim),
        ("--dot", f"./{victim}"),
        ("--depfile", "links/soft"),
    ]:
        assert message in refusal("m.onnx", "-o", "out.onnx", option, path)


@pytest.mark.parametrize("victim", ["m.onnx", "m.bin", "kernels/model.py"])
def test_nor_on_a_hard_link_to_a_file_of_the_run(refusal, victim):
    os.link(victim, "links/hard")
    assert "cannot write 'links/hard'" in refusal("m.onnx", *LOWER, "--report", "links/hard")


def test_nor_on_an_input_that_came_as_standard_input(refusal):
    with open("m.onnx", "rb") as model:
        assert "is also the input" in refusal("-", "--report", "m.onnx", stdin=model)


@pytest.mark.parametrize("victim", ["other.bin", "kernels/weights.safetensors"])
def test_a_model_replaces_no_other_model_s_weights(refusal, victim):
    assert f"cannot write '{victim}'" in refusal("m.onnx", "-o", victim)


@pytest.mark.parametrize(
    "path", ["new", "new/manifest.json", "./new/../new/host_0.onnx", "links/new/model.py"]
)
def test_no_side_output_lands_in_a_folder_that_is_yet_to_be_made(refusal, path):
    os.symlink("../new", "links/new")
    assert "cannot write" in refusal("m.onnx", "--target", "atlas_a2", "-o", "new", "--dot", path)


def test_side_outputs_may_share_the_folder_and_be_replaced(opt, tmp_path):
    for _ in range(2):
        opt("m.onnx", "--target", "atlas_a2", "-o", "new/", "--report", "./new/report.json")
    assert json.loads((tmp_path / "new/report.json").read_text())["program"]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_lowering_spares_its_input(refusal, tmp_path, link):
    source = tmp_path / "kernels/host_1.onnx"
    if link:
        link(source, "links/input.onnx")
    assert "which is the input" in refusal("links/input.onnx" if link else source, *LOWER)


def test_lowering_spares_its_input_s_data(refusal, tmp_path):
    write(tmp_path / "kernels/weights.safetensors", WEIGHT.tobytes())
    write_model(tmp_path / "m.onnx", location="kernels/weights.safetensors")
    assert "holds the input's weights" in refusal("m.onnx", *LOWER)


def test_lowering_deletes_only_the_host_models_that_it_wrote(opt, refusal, tmp_path):
    shutil.copy("m.bin", "kernels")
    shutil.copy("m.onnx", "kernels/host_7.onnx")
    opt("kernels/host_7.onnx", *LOWER)
    assert [path.name for path in tmp_path.glob("kernels/host_*")] == ["host_7.onnx"]
    assert_computes("kernels/host_7.onnx")

    os.rename("kernels/host_7.onnx", "kernels/host_1.onnx")
    assert "in the way" in opt("det.onnx", *LOWER, status=1).stderr
    assert_computes("kernels/host_1.onnx")


def test_a_copy_of_the_runtime_does_not_make_a_folder_ours(refusal, tmp_path):
    write(tmp_path / "project/model.py", b"mine")
    shutil.copy("kernels/runtime.py", "project")
    assert "in the way" in refusal("m.onnx", "--target", "atlas_a2", "-o", "project", status=1)


def test_lowering_again_keeps_modes(opt):
    os.chmod("kernels/weights.safetensors", 0o600)
    opt("m.onnx", *LOWER)
    assert os.stat("kernels/weights.safetensors").st_mode & 0o777 == 0o600
