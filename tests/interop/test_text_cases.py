"""Runs the text cases of the engine and the planner, tests/*/cases/*.txt.

A case is a comment, a line `# options: ...` and a model in ONNX's text syntax. Below a line `---`
comes what rulec-opt then prints. With RULEC_UPDATE_CASES=1 that part is written and not compared.
"""

import os
import re
import shlex

import pytest

import harness

CASES = sorted(harness.ROOT.glob("tests/*/cases/*.txt"))


@pytest.mark.parametrize("case", CASES, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_case(case, rulec_opt, onnx_file, tmp_path):
    source, _, expected = case.read_text().partition("---\n")
    options = shlex.split(re.search(r"^# options:(.*)", source, re.M)[1])
    printed = rulec_opt(onnx_file(source), "-o", tmp_path / "out", "--self-check", *options).stdout
    if os.environ.get("RULEC_UPDATE_CASES"):
        case.write_text(f"{source}---\n{printed}")
    else:
        assert printed
        assert printed == expected
