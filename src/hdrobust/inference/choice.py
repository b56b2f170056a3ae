"""The choice of a loss by estimated risk, among L2, Huber thresholds and L1."""

from dataclasses import dataclass

import numpy as np

from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.inputs import Inputs
from hdrobust.inference.noise import TIED, Noise, estimate
from hdrobust.losses import L1, L2, Huber, Loss
from hdrobust.solvers import Solution

THRESHOLDS = (0.4, 1.0, 2.0)  # in units of the median size of the L1 fit's free residuals
_FEWEST_FREE = 3
_CAUTION = 1.0


@dataclass(frozen=True)
class Candidate:
    loss: Loss
    solution: Solution
    noise: Noise


@dataclass(frozen=True)
class Choice:
    """Least squares is the first of the candidates."""

    candidates: list[Candidate]
    best: Candidate
    geometry: Geometry


def choose(inputs: Inputs) -> Choice:
    least_squares = inputs.solve(L2())
    geometry = measure(inputs)

    def candidate(loss: Loss, solution: Solution) -> Candidate:
        return Candidate(loss, solution, estimate(inputs, geometry, loss, solution))

    candidates = [candidate(L2(), least_squares)]
    n, q = geometry.basis.shape
    if candidates[0].noise.scale > 0 and n - q >= _FEWEST_FREE:
        solution = inputs.solve(L1())
        absolute = candidate(L1(), solution)
        sizes = np.abs(solution.resid[geometry.rows])
        sizes = sizes[sizes > inputs.rounding(solution)]
        # If y takes few values, a small threshold only shrinks the slopes towards zero.
        thresholds = THRESHOLDS[-1:] if absolute.noise.obstacle == TIED else THRESHOLDS
        for threshold in thresholds if absolute.noise.scale != 0 else ():
            loss = Huber(threshold * float(np.median(sizes)))
            solution = inputs.solve(loss, start=solution)
            candidates.insert(1, candidate(loss, solution))
        candidates.append(absolute)
    measured = [each for each in candidates if not each.noise.obstacle] or candidates
    return Choice(measured, min(measured, key=_cautious_scale), geometry)


def _cautious_scale(candidate: Candidate) -> float:
    """The scale plus its standard error, so that no loss wins by a lucky estimate."""
    return candidate.noise.scale * (1 + _CAUTION / np.sqrt(2 * candidate.noise.df))
