"""What the release computed and offered still holds. Anything may be added."""

import json
import math
import pkgutil
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests.pinned import surface
from tests.pinned.studies import NOTICES, STUDIES

# Patterns such as "plain/score.json/classifiers/*/auc/low", each with the reason why the release was wrong.
CORRECTED = {
    "plain/check.json/warnings": "a clinical variable that goes with the outcome is no danger",
    "grouped/check.json/warnings": "gaps that --impute fills are only noted",
    # The release's estimator is gone. Its learning curve and its advice still hold in the plain study.
    **dict.fromkeys(
        [
            f"plain/plan.json/{key}"
            for key in ("*variance", "*rmse", "*/mse", "*/squared_bias", "near_optimal", "monte_carlo")
        ]
        + [
            "grouped/plan.json",
            *(
                f"grouped/split.json/{key}"
                for key in ("size_from", "planned_n_train", "provenance/settings/train")
            ),
        ],
        "corrected lost to always training on half, on real genes",
    ),
    "cohortsplit.plan_split/variance": "corrected lost to always training on half, on real genes",
    "cohortsplit.plan_split/n_splits": "None still means 1,000 for the released estimators",
    "cohortsplit.balanced_split/train_size": "None still means 2/3, unless every side is fixed",
}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def at_home(path):
    """Two classes left the paths that 8cbb082 had for them."""
    return path.replace("evaluation.checks", "checks").replace(
        "evaluation.scoring.Score", "outcomes.binary.score.Score"
    )


def pinned(name):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text())


# The release's AUC limits were far too wide near 1. Each is pinned as the score interval gives it.
AUC_LIMITS = pinned("auc_limits")


def changes(old, new, path):
    """Each pinned value that is gone or different."""
    old = AUC_LIMITS.get(path, old)
    if any(fnmatchcase(path, pattern) for pattern in CORRECTED):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from changes(value, new[key], f"{path}/{key}") if key in new else [f"{path}/{key} is gone"]
    elif path.endswith(NOTICES):
        yield from (f"{path} lacks {code}" for code in old if code not in new)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{path}/{position}")
    elif isinstance(old, float) and isinstance(new, int | float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-9):
            yield f"{path} was {old}, and is {new}"
    elif old != new:
        yield f"{path} was {old!r}, and is {new!r}"


@pytest.mark.parametrize(
    ("new", "n_changes"),
    [
        ({"a": [0.5, "x"], "warnings": ["new", "old"], "b": 1}, 0),
        ({"a": [0.50000001, "y"], "warnings": ["old"]}, 2),
        ({"a": [0.5], "warnings": ["new"]}, 2),
        ({"a": [None, "x"]}, 2),
    ],
)
def test_only_additions_go_unnoticed(new, n_changes):
    assert len(list(changes({"a": [0.5, "x"], "warnings": ["old"]}, new, ""))) == n_changes


@pytest.mark.parametrize("name", STUDIES)
def test_a_whole_study_stores_the_released_values(name, tmp_path):
    found = list(changes(pinned(name), STUDIES[name](tmp_path), name))
    assert not found, "\n".join(found[:40])


@pytest.mark.parametrize("name", surface.COMMANDS)
def test_a_command_keeps_its_flags(name):
    assert set(pinned("flags")[name]) <= set(surface.flags(name))


def test_every_name_is_still_exported():
    for path, names in pinned("exports").items():
        module = pkgutil.resolve_name(path)
        assert [name for name in names if name not in module.__all__ or not hasattr(module, name)] == []


def test_every_released_call_still_binds_with_the_same_defaults():
    found = []
    for path, old in pinned("signatures").items():
        new = surface.parameters(pkgutil.resolve_name(at_home(path)))
        by_name = {name: (position, kind, default) for position, (name, kind, default) in enumerate(new)}
        for position, (name, kind, default) in enumerate(old):
            if kind.startswith("VAR_"):
                kept = kind in [kind for _, kind, _ in new]
            elif kept := name in by_name:
                new_position, new_kind, new_default = by_name[name]
                in_place = kind not in POSITIONAL or (new_position, new_kind) == (position, kind)
                kept = in_place and (default in (None, new_default) or f"{path}/{name}" in CORRECTED)
            if not kept:
                found.append(f"{path} lost or changed {name}={default}")
        required = {name for name, kind, default in new if default is None and not kind.startswith("VAR_")}
        found += [f"{path} now requires {name}" for name in required - {name for name, _, _ in old}]
    assert found == []


@pytest.mark.filterwarnings("ignore::cohortsplit.CohortWarning")
def test_results_keep_their_attributes_and_documented_classes(tmp_path):
    results = surface.results(tmp_path)
    for kind, names in pinned("attributes").items():
        assert [f"{kind}.{name}" for name in names if not hasattr(results[kind], name)] == []
    for path in surface.DOCUMENTED:
        assert isinstance(results[path.rpartition(".")[2]], pkgutil.resolve_name(path))
