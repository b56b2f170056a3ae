"""The rows of a fit: what the methods are given of them, and the way back to all of them."""

from typing import NamedTuple

import numpy as np

from hdrobust.arrays import Array
from hdrobust.checks import require_finite
from hdrobust.losses import Loss
from hdrobust.solvers.effects.factors import Factors
from hdrobust.solvers.solution import Iterate, Solution


class Observations(NamedTuple):
    """Absorbed `factors` take the place of the intercept, and their effects follow the slopes."""

    X: Array
    y: Array
    weights: Array | None
    intercept: bool
    factors: Factors | None


class Reduction:
    """`data` has the rows of positive weight, with y less `level` and weights over `unit`.

    With factors its X is a copy in column order, which the fit overwrites.
    """

    def __init__(self, whole: Observations) -> None:
        X, y, weights, intercept, factors = self.whole = whole
        self.used = None if weights is None or weights.all() else weights > 0
        if weights is not None and self.used is not None:
            require_finite(X, "X")  # now, while the rows have the caller's numbers
            X = X.T.compress(self.used, axis=1).T if factors else X[self.used]
            y, weights = y[self.used], weights[self.used]
            factors = factors and factors.take(self.used)
        elif factors:
            X = np.array(X, order="F")
        self.level = _rough_median(y) if intercept or factors else 0.0
        self.unit = 1.0 if weights is None else weights.mean()
        weights = None if weights is None else weights / self.unit
        self.data = Observations(X, y - self.level, weights, intercept, factors)
        # The coefficients that follow a shift of y.
        self.shifted = slice(X.shape[1], X.shape[1] + factors.sizes[0]) if factors else slice(1)

    def start(self, earlier: Solution) -> Iterate:
        X, y, _, intercept, factors = self.whole
        levels = sorted((len(each) for each in earlier.effects), reverse=True)
        expected = X.shape[1] + intercept, len(y), factors.sizes if factors else []
        if (len(earlier.params), len(earlier.resid), levels) != expected:
            raise ValueError("start must be a solution for a design of the same shape")
        coef = np.concatenate([earlier.params, factors.join(earlier.effects) if factors else []])
        coef[self.shifted] -= self.level
        rows = slice(None) if self.used is None else self.used
        return Iterate(coef, earlier.resid[rows], earlier.psi[rows], 0, np.inf)

    def solution(self, loss: Loss, found: Iterate, penalty: float = 0.0) -> Solution:
        """The answer on every row. `penalty` is its part of the objective."""
        X, y, weights, intercept, factors = self.whole
        params, resid, psi, iterations, error = found
        params[self.shifted] += self.level
        effects = factors.centre(params[X.shape[1] :], weights) if factors else ()
        params = params[: intercept + X.shape[1]]
        if self.used is not None:
            resid = y - X @ params[intercept:] - params[:intercept].sum()
            resid -= factors.expand(factors.join(effects)) if factors else 0.0
            psi = loss.psi(resid)
            resid[self.used], psi[self.used] = found.resid, found.psi
        losses = loss.rho(resid)
        objective = float((losses if weights is None else weights * losses).sum()) / len(y)
        return Solution(params, resid, psi, objective + penalty, iterations, error, effects)


def _rough_median(y: Array) -> float:
    some = y[:: len(y) // 128 + 1].copy()
    some.sort()
    return some[len(some) // 2]
