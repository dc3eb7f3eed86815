"""The exported models that tests and benchmarks use. Run this file to make those of the tests.

scripts/export_models.py makes each once. They are kept in build/models, under a digest of that
script and of the exporters' versions.
"""

import csv
import fcntl
import hashlib
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXPORTER = ROOT / "scripts/export_models.py"
PEERS = ROOT / "bench/peers.tsv"

ARCHITECTURES = ["bert", "gpt2", "llama", "mobilenet", "resnet", "swin", "vit"]
SMALL = [f"{name}.{exporter}" for name in ARCHITECTURES for exporter in ("dynamo", "script")]
NAMES = [*SMALL, "llama8", "llama80"]


def _digest() -> str:
    versions = [version(package) for package in ("torch", "transformers", "onnxscript", "onnx")]
    return hashlib.sha256(f"{versions}{EXPORTER.read_text()}".encode()).hexdigest()[:12]


FOLDER = ROOT / "build/models" / _digest()


def path_of(name: str) -> Path:
    """Where the model is once it has been made."""
    return FOLDER / f"{name}.onnx"


def make(*names: str) -> list[Path]:
    """The models' paths. One process exports all that are missing, since its imports are slow."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if missing := [name for name in names if not path_of(name).exists()]:
            _export(missing)
    return [path_of(name) for name in names]


def _export(names: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        command = [sys.executable, str(EXPORTER), scratch, *names]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            raise RuntimeError(f"cannot export {', '.join(names)}:\n{result.stderr}")
        for path in Path(scratch).iterdir():
            path.rename(FOLDER / path.name)


def peer_counts() -> dict[str, dict[str, str]]:
    """The rows of bench/peers.tsv, by model."""
    with open(PEERS) as table:
        return {row["model"]: row for row in csv.DictReader(table, delimiter="\t")}


if __name__ == "__main__":
    make(*SMALL, "llama80")
