"""What a user's loss leaves out: its derivatives, its kinks and its prox, found from rho."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.piecewise import (
    EPS,
    MAX_PANELS,
    Function,
    Panels,
    Piecewise,
    refine,
    rounding,
    sample_points,
)

# No round number is an edge or a midpoint, so that a kink at one falls inside a panel and is seen.
_OCTAVES = 0.7390851332151607 * 2.0 ** np.arange(-100, 200)


@dataclass(frozen=True)
class Tabulation:
    psi: Piecewise
    psi_deriv: Piecewise
    kinks: tuple[float, ...]


def tabulate(rho: Function, known_kinks: Sequence[float] = ()) -> Tabulation:
    """Differentiate a piecewise interpolant of rho. Refuses a rho that is not a convex loss."""
    with np.errstate(all="ignore"):
        edges = np.concatenate([-_octaves(lambda x: rho(-x))[::-1], [0.0], _octaves(rho)])
        _require_convex(rho, edges)
        edges = np.union1d(edges, known_kinks)
        kinks = np.union1d([0.0, *known_kinks], _find_kinks(rho, _resolve(rho, edges).edges))
        edges, values, error = _resolve(rho, np.union1d(edges, kinks))
        _require_convex(rho, edges, error)
        noise = np.maximum(rounding(sample_points(edges[:-1], edges[1:]), values) / 16, error / 2)
        psi = Piecewise.through(edges, values, noise).derivative()
    if not psi(edges[0]) < 0 < psi(edges[-1]):
        raise ValueError("the loss must grow without bound on both sides, or no fit exists")
    return Tabulation(psi, psi.derivative(), tuple(kinks.tolist()))


def _octaves(rho: Function) -> Array:
    """The first edges to the right of zero. They end where rho overflows."""
    edges = _OCTAVES[np.abs(rho(_OCTAVES)) < 1e250]
    if len(edges) < 10:
        raise ValueError("the loss must be finite for every residual")
    _, values, error = refine(rho, edges, lambda points, values: np.inf)
    rough = error >= rounding(sample_points(edges[:-1], edges[1:]), values)
    first = int(edges.searchsorted(min(0.5, edges[-1] / 500)))
    faint = np.ptp(values, axis=0) < 1e-2 * np.abs(values).max(axis=0)
    if np.sum((rough | faint)[:first]) <= 3:  # Apart from a few kinks, rho is exact at any scale.
        return edges
    # Near zero, a formula such as log(cosh(x / 1000)) is mostly noise: span that in one panel.
    return edges[first + np.argmin((rough & (error < _noise(0 * error)))[first:]) :]


def _resolve(rho: Function, edges: Array) -> Panels:
    def wanted(points: Array, values: Array) -> Array:
        return np.where(np.ptp(points, axis=0) > 1e-40, rounding(points, values), np.inf)

    panels = refine(rho, edges, wanted, lambda points, values: _noise(values).max(axis=0))
    if len(panels.edges) > MAX_PANELS:
        raise ValueError("the loss is too rough or too noisy to differentiate: check rho")
    return panels


def _noise(values: Array) -> Array:
    """The most that is put down to cancellation in a formula such as sqrt(1 + x²) - 1."""
    return 1e-10 * (1 + np.abs(values))


def _find_kinks(rho: Function, edges: Array) -> list[float]:
    """The points at which the panels crowd."""
    width = np.diff(edges)
    crowded = np.flatnonzero(width < 1e-3 * np.abs(edges[1:]))
    kinks: list[float] = []
    for panel in crowded[np.argsort(width[crowded])]:
        centre = (edges[panel] + edges[panel + 1]) / 2
        if all(abs(centre - kink) > 100 * width[panel] for kink in kinks):
            kinks.append(_locate(rho, centre, 1.5 * width[panel]))
    return kinks


def _locate(rho: Function, centre: float, reach: float) -> float:
    """The shortest decimal that can be the kink which lies within `reach` of `centre`."""
    if reach < 1e-8 * abs(centre):  # So sharp a kink is a corner: intersect its two tangents.
        x = centre + np.array([-1e3, -1, 1, 1e3]) * reach
        values = rho(x)
        left, across, right = np.diff(values) / np.diff(x)
        if left < across < right:
            centre = x[1] + (x[2] - x[1]) * (right - across) / (right - left)
            reach = 2 * EPS * (abs(centre) + abs(values[1]) / (right - left))
    else:  # Perhaps psi has a corner: intersect the tangents of psi.
        x = centre + np.array([-0.02 * abs(centre), -3 * reach, 3 * reach, 0.02 * abs(centre)])
        points = sample_points(x[::2], x[1::2])
        values = rho(points)
        noise = rounding(points, values) / 16
        left, right = (
            Piecewise.through(
                x[2 * side : 2 * side + 2], values[:, [side]], noise[side]
            ).derivative()
            for side in (0, 1)
        )
        bends = left.derivative()(centre), right.derivative()(centre)
        gap = left(centre) - right(centre) + 3 * reach * sum(bends)
        if abs(gap) < 3 * reach * abs(bends[1] - bends[0]):
            centre, reach = float(centre + gap / (bends[1] - bends[0])), 1e-11 * abs(centre)
    decimals = (float(f"{centre:.{digits}e}") for digits in range(17))
    return next(x for x in decimals if abs(x - centre) <= reach)


def _require_convex(rho: Function, edges: Array, error: Array | None = None) -> None:
    """No value may rise above a chord by more than its noise: its panel's `error`, if known."""
    x = np.unique(sample_points(edges[:-1], edges[1:])[1:])
    values = rho(x)
    if not np.isfinite(values).all():
        raise ValueError(f"the loss is not finite at {x[~np.isfinite(values)][0]:.6g}")
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    excess = values[1:-1] - (values[:-2] + share * (values[2:] - values[:-2]))
    size = np.abs(values[:-2]) + np.abs(values[2:])
    allowed = _noise(size)
    if error is not None:
        slope = np.abs(values[2:] - values[:-2]) / (x[2:] - x[:-2])
        measured = 100 * error[edges[1:-1].searchsorted(x[1:-1])]
        allowed = measured + 1e-12 * (size + slope * np.abs(x[1:-1])) + 1e-40
    bulges = excess > allowed
    if bulges.any():
        where = min(x[1:-1][bulges], key=abs)
        raise ValueError(f"the loss must be convex, but it bends downwards near {where:.4g}")


def solve_prox(
    psi: Function, psi_deriv: Function, x: Array, t: Array, y: Array, other: Array
) -> Array:
    """The root of y + t psi(y) = x between `y` and `other`, by Newton's method in a bracket."""
    low, high = np.minimum(y, other), np.maximum(y, other)
    root, stride = y.copy(), 4 * (high - low)
    active = np.arange(len(x))
    for _ in range(500):
        gap = y - x + t * psi(y)
        low, high = np.where(gap < 0, y, low), np.where(gap > 0, y, high)
        newton = y - gap / (1 + t * psi_deriv(y))
        size, length = np.maximum(np.abs(x), np.abs(y)), np.abs(newton - y)
        # A short step is the last, unless psi explodes and the root is still far.
        short, close = length <= 1e-10 * np.abs(y), np.abs(gap) < 1e-6 * size
        trusted = (low <= newton) & (newton <= high) & np.where(short, close, 2 * length <= stride)
        settled = (short & close) | ~(np.abs(gap) > 2 * EPS * size)
        step = np.where(trusted, newton, np.where(settled, y, (low + high) / 2))
        stride = np.abs(step - y)
        root[active] = step
        going = ~settled & (stride > EPS * np.abs(step)) & (high - low > 1e-30 * np.abs(x))
        if not going.any():
            return root
        active = active[going]
        x, t, y, low, high, stride = (array[going] for array in (x, t, step, low, high, stride))
    raise ConvergenceError("the prox of the loss did not converge: is psi increasing?")
