"""How good the balance is, how fair the draw, and whether the evidence is right."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from benchmarks.sheets import clinical_tables, simulate_table, unfairness
from cohortsplit import InputError
from cohortsplit.splitting import swaps

TABLE = simulate_table(150, 4, 3, gaps=0.1, seed=5)


@pytest.fixture(scope="module")
def split():
    return TABLE.split()


def test_the_reported_balance_is_what_pandas_and_scipy_measure(split):
    reported = split.max_deviation, split.max_smd, split.max_ks
    assert reported == pytest.approx(TABLE.imbalance(TABLE.mark(split.train)))


def test_balance_is_far_closer_than_at_random(split):
    random = [TABLE.split(method="random", rng=seed) for seed in range(30)]
    assert split.max_deviation < 1
    assert split.max_smd < 0.1 * np.mean([other.max_smd for other in random])
    assert split.max_ks < 0.45 * np.mean([other.max_ks for other in random])


@pytest.mark.slow
def test_the_stated_range_holds_95_percent_of_random_splits():
    table = simulate_table(150, 0, 3, seed=6)
    columns = [c for seed in range(150) for c in table.split(method="random", rng=seed).continuous]
    # Three standard errors of 450 draws.
    assert np.mean([abs(c.smd) <= c.random_smd for c in columns]) == pytest.approx(0.95, abs=0.031)


@pytest.mark.parametrize("count", [47, 101, 113, 131])
def test_any_count_has_every_level_at_floor_or_ceiling(count):
    assert TABLE.imbalance(TABLE.mark(TABLE.split(train_size=count).train))[0] < 1


def test_the_integer_program_mends_what_swaps_leave(monkeypatch):
    monkeypatch.setattr(swaps.Search, "balance", lambda self, sets, effort=1.0: sets.member)
    table = simulate_table(60, 8, 0, seed=2)
    assert table.imbalance(table.mark(table.split().train))[0] < 1


def test_the_rest_balance_around_a_lopsided_kept_set():
    oldest = TABLE.frame["m0"].nlargest(12).index
    split = TABLE.split(keep_train=oldest)
    assert split.max_deviation < 1
    assert split.max_smd < 0.05


def test_strata_shares_out_every_crossed_cell_and_says_where_it_cut():
    table = simulate_table(120, 1, 1)
    split, frame = table.split(method="strata"), table.frame
    median = frame["m0"].median()
    cells = (split.assignment == "train").groupby([frame["y"], frame["f0"], frame["m0"] > median])
    assert (abs(cells.sum() - cells.size() * 2 / 3) < 1).all()
    assert split.cuts == {"m0": median}
    assert split.notes[0].message == f"'m0' was cut at its median: up to {median:.10g}, and above."


def test_the_balance_table_counts_both_sides(split):
    table = split.balance_table().set_index(["column", "level"])
    counts = pd.crosstab(TABLE.frame["f1"], split.assignment)
    assert table.loc["f1", "train"].to_dict() == counts["train"].to_dict()
    assert table.loc["f1", "difference"].to_dict() == (counts["train"] - counts["test"]).to_dict()
    assert table.loc[("m0", "mean"), "test"] == pytest.approx(TABLE.frame["m0"].iloc[split.test].mean())


def test_there_is_a_distribution_plot_for_each_continuous_column(split):
    assert len([axes for axes in split.plot_distributions().axes if axes.lines]) == 3
    with pytest.raises(InputError, match="no continuous covariate"):
        simulate_table(30, 1, 0).split().plot_distributions()


@pytest.mark.extended
@pytest.mark.parametrize(
    ("n_samples", "count", "n_seeds"), [(20, 15, 100), pytest.param(180, 137, 500, marks=pytest.mark.slow)]
)
def test_every_sample_trains_as_often_as_the_share(n_samples, count, n_seeds):
    table = simulate_table(n_samples, 1, 1, outlier=12)
    trained = [table.mark(table.split(train_size=count, rng=seed).train) for seed in range(n_seeds)]
    spread, worst = unfairness(trained, count / n_samples)
    assert spread < 1 + 3 / np.sqrt(2 * n_samples)
    assert worst < 4.5


@pytest.mark.slow
@pytest.mark.parametrize("share", [Fraction(1, 2), Fraction(2, 3)])
def test_clinical_tables_are_at_floor_or_ceiling(real_data, share):
    for table in clinical_tables(real_data).values():
        if table.group is None:
            assert table.imbalance(table.mark(table.split(train_size=share).train), share)[0] < 1
