"""The commands, with their options and examples."""

from itertools import count
from typing import Annotated, Any

from cyclopts import App, Parameter

from cohortsplit import __version__
from cohortsplit.cli import options as o
from cohortsplit.cli.dispatch import dispatch

app = App(
    name="cohortsplit",
    version=__version__,
    help_format="markdown",
    help="How many samples to hold out, which ones, and how good the classifier really is.",
    help_epilogue="""Example:

```
cohortsplit demo --out demo
cohortsplit run --samples samples.csv --expression expression.csv.gz \\
    --outcome relapse --positive yes --balance er,age,grade --out study
```

A study is a folder. Each command adds its results there, inherits the options that it is not given,
and redraws report.html.""",
)
_position = count()


def _command(function: Any) -> Any:
    return app.command(function, sort_key=next(_position), help_epilogue="")


@_command
def demo(
    *,
    classifiers: o.Classifiers | None = None,
    planning: o.Planning | None = None,
    common: o.Common | None = None,
) -> None:
    """Simulate a cohort of 200 patients and run a whole study on it.

    ```
    cohortsplit demo --out demo
    ```
    """
    dispatch("demo", locals(), folder="demo")


@_command
def run(
    *,
    inputs: o.Inputs | None = None,
    split: o.SplitFile = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    plan_classifier: o.PlanClassifier = None,
    planning: o.Planning | None = None,
    covariates: o.Covariates | None = None,
    undersampling: o.Undersampling | None = None,
    splitting: o.Splitting | None = None,
    pathways: o.Pathways | None = None,
    classifiers: o.Classifiers | None = None,
    evaluation: o.Evaluation | None = None,
    permutations: o.Permutations = None,
    prevalence: o.Prevalence = None,
    common: o.Common | None = None,
) -> None:
    """Check, plan, split, train, predict and score. Started again, it keeps its finished stages.

    ```
    cohortsplit run --samples samples.csv --expression expression.csv.gz \\
        --outcome relapse --positive yes --balance er,age,grade --out study
    ```
    """
    dispatch("run", locals())


@_command
def check(
    *,
    inputs: o.Inputs | None = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    covariates: o.Covariates | None = None,
    pathways: o.Pathways | None = None,
    common: o.Common | None = None,
) -> None:
    """Say what was read, and what endangers the study. Without --outcome, list the sheet's columns.

    ```
    cohortsplit check --samples samples.csv --expression expression.csv.gz --out study
    ```
    """
    dispatch("check", locals())


@_command
def simulate(*, scenario: o.Scenario | None = None, common: o.Common | None = None) -> None:
    """Find the best training size under a model, before any data exist.

    ```
    cohortsplit simulate --n-samples 200 --informative 10 --effect 1.0 --out design
    ```
    """
    dispatch("simulate", locals())


@_command
def plan(
    *,
    inputs: o.Inputs | None = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    classifier: o.PlanClassifier = None,
    planning: o.Planning | None = None,
    covariates: o.Covariates | None = None,
    undersampling: o.Undersampling | None = None,
    pathways: o.Pathways | None = None,
    common: o.Common | None = None,
) -> None:
    """Find the best training size for this cohort and classifier.

    ```
    cohortsplit plan --samples samples.csv --expression expression.csv.gz \\
        --outcome relapse --positive yes --out study
    ```
    """
    dispatch("plan", locals())


@_command
def split(
    *,
    inputs: o.Inputs | None = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    covariates: o.Covariates | None = None,
    undersampling: o.Undersampling | None = None,
    splitting: o.Splitting | None = None,
    common: o.Common | None = None,
) -> None:
    """Assign samples to training and test sets, balanced on clinical variables. Needs only the sheet.

    ```
    cohortsplit split --samples samples.csv --outcome relapse \\
        --balance er,age,grade --train 2/3 --out study
    ```
    """
    dispatch("split", locals())


@_command
def seal(
    *,
    inputs: o.Inputs | None = None,
    split: o.SplitFile = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    covariates: o.Covariates | None = None,
    evaluation: o.Evaluation | None = None,
    common: o.Common | None = None,
) -> None:
    """Write what an honest broker hands to the analysts: no test label, and no real test id.

    ```
    cohortsplit seal --expression expression.csv.gz --positive yes --out study
    ```
    """
    dispatch("seal", locals())


@_command
def train(
    *,
    inputs: o.Inputs | None = None,
    split: o.SplitFile = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    covariates: o.Covariates | None = None,
    pathways: o.Pathways | None = None,
    classifiers: o.Classifiers | None = None,
    evaluation: o.Evaluation | None = None,
    permutations: o.Permutations = None,
    all_samples: Annotated[
        o.Switch, Parameter(group="Classifiers", help="Once scored: refit the primary into final-models/.")
    ] = False,
    common: o.Common | None = None,
) -> None:
    """Cross-validate on the training set (all samples if there is no split), then fit the models.

    ```
    cohortsplit train --classifier ccp,nsc --out study
    ```
    """
    dispatch("train", locals())


@_command
def predict(
    *,
    models: Annotated[str | None, Parameter(help="A folder of saved models. Default: the study's.")] = None,
    expression: Annotated[
        str | None, Parameter(help="The samples to predict. Default: the test set.")
    ] = None,
    split: o.SplitFile = None,
    reading: o.Reading | None = None,
    common: o.Common | None = None,
) -> None:
    """Apply the saved models to the test set, or to new patients.

    ```
    cohortsplit predict --models study/models --expression new.csv --out new-patients
    ```
    """
    dispatch("predict", locals())


@_command
def score(
    *,
    predictions: Annotated[
        o.Names,
        Parameter(
            group="Inputs",
            consume_multiple=True,
            help="One or more files of sample_id,probability. Default: the study's predictions.csv.",
        ),
    ] = None,
    inputs: o.Inputs | None = None,
    split: o.SplitFile = None,
    reading: o.Reading | None = None,
    covariates: o.Covariates | None = None,
    evaluation: o.Evaluation | None = None,
    prevalence: o.Prevalence = None,
    common: o.Common | None = None,
) -> None:
    """Score predictions against the test labels. Every scoring is logged, and counted in the report.

    ```
    cohortsplit score --predictions team-a.csv --out study
    ```
    """
    dispatch("score", locals())


@_command
def compare(
    *,
    inputs: o.Inputs | None = None,
    reading: o.Reading | None = None,
    transforms: o.Transforms | None = None,
    covariates: o.Covariates | None = None,
    undersampling: o.Undersampling | None = None,
    train: Annotated[str | None, Parameter(help="The training set, as a share or a count.")] = None,
    repeats: Annotated[int | None, Parameter(help="Pairs of splits. Default: 1.")] = None,
    pathways: o.Pathways | None = None,
    classifiers: o.Classifiers | None = None,
    common: o.Common | None = None,
) -> None:
    """Compare random with balanced splitting, as Thakur et al. did. It reads all labels, so it is a look.

    ```
    cohortsplit compare --samples samples.csv --expression expression.csv.gz \\
        --outcome relapse --positive yes --balance er,age,grade \\
        --per-class 100 --train 1/2 --repeats 30 --out comparison
    ```
    """
    dispatch("compare", locals())
