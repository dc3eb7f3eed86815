"""ONNX Runtime's operators on Ascend, by their meanings or by rules of their own."""

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper

import judge
import test_onnxruntime_ops as ops
from lowered import Lowered

NEED_FIXED_SIZES = ["FusedConv", "GroupNorm", "MRotaryEmbedding", "SkipGroupNorm"]
ON_WEIGHTS = ["GatherBlockQuantized", "MatMulNBits"]


def some_cases():
    """The first and the last of each operator, and all of those that have rules."""
    by_operator = {}
    for case in ops.CASES:
        by_operator.setdefault(case.operator, []).append(case)
    for operator, cases in by_operator.items():
        yield from cases if operator in ON_WEIGHTS else cases[:: max(len(cases) - 1, 1)]


def with_constant_weights(case):
    model = case.model()
    for port in list(model.graph.input):
        if port.name != ("x0" if case.operator == "MatMulNBits" else "x1"):
            model.graph.input.remove(port)
            model.graph.initializer.append(numpy_helper.from_array(case.feed[port.name], port.name))
    return model


@ops.named(list(some_cases()))
def test_a_declared_operator_lowers(case, tmp_path):
    model = with_constant_weights(case) if case.operator in ON_WEIGHTS else case.model()
    names = {d.dim_param for port in model.graph.input for d in port.type.tensor_type.shape.dim}
    span = "{0}" if case.operator in NEED_FIXED_SIZES else "1..{1}"
    options = [
        f"--dim={name}={span.format(size, size + 1)}"
        for size, name in ops.SYMBOLS.items()
        if name in names and name.isidentifier()
    ]
    feed = {name: x.copy() for name, x in case.feed_for(model).items()}
    got = Lowered(tmp_path, model, *options).by_manual(feed)
    for port, want, have in zip(model.graph.output[: case.compared], case.run(), got):
        if case.noise:
            np.testing.assert_allclose(have.astype("f"), want.astype("f"), atol=case.noise)
        else:
            judge.same_output(port.name, want, have)


def test_block_weights_stay_at_four_bits(tmp_path):
    weights = ops.ints(256, 64, 2, 16, dtype="B"), ops.scales(64, 2), ops.ints(256, 64, dtype="B")
    case = ops.Case("MatMulNBits", ops.reals(ops.B, 64), *weights, K=64, N=64, block_size=32)
    lowered = Lowered(tmp_path, case.model(), "--dim=B=3")
    stored = lowered.load().runtime.Device("cpu").weights.values()
    assert sum(w.nbytes for w in stored) == sum(w.nbytes for w in weights)


LENGTHS = """
    one = Constant<value_ints = [1]>()
    ones = ReduceSum(mask, one)
    last = Sub(ones, one)
    lengths = Cast<to = 6>(last)
    shape = Shape(mask)
    axis = Constant<value_int = 1>()
    all = Gather(shape, axis)
    total = Cast<to = 6>(all)"""
DECODERS = {
    "GroupQueryAttention": f"""{LENGTHS}
        q = Concat<axis = 2>(x, x)
        y, keys, values = com.microsoft.GroupQueryAttention
            <num_heads = 4, kv_num_heads = 2, do_rotary = 1>
            (q, x, x, past_keys, past_values, lengths, total, table, table)""",
    "MultiHeadAttention": """
        shown = Cast<to = 6>(mask)
        y, keys, values = com.microsoft.MultiHeadAttention<num_heads = 2, unidirectional = 1>
            (x, x, x, "", shown, "", past_keys, past_values)""",
}


def decoder(operator):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
        test (float[B, S, 32] x, int64[B, T] mask, float[B, 2, P, 16] past_keys,
              float[B, 2, P, 16] past_values) => (float[] y, float[] keys, float[] values)
        {{ {DECODERS[operator]} }}""")
    model.graph.input[1].CopyFrom(helper.make_tensor_value_info("mask", 7, ["B", "P + S"]))
    model.graph.initializer.append(numpy_helper.from_array(ops.reals(16, 8), "table"))
    return model


@pytest.mark.parametrize("operator", DECODERS)
def test_caches_stay_on_the_device(operator, tmp_path):
    lowered = Lowered(tmp_path, decoder(operator), "--dim=B=1..3", "--dim=S=1..4", "--dim=P=0..6")
    package = lowered.load()
    session = package.runtime.Session(package.model.forward, package.runtime.Device("cpu"))
    keys = values = np.zeros((2, 2, 0, 16), "f")
    for tokens in [3, 1, 1]:
        mask = np.ones((2, keys.shape[2] + tokens), "q")
        mask[1, -1] = 0  # a shorter row
        feed = {"x": ops.reals(2, tokens, 32), "mask": mask}
        y, keys, values = lowered.expected({**feed, "past_keys": keys, "past_values": values})
        results = session.run({name: torch.tensor(x) for name, x in feed.items()})
        assert list(results) == ["y"]
        judge.same_output("y", y, results["y"].numpy())
        judge.same_output("keys", keys, session.caches["past_keys"].numpy())
    is_in_place = [port.get("overwritten", False) for port in lowered.manifest["inputs"][2:]]
    assert is_in_place == [operator == "MultiHeadAttention"] * 2
