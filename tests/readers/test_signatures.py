"""A published signature, as people type it."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortsplit.errors import InputError
from cohortsplit.readers.signature import read_signature

WEIGHTS, DIRECTIONS = {"ESR1": 0.5, "MKI67": -1.234}, {"ESR1": 1, "PGR": 1, "MKI67": -1}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("signature") / "theirs.txt"

    def reading(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_signature(path, **options)

    return reading


@pytest.mark.parametrize(
    "text",
    [
        "ESR1 0.5\nMKI67 -1.234",
        "Gene;Coefficient\nESR1;0,5\nMKI67;\u22121,234\n",
        "Table 2. The final model, after "
        "selection\n\nSymbol\tHR\tBeta\tp\nESR1\t1.6\t.5\t0.01\nMKI67\t0.3\t-1.234\t0.2",
        '"","s0"\n"ESR1",0.5\n"PGR",0\n"MKI67",-1.234\n',
        '"x"\n"ESR1" 0.5\n"MKI67" -1.234\n',
        "term,weight,direction\nESR1,0.5,up\nMKI67,-1.234,down\n",
        "weight,gene\n0.5,ESR1\n-1.234,MKI67\n",
    ],
)
def test_weights_are_read(read, text):
    found = read(text)

    assert (found.weights.to_dict(), found.by_direction) == (WEIGHTS, False)


@pytest.mark.parametrize(
    "text",
    [
        "ESR1,up\nPGR,UP\nMKI67,Down-regulated\n",
        "gene\tsign\nESR1\t+\nPGR\t+\nMKI67\t-\n",
        "Up genes,Down genes,remark\nESR1,MKI67,checked\nPGR,,\n",
        "up: ESR1, PGR\ndown: MKI67\n",
    ],
)
def test_directions_are_read(read, text):
    found = read(text)

    assert (found.weights.to_dict(), found.by_direction) == (DIRECTIONS, True)


def test_a_workbook_is_read(tmp_path):
    pd.Series(WEIGHTS, name="coef").to_excel(tmp_path / "theirs.xlsx")

    assert read_signature(tmp_path / "theirs.xlsx").weights.to_dict() == WEIGHTS


def test_the_ids_are_those_that_the_matrix_has(read):
    text = "probe,symbol,weight\n205225_at,ESR1,0.5\n212021_s_at,MKI67,-1.234\n"

    assert list(read(text, features=["esr1"]).weights.index) == ["ESR1", "MKI67"]
    assert list(read(text, features=["205225_at"]).weights.index) == ["205225_at", "212021_s_at"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ESR1\nPGR\n", "Line 1 of .* is not a gene and its weight"),
        ("ESR1\nPGR\n", "head the list with up or down"),
        ("gene\nESR1\nPGR\n", "no column of weights"),
        ("gene\nESR1\nPGR\n", "head the list with up or down"),
        ("gene,hazard ratio\nESR1,1.6\n", "its logarithm"),
        ("gene,p-value\nESR1,0.01\n", "no column of weights"),
        ("gene,beta_a,beta_b\nESR1,1,2\n", "several columns of weights"),
        ("ESR1,O.5\nPGR,1\n", "Line 1 of .* has 'O.5' for 'ESR1', and not a number"),
        ("ESR1,up\nPGR,up\nMKI67,0.5\n", "not up or down"),
        ("ESR1,0,5\nPGR,1,5\n", "Line 1 of"),
        ("gene,weight\nESR1,1\nesr1,2\n", "Line 3 of .* gives 'esr1' again"),
        ("gene;weight\nESR1;1,234\nPGR;0.5\n", "both points and commas"),
        ("gene,weight\nintercept,1\nESR1,0\n", "no gene with a weight"),
    ],
)
def test_what_is_unclear_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(("header", "sign"), [("up", 1), ("Down", -1)])
@pytest.mark.parametrize("genes", [["ESR1"], ["ESR1", "PGR"]])
def test_a_bare_list_is_read_under_its_direction(read, header, sign, genes):
    assert read("\n".join([header, *genes])).weights.to_dict() == dict.fromkeys(genes, sign)


NUMBERS = st.floats(-1e4, 1e4).filter(bool)
SIGNATURES = st.dictionaries(
    st.from_regex(r"[A-Z]{2,5}[0-9]{1,2}(-AS1)?", fullmatch=True), NUMBERS, min_size=1
)
STYLES = st.sampled_from(
    [(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", "."), ("|", ".")]
)


def written(weights, intercept, style, has_header):
    separator, mark = style
    terms = weights if intercept is None else {**weights, "(Intercept)": intercept}
    rows = [("gene", "weight")] * has_header + [
        (gene, repr(w).replace(".", mark)) for gene, w in terms.items()
    ]
    return "".join(separator.join(row) + "\r\n" for row in rows)


@given(SIGNATURES, st.none() | NUMBERS, STYLES, st.booleans())
def test_a_written_signature_reads_back_the_same(read, weights, intercept, style, has_header):
    found = read(written(weights, intercept, style, has_header))

    assert (found.weights.to_dict(), found.intercept) == (weights, intercept)


@given(
    SIGNATURES, STYLES, st.booleans(), st.sampled_from(["NA", "inf", "0.5x", "1.2.3", "", "#REF!"]), st.data()
)
def test_a_damaged_weight_is_refused(read, weights, style, has_header, damage, data):
    lines = written(weights, None, style, has_header).splitlines()
    line = data.draw(st.integers(has_header, len(lines) - 1))
    lines[line] = lines[line].partition(style[0])[0] + style[0] + damage

    with pytest.raises(InputError):
        read("\n".join(lines))


@given(SIGNATURES, STYLES, st.binary(max_size=6), st.integers(0, 60), st.integers(0, 20))
def test_other_damage_never_crashes(read, weights, style, junk, start, length):
    whole = written(weights, 1.5, style, has_header=True).encode()
    try:
        found = read(whole[:start] + junk + whole[start + length :])
    except InputError:
        return
    assert found.weights.abs().between(0, float("inf"), inclusive="neither").all()
