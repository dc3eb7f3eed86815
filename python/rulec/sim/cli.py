"""The command line."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import setup, supervisor
from .setup import SimulationError

VERSION = "0.1.0"
FORMAT_VERSION = 1
NOT_CHECKED = "not checked: that PyPTO compiles the kernels, what its tiles compute, and the time"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rulec-sim",
        description="Run the kernels that rulec-opt --target wrote, in PyPTO on the CPU.",
        epilog="The arrays in an .npz file have the names of the model's inputs and outputs. "
        "bf16 and 8-bit floats, which numpy lacks, are given and returned as float32. "
        "Example: rulec-sim kernels --inputs in.npz --outputs out.npz",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the output of rulec-opt")
    parser.add_argument("--inputs", metavar="IN.npz", type=Path, required=True)
    parser.add_argument("--outputs", metavar="OUT.npz", type=Path, required=True)
    parser.add_argument(
        "--quick",
        action="store_true",
        help="compute the kernels with torch, under the limits of PyPTO's manual",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s (rulec) {VERSION}")
    return parser


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise SimulationError(
            f"cannot read {path}: {error.strerror}; rulec-opt --target CHIP -o DIR makes it"
        ) from error
    except ValueError as error:
        raise SimulationError(f"{path} is not JSON: {error}") from error
    if not isinstance(manifest, dict) or manifest.get("format_version") != FORMAT_VERSION:
        raise SimulationError(f"{path} is not a manifest of format version {FORMAT_VERSION}")
    return manifest


def _print_work(manifest: dict[str, Any], launches: supervisor.Launches) -> None:
    """The cost model is coarse, so rulec's own counts stand beside it, if the folder has them."""
    kernels = {kernel["name"]: kernel for kernel in manifest["kernels"]}
    if all("moved_bytes" in kernels.get(name, {}) for name, _ in launches):
        products, moved = (
            sum(kernels[name][key] for name, _ in launches) / 1e6
            for key in ("multiply_adds", "moved_bytes")
        )
        sizes = ", at the largest sizes" if manifest.get("sizes") else ""
        print(
            f"launches: {len(launches)}; {products:,.1f} million multiply-adds "
            f"and {moved:,.1f} MB moved{sizes}"
        )


def _simulate(folder: Path, inputs: Path, outputs: Path, is_quick: bool) -> None:
    manifest = _read_manifest(folder)
    if not inputs.is_file():
        raise SimulationError(f"cannot read {inputs}: it is not a file")
    if outputs.is_dir() or not outputs.parent.is_dir():
        raise SimulationError(f"cannot write {outputs}: it must be a file in a folder that exists")
    on_host = ["onnxruntime"] if manifest.get("host") else []
    setup.require_packages(
        "numpy", "safetensors", "torch", *on_host, *[] if is_quick else ["pypto"]
    )

    job = supervisor.Job(folder.resolve(), inputs.resolve(), outputs.resolve(), is_quick)
    with tempfile.TemporaryDirectory(prefix="rulec-sim-") as scratch:
        launches = supervisor.run(job, Path(scratch))
    if is_quick:
        print(f"computed {len(launches)} launches with torch\n{NOT_CHECKED}")
        return
    for kernel in dict.fromkeys(name for name, _ in launches):
        times = [time for name, time in launches if name == kernel]
        print(f"{sum(times):10.1f} us {len(times):4} x {kernel}")
    _print_work(manifest, launches)
    print(f"modelled time: {sum(time for _, time in launches):.1f} us")


def main() -> int:
    arguments = _parser().parse_args()
    try:
        _simulate(arguments.folder, arguments.inputs, arguments.outputs, arguments.quick)
    except SimulationError as error:
        print(f"rulec-sim: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
