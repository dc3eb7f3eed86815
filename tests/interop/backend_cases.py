"""backend_cases.py CACHE prints a folder of the onnx package's own backend test cases.

The package holds its operator cases as Python code. They are written out once, under CACHE, in
ONNX's usual layout: KIND/CASE/model.onnx, with its inputs and outputs in test_data_set_0.
"""

import fcntl
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import onnx
from onnx import numpy_helper

CONVERTERS = {
    "tensor_type": numpy_helper.from_array,
    "sequence_type": numpy_helper.from_list,
    "optional_type": numpy_helper.from_optional,
    "map_type": numpy_helper.from_dict,
}


def _write_values(stem, ports, values):
    for number, (port, value) in enumerate(zip(ports, values)):
        convert = CONVERTERS[port.type.WhichOneof("value")]
        proto = value if isinstance(value, onnx.TensorProto) else convert(value, port.name)
        Path(f"{stem}_{number}.pb").write_bytes(proto.SerializeToString())


def _write_cases(top):
    from onnx.backend.test import loader

    with warnings.catch_warnings():  # Some cases overflow on purpose.
        warnings.simplefilter("ignore")
        cases = loader.load_model_tests(kind="node")
    for case in cases:
        data = top / "node" / case.name / "test_data_set_0"
        data.mkdir(parents=True, exist_ok=True)
        onnx.save(case.model, data.parent / "model.onnx")
        inputs, outputs = case.data_sets[0]
        _write_values(data / "input", case.model.graph.input, inputs)
        _write_values(data / "output", case.model.graph.output, outputs)
    shutil.copytree(loader.DATA_DIR, top, dirs_exist_ok=True)


def folder(cache: Path) -> Path:
    top = cache / f"onnx-{onnx.__version__}-cases"
    cache.mkdir(parents=True, exist_ok=True)
    with open(f"{top}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not top.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _write_cases(Path(scratch, "cases"))
                Path(scratch, "cases").rename(top)
    return top


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(folder(Path(sys.argv[1])))
