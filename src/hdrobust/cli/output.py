"""Results as printed tables, CSV and JSON. A result is a list of records with the same keys."""

import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

Records = Sequence[Mapping[str, Any]]
PLOT_SUFFIXES = (".pdf", ".png", ".svg")


def check_destinations(
    files: Iterable[Path | None], plot: Path | None, inputs: Iterable[Path | None] = ()
) -> None:
    """Refuses, before any work, results that could not be written or would destroy something."""
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise ValueError(f"--plot {plot}: the name must end in {', '.join(PLOT_SUFFIXES)}")
    outputs, sources = [*filter(None, [*files, plot])], [*filter(None, inputs)]
    for path in outputs:
        if any(_same_file(path, source) for source in sources):
            raise ValueError(f"{path} is an input: write the results to another file")
        if path.is_dir():
            raise ValueError(f"{path} is a folder: give the name of a file")
        if not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    for one, other in combinations(outputs, 2):
        if _same_file(one, other):
            raise ValueError(f"two results would both be written to {one}")


def _same_file(one: Path, other: Path) -> bool:
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one.resolve() == other.resolve()


def format_table(records: Records) -> str:
    """Text to the left of its column, and numbers to the right."""
    columns = []
    for key, first in records[0].items():
        cells = [key, *(_printed(record[key]) for record in records)]
        align = str.ljust if isinstance(first, str) else str.rjust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _printed(value: Any) -> str:
    if _is_absent(value):
        return "-"
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def write_csv(path: Path, records: Records) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(records[0])
        writer.writerows(map(_csv_cell, record.values()) for record in records)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else value
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return "" if value is None else value


def write_json(path: Path, result: Mapping[str, Any]) -> None:
    text = json.dumps(_json_value(result), indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def _json_value(value: Any) -> Any:
    """JSON has no NaN, which becomes null, and no infinity, which becomes a string."""
    if isinstance(value, Mapping):
        return {key: _json_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_json_value, value))
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return None if _is_absent(value) else value


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))
