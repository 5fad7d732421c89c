"""Compares measurements in interleaved rounds, and says how sure the result is."""

import math
import statistics
from dataclasses import dataclass
from typing import Callable, Sequence

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A median and its confidence interval, which is infinite below six values."""

    median: float
    low: float
    high: float

    def as_ratio(self) -> str:
        return f"{self.median:.3f}x [{self.low:.3f}, {self.high:.3f}]"

    def against(self, target: float) -> str:
        if self.high <= target:
            return "met"
        return "MISSED" if self.low > target else "unresolved"


def estimate(values: Sequence[float]) -> Estimate:
    """The interval comes from order statistics, so it assumes nothing about the noise."""
    ordered = sorted(values)
    count = len(ordered)
    rank, ways = 0, 1
    while ways / 2**count <= (1 - CONFIDENCE) / 2:
        rank += 1
        ways += math.comb(count, rank)
    if rank == 0:
        return Estimate(statistics.median(ordered), -math.inf, math.inf)
    return Estimate(statistics.median(ordered), ordered[rank - 1], ordered[-rank])


def interleave(runs: Sequence[Callable[[], float]], count: int) -> list[tuple[float, ...]]:
    """Gives each round's results in the order of `runs`. Taking turns to go first cancels a
    machine's drift."""
    rounds = []
    for index in range(count):
        order = range(len(runs))[::-1 if index % 2 else 1]
        results = {which: runs[which]() for which in order}
        rounds.append(tuple(results[which] for which in range(len(runs))))
    return rounds
