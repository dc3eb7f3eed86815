"""What the benchmarks share: finding models, and timing a whole process."""

from __future__ import annotations

import argparse
import os
import platform
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import hub

ROOT = Path(__file__).resolve().parents[1]

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rulec-opt", type=Path, default=ROOT / "build/release/rulec-opt")
    return parser


def add_models(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(hub.MODELS)
    parser.add_argument("models", nargs="*", default=list(hub.MODELS), help=f"paths, or {names}")


def find_model(name: str) -> Path:
    return hub.download(name) if name in hub.MODELS else Path(name)


def run_watched(command: Command, timeout: float | None = None) -> tuple[str, float]:
    """The command's output and its peak memory in MiB.

    A child of this process would start with our own peak, so GNU time stands in between.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        watched: Command = ["/usr/bin/time", "-f", "%M", "-o", report.name, *command]
        with subprocess.Popen(
            watched, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
        ) as process:
            try:
                output, errors = process.communicate(timeout=timeout)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, output, errors)
        return output.decode(), int(report.read()) / 1024


def empty(folder: Path) -> None:
    for path in folder.iterdir():
        path.unlink()


def whole_process(command: Command, outputs: Path, repeats: int) -> Cost:
    """The best of several runs, each of which writes new files into the folder `outputs`."""
    empty(outputs)
    _, mebibytes = run_watched(command)  # this warms the page cache too
    times = []
    for _ in range(repeats):
        empty(outputs)
        start = time.perf_counter()
        subprocess.run(command, check=True)
        times.append(time.perf_counter() - start)
    return Cost(min(times), mebibytes)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(cells: Iterable[str]) -> None:
    cells = list(cells)
    print(f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))
