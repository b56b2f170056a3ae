"""The stages of inference from one fit, each computed on first use, as plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from hdrobust.arrays import Array
from hdrobust.data import Factor, Inputs, NewRows
from hdrobust.inference.choice import Choice
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.leave_out import LeftOut, leave_out
from hdrobust.inference.noise import Noise, estimate
from hdrobust.inference.prediction import (
    checked_weights,
    error_quantiles,
    new_leverage,
    sample_quantiles,
)
from hdrobust.inference.scores import Scores, score_rows
from hdrobust.inference.selection import Selection
from hdrobust.inference.spread import Covariates, Spread, fit_spread
from hdrobust.inference.uncertainty import Uncertainty, assess
from hdrobust.inference.wald import FTest, TTest
from hdrobust.progress import progress_if_large
from hdrobust.solvers.threads import limited_threads

PENALISED = "a penalised estimate is biased by an unknown amount"
T = TypeVar("T")


def _stage(compute: Callable[["Analysis"], T]) -> "cached_property[T]":
    """A cached property, which shows its progress and keeps the solvers' limit on threads."""

    @wraps(compute)
    def limited(analysis: "Analysis") -> T:
        X = analysis.inputs.X
        with progress_if_large("computing the intervals", X.size), limited_threads(X.shape):
            return compute(analysis)

    return cached_property(limited)


@dataclass
class Analysis:
    inputs: Inputs
    selection: Selection
    cov_type: str = "robust"
    clusters: Factor | None = None

    def __post_init__(self) -> None:
        self.regression, self.solution = self.selection.regression, self.selection.solution
        self.loss, self.penalty = self.selection.loss, self.selection.penalty
        self.params = self.inputs.arrange(self.solution.params)
        self.fitted = self.inputs.y - self.solution.resid

    @_stage
    def geometry(self) -> Geometry:
        """Its factor has a row for each of the user's coefficients."""
        if self.penalty:
            raise ValueError("a penalised fit has no intervals, joint tests, risk or leverages")
        self.regression.require_unchanged(self.solution, self.fitted)
        geometry = self.selection.geometry or measure(self.regression)
        if self.inputs.constant is None:
            return geometry
        return replace(geometry, factor=self.inputs.arrange(geometry.factor))

    @_stage
    def noise(self) -> Noise:
        geometry = self.geometry
        return self.selection.noise or estimate(self.regression, geometry, self.loss, self.solution)

    @_stage
    def left_out(self) -> LeftOut:
        """The leave-one-out residuals of a penalised fit."""
        assert self.penalty
        if self.selection.left_out:
            return self.selection.left_out
        self.regression.require_unchanged(self.solution, self.fitted)
        return leave_out(self.regression, self.loss, self.penalty, self.solution)

    @_stage
    def spread(self) -> Spread:
        """The size of the errors, as far as the covariance lets it vary."""
        return self._fit_spread(by_columns=self.cov_type == "robust")

    @_stage
    def heteroskedastic(self) -> np.ndarray:
        """The columns of `inputs.X` on which the size of the errors depends."""
        if self.penalty:
            return np.array([], dtype=int)
        spread = self.spread if self.cov_type == "robust" else self._fit_spread(by_columns=True)
        return np.array(spread.columns, dtype=int)

    @_stage
    def outliers(self) -> Scores:
        if isinstance(self.selection, Choice):
            return self.selection.scores
        return score_rows(self.regression, self.geometry, self.solution, self.noise.loo_resid)

    @_stage
    def uncertainty(self) -> Uncertainty:
        clusters, robust = self.clusters.codes if self.clusters else None, self.cov_type == "robust"
        return assess(
            self.selection, self.geometry, self.noise, lambda: self.spread, robust, clusters
        )

    @_stage
    def coefficients(self) -> TTest:
        return self.t_test(None, 0.0)

    def t_test(self, matrix: Array | None, null: Any) -> TTest:
        """With no matrix, the contrasts are the coefficients themselves."""
        effect = self.params if matrix is None else matrix @ self.params
        if self.penalty:
            return TTest.withheld(effect, PENALISED)
        each = self.uncertainty.t_test(matrix, effect, null, self.inputs.rows)
        if self.noise.scale != 0:
            return each
        # In an exact fit, the two kinds of residual differ only by the solver's own error.
        geometry, factor = self.geometry, self.geometry.factor
        unsolved = np.nanmax(np.abs(self.noise.loo_resid - self.solution.resid[geometry.rows]))
        rounding = (self.regression.rounding(self.solution) + unsolved) * np.sqrt(geometry.size)
        lengths = np.linalg.norm(factor if matrix is None else matrix @ factor, axis=1)
        is_null = np.abs(effect - null) <= rounding * lengths
        return replace(each, tvalue=np.where(is_null, each.sd, each.tvalue))

    def f_test(self, matrix: Array, null: Any) -> FTest:
        each = self.t_test(matrix, null)
        return self.uncertainty.f_test(matrix, each.effect - null, each)

    def risk(self, scale: float) -> float:
        """r², if the noise has this scale."""
        geometry = self.geometry
        if np.isnan(scale):
            return np.nan
        variance = (geometry.odds / geometry.weights)[geometry.informative].mean()
        return float(scale**2 * variance * (geometry.rank - self._has_level) / geometry.rank)

    @property
    def kappa(self) -> float:
        slopes = self.geometry.rank - 1 if self.inputs.absorbed else self.inputs.X.shape[1]
        return slopes / self.nobs

    @property
    def nobs(self) -> int:
        weights = self.inputs.weights
        return len(self.fitted) if weights is None else int(np.count_nonzero(weights))

    def predict(self, new: NewRows) -> Array:
        pairs = zip(self.solution.effects, new.codes, strict=True)
        return new.design @ self.params + sum(effects[codes] for effects, codes in pairs)

    def quantiles(self, new: NewRows, levels: Array, weights: object) -> Array:
        fitted = self.predict(new)
        given = None if weights is None else checked_weights(weights, len(fitted))
        if self.penalty:
            sample, sizes = self.left_out.errors(self.regression.weights, given)
            return fitted[:, None] + np.outer(sizes, sample_quantiles(sample, levels))
        if self.noise.obstacle:
            raise ValueError(f"predictions cannot be calibrated: {self.noise.obstacle}")
        X = new.design
        if self.inputs.intercept:
            X = np.delete(X, self.inputs.constant[0] if self.inputs.constant else 0, axis=1)
        relative = 1.0 if given is None else given / self.geometry.weight_unit
        rows = Covariates(X, np.broadcast_to(relative, len(X)), fitted)
        leverage = new_leverage(self.regression, self.geometry, new.design, new.codes)
        errors = error_quantiles(self.noise, self.spread, rows, leverage, levels, given is not None)
        return fitted[:, None] + errors

    def every_row(self, values: Array, at_zero_weight: Array | float) -> Array:
        """Values for the rows of positive weight, spread over all the rows."""
        full = np.zeros(len(self.fitted)) + at_zero_weight
        full[self.geometry.rows] = values
        return full

    @property
    def _has_level(self) -> bool:
        return self.inputs.intercept or bool(self.inputs.absorbed)

    def _fit_spread(self, *, by_columns: bool) -> Spread:
        geometry, loo_resid = self.geometry, self.noise.loo_resid
        fitted = self.inputs.y[geometry.rows] - np.nan_to_num(loo_resid)
        rows = Covariates(self.inputs.X[geometry.rows], geometry.weights, fitted)
        return fit_spread(geometry, rows, self.noise, by_columns=by_columns)
