"""Errors of a fit that no sandwich sees. Each is a matrix whose columns are shifts of the
coefficients, of unknown sign; their squares are added to the covariance.
"""

import numpy as np
from scipy.linalg import lapack, lu, solve_triangular

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.ranks import median
from hdrobust.inference.regression import Regression
from hdrobust.losses import Loss

# Set by exponential errors, whose 0.9 quantile has an effect of 2.3 fitted as 1.95 at p/n = 0.1.
# Normal errors need half as much.
PULL = 1.6
# A fit that varies over more steps than this averages them out.
FEW_STEPS = 3
_SAMPLE = 4000  # of the fitted values, at which the step is measured


def shift(geometry: Geometry, by_row: Array | float) -> Array:
    """How the coefficients move if each response does by this much."""
    return geometry.factor @ ((np.sqrt(geometry.weights) * by_row) @ geometry.basis)[:, None]


def pull(kappa: float, lean: float) -> float:
    """The most that an asymmetric loss's slopes lose, over their distance from the median's."""
    return PULL * kappa / (1 - kappa) / np.sqrt(max(1 - lean**2, 0.01))


def uneven_quantile(regression: Regression, geometry: Geometry, resid: Array) -> Array:
    """The distance of a fit's slopes from the median's, as the sizes of the errors predict it.

    That is a location-scale model (Machado and Santos Silva, 2019). It takes its sizes from the
    median's residuals, which the fit's own error blurs least.
    """
    central = regression.median_resid[geometry.rows]
    sizes = np.minimum(np.abs(central), np.quantile(np.abs(central), 0.95))
    if not sizes.any():
        return shift(geometry, 0.0)
    return median(central - resid) * shift(geometry, sizes / sizes.mean() - 1)


def lattice(geometry: Geometry, y: Array, resid: Array) -> Array:
    """A quantile of a response in whole steps can be a step off, however many rows there are.

    That shows if the fit passes through spare rows, or varies by only a few steps. Half a step
    is allowed for the difference of two groups, so that its interval reaches a whole one.
    """
    values, fitted, none = np.unique(y), y - resid, np.empty((len(geometry.factor), 0))
    if not 1 < len(values) < geometry.size / 2:
        return none
    sample = np.sort(fitted)[:: 1 + len(y) // _SAMPLE]
    above = np.clip(values.searchsorted(sample), 1, len(values) - 1)
    step = median(values[above] - values[above - 1])
    spare = np.count_nonzero(np.abs(resid) < 1e-9 * step) > geometry.rank
    if spare or fitted.std() < FEW_STEPS * step:
        return geometry.factor * np.sqrt(geometry.size) * step / 4
    return none


def flat_stretches(geometry: Geometry, loss: Loss, resid: Array, psi: Array, scale: float) -> Array:
    """Where the minimum is flat, the interval must reach across it."""
    none, nudge = np.empty((len(geometry.factor), 0)), 1e-6 * scale
    if geometry.effects:
        return none
    slack = 1e-3 * np.minimum(nudge, 1e-6 * np.abs(psi).max())
    curved = (loss.psi(resid + nudge) > psi + slack) & (loss.psi(resid - nudge) < psi - slack)
    if geometry.leverage @ ~curved < 1 - 1e-6:
        return none
    directions = _null_space(geometry.gram(curved))
    if not directions.size:
        return none
    # One direction for each of the rows that can move most freely, which holds the others still.
    moves, count = geometry.basis @ directions, directions.shape[1]
    pivots = lu(moves, p_indices=True, check_finite=False)[0].argsort()[:count]
    directions = np.linalg.solve(moves[pivots].T, directions.T).T
    directions /= np.linalg.norm(directions, axis=0)
    moves = geometry.basis @ directions
    rows, which = np.nonzero(np.abs(moves) > 1e-7)
    moves = moves[rows, which] / np.sqrt(geometry.weights[rows])

    def is_flat(lengths: Array) -> np.ndarray:
        change = loss.rho(resid[rows] - lengths[which] * moves) - loss.rho(resid[rows])
        change *= geometry.weights[rows]
        return np.bincount(which, change) <= 1e-7 * np.bincount(which, np.abs(change))

    # Bisection on a logarithmic scale, from two standard errors, which any interval covers.
    low, high = np.full(directions.shape[1], 2 * scale), np.full(directions.shape[1], 1e9 * scale)
    for _ in range(12):
        middle = np.sqrt(low) * np.sqrt(high)
        flat = is_flat(middle) | is_flat(-middle)
        low, high = np.where(flat, middle, low), np.where(flat, high, middle)
    return geometry.factor @ directions * np.sqrt(np.maximum((low / 2) ** 2 - scale**2, 0))


def _null_space(gram: Array) -> Array:
    """Of some rows of an orthonormal basis, by Cholesky's method with pivots."""
    q = len(gram)
    triangle, order, rank, _ = lapack.dpstrf(gram, tol=1e-13)
    null = np.zeros((q, q - rank))
    null[order[rank:] - 1] = np.eye(q - rank)
    if 0 < rank < q:
        null[order[:rank] - 1] = -solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
    return null
