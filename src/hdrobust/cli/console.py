"""What goes to standard error: notes, and signs of life during long work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2.0
LOG_SECONDS = 15.0


def note(message: str) -> None:
    print(f"hdrobust: {message}", file=sys.stderr)


@contextmanager
def progress(stage: str) -> Iterator[Callable[[str], None]]:
    """Shows the stage and the time spent, once the work is long. Yields the setter of the stage."""
    start, done, on_terminal = time.monotonic(), threading.Event(), sys.stderr.isatty()

    def set_stage(text: str) -> None:
        nonlocal stage
        stage = text

    def show() -> None:
        pause, widest = QUIET_SECONDS, 0
        while not done.wait(pause):
            line = f"hdrobust: {stage} ({time.monotonic() - start:.0f} s)"
            widest = max(widest, len(line))
            sys.stderr.write(f"\r{line:{widest}}" if on_terminal else f"{line}\n")
            sys.stderr.flush()
            pause = 0.5 if on_terminal else LOG_SECONDS
        if on_terminal and widest:
            sys.stderr.write(f"\r{'':{widest}}\r")

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield set_stage
    finally:
        done.set()
        thread.join()
