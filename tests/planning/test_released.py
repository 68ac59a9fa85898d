"""Calls that name a released estimator give what release 8cbb082 gave, which released_plans.json holds."""

import json
from pathlib import Path

import numpy as np
import pytest

import cohortsplit as cs
from tests.support import simulate

RELEASED = json.loads(Path(__file__).with_name("released_plans.json").read_text())
OPTIONS = {
    "ccp": {"n_splits": 60},
    "grouped": {"n_splits": 30, "groups": np.arange(80) // 2},
    "nsc": {"n_splits": 3, "classifier": "nsc"},
}


def assert_kept(found, released):
    if isinstance(released, dict):
        for key, value in released.items():
            assert_kept(found[key], value)
    elif isinstance(released, list):
        for one, other in zip(found, released, strict=True):
            assert_kept(one, other)
    elif isinstance(released, str):
        assert found == released
    else:
        # Another BLAS may round the spline differently.
        assert found == pytest.approx(released, rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("case", OPTIONS)
def test_a_released_estimator_keeps_its_plan(case):
    plan = cs.plan_split(*simulate(80, 200, share=0.4, effect=0.8), variance="bootstrap", **OPTIONS[case])
    assert_kept(plan.to_dict(), RELEASED[f"bootstrap {case}"])


def test_a_released_estimator_still_draws_a_thousand_splits():
    assert cs.plan_split(*simulate(40, 20), variance="bootstrap").n_splits == 1000


def test_a_simulation_keeps_its_advice():
    result = cs.simulate_split(80, n_informative=5, effect=1.0, n_genes=200, n_replicates=50).to_dict()
    released = RELEASED["simulation"]
    assert result["recommended_n_train"] == released["recommended_n_train"]
    # Replicates are in single precision.
    assert result["curve"]["mse"] == pytest.approx(released["curve"]["mse"], rel=1e-4)
