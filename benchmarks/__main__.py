"""The benchmark's command line."""

import argparse
import os
from collections.abc import Iterator
from importlib import import_module
from typing import Any

RACES = ["quantile", "smooth", "theory"]
COSTS = ["growth", "inference", "startup"]


def run_section(name: str, quick: bool) -> Iterator[Any]:
    from benchmarks import costs, tables

    if name in COSTS:
        yield getattr(costs, name)(quick)
    else:
        for race in import_module(f"benchmarks.{name}_cases").RACES:
            yield tables.run_race(race, quick)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time hdrobust beside its peers, on one thread. Needs R with quantreg.",
    )
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(RACES + COSTS)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="only try a tiny case of each table")
    mode.add_argument("--publish", action="store_true", help="also update docs/speed.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*RACES, *COSTS}:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")

    # BLAS reads these when it loads, so nothing numerical is imported above.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    for name in arguments.sections or RACES + COSTS:
        tables = []
        for table in run_section(name, arguments.quick):
            print(table.markdown(), flush=True)
            tables.append(table)
        if arguments.publish:
            import_module("benchmarks.publish").publish({name: tables})


if __name__ == "__main__":
    main()
