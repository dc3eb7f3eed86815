"""Launches kernels in PyPTO's simulation mode. All use of PyPTO's private names is here."""

import ctypes
import json
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pypto
import torch

from . import dumps
from .setup import SimulationError

# After each of these passes PyPTO interprets the tiled graph, and compares it with the untiled one.
CHECKED_PASSES = ("InferDynShape", "InferParamIndex", "CodegenPreproc")
CYCLES_PER_MICROSECOND = 1800
PYPTO_TOLERANCE = 1e-3
# Outputs start as one of these bytes. An element that keeps both, in two runs, was never written.
FILLERS = (0xA5, 0x5A)


class Launcher:
    """Stands in for the NPU. `log` is where standard output goes, and PyPTO's messages with it."""

    def __init__(self, interpreter: Path, log: Path, is_timed: bool) -> None:
        ctypes.CDLL(str(interpreter), mode=ctypes.RTLD_GLOBAL)
        pypto._utils.BuildOnlineManager().calculator_loaded = True
        self._log = log.open(errors="replace")
        self._is_timed = is_timed
        if is_timed:
            _skip_drawing(log.parent / "bin")
            _forget_tensors_before_timing()
        else:
            _stop_after_passes()

    def __call__(
        self,
        kernel: Any,
        inputs: Sequence[torch.Tensor],
        outputs: Sequence[torch.Tensor],
        updated: list[int],
    ) -> float:
        """Fills the outputs, and returns the modelled time in microseconds.

        Those at the indices `updated` are caches, of which the kernel writes only a part.
        """
        unwritten = [torch.full([y.numel()], i not in updated) for i, y in enumerate(outputs)]
        for filler in FILLERS:
            for i, output in enumerate(outputs):
                if i not in updated:
                    _bytes_of(output).fill_(filler)
            time = self._simulate(kernel, inputs, outputs)
            for mask, output in zip(unwritten, outputs, strict=True):
                mask.logical_and_((_bytes_of(output) == filler).all(dim=1))
            if not any(mask.any() for mask in unwritten):
                return time
        number, mask = next((n, m) for n, m in enumerate(unwritten, 1) if m.any())
        raise SimulationError(
            f"kernel {kernel.__name__} never wrote {int(mask.sum())} of the "
            f"{mask.numel()} elements of its output {number}"
        )

    def _simulate(
        self, kernel: Any, inputs: Sequence[torch.Tensor], outputs: Sequence[torch.Tensor]
    ) -> float:
        tensors = [*inputs, *outputs]
        pypto.set_verify_options(
            enable_pass_verify=True,
            pass_verify_pass_filter=list(CHECKED_PASSES),
            pass_verify_error_tol=[_tolerance(tensors)] * 2,
        )
        # Without this the interpreter reads every input as zeros. It dumps only the tensors that
        # have an expected value, so the outputs stand in for their own.
        expected = [*[None] * len(inputs), *outputs]
        type(kernel)._setup_verify_data = staticmethod(
            lambda _: pypto.set_verify_golden_data(tensors, expected)
        )
        try:
            kernel(*tensors)
        except Exception as error:
            # A refused call is followed by a second error, about the kernel that it cut short.
            first: BaseException = error
            while first.__context__:
                first = first.__context__
            lines = [line for line in str(first).splitlines() if line and ".so" not in line]
            reasons = "\n  ".join(line[:400] for line in lines[:6] + _errors(self._read_log())[:3])
            raise SimulationError(f"PyPTO cannot run {kernel.__name__}:\n  {reasons}") from error
        _check_verdicts(kernel.__name__, self._read_log())
        dumps.take_results(kernel.__name__, len(inputs), outputs, _tolerance(tensors))
        return _take_modelled_time() if self._is_timed else 0

    def _read_log(self) -> str:
        """What is new in the log, but for the comparison with the stand-in expected values."""
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)
        return re.sub(r".*tensor_graph Verify.*", "", self._log.read())


def _skip_drawing(folder: Path) -> None:
    """After each launch PyPTO has `python3` draw its trace, which takes longer than simulating."""
    folder.mkdir(exist_ok=True)
    (folder / "python3").write_text("#!/bin/sh\n")
    (folder / "python3").chmod(0o700)
    os.environ["PATH"] = os.pathsep.join([str(folder.resolve()), *os.get_exec_path()])


def _forget_tensors_before_timing() -> None:
    """With the verifier's tensors still listed, the cost model reads past the end of a table."""
    wrapper = pypto.frontend.parser.entry.JitCallableWrapper
    model_time = wrapper._run_with_cpu

    def model_time_afresh(kernel: Any, inputs: Any, outputs: Any) -> None:
        pypto.pypto_impl.SetVerifyData([], [], [])
        model_time(kernel, inputs, outputs)

    wrapper._run_with_cpu = model_time_afresh


def _stop_after_passes() -> None:
    """The cost model, and the control flow that is compiled for it, take most of a small launch."""
    pypto.set_host_options(compile_stage=pypto.CompStage.EXECUTE_GRAPH)
    pypto.frontend.parser.entry.JitCallableWrapper._run_with_cpu = lambda *_: None


def _errors(log: str) -> list[str]:
    return re.findall(r"\[ERROR\] \S+ \S+ (.*)", log)


def _tolerance(tensors: list[torch.Tensor]) -> float:
    """PyPTO's own is below one step of bf16, in which its two graphs round at different places."""
    halves = {tensor.dtype for tensor in tensors} & {torch.float16, torch.bfloat16}
    return max([PYPTO_TOLERANCE, *(8 * torch.finfo(dtype).eps for dtype in halves)])


def _bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    """A view with a row for each element."""
    return tensor.view(-1).view(torch.uint8).view(tensor.numel(), -1)


def _check_verdicts(name: str, log: str) -> None:
    """PyPTO only logs a mismatch."""
    errors = re.findall(r"\[ERROR\].*\[VERIFY\].*|.* Verify .* result FAIL.*", log)
    if errors:
        raise SimulationError(f"PyPTO's verifier rejects {name}:\n  {errors[0][:1000]}")
    for stage in CHECKED_PASSES:
        if not re.search(rf"{stage} Verify .* result PASS", log):
            raise SimulationError(f"PyPTO's verifier did not pass {name} after {stage}")


def _take_modelled_time() -> float:
    """PyPTO's "End-to-End Time", which it does not print for long kernels. Removes the trace."""
    traces = list(Path("output").glob("*/CostModel*/_simulate.swim.json"))
    if len(traces) != 1:
        raise SimulationError(f"PyPTO's cost model left {len(traces)} traces of one launch")
    cores = json.loads(traces[0].read_text())
    shutil.rmtree(traces[0].parent)
    tasks = [task for core in cores if core["coreType"] in ("AIC", "AIV") for task in core["tasks"]]
    cycles = max(t["execEnd"] for t in tasks) - min(t["execStart"] for t in tasks)
    return float(cycles / CYCLES_PER_MICROSECOND)
