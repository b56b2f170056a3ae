# Times quantreg's fitting routines. Usage: Rscript quantreg.R FILE N P LEVEL METHOD...
# FILE holds the design by columns and then y, as doubles. Prints a line for each method that
# succeeds: its name, its median time in seconds and its coefficients.
suppressMessages(library(quantreg))
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
level <- as.numeric(arguments[4])
table <- matrix(readBin(arguments[1], "double", n * (p + 1)), n)
x <- table[, 1:p]
y <- table[, p + 1]
routines <- list(fn = rq.fit.fnb, br = rq.fit.br, pfn = rq.fit.pfn, pfnb = rq.fit.pfnb)
set.seed(1)

for (method in arguments[-(1:4)]) try({
  times <- c()
  while (length(times) < 2 || (sum(times[-1]) < 0.25 && length(times) <= 200)) {
    began <- Sys.time()
    fit <- suppressWarnings(routines[[method]](x, y, tau = level))
    times <- c(times, as.numeric(Sys.time()) - as.numeric(began))
  }
  cat(method, sprintf("%.17g", c(median(times[-1]), fit$coefficients)), "\n")
  flush(stdout())
})
