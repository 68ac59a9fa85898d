"""Logistic and multinomial regression with the elastic-net penalty."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import CohortWarning
from cohortsplit.models.classification.base import LinearClassifier, TrainingSet
from cohortsplit.models.classification.tuning import unshrunk
from cohortsplit.models.linear import Binomial, Multinomial, column_numbers, elastic_net
from cohortsplit.models.linear.tuning import Net
from cohortsplit.saved_state import Layout, Numbers, require


class PenalizedLogistic(LinearClassifier):
    """Logistic regression with the elastic-net penalty, for two classes or more. It selects genes as it fits.

    Parameters
    ----------
    penalty : float, optional
        glmnet's lambda, on standardised genes. By default it is chosen by the inner folds' deviance.
    l1_ratio : float
        glmnet's alpha: 1 is the lasso, and 0 is ridge regression.
    n_folds : int
        At most this many inner folds, and no more than the smallest class has patients.
    rule : {"min", "1se"}
        The penalty with the least deviance, or the highest within one standard error of it.
    max_genes : int, optional
        Stop lowering the penalty before more penalised genes than this enter, in the inner folds too. A tuned
        model's weights are then scaled up together, as far as the folds' held-out scores bear. If one of
        several classes gets under half its share of the genes, each is fitted against the rest on an equal
        share.
    unpenalized : sequence of str or int
        Columns, by name or position, that are always in the model and are not shrunk.
    priors : {"auto", "training", "equal"}
        How common the probabilities take each class to be. ``"training"`` gives glmnet's. ``"equal"`` divides
        them by the training shares, so that the most probable class is the best call for balanced accuracy.
        ``"auto"`` is equal where the penalty is tuned for more than two classes, and training elsewhere.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation. There may be none.
    coef_, intercept_ : ndarray of shape (n_outputs, n_genes) and (n_outputs,)
        ``decision_function`` is ``X @ coef_.T + intercept_``. Two classes have one output, and more have one
        each.
    tuning_ : dict
        ``penalty``, ``priors``, ``n_genes`` and ``converged``.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1).

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> model = PenalizedLogistic(max_genes=1, random_state=0).fit(X, X[:, 7] > 0)
    >>> model.selected_features_, model.coef_.shape
    (['x7'], (1, 100))
    """

    _saved: ClassVar[Layout] = {**LinearClassifier._saved, "intercept_": Numbers(("outputs",))}
    _several_classes = True
    _folds_parameter = "n_folds"

    def __init__(
        self,
        penalty: float | None = None,
        l1_ratio: float = 0.5,
        *,
        n_folds: int = 10,
        rule: str = "min",
        max_genes: int | None = None,
        unpenalized: Any = (),
        priors: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.n_folds = n_folds
        self.rule = rule
        self.max_genes = max_genes
        self.unpenalized = unpenalized
        self.priors = priors
        self.random_state = random_state

    @property
    def coef_(self) -> Floats:
        return np.atleast_2d(super().coef_)

    def _check_parameters(self) -> None:
        self._require_number("penalty", zero=True, optional=True)
        self._require_number("l1_ratio", most=1, zero=True)
        self._require_max_genes()
        if self.rule not in ("min", "1se"):
            self._refuse("rule", "'min' or '1se'", False)
        if self.priors not in ("auto", "training", "equal"):
            self._refuse("priors", "'auto', 'training' or 'equal'", False)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        require(
            self.intercept_.shape == (self.weights_.shape[1:] or (1,)), "intercept_", "has the wrong shape"
        )

    def _starves_a_class(self, coef: Floats) -> bool:
        """Whether a panel that is about full gives some class less than half its share of the genes."""
        share = (self.max_genes or 0) // coef.shape[1]
        is_full = coef.any(axis=1).sum() >= 0.8 * (self.max_genes or np.inf)
        return bool(is_full and 2 * np.count_nonzero(coef, axis=0).min() < share)

    def _fit(self, training: TrainingSet) -> None:
        several, tuned = training.n_classes > 2, self.penalty is None
        fit = partial(
            elastic_net,
            training.X,
            l1_ratio=self.l1_ratio,
            penalty=self.penalty,
            folds=training.folds if tuned else (),
            rule=self.rule,
            unpenalized=column_numbers(self.unpenalized, getattr(self, "feature_names_in_", ())),
        )
        net = fit((Multinomial if several else Binomial)(training.y), max_selected=self.max_genes)
        if several and tuned and self._starves_a_class(net.coef):
            net = _each_against_the_rest(fit, training.y, self.max_genes or 0, net)
        if not net.converged:
            message = (
                f"PenalizedLogistic did not converge at a penalty of {net.penalty:.3g}, which happens when "
                "the classes can be separated.\nGive a higher penalty, or leave fewer columns unpenalised."
            )
            warnings.warn(message, CohortWarning, stacklevel=4)
        genes = np.flatnonzero(net.coef.any(axis=1))
        effects = np.abs(net.coef[genes]).max(axis=1) * training.X[:, genes].std(axis=0)
        self._select_genes(genes[np.argsort(-effects, kind="stable")])
        self.weights_ = net.coef[genes] if several else net.coef[genes, 0]
        self.intercept_ = net.intercept
        if net.held_out is not None and (self.max_genes or np.inf) < training.X.shape[1]:
            held_out = net.held_out if several else net.held_out[:, 0]
            self.weights_, self.intercept_ = unshrunk(self.weights_, net.intercept, held_out, training.y)
        equal = self.priors == "equal" or (self.priors == "auto" and several and tuned)
        if equal:
            sizes = np.log(np.bincount(training.y))
            self.intercept_ = self.intercept_ - (sizes - sizes.mean() if several else sizes[1] - sizes[0])
        self.tuning_ = {
            "penalty": net.penalty,
            "priors": "equal" if equal else "training",
            "n_genes": len(genes),
            "converged": net.converged,
        }


def _one_against_the_rest(fit: Callable[..., Net], y: Ints, most: int) -> Net:
    """Its shrinkage is undone here, since each class's is another."""
    net = fit(Binomial(y), max_selected=most)
    if net.held_out is None:
        return net
    coef, ends = unshrunk(net.coef, np.append(net.intercept, net.held_out), net.held_out[:, 0], y)
    return replace(net, coef=coef, intercept=ends[:1], held_out=ends[1:, None])


def _each_against_the_rest(fit: Callable[..., Net], y: Ints, most: int, joint: Net) -> Net:
    """A net for each class, with a penalty and a share of the panel of its own.

    Under one penalty, the classes that are easiest to tell fill the panel before a hard one gets a gene.
    """
    shares = np.bincount(y) / len(y)
    sizes = map(len, np.array_split(range(most), len(shares)))
    nets = [_one_against_the_rest(fit, (y == k).astype(np.intp), size) for k, size in enumerate(sizes)]
    # With no genes a net gives its class's log odds, and the softmax needs its log share.
    offsets = np.log1p(-shares)
    held_out = [net.held_out for net in nets if net.held_out is not None]
    return replace(
        joint,
        coef=np.hstack([net.coef for net in nets]),
        intercept=np.concatenate([net.intercept for net in nets]) + offsets,
        penalty=min(net.penalty for net in nets),
        held_out=np.hstack(held_out) + offsets if held_out else None,
        converged=all(net.converged for net in nets),
    )
