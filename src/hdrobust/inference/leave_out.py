"""Approximate leave-one-out residuals of a penalised fit (Rad and Maleki; Bellec and Shen).

Row i's is z_i = R_i + t_i psi_i, with t_i = H_i / ((1 - H_i) c). H is the hat matrix of the
quadratic that stands in for the fit: on the slopes that are free to move, with the penalty's own
curvature, and with one curvature c for the loss. It solves Σ H_i = Σ (1 - prox'(z_i)).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import scipy  # It loads scipy.optimize on first use, which other fits need not wait for.

from hdrobust.arrays import Array
from hdrobust.inference.geometry import FULL_LEVERAGE
from hdrobust.inference.ranks import median
from hdrobust.inference.regression import Regression
from hdrobust.inference.spectrum import Spectrum, at_unit_curvature, decompose, stiffness_of
from hdrobust.losses import L2, Loss
from hdrobust.penalties import Penalty
from hdrobust.solvers import Solution, column_scales

_DECADES = 16
_MOST_AT_CORNER = 0.5  # once a lasso fits more of the rows exactly, the rest tell the step badly
_WINDOW = 4.0  # with a quarter of it, a tuned L1 fit has 1.3 times the least risk of its path


@dataclass(frozen=True)
class LeftOut:
    """The residuals of every row, NaN where they cannot be told, and the fit's `df`."""

    resid: Array
    df: float

    def filled(self, others: Array) -> "LeftOut":
        """With `others` in the place of the residuals that are NaN."""
        return replace(self, resid=np.where(np.isnan(self.resid), others, self.resid))

    def errors(self, weights: Array | None, new_weights: Array | None) -> tuple[Array, Array]:
        """A sample of prediction errors, and the factor that it takes for each new row.

        If the new rows have weights, the errors' size is fitted as a + b / √weight, with a, b ≥ 0.
        """
        known = ~np.isnan(self.resid) & (True if weights is None else weights > 0)
        sample = self.resid[known]
        if not len(sample):
            raise ValueError("too many rows are fitted exactly to calibrate by: raise alpha")
        if weights is None or new_weights is None or not sample.any():
            return sample, np.ones(1)
        terms = np.vander(weights[known] ** -0.5, 2, increasing=True)
        a, b = scipy.optimize.nnls(terms, np.abs(sample))[0]
        return sample / (a + b / np.sqrt(weights[known])), a + b / np.sqrt(new_weights)


def leave_out(
    regression: Regression,
    loss: Loss,
    penalty: Penalty,
    solution: Solution,
    spectrum: Spectrum | None = None,
) -> LeftOut:
    """They are exact for ridge with least squares. A row of zero weight keeps its residual."""
    if spectrum is None:
        spectrum = _spectrum(regression, loss, penalty, solution)
    rows = regression.used
    resid, psi = solution.resid[rows], solution.psi[rows]

    # The equation is nearly linear in the step, 1 / c, so that its root takes few trials.
    def steps(step: float) -> tuple[Array, Array]:
        leverage = spectrum.leverage(1 / step)
        return leverage, step * leverage / (1 - np.minimum(leverage, FULL_LEVERAGE))

    def excess(step: float) -> float:
        leverage, t = steps(step)
        return float((_shrinkage(loss, resid, psi, t) - leverage) @ is_informative)

    step, is_informative = 1.0, 1.0 * (spectrum.free < FULL_LEVERAGE)
    if not isinstance(loss, L2) and psi.any():
        y = regression.y[rows]
        step = positive_root(excess, median_size(y - median(y)) / median_size(psi))
    leverage, t = steps(step)
    left_out = solution.resid.copy()
    is_measured = not loss.corners or spectrum.free.mean() <= _MOST_AT_CORNER
    left_out[rows] = np.where(is_measured & (leverage < FULL_LEVERAGE), resid + t * psi, np.nan)
    return LeftOut(left_out, float(leverage.sum()))


def _spectrum(regression: Regression, loss: Loss, penalty: Penalty, solution: Solution) -> Spectrum:
    slopes = solution.params[int(regression.intercept) :]
    if penalty.standardise:
        scales = column_scales(regression.X, regression.weights, regression.intercept)
        regression, slopes = replace(regression, X=regression.X / scales), slopes * scales
    find = at_unit_curvature if isinstance(loss, L2) else decompose
    return find(regression, stiffness_of(regression, penalty, slopes, solution.psi))


def _shrinkage(loss: Loss, resid: Array, psi: Array, t: Array) -> Array:
    """1 - prox'(z). At a corner the sharp sum can hold for every step, so there it is smoothed."""
    if not loss.corners:
        return 1 - 1 / (1 + t * np.minimum(loss.psi_deriv(resid), 1e200))
    z = resid + t * psi
    width = _WINDOW * len(z) ** -0.2 * median_size(z - median(z))
    near, far = ((loss.prox(z + h, t) - loss.prox(z - h, t)) / (2 * h) for h in (width, 2 * width))
    return 1 - (4 * near - far) / 3  # Richardson's extrapolation to no width


def median_size(values: Array) -> float:
    """The median size of the values that are not zero, or 1 if all are."""
    return median(np.abs(values[values != 0])) if values.any() else 1.0


def positive_root(increasing: Callable[[float], float], start: float) -> float:
    """The root of an increasing function, or the farthest point tried if it has none in reach."""
    increasing = cache(increasing)  # Brent's method asks for the ends again.
    below = increasing(start) < 0
    factor = 10.0 if below else 0.1
    for _ in range(_DECADES):
        near, start = start, start * factor
        if (increasing(start) < 0) != below:
            return scipy.optimize.brentq(increasing, near, start, xtol=1e-11 * start)
    return start
