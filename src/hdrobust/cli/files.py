"""A CSV, TSV or xlsx file as rows of text, each with the line number that its owner sees."""

import csv
import io
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hdrobust.spelling import unknown

MAX_TEXT_BYTES = 300_000_000
MAX_WORKBOOK_BYTES = 100_000_000
# Ties go to the first: a file with semicolons or tabs often has commas in every row as well.
SEPARATORS = "\t;|,"
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Reading:
    """What the user said about the file. `None` means that the file decides."""

    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"


@dataclass(frozen=True)
class Grid:
    """The rows that are not empty, by line number. A workbook has no separator."""

    rows: dict[int, list[str]]
    separator: str | None
    notes: tuple[str, ...] = ()

    def place(self, line: int) -> str:
        return f"{'line' if self.separator else 'row'} {line}"


def read_grid(path: Path, reading: Reading) -> Grid:
    suffix = path.suffix.lower()
    if suffix in {".xls", ".xlsb", ".ods", ".numbers"}:
        raise ValueError(f"cannot read {suffix} files: save the table as xlsx or CSV")
    is_workbook = suffix in {".xlsx", ".xlsm"}
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise ValueError(
            f"{path} is over {limit / 1e6:.0f} MB: pass arrays to hdrobust.fit instead"
        )
    grid = _read_workbook(path, reading) if is_workbook else _read_text(path, reading)
    if not grid.rows:
        raise ValueError(f"{path} is empty")
    return grid


def _read_text(path: Path, reading: Reading) -> Grid:
    try:
        text = path.read_text(encoding=reading.encoding)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {reading.encoding.removesuffix('-sig')} text: save it as UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise ValueError(f"unknown encoding {reading.encoding!r}") from None
    separator = reading.separator or _find_separator(text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                rows[line] = list(map(str.strip, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}; is a quotation mark left open?") from None
    return Grid(rows, separator)


def _find_separator(text: str) -> str:
    """The separator that splits the most lines into equally many fields."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), SAMPLE_ROWS))

    def agreeing_lines(separator: str) -> int:
        # Splitting at quotation marks leaves the unquoted text at the even places.
        counts = Counter("".join(line.split('"')[::2]).count(separator) for line in lines)
        return max((number for count, number in counts.items() if count), default=0)

    best = max(SEPARATORS, key=agreeing_lines)
    return best if 4 * agreeing_lines(best) >= len(lines) else " "


def _read_workbook(path: Path, reading: Reading) -> Grid:
    from xml.etree.ElementTree import ParseError
    from zipfile import BadZipFile

    from openpyxl import load_workbook

    def text(value: object) -> str:
        if isinstance(value, float):
            return repr(value).replace(".", reading.decimal or ".")
        return "" if value is None else str(value).strip()

    try:
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            path.open("rb") as file,
        ):
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            if reading.sheet is not None and reading.sheet not in sheets:
                raise ValueError(unknown("sheet", reading.sheet, sheets))
            for title in sheets if reading.sheet is None else [reading.sheet]:
                sheets[title].reset_dimensions()  # Some programs write a wrong size.
                cells = enumerate((list(map(text, row)) for row in sheets[title].values), start=1)
                rows = {line: row for line, row in cells if any(row)}
                # A sheet of notes has no two rows with several cells.
                if sum(sum(map(bool, row)) > 1 for row in rows.values()) > 1:
                    break
    except (BadZipFile, KeyError, ParseError):
        raise ValueError(f"{path} is empty, damaged or not an xlsx workbook") from None
    width = max(map(len, rows.values()), default=0)
    padded = {line: row + [""] * (width - len(row)) for line, row in rows.items()}
    chose = reading.sheet is None and len(sheets) > 1
    return Grid(padded, None, (f"read the sheet {title!r}; --sheet picks another",) * chose)
