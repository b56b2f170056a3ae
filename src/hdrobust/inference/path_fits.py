"""Fits of one regression under ever weaker penalties, each with its leave-one-out residuals."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.leave_out import LeftOut, leave_out
from hdrobust.inference.regression import Regression
from hdrobust.inference.spectrum import Spectrum, at_unit_curvature, decompose, stiffness_of
from hdrobust.losses import L2, Loss
from hdrobust.penalties import Penalty
from hdrobust.solvers import Solution, triangle_of

# With fewer rows to a column, the triangle of least squares takes longer to form than it saves.
_ROWS_TO_CONDENSE = 4


class PathFitter:
    """Each fit starts from the last, and keeps its spectrum while the same slopes move.

    The losses must be of one kind, and the penalties must not standardise.
    """

    def __init__(self, regression: Regression) -> None:
        self.regression = regression
        self._start: Solution | None = None
        self._stiffness: Array | None = None
        self._spectrum: Spectrum | None = None  # under that stiffness, if it serves at others

    def fit(self, loss: Loss, penalty: Penalty) -> tuple[Array, LeftOut]:
        """The slopes, and the residuals."""
        n, p = self.regression.X.shape
        if isinstance(loss, L2) and n >= _ROWS_TO_CONDENSE * p:
            self._start = self._condensed.solve(loss, penalty, self._start)
            solution = self._on_all_rows(self._start)
        else:
            solution = self._start = self.regression.solve(loss, penalty, self._start)
        slopes = solution.params[-p:]
        stiffness = stiffness_of(self.regression, penalty, slopes, solution.psi)
        spectrum = self._spectrum_under(loss, stiffness)
        return slopes, leave_out(self.regression, loss, penalty, solution, spectrum)

    def _spectrum_under(self, loss: Loss, stiffness: Array) -> Spectrum:
        factor = None if self._stiffness is None else _common_factor(stiffness, self._stiffness)
        if factor and self._spectrum:
            return self._spectrum.stiffened(factor)
        is_bent = np.any((stiffness > 0) & (stiffness < np.inf))
        is_passing = self._stiffness is not None and not factor
        self._stiffness, self._spectrum = stiffness, None
        if isinstance(loss, L2) and is_bent and is_passing:
            return at_unit_curvature(self.regression, stiffness)
        self._spectrum = decompose(self.regression, stiffness)
        return self._spectrum

    @cached_property
    def _condensed(self) -> Regression:
        """The p + 1 rows that have the same mean square as all the rows, at any slopes."""
        X, y, weights = self.regression.X, self.regression.y, self.regression.weights
        table = np.column_stack([X, y])
        if self.regression.intercept:
            table -= np.average(table, axis=0, weights=weights)
        if weights is not None:
            table *= np.sqrt(weights)[:, None]
        triangle = triangle_of(table)[0] * np.sqrt(table.shape[1] / len(table))
        return Regression(triangle[:, :-1].copy(), triangle[:, -1].copy(), None, False)

    def _on_all_rows(self, condensed: Solution) -> Solution:
        regression, params = self.regression, condensed.params
        resid = regression.y - regression.X @ params
        if regression.intercept:
            params = np.append(np.average(resid, weights=regression.weights), params)
            resid -= params[0]
        return replace(condensed, params=params, resid=resid, psi=resid)


def _common_factor(new: Array, old: Array) -> float | None:
    """The factor that takes one stiffness to the other, if there is one."""
    bent = (old > 0) & (old < np.inf)
    factor = float(np.mean(new[bent] / old[bent])) if bent.any() else 1.0
    return factor if 0 < factor < np.inf and np.allclose(new, factor * old, 1e-6, 0) else None
