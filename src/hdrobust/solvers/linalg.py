"""Gram matrices and their factors, in either precision."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError

Inverse = Callable[[Array], Array]  # solves a linear system for a right side

EPS = float(np.finfo(float).eps)
_BLOCK_ENTRIES, _BLOCK_ROWS = 1 << 16, 4096
_ROUTINES = {
    "f": (lapack.spotrf, blas.strsv),
    "d": (lapack.dpotrf, blas.dtrsv),
}


# These cost a third of NumPy's versions on short vectors.
dot: Callable[[Array, Array], float] = blas.ddot
add_multiple: Callable[..., Array] = blas.daxpy  # add_multiple(x, y, a=a) is y += a x


def norm(vector: Array) -> float:
    """The Euclidean norm, safe from overflow and underflow."""
    square = dot(vector, vector)
    return math.sqrt(square) if 1e-280 < square < 1e280 else blas.dnrm2(vector)


def typical_size(values: Array) -> float:
    """About the median size of the values that are not zero, or zero if all are."""
    sample = values[:: len(values) // 256 | 1]
    sizes = np.abs(sample[sample != 0])
    if not len(sizes):
        sizes = np.abs(values[values != 0])
    sizes.sort()
    return float(sizes[(len(sizes) - 1) // 2]) if len(sizes) else 0.0


def at_unit_scale(linear: Callable[[Array], Array], vector: Array) -> Array:
    """Apply a linear map that works in float32, whose range is narrow, to a vector of any size."""
    if 1e-36 < dot(vector, vector) < 1e36:
        return linear(vector)
    size = norm(vector) or 1.0
    return size * linear(vector / size)


def row_blocks(n: int, p: int) -> Iterator[slice]:
    """Slices of rows, so that tall data is never copied whole."""
    size = max(min(_BLOCK_ENTRIES // max(p, 1), _BLOCK_ROWS), 4 * p)
    return (slice(first, first + size) for first in range(0, n, size))


def weighted_gram(matrix: np.ndarray, weights: Array) -> np.ndarray:
    """A' diag(weights) A in A's precision, from the rows of non-zero weight alone."""
    rows = weights.nonzero()[0]
    total: Any = None
    for block in row_blocks(len(rows) or 1, matrix.shape[1]):
        chosen = matrix[rows[block]]
        chosen *= np.sqrt(weights[rows[block]]).astype(matrix.dtype)[:, None]
        total = chosen.T @ chosen if total is None else total + chosen.T @ chosen
    return total


class Cholesky:
    """The factor of a symmetric matrix, which it overwrites. `ok` says if it was definite."""

    def __init__(self, matrix: np.ndarray) -> None:
        factorise = _ROUTINES[matrix.dtype.char][0]
        self.diagonal = matrix.diagonal().astype(float)
        self.lower, failed = factorise(matrix.T, lower=1, clean=0, overwrite_a=1)
        self.ok = not failed

    def solve(self, vector: Array) -> Array:
        return at_unit_scale(self._solve, vector)

    def _solve(self, vector: Array) -> Array:
        substitute = _ROUTINES[self.lower.dtype.char][1]
        half = substitute(self.lower, vector, lower=1)
        return substitute(self.lower, half, lower=1, trans=1, overwrite_x=1).astype(float)

    def least_eigenvalue(self) -> float:
        """An estimate by inverse iteration, for the matrix scaled to a unit diagonal."""
        if not self.ok:
            return 0.0
        root = np.sqrt(self.diagonal)
        first = root * self._solve(root * _probe(len(root)))
        second = root * self._solve(root * first)
        growth = math.sqrt(dot(second, second) / (dot(first, first) or math.nan))
        return 1 / growth if 0 < growth < math.inf else 0.0


@lru_cache(16)
def _probe(size: int) -> Array:
    return np.sin(np.arange(1.0, size + 1) ** 2)


def definite_factor(matrix: np.ndarray) -> Cholesky:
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


def proves_rank(least_eigenvalue: float, rows: int) -> bool:
    """Whether a float32 Gram matrix is further from singular than its rounding could take it."""
    return least_eigenvalue > 3e-4 * max(1.0, rows / 200_000)


def triangle_of(A: Array, noise: float = 0.0) -> tuple[Array, bool]:
    """R in A = QR, and whether A'A was so far from singular that its factor could serve."""
    factor = Cholesky(A.T @ A)
    if factor.least_eigenvalue() > max(1e-10, 100 * noise**2):
        return np.triu(factor.lower.T), True
    triangle: Any = np.empty((0, A.shape[1]))
    for rows in row_blocks(*A.shape):
        triangle = np.linalg.qr(np.vstack([triangle, A[rows]]), mode="r")
    return triangle, False


def decorrelate(A: Array, triangle: Array) -> Array:
    """A R⁻¹, in A's place. Solving row by row keeps the small rows accurate."""
    return blas.dtrsm(1.0, triangle, A.T, trans_a=1, overwrite_b=1).T


class Gram(NamedTuple):
    """A'A in float32, and its factor."""

    products: np.ndarray
    factor: Cholesky
