"""The fast method for a smooth loss: quasi-Newton steps, with a Hessian when one pays.

Products with the design run in float32, on the changes of the coefficients and the scores alone.
Residuals and gradient are renewed in float64 as those changes shrink, and before any verdict.
"""

import math
from collections import deque

import numpy as np

from hdrobust.arrays import Array
from hdrobust.solvers.linalg import EPS, norm
from hdrobust.solvers.newton import Inverse, invert_hessian, line_search
from hdrobust.solvers.problem import Problem, typical_size
from hdrobust.solvers.solution import Iterate

TOLERANCE = 1e-11
_ROUNDING = 3e-15
_MEMORY = 2
_MAX_STEPS, _MAX_HESSIANS = 400, 40


def descend(problem: Problem, start: Array, tilt: Array | None = None) -> Iterate:
    """Minimise the smooth part of the problem plus tilt'b. The answer may be short of TOLERANCE."""
    point = _Point(problem, start, tilt)
    n, q = problem.A.shape
    patience = 3 + int(n * q * min(n, q) / (70 * n * q + 8e6))
    inverse = _first_inverse(problem)
    pairs: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    sizes, hessians, gain, step_size = [point.size], 0, 1.0, math.inf
    for iteration in range(_MAX_STEPS):
        error = point.error
        settled = error <= _ROUNDING or (error <= TOLERANCE and step_size <= 30 * TOLERANCE)
        if settled and point.exact:
            return point.iterate(iteration, error)
        if settled or point.size < 3e-6 * point.peak_size:
            point.renew()
            continue
        if not math.isfinite(error):
            break
        if _is_slow(sizes, error, patience):
            hessians += 1
            if hessians > _MAX_HESSIANS:
                break
            curvature = problem.weigh(point.curvature(0.3**hessians))
            inverse = invert_hessian(problem.single, curvature, problem.ridge)
            pairs.clear()
            sizes, gain = [point.size], 1.0
        direction = _quasi_newton(point.pull, inverse, pairs, gain)
        before = point.pull
        step = point.advance(direction)
        change = before - point.pull
        bend = float(step @ change)
        if bend > 0:
            gain *= (float(step @ before) / float(direction @ before)) ** (0.3 if pairs else 1.0)
            pairs.append((step, change, bend))
        else:
            pairs.clear()
        step_size = norm(step * point.lengths) / (norm(point.coef * point.lengths) or 1.0)
        sizes.append(point.size)
    point.renew()
    return point.iterate(iteration, math.inf)


def _first_inverse(problem: Problem) -> Inverse:
    if problem.gram is not None:
        return problem.gram.solve
    diagonal = problem.squares if problem.ridge is None else problem.squares + problem.ridge
    return lambda vector: vector / diagonal


def _is_slow(sizes: list[float], error: float, patience: int) -> bool:
    """Whether, at the gradient's recent rate, the steps still to go cost more than a Hessian."""
    if len(sizes) <= 3 + patience // 4:
        return False
    needed = math.log(max(error / TOLERANCE, 10.0))
    return sizes[-1] >= sizes[-4] * math.exp(-3 * needed / (patience + 8))


def _quasi_newton(pull: Array, inverse: Inverse, pairs: deque, gain: float) -> Array:
    """The two-loop recursion of limited-memory BFGS."""
    shares = []
    for step, change, bend in reversed(pairs):
        shares.append((step @ pull) / bend)
        pull = pull - shares[-1] * change
    direction = gain * inverse(pull)
    for step, change, bend in pairs:
        direction += (shares.pop() - (change @ direction) / bend) * step
    return direction


class _Point:
    """The coefficients with their residuals, scores and `pull`, the negative gradient."""

    def __init__(self, problem: Problem, start: Array, tilt: Array | None) -> None:
        self.problem, self.tilt = problem, tilt
        self.lengths = np.sqrt(problem.squares)
        self.coef = start
        self.moved = self.base_resid = np.zeros_like(start)
        self.base_size = math.inf
        self.may_be_exact = problem.ridge is None and tilt is None
        self.rounding = 4 * EPS * norm(problem.y)
        self.renew()

    def renew(self) -> None:
        """Recompute in float64.

        Residuals continue from the last exact ones. Starting from y each time would add fresh
        rounding of y's size, which can exceed the tolerance when the fit is nearly exact.
        """
        problem = self.problem
        size = norm(self.coef * self.lengths)
        if self.base_size > 2 * size:
            self.resid = problem.y - problem.A @ self.coef if size else problem.y
        else:
            self.resid = self.base_resid - problem.A @ self.moved
        if self.may_be_exact and norm(self.resid) <= self.rounding:
            self.resid = np.zeros_like(self.resid)
        self.base_resid, self.base_size, self.moved = self.resid, size, np.zeros_like(self.coef)
        self.psi = problem.loss.psi(self.resid)
        self.force = problem.weigh(self.psi)
        self.pull = self.force @ problem.A
        if problem.ridge is not None:
            self.pull -= problem.ridge * self.coef
        if self.tilt is not None:
            self.pull -= self.tilt
        self.exact, self.peak_size = True, 0.0
        self._measure()

    def _measure(self) -> None:
        """Size the gradient, absolutely and relative to the scores that form it."""
        self.size = norm(self.pull / self.lengths)
        self.peak_size = max(self.peak_size, self.size)
        self.error = self.size and self.size / (norm(self.force) or self.size)

    def curvature(self, floor: float) -> Array:
        """psi', held between multiples of psi(r) / r so that it is finite and seldom zero."""
        size = typical_size(self.resid)
        reach = np.maximum(np.abs(self.resid), 1e-7 * size)
        secant = np.abs(self.psi) / reach
        slope = np.minimum(self.problem.loss.psi_deriv(self.resid), 1e3 * secant.max())
        return np.maximum(slope, floor * secant)

    def advance(self, direction: Array) -> Array:
        """Move along the direction to near the minimum, and return the step taken."""
        problem, resid, force = self.problem, self.resid, self.force
        initial = -float(direction @ self.pull)
        if not initial < 0:
            return 0 * direction
        fitted = _product(problem.single, direction)
        bend = 0.0 if problem.ridge is None else float(direction @ (problem.ridge * direction))
        change = force

        def slope(length: float) -> float:
            nonlocal change
            self.resid = resid - (fitted if length == 1 else length * fitted)
            self.psi = problem.loss.psi(self.resid)
            self.force = problem.weigh(self.psi)
            change = self.force - force
            return initial + length * bend - float(fitted @ change)

        step = line_search(slope, initial, 0.1) * direction
        self.coef, self.moved = self.coef + step, self.moved + step
        self.pull = self.pull + _product(problem.single.T, change)
        if problem.ridge is not None:
            self.pull -= problem.ridge * step
        self.exact = False
        self._measure()
        return step

    def iterate(self, iterations: int, error: float) -> Iterate:
        return Iterate(self.coef, self.resid, self.psi, iterations, error)


def _product(single: np.ndarray, vector: Array) -> Array:
    size = norm(vector)
    if 1e-25 < size < 1e25 or size == 0:
        return (single @ vector.astype(np.float32)).astype(float)
    return size * (single @ (vector / size).astype(np.float32)).astype(float)
