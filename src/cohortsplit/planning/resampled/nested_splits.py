"""Random stratified splits at every training size at once, with patients kept whole."""

from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Ints
from cohortsplit.outcomes.truth import Truth

_MIXED = 2
# Every test set holds a patient of each stratum, so a smaller one than this would crowd the small sets.
_LEAST_MIXED_SHARE = 0.1


def n_rare(truth: Truth) -> int:
    """The patients of the rarest stratum that both sides need."""
    strata = truth.target.stratification
    return int(np.take(strata.patient_counts(truth.patients), strata.needed).min())


@dataclass(frozen=True, eq=False)
class Patients:
    """Each sample's patient, each patient's number of samples, and the patients of each stratum.

    A patient goes with the rarest class that they have. If there are two classes and many patients have
    both, those are a stratum of their own. The smallest stratum is first.
    """

    of_sample: Ints
    n_samples: Ints
    strata: dict[int, Ints]

    @classmethod
    def of(cls, y: Ints, groups: Ints | None) -> "Patients":
        of_sample = np.arange(len(y)) if groups is None else groups
        n_samples = np.bincount(of_sample)
        has = np.zeros((len(n_samples), y.max() + 1), dtype=bool)
        has[of_sample, y] = True
        kind = np.where(has, has.sum(axis=0), len(y) + 1).argmin(axis=1)
        if has.shape[1] == 2 and has.all(axis=1).mean() >= _LEAST_MIXED_SHARE:
            kind[has.all(axis=1)] = _MIXED
        kinds, counts = np.unique(kind, return_counts=True)
        strata = {int(k): np.flatnonzero(kind == k) for k in kinds[np.argsort(counts, kind="stable")]}
        return cls(of_sample, n_samples, strata)


class NestedSplit:
    """One random ordering of each stratum. Its first patients train, so each training set holds the last.

    ``train`` has shape (n_sizes, n_samples). Both sides have both classes if each class has two patients.
    The smallest training set is that of ``start``, if one is given.
    """

    def __init__(
        self, patients: Patients, sizes: Ints, rng: np.random.Generator, start: "NestedSplit | None" = None
    ) -> None:
        self._patients = patients
        self._orderings: list[tuple[Ints, Ints]] = []
        train = np.empty((len(sizes), len(patients.n_samples)), dtype=bool)
        owed = np.zeros(len(sizes))
        self._coin: bool = start._coin if start else rng.random() < 0.5
        for kind, members in patients.strata.items():
            order = rng.permutation(members)
            if start:
                theirs, counts = start._orderings[len(self._orderings)]
                order = np.concatenate((theirs[: counts[0]], rng.permutation(theirs[counts[0] :])))
            held = np.concatenate(([0], patients.n_samples[order].cumsum()))
            owed += sizes * (held[-1] / len(patients.of_sample))
            if len(order) == 1:
                # A lone patient of both classes sits opposite the lone patient of either class.
                taken = np.full(len(sizes), int(self._coin == (kind == _MIXED)))
            else:
                nearest = ((held[1:] + held[:-1]) / 2).searchsorted(owed)
                taken = np.minimum(np.maximum(nearest, 1 + (len(order) > 3)), len(order) - 1)
                taken[0] = counts[0] if start else taken[0]
                taken = np.maximum.accumulate(taken)
            owed -= held[taken]
            train[:, order] = np.arange(len(order)) < taken[:, None]
            self._orderings.append((order, taken))
        self.train = train[:, patients.of_sample]

    def resample(self, rng: np.random.Generator) -> Ints:
        """Copies of each sample, shaped like ``train``, in a bootstrap of patients by stratum and side."""
        n_sizes, n_patients = len(self.train), len(self._patients.n_samples)
        drawn = []
        for order, taken in self._orderings:
            edge = taken[:, None]
            trains, uniform = np.arange(len(order)) < edge, rng.random((n_sizes, len(order)))
            place = np.where(trains, uniform * edge, uniform * (len(order) - edge)).astype(np.intp)
            drawn.append(order[place + edge * ~trains])
        cells = np.hstack(drawn) + n_patients * np.arange(n_sizes)[:, None]
        copies = np.bincount(cells.ravel(), minlength=n_sizes * n_patients).reshape(n_sizes, n_patients)
        return copies[:, self._patients.of_sample]
