"""Show how rulec-opt's time and memory grow with the graph, for each kind in generate.py."""

import tempfile
from pathlib import Path

import generate
import measure


def main() -> None:
    parser = measure.new_parser(__doc__)
    parser.add_argument("--kinds", nargs="+", default=list(generate.KINDS), choices=generate.KINDS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**4, 10**5, 10**6])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    measure.print_header(["kind", "nodes", "ms", "growth", "peak MiB", "growth"])
    with tempfile.TemporaryDirectory() as scratch:
        model, outputs = Path(scratch, "in.onnx"), Path(scratch, "out")
        outputs.mkdir()
        command = [options.rulec_opt, model, "-o", outputs / "out.onnx", "--quiet"]
        for kind in options.kinds:
            last = None
            for size in options.sizes:
                generate.generate(kind, size, model)
                cost = measure.whole_process(command, outputs, options.repeats)
                measure.print_row(
                    kind,
                    f"{size:,}",
                    f"{cost.seconds * 1000:,.1f}",
                    f"{cost.seconds / last.seconds:.1f}" if last else "",
                    f"{cost.mebibytes:,.0f}",
                    f"{cost.mebibytes / last.mebibytes:.1f}" if last else "",
                )
                last = cost


if __name__ == "__main__":
    main()
