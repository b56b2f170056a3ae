# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # When maximum likelihood loses
#
# With double exponential errors, least absolute deviations (L1) is maximum likelihood, and the
# textbooks say that it is twice as efficient as least squares (L2). They assume few predictors.
# El Karoui, Bean, Bickel, Lim and Yu (2013) found that the ranking flips when the number of
# predictors $p$ is a fair share of the number of rows $n$. Let us watch it happen, then predict it.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize, stats

import hdrobust as hd

rng = np.random.default_rng(1)
errors = stats.laplace()
n, replicates = 200, 100

# %% [markdown]
# ## An experiment
#
# The true coefficients are zero, so the response is pure noise, and the squared length of the
# estimate is its squared error. That costs no generality: for a Gaussian design, the error
# $\|\Sigma^{1/2}(\hat\beta - \beta_0)\|$ has the same law for every $\beta_0$ and $\Sigma$.


# %%
def squared_errors(p):
    """The squared errors of L1 and L2 on one data set."""
    X, y = rng.standard_normal((n, p)), errors.rvs(n, random_state=rng)
    return [np.sum(hd.fit(X, y, loss, intercept=False).params ** 2) for loss in (hd.L1(), hd.L2())]


sizes = np.round(n * np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85])).astype(int)
ratios, margins = [], []
for p in sizes:
    l1, l2 = np.transpose([squared_errors(p) for _ in range(replicates)])
    ratios.append(l1.mean() / l2.mean())
    margins.append(2 * stats.sem(l1 - ratios[-1] * l2) / l2.mean())
    print(f"p = {p:3}: L1 {l1.mean():6.3f}, L2 {l2.mean():6.3f}")

# %% [markdown]
# ## Two equations predict it
#
# As $p/n \to \kappa$, the squared error tends to a number $r^2$. A fit predicts a row that it has
# not seen with the error $z = \epsilon + rZ$, where $Z$ is standard normal. Once it sees the row,
# it shrinks that error to the residual $\operatorname{prox}_c(z)$. The unknowns $r$ and $c$ solve
#
# $$ E\,\operatorname{prox}_c'(z) = 1 - \kappa, \qquad
#    E\,(z - \operatorname{prox}_c(z))^2 = \kappa r^2. $$
#
# For L1 the prox moves $z$ towards zero by at most $c$. So the first equation makes $c$ the
# $\kappa$ quantile of $|z|$, and the second says that $E \min(z^2, c^2) = \kappa r^2$. We can solve
# that to within a few percent, with a large sample in place of the expectations. `hd.risk` does it
# to eight digits, by quadrature, and for any convex loss.

# %%
kappa = 0.5
noise, normal = errors.rvs(200_000, random_state=rng), rng.standard_normal(200_000)


def imbalance(r):
    size = np.abs(noise + r * normal)
    c = np.quantile(size, kappa)
    return np.mean(np.minimum(size, c) ** 2) - kappa * r**2


print(f"by hand: r² = {optimize.brentq(imbalance, 1e-3, 1e3, xtol=1e-4) ** 2:.3f}")
print(f"hd.risk: r² = {hd.risk(hd.L1(), errors, kappa, intercept=False).r2:.3f}")

# %% [markdown]
# ## The crossover
#
# The curve has no free parameter. The bars are two Monte Carlo standard errors.

# %%
kappas = np.linspace(0.005, 0.95, 80)
l1, l2 = (hd.risk(loss, errors, kappas, intercept=False).r2 for loss in (hd.L1(), hd.L2()))
crossing = hd.crossover(hd.L1(), hd.L2(), errors, intercept=False)

figure, axes = plt.subplots(figsize=(7, 4))
axes.axhline(1, color="0.7")
axes.plot(kappas, l1 / l2, label="the limit")
axes.errorbar(sizes / n, ratios, margins, fmt="o", label=f"simulated, n = {n}")
if crossing is not None:
    axes.axvline(crossing, color="0.4", linestyle=":", label=f"crossover, κ = {crossing:.3f}")
axes.set(xlabel="κ = p/n", ylabel="risk of L1 / risk of L2")
axes.legend()
plt.show()

# %% [markdown]
# ## Why L1 loses
#
# L1 thrives on the sharp peak of the error density. But the fit does not see $\epsilon$. It sees
# $\epsilon + rZ$, blurred by its own mistakes in all the other directions. As $\kappa$ grows the
# blur wears the peak down, and what is left looks Gaussian: home ground for least squares.

# %%
figure, axes = plt.subplots(figsize=(7, 4))
x = np.linspace(-3, 3, 241)
for kappa in (0.01, 0.3, 0.8):
    limit = hd.risk(hd.L1(), errors, kappa, intercept=False)
    spread = np.sqrt(errors.var() + limit.r2)
    density = np.gradient(limit.prediction_error_cdf(spread * x), x)
    axes.plot(x, density, label=f"κ = {kappa}")
axes.plot(x, stats.norm.pdf(x), "k:", label="Gaussian")
axes.set(xlabel="ε + rZ, in standard deviations", ylabel="density")
axes.legend()
plt.show()

# %% [markdown]
# ## Things to try
#
# - Set `errors = stats.t(3)`. Do heavier tails move the crossover left or right?
# - Set `errors = hd.GaussianMixture([0.9, 0.1], [0, 0], [1, 10])`, for 10% of gross errors.
# - Set `n = 40`. How small can a sample be and still follow the limit?
# - Draw `X` from `rng.choice([-1, 1], (n, p))`. Then multiply each row by a random number, and see
#   the prediction fail until you pass that number's law to `hd.risk` as `radii`.
