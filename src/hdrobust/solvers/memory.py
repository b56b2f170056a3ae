"""L-BFGS: a fixed guess at the inverse Hessian, corrected by what the last few steps showed."""

import math
from collections import deque

from hdrobust.arrays import Array
from hdrobust.solvers.linalg import add_multiple, dot
from hdrobust.solvers.newton import Inverse

_STEPS_KEPT = 2  # More save fewer steps than they cost.


class Memory:
    """Call `direction` and `record` in turn. Each direction applies `inverse` only once."""

    def __init__(self, inverse: Inverse, scale: float) -> None:
        self.inverse, self.scale = inverse, scale
        self.lessons: deque[tuple[Array, Array, Array, float]] = deque(maxlen=_STEPS_KEPT)
        self.step: Array | None = None

    def record(self, step: Array) -> None:
        self.step = step

    def direction(self, pull: Array) -> Array:
        """The quasi-Newton step for the negative gradient `pull`, by Nocedal's two loops."""
        direction = self.inverse(pull)
        if self.step is not None:
            self._learn(self.step, self.pull - pull, self.plain - direction)
        self.pull: Array = pull
        self.plain: Array = direction
        pull, direction, shares = pull.copy(), direction.copy(), []
        for step, change, image, bend in reversed(self.lessons):
            shares.append(dot(step, pull) / bend)
            add_multiple(change, pull, a=-shares[-1])
            add_multiple(image, direction, a=-shares[-1])
        direction *= self.scale
        for step, change, _, bend in self.lessons:
            add_multiple(step, direction, a=shares.pop() - dot(change, direction) / bend)
        return direction

    def _learn(self, step: Array, change: Array, image: Array) -> None:
        """The step made this `change` in the gradient, which `inverse` maps to `image`."""
        bend, square = dot(step, change), dot(change, image)
        if bend > 0 and 0 < square < math.inf:
            self.lessons.append((step, change, image, bend))
            self.scale = bend / square
        else:
            self.lessons.clear()
