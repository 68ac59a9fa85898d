"""Whether the tests against other signatures, and the test of who benefits, keep their size."""

import numpy as np
import pandas as pd

from benchmarks.harness import remembered, table
from cohortsplit.evaluation.fitting import Table, Work, predict, train
from cohortsplit.evaluation.permutation import rank_p_value
from cohortsplit.evaluation.random_panels import predict_from_random_panels
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.resampling.estimators import seeded
from cohortsplit.study.scoring.treatment import interaction_test

N_NULL, N_TRUE, N_RANDOM = 500, 100, 50
KINDS = ("two classes", "survival", "competing risks", "continuous")
# The patients, the samples of each, and the batches.
DESIGNS = {
    "40 patients": (40, 1, 1),
    "200 patients": (200, 1, 1),
    "100 patients, 3 samples each": (100, 3, 1),
    "200 patients in 4 batches": (200, 1, 4),
    "100 patients in 25 batches": (100, 1, 25),
}


def measure() -> str:
    return "\n\n".join(["## Rivals and treatment", paired(), benefit(), random_signatures()])


def outcome(rng, kind, link):
    """``link`` is the log odds, the log hazard or the mean."""
    n = len(link)
    if kind == "two classes":
        return pd.Series((rng.logistic(size=n) < link - 0.4).astype(int))
    if kind == "continuous":
        return pd.Series(link + rng.normal(size=n))
    death, left = rng.exponential(np.exp(-link)), rng.uniform(0.3, 3, n)
    if kind == "survival":
        return pd.DataFrame({"event": death <= left, "time": np.minimum(death, left)})
    # Fine and Gray's model: at a link of 0, 60% have the event in the end.
    draw = rng.random(n)
    is_event = draw < 1 - 0.4 ** np.exp(link)
    level = np.minimum((1 - (1 - draw) ** np.exp(-link)) / 0.6, 1 - 1e-12)
    death = np.where(is_event, -np.log1p(-level), rng.exponential(size=n))
    seen = death <= left
    return pd.DataFrame(
        {"event": seen & is_event, "time": np.minimum(death, left), "competing": seen & ~is_event}
    )


def cohort(seed, kind, design, effect=0.0, interaction=0.0):
    """The truth, the arms, and two equally good scores. Batches differ in score, outcome and effect."""
    (n, copies, n_batches), rng = DESIGNS[design], np.random.default_rng(seed)
    batch, treated, risk = np.arange(n) % n_batches, rng.random(n) < 0.6, rng.normal(size=n)
    offset = np.linspace(-1, 1, n_batches)[batch] * (n_batches > 1)
    link = 0.8 * risk + offset / 2 + treated * (effect * (1 + offset) + interaction * risk)
    rows = np.repeat(np.arange(n), copies)
    y = outcome(rng, kind, link).iloc[rows].reset_index(drop=True)
    scores = (risk + offset + rng.normal(0, 0.5, (2, n)))[:, rows] + rng.normal(0, 0.2, (2, len(rows)))
    truth = truth_of(pd.DataFrame(index=y.index), y, rows if copies > 1 else None)
    return truth.within(pd.Series(batch[rows]) if n_batches > 1 else None), treated[rows], scores


@remembered
def paired_rejections(kind, design, count=N_NULL):
    def p_value(seed):
        truth, _, (ours, theirs) = cohort(seed, kind, design)
        metric = next(one for one in truth.kind.metrics if one.ranks)
        return truth.compared(Predicted(ours), Predicted(theirs), metric).p_value

    return np.mean([p_value(seed) <= 0.05 for seed in range(count)])


@remembered
def interaction_rejections(kind, design, interaction, count):
    trials = (cohort(seed, kind, design, -0.5, interaction) for seed in range(count))
    return np.mean(
        [interaction_test(truth, arm, scores[0]).p_value(0) <= 0.05 for truth, arm, scores in trials]
    )


def paired() -> str:
    rows = [(design, *(f"{paired_rejections(kind, design):.1%}" for kind in KINDS)) for design in DESIGNS]
    return (
        "### Two equally good signatures\n\n"
        f"How often the paired test of AUC, C or correlation rejects, in {N_NULL} cohorts. It should in at "
        "most 7%.\n\n" + table(["Test set", *map(str.capitalize, KINDS)], rows)
    )


def benefit() -> str:
    def cell(kind, design):
        size = interaction_rejections(kind, design, 0.0, N_NULL)
        return f"**{size:.1%}**, {interaction_rejections(kind, design, -0.7, N_TRUE):.0%}"

    rows = [(design, *(cell(kind, design) for kind in KINDS)) for design in DESIGNS]
    return (
        "### Who benefits\n\n"
        f"First, how often the test of interaction rejects in {N_NULL} trials where the score is purely "
        f"prognostic and the treatment works. It should in at most 7%. Then its power in {N_TRUE} more, "
        "where the odds ratio or hazard ratio halves with each SD of the true risk, or the mean falls by "
        "0.7 SD of the errors. 60% are treated, and the score is a noisy measure of that risk. Batches "
        "differ in their "
        "scores and in the treatment's effect.\n\n" + table(["Test set", *map(str.capitalize, KINDS)], rows)
    )


@remembered
def stands_out(name, n_informative, effect, seed):
    rng = np.random.default_rng(seed)
    y, X = pd.Series(rng.permutation(120) % 2), rng.normal(size=(120, 200))
    X[:, :n_informative] += effect * y.to_numpy()[:, None]
    X = pd.DataFrame(X).add_prefix("g")
    truth, test = truth_of(X[:80], y[:80]), truth_of(X[80:], y[80:])
    estimator = Recipe(max_genes=10).estimator(name, truth.kind)
    work = Work(Table.of(X[:80]), truth, {name: estimator})
    model = train(seeded(estimator, seed), work, np.arange(80))
    if not (size := len(model.selected_features_)):
        return False
    others = predict_from_random_panels(work, X[80:], n_panels=19, n_genes=size, rng=seed, n_jobs=1)
    return (
        rank_p_value(test.value(predict(model, work, X[80:])), np.array([*map(test.value, others)])) <= 0.05
    )


def random_signatures() -> str:
    signals = {"No gene": (0, 0.0), "Every gene alike": (200, 0.4), "3 genes": (3, 1.0)}
    rows = [
        (
            name,
            *(
                f"{np.mean([stands_out(name, *signal, seed) for seed in range(N_RANDOM)]):.0%}"
                for signal in signals.values()
            ),
        )
        for name in ("blend", "enet")
    ]
    return (
        "### Random signatures\n\n"
        f"How often a model of at most 10 of 200 genes stands out from 19 random ones, in {N_RANDOM} cohorts "
        "of 80 training and 40 test samples, by which genes tell the two classes apart. Only in the last "
        "column "
        "should it do so in more than about 5%.\n\n" + table(["Model", *signals], rows)
    )
