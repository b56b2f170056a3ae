"""The noise of an unpenalised fit, from its residuals, its scores and the leverages.

Row i's leave-one-out residual is z_i = R_i + t_i psi_i, with t_i = step · H_i / (1 - H_i). The one
unknown, `step`, solves the theory's first equation, Σ (1 - prox'(z_i)) = the number of columns.
"""

from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.inference.geometry import Geometry
from hdrobust.losses import L2, Loss
from hdrobust.solvers import Solution

WINDOW = 1.0
# Central differences over ±b and ±2b, combined so that their b² errors cancel.
_OFFSETS = np.array([[-2.0], [-1.0], [1.0], [2.0]])
_STENCIL = np.array([1.0, -8.0, 8.0, -1.0]) / 12


@dataclass(frozen=True)
class Noise:
    """Cov(params) = scale² (A'WA)⁻¹, and `scale` is known to `df` degrees of freedom."""

    scale: float
    df: float
    loo_resid: Array


def estimate(geometry: Geometry, loss: Loss, solution: Solution, rounding: float) -> Noise:
    """`rounding` is the size below which a residual counts as zero."""
    n, q = geometry.basis.shape
    resid, psi = solution.resid[geometry.rows], solution.psi[geometry.rows]
    seen = geometry.informative
    if n == q:
        return Noise(np.nan, np.nan, np.full(n, np.nan))
    if np.count_nonzero(np.abs(resid) > rounding) <= 0:
        return Noise(0.0, n - q, np.where(seen, 0.0, np.nan))
    odds = geometry.odds
    if isinstance(loss, L2):
        step, df = 1.0, float(n - q)
        variance = geometry.weights @ resid**2 / df
    else:
        leverage = geometry.leverage[seen]
        step, uncertainty = _solve_step(loss, resid[seen], psi[seen], leverage, rounding)
        variance = (geometry.weights * odds)[seen] @ (step * psi[seen]) ** 2 / leverage.sum()
        df = 1 / (1 / (n - q) + 2 * uncertainty)
    return Noise(float(np.sqrt(variance)), df, np.where(seen, resid + step * odds * psi, np.nan))


def _solve_step(
    loss: Loss, resid: Array, psi: Array, leverage: Array, rounding: float
) -> tuple[float, float]:
    """The step, and the variance of its logarithm."""
    odds, q = leverage / (1 - leverage), leverage.sum()
    width = _bandwidth(resid, psi, round(q), rounding)

    def shrinkage(step: float, width: float) -> Array:
        """Each row's 1 - prox'(z), smoothed over the width."""
        z = resid + step * odds * psi + width * _OFFSETS
        return _STENCIL @ (z - loss.prox(z, step * odds)) / width

    def excess(log_step: float) -> float:
        return float(shrinkage(np.exp(log_step), width).sum() / q - 1)

    at = np.log(width / np.ptp(loss.psi(np.array([-width, width]) / 2)))
    low, high, value, slope = -np.inf, np.inf, excess(at), 1 - q / len(resid)
    for _ in range(100):
        if abs(value) < 1e-10:
            break
        low, high = (at, high) if value < 0 else (low, at)
        move = np.clip(-value / slope, -2, 2) if slope > 0 else -2 * np.sign(value)
        new = at + move if low < at + move < high else (low + high) / 2
        new_value = excess(new)
        at, value, slope = new, new_value, (new_value - value) / (new - at)
    else:
        raise ConvergenceError("the standard errors could not be estimated from these residuals")
    step = float(np.exp(at))
    slope = q * (excess(at + 0.1) - excess(at - 0.1)) / 0.2
    smooth, sharp = shrinkage(step, width), shrinkage(step, 1e-4 * width)
    known = np.column_stack([np.ones(len(resid)), leverage, sharp, sharp * leverage])
    left = smooth - known @ np.linalg.lstsq(known, smooth)[0]
    return step, float(left @ left / slope**2)


def _bandwidth(resid: Array, psi: Array, q: int, rounding: float) -> float:
    sizes = np.abs(resid)
    skipped = min(max(q, np.count_nonzero(sizes <= rounding)), len(resid) - 1)
    free = len(resid) - skipped
    below = np.mean(psi < 0)
    share = min(WINDOW * free**-0.2 * (4 * below * (1 - below)) ** 0.8, 0.7)
    rank = skipped + int(share * free)
    return float(np.partition(sizes, rank)[rank])
