"""script.py MODEL RULES: uses each function of the package on the decoder layer."""

import sys
from pathlib import Path

import onnx

import rulec
import rulec as onnxoptimizer

path, rules = sys.argv[1:]
model = onnx.load(path)

passes = onnxoptimizer.get_fuse_and_elimination_passes()
assert set(passes) <= set(onnxoptimizer.get_available_passes())
passes.remove("eliminate_nop_pad")
smaller = onnxoptimizer.optimize(model, passes, fixed_point=True)
assert len(smaller.graph.node) < len(model.graph.node)
onnx.checker.check_model(smaller, full_check=True)

own = rulec.optimize(path, rules=[rules], dim={"batch": 1}, opset=20, verify=True)
assert "Tanh" in {node.op_type for node in own.graph.node}
assert own.opset_import[0].version == 20

report = rulec.optimize_file(path, "small.onnx", skip=["nops"], exact=True, external_data=False)
assert report["nodes"]["after"] == len(onnx.load("small.onnx").graph.node)

report = rulec.lower(model, "atlas_a2", "kernels", shape={"x": [1, 4, 8]})
assert report["program"] and Path("kernels/manifest.json").exists()

try:
    rulec.optimize(model, ["no_such_pass"])
except rulec.ArgumentError as error:
    assert isinstance(error, rulec.Error) and "no_such_pass" in str(error)
else:
    raise AssertionError("an unknown pass was accepted")
