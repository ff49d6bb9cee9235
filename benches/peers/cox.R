# Times R's coxph on a file from `qdiff-bench survival`, and prints one line of JSON.
# Arguments: the file, its rows, and the number of runs, of which the fastest is reported.
# The file holds little-endian doubles by column: the time, the event, then the covariates.
library(survival)

arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8, endian = "little")
values <- matrix(values, nrow = as.integer(arguments[2]))
y <- Surv(values[, 1], values[, 2])
x <- values[, -(1:2)]

fastest <- function(work) min(replicate(as.integer(arguments[3]), {
  start <- Sys.time()
  work()
  as.numeric(Sys.time() - start, units = "secs")
}))
whole <- fastest(function() fit <<- coxph(y ~ x))
# The fitter alone, without the formula, the tests, the residuals and the concordance.
bare <- fastest(function() {
  coxph.fit(x, y, NULL, NULL, NULL, coxph.control(), NULL, "efron", NULL, resid = FALSE)
})
cat(sprintf('{"seconds": %g, "bare_seconds": %g, "log_likelihood": %.17g}\n', whole, bare, fit$loglik[2]))
