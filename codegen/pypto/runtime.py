"""What a model lowered by rulec-opt needs at run time."""

import functools
import json
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

FOLDER = Path(__file__).resolve().parent
MANIFEST = json.loads((FOLDER / "manifest.json").read_bytes())
OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "mul": operator.mul,
    "floor_div": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else 0,
    "min": min,
    "max": max,
    "broadcast": lambda a, b: b if a == 1 else a,
    "if_zero": lambda a, b: a or b,
}

Port = dict[str, Any]
Sizes = dict[str, int]
Tensors = Sequence[torch.Tensor]


class InputError(ValueError):
    """The inputs are not those that the kernels were made for."""


class Device:
    """Holds the weights, and launches kernels. rulec-sim changes only `empty` and `launch`."""

    def __init__(self, name: str) -> None:
        self.name = name
        stored = safetensors.torch.load_file(FOLDER / "weights.safetensors")
        self.weights = {key: tensor.to(name) for key, tensor in stored.items()}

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


class Session:
    """A series of runs. Each cache stays on the device, and is the next run's input.

    A cache begins empty, or as zeros if its size is fixed. To begin elsewhere, give it as an input.
    """

    def __init__(self, forward: Callable[..., Tensors], device: Device) -> None:
        self._forward, self._device = forward, device
        self._held: dict[str, torch.Tensor] = {}  # each cache at its capacity
        self.caches: dict[str, torch.Tensor] = {}  # views of their true parts, by input

    def reset(self) -> None:
        """Empties the caches."""
        self._held, self.caches = {}, {}

    def run(self, inputs: Mapping[str, Any]) -> dict[str, torch.Tensor]:
        """Takes and returns all but the caches."""
        device, ports = self._device, MANIFEST["inputs"]
        caches = {port["name"]: port["cache"] for port in MANIFEST["outputs"] if "cache" in port}
        kept = [name for name in caches.values() if name not in inputs]
        given = _given([port for port in ports if port["name"] not in kept], inputs, device)
        sizes = _sizes_of({**self.caches, **given})
        held = {}
        for port in ports:
            name = port["name"]
            if name in given:
                held[name] = _held(port, given[name], device)
            elif name in self.caches and port.get("overwritten"):
                held[name] = self._held[name]
            elif name in self.caches:
                held[name] = _held(port, self.caches[name], device)
            else:
                shape, dtype = port.get("capacity", port["shape"]), getattr(torch, port["dtype"])
                held[name] = torch.zeros(shape, dtype=dtype, device=device.name)
        results = _launch_all(self._forward, held, sizes, device)
        self._held = {name: held[name] for name in caches.values()}
        self.caches = {name: results.pop(output) for output, name in caches.items()}
        return _compact(results)


def run(
    forward: Callable[..., Tensors], inputs: Mapping[str, Any], device: Device
) -> dict[str, torch.Tensor]:
    ports = MANIFEST["inputs"]
    given = _given(ports, inputs, device)
    sizes = _sizes_of(given)
    held = {port["name"]: _held(port, given[port["name"]], device) for port in ports}
    return _compact(_launch_all(forward, held, sizes, device))


def _launch_all(
    forward: Callable[..., Tensors], held: dict[str, torch.Tensor], sizes: Sizes, device: Device
) -> dict[str, torch.Tensor]:
    """Takes the inputs at their capacities, and returns views of the outputs' true parts."""
    tensors = [held[port["name"]] for port in MANIFEST["inputs"]]
    for port in MANIFEST["size_inputs"]:
        numbers = torch.tensor([_evaluate(dim, sizes) for dim in port["elements"]])
        _check_values(port, numbers)
        tensors.append(numbers.view(port["shape"]).to(device.name, getattr(torch, port["dtype"])))
    results = forward(device, device.weights, *tensors)
    return {
        port["name"]: y[_corner(_shape_of(port, sizes))] if "dims" in port else y
        for port, y in zip(MANIFEST["outputs"], results)
    }


def _compact(results: dict[str, Any]) -> dict[str, Any]:
    return {name: y.contiguous() if torch.is_tensor(y) else y for name, y in results.items()}


def _corner(shape: Sequence[int | None]) -> tuple[slice, ...]:
    return tuple(slice(length) for length in shape)


def _held(port: Port, tensor: torch.Tensor, device: Device) -> torch.Tensor:
    """The input as the kernels take it: padded with zeros, and a copy if they write to it."""
    if "capacity" not in port:
        return tensor.to(device.name, copy=port.get("overwritten", False)).contiguous()
    capacity = [n if most is None else most for n, most in zip(tensor.shape, port["capacity"])]
    padded = torch.zeros(capacity, dtype=tensor.dtype, device=device.name)
    padded[_corner(tensor.shape)] = tensor
    return padded


def _evaluate(dim: Any, sizes: Sizes) -> int:
    if isinstance(dim, list):
        return OPERATIONS[dim[0]](_evaluate(dim[1], sizes), _evaluate(dim[2], sizes))
    return sizes[dim] if isinstance(dim, str) else int(dim)


def _shape_of(port: Port, sizes: Sizes) -> list[int | None]:
    dims = port.get("dims") or port["shape"]
    return [None if dim is None else max(_evaluate(dim, sizes), 0) for dim in dims]


def _sizes_of(given: dict[str, torch.Tensor]) -> Sizes:
    """The free sizes, which must suit every input. One that only absent caches have is 0."""
    ports = [port for port in MANIFEST["inputs"] if port["name"] in given]
    found: dict[str, tuple[int, str]] = {}
    for port in ports:
        for dim, length in zip(port.get("dims", []), given[port["name"]].shape):
            if isinstance(dim, str):
                found.setdefault(dim, (length, f"input {port['name']!r}"))
    sizes = {}
    for size in MANIFEST["sizes"]:
        name, low, high = size["name"], size["min"], size["max"]
        sizes[name], source = found.get(name, (0, "an empty cache"))
        if not low <= sizes[name] <= high:
            raise InputError(
                f"{name!r} must be from {low} to {high}, but {source} has {sizes[name]}"
            )

    for port in ports:
        name, shape = port["name"], list(given[port["name"]].shape)
        wanted = shape if port["shape"] is None else _shape_of(port, sizes)
        if len(wanted) != len(shape) or any(a not in (None, b) for a, b in zip(wanted, shape)):
            raise InputError(f"input {name!r} must have the shape {wanted}, not {shape}")
    for condition in MANIFEST["conditions"]:
        length = _evaluate(condition["size"], sizes)
        allowed = [_evaluate(dim, sizes) for dim in condition["allowed"]]
        if length not in allowed:
            raise InputError(
                f"with the sizes {sizes}, node {condition['node']!r} gets a length of {length} "
                f"where it needs {allowed[0]}"
            )
    return sizes


def _given(ports: list[Port], inputs: Mapping[str, Any], device: Device) -> dict[str, torch.Tensor]:
    names = [port["name"] for port in MANIFEST["inputs"]]
    if strangers := [name for name in inputs if name not in names]:
        raise InputError(f"the model has no input {strangers[0]!r}; it has {names}")
    return {port["name"]: _checked(port, inputs, device) for port in ports}


def _checked(port: Port, inputs: Mapping[str, Any], device: Device) -> torch.Tensor:
    name = port["name"]
    if name in inputs:
        tensor = torch.as_tensor(inputs[name])
    elif "default" in port:
        tensor = device.weights[port["default"]]
    else:
        raise InputError(f"input {name!r} is missing")
    if tensor.dtype != getattr(torch, port["dtype"]):
        raise InputError(f"input {name!r} must be {port['dtype']}, not {tensor.dtype}")
    if "dims" in port and tensor.dim() != len(port["dims"]):
        raise InputError(f"input {name!r} must have {len(port['dims'])} axes, not {tensor.dim()}")
    _check_values(port, tensor)
    return tensor


def _check_values(port: Port, tensor: torch.Tensor) -> None:
    name, bound = port["name"], port.get("bound")
    if bound and bool((tensor.cpu().double().abs() > bound).any()):
        raise InputError(f"input {name!r} must stay between {-bound} and {bound}")
    for check in MANIFEST["checks"]:
        if check.get("input") == name and tensor.numel() % len(check["min"]) == 0:
            _check_range(check, tensor)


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


def _is_numeric(result: Any) -> bool:
    return hasattr(result, "dtype") and result.dtype.kind in "biuf"


@functools.cache
def _device(name: str) -> Device:
    return Device(name)


@functools.cache
def _session(file: str) -> Any:
    import onnxruntime

    return onnxruntime.InferenceSession(FOLDER / file, providers=["CPUExecutionProvider"])
