"""Numbers as people write them: with a decimal point or comma, and perhaps grouped thousands."""

import re

OTHER_MARK = {".": ",", ",": "."}
_SPACING = " '’\u00a0\u2009\u202f"


def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}(?:[{OTHER_MARK[mark]}{_SPACING}]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:{digits})(?:[eE][-+−]?\d+)?")


_PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}
_TO_PYTHON = {mark: str.maketrans(mark + "−", ".-", OTHER_MARK[mark] + _SPACING) for mark in ".,"}


def to_number(text: str, mark: str) -> float | None:
    """The value of `text` with `mark` as the decimal mark, or None if it has none."""
    return float(text.translate(_TO_PYTHON[mark])) if _PATTERNS[mark].fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _PATTERNS.values())


def decimal_mark(text: str) -> str | None:
    """The decimal mark that `text` proves: a comma for 12,5 and for 1.234.567, none for 1,234."""
    marks = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]
    return marks[0] if len(marks) == 1 else None
