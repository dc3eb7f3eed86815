"""The quick mode: a lowered folder as a package whose kernels torch computes."""

import json
import sys
from pathlib import Path
from typing import Any

from . import setup
from .manual import CHIPS, Manual
from .setup import SimulationError


def load(folder: Path | str) -> Any:
    """The folder's package. Run it on `package.runtime.Device("cpu")`."""
    chip = json.loads(Path(folder, "manifest.json").read_bytes())["chip"]
    if chip not in CHIPS:
        raise SimulationError(f"the quick mode knows the limits of {', '.join(CHIPS)}, not {chip}")
    return load_with(Manual(chip), Path(folder))


def load_with(manual: Any, folder: Path) -> Any:
    wheel = sys.modules.pop("pypto", None)
    sys.modules["pypto"] = manual
    try:
        return setup.import_package(folder)
    finally:
        del sys.modules["pypto"]
        if wheel:
            sys.modules["pypto"] = wheel
