"""Leave out one site at a time, to see how a model travels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.evaluation.cutoffs import hold_out_with_cutoff
from cohortsplit.evaluation.fitting import Fit, Work
from cohortsplit.evaluation.pooling import Pooled, pool
from cohortsplit.outcomes.truth import Truth
from cohortsplit.parallel import Seed, child_seeds, run_tasks
from cohortsplit.resampling.folds import most_folds
from cohortsplit.results import Estimate

FEWEST_SAMPLES, MOST_SITES = 5, 100


@dataclass(frozen=True, eq=False)
class LeftOutSites:
    """Each site's size, and the metrics there by model and site, when it trained on all the other sites."""

    sizes: dict[str, int]
    estimates: dict[str, dict[str, dict[str, Estimate]]]
    pooled: dict[str, dict[str, Pooled]]  # by model and metric
    warnings: list[Notice]
    centred: bool = False


def leave_sites_out(work: Work, sites: pd.Series, *, rng: Seed = 0, n_jobs: int | None = 1) -> LeftOutSites:
    """``sites`` has a value for each sample. A sample without one always trains.

    A patient with samples at the site that is left out gives none to training. If no site shares a
    batch with the others, no model has its offsets, so it is centred on its own unlabelled samples.
    """
    truth, names, labels = work.truth, list(work.estimators), sites.map(_as_text, na_action="ignore")
    levels = sorted(set(labels.dropna()), key=natural_key)
    if not 2 <= len(levels) <= MOST_SITES:
        raise InputError(
            f"--site '{sites.name}' has {counted(len(levels), 'level')} among the training samples.\n"
            f"Name a column with 2 to {MOST_SITES} sites."
        )
    seed, fits, skipped = int(child_seeds(rng, 1)[0].generate_state(1)[0]), {}, []
    for level in levels:
        test = np.flatnonzero((labels == level).fillna(False))
        train = np.flatnonzero(~np.isin(truth.patients, truth.patients[test]))
        if len(test) < FEWEST_SAMPLES:
            skipped.append(f"{level} (only {counted(len(test), 'sample')})")
        elif not _can_train(truth, train):
            skipped.append(f"{level} (the other sites have too few of some outcome to train on)")
        else:
            fits[level] = train, test
    batches = truth.batches
    centred = batches is not None and not any(np.isin(batches[b], batches[a]).any() for a, b in fits.values())
    tasks = {
        (name, site): Fit(name, *rows, seed, f"the fit without site {site}", centred)
        for name in names
        for site, rows in fits.items()
    }
    held = run_tasks(
        hold_out_with_cutoff, work, list(tasks.values()), label="Leaving out sites", n_jobs=n_jobs
    )
    estimates: dict[str, dict[str, dict[str, Estimate]]] = {name: {} for name in names}
    members = defaultdict(list)
    for (name, site), one in zip(tasks, held, strict=True):
        kind = truth.kind.with_baseline(truth.target.take(fits[site][0]))
        part = replace(truth.take(one.rows), kind=kind)
        estimates[name][site] = own = part.estimates(one.predicted)
        for metric in kind.metrics:
            members[name, metric.key].append((own[metric.key], part.precision(metric, one.predicted)))
    pooled = {
        name: {m.key: pool(members[name, m.key], m.bounds) for m in truth.kind.metrics} for name in names
    }
    headline = truth.kind.headline
    skipped += [
        f"{site} (its outcomes are too alike to give the {headline.noun} an interval)"
        for site, own in estimates[names[0]].items()
        if np.isnan(own[headline.key].low)
    ]
    sizes = {site: len(test) for site, (_, test) in fits.items()}
    return LeftOutSites(sizes, estimates, pooled, list(_warnings(skipped, sites)), centred)


def _as_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _can_train(truth: Truth, rows: Any) -> bool:
    part = truth.take(rows)
    has_all = len(np.unique(part.target.strata)) == len(np.unique(truth.target.strata))
    return has_all and most_folds(part.target.strata, part.groups) >= 2


def _warnings(skipped: list[str], sites: pd.Series) -> Iterable[Notice]:
    if skipped:
        message = (
            f"The summary over sites leaves out {name_some(skipped, 10)}. Their samples still help to train."
        )
        yield Notice("site_left_out", message)
    if len(unplaced := sites.index[sites.isna()]):
        message = (
            f"'{sites.name}' is missing for {counted(len(unplaced), 'sample')}. A sample without a site "
            "trains for every site and tests none."
        )
        yield Notice("site_missing", message + naming(unplaced))
