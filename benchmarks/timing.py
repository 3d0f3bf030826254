"""Timing contestants fairly: in turns, so that a busy moment costs them alike."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from benchmarks.inputs import CACHE

Item = TypeVar("Item")

# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    """The wall-clock time and peak resident memory of a process."""

    seconds: float
    megabytes: float


def seconds_each(
    contestants: Sequence[Callable[[Item], object]], items: Sequence[Item], rounds: int
) -> list[float]:
    """Each contestant's time per item: the mean over items of the median over rounds."""
    for contestant in contestants:
        contestant(items[0])
    totals = [0.0] * len(contestants)
    for item in items:
        times = [[_seconds(each, item) for each in contestants] for _ in range(rounds)]
        for index, own in enumerate(zip(*times, strict=True)):
            totals[index] += median(own)
    return [total / len(items) for total in totals]


def environment_for(source: Path | None) -> dict[str, str]:
    """That of a process which imports weedscout from `source`, or else as this one does."""
    # An installed package has its bytecode, so compiling must not be timed again and again.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode")}
    return os.environ | bytecode | ({"PYTHONPATH": str(source)} if source else {})


def process_cost(*arguments: object, source: Path | None = None) -> Cost:
    """Run Python with these arguments, from its start to its exit."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    environment = environment_for(source)
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise SystemExit(finished.stderr)
    seconds, peak_bytes = map(float, finished.stdout.split())
    return Cost(seconds, peak_bytes / 1e6)


def median_costs(contestants: Sequence[Callable[[], Cost]], rounds: int) -> list[Cost]:
    """Each contestant's median time and highest memory."""
    costs = [[each() for each in contestants] for _ in range(rounds)]
    return [
        Cost(median(cost.seconds for cost in own), max(cost.megabytes for cost in own))
        for own in zip(*costs, strict=True)
    ]


def _seconds(contestant: Callable[[Item], object], item: Item) -> float:
    start = time.perf_counter()
    contestant(item)
    return time.perf_counter() - start
