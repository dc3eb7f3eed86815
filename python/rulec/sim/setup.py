"""Checks for what the simulator needs, and builds PyPTO's interpreter once."""

import fcntl
import hashlib
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

PYPTO_VERSION = "0.2.0"


class SimulationError(Exception):
    """A failure to report to the user in so many words."""


def _is_installed(name: str) -> bool:
    if importlib.util.find_spec(name) is None:
        return False
    return name != "pypto" or importlib.metadata.version(name) == PYPTO_VERSION


def require_packages(*names: str) -> None:
    """Fails with the command that installs those that are missing."""
    missing = [name for name in names if not _is_installed(name)]
    if missing:
        wanted = " ".join(f"pypto=={PYPTO_VERSION}" if n == "pypto" else n for n in missing)
        raise SimulationError(
            f"{sys.executable} lacks {wanted}\n"
            f"  install with: {sys.executable} -m pip install {wanted}\n"
            "  or set RULEC_PYTHON to a Python that has them"
        )


def import_package(folder: Path) -> Any:
    """Imports a lowered folder afresh, and writes nothing into it."""
    spec = importlib.util.spec_from_file_location("lowered_model", folder / "__init__.py")
    assert spec is not None and spec.loader is not None
    package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(package)
    finally:
        sys.dont_write_bytecode = wrote_none
        for name in [name for name in sys.modules if name.partition(".")[0] == spec.name]:
            del sys.modules[name]
    return package


def cache_folder() -> Path:
    """A folder for each installation of torch, which the interpreter links to."""
    import torch

    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
    key = hashlib.sha256(f"{torch.__file__} {torch.__version__}".encode()).hexdigest()[:12]
    return home / "rulec" / f"pypto-{PYPTO_VERSION}-{key}"


def interpreter_library(cache: Path) -> Path:
    return cache / "lib" / "libtile_fwk_calculator.so"


def build_interpreter(cache: Path) -> None:
    """Left alone, the wheel would build it again in every process."""
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not interpreter_library(cache).exists():
            _run_cmake(cache / "build")
            (cache / "build" / "lib").rename(cache / "lib")
            shutil.rmtree(cache / "build")


def _run_cmake(build: Path) -> None:
    import pypto
    import torch

    environment = dict(os.environ)
    environment["PATH"] = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    missing = [t for t in ("cmake", "make", "g++") if not shutil.which(t, path=environment["PATH"])]
    if missing:
        raise SimulationError(
            f"building PyPTO's interpreter needs {', '.join(missing)}\n"
            f"  on Debian: apt-get install {' '.join(missing)}"
        )
    root = Path(torch.__file__).parent
    if not (root / "include/torch/csrc").exists():  # conda-forge keeps the headers elsewhere
        include = Path(sys.prefix, "include")
        environment["CPLUS_INCLUDE_PATH"] = f"{include}:{include}/torch/csrc/api/include"
    objects = str(build / "objects")
    configure = [
        *("-S", str(Path(pypto.__file__).parent / "lib/calculator"), "-B", objects),
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_INSTALL_PREFIX={build}",
        f"-DPY3_MOD_TORCH_VERSION={torch.__version__}",
        f"-DPY3_MOD_TORCH_ROOT_PATH={root}",
        f"-DPY3_MOD_TORCH_C_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    ]
    shutil.rmtree(build, ignore_errors=True)
    for step in (configure, ["--build", objects, "-j2"], ["--install", objects]):
        done = subprocess.run(
            ["cmake", *step], env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise SimulationError(f"cannot build PyPTO's interpreter:\n{done.stderr[-2000:]}")
