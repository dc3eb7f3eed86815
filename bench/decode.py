"""Run a language model's prompt and steps in the PyPTO wheel, and show their modelled times.

It takes the export and the lowered folder of examples/generate.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import onnx

import judge
import measure
from modelled import simulate


def step_feed(model: onnx.ModelProto, cached: int, new: int) -> judge.Feed:
    random = np.random.default_rng(0)
    feed: judge.Feed = {
        "input_ids": random.integers(0, 1000, (1, new)),
        "position_ids": np.arange(cached, cached + new)[None],
        "attention_mask": np.ones((1, cached + new), np.int64),
    }
    for port in model.graph.input:
        if port.name not in feed:
            _, heads, _, size = (dim.dim_value for dim in port.type.tensor_type.shape.dim)
            feed[port.name] = random.standard_normal((1, heads, cached, size), np.float32)
    return feed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_build(parser)
    parser.add_argument("export", type=Path, help="the folder with model.onnx")
    parser.add_argument("kernels", type=Path, help="the lowered folder")
    parser.add_argument("--prompt", type=int, default=6, help="its number of tokens")
    parser.add_argument("--cached", type=int, nargs="*", default=[64, 2047], help="for each step")
    options = parser.parse_args()

    model = onnx.load(options.export / "model.onnx")
    session = judge.session(model)
    measure.print_row("cached tokens", "new tokens", "modelled µs", "error")
    measure.print_row(*["---"] * 4)
    for cached, new in [(0, options.prompt), *((count, 1) for count in options.cached)]:
        feed = step_feed(model, cached, new)
        outputs, microseconds = simulate(options.build, options.kernels, feed)
        errors = [
            abs(outputs[port.name] - want).max() / abs(want).max()
            for port, want in zip(model.graph.output, session.run(None, feed), strict=True)
        ]
        measure.print_row(cached, new, f"{microseconds:,.0f}", f"{max(errors):.0e}")


if __name__ == "__main__":
    main()
