"""A rough solution by ADMM, at two float32 matrix-vector products a step.

Only the solver's speed depends on its quality.
"""

from typing import NamedTuple

import numpy as np

from hdrobust.arrays import Array
from hdrobust.solvers.quantile.compiled import compiled
from hdrobust.solvers.quantile.conditioning import Single, Sketch, solve_gram

RELAXATION = 1.7
TUNE = dict(steps=None, c=1.0, relax=1.7)
MAX_RESTARTS = 4


class Guess(NamedTuple):
    """An approximate dual solution, and for each row a distance from being fitted exactly.

    The distance is the size of the residual or, where that is zero, minus the dual's room to move.
    """

    dual: Array
    distance: Array


def guess_solution(
    A: Array, sketch: Sketch, resid: Array, dual: Array, lower: Array, upper: Array
) -> Guess:
    n, p = A.shape
    rows, columns = sketch.scales
    steps = TUNE["steps"] or 40
    dual, bounds = dual * rows, (lower * rows, upper * rows)
    distance = np.empty(n)
    for _ in range(MAX_RESTARTS):
        scaled = resid / rows
        size = _typical_size(scaled)
        coef = np.zeros(p)
        scaled /= size
        shrinkage = _iterate(
            sketch.design,
            sketch.factor.T,
            scaled,
            dual,
            *bounds,
            coef,
            distance,
            steps,
            TUNE["c"],
            TUNE["relax"],
        )
        # Residuals that end far below where they began are lost in float32 rounding.
        if not shrinkage < 1e-3:
            break
        resid = resid - A @ (coef * size / columns)
    dual = np.where(distance < 0, dual / rows, np.where(dual > 0, upper, lower))
    return Guess(dual, distance)


def _typical_size(values: Array) -> float:
    """The median size of the nonzero values in a regular sample."""
    sizes = np.abs(values[:: 1 + len(values) // 1000])
    sizes.sort()
    middle = (sizes.searchsorted(0.0, "right") + len(sizes)) // 2
    return sizes[middle] if middle < len(sizes) else 1.0


@compiled
def _iterate(
    design: Single,
    factor: Single,
    resid: Array,
    dual: Array,
    lower: Array,
    upper: Array,
    coef: Array,
    distance: Array,
    steps: int,
    c: float,
    relax: float,
) -> float:
    """Update resid, dual, coef and distance in place; return the final size of the residuals.

    `sparse` is ADMM's second copy of the residuals, which the prox of the loss sets to zero on
    the rows that it takes to be fitted exactly. The prox's step follows the residuals' size.
    """
    n, p = design.shape
    sparse = np.empty(n)
    pull = np.empty(n, np.float32)
    dual_size = 0.0
    for i in range(n):
        dual_size += np.sqrt(-lower[i]) * np.sqrt(upper[i]) / n
    size = 1.0
    step = c * size / dual_size
    for i in range(n):
        resid[i] = min(max(resid[i], -1e8), 1e8)
        point = resid[i] + step * dual[i]
        held = min(max(point, step * lower[i]), step * upper[i])
        sparse[i], dual[i] = point - held, held / step
    for _ in range(steps):
        for i in range(n):
            pull[i] = resid[i] - sparse[i] + step * dual[i]
        move = np.dot(pull, design)
        solve_gram(factor, move)
        fitted = np.dot(design, move)
        for j in range(p):
            coef[j] += move[j]
        total, inverse = 0.0, 1 / step
        for i in range(n):
            resid[i] -= fitted[i]
            point = sparse[i] + step * dual[i] + relax * (resid[i] - sparse[i])
            low, high = step * lower[i], step * upper[i]
            held = min(max(point, low), high)
            sparse[i], dual[i] = point - held, held * inverse
            distance[i] = max(low - point, point - high)
            total += min(abs(resid[i]), 2 * size)
        size = max(total / np.sqrt(n * max(n - p, 1)), 1e-6)
        step = c * size / dual_size
    return size
