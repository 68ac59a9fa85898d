"""What a study is made of, so that ``run --config`` makes the same one: no stage more, and none less."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cohortsplit.records import RECORDS
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Stage
from cohortsplit.study.store import settings_file
from cohortsplit.study.store.ownership import Place
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace

_ONLY_BEGUN = {"check", "plan", "split"}


def stage_key(stage: Stage[Any]) -> str:
    """Its name, or for a validation its folder."""
    return stage.name if stage.name in RECORDS else stage.file.rpartition("/")[0]


def recipe(work: Workspace) -> dict[str, Any]:
    """``repeat`` in study.toml: the stages that are up to date, and what the settings do not say of them."""
    stages = list(map(stage_named, filter(work.holds, RECORDS)))
    if work.validations:
        from cohortsplit.study.stages.validate import stored_validations

        stages += stored_validations(work)
    made = {stage_key(stage): record for stage in stages if (record := status(work, stage).current)}
    # The refit comes after any validation of the first fits, or that would be repeated with the final model.
    late = [key for key, record in made.items() if key == "refit" or "refit" in record.provenance.follows]
    table: dict[str, Any] = {"stages": [*(key for key in made if key not in late), *late]}
    # A file that was placed in the folder, or that has outlived its record, is an input.
    for role, maker, users in (("split", "split", {"seal", "train"}), ("predictions", "predict", set())):
        is_used = maker not in made and not made.keys().isdisjoint({*users, "score"})
        if is_used and work.paths(role) and not getattr(work.settings, role):
            table[role] = f"{role}.csv"
    if (split := made.get("split")) and not split.provenance.settings.get("hold_out"):
        advised = made["plan"].result.recommended_n_train if "plan" in made else None
        if split.size_from in ("plan", "default") and split.planned_n_train != advised:
            table["train"] = str(split.result.n_train) if split.planned_n_train else "2/3"
    return table


def repetition(work: Workspace, config: Path) -> tuple[Workspace, list[Stage[Any]]] | None:
    """The settings and stages of the study that ``config`` describes. None if that was only begun."""
    stored = settings_file.read_settings(config)
    table, first = stored.repeat, None
    if not table and config.name == settings_file.NAME:  # Formats 1 and 2 leave it to the records to say.
        table = recipe(first := replace(work, folder=config.parent).under(stored))
        table |= {role: config.parent / table[role] for role in table.keys() & {"split", "predictions"}}
    if (keys := set(table.get("stages", ()))) <= _ONLY_BEGUN:
        return None
    work = work.changed(split=table.get("split"), predictions=table.get("predictions"))
    if first:
        work = _with_its_defaults(work, first)
    if "train" in table:
        sized = {**work.pins.get("split", {}), "train": table["train"]}
        work = replace(work, pins={**work.pins, "split": sized})
    if "seal" in keys:
        _take_keys(work.folder, config.parent)
    stages = [stage_named(name) for name in RECORDS if name in keys]
    if names := [name for name in work.validations if f"validation/{name}" in keys]:
        from cohortsplit.study.stages.validate import Validate

        stages += [Validate.asked(work, name, {}) for name in names]
        stages.sort(key=lambda stage: table["stages"].index(stage_key(stage)))
    return work, stages


def _with_its_defaults(work: Workspace, first: Workspace) -> Workspace:
    """Options that were left open take the first study's values: today's might draw another split."""
    pins = dict(work.pins)
    for stage in map(stage_named, filter(first.holds, RECORDS)):
        implied = stage.implied(record) if (record := status(first, stage).current) else {}
        if taken := {name: value for name, value in implied.items() if not getattr(work.settings, name)}:
            pins[stage.name] = taken | pins.get(stage.name, {})
    return replace(work, pins=pins)


def _take_keys(folder: Path, source: Path) -> None:
    """The analysts' predictions have the opaque ids of the first study's hand-off."""
    keys = {f"broker/{path.name}": path.read_bytes() for path in (source / "broker").glob("key-*.csv")}
    if keys and not any((folder / "broker").glob("key-*.csv")):
        Place(folder, frozenset()).write(keys)
