# Writes the synthetic R files of this folder: Rscript make.R
# Made with R 4.2.2, Biobase 2.58.0, SummarizedExperiment 1.28.0, edgeR 3.40.2 and Matrix 1.5-3.
suppressMessages({library(Biobase); library(SummarizedExperiment); library(Matrix)})

values <- matrix(c(1.5, 4, 2.5, 5, 3.5, -6), 2, dimnames = list(c("ESR1", "PGR"), c("A", "B", "C")))
counts <- matrix(c(1L, 4L, 9L, 2L, NA, 9L, 3L, 6L, 9L), 3,
                 dimnames = list(c("ESR1", "PGR", "__no_feature"), colnames(values)))
clinical <- data.frame(
  class = factor(c("yes", "no", "yes"), levels = c("yes", "no")), age = c(50L, NA, 61L),
  dead = c(TRUE, NA, FALSE), day = as.Date(c("2020-01-02", NA, "1962-05-04")),
  site = c("Z\u00fcrich", NA, iconv("S\u00e3o Paulo", "UTF-8", "latin1")), row.names = colnames(values))

saveRDS(values, "matrix.rds")
saveRDS(t(values), "transposed.rds", compress = "xz", version = 2)
saveRDS(values, "ascii.rds", ascii = TRUE)
saveRDS(counts, "counts.rds", compress = FALSE)
saveRDS(unname(values), "unnamed.rds")
saveRDS(as(values, "CsparseMatrix"), "sparse.rds")
saveRDS(data.frame(gene = rownames(values), values, row.names = NULL), "frame.rds", compress = "bzip2")
saveRDS(clinical, "clinical.rds")
saveRDS(data.frame(id = 1:3, clinical, row.names = NULL)[c(3, 1), ], "subset.rds")
saveRDS(1:2e9, "long.rds")
saveRDS(ExpressionSet(values, AnnotatedDataFrame(clinical)), "eset.rds")
saveRDS(list(GSE1 = ExpressionSet(values, AnnotatedDataFrame(clinical))), "getgeo.rds")
saveRDS(SummarizedExperiment(list(logged = values), colData = clinical), "se.rds")

ranges <- GRanges(c("6", "11"), IRanges(1:2, 9))
names(ranges) <- rownames(values)
ranged <- SummarizedExperiment(list(first = unname(values), second = unname(2 * values)),
                               rowRanges = ranges, colData = clinical)
ranged$treatments <- list(1:2, "a", NULL)
saveRDS(ranged, "ranged.rds")
saveRDS(edgeR::DGEList(abs(values), samples = clinical), "dgelist.rds")

helper <- compiler::cmpfun(function() file.create("ran"))
save(values, clinical, helper, file = "workspace.RData")

# With R 4 and haven 2.5.
saveRDS(data.frame(
  id = paste0("P", 1:8),
  age = haven::labelled_spss(c(50, 999, 61, 47, 72, 58, 66, 39), na_values = 999),
  size = haven::labelled_spss(c(12, 20, -8, 31, -9, 18, 25, 40), c(Refused = -9), na_range = c(-Inf, -1)),
  nodes = haven::labelled(c(0L, 1L, 0L, 2L, 3L, 5L, 8L, 13L), c(None = 0L)),
  site = haven::labelled_spss(c("a", "X", "b", "a", "b", "a", "b", "a"), na_values = "X"),
  dead = haven::labelled_spss(c(1, 2, 1, 9, 2, 1, 2, 1), c(yes = 1, no = 2, lost = 9), na_values = 9)
), "haven.rds")
