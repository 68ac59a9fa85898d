# Fits cv.glmnet to each training set that peers.py wrote to a folder, and writes every sample's scores there.
suppressMessages(library(glmnet))
setwd(commandArgs(trailingOnly = TRUE)[1])
task <- jsonlite::fromJSON("task.json")
x <- matrix(readBin("x.bin", "double", prod(task$shape)), task$shape[1], byrow = TRUE)
set.seed(0)
scores <- lapply(task$alphas, function(alpha) {
  t(apply(task$train + 1, 1, function(rows) {
    predict(cv.glmnet(x[rows, ], task$y[rows], family = "binomial", alpha = alpha), x, s = "lambda.min")
  }))
})
jsonlite::write_json(scores, "result.json", digits = NA)
