"""Count the nodes that rulec-opt leaves in the 14 small exports, beside the best of its peers.

The peers' counts come from peers.tsv, which --peers measures and writes anew. A result counts only
if it agrees with its original in ONNX Runtime.
"""

from __future__ import annotations

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import exports
import judge
import measure
import peer


def count_of_peer(name: str, model: Path, output: Path) -> int | str:
    command: measure.Command = [sys.executable, peer.__file__, name, model, output]
    try:
        subprocess.run(command, capture_output=True, check=True)
        return judge.judge(model, output)[1]
    except subprocess.CalledProcessError:
        return "failed"
    except judge.Fault:
        return "faulty"


def measure_peers(models: list[Path], output: Path) -> None:
    rows: list[list[int | str]] = [["model", "before", "best", *peer.NAMES]]
    for model in models:
        counts = [count_of_peer(name, model, output) for name in peer.NAMES]
        best = min(count for count in counts if isinstance(count, int))
        rows.append([model.stem, judge.count(judge.load(model)), best, *counts])
    with open(exports.PEERS, "w") as table:
        csv.writer(table, delimiter="\t", lineterminator="\n").writerows(rows)


def compare(models: list[Path], output: Path, build: Path) -> None:
    peers, ratios = exports.peer_counts(), []
    columns = ["model", "before", "best peer", "rulec", "ratio"]
    measure.print_row(*columns)
    measure.print_row(*["---"] * len(columns))
    for model in models:
        subprocess.run([build / "rulec-opt", model, "-o", output, "--quiet"], check=True)
        before, after = judge.judge(model, output)
        if before != int(peers[model.stem]["before"]):
            sys.exit(f"{exports.PEERS} is of another export of {model.stem}; run with --peers")
        best = int(peers[model.stem]["best"])
        ratios.append(after / best)
        measure.print_row(model.stem, before, best, after, f"{ratios[-1]:.2f}")
    print(f"\nThe geometric mean is {geometric_mean(ratios):.2f} of the best peer.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_build(parser)
    parser.add_argument("--peers", action="store_true", help="run the peers, for some minutes")
    options = parser.parse_args()

    models = exports.make(*exports.SMALL)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out.onnx")
        if options.peers:
            measure_peers(models, output)
        compare(models, output, options.build)


if __name__ == "__main__":
    main()
