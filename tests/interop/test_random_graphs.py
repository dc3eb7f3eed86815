"""A short run of the random graphs. See random_graphs/__main__.py for a long one."""

import numpy as np
import pytest

import judge
from random_graphs import campaign, trial

SEEDS = {"optimizer": range(1000), "inference": range(1000, 1400), "evaluator": range(1400, 1800)}


@pytest.mark.parametrize("check", SEEDS)
def test_random_graphs_agree_with_onnx_runtime(check):
    tally = campaign.run(check, SEEDS[check])
    assert not tally.faults
    assert tally.passed > 0.9 * len(SEEDS[check])
    if check == "optimizer":
        assert len(tally.counts) > 100, "the graphs no longer reach most of the rules"


@pytest.mark.parametrize("check", ["optimizer", "evaluator"])
def test_a_wrong_result_is_a_fault(check, tmp_path):
    prepared = trial.prepare(0)
    trial.CHECKS[check](prepared, tmp_path)
    prepared.runs = [
        (feed, [np.asarray(y + y.dtype.type(1)) for y in ys]) for feed, ys in prepared.runs
    ]
    with pytest.raises(judge.Fault):
        trial.CHECKS[check](prepared, tmp_path)
