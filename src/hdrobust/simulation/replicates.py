"""Run replicates: one draw, then every method on it."""

from typing import Any

from hdrobust.errors import ConvergenceError
from hdrobust.simulation.cells import Cell, Sample
from hdrobust.simulation.estimators import estimator
from hdrobust.simulation.measures import measure_function
from hdrobust.simulation.methods import Method
from hdrobust.solvers.quantile.compiled import always_compile

OK = "ok"

Row = dict[str, Any]


def run_replicates(
    cell: Cell, wanted: dict[Method, list[int]], seed: int
) -> dict[Method, list[Row]]:
    """One row for each method and each index wanted of it. A failed fit is a row too."""
    always_compile()
    indices = {method: set(chosen) for method, chosen in wanted.items()}
    for method in wanted:
        # An estimator that cannot be built is an error, not a failed fit.
        if indices[method] and not method.is_chosen:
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
        measured = measure_function(method)(cell, method, sample)
    except (ConvergenceError, ValueError) as error:
        return {"status": "failed: " + " ".join(str(error).split())[:200]}
    return {"status": OK, **{name: float(value) for name, value in measured.items()}}
