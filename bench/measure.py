"""What the benchmarks share: finding models, and timing a whole process."""

from __future__ import annotations

import argparse
import os
import platform
import re
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import exports
import generate
import hub

ROOT = Path(__file__).resolve().parents[1]

ENOUGH_SECONDS = 3  # of repeats, for one command
FEWEST_REPEATS = 5

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def add_build(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="a build folder")


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add_build(parser)
    parser.add_argument(
        "--repeats", type=int, default=20, help="fewer runs are made of slow things"
    )
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    return parser


def add_models(parser: argparse.ArgumentParser) -> None:
    names = ", ".join([*hub.MODELS, *exports.NAMES])
    forms = f"paths, KIND:SIZE as in generate.py, or {names}"
    parser.add_argument("models", nargs="*", default=list(hub.MODELS), help=forms)


def find_model(name: str) -> Path:
    if generated := re.fullmatch(r"(\w+):(\d+)", name):
        return generate.cached(generated[1], int(generated[2]))
    if name in exports.NAMES:
        return exports.make(name)[0]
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


def time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def in_turns(commands: list[Command], outputs: Path, options: argparse.Namespace) -> list[Cost]:
    """The best run of each. They take turns, to meet the same noise, and write new files."""
    clock = time_of_children if options.cpu else time.perf_counter
    costs = []
    for command in commands:
        empty(outputs)
        start = clock()
        _, mebibytes = run_watched(command)
        costs.append(Cost(clock() - start, mebibytes))
    slowest = max(cost.seconds for cost in costs)
    for _ in range(min(options.repeats, max(int(ENOUGH_SECONDS / slowest), FEWEST_REPEATS))):
        for command, cost in zip(commands, costs):
            empty(outputs)
            start = clock()
            subprocess.run(command, check=True)
            cost.seconds = min(cost.seconds, clock() - start)
    return costs


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def begin_table(cells: Sequence[str]) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_header(options: argparse.Namespace, cells: Sequence[str]) -> None:
    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"\n{'Processor' if options.cpu else 'Elapsed'} time; {machine}.")
    begin_table(cells)
