"""Lowers a language model once, and generates text with its cache on the device."""

import argparse
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

Feed = dict[str, Any]
Step = Callable[[Feed], Any]  # from the inputs but the caches to the logits


def lower(model: Path, folder: Path, chunk: int, cache: int) -> None:
    sizes = ["batch_size=1", f"sequence_length=1..{chunk}", f"past_sequence_length=0..{cache}"]
    command = ["rulec-opt", str(model), "-o", str(folder), "--target", "atlas_a2"]
    subprocess.run([*command, *(f"--dim={size}" for size in sizes)], check=True)


def greedy_tokens(step: Step, prompt: list[int], chunk: int, count: int) -> Iterator[int]:
    """Feeds the prompt a chunk at a time, and then each token that it has chosen."""
    tokens, cached = list(prompt), 0
    for _ in range(count):
        while cached < len(tokens):
            end = min(cached + chunk, len(tokens))
            feed = {
                "input_ids": np.array([tokens[cached:end]]),
                "position_ids": np.arange(cached, end)[None],
                "attention_mask": np.ones((1, end), np.int64),
            }
            logits, cached = step(feed), end
        tokens.append(int(logits[0, -1].argmax()))
        yield tokens[-1]


def on_kernels(session: Any) -> Step:
    return lambda feed: session.run(feed)["logits"]


def on_onnx_runtime(model: Path) -> Step:
    """Here the caller has to carry each `present` over to the next step."""
    import onnxruntime

    session = onnxruntime.InferenceSession(model)
    ports = [port for port in session.get_inputs() if port.name.startswith("past")]
    caches = {p.name: np.zeros((1, p.shape[1], 0, p.shape[3]), np.float32) for p in ports}

    def step(feed: Feed) -> Any:
        logits, *presents = session.run(None, feed | caches)
        caches.update(zip(list(caches), presents))
        return logits

    return step


def main() -> None:
    from tokenizers import Tokenizer

    from rulec.sim import quick

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="a folder with model.onnx and tokenizer.json")
    parser.add_argument("kernels", type=Path, help="the folder to lower into")
    parser.add_argument("--prompt", default="The three primary colors are")
    parser.add_argument("--tokens", type=int, default=32, help="to generate")
    parser.add_argument("--chunk", type=int, default=16, help="the most new tokens in a step")
    parser.add_argument("--cache", type=int, default=2048, help="the most cached tokens")
    options = parser.parse_args()

    model = options.export / "model.onnx"
    lower(model, options.kernels, options.chunk, options.cache)
    # On an NPU, this is `import kernels` and `session = kernels.session()`.
    kernels = quick.load(options.kernels)
    session = kernels.runtime.Session(kernels.model.forward, kernels.runtime.Device("cpu"))

    tokenizer = Tokenizer.from_file(str(options.export / "tokenizer.json"))
    request = tokenizer.encode(options.prompt).ids, options.chunk, options.tokens
    tokens = list(greedy_tokens(on_kernels(session), *request))
    print(options.prompt + tokenizer.decode(tokens))
    if tokens != list(greedy_tokens(on_onnx_runtime(model), *request)):
        raise SystemExit("ONNX Runtime chooses other tokens")
    print(f"ONNX Runtime chooses the same {len(tokens)} tokens")


if __name__ == "__main__":
    main()
