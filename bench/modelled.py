"""Lower real models, check them against ONNX Runtime in rulec-sim, and show the modelled times."""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path

import torch

import hub
import judge
import measure
from lowered import Lowered, model_feed

VARIANTS = {"default": [], "no-fuse": ["--no-fuse"], "fp16": ["--precision", "fp16"]}


class Logits(torch.nn.Module):
    """A language model without its cache, so that it has one output."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        outputs = self.model(input_ids, attention_mask=attention_mask, use_cache=False)
        logits: torch.Tensor = outputs.logits
        return logits


def export_resnet18(path: Path, _length: int) -> None:
    import timm

    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), path, verbose=False)


def export_distilgpt2(path: Path, length: int) -> None:
    import transformers

    model = Logits(transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"))
    ids, mask = torch.ones(2, 1, length, dtype=torch.int64).unbind()
    torch.onnx.export(model.eval(), (ids.clone(), mask.clone()), path, verbose=False)


EXPORTERS = {"resnet18": export_resnet18, "distilgpt2": export_distilgpt2}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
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
        feed, dims = model_feed(path, 1, options.length)
        columns = ["model", "variant", "kernels", "launches", "modelled µs", "error", "seconds"]
        measure.print_row(*columns)
        measure.print_row(*["---"] * len(columns))
        for variant in options.variants:
            lowered = Lowered(scratch, path, *dims, *VARIANTS[variant])
            start = time.perf_counter()
            (want,), (got,) = lowered.expected(feed), lowered.by_wheel(feed)
            if variant != "fp16":  # which is meant to round
                judge.same_output(variant, want, got)
            measure.print_row(
                options.model,
                variant,
                len(lowered.manifest["kernels"]),
                len(lowered.manifest["launches"]),
                f"{lowered.time:,.0f}",
                f"{abs(got - want).max() / abs(want).max():.0e}",
                f"{time.perf_counter() - start:.0f}",
            )


if __name__ == "__main__":
    main()
