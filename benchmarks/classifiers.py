"""The classifiers' speed beside scikit-learn and skrebate, and what each costs on a real cohort."""

from functools import partial

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import NearestCentroid

import cohortsplit as cs
from benchmarks.harness import Skipped, cpu_seconds, real_data, table
from cohortsplit.classifiers import ShrunkenCentroids
from cohortsplit.models.catalogue import CLASSIFIERS, make_classifier
from cohortsplit.models.classification.shrunken_centroids import Centroids
from cohortsplit.models.ranking.moments import class_moments
from cohortsplit.models.ranking.relieff import relieff

N_SAMPLES, N_OUTER, N_INNER = 160, 5, 10
N_RELIEF_GENES, N_NEIGHBORS = 1000, 20
N_TRIES = 2


def measure() -> str:
    X, y = (data.to_numpy() for data in cohort("rosenwald", "class", "GCB"))
    X, _, y, _ = train_test_split(X, y, train_size=N_SAMPLES, stratify=y, random_state=0)
    head = (
        f"## Speed of the classifiers\n\nEvery time, ours and the peer's alike, is the least of {N_TRIES} "
        "runs on one thread, so compilation is not counted. Each ratio is for the one method that it names."
    )
    return "\n\n".join([head, centroids(X, y), relief(X, y), one_fit_each()])


def cohort(name, outcome, positive):
    folder = real_data() / "cohorts" / name
    read = cs.read_cohort(
        folder / "samples.csv", folder / "expression.csv.gz", outcome=outcome, positive=positive
    )
    return read.X, read.y


def centroids(X, y) -> str:
    areas = {}

    def ours():
        model = ShrunkenCentroids(n_inner_folds=N_INNER)
        areas["ours"] = cs.nested_cv(X, y, classifier=model, n_folds=N_OUTER, rng=0).auc.estimate

    moments = class_moments(X, y)
    # scikit-learn refuses a threshold of 0. None means the same.
    thresholds = [None, *Centroids.of(moments, moments.counts).path()[1:]]

    def theirs():
        grid = {"shrink_threshold": thresholds}
        search = GridSearchCV(NearestCentroid(priors="empirical"), grid, cv=N_INNER, error_score="raise")
        outer = StratifiedKFold(N_OUTER, shuffle=True, random_state=0)
        areas["theirs"] = cross_val_score(search, X, y, cv=outer, scoring="roc_auc").mean()

    fast, slow = cpu_seconds(ours, N_TRIES), cpu_seconds(theirs, N_TRIES)
    rows = [
        ("`nested_cv` of `ShrunkenCentroids()`", f"{fast:.2f}", f"{areas['ours']:.3f}"),
        ("`cross_val_score` of `GridSearchCV(NearestCentroid())`", f"{slow:.1f}", f"{areas['theirs']:.3f}"),
    ]
    return (
        "### Shrunken centroids\n\n"
        f"Nested cross-validation on {len(X)} Rosenwald samples and {X.shape[1]:,} genes: {N_OUTER} outer "
        f"folds, {N_INNER} inner folds and {len(thresholds)} thresholds. Both run whole, each "
        "with its own folds.\n\n"
        f"{table(['Method', 'CPU seconds', 'AUC'], rows)}\n\n"
        f"cohortsplit is **{slow / fast:.0f} times faster** (target: 50)."
    )


def relief(X, y) -> str:
    try:
        from skrebate import ReliefF
    except ImportError:
        raise Skipped("skrebate is absent; install the `bench` dependency group") from None
    X = np.ascontiguousarray(X[:, np.argsort(-X.var(axis=0))[:N_RELIEF_GENES]])
    # skrebate has no rank weights, so ours are made equal too.
    ours = partial(relieff, X, y, n_neighbors=N_NEIGHBORS, sigma=np.inf)
    peer = ReliefF(n_neighbors=N_NEIGHBORS)
    fast, slow = cpu_seconds(ours, N_TRIES), cpu_seconds(lambda: peer.fit(X, y), N_TRIES)
    agreement = spearmanr(ours(), peer.feature_importances_).statistic
    rows = [("cohortsplit", f"{fast:.4f}"), ("skrebate", f"{slow:.1f}")]
    return (
        "### ReliefF\n\n"
        f"The same samples and their {X.shape[1]:,} most variable genes, with {N_NEIGHBORS} equally weighted "
        "neighbours.\n\n"
        f"{table(['Method', 'CPU seconds'], rows)}\n\n"
        f"cohortsplit is **{slow / fast:,.0f} times faster**. The two sets of gene weights have a rank "
        f"correlation of {agreement:.3f}."
    )


def one_fit_each() -> str:
    X, y = cohort("scanb", "er_status", "negative")
    X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=2 / 3, stratify=y, random_state=0)
    gene_sets = cs.read_gene_sets(real_data() / "genesets" / "h.all.v7.0.symbols.gmt")
    rows = []
    for name in CLASSIFIERS:
        model = make_classifier(name, gene_sets=gene_sets)
        seconds = cpu_seconds(partial(model.fit, X_train, y_train), N_TRIES)
        area = roc_auc_score(y_test, model.decision_function(X_test))
        rows.append((f"`{name}`", f"{seconds:.2f}", f"{len(model.support_):,}", f"{area:.3f}"))
    return (
        "### One fit of each classifier\n\n"
        f"ER-negative against ER-positive in SCAN-B, with the hallmark gene sets: {len(X_train)} training "
        f"samples drawn at random, {X.shape[1]:,} genes and {len(X_test)} test samples. A fit includes its "
        "tuning.\n\n" + table(["Classifier", "CPU seconds", "Genes used", "Test AUC (target: 0.9)"], rows)
    )
