"""From a guess to a certified vertex, pivoting only on the rows whose status is in doubt.

The other rows keep their guessed dual values. Those that prove wrong join the working set, which
only grows, so that at worst the last round solves the whole problem.
"""

from typing import NamedTuple

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.solvers.quantile.admm import Guess
from hdrobust.solvers.quantile.basis import Basis
from hdrobust.solvers.quantile.compiled import compiled
from hdrobust.solvers.quantile.conditioning import Scales
from hdrobust.solvers.quantile.pivots import OPTIMAL, UNBOUNDED, Rows, pivot_to_optimum

EPSILON = float(np.finfo(float).eps)
DUAL_TOLERANCE = 1e-11
MAX_LENIENCY = 1000
MAX_ROUNDS = 60
TUNE = dict(m=None, sig=1.0, rounds=0)


class Vertex(NamedTuple):
    """A minimiser that fits the rows in `basis` exactly, with the proof that it is one.

    The proof is `dual`: A'dual = 0, it lies within the bounds, and it equals the upper bound
    where the residual is positive and the lower bound where it is negative.
    """

    coef: Array
    dual: Array
    basis: Rows
    iterations: int
    gap: float


def find_vertex(
    A: Array, y: Array, lower: Array, upper: Array, guess: Guess, scales: Scales
) -> Vertex:
    n, p = A.shape
    spare = TUNE["m"] or int(30 + 0.3 * p + (n * p) ** 0.5 * 0.2)
    while True:
        nearest = _nearest(guess.distance, p + spare)
        lead = (p - np.arange(len(nearest))) / (TUNE["sig"] * p**0.5)
        basis = Basis(A, nearest, np.exp(np.arcsinh(lead)) / scales.rows[nearest])
        if len(nearest) == n or not basis.is_singular(scales):
            break
        spare *= 4
    working = np.zeros(n, bool)
    working[nearest] = True
    dual, resid, wrong = np.clip(guess.dual, lower, upper), np.empty(n), np.empty(n, bool)
    status, pivots, leniency = None, 0, 1.0
    for TUNE["rounds"] in range(MAX_ROUNDS):
        rows = basis.rows
        block = A[rows]
        coef = basis.solve(y[rows])
        correction = basis.solve(y[rows] - block @ coef)
        coef += correction
        error = 4 * leniency * (np.abs(correction) + EPSILON * np.abs(coef))
        floor = 4 * leniency * EPSILON * np.sort(np.abs(y[rows]) / scales.rows[rows])[p // 2]
        error += floor / scales.columns / p**0.5
        dual[rows] = 0.0
        imbalance = _check_rows(A, y, coef, error, dual, lower, upper, resid, wrong)
        wrong[rows] = False
        dual[rows] = -basis.express(imbalance)
        dual[rows] -= basis.express(imbalance + dual[rows] @ block)
        tolerance = leniency * DUAL_TOLERANCE
        gap = np.maximum(dual[rows] / lower[rows], dual[rows] / upper[rows]).max(initial=1.0) - 1
        if gap <= tolerance and not wrong.any():
            return Vertex(coef, np.clip(dual, lower, upper), np.sort(rows), pivots, float(gap))

        if status is not None:
            missed = np.count_nonzero(wrong & ~working)
            if (status == UNBOUNDED and not working.all()) or missed > spare:
                spare *= 2
                working[_nearest(guess.distance, p + spare)] = True
            elif missed:
                working |= wrong
            else:
                leniency = min(4 * leniency, MAX_LENIENCY)
        working[rows] = False
        others = np.flatnonzero(working)
        working[rows] = True
        tableau = (
            np.ascontiguousarray(basis.express(A[others].T)) if len(others) else np.empty((p, 0))
        )
        rows = rows.copy()
        status, count = pivot_to_optimum(
            tableau,
            rows,
            others,
            resid[others],
            dual,
            lower,
            upper,
            scales.rows,
            tolerance / 2,
            100 + 20 * p,
        )
        pivots += count
        basis = Basis(A, rows, 1 / scales.rows[rows])
    raise ConvergenceError("the quantile fit could not be certified as optimal")


def _nearest(distance: Array, count: int) -> Rows:
    """The rows with the `count` smallest distances, in order."""
    if 2 * count >= len(distance):
        return distance.argsort()[:count]
    rows = distance.argpartition(count)[:count]
    return rows[distance[rows].argsort()]


@compiled
def _check_rows(A, y, coef, error, dual, lower, upper, resid, wrong):
    n, p = A.shape
    imbalance = np.zeros(p)
    for i in range(n):
        fitted = noise = 0.0
        weight = dual[i]
        for j in range(p):
            fitted += A[i, j] * coef[j]
            noise += abs(A[i, j]) * error[j]
            imbalance[j] += A[i, j] * weight
        r = y[i] - fitted
        resid[i] = r = 0.0 if abs(r) <= noise else r
        wrong[i] = not (r == 0 or (r > 0 and weight == upper[i]) or (r < 0 and weight == lower[i]))
    return imbalance
