"""Whether locked cut-offs hit their aim, and whether the test of added value keeps its size."""

from pathlib import Path

import numpy as np
import pandas as pd

import cohortsplit as cs
from benchmarks.harness import real_data, table
from cohortsplit.data.cohort import Cohort
from cohortsplit.evaluation.final_models import fit_model, train_models
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.outcomes.cutoffs import parse_cutoff
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.study.fitting.clinical import against_clinical
from cohortsplit.study.workspace import Workspace

N_COHORTS, N_NULL, N_TRUE = 200, 300, 100
AIM = parse_cutoff("sensitivity=0.9")


def measure() -> str:
    return "\n\n".join(["## Cut-offs and added value", cutoffs(), added_value()])


def simulated(rng, n_train, effect):
    y = (rng.permutation(n_train + 1000) % 5 < 2).astype(int)
    X = rng.normal(size=(len(y), 300))
    X[:, :10] += effect * y[:, None]
    return pd.DataFrame(X).add_prefix("g"), y


def reached(X, y, n_train, name, seed):
    """The locked model's sensitivity on the samples that it was not trained on."""
    fitted = fit_model(Recipe(cutoff=AIM).work(X[:n_train], y[:n_train], name), name, rng=seed)
    return np.mean(fitted.model.predict_proba(X[n_train:][y[n_train:] == 1])[:, 1] > fitted.cutoff)


def cutoffs() -> str:
    folder = real_data() / "cohorts" / "metabric"

    def from_metabric(outcome, positive):
        cohort = cs.read_cohort(
            folder / "samples.csv", folder / "expression.csv.gz", outcome=outcome, positive=positive
        )
        return lambda rng, _: (
            cohort.X.iloc[rows := rng.permutation(len(cohort.X))],
            cohort.y.to_numpy()[rows],
        )

    tasks = [
        ("simulated, strong", lambda rng, n: simulated(rng, n, 0.8), 100, "ccp"),
        ("simulated, weak", lambda rng, n: simulated(rng, n, 0.45), 150, "ccp"),
        ("simulated, strong", lambda rng, n: simulated(rng, n, 0.8), 100, "enet"),
        ("metabric, death from the cancer", from_metabric("dss_event", "1"), 200, "nsc"),
        ("metabric, ER negative", from_metabric("er_status", "negative"), 200, "ccp"),
    ]
    rows = []
    for label, draw, n_train, name in tasks:
        figures = [
            reached(*draw(np.random.default_rng(k), n_train), n_train, name, k) for k in range(N_COHORTS)
        ]
        spread = "{:.2f} to {:.2f}".format(*np.quantile(figures, [0.1, 0.9]))
        rows.append((label, n_train, f"`{name}`", f"**{np.mean(figures):.3f}**", spread))
    return (
        "### The sensitivity that a locked cut-off reaches\n\n"
        f"`--cutoff sensitivity=0.9` in {N_COHORTS} training sets for each row, judged on fresh samples: "
        "1,000 simulated ones, or the rest of the cohort. The mean should be 0.87 to 0.93. Any one study's "
        "cut-off is as uncertain as the last column shows.\n\n"
        + table(["Cohorts", "Training samples", "Model", "Mean", "Middle 80% of studies"], rows)
    )


def _outcomes(rng, risk):
    death, left = rng.exponential(np.exp(-risk)), rng.uniform(0.3, 3, len(risk))
    return {
        "two classes": ("ccp", pd.Series((risk + rng.logistic(size=len(risk)) > 0.3).astype(int))),
        "three classes": (
            "nsc",
            pd.Series((np.outer(risk, [-1, 0, 1]) + rng.gumbel(size=(len(risk), 3))).argmax(1)),
        ),
        "survival": ("ccp", pd.DataFrame({"event": death < left, "time": np.minimum(death, left)})),
    }


class _Sheet(Workspace):
    """A study with no files: all that the clinical models ask of one."""

    def columns(self, name):
        return ["size", "age", "er"] if name == "clinical" else []

    def cohort(self):
        return Cohort(pd.DataFrame(), pd.DataFrame())


def added(label, seed, gain, n_train=120, n_test=80):
    """Ten genes follow tumour size, which is prognostic. With a ``gain``, ten more tell what it does not."""
    rng, n_samples = np.random.default_rng(seed), n_train + n_test
    size, hidden = rng.normal(size=(2, n_samples))
    sheet = pd.DataFrame(
        {"size": size, "age": rng.normal(size=n_samples), "er": rng.choice(["+", "-"], n_samples)}
    )
    X = pd.DataFrame(
        rng.normal(size=(n_samples, 100)) + np.repeat([size, hidden, *np.zeros((8, n_samples))], 10, 0).T
    )
    X, (name, y) = X.add_prefix("g"), _outcomes(rng, size + gain * hidden)[label]
    kind = truth_of(X[:n_train], y[:n_train]).kind
    trained = train_models(Recipe().work(X[:n_train], y[:n_train], name), n_repeats=1, rng=seed)[name]
    held = HeldOut.pooled(trained.folds)
    fields, _ = against_clinical(
        _Sheet(Path()),
        Cohort(X[:n_train], sheet[:n_train], y[:n_train]),
        sheet[n_train:],
        truth_of(X[n_train:], y[n_train:], kind=kind),
        kind.predict(trained.model, X[n_train:]),
        kind.link(held.predicted)[np.argsort(held.rows)],
        accept=(),
    )
    result = fields["added_value"]
    return result.p_value <= 0.05, result.difference.estimate


def added_value() -> str:
    rows = []
    for label in ("two classes", "three classes", "survival"):
        null, true = (
            np.mean([added(label, k, gain) for k in range(n)], axis=0)
            for gain, n in ((0, N_NULL), (1, N_TRUE))
        )
        rows.append((label, f"**{null[0]:.1%}**", f"{null[1]:+.3f}", f"{true[0]:.0%}", f"{true[1]:+.3f}"))
    return (
        "### Do the genes add?\n\n"
        "120 training and 80 test samples, and three clinical columns, of which tumour size is prognostic. "
        f"In {N_NULL} cohorts the genes only echo the size, and the test should reject in at most 7%. In "
        f"{N_TRUE} more, other genes follow a second risk as strong as the size's. The gain is the combined "
        "model's on the clinical one, in the headline metric.\n\n"
        + table(["Outcome", "Rejects, echo only", "Mean gain", "Power, genes add", "Mean gain"], rows)
    )
