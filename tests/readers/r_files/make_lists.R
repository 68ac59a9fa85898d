# Writes more of this folder's synthetic files: Rscript make_lists.R
# Made with R 4, survival and Matrix.
library(survival); library(Matrix)

values <- matrix(c(1.5, 4, 2.5, 5, 3.5, -6), 2, dimnames = list(c("ESR1", "PGR"), c("A", "B", "C")))
class <- factor(c("yes", "no", "yes"))
surv <- Surv(c(12, 30.5, 7), c(1, 0, 1))

saveRDS(as(values, "unpackedMatrix"), "dge.rds")
saveRDS(as(values, "TsparseMatrix"), "dgt.rds")
saveRDS(as(values, "RsparseMatrix"), "dgr.rds")
saveRDS(as(values > 3, "CsparseMatrix"), "lgc.rds")

frame <- data.frame(id = colnames(values), day = as.POSIXct(c("2020-01-02", "2020-07-02", NA), tz = "Asia/Tokyo"))
frame$os <- surv
saveRDS(frame, "surv.rds")

saveRDS(list(x = t(values), y = class), "xy.rds")
saveRDS(list(t(values), class), "xy_unnamed.rds")
saveRDS(list(x = values, y = c(B = "no", C = "yes", A = "yes")), "xy_by_name.rds")
saveRDS(list(x = unname(values), y = class, genenames = rownames(values)), "xy_pamr.rds")
saveRDS(list(x = t(values), y = surv), "xy_surv.rds")
saveRDS(list(x = data.frame(t(values)), y = class), "xy_frame.rds")
saveRDS(list(expr = values, group = class), "xy_other.rds")

# The slots of Bioconductor's classes that are read.
setClass("DFrame", representation(rownames = "ANY", nrows = "integer", listData = "list"))
setClass("ExperimentList", representation(listData = "list"))
setClass("MultiAssayExperiment", representation(ExperimentList = "ANY", colData = "ANY", sampleMap = "ANY"))
table <- function(names, ...) new("DFrame", rownames = names, nrows = length(..1), listData = list(...))
saveRDS(new("MultiAssayExperiment",
  ExperimentList = new("ExperimentList", listData = list(protein = 2 * values[, 1:2], rna = values)),
  colData = table(c("P1", "P2"), class = c("no", "yes")),
  sampleMap = table(NULL, assay = factor(c("protein", "protein", "rna", "rna", "rna")),
                    primary = c("P1", "P2", "P2", "P1", "P2"), colname = c("A", "B", "C", "B", "A"))
), "multi.rds")
