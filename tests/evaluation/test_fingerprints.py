import io

import numpy as np
import pandas as pd
import pytest

from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.errors import InputError

KINDS = ["plain", "correlated", "classes", "counts"]


def population(kind, n_genes, seed):
    """A function that draws cohorts of one population, with samples numbered from ``first``."""
    rng = np.random.default_rng(seed)
    centre, spread = rng.normal(8, 1.5, n_genes), rng.uniform(0.4, 1.2, n_genes)
    loadings = rng.normal(size=(2, n_genes))

    def draw(n, first=1):
        z = rng.normal(size=(n, n_genes))
        if kind == "correlated":
            z = 0.3 * z + 0.7 * rng.normal(size=(n, 2)) @ loadings
        if kind == "classes":
            z += 4 * np.outer(np.arange(n) < n // 4, loadings[0] > 0)
        values = centre + spread * z
        if kind == "counts":
            values = rng.poisson(np.exp(values - 9.5) * rng.lognormal(0, 0.5, (n, 1)))
        return pd.DataFrame(values, [str(first + i) for i in range(n)], [f"g{j}" for j in range(n_genes)])

    return draw


def renamed(X):
    return X.set_axis([f"copy of {name}" for name in X.index])


def patients(X, names):
    return pd.Series(list(names), X.index)


CHANGES = {
    "rounded and shifted": lambda X: (X + 2).round(2),
    "logged": lambda X: np.log2(X + 1),
    "unlogged": lambda X: 2 ** X.clip(upper=50),
    "per million": lambda X: X.div(X.sum(axis=1), axis=0) * 1e6,
    "standardised": lambda X: ((X - X.mean()) / X.std()).fillna(0),
    "some genes": lambda X: X.iloc[:, ::-3],
    "gaps": lambda X: X.mask(np.random.default_rng(0).random(X.shape) < 0.03),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_copy_is_found_alone_among_strangers_and_with_all_the_rest(kind, change):
    X = population(kind, 400, 0)(120)
    prints, changed = Fingerprints.of(X.iloc[:60]), renamed(CHANGES[change](X))

    for rows in (slice(30, 31), slice(57, None), slice(59, None, -1)):
        new = changed.iloc[rows]
        assert prints.seen(new).reasons == dict.fromkeys(
            new.index.intersection(changed.index[:60]), "profile"
        )


def test_a_file_of_the_models_own_genes_is_enough_even_where_most_genes_are_not_kept(monkeypatch):
    monkeypatch.setattr("cohortsplit.checks.fingerprints.record._MOST_CELLS", 1)
    X = population("plain", 3000, 0)(120)
    panel = X.columns[100:120]
    prints, new = Fingerprints.of(X.iloc[:60], panel=panel), renamed(X[panel])

    assert len(prints.genes) == 520
    assert list(prints.seen((new.iloc[[3]] + 1).round(2)).reasons) == ["copy of 4"]
    seen = prints.seen(np.log2(new.iloc[55:]))
    assert (list(seen.reasons), seen.profiles, seen.n_genes) == (list(new.index[55:60]), "partial", 20)


def accused_among(n_pairs):
    accused = []
    for seed in range(n_pairs):
        draw = population(KINDS[seed % 4], [6, 12, 25, 60, 300][seed % 5], seed)
        first, second = draw([20, 60, 150][seed % 3]), draw([100, 15, 40, 70, 3, 60, 30][seed % 7])
        prints = Fingerprints.of(first, patients(first, first.index), panel=first.columns[:20])
        accused += [seed] * len(prints.seen(second, patients(second, second.index)).reasons)
    return accused


@pytest.mark.extended
def test_strangers_who_are_numbered_alike_are_not_accused():
    assert accused_among(20) == []


@pytest.mark.slow
def test_nobody_is_accused_in_420_pairs_of_cohorts():
    assert accused_among(420) == []


def test_shared_numbers_are_unrelated_where_profiles_differ_and_undecided_without_them():
    draw = population("classes", 200, 0)
    first, second = draw(40), draw(50)
    prints = Fingerprints.of(first, patients(first, np.arange(40) // 2))
    seen = prints.seen(second, patients(second, np.arange(50) // 2))
    blind = prints.seen(second[[]])

    assert (seen.reasons, seen.undecided, seen.profiles) == ({}, (), "full")
    assert (blind.reasons, blind.undecided, blind.profiles) == ({}, tuple(first.index), "none")


def test_accessions_and_a_few_shared_numbers_are_enough_without_a_matrix():
    accessions = Fingerprints.of_ids([f"GSM{36777 + i}" for i in range(30)])
    register = Fingerprints.of_ids([f"S{i:03}" for i in range(60)])

    assert accessions.seen(pd.DataFrame(index=["GSM36777", "GSM1"])).reasons == {"GSM36777": "id"}
    assert register.seen(pd.DataFrame(index=[f"S{i:03}" for i in range(57, 90)])).reasons.keys() == {
        "S057",
        "S058",
        "S059",
    }


@pytest.mark.parametrize(("numbers", "is_decided"), [([0, 1, 2, *range(60, 90)], True), ([5, 31, 44], False)])
def test_a_second_biopsy_is_found_unless_most_numbers_are_shared(numbers, is_decided):
    draw = population("plain", 200, 0)
    first, second = draw(60), draw(len(numbers), first=61)
    prints = Fingerprints.of(first, patients(first, (f"P{i:03}" for i in range(60))))
    seen = prints.seen(second, patients(second, (f"P{i:03}" for i in numbers)))

    first_three = tuple(second.index[:3])
    assert (tuple(seen.reasons), seen.undecided) == ((first_three, ()) if is_decided else ((), first_three))


def test_patients_numbered_alike_count_only_if_their_profiles_are_alike():
    draw = population("plain", 200, 0)
    first, strangers = draw(40), draw(40, first=41)
    prints, named = Fingerprints.of(first, patients(first, range(40))), patients(strangers, range(40))
    biopsies = 0.55 * first.set_axis(strangers.index) + 0.45 * strangers

    assert prints.seen(biopsies, named).reasons.keys() == set(strangers.index)
    seen = prints.seen(strangers, named)
    assert (seen.reasons, seen.undecided) == ({}, tuple(strangers.index))


def test_a_renamed_copy_gives_away_its_patients_other_samples():
    X = population("plain", 200, 0)(43)
    new = renamed(X.iloc[39:])
    seen = Fingerprints.of(X.iloc[:40]).seen(new, patients(new, ["a", "a", None, "b"]))

    assert seen.reasons == {"copy of 40": "profile", "copy of 41": "patient"}


@pytest.mark.parametrize("shape", [(1, 1), (3, 100), (30, 0), (30, 9), (30, 100)])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_blank_matrices_accuse_nobody(shape, value):
    blank = pd.DataFrame(np.full(shape, value)).add_prefix("g")
    real = population("plain", 100, 0)(30)

    for old, new in [(blank, blank), (blank, real), (real, blank), (real, real.iloc[:0])]:
        assert Fingerprints.of(old, panel=old.columns).seen(renamed(new)).reasons == {}


def test_fingerprints_survive_a_file_and_keep_no_trace_of_order_or_units():
    X = population("plain", 101, 0)(30)
    arrays, file = Fingerprints.of(X).arrays(), io.BytesIO()
    np.savez(file, **arrays)
    file.seek(0)

    with np.load(file) as stored:
        assert len(Fingerprints.from_arrays(stored).seen(renamed(X)).reasons) == 30
    np.testing.assert_equal(Fingerprints.of(4 * X.iloc[::-1, ::-1]).arrays(), arrays)


@pytest.mark.parametrize("name", ["salt", "genes", "levels", "heights"])
def test_damaged_fingerprints_are_refused(name):
    arrays = Fingerprints.of(population("plain", 20, 0)(10)).arrays()
    without = {key: array for key, array in arrays.items() if key != name}

    for damaged in (without, arrays | {name: arrays[name][:-1]}, arrays | {name: arrays[name].astype(float)}):
        with pytest.raises(InputError, match="fingerprints of its training samples are damaged"):
            Fingerprints.from_arrays(damaged)


def read(real_data, name):
    return pd.read_csv(real_data / "cohorts" / name / "expression.csv.gz", index_col=0)


@pytest.mark.slow
def test_the_wang_cohorts_are_caught_by_their_seven_common_genes(real_data):
    large, small = read(real_data, "wang_286x300"), read(real_data, "wang_121x966")
    seen = Fingerprints.of(large).seen(renamed(small))

    assert (seen.n_genes, len(seen.reasons)) == (7, 121)
    assert Fingerprints.of(small).seen(renamed(large)).reasons.keys() >= set(renamed(small).index)


@pytest.mark.slow
def test_real_strangers_are_not_accused(real_data):
    cohorts = {folder.name: read(real_data, folder.name) for folder in (real_data / "cohorts").iterdir()}
    breast = ["metabric", "breast_bild", "breast_sorlie"]
    for name in breast:
        prints = Fingerprints.of(cohorts[name])
        assert not any(prints.seen(cohorts[other]).reasons for other in breast if other != name)
    sheet = pd.read_csv(real_data / "cohorts/ovarian_pooled/samples.csv", index_col=0)
    listed = sheet["suspected_duplicate_group"][cohorts["ovarian_pooled"].index]
    twins = listed[1::2].index[listed[1::2].isin(listed[::2].dropna())]  # as its curators found them
    for name, X in cohorts.items():
        accused = Fingerprints.of(X.iloc[::2]).seen(X.iloc[1::2]).reasons
        # Khan's EWS-C6 is a near copy of EWS-C9, as the check for duplicates also finds (r = 0.99).
        assert accused.keys() <= {"EWS-T13", "TEST-21", "EWS-C6", *twins}, name


@pytest.mark.parametrize("most_cells", [6_000_000, 1])
def test_a_models_fingerprints_do_not_depend_on_the_models_beside_it(monkeypatch, most_cells):
    monkeypatch.setattr("cohortsplit.checks.fingerprints.record._MOST_CELLS", most_cells)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2000))).add_prefix("g")
    panels = [X.columns[:5], X.columns[1200:], []]

    for panel, together in zip(panels, Fingerprints.of_each(X, None, panels), strict=True):
        np.testing.assert_equal(together.arrays(), Fingerprints.of(X, panel=panel).arrays())
