"""`fit`: from the user's data to a `Fit`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hdrobust.data import Factor, Inputs, read
from hdrobust.errors import DependentColumnsError
from hdrobust.inference.choice import choose
from hdrobust.inference.learning import learn
from hdrobust.inference.regression import Regression
from hdrobust.inference.scale import error_sd
from hdrobust.inference.selection import Selection
from hdrobust.inference.tuning import fit_penalised
from hdrobust.inference.uncertainty import COV_TYPES
from hdrobust.losses import Loss
from hdrobust.penalties import Penalty
from hdrobust.progress import progress_if_large
from hdrobust.results.analysis import Analysis
from hdrobust.results.model import Fit
from hdrobust.solvers.threads import limited_threads
from hdrobust.spelling import AUTO, LEARN, as_loss, as_penalty

# With fewer levels than this, an absorbed factor's clusters would leave too few degrees of freedom.
FEWEST_CLUSTERS = 15


def fit(
    X: Any,
    y: Any = None,
    loss: Loss | str | None = None,
    intercept: bool = True,
    weights: Any = None,
    penalty: Penalty | str | None = None,
    *,
    data: Any = None,
    cov_type: str = "robust",
    cluster: Any = None,
    absorb: Any = None,
    missing: str = "raise",
) -> Fit:
    """Minimise (1/n) Σ w_i rho(y_i - mu - x_i'beta) + alpha P(beta).

    Parameters
    ----------
    X : array, DataFrame or str
        The columns, of which a constant one serves as the intercept; or a formula, such as
        "y ~ a + C(b) | firm". A formula is Python code: never pass one that you do not trust.
    y : array, Series or DataFrame
        The response; or, after a formula, its data.
    loss : Loss or str, optional
        A loss or its spelling, or "learn" for the best convex loss for these errors. By default,
        the most precise loss that estimates effects on the mean, with gross outliers set aside.
    intercept : bool
        Whether to fit mu.
    weights : array or str, optional
        The weight of each row, or the name of their column. They are not counts of rows.
    penalty : Penalty or str, optional
        With no alpha, it is tuned. A penalised fit has no intervals for its coefficients.
    data : DataFrame, optional
        A formula's data, in place of `y`.
    cov_type : {"robust", "iid"}
        Whether the errors' law may differ from row to row, or is the same.
    cluster : array, str or False, optional
        A label for each row, or the name of their column: errors may be dependent within a label.
        By default, the first absorbed factor if it has 15 levels or more; False for none.
    absorb : array, str or a list of them, optional
        The labels of factors that get an effect for each level, and no coefficient.
    missing : {"raise", "drop"}
        What to do with a row that lacks a value.

    Returns
    -------
    Fit
        The estimate. Everything inferential is computed on first use.
    """
    penalty = as_penalty(penalty)
    options = {"data": data, "intercept": intercept, "weights": weights, "absorb": absorb}
    labels = None if cluster is False else cluster
    inputs = read(X, y, **options, cluster=labels, missing=missing, penalised=bool(penalty))
    clusters = clusters_of(inputs, cov_type, cluster)
    if clusters and penalty and penalty.alpha is None and not inputs.absorbed:
        raise ValueError("tuning leaves out one row at a time, so it takes no cluster: give alpha")
    shown = progress_if_large("fitting", inputs.X.size)
    with shown, naming_columns(inputs), limited_threads(inputs.X.shape):
        selection = _select(regression_of(inputs), loss, penalty)
    return Fit(Analysis(inputs, selection, cov_type, clusters))


def regression_of(inputs: Inputs) -> Regression:
    absorbed = tuple(factor.codes for factor in inputs.absorbed)
    return Regression(inputs.X, inputs.y, inputs.weights, inputs.intercept, absorbed)


def clusters_of(inputs: Inputs, cov_type: str, cluster: Any) -> Factor | None:
    """The factor within which the errors may be dependent."""
    if cov_type not in COV_TYPES:
        raise ValueError(f'cov_type must be "robust" or "iid", not {cov_type!r}')
    if inputs.clusters and cov_type == "iid":
        raise ValueError('cov_type="iid" means independent errors: leave out either it or cluster')
    if inputs.clusters and len(inputs.clusters.levels) < 2:
        raise ValueError("every row is in one cluster: the intervals need several")
    if cluster is None and cov_type == "robust" and inputs.absorbed:
        first = inputs.absorbed[0]
        return first if len(first.levels) >= FEWEST_CLUSTERS else None
    return inputs.clusters


@contextmanager
def naming_columns(inputs: Inputs) -> Iterator[None]:
    """Give the user's names to the dependent columns that a solver reports."""
    try:
        yield
    except DependentColumnsError as error:
        raise type(error)(inputs.name_columns(error.columns)) from None


def _select(regression: Regression, loss: Loss | str | None, penalty: Penalty | None) -> Selection:
    """Fit the estimator, once the data have settled what the user left open."""
    word = loss.strip().lower() if isinstance(loss, str) else None
    if word == LEARN:
        if penalty:
            raise ValueError("'learn' takes no penalty: leave the loss out, and it is chosen")
        return learn(regression)
    named = None if loss is None or word == AUTO else as_loss(loss)
    if penalty:
        return fit_penalised(regression, named, penalty)
    if named is None:
        return choose(regression)
    if named.needs_scale:
        named = named.scaled(error_sd(regression))
    return Selection(regression, named, regression.solve(named))
