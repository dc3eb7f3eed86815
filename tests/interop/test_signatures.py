"""The committed table of signatures is the one that the installed onnx package gives."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from onnx import defs

ROOT = Path(__file__).parents[2]


def test_the_committed_table_is_current(tmp_path):
    newest = re.search(r"RC_NEWEST_OPSET = (\d+)", (ROOT / "src/model/ops/op_ids.h").read_text())
    if defs.onnx_opset_version() != int(newest[1]):
        pytest.skip(f"the table is of opset {newest[1]}, and the onnx package of another")
    script = ROOT / "scripts/generate_signatures.py"
    subprocess.run([sys.executable, script, "-o", tmp_path], check=True)
    for name in ["op_ids.h", "signature_table.inc"]:
        assert (tmp_path / name).read_text() == (ROOT / "src/model/ops" / name).read_text()
