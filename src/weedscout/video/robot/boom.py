"""When each nozzle of a boom passes over weeds."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from weedscout.errors import WeedscoutError, require_between
from weedscout.notices import Notice
from weedscout.video.align import Points
from weedscout.video.robot.odometer import Velocity
from weedscout.video.robot.view import View

LEAST_SPEED = 20
"""In mm a second. A nozzle that stands over a weed would flood it."""

_MOST_NOZZLES = 500
_SHORTEST_PAUSE_S = 0.02


class Pulse(NamedTuple):
    """When to tell a nozzle to open and to close, on the clock of the frames' `time_s`."""

    nozzle: int
    open_s: float
    close_s: float


@dataclass(frozen=True)
class Boom:
    """Nozzles side by side, numbered from 1 at the left. Lengths are in metres."""

    nozzles: int
    width: float
    """The ground that they cover together. Each sprays an equal strip of it."""
    distance: float
    """How far behind the origin the spray lands."""
    offset: float = 0
    """How far left of the origin its middle is."""
    latency: float = 0
    """Seconds from exposure to the frame's arrival, plus those from a command to wet leaves."""
    margin: float = 0.02
    """How far it sprays on every side of a weed."""

    def __post_init__(self) -> None:
        if not isinstance(self.nozzles, Integral) or not 1 <= self.nozzles <= _MOST_NOZZLES:
            text, value = "{option.nozzles} takes 1 to {most}, not {value}", str(self.nozzles)
            raise WeedscoutError(Notice("out_of_range", text, most=_MOST_NOZZLES, value=value))
        require_between("{option.boom_width}", self.width, 0.01, 20, "m")
        require_between("{option.boom_distance}", self.distance, 0, 10, "m")
        require_between("{option.boom_offset}", self.offset, -10, 10, "m")
        require_between("{option.latency}", self.latency, 0, 2, "s")
        require_between("{option.spray_margin}", self.margin, 0, 0.5, "m")

    @property
    def edges(self) -> Points:
        """Where the nozzles' strips meet, in mm to the left, from the left."""
        return 1000 * (self.offset + self.width * np.linspace(0.5, -0.5, self.nozzles + 1))

    def pulses(self, weeds: Points, cell: float, velocity: Velocity, time_s: float) -> list[Pulse]:
        """The plan for weeds given as the middles of cells, in mm, if the machine drives on so."""
        distance, around = 1000 * self.distance, 1000 * self.margin + cell / 2
        turn = math.radians(velocity.turn)
        # In a bend, the outer end of the boom is the faster.
        speeds = velocity.ahead - turn * weeds[:, 1]
        (ahead, left), speeds = weeds[speeds >= LEAST_SPEED].T, speeds[speeds >= LEAST_SPEED]
        due = (ahead + distance) / speeds
        left = left - due * (velocity.left + turn * (ahead - distance) / 2)
        opens, closes = (time_s + due - self.latency + way * around / speeds for way in (-1, 1))
        order = np.argsort(opens)
        left, opens, closes = left[order], opens[order], closes[order]

        pulses, edges = [], self.edges
        for nozzle in range(1, self.nozzles + 1):
            under = (left - around < edges[nozzle - 1]) & (left + around > edges[nozzle])
            if under.any():
                spans = _merged(opens[under], closes[under])
                pulses += [Pulse(nozzle, start, end) for start, end in spans if end > time_s]
        return sorted(pulses, key=lambda pulse: pulse.open_s)

    def lead_s(self, ahead: float, speed: float) -> float:
        """How long after a frame a nozzle must be told of a weed so many mm ahead in it."""
        return (ahead + 1000 * (self.distance - self.margin)) / speed - self.latency

    def notice_on(self, view: View) -> Notice | None:
        """A warning if the middle of a nozzle's strip is ground that the camera does not show."""
        middles, seen = (self.edges[1:] + self.edges[:-1]) / 2, view.near_ground[:, 1]
        if blind := np.count_nonzero((middles > seen.max()) | (middles < seen.min())):
            text = "the camera does not show the ground of {blind} of the {nozzles} nozzles"
            return Notice("blind_nozzles", text, blind=int(blind), nozzles=int(self.nozzles))
        return None


def _merged(starts: Points, ends: Points) -> list[tuple[float, float]]:
    """Sorted spans, joined where they overlap or a valve could not shut between them."""
    ends = np.maximum.accumulate(ends)
    is_last = np.append(starts[1:] > ends[:-1] + _SHORTEST_PAUSE_S, True)
    return list(zip(starts[np.roll(is_last, 1)].tolist(), ends[is_last].tolist(), strict=True))
