"""The commands, with their examples. Each takes the options whose declarations name it."""

from itertools import count
from typing import Any

from cyclopts import App

from cohortsplit.cli.arguments import signature
from cohortsplit.cli.dispatch import dispatch
from cohortsplit.options.option import Option
from cohortsplit.options.settings import OPTIONS
from cohortsplit.options.values import switch
from cohortsplit.version import __version__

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
_COHORT = "--samples samples.csv --expression expression.csv.gz"
_OUTCOME = f"{_COHORT} \\\n    --outcome relapse --positive yes"


def _command(name: str, summary: str, example: str, /, **own: Option) -> None:
    """``own`` are the arguments of the `Study` method itself, which no study remembers."""

    def command(**given: Any) -> None:
        dispatch(name, given)

    command.__signature__, command.__annotations__ = signature(name, own)  # type: ignore[attr-defined]
    command.__doc__ = f"{summary}\n\n```\ncohortsplit {name} {example}\n```"
    app.command(command, name=name, sort_key=next(_position), help_epilogue="")


_command(
    "demo",
    "Simulate a cohort of 200 patients and run a whole study on it.",
    "--out demo",
    kind=Option(
        "Inputs",
        help="The outcome: two-classes (default), several-classes, survival, competing-risks or continuous.",
    ),
)
_command(
    "run",
    "Check, plan, split, train, predict, score and refit. Started again, it keeps its finished stages.",
    f"{_OUTCOME} --balance er,age,grade --out study",
)
_command(
    "check",
    "Say what was read, and what endangers the study. Without --outcome, list the sheet's columns.",
    f"{_COHORT} --out study",
)
_command(
    "simulate",
    "Find the best training size under a model of two classes, before any data exist.",
    "--n-samples 200 --informative 10 --effect 1.0 --out design",
)
_command(
    "plan",
    "Find the best training size for this cohort and classifier.",
    f"{_OUTCOME} --out study",
    classifier=OPTIONS["plan_classifier"],
)
_command(
    "recruit",
    "From a pilot: the performance to expect from more patients, and how many to recruit.",
    f"{_OUTCOME} --sizes 200,400 --out grant",
    classifier=OPTIONS["plan_classifier"],
)
_command(
    "split",
    "Assign samples to training and test sets, balanced on clinical variables. Needs only the sheet.",
    "--samples samples.csv --outcome relapse \\\n    --balance er,age,grade --train 2/3 --out study",
)
_command(
    "seal",
    "Write what an honest broker hands to the analysts: no test label, and no real test id.",
    "--expression expression.csv.gz --positive yes --out study",
)
_command(
    "train",
    "Cross-validate on the training set (all samples if there is no split), then fit the models.",
    "--classifier ccp,nsc --out study",
    all_samples=Option(
        "Classifiers", help="Once scored: refit the primary into final-models/.", convert=switch
    ),
)
_command(
    "predict",
    "Apply the saved models to the test set, or to new patients.",
    "--models study/final-models --expression new.csv --out new-patients",
    expression=Option("Inputs", help="The samples to predict. Default: the test set."),
)
_command(
    "score",
    "Score predictions against the test labels. Every scoring is logged, and counted in the report.",
    "--predictions team-a.csv --out study",
)
_command(
    "validate",
    "Score the study's frozen models on another cohort. The outcome's options are inherited unless given.",
    "--name rotterdam --samples other.csv --expression other.csv.gz --out study",
    name=Option("Inputs", help="What to call the cohort. Its results go to validation/NAME/."),
)
_command(
    "adapt",
    "Carry frozen models to another lab, from its reference samples. With --samples, also recalibrate them.",
    "--models study/final-models --expression reference.csv --out lab2",
    models=Option("Inputs", help="The folder of the saved models to adapt."),
    transform=Option(
        "Another platform or batch",
        help="none or log2, if the lab's values need another than the training set's.",
    ),
    floor=Option("Another platform or batch", help="First raise the lab's lower values to this one."),
    impute=Option(
        "Another platform or batch", help="Fill the lab's gaps with its reference's medians.", convert=switch
    ),
    cutoff=Option(
        "Another platform or batch",
        help="With --samples: the rule for the new cut-off. Default: the model's, or for two classes youden.",
    ),
)
_command(
    "export",
    "Write the study as a Word file, and each figure as PDF and TIFF. It is no look, and needs no input "
    "file.",
    "--out study",
)
_command(
    "compare",
    "Compare random with balanced splits of two classes, as Thakur et al. did. It is a look at all labels.",
    f"{_OUTCOME} --balance er,age,grade \\\n    --per-class 100 --train 1/2 --repeats 30 --out comparison",
)
