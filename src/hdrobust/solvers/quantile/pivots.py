"""Simplex pivots on a dense tableau, with steepest-edge pricing and long steps.

A vertex fits p rows exactly, its basis. A pivot frees the basis row whose dual value is furthest
out of bounds and follows that edge to the minimum of the objective, past any number of sign
changes (Barrodale and Roberts, 1973). The row whose residual vanishes there joins the basis.

Ties are broken by giving each zero residual a tiny pseudo-random size. Every pivot then lowers
the perturbed objective, which is what keeps the method from cycling.
"""

import numpy as np
from numpy.typing import NDArray

from hdrobust.arrays import Array
from hdrobust.solvers.quantile.compiled import compiled

Rows = NDArray[np.intp]

OPTIMAL, UNBOUNDED, UNFINISHED = range(3)
# Far below the rounding error of any real residual, and far above underflow.
NUDGE = 1e-150


@compiled
def pivot_to_optimum(
    tableau: Array,
    basis: Rows,
    others: Rows,
    resid: Array,
    dual: Array,
    lower: Array,
    upper: Array,
    lengths: Array,
    tolerance: float,
    limit: int,
) -> tuple[int, int]:
    """Pivot in place until the basis duals are within bounds; return the status and the count.

    tableau[j, i] is the rate at which the residual of row others[i] moves with that of row
    basis[j]. `resid` belongs to `others`; the remaining vectors are indexed by row number.
    """
    p, m = tableau.shape
    times, jumps, crossing = np.empty(m), np.empty(m), np.empty(m, np.intp)
    change, edge, metric, norms = np.zeros(m), np.zeros(m), np.empty(m), np.empty(p)
    for i in range(m):
        row = others[i]
        metric[i] = 1 / lengths[row]
        positive = resid[i] > 0 if resid[i] != 0 else 2 * dual[row] > lower[row] + upper[row]
        bound = upper[row] if positive else lower[row]
        change[i], dual[row] = bound - dual[row], bound
    freed = entering = -1
    for count in range(limit):
        # One pass finishes the last pivot: the tableau, the basis duals and the edge lengths.
        best, chosen = 0.0, -1
        for j in range(p):
            line, row = tableau[j], basis[j]
            factor = line[entering] if count and j != freed else 0.0
            if count and j != freed:
                line[entering] = 0.0
            shift = squares = 0.0
            for i in range(m):
                value = line[i] - factor * edge[i]
                line[i] = value
                shift += value * change[i]
                squares += (value * metric[i]) ** 2
            dual[row] -= shift
            norms[j] = np.sqrt(squares + 1 / lengths[row] ** 2)
            excess = max(
                dual[row] - upper[row] * (1 + tolerance), lower[row] * (1 + tolerance) - dual[row]
            )
            if excess > best * norms[j]:
                best, chosen = excess / norms[j], j
        if chosen < 0:
            return OPTIMAL, count

        freed, leaving, line = chosen, basis[chosen], tableau[chosen]
        sign = 1.0 if dual[leaving] > 0 else -1.0
        bound = upper[leaving] if sign > 0 else lower[leaving]
        descent = abs(dual[leaving] - bound) - 0.5 * tolerance * abs(bound)
        found = 0
        for i in range(m):
            row, rate = others[i], sign * line[i]
            side = 1.0 if dual[row] > 0 else -1.0
            if side * resid[i] <= 0:
                resid[i] = (
                    side * NUDGE * lengths[row] * (1.5 + 0.5 * np.sin(1.0 * row * (row + count)))
                )
            change[i] = 0.0
            if abs(rate) * metric[i] < 1e-13 * norms[freed]:
                line[i] = rate = 0.0
            crossing[found], times[found] = i, -resid[i] / rate
            jumps[found] = abs(rate) * (upper[row] - lower[row])
            found += side * rate < 0
        passed = _line_search(times, jumps, crossing, found, descent)
        if passed == found:
            return UNBOUNDED, count

        entering, step = crossing[passed], sign * times[passed]
        for k in range(passed):
            i = crossing[k]
            row = others[i]
            flipped = lower[row] if dual[row] > 0 else upper[row]
            change[i], dual[row] = flipped - dual[row], flipped
        inverse = 1 / line[entering]
        for i in range(m):
            resid[i] += step * line[i]
            edge[i] = line[i] = line[i] * inverse
        edge[entering] = line[entering] = inverse
        resid[entering], metric[entering] = step, 1 / lengths[leaving]
        change[entering], dual[leaving] = bound - dual[leaving], bound
        basis[freed], others[entering] = others[entering], leaving
    return UNFINISHED, limit


@compiled
def _line_search(times: Array, jumps: Array, labels: Rows, count: int, descent: float) -> int:
    """Find the earliest time by which the jumps in slope add up to `descent`, by quickselect.

    Reorders the first `count` entries so that earlier ones precede it, and returns its position,
    or `count` if there is none.
    """
    start, stop = 0, count
    while start < stop:
        # Partition about the middle entry, which is parked at the end and so is moved last.
        middle, last = (start + stop) // 2, stop - 1
        times[middle], times[last] = times[last], times[middle]
        jumps[middle], jumps[last] = jumps[last], jumps[middle]
        labels[middle], labels[last] = labels[last], labels[middle]
        cut, split, total = times[last], start, 0.0
        for k in range(start, stop):
            if times[k] < cut or k == last:
                total += jumps[k]
                times[k], times[split] = times[split], times[k]
                jumps[k], jumps[split] = jumps[split], jumps[k]
                labels[k], labels[split] = labels[split], labels[k]
                split += 1
        if total < descent:
            start, descent = split, descent - total
        elif total - jumps[split - 1] < descent:
            return split - 1
        else:
            stop = split - 1
    return start
