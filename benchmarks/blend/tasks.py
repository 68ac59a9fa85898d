"""The blend was designed on ``TUNING`` and simulations. No cohort of ``REPORTED`` is among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.harness import real_data

N_TRAIN = 100
TWO, SEVERAL, SURVIVAL, CONTINUOUS = "two classes", "several classes", "survival", "continuous"


@cache
def _read(cohort: str) -> tuple[np.ndarray, pd.DataFrame]:
    folder = real_data() / "cohorts" / cohort
    sheet = pd.read_csv(folder / "samples.csv", index_col="sample_id")
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[sheet.index]
    return X.dropna(axis=1).to_numpy(float), sheet


@dataclass(frozen=True)
class Task:
    """``outcome`` is an expression on the sheet's ``column``, which it calls ``v``. Gaps are left out."""

    kind: str
    cohort: str
    column: str
    outcome: str = "v"
    time: str = ""
    among: str = ""

    @property
    def title(self) -> str:
        return f"{self.cohort}, `{self.outcome.replace('v', self.column, 1)}`"

    def load(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The matrix, the outcome and the times."""
        X, sheet = _read(self.cohort)
        kept = sheet[self.column].notna() & sheet[self.time or self.column].notna()
        if self.among:
            kept &= sheet.eval(self.among, engine="python")
        y = sheet[kept].assign(v=sheet[self.column]).eval(self.outcome, engine="python")
        y = y.to_numpy(float) if self.kind == CONTINUOUS else pd.factorize(y, sort=True)[0]
        return X[kept], y, sheet[self.time][kept].to_numpy(float) if self.time else None


@dataclass(frozen=True)
class Simulated:
    """5,000 genes in blocks of 20 that correlate by 0.4. A few, each in a block of its own, carry the signal.

    ``strength`` is the sd of the true log odds or log hazard, or of the signal over that of the noise.
    """

    kind: str
    n_causal: int
    strength: float

    @property
    def title(self) -> str:
        return f"{self.n_causal} genes, strength {self.strength:g}"

    def load(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        rng, n = np.random.default_rng(crc32(repr(self).encode())), 1000
        X = 0.6**0.5 * rng.normal(size=(n, 5000)) + 0.4**0.5 * rng.normal(size=(n, 250)).repeat(20, axis=1)
        signals = [X[:, 20 * k :: 60][:, : self.n_causal].sum(axis=1) for k in range(3)]
        signals = self.strength * np.column_stack(signals) / self.n_causal**0.5
        X = X * rng.lognormal(0, 0.4, 5000) + rng.uniform(4, 10, 5000)
        if self.kind == SEVERAL:
            return X, (signals + rng.gumbel(size=(n, 3))).argmax(axis=1), None
        if self.kind == SURVIVAL:
            times, ends = rng.exponential(np.exp(-signals[:, 0])), rng.exponential(2, n)
            return X, (times <= ends) * 1, np.minimum(times, ends)
        if self.kind == TWO:
            return X, (signals[:, 0] > rng.logistic(size=n)) * 1, None
        return X, signals[:, 0] + rng.normal(size=n), None


def draws(task: Task | Simulated, y: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Training rows, with each class or the events in proportion, and all the other rows."""
    rng = np.random.default_rng(crc32(task.title.encode()))
    for _ in range(count):
        order = rng.permutation(len(y))
        if task.kind != CONTINUOUS:
            order = order[np.argsort(y[order], kind="stable")]
        train = np.sort(order[((np.arange(N_TRAIN) + rng.random()) * len(y) / N_TRAIN).astype(int)])
        yield train, np.setdiff1d(order, train)


TUNING = [
    Task(TWO, "metabric", "subtype", "v == 'LumA'"),
    Task(TWO, "metabric", "subtype", "v == 'LumB'"),
    Task(TWO, "metabric", "er_status"),
    Task(TWO, "metabric", "her2_status"),
    Task(TWO, "metabric", "grade", "v == 3"),
    Task(TWO, "metabric", "age", "v > 60"),
    Task(TWO, "metabric", "dss_event"),
    Task(TWO, "metabric", "nodes", "v > 0"),
    Task(TWO, "metabric", "tumor_size", "v > 25"),
    Task(TWO, "metabric", "site", "v == 'site_3'"),
    Task(TWO, "scanb", "er_status"),
    Task(TWO, "scanb", "pgr_status"),
    Task(TWO, "scanb", "her2_status"),
    Task(TWO, "scanb", "nhg", "v == 'G3'"),
    Task(TWO, "scanb", "nhg", "v == 'G1'"),
    Task(TWO, "scanb", "pam50_subtype", "v == 'LumB'"),
    Task(TWO, "scanb", "age_at_diagnosis", "v > 65"),
    Task(TWO, "scanb", "chemo_treated"),
    Task(TWO, "dlbcl_chop", "os_event"),
    Task(TWO, "yeoh_all", "subtype", "v == 'Hyperdiploid'"),
    Task(SEVERAL, "metabric", "subtype"),
    Task(SEVERAL, "metabric", "site"),
    Task(SEVERAL, "metabric", "grade"),
    Task(SEVERAL, "scanb", "pam50_subtype"),
    Task(SEVERAL, "scanb", "nhg"),
    Task(SEVERAL, "yeoh_all", "subtype"),
    Task(SURVIVAL, "metabric", "os_event", time="os_months"),
    Task(SURVIVAL, "metabric", "dss_event", time="os_months"),
    Task(SURVIVAL, "metabric", "dss_event", time="os_months", among="er_status == 'Positive'"),
    Task(SURVIVAL, "metabric", "age", "v < 70", time="age"),
    Task(SURVIVAL, "scanb", "overall_survival_event", time="overall_survival_days"),
    Task(SURVIVAL, "scanb", "age_at_diagnosis", "v < 70", time="age_at_diagnosis"),
    Task(SURVIVAL, "dlbcl_chop", "os_event", time="os_years"),
    Task(CONTINUOUS, "metabric", "age"),
    Task(CONTINUOUS, "metabric", "grade"),
    Task(CONTINUOUS, "metabric", "tumor_size", "log(v)"),
    Task(CONTINUOUS, "scanb", "age_at_diagnosis"),
]
REPORTED = [
    Task(TWO, "nki", "metastasis"),
    Task(TWO, "nki", "er"),
    Task(TWO, "nki", "grade", "v == 3"),
    Task(TWO, "nki", "size_cm", "v > 2"),
    Task(TWO, "nki", "node_positive"),
    Task(TWO, "rosenwald", "class"),
    Task(TWO, "rosenwald", "dead"),
    Task(TWO, "rosenwald", "ipi", "v == 'Low'"),
    Task(TWO, "wang_286x300", "relapse"),
    Task(TWO, "wang_286x300", "er"),
    Task(TWO, "wang_286x300", "age", "v > 55"),
    Task(TWO, "dlbcl_rchop", "os_event"),
    Task(TWO, "breast_expo", "grade", "v == 3"),
    Task(TWO, "breast_expo", "her2_status"),
    Task(TWO, "breast_expo", "pgr_status"),
    Task(TWO, "breast_bild", "er_status"),
    Task(TWO, "ovarian_pooled", "debulking"),
    Task(TWO, "ovarian_pooled", "subtype_verhaak", "v == 'DIF'"),
    Task(TWO, "ovarian_gse51088", "serous"),
    Task(TWO, "gdsc", "ic50_pd0325901", "v > v.median()"),
    Task(TWO, "gdsc", "ic50_methotrexate", "v > v.median()"),
    Task(TWO, "gdsc", "tissue", "v == 'lung'"),
    Task(TWO, "bladder_dyrskjot", "event", "v == 1"),
    Task(TWO, "bladder_dyrskjot", "stage", "v == 'Ta'"),
    Task(SEVERAL, "rosenwald", "subgroup"),
    Task(SEVERAL, "nki", "grade"),
    Task(SEVERAL, "bhattacharjee_lung", "histology"),
    Task(SEVERAL, "su_carcinomas", "tissue"),
    Task(SEVERAL, "ovarian_pooled", "subtype_verhaak"),
    Task(SEVERAL, "bladder_dyrskjot", "grade"),
    Task(SURVIVAL, "nki", "dead", time="survival_years"),
    Task(SURVIVAL, "rosenwald", "dead", time="followup_years"),
    Task(SURVIVAL, "dlbcl_rchop", "os_event", time="os_years"),
    Task(SURVIVAL, "wang_286x300", "relapse", time="months_to_relapse_or_followup"),
    Task(SURVIVAL, "breast_bild", "os_event", time="os_months"),
    Task(SURVIVAL, "ovarian_pooled", "os_event", time="os_days"),
    Task(SURVIVAL, "bladder_dyrskjot", "event", "v == 1", time="months"),
    Task(CONTINUOUS, "gdsc", "ic50_pd0325901"),
    Task(CONTINUOUS, "gdsc", "ic50_methotrexate"),
    Task(CONTINUOUS, "gdsc", "ic50_nilotinib"),
    Task(CONTINUOUS, "gdsc", "ic50_axitinib"),
    Task(CONTINUOUS, "breast_bild", "er_level"),
    Task(CONTINUOUS, "wang_286x300", "age"),
    Task(CONTINUOUS, "bladder_dyrskjot", "age"),
]
SPARSE = [Simulated(TWO, n, strength) for n, strength in [(1, 1.5), (2, 3), (4, 3), (5, 6), (10, 6)]]
