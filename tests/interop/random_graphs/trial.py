"""One graph's trial: of the optimizer, of inference, or of the evaluator."""

from __future__ import annotations

import collections
import functools
import random
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

import exports
import facts
import harness
import judge

from . import control, mutations
from .builder import F16, OPSETS, Builder, Invalid

SIZES = [(2, 3, 4), (1, 1, 1), (0, 2, 1), (3, 0, 0), (5, 1, 6), (2, 5, 0)]
EXPORT_SIZES = [(2, 5), (1, 1), (0, 3)]
EMPTY_WARNING = "the result runs only if no batch or sequence is empty"


class Rejected(Exception):
    """The graph is not valid, or ONNX Runtime cannot run it."""


@dataclass
class Trial:
    rng: random.Random
    model: onnx.ModelProto
    feeds: list[judge.Feed]
    tolerance: float = judge.TOLERANCE["float32"]
    fewest_runs: int = 1
    # The feeds that the model accepts, with its results.
    runs: list[tuple[judge.Feed, list[np.ndarray]]] = field(default_factory=list)
    counts: collections.Counter = field(default_factory=collections.Counter)


def random_graph(seed: int, allows_foreign: bool = True) -> Trial:
    g = Builder(seed, allows_foreign)
    while not g.main.nodes:
        control.grow(g, g.randint(1, 5))
    try:
        model = g.model()
    except Invalid as error:
        raise Rejected("no nodes") from error
    for mutate in g.sample(mutations.HABITS, g.choice([0, 0, 1, 2])):
        mutate(g, model)
    feeds = [g.feed(sizes) for sizes in SIZES if g.allows_empty or 0 not in sizes]
    return Trial(g, model, feeds, judge.TOLERANCE["float16" if F16 in g.dtypes else "float32"])


def mutated_export(seed: int) -> Trial:
    rng = random.Random(seed)
    model = onnx.load(exports.make(*exports.SMALL)[seed % len(exports.SMALL)])
    feeds = [judge.make_feed(model, *sizes) for sizes in EXPORT_SIZES]
    del model.graph.value_info[:]
    for mutate in [*rng.choices(mutations.CHANGES, k=2), rng.choice(mutations.HABITS)]:
        mutate(rng, model)
    return Trial(rng, model, feeds, fewest_runs=2)  # even a broken model may run an empty batch


SOURCES = {
    "random": random_graph,
    "standard": functools.partial(random_graph, allows_foreign=False),
    "exports": mutated_export,
}


def prepare(source: str, seed: int) -> Trial:
    trial = SOURCES[source](seed)
    try:
        onnx.checker.check_model(trial.model, full_check=True)
        session = judge.session(trial.model)
    except Exception as error:
        raise Rejected(str(error)) from error
    refusal = ""
    for feed in trial.feeds:
        try:
            trial.runs.append((feed, session.run(None, feed)))
        except Exception as error:
            refusal = str(error)
    if len(trial.runs) < trial.fewest_runs:
        raise Rejected(refusal)
    return trial


def _difference(trial: Trial, wanted: list[np.ndarray], got: list[np.ndarray]) -> str | None:
    """Operands are of the order of 1, so a result that cancels to less is no more exact for it."""
    for value, want, have in zip(trial.model.graph.output, wanted, got):
        if (want.dtype, want.shape) != (have.dtype, have.shape):
            return f"{value.name} is {have.dtype}{have.shape}, not {want.dtype}{want.shape}"
        if want.tobytes() == have.tobytes():
            continue
        if want.dtype.kind == "f":
            scale = float(np.abs(want[np.isfinite(want)]).max(initial=1))
            is_equal = np.allclose(have, want, 0, trial.tolerance * scale, equal_nan=True)
        else:
            is_equal = np.array_equal(have, want)
        if not is_equal:
            return f"{value.name} is {have.ravel()[:4]}..., not {want.ravel()[:4]}..."
    return None


def _compare(trial: Trial, feed: judge.Feed, wanted: list, got: list, how: str) -> None:
    difference = _difference(trial, wanted, got)
    if difference:
        raise judge.Fault(f"{difference} for {[data.shape for data in feed.values()]}, {how}")


def _options(trial: Trial) -> list[str]:
    """With --shape, only the run that has those shapes is kept."""

    def chance(probability: float) -> bool:
        return trial.rng.random() < probability

    opset = trial.model.opset_import[0].version
    options = ["--exact"] * chance(0.1) + ["--skip", "fold_constants"] * chance(0.05)
    options += ["--inline-functions"] * (bool(trial.model.functions) and chance(0.5))
    if opset < OPSETS[-1] and chance(0.25):
        newer = [max(23, opset), trial.rng.randint(opset + 1, OPSETS[-1])]
        options += ["--opset", str(trial.rng.choice(newer))]
    feed, wanted = trial.rng.choice(trial.runs)
    if chance(0.15) and all(data.size for data in feed.values()):
        trial.runs = [(feed, wanted)]
        for name, data in feed.items():
            options += ["--shape", f"{name}={','.join(map(str, data.shape))}"] * bool(data.ndim)
    return options


def check_optimizer(trial: Trial, folder: Path) -> None:
    before, after = folder / "in.onnx", folder / "out.onnx"
    before.write_bytes(trial.model.SerializeToString())
    options = _options(trial)
    words = [harness.BUILD / "rulec-opt", before, "-o", after, "--quiet", "--trace", *options]
    result = harness.run(*words, status=None, timeout=60)
    if result.returncode == 1 and "--opset" in options and "cannot raise" in result.stderr:
        raise Rejected(result.stderr)
    if result.returncode != 0:
        raise judge.Fault(
            f"rulec-opt {options} exits with {result.returncode}: {result.stderr[-300:]}"
        )
    trial.counts.update(re.findall(r"trace: \d+: (\w+(?: \(\S+\))?) on ", result.stderr))
    if "--opset" in options and EMPTY_WARNING in result.stderr:
        trial.runs = [run for run in trial.runs if all(data.size for data in run[0].values())]

    model = onnx.load_from_string(after.read_bytes())
    judge.same_interface(trial.model, model)
    try:
        onnx.checker.check_model(model, full_check=True)
        session = judge.session(model)
        results = [session.run(None, feed) for feed, _ in trial.runs]
    except Exception as error:
        raise judge.Fault(f"the result of rulec-opt {options} fails: {error}") from error
    for (feed, wanted), got in zip(trial.runs, results):
        _compare(trial, feed, wanted, got, f"after rulec-opt {options}")


def check_inference(trial: Trial, folder: Path) -> None:
    # The optimizer clears a placeholder before inference, which the test program runs alone.
    for value in trial.model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param == mutations.PLACEHOLDER:
                dim.Clear()
    facts.check_inference(trial.model, [feed for feed, _ in trial.runs], folder)


def check_evaluator(trial: Trial, folder: Path) -> None:
    feed, wanted = trial.rng.choice(trial.runs)
    got = facts.evaluate(trial.model, feed, folder)
    if got is None:
        raise Rejected("not evaluated")
    _compare(trial, feed, wanted, got, "in the evaluator")


CHECKS = {"optimizer": check_optimizer, "inference": check_inference, "evaluator": check_evaluator}
