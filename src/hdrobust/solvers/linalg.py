"""Gram matrices and their factors, in either precision."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from hdrobust.arrays import Array

EPS = float(np.finfo(float).eps)
_BLOCK_ENTRIES = 1 << 16
_ROUTINES = {
    "f": (lapack.spotrf, blas.strsv),
    "d": (lapack.dpotrf, blas.dtrsv),
}


def norm(vector: Array) -> float:
    """The Euclidean norm, safe from overflow and underflow."""
    return blas.dnrm2(vector)


def row_blocks(n: int, p: int) -> Iterator[slice]:
    """Slices of rows, so that tall data is never copied whole."""
    size = max(_BLOCK_ENTRIES // p, 4 * p)
    return (slice(first, first + size) for first in range(0, n, size))


def weighted_gram(matrix: np.ndarray, weights: Array) -> np.ndarray:
    """A' diag(weights) A in A's precision, from the rows of non-zero weight alone."""
    rows = weights.nonzero()[0]
    p = matrix.shape[1]
    total = np.zeros((p, p), matrix.dtype)
    for block in row_blocks(len(rows), p):
        chosen = matrix.take(rows[block], axis=0)
        chosen *= np.sqrt(weights[rows[block]]).astype(matrix.dtype)[:, None]
        total += chosen.T @ chosen
    return total


class Cholesky:
    """The factor of a symmetric matrix, which it overwrites. `ok` says if it was definite."""

    def __init__(self, matrix: np.ndarray) -> None:
        factorise, self._substitute = _ROUTINES[matrix.dtype.char]
        self.diagonal = matrix.diagonal().astype(float)
        self.lower, failed = factorise(matrix.T, lower=1, clean=0, overwrite_a=1)
        self.ok = not failed

    def solve(self, vector: Array) -> Array:
        size = norm(vector) or 1.0
        half = self._substitute(self.lower, vector / size, lower=1, overwrite_x=1)
        whole = self._substitute(self.lower, half, lower=1, trans=1, overwrite_x=1)
        return np.multiply(whole, size, dtype=float)

    def least_eigenvalue(self) -> float:
        """An estimate by inverse iteration, for the matrix scaled to a unit diagonal."""
        if not self.ok:
            return 0.0
        root = np.sqrt(self.diagonal)
        probe = self.solve(root * np.sin(np.arange(1.0, len(root) + 1) ** 2))
        growth = norm(root * self.solve(self.diagonal * probe)) / norm(root * probe)
        return 1 / growth if math.isfinite(growth) else 0.0
