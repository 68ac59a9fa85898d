"""Bring what an earlier release stored up to today's format. The files themselves are left as they are."""

from collections.abc import Callable, Mapping
from typing import Any

from cohortsplit.options.settings import OPTIONS
from cohortsplit.results import plain

FORMAT = 3


def upgrade(record: Mapping[str, Any]) -> dict[str, Any]:
    """A stage's record, or a saved model's, of any released format."""
    upgraded = dict(record)
    for format in range(record["format"], FORMAT):
        upgraded = {**_STEPS[format](upgraded), "format": format + 1}
    if "provenance" in record:
        settings = upgrade_settings(record["provenance"]["settings"], record["format"])
        upgraded["provenance"] = {**record["provenance"], "settings": plain(settings)}
    return upgraded


def upgrade_settings(stored: Mapping[str, Any], format: int) -> dict[str, Any]:
    """A setting that was not stored has the value that its release used, wherever today's is another."""
    moved = {name: option.before[format] for name, option in OPTIONS.items() if format in option.before}
    return {**moved, **stored}


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew two classes alone, and a plan's classifier only as a setting."""
    settings = record.get("provenance", {}).get("settings", {})
    if "negative" in record:
        record |= {"kind": "two_classes"}
    if "test" in record and "selected_features" in record:
        record |= {"kind": "two_classes", "positive": settings["positive"]}
    if "plan_classifier" in settings:
        record |= {"model": settings["plan_classifier"]}
    if "classify" in record:
        record |= {"fitted_classes": [0, 1]}
    return record


def _from_format_2(record: dict[str, Any]) -> dict[str, Any]:
    return record


_STEPS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _from_format_1, 2: _from_format_2}
