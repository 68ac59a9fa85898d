"""What a study keeps of a model's training samples, so that it can tell when it meets them again."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.checks.fingerprints import copies, overlap, sketch
from cohortsplit.checks.fingerprints.namesakes import Hashes, are_known, find_namesakes, hashed
from cohortsplit.errors import InputError
from cohortsplit.parallel import map_on_started

_MOST_CELLS, _FEWEST_KEPT = 6_000_000, 500  # Two cells take a byte.
_BLOCK_CELLS = 100_000
_MOST_COMPARED = 1500
_ENOUGH_GENES = 50  # From here on a copy is sure to be found, so that finding none means something.
_SALT_BYTES = 16
_NOBODY = np.zeros(0, dtype=bool)

Reason = Literal["profile", "id", "patient", "overlap"]
Reach = Literal["full", "partial", "none"]


@dataclass(frozen=True)
class Seen:
    """The new samples that trained the model, and how far that could be checked.

    Attributes
    ----------
    reasons
        By sample id, in the order given. ``profile``: a copy of a training profile. ``id``: a training
        sample's id. ``patient``: another sample of a training patient. ``overlap``: the cohorts are shown
        to share specimens, but by too few genes to clear this one.
    undecided
        Samples that share an id or a patient id with the training set, which may or may not be chance.
    profiles
        ``full``: a copy would have been found. ``partial``: too few genes or training samples for that,
        so that some copies can be missed. ``none``: profiles could not be compared.
    n_genes
        The genes that the new matrix shares with the fingerprints.
    """

    reasons: dict[str, Reason]
    undecided: tuple[str, ...]
    profiles: Reach
    n_genes: int


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Salted hashes of a training set's ids, and a sketch of its profiles. Nothing links the two.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 100)))
    >>> copy = (X.iloc[[7]] + 2).round(2).set_axis(["renamed"])
    >>> Fingerprints.of(X).seen(copy).reasons
    {'renamed': 'profile'}
    """

    salt: NDArray[np.uint8]
    samples: Hashes
    patients: Hashes  # Empty if none were named.
    genes: Hashes
    levels: sketch.Levels  # Samples by genes, packed.
    heights: NDArray[np.float16]
    panel: Hashes
    panel_rows: Hashes

    @classmethod
    def of(cls, X: pd.DataFrame, patients: pd.Series | None = None, *, panel: Iterable[Any] = ()) -> Self:
        """Fingerprint ``X`` as it was read. ``panel`` names the model's genes, which are always kept.

        ``patients`` is indexed by sample id. An ``X`` with no columns gives fingerprints of ids alone.
        """
        return cls.of_each(X, patients, [panel])[0]

    @classmethod
    def of_each(
        cls, X: pd.DataFrame, patients: pd.Series | None, panels: Sequence[Iterable[Any]]
    ) -> list[Self]:
        """`of` for several models of one training set. Each gene is sketched once."""
        ids, names = _texts(X.index), pd.Index(_texts(X.columns))
        # One fixed order of all gene names, so that any subset of genes gets its share of those kept.
        order = np.argsort(hashed(b"", names), kind="stable")
        order = order[~names.duplicated(keep=False)[order]]
        room = max(_MOST_CELLS // max(len(X), 1), _FEWEST_KEPT)
        owns = [order[names.isin(_texts(panel))[order]] for panel in panels]
        kepts = [pd.unique(np.concatenate([own, order]))[: room + min(len(own), room // 4)] for own in owns]
        sketched = np.unique(np.concatenate(kepts))
        levels, heights = _sketch(X, sketched, sketch.pooled(_values(X, order[:room])))
        each = []
        for own, kept in zip(owns, kepts, strict=True):
            places = sketched.searchsorted(kept)
            shuffled = levels[:, places]
            if len(kept):
                shuffled = shuffled[np.lexsort(shuffled.T[:64])]
            # The salt is not secret. It only makes one model's hashes useless against another's.
            content = hashlib.blake2b(shuffled.tobytes(), digest_size=_SALT_BYTES)
            content.update(np.sort(hashed(b"", ids)).tobytes())
            salt = content.digest()
            each.append(
                cls(
                    salt=np.frombuffer(salt, np.uint8),
                    samples=np.unique(hashed(salt, ids)),
                    patients=np.unique(hashed(salt, filter(None, _patients_of(X.index, patients)))),
                    genes=hashed(salt, names[kept]),
                    levels=sketch.pack(shuffled),
                    heights=heights[places],
                    panel=hashed(salt, names[own]),
                    panel_rows=np.unique(hashed(salt, filter(None, _rounded_rows(_values(X, own))))),
                )
            )
        return each

    @classmethod
    def of_ids(cls, ids: Iterable[Any], patients: pd.Series | None = None) -> Self:
        """Fingerprints of a training set whose matrix is not at hand."""
        return cls.of(pd.DataFrame(index=list(ids)), patients)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The named arrays, for ``numpy.savez``."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The inverse of `arrays`. Arrays that are missing or do not fit together are refused."""
        layouts = {field.name: ("uint64", 1) for field in fields(cls)}
        layouts |= {"salt": ("uint8", 1), "levels": ("uint8", 2), "heights": ("float16", 2)}
        found = {name: np.asarray(arrays[name]) for name in layouts if name in arrays}
        if {name: (array.dtype.name, array.ndim) for name, array in found.items()} == layouts:
            n_genes, (n_samples, width) = len(found["genes"]), found["levels"].shape
            if (
                len(found["salt"]) == _SALT_BYTES
                and width == (n_genes + 1) // 2
                and 0 < len(found["samples"]) <= n_samples
                and len(np.unique(found["genes"])) == n_genes
                and found["heights"].shape == (n_genes, sketch.N_LEVELS)
                and np.isfinite(found["heights"]).all()
            ):
                return cls(**found)
        raise InputError(
            "The model's fingerprints of its training samples are damaged.\n"
            "Copy the model's folder again, or train the model again."
        )

    def seen(self, X: pd.DataFrame, patients: pd.Series | None = None) -> Seen:
        """Which samples of ``X`` trained the model. ``patients`` is indexed by sample id."""
        salt, ids, people = self.salt.tobytes(), _texts(X.index), _patients_of(X.index, patients)
        profiles = self._compare(X) if len(X) else _Profiles(_NOBODY, _NOBODY, False, "none", 0)
        by_id = find_namesakes(salt, self.samples, ids)
        # Where no patients are named, each sample's id stands for its patient.
        known = self.patients if len(self.patients) else self.samples
        named = people if any(people) else ids if len(self.patients) else people
        by_patient = find_namesakes(salt, known, named)

        # One id in one register is one specimen, so its profile must match. A second biopsy's need not.
        refuted = profiles.reach == "full" and not profiles.confirm(by_id.shared)
        unrelated = refuted and bool(by_id.doubtful.any())
        same_id = by_id.shared & (profiles.confirm(by_id.doubtful) | ~by_id.doubtful) & (not refuted)
        confirmed = profiles.confirm(by_patient.doubtful) or bool((same_id & by_id.doubtful).any())
        open_patient = by_patient.shared & by_patient.serial & unrelated | by_patient.doubtful
        open_patient |= by_patient.shared & refuted & by_id.shared & (np.array(named) == np.array(ids))
        same_patient = by_patient.shared & (confirmed | ~open_patient)
        theirs = {people[i] for i in np.flatnonzero(profiles.copied | same_id).tolist()} - {""}
        same_patient |= np.array([person in theirs for person in people], dtype=bool)

        causes = [profiles.copied, same_id, same_patient, np.full(len(ids), profiles.overlapping)]
        reasons: list[Any] = np.select(causes, ["profile", "id", "patient", "overlap"], "").tolist()
        settled = unrelated & by_id.serial, unrelated & by_patient.doubtful
        undecided = (by_id.shared & ~settled[0] | by_patient.shared & ~settled[1]) & ~np.any(causes, axis=0)
        return Seen(
            reasons={name: reason for name, reason in zip(ids, reasons, strict=True) if reason},
            undecided=tuple(ids[i] for i in np.flatnonzero(undecided)),
            profiles=profiles.reach,
            n_genes=profiles.n_genes,
        )

    def _compare(self, X: pd.DataFrame) -> "_Profiles":
        salt, names = self.salt.tobytes(), pd.Index(_texts(X.columns))
        single = np.flatnonzero(~names.duplicated())
        theirs = pd.Index(hashed(salt, names[single]))
        copied, likely, resembles = np.zeros((3, len(X)), dtype=bool)
        own = theirs.get_indexer(self.panel)
        if len(own) and own.min() >= 0:
            copied = are_known(salt, _rounded_rows(_values(X, single[own])), self.panel_rows)

        places, levels = theirs.get_indexer(self.genes), sketch.unpack(self.levels, len(self.genes))
        usable = np.flatnonzero((places >= 0) & (np.ptp(levels, axis=0) > 0))
        new = _values(X, single[places[usable]])
        present = np.flatnonzero(~np.isnan(new).all(axis=0))
        n_genes = len(present)
        # Genes that are mostly one value, such as zero, tell the least.
        varied = np.minimum(levels[:, usable[present]].std(axis=0), 2.5)
        chosen = present[np.argsort(-varied, kind="stable")[:_MOST_COMPARED]]
        levels, heights, new = levels[:, usable[chosen]], self.heights[usable[chosen]], new[:, chosen]

        reach: Reach = "partial" if len(self.panel_rows) and len(own) and own.min() >= 0 else "none"
        if n_genes >= copies.FEWEST_GENES and len(levels) >= copies.FEWEST_SAMPLES:
            likeness = copies.compare_profiles(levels, heights.astype(float), new)
            copied, likely, resembles = copied | likeness.copied, likeness.likely, likeness.resembles
            reach = (
                "full" if n_genes >= _ENOUGH_GENES and len(levels) >= 2 * copies.FEWEST_SAMPLES else "partial"
            )
        overlapping = False
        enough = min(len(levels), np.sum(~copied)) >= overlap.FEWEST_SAMPLES
        if enough and overlap.FEWEST_GENES <= n_genes < _ENOUGH_GENES:
            overlapping, reach = overlap.cohorts_overlap(levels, new[~copied]), "partial"
        if overlapping and np.any(likely & ~copied):  # These may be all the overlap that there is.
            copied = copied | likely
            overlapping = int(np.sum(~copied)) < overlap.FEWEST_SAMPLES or overlap.cohorts_overlap(
                levels, new[~copied]
            )
        return _Profiles(copied, resembles | copied, bool(overlapping), reach, n_genes)


@dataclass(frozen=True, eq=False)
class _Profiles:
    copied: Flags
    resembles: Flags
    overlapping: bool
    reach: Reach
    n_genes: int

    def confirm(self, namesakes: Flags) -> bool:
        """Whether the profiles bear out that these shared ids are no accident."""
        if not namesakes.any():
            return False
        alike = self.resembles if namesakes.sum() >= 5 else self.copied
        return self.overlapping or bool(alike[namesakes].mean() >= 0.5)


def _texts(names: Iterable[Any]) -> list[str]:
    """Names as text. A gap is empty, and 7.0 is 7, as a column with gaps reads it."""
    return [
        ""
        if pd.isna(name)
        else str(int(name) if isinstance(name, float) and name.is_integer() else name).strip()
        for name in names
    ]


def _patients_of(ids: pd.Index, patients: pd.Series | None) -> Sequence[str]:
    if patients is None:
        return [""] * len(ids)
    by_id = dict(zip(_texts(patients.index), _texts(patients), strict=True))
    return [by_id.get(name, "") for name in _texts(ids)]


def _values(X: pd.DataFrame, columns: Ints) -> Floats:
    values = X.iloc[:, columns].to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _sketch(X: pd.DataFrame, columns: Ints, pool: Floats) -> tuple[sketch.Levels, NDArray[np.float16]]:
    """The levels and heights of these genes, a block at a time, which stays in the processor's cache."""

    def of_block(block: Ints) -> tuple[sketch.Levels, NDArray[np.float16]]:
        levels = sketch.to_levels(values := _values(X, block))
        return levels, sketch.level_heights(values, levels, pool)

    blocks = np.array_split(columns, len(X) * len(columns) // _BLOCK_CELLS + 1)
    levels, heights = zip(*map_on_started(of_block, blocks, threads=True), strict=True)
    return np.hstack(levels), np.vstack(heights)


def _rounded_rows(values: Floats) -> list[str]:
    """Each row to two decimals, less its least value. Empty where a stranger could have the same."""
    cents = np.rint(100 * values)
    cents -= np.fmin.reduce(cents, axis=1, keepdims=True, initial=np.inf)
    rows = np.nan_to_num(cents, nan=-1)
    return [hashlib.sha256(row.tobytes()).hexdigest() if len(np.unique(row)) >= 8 else "" for row in rows]
