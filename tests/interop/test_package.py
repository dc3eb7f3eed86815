"""The Python package, installed from a wheel."""

import concurrent.futures
import importlib
import logging
import os
import shutil
import sys
import sysconfig
import venv

import numpy as np
import onnx
import onnxoptimizer
import pytest

import harness

pytestmark = pytest.mark.xdist_group("install")

PADS = harness.EXAMPLES / "two_pads_opset10.onnx"
LAYER = harness.EXAMPLES / "decoder_layer.onnx"
COMPATIBILITY = harness.ROOT / "tests/compatibility"
NOT_OPTIMIZATIONS = {
    "lift_lexical_references",
    "rename_input_output",
    "rewrite_input_dtype",
    "set_unique_name_for_nodes",
    "split_init",
    "split_predict",
}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new virtual environment with the wheel in it. It borrows the other packages from ours."""
    folder = tmp_path_factory.mktemp("environment")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    building = {**os.environ, "RULEC_BUILD": str(harness.BUILD)}
    harness.run(
        *pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, harness.ROOT, env=building
    )
    venv.create(folder, symlinks=True)
    harness.run(
        *pip, "--python", folder / "bin/python", "install", "--no-deps", *folder.glob("*.whl")
    )
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder


@pytest.fixture(scope="module")
def package(environment):
    (packages,) = environment.glob("lib/*/site-packages")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(packages)
        patch.setenv("XDG_CACHE_HOME", str(environment / "cache"))
        for name in [name for name in sys.modules if name.split(".")[0] == "rulec"]:
            patch.delitem(sys.modules, name)
        yield importlib.import_module("rulec")


def types(model):
    return [node.op_type for node in model.graph.node]


def test_the_commands(environment, package, tmp_path):
    commands = environment / "bin"
    for name in ["rulec", "rulec-opt", "rulec-sim"]:
        assert package.__version__ in harness.run(commands / name, "--version").stdout.split()
    harness.run(
        commands / "rulec", "build", COMPATIBILITY / "language.rule", "-o", "my", cwd=tmp_path
    )
    assert "Tanh(" in harness.run(tmp_path / "my", LAYER, "--print").stdout


def test_the_release_s_script_still_works(environment, package, tmp_path):
    script = [COMPATIBILITY / "script.py", LAYER, COMPATIBILITY / "language.rule"]
    harness.run(environment / "bin/python", *script, cwd=tmp_path)


@pytest.mark.parametrize("page", ["api", "embedding", "migrating"])
def test_the_manual_s_python_runs(package, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    shutil.copy(LAYER, "model.onnx")
    (tmp_path / "my.rule").write_text(*harness.code_blocks("README.md", "rule"))
    (code,) = harness.code_blocks(f"docs/{page}.md", "python")
    exec(code, {"rulec": package})


def test_onnxoptimizer_s_command_line(environment, package, tmp_path):
    def run(*words, **options):
        return harness.run(
            environment / "bin/python", "-m", "rulec", *words, cwd=tmp_path, **options
        )

    run(PADS, "out.onnx", "-p", "eliminate_nop_pad", "eliminate_deadend", "--fixed_point")
    assert types(onnx.load(tmp_path / "out.onnx")) == ["Pad", "Concat"]
    assert run("--print_all_passes").stdout.split() == package.get_available_passes()
    assert "No such file" in run("absent.onnx", "out.onnx", status=1).stderr
    assert "split_init" in run(PADS, "out.onnx", "-p", "split_init", status=2).stderr


def test_each_of_onnxoptimizer_s_passes_is_accepted_or_refused_with_a_reason(package):
    model = onnx.load(PADS)
    theirs = set(onnxoptimizer.get_available_passes())
    assert theirs - set(package.get_available_passes()) == NOT_OPTIMIZATIONS
    for name in theirs - NOT_OPTIMIZATIONS:
        assert types(package.optimize(model, [name])) == types(
            onnxoptimizer.optimize(model, [name])
        )
    for name in NOT_OPTIMIZATIONS:
        with pytest.raises(ValueError, match="not an optimization: it"):
            package.optimize(model, [name])


def test_the_default_passes_by_name_are_the_default(package, optimize):
    model = onnx.load(LAYER)
    wanted = onnx.load(optimize(LAYER))
    assert package.optimize(model) == wanted
    assert package.optimize(model, package.get_fuse_and_elimination_passes()) == wanted
    assert package.optimize(model, []) == model == onnx.load(LAYER)


def test_a_pass_taken_out_of_the_list_does_not_run(package):
    passes = package.get_fuse_and_elimination_passes()
    passes.remove("eliminate_nop_pad")
    assert types(package.optimize(PADS, passes)) == ["Pad", "Pad", "Concat"]


def test_verifies_on_an_array_or_a_file(package, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
      g (int64[N] i) => (float[N] y) <float[2] table = {3, 4}> { y = Gather(table, i) }""")
    package.optimize(model, verify_input={"i": [1, 0, 1]}, verify_tolerance=1e-6)
    np.save(tmp_path / "index.npy", [2])
    for beyond in ([2], tmp_path / "index.npy"):
        with pytest.raises(package.UnsupportedError, match="Gather"):
            package.optimize(model, verify_input={"i": beyond})


def test_paths_in_and_out(package, tmp_path):
    report = package.optimize_file(LAYER, tmp_path / "é.onnx", dim={"batch": 2}, verify=True)
    assert report["nodes"]["after"] < report["nodes"]["before"]
    assert onnx.load(tmp_path / "é.onnx") == package.optimize(onnx.load(LAYER), dim={"batch": 2})


def test_rules_are_compiled_once_and_again_when_a_used_file_changes(package, tmp_path, monkeypatch):
    (tmp_path / "types.rule").write_text("def wanted = [f32];")
    rules = tmp_path / "my rules.rule"
    rules.write_text('use "types.rule"; pass wrong { Sigmoid(x) if x.dtype in wanted ~> Tanh(x); }')
    assert "Tanh" in types(package.optimize(LAYER, rules=[rules]))

    with monkeypatch.context() as without_a_compiler:
        without_a_compiler.setenv("CC", "false")
        with pytest.raises(package.VerificationError, match="wrong"):
            package.optimize(LAYER, rules=[rules], verify=True)

    (tmp_path / "types.rule").write_text("def wanted = [f16];")
    assert "Tanh" not in types(package.optimize(LAYER, rules=[rules]))


def test_errors_are_exceptions(package, tmp_path):
    (tmp_path / "bad.rule").write_text("nop Pad(x, padding = p);")
    with pytest.raises(package.RuleError, match=r"bad\.rule:1:.*padding"):
        package.optimize(PADS, rules=[tmp_path / "bad.rule"])
    with pytest.raises(OSError, match=r"absent\.onnx.*No such file"):
        package.optimize(tmp_path / "absent.onnx")
    with pytest.raises(package.Error, match="empty"):
        package.optimize(onnx.ModelProto())
    with pytest.raises(ValueError, match="ModelProto"):
        package.optimize(PADS.read_bytes())
    with pytest.raises(ValueError, match="did you mean --exact"):
        package.optimize(PADS, exakt=True)
    with pytest.raises(package.Error, match="--dim batch="):
        package.lower(LAYER, "atlas_a2", tmp_path / "kernels")


def test_messages_become_warnings_and_log_records(package, caplog):
    with pytest.warns(package.ModelWarning), caplog.at_level(logging.INFO, "rulec"):
        package.optimize(harness.EXAMPLES / "two_pads_as_published.onnx", trace=True)
    assert "eliminate_nop_pad" in caplog.text


def test_threads(package):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(package.optimize, [LAYER] * 8))
    assert all(result == results[0] for result in results)


def test_a_shape_takes_names_and_none(package):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 18]>
    g (float[1,3,N] x, float[N] b) => (float[1,3,N] y) { y = Add(x, b) }""")
    result = package.optimize(model, shape={"x": [None, 3, "max"], "b": ["max"]})
    dims = [port.type.tensor_type.shape.dim for port in result.graph.input]
    assert [[d.dim_value or d.dim_param for d in port] for port in dims] == [
        ["", 3, "max"],
        ["max"],
    ]
