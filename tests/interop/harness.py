"""Where the tests find the build and their models. conftest.py makes fixtures of most of it."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

import exports

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RULEC_BUILD", ROOT / "build/release")).resolve()
EXAMPLES = ROOT / "examples/models"
TRAPS = ROOT / "tests/interop/traps"
# An optional archive of ONNX's backend test data, which has more old opsets than the onnx package.
CONFORMANCE = Path(os.environ.get("RULEC_CONFORMANCE", ROOT / "../shared/onnx-conformance.tar.xz"))


def run(*words, status=0, **options) -> subprocess.CompletedProcess:
    """Run a command and assert its exit status, unless that is None. Output is text by default."""
    options = {"text": True, "capture_output": True, "timeout": 900, "check": False, **options}
    if options["text"]:
        options.setdefault("errors", "surrogateescape")
    result = subprocess.run([str(word) for word in words], **options)  # noqa: PLW1510
    assert status in (None, result.returncode), f"{result.stdout}\n{result.stderr}"
    return result


@dataclass
class Program:
    """A built program. Calling it is `run` with the program first."""

    path: Path

    def __call__(self, *words, **options) -> subprocess.CompletedProcess:
        assert self.path.exists(), f"{self.path} is not built; set RULEC_BUILD to the build folder"
        return run(self.path, *words, **options)


def exported(*names: str) -> list:
    """Values for pytest.mark.parametrize: the paths of exports, which conftest.py has made."""
    return [pytest.param(exports.path_of(name), id=name) for name in names or exports.SMALL]


def traps(pattern: str = "*.onnxtxt") -> list:
    """Values for pytest.mark.parametrize: the paths of traps."""
    return [pytest.param(path, id=path.stem) for path in sorted(TRAPS.glob(pattern))]


def code_blocks(page: str, language: str) -> list[str]:
    """A page's fenced blocks in that language."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
