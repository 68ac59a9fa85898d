"""How near `expected` and the test result come to the final model's true value."""

from dataclasses import astuple
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.blend.tasks import CONTINUOUS, SEVERAL, SURVIVAL, TWO, Task
from benchmarks.harness import remembered, table
from cohortsplit.evaluation.expectation import expected, fit_on_everyone
from cohortsplit.evaluation.final_models import fit_model
from cohortsplit.evaluation.fitting import predict
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.outcomes.continuous.kind import Continuous
from cohortsplit.outcomes.kinds import truth_of

# The weights were chosen on METABRIC's two-class outcomes, with `ccp`. None of those is here.
TASKS = [
    Task(TWO, "gdsc", "ic50_pd0325901", "v > v.median()"),
    Task(TWO, "gdsc", "ic50_methotrexate", "v > v.median()"),
    Task(TWO, "ispy2_signatures", "pcr"),
    Task(TWO, "ispy2_signatures", "hr_status"),
    Task(TWO, "ovarian_pooled", "debulking"),
    Task(TWO, "ovarian_pooled", "subtype_verhaak", "v == 'DIF'"),
    Task(SEVERAL, "ovarian_pooled", "subtype_verhaak"),
    Task(SURVIVAL, "metabric", "dss_event", time="os_months"),
    Task(CONTINUOUS, "gdsc", "ic50_pd0325901"),
]
NOISE = Task(TWO, "ispy2_signatures", "pcr")
SIZES, TEST_SHARES, N_DRAWS = (100, 200), (1 / 3, 1 / 2, 2 / 3), 72


@remembered
def one_study(task: Task, draw: int, is_noise: bool) -> list[float]:
    """The final model's true value, and then the test result and `expected`, each with its limits."""
    (X, y, times), rng = task.load(), np.random.default_rng([crc32(task.title.encode()), draw])
    n, share = SIZES[draw % 2], TEST_SHARES[draw % 3]
    y = rng.permutation(y) if is_noise else y
    ours, others = np.split(rng.permutation(len(y)), [n])
    ours = ours[np.argsort(y[ours], kind="stable")]
    is_test = np.diff(np.floor(np.arange(n + 1) * share + rng.random())) > 0
    outcome = pd.Series(y) if times is None else pd.DataFrame({"event": y, "time": times})
    declared = Continuous() if task.kind == CONTINUOUS else None

    def work_on(rows: np.ndarray):
        return Recipe().work(X[rows], outcome.iloc[rows].reset_index(drop=True), "blend", kind=declared)

    def score(model, work, rows: np.ndarray):
        kind = work.truth.kind.with_baseline(work.truth.target)
        truth = truth_of(X[rows], outcome.iloc[rows], kind=kind)
        return truth.tested(kind.headline, predict(model, work, X[rows]))

    first, everyone = work_on(ours[~is_test]), work_on(ours)
    tested = score(fit_model(first, "blend", rng=draw).model, first, ours[is_test])
    final = fit_on_everyone(everyone, rng=draw)
    joined = expected(final.cv[everyone.truth.kind.headline.key], tested, is_test.mean())
    return [
        0.5 if is_noise else score(final.model, everyone, others).estimate,
        *astuple(tested),
        *astuple(joined),
    ]


def row(title: str, studies: np.ndarray) -> list[str]:
    truth, figures = studies[:, :1], studies[:, 1:].reshape(-1, 2, 3)
    value, low, high = figures.transpose(2, 0, 1)
    bias, rmse = np.mean(value - truth, axis=0), np.sqrt(np.mean((value - truth) ** 2, axis=0))
    covered, width = np.mean((low <= truth) & (truth <= high), axis=0), np.mean(high - low, axis=0)
    return [
        title,
        f"{truth.mean():.2f}",
        "{:+.3f}, {:+.3f}".format(*bias),
        "{:.3f}, {:.3f}".format(*rmse),
        f"{rmse[1] / rmse[0]:.2f}",
        "{:.0%}, {:.0%}".format(*covered),
        "{:.2f}, {:.2f}".format(*width),
    ]


def measure(n_draws: int = N_DRAWS) -> str:
    found = {task: np.array([one_study(task, draw, False) for draw in range(n_draws)]) for task in TASKS}
    noise = np.array([one_study(NOISE, draw, True) for draw in range(2 * n_draws)])
    rows = [row(f"{task.title} ({task.kind})", own) for task, own in found.items()]
    rows += [
        row(
            "**All of two classes**", np.concatenate([own for task, own in found.items() if task.kind == TWO])
        ),
        row("**All**", np.concatenate(list(found.values()))),
        row("Shuffled labels", noise),
    ]
    return f"""## What to expect of the final model

Each task has {n_draws} studies of 100 or 200 patients, drawn from a larger cohort. A third, a half or two
thirds of them test `blend`, which is then refitted on all. The true value is that final model's headline
figure on the rest of the cohort: the AUC, balanced accuracy, C or R². It has a sampling error of its own,
most of all in gdsc, which raises both RMSEs.

Each pair gives the test result first and `expected` second. The targets for `expected` are at most 0.8 of the
test result's RMSE, 90% coverage, and chance on noise. One task's figures are rough, so go by the rows for
all.

{table(["Task", "True value", "Bias", "RMSE", "Ratio", "Coverage", "Width"], rows)}

Both figures come from fits on fewer samples than the final model's, and so run low. That matters most for R²,
whose learning curve is steep at these sizes, and whose interval falls short of the target.

On {len(noise)} studies with shuffled labels, `expected` averages {noise[:, 4].mean():.3f}, with a standard
error of {noise[:, 4].std(ddof=1) / len(noise) ** 0.5:.3f}.
"""
