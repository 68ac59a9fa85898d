"""Where the results came from."""

from typing import Any

from cohortsplit.report.blocks import Cell, Section, Table
from cohortsplit.report.contents import Contents


def provenance(contents: Contents) -> Section | None:
    if not contents.records:
        return None
    stages: list[list[Cell]] = [[stage, _options(contents.settings(stage))] for stage in contents.records]
    versions = {
        (name, number): None
        for record in contents.records.values()
        for name, number in record["provenance"]["versions"].items()
    }
    inputs = [[file.title, file.name, file.sha256] for file in contents.inputs]
    blocks = [
        Table("settings", "The settings that each stage was run with.", ("Stage", "Settings"), stages),
        *([Table("inputs", "The input files.", ("Input", "File", "SHA-256"), inputs)] if inputs else []),
    ]
    software = ", ".join(f"{name} {number}" for name, number in versions)
    repeat = (
        "To repeat the study: cohortsplit run --config study.toml --out FOLDER. "
        if "train" in contents.records
        else ""
    )
    return Section("provenance", "Provenance", [*blocks, f"{repeat}Software: {software}."])


def _options(settings: Any) -> str:
    shown = []
    for name, value in settings.items():
        if value is True:
            shown.append(name.replace("_", " "))
        elif value is not False and value not in (None, []):
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            shown.append(f"{name.replace('_', ' ')}: {text}")
    return "; ".join(shown) or "none"
