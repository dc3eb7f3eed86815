"""What a model lowered by rulec-opt needs at run time."""

import functools
import json
import mmap
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

FOLDER = Path(__file__).resolve().parent
MANIFEST = json.loads((FOLDER / "manifest.json").read_bytes())
STORED_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E8M0": "float8_e8m0fnu",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}

Tensors = Sequence[torch.Tensor]


class InputError(ValueError):
    """The inputs are not those that the kernels were made for."""


class Device:
    """Holds the weights, and launches kernels. rulec-sim changes nothing but `launch`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.weights = {key: tensor.to(name) for key, tensor in _read_weights().items()}

    def empty(self, count: int, dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(count, dtype=dtype, device=self.name)

    def launch(self, kernel: Any, inputs: Tensors, outputs: Tensors) -> None:
        kernel(*inputs, *outputs)

    def on_host(self, file: str, inputs: Tensors) -> list[Any]:
        """Runs nodes that have no kernel. What is not a tensor passes through as it is."""
        session = _session(file)
        arrays = [x.cpu().numpy() if isinstance(x, torch.Tensor) else x for x in inputs]
        results = session.run(None, {port.name: x for port, x in zip(session.get_inputs(), arrays)})
        return [torch.tensor(x, device=self.name) if _is_numeric(x) else x for x in results]


def npu(name: str) -> Device:
    """An NPU, such as "npu:0". Its weights are loaded once."""
    # Without it, PyPTO would only model the kernels' time, and leave the outputs unwritten.
    if not os.environ.get("ASCEND_HOME_PATH"):
        raise RuntimeError("CANN is not set up: source its set_env.sh, or use rulec-sim on a CPU")
    import torch_npu

    torch_npu.npu.set_device(name)
    return _device(name)


def run(
    forward: Callable[..., Tensors], inputs: Mapping[str, Any], device: Device
) -> dict[str, torch.Tensor]:
    names = [port["name"] for port in MANIFEST["inputs"]]
    if strangers := [name for name in inputs if name not in names]:
        raise InputError(f"the model has no input {strangers[0]!r}; it has {names}")
    tensors = [_checked(port, inputs, device) for port in MANIFEST["inputs"]]
    results = forward(device, device.weights, *tensors)
    return {port["name"]: result for port, result in zip(MANIFEST["outputs"], results)}


def _checked(port: dict[str, Any], inputs: Mapping[str, Any], device: Device) -> torch.Tensor:
    name, shape, bound = port["name"], port["shape"], port.get("bound")
    if name in inputs:
        tensor = torch.as_tensor(inputs[name])
    elif "default" in port:
        tensor = device.weights[port["default"]]
    else:
        raise InputError(f"input {name!r} is missing")
    if tensor.dtype != getattr(torch, port["dtype"]):
        raise InputError(f"input {name!r} must be {port['dtype']}, not {tensor.dtype}")
    if shape is not None and None not in shape and list(tensor.shape) != shape:
        raise InputError(f"input {name!r} must have the shape {shape}, not {list(tensor.shape)}")
    if bound and bool((tensor.cpu().double().abs() > bound).any()):
        raise InputError(f"input {name!r} must stay between {-bound} and {bound}")
    for check in MANIFEST["checks"]:
        if check.get("input") == name:
            _check_range(check, tensor)
    return tensor.to(device.name).contiguous()


def _check_range(check: dict[str, Any], tensor: torch.Tensor) -> None:
    rows = tensor.cpu().double().reshape(-1, len(check["min"]))
    strays = rows[(rows < torch.tensor(check["min"])) | (rows > torch.tensor(check["max"]))]
    if len(strays):
        raise InputError(f"input {check['input']!r} holds {strays[0]:.10g}, but {_demand(check)}")


def check_flag(number: int, flag: torch.Tensor) -> None:
    """Fails if a kernel found a value outside the range of that check of the manifest."""
    if not flag.is_meta and flag.item() != 0:
        demand = _demand(MANIFEST["checks"][number])
        raise InputError(f"the inputs lead to a value out of range: {demand}")


def _demand(check: dict[str, Any]) -> str:
    low, high = (x[0] if len(x) == 1 else x for x in (check["min"], check["max"]))
    return f"node {check['node']!r} needs {check['noun']} between {low} and {high}"


def _read_weights() -> dict[str, torch.Tensor]:
    with (FOLDER / "weights.safetensors").open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    start = 8 + int.from_bytes(data[:8], "little")
    contents = torch.frombuffer(data, dtype=torch.uint8)[start:]
    return {
        name: contents[slice(*entry["data_offsets"])]
        .view(getattr(torch, STORED_DTYPES[entry["dtype"]]))
        .view(entry["shape"])
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }


def _is_numeric(result: Any) -> bool:
    return hasattr(result, "dtype") and result.dtype.kind in "biuf"


@functools.cache
def _device(name: str) -> Device:
    return Device(name)


@functools.cache
def _session(file: str) -> Any:
    import onnxruntime

    return onnxruntime.InferenceSession(FOLDER / file, providers=["CPUExecutionProvider"])
