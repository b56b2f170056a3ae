"""The default fit, which estimates effects on the mean.

Gross outliers are set aside. If the other errors are symmetric and the response is not heavily
tied, the most precise symmetric loss is taken. Otherwise it is least squares.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.noise import Noise, estimate
from hdrobust.inference.outliers import reweighted, screen
from hdrobust.inference.regression import Regression
from hdrobust.inference.scores import FEWEST_FREE_ROWS, Scores, free_rows
from hdrobust.inference.selection import Selection
from hdrobust.inference.symmetry import symmetry_pvalue
from hdrobust.inference.ties import tied_share
from hdrobust.losses import L2, Huber, Loss
from hdrobust.solvers import Solution

# The rival losses, by the share of the spare rows that lie inside Huber's threshold. The last is as
# precise as L1, and its fit does not depend on the rows' order where L1 has a flat minimum.
_SHARES, _MILD = (0.85, 0.6, 0.35, 0.18, 0.07), 2
# A loss can win by a lucky estimate, so its scale is raised by about this many standard errors.
HANDICAP = 0.4
_TIED_SHARE = 0.25
_SHARE_PER_TIE = 4  # with less, a tie at the centre would pass for a sharp peak
_MAX_FITS, _REFIT = 3, 0.8  # fit again if the leave-one-out residuals shrink to this share
# False alarms of skew may add this share to the risk: the more a loss gains, the rarer they are.
_ALARM_COST, _MAX_LEVEL = 0.005, 0.05


class Reason(Enum):
    """What decided the loss."""

    SYMMETRIC = "the errors are symmetric"
    SKEWED = "the errors are skewed"
    TIED = "the response is heavily tied"
    UNMEASURED = "the fit leaves too little to compare losses by"


@dataclass(frozen=True, kw_only=True)
class Choice(Selection):
    """`scores` and `least_squares` are those of all the rows, before any was set aside."""

    reason: Reason
    scores: Scores
    least_squares: Solution


@dataclass(frozen=True)
class _Candidate:
    loss: Loss
    solution: Solution
    noise: Noise
    widening: float = 1.0

    @property
    def scale(self) -> float:
        return self.noise.scale * self.widening


def choose(whole: Regression) -> Choice:
    """Set gross outliers aside, and fit the most precise loss that estimates the mean."""
    regression, solution = whole, whole.solve(L2())
    least_squares, geometry = solution, measure(whole)
    scores, on_plane = screen(whole, geometry)
    if scores.gross.any():
        regression = reweighted(whole, geometry, 1.0 - scores.gross[geometry.rows])
        solution, geometry = regression.solve(L2()), measure(regression)
    noise = estimate(regression, geometry, L2(), solution)
    tried = [_Candidate(L2(), solution, noise)]

    if free_rows(geometry) < FEWEST_FREE_ROWS or not noise.scale > 0:
        reason = Reason.UNMEASURED
    elif (tied := max(tied_share(regression.y[geometry.rows]), on_plane)) >= _TIED_SHARE:
        reason = Reason.TIED
    else:
        judged = geometry.informative & ~np.isnan(scores.values[geometry.rows])
        rivals = _symmetric_rivals(regression, geometry, tried[0], judged, tied)
        reason = Reason.SKEWED if rivals is None else Reason.SYMMETRIC
        tried += rivals or []
    best = min(tried, key=lambda each: each.scale)
    return Choice(
        regression,
        best.loss,
        best.solution,
        geometry=geometry,
        noise=best.noise,
        widening=best.widening,
        scales={each.loss: each.scale for each in tried},
        reason=reason,
        scores=scores,
        least_squares=least_squares,
    )


def _symmetric_rivals(
    regression: Regression, geometry: Geometry, last: _Candidate, judged: np.ndarray, tied: float
) -> list[_Candidate] | None:
    """Fit the loss of least forecast risk, again if that sharpens the forecast. None if skewed."""
    kappa = float(geometry.leverage[geometry.informative].mean())
    shares = [share for share in _SHARES if share >= _SHARE_PER_TIE * tied]
    rivals: list[_Candidate] = []
    least_squares, before = last.scale, np.inf
    for fits in range(_MAX_FITS + 1):
        sizes = np.sort(np.abs(last.noise.loo_resid[geometry.informative]))
        loss, scale, widening = _forecast(sizes, kappa, shares)
        excess = (least_squares / min(scale, last.scale)) ** 2 - 1
        level = _ALARM_COST / max(excess, _ALARM_COST / _MAX_LEVEL)
        if judged.any() and symmetry_pvalue(last.noise.loo_resid[judged]) < level:
            return None
        size, tried = sizes[len(sizes) // 2], [L2(), *(each.loss for each in rivals)]
        del sizes
        if loss in tried or size > _REFIT * before or fits == _MAX_FITS:
            break
        solution = regression.solve(loss, start=last.solution)
        rival = _Candidate(loss, solution, estimate(regression, geometry, loss, solution), widening)
        if rival.scale > 0:
            rivals.append(rival)
        if 0 < rival.scale < last.scale:
            last, before = rival, size
        else:  # The fit does not bear out the forecast, which is surer for a mild loss.
            shares = shares[:_MILD]
    return rivals


def _forecast(sizes: Array, kappa: float, shares: list[float]) -> tuple[Loss, float, float]:
    """The best loss for leave-one-out residuals z of these ordered sizes, its scale and handicap.

    By the theory, if a share P of z lies within ±K, then Huber's loss at K (1 - κ / P) has a risk
    of κ E min(z², K²) / P².
    """
    n, squares = len(sizes), np.cumsum(sizes**2)
    best: tuple[Loss, float, float] = L2(), np.sqrt(squares[-1] / n * (1 - kappa)), 1.0
    for share in shares:
        count = round((kappa + (1 - kappa) * share) * (n + 1))
        if not (kappa * (n + 1) + 0.51 < count <= n and sizes[count - 1] > 1e-9 * sizes[n // 2]):
            break
        bound, inside = float(sizes[count - 1]), count / (n + 1)
        clipped = (squares[count - 1] + (n - count) * bound**2) / n
        widening = 1 + HANDICAP * (1 - share) / np.sqrt(share * n * (1 - kappa))
        scale = widening * np.sqrt(clipped * (1 - kappa)) / inside
        if scale < best[1]:
            best = Huber(bound * (1 - kappa / inside)), scale, widening
    return best
