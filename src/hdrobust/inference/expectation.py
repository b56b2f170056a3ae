"""What the model of the spread leads one to expect of each row's residual in a linearised fit."""

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.linearisation import Linearisation
from hdrobust.inference.noise import Noise
from hdrobust.inference.ranks import median, renumbered
from hdrobust.inference.spread import Spread
from hdrobust.inference.step import Equation

_GAUSSIAN_NOISE = 2.0  # the variance of a squared normal
_QUANTILES = 60


def expected_squares(fit: Linearisation, noise: Noise, spread: Spread) -> tuple[Array, float]:
    """Each residual's mean square, and the relative variance of what a row adds to a variance."""
    design, equation = spread.geometry, noise.equation
    seen = design.seen
    if equation is None:
        shrink = design.weights * np.square((1 - design.leverage) * design.informative)
        return _matched(shrink * spread.left_out_sizes**2, fit.resid**2), _GAUSSIAN_NOISE
    squares, expected = _squared_scores(equation, noise, spread), np.zeros(design.size)
    expected[seen] = (design.weights / fit.curvature)[seen] * squares
    if fit.surprise is None:  # as under least squares, or half that if only a group's size varies
        return expected, _GAUSSIAN_NOISE / (2 if equation.loss.corners else 1)
    shares = design.reach[seen] / design.reach.sum()
    return expected, _row_noise(equation.psi**2 / squares, fit.surprise, shares)


def _squared_scores(equation: Equation, noise: Noise, spread: Spread) -> Array:
    """E psi² for each row, if its error came from the pooled errors at its own size.

    No convex loss can resist a row of high leverage, so such a row passes on its whole error.
    """
    seen, steps = spread.geometry.seen, noise.step * equation.odds + 1e-300
    errors = spread.errors(noise.loo_resid)
    ranks = ((np.arange(_QUANTILES) + 0.5) * len(errors.standard) / _QUANTILES).astype(int)
    sample = np.sort(errors.standard)[ranks]
    # It is a smooth function of the size and the step, so a few rows of each kind stand for all.
    own, sizes = spread.sizes[seen], spread.left_out_sizes[seen]
    steps = np.maximum(steps, 1e-8 * noise.step)
    first, second = (np.round(8 * np.log(each)).astype(int) for each in (own, steps / noise.step))
    kind = renumbered((first - first.min()) * (np.ptp(second) + 1) + second - second.min())
    count = np.bincount(kind)
    own, sizes, steps = (np.bincount(kind, each) / count for each in (own, sizes, steps))
    points = errors.centre * own + sizes * sample[:, None]
    squares = np.mean(((points - equation.loss.prox(points, steps)) / steps) ** 2, axis=0)
    return _matched(squares[kind] + 1e-9 * np.mean(equation.psi**2), equation.psi**2)


def _matched(expected: Array, observed: Array) -> Array:
    """Scale the expected squares, so that the observed ones are as large on average."""
    weights = 1 / (expected + median(expected[expected > 0]))
    return expected * (weights @ observed) / (weights @ expected)


def _row_noise(squares: Array, slopes: Array, shares: Array) -> float:
    """The variance of squares - 2 slopes, for relative values of psi² and of the curvature.

    Heavy tails make the squares noisy without harm to a t statistic, so theirs is capped.
    """
    squares, slopes = squares - shares @ squares, slopes - shares @ slopes
    squares *= np.sqrt(_GAUSSIAN_NOISE / max(float(shares @ squares**2), _GAUSSIAN_NOISE))
    return float(shares @ (squares - 2 * slopes) ** 2)
