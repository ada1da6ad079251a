source("tests/references/report.R")
library(estimatr)
library(survey)

ledger <- split(read.csv(file("stdin")), ~experiment_id)

of_estimatr <- function(fit, term = "variantb") {
  list(effect = fit$coefficients[[term]], se = fit$std.error[[term]], df = fit$df[[term]])
}
of_survey <- function(by_variant) {
  difference <- svycontrast(by_variant, c(-1, 1))
  list(effect = coef(difference)[[1]], se = SE(difference)[[1]])
}
welch <- function(arm) {
  y <- split(ledger$three_arms$y, ledger$three_arms$variant)
  test <- t.test(y[[arm]], y$a)
  list(effect = -diff(test$estimate)[[1]], se = test$stderr, df = test$parameter[[1]])
}
cr2 <- function(formula) {
  rows <- ledger$clusters
  test <- clubSandwich::coef_test(lm(formula, rows), vcov = "CR2", cluster = rows$account)[2, ]
  list(effect = test$beta, se = test$SE, df = test$df_Satt)
}

# Each arm is a stratified sample of the accounts, weighted up to all of them.
nested <- ledger$clusters_in_strata
count <- function(...) ave(nested$account, ..., FUN = function(ids) length(unique(ids)))
nested$weight <- count(nested$region) / count(nested$region, nested$variant)
nested <- svydesign(~account, strata = ~ paste(region, variant), weights = ~weight, data = nested)
profiles <- svydesign(~1, strata = ~variant, weights = ~1, data = ledger$ratio)
accounts <- aggregate(y ~ account + variant, ledger$equal_clusters, mean)

# Results are named by experiment, metric and variant.
report(list(
  "three_arms y b" = welch("b"),
  "three_arms y c" = welch("c"),
  "ratio per_visit b" = of_survey(
    svyby(~y, ~variant, profiles, svyratio, denominator = ~visits, covmat = TRUE)
  ),
  "covariates y b" = of_estimatr(lm_lin(y ~ variant, ~age, ledger$covariates)),
  "compliers y b" = of_estimatr(iv_robust(y ~ saw | variant, ledger$compliers), "saw"),
  "strata y b" = of_estimatr(difference_in_means(y ~ variant, ledger$strata, blocks = region)),
  "pairs y b" = of_estimatr(difference_in_means(y ~ variant, ledger$pairs, blocks = pair)),
  "clusters y b" = cr2(y ~ variant),
  "clusters passed b" = cr2(passed ~ variant),
  "equal_clusters y b" = of_estimatr(difference_in_means(y ~ variant, accounts)),
  "clusters_in_strata y b" = of_survey(svyby(~y, ~variant, nested, svymean, covmat = TRUE))
), c("clubSandwich", "estimatr", "survey"))
