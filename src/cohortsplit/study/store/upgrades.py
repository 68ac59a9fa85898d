"""Bring what an earlier release stored up to today's format. The files themselves are left as they are."""

import re
from collections.abc import Callable, Mapping
from typing import Any

FORMAT = 3

_RETIRED: dict[int, dict[str, list[Any]]] = {
    1: {"variance": ["corrected"], "n_splits": [1000], "plan_classifier": ["ccp"]},
    2: {"variance": ["corrected"], "catalogue": [1, 2]},
}
_FOLDERS = re.compile(r"(?<![^\s'(])(/|[A-Za-z]:\\)((?:(?!\.\w+[ ,:])[^/\\])+[/\\])+")
_BEFORE_NAMES = re.compile(r": |,? such as | \(| because of | for (?=[^ ]*[,.])")
_NAMED_SAMPLES = {
    *("near_duplicates", "duplicates_within_patient", "duplicates_across_sites", "outlying_samples"),
    *("repeated_patients", "groups_of_one", "missing_patients", "missing_values", "text_among_numbers"),
    *("ambiguous_dates", "two_digit_years", "conflicting_values", "mixed_sample_types", "repeated_samples"),
    *("files_absent", "files_merged", "files_skipped", "ids_from_paths", "ids_recased", "ids_rewritten"),
    *("not_in_sheet", "joined_by_patient", "missing_outcome", "kept_with_patient", "site_missing"),
    *("not_scored", "not_in_split", "other_scale", "test_set_assumed", "seen_in_training", "levels_merged"),
    *("training_unchecked", "test_set_in_cohort", "labels_released", "rows_set_aside"),
}
_DANGERS = {
    *("near_duplicates", "repeated_patients", "looks_unlogged", "levels_pooled", "clinical_in_matrix"),
    *("mixed_sample_types", "test_set_in_cohort"),
}


def upgrade(record: Mapping[str, Any]) -> dict[str, Any]:
    """A stage's record, or a saved model's, of any released format."""
    upgraded = dict(record)
    for format in range(record["format"], FORMAT):
        upgraded = {**_STEPS[format](upgraded), "format": format + 1}
    if "provenance" in record:
        settings = upgrade_settings(record["provenance"]["settings"], record["format"])
        upgraded["provenance"] = {**record["provenance"], "settings": settings}
    return upgraded


def upgrade_settings(stored: Mapping[str, Any], format: int) -> dict[str, Any]:
    """Without the retired values, so that a finished result stands, and new work has today's defaults."""
    retired = _RETIRED.get(format, {})
    return {name: value for name, value in stored.items() if value not in retired.get(name, ())}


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
    """Its notices named samples and folders on their first line, and had no answers."""
    return record | {key: list(map(_notice, record[key])) for key in ("notes", "warnings") if key in record}


def _notice(stored: dict[str, str]) -> dict[str, str]:
    message = _FOLDERS.sub("", stored["message"])
    if stored["code"] in _NAMED_SAMPLES:
        message = _BEFORE_NAMES.sub(lambda found: ".\n" + found[0].lstrip(":, "), message, count=1)
    return {**stored, "message": message, **({"answer": "unanswered"} if stored["code"] in _DANGERS else {})}


_STEPS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _from_format_1, 2: _from_format_2}
