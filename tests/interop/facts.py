"""Checks rulec's inference and evaluator against ONNX Runtime, through tests/model/ops/facts."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import harness
import judge

PROGRAM = harness.BUILD / "tests/model/ops/facts"
NOT_EVALUATED = 3
FUNCTIONS = {
    "__builtins__": {},
    "min": min,
    "max": max,
    "floor_div": lambda a, b: a // b,
    "mod": lambda a, b: a % b,
    "broadcast": lambda a, b: b if a == 1 else a,
    "if_zero": lambda a, b: a or b,
}


@dataclass
class Fact:
    """Dims and elements are Python expressions over symbols, or None if they are not known."""

    dtype: int
    dims: list[str] | None
    elements: list[str] | None


def _expressions(text: str) -> list[str] | None:
    if text == "None":
        return None
    return re.sub(r"\?(\d+)", r"unnamed\1", text[1:-1]).split("; ") if text != "[]" else []


def _run(model: onnx.ModelProto, folder: Path, *words: Path) -> subprocess.CompletedProcess:
    path = folder / "facts.onnx"
    onnx.save(model, path)
    return harness.run(PROGRAM, path, *words, status=None)


def _facts(result: subprocess.CompletedProcess) -> dict[str, Fact]:
    if result.returncode != 0:
        raise judge.Fault(f"facts exits with {result.returncode}: {result.stdout}{result.stderr}")
    rows = (line.split("\t") for line in result.stdout.splitlines())
    return {
        name: Fact(int(dtype), _expressions(dims), _expressions(elements))
        for name, dtype, dims, elements in rows
    }


def _copy(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def infer(model: onnx.ModelProto, folder: Path) -> dict[str, Fact]:
    """The facts of the main graph's values, in order. Symbols' names become identifiers."""
    model = _copy(model)
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if re.search(r"\w", dim.dim_param):
                dim.dim_param = re.sub(r"\W|^(?=\d)", "_", dim.dim_param)
    return _facts(_run(model, folder))


def _probe(model: onnx.ModelProto, facts: dict[str, Fact]) -> onnx.ModelProto:
    """The model, returning each shape and each followed value too. Loading it checks dtypes."""
    model = _copy(model)
    graph = model.graph
    inputs = {value.name for value in graph.input}
    outputs = {value.name for value in graph.output}
    del graph.value_info[:]
    for name, fact in facts.items():
        if fact.dims is None or fact.dtype > TensorProto.BFLOAT16:  # Shape lacks the newer dtypes
            continue
        graph.node.append(helper.make_node("Shape", [name], [f"shape of {name}"]))
        graph.output.add(name=f"shape of {name}")
        if fact.elements is not None and name not in outputs:
            graph.output.add(name=name)
        elif fact.dtype and name not in inputs | outputs:
            graph.value_info.append(helper.make_tensor_value_info(name, fact.dtype, None))
    return model


def _match(what: str, expressions: list[str], numbers: list[int], symbols: dict[str, int]) -> None:
    """A symbol is bound where it first stands alone."""
    if len(expressions) != len(numbers):
        raise judge.Fault(f"{what} inferred as {expressions}, but it is {numbers}")
    for expression, number in zip(expressions, numbers):
        if expression.isidentifier():
            symbols.setdefault(expression, number)
        try:
            agrees = eval(expression, FUNCTIONS, symbols) == number
        except ZeroDivisionError:
            agrees = False
        except NameError:
            continue
        if not agrees:
            raise judge.Fault(f"{what} inferred as {expressions}, but it is {numbers}")


def _is_undefined(model: onnx.ModelProto, seen: dict[str, np.ndarray]) -> bool:
    """ONNX forbids a Reshape with allowzero to both 0 and -1. ONNX Runtime makes up a size."""
    return any(
        {0, -1} <= set(seen.get(node.input[1], ()))
        for node in model.graph.node
        if any(a.name == "allowzero" and a.i for a in node.attribute)
    )


def check_inference(model: onnx.ModelProto, feeds: list[judge.Feed], folder: Path) -> int:
    """Raise Fault if a run contradicts a fact. Return how many of the feeds the model accepts."""
    facts = infer(model, folder)
    try:
        session = judge.session(_probe(model, facts))
    except Exception as error:
        raise judge.Fault(f"an inferred dtype is wrong: {error}") from error
    names = [output.name for output in session.get_outputs()]
    accepted = 0
    for feed in feeds:
        try:
            seen = dict(zip(names, session.run(None, feed)))
        except Exception:
            continue
        if _is_undefined(model, seen):
            continue
        accepted += 1
        symbols: dict[str, int] = {}
        for name, fact in facts.items():
            if f"shape of {name}" in seen:
                _match(f"shape of {name}", fact.dims, seen[f"shape of {name}"].tolist(), symbols)
            if fact.elements is not None:
                _match(name, fact.elements, [int(x) for x in seen[name].flat], symbols)
    return accepted


def evaluate(model: onnx.ModelProto, feed: judge.Feed, folder: Path) -> list[np.ndarray] | None:
    """The outputs by rulec's evaluator, or None if it declines."""
    model = _copy(model)
    kept = [tensor for tensor in model.graph.initializer if tensor.name not in feed]
    del model.graph.initializer[:]
    model.graph.initializer.extend(kept)
    model.graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in feed.items())
    result = _run(model, folder, folder)
    if result.returncode == NOT_EVALUATED:
        return None
    facts = _facts(result)
    outputs = []
    for index, value in enumerate(model.graph.output):
        fact = facts[value.name]
        data = np.fromfile(folder / str(index), helper.tensor_dtype_to_np_dtype(fact.dtype))
        outputs.append(data.reshape([int(dim) for dim in fact.dims]))
    return outputs
