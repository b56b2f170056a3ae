"""What a user's loss leaves out: its derivatives, its kinks and its prox, found from rho."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.piecewise import Piecewise, bisect_panels, misfit, sample_points

Function = Callable[[Array], Array]
EPS = float(np.finfo(float).eps)
# No round number is an edge or a midpoint, so that a kink at one falls inside a panel and is seen.
_OCTAVES = 0.7390851332151607 * 2.0 ** np.arange(200)
_MAX_PANELS = 20_000


@dataclass(frozen=True)
class Tabulation:
    psi: Piecewise
    psi_deriv: Piecewise
    kinks: tuple[float, ...]


def tabulate(rho: Function, known_kinks: Sequence[float] = ()) -> Tabulation:
    """Differentiate a piecewise interpolant of rho. Refuses a rho that is not a convex loss."""
    with np.errstate(all="ignore"):
        edges = np.concatenate([-_OCTAVES[::-1], [0.0], _OCTAVES])
        edges = edges[np.abs(rho(edges)) < 1e250]
        if np.sum(edges < 0) < 1 or np.sum(edges > 0) < 1 or 0 not in edges:
            raise ValueError("the loss must be finite for every residual")
        _require_convex(rho, np.unique(sample_points(edges[:-1], edges[1:])))
        edges = np.union1d(edges, known_kinks)
        kinks = np.union1d([0.0, *known_kinks], _find_kinks(_resolve(rho, edges)))
        edges = _resolve(rho, np.union1d(edges, kinks))
        points = sample_points(edges[:-1], edges[1:])
        values = rho(points)
        _require_convex(rho, np.unique(points))
        psi = Piecewise.through(edges, values, _rounding(points, values) / 16).derivative()
    if not psi(edges[0]) < 0 < psi(edges[-1]):
        raise ValueError("the loss must grow without bound on both sides, or no fit exists")
    return Tabulation(psi, psi.derivative(), tuple(kinks.tolist()))


def _rounding(points: Array, values: Array) -> Array:
    """The error that rounding the points and the values leaves in each panel."""
    slope = np.ptp(values, axis=0) / np.ptp(points, axis=0)
    return 8 * EPS * (np.abs(values).max(axis=0) + slope * np.abs(points).max(axis=0))


def _resolve(rho: Function, edges: Array) -> Array:
    def is_rough(left: Array, right: Array) -> np.ndarray:
        points = sample_points(left, right)
        values = rho(points)
        error = misfit(values)
        rough = error > _rounding(points, values)
        # A kink spoils one half of a panel; cancellation, as in sqrt(1 + x²) - 1, spoils both.
        sibling = np.roll(error, len(error) // 2)
        small = error < 1e-13 * np.maximum(np.abs(values).max(axis=0), 1 + np.abs(left))
        halves = np.array_equal(right[: len(left) // 2], left[len(left) // 2 :])
        noisy = halves & small & (sibling > error / 30) & np.roll(rough, len(error) // 2)
        return rough & ~noisy & (right - left > 1e-40)

    edges = bisect_panels(edges, is_rough, _MAX_PANELS)
    if len(edges) > _MAX_PANELS:
        raise ValueError("the loss is too rough or too noisy to differentiate: check rho")
    return edges


def _find_kinks(edges: Array) -> list[float]:
    """The points at which the panels crowd, each as the shortest decimal that fits."""
    width = np.diff(edges)
    crowded = np.flatnonzero(width < 1e-3 * np.abs(edges[1:]))
    kinks: list[float] = []
    for panel in crowded[np.argsort(width[crowded])]:
        centre, reach = (edges[panel] + edges[panel + 1]) / 2, width[panel]
        if all(abs(centre - kink) > 100 * reach for kink in kinks):
            decimals = (float(f"{centre:.{digits}e}") for digits in range(17))
            kinks.append(next(x for x in decimals if abs(x - centre) <= 1.5 * reach))
    return kinks


def _require_convex(rho: Function, x: Array) -> None:
    values = rho(x)
    if not np.isfinite(values).all():
        raise ValueError(f"the loss is not finite at {x[~np.isfinite(values)][0]:.6g}")
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    excess = values[1:-1] - (values[:-2] + share * (values[2:] - values[:-2]))
    bulges = excess > 1e-12 * (np.abs(values[:-2]) + np.abs(values[2:])) + 1e-14
    if bulges.any():
        where = min(x[1:-1][bulges], key=abs)
        raise ValueError(f"the loss must be convex, but it bends downwards near {where:.4g}")


def solve_prox(psi: Function, psi_deriv: Function, x: Array, t: Array, bound: Array) -> Array:
    """The root of y + t psi(y) = x between x and `bound`, by Newton's method inside a bracket."""
    low, high = np.minimum(x, bound), np.maximum(x, bound)
    root, y, stride = x.copy(), x, 4 * (high - low)
    active = np.arange(len(x))
    for _ in range(300):
        gap = y - x + t * psi(y)
        low, high = np.where(gap < 0, y, low), np.where(gap > 0, y, high)
        newton = y - gap / (1 + t * psi_deriv(y))
        trusted = (low <= newton) & (newton <= high) & (2 * np.abs(newton - y) <= stride)
        settled = ~(np.abs(gap) > 2 * EPS * np.maximum(np.abs(x), np.abs(y)))
        step = np.where(trusted, newton, np.where(settled, y, (low + high) / 2))
        stride = np.abs(step - y)
        root[active] = step
        going = ~settled & (stride > EPS * np.abs(step)) & (high - low > 1e-30 * np.abs(x))
        if not going.any():
            return root
        active, x, t, y, low, high, stride = (
            array[going] for array in (active, x, t, step, low, high, stride)
        )
    raise ConvergenceError("the prox of the loss did not converge: is psi increasing?")
