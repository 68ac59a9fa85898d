"""Read files as people have them: one module for each format, and the rules that all formats share."""

from cohortsplit.readers.covariance import read_covariance
from cohortsplit.readers.formats.known import input_files
from cohortsplit.readers.genes import read_gene_map, read_gene_names, read_gene_sets
from cohortsplit.readers.join import read_cohort
from cohortsplit.readers.lists import read_id_list, read_table
from cohortsplit.readers.sheet.records import find_column
from cohortsplit.readers.single import Matrix, Sheet, read_matrix, read_sheet
from cohortsplit.readers.text.numbers import parse_numbers

__all__ = [
    "Matrix",
    "Sheet",
    "find_column",
    "input_files",
    "parse_numbers",
    "read_cohort",
    "read_covariance",
    "read_gene_map",
    "read_gene_names",
    "read_gene_sets",
    "read_id_list",
    "read_matrix",
    "read_sheet",
    "read_table",
]
