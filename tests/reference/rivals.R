# Writes rivals.json: Rscript rivals.R
suppressMessages({library(pROC); library(survival); library(jsonlite)})
set.seed(25)
n <- 120
risk <- rnorm(n)
d <- data.frame(ours = round(risk + rnorm(n), 1), theirs = round(risk + 1.6 * rnorm(n), 1), arm = rbinom(n, 1, 0.6))
link <- risk + d$arm * (0.6 * risk - 0.3)
d$y <- rbinom(n, 1, plogis(link))
d$value <- round(link + (1 + d$arm) * rnorm(n), 2)
death <- ceiling(20 * rexp(n, exp(link)))
left <- sample(10:60, n, replace = TRUE)
d$event <- as.integer(death <= left)
d$time <- pmin(death, left)
d$site <- rep(0:2, length.out = n)

curves <- lapply(d[c("ours", "theirs")], function(x) roc(d$y, x, direction = "<", quiet = TRUE))
delong <- roc.test(curves$ours, curves$theirs, method = "delong", paired = TRUE)

both <- concordance(Surv(time, event) ~ ours + theirs, d, reverse = TRUE)
contrast <- c(1, -1)

last <- function(fit) unname(tail(summary(fit)$coefficients, 1)[c(1, 3, 5)])
line <- lm(value ~ ours * arm, d)
jackknife <- lm.influence(line)$coefficients[, 4]

write_json(list(
  versions = sapply(c("pROC", "survival"), function(p) as.character(packageVersion(p)), simplify = FALSE),
  input = as.list(d),
  auc = list(difference = unname(-diff(delong$estimate)), interval = as.numeric(delong$conf.int), p = delong$p.value),
  c = list(difference = sum(contrast * coef(both)), error = sqrt(drop(contrast %*% vcov(both) %*% contrast))),
  holm = p.adjust(c(0.04, 0.01, 0.03, 0.5, 0.01), "holm"),
  cox = last(coxph(Surv(time, event) ~ ours * arm, d)),
  cox_by_site = last(coxph(Surv(time, event) ~ I(ours - ave(ours, site)) * arm + strata(site), d)),
  line = c(unname(coef(line)[4]), sqrt(sum(jackknife^2)))
), "rivals.json", digits = 12, auto_unbox = TRUE)
