"""Coordinates in which the design is well conditioned, whatever its units and location."""

from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from hdrobust.arrays import Array
from hdrobust.errors import DependentColumnsError
from hdrobust.solvers.checks import require_finite
from hdrobust.solvers.linalg import EPS, Cholesky, row_blocks

# Least eigenvalues of the correlation matrix at which a Gram matrix still proves full rank.
_FLOAT32_PROOF, _FLOAT64_PROOF = 3e-4, 1e-10
_RANK_TOLERANCE = 1e-12


class Design:
    """`matrix` is [1, X - shift], divided by `scale`, times the inverse of `mixing`.

    Scaling and mixing are left out unless `equilibrate` or `condition` finds that they are needed.
    """

    def __init__(self, X: Array, intercept: bool) -> None:
        n, p = X.shape
        self.intercept = intercept
        self.scale: Array | float = 1.0
        self.mixing: Array | None = None
        self.gram: Cholesky | None = None
        with np.errstate(all="ignore"):
            means = np.full(n, 1 / n) @ X
        if not np.isfinite(means).all():
            require_finite("X", X)
        if intercept:
            # A wild entry must not drag the shift away, or the rest would lose their digits.
            sample = X[:: n // 16 + 1]
            self.shift = np.minimum(np.maximum(means, sample.min(axis=0)), sample.max(axis=0))
            self.matrix = np.empty((n, p + 1))
            np.subtract(X, self.shift, out=self.matrix[:, 1:])
            self.matrix[:, 0] = 1.0
        else:
            self.matrix = np.ascontiguousarray(X)
        self._borrowed = np.may_share_memory(self.matrix, X)

    @cached_property
    def single(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return self.matrix.astype(np.float32)

    @cached_property
    def squares(self) -> Array:
        """The squared length of each column, roughly, and never zero."""
        squares = np.einsum("ij,ij->j", self.single, self.single).astype(float)
        return np.where(squares == 0, 1e-30, squares)

    def to_params(self, coef: Array) -> Array:
        if self.mixing is not None:
            coef = solve_triangular(self.mixing, coef)
        params = coef / self.scale
        if self.intercept:
            params[0] -= self.shift @ params[1:]
        return params

    def to_coef(self, params: Array) -> Array:
        coef = params * self.scale
        if self.intercept:
            coef[0] += self.shift @ params[1:]
        return coef if self.mixing is None else self.mixing @ coef

    def equilibrate(self) -> None:
        """Bring the columns to sizes that float32 can square."""
        if not self._moderate(self.squares):
            self._rescale()

    def condition(self) -> None:
        """Prove that the columns are independent, and decorrelate them if they barely are."""
        if self._factor_gram():
            return
        self._rescale()
        if self._factor_gram():
            return
        del self.single
        factor = Cholesky(self.matrix.T @ self.matrix)
        proven = factor.least_eigenvalue() > max(
            _FLOAT64_PROOF, 100 * self._noise() @ self._noise()
        )
        triangle = np.triu(factor.lower.T) if proven else self.require_full_rank()
        self.mixing = triangle / np.sqrt(len(self.matrix))
        for rows in row_blocks(*self.matrix.shape):
            self.matrix[rows] = solve_triangular(self.mixing, self.matrix[rows].T, trans="T").T
        self._factor_gram()

    def require_full_rank(self) -> Array:
        """Name the dependent columns, or return the triangle of the QR factorisation."""
        self._rescale()
        n, q = self.matrix.shape
        triangle = np.empty((0, q))
        for rows in row_blocks(n, q):
            triangle = np.linalg.qr(np.vstack([triangle, self.matrix[rows]]), mode="r")
        _, values, vectors = np.linalg.svd(triangle / np.sqrt(n))
        null = vectors[values <= _RANK_TOLERANCE + np.abs(vectors) @ self._noise()]
        if len(null) == 0:
            return triangle
        size = np.abs(null).max(axis=0)
        involved = size > np.maximum(1e-7, np.minimum(100 * size @ self._noise(), 1e-2))
        if self.intercept:
            offsets = np.r_[-1.0, self.shift] / self.scale * (involved | (np.arange(q) == 0))
            involved[0] = np.any(
                np.abs(null @ offsets) > 1e-7 * (1 + np.abs(null * offsets).sum(1))
            )
        raise DependentColumnsError(np.flatnonzero(involved).tolist())

    def _noise(self) -> Array:
        """The rounding that each column of X carries, relative to its spread."""
        shift = np.r_[0.0, self.shift] if self.intercept else np.zeros(self.matrix.shape[1])
        return 2 * EPS * np.abs(shift / self.scale)

    def _moderate(self, squares: Array) -> bool:
        n = len(self.matrix)
        return bool(squares.min() > 1e-6 * n and squares.max() < 1e6 * n)

    def _factor_gram(self) -> bool:
        with np.errstate(all="ignore"):
            self.gram = Cholesky(self.single.T @ self.single)
            self.squares = self.gram.diagonal
            return self._moderate(self.squares) and self.gram.least_eigenvalue() > _FLOAT32_PROOF

    def _rescale(self) -> None:
        """Give each column a root mean square near one, by a power of two, which is exact."""
        if not isinstance(self.scale, float):
            return
        vars(self).pop("single", None)
        vars(self).pop("squares", None)
        largest = np.maximum(self.matrix.max(axis=0), -self.matrix.min(axis=0))
        largest[largest == 0] = 1.0
        n, q = self.matrix.shape
        squares = sum(np.square(self.matrix[rows] / largest).sum(0) for rows in row_blocks(n, q))
        self.scale = np.exp2(np.round(np.log2(largest * np.sqrt(np.maximum(squares, 1) / n))))
        self.matrix = np.divide(
            self.matrix, self.scale, out=None if self._borrowed else self.matrix
        )
        self._borrowed = False
