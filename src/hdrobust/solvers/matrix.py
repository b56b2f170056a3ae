"""A design matrix whose column of ones is implied, so that X need not be copied."""

from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.solvers.hessian import invert_hessian
from hdrobust.solvers.linalg import Gram, Inverse, at_unit_scale, row_blocks


class Matrix:
    """[1, columns] if `ones`, else `columns`. The `rough` products run in float32."""

    def __init__(self, columns: Array, ones: bool = False) -> None:
        self.columns, self.ones = columns, ones
        self.shape = len(columns), columns.shape[1] + ones
        self.gram: Gram | None = None  # if the rank check has formed it

    def written_out(self, dtype: type, padding: int = 0) -> np.ndarray:
        """A new array in row order, with `padding` columns of zeros on the right."""
        n, q = self.shape
        whole: np.ndarray = np.empty((n, q + padding), dtype)
        for rows in row_blocks(n, q):
            whole[rows, self.ones : q] = self.columns[rows]
            if self.ones:
                whole[rows, 0] = 1.0
            for column in range(q, q + padding):
                whole[rows, column] = 0.0
        return whole

    @cached_property
    def dense(self) -> Array:
        return self.written_out(float) if self.ones else np.ascontiguousarray(self.columns)

    @cached_property
    def _padded(self) -> np.ndarray:
        # BLAS is a quarter faster on tall data whose rows fill whole vector registers.
        return self.written_out(np.float32, -self.shape[1] % 4)

    @property
    def single(self) -> np.ndarray:
        return self._padded[:, : self.shape[1]]

    def release_single(self) -> None:
        vars(self).pop("_padded", None)

    def rough_gram(self) -> np.ndarray:
        q = self.shape[1]
        return (self._padded.T @ self._padded)[:q, :q]

    @cached_property
    def squares(self) -> Array:
        """The squared length of each column, roughly, and never zero."""
        squares = np.einsum("ij,ij->j", self.single, self.single).astype(float)
        return np.where(squares == 0, 1e-30, squares)

    def take(self, chosen: np.ndarray) -> "Matrix":
        """The columns at these increasing indices, which include that of the ones."""
        part = Matrix(self.columns.take(chosen[self.ones :] - self.ones, axis=1), self.ones)
        part.squares = self.squares[chosen]
        return part

    def times(self, coef: Array) -> Array:
        product = self.columns @ coef[self.ones :]
        if self.ones:
            product += coef[0]
        return product

    def adjoint(self, rows: Array) -> Array:
        product = rows @ self.columns
        return np.concatenate(((rows.sum(),), product)) if self.ones else product

    def invert_hessian(
        self, curvature: Array, diagonal: Array | None, *, rough: bool = False
    ) -> Inverse:
        """A solver for A' diag(curvature) A + diag(diagonal)."""
        if rough:
            return invert_hessian(self.single, curvature, diagonal, self.gram)
        return invert_hessian(self.dense, curvature, diagonal)

    def hessian_price(self, *, from_gram: bool) -> float:
        """The gradient steps that a new Hessian must save: twice as many as take the same time."""
        n, q = self.shape
        step = 25 + n / 200 + n * q / 8_000
        overhead, products = 60 + n / 50 + n * q / 3_000, min(n, q) * q * (n + q / 2) / 120_000
        if q > n:  # Wide Hessians are factored in float64, and small ones soon repay the overhead.
            return (overhead + 4 * products) / step
        return (overhead + products) / step * (1 if from_gram and self.gram else 2)

    def rough_times(self, coef: Array) -> Array:
        return at_unit_scale(self._rough_times, coef)

    def rough_adjoint(self, rows: Array) -> Array:
        return at_unit_scale(self._rough_adjoint, rows)

    def _rough_times(self, coef: Array) -> Array:
        padded = np.zeros(self._padded.shape[1], np.float32)
        padded[: len(coef)] = coef
        return self._padded.dot(padded).astype(float)

    def _rough_adjoint(self, rows: Array) -> Array:
        return rows.astype(np.float32).dot(self._padded)[: self.shape[1]].astype(float)
