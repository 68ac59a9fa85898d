"""The training sizes to try, and from their error curve to something a person can act on."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import binomtest

from cohortsplit.arrays import Flags, Ints
from cohortsplit.errors import Notice
from cohortsplit.outcomes.metric import Metric
from cohortsplit.planning.results import Curve, MonteCarlo, finer
from cohortsplit.results import Estimate

TOO_SMALL = 50
_NEAR_SHARE, _NEAR_RMSE = 0.05, 0.001
# Dobbin & Simon's optima mostly lay between these shares.
_USUAL_SHARES = (0.4, 0.8)
# Nested cross-validation needs about this many samples, and this many patients of the rarer class.
_LEAST_TRAIN, _LEAST_RARE_TRAIN, _LEAST_RARE_TEST = 20, 5, 2
_HALF_SAMPLES = 20
# As shares of the RMSE, or of the least scale. Another cohort would move both several times as far.
_SETTLED_LOSS, _SETTLED_SPREAD, _LEAST_SCALE = 0.015, 0.05, 0.05
_MOST_SIZES = 30


def training_sizes(n_samples: int, *, tens_from: int = 100) -> Ints:
    """10, 20, ..., n - 10 as in the paper; finer below ``tens_from`` samples, and at most about 30 sizes."""
    if n_samples >= tens_from:
        step = 10 * math.ceil((n_samples - 10) / (10 * _MOST_SIZES))
        return np.arange(step, n_samples - 9, step)
    if n_samples >= 40:
        return np.arange(10, n_samples - 9, 5)
    if n_samples >= 16:
        return np.arange(6, n_samples - 3, 2)
    return np.arange(min(4, n_samples - 2), n_samples - 1)


def advise(
    curve: Curve,
    n_samples: int,
    *,
    n_rare: float,
    lacks_signal: str | None,
    design_effect: float = 1.0,
) -> dict[str, Any]:
    """The fields of ``Advice`` for a curve of accuracy, with a size kept near the paper's usual ones.

    ``n_rare`` counts the patients of the rarer class. ``lacks_signal`` is the evidence of no signal.
    """
    sizes, verdict = curve.n_train, verdict_on(n_samples, lacks_signal)
    usable = workable(sizes, n_samples, n_rare)
    low, anchor, high = near_optimal(curve, usable)
    recommended = two_thirds(n_samples)
    if verdict == "split":
        usual = np.clip(sizes[anchor], _USUAL_SHARES[0] * n_samples, _USUAL_SHARES[1] * n_samples)
        choices = sizes[low : high + 1][usable[low : high + 1]]
        recommended = int(choices[np.argmin(np.abs(choices - usual))])
    accuracy = 1 - float(np.interp(recommended, sizes, curve.error))
    expected = expected_accuracy(accuracy, (n_samples - recommended) / design_effect)
    advice = in_words(verdict, n_samples, recommended, "accuracy", expected)
    if verdict == "no_signal":
        advice = f"{lacks_signal} There is no learning curve to plan by, so two thirds is the default."
    return {
        **read_off(curve, n_samples, usable),
        "verdict": verdict,
        "advice": advice,
        "recommended_n_train": recommended,
        "expected_accuracy": expected,
        "interval_width": expected.high - expected.low,
        "warnings": () if verdict == "split" else (Notice(verdict, advice),),
    }


def verdict_on(n_samples: int, lacks_signal: str | None) -> str:
    return "too_small" if n_samples <= TOO_SMALL else "no_signal" if lacks_signal else "split"


def two_thirds(n_samples: int) -> int:
    return round(2 * n_samples / 3) if n_samples > 4 else 2


def read_off(curve: Curve, n_samples: int, usable: Flags, unit: float = 1.0) -> dict[str, Any]:
    """The optimum, the sizes that are nearly as good, and what the usual shares cost."""
    sizes, rmse, best = curve.n_train, curve.rmse, int(np.argmin(curve.mse))
    low, _, high = near_optimal(curve, usable, unit)
    return {
        "n_samples": n_samples,
        "optimal_n_train": int(sizes[best]),
        "near_optimal": (int(sizes[min(low, best)]), int(sizes[max(high, best)])),
        "rmse": float(rmse[best]),
        "excess_rmse": {
            name: max(float(np.interp(share * n_samples, sizes, rmse) - rmse[best]), 0.0)
            for name, share in (("1/2", 1 / 2), ("2/3", 2 / 3))
        },
    }


def trainable(sizes: Ints, n_samples: int, n_rare: float) -> Flags:
    """The sizes that are enough to tune on, where ``n_rare`` of ``n_samples`` are of the rarest class."""
    return np.asarray((sizes >= _LEAST_TRAIN) & (n_rare * sizes / n_samples >= _LEAST_RARE_TRAIN))


def workable(sizes: Ints, n_samples: int, n_rare: float, least_share: float = 0.0) -> Flags:
    """The sizes that leave enough to tune on and to test on; failing that, the one nearest two thirds."""
    rare_train = n_rare * sizes / n_samples
    enough = (
        trainable(sizes, n_samples, n_rare)
        & (sizes >= least_share * n_samples)
        & (n_rare - rare_train >= _LEAST_RARE_TEST)
    )
    distance = np.abs(sizes - 2 * n_samples / 3)
    return enough if enough.any() else distance == distance.min()


def near_optimal(curve: Curve, usable: Flags, unit: float = 1.0) -> tuple[int, int, int]:
    """The best workable size's position, between the ends of the run of sizes that are nearly as good."""
    rmse = curve.rmse
    anchor = int(np.argmin(np.where(usable, rmse, np.inf)))
    worse = np.flatnonzero(rmse > rmse[anchor] + max(_NEAR_SHARE * rmse[anchor], _NEAR_RMSE * unit))
    low, high = worse[worse < anchor].max(initial=-1), worse[worse > anchor].min(initial=len(rmse))
    return int(low) + 1, anchor, int(high) - 1


def expected_accuracy(accuracy: float, n_independent: float) -> Estimate:
    n_test = max(round(n_independent), 1)
    interval = binomtest(round(accuracy * n_test), n_test).proportion_ci()
    return Estimate(accuracy, float(interval.low), float(interval.high))


def spec_of(metric: Metric) -> str:
    """How advice writes the metric: a share as a decimal, even one that tables give in percent."""
    return ".2f" if metric.is_share else metric.spec


def in_words(
    verdict: str, n_samples: int, n_train: int, noun: str, expected: Estimate, spec: str = ".2f"
) -> str:
    n_test, interval = n_samples - n_train, f"{expected.low:{spec}} to {expected.high:{spec}}"
    if verdict == "too_small":
        return (
            f"{n_samples} samples are too few to split: a test set of {n_test} would only place the {noun} "
            f"within about {interval}. Use nested cross-validation on all samples instead."
        )
    return (
        f"Train on {n_train:,} samples and test on {n_test:,}. Expect a test {noun} near "
        f"{expected.estimate:{spec}}, with a 95% interval of about {interval}."
    )


def price_in_words(noun: str, rmse: float, cv_rmse: float, spec: str = ".2f") -> str:
    """What a sealed test set costs against cross-validation, and what it buys."""
    return (
        f"The best split estimates the {noun} with a root mean squared error of {rmse:{finer(spec)}}, and "
        f"ten-fold cross-validation on all samples with about {cv_rmse:{finer(spec)}}. What a sealed test "
        "set buys is a result that no choice of genes, model or settings can have been fitted to."
    )


def half_curves(
    curve_of: Callable[[Ints], Curve], n_replicates: int, seed: np.random.SeedSequence
) -> list[Curve]:
    """Refit on random halves of the replicates: they stray from the whole as it does from the limit."""
    rng = np.random.default_rng(seed)
    return [
        curve_of(rng.permutation(n_replicates)[: max(n_replicates // 2, 2)]) for _ in range(_HALF_SAMPLES)
    ]


def monte_carlo(curve: Curve, halves: list[Curve], n_replicates: int) -> MonteCarlo:
    """How much another seed would change."""
    best = int(np.argmin(curve.mse))
    optima = curve.n_train[np.argmin([one.mse for one in (curve, *halves)], axis=1)]
    spread = np.std([half.rmse[best] for half in halves], ddof=1) if n_replicates > 2 else np.nan
    return MonteCarlo((int(optima.min()), int(optima.max())), float(spread))


def is_settled(curve: Curve, halves: list[Curve], usable: Flags, unit: float = 1.0) -> bool:
    """Whether the halves choose sizes that are as good as the whole's, and agree on their RMSE."""
    rmse = np.array([one.rmse[usable] for one in (curve, *halves)])
    best, chosen = rmse[0].argmin(), rmse[1:].argmin(axis=1)
    lost, spread = rmse[0, chosen].mean() - rmse[0, best], rmse[1:, best].std(ddof=1)
    scale = max(rmse[0, best], _LEAST_SCALE * unit)
    return bool(lost <= _SETTLED_LOSS * scale and spread <= _SETTLED_SPREAD * scale)
