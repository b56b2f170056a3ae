"""Finds the table in a file: its header, its rows, and its columns by name."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from hdrobust.cli.files import SAMPLE_ROWS, Grid, Reading, read_grid
from hdrobust.cli.numerals import decimal_mark, is_number
from hdrobust.spelling import unknown

SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True)
class Table:
    """Columns of text. `lines` numbers the rows as the file does; `notes` is for the user."""

    columns: dict[str, tuple[str, ...]]
    lines: list[int]
    header: int
    grid: Grid
    decimal: str | None
    notes: list[str]

    def find(self, name: str) -> str:
        """The column that the user means by `name`, whose case matters only if two could match."""
        name = tidy(name)
        if name in self.columns:
            return name
        alike = [column for column in self.columns if column.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        raise ValueError(
            f"{unknown('column', name, self.columns)} "
            f"(the names are from {self.grid.place(self.header)}; --header picks another)"
        )

    def where(self, row: int, name: str) -> str:
        return f"{self.grid.place(self.lines[row])}, column {name!r}"

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some cell near the top can only be using as its decimal mark."""
        cells = {cell for column in self.columns.values() for cell in column[:SAMPLE_ROWS]}
        return {mark for mark in map(decimal_mark, cells) if mark}


def tidy(text: str) -> str:
    """One spelling for texts that look the same: spaces, control characters and accents."""
    visible = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def read_table(path: Path, reading: Reading) -> Table:
    grid = read_grid(path, reading)
    header = _find_header(grid) if reading.header is None else reading.header
    if header not in grid.rows:
        raise ValueError(f"--header {header}: {grid.place(header)} is empty")
    names = [tidy(name) for name in grid.rows[header]]
    while names and not names[-1]:
        names.pop()
    if len(names) < 2:
        raise ValueError(
            f"{grid.place(header)} names only one column: see --separator and --header"
        )
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise ValueError(
                f"{grid.place(header)} names two columns {name!r}: rename one, "
                "or give the line of the names with --header"
            )

    lines = [line for line in grid.rows if line > header]
    while lines and _is_footnote(grid.rows[lines[-1]], len(names)):
        lines.pop()
    if not lines:
        raise ValueError(f"there are no data below the names in {grid.place(header)}")
    _check_widths(grid, lines, len(names))
    cells = list(zip(*(grid.rows[line] for line in lines), strict=False))
    _refuse_totals(grid, lines[-1], cells)

    outside = [line for line in grid.rows if not header <= line <= lines[-1]]
    notes = [*grid.notes]
    if outside:
        notes.append(f"skipped text outside the table: {list_places(grid, outside)}")
    columns = {}
    first_used = next(index for index, column in enumerate(cells) if any(column))
    for index, (name, column) in enumerate(zip(names, cells, strict=False)):
        if name:
            columns[name] = column
        elif index == first_used and len(set(column)) == len(column):
            notes.append("left out the first column, which has no name, as row labels")
        elif any(column):
            raise ValueError(f"column {index + 1} has values but no name in {grid.place(header)}")
    return Table(columns, lines, header, grid, reading.decimal, notes)


def list_places(grid: Grid, lines: list[int]) -> str:
    more = f" and {len(lines) - 5} more" if len(lines) > 5 else ""
    return ", ".join(map(grid.place, lines[:5])) + more


def _find_header(grid: Grid) -> int:
    """The first row with a cell over every column in use, bar a first column of row labels."""
    sample = dict(islice(grid.rows.items(), SAMPLE_ROWS))
    filled = {line: {i for i, cell in enumerate(row) if cell} for line, row in sample.items()}
    counts = Counter(index for indices in filled.values() for index in indices)
    in_use = sorted(index for index, count in counts.items() if 2 * count > len(sample))
    above = None
    for line, row in sample.items():
        if filled[line].issuperset(in_use[1:]):
            # Numbers here mean that the names were the row above, with a gap among them.
            is_data = 2 * sum(map(is_number, row)) >= len(filled[line])
            return above if is_data and above else line
        is_wide = 2 * len(filled[line]) > len(in_use)
        above = line if is_wide and not any(map(is_number, row)) else None
    return next(iter(sample))


def _is_footnote(row: list[str], width: int) -> bool:
    """A lone remark. A label with all its values missing is as likely to be a row of data."""
    filled = [cell for cell in row if cell]
    is_remark = len(row) < width or " " in filled[0]
    return len(filled) == 1 and is_remark and not is_number(filled[0])


def _check_widths(grid: Grid, lines: list[int], width: int) -> None:
    for line in lines:
        row = grid.rows[line]
        if any(row[width:]):
            fix = (
                "put quotes around a value that holds the separator, or " if grid.separator else ""
            )
            raise ValueError(
                f"{grid.place(line)} has the value {next(filter(None, row[width:]))!r:.40} beyond "
                f"the {width} named columns: {fix}name its column"
            )
        if len(row) < width:
            raise ValueError(
                f"{grid.place(line)}, which starts with {row[0]!r:.40}, has {len(row)} of the "
                f"{width} fields: complete it or remove it"
            )


def _refuse_totals(grid: Grid, last_line: int, cells: list[tuple[str, ...]]) -> None:
    for column in cells:
        if column[-1].casefold().rstrip(":") in SUMMARY_LABELS and column.count(column[-1]) == 1:
            raise ValueError(
                f"{grid.place(last_line)} is labelled {column[-1]!r}, so it seems to summarise "
                "the rows above: remove it"
            )
