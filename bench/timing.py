"""Time calls."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import psutil

WARM_UP = 10


class Latency(NamedTuple):
    """Milliseconds."""

    p50: float
    p95: float


def seconds(call: Callable[[], object]) -> float:
    """Return how long one call takes."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def latencies(calls: Mapping[str, Callable[[int], object]], samples: int) -> dict[str, Latency]:
    """Time each call, given the sample's number, after a warm-up.

    The calls take turns, ten samples each, so that a drift of the machine hits all alike.
    """
    taken: dict[str, list[float]] = {name: [] for name in calls}
    for first in range(0, samples + WARM_UP, WARM_UP):
        for name, call in calls.items():
            for number in range(first, first + WARM_UP):
                start = time.perf_counter()
                call(number)
                taken[name].append(1000 * (time.perf_counter() - start))
    return {name: percentiles(times[WARM_UP:]) for name, times in taken.items()}


def percentiles(milliseconds: list[float]) -> Latency:
    return Latency(*map(float, np.percentile(milliseconds, [50, 95])))


def cpu_seconds(pid: int) -> float:
    """Return the processor time that a backend on this machine has used."""
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)
