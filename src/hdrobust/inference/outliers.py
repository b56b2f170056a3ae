"""Gross outliers: rows far beyond what the law of the other errors and their own width explain.

A start that resists outliers in y and in X names suspects. Each row is then predicted by least
squares from the rows that are not suspect, and judged by that error.
"""

from dataclasses import replace

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.ranks import median
from hdrobust.inference.regression import Regression
from hdrobust.inference.remoteness import Remoteness
from hdrobust.inference.scale import NORMAL_MAD
from hdrobust.inference.scores import FEWEST_FREE_ROWS, Scorer, Scores, free_rows
from hdrobust.inference.tails import FIRST_BULK
from hdrobust.losses import Quantile

_START = Quantile(0.50007)  # L1, but unique in a group of even size, whatever the rows' order
_MAX_ROUNDS = 4
_OUTVOTED = 0.42  # a half, less what other columns may take from it, and over two in five
# A suspect keeps this much weight, so that the geometry tells the variance of its prediction.
# If it still has some leverage, then the other rows cannot predict it.
_TRACE, _UNPREDICTED = 1e-12, 1e-7


def screen(regression: Regression, geometry: Geometry) -> tuple[Scores, float]:
    """Judge the rows whatever the loss. The gross ones can be left out without a loss of rank.

    The number is the share of the spare rows that lie exactly on the start.
    """
    if (df := free_rows(geometry)) < FEWEST_FREE_ROWS:
        return Scores.at_cutoff(0 * geometry.leverage, df).among_all(regression, geometry), 0.0
    remoteness = Remoteness.of(regression, geometry)
    start = reweighted(regression, geometry, remoteness.weights).solve(_START)
    scorer, resid = Scorer(regression, geometry, start), start.resid[geometry.rows]
    if (suspects := scorer.off_plane) is None:
        sizes = np.abs(resid)
        sd = median(sizes[sizes > scorer.rounding]) / NORMAL_MAD
        suspects = sizes > FIRST_BULK * sd
    scorer.remote = remoteness.is_remote
    scorer.trusted = ~(suspects & remoteness.is_far_in_a_column)
    trace = _TRACE * remoteness.nearness**2 / np.maximum(geometry.weights, 1)
    cleared = np.zeros(geometry.size, dtype=bool)
    for _ in range(_MAX_ROUNDS):
        left_out = _with_outvoted(geometry, suspects, cleared)
        errors, df = _prediction_errors(regression, geometry, resid, left_out, trace)
        scores, seen = scorer.scores(errors, df), ~np.isnan(errors)
        if not seen.any():
            break
        sizes = np.abs(errors - median(errors[seen]))
        far = (sizes > FIRST_BULK * median(sizes[seen]) / NORMAL_MAD) | scores.gross
        new, vouched = far & ~left_out, left_out & seen & ~far
        # A good leverage point that comes back sharpens the verdict on its doubtful neighbours.
        sharpens = (vouched & scorer.remote).any() and (far & ~scores.gross & scorer.remote).any()
        if not (sharpens or (new & scores.gross).any() or geometry.leverage[new].sum() >= 1):
            break
        suspects, cleared = far | (left_out & ~seen), cleared | vouched
    within = np.clip(scores.values, -scores.cutoff, scores.cutoff)
    scores = replace(scores, values=np.where(left_out, scores.values, within))
    ties = np.count_nonzero(np.abs(resid) <= scorer.rounding) - geometry.rank
    return scores.among_all(regression, geometry), max(int(ties), 0) / free_rows(geometry)


def reweighted(regression: Regression, geometry: Geometry, factors: Array) -> Regression:
    """The regression with the weights of the geometry's rows multiplied by the factors."""
    if np.all(factors == 1):
        return regression
    given = regression.weights
    weights = np.ones(len(regression.y)) if given is None else given.copy()
    weights[geometry.rows] *= factors
    return replace(regression, weights=weights)


def _with_outvoted(geometry: Geometry, suspects: np.ndarray, cleared: np.ndarray) -> np.ndarray:
    """Add the rest of any group that is half suspect, since nothing says which half is wrong.

    The other rows then cannot predict that group, and it stays. A row that they can is `cleared`.
    """
    for _ in range(2):
        share = suspects - geometry.unexplained(suspects.astype(float))
        if not (added := (share > _OUTVOTED) & ~suspects & ~cleared).any():
            break
        suspects = suspects | added
    return suspects


def _prediction_errors(
    regression: Regression, geometry: Geometry, resid: Array, suspects: np.ndarray, trace: Array
) -> tuple[Array, int]:
    """Each row's error from the other rows that are not suspect, as if its leverage were zero."""
    if suspects.any():
        geometry = measure(reweighted(regression, geometry, np.where(suspects, trace, 1.0)))
    known = np.where(suspects, 0.0, resid)
    loo = (resid - known + geometry.unexplained(known)) * (1 + geometry.odds)
    variance = 1 + geometry.odds / geometry.weights / np.mean(~suspects | suspects.all())
    predicted = np.where(suspects, geometry.leverage < _UNPREDICTED, geometry.informative)
    # With few spare rows, leaving out the worst flatters the others, as if there were fewer still.
    free = np.sum(1 - geometry.leverage[~suspects])
    df = round(free * np.sqrt(max(free, 0) / max(int(np.count_nonzero(~suspects)), 1)))
    return np.where(predicted, loo / np.sqrt(variance), np.nan), df
