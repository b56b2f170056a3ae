"""Linear algebra on one thread.

NumPy and SciPy each load a BLAS whose idle threads spin. A fit makes many short calls to both, so
the two pools take the cores from each other, and from any other busy process.
"""

import math
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

# BLAS never shares a smaller matrix among threads, and calls on a larger one are long enough.
_FEWEST_ENTRIES, _LONG_SIDE = 1000, 6000


def limited_threads(shape: tuple[int, ...]) -> AbstractContextManager[None]:
    """A context for work on a matrix of this shape. The user's setting returns when it ends."""
    limited = math.prod(shape) >= _FEWEST_ENTRIES and min(shape) < _LONG_SIDE
    return _ONE_THREAD if limited else nullcontext()


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


class _OneThread:
    """The setting belongs to the process, so the last of any overlapping users restores it."""

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.changed: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self.lock:
            for library in _libraries():
                count = library.get_num_threads()
                if count != 1:
                    self.changed.append((library, count))
                    library.set_num_threads(1)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            while self.changed and not self.users:
                library, count = self.changed.pop()
                library.set_num_threads(count)


_ONE_THREAD = _OneThread()
