"""librulec through ctypes. The calls release the GIL, and each Session may have its own thread."""

from __future__ import annotations

import ctypes
import enum
import functools
import itertools
import logging
import os
import warnings
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from rulec import _errors

StrPath = str | os.PathLike[str]

# What `make install` installs.
PREFIX = Path(__file__).parent / "native"
LIBRARY = PREFIX / "lib/librulec.so.0"


class Output(enum.IntEnum):
    """rc_output"""

    ONNX = 0
    ONNX_SINGLE = 1
    ONNX_EXTERNAL = 2
    REPORT = 5


class Pass(NamedTuple):
    name: str
    parent: str | None
    is_enabled: bool


class _PassInfo(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("help", c_char_p), ("parent", c_char_p), ("enabled", c_int))


_LOG_WARNING = 0
_Log = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)


@functools.cache
def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(LIBRARY))
    handle, status = c_void_p, c_int
    signatures: dict[str, tuple[type | None, list[type]]] = {
        "rc_stock_rules": (handle, []),
        "rc_context_new": (handle, [c_void_p, c_void_p]),
        "rc_context_free": (None, [handle]),
        "rc_context_set_log": (None, [handle, _Log, c_void_p]),
        "rc_context_message": (c_char_p, [handle]),
        "rc_optimizer_new": (status, [handle, POINTER(handle), c_size_t, POINTER(handle)]),
        "rc_optimizer_set": (status, [handle, c_char_p, c_char_p]),
        "rc_optimizer_pass": (POINTER(_PassInfo), [handle, c_size_t]),
        "rc_model_load": (status, [handle, c_char_p, POINTER(handle)]),
        "rc_model_load_buffer": (status, [handle, c_char_p, c_size_t, c_char_p, POINTER(handle)]),
        "rc_model_optimize": (status, [handle, handle]),
        "rc_model_lower": (status, [handle, handle, c_char_p, c_char_p]),
        "rc_model_save": (status, [handle, c_int, c_char_p]),
        "rc_model_save_buffer": (status, [handle, c_int, POINTER(c_void_p), POINTER(c_size_t)]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _text(message: bytes) -> str:
    return message.decode(errors="backslashreplace")


def _string(text: StrPath) -> bytes:
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise _errors.ArgumentError(f"{text!r} has a null character")
    return encoded


def _path(path: StrPath) -> bytes:
    """To the library "-" is a standard stream, but to Python it is a file."""
    return b"./-" if os.fspath(path) == "-" else _string(Path(path))


class Session:
    """A context, with one optimizer and at most one model. Use it in a `with` statement."""

    def __init__(self) -> None:
        self._c = _load()
        self._context = self._c.rc_context_new(None, None)
        if not self._context:
            raise MemoryError
        self._optimizer = c_void_p()
        self._model = c_void_p()
        self._borrowed = b""
        # An exception cannot cross C, so messages wait here until the call has returned.
        self._messages: list[tuple[int, bytes]] = []
        self._log = _Log(lambda _, level, message: self._messages.append((level, message)))
        self._c.rc_context_set_log(self._context, self._log, None)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self._c.rc_context_free(self._context)

    def _check(self, status: int) -> None:
        messages, self._messages = self._messages, []
        for level, message in messages:
            if level == _LOG_WARNING:
                warnings.warn(_text(message), _errors.ModelWarning, stacklevel=2)
            else:
                logging.getLogger("rulec").info("%s", _text(message))
        if status:
            kind = _errors.BY_STATUS.get(status, _errors.Error)
            raise kind(_text(self._c.rc_context_message(self._context)))

    def use_rules(self, own_sets: Sequence[int]) -> None:
        sets = (c_void_p * (len(own_sets) + 1))(*own_sets, self._c.rc_stock_rules())
        self._check(
            self._c.rc_optimizer_new(self._context, sets, len(sets), byref(self._optimizer))
        )

    def set(self, name: str, value: str | None) -> None:
        encoded = None if value is None else _string(value)
        self._check(self._c.rc_optimizer_set(self._optimizer, _string(name), encoded))

    def passes(self) -> list[Pass]:
        pointers = (self._c.rc_optimizer_pass(self._optimizer, i) for i in itertools.count())
        infos = (pointer.contents for pointer in itertools.takewhile(bool, pointers))
        return [Pass(_text(p.name), p.parent and _text(p.parent), bool(p.enabled)) for p in infos]

    def load(self, path: StrPath) -> None:
        self._check(self._c.rc_model_load(self._context, _path(path), byref(self._model)))

    def load_bytes(self, model: bytes) -> None:
        self._borrowed = model
        self._check(
            self._c.rc_model_load_buffer(self._context, model, len(model), b".", byref(self._model))
        )

    def optimize(self, target: str | None) -> None:
        if target is None:
            self._check(self._c.rc_model_optimize(self._model, self._optimizer))
        else:
            self._check(self._c.rc_model_lower(self._model, self._optimizer, _string(target), None))

    def lower(self, chip: str, folder: StrPath) -> None:
        self._check(
            self._c.rc_model_lower(self._model, self._optimizer, _string(chip), _path(folder))
        )

    def save(self, output: Output, path: StrPath) -> None:
        self._check(self._c.rc_model_save(self._model, output, _path(path)))

    def save_bytes(self, output: Output) -> bytes:
        address, size = c_void_p(), c_size_t()
        self._check(self._c.rc_model_save_buffer(self._model, output, byref(address), byref(size)))
        return bytes((c_char * size.value).from_address(address.value or 0))
