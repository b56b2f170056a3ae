"""Signs of life during long work, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

QUIET_SECONDS = 2.0
LOG_SECONDS = 15.0
# A smaller design is fitted within the quiet time, and would only pay for the thread.
LARGE_ENTRIES = 100_000


class _Display(threading.Thread):
    """A line that is rewritten on a screen, and repeated now and then in a log."""

    def __init__(self, stage: str, on_screen: bool) -> None:
        super().__init__(daemon=True)
        self.stage, self.on_screen, self.done = stage, on_screen, threading.Event()

    def run(self) -> None:
        start, pause, widest = time.monotonic(), QUIET_SECONDS, 0
        while not self.done.wait(pause):
            line = f"hdrobust: {self.stage} ({time.monotonic() - start:.0f} s)"
            widest = max(widest, len(line))
            sys.stderr.write(f"\r{line:{widest}}" if self.on_screen else f"{line}\n")
            sys.stderr.flush()
            pause = 0.5 if self.on_screen else LOG_SECONDS
        if self.on_screen and widest:
            sys.stderr.write(f"\r{'':{widest}}\r")
            sys.stderr.flush()


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def progress(stage: str, *, in_logs: bool = False) -> Iterator[None]:
    """Show the stage and the time spent, once the work is long, in a terminal or a notebook.

    Within another such context it does nothing.
    """
    # A program may have put a logger, or None, in the place of the stream.
    on_screen = "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", lambda: False)()
    if _display.get() or not (on_screen or in_logs):
        yield
        return
    display = _Display(stage, on_screen)
    token = _display.set(display)
    display.start()
    try:
        yield
    finally:
        display.done.set()
        _display.reset(token)
        display.join()


def progress_if_large(stage: str, entries: int) -> AbstractContextManager[None]:
    return progress(stage) if entries >= LARGE_ENTRIES else nullcontext()


def report(stage: str) -> None:
    """Name the stage that the work has reached."""
    if display := _display.get():
        display.stage = stage
