"""The options, in the groups that commands share. None means "as the study folder has it"."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
Names = Annotated[list[str] | None, Parameter(negative=())]
Switch = Annotated[bool, Parameter(negative=(), show_default=False)]


def _group(title: str) -> Parameter:
    return Parameter(name="*", group=Group.create_ordered(title), negative_none=())


@_group("Inputs")
@dataclass(frozen=True)
class Inputs:
    samples: str | None = None
    """The sample sheet: one row for each sample."""
    expression: str | None = None
    """The matrix, joined to the sheet by id. Enough alone if it holds both (GEO, GCT 1.3, h5ad)."""
    outcome: str | None = None
    """The sheet's column that holds the classes."""
    positive: Text = None
    """The outcome's positive level. It is never guessed."""
    negative: Text = None
    """The other level. Default: all the rest."""
    group: str | None = None
    """The patient column. A patient's samples then stay together in every split and fold."""
    id: str | None = None
    """The sample id column. Default: the one that matches the matrix, else the first."""


@_group("Reading")
@dataclass(frozen=True)
class Reading:
    sheet: str | None = None
    """The worksheet of an Excel file."""
    layer: str | None = None
    """The layer of an h5ad file. Default: X."""
    orientation: Literal["samples-in-rows", "samples-in-columns"] | None = None
    """How the matrix lies. Default: told from the ids."""
    decimal: str | None = None
    """The decimal mark, '.' or ',', for a file that could have either."""
    match_ids: Literal["exact", "r"] | None = None
    """'r' joins ids that R has rewritten, such as X7.T for 7-T. Default: exact."""


@_group("Transforms (declared, never guessed)")
@dataclass(frozen=True)
class Transforms:
    transform: Literal["none", "log2", "logcpm"] | None = None
    """log2 for raw intensities, logcpm (with TMM) for RNA-seq counts. Default: none."""
    floor: float | None = None
    """First raise every lower value to this one."""
    median_center: bool | None = None
    """Subtract each sample's median."""
    impute: bool | None = None
    """Fill missing values with the gene's training median, instead of refusing them."""


@_group("How many to hold out")
@dataclass(frozen=True)
class Planning:
    n_splits: int | None = None
    """Random splits at each training size. Default: 1000."""
    variance: Literal["corrected", "bootstrap"] | None = None
    """The variance estimator; bootstrap is Dobbin & Simon's. Default: corrected."""
    df: float | None = None
    """Degrees of freedom of the learning curve's spline. Default: chosen by rule."""


@_group("Covariates")
@dataclass(frozen=True)
class Covariates:
    balance: Names = None
    """The clinical columns to balance, as A,B,C."""
    categorical: Names = None
    """Columns to treat as categories, whatever they look like."""
    continuous: Names = None
    """Columns to treat as measurements, whatever they look like."""


@_group("Equal classes")
@dataclass(frozen=True)
class Undersampling:
    undersample: bool | None = None
    """First draw equal classes, as large as the smallest."""
    per_class: int | None = None
    """First draw this many samples of each class."""


@_group("Which ones to hold out")
@dataclass(frozen=True)
class Splitting:
    train: str | None = None
    """The training set, as a share (2/3, 0.7) or a count (150). Default: the plan's, else 2/3."""
    method: Literal["balanced", "strata", "random"] | None = None
    """strata draws within crossed strata; random is stratified on the outcome alone. Default: balanced."""
    keep_train: str | None = None
    """A file of ids, one a line, that must be in the training set."""
    keep_test: str | None = None
    """The same for the test set."""


@_group("Pathways")
@dataclass(frozen=True)
class Pathways:
    gene_sets: str | None = None
    """A GMT file, for combiner and pathifier."""
    gene_map: str | None = None
    """A table from the matrix's probes to the sets' gene symbols."""


@_group("Classifiers")
@dataclass(frozen=True)
class Classifiers:
    classifier: Names = None
    """Any of ccp,nsc,svm,forest,gp,combiner,pathifier. Default: all that the inputs allow."""
    protocol: Literal["default", "paper"] | None = None
    """paper takes Thakur et al.'s counts of folds and repeats, and far longer."""
    cv_folds: int | None = None
    """Outer folds of the nested cross-validation. Default: 5."""
    cv_repeats: int | None = None
    """How often the outer folds are drawn."""


@_group("Evaluation")
@dataclass(frozen=True)
class Evaluation:
    primary: str | None = None
    """The classifier whose test result is the study's answer. Default: the best cross-validated AUC."""
    clinical: Names = None
    """Columns for a logistic baseline: does expression beat them?"""


@_group("Model")
@dataclass(frozen=True)
class Scenario:
    n_samples: Names = None
    """The cohort's size. Several values, as 50,100,200, give a grid."""
    informative: Names = None
    """The number of genes that differ between the classes. Several values give a grid."""
    effect: Names = None
    """Their difference in means, in standard deviations. Several values give a grid."""
    n_genes: int | None = None
    """All genes. Default: 22000."""
    positive_share: str | None = None
    """The positive class's share of the cohort, as 0.3 or 2/3. Default: 0.5."""
    correlation: float | None = None
    """The correlation of genes within a block. Default: 0."""
    block_size: int | None = None
    """Genes in a block."""
    covariance: str | None = None
    """A file with your own covariance matrix of the genes."""
    n_replicates: int | None = None
    """Simulated cohorts. Default: 1000."""


@_group("Study")
@dataclass(frozen=True)
class Common:
    out: Path | None = None
    """The study's folder. Default: study."""
    config: Path | None = None
    """Another study's study.toml, to repeat here."""
    seed: int | None = None
    """One seed gives one answer, on any number of workers. Default: 0."""
    jobs: int | None = None
    """Worker processes. Default: all cores."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to work on its cluster."""
    quiet: Switch = False
    """Show no progress bars."""
    force: Switch = False
    """Replace finished results."""


def _single(group: str, text: str) -> Parameter:
    return Parameter(group=group, help=text, negative=())


SplitFile = Annotated[str | None, _single("Inputs", "A split.csv made elsewhere. Default: the folder's.")]
PlanClassifier = Annotated[
    str | None, _single("How many to hold out", "The classifier to plan for. Default: ccp.")
]
Permutations = Annotated[int | None, _single("Evaluation", "Test against chance with this many shuffles.")]
Prevalence = Annotated[str | None, _single("Evaluation", "Also give PPV and NPV at this prevalence.")]
