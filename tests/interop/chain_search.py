"""Runs the chains of chains.py in the PyPTO wheel, and compares them with ONNX Runtime.

The wheel is imported once, and each chain runs in a fork. A chain is not run again while it lowers
to the same files as when it passed, so the search can be stopped, resumed and repeated cheaply.
"""

import argparse
import hashlib
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np

import chains
import harness
import judge
from lowered import Lowered
from sim import setup, simulation, supervisor

MOST_SECONDS = 300  # of processor time, for one chain
TIMED_EVERY = 11  # the others skip the cost model, which would take longer than all the rest
LOWERED_FILES = ["kernels.py", "model.py", "runtime.py", "weights.safetensors"]


def fingerprint(lowered):
    contents = b"".join((lowered.folder / name).read_bytes() for name in LOWERED_FILES)
    return hashlib.sha256(contents).hexdigest()[:16]


def simulate(lowered, feed, is_timed):
    """As rulec-sim does, but in this process, which is of no use afterwards."""
    inputs, outputs, log = (lowered.folder / name for name in ["in.npz", "out.npz", "log"])
    np.savez(inputs, **feed)
    os.chdir(lowered.folder)
    supervisor.print_into(log)
    job = supervisor.Job(lowered.folder, inputs, outputs, is_quick=False, is_timed=is_timed)
    simulation.run(job, log, lambda _: None)
    with np.load(outputs) as arrays:
        for port, want in zip(lowered.manifest["outputs"], lowered.expected(feed), strict=True):
            judge.same_output(port["name"], want, arrays[port["name"]])


def try_chain(seed, scratch, passed, pipe):
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    try:
        model, feed = chains.make(seed)
        lowered = Lowered(scratch, model)
        line = f"{seed} {fingerprint(lowered)}\n"
        if line not in passed.read_text().splitlines(keepends=True):
            simulate(lowered.assert_right(feed), feed, is_timed=seed % TIMED_EVERY == 0)
            with passed.open("a") as file:
                file.write(line)
        pipe.send(None)
    except Exception as error:
        pipe.send(" ".join(str(error).split())[:600])


def failure_of(seed, folder):
    """None if the chain passes. The files of one that fails stay in the folder."""
    scratch = folder / str(seed)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    context = multiprocessing.get_context("fork")
    pipe, their_end = context.Pipe(duplex=False)
    worker = context.Process(target=try_chain, args=(seed, scratch, folder / "passed", their_end))
    worker.start()
    worker.join()
    failure = pipe.recv() if pipe.poll() else f"stopped: {signal.strsignal(-worker.exitcode)}"
    if not failure:
        shutil.rmtree(scratch)
    return failure


def main():
    parser = argparse.ArgumentParser(prog="scripts/search-chains", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--folder", type=Path, default=harness.ROOT / "build/chains")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "passed").touch()

    failed = 0
    with tempfile.TemporaryDirectory() as home:
        supervisor.confine_wheel(Path(home))
        setup.build_interpreter(setup.cache_folder())
        import sim.launcher  # noqa: F401

        for seed in range(arguments.first, arguments.first + arguments.count):
            if failure := failure_of(seed, folder):
                print(f"{folder / str(seed)}: {failure}", flush=True)
                failed += 1
    print(f"{failed} of {arguments.count} chains failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
