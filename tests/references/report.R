# Prints the results, and the versions of what made them, as one line of JSON.
report <- function(results, packages, ...) {
  versions <- sapply(packages, function(name) packageDescription(name)$Version, simplify = FALSE)
  output <- list(versions = c(R = format(getRversion()), versions, ...), results = results)
  cat("\n", jsonlite::toJSON(output, auto_unbox = TRUE, digits = I(10)), "\n", sep = "")
}
