"""`hdrobust risk`: losses compared over p/n, at one size, or by the sample size that they need."""

import math
from argparse import Namespace
from collections.abc import Mapping
from itertools import groupby, product
from typing import Any

from hdrobust.cli.curves import Curve, plot_curves, read_curves
from hdrobust.cli.output import Records, check_destinations, format_table, write_csv, write_json
from hdrobust.progress import progress, report

TABLE_KAPPAS = [0.01, 0.05, *(tenths / 10 for tenths in range(1, 10))]
PLOT_KAPPAS = sorted({*TABLE_KAPPAS, *(fortieths / 40 for fortieths in range(1, 37))})
PENALISED_KAPPAS = [1.0, 1.25, 1.5, 1.75, 2.0]
MAX_ROWS_PER_SLOPE = 1_000_000
LIMIT_CAVEAT = """These are limits for large p and n - p, with se for uncorrelated predictors of
variance 1. At a finite size the risk is higher by a fraction of about 1 / min(p, n - p)."""


def run(options: Namespace) -> None:
    _check(options)
    target = options.se**2 * options.p if options.se else options.r2
    with progress("solving", in_logs=True):
        curves = read_curves(options)
        if target:
            records = _plan(curves, options.p, target)
            text = _plan_text(records, options.p, target)
        elif options.n:
            records = _compare(curves, options.p, options.n)
            text = _comparison_text(records, options.p, options.n)
        else:
            records = _tabulate(curves, options.kappa or _kappas(TABLE_KAPPAS, options))
            text = _table_text(records)
        if options.plot:
            points = _tabulate(curves, options.kappa or _kappas(PLOT_KAPPAS, options))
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


def _tabulate(curves: dict[str, Curve], kappas: list[float]) -> Records:
    records, cases = [], list(product(dict.fromkeys(kappas), curves))
    for count, (kappa, name) in enumerate(cases, start=1):
        report(f"solving {count} of {len(cases)}")
        records.append({"kappa": kappa, "loss": name, **curves[name](kappa)._asdict()})
    return records


def _table_text(records: Records) -> str:
    rows = []
    for kappa, group in groupby(records, key=lambda record: record["kappa"]):
        rivals = list(group)
        rows.append({"p/n": kappa, **{r["loss"]: r["r2"] for r in rivals}, "best": _best(rivals)})
    return format_table(rows)


def _best(records: Records) -> str:
    """The first of the losses whose risk is least, to the solver's accuracy."""
    least = min(record["r2"] for record in records)
    if math.isinf(least):
        return "none"
    return _spelling(next(record for record in records if record["r2"] <= least * (1 + 1e-7)))


def _spelling(record: Mapping[str, Any]) -> str:
    """The loss as `hdrobust fit` takes it. Huber's thresholds run from L1 to L2."""
    if record["k"] is None:
        return record["loss"]
    return {0: "l1", math.inf: "l2"}.get(record["k"], f"huber({record['k']:.3g})")


def _size_record(name: str, curve: Curve, p: int, n: int | None) -> dict[str, Any]:
    if n is None:
        return {"loss": name, "k": None, "p": p} | dict.fromkeys(["n", "kappa", "r2", "se"])
    r2, k = curve(p / n)
    return {"loss": name, "k": k, "p": p, "n": n, "kappa": p / n, "r2": r2, "se": math.sqrt(r2 / p)}


def _compare(curves: dict[str, Curve], p: int, n: int) -> Records:
    return [_size_record(name, curve, p, n) for name, curve in curves.items()]


def _comparison_text(records: Records, p: int, n: int) -> str:
    verdict = f"With {p} slopes and {n} rows, the best of these losses is {_best(records)}."
    return f"{format_table(records)}\n\n{verdict}\n{LIMIT_CAVEAT}"


def _plan(curves: dict[str, Curve], p: int, target: float) -> Records:
    records = []
    for count, (name, curve) in enumerate(curves.items(), start=1):
        report(f"finding n for {name}, {count} of {len(curves)}")
        records.append(_size_record(name, curve, p, least_rows(curve, p, target)))
    return records


def least_rows(curve: Curve, p: int, target: float) -> int | None:
    """The least n > p + 1 whose risk is within the target, or None if there is none in reach."""
    too_few, enough = p + 1, 2 * p + 2
    while (r2 := curve(p / enough).r2) > target:
        if math.isinf(r2) or enough >= MAX_ROWS_PER_SLOPE * p:
            return None
        too_few, enough = enough, min(4 * enough, MAX_ROWS_PER_SLOPE * p)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if curve(p / middle).r2 <= target:
            enough = middle
        else:
            too_few = middle
    return enough


def _plan_text(records: Records, p: int, target: float) -> str:
    goal = f"a standard error of {math.sqrt(target / p):.4g} for each of {p} slopes"
    reached = [record for record in records if record["n"]]
    if not reached:
        return f"None of these losses gives {goal}, even with {MAX_ROWS_PER_SLOPE * p:,} rows."
    n = min(record["n"] for record in reached)
    best = _best([record for record in reached if record["n"] == n])
    verdict = f"For {goal}, use {best} with n = {n}."
    return f"{format_table(records)}\n\n{verdict}\n{LIMIT_CAVEAT}"
