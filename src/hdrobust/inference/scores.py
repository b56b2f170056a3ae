"""How far out each row is, allowing for the skew, the ties and the uneven width of the errors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.ranks import median
from hdrobust.inference.regression import Regression
from hdrobust.inference.tails import MAX_SKEW, SUSPECT, Tail, cutoff
from hdrobust.inference.ties import SLACK, Ties, inflated_zeros
from hdrobust.inference.widths import misfit, relative_widths
from hdrobust.solvers import Solution

FEWEST_FREE_ROWS = 3
_ZERO_WIDTH = 4.0  # the zeros of a zero-inflated response must be this many times as far out


@dataclass(frozen=True)
class Scores:
    """A normal deviate for each row. It is NaN at zero weight, or if no other row predicts it."""

    values: Array
    cutoff: float

    @classmethod
    def at_cutoff(cls, values: Array, df: int) -> "Scores":
        return cls(values, cutoff(values, max(df, 1)))

    @property
    def gross(self) -> np.ndarray:
        return np.abs(self.values) > self.cutoff

    def among_all(self, regression: Regression, geometry: Geometry) -> "Scores":
        """From the scores of the geometry's rows."""
        values = np.full(len(regression.y), np.nan)
        values[geometry.rows] = self.values
        return replace(self, values=values)


def score_rows(
    regression: Regression, geometry: Geometry, solution: Solution, loo_resid: Array
) -> Scores:
    """Judge the rows by the leave-one-out residuals of a given fit."""
    errors = loo_resid / np.sqrt(1 + geometry.odds / geometry.weights)
    scores = Scorer(regression, geometry, solution).scores(errors, free_rows(geometry))
    return scores.among_all(regression, geometry)


def free_rows(geometry: Geometry) -> int:
    return geometry.size - geometry.rank


class Scorer:
    """Turns errors into scores, for the rows of a geometry. `solution` gives ties and a level.

    `remote` rows lie far from the others in the design. Only `trusted` rows show their width.
    """

    def __init__(self, regression: Regression, geometry: Geometry, solution: Solution) -> None:
        self.regression, self.geometry = regression, geometry
        self.y, resid = regression.y[geometry.rows], solution.resid[geometry.rows]
        self.fitted, n = self.y - resid, len(resid)
        self.rounding = max(SLACK * regression.rounding(solution), np.finfo(float).tiny)
        plane = Ties.find(resid, self.rounding, geometry.rank)
        self.off_plane = ~plane.rows if plane and plane.is_exact_relation(self.y) else None
        self.ties = Ties.find(self.y) or plane
        self.remote = np.zeros(n, dtype=bool)
        self.trusted = np.ones(n, dtype=bool)
        self._widths: Array | None = None

    def scores(self, errors: Array, df: int) -> Scores:
        """For errors of equal variance but for their rows' widths, NaN where there is none."""
        if df < FEWEST_FREE_ROWS:
            return Scores.at_cutoff(0 * errors, df)
        if self.off_plane is not None:
            unit = max(self.rounding, 1e-15 * np.abs(self.y).max())
            return Scores.at_cutoff(errors * self.off_plane / unit, df)
        tail = self._tail(errors)
        if not tail.scale > 0:
            return Scores.at_cutoff(0 * errors, df)
        leniency = np.where(inflated_zeros(self.y), _ZERO_WIDTH, 1.0)
        values = tail.scores(errors, leniency)
        plain = self._with_remote_rows(Scores.at_cutoff(values, df), df, tail)
        if not plain.gross.any():
            return plain

        errors = errors - tail.centre
        widths = self._relative_widths(errors / tail.scale)
        bend = misfit(self._index, errors, np.abs(values) <= SUSPECT)
        if not (np.ptp(widths) or bend.any()):
            return plain
        tail = replace(tail if self.ties else self._tail(errors / widths), centre=0.0)
        widths = np.hypot(np.maximum(widths, 1), bend / tail.scale)
        return Scores.at_cutoff(tail.scores(errors, leniency * widths), df)

    @cached_property
    def _index(self) -> Array:
        """What the mean follows: the fit, or its best column if its own error is too large."""
        X = self.regression.X[self.geometry.rows]
        if self.geometry.is_tall or not X.shape[1]:
            is_flat = np.ptp(self.fitted) <= self.rounding + 1e-15 * np.abs(self.y).max()
            return 0 * self.fitted if is_flat else self.fitted
        signs = np.sign(self.y - median(self.y))
        sds = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        return X[:, np.argmax(np.abs((signs - signs.mean()) @ X) / sds)]

    def _tail(self, errors: Array) -> Tail:
        sample = errors[~self.ties.rows] if self.ties else errors
        sample = sample[~np.isnan(sample)]
        if not len(sample):
            return Tail(0.0, 0.0)
        if self.ties:
            return Tail.of_untied(sample, median(self.ties.distances))
        # The fit's own Gaussian error dilutes the skew of the bulk, but leaves the tail as long.
        tail, clear = Tail.of_bulk(sample), free_rows(self.geometry) / self.geometry.size
        return replace(tail, skew=min(tail.skew / clear**1.5, MAX_SKEW))

    def _with_remote_rows(self, scores: Scores, df: int, tail: Tail) -> Scores:
        """Remote rows do most harm and are few, so they have their own rate of false alarms."""
        if tail.skew or not self.remote.any():
            return scores
        gain = max(scores.cutoff / cutoff(scores.values[self.remote], df), 1.0)
        return replace(scores, values=np.where(self.remote, gain, 1.0) * scores.values)

    def _relative_widths(self, errors: Array) -> Array:
        """They are found once, when they are first needed."""
        if self._widths is None:
            others = np.column_stack([self._index, self.geometry.weights**-0.5])
            columns = [self.regression.X[self.geometry.rows], others]
            if effects := self.geometry.effects:  # A treated unit may be wide in all its rows.
                means = np.array(columns[0].T, order="C")
                for column in means:
                    column -= effects.residualise(column)
                columns.append(means.T)
            self._widths = relative_widths(columns, np.nan_to_num(errors), self.trusted)
        return self._widths
