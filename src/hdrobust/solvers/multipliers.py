"""The method for every convex loss and penalty: an augmented Lagrangian, minimised by Newton.

Each round replaces the loss by its Moreau envelope, shifted by the current scores. The envelope is
smooth even where the loss has corners or infinite curvature, and it needs only the loss's prox.
"""

from typing import NamedTuple

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.losses import Loss
from hdrobust.solvers.linalg import norm
from hdrobust.solvers.newton import invert_hessian, line_search
from hdrobust.solvers.problem import TOLERANCE, Problem, typical_size
from hdrobust.solvers.solution import Iterate

_FASTEST_FALL = 0.02  # of the scores' scale in a round; they vanish when the fit is exact
_MAX_STEPS, _MAX_ROUND_STEPS = 3000, 150


class _Split(NamedTuple):
    """A point of the loss's graph, (resid, psi), and the like for the lasso, (coef, push)."""

    resid: Array
    psi: Array
    coef: Array
    push: Array


def minimise(problem: Problem, start: Array) -> Iterate:
    """A certified minimiser, from any start."""
    state = _Lagrangian(problem, start)
    smoothing, error, stalls = 1.0, np.inf, 0
    while state.steps < _MAX_STEPS and stalls < 4:
        state.begin_round(smoothing)
        first, converged = state.steps, False
        while not converged and state.steps < first + _MAX_ROUND_STEPS:
            guess, converged = state.newton_step()
        answer = state.certify(guess)
        before, error = error, answer.error
        if error <= TOLERANCE and not state.refresh():
            return answer
        if not np.isfinite(error):
            break
        stalls = 0 if converged else stalls + 1
        # A narrower envelope needs fewer rounds, and more Newton steps in each.
        factor = 3.0 if not converged else 0.2 if state.steps - first < 15 else 0.6
        factor = 1.0 if converged and error < before / 100 < 1 else factor
        smoothing = min(max(smoothing * factor, 1e-9), 1.0)
    raise ConvergenceError(
        f"the fit's optimality conditions hold only to {error:.1e}. If there is a penalty, it may "
        "be too weak, in the units of X and y, to single out one fit in double precision"
    )


class _Lagrangian:
    def __init__(self, problem: Problem, start: Array) -> None:
        self.problem, self.steps = problem, 0
        zeros = np.zeros_like(start)
        self.ridge = zeros if problem.ridge is None else problem.ridge
        self.lasso = zeros if problem.lasso is None else problem.lasso
        self.penalised = problem.ridge is not None or problem.lasso is not None
        self.lengths = np.sqrt(problem.A.squares)
        self.y_size = typical_size(problem.y) or 1.0
        self.coef, self.resid = start, problem.y - problem.A.times(start)
        self.reach = norm(start * self.lengths)
        self.split = _Split(self.resid, problem.loss.psi(self.resid), start, zeros)
        self.damping, self.psi_size = 1.0, 0.0

    def refresh(self) -> bool:
        """Recompute the residuals if they carry the rounding of much larger coefficients."""
        stale = self.reach > 10 * max(norm(self.coef * self.lengths), self.y_size)
        if stale:
            self.resid, self.reach = self.problem.y - self.problem.A.times(self.coef), 0.0
        return stale

    def begin_round(self, smoothing: float) -> None:
        """Take the last scores as multipliers, and set the envelope's width from their size."""
        problem = self.problem
        self.refresh()
        self.psi, self.push = self.split.psi, self.split.push
        sizes = np.abs(self.resid)
        cap = max(self.y_size, typical_size(self.resid))
        self.r_size = max(float(np.minimum(sizes, cap).mean()), 1e-4 * self.y_size)
        least = self.psi_size * _FASTEST_FALL
        self.psi_size = float(np.abs(problem.weigh(self.psi)).mean())
        if self.psi_size <= least:
            slope = _slope_at(problem.loss, self.r_size)
            self.psi_size = max(self.psi_size, min(least, slope)) or slope
        self.natural_t = self.r_size / self.psi_size
        self.width = smoothing * self.r_size
        self.t = problem.weigh(np.full(len(sizes), smoothing * self.natural_t))
        self.lasso_t = smoothing * self.natural_t / problem.A.squares
        self.split = self._split(self.coef, self.resid)

    def newton_step(self) -> tuple[_Split, bool]:
        """Take one step. Return the full step's linear forecast, and whether the round is over."""
        problem, split = self.problem, self.split
        self.steps += 1
        pull = self._pull(split.psi, self.coef, split.push)
        curvature = self._curvature()
        stiffness = np.where((split.coef == 0) & (self.lasso > 0), 1.0, 0.0) / self.lasso_t
        loose = self.lasso / (np.abs(split.coef) + self.lasso_t * self.lasso + 1e-300)
        stiffness = np.maximum(stiffness, self.damping * loose)
        diagonal = self.ridge + stiffness if self.penalised else None
        inverse = invert_hessian(problem.A.dense, problem.weigh(curvature), diagonal)

        def extrapolate(old: _Split, pull: Array) -> tuple[_Split, Array, Array]:
            step = inverse(pull)
            fitted = problem.A.times(step)
            psi, push = old.psi - curvature * fitted, old.push + stiffness * step
            return _Split(old.resid - fitted, psi, old.coef + step, push), step, fitted

        here = _Split(self.resid, split.psi, self.coef, split.push)
        forecast, direction, fitted = extrapolate(here, pull)
        initial = -float(direction @ pull)
        weighted, bend = problem.weigh(fitted), float(direction @ (self.ridge * direction))

        def slope(length: float) -> float:
            self.split = self._split(self.coef + length * direction, self.resid - length * fitted)
            change = direction @ (self.split.push - split.push)
            return initial + length * bend + float(change - weighted @ (self.split.psi - split.psi))

        length = line_search(slope, initial, 0.05) if initial < 0 else 0.0
        self.coef, self.resid = self.coef + length * direction, self.resid - length * fitted
        self.reach = max(self.reach, norm(self.coef * self.lengths))
        self.damping = min(max(self.damping * (0.1 if length > 0.5 else 3.0), 1e-14), 1.0)
        # The round is over once the scores are nearer their limit than they are to the multipliers.
        left = self._distance(self.split, forecast.psi, forecast.push)
        moved = self._distance(self.split, self.psi, self.push)
        tiny = np.abs(fitted).max() <= 1e-14 * self.r_size
        outgrown = np.abs(problem.weigh(self.split.psi)).mean() < 1e-3 * self.psi_size
        over = bool(left <= 0.1 * moved or tiny or outgrown)
        if over:  # One refinement removes the rounding of the linear solve.
            forecast = extrapolate(
                forecast, self._pull(forecast.psi, forecast.coef, forecast.push)
            )[0]
        return forecast, over

    def certify(self, guess: _Split) -> Iterate:
        """Measure how far y and the design must move for the guess to be an exact minimiser."""
        problem, t = self.problem, self.natural_t
        coef, resid, psi, push = guess.coef, guess.resid, guess.psi, guess.push
        if not self.penalised and self._off_graph(resid, 0 * psi)[1] <= TOLERANCE:
            psi = 0 * psi
        if problem.lasso is not None:
            shifted = coef + t / problem.A.squares * push
            sparse = np.where(np.abs(shifted) > t / problem.A.squares * self.lasso, coef, 0.0)
            resid, coef = resid - problem.A.times(sparse - coef), sparse
            push = np.where(
                coef, self.lasso * np.sign(coef), np.clip(push, -self.lasso, self.lasso)
            )
        on_graph, error = self._off_graph(resid, psi)
        imbalance = np.abs(self._pull(psi, coef, push) / self.lengths).max()
        if imbalance:
            error = max(error, imbalance / (norm(problem.weigh(psi)) or imbalance))
        return Iterate(coef, on_graph, psi, self.steps, float(error))

    def _off_graph(self, resid: Array, psi: Array) -> tuple[Array, float]:
        """The nearest residuals that have these scores, and the largest relative distance."""
        sizes = self.r_size + np.abs(resid)
        t = sizes / (np.abs(psi) + self.psi_size / np.maximum(self.problem.weigh(np.ones(1)), 1))
        nearest = self.problem.loss.prox(resid + t * psi, t)
        return nearest, np.max(np.abs(nearest - resid) / sizes)

    def _distance(self, split: _Split, psi: Array, push: Array) -> float:
        change = split.psi - psi
        rows = norm(self.problem.weigh(change))
        return rows + norm((split.push - push) / self.lengths)

    def _pull(self, psi: Array, coef: Array, push: Array) -> Array:
        return self.problem.A.adjoint(self.problem.weigh(psi)) - self.ridge * coef - push

    def _split(self, coef: Array, resid: Array) -> _Split:
        shifted = resid + self.t * self.psi
        nearest = self.problem.loss.prox(shifted, self.t)
        # Away from a corner the quotient loses digits that the loss's own psi keeps.
        psi = np.clip((shifted - nearest) / self.t, *self._one_sided(nearest)[:2])
        push = self.push + coef / self.lasso_t
        held = np.clip(push, -self.lasso, self.lasso)
        return _Split(nearest, psi, (push - held) * self.lasso_t, held)

    def _one_sided(self, resid: Array) -> tuple[Array, Array, Array]:
        width = 2e-13 * (np.abs(resid) + self.width)
        return self.problem.loss.psi(resid - width), self.problem.loss.psi(resid + width), width

    def _curvature(self) -> Array:
        """The envelope's second derivative, with a floor that keeps the Hessian definite."""
        resid = self.split.resid
        left, right, width = self._one_sided(resid)
        slope = self.problem.loss.psi_deriv(resid)
        jump = right - left > 1e-7 * (np.abs(right) + np.abs(left))
        slope = np.where(jump, np.maximum(slope, (right - left) / (2 * width)), slope)
        corners = [corner.at for corner in self.problem.loss.corners] or [0.0]
        distance = np.abs(resid[:, None] - corners).min(axis=1)
        floor = self.damping * self.width / self.t / (distance + self.width)
        return np.maximum(1 / (self.t + 1 / slope), floor)


def _slope_at(loss: Loss, size: float) -> float:
    """The loss's slope at residuals of this size, or at the least larger size where it has one."""
    reach = size * 2.0 ** np.arange(200)
    slopes = (loss.psi(reach) - loss.psi(-reach)) / 2
    return float(slopes[np.argmax(slopes > 0)])
