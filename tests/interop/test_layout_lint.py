"""scripts/lint_layout.py finds each kind of fault that it is there for."""

import sys

import pytest

import harness


def lint(top, files, status):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    script = harness.ROOT / "scripts/lint_layout.py"
    return harness.run(sys.executable, script, top, status=status).stderr


@pytest.mark.parametrize(
    ("file", "header", "status"),
    [
        ("src/engine/driver.c", "engine/passes/a.h", 0),
        ("src/engine/passes/a.c", "engine/edit.h", 0),
        ("src/compiler/a.c", "model/ops/a.h", 0),
        ("src/base/a.c", "model/graph/a.h", 1),
        ("src/base/a.c", "../api/a.h", 1),
        ("src/engine/match/a.c", "engine/driver.h", 1),
        ("src/engine/edit.c", "engine/match/a.h", 1),
        ("src/backend/plan/a.c", "codegen/pypto/a.h", 1),
        ("src/compiler/syntax/a.c", "engine/rewrite.h", 1),
    ],
)
def test_includes(tmp_path, file, header, status):
    files = {file: f'\n#include "{header}"\n', "codegen/pypto/a.h": "", "src/api/a.h": ""}
    assert (f"{file}:2: error" in lint(tmp_path, files, status)) == bool(status)


def test_a_tag_is_defined_once(tmp_path):
    files = {"src/api/a.c": "typedef struct job {", "src/base/a.c": "struct job;\nstruct job {"}
    assert lint(tmp_path, files, 1) == (
        "src/base/a.c:2: error: struct job is also defined at src/api/a.c:1\n"
    )


def test_a_new_folder_needs_a_layer(tmp_path):
    assert "no layer" in lint(tmp_path, {"src/misc/a.c": ""}, 1)
