"""How the machine moves over the ground, from where the tracker places each frame."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from weedscout.video.align import Motion, Points, move
from weedscout.video.ground import Place
from weedscout.video.robot.view import View

_AVERAGED_S = 0.4
"""Frames arrive unevenly, so speed is taken over this long, or else since the frame before."""
_RECKONED_S = 1.0
"""For so long after the ground is lost, the machine is taken to keep its speed."""
_MOST_STRAIN = 0.15


class Velocity(NamedTuple):
    """Of the machine's origin: lengths a second, and degrees a second to the left."""

    ahead: float
    left: float
    turn: float


class _Fix(NamedTuple):
    time_s: float
    place: Place
    pose: Motion
    """From the ground's own axes to the machine's."""


class Odometer:
    """`velocity` is None for a frame that cannot be joined to one before it."""

    def __init__(self) -> None:
        self.velocity: Velocity | None = None
        self.elapsed_s = 0.0
        """Since the frame before."""
        self._fixes: deque[_Fix] = deque(maxlen=120)
        self._last_known = (-math.inf, Velocity(0, 0, 0))

    def step(self, place: Place, view: View, time_s: float) -> Motion | None:
        """The motion of places on the ground since the frame before, if it can be told."""
        fixes = self._fixes
        last = fixes[-1] if fixes else _Fix(time_s, place, np.eye(3))
        self.elapsed_s, self.velocity = time_s - last.time_s, None
        joined = [fix for fix in fixes if fix.place.view in place.near]
        if joined:
            motion, strain = _between(joined[-1].place, place, view)
            pose = motion @ joined[-1].pose
            since = next((f for f in joined if time_s - f.time_s <= _AVERAGED_S), joined[-1])
            if time_s > since.time_s:
                self.velocity = _velocity(pose @ np.linalg.inv(since.pose), time_s - since.time_s)
                self._last_known = (time_s, self.velocity)
            # The pixels of a camera that looks ahead or rises are no map of the ground.
            is_told = view.unit == "mm" or strain < _MOST_STRAIN
        else:
            known_s, velocity = self._last_known
            pose = _motion(velocity, self.elapsed_s) @ last.pose
            is_told = view.unit == "mm" and 0 <= time_s - known_s <= _RECKONED_S
        fixes.append(_Fix(time_s, place, pose))
        while len(fixes) > 2 and time_s - fixes[0].time_s > _RECKONED_S:
            fixes.popleft()
        return pose @ np.linalg.inv(last.pose) if is_told else None


def _between(old: Place, new: Place, view: View) -> tuple[Motion, float]:
    """The shift and turn of the ground, and the share of its motion that they leave unexplained."""
    back = old.near[old.view] @ np.linalg.inv(new.near[old.view])
    after, scale = view.near_ground, np.divide(new.size, view.size)
    before = view.to_ground((move(view.to_pixels(after) * scale - 0.5, back) + 0.5) / scale)
    is_known = np.isfinite(before[:, 0])
    before, after = _complex(before[is_known]), _complex(after[is_known])
    turn = np.exp(1j * np.angle(np.vdot(before - before.mean(), after - after.mean())))
    shift = after.mean() - turn * before.mean()
    left_over, moved = (np.abs(after - each).mean() for each in (turn * before + shift, before))
    return _rigid(turn, shift), float(left_over / (moved + 5 * view.cell))


def _velocity(motion: Motion, seconds: float) -> Velocity:
    """The steady drive along an arc that moves the ground so."""
    angle = -math.atan2(motion[1, 0], motion[0, 0])
    way = -complex(*motion[:2, 2]) / _chord(angle) / seconds
    return Velocity(way.real, way.imag, math.degrees(angle) / seconds)


def _motion(velocity: Velocity, seconds: float) -> Motion:
    """The reverse of `_velocity`."""
    angle = math.radians(velocity.turn) * seconds
    way = complex(velocity.ahead, velocity.left) * seconds
    return _rigid(np.exp(-1j * angle), -way * _chord(angle))


def _chord(angle: float) -> complex:
    """The straight way across an arc of length 1, as seen from its end."""
    return complex(np.exp(-0.5j * angle) * np.sinc(angle / (2 * np.pi)))


def _rigid(turn: complex, shift: complex) -> Motion:
    rows = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    return np.array(rows)


def _complex(places: Points) -> np.ndarray:
    return np.asarray(places[:, 0] + 1j * places[:, 1])
