"""A race between hdrobust and its peers, and how it is timed and scored."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

OURS = "hdrobust"
SECONDS_PER_ENTRANT = 0.25
MAX_CALLS = 200


class Timed(NamedTuple):
    """What a peer returns when it keeps its own time, as R does, or extrapolates it."""

    result: Any
    seconds: float


@dataclass(frozen=True)
class Case:
    """One problem. Each entrant takes no argument and returns a result that `error` can judge.

    Only the peers whose error is within `tolerance` count towards the speed-up.
    """

    name: str
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    error: Callable[[Any], float]
    tolerance: float = 1e-8
    at_least: float = 1.0


@dataclass(frozen=True)
class Race:
    """A table of cases. `cases(quick)` yields them, and only a tiny one or two if `quick`.

    `method` tells the reader what is solved, by whom, and what the error measures.
    `mean_at_least` is the target for the geometric mean of the speed-ups.
    """

    title: str
    method: str
    cases: Callable[[bool], Iterator[Case]]
    mean_at_least: float | None = None


def measure(call: Callable[[], Any], at_least: int = 1) -> Timed:
    """The median time of repeated calls. The first warms up, and counts only if it is slow."""
    times: list[float] = []
    while len(times) <= at_least or (
        sum(times[1:]) < SECONDS_PER_ENTRANT and len(times) <= MAX_CALLS
    ):
        began = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
        if isinstance(result, Timed):
            return result
        if times[0] > 5:
            return Timed(result, times[0])
    return Timed(result, statistics.median(times[1:]))


def run_case(case: Case) -> dict[str, Any]:
    """Time every entrant; the speed-up is over the fastest accurate peer, if there is one."""
    entrants = {}
    for name, call in {OURS: case.ours, **case.peers}.items():
        result, seconds = measure(call)
        error = float(case.error(result))
        entrants[name] = {"seconds": seconds, "error": error, "accurate": error <= case.tolerance}
    rivals = [entrants[name]["seconds"] for name in case.peers if entrants[name]["accurate"]]
    comparable = rivals and entrants[OURS]["accurate"]
    speedup = min(rivals) / entrants[OURS]["seconds"] if comparable else None
    return {"name": case.name, "entrants": entrants, "speedup": speedup, "at_least": case.at_least}
