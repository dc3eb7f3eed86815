"""Runs the simulation in a process of its own, since PyPTO prints a great deal and can crash."""

import multiprocessing
import os
import signal
import sys
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from .setup import SimulationError

QUIET_SECONDS = 1 if sys.stderr.isatty() else 10

# Each kernel launch: the kernel's name, and the modelled time in microseconds.
Launches = list[tuple[str, float]]


@dataclass
class Job:
    folder: Path
    inputs: Path
    outputs: Path
    is_quick: bool
    is_timed: bool = True


class Progress:
    """One line that is rewritten on a terminal, and a line now and then elsewhere."""

    def __init__(self) -> None:
        self.task = "starting"
        self._shown = ""
        self._quiet_until = time.monotonic() + QUIET_SECONDS

    def refresh(self) -> None:
        if self.task == self._shown or time.monotonic() < self._quiet_until:
            return
        self._shown = self.task
        if sys.stderr.isatty():
            print(f"\r\033[K{self.task[:79]}", end="", file=sys.stderr, flush=True)
        else:
            print(f"rulec-sim: {self.task}", file=sys.stderr, flush=True)
            self._quiet_until = time.monotonic() + QUIET_SECONDS

    def clear(self) -> None:
        if self._shown and sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def confine_wheel(scratch: Path) -> None:
    """Keeps PyPTO's files in that folder. It must come before pypto is imported."""
    os.chdir(scratch)  # PyPTO writes output/ here, and would write logs under the home folder
    os.environ.pop("ASCEND_HOME_PATH", None)  # with which it would look for an NPU
    os.environ.update(
        PYPTO_HOME=str(scratch),
        ASCEND_PROCESS_LOG_PATH=str(scratch),
        ASCEND_SLOG_PRINT_TO_STDOUT="1",
    )


def print_into(log: Path) -> None:
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


def _work(job: Job, scratch: Path, pipe: Connection) -> None:
    """Sends what it is doing as strings, and then the launches or an error."""
    confine_wheel(scratch)
    if not job.is_quick:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # tiles are too small to share out
    log = scratch / "log"
    print_into(log)
    try:
        from . import simulation

        pipe.send(simulation.run(job, log, pipe.send))
    except SimulationError as error:
        pipe.send(error)
    except Exception as error:  # the folder's code is its owner's to edit, and to break
        pipe.send(SimulationError(f"{type(error).__name__}: {error}"))


def _follow(pipe: Connection, progress: Progress) -> Launches:
    while True:
        if pipe.poll(0.25):
            message = pipe.recv()
            if isinstance(message, SimulationError):
                raise message
            if isinstance(message, list):
                return message
            progress.task = message
        progress.refresh()


def run(job: Job, scratch: Path) -> Launches:
    context = multiprocessing.get_context("fork")
    pipe, their_end = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(job, scratch, their_end))
    worker.start()
    their_end.close()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the worker goes too
    progress = Progress()
    try:
        return _follow(pipe, progress)
    except EOFError:
        worker.join()
        code = worker.exitcode or 0
        ending = signal.strsignal(-code) if code < 0 else f"status {code}"
        raise SimulationError(f"PyPTO stopped ({ending}) while {progress.task}") from None
    finally:
        progress.clear()
        worker.kill()
        worker.join()
