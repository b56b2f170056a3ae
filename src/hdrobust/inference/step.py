"""The theory's first equation, solved on the data: Σ (1 - prox'(z_i)) = the number of columns.

Row i's leave-one-out residual is z_i = R_i + t_i psi_i, with t_i = step · H_i / (1 - H_i), and the
prox has step t_i. Its derivative is smoothed, since under L1 the sharp sum holds for every step.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.ranks import ranked
from hdrobust.inference.regression import Regression
from hdrobust.losses import Loss
from hdrobust.solvers import Solution, row_blocks

# Central differences over ±b and ±2b, combined so that their b² errors cancel.
_OFFSETS = np.array([[-2.0], [-1.0], [1.0], [2.0]])
_STENCIL = np.array([1.0, -8.0, 8.0, -1.0]) / 12
# The two parts of the bandwidth b, and the size of a nudge. Smaller ones make L1's standard errors
# noisy: at small p/n, at large p/n and in small groups. Larger ones bias them.
WINDOW, BLUR, NUDGE = 0.9, 0.35, 0.6
# At large p/n, much of the step's noise follows the fit's actual error, and so does no harm.
# Counting it all, L1 covers 0.98 at p/n = 0.75, and not 0.96.
HARMLESS = 2.0
# A loss for bounded errors bends at their edges, which a window as wide as L1's would blur away.
OUTER_WINDOW = 0.1
_THINNED = 2000
# With this many spare rows, a nudge in one direction finds L1's step to about 3% and saves a fit.
ONE_NUDGE = 50_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Equation:
    """It has a term for each informative row."""

    loss: Loss
    resid: Array
    psi: Array
    leverage: Array
    window: Array  # about the residuals nearest to the fit, at the size of each row's error
    blur: float  # the fit's own Gaussian error smooths z, so b may grow with it

    @classmethod
    def pose(
        cls, loss: Loss, resid: Array, psi: Array, leverage: Array, sizes: Array | float
    ) -> "Equation":
        """`sizes` are those of the rows' errors, up to a constant."""
        n, q, odds = len(resid), leverage.sum(), leverage / (1 - leverage)
        distances = np.abs(resid - loss.minimiser) / sizes
        free = max(n - max(round(q), int(np.count_nonzero(distances == 0))), 1)
        below = min(max(float(np.count_nonzero(psi < 0)), 0.5), n - 0.5) / n
        balance = 4 * below * (1 - below)
        rank = n - free + int(min(WINDOW * free**-0.2 * balance**0.8, 0.7) * free)
        window = ranked(distances, rank)
        if not loss.corners:
            curvature = loss.psi_deriv(resid)
            if curvature[distances <= window].mean() < curvature.mean() / 2:
                window *= OUTER_WINDOW
        windows = np.broadcast_to(window * sizes, n)
        return cls(loss, resid, psi, leverage, windows, BLUR * np.sqrt(odds @ psi**2 / q))

    @property
    def odds(self) -> Array:
        return self.leverage / (1 - self.leverage)

    def secants(self, reach: Array) -> Array:
        """Twice the slope of psi over this reach on each side of the minimum, but never zero."""
        centre, psi = self.loss.minimiser, self.loss.psi
        secants = (psi(centre + reach) - psi(centre - reach)) / reach
        return np.maximum(secants, 1e-12 * secants.max()) + 1e-300

    def slopes(self, step: Array | float, offsets: Array, stencil: Array) -> Array:
        """1 - prox'(z), by differences at these multiples of the bandwidth."""
        steps = step * self.odds
        width = np.sqrt(self.window**2 + step * self.blur**2 * steps)
        slopes = self.resid + steps * self.psi
        for rows in row_blocks(len(slopes), len(offsets)):
            points = slopes[rows] + width[rows] * offsets
            slopes[rows] = stencil @ (points - self.loss.prox(points, steps[rows])) / width[rows]
        return slopes

    def solve(self, geometry: Geometry) -> tuple[float, float]:
        """The step and the variance of its logarithm, or NaN if the equation has no root."""
        if not self.window[0] * self.blur > 0:
            return np.nan, np.nan
        few, copies = self._thinned(geometry)
        n, q = copies.sum(), copies @ few.leverage

        def terms(log_step: float) -> Array:
            return few.slopes(math.exp(log_step), _OFFSETS, _STENCIL)

        window = few.window.mean()
        rise = np.ptp(self.loss.psi(self.loss.minimiser + np.array([-2.0, 2.0]) * window))
        if not rise > 0:  # the loss is flat around its minimum
            rise = 2 * np.abs(self.psi).max()
        at = math.log(4 * window / rise)
        smooth, low, high, slope = terms(at), -np.inf, np.inf, q * (1 - q / n)
        for _ in range(60):  # the secant method, kept inside a bracket
            excess = float(copies @ smooth - q)
            if abs(excess) < 1e-9 * q:
                break
            low, high = (at, high) if excess < 0 else (low, at)
            move = -excess / max(slope, abs(excess))  # never more than 1
            move = move if low < at + move < high else (low + high) / 2 - at
            at, smooth = at + move, terms(at + move)
            slope = (copies @ smooth - q - excess) / move if move else 0.0
        else:
            return np.nan, np.nan
        slope = copies @ (terms(at + 0.1) - terms(at - 0.1)) / 0.2
        if not slope > 0.01 * q * (1 - q / n):
            return np.nan, np.nan
        # The fit pins down the sharp sum, so only what the sharp terms do not explain is noise.
        sharp = few.slopes(math.exp(at), 1e-3 * _OFFSETS, 1e3 * _STENCIL)
        known = np.array([np.ones(len(sharp)), few.leverage, sharp, sharp * few.leverage])
        weighted = known * copies
        left = smooth - np.linalg.lstsq(weighted @ known.T, weighted @ smooth, 1e-12)[0] @ known
        return math.exp(at), float(copies @ left**2 / slope**2 / (1 + HARMLESS * q / n))

    def _thinned(self, geometry: Geometry) -> tuple["Equation", Array]:
        """Rows that stand for tall data, and for how many each.

        They are spread along the residuals, in proportion to leverage.
        """
        if len(self.resid) <= 2 * _THINNED:
            return self, np.ones(len(self.resid))
        seen, standard = geometry.informative, np.zeros(geometry.size)
        standard[seen] = self.resid / self.window
        order = geometry.order(standard)
        order = (np.cumsum(seen) - 1)[order[seen[order]]]
        chance = np.minimum(self.leverage[order] * (_THINNED / self.leverage.sum()), 1.0)
        taken = np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0.0) > 0
        columns = (self.resid, self.psi, self.leverage, self.window)
        resid, psi, leverage, window = (each[order[taken]] for each in columns)
        return Equation(self.loss, resid, psi, leverage, window, self.blur), 1 / chance[taken]


def probe(
    regression: Regression, geometry: Geometry, solution: Solution, equation: Equation
) -> tuple[float, float]:
    """The step and the variance of its logarithm, from how the scores answer a nudge of y.

    It costs a fit or two, but also holds in designs of small groups. The nudge is not random. It
    goes to the rows by the size of their residuals, so that their order does not matter.
    """
    nudge = _nudge(geometry, solution.resid[geometry.rows]) * equation.window.mean()

    def scores(sign: int) -> Array:
        y = solution.resid.copy()
        y[geometry.rows] += sign * nudge
        return replace(regression, y=y).solve(equation.loss).psi[geometry.rows]

    if geometry.size - geometry.rank >= ONE_NUDGE:
        change = scores(1) - solution.psi[geometry.rows]
    else:
        change = (scores(1) - scores(-1)) / 2
    under_l2, answers = geometry.leverage * nudge**2, geometry.leverage * nudge * change
    if not answers.sum() > 1e-6 * np.abs(geometry.leverage * nudge).sum() * equation.psi.std():
        return np.nan, np.nan
    uncertainty = np.sum((answers / answers.sum() - under_l2 / under_l2.sum()) ** 2)
    return float(under_l2.sum() / answers.sum()), float(uncertainty)


def _nudge(geometry: Geometry, resid: Array) -> Array:
    """In units of the window. It is normal in any run of the residuals' ranks."""
    n, nudge = geometry.size, np.empty(geometry.size)
    nudge[geometry.order(np.abs(resid))] = ndtri((np.arange(1, n + 1) * _GOLDEN_RATIO) % 1)
    return geometry.unexplained(nudge) * NUDGE * np.sqrt(1 - geometry.rank / n)
