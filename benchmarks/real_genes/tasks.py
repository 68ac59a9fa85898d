"""Outcomes of the public cohorts, and the sizes of the cohorts that are drawn from them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.harness import real_data

N_GENES = 2000
# What is drawn leaves at least 75 patients to judge the final model on.
SIZES = {
    "metabric": (80, 200, 500),
    "ovarian_pooled": (100, 400),
    "ispy2_signatures": (100, 300),
    "gdsc": (100, 240),
    "scanb": (80, 240),
    "bladder_dyrskjot": (80, 180),
    "nki": (80, 180),
    "wang_286x300": (80, 180),
    "breast_expo": (80, 150),
    "rosenwald": (80, 150),
    "yeoh_all": (120,),
    "dlbcl_rchop": (140,),
    "dlbcl_chop": (100,),
    "alzheimer_csf": (100,),
    "bhattacharjee_lung": (100,),
    "su_carcinomas": (90,),
    "breast_bild": (80,),
}
_LARGE = {"metabric": (1200,), "ovarian_pooled": (1000,)}  # for survival
# Cohorts that share patients, or may, count as one.
_SOURCES = dict.fromkeys(("rosenwald", "dlbcl_chop", "dlbcl_rchop"), "lymphomas")


@cache
def _read(cohort: str) -> tuple[np.ndarray, pd.DataFrame]:
    """The most variable genes, on a log scale, with medians for gaps."""
    folder = real_data() / "cohorts" / cohort
    sheet = pd.read_csv(folder / "samples.csv", index_col="sample_id")
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[sheet.index].to_numpy(float)
    if cohort == "alzheimer_csf":
        X = np.log2(np.where(X > 0, X, np.nan)[:, (X > 0).mean(axis=0) > 0.7])
    X = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    return np.ascontiguousarray(X[:, np.sort(np.argsort(-X.std(axis=0))[:N_GENES])]), sheet


@dataclass(frozen=True)
class Task:
    """``positive`` and ``among`` are conditions on the sheet. With a ``time``, positive means the event."""

    cohort: str
    title: str
    positive: str
    among: str = ""
    time: str = ""

    @property
    def source(self) -> str:
        return _SOURCES.get(self.cohort, self.cohort)

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("c_index",) if self.time else ("accuracy", "auc")

    @property
    def sizes(self) -> tuple[int, ...]:
        return SIZES[self.cohort] + (_LARGE.get(self.cohort, ()) if self.time else ())

    def load(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The matrix, the labels and the times."""
        X, sheet = _read(self.cohort)
        kept = sheet.eval(self.among, engine="python").to_numpy() if self.among else slice(None)
        labels = sheet.eval(self.positive, engine="python").to_numpy(int)[kept]
        return X[kept], labels, sheet[self.time].to_numpy(float)[kept] if self.time else None


def subtypes(positive: str, negative: str) -> Task:
    pair = f"subtype in ['{positive}', '{negative}']"
    return Task("metabric", f"{positive} against {negative}", f"subtype == '{positive}'", pair)


_ONCE = "suspected_duplicate_group.isna()"
TWO_CLASSES = [
    Task("metabric", "ER", "er_status == 'Negative'"),
    subtypes("LumB", "LumA"),
    Task("metabric", "grade 3", "grade == 3", "grade.notna()"),
    Task("metabric", "age over 60", "age > 60"),
    Task("metabric", "death from cancer", "dss_event == 1", "dss_event.notna()"),
    Task("metabric", "positive nodes", "nodes > 0"),
    Task("ovarian_pooled", "mesenchymal", "subtype_verhaak == 'MES'", _ONCE),
    Task("ovarian_pooled", "debulking", "debulking == 'suboptimal'", f"{_ONCE} & debulking.notna()"),
    Task("ispy2_signatures", "response", "pcr == 'pCR'"),
    Task("ispy2_signatures", "MammaPrint", "mammaprint == 'MP2'"),
    Task("gdsc", "PD-0325901", "ic50_pd0325901 < 0.19"),
    Task("gdsc", "axitinib", "ic50_axitinib < 3.36"),
    Task("gdsc", "lung", "tissue == 'lung'"),
    Task("scanb", "ER", "er_status == 'negative'"),
    Task("scanb", "grade 3", "nhg == 'G3'", "nhg.notna()"),
    Task("scanb", "age over 65", "age_at_diagnosis > 65"),
    Task("bladder_dyrskjot", "stage", "stage == 'T1'"),
    Task("bladder_dyrskjot", "progression", "event == 1"),
    Task("bladder_dyrskjot", "age over 69", "age > 69"),
    Task("nki", "metastasis", "metastasis == 'metastasis'"),
    Task("nki", "grade 3", "grade == 3"),
    Task("nki", "tumour over 2 cm", "size_cm > 2"),
    Task("wang_286x300", "ER", "er == 'ER-'"),
    Task("wang_286x300", "relapse", "relapse == 'relapse'"),
    Task("breast_expo", "PgR", "pgr_status == 'negative'", "pgr_status.notna()"),
    Task("breast_expo", "grade 3", "grade == 3", "grade.notna()"),
    Task("rosenwald", "GCB", "`class` == 'GCB'"),
    Task("rosenwald", "death", "dead == 1"),
    Task("yeoh_all", "hyperdiploid", "subtype == 'Hyperdiploid'"),
    Task("alzheimer_csf", "Alzheimer's", "ad == 'AD'"),
    Task("alzheimer_csf", "sex", "sex == 'f'"),
    Task("bhattacharjee_lung", "adenocarcinoma", "histology == 'adenocarcinoma'"),
    Task("su_carcinomas", "lung or breast", "tissue in ['lung', 'breast']"),
    Task("breast_bild", "ER", "er_status == 'Negative'"),
]
SURVIVAL = [
    Task("metabric", "survival", "os_event == 1", time="os_months"),
    Task("metabric", "cancer survival", "dss_event == 1", "dss_event.notna()", "os_months"),
    Task("ovarian_pooled", "survival", "os_event == 1", _ONCE, "os_days"),
    Task("scanb", "survival", "overall_survival_event == 1", time="overall_survival_days"),
    Task("bladder_dyrskjot", "time to progression", "event == 1", time="months"),
    Task("nki", "survival", "dead == 1", time="survival_years"),
    Task("wang_286x300", "time to relapse", "relapse == 'relapse'", time="months_to_relapse_or_followup"),
    Task("rosenwald", "survival", "dead == 1", time="followup_years"),
    Task("dlbcl_rchop", "survival", "os_event == 1", time="os_years"),
    Task("dlbcl_chop", "survival", "os_event == 1", time="os_years"),
    Task("breast_bild", "survival", "os_event == 1", time="os_months"),
]
