"""Reads a launch's results from the files that PyPTO's verifier leaves.

The verifier interprets the untiled graph, and then the tiled one after each checked pass. Its own
comparison of the two passes a NaN and a share of wrong elements, so they are compared here too.
"""

import csv
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from .setup import SimulationError

# The last pass that dumps whole results. Later ones dump a single tile of each.
WHOLE_RESULTS = "InferDynShape"
FLOATS = {"DT_FP32": torch.float32, "DT_FP16": torch.float16, "DT_BF16": torch.bfloat16}


def take_results(
    kernel: str, first: int, outputs: Sequence[torch.Tensor], tolerance: float
) -> None:
    """Fills the outputs, which are the parameters from `first` on, and removes the files."""
    (folder,) = Path("output").glob("*/verify_*")
    tiled_by_untiled: dict[bytes, list[bytes]] = {}
    for stage, dtype, untiled, tiled in _tiled_results(folder):
        if dtype in FLOATS and len(tiled) == len(untiled):
            _compare(kernel, _read(untiled, FLOATS[dtype]), _read(tiled, FLOATS[dtype]), tolerance)
        if stage.endswith(WHOLE_RESULTS) and len(tiled) == len(untiled):
            tiled_by_untiled.setdefault(untiled, []).append(tiled)

    # Tiled results are not numbered by parameter, so each is found by its untiled value. An output
    # that a loop writes in parts has none, and keeps the value that the parts were compared with.
    for number, output in enumerate(outputs, first):
        (dump,) = folder.glob(f"tensor_graph/tensor_graph~{number}~[0-9]*.data")
        untiled = dump.read_bytes()
        result = (tiled_by_untiled.get(untiled) or [untiled]).pop(0)
        output.view(-1).view(torch.uint8).copy_(_read(result, torch.uint8))
    shutil.rmtree(folder)


def _tiled_results(folder: Path) -> Iterator[tuple[str, str, bytes, bytes]]:
    """The pass, the dtype, and the untiled and tiled contents of each result."""
    with (folder / "verify_result_brief.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            stage = row["passName"]
            untiled, tiled = (folder / stage / row[key] for key in ("goldenTensor", "outputTensor"))
            if stage != "tensor_graph" and tiled.exists():  # an empty tile has no file
                yield stage, row["outputDtype"], untiled.read_bytes(), tiled.read_bytes()


def _read(data: bytes, dtype: torch.dtype) -> torch.Tensor:
    return torch.frombuffer(bytearray(data), dtype=dtype)


def _compare(kernel: str, untiled: torch.Tensor, tiled: torch.Tensor, tolerance: float) -> None:
    """Reordered sums differ by a share of their terms, so the largest value sets the scale."""
    untiled, tiled = untiled.float(), tiled.float()
    scale = max(1.0, float(untiled.nan_to_num(0, 0, 0).abs().max()))
    is_wrong = ~torch.isclose(tiled, untiled, tolerance, tolerance * scale, equal_nan=True)
    if is_wrong.any():
        raise SimulationError(
            f"the tiles of {kernel} change {int(is_wrong.sum())} of its results, such as "
            f"{untiled[is_wrong][0]:g} to {tiled[is_wrong][0]:g}; try another --tile, or --no-fuse"
        )
