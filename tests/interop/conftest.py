"""Fixtures for tests against outside judges. RULEC_BUILD names the build folder."""

import itertools
import tarfile
from pathlib import Path

import onnx
import pytest

import backend_cases
import exports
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
def build_optimizer(rulec, tmp_path_factory):
    """build_optimizer(rules) is rulec-opt with those rules added."""

    def build(rules):
        folder = tmp_path_factory.mktemp("own")
        (folder / "own.rule").write_text(rules)
        rulec("build", "own.rule", "-o", "own-opt", cwd=folder)
        return harness.Program(folder / "own-opt")

    return build


def _exports_of(test):
    parameters = test.callspec.params.values() if hasattr(test, "callspec") else []
    return {p.stem for p in parameters if isinstance(p, Path) and p.parent == exports.FOLDER}


@pytest.fixture(autouse=True)
def _make_exports(request):
    """The first test with an export as a parameter makes those of all the selected tests."""
    if not all(exports.path_of(name).exists() for name in _exports_of(request.node)):
        exports.make(*sorted(set().union(*map(_exports_of, request.session.items))))


@pytest.fixture(scope="session")
def conformance(tmp_path_factory):
    """The folder of ONNX's conformance cases: the archive's, or else the onnx package's."""
    if not harness.CONFORMANCE.is_file():
        return backend_cases.folder(harness.ROOT / "build")
    folder = tmp_path_factory.mktemp("conformance")
    with tarfile.open(harness.CONFORMANCE) as archive:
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
