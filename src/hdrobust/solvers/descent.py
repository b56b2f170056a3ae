"""The fast method for a smooth loss: quasi-Newton steps, with a Hessian when one pays.

Products with the design run in float32, on the changes of the coefficients and the scores alone.
Residuals and gradient are renewed in float64 as those changes shrink, and before any verdict.
"""

import math
from collections import deque

import numpy as np

from hdrobust.arrays import Array
from hdrobust.solvers.linalg import norm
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
    errors, hessians, gain, step_size = [point.error()], 0, 1.0, math.inf
    for iteration in range(_MAX_STEPS):
        error = errors[-1]
        settled = error <= _ROUNDING or (error <= TOLERANCE and step_size <= 30 * TOLERANCE)
        if settled and point.exact:
            return point.iterate(iteration, error)
        if settled or error < 3e-6 * point.peak_error:
            point.renew()
            errors[-1] = point.error()
            continue
        if not math.isfinite(error):
            break
        if _is_slow(errors, patience):
            hessians += 1
            if hessians > _MAX_HESSIANS:
                break
            curvature = problem.weigh(point.curvature(0.3**hessians))
            inverse = invert_hessian(problem.single, curvature, problem.ridge)
            pairs.clear()
            errors, gain = [error], 1.0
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
        errors.append(point.error())
    point.renew()
    return point.iterate(iteration, math.inf)


def _first_inverse(problem: Problem) -> Inverse:
    if problem.gram is not None:
        return problem.gram.solve
    diagonal = problem.squares if problem.ridge is None else problem.squares + problem.ridge
    return lambda vector: vector / diagonal


def _is_slow(errors: list[float], patience: int) -> bool:
    """Whether, at the recent rate, the steps still to go cost more than a new Hessian."""
    if len(errors) <= 3 + patience // 4:
        return False
    rate = math.log(errors[-1] / errors[-4]) / 3
    return rate >= 0 or math.log(TOLERANCE / errors[-1]) / rate > patience + 8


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
        self.base_resid, self.base_size, self.moved = self.resid, size, np.zeros_like(self.coef)
        self.psi = problem.loss.psi(self.resid)
        self.force = problem.weigh(self.psi)
        self.pull = self.force @ problem.A
        if problem.ridge is not None:
            self.pull -= problem.ridge * self.coef
        if self.tilt is not None:
            self.pull -= self.tilt
        self.exact, self.peak_error = True, 0.0

    def error(self) -> float:
        """The gradient, relative to the lengths of the columns and the scores that form it."""
        size = norm(self.pull / self.lengths)
        error = size and size / (norm(self.force) or size)
        self.peak_error = max(self.peak_error, error)
        return error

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
        return step

    def iterate(self, iterations: int, error: float) -> Iterate:
        return Iterate(self.coef, self.resid, self.psi, iterations, error)


def _product(single: np.ndarray, vector: Array) -> Array:
    size = norm(vector)
    if 1e-25 < size < 1e25 or size == 0:
        return (single @ vector.astype(np.float32)).astype(float)
    return size * (single @ (vector / size).astype(np.float32)).astype(float)
