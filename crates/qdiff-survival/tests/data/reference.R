# Writes simulated.csv, and what R's survival finds in it and in colon, lung and rossi.
# Run it in this folder: QDIFF_DATA=... Rscript reference.R
#
# Each case is a line `case FILE TIME EVENT TERMS STRATA GROUPS WEIGHTS TIES RIDGE`, then a line per
# result. In TERMS, `rx@Obs` is categorical with that reference. Long curves are thinned.
library(survival)

set.seed(1)
n <- 90
simulated <- data.frame(age = round(rnorm(n, 60, 10)), dose = round(rexp(n), 2),
                        arm = sample(c("a", "b", "c"), n, TRUE), site = sample(1:3, n, TRUE))
death <- with(simulated, rexp(n, 0.1 * exp(0.03 * (age - 60) + 0.5 * (arm == "b"))))
end <- runif(n, 0, 30)
simulated$time <- floor(pmin(death, end))
simulated$status <- as.integer(death < end)
write.csv(simulated, "simulated.csv", row.names = FALSE, quote = FALSE)

put <- function(name, values) writeLines(paste(c(name, sprintf("%.12g", values)), collapse = " "))
thin <- function(values) values[unique(c(seq(1, length(values), by = length(values) %/% 6 + 1), length(values)))]

run <- function(path, time, event, terms, stratum, groups, weights, ties, ridge) {
  writeLines(paste("case", basename(path), time, event, terms, stratum, groups, weights, ties, ridge))
  data <- read.csv(path)
  row <- seq_len(nrow(data)) - 1
  data$w <- switch(weights, none = 1, whole = 1 + row %% 3, fractional = 0.5 + row %% 7 / 4)
  data$s <- if (stratum == "none") 1 else data[[stratum]]
  data$y <- Surv(data[[time]], data[[event]])
  data$g <- data[[groups]]
  factors <- strsplit(unique(strsplit(terms, "[,:]")[[1]]), "@")
  data <- data[complete.cases(data[c(sapply(factors, `[`, 1), "s")]), ]
  for (it in Filter(function(it) length(it) == 2, factors)) {
    data[[it[1]]] <- relevel(factor(data[[it[1]]]), it[2])
  }
  right <- gsub("@[^,:]*", "", terms)
  right <- if (ridge > 0) sprintf("ridge(%s, theta = %g)", right, ridge) else gsub(",", "+", right)
  formula <- as.formula(paste("y ~", right, if (stratum != "none") "+ strata(s)"))
  fit <- coxph(formula, data, weights = w, ties = ties, model = TRUE, eps = 1e-12, toler.chol = 1e-13)
  put("coef", coef(fit))
  put("se", sqrt(diag(vcov(fit))))
  put("log_likelihood", fit$loglik)
  put("concordance", fit$concordance[["concordance"]])
  if (ridge > 0) return(invisible())
  put("p_value", summary(fit)$coefficients[, "Pr(>|z|)"])
  put("interval", t(summary(fit)$conf.int[, 3:4]))
  put("tests", c(2 * diff(fit$loglik), fit$wald.test, fit$score))
  put("proportionality", t(cox.zph(fit)$table))
  put("predicted", thin(with(survfit(fit, newdata = data[1, ]), surv[n.event > 0])))

  for (band in c("log", "log-log")) {
    curves <- survfit(y ~ g, data, weights = w, conf.type = band)
    steps <- summary(curves, censored = TRUE)
    inner <- thin(which(steps$surv > 0 & steps$surv < 1))
    put(band, t(with(steps, cbind(time, n.risk, surv, std.err, lower, upper))[inner, ]))
    put(paste0(band, "_medians"), with(quantile(curves, 0.5), t(cbind(quantile, lower, upper))))
  }
  if (weights != "fractional") {
    test <- survdiff(y ~ g + strata(s), data[rep(seq_len(nrow(data)), data$w), ])
    put("log_rank", c(test$chisq, test$pvalue, rowSums(as.matrix(test$exp))))
  }
}

run_all <- function(path, time, event, terms, numeric, stratum, groups) {
  run(path, time, event, terms, "none", groups, "none", "efron", 0)
  run(path, time, event, terms, stratum, groups, "none", "breslow", 0)
  run(path, time, event, terms, stratum, groups, "whole", "efron", 0)
  run(path, time, event, terms, stratum, groups, "fractional", "efron", 0)
  run(path, time, event, terms, "none", groups, "fractional", "breslow", 0)
  run(path, time, event, numeric, stratum, groups, "none", "efron", 20)
}

sink("simulated.txt")
run_all("simulated.csv", "time", "status", "age,dose,arm@b,dose:arm@b", "age,dose", "site", "arm")
sink()

real <- function(name) file.path(Sys.getenv("QDIFF_DATA"), "survival", name)
sink("real.txt")
run_all(real("colon.csv"), "time", "status", "rx@Obs,sex,age,obstruct,nodes,differ@2,surg,rx@Obs:age",
        "sex,age,nodes", "etype", "rx")
run_all(real("lung.csv"), "time", "status", "age,sex,ph.ecog,meal.cal,wt.loss", "age,ph.ecog", "inst", "sex")
run_all(real("rossi.csv"), "week", "arrest", "fin@no,age,race@black,mar@married,prio,fin@no:prio",
        "age,prio,educ", "wexp", "fin")
sink()
