"""The best convex loss for the errors, learnt from the leave-one-out residuals.

Those residuals are a sample of z = error + the fit's own Gaussian noise. By the theory, the best
loss has psi(z - d(z)) ∝ d(z), where d is the increasing score of least variance for z, scaled to a
mean slope of p/n. A better loss leaves less noise in z, so the two steps are repeated.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import DependentColumnsError
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.learning_score import TIES_PER_RAMP, Score, best_score
from hdrobust.inference.noise import estimate
from hdrobust.inference.regression import Regression
from hdrobust.inference.selection import Selection
from hdrobust.inference.symmetry import tied_share
from hdrobust.losses import L2, Loss
from hdrobust.losses.learnt import LearntLoss
from hdrobust.solvers import Solution

_FEWEST_FREE_ROWS = 10
_STEEPEST = 0.9  # d's slope must stay below 1, where the loss would have a corner
_PROGRESS, _MAX_ROUNDS = 0.9, 12  # go on while a round leaves less than this share of the risk
_RECOVERED = 5e-7  # of the squared interdecile range; an atom would shrink the risk without end
_FENCE = 2.0  # a row is far this many interdecile ranges beyond a decile: at 6.4 if z is normal
_HEAVY_SCORE = 2.0  # in standard deviations of the score
_LEVEL_SHIFT = 0.25  # in interdecile ranges
# The rows that taught the loss overstate its slope, by about _OPTIMISM n^(-1/5) standard errors.
# Unwidened, the intervals cover 0.90 to 0.92 under exponential errors at n = 100.
_OPTIMISM = 2.2
_MOST_BLUNTED = 0.25  # at small p/n; a larger gap between the sharp and smoothed steps is noise


def learn(regression: Regression) -> Selection:
    """Fit the learnt loss, or least squares if the data leave nothing to learn from."""
    least_squares = regression.solve(L2())  # which refuses a design that cannot be fitted
    fit = whole = _Round(regression, measure(regression), L2(), least_squares)
    for _ in range(_MAX_ROUNDS if whole.can_teach else 0):
        z = fit.pooled_residuals(whole.rows)
        far = _far_sides(z)
        near = z[far == 0]
        score = best_score(near, whole.tied_share)
        gross = whole.rows[_is_gross(z, far, score)]
        if fit.loss == L2() and fit.risk > near.var() / 2 and len(gross):
            # What the outliers have done to the fit is most of z, which has nothing to teach yet.
            before, fit = fit, _refit(whole, fit, L2(), gross)
            if fit.is_exact:
                break
            if len(fit.rows) < len(before.rows):
                continue
        moves = fit.kappa * score.centred(near, _STEEPEST / fit.kappa)
        loss = LearntLoss(tuple(score.knots - moves), tuple(moves * (1 - fit.kappa) / fit.kappa))
        before, fit = fit, _refit(whole, fit, loss, gross)
        if fit.is_exact or not _RECOVERED * fit.width**2 < fit.risk < _PROGRESS * before.risk:
            break
    if not isinstance(fit.loss, LearntLoss):
        return Selection(fit.regression, L2(), fit.solution, geometry=fit.geometry, learnt=True)
    return _conclude(fit, fit.loss, score)


def _conclude(fit: "_Round", loss: LearntLoss, score: Score) -> Selection:
    # The errors' location is a matter of definition. The loss is moved to make it their mean.
    shift = fit.level if fit.regression.intercept else 0.0
    loss = replace(loss, knots=tuple(knot - shift for knot in loss.knots))
    solution = _raised(fit.solution, shift)
    noise = estimate(fit.regression, fit.geometry, loss, solution)
    widening = 1 + _OPTIMISM * len(fit.rows) ** -0.2 * score.slope_error / np.sqrt(1 - fit.kappa)
    if noise.equation:  # Its smoothing blunts a bounded law's edges, which shortens the step.
        widening *= np.clip(fit.step / noise.step, 1.0, 1 + _MOST_BLUNTED * (1 - fit.kappa) ** 2)
    return Selection(
        fit.regression,
        loss,
        solution,
        geometry=fit.geometry,
        noise=noise,
        widening=float(widening),
        learnt=True,
        level_sd=fit.level_sd,
    )


def saving(regression: Regression, geometry: Geometry, least_squares: Solution) -> float:
    """The share of the risk of least squares that `learn` would save, without another fit.

    It is the first round's gain, so it errs low where later rounds gain more.
    """
    fit = _Round(regression, geometry, L2(), least_squares)
    if not fit.can_teach:
        return 0.0
    z = fit.pooled_residuals(fit.rows)
    score = best_score(z, fit.tied_share)
    return max(1 - score.variance * (1 + score.slope_error) ** 2 / float(z.var()), 0.0)


@dataclass(frozen=True)
class _Round:
    """One fit, with what the next round needs of it."""

    regression: Regression
    geometry: Geometry
    loss: Loss
    solution: Solution

    @cached_property
    def fitted_rows(self) -> np.ndarray:
        return np.arange(len(self.regression.y))[self.geometry.rows]

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are fitted, and whose residuals say something about the errors."""
        return self.fitted_rows[self.geometry.informative]

    @cached_property
    def odds(self) -> Array:
        return self.geometry.odds[self.geometry.informative]

    @cached_property
    def kappa(self) -> float:
        return float(self.geometry.leverage[self.geometry.informative].mean())

    @cached_property
    def tied_share(self) -> float:
        return tied_share(self.regression.y[self.geometry.rows])

    @cached_property
    def width(self) -> float:
        """The interdecile range of the residuals."""
        return float(np.ptp(_deciles(self.solution.resid[self.rows])))

    @property
    def is_exact(self) -> bool:
        return self.width <= 1e3 * self.regression.rounding(self.solution)

    @property
    def can_teach(self) -> bool:
        return (
            self.tied_share * TIES_PER_RAMP < 1
            and len(self.rows) > 0
            and len(self.rows) * (1 - self.kappa) >= _FEWEST_FREE_ROWS
            and self.kappa > 0
            and not self.is_exact
        )

    @property
    def level(self) -> float:
        rows = self.geometry.rows
        return float(np.average(self.solution.resid[rows], weights=self.geometry.weights))

    @property
    def level_sd(self) -> float:
        """The standard error of the errors' mean, beyond that of the level under a fixed loss."""
        z = self.pooled_residuals(self.rows)
        return float(np.sqrt(max(z.var() - self.risk / self.kappa, 0) / len(z)))

    @cached_property
    def step(self) -> float:
        """The root of Σ t psi' / (1 + t psi') = Σ leverage, with t = step · odds."""
        curvature = self.odds * self.loss.psi_deriv(self.solution.resid[self.rows])
        curvature = curvature[curvature > 0]
        wanted = min(self.kappa * len(self.rows), len(curvature) - 0.5)
        step, move = 0.0, np.inf
        while wanted > 0 and move > 1e-10 * step:  # The sum is concave, so Newton's steps rise.
            kept = 1 / (1 + step * curvature)
            move = float((wanted - np.sum(1 - kept)) / (curvature @ kept**2))
            step += move
        return step

    @cached_property
    def risk(self) -> float:
        """The theory's r² = E d² / kappa, for d = t psi."""
        squares = self.odds * (self.step * self.solution.psi[self.rows]) ** 2
        return float(squares.mean() / (1 - self.kappa))

    def pooled_residuals(self, rows: np.ndarray) -> Array:
        """Leave-one-out residuals, as if every row had the mean leverage.

        Under least squares they are the studentised residuals, up to one factor.
        """
        reach = np.sqrt((1 + self.odds) / (1 - self.kappa)) - 1
        z = self.solution.resid.copy()
        z[self.rows] += self.step * reach * self.solution.psi[self.rows]
        return z[rows]


def _deciles(z: Array) -> Array:
    tenth = len(z) // 10
    return np.sort(z)[[tenth, -1 - tenth]]


def _far_sides(z: Array) -> np.ndarray:
    """-1 for a row far below the others, 1 for one far above, and otherwise 0."""
    low, high = _deciles(z)
    reach = _FENCE * (high - low)
    return (z > high + reach).astype(int) - (z < low - reach)


def _is_gross(z: Array, far: np.ndarray, score: Score) -> np.ndarray:
    """The far rows that would spoil the slopes or the level. A long tail does neither.

    A convex loss gives a far row the largest score of its side, which is large at a sharp edge.
    """
    gross = np.zeros(len(z), dtype=bool)
    near = z[far == 0]
    for side in np.unique(far[far != 0]):
        outermost = score.centred(near)[-1 if side > 0 else 0]
        is_heavy = abs(outermost) > _HEAVY_SCORE * np.sqrt(score.variance)
        shift = np.sum(z[far == side] - near.mean()) / len(z)
        gross[far == side] = is_heavy or abs(shift) > _LEVEL_SHIFT * np.ptp(_deciles(z))
    return gross


def _refit(whole: _Round, last: _Round, loss: Loss, gross: np.ndarray) -> _Round:
    """Fit the loss without the gross rows, unless the others leave a coefficient undetermined."""
    regression, given = whole.regression, whole.regression.weights
    if len(gross) and len(whole.rows) * (1 - whole.kappa) - len(gross) >= _FEWEST_FREE_ROWS / 2:
        weights = np.ones(len(regression.y)) if given is None else given.copy()
        weights[gross] = 0.0
        fewer = replace(regression, weights=weights)
        try:
            solution = fewer.solve(loss, start=last.solution)
        except DependentColumnsError:
            pass
        else:
            same = np.array_equal(np.flatnonzero(weights), last.fitted_rows)
            return _Round(fewer, last.geometry if same else measure(fewer), loss, solution)
    return _Round(regression, whole.geometry, loss, regression.solve(loss, start=last.solution))


def _raised(solution: Solution, shift: float) -> Solution:
    """The solution for the loss moved left by `shift`, which the intercept takes up."""
    params = solution.params.copy()
    params[:1] += shift  # with absorbed effects there is no shift, and may be no slope
    return replace(solution, params=params, resid=solution.resid - shift)
