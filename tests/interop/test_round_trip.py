"""What no pass has changed comes back as it was."""

import subprocess

import onnx
import pytest

import exports
import harness

ENCODE_AFRESH = harness.Program(harness.BUILD / "tests/model/onnx/encode_afresh")


@pytest.fixture(params=["examples", "conformance", "exported"])
def models(request):
    if request.param == "examples":
        return sorted(harness.EXAMPLES.glob("*.onnx"))
    if request.param == "exported":
        return exports.make(*exports.SMALL)
    paths = sorted(request.getfixturevalue("conformance").rglob("*.onnx"))
    assert len(paths) > 1500
    return paths


def test_without_passes_every_byte_comes_back(rulec_opt, models):
    def written(path):
        command = [rulec_opt.path, path, "-p", "none", "-q", "-o", "-"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    assert [path for path in models if written(path) != path.read_bytes()] == []


def test_encoded_afresh_they_are_equal(models, tmp_path):
    copies = {path: tmp_path / f"{number}.onnx" for number, path in enumerate(models)}
    ENCODE_AFRESH(*(path for pair in copies.items() for path in pair))
    assert [path for path, copy in copies.items() if onnx.load(copy) != onnx.load(path)] == []
