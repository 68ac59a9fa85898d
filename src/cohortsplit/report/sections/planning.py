"""How many to hold out: from the cohort, or from a model."""

import math
from collections.abc import Iterator
from functools import partial

from cohortsplit.errors import counted
from cohortsplit.planning.results import Advice, Plan, Simulation, SimulationGrid, finer
from cohortsplit.plots.planning import plot_scaling
from cohortsplit.records.planning import PlanRecord
from cohortsplit.report.blocks import Block, Cell, Details, Interval, Lines, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.wording import figure, titled

_CURVE = {
    "accuracy_variance": "A",
    "binomial_variance": "V",
    "squared_bias": "B",
    "mse": "MSE",
    "exact_mse": "Exact MSE",
}


def plan(contents: Contents) -> Section | None:
    if not (stored := contents.plan):
        return None
    record = stored.result
    blocks: list[Block] = [
        " ".join(filter(None, [record.advice, *_other_metrics(record), stored.caveats])),
        f"The plan fitted {stored.form}{titled(stored.model, stored.kind)} on {record.n_splits:,} random "
        f"splits at each size. {' '.join(_what_came_of_it(contents, stored))}".strip(),
    ]
    if record.performance:
        caption = "What a test set is expected to show, and how wide its interval will be, for each split."
        blocks += [Picture("plan-performance", caption, partial(record.plot, "performance")), record.price]
    scaling = Picture(
        "plan-scaling",
        "The samples by multidimensional scaling. Clusters that cut across the outcome can mean a batch "
        "effect or a hidden subtype.",
        partial(
            plot_scaling,
            record.to_dict(),
            [stored.labels.of_class(name) for name in stored.legend or stored.kind.calls],
        ),
    )
    blocks += [Details("How the size was chosen", [choice(record), *_curve_blocks("plan", record)]), scaling]
    return Section("plan", "How many to hold out", blocks)


def _other_metrics(record: Plan) -> Iterator[str]:
    if record.by_stand_in and len(record.classes) > 2:
        return  # The quicker form calls small classes more readily than the model, so its accuracy is lower.
    for key, other in record.performance.items():
        if key != record.metric and record.verdict == "split":
            yield f"Its {other.noun} should be near {Interval(other.expected, other.spec)}."


def _what_came_of_it(contents: Contents, stored: PlanRecord) -> Iterator[str]:
    """Why the split's sizes, or the test's figure, are not the ones that the plan gave."""
    record, split, score = stored.result, contents.split and contents.split.result, contents.score
    if split and (split.n_train, split.n_samples) != (record.recommended_n_train, record.n_samples):
        yield (
            f"The split itself trains on {split.n_train:,} and tests on {split.n_test:,}, for the reason "
            "given in the summary."
        )
    if not (score and contents.scored_own_models):
        yield "Its figures are forecasts: the study’s result will come from the test set."
        return
    if score.primary == stored.model:
        model = "one split" + (", with the model tuned afresh" if "alpha =" in record.classifier else "")
        model += " and the model in full" * record.by_stand_in
    else:
        model = f"one split and another model, {titled(score.primary, score.kind)}"
    yield (
        f"Its figures are forecasts, averaged over those splits. The study’s result is the test set’s "
        f"{figure(score.kind.headline, score.lead)}, from {model}."
    )


def simulation(contents: Contents) -> Section | None:
    if not contents.simulate:
        return None
    record = contents.simulate.result
    blocks: list[Block]
    if isinstance(record, SimulationGrid):
        blocks = [
            f"Each scenario has {_shared_model(record.scenarios[0])}",
            Picture(
                "simulation-grid",
                "The best training size, and in brackets the accuracy when trained on all samples. "
                "‘50+’ means that the error is flat from 50 up.",
                partial(record.plot, "table"),
            ),
            Picture(
                "simulation-shares",
                "What the two usual shares cost in each scenario, over the best training size.",
                partial(record.plot, "shares"),
            ),
            scenarios_table(record),
        ]
    else:
        blocks = [
            f"The model has {counted(record.n_samples, 'sample')}, and "
            f"{counted(record.n_informative, 'informative gene')} whose class means differ by "
            f"{record.effect:g} standard deviation{'' if record.effect == 1 else 's'}. "
            f"It has {_shared_model(record)}",
            f"{choice(record)} The exact error, which also counts how the full-cohort classifier varies, is "
            f"least at {record.exact_optimal_n_train:,}.",
            *_simulated_auc(record),
            *_curve_blocks("simulation", record),
        ]
    return Section("simulation", "Simulation", blocks)


def plan_lines(stored: PlanRecord) -> Lines:
    """The terminal's summary. Any other verdict than to split comes as a warning."""
    record = stored.result
    advice = [record.advice, *_other_metrics(record)] if record.verdict == "split" else []
    yield from filter(None, [" ".join([*advice, stored.caveats]).strip()])
    yield choice(record)
    yield from filter(None, [record.price])


def simulation_lines(record: Simulation) -> Lines:
    if record.verdict == "split":
        yield record.advice
    yield from (choice(record), *_simulated_auc(record))


def _simulated_auc(record: Simulation) -> Iterator[str]:
    if not math.isnan(record.full_auc):
        yield (
            f"Trained on {record.recommended_n_train:,}, the test AUC should be near "
            f"{Interval(record.expected_auc)}: a 95% interval {record.auc_interval_width:.2f} wide. Trained "
            f"on everyone, the AUC is {record.full_auc:.2f}."
        )


def choice(record: Advice) -> str:
    """The optimum, how sure it is, and what the usual shares would cost."""
    low, high = record.near_optimal
    first, last = record.monte_carlo.optimal_n_train
    noise = "would probably agree" if first == last else f"could put the optimum at {first:,} to {last:,}"
    if math.isnan(record.monte_carlo.rmse_se):  # Two splits have no halves to compare.
        noise = "could put it anywhere"
    near = "" if low == high else f", and {low:,} to {high:,} are nearly as good"
    half, two_thirds = (
        f"{cost:{finer(record.spec)}}" if cost >= 0.0005 or finer(record.spec) != ".3f" else "under 0.001"
        for cost in (record.excess_rmse["1/2"], record.excess_rmse["2/3"])
    )
    return (
        f"The optimum is {getattr(record, 'optimal_label', record.optimal_n_train)} training samples{near} "
        f"(another seed {noise}). Trained on the whole cohort, the model’s {record.noun} would be about "
        f"{record.full:{record.spec}}, and at the optimum the test set estimates that with a root mean "
        f"squared error of {record.rmse:{finer(record.spec)}}. Training on half would add {half} to this "
        f"error; two thirds would add {two_thirds}.{_off_optimum(record)}"
    )


def _off_optimum(record: Advice) -> str:
    if record.verdict == "too_small" or record.recommended_n_train == record.optimal_n_train:
        return ""
    if getattr(record, "variance", "") == "stability":
        why = "it is the best size that leaves enough to train other models on, and to test them"
    elif record.verdict == "split":
        why = "of the good sizes that leave enough samples on both sides, it is nearest the usual 40% to 80%"
    else:
        return ""
    return f" The advice is {record.recommended_n_train:,} rather than the optimum: {why}."


def scenarios_table(grid: SimulationGrid) -> Table:
    """A row for each scenario of a grid."""
    rows: list[list[Cell]] = [
        [
            *(s.n_samples, s.n_informative, Number(s.effect, "g"), s.optimal_label),
            *(s.recommended_n_train, s.verdict.replace("_", " "), Number(s.full_accuracy, ".1%")),
            *(Number(s.full_auc), Number(s.expected_auc.estimate), Number(s.auc_interval_width)),
            *(Number(s.excess_rmse[share], ".3f") for share in ("1/2", "2/3")),
        ]
        for s in grid.scenarios
    ]
    header = (
        *("Samples", "Informative", "Effect", "Optimum", "Recommended", "Verdict"),
        *("Accuracy", "AUC", "Test AUC", "Its width", "Cost of 1/2", "Cost of 2/3"),
    )
    caption = (
        "Every scenario. Accuracy and AUC are of a model trained on all samples. The test AUC and the width "
        "of its 95% interval are for the recommended split. A cost is the added root mean squared error."
    )
    return Table("scenarios", caption, header, rows)


def _shared_model(record: Simulation) -> str:
    genes = {
        "independent": "independent genes",
        "blocks": (f"genes with a correlation of {record.correlation:g} in blocks of {record.block_size}"),
        "given": "genes with the given covariance",
    }[record.covariance]
    return (
        f"{record.n_genes:,} {genes} and a positive class of {record.positive_share:.0%}. "
        f"The compound covariate predictor was trained on {record.n_replicates:,} simulated cohorts."
    )


def _curve_blocks(name: str, record: Plan | Simulation) -> list[Block]:
    curve, noun, squared = record.curve, record.noun, ".5f" if record.spec == ".2f" else ".3g"
    shown = {"error": (record.error_title, finer(record.spec))}
    shown |= {key: (title, squared) for key, title in _CURVE.items() if key in vars(curve)}
    rows: list[list[Cell]] = [
        [size, *(Number(curve[key][i], spec) for key, (_, spec) in shown.items())]
        for i, size in enumerate(curve.n_train.tolist())
    ]
    return [
        Picture(
            f"{name}-error",
            f"The error curve: how far the test {noun} falls from that of a model trained on "
            "all samples. A small training set understates it (B), a small test set is noisy (V), and "
            "training sets differ (A).",
            partial(record.plot, "decomposition"),
        ),
        Picture(
            f"{name}-learning-curve",
            "The learning curve: how the model’s error changes as the training set grows.",
            partial(record.plot, "learning_curve"),
        ),
        Table(
            f"{name}-curve",
            "The error at each training size.",
            ("Training samples", *(title for title, _ in shown.values())),
            rows,
            lead=list(curve.n_train).index(record.optimal_n_train),
            folded=True,
        ),
    ]
