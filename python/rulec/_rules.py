"""Compiling .rule files into rule sets that the library can load."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import shlex
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from rulec import _errors, _library

_SYMBOL = "rulec_python_rules"


def _run(*words: _library.StrPath) -> None:
    try:
        result = subprocess.run(words, capture_output=True, errors="replace", check=False)
    except OSError as error:
        raise _errors.RuleError(f"rules need {words[0]} to compile them: {error}") from error
    if result.returncode:
        raise _errors.RuleError(result.stderr.rstrip())
    if result.stderr:
        warnings.warn(result.stderr.rstrip(), stacklevel=2)


def _cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rulec"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _compile(files: Sequence[_library.StrPath]) -> Path:
    """Translating is quick, and its result covers each file that is used: so that is the key."""
    cache = _cache_folder()
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        source, product = Path(scratch, "rules.c"), Path(scratch, "rules.so")
        paths = [os.path.join(os.curdir, file) for file in files]  # so that none is an option
        _run(_library.PREFIX / "bin/rulec", *paths, "-o", source, "--name", _SYMBOL)

        include = _library.PREFIX / "include"
        key = hashlib.sha256(os.uname().machine.encode())
        for path in [source, *sorted(include.iterdir())]:
            key.update(path.read_bytes())
        module = cache / f"{key.hexdigest()}.so"
        if not module.exists():
            compiler = shlex.split(os.environ.get("CC") or "cc")
            flags = ["-O1", "-shared", "-fPIC", f"-I{include}"]
            _run(*compiler, *flags, source, _library.LIBRARY, "-o", product)
            product.replace(module)
    return module


@functools.cache
def _load(module: Path) -> int:
    rules = ctypes.CDLL(str(module))[_SYMBOL]
    rules.restype = ctypes.c_void_p
    return int(rules())


def rule_sets(files: Sequence[_library.StrPath] | _library.StrPath) -> list[int]:
    """The addresses of the files' compiled rules, which stay loaded."""
    if isinstance(files, str | os.PathLike):
        files = [files]
    return [_load(_compile(files))] if files else []
