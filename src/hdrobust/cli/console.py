"""Notes on standard error."""

import sys


def note(message: str) -> None:
    print(f"hdrobust: {message}", file=sys.stderr)
