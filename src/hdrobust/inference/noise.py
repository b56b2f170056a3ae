"""The noise of an unpenalised fit, from its residuals, its scores and the leverages."""

from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.regression import Regression
from hdrobust.inference.step import Equation, probe
from hdrobust.losses import L2, Loss
from hdrobust.solvers import Solution

NO_FREEDOM = "there are only as many rows as coefficients"
TIED = "the fit passes through too many rows, as with a tied response; try Huber's loss or L2"
UNINFORMED = "the rows that decide it are all fitted exactly"
PAIRED = "the rows come in pairs, and this loss fits one of each; try Huber's or L2"
UNMEASURED = "too few residuals lie near the fit; try a smoother loss"
# The equation averages over the rows that decide a row's fit, and needs about this many.
FEW_NEIGHBOURS = 20
_PAIRS = 1.5


@dataclass(frozen=True)
class Noise:
    """If the errors share one law, the covariance of the coefficients is about scale² (A'WA)⁻¹.

    `scale` is known to `df` degrees of freedom. It is 0 if every row is fitted exactly, and NaN
    where `obstacle` says why the residuals cannot measure it. Least squares has no `equation`.
    """

    scale: float
    df: float
    loo_resid: Array
    step: float = 1.0
    equation: Equation | None = None
    obstacle: str = ""


def asymmetry(loss: Loss, size: float) -> float:
    """That of a loss at residuals of this size: 0 for none, and |2τ - 1| for a quantile."""
    below, above = loss.psi(loss.minimiser + np.array([-size, size]))
    return float(abs(above + below) / (above - below)) if above > below else 0.0


def estimate(
    regression: Regression,
    geometry: Geometry,
    loss: Loss,
    solution: Solution,
    sizes: Array | None = None,
) -> Noise:
    """`sizes`, if known, are those of the rows' errors, up to a constant."""
    n, q = geometry.size, geometry.rank
    resid, psi = solution.resid[geometry.rows], solution.psi[geometry.rows]
    seen, odds, w = geometry.seen, geometry.odds, geometry.weights

    def known(values: Array) -> Array:
        return np.where(geometry.informative, values, np.nan)

    if n == q:
        return Noise(np.nan, np.nan, known(resid), obstacle=NO_FREEDOM)
    rounding, centre = regression.rounding(solution), loss.minimiser
    zero = np.abs(resid - centre) <= rounding
    # A loss that is found numerically leaves an error of its own, which the design explains.
    zero |= bool(centre) and np.abs(geometry.unexplained(resid - centre)).max() <= rounding
    if np.any(resid[zero] != centre):
        resid = np.where(zero, centre, resid)
    if zero.all():
        return Noise(0.0, n - q, known(resid))

    def withheld(obstacle: str) -> Noise:
        return Noise(np.nan, np.nan, known(resid), obstacle=obstacle)

    if loss.corners and np.count_nonzero(zero) - q > max((n - q) / 4, 1, min(q, n - q - 2)):
        return withheld(TIED)
    leverage = geometry.leverage[seen]
    pooled = np.sqrt((w * odds)[seen] @ psi[seen] ** 2 / max(leverage.sum(), 1e-300))
    if not (pooled > 0 and leverage.sum() > 1e-9):
        return withheld(UNINFORMED)
    if isinstance(loss, L2):
        return Noise(float(pooled), n - q, known(resid * (1 + odds)))

    if loss.corners and geometry.is_sparse(_PAIRS):
        return withheld(PAIRED)
    equation = Equation.pose(
        loss, resid[seen], psi[seen], leverage, 1.0 if sizes is None else sizes[seen]
    )
    balance = 1 - asymmetry(loss, 2 * equation.window.mean()) ** 2
    step = uncertainty = np.nan
    if not geometry.is_sparse(FEW_NEIGHBOURS / max(balance, 1e-9)):
        step, uncertainty = equation.solve(geometry)
    if np.isnan(step):
        step, uncertainty = probe(regression, geometry, solution, equation)
    if np.isnan(step):
        return withheld(UNMEASURED)
    # The first term is Satterthwaite's for `pooled`, and 1 / (n - q) if the leverages are equal.
    unevenness = leverage @ leverage / (leverage.sum() * geometry.reach.sum())
    df = max(1 / (unevenness + 2 * uncertainty), 1.0)
    return Noise(float(step * pooled), df, known(resid + step * odds * psi), step, equation)
