"""A penalty's alpha, and perhaps the loss, chosen by leave-one-out residuals along a path."""

from dataclasses import dataclass, replace

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.leave_out import (
    LeftOut,
    leave_out,
    median_size,
    positive_root,
)
from hdrobust.inference.path import Path
from hdrobust.inference.path_fits import PathFitter
from hdrobust.inference.ranks import median, ranked
from hdrobust.inference.regression import Regression
from hdrobust.inference.scale import robust_sd
from hdrobust.inference.selection import Selection
from hdrobust.inference.symmetry import symmetry_pvalue, tied_share
from hdrobust.losses import L2, Huber, Loss
from hdrobust.penalties import Penalty, Ridge
from hdrobust.progress import report
from hdrobust.solvers import column_scales

_RATIO = 2**0.5  # of one alpha to the next; ridge, whose error is flatter, takes double steps
_RANGE = 1e9  # of alpha, at most
# The error jumps as slopes enter a lasso, and more so the more have entered. So its logarithm is
# raised by _CAUTION df / n, and smoothed over _SMOOTHING in log alpha. Least squares is judged with
# its largest squares counted linearly. Under t₃ errors these take about a tenth off the risk.
_CAUTION, _SMOOTHING, _SQUARED_SHARE = 0.15, 0.35, 0.95
_CLEAR_RISE = 2.0  # in standard errors
_NEGLIGIBLE = 0.1  # a change in the fit, relative to its own sampling error
_TIED_SHARE = 0.25  # with more rows at one value, only least squares is tried
_SKEW_LEVEL, _FAR = 0.01, 5.0  # the test of skew leaves out rows this many robust deviations away
_RUINED = 3.0  # a ratio of median residuals; log-normal errors alone give under 2
_RESCALINGS = 4


@dataclass(frozen=True)
class _Point:
    loss: Loss
    penalty: Penalty
    slopes: Array
    left_out: LeftOut
    size: float  # the mean size of those residuals


def fit_penalised(regression: Regression, loss: Loss | None, penalty: Penalty) -> Selection:
    """Fit a penalty, and settle what is left open: its alpha, Huber's threshold, or the loss."""
    if penalty.alpha is None:
        return _tune(regression, loss, penalty)
    if loss is None:
        raise ValueError("alpha is relative to the loss, so pass loss=, or leave alpha out too")
    if loss.needs_scale:
        resid, solution = _centred(regression), None
        for _ in range(_RESCALINGS):
            scaled = _scaled(regression, loss, resid)
            solution = regression.solve(scaled, penalty, solution)
            resid = leave_out(regression, scaled, penalty, solution).filled(resid).resid
        loss = _scaled(regression, loss, resid)
    return Selection(regression, loss, regression.solve(loss, penalty), penalty)


def _tune(regression: Regression, loss: Loss | None, penalty: Penalty) -> Selection:
    if not regression.X.shape[1]:
        raise ValueError("there are no slopes to penalise: X has no column but a constant")
    scales = column_scales(regression.X, regression.weights, regression.intercept)
    X = regression.X
    if regression.intercept:  # once, and not in each fit
        X = X - np.average(X, axis=0, weights=regression.weights)
    scaled = replace(regression, X=X / scales)
    del X
    penalty = penalty.with_standardise(False)
    paths = [_follow(scaled, loss or L2(), penalty)]
    if loss is None and tied_share(regression.y[regression.used]) < _TIED_SHARE:
        paths.append(_follow(scaled, Huber(), penalty))
    errors = [_mean_errors(scaled, points, _judge(scaled, points)) for points in paths]
    n = len(regression.y[regression.used])
    winners = [each[_least_smoothed(each, at, n)] for each, at in zip(paths, errors, strict=True)]
    scores = _mean_errors(scaled, winners, _judge(scaled, winners, winners[-1].loss))
    place = int(scores.argmin())
    if place and _needs_least_squares(scaled, winners[0], winners[place]):
        place = 0
    points, best = paths[place], winners[place]

    rivals = {each.loss: float(score) for each, score in zip(winners, scores, strict=True)}
    path = Path(
        alphas=np.array([each.penalty.alpha for each in points]),
        slopes=np.array([each.slopes / scales for each in points]),
        scales=scales,
        df=np.array([each.left_out.df for each in points]),
        errors=errors[place],
        chosen=[each is best for each in points].index(True),
        rivals=rivals if len(rivals) > 1 else {},
    )
    # From no start, it is the very fit that a user gets by passing this loss and penalty back.
    penalty = best.penalty.with_standardise(True)
    solution = regression.solve(best.loss, penalty)
    return Selection(regression, best.loss, solution, penalty, path=path, left_out=best.left_out)


def _needs_least_squares(regression: Regression, least_squares: _Point, rival: _Point) -> bool:
    """Under skewed errors only least squares predicts the mean, unless outliers have ruined it."""
    plain, resid = (each.left_out.resid[regression.used] for each in (least_squares, rival))
    near = np.abs(resid - median(resid)) <= _FAR * robust_sd(resid)
    is_ruined = median_size(plain) > _RUINED * median_size(resid)
    return not is_ruined and symmetry_pvalue(resid[near]) < _SKEW_LEVEL


def _follow(regression: Regression, loss: Loss, penalty: Penalty) -> list[_Point]:
    """Warm-started fits under ever weaker penalties, until no better one is in sight.

    A threshold that is left open follows the last fit's leave-one-out residuals.
    """
    resid = _centred(regression)
    if not robust_sd(resid[regression.used]):  # Huber's is then L1, whose alpha has other units.
        loss = _scaled(regression, loss, resid)
    first = _strongest(regression, _scaled(regression, loss, resid), penalty, resid)
    alpha, points, fitter = first, list[_Point](), PathFitter(regression)
    while alpha > first / _RANGE:
        scaled, weighted = _scaled(regression, loss, resid), penalty.with_alpha(alpha)
        report(f"tuning under {type(loss).__name__}: fit {len(points) + 1}, at alpha {alpha:.2g}")
        slopes, left_out = fitter.fit(scaled, weighted)
        if points and np.isnan(left_out.resid[regression.used]).all():
            break
        # A row that has come to decide a slope alone keeps the residual that it had without it.
        left_out = left_out.filled(resid)
        resid = left_out.resid
        size = float(np.abs(resid[regression.used]).mean())
        points.append(_Point(scaled, weighted, slopes, left_out, size))
        if _has_risen(regression, points) or _has_settled(regression, points):
            break
        alpha /= _RATIO**2 if isinstance(penalty, Ridge) else _RATIO
    return points


def _has_risen(regression: Regression, points: list[_Point]) -> bool:
    """Whether the error is clearly above its least, which lies two or more steps back."""
    if len(points) < 3 or points[-1] is _nearest(points):
        return False
    judge = _judge(regression, points)
    least = _mean_errors(regression, points, judge).argmin()
    rise = _errors(regression, points[-1], judge) - _errors(regression, points[least], judge)
    is_clear = rise.mean() > _CLEAR_RISE * rise.std() / np.sqrt(len(rise))
    return bool(is_clear and least < len(points) - 2)


def _has_settled(regression: Regression, points: list[_Point]) -> bool:
    """Whether the fit uses nearly all its freedom, and the last step hardly changed it."""
    resid = [each.left_out.resid[regression.used] for each in points[-2:]]
    n, df = len(resid[0]), points[-1].left_out.df
    if len(points) < 2 or df < 0.9 * min(n, regression.X.shape[1] + regression.intercept):
        return False
    sampling_error = median_size(resid[1]) * np.sqrt(df / n)
    return bool(np.abs(resid[1] - resid[0]).mean() <= _NEGLIGIBLE * sampling_error)


def _strongest(regression: Regression, loss: Loss, penalty: Penalty, resid: Array) -> float:
    """One step above the alpha at which a proximal step from zero hardly moves the fit."""
    (n, p), used = regression.X.shape, regression.used
    psi = loss.psi(resid)
    if regression.intercept:
        psi = replace(regression, X=regression.X[:, :0]).solve(loss).psi
    size = median_size(resid[used])
    curvature = median_size(psi[used]) / size
    forces = psi if regression.weights is None else psi * regression.weights
    unit = 1.0 if regression.weights is None else regression.weights.mean()
    free_step = np.sqrt(p) * (forces @ regression.X) / (n * unit * curvature)
    wanted = 3 * _NEGLIGIBLE * min(size * np.sqrt(p / n), np.linalg.norm(free_step))
    if not wanted:
        return curvature * unit
    t = positive_root(lambda t: float(wanted - np.linalg.norm(penalty.prox(free_step, t))), 1.0)
    return curvature * unit * t * _RATIO


def _centred(regression: Regression) -> Array:
    """The residuals of a fit with no slopes."""
    return regression.y - (median(regression.y[regression.used]) if regression.intercept else 0)


def _scaled(regression: Regression, loss: Loss, resid: Array) -> Loss:
    return loss.scaled(robust_sd(resid[regression.used])) if loss.needs_scale else loss


def _nearest(points: list[_Point]) -> _Point:
    return min(points, key=lambda each: each.size)


def _judge(regression: Regression, points: list[_Point], loss: Loss | None = None) -> Loss:
    """One loss by which to compare the points, with the threshold of the nearest fit."""
    nearest = _nearest(points)
    if not isinstance(loss := loss or nearest.loss, L2):
        return loss
    sizes = np.abs(nearest.left_out.resid[regression.used])
    return Huber(ranked(sizes, int(_SQUARED_SHARE * len(sizes))) or 1.0)


def _errors(regression: Regression, point: _Point, judge: Loss) -> Array:
    """Each row's weighted leave-one-out loss."""
    errors = judge.rho(point.left_out.resid[regression.used])
    if regression.weights is None:
        return errors
    weights = regression.weights[regression.used]
    return errors * (weights / weights.mean())


def _mean_errors(regression: Regression, points: list[_Point], judge: Loss) -> Array:
    return np.array([_errors(regression, each, judge).mean() for each in points])


def _least_smoothed(points: list[_Point], errors: Array, n: int) -> int:
    logs = np.log([each.penalty.strength for each in points])
    kernel = np.exp(-0.5 * ((logs[:, None] - logs) / _SMOOTHING) ** 2)
    df = np.array([each.left_out.df for each in points])
    criterion = np.log(errors + 1e-300) + _CAUTION * df / n
    return int(np.argmin(kernel @ criterion / kernel.sum(axis=1)))
