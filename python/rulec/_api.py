"""The functions of the package."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from rulec import _errors, _rules
from rulec._library import Output, Pass, Session, StrPath

if TYPE_CHECKING:
    import onnx
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


# `make update-options` writes the fields after `rules` from src/api/options.def.
class Options(TypedDict, total=False):
    """The options of rulec-opt, with underscores. One that can be repeated takes a collection."""

    rules: Sequence[StrPath]  # .rule files, tried ahead of the stock rules
    enable: Iterable[str]
    skip: Iterable[str]
    exact: bool
    only_proved: bool
    precision: Literal["fp16", "fp32"]
    any_runtime: bool
    growth_limit: int
    dim: Mapping[str, int | str]
    shape: Mapping[str, Sequence[int | str | None]]
    set: Mapping[str, float | Sequence[float]]
    distinct_dims: bool
    inputs: Iterable[str]
    outputs: Iterable[str]
    keep: Iterable[str]
    freeze_inputs: bool
    inline_functions: bool
    opset: int
    verify: bool
    verify_input: Mapping[str, StrPath | ArrayLike]
    verify_dim: Mapping[str, int]
    verify_shape: Mapping[str, Sequence[int]]
    verify_tolerance: float
    explain: str
    trace: bool
    stop_after: int
    print_after: str
    self_check: bool
    no_fuse: bool
    tile: Mapping[str, Sequence[int]]
    host_fallback: bool


class Change(TypedDict):
    before: int
    after: int


class Partition(TypedDict):
    on: str
    nodes: list[str]
    inputs: list[str]
    outputs: list[str]


class Report(TypedDict, total=False):
    """What rulec-opt --report writes."""

    version: int
    nodes: Change
    bytes: Change
    program: str
    operators: dict[str, Change]
    passes: dict[str, int]
    rewrites: dict[str, int]
    partitions: list[Partition]
    seconds: dict[str, float]


# The passes of onnxoptimizer that are not optimizations, and what each does instead.
_REFUSED = {
    "lift_lexical_references": "adds attributes that make the model invalid",
    "rename_input_output": "renames the model's inputs and outputs",
    "rewrite_input_dtype": "changes the types of the model's inputs",
    "set_unique_name_for_nodes": "names nodes",
    "split_init": "keeps only the part of the model that does not depend on its inputs",
    "split_predict": "keeps only the part of the model that depends on its inputs",
}


def _joined(sizes: list[str | None]) -> str:
    """2x3, or with commas if the name of a size has an x."""
    words = [str(size) for size in sizes]
    return ",".join(words) + "," if "x" in "".join(words) else "x".join(words)


def _values(value: object) -> list[str | None]:
    """What to set an option to, in turn, for its Python value."""
    if value is None or isinstance(value, bool):
        return [None] if value else []
    if isinstance(value, Mapping):
        return [
            f"{name}={each if isinstance(each, str) else _joined(_values(each))}"
            for name, each in value.items()
        ]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return [str(value)]


def _choose_passes(session: Session, names: Iterable[str]) -> None:
    chosen = {names} if isinstance(names, str) else set(names)
    for name in sorted(chosen & _REFUSED.keys()):
        raise _errors.ArgumentError(
            f"rulec has no {name}, which is not an optimization: it {_REFUSED[name]}"
        )
    session.set("passes", "none")
    for name in sorted(chosen - {"nop"}):  # onnxoptimizer's pass that does nothing
        session.set("passes", name)

    # Scripts turn a pass off by taking it out of a list that still holds its group.
    passes = session.passes()
    groups = {each.parent for each in passes if each.name in chosen} & chosen
    for each in passes:
        if each.parent in groups and each.name not in chosen:
            session.set("skip", each.name)


def _serialize(model: onnx.ModelProto) -> bytes:
    import onnx
    from google.protobuf.message import EncodeError

    if not isinstance(model, onnx.ModelProto):
        raise _errors.ArgumentError(f"a model is a ModelProto or a path, not {type(model)}")
    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError) as error:
        raise _errors.ArgumentError(
            "a ModelProto of 2 GiB or more cannot be passed; give optimize_file the model's path"
        ) from error


def _npy_path(data: StrPath | ArrayLike, cleanup: contextlib.ExitStack) -> str:
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    import numpy as np

    path = os.path.join(cleanup.enter_context(tempfile.TemporaryDirectory()), "input.npy")
    np.save(path, data)
    return path


@contextlib.contextmanager
def _session(
    model: onnx.ModelProto | StrPath, passes: Iterable[str] | None, options: Options
) -> Iterator[Session]:
    with Session() as session, contextlib.ExitStack() as cleanup:
        inputs = (options.get("verify_input") or {}).items()
        options = {**options, "verify_input": {name: _npy_path(x, cleanup) for name, x in inputs}}
        session.use_rules(_rules.rule_sets(options.get("rules", ())))
        if passes is not None:
            _choose_passes(session, passes)
        for name, value in options.items():
            for text in _values(value) if name != "rules" else ():
                session.set(name.replace("_", "-"), text)

        if isinstance(model, str | os.PathLike):
            session.load(model)
        else:
            session.load_bytes(_serialize(model))
        yield session


def _report(session: Session) -> Report:
    report: Report = json.loads(session.save_bytes(Output.REPORT))
    return report


def optimize(
    model: onnx.ModelProto | StrPath,
    passes: Iterable[str] | None = None,
    fixed_point: bool = False,
    *,
    target: str | None = None,
    **options: Unpack[Options],
) -> onnx.ModelProto:
    """Return an optimized copy of the model, with the default passes or only those named.

    Passes always run to a fixed point, so `fixed_point` is there only for onnxoptimizer's callers.
    `target` names a chip that takes ONNX. For a model of 2 GiB or more, use optimize_file.
    """
    import onnx

    with _session(model, passes, options) as session:
        session.optimize(target)
        return onnx.load_model_from_string(session.save_bytes(Output.ONNX_SINGLE))


def optimize_file(
    model: onnx.ModelProto | StrPath,
    output: StrPath,
    passes: Iterable[str] | None = None,
    *,
    external_data: bool | None = None,
    target: str | None = None,
    **options: Unpack[Options],
) -> Report:
    """Write the optimized model to a file. Given a path, it never holds the weights in memory.

    By default the weights go beside the model if they came that way, or do not fit in it.
    """
    kinds = {None: Output.ONNX, False: Output.ONNX_SINGLE, True: Output.ONNX_EXTERNAL}
    with _session(model, passes, options) as session:
        session.optimize(target)
        session.save(kinds[external_data], output)
        return _report(session)


def lower(
    model: onnx.ModelProto | StrPath,
    chip: str,
    folder: StrPath,
    passes: Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Optimize the model, and write what the chip takes: a folder of kernels, or an ONNX file."""
    with _session(model, passes, options) as session:
        session.lower(chip, folder)
        return _report(session)


def _stock_passes() -> list[Pass]:
    with Session() as session:
        session.use_rules([])
        return session.passes()


def get_available_passes() -> list[str]:
    """The names that `passes` accepts."""
    return ["nop", *(each.name for each in _stock_passes())]


def get_fuse_and_elimination_passes() -> list[str]:
    """The passes that run by default."""
    # `nops` has no rules of its own, and would bring back those of a pass taken out of this list.
    return [each.name for each in _stock_passes() if each.is_enabled and each.name != "nops"]
