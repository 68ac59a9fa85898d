"""How well a signature calls in another lab: as it is, adapted, and by models that need no reference."""

import tempfile
import warnings
from collections import defaultdict
from itertools import permutations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import cohortsplit as cs
from benchmarks.harness import real_data, table
from cohortsplit.study.adapting import reference
from cohortsplit.study.models.saved import SavedModel

FAMILIES = {
    "breast": ("er_status", "negative", ("breast_expo", "breast_vdx", "breast_nki")),
    "tb": ("tb", "active", ("tb_gse19439", "tb_gse107991", "tb_gse107992", "tb_gse101705")),
    "ovarian": ("serous", "serous", ("ovarian_gse51088", "ovarian_gse8842", "ovarian_gse6822")),
}
UNLOGGED = "tb_gse101705"
# The options of each model that needs no reference.
NO_REFERENCE = {"`--transform rank`": {"transform": "rank"}, "`pairs`": {"classifier": "pairs"}}
REFERENCES = {"10 unlabelled": (10, False), "20 unlabelled": (20, False), "30 labelled": (30, True)}
# Informative genes of 300, their effect and their correlation, and the sd of each gene's shift.
DESIGNS = [
    (10, 1.0, 0.0, 0.3),
    (10, 1.0, 0.0, 1.0),
    (20, 1.0, 0.0, 2.0),
    (30, 1.5, 0.3, 1.0),
    (10, 0.6, 0.0, 1.0),
]


def cohort(name: str, outcome: str, positive: str) -> tuple[pd.DataFrame, pd.Series]:
    folder = real_data() / "cohorts" / name
    y = pd.read_csv(folder / "samples.csv", index_col="sample_id")[outcome].dropna() == positive
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[y.index]
    X = pd.DataFrame(X.to_numpy(float), X.index, X.columns)
    return np.log2(X + 1) if name == UNLOGGED else X, y


def trained(X: pd.DataFrame, y: pd.Series, **options: str) -> SavedModel:
    with tempfile.TemporaryDirectory() as name:
        sheet, matrix, out = (Path(name, file) for file in ("samples.csv", "expression.csv", "study"))
        y.map({True: "yes", False: "no"}).rename("class").rename_axis("sample_id").to_csv(sheet)
        X.rename_axis("sample_id").to_csv(matrix)
        given = {"classifier": "nsc", "cv_folds": 2, "cv_repeats": 1, "impute": True, **options}
        cs.Study(out).train(samples=sheet, expression=matrix, outcome="class", positive="yes", **given)
        return cs.load_model(out / "models")


def accuracy(model: SavedModel, X: pd.DataFrame, y: pd.Series, align: str = "none") -> float:
    return balanced_accuracy_score(y, model.apply(X, None, align).predicted.called == 1)


def family(outcome: str, positive: str, names: tuple[str, ...], n_draws: int) -> dict[str, list[float]]:
    cohorts, found = {name: cohort(name, outcome, positive) for name in names}, defaultdict(list)
    models = {name: trained(*cohorts[name]) for name in names}
    others = {
        (name, title): trained(*cohorts[name], **how) for name in names for title, how in NO_REFERENCE.items()
    }
    rng = np.random.default_rng(0)
    for ours, theirs in permutations(names, 2):
        model, (X, y) = models[ours], cohorts[theirs]
        found["As it is"].append(accuracy(model, X, y))
        found["Whole cohort aligned"].append(accuracy(model, X, y, "genes"))
        found["AUC"].append(roc_auc_score(y, model.apply(X, None).ranking))
        for title in NO_REFERENCE:
            found[title].append(accuracy(others[ours, title], X, y))
        for title, (size, labelled) in REFERENCES.items():
            counts = np.zeros(2)
            for _ in range(n_draws):
                chosen = rng.permutation(len(X)) < size
                while y[~chosen].nunique() < 2 or (labelled and not 2 <= y[chosen].sum() <= size - 2):
                    chosen = rng.permutation(len(X)) < size
                adapted = model.adapt(X[chosen], y[chosen] if labelled else None)
                rest, truth = X[~chosen], y[~chosen]
                found[title].append(accuracy(adapted, rest, truth))
                counts += truth.sum(), adapted.apply(rest, None).predicted.probability.sum()
                mismatch = adapted.mismatch(rest, None)
                whole = mismatch.shifted or mismatch.other_scale
                found[f"{title} withheld"].append(1.0 if whole else mismatch.odd.mean())
                found[f"{title} warned"].append(not adapted.adaptation.mix_is_known)
            found[f"{title} O/E"].append(counts[0] / counts[1])
    return found


def simulated(
    n_informative: int, effect: float, correlation: float, shift: float, size: int, seed: int
) -> list[float]:
    """The balanced accuracy without a shift, what plain alignment and `adapt` lose, and whether it warned."""
    rng = np.random.default_rng(seed)
    base, genes = rng.uniform(6, 11, 300), [f"g{j}" for j in range(300)]

    def draw(n: int, share: float) -> tuple[pd.DataFrame, pd.Series]:
        y, noise = np.arange(n) < round(n * share), rng.normal(size=(n, 300))
        own = noise[:, :n_informative]
        own[:] = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * rng.normal(size=(n, 1))
        own += effect * y[:, None]
        ids = [f"s{i}" for i in range(n)]
        return pd.DataFrame(base + noise, ids, genes), pd.Series(y, ids)

    training, y = draw(120, 0.5)
    model, (theirs, _), (X, y) = trained(training, y), draw(size, 0.8), draw(2000, 0.5)
    offset, factor = rng.normal(1, shift, 300), np.exp(rng.normal(0.2, 0.2, 300))
    theirs, shifted = ((one - base) * factor + base + offset for one in (theirs, X))
    aligned = (shifted - theirs.mean()) / theirs.std() * training.std() + training.mean()
    adapted, best = model.adapt(theirs), accuracy(model, X, y)
    losses = best - accuracy(model, aligned, y), best - accuracy(adapted, shifted, y)
    return [best, *losses, not adapted.adaptation.mix_is_known]


def measure(n_draws: int = 10, n_cohorts: int = 10) -> str:
    # The resamples only say how sure `adapt` is, which is not measured here, and take most of its time.
    with (
        warnings.catch_warnings(action="ignore", category=cs.CohortWarning),
        patch.object(reference, "_N_RESAMPLES", 0),
    ):
        found = {name: family(*members, n_draws) for name, members in FAMILIES.items()}
        mixes = {
            design: np.mean([simulated(*design, 30, seed) for seed in range(n_cohorts)], axis=0)
            for design in DESIGNS
        }
    columns = ["AUC", "As it is", "Whole cohort aligned", *REFERENCES, *NO_REFERENCE]
    calls = [[name, *(f"{np.mean(own[one]):.3f}" for one in columns)] for name, own in found.items()]
    risks = [
        [
            *(name, title, f"{np.median(own[f'{title} O/E']):.2f}"),
            *(f"{np.mean(own[f'{title} {what}']):.0%}" for what in ("warned", "withheld")),
        ]
        for name, own in found.items()
        for title in REFERENCES
    ]
    losses = [
        [
            "{} genes, effect {}, correlation {}".format(*design),
            design[3],
            *(f"{x:.3f}" for x in own[:3]),
            f"{own[3]:.0%}",
        ]
        for design, own in mixes.items()
    ]
    return f"""## Another lab

`nsc` is trained on each cohort of a family, and applied to each other one: 6, 12 and 6 ordered pairs. A
reference is drawn at random {n_draws} times for each pair, and the adapted model is scored on the samples
outside it. `{UNLOGGED}` is logged first, and gaps are imputed. The first column is the AUC of the model as it
is, and the others are mean balanced accuracies.

{table(["Family", *columns], calls)}

Observed over expected is the median over the pairs. Withheld is the share of the lab's other samples that the
adapted model's own check for a shift would hold back.

{table(["Family", "Reference", "Observed / expected", "Warned of the mix", "Withheld"], risks)}

### A reference with another class mix

The training set has 120 samples of 300 genes, half of them positive, and the unlabelled reference of 30 is
80% positive. Each gene is shifted and rescaled. Plain alignment moves the reference's means and sds onto the
training set's. The losses are of balanced accuracy, as means of {n_cohorts} simulated studies.

{
        table(
            [
                "Signal",
                "Sd of the shifts",
                "Without a shift",
                "Alignment loses",
                "`adapt` loses",
                "Warned of the mix",
            ],
            losses,
        )
    }
"""
