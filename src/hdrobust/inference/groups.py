"""The curvature of the loss at each row, where a few neighbours decide each row's fit.

A slope draws on many groups, so their curvatures may be noisy but must be unbiased. Shrinking them
towards a typical group's would overstate what the noisy groups know: a treatment given to those
would be covered 72% of the time.
"""

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.step import Equation

# Under normal errors, L1's mean curvature is its secant over ±√(π/2) sd, or π/2 mean sizes.
_REACH = np.pi / 2
# In windows. Without it, a group of tied responses would have an infinite curvature.
LEAST_REACH = 0.3
_OWN_REACH = 0.3  # of the group's
# The model errs by about this share under heavy tails, or if the sizes differ within groups.
MODEL_ERROR = 0.15
_LEAST_MODELLED = 0.1  # which keeps every curvature positive


def group_curvatures(geometry: Geometry, equation: Equation) -> Array:
    """Up to a constant, for each informative row.

    The size of a group's residuals gives a model of them. A row's own is noisier but unbiased, so
    it counts for more the less that any coefficient rests on the row.
    """
    loss, free = equation.loss, np.sqrt(1 - equation.leverage)
    reach = _REACH * nearby_sizes(geometry, equation) / free
    reach = np.hypot(reach, LEAST_REACH * equation.window * free)
    modelled = _relative(geometry, _secant(equation, loss.minimiser, reach))
    if loss.corners:  # The model then errs little, and exactly fitted rows would bias their own.
        return modelled

    own = _secant(equation, equation.resid, _OWN_REACH * reach)
    own += 1e-6 * own.mean() * modelled + 1e-300
    own = _relative(geometry, responses(geometry, reweighted(geometry, own), own))
    noise = np.average((own - modelled) ** 2 / modelled, weights=geometry.reach[geometry.seen])
    trust = MODEL_ERROR**2 / (MODEL_ERROR**2 + noise * geometry.column_leverage[geometry.seen])
    return modelled + np.minimum(trust, 1 - _LEAST_MODELLED) * (own - modelled)


def nearby_sizes(geometry: Geometry, equation: Equation) -> Array:
    """The mean size of the residuals that decide each row's fit."""
    distances = np.zeros(geometry.size)
    distances[geometry.seen] = np.abs(equation.resid - equation.loss.minimiser)
    return geometry.fit_variances(distances)[geometry.seen] / (equation.leverage + 1e-300)


def reweighted(geometry: Geometry, curvatures: Array) -> Geometry:
    factors = np.full(geometry.size, curvatures.mean())
    factors[geometry.seen] = curvatures
    return geometry.reweighted(factors)


def responses(geometry: Geometry, weighted: Geometry, curvatures: Array) -> Array:
    """How fast each row's score follows its response, over how fast it would under L2."""
    seen = geometry.seen
    free = np.maximum(1 - weighted.leverage[seen], 1e-12)
    return curvatures * free / (1 - geometry.leverage[seen])


def _secant(equation: Equation, centre: Array | float, reach: Array) -> Array:
    slopes = (equation.loss.psi(centre + reach) - equation.loss.psi(centre - reach)) / reach
    return np.maximum(slopes, 1e-12 * slopes.max()) + 1e-300


def _relative(geometry: Geometry, values: Array) -> Array:
    return values / np.average(values, weights=geometry.reach[geometry.seen])
