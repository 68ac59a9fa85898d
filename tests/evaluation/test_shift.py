import numpy as np
import pytest

from cohortsplit.checks.shift import GeneSummary, measure_shift
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError
from cohortsplit.preprocess.align import AlignGenes, means_and_sds
from cohortsplit.study.models.scale import TrainingScale


def cohort(rng, n, share=0.4, n_genes=20):
    """A panel whose genes correlate, and all differ by 2 sds between the classes."""
    y = rng.random((n, 1)) < share
    return (
        8
        + 2 * y * np.resize([1, 1, -1], n_genes)
        + 0.7 * rng.normal(size=(n, 1))
        + 0.7 * rng.normal(size=(n, n_genes))
    )


def test_a_shift_a_change_of_scale_and_a_batch_effect_are_found_and_sized():
    rng = np.random.default_rng(0)
    training, new = GeneSummary.of(cohort(rng, 150)), cohort(rng, 100)
    higher, wider = measure_shift(training, new + 2), measure_shift(training, 3 * new - 2 * training.mean)
    batch = measure_shift(training, new + np.resize([2, -2], 20))

    assert (higher.moved, higher.rescaled, wider.moved, wider.rescaled) == (True, False, False, True)
    assert higher.level == pytest.approx(2 / np.median(training.sd), abs=0.25)
    assert wider.scale == pytest.approx(3, rel=0.15)
    assert batch.shifted and abs(batch.level) < 0.5


@pytest.mark.parametrize(("n", "share"), [(5, 0.4), (20, 0.4), (100, 0.4), (100, 0.1), (100, 0.75)])
def test_a_test_set_or_another_class_mix_raises_few_alarms(n, share):
    rng = np.random.default_rng(0)
    alarms = [
        measure_shift(GeneSummary.of(cohort(rng, 60)), cohort(rng, n, share)).shifted for _ in range(200)
    ]

    assert np.mean(alarms) <= 0.02


def test_too_little_to_compare_is_undefined():
    values = cohort(np.random.default_rng(0), 30)

    for training, new in [(values, values[:1] + 9), (values, values[:0]), (0 * values + 0.1, values)]:
        shift = measure_shift(GeneSummary.of(training), new)
        assert np.isnan(shift.p_value) and not shift.shifted


def test_alignment_restores_each_gene_and_spares_constant_ones_and_gaps():
    old = cohort(np.random.default_rng(0), 30)
    old[:, 0], old[3, 2] = 0.1, np.nan
    new = old * np.arange(1, 21) - 5
    new[:, 0], new[:, 1] = np.arange(30), 0.7
    aligned = AlignGenes(*means_and_sds(old)).transform(Expression(new), None)

    np.testing.assert_allclose(aligned[:, 2:], old[:, 2:])
    np.testing.assert_allclose(aligned[:, :2], np.tile(old[:, :2].mean(axis=0), (30, 1)))


def test_a_small_batch_cannot_be_aligned():
    values = cohort(np.random.default_rng(0), 30)

    with pytest.raises(InputError) as refusal:
        AlignGenes(*means_and_sds(values)).transform(Expression(values[:15]), None)
    assert str(refusal.value) == (
        "--align genes takes each gene's mean and sd from the new batch, which has only 15 samples.\n"
        "Give at least 20, or use --align none."
    )


def test_of_very_many_genes_a_spaced_part_finds_a_shift_and_the_panel_is_read_whole(monkeypatch):
    monkeypatch.setattr("cohortsplit.checks.shift._MOST_GENES", 100)
    monkeypatch.setattr("cohortsplit.arrays._BLOCK_CELLS", 5000)
    old, new = np.random.default_rng(0).normal(8, 1, size=(2, 60, 950))
    scale, panel = TrainingScale.measure(old, np.arange(60) % 2), np.arange(1, 9)
    assert not scale.genes.spaced()[panel].any()
    np.testing.assert_allclose(scale.genes.sd, old.std(axis=0), rtol=1e-6)
    assert not scale.mismatch(new, panel).shifted
    assert scale.mismatch(new + 0.7, panel).shifted
    assert scale.mismatch(new + 2 * np.isin(np.arange(950), panel), panel).shifted
