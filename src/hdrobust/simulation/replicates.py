"""Run replicates: one draw, then every method on it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from hdrobust.errors import ConvergenceError
from hdrobust.simulation.cells import Cell, Sample
from hdrobust.simulation.methods import INTERVAL_MEASURES, Method, estimator
from hdrobust.spelling import AUTO

OK = "ok"

Row = dict[str, Any]


def run_replicates(
    cell: Cell, wanted: dict[Method, list[int]], seed: int
) -> dict[Method, list[Row]]:
    """One row for each method and each index wanted of it. A failed fit is a row too."""
    indices = {method: set(chosen) for method, chosen in wanted.items()}
    for method in wanted:
        # An estimator that cannot be built is an error, not a failed fit.
        if indices[method] and method.loss != AUTO:
            estimator(method, cell.model, cell.kappa)
    rows: dict[Method, list[Row]] = {method: [] for method in wanted}
    for index in sorted(set().union(*indices.values())):
        sample = cell.draw(seed, index)
        for method in wanted:
            if index in indices[method]:
                rows[method].append({"replicate": index, **_attempt(cell, method, sample)})
    return rows


def _attempt(cell: Cell, method: Method, sample: Sample) -> Row:
    try:
        measured = _measure(method.measure)(cell, method, sample)
    except (ConvergenceError, ValueError) as error:
        return {"status": "failed: " + " ".join(str(error).split())[:200]}
    return {"status": OK, **{name: float(value) for name, value in measured.items()}}


def _measure(name: str) -> Callable[[Cell, Method, Sample], dict[str, float]]:
    module = "intervals" if name in INTERVAL_MEASURES else "measures"
    return getattr(import_module(f"hdrobust.simulation.{module}"), name)
