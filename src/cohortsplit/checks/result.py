"""Run every check on a cohort."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from cohortsplit.checks.audit import Audit, audit
from cohortsplit.checks.batches import close_columns
from cohortsplit.checks.columns import ColumnSummary, summarise_column
from cohortsplit.checks.danger import Case, Stated
from cohortsplit.checks.duplicates import NearDuplicate
from cohortsplit.checks.outliers import outlier_warning
from cohortsplit.checks.patients import missing_patients
from cohortsplit.checks.values import constant_genes, gaps, transform_warning
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.class_sizes import class_counts, class_warnings
from cohortsplit.results import Part, Shown, in_brief, plain_fields
from cohortsplit.splitting.cautions import covariate_warnings
from cohortsplit.splitting.columns import read_covariates

if TYPE_CHECKING:
    from cohortsplit.preprocess.transformer import ExpressionTransformer


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult(Shown):
    """What a cohort holds, and what may mislead a study of it.

    Attributes
    ----------
    n_samples, n_features : int
    classes : mapping of str to int
        Each class's number of samples. Empty without an outcome.
    warnings, notes : tuple of Notice
        Each has a ``code`` and a ``message``. Those from reading the files are included. A warning's
        ``answer`` says what a study does about it: "mend", "stop", or None if it only warns.
    excluded : mapping of str to str
        The reason for each row of the sheet that was left out, by id.
    columns : tuple
        Each column's ``name``, ``kind`` and ``n_missing``, with its commonest ``levels`` and ``n_levels``
        if categorical, or its ``low`` and ``high`` if continuous.
    near_duplicates : tuple
        Pairs of sample ids, ``first`` and ``second``, with the ``correlation`` of their centred profiles.
    facts : mapping of str to float
        For survival, ``n_events`` and ``median_follow_up``, by the reverse Kaplan-Meier curve.
    """

    n_samples: int
    n_features: int
    classes: Mapping[str, int]
    warnings: tuple[Notice, ...]
    notes: tuple[Notice, ...]
    excluded: Mapping[str, str]
    columns: tuple[ColumnSummary, ...]
    near_duplicates: tuple[NearDuplicate, ...]
    facts: Mapping[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The fields of ``check.json``."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """The warnings, one to a row."""
        return pd.DataFrame([(w.code, w.message) for w in self.warnings], columns=["code", "message"])

    def _parts(self) -> list[Part]:
        return [repr(self).partition("\n")[0], *in_brief(self.warnings)]

    def __repr__(self) -> str:
        size = f"{counted(self.n_samples, 'sample')} x {counted(self.n_features, 'feature')}"
        classes = name_some(f"{count:,} {level}" for level, count in self.classes.items())
        head = ", ".join(filter(None, [size, classes, counted(len(self.warnings), "warning")]))
        return "\n".join([f"CheckResult({head})", *(f"  {w.code}: {w.message}" for w in self.warnings)])


def check_cohort(
    cohort: Cohort, *, transformer: "ExpressionTransformer | None" = None, balance: Iterable[str] = ()
) -> CheckResult:
    """Describe a cohort, and list what a study would mend, stop at or warn of. Nothing is changed.

    Parameters
    ----------
    cohort : Cohort
        From `read_cohort`. It needs neither an outcome nor a matrix.
    transformer : ExpressionTransformer, optional
        The transforms that the study will apply, to be checked against the values. It is not fitted.
    balance : sequence of str
        The covariates that the split will balance, to be checked for stray text and ids.

    Returns
    -------
    CheckResult

    Examples
    --------
    >>> import pandas as pd
    >>> from cohortsplit import Cohort
    >>> sheet = pd.DataFrame({"relapse": ["no", "yes"] * 20, "site": ["Oslo", "Lund"] * 20})
    >>> result = check_cohort(Cohort(sheet[[]], sheet, outcome="relapse"))
    >>> result.classes, [(warning.code, warning.answer) for warning in result.warnings]
    ({'no': 20, 'yes': 20}, [('outcome_is_batch', 'stop')])
    """
    balance = [balance] if isinstance(balance, str) else list(balance)
    if absent := [name for name in balance if name not in cohort.samples.columns]:
        raise InputError(
            f"The sheet has no column {name_some(map(repr, absent))} to balance.\n"
            f"Choose from {name_some(cohort.samples.columns, 20)}."
        )
    stated = Stated()
    if transformer is not None:
        stated = Stated(transformer.method, transformer.floor, transformer.median_center, transformer.impute)
    return describe(case := Case(cohort, stated), audit(case), balance)


def describe(as_read: Case, audited: Audit, balance: Iterable[str]) -> CheckResult:
    """The dangers, and then whatever only needs care."""
    cohort, stated = audited.cohort, as_read.stated
    of_outcome = (cohort.kind.check if cohort.kind else class_warnings)(cohort)
    covariates = read_covariates(cohort.samples, balance, list(stated.categorical), [])
    warnings = [*missing_patients(cohort), *(notice for notice in of_outcome if not notice.answer)]
    warnings += covariate_warnings(covariates)
    notes = [*cohort.notes, *close_columns(cohort)]
    if matrix := replace(as_read, cohort=cohort).matrix:
        warnings += [*transform_warning(matrix, stated), *outlier_warning(matrix, cohort.samples, stated)]
        (notes if stated.impute else warnings).extend(gaps(matrix, stated))
        notes += constant_genes(matrix)
    return CheckResult(
        n_samples=len(cohort.samples),
        n_features=cohort.X.shape[1],
        classes=class_counts(cohort),
        warnings=(*audited.dangers, *warnings, *cohort.warnings),
        notes=tuple(notes),
        excluded=dict(cohort.excluded),
        columns=tuple(summarise_column(column) for _, column in as_read.cohort.samples.items()),
        near_duplicates=tuple(matrix.near_duplicates if matrix else ()),
        facts=cohort.kind.facts(cohort.y) if cohort.kind else {},
    )
