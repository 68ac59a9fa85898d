"""Samples that are not independent: several of one patient, or copies of one specimen."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from cohortsplit.checks.danger import Case, Mend
from cohortsplit.checks.duplicates import Neighbours
from cohortsplit.data.cohort import Cohort, natural_key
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
_MOST_SPECIMENS = 4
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
                "A patient's samples stay on one side and in one fold, and count as one in every interval.",
                replace(cohort, group=column) if as_it_is else _grouped(cohort, _or_own(patients, ids)),
                naming(repeated, "Patients"),
            )
            return


def copied_specimens(case: Case) -> Iterator[Mend]:
    """Join the patients of samples whose profiles are nearly the same."""
    cohort, ids = case.cohort, case.cohort.samples.index.to_series().astype(str)
    if case.matrix is None or not case.matrix.near_duplicates:
        return
    patients = (ids if cohort.groups is None else _or_own(_filled(cohort.groups), ids)).set_axis(ids)
    pairs = [pair for pair in case.matrix.near_duplicates if patients[pair.first] != patients[pair.second]]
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
    yield Mend(
        "near_duplicates",
        f"Profiles are nearly the same in {counted(len(pairs), 'pair')} of samples"
        + (f", {n_differ:,} of them with different outcomes." if n_differ else "."),
        "Such copies stay on one side and in one fold, and count as one patient.",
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
        if columns[name].nunique() >= min(max(3, len(columns[name]) / 20), 5):
            yield f"'{name}'", name, columns[name]
    others = {name: values for name, values in columns.items() if name not in cohort.outcome_columns}
    for name, values in others.items():
        if _are_codes(values) and not is_clinical(name):
            yield f"'{name}'", name, values
    ids = {f"'{name}'": columns[name] for name in named} | {
        "the sample ids": cohort.samples.index.to_series()
    }
    ids |= {f"'{name}'": columns[name] for name in columns if _TITLE_COLUMN.fullmatch(words_of(name))}
    for title, values in ids.items():
        if values.is_unique:
            yield f"the beginnings of {title}", None, _stems(values.astype(str))
    for name, values in sorted(others.items(), key=lambda item: -item[1].nunique()):
        few = not is_clinical(name) and _are_small_groups(values)
        if few and case.matrix and _are_alike(cohort.samples[name], case.matrix.neighbours):
            yield f"'{name}', whose levels have like profiles", name, values


def _filled(column: pd.Series) -> pd.Series:
    return column[~is_blank(column)].astype(str).str.removesuffix(".0")


def _are_small_groups(values: pd.Series) -> bool:
    return not values.is_unique and values.nunique() >= max(10, len(values) / 10)


def _are_codes(values: pd.Series) -> bool:
    """Codes such as P017, with few samples to each, whatever the column is called."""
    distinct = values.unique()
    return len(distinct) >= max(10, len(values) / _MOST_SPECIMENS) and all(map(_ID.fullmatch, distinct))


def _are_alike(column: pd.Series, neighbours: Neighbours | None) -> bool:
    """Whether the samples of a level are each other's nearest neighbours."""
    if neighbours is None:
        return False
    codes = pd.factorize(column)[0]
    n_mates = np.where(codes < 0, 0, np.bincount(codes + 1)[codes + 1] - 1)
    among_nearest = np.arange(neighbours.rows.shape[1]) < n_mates[:, None]
    n_found = np.sum(among_nearest & (codes[neighbours.rows] == codes[:, None]))
    return bool(n_found >= max(10, _ALIKE * n_mates.sum()))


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
