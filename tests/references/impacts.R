source("tests/references/report.R")

summarise <- function(rows) {
  series <- Filter(function(column) !anyNA(column), rows[-1])
  settings <- list(niter = 20000, nseasons = if (rows$case[1] == "weekly") 7 else 1)
  set.seed(1)
  fit <- CausalImpact::CausalImpact(zoo::zoo(series), c(1, 100), c(101, 120), settings)
  average <- fit$summary["Average", ]
  list(
    effect = average$AbsEffect, se = average$AbsEffect.sd,
    low = average$AbsEffect.lower, high = average$AbsEffect.upper
  )
}

launches <- split(read.csv(file("stdin")), ~case)
report(lapply(launches, summarise), c("CausalImpact", "bsts", "Boom", "BoomSpikeSlab"))
