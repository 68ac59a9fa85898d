"""Ordinary files of the GDC, R, Stata, Olink and MaxQuant. r_files/make_lists.R made R's."""

import re
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohortsplit import read_cohort
from cohortsplit.readers import read_matrix, read_sheet
from tests.readers.examples import SHEET, VALUES, refusal, said
from tests.studies import command, record, survival_cohort

pytestmark = pytest.mark.usefixtures("without_figures")
CLINICAL = [
    "project.project_id", "cases.case_id", "cases.consent_type", "cases.days_to_consent",
    "cases.submitter_id",
    "demographic.days_to_death", "demographic.vital_status", "diagnoses.ajcc_pathologic_stage",
    "diagnoses.days_to_last_follow_up", "diagnoses.diagnosis_is_primary_disease", "diagnoses.submitter_id",
    "treatments.treatment_type",
]  # fmt: skip


def clinical_table(days, dead):
    """Each patient's first row is an earlier cancer, which has a stage where the primary may have none."""
    rows = []
    for i, (time, died) in enumerate(zip(days, dead, strict=True)):
        case = f"TCGA-ZZ-{i:04d}"
        start = ["TCGA-ZZ", f"{i:08x}-aaaa-bbbb", "Informed Consent", "'--", case]
        start += [time, "Dead"] if died else ["'--", "Alive"]
        rows.append([*start, "Stage IV", "5", "false", f"{case}_diagnosis2", "Surgery"])
        for treatment in ("Radiation", "Drugs"):
            rows.append([*start, "Stage I" if i else "'--", time, "true", f"{case}_diagnosis", treatment])
    return pd.DataFrame(rows, columns=CLINICAL)


@pytest.mark.parametrize("route", ["patients", "samples", "by patient", "with a column of one's own"])
def test_the_gdcs_clinical_table_gives_each_patient_the_primary_diagnosis(write, route):
    table = clinical_table([100, 200, 300], [True, False, False])
    table = table.assign(mine="x") if "own" in route else table
    clinical = write("clinical.tsv", table.to_csv(sep="\t", index=False))
    ids = [f"TCGA-ZZ-{i:04d}{'' if route == 'samples' else '-01A'}" for i in range(3)]
    options = {
        "samples": {"samples": clinical},
        "by patient": {"samples": clinical, "match_ids": "patient"},
    }.get(route, {"patients": clinical})
    cohort = read_cohort(
        expression=write("m.csv", f"gene,{','.join(ids)}\nESR1,1,2,3\n"),
        **options,
        outcome="vital_status",
        positive="Dead",
        time="days_to_death,days_to_last_follow_up",
    )
    assert cohort.y.to_dict("list") == {"event": [True, False, False], "time": [100, 200, 300]}
    assert list(cohort.samples["diagnoses.ajcc_pathologic_stage"].fillna("")) == ["", "Stage I", "Stage I"]


def test_the_clinical_table_may_be_respelled_or_joined_to_samples(write):
    table = clinical_table([100, 200], [True, False])
    assert len(read_sheet(table.assign(mine="x").rename(columns=str.upper)).frame) == 2
    assert len(read_sheet(table.assign(sample_id=list("ABCDEF"))).frame) == 6


def test_a_point_among_hundreds_of_days_is_not_guessed_to_be_decimal(write):
    assert "--decimal" in refusal(read_sheet, write("s.tsv", "id\tdays\nA\t100\nB\t2.000\nC\t300\n"))


def test_the_download_guides_command_works_on_the_gdcs_files(write):
    sheet, X = survival_cohort(40, 30)
    days = (30 * sheet["months"]).round().astype(int)
    write("clinical.tsv", clinical_table(days, sheet["dead"] == 2).to_csv(sep="\t", index=False))
    rows = ["File ID\tFile Name\tCase ID\tSample ID\tTissue Type\tTumor Descriptor"]
    for i, counts in enumerate((2**X).round().astype(int).to_numpy()):
        name = f"n{i}.rna_seq.augmented_star_gene_counts.tsv"
        rows.append(f"f{i}\t{name}\tTCGA-ZZ-{i:04d}\tTCGA-ZZ-{i:04d}-01A\tTumor\tPrimary")
        Path(f"gdc_download/f{i}").mkdir(parents=True)
        genes = "".join(f"ENSG{j:011d}.1\tG{j}\t{n}\t{n // 2}\n" for j, n in enumerate(counts))
        write(f"gdc_download/f{i}/{name}", f"gene_id\tgene_name\tunstranded\tstranded_first\n{genes}")
    write("gdc_sample_sheet.tsv", "\n".join(rows))
    guide = (Path(__file__).parents[2] / "docs" / "guides" / "download.md").read_text()
    command(*shlex.split(re.search(r"cohortsplit (check .*?)\n```", guide, re.S)[1].replace("\\\n", "")))
    command("split", "--train", "3/4", "--out", "tcga")
    assert record("tcga", "check")["n_samples"] == 40


@pytest.fixture
def r_file(write):
    pytest.importorskip("rdata")
    return lambda name: write(name, (Path(__file__).parent / "r_files" / f"{name}.rds").read_bytes())


@pytest.mark.parametrize("name", ["dge", "dgt", "dgr"])
def test_every_general_matrix_of_the_matrix_package(r_file, name):
    assert read_matrix(r_file(name), sample_ids="ABC").X.to_dict("list") == VALUES


def test_a_surv_column_is_two_columns_and_a_time_keeps_its_zone(r_file):
    frame = read_sheet(r_file("surv")).frame
    assert frame[["os.time", "os.status"]].to_numpy().tolist() == [[12, 1], [30.5, 0], [7, 1]]
    assert list(frame["day"][:2]) == [pd.Timestamp("2020-01-02"), pd.Timestamp("2020-07-02")]


@pytest.mark.parametrize("name", ["xy", "xy_unnamed", "xy_by_name", "xy_pamr"])
def test_a_list_of_x_and_y(r_file, name):
    path = r_file(name)
    for sheet in (None, path):
        cohort = read_cohort(sheet, path, outcome="y", positive="yes")
        assert (cohort.X.to_dict("list"), list(cohort.y)) == (VALUES, [1, 0, 1])
        assert ("matched_by_position" in said(cohort.notes)) == (name != "xy_by_name")


def test_other_vectors_beside_a_matrix(r_file):
    cohort = read_cohort(None, r_file("xy_surv"), outcome="y.status", positive="1", time="y.time")
    assert list(cohort.y["time"]) == [12, 30.5, 7]
    cohort = read_cohort(None, r_file("xy_frame"), orientation="samples-in-rows")
    assert (cohort.X.to_dict("list"), list(cohort.samples["y"])) == (VALUES, ["yes", "no", "yes"])
    cohort = read_cohort(None, r_file("xy_other"), orientation="samples-in-columns")
    assert list(cohort.samples["group"]) == ["yes", "no", "yes"]


def test_an_experiment_of_several_is_named_and_gets_its_patients_rows(r_file):
    assert "--layer: 'protein', 'rna'." in refusal(read_cohort, None, r_file("multi"))
    cohort = read_cohort(None, "multi", layer="rna")
    assert cohort.X.to_dict("list") == VALUES
    assert cohort.samples.to_dict("list") == {"patient": ["P2", "P1", "P2"], "class": ["yes", "no", "yes"]}


def test_a_duration_is_a_number_of_days(write):
    frame = pd.DataFrame({"id": list("ABC"), "follow_up": pd.to_timedelta([365, 1.5, None], unit="D")})
    for source in (write("s.parquet", frame.to_parquet()), frame):
        np.testing.assert_array_equal(read_sheet(source).frame["follow_up"], [365, 1.5, np.nan])


def test_two_codes_of_stata_may_have_one_label(write):
    frame = pd.DataFrame({"id": list("ABC"), "dead": [1, 2, 3]})
    frame.to_stata("s.dta", write_index=False, value_labels={"dead": {1: "yes", 2: "no", 3: "yes"}})
    assert list(read_sheet("s.dta").frame["dead"]) == ["yes", "no", "yes"]


def olink():
    rows = [
        [sample, f"OID{j}", gene, "0.5", f"plate {i // 2}", values[i]]
        for j, (gene, values) in enumerate(VALUES.items())
        for i, sample in enumerate("ABC")
    ]
    rows += [["CONTROL_SAMPLE", "OID0", "ESR1", "0.5", f"plate {i}", 9.0] for i in range(2)]
    return pd.DataFrame(rows, columns=["SampleID", "OlinkID", "Assay", "LOD", "PlateID", "NPX"])


@pytest.mark.parametrize(
    "saved",
    [
        lambda table: table.to_csv(sep=";", index=False),
        lambda table: table[::-1].to_csv(sep=";", decimal=","),
        lambda table: table.to_parquet(),
        lambda table: table.rename(columns={"Assay": "gene", "NPX": "value"}).to_csv(index=False),
    ],
)
def test_a_long_table(write, saved):
    cohort = read_cohort(write("s.csv", SHEET), write("m", saved(olink())))
    assert cohort.X.to_dict("list") == VALUES
    assert list(cohort.samples["PlateID"]) == ["plate 0", "plate 0", "plate 1"]


def test_gaps_and_repeats_in_a_long_table():
    table = olink()
    assert np.isnan(read_matrix(table.drop(index=1)).X.loc["B", "ESR1"])
    assert set(read_matrix(table, count_column="LOD").X["PGR"]) == {0.5}
    on_two_panels = pd.concat([table, table[:3].assign(OlinkID="OID9", NPX=0.5)], ignore_index=True)
    assert list(read_matrix(on_two_panels).X["ESR1"]) == [1, 1.5, 2]
    assert "several rows for gene ESR1, sample A" in refusal(read_matrix, pd.concat([table, table[:1]]))


def test_maxquants_protein_groups(write):
    text = (
        "Protein IDs,Majority protein IDs,Gene names,Peptides,Intensity,Intensity A,Intensity B,"
        "LFQ intensity A,LFQ intensity B,Reverse,Potential contaminant,id\n"
        "P1;P9,P1,ESR1,3,9,4,5,1500,0,,,0\nP2,P2,,3,9,4,5,20,30,,,1\n"
        "REV__P3,REV__P3,,3,9,4,5,1,1,+,,2\nCON__P4,CON__P4,KRT1,3,9,4,5,1,1,,+,3\n"
    )
    path = write("proteinGroups.txt", text.replace(",", "\t"))
    expected = pd.DataFrame(
        {"ESR1": [1500, np.nan], "P2": [20.0, 30]}, pd.Index(["A", "B"], name="sample_id")
    )
    pd.testing.assert_frame_equal(read_matrix(path).X, expected)
    assert list(read_matrix(path, feature_ids=["P1"]).X) == ["P1", "P2"]


@pytest.mark.parametrize(
    "header",
    [
        "gene,A,B,C,D\ngroup,T,T,N,N\n",
        ",T,,N,\ngene,1,2,1,2\n",
        ",T,T,N,N\ngene,r1,r2,r1,r2\n",
        "gene,A,A,B,B\n,raw,norm,raw,norm\n",
        "File Attributes,,,,\nFile name,A.RCC,B.RCC,C.RCC,D.RCC\nID,A,B,C,D\nOwner,me,me,me,me\n"
        "Lane ID,1,2,3,4\nReporter Counts,,,,\nName,,,,\n",
    ],
)
def test_a_header_of_several_rows_is_named_as_the_cause(write, header):
    path = write("m.csv", header + "".join(f"G{j},1,2,3,{j}\n" for j in range(30)))
    for sheet in (None, write("s.csv", SHEET)):
        assert refusal(read_cohort, sheet, path).startswith("m.csv has a header of several rows, from line")


@pytest.mark.parametrize(
    ("names", "measures"),
    [
        (["{}_count", "{}_FPKM", "{}_TPM"], "'count', 'fpkm', 'tpm'"),
        (["{} Spectral Count", "{} MaxLFQ Intensity"], "'count', 'intensity'"),
        (["{}_readcount", "{}_fpkm"], "'count', 'fpkm'"),
    ],
)
def test_several_measures_of_a_sample_are_not_taken_for_a_patients_samples(write, names, measures):
    columns = [name.format(sample) for name in names for sample in "ABC"]
    path = write("m.csv", pd.DataFrame(1.5, ["ESR1", "PGR"], columns).rename_axis("gene").to_csv())
    assert refusal(read_cohort, write("s.csv", SHEET), path).endswith(
        f"several measures of each sample: {measures}. Keep the columns of one, named by the sample's id "
        "alone."
    )


def test_a_long_table_under_other_names_is_named_as_the_cause(write):
    rows = "".join(f"{sample},G{j},2{j}.5\n" for sample in "ABC" for j in range(4))
    message = refusal(read_cohort, write("s.csv", SHEET), write("m.csv", f"Sample Name,Detector,CT\n{rows}"))
    assert message.endswith("call its columns sample, gene and value.")
    assert read_cohort("s.csv", write("m.csv", f"sample,gene,value\n{rows}")).X.shape == (3, 4)


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (pd.DataFrame.to_feather, "a Feather file"),
        (pd.DataFrame.to_pickle, "a Python pickle"),
        (partial(pd.DataFrame.to_json, orient="records", indent=2), "JSON"),
        (pd.DataFrame.to_json, "JSON"),
        (pd.DataFrame.to_html, "a web page or XML"),
        (lambda frame, path: np.save(path, frame[["age"]]), "a NumPy file"),
    ],
)
def test_a_format_that_is_not_read_is_named(write, save, name):
    save(pd.DataFrame({"id": list("ABC"), "age": [50, 60, 70]}), write("s.npy", ""))
    assert refusal(read_sheet, "s.npy") == (
        f"s.npy is {name}, which cohortsplit does not read.\nSave the table as CSV."
    )
