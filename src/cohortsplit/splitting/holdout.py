"""Split a sample sheet into a training set and a test set."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.outcomes.target import Target
from cohortsplit.parallel import Seed, child_seeds
from cohortsplit.splitting import cautions
from cohortsplit.splitting.columns import Covariate, Factor, Ints, Measure, factor_of, read_covariates
from cohortsplit.splitting.drawing import cross_strata, draw_split
from cohortsplit.splitting.held_out_levels import hold_out_levels
from cohortsplit.splitting.imbalance import Sides
from cohortsplit.splitting.margins import build_margins
from cohortsplit.splitting.quotas import Size, class_limits, read_share
from cohortsplit.splitting.result import Split
from cohortsplit.splitting.sheet import Sheet, as_list, draw_classes, read_sheet, require_columns
from cohortsplit.splitting.split_outcome import ByClass, split_outcome

METHODS = ("balanced", "strata", "random")
DEFAULT_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class _Choice:
    """The two sides, and what there is to say of how they were chosen."""

    sides: Sides
    n_fixed: int
    cuts: dict[str, float] = field(default_factory=dict)
    warnings: Sequence[Notice] = ()
    notes: Sequence[Notice] = ()


def balanced_split(
    samples: pd.DataFrame,
    *,
    outcome: Hashable,
    balance: Iterable[Hashable] = (),
    train_size: Size | None = None,
    group: Hashable | None = None,
    method: str = "balanced",
    categorical: Iterable[Hashable] = (),
    continuous: Iterable[Hashable] = (),
    keep_train: Iterable[Hashable] = (),
    keep_test: Iterable[Hashable] = (),
    undersample: bool = False,
    per_class: int | None = None,
    time: Hashable | None = None,
    target: Target | None = None,
    hold_out: tuple[Hashable, Any] | None = None,
    rng: Seed = 0,
) -> Split:
    """Draw a training set and a test set that are alike in the outcome and the covariates.

    Each level's training count is its share, rounded down or up. Continuous columns match in mean, spread
    and quantiles. Every sample, outliers included, trains with a chance equal to the training share.

    Parameters
    ----------
    samples : DataFrame
        A row for each sample. Ids are the index, or the ``sample_id`` column if the index is row numbers.
    outcome : str
        The class column, with any number of classes. Rows without a value are excluded.
    balance : list of str
        The covariates. Missing values are balanced as a level.
    train_size : float, Fraction, str or int, optional
        A share such as ``0.7`` or ``"2/3"``, rounded to the nearest count, or a count of samples.
        The default is 2/3, unless every sample's side is fixed.
    group : str, optional
        The patient column. Patients stay whole, so the size may be met only nearly.
    method : {"balanced", "strata", "random"}
        ``strata`` randomises within crossed strata, with continuous columns cut at their medians.
        ``random`` stratifies on the outcome alone, and only reports on the covariates.
    categorical, continuous : list of str
        Covariates whose type should not be inferred.
    keep_train, keep_test : list of ids
        Samples whose side is fixed. They count towards the size, and the rest balance around them.
    undersample : bool
        First draw as many samples from each class as the smallest has, and exclude the rest.
    per_class : int, optional
        Undersample to this many samples from each class.
    time : str, optional
        The follow-up column of a survival outcome. ``outcome`` then has a label for the event, one for
        censoring and perhaps one for a competing event. The times under each label are balanced as a
        continuous column of their own. Zero is a time. Rows without one are excluded.
    target : Target, optional
        An outcome without classes, with a row for each row of ``samples``. Its own strata and continuous
        columns are balanced in place of the levels of ``outcome``.
    hold_out : (str, list), optional
        A column and some of its levels, such as ``("site", ["Leeds"])``. Exactly their samples are the test
        set. Nothing is drawn, and the covariates are only compared.
    rng : int, Generator or None
        The seed. The order of rows, of columns and of levels has no effect on which ids train.

    Returns
    -------
    Split

    Notes
    -----
    Thakur et al. randomised within strata of categorical variables. The default method balances each column's
    margin and ignores crossed cells. It gives comparable sets, not better classifiers. Do not balance on
    expression values: that inflates test accuracy.

    References
    ----------
    Thakur GS et al. (2016). A multimetric evaluation of stratified random sampling for classification: a case
    study. IEEE Life Sciences Letters, section II. doi:10.1109/LLS.2016.2615086

    Examples
    --------
    >>> import pandas as pd
    >>> sheet = pd.DataFrame({"relapse": ["yes", "no"] * 30, "er": ["+", "+", "-"] * 20})
    >>> sheet["age"] = range(20, 80)
    >>> split = balanced_split(sheet, outcome="relapse", balance=["er", "age"], train_size="2/3")
    >>> split.n_train, split.types
    (40, {'er': 'categorical', 'age': 'continuous'})
    >>> split.max_deviation < 1
    True
    """
    undersample = undersample or per_class is not None
    _require_compatible(method, undersample, hold_out)
    balanced_on = split_outcome(samples, outcome, time, target)
    if undersample:
        balanced_on.allow_undersampling()
    sampling, drawing = map(np.random.default_rng, child_seeds(rng, 2))
    sheet = read_sheet(samples, balanced_on, group, keep_train, keep_test)
    warnings = list(cautions.exclusion_warnings(sheet))
    if undersample:
        sheet = draw_classes(sheet, per_class, sampling)
    measures, classes = balanced_on.measures(sheet.frame, sheet.rows), sheet.classes
    covariates, unused = _read_balance(sheet, as_list(balance), as_list(categorical), as_list(continuous))
    factors = [classes, *filter(None, map(factor_of, covariates))]

    if hold_out is None:
        held_out, choice = None, _draw(sheet, [*measures, *covariates], factors, method, train_size, drawing)
    else:
        train, held_out = hold_out_levels(sheet, hold_out, train_size)
        method, choice = "hold_out", _Choice(Sides(train, classes, sheet.unit), n_fixed=len(train))

    sides = choice.sides
    warnings += [*unused, *cautions.covariate_warnings(covariates)]
    warnings += [*balanced_on.warnings(classes, sides.train), *cautions.group_warning(sheet, sides)]
    return Split(
        **_assignment(sheet, sides),
        **_evidence(sides, factors, measures, covariates),
        outcome=str(outcome),
        time=None if time is None else str(time),
        method=method,
        cuts=choice.cuts,
        held_out=held_out,
        n_fixed=choice.n_fixed,
        warnings=(*warnings, *choice.warnings),
        notes=(*sheet.notes, *choice.notes, *cautions.one_sided_note(sides, covariates)),
    )


def draw_equal_classes(
    samples: pd.DataFrame,
    *,
    outcome: Hashable,
    per_class: int | None = None,
    group: Hashable | None = None,
    keep_train: Iterable[Hashable] = (),
    keep_test: Iterable[Hashable] = (),
    rng: Seed = 0,
) -> Ints:
    """The row positions that `balanced_split` keeps when it undersamples with the same arguments and seed."""
    sheet = read_sheet(samples, ByClass(outcome), group, keep_train, keep_test)
    return np.sort(draw_classes(sheet, per_class, np.random.default_rng(child_seeds(rng, 1)[0])).rows)


def nearest_size(
    samples: pd.DataFrame,
    n_train: int,
    *,
    outcome: Hashable,
    time: Any = None,
    target: Target | None = None,
    **design: Any,
) -> int:
    """The training size nearest to this that the fixed sides allow. ``design`` is as for `read_sheet`."""
    sheet = read_sheet(samples, split_outcome(samples, outcome, time, target), **design)
    low, high = class_limits(sheet.needed, sheet.in_train, sheet.in_test)
    return int(np.clip(n_train, low.sum(), high.sum()))


def _read_balance(
    sheet: Sheet, balance: list[Any], categorical: list[Any], continuous: list[Any]
) -> tuple[list[Covariate], list[Notice]]:
    for names, option in (
        (balance, "--balance"),
        (categorical, "--categorical"),
        (continuous, "--continuous"),
    ):
        require_columns(sheet.frame, names, option)
    names = [name for name in balance if name not in sheet.outcome.columns]
    covariates = read_covariates(sheet.frame, names, categorical, continuous)
    unused = [name for name in categorical + continuous if name not in (*balance, *sheet.outcome.columns)]
    message = (
        f"Given a type but not balanced: {name_some(unused)}. To balance a column, name it in --balance."
    )
    return covariates, [Notice("type_without_balance", message)] if unused else []


def _require_compatible(method: str, undersample: bool, hold_out: Any) -> None:
    if hold_out is None and method not in METHODS:
        raise InputError(f"There is no method '{method}' (--method).\nChoose among: {name_some(METHODS)}.")
    if hold_out is not None and (undersample or method not in ("balanced", "hold_out")):
        option = "--undersample and --per-class" if undersample else "--method"
        raise InputError(f"--hold-out fixes every sample's side, so nothing is drawn.\nLeave out {option}.")


def _draw(
    sheet: Sheet,
    columns: Sequence[Covariate],
    factors: Sequence[Factor],
    method: str,
    size: Size | None,
    rng: np.random.Generator,
) -> _Choice:
    classes, unit, fixed = sheet.classes, sheet.unit, sheet.in_train | sheet.in_test
    if size is None:
        size = int(sheet.in_train.sum()) if fixed.all() and 0 < sheet.in_train.mean() < 1 else DEFAULT_SHARE
    share = read_share(size, len(unit))
    balanced, cuts = columns if method == "balanced" else [], dict[str, float]()
    if method == "strata":
        strata, cuts = cross_strata(classes, columns)
        balanced = [strata]
    needed = sheet.needed
    if needed.labels != classes.labels:
        balanced = [classes, *balanced]
    margins = build_margins(needed, balanced, unit)
    train = draw_split(margins, share, sheet.in_train, sheet.in_test, rng)

    sides, n_wanted = Sides(train, classes, unit), round(share * len(unit))
    # A list that fills its side leaves no choice for the other samples either.
    settled = any(
        kept.sum() >= wanted and (kept == side).all()
        for kept, side, wanted in (
            (sheet.in_train, train, n_wanted),
            (sheet.in_test, ~train, len(unit) - n_wanted),
        )
    )
    warnings = cautions.draw_warnings(sheet, sides, factors if method == "balanced" else [classes], n_wanted)
    notes = list(_cut_notes(columns, cuts))
    if not settled:
        notes += cautions.small_class_note(Sides(train, needed, unit))
    return _Choice(sides, len(unit) if settled else int(fixed.sum()), cuts, list(warnings), notes)


def _cut_notes(covariates: Sequence[Covariate], cuts: dict[str, float]) -> Iterator[Notice]:
    dates = {c.name for c in covariates if isinstance(c, Measure) and c.is_date}
    for name, cut in cuts.items():
        shown = pd.Timestamp(cut, unit="D").date() if name in dates else f"{cut:.10g}"
        yield Notice("median_cut", f"'{name}' was cut at its median: up to {shown}, and above.")


def _assignment(sheet: Sheet, sides: Sides) -> dict[str, Any]:
    train, test = np.sort(sheet.rows[sides.train]), np.sort(sheet.rows[~sides.train])
    sets = np.full(len(sheet.ids), "excluded", dtype=object)
    sets[train], sets[test] = "train", "test"
    grouped = sheet.group is not None
    return {
        "train": train,
        "test": test,
        "assignment": pd.Series(sets, sheet.ids, name="set"),
        "excluded": sheet.excluded,
        "group": str(sheet.group) if grouped else None,
        "n_samples": len(sheet.rows),
        "n_train": len(train),
        "n_test": len(test),
        "n_train_patients": len(np.unique(sides.unit[sides.train])) if grouped else None,
        "n_test_patients": len(np.unique(sides.unit[~sides.train])) if grouped else None,
    }


def _evidence(
    sides: Sides, factors: Sequence[Factor], measures: Sequence[Measure], covariates: Sequence[Covariate]
) -> dict[str, Any]:
    continuous = tuple(
        sides.continuous_balance(c) for c in (*measures, *covariates) if isinstance(c, Measure)
    )
    compared = [balance for balance in continuous if not np.isnan(balance.ks)]
    return {
        "types": {c.name: "continuous" if isinstance(c, Measure) else "categorical" for c in covariates},
        "levels": tuple(row for factor in factors for row in sides.level_balance(factor)),
        "continuous": continuous,
        "max_deviation": max(float(np.abs(sides.deviations(factor)).max()) for factor in factors),
        "max_smd": max((abs(balance.smd) for balance in compared), default=np.nan),
        "max_ks": max((balance.ks for balance in compared), default=np.nan),
    }
