"""Lower real models, check them against ONNX Runtime in rulec-sim, and show the modelled times."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import torch
import transformers
from huggingface_hub import hf_hub_download

import hub
import judge
import measure

VARIANTS = {
    "default": [],
    "no-fuse": ["--no-fuse"],
    "fp16": ["--precision", "fp16"],
    "bounded": ["--dim", "sequence_length=1..{length}"],
}


class Logits(torch.nn.Module):
    """A language model without its cache, so that it has one output."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        outputs = self.model(input_ids, attention_mask=attention_mask, use_cache=False)
        logits: torch.Tensor = outputs.logits
        return logits


# From the names of timm's weights to those of the same network in transformers.
RESNET_NAMES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^conv1", "resnet.embedder.embedder.convolution"),
    (r"^bn1", "resnet.embedder.embedder.normalization"),
    (r"^layer(\d)", lambda found: f"resnet.encoder.stages.{int(found[1]) - 1}.layers"),
    (r"conv(\d)", lambda found: f"layer.{int(found[1]) - 1}.convolution"),
    (r"bn(\d)", lambda found: f"layer.{int(found[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
    (r"^fc", "classifier.1"),
]


def export_resnet18(path: Path, _length: int) -> None:
    """Not with timm itself, whose torchvision does not load beside every build of torch."""
    weights = safetensors.torch.load_file(
        hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    )
    for old, new in RESNET_NAMES:
        weights = {re.sub(old, new, name): weight for name, weight in weights.items()}
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    model = transformers.ResNetForImageClassification(config)
    model.load_state_dict(weights)
    torch.onnx.export(model.eval(), (torch.zeros(1, 3, 224, 224),), path, verbose=False)


def export_distilgpt2(path: Path, length: int) -> None:
    model = Logits(transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"))
    ids, mask = torch.ones(2, 1, length, dtype=torch.int64).unbind()
    torch.onnx.export(model.eval(), (ids.clone(), mask.clone()), path, verbose=False)


EXPORTERS = {"resnet18": export_resnet18, "distilgpt2": export_distilgpt2}


def lower(build: Path, path: Path, feed: judge.Feed, folder: Path, options: list[str]) -> None:
    """Lowers for the sizes in the feed."""
    sizes = {
        dim.dim_param: size
        for port in onnx.load(path, load_external_data=False).graph.input
        for dim, size in zip(port.type.tensor_type.shape.dim, feed[port.name].shape)
        if dim.dim_param
    }
    dims = [word for name, size in sizes.items() for word in ("--dim", f"{name}={size}")]
    words = [str(path), "-o", str(folder), "--quiet", "--target", "atlas_a2", *dims, *options]
    subprocess.run([build / "rulec-opt", *words], check=True)


def simulate(build: Path, folder: Path, feed: judge.Feed) -> tuple[judge.Feed, float]:
    """The model's outputs, and its modelled microseconds."""
    with tempfile.TemporaryDirectory() as scratch:
        inputs, outputs = Path(scratch, "in.npz"), Path(scratch, "out.npz")
        np.savez(inputs, allow_pickle=False, **feed)
        printed = subprocess.check_output(
            [build / "rulec-sim", folder, "--inputs", inputs, "--outputs", outputs],
            env={**os.environ, "RULEC_PYTHON": sys.executable},
        )
        with np.load(outputs) as arrays:
            return dict(arrays), float(printed.split()[-2])


def total(manifest: dict[str, Any], key: str) -> int:
    """One of the kernels' counts, over all launches."""
    counts = {kernel["name"]: kernel[key] for kernel in manifest["kernels"]}
    return sum(counts[launch["kernel"]] for launch in manifest["launches"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_build(parser)
    parser.add_argument("model", choices=["minilm", *EXPORTERS])
    parser.add_argument("--variants", nargs="+", default=["default"], choices=VARIANTS)
    parser.add_argument("--length", type=int, default=128, help="of the sequence")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.onnx")
        if options.model in EXPORTERS:
            EXPORTERS[options.model](path, options.length)
        else:
            path = hub.download(options.model)
        model = onnx.load(path)
        feed = judge.make_feed(model, 1, options.length)
        (want,) = judge.session(model).run(None, feed)
        columns = ["model", "variant", "kernels", "launches", "million multiply-adds", "MB moved"]
        columns += ["modelled µs", "error", "seconds"]
        measure.print_row(*columns)
        measure.print_row(*["---"] * len(columns))
        for variant in options.variants:
            folder = Path(scratch, variant)
            words = [word.format(length=options.length) for word in VARIANTS[variant]]
            lower(options.build, path, feed, folder, words)
            manifest = json.loads((folder / "manifest.json").read_text())
            start = time.perf_counter()
            outputs, microseconds = simulate(options.build, folder, feed)
            (got,) = outputs.values()
            if variant != "fp16":  # which is meant to round
                judge.same_output(variant, want, got)
            measure.print_row(
                options.model,
                variant,
                len(manifest["kernels"]),
                len(manifest["launches"]),
                *(f"{total(manifest, key) / 1e6:,.0f}" for key in ("multiply_adds", "moved_bytes")),
                f"{microseconds:,.0f}",
                f"{abs(got - want).max() / abs(want).max():.0e}",
                f"{time.perf_counter() - start:.0f}",
            )


if __name__ == "__main__":
    main()
