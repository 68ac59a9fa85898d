"""The public names, their parameters, and the attributes of what they return."""

import inspect
import pkgutil
import re

import pandas as pd

import cohortsplit as cs
from tests.studies import command, small_cohort

COMMANDS = "demo run check simulate plan split seal train predict score compare".split()  # noqa: SIM905
DOCUMENTED = [
    "cohortsplit.study.models.SavedModel",
    "cohortsplit.checks.result.CheckResult",
    "cohortsplit.planning.results.Plan",
    "cohortsplit.planning.results.Simulation",
    "cohortsplit.planning.results.SimulationGrid",
    "cohortsplit.splitting.result.Split",
    "cohortsplit.evaluation.cross_validation.CVResult",
    "cohortsplit.outcomes.binary.score.Score",
    "cohortsplit.results.Estimate",
]


def flags(name):
    """The flags that a command's help offers."""
    return sorted(set(re.findall(r"--[a-z][a-z-]*[a-z]", command(name, "--help").out)))


def parameters(function):
    """Each parameter as [name, kind, default]."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def public(thing):
    """The public attributes, less those that only come from another library's base class."""
    bases = (thing if isinstance(thing, type) else type(thing)).__mro__
    own = {name for base in bases if base.__module__.startswith("cohortsplit") for name in vars(base)}
    foreign = {name for base in bases for name in vars(base)} - own
    return [name for name in dir(thing) if not name.startswith(("_", "set_")) and name not in foreign]


def callables():
    """The dotted path of each public function, class and method."""
    exported = [f"{module.__name__}.{name}" for module in (cs, cs.classifiers) for name in module.__all__]
    for path in [*exported, *DOCUMENTED]:
        thing = pkgutil.resolve_name(path)
        if path in exported and not (isinstance(thing, type) and issubclass(thing, Exception)):
            yield path
        if isinstance(thing, type):
            yield from (f"{path}.{name}" for name in public(thing) if inspect.isroutine(getattr(thing, name)))


def results(folder):
    """One result of each public kind, by the name of its class."""
    sheet, X = small_cohort(60, 30)
    y = sheet["relapse"] == "yes"
    sheet.to_csv(folder / "samples.csv")
    X.to_csv(folder / "expression.csv")
    files = {"samples": folder / "samples.csv", "expression": folder / "expression.csv"}
    classes = {"outcome": "relapse", "positive": "yes"}
    cs.Study(folder / "study").train(**files, **classes, classifier="ccp", cv_folds=2, cv_repeats=1)
    cohort = cs.read_cohort(**files, **classes)
    model = {"n_informative": 5, "effect": 1.0, "n_genes": 50, "n_replicates": 10}
    score = cs.score_predictions(y, pd.Series(X.iloc[:, 0].rank(pct=True)))
    return {
        "Cohort": cohort,
        "CheckResult": cs.check_cohort(cohort),
        "Plan": cs.plan_split(X, y, classifier="ccp", variance="bootstrap", n_splits=20),
        "Simulation": cs.simulate_split(n_samples=60, **model),
        "SimulationGrid": cs.simulate_split(n_samples=[60, 80], **model),
        "Split": cs.balanced_split(sheet, outcome="relapse", balance=["er"]),
        "CVResult": cs.nested_cv(X=X, y=y, classifier="ccp", n_folds=2, n_repeats=1),
        "Score": score,
        "Estimate": score.auc,
        "SavedModel": cs.load_model(folder / "study" / "models" / "ccp"),
        "CompoundCovariate": cs.classifiers.CompoundCovariate().fit(X, y),
        "ShrunkenCentroids": cs.classifiers.ShrunkenCentroids().fit(X, y),
        "ExpressionTransformer": cs.ExpressionTransformer().fit(X),
    }
