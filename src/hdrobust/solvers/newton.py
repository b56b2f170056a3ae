"""The two parts of a Newton step: the linear system and the search along its solution."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.solvers.linalg import Cholesky, Gram, weighted_gram

Inverse = Callable[[Array], Array]


def invert_hessian(
    A: np.ndarray, curvature: Array, diagonal: Array | None, gram: Gram | None = None
) -> Inverse:
    """A solver for A' diag(curvature) A + diag(diagonal), in A's precision."""
    if diagonal is not None and is_wide(*A.shape):
        return _invert_wide(np.sqrt(curvature)[:, None] * A, diagonal)
    unit = float(curvature.max()) or 1.0  # Dividing by it keeps float32 in range.
    if gram is not None and 2 * np.count_nonzero(curvature < unit) < len(A):
        hessian = gram.products - weighted_gram(A, 1 - curvature / unit)
    else:
        hessian = weighted_gram(A, curvature / unit)
    if diagonal is not None:
        np.einsum("ii->i", hessian)[:] += np.minimum(diagonal / unit, np.finfo(A.dtype).max / 1e6)
    factor = _factor(hessian)
    return factor.solve if unit == 1 else lambda vector: factor.solve(vector) / unit


def is_wide(n: int, q: int) -> bool:
    return q > 2 * n


def _invert_wide(B: Array, diagonal: Array) -> Inverse:
    """Solve B'B + diag(diagonal) in n² p time, by Woodbury's identity.

    The identity is unstable for columns that the diagonal barely holds, such as the intercept, so
    the n loosest stay in a Schur complement.
    """
    n = len(B)
    order = np.argsort(diagonal / (np.einsum("ij,ij->j", B, B) + 1e-200))
    split = max(n, np.count_nonzero(diagonal == 0))
    loose, held = order[:split], order[split:]
    root = np.sqrt(diagonal[held])
    C = B[:, held] / root
    kernel = _factor(C @ C.T + np.eye(n)).lower
    F = solve_triangular(kernel, B[:, loose], lower=True)
    schur = _factor(F.T @ F + np.diag(diagonal[loose]))

    def solve(vector: Array) -> Array:
        result, scaled = np.empty_like(vector), vector[held] / root
        through = solve_triangular(kernel, C @ scaled, lower=True)
        result[loose] = schur.solve(vector[loose] - through @ F)
        fitted = solve_triangular(kernel, through + F @ result[loose], lower=True, trans="T")
        result[held] = (scaled - fitted @ C) / root
        return result

    return solve


def _factor(matrix: np.ndarray) -> Cholesky:
    """The Cholesky factor, after raising the diagonal by as little as makes it exist."""
    diagonal = np.einsum("ii->i", matrix)
    diagonal[diagonal <= 0] = diagonal.max() or 1.0
    boost = 10 * np.finfo(matrix.dtype).eps
    while boost < 1e3:
        factor = Cholesky(matrix.copy())
        if factor.ok:
            return factor
        diagonal *= 1 + boost
        boost *= 100
    raise ConvergenceError("the Hessian has no Cholesky factor: is the loss convex and finite?")


def line_search(
    slope: Callable[[float], float], initial: float, tolerance: float, step: float = 1.0
) -> float:
    """A step at which a convex function's slope is within `tolerance * |initial|` of zero.

    `initial` is the slope at zero, which is negative. The last call of `slope` is at the step that
    is returned. Slopes keep their digits near a minimum, where values of the function do not.
    """
    low, low_slope, high, high_slope = 0.0, initial, math.inf, math.inf
    width, growth, shrinkage = math.inf, 100.0, 0.1
    for _ in range(100):
        value = slope(step)
        if abs(value) <= -tolerance * initial:
            return step
        if value < 0:
            guess = (
                step + (step - low) * value / (low_slope - value) if value > low_slope else 1e300
            )
            low, low_slope = step, value
        else:
            high, high_slope = step, value if value > 0 else math.inf
        if high == math.inf:
            step, growth = min(guess, growth * step), min(10 * growth, 1e10)
            continue
        if high - low <= 1e-3 * tolerance * low:
            return step
        share = low_slope / (low_slope - high_slope)
        if high - low > width / 2 or share < 1e-3:
            step = math.sqrt(low) * math.sqrt(high) if low else shrinkage * high
            shrinkage = max(shrinkage / 3, 1e-10)
        else:
            step = low + share * (high - low)
        width = high - low
    slope(low)
    return low
