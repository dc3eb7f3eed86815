"""export_models.py FOLDER NAME... exports small public architectures, with random weights.

ARCHITECTURE.script comes from PyTorch's TorchScript exporter at opset 14, and ARCHITECTURE.dynamo
from its dynamo exporter at opset 20. llama8 and llama80 are TorchScript exports with that many
layers. The exporters' own optimizations are off, and the batch and the sequence are symbolic.
"""

from __future__ import annotations

import io
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers as hf

EAGER = {"attn_implementation": "eager"}
TEXT = {"vocab_size": 100, "max_position_embeddings": 64}
ENCODER = {
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 128,
    **EAGER,
}


class FirstOutput(torch.nn.Module):
    """Takes a model's inputs by position, as the exporters give them."""

    def __init__(self, model: torch.nn.Module, names: list[str], **options: bool) -> None:
        super().__init__()
        self.m, self.names, self.options = model, names, options

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.m(**dict(zip(self.names, inputs)), **self.options)[0]


@dataclass
class Subject:
    model: FirstOutput
    inputs: tuple[torch.Tensor, ...]
    symbolic_axes: dict[int, str]


def text(model: torch.nn.Module, **options: bool) -> Subject:
    ids = torch.randint(0, 90, (2, 16))
    wrapped = FirstOutput(model, ["input_ids", "attention_mask"], **options)
    return Subject(wrapped, (ids, torch.ones_like(ids)), {0: "batch", 1: "seq"})


def image(model: torch.nn.Module, side: int) -> Subject:
    pixels = torch.randn(2, 3, side, side)
    return Subject(FirstOutput(model, ["pixel_values"]), (pixels,), {0: "batch"})


def bert() -> Subject:
    return text(hf.BertModel(hf.BertConfig(**TEXT, **ENCODER), add_pooling_layer=False))


def gpt2() -> Subject:
    config = hf.GPT2Config(vocab_size=100, n_positions=64, n_embd=64, n_layer=2, n_head=4, **EAGER)
    return text(hf.GPT2LMHeadModel(config), use_cache=False)


def llama() -> Subject:
    config = hf.LlamaConfig(num_key_value_heads=2, **TEXT, **ENCODER)
    return text(hf.LlamaForCausalLM(config), use_cache=False)


def deep_llama(layers: int) -> Subject:
    config = hf.LlamaConfig(
        num_hidden_layers=layers,
        hidden_size=16,
        intermediate_size=16,
        num_attention_heads=2,
        num_key_value_heads=1,
        **TEXT,
        **EAGER,
    )
    return text(hf.LlamaForCausalLM(config), use_cache=False)


def vit() -> Subject:
    config = hf.ViTConfig(image_size=32, patch_size=8, **ENCODER)
    return image(hf.ViTModel(config, add_pooling_layer=False), 32)


def swin() -> Subject:
    sizes = {"image_size": 32, "patch_size": 2, "embed_dim": 16, "window_size": 4}
    return image(hf.SwinModel(hf.SwinConfig(depths=[2, 2], num_heads=[2, 4], **sizes, **EAGER)), 32)


def resnet() -> Subject:
    config = hf.ResNetConfig(
        embedding_size=16,
        hidden_sizes=[16, 32, 32, 64],
        depths=[2, 2, 2, 2],
        layer_type="basic",
        num_labels=10,
    )
    return image(hf.ResNetForImageClassification(config), 64)


def mobilenet() -> Subject:
    config = hf.MobileNetV2Config(
        depth_multiplier=0.25,
        image_size=64,
        num_labels=10,
        finegrained_output=False,
        initializer_range=0.2,
    )
    return image(hf.MobileNetV2ForImageClassification(config), 64)


SUBJECTS: dict[str, Callable[[], Subject]] = {
    **{make.__name__: make for make in (bert, gpt2, llama, mobilenet, resnet, swin, vit)},
    "llama8": lambda: deep_llama(8),
    "llama80": lambda: deep_llama(80),
}


@torch.no_grad()
def make_weights_matter(subject: Subject) -> None:
    """Fresh models have unit gains and zero biases, which would hide a wrong rewrite."""
    model = subject.model.eval()
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        if tensor.is_floating_point() and tensor.dim() == 1 and "inv_freq" not in name:
            tensor.add_(torch.rand_like(tensor) * 0.2)
    norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        model(torch.randn(16, *subject.inputs[0].shape[1:]))
    model.eval()


def by_script(subject: Subject) -> onnx.ModelProto:
    file: Any = io.BytesIO()
    torch.onnx.export(
        subject.model,
        subject.inputs,
        file,
        dynamo=False,
        opset_version=14,
        do_constant_folding=False,
        dynamic_axes=dict.fromkeys(subject.model.names, subject.symbolic_axes),
        input_names=subject.model.names,
        output_names=["output"],
    )
    return onnx.load_from_string(file.getvalue())


def by_dynamo(subject: Subject) -> onnx.ModelProto:
    program = torch.onnx.export(
        subject.model,
        subject.inputs,
        dynamo=True,
        opset_version=20,
        optimize=False,
        verbose=False,
        dynamic_shapes=(tuple(dict(subject.symbolic_axes) for _ in subject.inputs),),
        input_names=subject.model.names,
        output_names=["output"],
    )
    assert program is not None
    return program.model_proto


def export(name: str) -> onnx.ModelProto:
    architecture, _, exporter = name.partition(".")
    torch.manual_seed(0)
    subject = SUBJECTS[architecture]()
    make_weights_matter(subject)
    model = by_dynamo(subject) if exporter == "dynamo" else by_script(subject)
    del model.graph.metadata_props[:]
    for node in model.graph.node:  # These hold stack traces with local paths.
        del node.metadata_props[:]
        node.ClearField("doc_string")
    return model


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for model_name in sys.argv[2:]:
        onnx.save(export(model_name), Path(sys.argv[1], f"{model_name}.onnx"))
