"""Whole studies on the public cohorts, and the picture of a report."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import cohortsplit as cs
from benchmarks.harness import RESULTS, command, real_data, table

N_SEEDS = 10
TWO = "--classifier blend,ccp,nsc"
STUDIES = {
    "rosenwald": f"--outcome class --positive GCB --balance ipi,dead {TWO}",
    "golub": (
        "--outcome class --positive AML --balance tissue,sex --transform log2 --floor 10 --median-center "
        f"--batch none {TWO}"
    ),
    "nki": f"--outcome er --positive ER- --balance node_positive,age,grade,size_cm {TWO}",
    "wang_286x300": f"--outcome relapse --positive relapse --balance er,age,grade,t_stage {TWO}",
    "montpick_counts": f"--outcome gender --positive male --balance population --transform logcpm {TWO}",
    "scanb": "--outcome er_status --positive negative --balance age_at_diagnosis,her2_status,nhg",
}
STAGES = (
    "check --outcome class --positive GCB --balance ipi,dead",
    "plan",
    "split",
    "train --classifier blend,ccp,nsc --clinical ipi",
    "predict",
    "score",
    "train --all-samples",
)


def files(name: str) -> dict[str, Path]:
    folder = real_data() / "cohorts" / name
    return {"samples": folder / "samples.csv", "expression": folder / "expression.csv.gz"}


def inputs(name: str) -> list[object]:
    return [word for option, path in files(name).items() for word in (f"--{option}", path)]


def record(study: Path, stage: str) -> dict:
    return json.loads((study / f"{stage}.json").read_bytes())


def shown(estimate: dict) -> str:
    return "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**estimate)


def overview(folder: Path) -> str:
    rows = []
    for name, options in STUDIES.items():
        hallmark = real_data() / "genesets" / "h.all.v7.0.symbols.gmt"
        pathways = [] if TWO in options else ["--gene-sets", hallmark]
        run = command("run", *inputs(name), *options.split(), *pathways, "--out", folder / name)
        check, split, train, score = (record(folder / name, s) for s in ("check", "split", "train", "score"))
        primary = train["primary"]
        rows.append(
            [
                name,
                f"{check['n_samples']} × {check['n_features']:,}",
                f"{split['n_train']} + {split['n_test']}",
                primary,
                shown(train["classifiers"][primary]["cv"]["auc"]),
                shown(score["classifiers"][primary]["auc"]),
                f"{run.seconds:.0f}",
                f"{run.gigabytes:.1f}",
            ]
        )
    header = ["Cohort", "Size", "Train + test", "Primary", "CV AUC", "Test AUC", "Seconds", "Peak GB"]
    return table(header, rows)


def every_classifier(study: Path) -> str:
    train, score = record(study, "train")["classifiers"], record(study, "score")["classifiers"]
    rows = [[name, shown(train[name]["cv"]["auc"]), shown(score[name]["auc"])] for name in train]
    return table(["Classifier", "CV AUC", "Test AUC"], rows)


def over_seeds(folder: Path) -> str:
    options = {"outcome": "class", "positive": "GCB", "balance": "ipi,dead", "classifier": "blend"}
    aucs = []
    for seed in range(N_SEEDS):
        score = cs.Study(folder / f"seed-{seed}", n_jobs=-1).run(**files("rosenwald"), **options, seed=seed)[
            "score"
        ]
        aucs.append(score["classifiers"][score["primary"]]["auc"]["estimate"])
    return (
        f"Over seeds 0 to {N_SEEDS - 1}, Rosenwald's test AUC has a mean of {np.mean(aucs):.3f}, and runs "
        f"from {min(aucs):.3f} to {max(aucs):.3f}."
    )


def transcript(folder: Path) -> str:
    lines = []
    for stage in STAGES:
        words = [*stage.split(), *([] if lines else inputs("rosenwald"))]
        printed = command(*words, "--out", "study", cwd=folder).printed.splitlines()
        lines += [f"$ cohortsplit {stage}", *printed[1:-1], ""]
    return "\n".join(lines)


def photograph(study: Path) -> None:
    if (chromium := shutil.which("chromium")) is None:
        print("There is no chromium on PATH, so the picture of the report was not redrawn.")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 880, "height": 700})
        page.goto((study / "report.html").as_uri())
        summary = page.locator("#summary").bounding_box()
        clip = {"x": 0, "y": 0, "width": 880, "height": summary["y"] + summary["height"] + 16}
        page.screenshot(path=RESULTS / "report.png", clip=clip, full_page=True)


def measure() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command("demo", "--out", folder / "demo")  # Compiles the inner loops, once for each installation.
        studies = overview(folder)
        photograph(folder / "rosenwald")
        return f"""
## Public cohorts

One `run` on each cohort with seed 0, on all cores. scanb has all nine classifiers and the hallmark gene
sets, and the others `blend`, `ccp` and `nsc`.
Intervals are 95%. Memory is summed over the command and its workers.
golub needs `--batch none`: its classes came from different hospitals, so its figure may partly be theirs.

{studies}

{over_seeds(folder)}

### All nine on scanb

ER-negative against ER-positive tumours. The target is a test AUC of 0.9 for each, in 5 minutes and 2 GB.

{every_classifier(folder / "scanb")}

### Rosenwald, stage by stage

![The top of Rosenwald's report](report.png)

```text
{transcript(folder)}```
"""
