"""Without signal, no route ends in a figure that beats chance."""

import json

import numpy as np
import pytest

import cohortsplit as cs
from tests.dangers import cohorts
from tests.dangers.cohorts import FAST, KINDS, NO_SIGNAL, answers, headline, holds_chance, inputs
from tests.studies import attempt, command, record, refusal, side, table

MENDED = [row for row, (_, answer, _) in NO_SIGNAL.items() if answer == "mend"]
STOPPED = [row for row in NO_SIGNAL if row not in MENDED]
ROUTES = {
    "run": [["run", "--train", "2/3", *FAST]],
    "steps": [["split"], ["train", *FAST], ["predict"], ["score"]],
}


def each(rows):
    """Survival meets the same checks as two classes do, and `check` is run on all the rows."""
    cases = [pytest.param(row, marks=[pytest.mark.extended] * (row[1] == "survival")) for row in rows]
    return pytest.mark.parametrize("row", cases, ids=str)


def follow(route, options):
    """The last command's outcome. Only the first is given the inputs."""
    for step, words in enumerate(route):
        outcome = attempt(*words, *(options[-2:] if step else options))
        if outcome.status:
            break
    return outcome


def is_near_chance(figures):
    """Within twice the interval's half-width, which one fixed cohort all but never misses by luck."""
    figure = headline(figures)
    return abs(figure["estimate"] - 0.5) < figure["high"] - figure["low"] and figure["estimate"] < 0.8


@each(MENDED)
def test_a_mend_is_made_by_every_step(row, tmp_path):
    (fault, _, code), study = NO_SIGNAL[row], tmp_path / "study"
    assert follow(ROUTES["steps"], inputs(tmp_path, *fault(row[1]), row[1])).status == 0

    for stage in ("split", "train", "score"):
        assert answers(record(study, stage))[code] == "mend"
    assert is_near_chance(record(study, "train")["classifiers"]["ccp"]["cv"])
    assert is_near_chance(record(study, "score")["classifiers"]["ccp"])
    assert f"<code>{code}</code>" in (study / "report.html").read_text("utf-8")


@each(STOPPED)
@pytest.mark.parametrize("name", ["run", "plan", "recruit", "split", "train"])
def test_a_stop_comes_before_anything_is_written(row, name, tmp_path):
    fault, _, code = NO_SIGNAL[row]

    assert f"[{code}]" in refusal(name, *inputs(tmp_path, *fault(row[1]), row[1]))
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("row", NO_SIGNAL, ids=str)
def test_check_lists_each_danger_and_never_stops(row, tmp_path):
    fault, answer, code = NO_SIGNAL[row]
    command("check", *inputs(tmp_path, *fault(row[1]), row[1]))

    assert answers(record(tmp_path / "study", "check")) == {code: answer}


@pytest.mark.parametrize("row", [row for row in NO_SIGNAL if row[1] == "two classes"], ids=str)
def test_an_accepted_danger_flatters_and_the_headline_says_so(row, tmp_path):
    (fault, _, code), study = NO_SIGNAL[row], tmp_path / "study"
    command(
        "train",
        *inputs(tmp_path, *fault(row[1])),
        *FAST,
        "--accept",
        f"{code},outcome_in_matrix,looks_unlogged",
    )

    assert headline(record(study, "train")["classifiers"]["ccp"]["cv"])["low"] > 0.5
    page = (study / "report.html").read_text("utf-8")
    assert code in page.partition('class="headline')[2].partition("</p>")[0]
    assert code in (study / "study.toml").read_text()


@pytest.mark.parametrize("fault", [cohorts.repeated_patients, cohorts.copied_specimens])
def test_a_pilot_of_repeated_samples_promises_nothing(fault, tmp_path):
    command("recruit", *inputs(tmp_path, *fault("two classes")))
    stored = record(tmp_path / "study", "recruit")

    assert stored["n_train"] is None
    assert list(answers(stored).values()) == ["mend"]


def test_copies_that_an_earlier_split_parted_leave_the_figures(tmp_path):
    sheet, X, specimens = cohorts.repeated("two classes", 0, 80, 2, noise=0.1)
    options, study = inputs(tmp_path, sheet, X), tmp_path / "study"
    command("split", *options[:2], *options[4:], "--train", "1/2")
    command("train", *options, *FAST)
    command("predict", "--out", study)
    command("score", "--out", study)

    trained = set(specimens[sheet.index.isin(side(study, "train"))])
    unseen = [s for s, one in zip(sheet.index, specimens, strict=True) if one not in trained]
    score = record(study, "score")
    assert (score["n_samples"], score["n_patients"]) == (len(unseen), len(unseen) / 2)
    assert len(unseen) < len(side(study, "test"))


def test_a_patient_at_two_sites_leaves_the_figures_of_a_held_out_site(tmp_path):
    sheet, X = cohorts.honest("two classes")
    sheet = sheet.assign(clinic=["Oslo", "Lund"] * 60, donor=[0, 0, 1, 1, *range(2, 118)])
    command("run", *inputs(tmp_path, sheet, X), "--hold-out", "clinic=Lund", *FAST)

    assert len(side(tmp_path / "study", "test")) == 60
    assert record(tmp_path / "study", "score")["n_samples"] == 58


def test_a_hand_off_holds_no_label_among_its_genes(tmp_path):
    sheet, X = cohorts.honest("two classes")
    options, study = inputs(tmp_path, sheet, X.assign(label=cohorts.worse(sheet) * 1)), tmp_path / "study"
    command("split", *options)
    command("seal", "--out", study)

    assert list(table(study / "handoff" / "test_expression.csv.gz").columns[1:]) == list(X.columns)


def test_nothing_is_sealed_if_a_gene_is_the_label_under_another_name(tmp_path):
    sheet, X = cohorts.honest("two classes")
    options, study = inputs(tmp_path, sheet, X.assign(V1001=cohorts.worse(sheet) + 1)), tmp_path / "study"
    command("split", *options[:2], *options[4:])

    assert "'V1001' simply repeats 'relapse'" in refusal("seal", *options)
    assert not (study / "handoff").exists()


def test_python_has_the_same_answers_and_lists_all_stops_at_once(tmp_path):
    sheet, X = cohorts.normal_tissue("two classes")
    sheet.loc[sheet.index[:3], "relapse"] = "lost"
    inputs(tmp_path, sheet, 2**X)
    given = {"samples": tmp_path / "samples.csv", "expression": tmp_path / "expression.csv"}
    with pytest.raises(cs.InputError) as stop:
        cs.Study(tmp_path / "study").run(**given, outcome="relapse", positive="yes")

    assert str(stop.value).splitlines()[-1] == (
        "To go on as things are, add --accept levels_pooled,mixed_sample_types,looks_unlogged. "
        "The report will say so."
    )


def test_only_a_result_that_met_a_danger_is_outdated_by_accepting_it(tmp_path):
    options = inputs(tmp_path, *cohorts.repeated_patients("two classes"))
    command("train", *options, *FAST)

    assert "already done" in command("train", *options, "--accept", "levels_pooled").out
    assert "--accept now names repeated_patients" in refusal(
        "train", *options, "--accept", "repeated_patients"
    )


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("row", NO_SIGNAL, ids=str)
def test_nine_in_ten_studies_end_in_a_stop_or_hold_chance(row, route, tmp_path):
    """A true 95% interval misses 3 of 20 in one row of 13. A row that does so is judged on 200 instead."""
    right = []
    for seed in range(200):
        if seed == 20 and sum(right) >= 18:
            break
        options = inputs(folder := tmp_path / str(seed), *NO_SIGNAL[row][0](row[1], seed), row[1])
        outcome = follow(ROUTES[route], options)
        stopped = outcome.status == 2 and f"[{NO_SIGNAL[row][2]}]" in outcome.err
        right.append(stopped or holds_chance(record(folder / "study", "score")["classifiers"]["ccp"]))

    print(row, route, sum(right), "of", len(right))  # noqa: T201
    assert sum(right) >= 0.9 * len(right)


@pytest.mark.slow
def test_no_clean_cohort_is_stopped(tmp_path):
    met = []
    for seed in range(200):
        rng, kind = np.random.default_rng(seed), list(KINDS)[seed % 2]
        sheet, X = cohorts.honest(kind, seed, n=rng.integers(30, 300), n_genes=rng.integers(20, 600))
        X.iloc[:, :10] += rng.uniform(0, 2) * cohorts.worse(sheet)[:, None]
        sheet["batch"], sheet["patient_id"] = rng.integers(1, 5, len(X)), rng.permutation(len(X))
        sheet["grade"] = np.digitize(rng.normal(cohorts.worse(sheet) * 1.0), [0, 1]) + 1
        command("check", *inputs(folder := tmp_path / str(seed), sheet, X, kind))
        met += answers(record(folder / "study", "check")).values()

    print(met)  # noqa: T201
    assert "stop" not in met
    assert len(met) <= 6  # One batch column in a hundred goes with the outcome by chance.


def test_copies_that_the_keep_lists_part_leave_the_figures(tmp_path):
    sheet, X = cohorts.honest("two classes")
    X.iloc[1] = X.iloc[0] + 0.01
    for name, sample in zip(("train", "test"), X.index, strict=False):
        (tmp_path / name).write_text(sample)
    sides = ["--keep-train", tmp_path / "train", "--keep-test", tmp_path / "test", "--train", "80"]
    command("run", *inputs(tmp_path, sheet, X), *sides, *FAST)

    assert record(tmp_path / "study", "score")["n_samples"] == 39


def test_each_side_gets_its_share_of_the_samples_that_a_batch_lets_be_compared(tmp_path):
    sheet, X = cohorts.confounded_batch("two classes")
    command("split", *inputs(tmp_path, sheet, X), "--train", "1/2")
    test = sheet.loc[side(tmp_path / "study", "test")]

    assert (
        2 * test.value_counts(["batch", "relapse"]) - sheet.value_counts(["batch", "relapse"])
    ).abs().max() <= 1


def test_matched_sets_named_as_batches_stay_whole(tmp_path):
    sheet, X = cohorts.honest("two classes")
    sheet["set"] = sheet.groupby("relapse").cumcount()
    command("split", *inputs(tmp_path, sheet, X), "--batch", "set")

    assert set(sheet.loc[side(tmp_path / "study", "test"), "set"].value_counts()) == {2}


@pytest.mark.extended
def test_later_biopsies_of_the_studys_patients_are_no_other_cohort(tmp_path):
    sheet, X = cohorts.honest("two classes", n=160)
    sheet["patient_id"] = [f"MRN{70000 + 13 * i}" for i in range(160)]
    command("run", *inputs(tmp_path, sheet[:120], X[:120]), "--train", "2/3", *FAST)
    later = (X + np.random.default_rng(0).normal(0, 1.5, X.shape)).rename("b_{}".format)
    options = inputs(tmp_path / "later", sheet.set_axis(later.index), later)[:4]
    command("validate", *options, "--name", "later", "--out", tmp_path / "study")

    stored = json.loads((tmp_path / "study/validation/later/score.json").read_text())
    assert stored["n_samples"] == 40
