"""How often `predict` withholds a batch: rightly for a shift, and wrongly for another class mix."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from benchmarks.harness import real_data, table
from cohortsplit import ExpressionTransformer
from cohortsplit.study.models.scale import TrainingScale

SIZES, N_PANEL, MOST_GENES = (1, 10, 100), 20, 3000
CASES = ("Same mix", "One class", "Every gene +0.7 sd", "Each gene by N(0, 0.7²) sd")
# Genes, informative genes, their effect in sds, and the share of variance that all genes have in common.
SIMULATED = [(500, 10, 1.0, 0.0), (500, 100, 2.0, 0.05), (500, 10, 1.0, 0.2), (10, 10, 3.0, 0.2)]
COHORTS = {
    "golub": "class", "rosenwald": "class", "wang_286x300": "er", "nki": "er", "scanb": "pam50_subtype",
    "montpick_counts": "gender", "khan_srbct": "class", "metabric": "subtype", "breast_bild": "er_status",
    "breast_sorlie": "er_status", "yeoh_all": "subtype", "bhattacharjee_lung": "histology",
    "su_carcinomas": "tissue", "ispy2_durvalumab": "pcr",
}  # fmt: skip
FAMILIES = [
    ("er_status", ("breast_expo", "breast_vdx", "breast_nki")),
    ("tb", ("tb_gse19439", "tb_gse107991", "tb_gse107992", "tb_gse101705")),
    ("serous", ("ovarian_gse51088", "ovarian_gse8842", "ovarian_gse6822")),
]
COHORTS |= {name: outcome for outcome, names in FAMILIES for name in names}
TRANSFORMS = {"montpick_counts": {"method": "logcpm", "reference": "pooled"}}


class Judge:
    """The check of a model whose panel is the genes that differ most between the classes."""

    def __init__(self, X: pd.DataFrame, y: np.ndarray, **transform: str) -> None:
        self.transformer = ExpressionTransformer(**transform).fit(X)
        self.scale = TrainingScale.measure(self._values(X), y)
        self.panel = np.argsort(-(X.groupby(y).mean().std() / X.std()).fillna(0).to_numpy())[:N_PANEL]

    def _values(self, X: pd.DataFrame) -> np.ndarray:
        return (self.transformer.transform(X) if self.transformer.normalises else X).to_numpy(float)

    def __call__(self, X: pd.DataFrame) -> float:
        """The share of the batch that is withheld or refused."""
        found = self.scale.mismatch(self._values(X), self.panel)
        return 1.0 if found.other_scale or found.shifted else float(found.odd.mean())


def batches(X: pd.DataFrame, y: np.ndarray, sd: pd.Series, rng: np.random.Generator) -> Iterator[tuple]:
    """Each case at each size, or at as many samples as there are."""
    for size in SIZES:
        batch, one = X.sample(min(size, len(X)), random_state=rng), X[y == rng.choice(np.unique(y))]
        yield (CASES[0], size), batch
        yield (CASES[1], size), one.sample(min(size, len(one)), random_state=rng)
        yield (CASES[2], size), batch + 0.7 * sd.to_numpy()
        yield (CASES[3], size), batch + rng.normal(0, 0.7, len(sd)) * sd.to_numpy()


def shares(title: str, found: dict) -> list[list[str]]:
    return [[title, case, *(f"{np.mean(found[case, size]):.1%}" for size in SIZES)] for case in CASES]


def simulated(n_genes: int, n_informative: int, effect: float, common: float, n_cohorts: int) -> dict:
    rng, found = np.random.default_rng(0), defaultdict(list)
    for _ in range(n_cohorts):
        y = (rng.random(500) < 0.3).astype(int)
        X = np.sqrt(common) * rng.normal(size=(500, 1)) + np.sqrt(1 - common) * rng.normal(
            size=(500, n_genes)
        )
        X[:, :n_informative] += effect * y[:, None] * np.resize([1, -1], n_informative)
        X = pd.DataFrame(X + rng.uniform(6, 11, n_genes))
        judge = Judge(X[:80], y[:80])
        for key, batch in batches(X[80:], y[80:], X[:80].std(), rng):
            found[key].append(judge(batch))
    return found


def cohort(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    folder = real_data() / "cohorts" / name
    y = pd.read_csv(folder / "samples.csv", index_col="sample_id")[COHORTS[name]].dropna()
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[y.index].iloc[:, :MOST_GENES]
    return pd.DataFrame(X.fillna(X.median()).to_numpy(float), X.index, X.columns), pd.factorize(y)[0]


def measure(n_cohorts: int = 50, n_halvings: int = 5) -> str:
    rows, cohorts = [], {name: cohort(name) for name in COHORTS}
    for design in SIMULATED:
        rows += shares(
            "{} genes, {} with effect {}, {:.0%} in common".format(*design), simulated(*design, n_cohorts)
        )
    rng, found = np.random.default_rng(0), defaultdict(list)
    for name, (X, y) in cohorts.items():
        for _ in range(n_halvings):
            old = rng.permutation(len(X)) < len(X) // 2
            judge = Judge(X[old], y[old], **TRANSFORMS.get(name, {}))
            for key, batch in batches(X[~old], y[~old], X[old].std(), rng):
                if name not in TRANSFORMS or key[0] in CASES[:2]:  # Counts cannot be shifted.
                    found[key].append(judge(batch))
    rows += shares(f"{len(cohorts)} public cohorts, halved", found)
    others = defaultdict(list)
    for ours, theirs in (pair for _, names in FAMILIES for pair in permutations(names, 2)):
        judge, X = Judge(*cohorts[ours]), cohorts[theirs][0]
        for size in SIZES:
            others[size] += [judge(X.sample(min(size, len(X)), random_state=rng)) for _ in range(5)]
    rows.append(
        [
            "3 families of public cohorts",
            "Another platform or lab",
            *(f"{np.mean(others[n]):.1%}" for n in SIZES),
        ]
    )
    return f"""## Shifted cohorts

The share of samples whose probabilities `predict` withholds or refuses, by the size of the batch. For the
same mix and for one class, each is a false alarm. A simulated row has {n_cohorts} training sets of 80
samples, 30% of them positive. Each public cohort is halved at random {n_halvings} times, on its first
{MOST_GENES:,} genes, and a batch is no larger than the half or its class.

{table(["Data", "New samples", *(f"Batch of {size}" for size in SIZES)], rows)}
"""
