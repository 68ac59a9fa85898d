"""Samples that are not independent: several of one patient, or copies of one specimen."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from cohortsplit.checks.danger import Case, Mend
from cohortsplit.checks.duplicates import copies_in_cohorts
from cohortsplit.data.cohort import COHORT, Cohort, natural_key
from cohortsplit.errors import Notice, counted, naming
from cohortsplit.outcomes.column_names import is_clinical, words_of
from cohortsplit.splitting.columns import is_blank

INFERRED = "patient (inferred)"
_PERSON = r"(patient|pat|pt|subject|subj|individual|donor|participant|person|case|animal|mouse|family|pair)"
_NUMBER = r"(id|identifier|no|nr|num|number|code|barcode|name)"
_PATIENT_COLUMN = re.compile(rf"(.* )?({_PERSON} ?{_NUMBER}|pid|mrn|usubjid)( ch)?|{_PERSON}( ch)?|id")
_ID = re.compile(r"[^\W\d_]+[-_. ]?\d[\d_.-]*")
_SPECIMEN = re.compile(r"(TCGA[-.]\w\w[-.]\w{4})[-.]\d\d.*|(.*\d)[-_. ]?[A-Za-z]{1,12}")
_TITLE_COLUMN = re.compile(r"(sample )?title|(sample|specimen) ?(name|label|code|id)")
_LAST_PART = re.compile(r"(?!TCGA)(.*\d.*?)[-_./:,; ]+[^-_./:,; ]+")
_PARTS = (r"^(\D*\d+\D+\d+)", r"^(\D*\d+)", r"^[^\W\d_]+[-_. ](.*\d.*)$")  # A01-7_R2, P01V1 and pre_P01
FEWEST_PATIENTS = 5  # With fewer levels, a column such as `family` or `case` holds something else.
_MOST_SPECIMENS, _ENOUGH_PAIRS = 4, 15
_ALIKE = 0.6  # the share of a level's samples that are each other's nearest neighbours


def repeated_patients(case: Case) -> Iterator[Mend]:
    """Unless --group already keeps some samples together, find the patients in a column or in the ids."""
    cohort = case.cohort
    if cohort.groups is not None and not _filled(cohort.groups).is_unique:
        return
    for source, column, patients in _candidates(case):
        if len(repeated := sorted(patients[patients.duplicated()].unique(), key=natural_key)):
            ids = cohort.samples.index.to_series()
            as_it_is = column is not None and len(patients) == len(ids)
            yield Mend(
                "repeated_patients",
                f"By {source}, there are several samples of {counted(len(repeated), 'patient')}.",
                "They count as one in every interval, and no figure has a patient in both training and "
                "testing.",
                replace(cohort, group=column) if as_it_is else _grouped(cohort, _or_own(patients, ids)),
                naming(repeated, "Patients"),
            )
            return


def copied_specimens(case: Case) -> Iterator[Mend]:
    """Join the patients of samples whose profiles are nearly the same."""
    cohort, ids = case.cohort, case.cohort.samples.index.to_series().astype(str)
    if case.matrix is None:
        return
    copies = case.matrix.near_duplicates
    if cohort.cohorts:
        copies = copies_in_cohorts(case.matrix.panel, cohort.samples[COHORT], copies)
    patients = (ids if cohort.groups is None else _or_own(_filled(cohort.groups), ids)).set_axis(ids)
    pairs = [pair for pair in copies if patients[pair.first] != patients[pair.second]]
    if not pairs:
        return
    codes, names = pd.factorize(patients)
    ends = [
        codes[patients.index.get_indexer(side)]
        for side in zip(*((p.first, p.second) for p in pairs), strict=True)
    ]
    links = scipy.sparse.coo_array((np.ones(len(pairs)), tuple(ends)), shape=(len(names), len(names)))
    joined = scipy.sparse.csgraph.connected_components(links, directed=False)[1][codes]
    labels = {} if cohort.labels is None else cohort.labels.rename(str).to_dict()
    n_differ = sum(labels.get(pair.first) != labels.get(pair.second) for pair in pairs)
    which = "with" if n_differ == len(pairs) else f"{n_differ:,} of them with"
    yield Mend(
        "near_duplicates",
        f"Profiles are nearly the same in {counted(len(pairs), 'pair')} of samples"
        + (f", {which} different outcomes." if n_differ else "."),
        "Such copies count as one patient, and no figure has one in training and another in testing.",
        _grouped(cohort, patients.groupby(joined).transform("first").set_axis(cohort.samples.index)),
        naming((f"{pair.first} and {pair.second} (r = {pair.correlation:.2f})" for pair in pairs), "Pairs"),
    )


def missing_patients(cohort: Cohort) -> Iterator[Notice]:
    if cohort.groups is not None and len(unknown := cohort.groups.index[is_blank(cohort.groups)]):
        yield Notice(
            "missing_patients",
            f"'{cohort.group}' (--group) is empty for {counted(len(unknown), 'sample')}. A split needs every "
            f"sample's patient. Fill them in, or remove those samples.{naming(unknown)}",
        )


def names_patients(column: object) -> bool:
    return column == INFERRED or bool(_PATIENT_COLUMN.fullmatch(words_of(column)))


def known_patients(cohort: Cohort) -> pd.Series | None:
    """Each sample's patient, even where none repeats: another cohort may hold their next biopsy."""
    if cohort.groups is not None:
        return cohort.groups
    columns = (_filled(values) for name, values in cohort.samples.items() if names_patients(name))
    return next((one.reindex(cohort.samples.index) for one in columns if len(one) and one.is_unique), None)


def _grouped(cohort: Cohort, patients: pd.Series) -> Cohort:
    return replace(cohort.with_column(INFERRED, patients), group=INFERRED)


def _or_own(patients: pd.Series, ids: pd.Series) -> pd.Series:
    """A sample of no known patient is one of its own."""
    own = ids.astype(str)
    return patients.reindex(ids.index).fillna(own.mask(own.isin(patients), "sample " + own))


def _candidates(case: Case) -> Iterator[tuple[str, str | None, pd.Series]]:
    """What may name the patients, the surest first: its title, its column if it is one, and its values."""
    cohort = case.cohort
    columns = {name: _filled(values) for name, values in cohort.samples.items() if name != cohort.outcome}
    named = [name for name in columns if names_patients(name)]
    for name in named:
        if columns[name].nunique() >= min(max(3, len(columns[name]) / 20), FEWEST_PATIENTS):
            yield f"'{name}'", name, columns[name]
    others = {name: values for name, values in columns.items() if name not in cohort.outcome_columns}
    for name, values in others.items():
        if _are_codes(values) and not is_clinical(name) and _evidence(case, values) >= 0:
            yield f"'{name}'", name, values
    ids = {f"'{name}'": columns[name] for name in named} | {
        "the sample ids": cohort.samples.index.to_series()
    }
    ids |= {f"'{name}'": columns[name] for name in columns if _TITLE_COLUMN.fullmatch(words_of(name))}
    for title, values in ids.items():
        if values.is_unique and _evidence(case, stems := _stems(values.astype(str))) >= 0:
            yield f"the beginnings of {title}", None, stems
    for title, values in ids.items():
        for part in _PARTS if values.is_unique else ():
            parts = values.astype(str).str.extract(part, expand=False).dropna()
            if _are_small_groups(parts) and _evidence(case, parts) > 0:
                yield f"a part of {title}", None, parts
    for name, values in sorted(others.items(), key=lambda item: -item[1].nunique()):
        few = not is_clinical(name) and _are_small_groups(values)
        if few and _mates_found(case, values)[0] >= max(10, _ALIKE * _n_mates(values).sum()):
            yield f"'{name}', whose levels have like profiles", name, values


def _filled(column: pd.Series) -> pd.Series:
    return column[~is_blank(column)].astype(str).str.removesuffix(".0")


def _are_small_groups(values: pd.Series) -> bool:
    return not values.is_unique and values.nunique() >= max(10, len(values) / 10)


def _are_codes(values: pd.Series) -> bool:
    """Codes such as P017, with few samples to each, whatever the column is called."""
    distinct = values.unique()
    return len(distinct) >= max(10, len(values) / _MOST_SPECIMENS) and all(map(_ID.fullmatch, distinct))


def _evidence(case: Case, groups: pd.Series) -> int:
    """1 if these groups act like patients, -1 if they act like strangers, and 0 if that cannot be told.

    A patient's samples have like profiles, or all share an outcome, or in a paired design never do.
    """
    labels, n_pairs = case.cohort.labels, _n_mates(groups).sum() / 2
    found, expected = _mates_found(case, groups)
    if found >= max(10, 4 * expected):
        return 1
    if labels is None or n_pairs < _ENOUGH_PAIRS:
        return 0
    labels = labels.loc[groups.index].astype(str)
    agree, chance = _n_mates(groups + "/" + labels).sum() / 2 / n_pairs, _n_mates(labels).mean() / len(labels)
    return 1 if agree > (3 + chance) / 4 else -1 if agree > chance / 2 else 0


def _n_mates(groups: pd.Series) -> pd.Series:
    return groups.groupby(groups).transform("size") - 1


def _mates_found(case: Case, groups: pd.Series) -> tuple[int, float]:
    """How many mates of the samples are among as many nearest neighbours, and how many by chance."""
    if groups.is_unique or case.matrix is None or (neighbours := case.matrix.neighbours) is None:
        return 0, 0.0
    ids = case.cohort.samples.index
    codes, n_mates = (
        pd.factorize(groups.reindex(ids))[0],
        _n_mates(groups).reindex(ids, fill_value=0).to_numpy(),
    )
    among_nearest = np.arange(neighbours.rows.shape[1]) < n_mates[:, None]
    found = np.sum(among_nearest & (codes[neighbours.rows] == codes[:, None]))
    return int(found), float(among_nearest.sum(axis=1) @ n_mates / len(ids))


def _stems(ids: pd.Series) -> pd.Series:
    """The ids without a specimen's suffix. Few and large groups are sites or plates, and no patients."""
    for pattern, least in ((_SPECIMEN, 0.0), (_LAST_PART, 0.5)):
        matches = [pattern.fullmatch(name) if len(name) < 200 else None for name in ids]
        stems = pd.Series(list(_found(matches, ids)), ids.index, object)
        sizes = stems.value_counts()
        small = sizes.max() <= _MOST_SPECIMENS or (pattern is _SPECIMEN and sizes.mean() <= _MOST_SPECIMENS)
        enough = pattern is _SPECIMEN or len(sizes) >= max(3, len(ids) / _MOST_SPECIMENS)
        if len(sizes) < len(ids) and small and enough and sum(map(bool, matches)) > least * len(ids):
            return stems
    return ids


def _found(matches: Iterable[re.Match[str] | None], ids: pd.Series) -> Iterator[str]:
    for match, name in zip(matches, ids, strict=True):
        yield next(filter(None, match.groups())) if match else name
