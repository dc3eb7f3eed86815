"""Runs a lowered model's own `forward`, with the simulator in place of the NPU."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import quick, setup
from .manual import LimitError
from .setup import SimulationError
from .supervisor import Job, Launches

Tensors = list[torch.Tensor]
# Takes a kernel, its inputs, its outputs and the indices of those that it only updates. Returns the
# modelled time.
Launch = Callable[[Any, Tensors, Tensors, list[int]], float]


def _numpy_lacks(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point and dtype not in (torch.float16, torch.float32, torch.float64)


def _as_tensor(array: Any, dtype: torch.dtype | None) -> torch.Tensor:
    if dtype and _numpy_lacks(dtype):
        if array.dtype.kind == "f":
            return torch.tensor(array).to(dtype)
        if array.dtype.itemsize == dtype.itemsize:  # as ml_dtypes' arrays are saved
            return torch.tensor(array.view(f"i{dtype.itemsize}")).view(dtype)
    return torch.tensor(array)


def _read_inputs(path: Path, ports: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
    dtypes = {port["name"]: getattr(torch, port["dtype"]) for port in ports}
    if not zipfile.is_zipfile(path):
        raise SimulationError(f"{path} is not an .npz file; numpy.savez makes one")
    try:
        with np.load(path) as arrays:
            return {name: _as_tensor(arrays[name], dtypes.get(name)) for name in arrays.files}
    except (OSError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise SimulationError(f"cannot read {path}: {error}") from error


def _write_outputs(path: Path, results: dict[str, torch.Tensor]) -> None:
    """Not numpy.savez, which keeps some names for its own parameters."""
    temporary = path.with_name(f".rulec-sim-{os.getpid()}.tmp")
    try:
        with zipfile.ZipFile(temporary, "w") as archive:
            for name, tensor in results.items():
                array = (tensor.float() if _numpy_lacks(tensor.dtype) else tensor).numpy()
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
        temporary.replace(path)
    except OSError as error:
        raise SimulationError(f"cannot write {path}: {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)


def _start_wheel(log: Path, is_timed: bool, announce: Callable[[str], None]) -> Launch:
    from .launcher import Launcher

    cache = setup.cache_folder()
    if not setup.interpreter_library(cache).exists():
        announce("building PyPTO's interpreter, which takes a minute, once")
        setup.build_interpreter(cache)
    return Launcher(setup.interpreter_library(cache), log, is_timed)


def _launch_quickly(kernel: Any, inputs: Tensors, outputs: Tensors, _updated: list[int]) -> float:
    try:
        kernel(*inputs, *outputs)
    except LimitError as error:
        raise SimulationError(f"{kernel.__name__} breaks PyPTO's manual: {error}") from error
    return 0


def run(job: Job, log: Path, announce: Callable[[str], None]) -> Launches:
    launcher = _launch_quickly if job.is_quick else _start_wheel(log, job.is_timed, announce)
    package = (quick.load if job.is_quick else setup.import_package)(job.folder)
    runtime = package.runtime
    total = sum("kernel" in launch for launch in runtime.MANIFEST["launches"])
    updates = {each["name"]: each.get("updates", []) for each in runtime.MANIFEST["kernels"]}
    launches: Launches = []

    def launch(kernel: Any, inputs: Tensors, outputs: Tensors) -> None:
        name = kernel.__name__
        announce(f"running launch {len(launches) + 1} of {total}, {name}")
        launches.append((name, launcher(kernel, inputs, outputs, updates.get(name, []))))

    device = runtime.Device("cpu")
    device.launch = launch
    # A loop leaves padding unwritten, and what happened to be there could upset PyPTO's verifier.
    device.empty = lambda count, dtype: torch.zeros(count, dtype=dtype)
    inputs = _read_inputs(job.inputs, runtime.MANIFEST["inputs"])
    try:
        results = runtime.run(package.model.forward, inputs, device)
    except runtime.InputError as error:
        raise SimulationError(f"{job.inputs}: {error}") from error
    _write_outputs(job.outputs, results)
    return launches
