"""A study's inputs and settings."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from cohortsplit.errors import InputError
from cohortsplit.options.option import Option, flag
from cohortsplit.options.values import (
    NamedPath,
    OneOf,
    Source,
    above_zero,
    joined,
    listed,
    named_paths,
    number,
    pairs,
    path,
    paths,
    share,
    share_from_zero,
    sources,
    switch,
    texts,
    whole,
    word,
)

_READERS = "run check plan recruit split seal train score validate compare adapt"
_MODELLED = "check plan recruit train refit compare signatures"
_LABELLED = f"{_MODELLED} seal score validate adapt"

_input = Option("Inputs", _READERS, basis=f"{_LABELLED} split")
_outcome = Option("Outcome (declared, never guessed)", _READERS, basis=_LABELLED, choice="split")
_reading = Option("Reading", f"{_READERS} predict", basis=f"{_MODELLED} seal validate adapt", choice="split")
_transform = Option(
    "Transforms (declared, never guessed)",
    "run check plan recruit split seal train compare",
    basis=_MODELLED,
    choice="seal",
)
_planning = Option("How many to hold out", "demo run plan", choice="plan")
_recruiting = Option("How many to recruit", "recruit", choice="recruit")
_covariate = Option(
    "Covariates",
    _READERS.replace("recruit ", "").removesuffix(" adapt"),
    choice="split score validate compare",
)
_undersampling = Option("Equal classes", "run plan split compare", choice="plan split compare")
_splitting = Option("Which ones to hold out", "run split", choice="split")
_fixed_side = replace(_splitting, basis="plan split", choice="")
_pathways = Option(
    "Pathways", "run check plan recruit train compare", basis="plan recruit train refit compare"
)
_models = Option("Classifiers", "demo run train compare", choice="seal train compare")
_evaluation = Option("Evaluation", "run seal train score", choice="seal train score")
_transfer = Option("Another platform or batch", "predict validate", choice="predict validate")
_new_matrix = Option(choice="predict")
_scenario = Option("Model", "simulate", choice="simulate")
_orientation = OneOf("samples-in-rows", "samples-in-columns")


# fmt: off
@dataclass(frozen=True)
class Settings:
    """Every option that a study remembers. Each is named after its flag."""

    samples: Path | None = _input(
        path, "The sample sheet: one row for each sample.", title="the sample sheet")
    expression: Path | None = _input(
        path, "The matrix, or a folder or quoted glob of one file for each sample. Enough alone if it "
        "describes its samples (GEO, GCT 1.3, h5ad, an ExpressionSet).",
        title="the expression matrix", basis=f"{_input.basis} predict")
    cohort: tuple[Source, ...] = _input(
        sources, "In place of those two, once for each of several cohorts: NAME=SHEET,MATRIX.", (),
        commands=_READERS.replace("validate ", "").removesuffix(" adapt"), basis="")
    # Results rest on these, and on the files' hashes as those of the sheet and the matrix.
    cohort_names: tuple[str, ...] = _input(texts, "", (), commands="")
    patients: Path | None = _input(
        path, "A sheet of patients, beside the sheet of samples.", title="the sheet of patients")
    group: str | None = _input(
        str, "The patient column. A patient's samples then stay together in every split and fold.")
    batch: str | None = _input(
        str, "The batch column, or 'none'. Its offsets are removed, and samples compared within its levels.",
        basis="check plan recruit train score validate compare adapt signatures", choice="split seal")
    id: str | None = _reading(
        str, "The sample id column. Default: the one that matches the matrix, else the first.",
        heading="Inputs", commands=_READERS)
    split: Path | None = _input(
        path, "A split.csv made elsewhere. Default: the folder's.", title="the split",
        commands="run seal train predict score", basis="seal train predict score refit")
    models: Path | None = _input(
        path, "A folder of saved models. Default: the study's.", title="the set of saved models",
        commands="predict validate", basis="predict validate")
    predictions: tuple[Path, ...] = _input(
        paths, "One or more files of sample_id,probability. Default: the study's predictions.csv.", (),
        title="the file of predictions", commands="score", basis="score refit")

    outcome: str | None = _outcome(
        str, "The sheet's column that holds the classes, the event or the number.",
        basis=_input.basis, choice="")
    positive: str | None = _outcome(
        joined, "Two classes: the positive level, or several as A,B. With --time: the event.")
    negative: str | None = _outcome(
        joined, "If there are more levels: the negative ones, as A,B, or 'rest'. Others are left out. "
        "With --time: the censored ones.")
    classes: str | None = _outcome(joined, "Several classes: 'all', or the levels to keep, as A,B,C.")
    numeric: bool = _outcome(switch, "A continuous outcome, such as a drug response or an age.", False)
    time: str | None = _outcome(
        joined, "Survival: the column of follow-up times. Of several, as A,B, the first that is filled.")
    competing: str | None = _outcome(
        joined, "Survival: events that rule this one out, as levels of the outcome or as COLUMN=LEVEL.")
    horizon: float | None = _outcome(
        above_zero, "Survival: the time by which risks are given. Default: a round one that enough reach.",
        basis="train refit", choice="check seal score")

    sheet: str | None = _reading(str, "The worksheet of an Excel file, or the object of an R workspace.")
    layer: str | None = _reading(str, "The layer of an h5ad file (default: X), or the assay of an R object.")
    match_ids: str = _reading(
        OneOf("exact", "r", "patient"),
        "'r' joins ids that R has rewritten, such as X7.T for 7-T. 'patient' gives each sample its patient's "
        "row of the sheet.", "exact")
    sample_type: str | None = _reading(
        str, "Keep only these types of sample: tumour, normal, or TCGA codes such as 01,06.",
        commands=_READERS, basis=_input.basis, choice="")
    count_column: str | None = _reading(str, "The column to read from per-sample files, such as unstranded.")
    header_row: int | None = _reading(
        whole(1), "The line of the sheet's header, counted from 1.", commands=_READERS)
    expression_header_row: int | None = _reading(whole(1), "The line of the matrix's header.")
    decimal: str | None = _reading(str, "The decimal mark, '.' or ',', for a file that could have either.")
    orientation: str | None = _reading(_orientation, "How the matrix lies. Default: told from the ids.")

    transform: str = _transform(
        OneOf("none", "log2", "logcpm", "rank"),
        "log2 for raw intensities, logcpm (with TMM) for RNA-seq counts, rank for ranks within each sample. "
        "Raw values need one stated.", "none")
    floor: float | None = _transform(number, "First raise every lower value to this one.")
    median_center: bool = _transform(switch, "Subtract each sample's median.", False)
    housekeeping: tuple[str, ...] = _transform(
        listed(str), "Subtract each sample's mean of these genes, as A,B,C. A panel then needs no more.", ())
    impute: bool = _transform(
        switch, "Fill missing values with the gene's training median, instead of refusing them.", False)
    max_missing: float | None = _transform(
        share_from_zero, "With --impute: leave out features missing in more than this share of the training "
        "samples.")

    plan_classifier: str | None = _planning(
        word, "The classifier to plan for. Default: the primary, or blend if that would take too long.",
        commands="run", choice="plan recruit")
    metric: str | None = _planning(
        word, "What to plan for: a metric that the outcome is scored by. Default: its headline, but accuracy "
        "with --variance bootstrap.",
        commands=f"{_planning.commands} recruit", choice="plan recruit")
    n_splits: int | None = _planning(
        whole(2), "Random splits at each training size. Default: until the advice is settled, up to 1000.")
    variance: str = _planning(
        OneOf("stability", "bootstrap"), "The error's estimator; bootstrap is Dobbin & Simon's.",
        "stability")
    df: float | None = _planning(
        number, "Degrees of freedom of the learning curve's spline. Default: chosen by rule.")

    sizes: tuple[int, ...] = _recruiting(
        listed(whole(4)), "Training sizes to forecast, as 200,400. Default: up to ten times the pilot.", ())
    within: float = _recruiting(above_zero, "How near its plateau the model should come.", 0.02)
    half_width: float = _recruiting(above_zero, "Half the width wanted of the test set's 95% interval.", 0.05)

    balance: tuple[str, ...] = _covariate(
        listed(str), "The clinical columns to balance, as A,B,C.", (),
        choice=f"{_covariate.choice} check seal")
    categorical: tuple[str, ...] = _covariate(
        listed(str), "Columns to treat as categories, whatever they look like.", ())
    continuous: tuple[str, ...] = _covariate(
        listed(str), "Columns to treat as measurements, whatever they look like.", ())
    undersample: bool = _undersampling(switch, "First draw equal classes, as large as the smallest.", False)
    per_class: int | None = _undersampling(whole(1), "First draw this many samples of each class.")
    train: str | None = _splitting(
        str, "The training set, as a share (2/3, 0.7, 70%) or a count (150). Default: the plan's, else 2/3.",
        commands="run split compare", choice="split compare")
    method: str = _splitting(
        OneOf("balanced", "strata", "random"),
        "strata draws within crossed strata; random is stratified on the outcome alone.", "balanced")
    hold_out: str | None = _splitting(
        str, "Test on exactly these levels of a column, as site=Leeds,Oslo, in place of a draw.")
    keep_train: Path | None = _fixed_side(
        path, "A file of ids, one a line, that must be in the training set.", title="the --keep-train list")
    keep_test: Path | None = _fixed_side(path, "The same for the test set.", title="the --keep-test list")

    gene_sets: Path | None = _pathways(
        path, "A GMT file, for combiner and pathifier.", title="the file of gene sets")
    gene_map: Path | None = _pathways(
        path, "A table from the matrix's probes to gene symbols.", title="the gene map",
        commands=f"{_pathways.commands} split seal validate", basis=f"{_pathways.basis} validate signatures")
    genes_in: tuple[Path, ...] = _models(
        paths, "Use only genes found in each of these lists, or other cohorts' matrices.", (),
        title="the --genes-in list", commands="run train", basis="train refit", choice="")
    classifier: tuple[str, ...] = _models(
        listed(word),
        "Any of blend,ccp,nsc,svm,forest,gp,combiner,pathifier,enet,ridge,pairs, and superpc for survival "
        "and for a continuous outcome. Default: all that the outcome and the inputs allow, but for pairs, "
        "and ridge unless the outcome is continuous.", (), choice=f"{_models.choice} plan recruit")
    estimator: tuple[str, ...] = _models(
        texts, "Your own model, as NAME=module:factory or NAME=file.py:factory. It is imported only when "
        "given here, never from a study.toml.", (),
        commands="run plan recruit train predict validate", choice="train")
    # What those estimators were, so that an edited one is not taken for the same.
    estimator_code: tuple[str, ...] = _models(texts, "", (), commands="", choice="train")
    max_genes: int | None = _models(
        whole(1), "The most genes that a model may use, in every fold.", commands="demo run seal train",
        choice="plan recruit seal train refit")
    protocol: str = _models(
        OneOf("default", "paper"), "paper takes Thakur et al.'s counts of folds and repeats, and far longer.",
        "default", choice=f"{_models.choice} refit")
    cv_folds: int | None = _models(whole(2), "Outer folds of the nested cross-validation. Default: 5.")
    cv_repeats: int | None = _models(whole(1), "How often the outer folds are drawn.")
    repeats: int = _models(whole(1), "Pairs of splits.", 1, commands="compare", choice="compare")

    primary: str | None = _evaluation(
        str, "The classifier whose test result is the study's answer, or best for the best in "
        "cross-validation. Default: blend, or the best if --classifier leaves blend out.",
        choice=f"{_evaluation.choice} plan recruit")
    clinical: tuple[str, ...] = _evaluation(
        listed(str), "Columns for a clinical baseline: do the genes beat them, and add to them?", (),
        commands=f"{_evaluation.commands} check validate", choice=f"{_evaluation.choice} validate refit")
    cutoff: str | None = _evaluation(
        str, "Where to call a sample positive: sensitivity=0.9, specificity=0.9, youden, or a probability. "
        "Default: 0.5, or for survival the median risk.",
        commands="run seal train", choice="seal train refit")
    signature: tuple[NamedPath, ...] = _evaluation(
        named_paths, "A published signature as a fixed rival: NAME=FILE, of genes with weights, or with up "
        "and down. Repeat it for several. With --classifier none, they alone are scored.", (),
        title="the set of signatures", commands="run train score validate",
        basis="predict score validate signatures", choice="")
    signature_names: tuple[str, ...] = _evaluation(
        texts, "", (), commands="", basis="score validate signatures", choice="")
    random_signatures: int | None = _evaluation(
        whole(0), "Rank the primary model among this many panels of random genes, trained alike.",
        commands="run score", choice="score")
    treatment: str | None = _evaluation(
        str, "COLUMN=CONTROL: test whether the score tells who benefits. The split balances the arms.",
        commands="run split score validate", choice="split score validate signatures")
    site: str | None = _evaluation(
        str, "Also leave out each level of this column in turn.", commands="run train", choice="train")
    permutations: int = _evaluation(
        whole(0), "Test against chance with this many shuffles.", 0, commands="run train", choice="train")
    prevalence: float | None = _evaluation(
        share, "Also give PPV and NPV at this prevalence.", commands="run score validate",
        choice="score validate")

    align: str = _transfer(
        OneOf("none", "genes"),
        "genes moves each gene's mean and sd in the new batch onto the training set's.", "none")
    missing_genes: str = _transfer(
        OneOf("refuse", "mean"), "What to do about a model's genes that the new data lack.", "refuse",
        commands="predict validate adapt", choice="predict validate adapt")
    convert_time: str | None = _transfer(
        str, "Survival: this sheet's unit of time and the training set's, as days:months, or a factor.",
        commands="score validate adapt", choice="score validate adapt")
    clinical_sheet: Path | None = _input(
        path, "The samples' batches, or --clinical columns for the combined model.", commands="predict",
        title="the clinical sheet", basis="predict")

    # What `predict --expression` named, when that is not the study's own matrix, and how to read it.
    new_expression: Path | None = _new_matrix(
        path, title="the new expression matrix", basis="predict", choice="")
    new_sheet: str | None = _new_matrix(str)
    new_layer: str | None = _new_matrix(str)
    new_count_column: str | None = _new_matrix(str)
    new_expression_header_row: int | None = _new_matrix(whole(1))
    new_decimal: str | None = _new_matrix(str)
    new_orientation: str | None = _new_matrix(_orientation)

    # What `adapt` was given as --models, --transform and so on, which later commands must not inherit.
    original_models: Path | None = Option(basis="adapt")(path, title="the set of models to adapt")
    lab_transform: str | None = Option(basis="adapt")(str)
    lab_floor: float | None = Option(basis="adapt")(number)
    lab_impute: bool = Option(basis="adapt")(switch, "", False)
    lab_cutoff: str | None = Option(choice="adapt")(str)

    n_samples: tuple[int, ...] = _scenario(
        listed(whole(1)), "The cohort's size. Several values, as 50,100,200, give a grid.", ())
    informative: tuple[int, ...] = _scenario(
        listed(whole(0)), "The number of genes that differ between the classes. Several give a grid.", ())
    effect: tuple[float, ...] = _scenario(
        listed(number), "Their difference in means, in standard deviations. Several give a grid.", ())
    n_genes: int | None = _scenario(whole(1), "All genes. Default: 22000.")
    positive_share: float = _scenario(share, "The positive class's share of the cohort, as 0.3 or 2/3.", 0.5)
    correlation: float = _scenario(number, "The correlation of genes within a block. Default: 0.", 0.0)
    block_size: int | None = _scenario(whole(1), "Genes in a block.")
    covariance: Path | None = _scenario(
        path, "A file with your own covariance matrix of the genes.", title="the covariance matrix",
        basis="simulate", choice="")
    n_replicates: int = _scenario(whole(2), "Simulated cohorts.", 1000)

    seed: int = Option("Study", f"{_READERS} demo simulate predict")(
        whole(0), "One seed gives one answer, on any number of workers. Default: 0.", 0,
        choice="simulate plan recruit split seal train refit compare adapt")
    accept: tuple[str, ...] = Option("Study", f"{_READERS} predict")(
        listed(word), "Go past these stops, or turn off these mends, by their codes. The report says so.", ())
    label: tuple[str, ...] = Option("Study", f"{_READERS} demo export")(
        pairs, "What the report calls a column, as COLUMN=TEXT, or a level, as COLUMN.LEVEL=TEXT. Repeat it. "
        "A change only redraws.", ())
    simulated: bool = Option()(switch, "", False)
    # fmt: on

    def updated(self, given: Mapping[str, Any]) -> "Settings":
        """These settings under the given ones. None keeps a setting, and an empty text resets it."""
        new = replace(self, **{name: _convert(name, v) for name, v in given.items() if v is not None})
        if given.get("cohort"):
            if any(given.get(name) for name in COHORT_FILES):
                raise InputError(
                    "--cohort names each cohort's sheet and matrix.\nLeave out --samples, --expression and "
                    "--patients, and give every cohort as --cohort NAME=SHEET,MATRIX."
                )
            new = replace(new, samples=None, expression=None, patients=None)
        elif any(given.get(name) is not None for name in COHORT_FILES):
            new = replace(new, cohort=())
        new = replace(new, cohort_names=tuple(source.name for source in new.cohort))
        new = replace(new, signature_names=tuple(one.name for one in new.signature))
        if given.get("transform") and new.transform == "none":  # To state it is to accept raw values.
            return replace(new, accept=tuple(dict.fromkeys((*new.accept, "looks_unlogged"))))
        return new

    def pick(self, names: Iterable[str]) -> dict[str, Any]:
        """The named settings, as they are."""
        return {name: getattr(self, name) for name in names}


OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in fields(Settings)}


def _under(group: Option) -> tuple[str, ...]:
    return tuple(name for name, option in OPTIONS.items() if option.heading == group.heading)


READING, OUTCOME, TRANSFORMS, COVARIATES = map(_under, (_reading, _outcome, _transform, _covariate))
COHORT_FILES = ("samples", "expression", "patients")
MATRIX_READING = tuple(name for name in READING if f"new_{name}" in OPTIONS)


def _convert(name: str, value: Any) -> Any:
    if name not in OPTIONS:
        near = difflib.get_close_matches(name, OPTIONS, n=1)
        hint = f"Did you mean '{near[0]}'?" if near else "Settings are named after the flags in --help."
        raise InputError(f"There is no setting called '{name}'.\n{hint}")
    if isinstance(value, str) and not value:
        return OPTIONS[name].default
    try:
        return OPTIONS[name].convert(value)
    except ValueError as wanted:
        shown = value[0] if isinstance(value, list) and len(value) == 1 else value
        raise InputError(f"{flag(name)} is '{shown}'.\nGive {wanted}.") from None
    except TypeError:
        raise InputError(f"{flag(name)} cannot be {value!r}.\nSee --help for what it takes.") from None
