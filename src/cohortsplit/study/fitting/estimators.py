"""The user's own estimators. Only what the present call names is ever imported."""

import re
import runpy
import sys
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator

from cohortsplit.errors import InputError
from cohortsplit.models.catalogue import FAMILIES
from cohortsplit.study.store.formats import digest

COMBINED = "combined"
FROM_PYTHON = "(an object given in Python)"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_FORM = "Give NAME=module:factory or NAME=file.py:factory, where factory() returns a scikit-learn estimator."


def load_estimators(given: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The estimators by name, and the settings that record them. A lone object is called ``own``."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = [item for item in (given if isinstance(given, list | tuple) else [given]) if item != ""]
        pairs = [_named(item) if isinstance(item, str) else ("own", item) for item in items]
    estimators: dict[str, Any] = {}
    sources, code = [], []
    for typed, source in pairs:
        name = str(typed).strip().lower()
        taken = {COMBINED, *estimators, *(key for one in FAMILIES.values() for key in one.models)}
        if not _NAME.fullmatch(name) or name in taken:
            raise InputError(
                f"An estimator cannot be called '{typed}'.\nGive each a short name of letters, digits and "
                "hyphens that no other model has."
            )
        estimators[name] = _checked(name, _made(source) if isinstance(source, str) else source)
        sources.append(f"{name}={source if isinstance(source, str) else FROM_PYTHON}")
        code += [f"{name}={describe(estimators[name])}", f"{name} source={_source_hash(source)}"]
    return estimators, {"estimator": sources, "estimator_code": code}


def describe(estimator: Any) -> str:
    """The estimator as code would make it, on one line and the same in every process."""
    with config_context(print_changed_only=True):
        text = (
            estimator.__repr__(N_CHAR_MAX=5000) if isinstance(estimator, BaseEstimator) else repr(estimator)
        )
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))


def by_name(entries: tuple[str, ...]) -> dict[str, str]:
    """A setting's ``NAME=text`` entries."""
    return {name: text for name, _, text in (entry.partition("=") for entry in entries)}


def how_to_give(name: str, source: str) -> str:
    """The words that bring an estimator into a call."""
    if source == FROM_PYTHON:
        return f"pass estimator={{'{name}': ...}} in Python, or --estimator {name}=file.py:factory"
    return f"add --estimator {name}={source}"


def _named(text: str) -> tuple[str, str]:
    name, _, source = text.partition("=")
    if ":" not in source:
        raise InputError(f"--estimator is '{text}'.\n{_FORM}")
    return name, source.strip()


def _made(source: str) -> Any:
    home, _, attribute = source.rpartition(":")
    is_file = home.endswith(".py")
    if is_file and not Path(home).expanduser().is_file():
        raise InputError(f"--estimator names {home}, and there is no such file.\n{_FORM}")
    # As under `python file.py` or `python -m`, its neighbours can be imported.
    if (folder := str(Path(home).expanduser().parent.resolve() if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        if is_file:
            factory = runpy.run_path(str(Path(home).expanduser()), run_name="__estimator__")[attribute]
        else:
            factory = resolve_name(source)
        return factory if hasattr(factory, "fit") and not isinstance(factory, type) else factory()
    except Exception as error:
        cause = (
            f"it has no '{attribute}'" if error.args == (attribute,) else f"{type(error).__name__}: {error}"
        )
        raise InputError(f"--estimator could not be made from {source}: {cause}.\n{_FORM}") from error


def _source_hash(source: Any) -> str:
    """Of the file that holds the factory or the object's class, where there is one."""
    home = source.rpartition(":")[0] if isinstance(source, str) else type(source).__module__
    path = home if home.endswith(".py") else getattr(sys.modules.get(home), "__file__", None)
    return digest(Path(path).expanduser().read_bytes())[:12] if path else ""


def _checked(name: str, estimator: Any) -> Any:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"The estimator '{name}' is {estimator!r}, which cannot be fitted.\n"
            "Give an unfitted scikit-learn estimator or pipeline."
        )
    return estimator
