"""A survival outcome: whether each sample had the event, and when it did or was last seen."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.resampling.alignment import aligned, first_index, name_rows
from cohortsplit.resampling.folds import most_folds

# With this share of the cohort on each side of it, a horizon is as good as any other.
_ENOUGH = 0.25
# Times that people plan by, the most usual first: five, three, ten, two and one years, in three units.
_YEARS = (5, 3, 10, 2, 1)
_ROUND = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_COLUMNS = ("event", "time", "competing")


@dataclass(frozen=True, eq=False)
class Times:
    """Checked survival data. A sample censored at the time of another's event has outlived it.

    A gene model that is given ``batches`` is stratified by them. ``competing`` marks the samples whose
    follow-up ended in another event, after which this one cannot happen. They are not censored.
    """

    event: Flags
    time: Floats
    batches: Ints | None = None
    competing: Flags | None = None

    def __len__(self) -> int:
        return len(self.time)

    @property
    def n_events(self) -> int:
        return int(np.count_nonzero(self.event))

    @property
    def competed(self) -> Flags:
        """``competing``, whether or not any was declared."""
        return np.zeros(len(self), dtype=bool) if self.competing is None else self.competing

    @property
    def n_competing(self) -> int:
        return int(np.count_nonzero(self.competed))

    @property
    def censored(self) -> Flags:
        return ~(self.event | self.competed)

    def take(self, rows: Any) -> "Times":
        """These rows, given as numbers or as flags."""
        batches, competing = (None if one is None else one[rows] for one in (self.batches, self.competing))
        return Times(self.event[rows], self.time[rows], batches, competing)

    def frame(self, ids: pd.Index | None) -> pd.DataFrame:
        """The data frame that `as_times` reads."""
        competing = {} if self.competing is None else {"competing": self.competing}
        return pd.DataFrame({"event": self.event, "time": self.time, **competing}, ids)

    def structured(self) -> np.ndarray:
        """The array that scikit-survival's estimators take as ``y``."""
        array = np.empty(len(self), dtype=[("event", bool), ("time", float)])
        array["event"], array["time"] = self.event, self.time
        return array


def is_survival(y: Any) -> bool:
    """Whether ``y`` is meant as times to an event. `as_times` says what is wrong with it, if anything."""
    if isinstance(y, pd.DataFrame):
        return {"event", "time"} <= set(y.columns)
    return isinstance(y, Times) or (isinstance(y, np.ndarray) and y.dtype.names is not None)


def as_times(y: Any, n_samples: int | None = None, ids: pd.Index | None = None) -> Times:
    """Check a data frame with ``event`` and ``time``, or a structured array, and put it in ``ids``' order.

    A data frame may also have the column ``competing``. Where both are true, the event counts.
    """
    event, time, competing = _columns(y := aligned(y, "y", ids))
    if n_samples is not None and len(time) != n_samples:
        raise InputError(
            f"y has {counted(len(time), 'row')}, for {counted(n_samples, 'sample')}.\n"
            "Give one event and one time for each sample."
        )
    ids = y.index if isinstance(y, pd.DataFrame) else ids
    event = _events(pd.Series(event), ids, "event", "a censored sample")
    if competing is not None:
        competing = _events(pd.Series(competing), ids, "competing event", "any other sample") & ~event
    return Times(event, _durations(pd.Series(time), ids), competing=competing)


def _columns(y: Any) -> tuple[Any, Any, Any]:
    if isinstance(y, Times):
        return y.event, y.time, y.competing
    if isinstance(y, pd.DataFrame) and is_survival(y) and y.columns[y.columns.isin(_COLUMNS)].is_unique:
        return y["event"], y["time"], y.get("competing")
    if isinstance(y, np.ndarray) and y.ndim == 1 and (fields := y.dtype.names) and len(fields) == 2:
        if set(fields) == {"event", "time"}:
            return y["event"], y["time"], None
        if y.dtype[0].kind == "b":
            return y[fields[0]], y[fields[1]], None
    raise InputError(
        "y is not a survival outcome.\nGive a data frame with the columns 'event' and 'time', or a "
        "structured array of two fields: the event as a boolean, and then the time."
    )


def _refuse(rows: Any, ids: pd.Index | None, problem: str, advice: str) -> None:
    if (rows := np.asarray(rows, dtype=bool)).any():
        share = f"{rows.sum():,} of {counted(len(rows), 'sample')}"
        raise InputError(f"{problem} for {share}: {name_rows(rows, ids)}.\n{advice}")


def _events(event: pd.Series, ids: pd.Index | None, name: str, otherwise: str) -> Flags:
    _refuse(event.isna(), ids, f"The {name} is missing", "Fill it in, or leave those samples out.")
    if event.dtype != bool:
        event = event.astype(object)
        other = ~event.isin([0, 1])
        problem = f"The {name} is {name_some(map(repr, event[other].unique()))}"
        advice = f"Give True or 1 for an event, and False or 0 for {otherwise}."
        if name == "event" and event.nunique() > 2:
            advice += " Mark competing events in a column 'competing'."
        _refuse(other, ids, problem, advice)
    return event.to_numpy(dtype=bool)


def _durations(time: pd.Series, ids: pd.Index | None) -> Floats:
    if time.dtype.kind in "mMb":
        held = {"m": "time spans", "M": "dates", "b": "True and False"}[time.dtype.kind]
        raise InputError(
            f"The time holds {held}.\nGive the time from the start of follow-up to the event or the last "
            "contact as a number, such as (last_contact - diagnosis).dt.days."
        )
    _refuse(time.isna(), ids, "The time is missing", "Fill it in, or leave those samples out.")
    numbers = pd.to_numeric(time, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    advice = "Give the time from the start of follow-up, from 0 up, or leave those samples out."
    _refuse(~np.isfinite(numbers), ids, "The time is not a finite number", advice)
    _refuse(numbers < 0, ids, "The time is negative", advice)
    return numbers


def default_horizon(times: Times) -> float:
    """A round time by which many events have occurred, and beyond which many samples were followed.

    Each side should hold 60% of what the best time gives its smaller side, or a quarter of the samples if
    that is fewer. NaN if no time has an event before it and a sample beyond it.
    """
    seen, events = np.sort(times.time), np.sort(times.time[times.event])

    def smaller_side(at: Any) -> Any:
        return np.minimum(
            np.searchsorted(events, at, "right"), len(seen) - np.searchsorted(seen, at, "right")
        )

    steps = np.unique(seen)
    exact = np.r_[steps[steps > 0], steps[steps > 0][:1] / 2]
    if not len(exact) or not (most := smaller_side(exact).max()):
        return math.nan
    best = float(exact[smaller_side(exact).argmax()])
    # The unit is not known. It only decides which numbers look round, so a wrong guess does no harm.
    year = 1 if seen[-1] <= 40 else 12 if seen[-1] <= 480 else 365
    powers = range(math.floor(math.log10(best)) - 1, math.floor(math.log10(best)) + 2)
    others = [float(f"{digits}e{power}") for power in powers for digits in _ROUND]
    others.sort(key=lambda at: abs(math.log(at / best)))
    needed = min(0.6 * most, _ENOUGH * len(times))
    candidates = [float(year * years) for years in _YEARS] + others
    return next((at for at in candidates if smaller_side(at) >= needed), best)


def round_time(time: float, least: float = 0.0) -> float:
    """A time cut down to two digits, so that it is not one patient's, but not to below ``least``."""
    places = 1 - math.floor(math.log10(time)) if time > 0 else 0
    return max(round(math.floor(time * 10.0**places) / 10.0**places, places), least)


def event_strata(times: Times, groups: Ints | None, n_folds: int) -> Ints:
    """1 for an event and 0 for a censoring. Late events join the censored if those cannot fill the folds."""
    strata = times.event.astype(np.intp)
    if most_folds(strata, groups) < n_folds and 2 * times.n_events > len(times):
        events = np.flatnonzero(times.event)
        strata[events[np.argsort(times.time[events], kind="stable")[len(times) // 2 :]]] = 0
    return strata


def risk_scores(fitted: Any, X: Any) -> Floats:
    """Any fitted estimator's predictions, if they are one finite number for each sample."""
    scores, n_samples, name = np.asarray(fitted.predict(X)), np.shape(X)[0], type(fitted).__name__
    advice = "Its predict must give each sample one risk score, higher for an earlier event."
    if scores.dtype.kind not in "biuf" or scores.shape not in ((n_samples,), (n_samples, 1)):
        raise InputError(
            f"{name} predicted {scores.dtype} values of shape {scores.shape}, for "
            f"{counted(n_samples, 'sample')}.\n{advice}"
        )
    if (wrong := ~np.isfinite(scores.ravel())).any():
        raise InputError(
            f"{name} predicted no finite score for {name_rows(wrong, first_index(X))}.\n{advice}"
        )
    return scores.ravel().astype(float)
