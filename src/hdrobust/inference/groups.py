"""The curvature of the loss at each row, where a few neighbours decide each row's fit.

It is the slope of psi over the size of the group's residuals. A coefficient may draw on many
groups, so the sizes may be noisy but must be unbiased. Shrunk towards a typical group's, they would
overstate what noisy groups know: a treatment of those would be covered under 80% of the time.
"""

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.ranks import median
from hdrobust.inference.spread import Spread
from hdrobust.inference.step import Equation

# Under normal errors, L1's mean curvature is its secant over ±√(π/2) sd, or π/2 mean sizes.
_REACH = np.pi / 2
# In windows. Without it, a group of tied responses would have an infinite curvature.
LEAST_REACH = 0.3
# Past the leverage of a pair, a row's size is mostly its own residual, which the fit has swallowed.
# It then leans on this many typical rows for each unit of odds, or other rows' intervals widen.
TYPICAL_ROWS = 1.0


def group_curvatures(geometry: Geometry, equation: Equation, spread: Spread) -> Array:
    """Up to a constant, for each informative row."""
    sizes, free = _row_sizes(geometry, equation, spread), max(1 - median(equation.leverage), 0.5)
    prior = TYPICAL_ROWS * np.maximum(equation.odds - 1, 0)
    sizes = (sizes + prior * median(sizes)) / (1 + prior)
    # A residual is √free times as wide as its error. With only that correction, Huber's loss would
    # cover 0.91 in groups of three: a row also needs a neighbour where the loss curves.
    reach = np.hypot(_REACH * sizes, LEAST_REACH * equation.window * free) / free**1.5
    secants = equation.secants(reach)
    return secants / secants.mean()


def nearby_sizes(geometry: Geometry, equation: Equation) -> Array:
    """The mean size of the residuals that decide each row's fit."""
    return _nearby(geometry, np.abs(equation.resid - equation.loss.minimiser))


def _row_sizes(geometry: Geometry, equation: Equation, spread: Spread) -> Array:
    """The group's mean size, shared among its rows by the spread, as far as they bear that out.

    The spread alone cannot tell a difference within groups from one between them.
    """
    sizes = nearby_sizes(geometry, equation)
    if not spread.varies:
        return sizes
    logs = np.log(spread.sizes[geometry.seen] / spread.sizes.min())
    logs -= _nearby(geometry, logs)
    distances = np.abs(equation.resid - equation.loss.minimiser)
    excess = (distances - sizes) / (sizes + 1e-300)
    shares = np.exp(logs * np.clip(excess @ logs / (logs @ logs + 1e-300), 0, 1))
    return shares * _nearby(geometry, distances / shares)


def _nearby(geometry: Geometry, values: Array) -> Array:
    """The mean of values that are not negative, over the rows that decide each row's fit."""
    every = np.zeros(geometry.size)
    every[geometry.seen] = values
    return (geometry.fit_variances(every) / (geometry.leverage + 1e-300))[geometry.seen]
