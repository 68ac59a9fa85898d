"""Seed and fit any scikit-learn estimator, ours or not."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from cohortsplit.arrays import Floats

_GRIDS = ("param_grid", "param_distributions")


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, in which every ``random_state`` that was None has a seed, its splitters' too."""
    copy = clone(estimator, safe=False)
    _seed_parts(copy, np.random.default_rng(seed))
    return copy


def _seed_parts(estimator: Any, rng: np.random.Generator) -> None:
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for key, value in sorted(parameters.items()):
        name = key.rpartition("__")[2]
        if name == "random_state" and value is None:
            estimator.set_params(**{key: int(rng.integers(2**31))})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = int(rng.integers(2**31))
        elif name in _GRIDS:
            for candidate in _candidates(value):
                _seed_parts(candidate, rng)


def _candidates(grid: Any) -> Iterator[Any]:
    """The estimators that a search may swap in, which ``get_params`` does not open."""
    if isinstance(grid, Mapping | list | tuple):
        for item in grid.values() if isinstance(grid, Mapping) else grid:
            yield from _candidates(item)
    elif not isinstance(grid, type):
        yield grid


def accepts_groups(estimator: Any) -> bool:
    """Whether the estimator has folds, and ``fit_with_groups`` keeps patients whole in all of them."""
    steps, routed = _steps(estimator), _needs_routing(estimator)

    def reached(part: Any) -> bool:
        if _takes_groups(part):
            return routed or part is steps[-1]
        return _splits_patients(part) and (part in steps or (routed and _asks_for_groups(part)))

    parts = _parts_with_folds(estimator)
    return bool(parts) and all(map(reached, parts))


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any) -> Any:
    """Fit and return a fresh copy, which is changed, with the patients for each part that heeds them."""
    steps = _steps(estimator)
    for step in filter(_splits_patients, steps):
        # Many estimators hand their splitter neither the patients nor the ids that find its covariates.
        if groups is not None or getattr(step.cv, "covariates", None) is not None:
            step.cv = list(step.cv.split(X, y, groups))
    if groups is None:
        estimator.fit(X, y)
    elif _needs_routing(estimator):
        with config_context(enable_metadata_routing=True):
            estimator.fit(X, y, groups=groups)
    elif keyword := _groups_keyword(estimator):
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{keyword: groups})
    else:
        estimator.fit(X, y)
    return estimator


def _steps(estimator: Any) -> list[Any]:
    """The estimators that are fitted on just the samples given: this one, or a pipeline's steps."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = [inner for _, step in estimator.steps for inner in _steps(step)]
    return [estimator] if any(hasattr(step, "fit_resample") for step in steps) else steps


def _parts_with_folds(estimator: Any) -> list[Any]:
    """The estimator, and those inside it, that take groups or have a ``cv``."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    parts = [part for part in (estimator, *_candidates(parameters)) if hasattr(part, "fit")]
    return [part for part in parts if _takes_groups(part) or _has_cv(part)]


def _needs_routing(estimator: Any) -> bool:
    """Whether a part needs groups that only metadata routing can bring it, and routing is able to."""
    steps, parts = _steps(estimator), _parts_with_folds(estimator)
    takers = [part for part in parts if _takes_groups(part)]
    hidden = [part for part in takers if part is not steps[-1]]
    hidden += [part for part in parts if _splits_patients(part) and part not in steps]
    if not hidden or _takes_groups(estimator):
        return False
    # Routing is worked out before a search swaps steps in, and a stack hands all to its final estimator.
    swapped = _candidates([getattr(part, name, ()) for part in parts for name in _GRIDS])
    if any(hasattr(item, "fit") for item in swapped) or any(hasattr(part, "stack_method") for part in parts):
        return False
    return all(map(_asks_for_groups, (estimator, *takers))) and any(map(_asks_for_groups, hidden))


def _groups_keyword(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = _groups_keyword(last)
        return keyword and f"{name}__{keyword}"
    return "groups" if _takes_groups(estimator) else None


def _has_cv(estimator: Any) -> bool:
    cv = getattr(estimator, "cv", "prefit")
    return not (isinstance(cv, str) and cv == "prefit")


def _takes_groups(estimator: Any) -> bool:
    """Not RFECV before scikit-learn 1.8, whose ``groups`` only go to a splitter that may ignore them."""
    takes = bool(has_fit_parameter(estimator, "groups"))
    return takes and not str(estimator.fit.__module__).startswith("sklearn.")


def _splits_patients(estimator: Any) -> bool:
    """Whether its ``cv`` is a splitter made for groups, which its ``fit`` has no argument for."""
    return _asks_for_groups(getattr(estimator, "cv", None), "split") and not _takes_groups(estimator)


def _asks_for_groups(part: Any, method: str = "fit") -> bool:
    try:
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    except NotImplementedError:  # scikit-learn's word that an estimator cannot route.
        return False


def positive_scores(fitted: Any, X: Any) -> Floats:
    """What ranks samples: the positive class's probability, else the decision function, else the class."""
    if hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict_proba(X), dtype=float)[:, 1]
    if hasattr(fitted, "decision_function"):
        return np.asarray(fitted.decision_function(X), dtype=float)
    return (np.asarray(fitted.predict(X)) == getattr(fitted, "classes_", (0, 1))[1]).astype(float)
