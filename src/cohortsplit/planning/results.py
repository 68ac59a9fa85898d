"""What planning returns."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, Notice
from cohortsplit.outcomes.intervals import UNDEFINED
from cohortsplit.results import Estimate, Part, Shown, in_brief, plain_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def finer(spec: str) -> str:
    """The format of a metric's error, given the metric's own."""
    return ".3f" if spec == ".2f" else ".3g"


@dataclass(frozen=True, eq=False)
class Curve:
    """How far a test set's result falls from the full-cohort model's, at each training size.

    ``error`` is the learning curve: how far the plan's metric is from its best value. ``mse`` is the sum of
    ``accuracy_variance``, ``binomial_variance`` and ``squared_bias``: Dobbin & Simon's A, V and B, for that
    metric.
    """

    n_train: Ints
    error: Floats
    accuracy_variance: Floats
    binomial_variance: Floats
    squared_bias: Floats
    mse: Floats = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "mse", self.accuracy_variance + self.binomial_variance + self.squared_bias)

    @property
    def rmse(self) -> Floats:
        return np.sqrt(self.mse)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True, eq=False)
class ResampledCurve(Curve):
    """A cohort's curve, with the mean test error and AUC before smoothing. Only two classes have an AUC."""

    raw_error: Floats
    raw_auc: Floats


@dataclass(frozen=True, eq=False)
class SimulatedCurve(Curve):
    """A model's curve. ``exact_mse`` also counts how the full-cohort classifier's accuracy varies."""

    exact_mse: Floats
    alpha: Floats


@dataclass(frozen=True, eq=False)
class Band:
    """A metric's expected value at each training size, between the limits of an interval."""

    n_train: Ints
    estimate: Floats
    low: Floats
    high: Floats

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True, eq=False)
class Performance:
    """One metric in a plan: its value when trained on everyone, and what a test set is expected to show.

    ``expected`` is for the recommended size, and ``curve`` for each size. Their intervals are 95%.
    ``best`` is what a perfect model gives, and ``spec`` formats a value.
    """

    noun: str
    full: float
    expected: Estimate
    curve: Band
    best: float = 1.0
    spec: str = ".2f"


@dataclass(frozen=True)
class MonteCarlo:
    """How much another seed would change: the optimum's 90% range, and the standard error of its RMSE."""

    optimal_n_train: tuple[int, int]
    rmse_se: float


@dataclass(frozen=True, eq=False)
class Scaling:
    """Classical multidimensional scaling: each sample's place and class, in row order."""

    first: Floats
    second: Floats
    label: Ints
    explained: tuple[float, float]
    n_genes: int


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Shown):
    """What a plan and a simulation have in common."""

    n_samples: int
    verdict: str
    advice: str
    optimal_n_train: int
    recommended_n_train: int
    near_optimal: tuple[int, int]
    full_accuracy: float
    rmse: float
    excess_rmse: dict[str, float]
    expected_accuracy: Estimate
    interval_width: float
    monte_carlo: MonteCarlo
    curve: Curve
    warnings: tuple[Notice, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON holds it."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """The curve, with one row for each training size."""
        return pd.DataFrame(vars(self.curve))

    def _parts(self) -> list[Part]:
        return [type(self).__name__, self.advice, *in_brief(self.warnings)]

    def __repr__(self) -> str:
        low, high = self.near_optimal
        return (
            f"{type(self).__name__}(verdict {self.verdict}: train on {self.recommended_n_train} of "
            f"{self.n_samples}; optimum {self.optimal_n_train}, near-optimal {low} to {high}, "
            f"full {self.noun} {self.full:{self.spec}})"
        )

    @property
    def noun(self) -> str:
        """The metric that was planned for, in words."""
        return "accuracy"

    @property
    def full(self) -> float:
        """That metric for a model trained on everyone."""
        return self.full_accuracy

    @property
    def spec(self) -> str:
        """The format of its values."""
        return ".2f"

    @property
    def error_title(self) -> str:
        """What ``curve.error`` is."""
        return "Error rate"


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Advice):
    """The best training size for one cohort and classifier. Sizes count samples.

    Attributes
    ----------
    verdict : {"split", "too_small", "no_signal"}
        Whether a split is worth making. ``advice`` says so in words.
    optimal_n_train : int
        Where ``curve.mse`` is least.
    recommended_n_train : int
        The size to use. It lies in ``near_optimal``, except that under ``too_small`` it is two thirds.
    metric : str
        What the curve, the optimum and every RMSE are for.
    performance : dict of Performance
        By metric: ``full``, ``expected`` and ``curve``. Two classes have ``accuracy`` and ``auc``.
    near_optimal : (int, int)
        The sizes around the optimum whose RMSE is within 5%, or 0.001, of the least.
    full_accuracy, auc : float
        The accuracy to expect from training on all samples, and the mean test AUC behind the verdict. Fields
        that name accuracy or the AUC always mean them, and are NaN where the outcome has none.
    rmse, excess_rmse : float, dict
        The least RMSE, and how much training on ``"1/2"`` and on ``"2/3"`` adds to it.
    expected_accuracy, interval_width : Estimate, float
        The accuracy that the recommended test set is expected to show, and the width of its 95% interval
        for ``metric``.
    test_counts : dict
        That test set's expected samples of each of ``classes``, which for survival are censored and event.
    cv_rmse, price : float, str
        The RMSE of ten-fold cross-validation on all samples, and in words what a test set buys instead.
    n_splits, settled : int, bool
        The splits drawn at each size, and whether more would be unlikely to change the recommendation.
    monte_carlo : MonteCarlo
        ``optimal_n_train`` (low, high) and ``rmse_se``: how much another seed would change.
    curve : ResampledCurve
        ``n_train``, ``error``, ``accuracy_variance``, ``binomial_variance``, ``squared_bias``, ``mse``,
        ``raw_error`` and ``raw_auc``.
    smoother, df : {"spline", "isotonic"}, float
        How the learning curve was fitted. ``df`` is NaN for the isotonic fit.
    design_effect : float
        How many times patients' repeated samples inflate the binomial variance.
    scaling : Scaling
        The samples in two dimensions.
    by_stand_in : bool
        Whether a quicker form of the model was fitted in its place.
    """

    curve: ResampledCurve
    auc: float
    classifier: str
    classes: tuple[str, ...]
    n_splits: int
    variance: str
    smoother: str
    df: float
    design_effect: float
    scaling: Scaling
    metric: str = "accuracy"
    performance: dict[str, Performance] = field(default_factory=dict)
    test_counts: dict[str, int] = field(default_factory=dict)
    cv_rmse: float = math.nan
    price: str = ""
    settled: bool = True
    by_stand_in: bool = False

    @property
    def noun(self) -> str:
        return self.performance[self.metric].noun if self.performance else super().noun

    @property
    def full(self) -> float:
        return self.performance[self.metric].full if self.performance else super().full

    @property
    def spec(self) -> str:
        return self.performance[self.metric].spec if self.performance else super().spec

    @property
    def error_title(self) -> str:
        if self.metric == "accuracy":
            return super().error_title
        best = self.performance[self.metric].best
        return f"{best:g} − {self.noun}" if best else self.noun[0].upper() + self.noun[1:]

    def plot(self, kind: str = "decomposition") -> "Figure":
        """Draw the ``"decomposition"``, ``"learning_curve"``, expected ``"performance"`` or ``"scaling"``."""
        from cohortsplit.plots import planning

        drawers = {
            "decomposition": planning.plot_decomposition,
            "learning_curve": partial(planning.plot_learning_curve, title=self.error_title),
            "performance": planning.plot_performance,
            "scaling": planning.plot_scaling,
        }
        return _choose(drawers, kind)(self.to_dict())


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Advice):
    """The best training size under a model. It has the fields of a ``Plan`` up to ``curve``, and these.

    Attributes
    ----------
    flat_from : int or None
        The size from which the MSE stays within 0.0001 of its least, if it does.
    optimal_label : str
        The optimum as Dobbin & Simon's Table 1 writes it: ``"150"``, or ``"50+"`` where the curve is flat.
    exact_optimal_n_train : int
        Where ``curve.exact_mse`` is least.
    covariance : {"independent", "blocks", "given"}
        How the genes were correlated.
    full_auc, expected_auc, auc_interval_width : float, Estimate, float
        The AUC when trained on everyone, what the recommended test should show, and its interval's width.
    """

    curve: SimulatedCurve
    flat_from: int | None
    optimal_label: str
    exact_optimal_n_train: int
    n_informative: int
    effect: float
    n_genes: int
    positive_share: float
    covariance: str
    correlation: float
    block_size: int
    n_replicates: int
    full_auc: float = math.nan
    expected_auc: Estimate = UNDEFINED
    auc_interval_width: float = math.nan

    def plot(self, kind: str = "decomposition") -> "Figure":
        """Draw the error's ``"decomposition"``, like the paper's Figure 2, or the ``"learning_curve"``."""
        from cohortsplit.plots import planning

        drawers = {
            "decomposition": planning.plot_decomposition,
            "learning_curve": partial(planning.plot_learning_curve, title=self.error_title),
        }
        return _choose(drawers, kind)(self.to_dict())


@dataclass(frozen=True, eq=False, repr=False)
class SimulationGrid:
    """A simulation for each combination of cohort size, number of informative genes and effect."""

    scenarios: tuple[Simulation, ...]
    warnings: tuple[Notice, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON holds it."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """One row for each scenario."""
        names = (
            "n_samples", "n_informative", "effect", "verdict", "optimal_n_train", "optimal_label",
            "exact_optimal_n_train", "recommended_n_train", "full_accuracy", "rmse",
        )  # fmt: skip
        return pd.DataFrame(
            {name: getattr(scenario, name) for name in names}
            | {f"excess_rmse_{share}": excess for share, excess in scenario.excess_rmse.items()}
            for scenario in self.scenarios
        )

    def plot(self, kind: str = "shares") -> "Figure":
        """Draw the cost of the two usual ``"shares"``, like the paper's Figure 3, or its ``"table"`` 1."""
        from cohortsplit.plots import simulation

        drawers = {"shares": simulation.plot_shares, "table": simulation.plot_table}
        return _choose(drawers, kind)(self.to_dict())

    def __repr__(self) -> str:
        shown = self.to_frame()[["n_samples", "n_informative", "effect", "optimal_label", "full_accuracy"]]
        return f"SimulationGrid(\n{shown.round(3).to_string(index=False)}\n)"


def _choose(drawers: dict[str, Any], kind: str) -> Any:
    if kind not in drawers:
        raise InputError(f"There is no plot {kind!r}. Choose from {', '.join(drawers)}.")
    return drawers[kind]
