"""Show how rulec-opt's time and memory grow with the graph, for each kind in generate.py."""

import itertools
import tempfile
from pathlib import Path

import generate
import measure


def main() -> None:
    parser = measure.new_parser(__doc__)
    parser.add_argument("--kinds", nargs="+", default=list(generate.KINDS), choices=generate.KINDS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**4, 10**5, 10**6])
    options = parser.parse_args()

    sizes = (f"{size:,} nodes" for size in options.sizes)
    measure.print_header(options, ["kind", *sizes, "growth in time", "growth in memory"])
    results: dict[str, list[measure.Cost]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        outputs = Path(scratch)
        rest: measure.Command = ["-o", outputs / "out.onnx", "--quiet"]
        for kind in options.kinds:
            commands: list[measure.Command] = [
                [options.build / "rulec-opt", generate.cached(kind, size), *rest]
                for size in options.sizes
            ]
            costs = results[kind] = measure.in_turns(commands, outputs, options)
            steps = list(itertools.pairwise(costs))
            measure.print_row(
                kind,
                *(f"{cost.seconds * 1000:,.0f} ms, {cost.mebibytes:,.0f} MiB" for cost in costs),
                ", ".join(f"{new.seconds / old.seconds:.1f}" for old, new in steps),
                ", ".join(f"{new.mebibytes / old.mebibytes:.1f}" for old, new in steps),
            )
    if "users" in results and "layers" in results:
        pairs = zip(results["users"], results["layers"])
        ratios = ", ".join(f"{users.seconds / layers.seconds:.1f}" for users, layers in pairs)
        print(f"\nThe time of users over that of layers, at each size: {ratios}.")


if __name__ == "__main__":
    main()
