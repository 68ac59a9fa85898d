"""What the usual column names mean. All patterns but `COUNTER` match ``cells.letters`` of a name."""

import re
from collections.abc import Sequence

from cohortsplit.readers.text.cells import letters

_SAMPLE = re.compile(
    r"(sample|patient|subject|specimen|array|individual|case|donor)s?(id|name|no|number|barcode|identifier)?"
    r"|barcode|gsm|geoaccession"
)
_GENE = re.compile(
    r"(gene|probe|probeset|feature|transcript|ensembl|ensemblgene|entrez|entrezgene|hugo|hgnc|tracking)s?"
    r"(id|name|symbol|accessionnumber)?|idref|symbol|compositeelementref|hybridizationref|genestableid"
    r"|targetid"
)
_EITHER = re.compile(r"id|name|accession|identifier")
_DETAIL = re.compile(
    r"(gene)?(description|title|type|biotype|length)|chr|chrom|chromosome|start|end|strand|length|locus|cytoband"
    r"|transcriptids|eff(ective)?length"
)
_TOTAL = re.compile(r"(grand|row|column)?(totals?|sum)|mean|median|average|summe|gesamt")
_UNNAMED = re.compile(r"|x|x1|v1|unnamed0|index|row|rownames|no|nr|n|1")

# HTSeq and STAR count the unassigned reads as if they were genes. R puts an X before an underscore.
COUNTER = re.compile(
    r"(?:X?__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)


def names_samples(name: str) -> bool:
    return bool(_SAMPLE.fullmatch(letters(name)))


def names_genes(name: str) -> bool:
    return bool(_GENE.fullmatch(letters(name)))


def names_ids(name: str) -> bool:
    return names_samples(name) or names_genes(name) or bool(_EITHER.fullmatch(letters(name)))


def names_detail(name: str) -> bool:
    """A fact about a gene that is not its id, such as its length."""
    return bool(_DETAIL.fullmatch(letters(name)))


def is_row_numbers(name: str, cells: Sequence[str]) -> bool:
    """The unnamed column of integers that R and pandas write, in whatever order the rows now are."""
    return bool(_UNNAMED.fullmatch(letters(name))) and all(cell.isdecimal() for cell in cells if cell)


def names_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(letters(name)))
