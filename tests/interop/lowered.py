"""Lowering a model and running the result: against PyPTO's manual, or in the real wheel."""

import itertools
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper

import harness
import judge
from sim import manual, quick

CHIPS = list(manual.CHIPS)
OPT = harness.Program(harness.BUILD / "rulec-opt")
SIM = harness.Program(harness.BUILD / "rulec-sim")
_numbers = itertools.count()


class Graph:
    """Builds a model together with its feed. `g.Add(x, y)` adds a node; arrays become constants."""

    def __init__(self, opset=20, seed=0):
        self.opset, self.rng = opset, np.random.default_rng(seed)
        self.feed, self.nodes, self.constants = {}, [], []

    def input(self, array, name=None):
        name = name or f"x{len(self.feed)}"
        self.feed[name] = np.asarray(array)
        return name

    def normal(self, *shape, dtype=np.float32):
        return np.asarray(self.rng.standard_normal(shape), dtype)

    def random(self, *shape, dtype=np.float32):
        return self.input(self.normal(*shape, dtype=dtype))

    def __getattr__(self, op):
        def add(*operands, outputs=1, name=None, **attributes):
            inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
            stem = name or f"{op}{len(self.nodes)}"
            results = [f"{stem}_{i}" for i in range(outputs)]
            self.nodes.append(helper.make_node(op, inputs, results, stem, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def _constant(self, value):
        array = np.float32(value) if isinstance(value, float) else value
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, *outputs):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feed.items()
        ]
        ports = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", inputs, ports, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return onnx.shape_inference.infer_shapes(model)


class Lowered:
    """The output of rulec-opt --target, in a new folder under `scratch`."""

    def __init__(self, scratch, model, *options, chip="atlas_a2", status=0, program=OPT):
        self.chip, self.folder = chip, Path(scratch, f"lowered{next(_numbers)}")
        self.source = model
        if isinstance(model, onnx.ModelProto):
            self.source = self.folder.with_suffix(".onnx")
            onnx.save(model, self.source)
        result = program(self.source, "--target", chip, "-o", self.folder, *options, status=status)
        self.messages = result.stderr
        assert self.folder.exists() == (status == 0)
        if status == 0:
            self.manifest = json.loads((self.folder / "manifest.json").read_text())
            self.kernels = (self.folder / "kernels.py").read_text()
        self.manual = manual.Manual(chip if chip in CHIPS else CHIPS[0])
        self.time = None

    def load(self):
        """The folder as a package, with the manual in place of pypto."""
        return quick.load_with(self.manual, self.folder)

    def check_shapes(self):
        """Checks every launch against the manual, and computes nothing."""
        package = self.load()
        device = package.runtime.Device("meta")
        ports = self.manifest["inputs"]
        inputs = [
            torch.empty(p["shape"], dtype=getattr(torch, p["dtype"]), device="meta") for p in ports
        ]
        package.model.forward(device, device.weights, *inputs)

    def by_manual(self, feed):
        package = self.load()
        inputs = {name: x if torch.is_tensor(x) else torch.tensor(x) for name, x in feed.items()}
        results = package.runtime.run(package.model.forward, inputs, package.runtime.Device("cpu"))
        return [(y.float() if y.dtype == torch.bfloat16 else y).numpy() for y in results.values()]

    def run_sim(self, feed, *options, status=0):
        np.savez(self.folder / "in.npz", **feed)
        files = ["--inputs", self.folder / "in.npz", "--outputs", self.folder / "out.npz"]
        environment = {**os.environ, "RULEC_PYTHON": sys.executable}
        return SIM(self.folder, *files, *options, status=status, env=environment, timeout=7200)

    def by_wheel(self, feed):
        last_line = self.run_sim(feed).stdout.splitlines()[-1]
        self.time = float(re.fullmatch(r"modelled time: ([\d.]+) us", last_line)[1])
        with np.load(self.folder / "out.npz") as arrays:
            return [arrays[port["name"]] for port in self.manifest["outputs"]]

    def expected(self, feed):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        return onnxruntime.InferenceSession(self.source, options).run(None, feed)

    def assert_right(self, feed, wheel=False, expected=None):
        """The kernels obey the manual and agree with ONNX Runtime; in the wheel too, if asked."""
        expected = expected or self.expected(feed)
        for run in [self.by_manual, self.by_wheel] if wheel else [self.by_manual]:
            for port, want, got in zip(self.manifest["outputs"], expected, run(feed), strict=True):
                judge.same_output(port["name"], want, got)
        return self


def model_feed(model, batch, length):
    """Inputs for a model with a batch and perhaps a sequence, and the --dim options for them."""
    rng, feed, dims = np.random.default_rng(0), {}, {}
    for port in onnx.load(model, load_external_data=False).graph.input:
        declared = port.type.tensor_type.shape.dim
        shape = [d.dim_value or (length if axis else batch) for axis, d in enumerate(declared)]
        dims.update({d.dim_param: n for d, n in zip(declared, shape) if d.dim_param})
        dtype = helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
        if "mask" in port.name:
            array = np.ones(shape)
            array[-1, length - length // 4 :] = 0
        elif dtype.kind == "i":
            array = rng.integers(0, 2 if "type" in port.name else 100, shape)
        else:
            array = rng.standard_normal(shape)
        feed[port.name] = array.astype(dtype)
    return feed, [word for name, n in dims.items() for word in ("--dim", f"{name}={n}")]
