# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The best loss depends on p/n
#
# If maximum likelihood is not the best loss in high dimensions, what is? For a known log-concave
# error density, Bean, Bickel, El Karoui and Yu (2013) found the answer. Blur the errors with the
# fit's own Gaussian noise, and take the score of the blurred density. The more predictors there
# are, the more blur, so each $\kappa = p/n$ has a loss of its own.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import hdrobust as hd

rng = np.random.default_rng(2)
errors = stats.laplace()

# %% [markdown]
# ## What it looks like
#
# Multiplying a loss by a constant changes no estimate, so we scale each to be 1 at $x = 2$. For
# double exponential errors, the loss starts near $|x|$, and its corner rounds off as $\kappa$
# grows. The derivative $\psi$, on the right, is the pull of a residual on the fit.

# %%
x = np.linspace(-4, 4, 401)
losses = {f"optimal, κ = {k}": hd.optimal_loss(errors, k) for k in (0.02, 0.2, 0.5, 0.9)}

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for name, loss in (losses | {"L1": hd.L1(), "L2": hd.L2()}).items():
    style = {"L1": "k:", "L2": "k--"}.get(name, "-")
    left.plot(x, loss.rho(x) / loss.rho(2.0), style, label=name)
    right.plot(x, loss.psi(x) / loss.rho(2.0), style)
left.set(xlabel="residual", ylabel="ρ")
right.set(xlabel="residual", ylabel="ψ")
left.legend()
plt.show()

# %% [markdown]
# ## What it gains
#
# No convex loss can go below the line at 1. Huber's loss, with its threshold tuned to each
# $\kappa$, comes remarkably close.

# %%
kappas = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
least = np.array([hd.optimal_loss(errors, kappa).r2 for kappa in kappas])
risks = {
    "L1": hd.risk(hd.L1(), errors, kappas, intercept=True).r2,
    "L2": hd.risk(hd.L2(), errors, kappas, intercept=True).r2,
    "best Huber": [hd.best_huber(errors, kappa, intercept=True).r2 for kappa in kappas],
}

figure, axes = plt.subplots(figsize=(7, 4))
axes.axhline(1, color="0.7")
for name, risk in risks.items():
    axes.plot(kappas, risk / least, "o-", label=name)
axes.set(xlabel="κ = p/n", ylabel="risk / optimal risk")
axes.legend()
plt.show()

# %% [markdown]
# ## Does it work on data?
#
# The optimal loss is a loss like any other, so `hd.fit` takes it. All three losses get the same
# data sets, which makes their differences far more precise than their separate means.

# %%
n, p, replicates = 300, 90, 60
rivals = {"optimal": hd.optimal_loss(errors, p / n), "L1": hd.L1(), "L2": hd.L2()}
beta = rng.standard_normal(p)

squared_errors = {name: [] for name in rivals}
for _ in range(replicates):
    X = rng.standard_normal((n, p))
    y = X @ beta + errors.rvs(n, random_state=rng)
    for name, loss in rivals.items():
        squared_errors[name].append(np.sum((hd.fit(X, y, loss).params[1:] - beta) ** 2))

for name, loss in rivals.items():
    found = squared_errors[name]
    excess = np.subtract(found, squared_errors["optimal"])
    print(
        f"{name:8} limit {hd.risk(loss, errors, p / n, intercept=True).r2:.3f}   "
        f"simulated {np.mean(found):.3f} ± {stats.sem(found):.3f}   "
        f"over the optimal loss {excess.mean():.3f} ± {stats.sem(excess):.3f}"
    )

# %% [markdown]
# ## More predictors than rows
#
# Given the squared length of the true coefficients, `hd.optimal_loss` also picks a ridge penalty,
# and then $\kappa$ may exceed 1. Use the two together: `hd.fit(X, y, best, penalty=best.penalty)`.

# %%
for kappa in (0.5, 1, 2, 4):
    best = hd.optimal_loss(errors, kappa, signal_norm2=4)
    print(f"κ = {kappa:3}: risk {best.r2:.3f} with the ridge penalty {best.penalty.alpha:.3f}")

# %% [markdown]
# ## Things to try
#
# - Set `errors = stats.norm()`. Every curve in the first plot falls on one parabola.
# - Set `errors = stats.gumbel_r()`, which is skewed, or `stats.logistic()`.
# - Set `errors = stats.t(3)`, and read why there is no answer.
# - Fit with the optimal loss for the wrong $\kappa$. How much does the mistake cost?
