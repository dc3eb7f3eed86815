"""Time rulec-opt's whole process beside cp, and beside each peer's work without its imports."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

import measure
import peer
from measure import Cost

Results = dict[str, dict[str, Cost]]  # by model, then by tool


def count_nodes(graph: onnx.GraphProto) -> int:
    """Without Constant nodes, which some tools turn into initializers and others do not."""
    inner = (g for node in graph.node for a in node.attribute for g in [a.g, *a.graphs])
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(count_nodes, inner))


def files_of(model: Path) -> list[Path]:
    graph = onnx.load(model, load_external_data=False).graph
    entries = (entry for tensor in graph.initializer for entry in tensor.external_data)
    return [model, *{model.parent / entry.value for entry in entries if entry.key == "location"}]


def time_peer(name: str, model: Path, output: Path, options: argparse.Namespace) -> Cost:
    costs: list[Cost] = []
    while len(costs) < 3 and sum(cost.seconds for cost in costs) < measure.ENOUGH_SECONDS:
        measure.empty(output.parent)
        command: measure.Command = [sys.executable, peer.__file__, name, model, output]
        printed, mebibytes = measure.run_watched(command, options.timeout)
        costs.append(Cost(float(printed.split()[-1 if options.cpu else -2]), mebibytes))
    return min(costs, key=lambda cost: cost.seconds)


def compare(name: str, folder: Path, options: argparse.Namespace) -> dict[str, Cost]:
    model, output = measure.find_model(name), folder / "out.onnx"
    costs: dict[str, Cost] = {}

    def report(tool: str, cost: Cost, written: Path) -> None:
        costs[tool] = cost
        measure.print_row(
            Path(name).stem,
            tool,
            f"{count_nodes(onnx.load(written, load_external_data=False).graph):,}",
            f"{cost.seconds * 1000:,.1f}",
            f"{cost.seconds / costs['rulec-opt'].seconds:,.2f}",
            f"{cost.mebibytes:,.0f}",
        )

    commands: list[measure.Command] = [
        ["cp", "--reflink=never", *files_of(model), folder],
        [options.build / "rulec-opt", model, "-o", output, "--quiet"],
    ]
    copy, ours = measure.in_turns(commands, folder, options)
    report("rulec-opt", ours, output)
    report("cp", copy, model)
    for tool in options.peers:
        try:
            report(tool, time_peer(tool, model, output, options), output)
        except subprocess.TimeoutExpired:
            measure.print_row(Path(name).stem, tool, "", f"over {options.timeout:g} s", "", "")
        except subprocess.CalledProcessError:
            measure.print_row(Path(name).stem, tool, "", "failed", "", "")
    return costs


def summarize(results: Results) -> None:
    heads = ["rulec-opt over cp", "fastest peer", "that peer over rulec-opt", "peak MiB"]
    measure.begin_table(["model", *heads])
    for model, costs in results.items():
        ours = costs["rulec-opt"]
        peers = (tool for tool in costs if tool in peer.NAMES)
        fastest = min(peers, key=lambda tool: costs[tool].seconds, default=None)
        measure.print_row(
            model,
            f"{ours.seconds / costs['cp'].seconds:,.2f}",
            fastest or "",
            f"{costs[fastest].seconds / ours.seconds:,.1f}" if fastest else "",
            f"{ours.mebibytes:,.1f}",
        )


def draw(results: Results, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rulec", "font.size": 9})
    figure = Figure(figsize=(8, 1.5 * len(results) + 0.4), layout="constrained")
    panels = figure.subplots(len(results), sharex=True, squeeze=False)[:, 0]
    for panel, (model, costs) in zip(panels, results.items()):
        tools = sorted(costs, key=lambda tool: -costs[tool].seconds)
        times = [costs[tool].seconds * 1000 for tool in tools]
        colors = ["#1a73c9" if tool == "rulec-opt" else "#9aa0a6" for tool in tools]
        # Dots, since on a logarithmic axis the length of a bar means nothing.
        panel.scatter(times, tools, color=colors, zorder=2)
        for tool, milliseconds in zip(tools, times):
            label = f"{milliseconds:,.0f} ms, {costs[tool].mebibytes:,.0f} MiB"
            panel.annotate(
                label, (milliseconds, tool), (7, 0), textcoords="offset points", va="center"
            )
        panel.set_xscale("log")
        panel.margins(0.25, 0.12)
        panel.set_title(model, loc="left", fontweight="bold")
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("milliseconds to load, optimize and save")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = measure.new_parser(__doc__)
    measure.add_models(parser)
    parser.add_argument("--peers", nargs="*", default=peer.NAMES, choices=peer.NAMES)
    parser.add_argument("--timeout", type=float, default=20, help="seconds for one run of a peer")
    parser.add_argument("--chart", type=Path, help="an .svg or .png file to draw")
    options = parser.parse_args()

    measure.print_header(options, ["model", "tool", "nodes", "ms", "times rulec-opt", "peak MiB"])
    with tempfile.TemporaryDirectory() as folder:
        results = {Path(name).stem: compare(name, Path(folder), options) for name in options.models}
    summarize(results)
    if options.chart:
        draw(results, options.chart)


if __name__ == "__main__":
    main()
