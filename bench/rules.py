"""Time rulec on the stock rules, and rulec-opt with 1,000 more rules that never match."""

from __future__ import annotations

import itertools
import subprocess
import tempfile
from pathlib import Path

import measure

COUNT = 1000
ROOTS = ["Add", "Mul", "Div", "MatMul"]  # the commonest in a transformer
RARE = "Acos Acosh Asin Asinh Atan Atanh Ceil Cosh Floor Round Selu Sign Sinh Softsign Tan Elu"


def idle_rules() -> dict[str, list[str]]:
    """By where they part from the model."""
    roots = list(itertools.islice(itertools.cycle(ROOTS), COUNT))
    pairs = itertools.product(RARE.split(), repeat=2)
    chains = (f"{a}({b}(x))" for a, b in pairs for _ in ROOTS)
    return {
        "an operator": [f"{root}({chain}, _) -> x;" for root, chain in zip(roots, chains)],
        "a number": [f"{root}(x, {n}.25) -> x;" for n, root in enumerate(roots)],
        "a guard on a rank": [
            f"{root}(x, _) if x.rank == {n + 9} -> x;" for n, root in enumerate(roots)
        ],
        "a guard on a size": [
            f"{root}(x, _) if x.shape[-1] == {n + 1000} -> x;" for n, root in enumerate(roots)
        ],
    }


def main() -> None:
    parser = measure.new_parser(__doc__)
    parser.add_argument("model", nargs="?", default="llama80", help="as for speed.py")
    options = parser.parse_args()
    model = measure.find_model(options.model)
    rulec = options.build / "rulec"

    measure.print_header(options, ["run", "ms", "change"])
    with tempfile.TemporaryDirectory() as scratch:
        source, program, outputs = (Path(scratch, name) for name in ("idle.rule", "opt", "out"))
        outputs.mkdir()
        stock = sorted(measure.ROOT.glob("rules/**/*.rule"))
        (cost,) = measure.in_turns([[rulec, *stock, "-o", outputs / "stock.c"]], outputs, options)
        measure.print_row("rulec on the stock rules", f"{cost.seconds * 1000:.1f}", "")

        kinds = idle_rules()
        passes = (
            f"pass idle{n}(optional = true) {{ {' '.join(rules)} }}\n"
            for n, rules in enumerate(kinds.values())
        )
        source.write_text("".join(passes))
        subprocess.run([rulec, "build", source, "-o", program], check=True)
        words: list[str | Path] = [model, "-o", outputs / "out.onnx", "--quiet"]
        commands: list[measure.Command] = [[options.build / "rulec-opt", *words]]
        commands += [[program, *words, "--enable", f"idle{n}"] for n in range(len(kinds))]
        plain, *costs = measure.in_turns(commands, outputs, options)
        measure.print_row(f"rulec-opt on {model.stem}", f"{plain.seconds * 1000:.1f}", "")
        for kind, cost in zip(kinds, costs):
            measure.print_row(
                f"with {COUNT:,} more rules that fail on {kind}",
                f"{cost.seconds * 1000:.1f}",
                f"{cost.seconds / plain.seconds - 1:+.0%}",
            )


if __name__ == "__main__":
    main()
