"""Many trials, in child processes, since ONNX Runtime itself crashes on some graphs."""

from __future__ import annotations

import collections
import contextlib
import faulthandler
import multiprocessing
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import judge

from . import trial


@dataclass
class Tally:
    passed: int = 0
    faults: dict[int, str] = field(default_factory=dict)
    rejected: dict[int, str] = field(default_factory=dict)
    counts: collections.Counter = field(default_factory=collections.Counter)

    def add(self, other: Tally) -> None:
        self.passed += other.passed
        self.faults.update(other.faults)
        self.rejected.update(other.rejected)
        self.counts.update(other.counts)


def _work(source: str, check: str, seeds: range, folder: Path, pipe) -> None:
    """For each seed, sends what a crash would mean from then on, and at last the outcome."""
    faulthandler.disable()  # pytest's, which would print each crash
    for seed in seeds:
        try:
            pipe.send((seed, Tally(rejected={seed: "ONNX Runtime crashes on the original"})))
            prepared = trial.prepare(source, seed)
            pipe.send((seed, Tally(faults={seed: "a crash, after the original had run"})))
            trial.CHECKS[check](prepared, folder)
            outcome = Tally(passed=1, counts=prepared.counts)
        except trial.Rejected as reason:
            outcome = Tally(rejected={seed: str(reason)})
        except judge.Fault as fault:
            outcome = Tally(faults={seed: str(fault)})
        except Exception as error:
            outcome = Tally(faults={seed: f"the trial itself fails: {error!r}"})
        pipe.send((seed, outcome))


def run(source: str, check: str, seeds: range) -> Tally:
    context = multiprocessing.get_context("fork")
    outcomes: dict[int, Tally] = {}
    with tempfile.TemporaryDirectory() as folder:
        while len(outcomes) < len(seeds):
            ours, theirs = context.Pipe(duplex=False)
            rest = seeds[len(outcomes) :]
            child = context.Process(target=_work, args=(source, check, rest, Path(folder), theirs))
            child.start()
            theirs.close()
            with ours, contextlib.suppress(EOFError):
                while True:
                    seed, outcome = ours.recv()
                    outcomes[seed] = outcome
            child.join()
    tally = Tally()
    for outcome in outcomes.values():
        tally.add(outcome)
    return tally
