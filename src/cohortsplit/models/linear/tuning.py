"""Fit an elastic net, at a given penalty or at the one that cross-validation prefers."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some, require_count
from cohortsplit.models.linear.likelihoods import Likelihood
from cohortsplit.models.linear.path import (
    FINAL_TOLERANCE,
    LEAST_L1_RATIO,
    PATH_TOLERANCE,
    Fit,
    Genes,
    Solution,
    follow,
    renew_slopes,
)
from cohortsplit.models.linear.validation import Validation

N_PENALTIES = 100
_PATIENCE = 10
RULES = ("min", "1se")
# With no folds to tune on, the penalty is this share of the least that selects nothing.
_UNTUNED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Net:
    """A fitted elastic net, whose linear predictors are ``X @ coef + intercept``.

    Attributes
    ----------
    coef, intercept : ndarray of shape (n_genes, n_outputs) and (n_outputs,)
        On the genes' own scale. A Cox model's intercept makes the training samples' mean predictor 0.
    penalty : float
        The penalty of this fit. It is above the one asked for if ``max_selected`` was reached first.
    held_out : ndarray of shape (n_samples, n_outputs), or None without folds
        Each sample's predictors from the fold that held it out, or NaN. Several classes' average 0 in a row.
    penalties : ndarray
        The penalties of the path that were taken.
    deviance, deviance_se : ndarray, or None without folds
        The cross-validated deviance per sample at each of them, and its standard error over folds. For
        `Gaussian` it is the mean squared error.
    converged : bool
        Whether this fit, and each fold's at the chosen penalty, reached its optimum.
    """

    coef: Floats
    intercept: Floats
    penalty: float
    held_out: Floats | None
    penalties: Floats
    deviance: Floats | None
    deviance_se: Floats | None
    converged: bool


def elastic_net(
    X: Any,
    likelihood: Likelihood,
    *,
    l1_ratio: float,
    penalty: float | None = None,
    folds: Sequence[tuple[Ints, Ints]] = (),
    rule: str = "min",
    unpenalized: Any = (),
    max_selected: int | None = None,
    stop_early: bool = True,
) -> Net:
    """Minimise the mean loss plus ``penalty * (l1_ratio * |b|_1 + (1 - l1_ratio) * |b|^2 / 2)``.

    Parameters
    ----------
    X : array of shape (n_samples, n_genes)
        Each fit standardises the genes on its own training rows. Constant genes get no weight.
    likelihood : Gaussian, Binomial, Multinomial or Cox
    l1_ratio, penalty : float
        glmnet's alpha and lambda. With no penalty given, ``folds`` choose it. With no folds either, it is a
        tenth of the least penalty that selects nothing.
    folds : list of (training rows, held-out rows)
    rule : {"min", "1se"}
        The least cross-validated deviance, or the highest penalty within one standard error of it.
    unpenalized : sequence of int
        Columns that are always in the model. As in glmnet, the others share out their part of the penalty.
    max_selected : int, optional
        Each fit, in the folds too, stops lowering its penalty before it has more penalised genes than this.
    stop_early : bool
        Leave the path once the cross-validated deviance has clearly turned upward. A `Gaussian` fit under
        the rule "min" with no cap also takes only every third penalty, except around the least deviance.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010), J Stat Softw 33(1). Simon et al. (2011), J Stat Softw 39(5).
    """
    X = np.asarray(X)
    _check(X, likelihood, l1_ratio, penalty, rule)
    penalized = _penalized(unpenalized, X.shape[1])
    most = _cap(max_selected, int(penalized.sum()), l1_ratio)
    validation = Validation(likelihood, folds)
    weights = np.vstack([likelihood.weights / len(X), *validation.training])
    genes = Genes.of(X, likelihood.order, weights)
    factor = len(penalized) / max(1, int(penalized.sum()))
    lasso, ridge = factor * l1_ratio, factor * (1 - l1_ratio)
    fits = []
    for own, scale in zip(weights, genes.spread, strict=True):
        scale[:] = np.where(scale > 0, scale * penalized, np.inf)
        fits.append(Fit(genes.Z, likelihood, own, scale, lasso, ridge))
    renew_slopes(fits)
    for fit in fits:
        fit.start()
    whole, tuned = fits[0], penalty is None and len(folds) > 0
    highest, unit = whole.solution.penalty, likelihood.unit
    if penalty is not None:
        penalty /= unit
    elif not tuned:
        penalty = highest * _UNTUNED_SHARE * (1 if l1_ratio >= LEAST_L1_RATIO else 0.01)
    penalties = _penalties(highest, 0.01 if len(X) < X.shape[1] else 1e-4, penalty)

    hasty = tuned and stop_early
    stride = likelihood.stride if hasty and rule == "min" and most is None else 1
    steps = _walk(fits, penalties, most, validation, stride, hasty)
    if stride > 1 and len(steps) > 1:
        # Go back to the step before the least deviance, and take every penalty from there to the one after.
        least = validation.choose(rule)
        back = max(least - 1, 0)
        for fit, solution in zip(fits, steps[back].solutions, strict=True):
            fit.return_to(solution, solution.penalty)
            fit.settle(PATH_TOLERANCE)
        validation.forget_after(back)
        steps[back + 1 :] = _walk(fits, penalties[back * stride + 1 : (least + 1) * stride], most, validation)
    chosen = validation.choose(rule) if tuned else len(steps) - 1
    solution, capped = steps[chosen].solutions[0], steps[chosen].capped
    if not capped:
        whole.return_to(solution, solution.penalty)
        whole.settle(FINAL_TOLERANCE)
        if most is not None and whole.n_selected() > most:
            whole.before = steps[max(chosen - 1, 0)].solutions[0]
            whole.back_off(most)

    coef, intercept = _on_own_scale(whole, genes)
    return Net(
        unit * coef,
        unit * intercept + likelihood.origin,
        unit * whole.solution.penalty,
        unit * validation.held_out(chosen) + likelihood.origin if folds else None,
        unit * np.array([step.penalty for step in steps]),
        unit**2 * np.array(validation.deviance) if folds else None,
        unit**2 * validation.standard_errors() if folds else None,
        whole.converged and (not folds or validation.converged[chosen]),
    )


class _Step(NamedTuple):
    """Every fit's solution at one penalty, and whether the cap had stopped the fit to all samples."""

    penalty: float
    solutions: list[Solution]
    capped: bool


def _walk(
    fits: list[Fit],
    penalties: Floats,
    most: int | None,
    validation: Validation,
    stride: int = 1,
    stop_early: bool = False,
) -> list[_Step]:
    """Follow the penalties. Long strides only look for where the least deviance is, and so may be rough."""
    steps = []
    for penalty in follow(fits, penalties[::stride], most, rough=stride > 1):
        steps.append(_Step(penalty, [fit.solution for fit in fits], fits[0].capped))
        validation.record(fits[1:])
        if stop_early and validation.has_turned(_PATIENCE // stride):
            break
    return steps


def column_numbers(columns: Any, names: Any) -> list[int]:
    """The positions of an estimator's ``unpenalized`` columns, each given by name or by position."""
    given = np.atleast_1d(np.array(columns, dtype=object)).tolist()
    known: dict[Any, int] = {name: column for column, name in enumerate(names)}
    known |= {n: int(n) for n in given if isinstance(n, Integral)}
    if unknown := [name for name in given if isinstance(name, bool) or name not in known]:
        raise InputError(
            f"unpenalized names {name_some(unknown)}, which X lacks.\nGive columns' names or positions."
        )
    return [known[name] for name in given]


def _on_own_scale(fit: Fit, genes: Genes) -> tuple[Floats, Floats]:
    (penalty, entries, values), likelihood = fit.solution, fit.likelihood
    flat = np.zeros((len(likelihood.targets), len(genes.sd)))
    flat.put(entries, values[: len(entries)])
    coef, levels = flat.T / genes.sd[:, None], values[len(entries) :]
    free = (fit.scale == 0) | (penalty == 0)
    coef[free] = likelihood.without_shift(coef[free], np.zeros(1))
    return coef, likelihood.without_shift(levels, levels) - genes.mean @ coef


def _penalties(highest: float, least_share: float, last: float | None) -> Floats:
    """glmnet's path, or the part of it that leads to ``last``."""
    # A hair above, so that rounding lets no gene in at the first penalty.
    highest = highest * (1 + 3e-5) if highest > 0 else 1.0
    if last is None:
        return np.geomspace(highest, highest * least_share, N_PENALTIES)
    steps = np.geomspace(highest, highest * 1e-6, N_PENALTIES)
    return np.append(steps[steps > last], float(last))


def _check(X: np.ndarray, likelihood: Likelihood, l1_ratio: float, penalty: float | None, rule: str) -> None:
    if X.ndim != 2 or len(X) != len(likelihood.order) or not X.shape[1]:
        raise InputError(
            f"X has shape {X.shape}, and the outcome has {len(likelihood.order):,} samples.\n"
            "Give a row for each sample, and a column for each gene."
        )
    if not 0 <= l1_ratio <= 1:
        raise InputError(f"l1_ratio is {l1_ratio}. Give a number from 0 to 1.")
    if penalty is not None and not 0 <= penalty < np.inf:
        raise InputError(f"penalty is {penalty}. Give a finite number from 0 up, or None to tune it.")
    if rule not in RULES:
        raise InputError(f"rule is {rule!r}. Give 'min' or '1se'.")


def _penalized(unpenalized: Any, n_genes: int) -> np.ndarray:
    columns = np.asarray(unpenalized)
    if columns.size and (columns.dtype.kind not in "iu" or columns.min() < 0 or columns.max() >= n_genes):
        raise InputError(f"unpenalized is {unpenalized!r}. Give column numbers from 0 to {n_genes - 1}.")
    return ~np.isin(np.arange(n_genes), columns)


def _cap(max_selected: int | None, n_penalized: int, l1_ratio: float) -> int | None:
    if max_selected is None or require_count(max_selected, "The cap on genes", 1) >= n_penalized:
        return None
    if l1_ratio < LEAST_L1_RATIO:
        raise InputError(
            f"An l1_ratio of {l1_ratio:g} keeps every gene, so it cannot keep to {max_selected:,}.\n"
            "Raise l1_ratio, or lift the cap."
        )
    return int(max_selected)
