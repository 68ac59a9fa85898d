"""What the tests that keep a command's words have in common."""

import os
import re
from pathlib import Path

import pandas as pd

from tests.claims.reading import Report
from tests.studies import files

STORED, REWRITE = Path(__file__).with_name("transcripts"), os.environ.get("REWRITE_TRANSCRIPTS")
COHORT = "--samples in/samples.csv --expression in/expression.csv"
OSLO, LUND = (
    f"--name {x} --samples {x}/samples.csv --expression {x}/expression.csv" for x in ("oslo", "lund")
)
RELAPSE, FOLDS = "--outcome relapse --positive yes", "--cv-folds 3 --cv-repeats 1"
# Dates, hashes and versions.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\d([ T]\d\d:[\d:+]+)?|\b[0-9a-f]{64}\b|\b[0-9a-f]{16}\b|(?<=Software: ).*"
    r"|(?<=cohortsplit )\d[\w.]*\w"
)


def write_cohorts(sheet, X):
    """The last 90 samples go to two other cohorts, one of them shifted."""
    order = pd.RangeIndex(len(sheet))
    sites = pd.Index(["Leeds", "Porto", "Turin", "Ghent"])[order // 2 % 4]
    sheet = sheet.assign(site=sites, household=[f"pt-{number // 2}x" for number in order])
    files(Path("in"), sheet[:-90], X[:-90])
    files(Path("oslo"), sheet[-90:-50], X[-90:-50])
    files(Path("lund"), sheet[-50:], (X[-50:] + 2).round(3))


def sentences(folder):
    """Those of a study's report, but for its tables, and of its hand-off."""
    report = Report(folder)
    texts = [path.read_text(encoding="utf-8").replace("#", "") for path in folder.glob("handoff/*.md")]
    return [one for text in (report.prose, *texts) for one in re.split(r"\n|(?<=\.) (?=[A-Z])", text) if one]
