# Calls the functions that West, Andridge, Boonstra and Little publish with their papers.
source("tests/references/report.R")
clone <- commandArgs(trailingOnly = TRUE)[1]
for (name in c("smub_functions_V4.R", "mubp_functions.R", "proxyDrawsMUBP.R")) {
  source(file.path(clone, name))
}

people <- read.csv(file("stdin"))
answered <- people$answered == "true"
z <- model.matrix(~ age + tenure + plan, people)[, -1]
phis <- c(0, 0.5, 1)
DRAWS <- 10000
BURN_IN <- 100
limits <- function(draws) unname(quantile(draws, c(0.025, 0.975)))

seen <- cbind(people$score, z)[answered, ]
smub <- lapply(phis, function(phi) {
  fit <- nisb_bayes(
    list(mean_YZ_selected = colMeans(seen), var_YZ_selected = var(seen), n1 = nrow(seen)),
    list(
      mean_Z_no_selected = colMeans(z[!answered, ]), var_Z_no_selected = var(z[!answered, ]),
      n0 = sum(!answered)
    ),
    ndraws = DRAWS, phi_character = sprintf("rep(%s, ndraws)", phi), intervals_at = phi,
    random_seed = 1, create_plot = FALSE, sig_digits_return = 10
  )
  list(
    phi = phi, smub = fit$smub_point_est[[1]], smab = fit$smab_point_est[[1]],
    adjusted_limits = limits(fit$all_draws$population_mean_Y)
  )
})

renews <- ifelse(answered, people$renews, NA)
proxy <- drop(cbind(1, z) %*% coef(glm(renews ~ z, binomial("probit"))))
mubp <- lapply(phis, function(phi) {
  fit <- mle2stepMUBP_more(
    proxy[answered], renews[answered], mean(proxy[!answered]), var(proxy[!answered]),
    mean(answered), phi
  )
  set.seed(1)
  draws <- proxyDrawsMSB(renews, z, phi, drawphi = FALSE, nreps = DRAWS + BURN_IN)
  list(
    phi = phi, mub = fit$mubp, proxy_correlation = fit$rho_0,
    adjusted_limits = limits(tail(draws$muY_a, DRAWS))
  )
})

commit <- system2("git", c("-C", shQuote(clone), "rev-parse", "HEAD"), stdout = TRUE)
report(list(score = smub, renews = mubp), "MCMCpack", IndicesOfNISB = commit)
