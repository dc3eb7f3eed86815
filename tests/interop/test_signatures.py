"""The committed table of signatures is the one that the installed onnx package gives."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import onnxruntime
import pytest
from onnx import defs

ROOT = Path(__file__).parents[2]


def test_the_committed_table_is_current(tmp_path):
    identifiers = (ROOT / "src/model/ops/op_ids.h").read_text()
    newest = re.search(r"RC_NEWEST_OPSET = (\d+)", identifiers)
    if defs.onnx_opset_version() != int(newest[1]):
        pytest.skip(f"the table is of opset {newest[1]}, and the onnx package of another")
    if f'"ONNX Runtime {onnxruntime.__version__.rpartition(".")[0]}"' not in identifiers:
        pytest.skip("the table is of another version of ONNX Runtime")
    script = ROOT / "scripts/generate_signatures.py"
    subprocess.run([sys.executable, script, "-o", tmp_path], check=True)
    for name in ["op_ids.h", "signature_table.inc"]:
        assert (tmp_path / name).read_text() == (ROOT / "src/model/ops" / name).read_text()


@pytest.mark.parametrize(
    "name", ["Erf", "Gelu", "HardSwish", "Identity", "MatMul", "Mish", "Pow", "ReduceMax", "Relu"]
)
def test_the_dtypes_listed_for_the_runtime_are_those_that_it_loads(name):
    script = runpy.run_path(str(ROOT / "scripts/generate_signatures.py"))
    schema = defs.get_schema(name, 21)
    allowed = script["dtype_set"](schema.inputs[0].types)
    listed = script["runtime_dtypes"](schema, schema.inputs[0], 0)
    opset = script["first_opset"](schema)
    for dtype in range(1, 64):
        if allowed >> dtype & 1:
            assert script["loads"](schema, dtype, opset) == bool(listed >> dtype & 1), dtype
