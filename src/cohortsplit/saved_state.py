"""What a fitted estimator or step saves, and how it is restored and checked.

Its ``_saved`` maps each attribute's name to its layout. The names and layouts are a file format:
models written by any release must keep loading.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from cohortsplit.errors import InputError


@dataclass(frozen=True)
class Numbers:
    """Finite floats from ``least`` to ``most``. Axes of one name have one length; no axes is one number.

    With more than two classes, numbers that are ``per_class`` have one more axis, the last, along them.
    """

    axes: tuple[str | int, ...] = ()
    least: float = -np.inf
    most: float = np.inf
    per_class: bool = False


@dataclass(frozen=True)
class Integers:
    """Whole numbers from ``least`` up. They are positions along the axis ``into``, if one is named."""

    axes: tuple[str | int, ...]
    into: str | None = None
    least: int = 0


Layout: TypeAlias = Mapping[str, Numbers | Integers | type]

ABOVE_ZERO = float(np.finfo(float).tiny)
# Gene sets are only needed to fit. A fitted model holds the genes that it took from them.
_UNSAVED_PARAMETERS = ("gene_sets", "gene_map")

State: TypeAlias = dict[str, Any]  # what JSON holds, and arrays
_Entry = TypeVar("_Entry")


class UnknownTagError(Exception):
    """A saved model names something that only a later release has."""


def registered(registry: Mapping[str, _Entry], tag: str) -> _Entry:
    if tag not in registry:
        raise UnknownTagError(tag)
    return registry[tag]


def state_of(fitted: Any) -> State:
    """The parameters and what was learned, without any private part that is not at hand."""
    state = {name: getattr(fitted, name) for name in fitted._saved if hasattr(fitted, name)}
    parameters = {k: v for k, v in fitted.get_params().items() if k not in _UNSAVED_PARAMETERS}
    classes = {"classes_": fitted.classes_.tolist()} if hasattr(fitted, "classes_") else {}
    return {"parameters": parameters, **classes, **state}


def restored(made: Any, state: State, features: Sequence[str]) -> Any:
    """The reverse of `state_of`, checked. Without its private part it has only its genes."""
    fitted = made(**state["parameters"])
    whole = all(name in state for name in getattr(fitted, "_private", ()))
    for name in fitted._saved if whole else ("support_",):
        setattr(fitted, name, state[name])
    if state.get("classes_") is not None:
        fitted.classes_ = np.array(state["classes_"])
    fitted.feature_names_in_, fitted.n_features_in_ = np.array(features, dtype=object), len(features)
    if whole:
        check_saved(fitted)
    return fitted


def check_saved(estimator: Any) -> None:
    """Refuse a loaded estimator whose attributes do not fit together, before compiled code indexes by them.

    The axis ``"features"`` has the length ``n_features_in_``, which must be set, as must a classifier's
    ``classes_``.
    """
    lengths: dict[str | int, int] = {"features": estimator.n_features_in_}
    lengths["classes"] = len(getattr(estimator, "classes_", ()))
    for name, layout in estimator._saved.items():
        value = getattr(estimator, name, None)
        if isinstance(layout, type):
            require(isinstance(value, layout), name, f"is not a {layout.__name__}")
        else:
            _check_form(name, value, layout, lengths)
    for name, layout in estimator._saved.items():
        if not isinstance(layout, type):
            most = layout.most if isinstance(layout, Numbers) else lengths.get(layout.into or "", np.inf) - 1
            values = np.asarray(getattr(estimator, name))
            inside = np.isfinite(values) & (values >= layout.least) & (values <= most)
            require(inside.all(), name, "has values out of range")
    estimator._check_loaded()


def require(holds: Any, name: str, fault: str) -> None:
    """Refuse the model unless this holds of its attribute."""
    if not holds:
        raise InputError(
            f"The saved model is damaged: {name} {fault}.\nRestore it from a copy, or train the model again."
        )


def _check_form(name: str, value: Any, layout: Numbers | Integers, lengths: dict[str | int, int]) -> None:
    whole = isinstance(layout, Integers)
    per_class = isinstance(layout, Numbers) and layout.per_class and lengths["classes"] > 2
    axes = (*layout.axes, "classes") if per_class else layout.axes
    typed = isinstance(value, np.ndarray if axes else float)
    kind = "whole numbers" if whole else "floating-point numbers"
    require(typed and np.asarray(value).dtype.kind == ("i" if whole else "f"), name, f"does not hold {kind}")
    shape = np.shape(value)
    expected = tuple(
        axis if isinstance(axis, int) else lengths.setdefault(axis, length)
        for axis, length in zip(axes, shape, strict=False)
    )
    require(len(shape) == len(axes) and shape == expected, name, f"has the wrong shape, {shape}")
