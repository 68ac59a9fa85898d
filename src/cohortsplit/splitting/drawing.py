"""Draw one split: quotas, chances, the lottery, and repair where the draw needs it."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.outcomes.numbers import numeric_advice
from cohortsplit.splitting.chances import set_chances
from cohortsplit.splitting.columns import Covariate, Factor, Ints, Mask
from cohortsplit.splitting.lottery import draw_candidates
from cohortsplit.splitting.margins import Margins
from cohortsplit.splitting.quotas import require_reachable, set_quotas
from cohortsplit.splitting.repair import cover_classes, has_every_class, meet_quotas
from cohortsplit.splitting.split_outcome import RARE_CLASS_CHOICES


def draw_split(
    margins: Margins, share: Fraction, in_train: Mask, in_test: Mask, rng: np.random.Generator
) -> Mask:
    """Mark the samples that train. The masks mark samples, of whole patients, whose side is fixed."""
    n_train = round(share * len(margins.unit))
    require_splittable(margins.factors[1], margins.unit)
    require_reachable(n_train, margins.factors[1], in_train, in_test)
    quotas = set_quotas(margins, share, in_train, in_test)
    units_in_train, units_in_test = (np.bincount(margins.unit, side) > 0 for side in (in_train, in_test))
    free = ~(units_in_train | units_in_test)
    chances = set_chances(margins, quotas, units_in_train, units_in_test)
    candidates = rng.permutation(draw_candidates(margins, chances, rng))
    if not margins.grouped:
        train = meet_quotas(margins, quotas, candidates[0], free, rng)
    elif (usable := has_every_class(margins, candidates)).any():
        train = candidates[usable][0]
    else:
        train = cover_classes(margins, n_train, candidates[0], free, rng)
    return train[margins.unit]


def require_splittable(classes: Factor, unit: Ints) -> None:
    """Refuse a class that has one sample, or one patient, and so cannot be on both sides."""
    n_units = np.bincount(np.unique(unit * len(classes.labels) + classes.codes) % len(classes.labels))
    if lone := sorted(classes.labels[code] for code in np.flatnonzero(n_units < 2)):
        noun = "patient" if unit.max() + 1 < len(unit) else "sample"
        advice = numeric_advice(np.array(classes.labels)[classes.codes])
        choices = (
            f"{RARE_CLASS_CHOICES} Check too"
            if len(classes.labels) > 2
            else "Pool such a class with another or remove it, and check"
        )
        raise InputError(
            f"'{classes.name}' has {counted(len(lone), 'class', 'classes')} with only one {noun}, which "
            f"cannot be on both sides: {name_some(lone)}.\n"
            + (advice or f"{choices} that '{classes.name}' holds classes.")
        )


def cross_strata(classes: Factor, covariates: Sequence[Covariate]) -> tuple[Factor, dict[str, float]]:
    """Cross the classes with every covariate. Also give the medians at which continuous ones were cut."""
    cells, cuts = classes.codes, {}
    for covariate in covariates:
        if isinstance(covariate, Factor):
            codes = covariate.codes
        elif covariate.observed.any():
            cuts[covariate.name] = float(np.nanmedian(covariate.values))
            codes = np.where(covariate.observed, covariate.values > cuts[covariate.name], 2)
        else:
            continue
        cells = pd.factorize(cells * (codes.max() + 1) + codes)[0].astype(np.int64)
    return Factor("strata", cells, tuple(map(str, range(cells.max() + 1)))), cuts
