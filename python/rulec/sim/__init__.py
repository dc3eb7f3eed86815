"""rulec-sim: runs a lowered model's kernels through PyPTO on the CPU.

It needs nothing else of the rulec package, so that it can be installed on its own.
"""

from .cli import main

__all__ = ["main"]
