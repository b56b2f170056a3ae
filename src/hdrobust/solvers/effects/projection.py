"""Weighted least squares on absorbed effects."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hdrobust.arrays import Array
from hdrobust.solvers.effects.factors import Factors

if TYPE_CHECKING:
    from hdrobust.solvers.effects.schur import Schur

# The estimated part of a leverage has a relative standard error of at most 2 / √PROBES.
PROBES = 100


class Projection:
    """The weighted least squares fit on the dummy columns D of some factors.

    Parameters
    ----------
    codes : sequence of integer arrays
        For each factor, the level of each row, counted from 0.
    weights : array, optional
        The weight of each row, which may be zero.
    """

    def __init__(self, codes: Sequence[np.ndarray] | Factors, weights: Array | None = None) -> None:
        self.factors = codes if isinstance(codes, Factors) else Factors(codes)
        self._schur: Schur | None = None
        ones = np.broadcast_to(1.0, self.factors.shape[0])
        self._set_weights(ones if weights is None else weights)

    def reweighted(self, weights: Array) -> "Projection":
        """The projection for other weights, which must be positive on the same rows."""
        other = copy(self)
        vars(other).pop("leverage", None)
        other._set_weights(weights)
        return other

    @property
    def rank(self) -> int:
        """The number of independent columns of D, on the rows of positive weight."""
        return int(np.count_nonzero(self._inverse) + (len(self._schur.kept) if self._schur else 0))

    def solve(self, totals: Array) -> Array:
        """A solution of D'WD effects = totals."""
        if self._schur is None:
            return totals * self._inverse
        size, shares = len(self._inverse), self._schur.shares
        others = self._schur.solve(totals[size:] - totals[:size] @ shares)
        return np.concatenate([totals[:size] * self._inverse - shares @ others, others])

    def effects(self, values: Array) -> Array:
        """The coefficients of the fit of a vector."""
        return self.solve(self.factors.totals(self.weights * values))

    def residualise(self, values: Array) -> Array:
        """A vector, or each column of a matrix, less its fit."""
        if values.ndim == 1:
            return values - self.factors.expand(self.effects(values))
        columns = np.array(values.T, float, order="C")
        self.sweep(columns)
        return columns.T

    def sweep(self, columns: Array) -> Array:
        """Residualise each row of `columns` in place, and return the effects taken from each."""
        effects = np.empty((len(columns), self.factors.shape[1]))
        for column, taken in zip(columns, effects, strict=True):
            taken[:] = self.effects(column)
            column -= self.factors.expand(taken)
        return effects

    def hat_row(self, row: int) -> Array:
        """One row of the symmetric hat matrix."""
        totals = self.factors.take(np.array([row])).totals(self.weights[[row]])
        links = self.factors.expand(self.solve(totals))
        links *= np.sqrt(self.weights / self.weights[row])
        return links

    def identifies(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        """For new rows, whether the data determine the sum of their effects.

        They do not for a level without weight, or for a worker and a firm that no moves connect.
        """
        generic = np.random.default_rng(0).standard_normal(self.factors.shape[1])
        null = generic - self.effects(self.factors.expand(generic))
        return np.abs(self.factors.like(codes).expand(null)) < 1e-6

    @cached_property
    def leverage(self) -> Array:
        """The diagonal of the hat matrix. Past `schur.MAX_EXACT` levels, it is partly estimated."""
        own = self.weights * self._inverse[self.factors.codes[0]]
        if self._schur is None:
            return own
        if self._schur.is_exact:
            others = self.weights * self._schur.variances(self.weights, self._inverse)
            return np.minimum(own + others, 1.0)
        # The other factors take a share of what the first leaves. Random signs estimate it, as in
        # Kline, Saggio and Sølvsten (2020), by a ratio that is exact where the share is 0 or 1.
        rng, codes, root = np.random.default_rng(0), self.factors.codes[0], np.sqrt(self.weights)
        taken, left = np.zeros((2, len(own)))
        for _ in range(PROBES):
            probe = rng.choice([-1.0, 1.0], len(own)) * root
            totals = self.factors.totals(probe)
            fitted = self.weights * self.factors.expand(self.solve(totals))
            taken += (fitted - own * totals[codes]) ** 2
            left += (probe - fitted) ** 2
        return own + (1 - own) * taken / np.maximum(taken + left, 1e-300)

    def _set_weights(self, weights: Array) -> None:
        totals = np.bincount(self.factors.codes[0], weights, self.factors.sizes[0])
        self.weights, self._inverse = weights, 1 / np.where(totals > 0, totals, np.inf)
        if len(self.factors.sizes) > 1:
            from hdrobust.solvers.effects.schur import Schur  # loads SciPy's sparse matrices

            self._schur = Schur(self.factors, weights, self._inverse, self._schur)
