"""ONNX Runtime's latency before and after rulec-opt, with its own optimizations off and on."""

from __future__ import annotations

import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import onnx
import onnxruntime

import judge
import measure

LEVELS = {
    "off": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "on": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}


def open_session(model: Path, level: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = LEVELS[level]
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options)


def time_in_turns(
    sessions: list[onnxruntime.InferenceSession], feed: judge.Feed, count: int
) -> list[list[float]]:
    """The sessions take turns, and change places, so that they meet the same noise."""
    turns = []
    for turn in range(count + 1):
        times = [0.0] * len(sessions)
        for place in range(len(sessions)):
            which = (turn + place) % len(sessions)
            start = time.process_time()
            sessions[which].run(None, feed)
            times[which] = time.process_time() - start
        turns.append(times)
    return turns[1:]  # the first is a warm-up


def main() -> None:
    parser = measure.new_parser(__doc__)
    measure.add_models(parser)
    parser.add_argument("--length", type=int, default=64, help="of symbolic axes after the first")
    parser.add_argument("--options", default="", help="for rulec-opt, as in --options='--opset 23'")
    options = parser.parse_args()

    measure.print_header(
        options, ["model", "its optimizations", "ms before", "ms after", "median change"]
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.models:
            before, after = measure.find_model(name), Path(scratch, "out.onnx")
            command = [
                options.build / "rulec-opt",
                before,
                "-o",
                after,
                "-q",
                *shlex.split(options.options),
            ]
            subprocess.run(command, check=True)
            feed = judge.make_feed(onnx.load(before, load_external_data=False), 1, options.length)
            for level in LEVELS:
                sessions = [open_session(model, level) for model in (before, after)]
                pairs = time_in_turns(sessions, feed, options.repeats)
                medians = (f"{statistics.median(times) * 1000:,.2f}" for times in zip(*pairs))
                change = statistics.median(new / old for old, new in pairs) - 1
                measure.print_row(Path(name).stem, level, *medians, f"{change:+.1%}")


if __name__ == "__main__":
    main()
