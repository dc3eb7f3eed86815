"""Run the random graphs at length. RULEC_BUILD names the build folder.

PYTHONPATH=tests/interop python -m random_graphs --count 100000
PYTHONPATH=tests/interop python -m random_graphs --source exports --count 2000
PYTHONPATH=tests/interop python -m random_graphs --save 1234 graph.onnx
"""

import argparse
import concurrent.futures
import functools
import itertools
import os
import sys

import onnx

from . import campaign, trial

BATCH = 100


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--source", choices=trial.SOURCES, default="random")
    parser.add_argument("--check", choices=trial.CHECKS, default="optimizer")
    parser.add_argument("--count", type=int, default=1000, help="of valid graphs, at least")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--save", nargs=2, metavar=("SEED", "FILE"), help="only write one graph")
    arguments = parser.parse_args()
    if arguments.save:
        seed, path = arguments.save
        onnx.save(trial.SOURCES[arguments.source](int(seed)).model, path)
        return 0

    total = campaign.Tally()
    batches = (range(first, first + BATCH) for first in itertools.count(arguments.first, BATCH))
    run = functools.partial(campaign.run, arguments.source, arguments.check)
    with concurrent.futures.ProcessPoolExecutor(arguments.jobs) as pool:
        while total.passed + len(total.faults) < arguments.count:
            for tally in pool.map(run, itertools.islice(batches, arguments.jobs)):
                total.add(tally)
                for seed, fault in tally.faults.items():
                    print(f"seed {seed}: {' '.join(fault.split())[:400]}", flush=True)
            print(f"{total.passed} graphs agree", end="\r", file=sys.stderr)
    for name, count in total.counts.most_common():
        print(f"{count:8} {name}")
    print(
        f"{total.passed} graphs agree, {len(total.faults)} faults, {len(total.rejected)} rejected"
    )
    return bool(total.faults)


if __name__ == "__main__":
    sys.exit(main())
