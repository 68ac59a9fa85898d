"""From a pilot: how good a larger study's model will be, and how many patients that study needs."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Ints
from cohortsplit.errors import InputError, Notice, require_count
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.truth import Truth
from cohortsplit.parallel import Seed, child_seeds, count_workers, one_blas_thread
from cohortsplit.planning import advice
from cohortsplit.planning.recruitment.forecast import Forecast
from cohortsplit.planning.resampled.inputs import Inputs, describe
from cohortsplit.planning.resampled.stability import Stability
from cohortsplit.planning.results import Band
from cohortsplit.results import Part, Shown, in_brief, plain_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In multiples of the pilot. No size is advised beyond the last.
_MULTIPLES = (0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 10)
_LEAST_PILOT, _MOST_SAMPLES, _LEAST_MARGIN = 20, 10**7, 0.001


@dataclass(frozen=True, eq=False, repr=False)
class Recruitment(Shown):
    """What a pilot says about a larger study. Sizes count samples, of the pilot's own mix.

    Attributes
    ----------
    metric, noun : str
        What every figure is for, as a key and in words.
    curve : Band
        ``n_train``, and the ``estimate`` to expect from training on so many, with a 90% interval from
        ``low`` to ``high`` that covers the pilot's own luck.
    pilot, plateau : float
        The pilot's own held-out figure, and the estimate for an endless training set.
    n_train : int or None
        The training size that comes ``within`` of the plateau. None if the pilot cannot tell.
    expected, expected_range : float, (float, float)
        The estimate at that size, or else at ten times the pilot, and its 90% interval.
    n_test : int
        The test size at which that estimate's 95% interval reaches ``half_width`` to each side, on average.
    n_total : int or None
        Both together.
    test_counts, total_counts : dict
        Their samples of each class. For survival ``"event"`` gives the events needed.
    n_events : int or None
        The test set's events, or its samples of the positive class. None for several classes.
    verdict, paragraph : str
        The answer in a sentence, and the text for a grant application.
    by_stand_in : bool
        Whether a quicker form of the model was fitted in its place.
    """

    metric: str
    noun: str
    classifier: str
    n_pilot: int
    pilot: float
    plateau: float
    curve: Band
    within: float
    half_width: float
    n_train: int | None
    n_test: int
    n_total: int | None
    n_events: int | None
    test_counts: dict[str, int]
    total_counts: dict[str, int]
    expected: float
    expected_range: tuple[float, float]
    verdict: str = ""
    paragraph: str = ""
    warnings: tuple[Notice, ...] = ()
    spec: str = ".2f"
    by_stand_in: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON holds it."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """The curve, with one row for each training size."""
        return pd.DataFrame(vars(self.curve))

    def plot(self) -> "Figure":
        """Draw the curve with its interval."""
        from cohortsplit.plots.recruitment import plot_recruitment

        return plot_recruitment(self.to_dict())

    def _parts(self) -> list[Part]:
        return ["Recruitment", self.verdict, *in_brief(self.warnings)]

    def __repr__(self) -> str:
        return f"Recruitment({self.verdict})"


def plan_recruitment(
    X: Any,
    y: Any,
    *,
    sizes: int | Sequence[int] | None = None,
    within: float = 0.02,
    half_width: float = 0.05,
    metric: str | None = None,
    classifier: Any = None,
    groups: Any = None,
    batches: Any = None,
    kind: OutcomeKind | None = None,
    preprocess: Any = None,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> Recruitment:
    """Say from a pilot what more patients would give, and how many to recruit.

    Parameters
    ----------
    X, y, classifier, groups, batches, kind, preprocess, rng, n_jobs
        The pilot and the model, as for ``plan_split``.
    sizes : sequence of int, optional
        The training sizes to forecast. By default, from half the pilot to ten times it.
    within : float
        How close to its plateau the metric should come.
    half_width : float
        Half the width wanted of the test set's 95% interval.
    metric : str, optional
        Any that the outcome is scored by. By default the AUC for two classes, balanced accuracy for more, and
        Harrell's C for survival.

    Returns
    -------
    Recruitment

    Notes
    -----
    A pilot's luck is as large as what more patients add, so quote the interval and not the estimate alone.
    The interval was checked on real genes. A signal in a few independent genes, which a pilot is too small to
    find, can rise above it.

    Examples
    --------
    >>> y = np.arange(100) % 2
    >>> X = np.random.default_rng(0).normal(size=(100, 500))
    >>> X[:, :10] += y[:, None]
    >>> advice = plan_recruitment(X, y, sizes=[200, 400])
    >>> bool((advice.curve.low > 0.8).all()), advice.n_total == advice.n_train + advice.n_test
    (True, True)
    """
    inputs = Inputs.of(X, y, groups, classifier, batches, kind, preprocess)
    truth, n_pilot = inputs.truth, len(inputs.X)
    chosen, strata = inputs.metric(metric, truth.kind.headline), truth.target.stratification
    within = _margin(within, chosen, "The distance from the plateau (--within)")
    half_width = _margin(half_width, chosen, "The interval's half-width (--half-width)")
    if n_pilot < _LEAST_PILOT:
        raise InputError(
            f"A pilot of {n_pilot} samples has no learning curve to carry on.\n"
            f"Give at least {_LEAST_PILOT}, or plan under a model with simulate."
        )
    asked = _sizes(sizes, n_pilot)
    experiment, notices = inputs.experiment([chosen], child_seeds(rng, 2), count_workers(n_jobs))
    if sizes is not None and asked.min() < experiment.sizes[0]:
        raise InputError(
            f"A training size (--sizes) is {asked.min()}, and the pilot was resampled from "
            f"{experiment.sizes[0]} up.\nGive sizes from there up."
        )
    resamples = experiment.run(range(experiment.learner.least_splits), n_jobs)
    with one_blas_thread:
        splits = Stability(resamples, experiment)
        forecast = Forecast.of(splits, chosen)

    plateau, farthest = float(forecast.estimate(math.inf)), int(_MULTIPLES[-1] * n_pilot)
    candidates = np.arange(10, farthest + 1, 10)
    enough = candidates[
        (chosen.direction * (plateau - forecast.estimate(candidates)) <= within)
        & advice.trainable(candidates, n_pilot, splits.n_rare)
    ]
    at = forecast.band(enough[:1] if len(enough) else np.array([farthest]))
    doubt = _doubt(splits, at, forecast, len(enough) > 0)
    if doubt:
        at = forecast.band(np.array([farthest]))
    n_train, n_test = (
        None if doubt else int(enough[0]),
        _test_size(splits, chosen, float(at.estimate[0]), half_width),
    )
    test_counts = strata.apportion(n_test)
    result = Recruitment(
        metric=chosen.key,
        spec=advice.spec_of(chosen),
        noun=chosen.noun,
        classifier=describe(inputs.classifier, by_stand_in=experiment.learner.stands_in),
        by_stand_in=experiment.learner.stands_in,
        n_pilot=n_pilot,
        pilot=forecast.pilot,
        plateau=plateau,
        curve=forecast.band(np.union1d(asked, [n_train]) if n_train and sizes is None else asked),
        within=within,
        half_width=half_width,
        n_train=n_train,
        n_test=n_test,
        n_total=None if n_train is None else n_train + n_test,
        n_events=None if truth.target.n_positive is None else test_counts[strata.names[1]],
        test_counts=test_counts,
        total_counts={} if n_train is None else strata.apportion(n_train + n_test),
        expected=float(at.estimate[0]),
        expected_range=(float(at.low[0]), float(at.high[0])),
    )
    return _in_words(result, doubt, truth, notices)


def _doubt(splits: Stability, at: Band, forecast: Forecast, levels_off: bool) -> str | None:
    """Why the pilot cannot give a training size, if it cannot."""
    if splits.lack_of_signal():
        return "Its model was not shown to beat chance"
    if not levels_off:
        return f"Its model may still be improving at {_MULTIPLES[-1]} times the pilot's size"
    if forecast.chance in (at.low[0], at.high[0]):
        return "A larger study's model could still be no better than chance"
    return None


def _test_size(splits: Stability, metric: Metric, value: float, half_width: float) -> int:
    def is_narrow(n_test: int) -> bool:
        interval = splits.expected_interval(metric, value, n_test)
        return interval.high - interval.low <= 2 * half_width

    if not is_narrow(_MOST_SAMPLES):
        raise InputError(
            f"Even {_MOST_SAMPLES:,} test samples would not give the {metric.noun}, of about {value:.3g}, to "
            f"±{half_width:g}.\nGive a larger --half-width, in the metric's own unit."
        )
    # An interval needs two patients of the rarest stratum.
    least = math.ceil(2 * splits.n_samples / splits.n_rare)
    return least + bisect_left(range(least, _MOST_SAMPLES), True, key=is_narrow)


def _in_words(result: Recruitment, doubt: str | None, truth: Truth, notices: list[Notice]) -> Recruitment:
    noun, (low, high) = result.noun, result.expected_range
    forecast = f"{result.expected:{result.spec}} (90% interval {low:{result.spec}} to {high:{result.spec}})"
    unit = truth.target.stratification.unit
    events = f" with {result.n_events:,} {unit}" if unit else ""
    test = (
        f"A separate test set of {result.n_test:,} samples{events} would estimate the {noun} with a 95% "
        f"confidence interval of about ±{result.half_width:g}."
    )
    if doubt:
        verdict = (
            f"{doubt}, so this pilot cannot tell how many patients are needed. With {_MULTIPLES[-1]} times "
            f"as many to train on, the {noun} could be anywhere from {low:{result.spec}} to "
            f"{high:{result.spec}}."
        )
        conclusion = f"{verdict} {test}"
        notices = [Notice("pilot_cannot_tell", verdict), *notices]
    else:
        verdict = (
            f"Recruit {result.n_total:,}: {result.n_train:,} to train on and {result.n_test:,}{events} to "
            f"test on. The {noun} to expect is {forecast}."
        )
        if result.n_total is not None and result.n_total <= result.n_pilot:
            verdict += " The pilot is already that large."
        conclusion = (
            f"From its learning curve and the stability of its scores, the {noun} after training on "
            f"{result.n_train:,} samples is forecast at {forecast}, within {result.within:g} of its "
            f"plateau. That interval allows for the pilot's own sampling error. {test} The study therefore "
            f"needs {result.n_total:,} samples from the same population as the pilot, before losses."
        )
    within = "" if truth.batches is None else ", comparing samples only within batches"
    paragraph = (
        f"The sample size was planned on a pilot of {result.n_pilot:,} samples. The model, "
        f"{result.classifier}, was trained on repeated random subsets of the pilot, and its {noun} on the "
        f"samples left out was {result.pilot:{result.spec}}{within}. {conclusion}"
    )
    return replace(result, verdict=verdict, paragraph=paragraph, warnings=tuple(notices))


def _margin(value: Any, metric: Metric, what: str) -> float:
    if not metric.is_share and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"{what} is {value}. Give a number above 0, in the unit of the {metric.noun}.")
    if metric.is_share and not (isinstance(value, Real) and _LEAST_MARGIN <= float(value) < 0.5):
        raise InputError(
            f"{what} is {value}. Give a number from {_LEAST_MARGIN} up and below 0.5, such as 0.05."
        )
    return float(value)


def _sizes(sizes: Any, n_pilot: int) -> Ints:
    if sizes is None:
        return np.unique([10 * round(multiple * n_pilot / 10) for multiple in _MULTIPLES])
    given = [require_count(size, "A training size (--sizes)", 4) for size in np.ravel(sizes).tolist()]
    if not given or max(given) > _MOST_SAMPLES:
        raise InputError(
            f"The training sizes (--sizes) are {given}. Give one or more, up to {_MOST_SAMPLES:,}."
        )
    return np.array(given)
