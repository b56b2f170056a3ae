"""The benchmark's command line."""

import argparse
import os
from collections.abc import Iterator
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

# Each section lists its races, or the functions that make its tables, as "module.name".
SECTIONS = {
    "quantile": ["quantile_cases.RACES"],
    "smooth": ["smooth_cases.RACES"],
    "effects": ["effects_cases.RACES", "effects_cases.absorbed_costs"],
    "tuning": ["tuning_cases.RACES"],
    "theory": ["theory_cases.RACES"],
    "inference": ["costs.inference"],
    "features": ["features.in_python", "features.as_command"],
    "startup": ["costs.startup"],
    "files": ["command.large_files"],
    "growth": ["costs.growth"],
    "largest": ["effects_cases.LARGEST_RACES"],
}
ON_REQUEST = ["features", "largest"]


def run_section(name: str, quick: bool) -> Iterator[Any]:
    from benchmarks.tables import run_race

    for part in (resolve_name(f"benchmarks.{each}") for each in SECTIONS[name]):
        yield from [part(quick)] if callable(part) else (run_race(race, quick) for race in part)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time hdrobust beside its peers, on one thread. Needs R, quantreg and conquer.",
    )
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="only try a tiny case of each table")
    mode.add_argument("--publish", action="store_true", help="also update the docs")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")

    # BLAS reads these when it loads, so nothing numerical is imported above.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    for name in arguments.sections or [name for name in SECTIONS if name not in ON_REQUEST]:
        tables = []
        for table in run_section(name, arguments.quick):
            print(table.markdown(), flush=True)
            tables.append(table)
        if arguments.publish:
            import_module("benchmarks.publish").publish({name: tables})


if __name__ == "__main__":
    main()
