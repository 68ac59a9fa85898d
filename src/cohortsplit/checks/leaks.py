"""Columns of the matrix that are no genes, and that give the outcome away."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from cohortsplit.arrays import Floats
from cohortsplit.checks.danger import Case, Mend
from cohortsplit.checks.duplicates import FEWEST_GENES
from cohortsplit.checks.survey import LARGEST_LOG, SCALE_SAMPLES
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import Notice, counted, name_some
from cohortsplit.outcomes.column_names import is_follow_up, names_no_gene
from cohortsplit.splitting.columns import as_numbers

# The share of a feature's variance that the classes explain. A marker as clean as XIST stays below the
# first. The second is for a feature of a few codes, and allows one sample in twenty to disagree.
DETERMINED, NEARLY_DETERMINED = 0.999, 0.8
SAME_ORDER = 0.95
MOST_CODES, FEWEST_SAMPLES = 10, 12
_BLOCK_CELLS = 2_000_000


def clinical_features(case: Case) -> Iterator[Mend]:
    """Set aside what is named like an endpoint or a column of the sheet. The sheet gains those it lacks."""
    cohort = case.cohort
    X, sheet = cohort.X, {_key(name): name for name in cohort.samples.columns}
    off_scale = set(_off_scale(X) if case.stated.transform in ("none", "rank") else ())
    names = [
        name
        for name in X.columns
        if name in off_scale
        or names_no_gene(name)
        or (_key(name) in sheet and _is_the_column(X[name], cohort, sheet[_key(name)]))
    ]
    if not names or len(names) == X.shape[1]:
        return
    new = X[[name for name in names if _key(name) not in sheet]]
    yield Mend(
        "clinical_in_matrix",
        f"The matrix holds {counted(len(names), 'column')} named or scaled like a clinical variable, "
        f"which a model would use as a gene: {name_some(map(repr, names), 20)}.",
        "No model is given such a column.",
        replace(cohort, X=X.drop(columns=names), samples=pd.concat([cohort.samples, new], axis=1)),
    )


def _off_scale(X: pd.DataFrame) -> pd.Index:
    """A few features that, in many samples, lie far above all the logarithms beside them."""
    some = np.abs(X.iloc[:: -(-len(X) // SCALE_SAMPLES)].to_numpy(np.float64))
    if X.shape[1] < FEWEST_GENES or np.isnan(highest := np.fmax.reduce(some)).all():
        return X.columns[:0]
    usual = float(np.quantile(np.nan_to_num(highest), 0.9, method="lower"))
    far = np.mean(some > max(LARGEST_LOG, 3 * usual), axis=0) >= 0.25
    # Raw values thin out towards their top, and logarithms end there.
    is_apart = not np.any(~far & (highest > max(LARGEST_LOG, 2 * usual)))
    return X.columns[far & (usual <= LARGEST_LOG and is_apart and far.sum() <= MOST_CODES)]


def _key(name: object) -> str:
    text = str(name).casefold()
    return text if text.isalnum() else "".join(filter(str.isalnum, text))


def _is_the_column(feature: pd.Series, cohort: Cohort, column: str) -> bool:
    """A gene may share its symbol with a column, as PGR does with its staining, but not its values."""
    if not str(feature.name).isupper() or feature.nunique() <= MOST_CODES:
        return True
    return (
        abs(feature.rank().corr(pd.Series(as_numbers(cohort.samples[column]), feature.index).rank()))
        >= SAME_ORDER
    )


def outcome_among_features(case: Case) -> Iterator[Notice]:
    """Stop for a feature that is the outcome or its time, whatever it is called."""
    if names := outcome_in_disguise(case.cohort.X, case.cohort):
        yield Notice(
            "outcome_in_matrix",
            f"The matrix's {name_some(map(repr, names))} simply repeats '{case.cohort.outcome}' or its "
            "follow-up, so a model would read the answer from it. Remove it from the matrix.",
            "stop",
        )


def outcome_in_disguise(table: pd.DataFrame, cohort: Cohort) -> list[str]:
    """Those of these numeric columns that repeat the cohort's outcome, or one of its follow-up times."""
    if cohort.labels is None or len(table) < FEWEST_SAMPLES:
        return []
    levels = [pd.factorize(one)[0] for one in (cohort.labels, cohort.samples[cohort.outcome])]
    classes = [codes for codes in levels if 0 < codes.max() < len(codes) / 4]
    times = [
        as_numbers(column)
        for name, column in cohort.samples.items()
        if name not in table and (name in cohort.outcome_columns or is_follow_up(name, cohort.outcome))
    ]
    times = [time for time in times if len(np.unique(time[np.isfinite(time)])) >= FEWEST_SAMPLES]
    values, found = table.to_numpy(np.float64), np.zeros(table.shape[1], bool)
    for start in range(0, len(found), width := max(1, _BLOCK_CELLS // len(values))):
        block = _Block(values[:, start : start + width])
        for codes in {codes.tobytes(): codes for codes in classes}.values():
            found[start + np.array(block.repeating_classes(codes, len(found)), int)] = True
        for time in times:
            found[start + np.array(block.repeating_order(time), int)] = True
    return list(table.columns[found])


class _Block:
    """Some features, scaled to unit length around their means. A gap counts as the mean."""

    def __init__(self, values: Floats) -> None:
        self.values, self.seen = values, np.isfinite(values)
        scaled = np.where(self.seen, values, 0)
        scaled -= self.seen * (scaled.sum(axis=0) / np.maximum(self.seen.sum(axis=0), 1))
        lengths = np.sqrt(np.einsum("ij,ij->j", scaled, scaled))
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        self.scaled = scaled / np.where(varies & (lengths > 0), lengths, np.inf)

    def repeating_classes(self, codes: np.ndarray, n_features: int) -> list[int]:
        members = (codes == np.arange(codes.max() + 1)[:, None]).astype(float)
        explained = np.sum((members @ self.scaled) ** 2 / np.maximum(members @ self.seen, 1), axis=0)
        found = []
        for j in np.flatnonzero(explained >= NEARLY_DETERMINED):
            values = self.values[self.seen[:, j], j]
            # Among thousands of features with few values, some match a small cohort's classes by chance.
            chance = n_features * special.chdtrc(codes.max(), len(values) * explained[j])
            is_coded = len(np.unique(values)) <= len(members)
            if len(values) >= FEWEST_SAMPLES and (chance < 0.05 if is_coded else explained[j] >= DETERMINED):
                found.append(int(j))
        return found

    def repeating_order(self, time: Floats) -> list[int]:
        """Ranks are taken only of the features that a plain correlation puts first."""
        ranks = pd.Series(time).rank()
        closest = np.argsort(-np.abs((ranks - ranks.mean()).fillna(0).to_numpy() @ self.scaled))[:10]
        candidates = pd.DataFrame(self.values[:, closest], columns=closest).assign(time=time)
        order = candidates.corr("spearman", min_periods=FEWEST_SAMPLES)["time"].drop("time")
        # Among few samples, some feature comes near to any order by chance.
        is_enough = self.seen[np.isfinite(time)][:, closest].sum(axis=0) >= 2 * FEWEST_SAMPLES
        return list(order.index[order.abs() >= np.where(is_enough, SAME_ORDER, DETERMINED)])
