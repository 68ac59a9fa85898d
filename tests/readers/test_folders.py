"""One file for each sample, as the counting programs and the GDC leave them."""

import gzip
from pathlib import Path

import pytest

from cohortsplit import read_cohort
from cohortsplit.readers import input_files, limits, read_gene_names, read_matrix
from tests.readers.examples import SHEET, refusal, said

COUNTS = {"A": (1, 40), "B": (2, 50), "C": (3, 60)}
EXPECTED = {sample: {"ESR1": a, "PGR": b} for sample, (a, b) in COUNTS.items()}
GDC = (
    "# gene-model: GENCODE v36\ngene_id gene_name gene_type unstranded stranded_first stranded_second "
    "tpm_unstranded\nN_unmapped   9 9 9 \nN_noFeature   8 8 8 \n"
    "ESR1 E coding {a} 0 7 0.5\nPGR P coding {b} 1 8 0.25\n"
)
STAR = "N_unmapped 9{a} 9 9\nN_multimapping 8 8 8\nN_noFeature 7 7 7\nESR1 0 1 {a}\nPGR 5 6 {b}\n"
HTSEQ = "ESR1 {a}\nPGR {b}\n__no_feature 9{a}\n"
PROGRAMS = [
    ("{s}.htseq.counts", HTSEQ, None),
    ("GSM1{a}_{s}_counts.txt.gz", "ESR1 {a}\nPGR {b}\n", None),
    ("{s}_trimmed.tsv", "gene {s}\nESR1 {a}\nPGR {b}\n", None),
    ("{s}_ReadsPerGene.out.tab", STAR, "stranded_second"),
    ("{s}/star/ReadsPerGene.out.tab", STAR, "Stranded second"),
    ("{s}.tsv", GDC, "unstranded"),
    ("{s}_quant/quant.sf",
     "Name Length EffectiveLength TPM NumReads\nESR1 9 8.5 0.5 {a}.000\nPGR 7 6.5 1.5 {b}.000\n", None),
    ("{s}/abundance.tsv",
     "target_id length eff_length est_counts tpm\nESR1 9 8.5 {a} 0.5\nPGR 7 6.5 {b} 1.5\n", None),
    (
        "{s}.genes.results",
        "gene_id transcript_id(s) length effective_length expected_count TPM FPKM\n"
        "ESR1 T1,T2 9.25 8.5 {a}.00 0.5 0.25\nPGR T3 7.75 6.5 {b}.00 1.5 0.75\n",
        None,
    ),
    (
        "{s}.featureCounts.txt",
        "# Program:featureCounts\nGeneid Chr Start End Strand Length bam/{s}.bam\nESR1 6 1 9 + 9 {a}\n"
        "PGR 11 5 90 - 86 {b}\n",
        None,
    ),
]  # fmt: skip


@pytest.fixture
def folder(write):
    def folder(name, text, samples=COUNTS):
        for sample in samples:
            fields = dict(zip("abs", (*COUNTS[sample], sample), strict=True))
            path = Path("counts", name.format(**fields))
            path.parent.mkdir(parents=True, exist_ok=True)
            lines = text.format(**fields).splitlines(keepends=True)
            data = "".join(line if line[0] == "#" else line.replace(" ", "\t") for line in lines).encode()
            path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return "counts"

    return folder


@pytest.mark.parametrize(("name", "text", "column"), PROGRAMS, ids=[name for name, *_ in PROGRAMS])
def test_each_programs_files_are_merged_by_gene(write, folder, name, text, column):
    folder(name, text)
    write("counts/README.txt", "Made up")
    for path in ("counts", "counts/*"):
        cohort = read_cohort(write("s.csv", SHEET), path, count_column=column)
        assert cohort.X.to_dict("index") == EXPECTED
        assert {"files_merged", "count_column", "files_skipped"} <= set(said(cohort.notes))
    assert read_gene_names("counts") == ["ESR1", "PGR"]
    assert len(input_files("counts")) == 3


@pytest.mark.parametrize(("name", "text"), [("{s}_ReadsPerGene.out.tab", STAR), ("{s}.tsv", GDC)])
def test_a_strand_is_never_guessed_and_one_file_is_one_sample(folder, name, text):
    one = Path(folder(name, text), name.format(s="A"))
    for path in ("counts", one):
        message = refusal(read_matrix, path)
        assert "holds one sample, measured in several ways: 'unstranded', 'stranded_first'" in message
        assert "--count-column" in message
    assert list(read_matrix(one, count_column="stranded_first").X.index) == ["A"]
    assert refusal(read_matrix, one, count_column="reads").startswith("--count-column is 'reads', but")


@pytest.mark.parametrize(
    "text", ["PGR {b}\nESR1 {a}\n", "Counts of B\n\ngene,count\r\nESR1,{a}\r\n\r\nPGR,{b}"]
)
def test_a_file_in_another_order_or_spelling_is_matched_by_gene(folder, text):
    folder("{s}.txt", HTSEQ)
    assert (
        read_matrix(folder("{s}.txt", text.replace("Counts of B", "# B"), "B")).X.to_dict("index") == EXPECTED
    )


@pytest.mark.parametrize(
    ("name", "text", "part"),
    [
        ("{s}.txt", "gene count\nESR1 {a}\n", "counts/B.txt lacks 1 gene ('PGR')."),
        ("{s}.txt", "gene count\nESR1 {a}\nPGR inf\n", "'inf' (gene PGR, sample B)"),
        ("{s}.txt", "gene TPM\nESR1 {a}\nPGR {b}\n", "values in 'count', and counts/B.txt in 'TPM'"),
        ("{s}.txt", "gene count\nESR1 1.520\nPGR 37\n", "can mean 1.52 or 1520"),
        ("{s}.txt.gz", HTSEQ, "the same sample id: counts/B.txt, counts/B.txt.gz."),
    ],
)
def test_a_file_unlike_the_others_is_refused_by_name(folder, name, text, part):
    folder("{s}.txt", "gene count\nESR1 {a}\nPGR {b}\n")
    assert part in refusal(read_matrix, folder(name, text, "B"))


def test_a_samples_genes_go_by_their_ids_whichever_column_comes_first(folder):
    text = "gene_name gene_id unstranded\nE ESR1 {a}\nP PGR {b}\n"
    assert read_matrix(folder("{s}.tsv", text)).X.to_dict("index") == EXPECTED


def test_only_a_programs_table_of_genes_is_opened(write, folder):
    folder("{s}.genes.results", "gene_id expected_count TPM\nESR1 {a} 1\nPGR {b} 1\n")
    folder("{s}.isoforms.results", "transcript_id expected_count TPM\nT1 1 1\n")
    folder("{s}.stat/{s}.cnt", "0 1 2\n")
    assert input_files("counts") == [Path(f"counts/{s}.genes.results") for s in "ABC"]
    assert read_matrix("counts").X.to_dict("index") == EXPECTED
    assert list(read_matrix("counts/*.isoforms.results").X) == ["T1"]
    assert input_files(write("a[1].csv", SHEET)) == [Path("a[1].csv")]
    assert refusal(read_matrix, "count/*").startswith("No table of a sample matches count/*.")


def test_the_limits_hold_for_a_folder(folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 5)
    assert refusal(read_matrix, folder("{s}.txt", HTSEQ)).startswith("counts has 6 values (3 x 2)")


GDC_SHEET = "File ID\tFile Name\tData Type\tCase ID\tSample ID\tSample Type\n" + "".join(
    f"id{s}\tf{s}.rna_seq.augmented_star_gene_counts.tsv\tGene Expression Quantification\t"
    f"TCGA-ZZ-{case}\tTCGA-ZZ-{case}-{code}\t{kind}\n"
    for s, case, code, kind in [
        ("C", "0001", "01A", "Primary Tumor"),
        ("A", "0001", "11A", "Solid Tissue Normal"),
        ("B", "0002", "01A", "Primary Tumor"),
    ]
)
CLINICAL = (
    "case_id\tcase_submitter_id\tvital_status\ttreatment_type\nu1\tTCGA-ZZ-0001\tDead\tDrug\n"
    "u1\tTCGA-ZZ-0001\tDead\tRadiation\nu2\tTCGA-ZZ-0002\tAlive\tDrug\nu2\tTCGA-ZZ-0002\tAlive\t'--\n"
)


@pytest.mark.parametrize("inside", [False, True])
def test_a_gdc_download_becomes_a_cohort(write, folder, inside):
    folder("id{s}/f{s}.rna_seq.augmented_star_gene_counts.tsv", GDC)
    write("counts/MANIFEST.txt", "id\tfilename\n")
    sheet = write("counts/" * inside + "gdc_sample_sheet.2024-01-31.tsv", GDC_SHEET)
    clinical = write("clinical.tsv", CLINICAL)
    files = (
        {"samples": clinical, "match_ids": "patient"} if inside else {"samples": sheet, "patients": clinical}
    )
    cohort = read_cohort(
        expression="counts", count_column="unstranded", outcome="vital_status", positive="Dead",
        sample_type="tumour", **files,
    )  # fmt: skip
    assert cohort.X.to_dict("index") == {"TCGA-ZZ-0001-01A": EXPECTED["C"], "TCGA-ZZ-0002-01A": EXPECTED["B"]}
    assert (cohort.y.tolist(), cohort.groups.tolist()) == ([1, 0], ["TCGA-ZZ-0001", "TCGA-ZZ-0002"])
    assert list(cohort.excluded) == ["TCGA-ZZ-0001-11A"]
    assert cohort.samples["treatment_type"].fillna("missing").tolist() == ["missing", "Drug"]
    assert (Path(sheet) in input_files("counts/*/*.tsv")) == inside


def test_two_gdc_files_of_one_sample_stay_apart(write, folder):
    folder("id{s}/f{s}.rna_seq.augmented_star_gene_counts.tsv", GDC)
    cohort = read_cohort(write("s.tsv", GDC_SHEET.replace("11A", "01A")), "counts", count_column="unstranded")
    assert cohort.X["ESR1"].to_dict() == {
        "TCGA-ZZ-0001-01A_idA": 1,
        "TCGA-ZZ-0001-01A_idC": 3,
        "TCGA-ZZ-0002-01A": 2,
    }
    assert "repeated_samples" in said(cohort.notes)


@pytest.mark.parametrize("whole", [True, False])
def test_the_gdcs_merged_cells_are_one_value(write, whole):
    rows = [
        ["File ID", "File Name", "Sample ID", "Case ID", "Sample Type"],
        ["a", "a.tsv", "C3L-00001-01, C3L-00001-02", "C3L-00001, C3L-00001", "Primary Tumor, Primary Tumor"],
        ["b", "b.tsv", "C3L-00001-03", "C3L-00001", "Primary Tumor"],
        ["c", "c.tsv", "C3L-00002-06, C3L-00002-07", "C3L-00002, C3L-00002", "Solid Tissue Normal"],
    ]
    sheet = write("s.tsv", "".join("\t".join(row[0 if whole else 2 :]) + "\n" for row in rows))
    cohort = read_cohort(sheet, group="Case ID", sample_type="tumour")
    assert cohort.groups.tolist() == ["C3L-00001", "C3L-00001"]


def test_the_first_line_of_a_notice_names_no_sample_and_no_folder(write, tmp_path):
    (tmp_path / "counts").mkdir()
    for sample in ("kqz1-T", "kqz2-T", "kqz3-T"):
        write(f"counts/{sample}.txt", HTSEQ.format(a=1, b=2).replace(" ", "\t"))
    write("counts/kqz1-T.log", "done")
    write(
        "s.csv", "Our patients\n\nid,patient,x,x\nKQZ1-T,kqzA,1,2\nkqz2-T,kqzB,1,2\nkqz3-T,kqzC,1,2\n,,3,4\n"
    )
    write("p.csv", "patient,drug\nkqzA,a\nkqzA,b\nkqzB,a\nkqzC,b\n")
    cohort = read_cohort(tmp_path / "s.csv", tmp_path / "counts", patients=tmp_path / "p.csv")
    notices = (*cohort.notes, *cohort.warnings)

    assert len({notice.code for notice in notices}) >= 8
    for notice in notices:
        line = notice.message.partition("\n")[0]
        assert "kqz" not in line.lower() and tmp_path.name not in line, line
