"""The design [X, D] in coordinates where its columns are orthogonal to the effects."""

from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.checks import listed, require_finite
from hdrobust.errors import DependentColumnsError
from hdrobust.solvers.design import Coordinates
from hdrobust.solvers.effects.projection import Projection
from hdrobust.solvers.linalg import EPS, Inverse, definite_factor, norm, row_blocks

# A column is absorbed if the effects leave less than this share of it.
_ABSORBED = 1e-12


class AbsorbedColumnsError(DependentColumnsError):
    """The absorbed effects account for some columns, or a combination of them."""

    def __str__(self) -> str:
        return (
            "with the absorbed effects these columns are constant or linearly dependent, "
            f"so drop those that add nothing: {listed(self.columns)}"
        )


class WithinDesign:
    """[Z, D], where Z is X less its fit on the effects, conditioned. Slopes come first.

    It serves the methods of `smooth` as their `Matrix`, with every product in float64. X must be
    in column order, and is overwritten.
    """

    def __init__(self, X: Array, projection: Projection) -> None:
        self.projection, self.factors = projection, projection.factors
        self.width, self.shape = X.shape[1], (len(X), X.shape[1] + self.factors.shape[1])
        self.columns = X.T  # Z', since a few long rows are faster to work on
        self._between, noise = self._sweep(X)
        if self.width:
            self._coordinates = Coordinates(self.columns.T, intercept=False, noise=noise)
            try:
                self._coordinates.condition()
            except DependentColumnsError as error:
                raise AbsorbedColumnsError(error.columns) from None
            self._coordinates.matrix.release_single()
            self.columns = np.ascontiguousarray(self._coordinates.matrix.columns.T)
        counts = self.factors.totals(np.ones(len(X)))
        self.squares = np.r_[[row @ row for row in self.columns], np.maximum(counts, 1.0)]

    def _sweep(self, X: Array) -> tuple[Array, Array]:
        """Take the effects out of the columns. Return them, and each column's relative rounding."""
        before = np.array([norm(column) for column in self.columns])
        if not np.isfinite(before).all():
            require_finite(X, "X")
        between = self.projection.sweep(self.columns)
        after = np.array([norm(column) for column in self.columns])
        if np.any(after <= 1e-3 * before):  # Much of what is left may be the first pass's error.
            between += self.projection.sweep(self.columns)
            after = np.array([norm(column) for column in self.columns])
        if len(absorbed := np.flatnonzero(after <= _ABSORBED * before)):
            raise AbsorbedColumnsError(absorbed.tolist())
        return between, 4 * EPS * before / after

    def to_params(self, coef: Array) -> Array:
        """The slopes of X, then the effects."""
        if not self.width:
            return coef.copy()
        slopes = self._coordinates.to_params(coef[: self.width])
        return np.concatenate([slopes, coef[self.width :] - slopes @ self._between])

    def to_coef(self, params: Array) -> Array:
        if not self.width:
            return params
        slopes, effects = params[: self.width], params[self.width :]
        return np.concatenate([self._coordinates.to_coef(slopes), effects + slopes @ self._between])

    def times(self, coef: Array) -> Array:
        fitted = self.factors.expand(coef[self.width :])
        fitted += coef[: self.width] @ self.columns
        return fitted

    def adjoint(self, rows: Array) -> Array:
        return np.concatenate([self.columns @ rows, self.factors.totals(rows)])

    rough_times, rough_adjoint = times, adjoint

    def release_single(self) -> None:
        """There is no copy in float32."""

    def hessian_price(self, *, from_gram: bool) -> float:
        return 2.0 + self.width

    @cached_property
    def inverse_gram(self) -> Inverse:
        """A solver for A'WA, with the projection's weights, under which Z is orthogonal to D."""
        return self._invert(self.projection, np.zeros_like(self._between))

    def invert_hessian(
        self, curvature: Array, diagonal: Array | None = None, *, rough: bool = False
    ) -> Inverse:
        """A solver for A' diag(curvature) A. Effects go with no penalty, so with no diagonal."""
        floor = 1e-40 * curvature.max() or 1.0
        positive = curvature if curvature.min() >= floor else np.maximum(curvature, floor)
        projection = self.projection.reweighted(positive)
        return self._invert(projection, np.array([projection.effects(z) for z in self.columns]))

    def _invert(self, projection: Projection, between: Array) -> Inverse:
        """`between` has the effects that fit each column under the projection's weights."""
        if not self.width:
            return projection.solve
        width, is_swept = self.width, not between.any()
        gram = np.zeros((width, width))
        for rows in row_blocks(self.shape[0], width):
            fitted = 0.0 if is_swept else self.factors.expand(between, rows)
            within = self.columns[:, rows] - fitted
            within *= np.sqrt(projection.weights[rows])
            gram += within @ within.T
        factor = definite_factor(gram)

        # It must not refer to self, which keeps it: the columns would outlive the fit in a cycle.
        def solve(vector: Array) -> Array:
            totals = vector[width:]
            slopes = factor.solve(vector[:width] - between @ totals)
            return np.concatenate([slopes, projection.solve(totals) - slopes @ between])

        return solve
