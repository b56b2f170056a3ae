"""The arrays of a regression, which inference may fit again."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdrobust.arrays import Array
from hdrobust.losses import L1, Loss
from hdrobust.penalties import Penalty
from hdrobust.solvers import Solution, solve, typical_size


@dataclass(frozen=True)
class Regression:
    """`X` has no constant column, and coefficients come with the intercept first."""

    X: Array
    y: Array
    weights: Array | None
    intercept: bool
    absorbed: tuple[np.ndarray, ...] = ()  # the level of each row, for each factor

    @property
    def used(self) -> np.ndarray | slice:
        """The rows of positive weight."""
        return slice(None) if self.weights is None else self.weights > 0

    def solve(self, loss: Loss, penalty: Penalty | None = None, start: Any = None) -> Solution:
        options = {"weights": self.weights, "penalty": penalty, "start": start}
        return solve(
            self.X, self.y, loss, intercept=self.intercept, absorb=self.absorbed or None, **options
        )

    @cached_property
    def median_resid(self) -> Array:
        """Those of the L1 fit, which the intervals at every other quantile need."""
        return self.solve(L1()).resid

    def rounding(self, solution: Solution) -> float:
        """The size below which a residual is rounding error, from a sample of the rows."""
        terms = np.abs(self.X[:: 1 + len(self.X) // 16]).mean(axis=0)
        first = int(self.intercept)
        sizes = np.abs(solution.params)
        level = sizes[:first].sum() + sum(np.abs(each).mean() for each in solution.effects)
        return 1e-14 * float(level + terms @ sizes[first:])

    def require_unchanged(self, solution: Solution, fitted: Array) -> None:
        """X is not copied, so inference on first use could meet other numbers than the fit did."""
        first, params = int(self.intercept), solution.params
        effects = sum(e[codes] for e, codes in zip(solution.effects, self.absorbed, strict=True))
        gap = np.abs(params[:first].sum() + effects + self.X @ params[first:] - fitted)
        slack = 1e3 * self.rounding(solution) + 1e-6 * typical_size(solution.resid)
        if not np.all(gap <= slack + 1e-9 * (np.abs(self.y) + typical_size(self.y))):
            raise ValueError("X was changed in place after the fit: fit again, or fit a copy of X")
