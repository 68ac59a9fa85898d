"""How good the classifiers are: in cross-validation, and on the test set."""

from collections.abc import Mapping
from functools import partial

from cohortsplit.errors import counted
from cohortsplit.plots.performance import plot_calibration, plot_cv_and_test, plot_permutations, plot_roc
from cohortsplit.report.answer import looks
from cohortsplit.report.blocks import Block, Cell, Heading, Interval, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents, Record
from cohortsplit.report.wording import listed, p_value, titled, with_interval
from cohortsplit.results import METRICS

_LEADING = ("auc", "sensitivity", "specificity")
_CLINICAL = "clinical baseline"


def cross_validation(contents: Contents) -> Section | None:
    if not (train := contents.get("train")):
        return None
    results, primary = cv_results(train), train["primary"]
    where = "training samples" if train["on"] == "training_set" else "samples"
    text = (
        f"Nested cross-validation on the {train['n_samples']:,} {where}. Gene selection and tuning were "
        f"redone inside every fold, for {listed(map(titled, train['classifiers']))}."
    )
    if train["primary_by"] == "cv_auc":
        text += (
            f" The figure for {primary} is the best of {len(train['classifiers'])}, so it is a little "
            "optimistic."
        )
    test = test_results(contents.get("score")) if contents.scored_own_models else None
    caption = "Cross-validated against test performance" if test else "Cross-validated performance"
    blocks: list[Block] = [
        text,
        metrics_table(
            "cross-validation", "Cross-validated performance, with 95% intervals.", results, primary
        ),
        Picture(
            "cross-validation-and-test" if test else "cross-validation",
            f"{caption}, with 95% intervals. The dotted line is chance.",
            partial(plot_cv_and_test, results, test, primary=primary),
        ),
    ]
    if permutation := train["permutation"]:
        caption = "Cross-validated AUC with the true labels, and with shuffled ones."
        blocks += [
            Heading("Against chance"),
            against_chance(permutation),
            Picture("permutations", caption, partial(plot_permutations, permutation)),
        ]
    return Section("cross-validation", "Cross-validation", blocks)


def predictions(contents: Contents) -> Section | None:
    record, scored = contents.get("predict"), "score" in contents.records
    if not record or (scored and not contents.notes("predict")):
        return None
    return Section(
        "predictions", "Predictions", [predicted(record) + ("" if scored else " They have not been scored.")]
    )


def test_set(contents: Contents) -> Section | None:
    blocks = _test_blocks(score) if (score := contents.get("score")) else []
    if contents.looks:
        blocks += [Heading("Looks at the test set"), looks(contents), _looks_table(contents)]
    return Section("test", "Test set", blocks) if blocks else None


def cv_results(train: Record) -> dict[str, Record]:
    """Each classifier's cross-validation, then the clinical baseline's."""
    results = {name: entry["cv"] for name, entry in train["classifiers"].items()}
    return results | ({_CLINICAL: train["clinical"]["cv"]} if train["clinical"] else {})


def test_results(score: Record) -> dict[str, Record]:
    """Each classifier's test metrics, then the clinical baseline's."""
    return dict(score["classifiers"]) | ({_CLINICAL: score["clinical"]["test"]} if score["clinical"] else {})


def metrics_table(
    name: str, caption: str, results: Mapping[str, Record], primary: str, *, brief: bool = False
) -> Table:
    """A row for each classifier. A ``brief`` one has only AUC, sensitivity and specificity."""
    metrics = _LEADING if brief else tuple(METRICS)
    rows: list[list[Cell]] = [
        [f"{key} (primary)" if key == primary else key, *(Interval(result[metric]) for metric in metrics)]
        for key, result in results.items()
    ]
    header = ("Classifier", *(METRICS[metric] for metric in metrics))
    return Table(name, caption, header, rows, lead=list(results).index(primary))


def predicted(record: Record) -> str:
    """What `predict` wrote."""
    samples = counted(record["n_samples"], "test sample" if record["covers"] == "test_set" else "sample")
    return (
        f"predictions.csv holds the probability of ‘{record['positive']}’ for {samples}, by "
        f"{listed(record['classifiers'])}."
    )


def against_chance(permutation: Record) -> str:
    """The permutation test's result."""
    count = len(permutation["classifiers"])
    allowing = f", allowing for the choice among {count} classifiers" if count > 1 else ""
    return (
        f"Against {counted(permutation['n_permutations'], 'permutation')} of the labels, the "
        f"cross-validated AUC ({permutation['observed']:.2f} in this test’s own folds) has "
        f"{p_value(permutation['p_value'])}{allowing}."
    )


def against_clinical(clinical: Record) -> str:
    """The paired comparison with the clinical baseline."""
    comparison = clinical["comparison"]
    return (
        f"A logistic model of {listed(clinical['columns'])} has a test AUC of "
        f"{with_interval(clinical['test']['auc'])}. The primary classifier’s differs from it by "
        f"{with_interval(comparison['difference'], '+.2f')} (paired DeLong test, "
        f"{p_value(comparison['p_value'])})."
    )


def at_prevalence(values: Record) -> str:
    """PPV and NPV in another population."""
    return (
        f"At a prevalence of {100 * values['prevalence']:.3g}%, the PPV would be "
        f"{with_interval(values['ppv'])} and the NPV {with_interval(values['npv'])}."
    )


def confusion_table(score: Record) -> Table:
    """The primary classifier's calls against the truth."""
    counts, positive, negative = (
        score["classifiers"][score["primary"]]["confusion"],
        score["positive"],
        score["negative"],
    )
    rows = [[positive, counts["tp"], counts["fn"]], [negative, counts["fp"], counts["tn"]]]
    header = ("True class", f"Called {positive}", f"Called {negative}")
    return Table("confusion", f"The confusion matrix of {score['primary']}.", header, rows)


def _test_blocks(score: Record) -> list[Block]:
    primary, results = score["primary"], test_results(score)
    lead = results[primary]
    patients = score["n_patients"] not in (None, score["n_samples"])
    text = (
        f"The test set has {counted(score['n_samples'], 'sample')}, of which {score['n_positive']:,} are "
        f"‘{score['positive']}’. "
        + (
            f"They come from {score['n_patients']:,} patients, and the intervals allow for that. "
            if patients
            else ""
        )
        + (
            "Read AUC, sensitivity and specificity first. Accuracy and the positive and negative "
            "predictive values (PPV, NPV) follow from sensitivity, specificity and the class counts, so "
            "they hold only for this mix of classes."
        )
    )
    if len(score["classifiers"]) > 1:
        text += (
            " Only the primary classifier’s row is the study’s answer: the best row, picked afterwards, "
            "would flatter."
        )
    blocks: list[Block] = [
        text,
        metrics_table("test", "Test performance, with 95% intervals.", results, primary),
    ]
    if lead["at_prevalence"]:
        blocks.append(at_prevalence(lead["at_prevalence"]))
    if score["clinical"]:
        blocks.append(against_clinical(score["clinical"]))
    blocks += [
        confusion_table(score),
        Picture(
            "roc",
            "ROC curves. Each marker is the cut that its classifier uses, and the diagonal is chance.",
            partial(plot_roc, results, primary=primary),
        ),
        Picture(
            "calibration",
            f"Calibration of {primary}: points on the diagonal mean that its probabilities can be taken at "
            f"face value. Its Brier score is {lead['brier']:.3f} (lower is better); knowing only the class "
            f"shares gives {lead['brier_of_prevalence']:.3f}.",
            partial(plot_calibration, lead["calibration"]),
        ),
    ]
    if score["subgroups"]:
        rows: list[list[Cell]] = [
            [
                *(row[key] for key in ("column", "level", "n_samples", "n_positive")),
                *(Interval(row[m]) for m in _LEADING),
            ]
            for row in score["subgroups"]
        ]
        positive = f"Of which ‘{score['positive']}’"
        header = ("Variable", "Subgroup", "Samples", positive, *(METRICS[metric] for metric in _LEADING))
        caption = (
            "The primary classifier by clinical subgroup. Subgroups are small, so most differences between "
            "them are noise."
        )
        blocks += [Heading("By clinical subgroup"), Table("subgroups", caption, header, rows)]
    return blocks


def _looks_table(contents: Contents) -> Table:
    rows: list[list[Cell]] = []
    for number, look in enumerate(contents.looks, start=1):
        when = str(look.get("time", "")).replace("T", " ").removesuffix("+00:00")
        source = ", ".join(look.get("files", [look.get("command", "unreadable line")]))
        for name, result in look.get("classifiers", {"": {}}).items():
            figures = (Interval(result.get(metric)) for metric in _LEADING)
            rows.append([number, when, source, name, Number(look.get("n_samples"), ",d"), *figures])
    header = (
        "Look",
        "Time (UTC)",
        "Source",
        "Classifier",
        "Samples",
        *(METRICS[metric] for metric in _LEADING),
    )
    return Table(
        "looks", "Every scoring so far, side by side.", header, rows, folded=len(contents.looks) == 1
    )
