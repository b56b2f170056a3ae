"""`Fit`: the estimate, and everything that is inferred from it on first use."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.choice import Choice
from hdrobust.inference.contrasts import read_contrasts
from hdrobust.inference.covariance import Spreads, covariance_root
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.inputs import Inputs, is_pandas
from hdrobust.inference.noise import Noise, estimate
from hdrobust.inference.prediction import ErrorLaw
from hdrobust.inference.wald import FTest, Tester, TTest, require_probability
from hdrobust.losses import Loss
from hdrobust.penalties import Penalty
from hdrobust.solvers import Solution

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from hdrobust.inference.summary import Summary


class Fit:
    """A fitted model. Its results are pandas objects if X was one, and arrays otherwise."""

    def __init__(
        self,
        inputs: Inputs,
        loss: Loss,
        solution: Solution,
        penalty: Penalty | None = None,
        choice: Choice | None = None,
    ) -> None:
        self.loss, self.penalty, self.objective = loss, penalty, solution.objective
        self._inputs, self._solution, self._choice = inputs, solution, choice
        self._params = inputs.arrange(solution.params)
        self._fitted = inputs.y - solution.resid

    def __repr__(self) -> str:
        return f"<Fit: {self.loss}, {self.nobs} rows, {len(self._params)} coefficients>"

    @property
    def names(self) -> list[Any]:
        """The names of the coefficients. Column j of an array is named `xj`."""
        return self._inputs.names

    @property
    def response(self) -> str:
        return self._inputs.labels.response if self._inputs.labels else "y"

    @property
    def params(self) -> Any:
        """The intercept, then the slopes. A constant column of X keeps its own place."""
        return self._by_coefficient(self._params)

    @property
    def resid(self) -> Any:
        return self._by_row(self._solution.resid)

    @property
    def fittedvalues(self) -> Any:
        return self._by_row(self._fitted)

    @property
    def nobs(self) -> int:
        """The number of rows of positive weight."""
        weights = self._inputs.weights
        return len(self._fitted) if weights is None else int(np.count_nonzero(weights))

    @property
    def kappa(self) -> float:
        """The number of slopes over the number of rows."""
        return self._inputs.X.shape[1] / self.nobs

    @property
    def bse(self) -> Any:
        """Standard errors. For any that is NaN, `notes` says why."""
        return self._by_coefficient(self._coefficients.sd)

    @property
    def tvalues(self) -> Any:
        return self._by_coefficient(self._coefficients.tvalue)

    @property
    def pvalues(self) -> Any:
        return self._by_coefficient(self._coefficients.pvalue)

    @property
    def df(self) -> Any:
        """The degrees of freedom of each coefficient's t statistic."""
        return self._by_coefficient(self._coefficients.df)

    @property
    def notes(self) -> dict[Any, str]:
        """For each coefficient that has no interval, the reason."""
        pairs = zip(self.names, self._coefficients.notes, strict=True)
        return {name: note for name, note in pairs if note}

    def conf_int(self, alpha: float = 0.05) -> Any:
        """The lower and upper limits for each coefficient, at level 1 - alpha."""
        return self._by_coefficient(self._coefficients.conf_int(alpha), ["lower", "upper"])

    def cov_params(self) -> Any:
        known = np.where(np.isnan(self._coefficients.sd), np.nan, 1.0)[:, None]
        root = known if self.penalty else known * self._tester.root
        return self._by_coefficient(root @ root.T, self.names)

    def t_test(self, contrast: Any, value: Any = 0.0) -> TTest:
        """Test each contrast alone: "a - b = 1", {"a": 1, "b": -1}, a vector or a matrix."""
        matrix, null = read_contrasts(contrast, value, self.names)
        if self.penalty:
            return TTest.withheld(matrix @ self._params)
        return self._tester.t_test(matrix, null)

    def f_test(self, contrasts: Any, value: Any = 0.0) -> FTest:
        """Test several contrasts at once. A list of names tests that all of those are zero."""
        return self._tester.f_test(*read_contrasts(contrasts, value, self.names))

    @property
    def risk(self) -> float:
        """The estimate of r²: the mean squared error that the slopes add to a prediction."""
        return self._risk(self._noise)

    @property
    def candidates(self) -> dict[Loss, float]:
        """The estimated risk of each loss that was tried, if the loss was chosen from the data."""
        tried = self._choice.candidates if self._choice else []
        return {each.loss: self._risk(each.noise) for each in tried}

    @property
    def gain(self) -> float | None:
        """The share of the risk of least squares that a chosen loss saves, as estimated."""
        if self._choice is None:
            return None
        least_squares = self._choice.candidates[0].noise.scale
        return 1 - (self._noise.scale / least_squares) ** 2 if least_squares > 0 else 0.0

    @property
    def leverage(self) -> Any:
        """The diagonal of the weighted least squares hat matrix."""
        return self._by_row(self._every_row(self._geometry.leverage, 0.0))

    @property
    def loo_resid(self) -> Any:
        """Each row's residual from a fit without it, approximately; NaN at full leverage."""
        return self._by_row(self._every_row(self._noise.loo_resid, self._solution.resid))

    @property
    def outlier_scores(self) -> Any:
        """The leave-one-out residuals, corrected for leverage, in robust standard deviations."""
        scores = self._errors.scores(self._inputs.rounding(self._solution))
        return self._by_row(self._every_row(scores, np.nan))

    @property
    def outlier_cutoff(self) -> float:
        return self._errors.cutoff

    @property
    def outliers(self) -> Any:
        """True for each row that is too far out for Gaussian errors, at 5% for the whole sample."""
        return abs(self.outlier_scores) > self.outlier_cutoff

    def predict(self, X_new: Any = None) -> Any:
        """The fitted function at new rows, or at the data's own."""
        if X_new is None:
            return self.fittedvalues
        return _like(X_new, self._inputs.new_design(X_new) @ self._params)

    def predict_quantile(self, X_new: Any, tau: Any, weights: Any = None) -> Any:
        """The value that a new response falls below with probability tau; a column for each tau."""
        require_probability("tau", tau)
        values = self._quantiles(X_new, np.atleast_1d(tau), weights)
        return _like(X_new, values, list(tau)) if np.ndim(tau) else _like(X_new, values[:, 0])

    def predict_interval(self, X_new: Any, alpha: float = 0.05, weights: Any = None) -> Any:
        """Lower and upper limits that hold a new response with probability 1 - alpha.

        After a weighted fit, `weights` are the new rows'. Without them, a new row is taken to have
        a weight drawn from the data's.
        """
        require_probability("alpha", alpha)
        values = self._quantiles(X_new, np.array([alpha / 2, 1 - alpha / 2]), weights)
        return _like(X_new, values, ["lower", "upper"])

    def table(self, alpha: float = 0.05) -> "DataFrame":
        """A row for each coefficient: coef, std_err, t, df, p_value, lower, upper and note."""
        import pandas as pd

        each = self._coefficients
        lower, upper = each.conf_int(alpha).T
        columns = {
            "coef": each.effect,
            "std_err": each.sd,
            "t": each.tvalue,
            "df": each.df,
        }
        columns |= {"p_value": each.pvalue, "lower": lower, "upper": upper}
        return pd.DataFrame(columns, index=self.names).assign(note=each.notes)

    def summary(self, alpha: float = 0.05) -> "Summary":
        from hdrobust.inference.summary import summarise

        is_weighted = not self.penalty and self._geometry.is_weighted
        power = self._spreads.power if is_weighted else None
        return summarise(self, self._coefficients, alpha, power)

    def plot_diagnostics(self) -> "Figure":
        from hdrobust.inference.plots import diagnostics

        return diagnostics(self)

    @cached_property
    def _geometry(self) -> Geometry:
        if self.penalty:
            raise ValueError("a penalised fit has no joint test, risk or leave-one-out residuals")
        if self._choice:
            return self._choice.geometry
        self._inputs.require_unchanged(self._solution, self._fitted)
        return measure(self._inputs)

    @cached_property
    def _noise(self) -> Noise:
        if self._choice:
            return self._choice.best.noise
        return estimate(self._inputs, self._geometry, self.loss, self._solution)

    @cached_property
    def _spreads(self) -> Spreads:
        return Spreads.best(self._geometry, self._noise)

    @cached_property
    def _errors(self) -> ErrorLaw:
        return ErrorLaw.from_noise(self._noise, self._spreads)

    @cached_property
    def _tester(self) -> Tester:
        root = covariance_root(self._noise, self._spreads)
        return Tester(self._inputs, self.loss, self._solution, self._geometry, self._noise, root)

    @cached_property
    def _coefficients(self) -> TTest:
        return TTest.withheld(self._params) if self.penalty else self._tester.t_test(None, 0.0)

    def _risk(self, noise: Noise) -> float:
        geometry = self._geometry
        if noise.obstacle:
            return np.nan
        variance = (geometry.odds / geometry.weights)[geometry.informative].mean()
        return float(noise.scale**2 * variance * self._inputs.X.shape[1] / len(self._params))

    def _quantiles(self, X_new: Any, levels: Array, weights: Any) -> Array:
        design = self._inputs.new_design(X_new)
        if self._noise.obstacle:
            raise ValueError(f"predictions cannot be calibrated: {self._noise.obstacle}")
        return (design @ self._params)[:, None] + self._errors.quantiles(design, levels, weights)

    def _every_row(self, values: Array, at_zero_weight: Any) -> Array:
        full = np.zeros(len(self._fitted)) + at_zero_weight
        full[self._geometry.rows] = values
        return full

    def _by_row(self, values: Array) -> Any:
        labels = self._inputs.labels
        return _label(values, labels.rows) if labels else values.copy()

    def _by_coefficient(self, values: Array, columns: Any = None) -> Any:
        return _label(values, self.names, columns) if self._inputs.labels else values.copy()


def _like(X_new: Any, values: Array, columns: Any = None) -> Any:
    has_rows = is_pandas(X_new) and len(X_new) == len(values)
    return _label(values, X_new.index, columns) if has_rows else values


def _label(values: Array, index: Any, columns: Any = None) -> Any:
    import pandas as pd

    if values.ndim == 1:
        return pd.Series(values, index=index, copy=True)
    return pd.DataFrame(values, index=index, columns=columns, copy=True)
