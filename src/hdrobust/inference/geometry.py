"""What inference needs of the design: its leverages and a factor of (A'WA)⁻¹."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack, qr

from hdrobust.arrays import Array
from hdrobust.inference.regression import Regression
from hdrobust.solvers import Projection, row_blocks

FULL_LEVERAGE = 1 - 1e-7  # such a row is fitted exactly whatever its response
_SAMPLED_ROWS = 24
_FEW_COLUMNS = 16  # So few are faster to work on a column at a time, as absorbed effects must.


@dataclass(frozen=True)
class Geometry:
    """For the rows of positive weight, √W A · factor = basis, whose columns are orthonormal.

    With absorbed `effects`, A is what they leave of the columns, and `leverage` counts them too.
    """

    rows: np.ndarray | slice
    weights: Array  # the user's, over weight_unit, so that their mean is 1
    weight_unit: float
    basis: Array
    factor: Array
    effects: Projection | None = None

    @property
    def size(self) -> int:
        return len(self.basis)

    @property
    def rank(self) -> int:
        return self.basis.shape[1] + (self.effects.rank if self.effects else 0)

    @property
    def is_tall(self) -> bool:
        return self.rank < self.size / 8

    @cached_property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)

    @cached_property
    def leverage(self) -> Array:
        of_columns = np.einsum("ij,ij->i", self.basis, self.basis)
        return of_columns + self.effects.leverage if self.effects else of_columns

    @cached_property
    def informative(self) -> np.ndarray:
        """The rows whose residuals say something about the errors."""
        return self.leverage < FULL_LEVERAGE

    @cached_property
    def seen(self) -> np.ndarray | slice:
        """The same as an index, which copies nothing if they are all the rows."""
        return slice(None) if self.informative.all() else self.informative

    @cached_property
    def odds(self) -> Array:
        """H / (1 - H): under least squares, the variance of a row's fit from the other rows."""
        return self.leverage / (1 - np.minimum(self.leverage, FULL_LEVERAGE))

    @cached_property
    def reach(self) -> Array:
        """H (1 - H): how much of a row's error reaches the fits of the other rows."""
        return self.leverage * (1 - self.leverage) * self.informative

    def pooled(self, values: Array) -> float:
        """The mean of the values, weighted by how much of each row reaches the others' fits."""
        return float(self.reach @ values / self.reach.sum() if self.reach.any() else values.mean())

    def unexplained(self, values: Array) -> Array:
        """The residuals of the weighted least squares fit of the values."""
        values = self.effects.residualise(values) if self.effects else values
        if not self.is_weighted:
            return values - self.basis @ (values @ self.basis)
        root_w = np.sqrt(self.weights)
        return values - self.basis @ (self.basis.T @ (root_w * values)) / root_w

    def fit_variances(self, variances: Array) -> Array:
        """Σ_k H_ik² v_k for each row i: the variance of its fit, if the rows have variances v.

        With effects, this leaves out their products with the columns, which have mean zero.
        """
        gram, total = self.gram(variances), np.empty(self.size)
        for rows in row_blocks(*self.basis.shape):
            total[rows] = np.einsum("ij,ij->i", self.basis[rows] @ gram, self.basis[rows])
        if self.effects:
            of_level = variances - self.effects.residualise(variances)
            total += self.effects.leverage * np.maximum(of_level, 0)
        return total

    def gram(self, values: Array) -> Array:
        """basis' diag(values) basis, for values that are not negative."""
        gram = np.zeros((self.basis.shape[1],) * 2)
        for rows in row_blocks(*self.basis.shape):
            scaled = self.basis[rows] * np.sqrt(values[rows], dtype=float)[:, None]
            gram += scaled.T @ scaled
        return gram

    def reweighted(self, factors: Array) -> "Geometry":
        """The geometry with each row's weight multiplied by a positive factor."""
        weights = self.weights * factors
        if effects := self.effects and self.effects.reweighted(weights):
            A = self.basis / np.sqrt(self.weights)[:, None]
            effects.sweep(A.T)
            A *= np.sqrt(weights)[:, None]
        else:
            A = self.basis * np.sqrt(factors)[:, None]
        basis, inverse = _orthonormalise(A)
        factor = blas.dtrmm(1.0, inverse.T, self.factor.T, lower=1).T
        return replace(self, weights=weights, basis=basis, factor=factor, effects=effects)

    def order(self, resid: Array) -> np.ndarray:
        """The rows by their residuals, with ties broken by their neighbours' and not by place."""
        sizes = np.abs(resid)
        return np.argsort(resid + 1e-6 * (sizes - self.unexplained(sizes)))

    def sample(self, resid: Array, size: int) -> np.ndarray:
        """At most this many informative rows, spread evenly along the residuals."""
        if self.size <= size:
            return np.flatnonzero(self.informative)
        order = self.order(resid)
        order = order[self.informative[order]]
        return order[np.unique(((np.arange(size) + 0.5) * len(order) / size).astype(int))]

    def is_sparse(self, needed: float) -> bool:
        """Whether a typical row's fit rests on too few rows, and on far fewer than it might."""
        mostly_high = np.count_nonzero(self.leverage * max(needed, 3) > 1) > self.size / 2
        return bool(mostly_high and self.neighbours < min(needed, self.size / 6))

    @cached_property
    def neighbours(self) -> float:
        """How many other rows decide a row's fit: n/3 for Gaussian rows, m - 1 in groups of m.

        It is a harmonic mean over a few rows, spread evenly over the order of leverage.
        """
        order = np.argsort(self.leverage.astype(np.float32))
        total, count = np.cumsum(self.reach[order]), min(self.rank, _SAMPLED_ROWS)
        sample = order[np.searchsorted(total, total[-1] * (np.arange(count) + 0.5) / count)]
        concentrations, at_once = [], 1 + self.basis.shape[1] // 4
        for rows in np.split(sample, range(at_once, count, at_once)):
            squares = np.square(self._hat_rows(rows))
            squares[np.arange(len(rows)), rows] = 0.0
            if not (totals := squares.sum(axis=1)).all():
                return 0.0
            concentrations += list(np.vecdot(squares, squares) / totals**2)
        return float(1 / np.mean(concentrations))

    def _hat_rows(self, rows: np.ndarray) -> Array:
        hat = self.basis[rows] @ self.basis.T
        if self.effects:
            for links, row in zip(hat, rows, strict=True):
                links += self.effects.hat_row(row)
        return hat

    def rests_on_one_row(self, directions: Array) -> np.ndarray:
        """For each row of contrast · factor, the row of the data that it rests on, or -1.

        That is a row that supplies nine tenths of its variance, or a row of full leverage, whose
        error cannot be seen, that supplies a hundredth. No share exceeds the row's leverage.
        """
        suspects = np.flatnonzero(self.leverage > 0.9)
        if not len(suspects):
            return np.full(len(directions), -1)
        units = (directions / np.linalg.norm(directions, axis=1, keepdims=True)).astype(np.float32)
        limits = np.where(self.informative[suspects], 0.9, 0.01)[:, None]
        shares = np.square(units @ (self.basis[suspects] / np.sqrt(limits)).astype(np.float32).T)
        culprits = np.arange(self.size) if isinstance(self.rows, slice) else self.rows
        return np.where(shares.max(axis=1) > 1, culprits[suspects[shares.argmax(axis=1)]], -1)


def measure(regression: Regression) -> Geometry:
    weights, intercept = regression.weights, regression.intercept
    rows = slice(None) if weights is None or weights.all() else np.flatnonzero(weights)
    X, effects = regression.X[rows], None
    unit = 1.0 if weights is None else float(weights[rows].mean())
    w = np.broadcast_to(1.0, len(X)) if weights is None else weights[rows] / unit
    if regression.absorbed:
        effects = Projection([codes[rows] for codes in regression.absorbed], w)
    first = int(intercept)
    centre = np.array(w) @ X / len(X) if intercept else np.zeros(X.shape[1])
    by_columns = effects is not None or X.shape[1] <= _FEW_COLUMNS
    A = np.empty((len(X), first + X.shape[1]), order="F" if by_columns else "C")
    A[:, :first] = 1.0
    np.subtract(X, centre, out=A[:, first:])
    if effects:
        effects.sweep(A.T)
    if weights is not None:
        A *= np.sqrt(w)[:, None]
    basis, factor = _orthonormalise(A)
    if intercept:
        factor[0] -= centre @ factor[1:]
    return Geometry(rows, w, unit, basis, factor, effects)


def _orthonormalise(A: Array) -> tuple[Array, Array]:
    """Q and R⁻¹ for A = QR. Q takes the place of A."""
    if not A.shape[1]:
        return A, np.empty((0, 0))
    inverse = _inverse_triangle(A)
    if A.flags.f_contiguous:
        return blas.dtrmm(1.0, inverse.T, A, side=1, lower=1, trans_a=1, overwrite_b=1), inverse
    return blas.dtrmm(1.0, inverse.T, A.T, lower=1, overwrite_b=1).T, inverse


def _inverse_triangle(A: Array) -> Array:
    """By Cholesky, unless that would leave fewer than eight digits."""
    gram = (A.T @ A).T
    squares = gram.diagonal().copy()
    triangle, failed = lapack.dpotrf(gram, lower=True, overwrite_a=True)
    if not failed:
        inverse = lapack.dtrtri(triangle, lower=True, overwrite_c=True)[0].T
        if np.max(np.einsum("ij,ij->i", inverse, inverse) * squares) < 1e6:
            return inverse
    return lapack.dtrtri(qr(A, mode="raw", check_finite=False)[1])[0]
