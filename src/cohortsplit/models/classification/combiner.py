"""Linear discriminant analysis on COMBINER's pathway modules."""

from typing import Any

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.base import LinearClassifier, TrainingSet
from cohortsplit.models.classification.discriminant import eliminate, fit_lda
from cohortsplit.models.classification.pathways import GeneMap, GeneSets, PathwayClassifier
from cohortsplit.models.pathways.core_modules import Modules, infer_modules
from cohortsplit.resampling.folds import inner_folds, most_folds, stratified_folds

MAX_MODULES = 100
# Each third must have two patients of each class, for the folds of the elimination.
_LEAST_PATIENTS = 6


class Combiner(PathwayClassifier, LinearClassifier):
    """Infer a core module in each pathway, eliminate pathways by consensus, and fit LDA on the rest.

    The training set is cut in three, ``n_partitions`` times: one part to infer modules, one to eliminate
    pathways, and one to fit LDA on the pathways that at least half of the partitions kept. The final weights
    are the medians of those fits.

    Parameters
    ----------
    gene_sets : mapping of str to list
        Each pathway's genes, as the column names of a frame. An array's columns go by position: 0 or
        ``"x0"``.
    gene_map : mapping of str to list of str, optional
        The gene symbols of each column, if the columns are probes.
    n_partitions : int
        How many times the training set is cut in three.
    n_inner_repeats : int
        How many times the elimination part is cut into folds. All those folds vote on each elimination.
    shrinkage : float
        LDA multiplies the correlations between modules by 1 minus this.
    n_inner_folds : int
        At most this many folds of the elimination part, and no more than its smaller class has patients.
    random_state : int, Generator or None
        Seeds the partitions and the folds.

    Attributes
    ----------
    selected_features_ : list of str
        The pathways used, most often kept first.
    support_ : ndarray of int
        The columns of their modules' genes, in order.
    weights_, intercept_ : ndarray, float
        ``decision_function``, the log-odds, is ``X[:, support_] @ weights_ + intercept_``.
    tuning_ : dict
        ``n_pathways``, ``n_genes``, ``n_sets_matched`` and ``n_genes_matched``.

    Notes
    -----
    This is a reading of the method, not a copy that was checked against its authors' output. The manual lists
    the details that are our choices. With under six patients in a class, the training set is not cut.

    References
    ----------
    Yang, Daigle, Petzold and Doyle (2012), BMC Bioinformatics 13:12, as extended by Thakur et al. (2016),
    IEEE Life Sciences Letters, doi:10.1109/LLS.2016.2615086, section II-E.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(60, 6)), np.arange(60) % 2
    >>> X[:, :3] += 2 * y[:, None]
    >>> Combiner({"shifted": [0, 1, 2], "quiet": [3, 4, 5]}).fit(X, y).selected_features_
    ['shifted']
    """

    def __init__(
        self,
        gene_sets: GeneSets | None = None,
        gene_map: GeneMap | None = None,
        *,
        n_partitions: int = 10,
        n_inner_repeats: int = 3,
        shrinkage: float = 0.5,
        n_inner_folds: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.gene_sets = gene_sets
        self.gene_map = gene_map
        self.n_partitions = n_partitions
        self.n_inner_repeats = n_inner_repeats
        self.shrinkage = shrinkage
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_count("n_partitions")
        self._require_count("n_inner_repeats")
        self._require_number("shrinkage", most=1)

    def _fit(self, training: TrainingSet) -> None:
        names, sets, matched = self._match()
        columns = np.unique(np.concatenate(sets))
        X, y = training.X.take(columns, axis=1), training.y
        sets = [np.searchsorted(columns, members) for members in sets]
        partitions = self._partition(training)
        kept = [self._survivors(training, X, sets, first, second) for first, second, _ in partitions]
        modules = infer_modules(X, y, sets)
        chosen = _most_frequent(kept, modules)
        activities = modules.activities(X, chosen)
        fits = [fit_lda(activities[third], y[third], self.shrinkage)[0] for _, _, third in partitions]
        medians = np.median(fits, axis=0)
        # Medians are a direction only. LDA on their one score gives it a scale and a cut.
        (scale,), intercept = fit_lda(activities @ medians[:, None], y, 0.0)
        parts = scale * medians[:, None] * modules.weights[chosen]
        weights = np.bincount(modules.genes[chosen].ravel(), parts.ravel(), minlength=len(columns))
        self.support_, self.weights_ = columns[weights != 0], weights[weights != 0]
        self.intercept_ = intercept - float((parts * modules.means[chosen]).sum())
        self.selected_features_ = [names[pathway] for pathway in chosen]
        self.tuning_ = {"n_pathways": len(chosen), "n_genes": len(self.support_), **matched}

    def _best_first(self) -> Ints:
        """Pathways are what is ranked, so genes go by the size of their weights."""
        return np.argsort(-np.abs(self.weights_), kind="stable")

    def _partition(self, training: TrainingSet) -> list[list[Ints]]:
        """The rows for inference, for elimination and for the discriminant, in each partition."""
        if most_folds(training.y, training.groups) < _LEAST_PATIENTS:
            return [[np.arange(len(training.y))] * 3]
        cuts = [
            stratified_folds(training.y, training.groups, 3, training.rng) for _ in range(self.n_partitions)
        ]
        return [[part for _, part in cut] for cut in cuts]

    def _survivors(
        self, training: TrainingSet, X: Floats, sets: list[Ints], first: Ints, second: Ints
    ) -> Ints:
        """The pathways whose modules, inferred on the first rows, outlast elimination on the second."""
        modules = infer_modules(X[first], training.y[first], sets)
        candidates = modules.strongest(MAX_MODULES)
        y, groups = training.y[second], None if training.groups is None else training.groups[second]
        repeats = [
            inner_folds(y, groups, self.n_inner_folds, training.rng) for _ in range(self.n_inner_repeats)
        ]
        folds = [fold for repeat in repeats for fold in repeat]
        if len(candidates) == 1 or not folds:
            return candidates[:1]
        return candidates[eliminate(modules.activities(X[second], candidates), y, folds, self.shrinkage)]


def _most_frequent(kept: list[Ints], modules: Modules) -> Ints:
    """The pathways kept in half of the partitions, or failing that those kept most often."""
    times = np.bincount(np.concatenate(kept), minlength=len(modules.t))
    order = np.lexsort((-modules.t, -times))
    return order[times[order] >= min(len(kept) / 2, times.max())]
