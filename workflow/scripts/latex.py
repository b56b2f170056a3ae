"""Text and numbers as LaTeX."""

import math

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord('"'): r"\textquotedbl"}),
        "defaults",
    ],
    unknown_char_policy="unihex",
    unknown_char_warning=False,
)


def text(typed: str) -> str:
    """LaTeX that prints as the text was typed."""
    escaped = ENCODER.unicode_to_latex(" ".join(typed.split()))
    for ligature in "-'`,":
        escaped = escaped.replace(ligature * 2, f"{ligature}{{}}{ligature}{{}}")
    return escaped


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, for text or mathematics."""
    if not math.isfinite(value):
        return "--" if math.isnan(value) else r"\ensuremath{\infty}"
    if value == 0:
        return "0"
    if 1e-3 <= abs(value) < 1e5:
        return fixed(value, digits - 1 - math.floor(math.log10(abs(value))))
    mantissa, exponent = f"{value:.{min(digits, 2) - 1}e}".split("e")
    return rf"\ensuremath{{{mantissa}\times 10^{{{int(exponent)}}}}}"


def fixed(value: float, decimals: int) -> str:
    return (
        rf"\ensuremath{{{value:z.{max(decimals, 0)}f}}}" if math.isfinite(value) else number(value)
    )


def count(value: int) -> str:
    return f"{int(value):,}" if value >= 10_000 else str(int(value))


def percent(fraction: float, decimals: int = 1) -> str:
    return fixed(100 * fraction, decimals) + r"\%"


def listing(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
