"""Files as they are downloaded, through the commands of a whole study."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cohortsplit as cs
from cohortsplit.classifiers import Combiner
from tests.studies import QUICK, command, record, refusal, side, small_cohort, table, write_inputs
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
CCP = [*QUICK[2:], "--classifier", "ccp"]
OUTCOME = ["--outcome", "relapse", "--positive", "yes"]
GENES = [f"ENSG{j:011d}" for j in range(40)]
VERSIONED = [f"{gene}.{j % 7 + 1}" for j, gene in enumerate(GENES)]


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet, X = small_cohort(48, 40)
    return sheet, X.set_axis(VERSIONED, axis=1)


def codes(folder, stage, kind="notes"):
    return [notice["code"] for notice in record(folder, stage)[kind]]


def star_files(folder, X):
    Path(folder).mkdir(parents=True)
    for sample, values in (2**X).round().astype(int).iterrows():
        rows = "".join(f"{gene}\t{count + 3}\t3\t{count}\n" for gene, count in values.items())
        Path(folder, f"{sample}_ReadsPerGene.out.tab").write_text(f"N_unmapped\t9\t9\t9\n{rows}")


@pytest.mark.extended
@pytest.mark.parametrize("named", quick_only(["counts", "counts/*.tab"], 1))
def test_a_folder_gives_the_study_of_its_matrix_and_is_hashed_whole(cohort, named):
    sheet, X = cohort
    options = [*CCP, "--transform", "logcpm", "--train", "70%"]
    command("run", *write_inputs(Path("p"), sheet, (2**X).round().astype(int)), *options, "--out", "plain")
    star_files("p/counts", X)
    inputs = ["--samples", "p/samples.csv", "--expression", f"p/{named}", *OUTCOME]
    assert "--count-column" in refusal("run", *inputs, *options, "--out", "p/study")
    command("run", *inputs, *options, "--count-column", "stranded_second", "--out", "p/study")
    assert table("p/study/predictions.csv").equals(table("plain/predictions.csv"))
    assert len(side(Path("plain"), "train")) == round(0.7 * 48)

    Path("p").rename("moved")
    command("score", "--out", "moved/study")
    first, second = sorted(Path("moved/counts").iterdir())[:2]
    texts = first.read_text(), second.read_text()
    first.write_text(texts[1]), second.write_text(texts[0])
    assert "the expression matrix has changed" in refusal("score", "--out", "moved/study")
    first.write_text(texts[0]), second.write_text(texts[1])
    command("score", "--out", "moved/study")
    second.rename(second.with_name(f"{second.name.replace('wv', 'xx')}"))
    assert "the expression matrix has changed" in refusal("score", "--out", "moved/study")


def test_new_samples_may_be_a_folder_and_the_study_may_lie_in_its_own(cohort):
    sheet, X = cohort
    star_files("counts", X[:40]), star_files("new", X[40:]), sheet.to_csv("samples.csv")
    inputs = ["--samples", "samples.csv", "--expression", "counts", "--count-column", "stranded_second"]
    command("train", *inputs, *OUTCOME, *CCP, "--transform", "log2", "--out", "counts/study")
    command("predict", "--expression", "new", "--count-column", "stranded_second", "--out", "counts/study")
    expected = cs.load_model("counts/study/models/ccp").predict_proba((2 ** X[40:]).round())[:, 1]
    assert list(table("counts/study/predictions.csv")["probability"].astype(float)) == pytest.approx(expected)


@pytest.mark.extended
def test_a_sheet_of_patients_groups_their_samples_and_is_an_input(cohort):
    sheet, X = cohort
    patients = sheet[:24].set_axis([f"TCGA-ZZ-{i:04d}" for i in range(24)]).rename_axis("PATIENT_ID")
    samples = [f"{patient}-{code}" for patient in patients.index for code in ("01", "11")]
    patients.to_csv("patients.csv"), X.set_axis(samples).T.to_csv("m.csv")
    inputs = ["--expression", "m.csv", *OUTCOME]
    assert "--match-ids patient" in refusal("split", "--samples", "patients.csv", *inputs)
    by_patient = ["split", "--samples", "patients.csv", "--match-ids", "patient", *inputs, "--out", "both"]
    assert "[mixed_sample_types]" in refusal(*by_patient)
    command(*by_patient, "--sample-type", "tumour,normal")
    test = side(Path("both"), "test")
    assert len(test) == 2 * len({sample[:12] for sample in test}) == 16

    Path("s.csv").write_text("SAMPLE_ID,PATIENT_ID\n" + "".join(f"{s},{s[:12]}\n" for s in samples))
    inputs += ["--samples", "s.csv", "--patients", "patients.csv", "--sample-type", "tumour"]
    command("run", *inputs, *CCP, "--train", "2/3")
    assert side(Path("study"), "excluded") == samples[1::2]
    sheet.set_axis([f"other{i}" for i in range(48)]).to_csv("o.csv")
    small_cohort(48, 40, seed=5)[1].set_axis(VERSIONED, axis=1).set_axis(table("o.csv").iloc[:, 0]).to_csv(
        "x.csv"
    )
    command("validate", "--name", "other", "--samples", "o.csv", "--expression", "x.csv")
    patients.assign(relapse=patients["relapse"].to_numpy()[::-1]).to_csv("patients.csv")
    assert "the sheet of patients has changed" in refusal("score")


def test_both_header_rows_can_be_named(cohort):
    sheet, X = cohort
    Path("s.csv").write_text("a,b,c,d\n" * 2 + sheet.to_csv())
    Path("m.csv").write_text("x," * 40 + "x\n" + X.to_csv())
    rows = ["--header-row", "3", "--expression-header-row", "2"]
    command("run", "--samples", "s.csv", "--expression", "m.csv", *rows, *OUTCOME, *CCP, "--train", "2/3")
    assert (record("study", "train")["n_features"], record("study", "train")["n_samples"]) == (40, 32)


@pytest.mark.parametrize(("ours", "theirs"), quick_only([(VERSIONED, GENES), (GENES, VERSIONED)], 0))
def test_ensembl_versions_do_not_matter_to_gene_sets_or_models(cohort, ours, theirs):
    sheet, X = cohort[0], cohort[1].set_axis(ours, axis=1)
    sets = {"A": theirs[:12], "B": theirs[12:30]}
    Path("sets.gmt").write_text("".join("\t".join([name, "na", *sets[name]]) + "\n" for name in sets))
    inputs = write_inputs(Path(), sheet, X)
    command("check", *inputs, "--gene-sets", "sets.gmt")
    command("train", *QUICK[2:], "--classifier", "combiner")
    assert record("study", "train")["gene_sets"]["n_genes_matched"] == 30
    X.set_axis(theirs, axis=1).iloc[::-1, ::-1].to_csv("new.csv")
    command("predict", "--expression", "new.csv")
    assert all("gene_versions" in codes("study", stage) for stage in ("check", "train", "predictions"))

    model = cs.load_model("study/models/combiner")
    expected = model.predict_proba(X)[:, 1]
    assert list(table("study/predictions.csv")["probability"].astype(float)) == pytest.approx(expected)
    assert model.predict_proba(X.set_axis(theirs, axis=1))[:, 1] == pytest.approx(expected)
    assert Combiner(gene_sets=sets, random_state=0).fit(X, sheet["relapse"]).support_[:12].any()


@pytest.mark.parametrize("option", ["--gene-sets", "--gene-map"])
@pytest.mark.parametrize("n_inputs", [2, 4])
def test_check_refuses_absent_gene_files(cohort, option, n_inputs):
    inputs = write_inputs(Path(), *cohort)[:n_inputs]
    assert re.match(r"There is no file .*absent\.txt", refusal("check", *inputs, option, "absent.txt"))


def test_a_family_file_as_the_gene_map_gives_the_matrixs_platform(cohort):
    sheet, X = cohort

    def platform(name, n_probes, prefix):
        rows = "".join(f"{j}\t{prefix}{j}\n" for j in range(1, n_probes + 1))
        return f"^PLATFORM = {name}\n!platform_table_begin\nID\tGene Symbol\n{rows}!platform_table_end\n"

    Path("family.soft").write_text("^SERIES = GSE1\n" + platform("GPL1", 40, "G") + platform("GPL2", 25, "H"))
    Path("sets.gmt").write_text("A\tna\t" + "\t".join(f"G{j}" for j in range(1, 13)) + "\n")
    inputs = write_inputs(Path(), sheet, X.set_axis(range(1, 41), axis=1))
    pathways = ["--gene-sets", "sets.gmt", "--gene-map", "family.soft", "--classifier", "combiner"]
    command("train", *inputs, *pathways, *QUICK[2:])
    assert record("study", "train")["gene_sets"]["n_genes_matched"] == 12


@pytest.mark.parametrize("transposed", [False, True])
def test_genes_in_takes_the_genes_of_another_matrix(cohort, transposed):
    sheet, X = cohort
    other = X.set_axis(GENES, axis=1).iloc[:, :15]
    (other.T if transposed else other).to_csv("other.csv")
    command("train", *write_inputs(Path(), sheet, X), *CCP, "--genes-in", "other.csv")
    assert record("study", "train")["n_features"] == 15


def test_score_names_test_samples_that_have_no_outcome(cohort):
    sheet, X = cohort
    command("split", *write_inputs(Path(), sheet, X))
    test = side(Path("study"), "test")
    shutil.copy("study/split.csv", "split.csv")
    Path("p.csv").write_text("sample_id,probability\n" + "".join(f"{sample},0.3\n" for sample in test))
    sheet.assign(relapse=sheet["relapse"].mask(sheet.index.isin(test[:3]))).to_csv("gaps.csv")
    inputs = ["--samples", "gaps.csv", *OUTCOME, "--predictions", "p.csv"]
    message = refusal("score", *inputs, "--split", "split.csv", "--out", "other")
    assert message.startswith(f"The sheet has no outcome for 3 samples of the split: {', '.join(test[:3])}.")
    command("score", *inputs, "--out", "unsplit")
    assert "not_scored" in codes("unsplit", "score", "warnings")


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is read from /proc")
@pytest.mark.extended
@pytest.mark.parametrize("spare_mb", [30, 100])
def test_a_memory_cap_ends_in_a_message(cohort, spare_mb):
    command("check", *write_inputs(Path(), *cohort), "--out", "small")
    row = ",".join(["1"] * 400)
    header = ",".join(["gene", *cohort[0].index, *(f"S{i}" for i in range(352))])
    Path("large.csv").write_text(header + "".join(f"\nG{j},{row}" for j in range(50_000)))
    script = (
        "import resource as r; from cohortsplit.cli import main\n"
        "main(['check', '--force', '--out', 'small'])\n"
        f"cap = int(open('/proc/self/statm').read().split()[0]) * r.getpagesize() + {spare_mb} * 2**20\n"
        "r.setrlimit(r.RLIMIT_AS, (cap, cap))\n"
        "main(['check', '--samples', 'samples.csv', '--expression', 'large.csv'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert "memory" in done.stderr


def test_every_flag_that_a_reader_names_exists():
    from cohortsplit.cli.commands import app

    commands = (app[name].assemble_argument_collection() for name in ("run", "predict"))
    flags = {name for arguments in commands for argument in arguments for name in argument.names}
    flag = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*")
    for path in Path(cs.__file__).with_name("readers").rglob("*.py"):
        named = set(flag.findall(path.read_text("utf-8")))
        assert named <= flags, path
