"""One module for each stage. A stage is imported when it is needed, so `split` loads no classifier."""

from importlib import import_module
from typing import Any

from cohortsplit.study.stages.stage import Stage


def stage_named(name: str) -> Stage[Any]:
    """The stage in the module of that name."""
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())()
