"""A short run of the random graphs. See random_graphs/__main__.py for a long one."""

import numpy as np
import pytest

import judge
from random_graphs import campaign, trial

SEEDS = {"optimizer": range(1000), "inference": range(1000, 1400), "evaluator": range(1400, 1800)}


@pytest.mark.parametrize("check", SEEDS)
def test_random_graphs_agree_with_onnx_runtime(check):
    tally = campaign.run("standard" if check == "evaluator" else "random", check, SEEDS[check])
    assert not tally.faults
    assert tally.passed > 0.9 * len(SEEDS[check])
    if check == "optimizer":
        assert len(tally.counts) > 100, "the graphs no longer reach most of the rules"


def test_mutated_exports_agree_with_onnx_runtime():
    tally = campaign.run("exports", "optimizer", range(56))
    assert not tally.faults
    assert tally.passed > 20, "most mutations now make a model invalid"


@pytest.mark.parametrize("check", ["optimizer", "evaluator"])
def test_a_wrong_result_is_a_fault(check, tmp_path):
    prepared = trial.prepare("random", 0)
    trial.CHECKS[check](prepared, tmp_path)
    prepared.runs = [
        (feed, [np.asarray(y + y.dtype.type(1)) for y in ys]) for feed, ys in prepared.runs
    ]
    with pytest.raises(judge.Fault):
        trial.CHECKS[check](prepared, tmp_path)


def test_two_outputs_may_become_one_value(onnx_file, optimize):
    original = onnx_file("""<ir_version: 8, opset_import: ["" : 18]>
        g (float[2] x) => (float[2] y, float[2] z) <int64[2] sizes = {2, 2}> {
            t = Neg(x)
            both = Concat<axis = 0>(t, t)
            y, z = Split(both, sizes)
        }""")
    assert judge.judge(original, optimize(original)) == (3, 2)
