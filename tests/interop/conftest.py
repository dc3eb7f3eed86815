"""Fixtures for tests against outside judges. RULEC_BUILD names the build folder."""

import itertools
import tarfile
from pathlib import Path

import onnx
import pytest

import harness
import hub
import judge


@pytest.fixture(scope="session")
def rulec():
    return harness.Program(harness.BUILD / "rulec")


@pytest.fixture(scope="session")
def rulec_opt():
    return harness.Program(harness.BUILD / "rulec-opt")


@pytest.fixture(scope="session")
def shared():
    if not harness.SHARED.is_dir():
        pytest.skip(harness.NO_SHARED)
    return harness.SHARED


@pytest.fixture(scope="session")
def conformance(shared, tmp_path_factory):
    """The folder of ONNX's conformance cases."""
    folder = tmp_path_factory.mktemp("conformance")
    with tarfile.open(shared / "onnx-conformance.tar.xz") as archive:
        archive.extractall(folder)
    (top,) = folder.iterdir()
    return top


@pytest.fixture(scope="session")
def hub_model():
    """hub_model("minilm") is the path of that model in the Hugging Face cache."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    def download(name):
        try:
            return hub.download(name)
        except LocalEntryNotFoundError as error:
            pytest.skip(f"huggingface.co cannot be reached for {name}: {error}")

    return download


@pytest.fixture
def onnx_file(tmp_path):
    """onnx_file(model) is the path of a binary model, given a ModelProto, ONNX text or a Path."""
    numbers = itertools.count()

    def save(model):
        if isinstance(model, Path) and model.suffix != ".onnxtxt":
            return model
        if isinstance(model, Path):
            model = judge.load(model)
        elif isinstance(model, str):
            model = onnx.parser.parse_model(model)
        path = tmp_path / f"model{next(numbers)}.onnx"
        onnx.save(model, path)
        return path

    return save


@pytest.fixture
def optimize(rulec_opt, onnx_file, tmp_path):
    """optimize(model, *options) runs rulec-opt on what onnx_file takes, and returns the output."""
    numbers = itertools.count()

    def run(model, *options):
        output = tmp_path / f"optimized{next(numbers)}.onnx"
        rulec_opt(onnx_file(model), "-o", output, *options)
        return output

    return run
