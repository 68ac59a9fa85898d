"""Small whole studies, and what they store, less whatever differs from one run or machine to the next."""

import json

import numpy as np
import pandas as pd

from tests.studies import command, record, small_cohort, table, write_inputs

FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]
PLAN = ["--plan-classifier", "ccp", "--metric", "accuracy", "--n-splits", 40]
NOTICES = ("warnings", "notes")


def plain(folder):
    inputs = write_inputs(folder / "data", *small_cohort(90, 60, effect=0.8))
    options = ["--balance", "er,age", "--classifier", "ccp,nsc,svm,gp", "--permutations", 5]
    command("run", *inputs, *options, *PLAN, *FOLDS, "--out", folder / "study")
    return stored(folder / "study")


def grouped(folder):
    sheet, X = small_cohort(84, 40, effect=0.7, seed=2)
    visit = sheet.groupby("relapse").cumcount()
    sheet["patient"] = sheet["relapse"] + (visit // 2).astype(str)
    intensities = (2**X).round(1)
    intensities.iloc[[3, 40], [2, 17]] = np.nan
    inputs = write_inputs(folder / "data", sheet, intensities)
    sets = ["\t".join([f"set{i}", "", *X.columns[i::5]]) for i in range(4)]
    (folder / "sets.gmt").write_text("\n".join(sets) + "\n")
    transforms = ["--transform", "log2", "--floor", 20, "--median-center", "--impute"]
    options = ["--group", "patient", "--balance", "er", "--gene-sets", folder / "sets.gmt", "--seed", 3]
    classifiers = ["--classifier", "ccp,combiner,pathifier", "--cv-folds", 2, "--cv-repeats", 2]
    plan = ["--classifier", "ccp", "--metric", "accuracy", "--n-splits", 4]
    command("plan", *inputs, *transforms, "--group", "patient", *plan, "--out", folder / "study")
    command("run", *inputs, *transforms, *options, *classifiers, "--train", 56, "--out", folder / "study")
    return stored(folder / "study")


def sealed(folder):
    inputs = write_inputs(folder / "data", *small_cohort(80, 50, effect=0.7, seed=4))
    broker, analysts, handoff = folder / "study", folder / "analysis", folder / "study" / "handoff"
    classifiers = ["--classifier", "ccp,nsc", *FOLDS]
    command("split", *inputs, "--balance", "er,age", "--train", "0.6", "--out", broker)
    command("seal", "--out", broker)
    files = ["--samples", handoff / "train_samples.csv", "--expression", handoff / "train_expression.csv.gz"]
    command("train", *files, "--outcome", "relapse", "--positive", "yes", *classifiers, "--out", analysts)
    command("predict", "--expression", handoff / "test_expression.csv.gz", "--out", analysts)
    command("score", "--predictions", analysts / "predictions.csv", "--out", broker)
    command("train", "--all-samples", *classifiers, "--out", broker)
    key = table(broker / "broker" / "key-1.csv")
    real_ids = dict(zip(key["sealed_id"], key["sample_id"], strict=True))
    return stored(broker) | {f"analysis/{name}": value for name, value in stored(analysts, real_ids).items()}


def clinical(folder):
    sheet, X = small_cohort(96, 40, effect=0.6, seed=6)
    sheet["age"] += 6 * (sheet["relapse"] == "yes")
    sheet.iloc[5, 0] = None
    inputs = write_inputs(folder / "data", sheet, X)
    options = ["--balance", "er,age", "--clinical", "er,age", "--prevalence", 0.1, "--train", 56]
    classifiers = ["--classifier", "ccp,forest", "--primary", "ccp", "--cv-folds", 2, "--cv-repeats", 1]
    command("run", *inputs, *options, *classifiers, "--out", folder / "study")
    return stored(folder / "study")


def compared(folder):
    inputs = write_inputs(folder / "data", *small_cohort(70, 40, effect=0.6, seed=8))
    options = ["--balance", "er,age", "--per-class", 28, "--train", "1/2", "--repeats", 3]
    command("compare", *inputs, *options, "--classifier", "ccp,nsc", *FOLDS, "--out", folder / "study")
    return stored(folder / "study")


def simulated(folder):
    model = ["--n-samples", "60,80", "--informative", 5, "--effect", 1, "--n-genes", 100]
    command("simulate", *model, "--n-replicates", 20, "--out", folder / "study")
    return stored(folder / "study")


STUDIES = {study.__name__: study for study in (plain, grouped, sealed, clinical, compared, simulated)}


def stored(folder, real_ids=None):
    """Every record and table of a study folder, by file name."""
    records = [*folder.glob("*.json"), *folder.glob("broker/*.json")]
    found = {path.name: lasting(record(path.parent, path.stem)) for path in sorted(records)}
    if (folder / "looks.jsonl").is_file():
        looks = map(json.loads, (folder / "looks.jsonl").read_text().splitlines())
        found["looks.jsonl"] = [lasting(look) for look in looks]
    if (folder / "split.csv").is_file():
        found["split.csv"] = table(folder / "split.csv").set_index("sample_id")["set"].to_dict()
    if (folder / "predictions.csv").is_file():
        rows = pd.read_csv(folder / "predictions.csv", dtype={"primary": str})
        rows["sample_id"] = rows["sample_id"].replace(real_ids or {})
        by_classifier = rows.sort_values("sample_id").groupby("classifier")
        found["predictions.csv"] = {name: own.to_dict("list") for name, own in by_classifier}
    return found


def lasting(value, key=None):
    """A record without versions, times and hashes, and with its notices as codes."""
    if key in NOTICES:
        return sorted({notice["code"] for notice in value})
    if key in ("inputs", "outputs"):
        return dict.fromkeys(value, "hashed")
    if isinstance(value, dict):
        passing = ("format", "versions", "time", "sha256", "test_set", "files")
        return {name: lasting(item, name) for name, item in value.items() if name not in passing}
    return [lasting(item) for item in value] if isinstance(value, list) else value
