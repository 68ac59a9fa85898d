"""A whole default study beside the calls of cv.glmnet that it stands for, and on a second core."""

import compileall
import os
import resource
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import cohortsplit
from benchmarks.elastic_net import Problem, run_glmnet
from benchmarks.harness import Skipped, command, real_data, table
from cohortsplit.resampling.folds import stratified_folds

# The options, and how many times faster than glmnet the study should be.
STUDIES = {
    "Two classes": (["--outcome", "er_status", "--positive", "negative"], 5),
    "Five classes": (["--outcome", "pam50_subtype", "--classes", "all"], 10),
}
TRIES = 2


@dataclass(frozen=True)
class Timed:
    clock: float
    processor: float
    folder: Path


def study(cohort: Path, options: list[str], n_jobs: int, scratch: str) -> Timed:
    files = ["--samples", cohort / "samples.csv", "--expression", cohort / "expression.csv.gz"]
    out, before = tempfile.mkdtemp(dir=scratch), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    clock = command("run", *files, *options, "--jobs", n_jobs, "--out", out, watch_memory=False).seconds
    return Timed(clock, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, Path(out))


def glmnet_seconds(rscript: str, X: pd.DataFrame, classes: pd.Series) -> float:
    """One call on these samples, and one on each of 15 folds' four fifths, of which one is timed."""
    values, y = np.ascontiguousarray(X.loc[classes.index], float), pd.factorize(classes, sort=True)[0]
    whole, fold = (
        run_glmnet(rscript, Problem(values[rows], y[rows], None, 0.5), None)["seconds"]
        for rows in (np.arange(len(y)), stratified_folds(y, None, 5, 0)[0][0])
    )
    return whole + 15 * fold


def measure() -> str:
    cohort = real_data() / "cohorts" / "scanb"
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        raise Skipped("R is absent; put Rscript on the path, or set RSCRIPT")
    compileall.compile_dir(Path(cohortsplit.__file__).parent, quiet=1)  # as installing it does
    sheet, X = (pd.read_csv(cohort / name, index_col=0) for name in ("samples.csv", "expression.csv.gz"))
    speeds, cores = [], []
    for title, (options, target) in STUDIES.items():
        with tempfile.TemporaryDirectory() as scratch:
            # The first turn also compiles the inner loops, once for each installation.
            turns = [[study(cohort, options, n_jobs, scratch) for n_jobs in (1, 2)] for _ in range(TRIES)]
            sides = pd.read_csv(turns[0][0].folder / "split.csv", index_col=0)["set"]
        classes, ours = sheet.loc[sides.index, options[1]], min(one.processor for one, _ in turns)
        for samples in (classes[sides == "train"], classes):
            theirs = glmnet_seconds(rscript, X, samples)
            speeds.append(
                [title, f"{ours:.1f}", len(samples), f"{theirs:.0f}", f"{theirs / ours:.1f}", target]
            )
        one, two = np.min([[run.clock for run in turn] for turn in turns], axis=0)
        cores.append([title, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", "at least 1.6"])
    header = ["Study", "`run`", "Samples given to glmnet", "`cv.glmnet`", "Times faster", "Target"]
    return f"""
## A whole study

`run` with its defaults on scanb, 400 samples of 10,000 genes: the best of {TRIES}. It starts up, reads,
checks, plans, splits, cross-validates and fits every default model, scores them, refits the primary on
everyone and draws the report.

### Beside glmnet

CPU seconds with `--jobs 1`. To cross-validate and fit one elastic net takes 16 calls of `cv.glmnet` (alpha
0.5). They are timed on the study's training set, and on the whole cohort, as one who holds nothing out would
make them. One fold is timed for all 15, and R's start-up and reading are not counted.

{table(header, speeds)}

### A second core

Seconds by the clock. Starting up, reading, checking, splitting and scoring take one core, and each worker
has to import the libraries too, so the shorter study gains less.

{table(["Study", "`--jobs 1`", "`--jobs 2`", "Gain", "Target"], cores)}
"""
