"""Fits with absorbed effects against R's sparse quantile regression and pyfixest."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import hdrobust as hd
from benchmarks.cases import Case, Race, Timed
from benchmarks.costs import peak_bytes
from benchmarks.quantile_peers import r_peers
from benchmarks.tables import Table, figure, verdict
from hdrobust.arrays import Array
from hdrobust.solvers import solve

COLUMNS = 5


class Panel(NamedTuple):
    """Rows of `units`, and of `others` too, if any. A share `moving` of the rows draw theirs."""

    n: int
    units: int
    others: int = 0
    moving: float = 1.0

    def __str__(self) -> str:
        levels = f"{self.units:,}" + (f" and {self.others:,}" if self.others else "")
        return f"{self.n:,} rows, {levels} levels" + (", few moves" if self.moving < 1 else "")

    def draw(self) -> tuple[Array, Array, list[np.ndarray]]:
        n, units, others, moving = self
        rng = np.random.default_rng([n, units, others])
        codes = [
            np.sort(np.r_[np.arange(3 * units) % units, rng.integers(0, units, n - 3 * units)])
        ]
        if others:
            drawn = rng.integers(0, others, n)
            codes.append(np.where(rng.random(n) < moving, drawn, codes[0] % others))
        effects = sum(rng.standard_normal(each.max() + 1)[each] for each in codes)
        X = rng.standard_normal((n, COLUMNS)) + effects[:, None] / 2
        return X, X.sum(axis=1) + effects + rng.laplace(size=n), codes


TINY = [Panel(600, 50, 4)]
ONE_LARGE = [
    Panel(10_000, 800),
    Panel(20_000, 2000),
    Panel(20_000, 2000, 10),
    Panel(100_000, 10_000),
]
TWO_LARGE = [Panel(20_000, 4000, 300), Panel(30_000, 5000, 1000, 0.3)]
SQUARES = [Panel(15_000, 1500), Panel(15_000, 1500, 10), Panel(200_000, 20_000)]
LARGEST = [Panel(1_000_000, 100_000)]


def l1_cases(panels: list[Panel], quick: bool) -> Iterator[Case]:
    for panel in TINY if quick else panels:
        yield l1_case(panel)


def l1_case(panel: Panel) -> Case:
    X, y, codes = panel.draw()
    psi = solve(X, y, hd.L1(), absorb=codes).psi
    imbalance = np.r_[psi @ X / len(y), *(np.bincount(each, psi) for each in codes)]
    if not (np.abs(imbalance).max() < 1e-10 and np.abs(psi).max() <= 1):
        raise RuntimeError("the dual solution is not feasible")
    return Case(
        str(panel),
        lambda: len(y) * hd.fit(X, y, hd.L1(), absorb=codes).objective,
        r_peers(X, y, [0.5], ["sfn"], codes, seconds=30 + len(y) / 1000),
        lambda total: np.abs(total / (psi @ y) - 1).max(),
        tolerance=1e-7,
    )


def l2_cases(panels: list[Panel], quick: bool) -> Iterator[Case]:
    for panel in TINY if quick else panels:
        yield l2_case(panel)


def l2_case(panel: Panel) -> Case:
    from pyfixest import feols

    X, y, codes = panel.draw()
    columns = {f"x{j}": X[:, j] for j in range(COLUMNS)}
    factors = dict(zip(["unit", "other"], codes, strict=False))
    table = pd.DataFrame({"y": y, **columns, **factors})
    formula = f"y ~ {' + '.join(columns)} | {' + '.join(factors)}"

    def ours() -> Array:
        return hd.fit(formula, table, hd.L2(), cluster="unit").conf_int().to_numpy()

    def pyfixest() -> Array:
        lean = {"copy_data": False, "store_data": False}
        return feols(formula, table, vcov={"CRV1": "unit"}, **lean).confint().to_numpy()

    pyfixest()  # its compilation is not timed
    exact = solve(X, y, hd.L2(), absorb=codes).params

    def error(limits: Array) -> float:
        return np.abs(limits.mean(axis=1) - exact).max()

    peers = {"pyfixest": partial(_best_of_nine, pyfixest)}
    return Case(str(panel), partial(_best_of_nine, ours), peers, error, tolerance=1e-6)


def _best_of_nine(call: Callable[[], Array]) -> Timed:
    """These calls allocate much, and fresh pages of memory can triple the time of one."""
    return Timed(call(), min(timeit.repeat(call, "gc.enable()", repeat=9, number=1)))


def absorbed_costs(quick: bool) -> Table:
    def intervals(X: Array, y: Array, codes: list[np.ndarray], loss: hd.Loss | None) -> Array:
        return hd.fit(X, y, loss, absorb=codes).conf_int()

    rows = []
    for panel in TINY if quick else SQUARES:
        X, y, codes = panel.draw()
        losses = hd.L2(), hd.Huber(1.345), hd.L1(), None
        fits = [partial(intervals, X, y, codes, loss) for loss in losses]
        squares, huber = (_best_of_nine(fit).seconds for fit in fits[:2])
        memory = [verdict(peak_bytes(fit) / X.nbytes, at_most=10) for fit in fits]
        rows.append(
            [str(panel), figure(squares * 1e3), verdict(huber / squares, at_most=5), *memory]
        )
    return Table(
        "Costs with absorbed effects",
        "Fits with their intervals. A Huber fit should take at most five L2 fits, and the peak "
        "allocation should be at most ten times the size of the five columns.",
        ["panel", "L2, ms", "Huber / L2", "memory: L2", "Huber", "L1", "default"],
        rows,
    )


_L1 = (
    "Five columns beside the effects, and double exponential errors. quantreg's `sfn` gets its "
    "sparse design ready made, and the least workspace that serves. The error is the objective's "
    "relative excess over a lower bound from duality, and must be below 1e-7."
)
_L2 = (
    "From a data frame to intervals clustered by unit. pyfixest's are CRV1, which needs no "
    "leverages. Each time is the least of nine. The error is the largest in a slope."
)
RACES = [
    Race("L1 with one large factor", _L1, partial(l1_cases, ONE_LARGE), mean_at_least=3.0),
    Race("L1 with two large factors", "As with one.", partial(l1_cases, TWO_LARGE)),
    Race("L2 with effects and clustered intervals", _L2, partial(l2_cases, SQUARES)),
]
LARGEST_RACES = [
    Race("L1 at a million rows", _L1, partial(l1_cases, LARGEST)),
    Race("L2 at a million rows", _L2, partial(l2_cases, LARGEST)),
]
