# Writes competing.json: synthetic inputs in which both causes and censorings share times, and R's results.
suppressMessages({library(survival); library(cmprsk); library(riskRegression); library(prodlim)
                  library(jsonlite)})
set.seed(1)
n <- 150
x <- matrix(round(rnorm(3 * n), 2), n)
risk <- round(drop(x %*% c(0.8, -0.5, 0)), 1)
onset <- rexp(n, 0.12 * exp(risk)); other <- rexp(n, 0.1 * exp(0.5 * x[, 3])); lost <- runif(n, 0, 14)
first <- pmin(onset, other, lost)
d <- data.frame(time = floor(2 * first) / 2, status = (first == onset) + 2 * (first == other), risk,
                high = as.integer(risk > 0), batch = rep(0:2, 50), x)
d$probability <- round(1 - exp(-0.4 * exp(1.2 * risk)), 4) * 0.998 + 0.001
d$cause <- factor(d$status, 0:2)
horizon <- 5

aj <- survfit(Surv(time, cause) ~ 1, d)
incidence <- timepoints(cuminc(d$time, d$status), horizon)$est
scored <- Score(list(model = d$probability), Hist(time, status) ~ 1, d, times = horizon, cause = 1,
                cens.model = "km")
long <- finegray(Surv(time + 1, cause) ~ ., d, etype = "1")
fine_gray <- function(ties) {
  fit <- coxph(Surv(fgstart, fgstop, fgstatus) ~ X1 + X2 + X3, long, weights = fgwt, ties = ties,
               robust = FALSE)
  curve <- survfit(fit, d[1:3, ], se.fit = FALSE)
  list(coef = unname(coef(fit)), covariance = unname(vcov(fit)), loglik = fit$loglik[2],
       risks = 1 - c(summary(curve, times = horizon + 1)$surv))
}
never <- Surv(ifelse(d$status == 2, 1000, d$time), d$status == 1)
harrell <- concordance(never ~ risk, d, reverse = TRUE)

write_json(list(
  versions = c(R.version.string, sapply(c("survival", "cmprsk", "riskRegression"),
                                        function(p) paste(p, packageVersion(p)))),
  data = as.list(d[c("time", "status", "risk", "high", "batch", "probability")]), x = x, horizon = horizon,
  curve = list(time = aj$time, event = aj$pstate[, 2], other = aj$pstate[, 3], se = aj$std.err[, 2]),
  incidence = c(incidence),
  gray = cuminc(d$time, d$status, d$high)$Tests[1, "stat"],
  gray_weak = cuminc(d$time, d$status, x[, 3] > 0)$Tests[1, "stat"],
  gray_within = cuminc(d$time, d$status, d$high, d$batch)$Tests[1, "stat"],
  harrell = list(c = harrell$concordance, se = sqrt(drop(harrell$var))),
  auc = scored$AUC$score$AUC, brier = scored$Brier$score$Brier, brier_se = scored$Brier$score$se,
  efron = fine_gray("efron"), breslow = fine_gray("breslow")
), "competing.json", digits = 12, auto_unbox = TRUE)
