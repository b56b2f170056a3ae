"""The choice of a loss by estimated risk, among L2, Huber thresholds and L1."""

from dataclasses import dataclass

import numpy as np

from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.inputs import Inputs
from hdrobust.inference.noise import Noise, estimate
from hdrobust.losses import L1, L2, Huber, Loss
from hdrobust.solvers import Solution

THRESHOLDS = (0.4, 1.0, 2.0)  # in units of the median size of the L1 fit's free residuals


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
    geometry = measure(inputs, inputs.weights)

    def candidate(loss: Loss, solution: Solution) -> Candidate:
        rounding = inputs.rounding(solution)
        return Candidate(loss, solution, estimate(geometry, loss, solution, rounding))

    candidates = [candidate(L2(), least_squares)]
    if candidates[0].noise.scale > 0:
        solution = inputs.solve(L1())
        absolute = candidate(L1(), solution)
        sizes = np.abs(solution.resid[geometry.rows])
        spread = float(np.median(sizes[sizes > inputs.rounding(solution)]))
        for threshold in THRESHOLDS:
            loss = Huber(threshold * spread)
            solution = inputs.solve(loss, start=solution)
            candidates.insert(1, candidate(loss, solution))
        candidates.append(absolute)
    return Choice(candidates, min(candidates, key=_cautious_scale), geometry)


def _cautious_scale(candidate: Candidate) -> float:
    return candidate.noise.scale * (1 + 1 / np.sqrt(2 * candidate.noise.df))
