"""Outcomes of the public cohorts. The rule's constants were set on ``TUNING``, and never on ``REPORTED``."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.harness import real_data

# The cohorts that are drawn leave at least 100 patients to judge the final model on.
SIZES = {
    "metabric": (80, 160, 240),
    "scanb": (80, 160),
    "nki": (80, 160),
    "wang_286x300": (80, 160),
    "rosenwald": (80, 120),
    "yeoh_all": (100,),
    "dlbcl_rchop": (100,),
    "dlbcl_chop": (80,),
}


@cache
def _read(cohort: str) -> tuple[np.ndarray, pd.DataFrame]:
    folder = real_data() / "cohorts" / cohort
    sheet = pd.read_csv(folder / "samples.csv", index_col="sample_id")
    return pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[sheet.index].to_numpy(float), sheet


@dataclass(frozen=True)
class Task:
    """``positive`` and ``among`` are conditions on the sheet. With a ``time``, positive means the event.

    With a ``gene``, that column leaves the matrix, and its highest ``share`` of patients are positive.
    """

    cohort: str
    title: str
    positive: str = ""
    among: str = ""
    time: str = ""
    gene: int | None = None
    share: float = 0.5

    def load(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The matrix, the labels and the times."""
        X, sheet = _read(self.cohort)
        if self.gene is not None:
            values = X[:, self.gene]
            return np.delete(X, self.gene, 1), (values > np.quantile(values, 1 - self.share)) * 1, None
        kept = sheet.eval(self.among, engine="python").to_numpy() if self.among else slice(None)
        labels = sheet.eval(self.positive, engine="python").to_numpy(int)[kept]
        return X[kept], labels, sheet[self.time].to_numpy(float)[kept] if self.time else None


def _genes(cohort: str, columns: range) -> list[Task]:
    shares = (0.5, 0.3, 0.4)
    return [Task(cohort, f"gene {g}", gene=g, share=shares[i % 3]) for i, g in enumerate(columns)]


def _subtypes(positive: str, negative: str) -> Task:
    pair = f"subtype in ['{positive}', '{negative}']"
    return Task("metabric", f"{positive} against {negative}", f"subtype == '{positive}'", pair)


TUNING = [
    Task("metabric", "luminal A", "subtype == 'LumA'", "subtype.notna()"),
    Task("metabric", "luminal", "subtype in ['LumA', 'LumB']", "subtype.notna()"),
    _subtypes("Basal", "LumA"),
    _subtypes("Her2", "LumB"),
    _subtypes("Normal", "LumA"),
    Task("metabric", "tumour over 25 mm", "tumor_size > 25", "tumor_size.notna()"),
    Task("metabric", "any death", "os_event == 1"),
    Task("metabric", "third site", "site == 'site_3'"),
    Task("metabric", "first site", "site == 'site_1'"),
    Task("metabric", "grade 1 against 2", "grade == 1", "grade < 3"),
    *_genes("metabric", range(7, 489, 60)),
    Task("scanb", "PgR", "pgr_status == 'negative'", "pgr_status.notna()"),
    Task("scanb", "luminal A", "pam50_subtype == 'LumA'"),
    Task("scanb", "age over 65", "age_at_diagnosis > 65"),
    Task("scanb", "endocrine therapy", "endocrine_treated == 0"),
    *_genes("scanb", range(500, 10_000, 3500)),
    Task("nki", "ER", "er == 'ER-'"),
    Task("nki", "grade 3", "grade == 3"),
    Task("nki", "tumour over 2 cm", "size_cm > 2"),
    *_genes("nki", range(300, 4900, 2500)),
    Task("wang_286x300", "ER", "er == 'ER-'"),
    Task("wang_286x300", "relapse", "relapse == 'relapse'"),
    Task("yeoh_all", "TEL-AML1", "subtype == 'TEL-AML1'"),
    *_genes("dlbcl_rchop", range(100, 3600, 1200)),
]
REPORTED = [
    Task("metabric", "ER", "er_status == 'Negative'"),
    Task("metabric", "HER2", "her2_status == 'Positive'"),
    _subtypes("LumB", "LumA"),
    _subtypes("claudin-low", "LumB"),
    Task("metabric", "grade 3", "grade == 3", "grade.notna()"),
    Task("metabric", "age over 60", "age > 60"),
    Task("metabric", "death from cancer", "dss_event == 1", "dss_event.notna()"),
    Task("metabric", "positive nodes", "nodes > 0"),
    Task("scanb", "ER", "er_status == 'negative'"),
    Task("scanb", "grade 3", "nhg == 'G3'", "nhg.notna()"),
    Task("nki", "metastasis", "metastasis == 'metastasis'"),
    Task("rosenwald", "GCB", "`class` == 'GCB'"),
]
_LUMINAL = "dss_event.notna() & subtype in ['LumA', 'LumB']"
TUNING_SURVIVAL = [
    Task("metabric", "survival, ER positive", "os_event == 1", "er_status == 'Positive'", "os_months"),
    Task(
        "metabric",
        "cancer survival, no nodes",
        "dss_event == 1",
        "dss_event.notna() & nodes == 0",
        "os_months",
    ),
    Task("metabric", "survival, nodes", "os_event == 1", "nodes > 0", "os_months"),
    Task("metabric", "survival, under 60", "os_event == 1", "age < 60", "os_months"),
    Task("metabric", "survival, over 60", "os_event == 1", "age >= 60", "os_months"),
    Task("metabric", "cancer survival, luminal", "dss_event == 1", _LUMINAL, "os_months"),
    Task("metabric", "age at diagnosis, up to 70", "age < 70", time="age"),
    Task("scanb", "survival", "overall_survival_event == 1", time="overall_survival_days"),
    Task("dlbcl_rchop", "survival", "os_event == 1", time="os_years"),
    Task("dlbcl_chop", "survival", "os_event == 1", time="os_years"),
]
REPORTED_SURVIVAL = [
    Task("metabric", "survival", "os_event == 1", time="os_months"),
    Task("metabric", "cancer survival", "dss_event == 1", "dss_event.notna()", "os_months"),
    Task("nki", "survival", "dead == 1", time="survival_years"),
    Task("rosenwald", "survival", "dead == 1", time="followup_years"),
]
