"""`fit_quantiles`: one model at several quantile levels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hdrobust.checks import as_floats, listed
from hdrobust.data import Factor, Inputs, read
from hdrobust.data.containers import is_pandas, labelled
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.selection import Selection
from hdrobust.losses import Quantile
from hdrobust.progress import progress, report
from hdrobust.results.analysis import Analysis
from hdrobust.results.fitting import clusters_of, naming_columns, regression_of
from hdrobust.results.model import Fit
from hdrobust.solvers import solve_quantiles
from hdrobust.solvers.threads import limited_threads

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from hdrobust.results.summary import Summary

MAX_LEVELS = 1000
DECILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def fit_quantiles(
    X: Any,
    y: Any = None,
    quantiles: ArrayLike = DECILES,
    intercept: bool = True,
    weights: Any = None,
    *,
    data: Any = None,
    cov_type: str = "robust",
    cluster: Any = None,
    absorb: Any = None,
    missing: str = "raise",
) -> "QuantileFits":
    """Fit `Quantile(tau)` exactly at several levels, each from the fit at the level below.

    Parameters
    ----------
    X, y, intercept, weights, data, cov_type, cluster, absorb, missing
        As in `fit`.
    quantiles : sequence of float
        The levels, strictly between 0 and 1. The results have them in increasing order.
    """
    levels = np.unique(as_floats(quantiles, "quantiles")).tolist()
    if not 0 < len(levels) <= MAX_LEVELS:
        raise ValueError(f"give from 1 to {MAX_LEVELS:,} quantiles, not {len(levels):,}")
    labels = None if cluster is False else cluster
    options = {"weights": weights, "cluster": labels, "absorb": absorb, "missing": missing}
    inputs = read(X, y, data=data, intercept=intercept, **options)
    return QuantileFits(inputs, levels, cov_type, clusters_of(inputs, cov_type, cluster))


class QuantileFits:
    """The fits at several levels. `self[tau]` is the `Fit` at one of `quantiles`."""

    def __init__(
        self, inputs: Inputs, levels: list[float], cov_type: str, clusters: Factor | None
    ) -> None:
        self.quantiles, self._inputs, self._regression = levels, inputs, regression_of(inputs)
        self._cov_type, self._clusters = cov_type, clusters
        options: dict[str, Any] = {"weights": inputs.weights, "absorb": self._regression.absorbed}
        solutions = solve_quantiles(
            inputs.X, inputs.y, levels, intercept=inputs.intercept, **options
        )
        with progress("fitting"), naming_columns(inputs):
            self._solutions = dict(zip(self._counted("fitting"), solutions, strict=True))
        self._tables: dict[float, DataFrame] = {}

    def __repr__(self) -> str:
        return f"<QuantileFits: {len(self.quantiles)} levels, {len(self.names)} coefficients>"

    def __len__(self) -> int:
        return len(self.quantiles)

    def __iter__(self) -> Iterator[float]:
        return iter(self.quantiles)

    def __getitem__(self, tau: float) -> Fit:
        nearest = min(self.quantiles, key=lambda level: abs(level - tau))
        if not abs(nearest - tau) < 1e-12:  # 0.3 finds 3 * 0.1
            raise KeyError(f"{tau} is not among the quantiles: {listed(self.quantiles)}")
        return self.fits[nearest]

    @cached_property
    def fits(self) -> dict[float, Fit]:
        """The `Fit` at each level."""
        return {level: self._fit(level) for level in self.quantiles}

    @property
    def names(self) -> list[Any]:
        return self._inputs.names

    @property
    def params(self) -> Any:
        """A row for each level and a column for each coefficient."""
        rows = np.array([self._inputs.arrange(each.params) for each in self._solutions.values()])
        if self._inputs.index is None:
            return rows
        return labelled(rows, self.quantiles, self.names).rename_axis("quantile")

    def conf_int(self, alpha: float = 0.05) -> Any:
        """Limits at level 1 - alpha, each for one coefficient at one level.

        For arrays the shape is (levels, coefficients, 2). A frame is indexed by level and name.
        """
        limits = self.table(alpha).set_index(["quantile", "term"])[["lower", "upper"]]
        if self._inputs.index is None:
            return limits.to_numpy(copy=True).reshape(len(self), -1, 2)
        return limits

    def table(self, alpha: float = 0.05) -> "DataFrame":
        """A row for each level and coefficient: quantile, term and the columns of `Fit.table`."""
        import pandas as pd

        if alpha not in self._tables:
            # Each fit's inference holds several numbers a row, so only its table is kept.
            with progress("computing the intervals"):
                levels = self._counted("computing the intervals of")
                tables = {level: self._fit(level).table(alpha) for level in levels}
            self._tables[alpha] = pd.concat(tables, names=["quantile", "term"]).reset_index()
        return self._tables[alpha].copy()

    def summary(self, alpha: float = 0.05) -> "Summary":
        """The table as text, a coefficient at a time, with the reasons for any gaps."""
        from hdrobust.results.quantile_reports import summarise

        return summarise(
            self.table(alpha), self._fit(self.quantiles[0]), self._inputs.remarks, alpha
        )

    def plot(self, alpha: float = 0.05, terms: Sequence[Any] | None = None) -> "Figure":
        """Each of `terms` against the level, with its band. By default they are the first 24."""
        from hdrobust.results.quantile_reports import plot

        return plot(self.table(alpha), self._inputs, alpha, terms)

    def predict(self, X_new: Any = None, *, absorb: Any = None) -> Any:
        """The fitted quantiles, a column for each level, sorted within rows so as not to cross."""
        return self._sorted([fit.predict(X_new, absorb=absorb) for fit in self.fits.values()])

    def predict_quantile(self, X_new: Any, weights: Any = None, *, absorb: Any = None) -> Any:
        """`predict`, corrected as in `Fit.predict_quantile` for the pull towards the median."""
        with progress("predicting"):
            columns = [
                self._fit(level).predict_quantile(X_new, level, weights, absorb=absorb)
                for level in self._counted("predicting")
            ]
        return self._sorted(columns)

    def _counted(self, work: str) -> Iterator[float]:
        for count, level in enumerate(self.quantiles, 1):
            report(f"{work} quantile {count} of {len(self)}")
            yield level

    def _sorted(self, columns: list[Any]) -> Any:
        values = np.sort(np.column_stack(columns), axis=1)
        return (
            labelled(values, columns[0].index, self.quantiles) if is_pandas(columns[0]) else values
        )

    def _fit(self, level: float) -> Fit:
        solution = self._solutions[level]
        selection = Selection(self._regression, Quantile(level), solution, geometry=self._geometry)
        return Fit(Analysis(self._inputs, selection, self._cov_type, self._clusters))

    @cached_property
    def _geometry(self) -> Geometry:
        with limited_threads(self._inputs.X.shape):
            return measure(self._regression)
