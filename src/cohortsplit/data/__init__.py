"""A cohort and its matrix in memory, and the names of genes."""
