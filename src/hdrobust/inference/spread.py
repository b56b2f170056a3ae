"""A model of the size of each row's error, given its weight and its columns.

It shapes the prediction intervals and the outlier scores. The covariance uses it only as a
working model, and holds if it is wrong.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.heteroskedasticity import clipped_sizes, dependent_columns, recentred
from hdrobust.inference.noise import Noise
from hdrobust.inference.ranks import median
from hdrobust.solvers import row_blocks

FITTED, LOG_WEIGHT = -2, -1  # as variables, they follow the columns
_MAX_ROWS = 4000  # more would only find dependence that is too weak to matter
_MAX_TERMS = 8
_MAX_PIECES, _ROWS_A_PIECE = 4, 50
_ITERATIONS, _LARGEST_MOVE, _TOLERANCE = 25, 2.0, 0.02  # the last two in a log size
# Keeps a spread finite in a group whose errors are all zero.
_RIDGE = 0.1
# Unless the fitted values vary this many times more than their error, that would pass for a spread.
_CLEAR_SIGNAL = 3.0


@dataclass(frozen=True)
class Covariates:
    """What the size of an error may depend on. The weights have mean 1 in the data."""

    X: Array
    weights: Array
    fitted: Array

    def variable(self, index: int) -> Array:
        """A column of X, or FITTED or LOG_WEIGHT."""
        if index >= 0:
            return self.X[:, index]
        return self.fitted if index == FITTED else np.log(self.weights)

    def take(self, rows: np.ndarray | slice) -> "Covariates":
        return Covariates(self.X[rows], self.weights[rows], self.fitted[rows])


@dataclass(frozen=True)
class Term:
    """A broken line in one variable, which is flat beyond its outer knots."""

    variable: int
    knots: Array

    def basis(self, rows: Covariates) -> Array:
        starts, lengths = self.knots[:-1, None], np.diff(self.knots)[:, None]
        return np.clip((rows.variable(self.variable) - starts) / lengths, 0, 1).T


class Errors(NamedTuple):
    """A leave-one-out residual is centre · its error's size + standard · its own size."""

    centre: float  # which skewness or a quantile loss moves from zero
    standard: Array  # for each informative row


@dataclass(frozen=True)
class Spread:
    """An error's size is exp(the sum of the terms) / √weight, up to a constant.

    `columns` are those on which the size depends, the strongest first.
    """

    geometry: Geometry
    rows: Covariates
    terms: tuple[Term, ...] = ()
    slopes: Array = field(default_factory=lambda: np.zeros(0))
    columns: tuple[int, ...] = ()

    def own(self, rows: Covariates) -> Array:
        """The size of each row's own error."""
        logs = np.zeros(len(rows.weights))
        for block in row_blocks(len(logs), len(self.slopes)) if self.terms else ():
            logs[block] = _basis(self.terms, rows.take(block)) @ self.slopes
        return np.exp(logs) / np.sqrt(rows.weights)

    @cached_property
    def sizes(self) -> Array:
        return self.own(self.rows)

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.sizes))

    @cached_property
    def unweighed_sizes(self) -> Array:
        """The same, if every row had the mean weight."""
        alike = replace(self.rows, weights=np.ones(self.geometry.size))
        return self.sizes * self.own(alike) / self.own(self.rows)

    @cached_property
    def pooled(self) -> float:
        """The weighted variance of the errors that reach the fits of other rows.

        It is a geometric mean, since a resistant loss does not pass on the widest errors.
        """
        return float(np.exp(self.geometry.pooled(np.log(self.rows.weights * self.sizes**2))))

    @cached_property
    def left_out_sizes(self) -> Array:
        return self.with_fit(self.sizes)

    def with_fit(self, sizes: Array) -> Array:
        """The size of each leave-one-out residual: that of its error, and of the fit's."""
        return np.sqrt(sizes**2 + self.pooled * self.geometry.odds / self.rows.weights)

    def errors(self, loo_resid: Array, sizes: Array | None = None) -> Errors:
        """The pooled errors, if the rows' own have these sizes, or else the model's."""
        seen, sizes = self.geometry.seen, self.sizes if sizes is None else sizes
        centre = median((loo_resid / sizes)[seen])
        return Errors(centre, ((loo_resid - centre * sizes) / self.with_fit(sizes))[seen])


def fit_spread(geometry: Geometry, rows: Covariates, noise: Noise, *, by_columns: bool) -> Spread:
    """Add the variable that the sizes depend on most, until they depend on no other."""
    spread, loo_resid = Spread(geometry, rows), noise.loo_resid
    if not (by_columns or geometry.is_weighted) or not noise.scale > 0:
        return spread
    sample = geometry.sample(np.nan_to_num(loo_resid), _MAX_ROWS)
    few, leverage = rows.take(sample), geometry.leverage[sample]
    table = np.column_stack([few.X, few.variable(FITTED), few.variable(LOG_WEIGHT)])

    def among(variables: np.ndarray, tried: int) -> np.ndarray:
        scores = np.zeros(geometry.size)
        scores[geometry.seen] = spread.errors(loo_resid).standard
        scores = recentred(geometry, scores)[sample]
        return variables[dependent_columns(table.take(variables, 1), leverage, scores, tried)]

    def add(variable: int, pieces: int) -> Spread:
        levels = np.linspace(0, 1, pieces + 1).clip(0.01, 0.99)
        knots = np.unique(np.quantile(table[:, variable], levels, method="nearest"))
        if pieces == 1 or len(knots) == 1:  # a straight line, or a rare dummy
            knots = np.quantile(table[:, variable], [0, 1])
        terms = (*spread.terms, Term(variable, knots))
        start = np.concatenate([spread.slopes, np.zeros(len(knots) - 1)])
        slopes = _fit_slopes(_basis(terms, few), start, few, leverage, loo_resid[sample])
        return replace(spread, terms=terms, slopes=slopes)

    if geometry.is_weighted and len(among(np.array([LOG_WEIGHT]), 1)):
        spread = add(LOG_WEIGHT, 1)
    variables = np.arange(rows.X.shape[1])
    if not by_columns or not len(variables):
        return spread
    fit_error = noise.scale * np.sqrt(geometry.rank / geometry.size)
    if len(variables) > 1 and few.fitted.std() > _CLEAR_SIGNAL * fit_error:
        variables = np.append(variables, FITTED)
    found = among(variables, len(variables))
    spread = replace(spread, columns=tuple(found[found >= 0].tolist()))
    pieces = int(np.clip((1 - leverage).sum() // _ROWS_A_PIECE, 2, _MAX_PIECES))
    while len(found) and len(spread.terms) < _MAX_TERMS:
        spread = add(found[0], pieces)
        found = among(found[1:], len(variables)) if len(found) > 1 else found[1:]
    return spread


def _basis(terms: tuple[Term, ...], rows: Covariates) -> Array:
    return np.column_stack([np.empty((len(rows.weights), 0)), *(t.basis(rows) for t in terms)])


def _fit_slopes(
    basis: Array, slopes: Array, rows: Covariates, leverage: Array, errors: Array
) -> Array:
    """Fisher scoring, until the clipped sizes of the standardised errors show no trend."""
    reach, odds = leverage * (1 - leverage), leverage / (1 - leverage)
    radius, last = _LARGEST_MOVE, np.zeros(len(errors))
    for _ in range(_ITERATIONS):
        own = np.exp(2 * basis @ slopes)
        total = own + odds * np.exp(reach @ np.log(own) / reach.sum())
        weighted = errors * np.sqrt(rows.weights)
        centre = median(weighted / np.sqrt(own))
        sizes = clipped_sizes((weighted - centre * np.sqrt(own)) / np.sqrt(total))
        if not sizes.any():
            break
        share = own / total
        design = (basis - share**2 @ basis / (share @ share)) * share[:, None]
        information = design.T @ design + _RIDGE * np.eye(len(slopes))
        move = np.linalg.solve(information, design.T @ (sizes / sizes.mean() - 1) - _RIDGE * slopes)
        change = design @ move / share
        radius /= 2 if change @ last < 0 else 1  # it overshot
        size, last = np.abs(change).max(), change
        slopes = slopes + move * radius / max(size, radius)
        if min(size, radius) < _TOLERANCE:
            break
    return slopes
