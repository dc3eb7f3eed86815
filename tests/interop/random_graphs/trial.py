"""One graph's trial: of the optimizer, of inference, or of the evaluator."""

from __future__ import annotations

import collections
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

import facts
import harness
import judge

from . import control
from .builder import F16, Builder, Invalid

SIZES = [(2, 3, 4), (1, 1, 1), (0, 2, 1), (3, 0, 0), (5, 1, 6)]
EMPTY_ATTENTION = "(runs left out, as ONNX Runtime refuses an empty Attention)"


class Rejected(Exception):
    """The graph is not valid, or ONNX Runtime cannot run it."""


@dataclass
class Trial:
    builder: Builder
    model: onnx.ModelProto
    session: object
    runs: list[tuple[judge.Feed, list[np.ndarray]]]  # the feeds that it accepts, with its results
    counts: collections.Counter = field(default_factory=collections.Counter)


def make_model(seed: int) -> tuple[Builder, onnx.ModelProto]:
    builder = Builder(seed)
    control.grow(builder, builder.randint(1, 5))
    return builder, builder.model()


def prepare(seed: int) -> Trial:
    try:
        builder, model = make_model(seed)
    except Invalid as error:
        raise Rejected("no nodes") from error
    try:
        onnx.checker.check_model(model, full_check=True)
        session = judge.session(model)
    except Exception as error:
        raise Rejected(str(error)) from error
    runs, refusal = [], ""
    for sizes in SIZES:
        feed = builder.feed(sizes)
        try:
            if builder.allows_empty or 0 not in sizes:
                runs.append((feed, session.run(None, feed)))
        except Exception as error:
            refusal = str(error)
    if not runs:
        raise Rejected(refusal)
    return Trial(builder, model, session, runs)


def _difference(trial: Trial, wanted: list[np.ndarray], got: list[np.ndarray]) -> str | None:
    """Operands are of the order of 1, so a result that cancels to less is no more exact for it."""
    tolerance = judge.TOLERANCE["float16" if F16 in trial.builder.dtypes else "float32"]
    for value, want, have in zip(trial.model.graph.output, wanted, got):
        if (want.dtype, want.shape) != (have.dtype, have.shape):
            return f"{value.name} is {have.dtype}{have.shape}, not {want.dtype}{want.shape}"
        if want.tobytes() == have.tobytes():
            continue
        if want.dtype.kind == "f":
            scale = float(np.abs(want[np.isfinite(want)]).max(initial=1))
            is_equal = np.allclose(have, want, 0, tolerance * scale, equal_nan=True)
        else:
            is_equal = np.array_equal(have, want)
        if not is_equal:
            return f"{value.name} is {have.ravel()[:4]}..., not {want.ravel()[:4]}..."
    return None


def _compare(trial: Trial, feed: judge.Feed, wanted: list, got: list) -> None:
    difference = _difference(trial, wanted, got)
    if difference:
        raise judge.Fault(f"{difference} for {[data.shape for data in feed.values()]}")


def options_for(builder: Builder) -> list[str]:
    raises = builder.opset < 23 and builder.chance(0.25)
    options = ["--exact"] * builder.chance(0.1)
    options += ["--skip", "fold_constants"] * builder.chance(0.05)
    if builder.functions and (raises or builder.chance(0.5)):
        options += ["--inline-functions"]
    if raises:
        options += ["--opset", str(builder.choice([23, builder.randint(builder.opset + 1, 24)]))]
    return options


def _run_result(trial: Trial, session, feed: judge.Feed) -> list[np.ndarray] | None:
    """ONNX allows an Attention of no tokens, and ONNX Runtime refuses it."""
    try:
        return session.run(None, feed)
    except Exception as error:
        is_refusal = re.search("running Attention node.*must be greater than 0", str(error), re.S)
        if not is_refusal or all(data.size for data in feed.values()):
            raise
        trial.counts[EMPTY_ATTENTION] += 1
        return None


def check_optimizer(trial: Trial, folder: Path) -> None:
    before, after = folder / "in.onnx", folder / "out.onnx"
    before.write_bytes(trial.model.SerializeToString())
    options = options_for(trial.builder)
    words = [harness.BUILD / "rulec-opt", before, "-o", after, "--quiet", "--trace", *options]
    result = harness.run(*words, status=None, timeout=60)
    if result.returncode == 1 and "--opset" in options and "cannot raise" in result.stderr:
        raise Rejected(result.stderr)
    if result.returncode != 0:
        raise judge.Fault(
            f"rulec-opt {options} exits with {result.returncode}: {result.stderr[-300:]}"
        )
    trial.counts.update(re.findall(r"trace: \d+: (\w+(?: \(\S+\))?) on ", result.stderr))

    model = onnx.load_from_string(after.read_bytes())
    judge.same_interface(trial.model, model)
    try:
        onnx.checker.check_model(model, full_check=True)
        session = judge.session(model)
        results = [_run_result(trial, session, feed) for feed, _ in trial.runs]
    except Exception as error:
        raise judge.Fault(f"the result of rulec-opt {options} fails: {error}") from error
    for (feed, wanted), got in zip(trial.runs, results):
        if got is not None:
            _compare(trial, feed, wanted, got)


def check_inference(trial: Trial, folder: Path) -> None:
    facts.check_inference(trial.model, [feed for feed, _ in trial.runs], folder)


def check_evaluator(trial: Trial, folder: Path) -> None:
    feed, wanted = trial.builder.choice(trial.runs)
    got = facts.evaluate(trial.model, feed, folder)
    if got is None:
        raise Rejected("not evaluated")
    _compare(trial, feed, wanted, got)


CHECKS = {"optimizer": check_optimizer, "inference": check_inference, "evaluator": check_evaluator}
