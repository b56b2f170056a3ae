"""A set of p independent rows of the design, factorised in float64."""

import numpy as np
from scipy.linalg import blas, lapack

from hdrobust.arrays import Array
from hdrobust.solvers.quantile.conditioning import Scales
from hdrobust.solvers.quantile.pivots import Rows


class Basis:
    """The p rows that Gaussian elimination picks from `candidates`, favouring heavy `weights`."""

    def __init__(self, A: Array, candidates: Rows, weights: Array) -> None:
        p = A.shape[1]
        block = A[candidates]
        block *= weights[:, None]
        factors, swaps, _ = lapack.dgetrf(block)
        order = np.arange(len(candidates), dtype=float)[:, None]
        picked = lapack.dlaswp(order, swaps)[:p, 0].astype(np.intp)
        self.rows, self._weights = candidates[picked], weights[picked]
        self._factors = np.asfortranarray(factors[:p])
        self._no_swaps = np.arange(p, dtype=np.int32)

    def is_singular(self, scales: Scales) -> bool:
        pivots = self._factors.diagonal() / (
            self._weights * scales.rows[self.rows] * scales.columns
        )
        return not np.abs(pivots).min() > 1e-9

    def solve(self, values: Array) -> Array:
        """The coefficients that fit `values` on the basis rows."""
        return lapack.dgetrs(self._factors, self._no_swaps, values * self._weights)[0]

    def express(self, vectors: Array) -> Array:
        """Write a vector, or each column, as a combination of the basis rows."""
        return (
            lapack.dgetrs(self._factors, self._no_swaps, vectors, trans=1)[0].T * self._weights
        ).T
