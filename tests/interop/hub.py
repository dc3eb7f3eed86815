"""The real models that tests and benchmarks use, from huggingface.co."""

from pathlib import Path

MODELS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_quantized": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}


def download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(*MODELS[name]))
