"""How fast --target onnxruntime makes MiniLM and SmolLM2, beside ONNX Runtime's own optimizer."""

from __future__ import annotations

import argparse
import site
import statistics
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np
import onnx

import hub
import judge
import latency
import measure

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXPORTERS = ["optimum-onnx==0.1.*", "transformers==4.57.*"]
RULEC_OPTIONS = [
    "--opset 23",
    "--target onnxruntime",
    "--target onnxruntime --skip fuse_skip_layer_norm",
]


def export_smollm2() -> Path:
    """Optimum needs an older transformers, so it gets an environment on top of this one."""
    folder = measure.ROOT / "build/smollm2"
    if not (folder / "model.onnx").exists():
        with tempfile.TemporaryDirectory() as scratch:
            venv.create(scratch, symlinks=True)
            (packages,) = Path(scratch).glob("lib/*/site-packages")
            (packages / "outer.pth").write_text("\n".join(site.getsitepackages()))
            python = f"{scratch}/bin/python"
            subprocess.run([python, "-m", "pip", "install", "-q", *EXPORTERS], check=True)
            export = ["optimum.exporters.onnx", "-m", SMOLLM2, "--task=text-generation-with-past"]
            subprocess.run([python, "-m", *export, folder], check=True)
    return folder / "model.onnx"


def by_onnxruntime(model: Path, output: Path) -> Path:
    # PyTorch comes first, since it may need a newer C++ library than ONNX Runtime would load.
    script = (
        "import sys, torch; from onnxruntime.transformers.optimizer import optimize_model;"
        "optimize_model(sys.argv[1], 'bert', 12, 384).save_model_to_file(sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", script, model, output], check=True)
    return output


def by_rulec(model: Path, flags: str, scratch: str, options: argparse.Namespace) -> Path:
    output = Path(scratch, f"{model.parent.name}{flags}.onnx")
    command = [options.build / "rulec-opt", model, "-o", output, "-q", *flags.split()]
    subprocess.run(command, check=True)
    return output


def graph_of(model: Path) -> onnx.ModelProto:
    return onnx.load(model, load_external_data=False)


def sentence(length: int) -> judge.Feed:
    ids = np.arange(1000, 1000 + length)[None]
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}


def step(model: Path, new: int, cached: int) -> judge.Feed:
    rng, positions = np.random.default_rng(0), np.arange(cached, cached + new)[None]
    caches = [port.name for port in graph_of(model).graph.input if port.name.startswith("past")]
    return {
        "input_ids": positions,
        "position_ids": positions,
        "attention_mask": np.ones((1, cached + new), np.int64),
        **{name: rng.standard_normal((1, 3, cached, 64), np.float32) for name in caches},
    }


def compare(models: dict[str, Path], feeds: dict[str, judge.Feed], repeats: int) -> None:
    """Prints each model's time, and its ratio to that of the first."""
    sessions = [latency.open_session(model, "on") for model in models.values()]
    columns = [latency.time_in_turns(sessions, feed, repeats) for feed in feeds.values()]
    print()
    measure.print_row("Model", "Nodes", *feeds)
    measure.print_row(*["---"] * (len(feeds) + 2))
    for i, (name, model) in enumerate(models.items()):
        cells = [
            f"{statistics.median(turn[i] for turn in turns) * 1000:.1f} ms, "
            f"{statistics.median(turn[i] / turn[0] for turn in turns):.2f}"
            for turns in columns
        ]
        measure.print_row(name, judge.count(graph_of(model)), *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_build(parser)
    parser.add_argument("--repeats", type=int, default=20, help="MiniLM gets five times as many")
    parser.add_argument("--smollm2", type=Path, help="its export; by default one is made")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        minilm = hub.download("minilm")
        compare(
            {
                "MiniLM, by ONNX Runtime's optimizer": by_onnxruntime(minilm, Path(scratch, "ort")),
                "MiniLM as exported": minilm,
                **{f"`{f}`": by_rulec(minilm, f, scratch, options) for f in RULEC_OPTIONS},
            },
            {f"{length} tokens": sentence(length) for length in (16, 128)},
            5 * options.repeats,
        )
        smollm2 = options.smollm2 or export_smollm2()
        compare(
            {
                "SmolLM2 as exported": smollm2,
                **{f"`{f}`": by_rulec(smollm2, f, scratch, options) for f in RULEC_OPTIONS[:2]},
            },
            {
                "A step after 2,047 tokens": step(smollm2, 1, 2047),
                "A step after 31": step(smollm2, 1, 31),
                "A prompt of 64": step(smollm2, 64, 0),
            },
            options.repeats,
        )


if __name__ == "__main__":
    main()
