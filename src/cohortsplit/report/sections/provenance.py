"""Where the results came from."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from cohortsplit.options.settings import OPTIONS
from cohortsplit.report.blocks import Cell, Section, Table
from cohortsplit.report.contents import Contents


def provenance(contents: Contents) -> Section | None:
    if not (contents.records or contents.validations):
        return None
    stages: list[list[Cell]] = [
        [stage, _options(stage, contents.settings(stage))] for stage in contents.records
    ]
    stages += [
        [f"validate {one.name}", _options("validate", one.provenance.settings)]
        for one in contents.validations
    ]
    versions = {
        (name, number): None
        for record in (*contents.records.values(), *contents.validations)
        for name, number in record.provenance.versions.items()
    }
    inputs = [[file.title, file.name, file.sha256] for file in contents.inputs]
    blocks = [
        Table("settings", "The settings that each stage was run with.", ("Stage", "Settings"), stages),
        *([Table("inputs", "The input files.", ("Input", "File", "SHA-256"), inputs)] if inputs else []),
    ]
    software = ", ".join(f"{name} {number}" for name, number in versions)
    return Section("provenance", "Provenance", [*blocks, f"{_to_repeat(contents)}Software: {software}."])


def _to_repeat(contents: Contents) -> str:
    """`run` would carry on a study that is only begun, and so not repeat it."""
    if contents.records.keys() <= {"check", "plan", "split"} and not contents.validations:
        return ""
    own = contents.settings("train").get("estimator", []) if contents.train else []
    given = "".join(f" --estimator {shlex.quote(_without_folder(one))}" for one in own)
    return f"To repeat the study: cohortsplit run --config study.toml{given} --out FOLDER. "


def _without_folder(estimator: str) -> str:
    """``NAME=file.py:factory``, wherever the file lay."""
    return re.sub(r"^([^=/\\]*=)?.*[/\\]", r"\1", estimator)


def _options(stage: str, settings: Mapping[str, Any]) -> str:
    shown = []
    for name, value in settings.items():
        option = OPTIONS.get(name)
        if option and stage not in f"{option.basis} {option.choice}".split():
            continue
        if value is True:
            shown.append(name.replace("_", " "))
        elif value is not False and value not in (None, []):
            value = list(map(_without_folder, value)) if name == "estimator" else value
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            shown.append(f"{name.replace('_', ' ')}: {text}")
    return "; ".join(shown) or "none"
