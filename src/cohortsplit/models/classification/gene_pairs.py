"""Top-scoring pairs."""

from typing import Any

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.models.classification.base import Classifier, TrainingSet
from cohortsplit.models.classification.several import softmax_slopes
from cohortsplit.models.classification.tuning import logistic_slopes
from cohortsplit.models.pairs import PairVotes


class GenePairs(PairVotes, Classifier):
    """Count the votes of rules "A above B", which are the same in any unit, logged or not.

    Parameters
    ----------
    n_pairs : int, optional
        The number of rules. By default inner cross-validation chooses from 1 to 25, or that many for each
        class if there are more than two: the most that come within a standard error of the best.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. A rule takes two.
    n_inner_folds : int
        At most this many inner folds, and no more than the smallest class has patients.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    rules_ : list of (str, str)
        The genes A and B of each rule, best first. No gene is in two.
    selected_features_ : list of str
        The same genes, in one list.
    weights_, intercept_ : ndarray, float or ndarray
        The log odds are the intercept plus each rule's vote times its weight. See ``signature``.
    tuning_ : dict
        ``rules`` and ``n_genes``.

    Notes
    -----
    Pairs are sought among the genes whose ranks differ most between the classes, and others of like level.
    The papers call by the majority, and give no probabilities. Here a rule weighs as much as it divides the
    classes, and a logistic map that takes them as equally likely is fitted to the inner folds' held-out
    votes.

    References
    ----------
    Geman, d'Avignon, Naiman and Winslow (2004), Statistical Applications in Genetics and Molecular Biology
    3:19. Tan, Naiman, Xu, Winslow and Geman (2005), Bioinformatics 21:3896.

    Examples
    --------
    >>> X = [[1, 2, 9], [3, 5, 8], [2, 3, 7], [2, 1, 9], [6, 4, 8], [3, 2, 7]]
    >>> model = GenePairs().fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.rules_, model.predict([[900, 500, 0]])
    ([('x0', 'x1')], array([1]))
    """

    _several_classes = True

    def __init__(
        self,
        n_pairs: int | None = None,
        *,
        max_genes: int | None = None,
        n_inner_folds: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_pairs = n_pairs
        self.max_genes = max_genes
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _score(self, X: Floats) -> Floats:
        return super()._score(X).round(12)  # Other votes of equal weight then give an exact tie.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's two features, which make one rule
        return tags

    def _fit(self, training: TrainingSet) -> None:
        y, members = training.y, np.eye(training.n_classes)[training.y]
        is_two = training.n_classes == 2
        rules, held_out = self._find_rules(training.X, members[:, 1:] if is_two else members, training.folds)
        if held_out is None:
            slope = 1.0
        else:
            slope = float(
                (logistic_slopes(held_out, y) if is_two else softmax_slopes(held_out[:, None], y))[0]
            )
        self._set_rules(training.X, rules, slope)
