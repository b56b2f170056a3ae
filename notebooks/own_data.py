# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own data
#
# You have a wide table, a few wild responses, and a need for intervals that mean what they say.
# We make such a table, so that we can check the answers against the truth. To use yours, replace
# the cell that makes it with `table = pd.read_csv("yours.csv")`, and edit the formula.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import hdrobust as hd

rng = np.random.default_rng(4)

# %% [markdown]
# ## A table
#
# There are 300 patients at three sites, a dose, and 100 correlated markers that have no effect.
# The errors have heavy tails, and one response was typed with a slip of the finger.

# %%
n, markers = 300, 100
values = rng.standard_normal((n, markers)) + rng.standard_normal((n, 1))
table = pd.DataFrame(values).add_prefix("marker").assign(dose=rng.uniform(0, 4, n))
table["site"] = rng.choice(["east", "north", "west"], n)
table["y"] = 10 + 0.5 * table.dose + 1.5 * (table.site == "west") + rng.standard_t(3, n)
table.loc[17, "y"] += 40
table.iloc[:5, -6:]

# %% [markdown]
# ## The fit
#
# The dot stands for every other column. With no loss given, `hd.fit` tries several and keeps one
# by its estimated risk. `fit.summary()` prints everything, and `fit.table()` gives a DataFrame.

# %%
fit = hd.fit("y ~ .", table)

print(f"Chosen: {type(fit.loss).__name__}, with an estimated {fit.gain:.0%} less risk than L2.")
results = fit.table()
results.loc[results.p_value.nsmallest(6).index].round(3)

# %% [markdown]
# ## The intervals
#
# Textbook standard errors for a robust fit assume that $p/n$ is near zero. These do not. About one
# in twenty of the markers' 95% intervals should miss the truth, which is zero. Among 100 markers,
# that is anything from one to ten false discoveries.

# %%
slopes = results.drop(index="Intercept")
place, excludes_zero = np.arange(len(slopes)), (slopes.p_value < 0.05).to_numpy()

figure, axes = plt.subplots(figsize=(10, 4))
axes.axhline(0, color="0.7")
axes.vlines(place, slopes.lower, slopes.upper, np.where(excludes_zero, "C1", "C0"))
axes.plot(place, slopes.coef, "k.", markersize=3)
axes.set(xlabel="coefficient, in the order of the table", ylabel="estimate and 95% interval")
plt.show()

print("Intervals that exclude zero:", ", ".join(slopes.index[excludes_zero]))

# %% [markdown]
# ## Tests
#
# `t_test` takes a contrast, and `f_test` several at once. Names with brackets go in backticks.

# %%
difference = fit.t_test("`site[T.west]` - `site[T.north]` = 0")
lower, upper = difference.conf_int()[0]
print(f"west less north: {difference.effect[0]:.2f}, from {lower:.2f} to {upper:.2f}")

all_markers = fit.f_test([name for name in fit.names if name.startswith("marker")])
print(f"no marker has an effect: p = {all_markers.pvalue:.2f}")

# %% [markdown]
# ## Outliers
#
# A fit with this many coefficients bends towards every row, and so hides its own errors. The plots
# use leave-one-out residuals instead: how far each row lies from a fit that has not seen it.

# %%
print("Flagged rows:", fit.outliers.index[fit.outliers].tolist())
fit.plot_diagnostics()

# %% [markdown]
# ## Predictions
#
# A prediction interval has to cover the noise in a new response and the fit's own error. Let us
# fit four fifths of the rows, and count how many of the others their 90% intervals catch.

# %%
held_out = table.sample(frac=0.2, random_state=rng)
trained = hd.fit("y ~ .", table.drop(index=held_out.index))
limits = trained.predict_interval(held_out, alpha=0.1)

caught = held_out.y.between(limits.lower, limits.upper).sum()
low, high = stats.binom.interval(0.95, len(held_out), 0.9)
print(f"{caught} of {len(held_out)} caught; by chance alone, expect {low:.0f} to {high:.0f}")

# %% [markdown]
# ## Things to try
#
# - Pass `hd.L2()` as a third argument to `hd.fit`, and compare the widths of the intervals.
# - Raise `markers` to 220. What happens to the widths, and to the gain over least squares?
# - Give one patient a site of their own, and read `fit.notes`.
# - Multiply the errors by `table.dose`. The intervals assume errors that do not depend on the
#   columns: read `fit.heteroskedastic`, then try `weights=table.dose**-2`.
# - Save the table with `table.to_csv("trial.csv", index=False)`, and in a terminal run
#   `hdrobust fit trial.csv --response y`.
