"""Turns a table's columns of text into numbers or categories, and refuses to guess."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hdrobust.arrays import Array
from hdrobust.cli.numerals import OTHER_MARK, decimal_mark, is_number, to_number
from hdrobust.cli.table import Table, tidy

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "."}
INFINITE = {sign + word for sign in ["", "+", "-"] for word in ["inf", "infinity"]}
TRUTH = {"true": 1.0, "false": 0.0}
# A date or time, or a number dressed with a currency, a unit or brackets.
_NEARLY_NUMBER = re.compile(r"\d+([-/.:])\d+\1\d+.*|(?:\W{0,3}|[A-Z]{3} )\d[\d.,\s]*\D{0,6}")
# Terminal colours, HTML and Markdown that came along with a pasted word.
_MARKUP = re.compile(r"\x1b\[[\d;]*m|</?[a-zA-Z][^<>]*>|\*\*|`")


def to_frame(table: Table, names: Sequence[str], categorical: Collection[str] = ()) -> pd.DataFrame:
    """The named columns, indexed by line number, with NaN where a value is missing or infinite."""
    declared = set(map(table.find, categorical))
    columns = {}
    for name in names:
        found = table.find(name)
        cells = table.columns[found]
        columns[name] = _categories(cells) if found in declared else _convert(table, found)
    return pd.DataFrame(columns, index=pd.Index(table.lines, name="line"))


def _convert(table: Table, name: str) -> Array | pd.Categorical:
    cells = table.columns[name]
    plain = _plain_numbers(table, name)
    if plain is not None:
        return np.where(np.isfinite(plain), plain, np.nan)

    counts = Counter(cell for cell in cells if cell.casefold() not in MISSING)
    if not counts:
        raise ValueError(f"the column {name!r} has no values: leave it out with --exclude")
    if all(cell.casefold() in TRUTH for cell in counts):
        return np.array([TRUTH.get(cell.casefold(), np.nan) for cell in cells])
    numbers = [cell for cell in counts if is_number(cell)]
    if not numbers:
        _check_labels(table, name, counts)
        return _categories(cells)
    words = [cell for cell in counts if not is_number(cell) and cell.casefold() not in INFINITE]
    if words:
        mostly_words = 2 * sum(counts[word] for word in words) > counts.total()
        fault = "is a number among words" if mostly_words else "is not a number"
        fix = "correct it, or use --categorical if the column holds categories"
        raise _fault(table, name, numbers[0] if mostly_words else words[0], f"{fault}: {fix}")

    mark = table.decimal or _find_decimal_mark(table, name, numbers)
    values = {cell: to_number(cell, mark) for cell in numbers}
    for cell, value in values.items():
        if value is None:
            raise _fault(table, name, cell, f"is not a number with --decimal {mark}")
    return np.array([values.get(cell, np.nan) for cell in cells])


def _plain_numbers(table: Table, name: str) -> Array | None:
    """The fast path, for a column of ungrouped numbers whose decimal mark is beyond doubt."""
    cells = table.columns[name]
    text = "".join(cells)
    mark = table.decimal or ("," if "," in text else ".")
    if OTHER_MARK[mark] in text or "_" in text:
        return None
    try:
        plain = ["nan" if cell in ("", "NA") else cell.replace(",", ".") for cell in cells]
        values = np.array(plain, dtype=float)
    except ValueError:
        return None
    proofs = (decimal_mark(cell) for cell in cells if mark in cell)
    is_clear = table.decimal or mark not in text or any(proofs)
    return values if is_clear and np.isfinite(values).any() else None


def _find_decimal_mark(table: Table, name: str, numbers: list[str]) -> str:
    proofs = {decimal_mark(cell): cell for cell in reversed(numbers)}
    proven = [mark for mark in OTHER_MARK if mark in proofs]
    if len(proven) == 2:
        tally = Counter(map(decimal_mark, numbers))
        rare, usual = sorted(proven, key=lambda mark: tally[mark])
        fault = f"has another decimal mark than {proofs[usual]!r}: use one mark throughout"
        raise _fault(table, name, proofs[rare], fault)

    # Cells such as 1,234 read both ways.
    unclear = [cell for cell in numbers if to_number(cell, ".") != to_number(cell, ",")]
    unclear = [cell for cell in unclear if decimal_mark(cell) is None]
    if proven:
        mark = proven[0]
        if any(OTHER_MARK[mark] in cell and decimal_mark(cell) for cell in numbers):
            return mark  # The column is known to group its thousands.
    elif "," in table.decimal_marks:
        mark = ","
    elif "." in table.decimal_marks or table.grid.separator != ";":
        mark = "."
    else:
        mark = ""
    for cell in unclear:
        if not mark or mark not in cell:
            low, high = sorted(to_number(cell, either) or 0 for either in OTHER_MARK)
            fault = f"could be {low:g} or {high:g}: say which with --decimal . or --decimal ,"
            raise _fault(table, name, cell, fault)
    return mark or "."


def _check_labels(table: Table, name: str, counts: Counter[str]) -> None:
    """Refuses words that are unlikely to be meant as categories."""
    ways_out = "leave the column out with --exclude, or confirm categories with --categorical"
    nearly = [cell for cell in counts if _NEARLY_NUMBER.fullmatch(cell)]
    if 2 * sum(counts[cell] for cell in nearly) > counts.total():
        fault = f"is a date, or a number with a unit or symbol: write plain numbers, {ways_out}"
        raise _fault(table, name, nearly[0], fault)
    if len(counts) > max(counts.total() / 2, 10):
        raise ValueError(
            f"the column {name!r} has {len(counts)} different texts in {counts.total()} rows, "
            f"like names or remarks: {ways_out}"
        )
    usual: dict[str, str] = {}
    for cell, _ in counts.most_common():
        key = unicodedata.normalize("NFKC", tidy(_MARKUP.sub("", cell))).casefold().rstrip(".")
        if tidy(usual.setdefault(key, cell)) != tidy(cell):
            fix = "correct it, or keep both with --categorical"
            raise _fault(table, name, cell, f"is nearly the category {usual[key]!r}: {fix}")


def _categories(cells: Sequence[str]) -> pd.Categorical:
    labels = {cell: tidy(cell) for cell in set(cells) if cell.casefold() not in MISSING}
    levels = sorted(set(labels.values()))
    if all(to_number(level, ".") is not None for level in levels):
        # Codes go in numerical order, and 1 and 1.0 are the same code.
        values = {level: to_number(level, ".") or 0 for level in reversed(levels)}
        spelling = {value: level for level, value in values.items()}
        labels = {cell: spelling[values[label]] for cell, label in labels.items()}
        levels = [spelling[value] for value in sorted(spelling)]
    return pd.Categorical([labels.get(cell) for cell in cells], categories=levels)


def _fault(table: Table, name: str, cell: str, fault: str) -> ValueError:
    return ValueError(f"{table.where(table.columns[name].index(cell), name)}: {cell!r:.60} {fault}")
