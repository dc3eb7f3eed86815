"""A model lowered for atlas_a2. `run(inputs)` runs it on an NPU."""

from .model import run

__all__ = ["run"]
