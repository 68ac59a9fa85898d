"""The built-in models by kind of outcome and short name, with what a report says about each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from cohortsplit.errors import InputError
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.continuous.kind import Continuous
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.multiclass.kind import SeveralClasses
from cohortsplit.outcomes.survival.kind import Survival

TWO_CLASSES = TwoClasses()
DEFAULT_PRIMARY = "blend"
PROTOCOLS = ("default", "paper")


@dataclass(frozen=True)
class PaperProtocol:
    """Thakur et al.'s outer repeats, outer folds and inner folds."""

    n_repeats: int
    n_folds: int
    n_inner_folds: int


@dataclass(frozen=True)
class Entry:
    """A built-in model. ``description`` is a clause for a manuscript's methods.

    ``home`` names its class, which is imported on first use: drawing a report loads no model.
    """

    home: str
    title: str
    description: str
    citation: str
    paper: PaperProtocol | None = None
    needs_gene_sets: bool = False
    by_default: bool = True  # whether a study trains it unasked
    selects: bool = True  # whether it chooses among the genes, even without a cap
    is_broad: bool = False  # whether it keeps so many genes that its choosing one says nothing of that gene

    @property
    def estimator(self) -> Any:
        return resolve_name(self.home)


@dataclass(frozen=True)
class Family:
    """The models for one kind of outcome.

    ``baseline`` is the regression for a few clinical columns, and ``planned`` the model that a plan is for
    unless another is named. ``adapt`` gives a user's own estimator whatever the kind asks of a model,
    from the method that it ``needs``.
    """

    models: Mapping[str, Entry]
    baseline: Entry
    planned: str
    adapt: Callable[[Any], Any] = lambda estimator: estimator
    needs: str = "predict_proba"


_BLEND = (
    "a blend of ridge regression, shrunken centroids and the elastic net, fitted by least squares to {} on "
    "at most 1,000 genes, weighted and calibrated on out-of-fold scores, and summed to one linear formula"
)
_RIDGE = "ridge regression of {}, its penalty chosen and its score calibrated by inner cross-validation"
_EQUAL = ", with the classes taken as equally common"

CLASSIFIERS: dict[str, Entry] = {
    "blend": Entry(
        "cohortsplit.classifiers:Blend",
        "linear blend",
        _BLEND.format("the classes"),
        "Breiman L (1996). Stacked regressions. Mach Learn 24:49-64.",
        is_broad=True,
    ),
    "ccp": Entry(
        "cohortsplit.classifiers:CompoundCovariate",
        "compound covariate predictor",
        "a compound covariate predictor on the genes passing a t-test, its significance level chosen by "
        "inner cross-validation",
        "Radmacher MD, McShane LM, Simon R (2002). A paradigm for class prediction using gene expression "
        "profiles. J Comput Biol 9:505-511.",
        PaperProtocol(10, 5, 10),
    ),
    "nsc": Entry(
        "cohortsplit.classifiers:ShrunkenCentroids",
        "shrunken centroids",
        "nearest shrunken centroids, the threshold chosen by inner cross-validation",
        "Tibshirani R, Hastie T, Narasimhan B, Chu G (2002). Diagnosis of multiple cancer types by shrunken "
        "centroids of gene expression. Proc Natl Acad Sci USA 99:6567-6572.",
        PaperProtocol(10, 5, 50),
    ),
    "svm": Entry(
        "cohortsplit.classifiers:ReliefSVM",
        "support vector machine",
        "a linear nu-support vector machine on genes filtered by moderated t and intensity and ranked by "
        "ReliefF, the panel chosen by inner cross-validation",
        "Cortes C, Vapnik V (1995). Support-vector networks. Mach Learn 20:273-297.",
        PaperProtocol(20, 2, 10),
    ),
    "forest": Entry(
        "cohortsplit.classifiers:RandomForest",
        "random forest",
        "a random forest of 500 trees on the top genes by moderated t, their number chosen by inner "
        "cross-validation",
        "Breiman L (2001). Random forests. Mach Learn 45:5-32.",
        PaperProtocol(100, 5, 10),
    ),
    "gp": Entry(
        "cohortsplit.classifiers:GaussianProcess",
        "Gaussian process",
        "a Gaussian process with the Laplace approximation on the top genes by moderated t, their number and "
        "the length scale chosen by inner cross-validation",
        "Rasmussen CE (2004). Gaussian processes in machine learning. In: Advanced Lectures on Machine "
        "Learning. Springer, 63-71.",
        PaperProtocol(10, 10, 10),
    ),
    "combiner": Entry(
        "cohortsplit.classifiers:Combiner",
        "COMBINER discriminant",
        "linear discriminant analysis on pathway modules, inferred and selected by consensus elimination "
        "over ten three-way partitions of the training set, after COMBINER",
        "Yang R, Daigle BJ Jr, Petzold LR, Doyle FJ III (2012). Core module biomarker identification with "
        "network exploration for breast cancer metastasis. BMC Bioinformatics 13:12.",
        # The paper's ten three-way partitions happen inside fit. The outer loop holds out thirds as they do.
        PaperProtocol(10, 3, 5),
        needs_gene_sets=True,
    ),
    "pathifier": Entry(
        "cohortsplit.classifiers:Pathifier",
        "Pathifier logistic regression",
        "L2-penalised logistic regression on Pathifier pathway scores, from curves fitted to training "
        "samples alone, the pathways and penalty chosen by inner cross-validation",
        "Drier Y, Sheffer M, Domany E (2013). Pathway-based personalized analysis of cancer. Proc Natl Acad "
        "Sci USA 110:6388-6393.",
        PaperProtocol(100, 5, 3),
        needs_gene_sets=True,
    ),
    "enet": Entry(
        "cohortsplit.classifiers:PenalizedLogistic",
        "elastic net",
        "logistic regression with an elastic-net penalty (mixing 0.5), its strength chosen by inner "
        "cross-validation",
        "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. J R Stat Soc B "
        "67:301-320.",
    ),
    "ridge": Entry(
        "cohortsplit.classifiers:RidgeDiscriminant",
        "ridge regression",
        _RIDGE.format("the classes"),
        "Hoerl AE, Kennard RW (1970). Ridge regression: biased estimation for nonorthogonal problems. "
        "Technometrics 12:55-67.",
        by_default=False,
        selects=False,
    ),
    "pairs": Entry(
        "cohortsplit.classifiers:GenePairs",
        "gene-pair vote",
        "a vote of top-scoring gene pairs, which reads only the order of two genes within a sample, the "
        "number of pairs chosen and the votes calibrated by inner cross-validation",
        "Geman D, d’Avignon C, Naiman DQ, Winslow RL (2004). Classifying gene expression profiles from "
        "pairwise mRNA comparisons. Stat Appl Genet Mol Biol 3:Article 19. Tan AC, Naiman DQ, Xu L, Winslow "
        "RL, Geman D (2005). Simple decision rules for classifying human cancers from gene expression "
        "profiles. Bioinformatics 21:3896-3904.",
        by_default=False,
    ),
}


SEVERAL_CLASSES: dict[str, Entry] = {
    "blend": replace(CLASSIFIERS["blend"], description=CLASSIFIERS["blend"].description + _EQUAL),
    "nsc": CLASSIFIERS["nsc"],
    "svm": replace(
        CLASSIFIERS["svm"],
        description="linear support vector machines, each class against the rest, on genes filtered by the "
        "moderated F and ranked by ReliefF, the panel chosen by inner cross-validation",
    ),
    "forest": replace(
        CLASSIFIERS["forest"],
        description="a random forest of 500 trees on each class’s top marker genes, their number chosen by "
        "inner cross-validation",
    ),
    "enet": replace(CLASSIFIERS["enet"], description=f"multinomial {CLASSIFIERS['enet'].description}"),
    "ridge": replace(CLASSIFIERS["ridge"], description=CLASSIFIERS["ridge"].description + _EQUAL),
    "pairs": CLASSIFIERS["pairs"],
}

SURVIVAL: dict[str, Entry] = {
    "blend": replace(
        CLASSIFIERS["blend"],
        home="cohortsplit.survival:CoxBlend",
        description=_BLEND.format("the martingale residuals"),
    ),
    "ccp": Entry(
        "cohortsplit.survival:CoxCompoundCovariate",
        "Cox compound covariate",
        "a compound covariate of the genes passing Cox’s score test, its significance level chosen by inner "
        "cross-validation",
        "Matsui S (2006). Predicting survival outcomes using subsets of significant genes in prognostic "
        "marker studies with microarrays. BMC Bioinformatics 7:156.",
    ),
    "superpc": Entry(
        "cohortsplit.survival:SupervisedComponents",
        "supervised principal components model",
        "Cox regression on supervised principal components, the number of genes chosen by inner "
        "cross-validation",
        "Bair E, Tibshirani R (2004). Semi-supervised methods to predict patient survival from gene "
        "expression data. PLoS Biol 2:e108.",
    ),
    "enet": Entry(
        "cohortsplit.survival:PenalizedCox",
        "Cox elastic net",
        "Cox regression with an elastic-net penalty (mixing 0.5, Breslow’s ties), its strength chosen by "
        "inner cross-validation",
        "Simon N, Friedman J, Hastie T, Tibshirani R (2011). Regularization paths for Cox’s proportional "
        "hazards model via coordinate descent. J Stat Softw 39(5):1-13.",
    ),
    "ridge": replace(
        CLASSIFIERS["ridge"],
        home="cohortsplit.survival:CoxRidge",
        description=_RIDGE.format("the martingale residuals"),
    ),
    "pairs": replace(CLASSIFIERS["pairs"], home="cohortsplit.survival:CoxGenePairs"),
}

CONTINUOUS: dict[str, Entry] = {
    "blend": replace(
        CLASSIFIERS["blend"],
        home="cohortsplit.regression:BlendRegression",
        description=_BLEND.format("the outcome"),
    ),
    "ridge": Entry(
        "cohortsplit.regression:RidgeRegression",
        "ridge regression",
        "ridge regression, its penalty chosen by inner cross-validation",
        CLASSIFIERS["ridge"].citation,
        selects=False,
    ),
    "superpc": replace(
        SURVIVAL["superpc"],
        home="cohortsplit.regression:ComponentRegression",
        description="linear regression on supervised principal components, the numbers of genes and of "
        "components chosen by inner cross-validation",
    ),
    "forest": replace(
        CLASSIFIERS["forest"],
        home="cohortsplit.regression:RegressionForest",
        description="a random forest of 300 regression trees on the top genes by correlation, their number "
        "chosen by inner cross-validation",
        paper=None,
    ),
    "enet": replace(
        CLASSIFIERS["enet"],
        home="cohortsplit.regression:PenalizedLinear",
        description=CLASSIFIERS["enet"].description.replace("logistic", "linear"),
    ),
    "pairs": replace(CLASSIFIERS["pairs"], home="cohortsplit.regression:GenePairRegression"),
}

_LINEAR = Entry("cohortsplit.models.regression.ridge:LinearRegression", "linear regression", "", "")
_LOGISTIC = Entry("cohortsplit.models.classification.ridge:RidgeLogistic", "logistic regression", "", "")
_MULTINOMIAL = Entry(
    "cohortsplit.models.classification.ridge:BalancedRidge", "multinomial regression", "", ""
)
_COX = Entry("cohortsplit.models.survival.cox_regression:CoxRegression", "Cox regression", "", "")


def _with_risks(estimator: Any) -> Any:
    return resolve_name("cohortsplit.models.survival.foreign:with_risks")(estimator)


def _with_intervals(estimator: Any) -> Any:
    return resolve_name("cohortsplit.models.regression.foreign:with_intervals")(estimator)


FAMILIES: dict[str, Family] = {
    TwoClasses.name: Family(CLASSIFIERS, _LOGISTIC, planned="ccp"),
    SeveralClasses.name: Family(SEVERAL_CLASSES, _MULTINOMIAL, planned="nsc"),
    Survival.name: Family(SURVIVAL, _COX, planned="ccp", adapt=_with_risks, needs="predict"),
    Continuous.name: Family(CONTINUOUS, _LINEAR, planned="enet", adapt=_with_intervals, needs="predict"),
}


def family(kind: OutcomeKind) -> Family:
    """The models that there are for this kind of outcome."""
    return FAMILIES[kind.name]


def find_entry(name: str, kind: OutcomeKind = TWO_CLASSES) -> Entry:
    """A built-in model's entry, or an error that lists the names."""
    models = family(kind).models
    if name in models:
        return models[name]
    if any(name in other.models for other in FAMILIES.values()):
        raise InputError(
            f"The classifier {name!r} has no form for {kind.title}. Choose from {', '.join(models)}."
        )
    raise InputError(f"There is no classifier {name!r}. Choose from {', '.join(models)}.")


def make_classifier(
    name: str,
    kind: OutcomeKind = TWO_CLASSES,
    *,
    protocol: str = "default",
    seed: int = 0,
    gene_sets: Mapping[str, Sequence[str]] | None = None,
) -> Any:
    """An unfitted built-in model. ``gene_sets`` lists the matrix's own feature ids."""
    entry = find_entry(name, kind)
    if protocol not in PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}. Choose from {', '.join(PROTOCOLS)}.")
    parameters: dict[str, Any] = {"random_state": seed}
    if protocol == "paper" and entry.paper:
        parameters["n_inner_folds"] = entry.paper.n_inner_folds
    if entry.needs_gene_sets:
        if gene_sets is None:
            raise InputError(
                f"The classifier {name!r} works on pathways, and none were given.\n"
                f"Pass --gene-sets FILE.gmt, or {entry.estimator.__name__}(gene_sets=...) in Python."
            )
        parameters["gene_sets"] = gene_sets
    return entry.estimator(**parameters)


def resolve_classifier(classifier: Any, kind: OutcomeKind = TWO_CLASSES) -> Any:
    """The estimator itself, or the built-in one of that name with its defaults."""
    if isinstance(classifier, str):
        return make_classifier(classifier, kind)
    if isinstance(classifier, type):
        name = classifier.__name__
        raise InputError(f"The classifier is the class {name} itself. Pass an instance: {name}().")
    # A stack has no ``predict`` until it is fitted, but its class has.
    if not all(hasattr(classifier, name) or hasattr(type(classifier), name) for name in ("fit", "predict")):
        raise InputError(
            f"The classifier {classifier!r} cannot fit and predict.\n"
            f"Pass a scikit-learn classifier or one of {', '.join(family(kind).models)}."
        )
    return classifier
