# Writes glmnet_gaussian.json, on the genes, weights and folds of glmnet.json. Run from this folder.
library(glmnet)
library(jsonlite)
set.seed(2010)
data <- fromJSON("glmnet.json")$data
glmnet.control(fdev = 0, devmax = 1, thresh = 1e-14, maxit = 3e6)

# A mean far from 0 and an sd far from 1, which the ridge part of the penalty depends on.
outcomes <- lapply(data, function(d) {
  signal <- drop(scale(d$x[, 1:4]) %*% c(1.2, -1, 0.8, 0))
  round(300 + 25 * (signal + 1.5 * rexp(nrow(d$x))), 1)
})

fit <- function(shape, alpha, weighted = FALSE, unpenalized = integer(), cv = FALSE) {
  d <- data[[shape]]
  arguments <- list(
    x = d$x, y = outcomes[[shape]], alpha = alpha, weights = if (weighted) d$weights else rep(1, nrow(d$x)),
    penalty.factor = replace(rep(1, ncol(d$x)), unpenalized + 1, 0)
  )
  path <- do.call(glmnet, arguments)
  steps <- c(5, 30, 60, 100)
  stopifnot(length(path$lambda) == 100, path$jerr == 0)
  case <- list(
    data = shape, outcome = "gaussian", alpha = alpha, weighted = weighted, unpenalized = I(unpenalized),
    highest = path$lambda[1], lambda = path$lambda[steps],
    terms = lapply(steps, function(step) signif(unname(as.matrix(coef(path)[, step])), 8))
  )
  if (cv) {
    tuned <- do.call(cv.glmnet, c(arguments, list(lambda = path$lambda, foldid = d$fold + 1)))
    case$cv <- list(deviance = tuned$cvm, se = tuned$cvsd, min = tuned$lambda.min, `1se` = tuned$lambda.1se)
  }
  case
}

cases <- list(
  fit("wide", 0.5, cv = TRUE), fit("wide", 1), fit("wide", 0, cv = TRUE), fit("tall", 0.5),
  fit("tall", 0.9, weighted = TRUE, cv = TRUE), fit("wide", 0.5, weighted = TRUE, unpenalized = c(2L, 10L))
)
versions <- list(R = R.version.string, glmnet = as.character(packageVersion("glmnet")))
result <- list(versions = versions, outcomes = outcomes, cases = cases)
write_json(result, "glmnet_gaussian.json", digits = 10, auto_unbox = TRUE)
