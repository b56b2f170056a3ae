"""Near its solution, any fit is a weighted least squares fit, with the curvatures as weights.

The curvature of row i is s / (t (1 - s)), where t is its step and s its smoothed 1 - prox'. The
row's own s is noisy, so it is mixed with what the size of its error would lead one to expect.
That takes many neighbours, and `groups` serves where a row has few.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.groups import group_curvatures, nearby_sizes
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


@dataclass(frozen=True)
class Linearisation:
    """The coefficients' error is that of least squares in `geometry`, with these residuals.

    `resid` is weighted already. `surprise` is each informative row's 1 - prox' over the model's,
    or None where only the model is used.
    """

    geometry: Geometry
    resid: Array
    curvature: Array
    surprise: Array | None = None


def linearise(geometry: Geometry, noise: Noise, spread: Callable[[], Spread]) -> Linearisation:
    """`spread` is not called under least squares."""
    seen, equation, resid = geometry.seen, noise.equation, np.zeros(geometry.size)
    if equation is None:
        resid[seen] = (np.sqrt(geometry.weights) * (1 - geometry.leverage) * noise.loo_resid)[seen]
        return Linearisation(geometry, resid, np.broadcast_to(1.0, geometry.size))
    curvature, surprise = np.full(geometry.size, 1 / noise.step), None
    if geometry.is_sparse(FEW_NEIGHBOURS):
        curvature[seen] *= group_curvatures(geometry, equation, spread())
        weighted = geometry.reweighted(curvature)
        # Scale them so that the scores follow y as fast as the step says. That changes no leverage,
        # so the geometry stays, and the residuals carry its share of the factor too.
        kept = (curvature * (1 - weighted.leverage)) @ geometry.leverage
        curvature /= (noise.step * kept / geometry.reach.sum()) ** 2
    else:
        reach = _reach(geometry, noise, equation, _model_sizes(geometry, spread()))
        weighted, surprise = _settle(geometry, noise.step, equation, reach, curvature)
    resid[seen] = np.sqrt(geometry.weights / curvature)[seen] * equation.psi
    return Linearisation(weighted, resid, curvature, surprise)


def _settle(
    geometry: Geometry, step: float, equation: Equation, reach: Array, curvature: Array
) -> tuple[Geometry, Array]:
    """Fill in the curvatures. Return the geometry that they give, and the rows' surprise.

    They imply a step for each row. Where that is far longer than was assumed, as in a group of wide
    errors, they are found again with it, and with a window to match.
    """
    seen, steps = geometry.seen, step * equation.odds + 1e-300
    wide, stretch = equation, np.broadcast_to(1.0, len(steps))  # of each row's step
    modelled = _secant_slopes(equation, reach, steps)
    usual = SLACK * np.maximum(equation.leverage / modelled, 1)
    for _ in range(_ROUNDS):
        slopes = _mixed_slopes(wide, step, stretch, modelled)
        curvature[seen], surprise = _curvatures(slopes, steps), slopes / modelled
        weighted = geometry.reweighted(curvature)
        implied = (weighted.odds / curvature)[seen] / steps
        if np.all(implied < SLACK * stretch):
            break
        stretch = np.clip(implied, stretch, 10 * stretch)
        nearby = nearby_sizes(geometry, equation) * _SECANT_REACH / reach
        widening = np.where(stretch > usual, np.maximum(nearby, stretch / usual), 1)
        wide = replace(equation, window=equation.window * widening)
        modelled = _secant_slopes(equation, reach * widening, steps)
    return weighted, surprise


def _reach(geometry: Geometry, noise: Noise, equation: Equation, sizes: Array) -> Array:
    """How far on each side of the minimum the slope of psi is taken, for errors of these sizes."""
    typical = median(np.abs(noise.loo_resid[geometry.seen]) / np.sqrt(1 + equation.odds) / sizes)
    return _SECANT_REACH * max(typical, equation.window.mean() / 2) * sizes


def _curvatures(slopes: Array, steps: Array) -> Array:
    return slopes / (steps * (1 - slopes))


def _secant_slopes(equation: Equation, reach: Array, steps: Array) -> Array:
    """1 - prox', if each row's curvature were the slope of psi over its reach."""
    return _slopes(equation.secants(reach), steps, equation.leverage)


def _mixed_slopes(equation: Equation, step: float, stretch: Array, modelled: Array) -> Array:
    """A row's own 1 - prox' counts for less as its leverage grows, and the model's for more."""
    leverage, steps = equation.leverage, step * equation.odds + 1e-300
    own = np.clip(equation.slopes(step * stretch, _OFFSETS, _STENCIL), 0, 1) / stretch
    mixed = np.minimum((1 - leverage) * own + np.maximum(leverage, 1e-6) * modelled, 1 - 1e-9)
    return _slopes(_curvatures(mixed, steps), steps, leverage)


def _model_sizes(geometry: Geometry, spread: Spread) -> Array:
    """The size of each leave-one-out residual, over what equal errors would give it."""
    return (spread.left_out_sizes / np.sqrt(1 + geometry.odds))[geometry.seen]


def _slopes(curvature: Array, steps: Array, leverage: Array) -> Array:
    """Each row's 1 - prox', once the curvatures are scaled to satisfy the first equation."""
    odds = curvature * steps
    odds *= (leverage / (1 - leverage)) @ (1 - leverage) / (odds @ (1 - leverage))
    for _ in range(4):  # Newton's method
        slopes = odds / (1 + odds)
        odds *= np.exp(np.clip((leverage - slopes).sum() / (slopes @ (1 - slopes)), -2, 2))
    return odds / (1 + odds) + 1e-300
