import pytest

from tests.studies import DEATHS, QUICK, command, files, small_cohort, survival_cohort, write_inputs

MARKUP = ["<b id=x>", "$m^$", "[/red]", "=1+1"]


@pytest.fixture(scope="session")
def full_study(tmp_path_factory):
    """Every section of the report, from a cohort whose levels, ids and genes look like markup."""
    folder = tmp_path_factory.mktemp("full")
    sheet, X = small_cohort()
    sheet["relapse"] = sheet["relapse"].map({"yes": "<b id=x>", "no": "$m^$"})
    sheet["=site"] = [[*MARKUP, "w" * 90][i % 5] for i in range(len(sheet))]
    ids = [f"{MARKUP[i % 4]}{i}" for i in range(len(sheet))]
    sheet.index = X.index = sheet.index.map(dict(zip(sheet.index, ids, strict=True)))
    X.iloc[:, :4] += 1.5 * (sheet[["relapse"]] == "<b id=x>").to_numpy()  # Every fold will choose them.
    X.columns = [*MARKUP, *X.columns[4:]]
    inputs = write_inputs(folder, sheet, X.iloc[1:], positive="<b id=x>")
    out = ["--out", folder / "study"]
    extras = ["--clinical", "er,age", "--permutations", 3, "--prevalence", 0.1, "--n-splits", 40]
    outcome = command("run", *inputs, "--balance", "er,age,=site", *extras, *QUICK, *out)
    command("compare", "--repeats", 2, *out)
    return folder / "study", outcome, ids


@pytest.fixture(scope="session")
def survival_study(tmp_path_factory):
    """A whole study with a plan, a clinical baseline and a final model, to be read only."""
    folder = tmp_path_factory.mktemp("survival")
    inputs = [
        *files(folder, *survival_cohort(100, 20)),
        *DEATHS,
        "--balance",
        "er,age",
        "--clinical",
        "er,age",
    ]
    small = [
        "--plan-classifier",
        "ccp",
        "--n-splits",
        20,
        "--classifier",
        "ccp,superpc",
        "--cv-folds",
        2,
        "--cv-repeats",
        1,
    ]
    command("run", *inputs, *small, "--out", folder / "study")
    return folder / "study"
