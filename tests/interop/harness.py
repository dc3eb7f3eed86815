"""Where the tests find the build and their models. conftest.py makes fixtures of most of it."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RULEC_BUILD", ROOT / "build/release")).resolve()
EXAMPLES = ROOT / "examples/models"
# More test models, which are not part of the repository.
SHARED = ROOT.parent / "shared"
NO_SHARED = "the extra test models in ../shared are absent"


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


def shared_files(pattern: str) -> list:
    """Values for pytest.mark.parametrize: the matching files, or one visible skip."""
    if not SHARED.is_dir():
        return [pytest.param(None, id=pattern, marks=pytest.mark.skip(reason=NO_SHARED))]
    paths = sorted(SHARED.glob(pattern))
    assert paths, f"nothing in {SHARED} matches {pattern}"
    return [pytest.param(path, id=path.stem) for path in paths]


def code_blocks(page: str, language: str) -> list[str]:
    """A page's fenced blocks in that language."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
