"""`hdrobust risk`: losses compared over p/n, at one size, or by the sample size that they need."""

import math
from argparse import Namespace
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from hdrobust.cli.console import progress
from hdrobust.cli.curves import Curve, plot_curves, read_curves
from hdrobust.cli.output import Records, check_destinations, format_table, write_csv, write_json

TABLE_KAPPAS = [0.01, 0.05, *(tenths / 10 for tenths in range(1, 10))]
PLOT_KAPPAS = sorted({*TABLE_KAPPAS, *(fortieths / 40 for fortieths in range(1, 37))})
PENALISED_KAPPAS = [1.0, 1.25, 1.5, 1.75, 2.0]
MAX_ROWS_PER_SLOPE = 1_000_000
LIMIT_CAVEAT = """These are limits for large p and n - p, with se for uncorrelated predictors of
variance 1. At a finite size the risk is higher by a fraction of about 1 / min(p, n - p)."""


def run(options: Namespace) -> None:
    _check(options)
    target = options.se**2 * options.p if options.se else options.r2
    with progress("solving") as set_stage:
        curves = read_curves(options)
        if target:
            records = _plan(curves, options.p, target, set_stage)
            text = _plan_text(records, options.p, target)
        elif options.n:
            records = _compare(curves, options.p, options.n)
            text = _comparison_text(records, options.p, options.n)
        else:
            records = _tabulate(curves, options.kappa or _kappas(TABLE_KAPPAS, options), set_stage)
            text = _table_text(records)
        if options.plot:
            points = _tabulate(curves, options.kappa or _kappas(PLOT_KAPPAS, options), set_stage)
            plot_curves(points, f"Errors: {options.errors}").savefig(options.plot, dpi=150)
    if options.csv:
        write_csv(options.csv, records)
    if options.json:
        keys = ["errors", "radii", "weights", "penalty", "signal", "intercept"]
        write_json(options.json, {key: vars(options)[key] for key in keys} | {"results": records})
    print(f"Errors: {options.errors}. The risk r2 is the limit of the slopes' total squared error.")
    print(f"\n{text}")


def _check(options: Namespace) -> None:
    check_destinations([options.csv, options.json], options.plot)
    if bool(options.p) != bool(options.n or options.se or options.r2):
        raise ValueError("--p goes together with one of --n, --se and --r2")
    if bool(options.penalty) != bool(options.signal):
        raise ValueError("--penalty goes together with --signal, on which its risk depends")
    if options.penalty and (options.se or options.r2):
        raise ValueError("a penalised risk need not fall as n grows: compare sizes with --n")
    if options.n and options.n <= options.p + options.intercept and not options.penalty:
        raise ValueError("without a penalty, --n must exceed the number of coefficients")


def _kappas(grid: list[float], options: Namespace) -> list[float]:
    return grid + PENALISED_KAPPAS if options.penalty else grid


def _tabulate(curves: dict[str, Curve], kappas: list[float], show: Callable) -> Records:
    records, cases = [], list(product(dict.fromkeys(kappas), curves))
    for count, (kappa, name) in enumerate(cases, start=1):
        show(f"solving {count} of {len(cases)}")
        records.append({"kappa": kappa, "loss": name, "r2": curves[name](kappa)})
    return records


def _table_text(records: Records) -> str:
    by_kappa: dict[float, dict[str, float]] = {}
    for record in records:
        by_kappa.setdefault(record["kappa"], {})[record["loss"]] = record["r2"]
    return format_table([{"p/n": kappa, **r2, "best": _best(r2)} for kappa, r2 in by_kappa.items()])


def _best(r2: dict[str, float]) -> str:
    """The first of the losses whose risk is least, to the solver's accuracy."""
    least = min(r2.values())
    return next((name for name in r2 if r2[name] <= least * (1 + 1e-7) < math.inf), "none")


def _size_record(name: str, curve: Curve, p: int, n: int | None) -> dict[str, Any]:
    if n is None:
        return {"loss": name, "p": p, "n": None, "kappa": None, "r2": None, "se": None}
    r2 = curve(p / n)
    return {"loss": name, "p": p, "n": n, "kappa": p / n, "r2": r2, "se": math.sqrt(r2 / p)}


def _compare(curves: dict[str, Curve], p: int, n: int) -> Records:
    return [_size_record(name, curve, p, n) for name, curve in curves.items()]


def _comparison_text(records: Records, p: int, n: int) -> str:
    best = _best({record["loss"]: record["r2"] for record in records})
    verdict = f"With {p} slopes and {n} rows, the best of these losses is {best}."
    return f"{format_table(records)}\n\n{verdict}\n{LIMIT_CAVEAT}"


def _plan(curves: dict[str, Curve], p: int, target: float, show: Callable) -> Records:
    records = []
    for count, (name, curve) in enumerate(curves.items(), start=1):
        show(f"finding n for {name}, {count} of {len(curves)}")
        records.append(_size_record(name, curve, p, least_rows(curve, p, target)))
    return records


def least_rows(curve: Curve, p: int, target: float) -> int | None:
    """The least n > p + 1 with curve(p / n) <= target, or None if there is none within reach."""
    too_few, enough = p + 1, 2 * p + 2
    while (r2 := curve(p / enough)) > target:
        if np.isinf(r2) or enough >= MAX_ROWS_PER_SLOPE * p:
            return None
        too_few, enough = enough, min(4 * enough, MAX_ROWS_PER_SLOPE * p)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if curve(p / middle) <= target else (middle, enough)
    return enough


def _plan_text(records: Records, p: int, target: float) -> str:
    goal = f"a standard error of {math.sqrt(target / p):.4g} for each of {p} slopes"
    reached = [record for record in records if record["n"]]
    if not reached:
        return f"None of these losses gives {goal}, even with {MAX_ROWS_PER_SLOPE * p:,} rows."
    best = min(reached, key=lambda record: (record["n"], record["r2"]))
    verdict = f"For {goal}, use {best['loss']} with n = {best['n']}."
    return f"{format_table(records)}\n\n{verdict}\n{LIMIT_CAVEAT}"
