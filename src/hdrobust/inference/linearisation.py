"""Near its solution, any fit is a weighted least squares fit, with the curvatures as weights.

The curvature of row i is s / (t (1 - s)), where t is its step and s its smoothed 1 - prox'. The
row's own s is noisy, so it is mixed with what the size of its error would lead one to expect.
"""

from dataclasses import dataclass, replace

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.noise import FEW_NEIGHBOURS, Noise
from hdrobust.inference.ranks import median
from hdrobust.inference.spread import Spread
from hdrobust.inference.step import Equation

# Differences with positive weights, so that no curvature is negative.
_OFFSETS = np.array([[-1.5], [-0.5], [0.5], [1.5]])
_STENCIL = np.array([-1.0, -1.0, 1.0, 1.0]) / 4
# Under normal errors, L1's mean curvature is its secant over ±√(π/2) sd, or 1.86 median sizes.
_SECANT_REACH = 1.86
# A row's step may be this many times longer than was assumed.
SLACK = 2.0
_ROUNDS = 20
# A small group's size is shrunk by this many rows of typical size. Under equal errors, L1's
# intervals in groups of three are then 1.5 times as wide as need be, and not 1.8.
TYPICAL_ROWS = 2.0
_GAUSSIAN_NOISE = 2.0  # the variance of a squared normal
_QUANTILES = 60


@dataclass(frozen=True)
class Linearisation:
    """The coefficients' error is that of least squares in `geometry`, with these residuals.

    `resid` is weighted already. `expected` is its mean square under the model of the spread, and
    `row_noise` the relative variance of what one row adds to a coefficient's variance.
    """

    geometry: Geometry
    resid: Array
    expected: Array
    curvature: Array
    row_noise: float = _GAUSSIAN_NOISE


def linearise(geometry: Geometry, noise: Noise, spread: Spread) -> Linearisation:
    seen, equation = geometry.informative, noise.equation
    if equation is None:
        shrink = np.sqrt(geometry.weights) * (1 - geometry.leverage) * seen
        resid, expected = shrink * np.nan_to_num(noise.loo_resid), shrink * spread.left_out_sizes
        return Linearisation(geometry, resid, _matched(expected**2, resid**2), np.ones(len(seen)))

    in_groups = geometry.is_sparse(FEW_NEIGHBOURS)
    sizes = _group_sizes(geometry, equation) if in_groups else _model_sizes(geometry, spread)
    typical = median(np.abs(noise.loo_resid[seen]) / np.sqrt(1 + equation.odds) / sizes)
    reach = _SECANT_REACH * max(typical, equation.window.mean() / 2) * sizes
    steps, curvature = noise.step * equation.odds + 1e-300, np.full(len(seen), 1 / noise.step)
    stretch, widening = np.ones((2, len(steps)))  # of each row's step, and of its window
    usual = SLACK * np.maximum(equation.leverage / _secant_slopes(equation, reach, steps), 1)
    # The curvatures imply a step for each row. Where that is far longer than was assumed, as in a
    # group of wide errors, they are found again with it, and with a window to match.
    for _ in range(_ROUNDS):
        slopes = modelled = _secant_slopes(equation, reach * widening, steps)
        if not in_groups:
            wide = replace(equation, window=equation.window * widening)
            slopes = _mixed_slopes(wide, noise.step, stretch, modelled)
        curvature[seen] = slopes / (steps * (1 - slopes))
        weighted = geometry.reweighted(curvature)
        implied = (weighted.odds / curvature)[seen] / steps
        if in_groups or np.all(implied < SLACK * stretch):
            break
        stretch = np.clip(implied, stretch, 10 * stretch)
        nearby = _nearby_sizes(geometry, equation) * _SECANT_REACH / reach
        widening = np.where(stretch > usual, np.maximum(nearby, stretch / usual), 1)

    squares = _expected_squares(equation, noise, spread, steps)
    if in_groups:  # as under least squares, or half that where only the group's size varies
        row_noise = _GAUSSIAN_NOISE / (2 if equation.loss.corners else 1)
    else:
        shares = geometry.reach[seen] / geometry.reach.sum()
        row_noise = _row_noise(equation.psi**2 / squares, slopes / modelled, shares)
    resid, expected = np.zeros((2, len(seen)))
    factors = (geometry.weights / curvature)[seen]
    resid[seen], expected[seen] = np.sqrt(factors) * equation.psi, factors * squares
    return Linearisation(weighted, resid, expected, curvature, row_noise)


def _secant_slopes(equation: Equation, reach: Array, steps: Array) -> Array:
    """1 - prox', if each row's curvature were the slope of psi over its reach."""
    centre, psi = equation.loss.minimiser, equation.loss.psi
    secants = (psi(centre + reach) - psi(centre - reach)) / reach
    secants = np.maximum(secants, 1e-12 * secants.max()) + 1e-300
    return _slopes(secants, steps, equation.leverage)


def _mixed_slopes(equation: Equation, step: float, stretch: Array, modelled: Array) -> Array:
    """A row's own 1 - prox' counts for less as its leverage grows, and the model's for more."""
    leverage, steps = equation.leverage, step * equation.odds + 1e-300
    own = np.clip(equation.slopes(step * stretch, _OFFSETS, _STENCIL), 0, 1) / stretch
    mixed = np.minimum((1 - leverage) * own + np.maximum(leverage, 1e-6) * modelled, 1 - 1e-9)
    return _slopes(mixed / (steps * (1 - mixed)), steps, leverage)


def _model_sizes(geometry: Geometry, spread: Spread) -> Array:
    """The size of each leave-one-out residual, over what equal errors would give it."""
    return (spread.left_out_sizes / np.sqrt(1 + geometry.odds))[geometry.informative]


def _nearby_sizes(geometry: Geometry, equation: Equation) -> Array:
    """The mean size of the residuals that decide each row's fit."""
    seen, distances = geometry.informative, np.zeros(geometry.size)
    distances[seen] = np.abs(equation.resid - equation.loss.minimiser)
    return geometry.fit_variances(distances)[seen] / (equation.leverage + 1e-300)


def _group_sizes(geometry: Geometry, equation: Equation) -> Array:
    """The same over the typical one, and shrunk towards it."""
    sizes = _nearby_sizes(geometry, equation)
    sizes /= max(median(sizes), sizes.mean() / 100)
    prior = TYPICAL_ROWS * equation.odds
    return (sizes + prior) / (1 + prior) + 1e-300


def _slopes(curvature: Array, steps: Array, leverage: Array) -> Array:
    """Each row's 1 - prox', once the curvatures are scaled to satisfy the first equation."""
    odds = curvature * steps
    odds *= (leverage / (1 - leverage)) @ (1 - leverage) / (odds @ (1 - leverage))
    for _ in range(4):  # Newton's method
        slopes = odds / (1 + odds)
        odds *= np.exp(np.clip((leverage - slopes).sum() / (slopes @ (1 - slopes)), -2, 2))
    return odds / (1 + odds) + 1e-300


def _expected_squares(equation: Equation, noise: Noise, spread: Spread, steps: Array) -> Array:
    """E psi² for each row, if its error came from the pooled errors at its own size.

    No convex loss can resist a row of high leverage, so such a row passes on its whole error.
    """
    seen = spread.geometry.informative
    errors = spread.errors(noise.loo_resid)
    ranks = ((np.arange(_QUANTILES) + 0.5) * len(errors.standard) / _QUANTILES).astype(int)
    sample = np.sort(errors.standard)[ranks]
    # It is a smooth function of the size and the step, so a few rows of each kind stand for all.
    own, sizes = spread.sizes[seen], spread.left_out_sizes[seen]
    kinds = np.round(8 * np.log(own)) * 1e4 + np.round(8 * np.log(steps / noise.step))
    _, kind, count = np.unique(kinds, return_inverse=True, return_counts=True)
    own, sizes, steps = (np.bincount(kind, each) / count for each in (own, sizes, steps))
    points = errors.centre * own + sizes * sample[:, None]
    steps = np.maximum(steps, 1e-8 * noise.step)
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
