"""The files of tests/compatibility that need no installed copy."""

import json
import os

import pytest

import harness
import judge

COMPATIBILITY = harness.ROOT / "tests/compatibility"
LAYER = harness.EXAMPLES / "decoder_layer.onnx"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    environment = {**os.environ, "PATH": f"{harness.BUILD}:{os.environ['PATH']}"}
    harness.run("sh", COMPATIBILITY / "commands.sh", LAYER, cwd=folder, env=environment)
    return folder


@pytest.mark.parametrize("name", ["ascend.rule", "language.rule", "names.rule"])
def test_stored_rule_files_pass_their_tests(name):
    harness.run(harness.BUILD / "rulec", "test", COMPATIBILITY / name)


def test_a_stored_chip_and_its_lowerings_still_give_kernels(rulec, tmp_path):
    program, report = tmp_path / "opt", tmp_path / "report.json"
    rulec("build", COMPATIBILITY / "ascend.rule", "-o", program)
    for chip in ["little", "atlas_a2"]:
        options = ["--target", chip, "--shape", "x=1x4x8", "--verify", "--report", report]
        harness.run(program, LAYER, "-o", tmp_path / chip, *options)
        assert (tmp_path / chip / "kernels.py").exists()
        assert json.loads(report.read_text())["passes"]["my_square"] == 2


def test_the_release_s_commands_still_work(written):
    for name in ["small", "piped", "exact", "some"]:
        judge.judge(LAYER, written / f"{name}.onnx")


def layout(value):
    if isinstance(value, dict):
        return {key: layout(item) for key, item in value.items()}
    return type(value)


def test_a_report_has_all_that_a_stored_one_has(written):
    stored = json.loads((COMPATIBILITY / "report.json").read_text())
    today = json.loads((written / "lowered.json").read_text())
    assert today["version"] == stored["version"]
    for key, old in layout(stored).items():
        new = layout(today[key])
        if key in ("operators", "passes"):  # whose keys depend on the rules
            assert new and all(item == next(iter(old.values())) for item in new.values())
        elif isinstance(old, dict):
            assert old.items() <= new.items()
        else:
            assert old == new
