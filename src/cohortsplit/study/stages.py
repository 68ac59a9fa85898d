"""What each stage writes, and what it depends on."""

from dataclasses import dataclass

READING = ("id", "sheet", "layer", "match_ids", "decimal", "orientation")
CLASSES = ("outcome", "positive", "negative", "group")
TRANSFORMS = ("transform", "floor", "median_center", "impute")
COVARIATES = ("balance", "categorical", "continuous")
UNDERSAMPLING = ("undersample", "per_class")
FIXED_SIDES = ("keep_train", "keep_test")
MATRIX_READING = ("sheet", "layer", "decimal", "orientation")
_DATA = (*READING, *CLASSES, *TRANSFORMS)
_CROSS_VALIDATION = ("classifier", "protocol", "cv_folds", "cv_repeats")
_COHORT = ("samples", "expression")
PATHWAYS = ("gene_sets", "gene_map")


@dataclass(frozen=True)
class Stage:
    """One step of a study.

    A result is *out of date* once one of its ``inputs`` (files) or ``basis`` (settings that say what the data
    are) has changed. Other ``choices`` leave it valid, but asking for them is asking for another result.
    """

    name: str
    record: str
    products: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    basis: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        return "train --all-samples" if self.name == "refit" else self.name


STAGES = {
    stage.name: stage
    for stage in (
        Stage(
            "simulate",
            "simulation.json",
            inputs=("covariance",),
            choices=(
                *("n_samples", "informative", "effect", "n_genes", "positive_share"),
                *("correlation", "block_size", "n_replicates", "seed"),
            ),
        ),
        Stage("check", "check.json", inputs=_COHORT, basis=_DATA, choices=("balance",)),
        Stage(
            "plan",
            "plan.json",
            inputs=(*_COHORT, *PATHWAYS, *FIXED_SIDES),
            basis=_DATA,
            choices=("plan_classifier", "n_splits", "variance", "df", *UNDERSAMPLING, "seed"),
        ),
        Stage(
            "split",
            "split.json",
            products=("split.csv",),
            inputs=(*_COHORT, *FIXED_SIDES),
            basis=("outcome", "group"),
            choices=(
                *READING,
                "positive",
                "negative",
                *COVARIATES,
                "train",
                "method",
                *UNDERSAMPLING,
                "seed",
            ),
        ),
        Stage(
            "seal",
            "broker/seal.json",
            products=("handoff",),
            inputs=(*_COHORT, "split"),
            basis=(*READING, *CLASSES),
            choices=(*TRANSFORMS, "balance", "clinical", *_CROSS_VALIDATION, "primary", "seed"),
        ),
        Stage(
            "train",
            "train.json",
            products=("models",),
            inputs=(*_COHORT, "split", *PATHWAYS),
            basis=_DATA,
            choices=(*_CROSS_VALIDATION, "primary", "permutations", "clinical", "seed"),
        ),
        Stage(
            "predict",
            "predictions.json",
            products=("predictions.csv",),
            inputs=("expression", "new_expression", "split", "models"),
            choices=tuple(f"new_{name}" for name in MATRIX_READING),
        ),
        Stage(
            "score",
            "score.json",
            inputs=(*_COHORT, "split", "predictions"),
            basis=CLASSES,
            choices=("prevalence", "primary", "clinical", *COVARIATES),
        ),
        Stage(
            "refit",
            "final-models.json",
            products=("final-models",),
            inputs=(*_COHORT, "split", "predictions", *PATHWAYS),
            basis=_DATA,
            choices=("protocol", "seed"),
        ),
        Stage(
            "compare",
            "comparison.json",
            inputs=(*_COHORT, *PATHWAYS),
            basis=_DATA,
            choices=(*COVARIATES, "train", *UNDERSAMPLING, *_CROSS_VALIDATION, "repeats", "seed"),
        ),
    )
}
