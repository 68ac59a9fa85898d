"""What users get wrong, or do in an unusual way, each as steps on a finished study.

A step is a command, or a function that changes files. The study is in ``study``, and its inputs in ``in``.
"""

import re
import shutil
from functools import partial
from pathlib import Path

import pandas as pd

from tests.claims.transcribing import COHORT, FOLDS, OSLO, RELAPSE
from tests.studies import DEATHS, SUBTYPES, files, side, subtype_cohort, survival_cohort, table

SHEET, MATRIX, SPLIT, PREDICTED = (
    "in/samples.csv",
    "in/expression.csv",
    "study/split.csv",
    "study/predictions.csv",
)
FRESH = f"{COHORT} {RELAPSE} --out new"
TWO_COHORTS = f"--cohort a={SHEET},{MATRIX} --cohort b=oslo/samples.csv,oslo/expression.csv {RELAPSE}"
TRAIN = f"train {FRESH} --classifier ccp {FOLDS}"
SCORE = f"score {FRESH} --predictions sent.csv"
PREDICT = "predict --expression oslo/expression.csv --out new --models"
ADAPT = "adapt --models study/models --expression lund/expression.csv --out new"
OWN = "--estimator own=sklearn.naive_bayes:GaussianNB"
TRAIN_OWN = f"train {FRESH} {OWN} --classifier own {FOLDS}"
SURVIVAL = f"--samples times/samples.csv --expression times/expression.csv {' '.join(DEATHS)}"
CLASSES = f"--samples types/samples.csv --expression types/expression.csv {' '.join(SUBTYPES)}"


def edit(path, change, to=None):
    return lambda: change(table(path)).to_csv(to or path, index=False)


def write(path, text):
    return lambda: Path(path).write_text(text)


def retype(path, old, new):
    return lambda: Path(path).write_text(Path(path).read_text().replace(old, new, 1))


def remove(path):
    return lambda: shutil.rmtree(path) if Path(path).is_dir() else Path(path).unlink()


def copy(path, to):
    return partial(shutil.copytree, path, to, dirs_exist_ok=True)


def sent(change=lambda rows: rows, to="sent.csv"):
    """One model's predictions, as another program would send them."""
    columns = ["sample_id", "probability"]
    return edit(PREDICTED, lambda rows: change(rows[rows["classifier"] == "ccp"][columns]), to)


def own_split(change):
    return edit(SPLIT, change, "own.csv")


def blank_first(name, column):
    """The sheet loses a value of the first sample of a set."""
    return edit(
        SHEET, lambda s: s.assign(**{column: s[column].mask(s["sample_id"] == side(Path("study"), name)[0])})
    )


def answer_the_handoff():
    """Every sample is called positive, at a cut-off far below a half."""
    ids = table("study/handoff/test_expression.csv.gz")[["sample_id"]]
    ids.assign(probability=0.2, predicted="yes").to_csv("sent.csv", index=False)


def times():
    files(Path("times"), *survival_cohort(70, 12))


def causes():
    """Every other censored patient has a third status."""
    times()
    edit(
        "times/samples.csv",
        lambda s: s.assign(dead=s["dead"].mask((s["dead"] == "1") & (s.index % 2 == 0), "3")),
    )()


def types():
    files(Path("types"), *subtype_cohort((24, 21, 18), 15, effect=5))


def gene_sets():
    Path("sets.gmt").write_text("a\tna\tg0000\tg0001\tg0002\tg0003\tg0004\tabsent\nb\tna\tG0005\tother\n")


def copy_a_sample(source, target):
    return edit(MATRIX, lambda X: X.iloc[[source if i == target else i for i in X.index]].assign(
        sample_id=X["sample_id"].to_numpy()
    ))  # fmt: skip


RIVAL = "score --signature old=old.csv"
REFUSED = {
    "classes too small to hold one out": [
        edit(SHEET, lambda rows: rows.assign(kind=[f"c{i % 26}" for i in range(len(rows))])),
        f"run {COHORT} --outcome kind --classes all --out new",
    ],
    "a signature of other genes": [write("old.csv", "gene,weight\nESR1,1\nPGR,2\n"), RIVAL],
    "a signature of hazard ratios": [write("old.csv", "gene,HR\ng0000,1.4\ng0001,0.8\n"), RIVAL],
    "a signature without a name": ["score --signature old.csv"],
    "a signature named as a model": [write("old.csv", "g0000,1\n"), "score --signature nsc=old.csv"],
    "a signature for several classes": [
        types,
        write("old.csv", "g0000,1\n"),
        f"run {CLASSES} --signature old=old.csv --out new",
    ],
    "random signatures beside outside predictions": [
        "score --predictions study/predictions.csv --random-signatures 19"
    ],
    "random signatures of pathways": [
        write("sets.gmt", "one\t\t" + "\t".join(f"g{j:04}" for j in range(20)) + "\n"),
        f"run {FRESH} --classifier pathifier --gene-sets sets.gmt --random-signatures 19",
    ],
    "a treatment without its control": ["score --treatment er"],
    "a control that is no level": [f"run {FRESH} --treatment er=placebo"],
    "a treatment that is the outcome": ["score --treatment relapse=no"],
    "a treatment that is a measurement": ["score --treatment age=60"],
    "a treatment that is the batch": [f"run {FRESH} --batch er --treatment er=neg"],
    "nothing to train and no signature": [f"run {FRESH} --classifier none"],
    "signatures alone with a baseline": [
        write("old.csv", "g0000,1\n"),
        f"run {FRESH} --classifier none --signature old=old.csv --clinical age",
    ],
    "one cohort of several": [f"train --cohort a={SHEET},{MATRIX} {RELAPSE} --out new"],
    "cohorts beside a matrix": [f"train {TWO_COHORTS} --expression {MATRIX} --out new"],
    "cohorts with no gene in common": [
        edit("oslo/expression.csv", lambda X: X.rename(columns=lambda name: name.replace("g0", "probe"))),
        f"train {TWO_COHORTS} --out new",
    ],
    "another primary after a look": ["score --primary nsc"],
    "a record from a later release": [retype("study/train.json", '"format": 3', '"format": 99'), "predict"],
    "a record without a format": [retype("study/train.json", '"format": 3', '"format": "two"'), "predict"],
    "a record cut short": [write("study/train.json", '{"format": 3, "prim'), "predict"],
    "a cohort of one class": [
        edit("oslo/samples.csv", lambda s: s[s["relapse"] == "yes"]),
        f"validate {OSLO}",
    ],
    "a list with no gene in common": [
        write("other.txt", "TP53\nESR1\ng0001\nPGR\n"),
        f"{TRAIN} --genes-in other.txt",
    ],
    "a matrix with no gene in common": [
        write("other.csv", "id,u,v\na,1,2\nb,3,4\n"),
        f"{TRAIN} --genes-in other.csv",
    ],
    "an estimator away from its study": [
        TRAIN_OWN,
        copy("new/models", "away/models"),
        f"predict --expression oslo/expression.csv --out third --models away/models {OWN}",
    ],
    "no primary among the models": [
        copy("study/models/nsc", "two/a"),
        copy("study/models/nsc", "two/b"),
        f"validate {OSLO} --models two",
    ],
    "converting the study's own times": [
        times,
        f"run {SURVIVAL} --train 2/3 --classifier ccp {FOLDS} --out new",
        "score --convert-time months:years --force --out new",
    ],
    "a third status": [causes, f"split {SURVIVAL} --out new"],
    "a third status, left out": [causes, f"split {SURVIVAL} --negative 1 --out new"],
    "a competing event that nobody had": [times, f"split {SURVIVAL} --competing 3 --out new"],
    "the event as its own competitor": [causes, f"split {SURVIVAL} --competing 2,3 --out new"],
    "a competing column without its level": [times, f"split {SURVIVAL} --competing er --out new"],
    "a competing event without times": [f"{TRAIN} --competing no"],
    "another cohort without the competing events": [
        causes,
        f"train {SURVIVAL} --competing 3 --classifier ccp {FOLDS} --out new",
        f"validate --name same {SURVIVAL} --competing= --negative rest --out new",
    ],
    "another outcome under the old times": [
        times,
        f"check {SURVIVAL} --out new",
        "check --outcome er --positive pos --out new",
    ],
    "no inputs": ["check --out new"],
    "no outcome": [f"train {COHORT} --out new"],
    "no positive class": [f"train {COHORT} --outcome site --out new"],
    "a simulation without a model": ["simulate --n-samples 60 --out new"],
    "the demo over a study": ["demo --out study"],
    "broken settings": [write("study/study.toml", "seed = = 1"), "run"],
    "stages that are no tables": [retype("study/study.toml", "\n", "\nstage = 3\n"), "run"],
    "no such config": ["run --config absent.toml --out new"],
    "a split that lists a sample twice": [
        own_split(lambda s: s.iloc[[0, *s.index]]),
        f"{TRAIN} --split own.csv",
    ],
    "a split with a third set": [own_split(lambda s: s.replace("test", "later")), f"{TRAIN} --split own.csv"],
    "a split with no test set": [own_split(lambda s: s.replace("test", "train")), f"{TRAIN} --split own.csv"],
    "a split with no training set": [
        own_split(lambda s: s.replace("train", "test")),
        f"{TRAIN} --split own.csv",
    ],
    "a patient on both sides": [f"{TRAIN} --split {SPLIT} --group household"],
    "a split's sample without an outcome": [blank_first("test", "relapse"), f"{TRAIN} --split {SPLIT}"],
    "a split of other samples": [f"train {OSLO.partition('oslo ')[2]} {RELAPSE} --split {SPLIT} --out new"],
    "a hold-out without levels": [f"split {FRESH} --hold-out site"],
    "sealing without a split": [f"seal {FRESH}"],
    "a plan for two models": [f"plan {FRESH} --classifier ccp,nsc"],
    "a housekeeping gene that is not there": [f"{TRAIN} --housekeeping g0050,ACTB"],
    "two ways to set the level": [f"{TRAIN} --housekeeping g0050 --transform rank"],
    "a limit on gaps, and nothing to fill them": [f"{TRAIN} --max-missing 0.3"],
    "comparing on times": [times, f"compare {SURVIVAL} --balance er --out new"],
    "the outcome as a clinical column": [f"{TRAIN} --clinical age,relapse"],
    "a primary that is not trained": [f"{TRAIN} --primary nsc"],
    "one site": [edit(SHEET, lambda s: s.assign(site="Leeds")), f"{TRAIN} --site site"],
    "pathways without gene sets": [f"train {FRESH} --classifier pathifier"],
    "a missing value": [edit(MATRIX, lambda X: X.assign(g0001=X["g0001"][1:])), f"run {FRESH}"],
    "a cut-off on two cases": [
        edit(SHEET, lambda s: s.assign(relapse=["yes"] * 3 + ["no"] * (len(s) - 3))),
        f"train {FRESH} --classifier ccp --cv-folds 2 --cutoff youden",
    ],
    "an estimator without a name": [f"{TRAIN} --estimator own"],
    "an estimator without its file": [f"{TRAIN} --estimator own=absent.py:make"],
    "an estimator without its factory": [f"{TRAIN} --estimator own=sklearn.svm:Absent"],
    "an estimator that is none": [f"{TRAIN} --estimator own=builtins:dict"],
    "an estimator under our name": [f"{TRAIN} --estimator nsc=sklearn.svm:SVC"],
    "an estimator without probabilities": [f"{TRAIN} --estimator own=sklearn.svm:SVC"],
    "an estimator that is only named": [TRAIN_OWN, "train --force --out new"],
    "an estimator whose inputs have changed": [
        TRAIN_OWN,
        edit(MATRIX, lambda X: X.assign(g0001=X["g0002"])),
        f"predict --expression oslo/expression.csv --out third --models new/models {OWN}",
    ],
    "another estimator under its name": [
        TRAIN_OWN,
        f"{PREDICT} new/models --estimator own=sklearn.tree:DecisionTreeClassifier",
    ],
    "no matrix to predict from": ["predict --models study/models --out new"],
    "no models": [f"{PREDICT} in"],
    "the combined model alone": [f"{PREDICT} study/models/combined"],
    "a sheet without a combined model": [
        remove("study/models/combined"),
        f"{PREDICT} study/models --clinical-sheet oslo/samples.csv",
    ],
    "a sheet for another model": [f"{PREDICT} study/models/nsc --clinical-sheet oslo/samples.csv"],
    "a sheet of other samples": [f"{PREDICT} study/models --clinical-sheet lund/samples.csv"],
    "a model without its arrays": [remove("study/models/ccp/arrays.npz"), f"{PREDICT} study/models"],
    "an edited model": [retype("study/models/ccp/model.json", '"yes"', '"maybe"'), f"{PREDICT} study/models"],
    "models of two kinds": [
        times,
        f"train {SURVIVAL} --classifier superpc {FOLDS} --out times",
        copy("times/models", "study/models"),
        f"{PREDICT} study/models",
    ],
    "a matrix without the model's genes": [
        edit("oslo/expression.csv", lambda X: X.drop(columns=["g0000", "g0001", "g0002"])),
        f"validate {OSLO}",
    ],
    "a matrix of probes": [
        edit("oslo/expression.csv", lambda X: X.rename(columns=lambda c: c.replace("g0", "p"))),
        f"validate {OSLO}",
    ],
    "nothing to score": [f"score {FRESH}"],
    "predictions without rows": [sent(lambda rows: rows[:0]), SCORE],
    "predictions without probabilities": [
        sent(lambda rows: rows.rename(columns={"probability": "p"})),
        SCORE,
    ],
    "predictions in percent": [sent(lambda rows: rows.assign(probability=55)), SCORE],
    "a sample predicted twice": [sent(lambda rows: rows.iloc[[0, *range(len(rows))]]), SCORE],
    "a sample not predicted": [sent(lambda rows: rows[1:]), f"{SCORE} --split {SPLIT}"],
    "answers to two hand-offs": [
        "seal",
        answer_the_handoff,
        lambda: Path("sent.csv").rename("first.csv"),
        "split --seed 5 --force",
        "seal --force",
        answer_the_handoff,
        "score --predictions first.csv --predictions sent.csv --primary sent",
    ],
    "one file twice": [sent(), f"{SCORE} --predictions sent.csv"],
    "two teams and no primary": [sent(), sent(to="theirs.csv"), f"{SCORE} --predictions theirs.csv"],
    "a risk that is no number": [
        times,
        write("sent.csv", "sample_id,risk_score\nkqz000wv,high\nkqz001wv,2\n"),
        f"score {SURVIVAL} --predictions sent.csv --out new",
    ],
    "a baseline without a split": [sent(), f"{SCORE} --clinical age"],
    "scoring the training set": [TRAIN, "predict --out new", "score --out new"],
    "refitting before the score": [f"split {FRESH}", "train --all-samples --out new"],
    "refitting another program's model": [
        sent(),
        f"{SCORE} --split {SPLIT}",
        "train --all-samples --out new",
    ],
    "a cohort without a name": [f"validate {OSLO.replace('oslo ', 'a/b ', 1)}"],
    "the study's own cohort": [
        edit(SHEET, lambda s: s[s["sample_id"].isin(side(Path("study"), "train"))], "seen.csv"),
        f"validate --name seen --samples seen.csv --expression {MATRIX}",
    ],
    "aligning a handful": [edit("oslo/samples.csv", lambda s: s[:6]), f"validate {OSLO} --align genes"],
    "adapting without models": ["adapt --expression lund/expression.csv --out new"],
    "adapting in the study's own folder": [ADAPT.replace("new", "study")],
    "adapting to a handful": [edit("lund/expression.csv", lambda rows: rows[:6]), ADAPT],
    "adapting twice": [ADAPT.replace("new", "first"), ADAPT.replace("study/models", "first/models")],
    "adapting to unlogged values": [
        edit("lund/expression.csv", lambda rows: 2 ** rows.iloc[:, 1:].astype(float), "raw.csv"),
        edit(
            "raw.csv", lambda rows: rows.assign(sample_id=[f"s{i}" for i in rows.index])[["sample_id", *rows]]
        ),
        ADAPT.replace("lund/expression.csv", "raw.csv"),
    ],
    "a new cut-off without outcomes": [f"{ADAPT} --cutoff youden"],
    "recalibrating on one case": [
        edit("lund/samples.csv", lambda rows: rows.assign(relapse=["yes"] + ["no"] * 49)),
        f"{ADAPT} --samples lund/samples.csv",
    ],
}

# Each of these works, and must say the first item in what it prints or reports.
SAID = {
    "another program's predictions beside ours": [
        "the model of sent.csv never saw",
        sent(),
        f"score --predictions {PREDICTED} --predictions sent.csv",
    ],
    "a signature that lacks genes": ["with 1 of its 2 genes", write("old.csv", "g0000,1\nPGR,2\n"), RIVAL],
    "the first fit where there is a final model": [
        "For the final model",
        f"predict --models study/models --expression {MATRIX} --out new",
    ],
    "a new sample that lacks most of a model": [
        "over half of the model",
        f"train {COHORT} {RELAPSE} --impute --classifier ccp {FOLDS} --out gaps",
        edit("oslo/expression.csv", lambda X: X.assign(**{gene: X[gene][1:] for gene in X.columns[1:12]})),
        f"{PREDICT} gaps/models",
    ],
    "too few random signatures": ["at least 19 of them", "score --random-signatures 2"],
    "several treated arms": ["pooled as the treated arm", "score --treatment site=Leeds"],
    "a sample with no arm": [
        "leaves out 1 sample",
        write("old.csv", "g0000,1\n"),
        blank_first("test", "er"),
        f"run {FRESH} --classifier none --signature old=old.csv --treatment er=neg",
    ],
    "another cohort without arms": [
        "was not tested in this cohort",
        "score --treatment er=neg",
        retype("oslo/samples.csv", ",er,", ",receptor,"),
        "validate --name oslo --samples oslo/samples.csv --expression oslo/expression.csv",
    ],
    "a signature upside down": ["not turned round", write("old.csv", "down: g0000, g0001\n"), RIVAL],
    "cohorts with the same ids": [
        "start with the cohort's name",
        f"check {TWO_COHORTS.replace('oslo/', 'in/')} --out new",
    ],
    "an unlogged cohort": [
        "replaced by log2",
        edit("oslo/expression.csv", lambda X: (2 ** X.set_index("sample_id").astype(float)).reset_index()),
        f"check {TWO_COHORTS} --out new",
    ],
    "adapting beside a combined model": ["combined could not be adapted", ADAPT],
    "recalibrating on training samples": [
        "They are left out of the reference",
        f"adapt --models study/models {COHORT} --out new",
    ],
    "samples of an unknown batch": [
        "cannot place",
        f"train {COHORT} {RELAPSE} --classifier ccp {FOLDS} --batch er --out batched",
        f"{PREDICT} batched/models",
    ],
    "a column of dates": [
        "2020-01-01 to 2020-03-20",
        edit(SHEET, lambda s: s.assign(drawn=pd.date_range("2020-01-01", periods=len(s)))),
        f"check {COHORT} --out new",
    ],
    "genes kept to a list": [
        "kept 3 of the 60",
        write("other.txt", "g0000\ng0001\ng0002\n"),
        f"{TRAIN} --genes-in other.txt",
    ],
    "gene sets without versions": [
        "version",
        edit(MATRIX, lambda X: X.rename(columns=lambda gene: re.sub(r"g(\d+)", r"ENSG0000000\1.2", gene))),
        write("sets.gmt", "\t".join(["a", "na", *(f"ENSG0000000000{n}" for n in range(6))])),
        f"check {FRESH} --gene-sets sets.gmt",
    ],
    "pathways under a cap": [
        "combiner and pathifier were left out",
        gene_sets,
        f"train {FRESH} --cv-folds 2 --cv-repeats 1 --max-genes 5 --gene-sets sets.gmt {OWN} "
        "--median-center --impute",
    ],
    "predictions that were edited": [
        "has been edited: predictions.json. The report",
        edit(PREDICTED, lambda rows: rows[::-1]),
        "score",
    ],
    "a lost file": ["is missing", remove(PREDICTED), "check --force"],
    "a hand-off with switches": [
        "--floor=-1.0 --median-center",
        gene_sets,
        f"check {FRESH} --gene-sets sets.gmt --median-center --floor=-1",
        "split --out new",
        "seal --out new --cutoff youden",
    ],
    "a hand-off's cut-off": [
        "that the hand-off asked for",
        "seal --cutoff sensitivity=0.99",
        answer_the_handoff,
        "score --predictions sent.csv --force",
    ],
    "columns to choose from": ["Choose the outcome", f"check {COHORT} --out new"],
    "a share in percent": ["56", f"split {FRESH} --train 70% --method strata --balance age,er"],
    "some sides fixed": [
        "fixed",
        write("keep.txt", "kqz000wv\nkqz001wv\n"),
        f"split {FRESH} --keep-test keep.txt",
    ],
    "a split that misses samples": ["does not list", own_split(lambda s: s[2:]), f"{TRAIN} --split own.csv"],
    "few permutations": ["cannot be below 0.1.", f"{TRAIN} --permutations 9"],
    "few cases": [
        "fewer_folds",
        edit(SHEET, lambda s: s.assign(relapse=["yes"] * 4 + ["no"] * (len(s) - 4))),
        f"train {FRESH} --classifier ccp --cv-repeats 1",
    ],
    "a sample without a site": ["site_missing", blank_first("train", "site"), f"{TRAIN} --site site"],
    "a site that has all of a class": [
        "site_left_out",
        edit(SHEET, lambda s: s.assign(site=s["site"].mask(s["relapse"] == "yes", "Leeds"))),
        f"{TRAIN} --site site",
    ],
    "copies at two sites and at one": [
        "in 2 pairs of samples",
        copy_a_sample(0, 2),
        copy_a_sample(8, 9),
        f"{TRAIN} --site site",
    ],
    "copies on both sides": [
        "Such copies count",
        copy_a_sample(0, 2),
        f"check {FRESH}",
        "split --hold-out site=Porto --out new",
    ],
    "predicting the training set": ["seen_in_training", TRAIN, "predict --out new"],
    "predicting everyone": [
        "will not be scored",
        f"predict --models study/models --expression {MATRIX} --out new",
    ],
    "an estimator of the user's": [
        "own estimator",
        f"run {FRESH} {OWN} --classifier own --train 2/3 {FOLDS} --group household --cutoff 0.4",
    ],
    "an estimator left out": [
        "estimator_not_given",
        f"{TRAIN} {OWN} --primary ccp",
        "predict --expression oslo/expression.csv --out new",
    ],
    "another program's predictions": ["test_set_assumed", sent(), blank_first("test", "relapse"), SCORE],
    "another program against the clinic": [
        "could not be checked",
        sent(),
        f"{SCORE} --split {SPLIT} --clinical age",
    ],
    "marks that say not seen": [
        "27 test samples",
        sent(lambda rows: rows.assign(seen_in_training=["False", "NA", "nan"] * 9)),
        f"{SCORE} --split {SPLIT}",
    ],
    "a second choice of primary": ["primary_changed", "score --primary nsc --accept primary_changed"],
    "our models beside a team's": [
        "predictions/ccp",
        "train --cutoff youden --force",
        "predict --force",
        sent(),
        f"score --predictions {PREDICTED} --predictions sent.csv --force",
    ],
    "a switch that was changed": ["was off and is now on", "check --median-center --force"],
    "a cohort without the clinical column": [
        "no_clinical_baseline",
        edit("oslo/samples.csv", lambda s: s.drop(columns="age")),
        f"validate {OSLO}",
    ],
    "a cohort without the study's inputs": [
        "not at hand",
        f"{TRAIN} --clinical age",
        remove("in"),
        f"validate {OSLO} --out new",
    ],
    "a cohort that lacks a gene": [
        "did without",
        edit("oslo/expression.csv", lambda X: X.drop(columns="g0000")),
        f"validate {OSLO} --missing-genes mean",
    ],
    "a cohort scored again": ["scored", f"validate {OSLO}", "validate --name oslo --align genes --force"],
    "a cohort on another outcome": [
        "trained to predict",
        edit("oslo/samples.csv", lambda s: s.rename(columns={"relapse": "died"})),
        f"validate {OSLO} --outcome died",
    ],
    "deaths among the censored": [
        "--competing died=yes",
        times,
        edit("times/samples.csv", lambda s: s.assign(died=s["er"].map({"pos": "yes", "neg": "no"}))),
        edit("times/samples.csv", lambda s: s.rename(columns={"dead": "relapse"})),
        f"check {SURVIVAL.replace('dead', 'relapse')} --out new",
    ],
    "a competing column with gaps": [
        "count as censored",
        times,
        edit("times/samples.csv", lambda s: s.assign(cause=s["er"].map({"pos": "stroke", "neg": ""}))),
        f"check {SURVIVAL} --competing cause=stroke --out new",
    ],
    "a hand-off of times": ["risk_score", times, f"split {SURVIVAL} --out new", "seal --out new"],
    "a hand-off of classes": ["probability_", types, f"split {CLASSES} --out new", "seal --out new"],
    "classes without a mistake": [
        "No sample was taken",
        types,
        f"run {CLASSES} --train 2/3 --classifier nsc {FOLDS} --out new",
    ],
    "a test set without events": [
        "outlive",
        times,
        edit("times/samples.csv", lambda s: s.assign(site=s["dead"].where(s.index < 30, "0"))),
        f"run {SURVIVAL} --hold-out site=1 --classifier ccp --clinical age {FOLDS} --out new",
    ],
}
