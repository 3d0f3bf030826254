"""From each frame's tracks to its guidance."""

import math

import numpy as np

from weedscout.classify.settings import Classifier
from weedscout.core.crops import Crop
from weedscout.core.photo import Photo
from weedscout.core.plants import Plants
from weedscout.errors import PhotoError, WeedscoutError
from weedscout.images import video_clock
from weedscout.notices import Notice
from weedscout.video.ground import Place
from weedscout.video.matching import FramePlants
from weedscout.video.robot.boom import LEAST_SPEED, Boom
from weedscout.video.robot.guidance import Guidance, Status
from weedscout.video.robot.judge import REACH, Judge, raises_doubt
from weedscout.video.robot.mount import Mounting
from weedscout.video.robot.odometer import Odometer, Velocity
from weedscout.video.robot.rows import RowKeeper
from weedscout.video.robot.trail import Trail
from weedscout.video.robot.view import Size, View
from weedscout.video.tracks import Track

MOST_UNJUDGED = 0.1
"""Frames overlap, so a fade or a passing glare costs only a note."""


class Pilot:
    """Keeps what lies around the machine. Call `advance` and then `guide` for each frame."""

    def __init__(
        self, crop: Crop, classifier: Classifier, mount: Mounting | None, boom: Boom | None
    ) -> None:
        if boom is not None and mount is None:
            raise WeedscoutError("a boom needs a mount, which gives the camera's place")
        self._mount, self._boom = mount, boom
        self._view: View | None = None
        self._odometer, self._rows, self._trail = Odometer(), RowKeeper(), Trail()
        self._judge = Judge(classifier, crop)
        self._notices: tuple[Notice, ...] = ()
        self._knows_crop = False

    def advance(
        self,
        photo: Photo,
        place: Place,
        time_s: float,
        tracks: list[Track],
        plants: Plants,
        seen: FramePlants,
        owners: np.ndarray,
    ) -> None:
        """Take in a frame's `plants` with their `tracks`. `owners` says whose each sighting is."""
        view = self._view_of(photo.size)
        step = self._odometer.step(place, view, time_s)
        frame = Trail(
            tracks,
            view.to_ground(np.column_stack([plants.stem_x, plants.stem_y])),
            np.bincount(owners, seen.cut, len(tracks)) == 0,
            view.to_ground((seen.cells + 0.5) * np.divide(photo.size, place.size)),
            owners.repeat(seen.areas),
        )
        earlier = Trail() if step is None else self._trail.moved(step)
        self._trail = frame.joined(earlier, view, self._reach(view))
        judged = self._judge.judge(self._trail, view, step, follows_rows=bool(self._rows.rows()))
        numbers = [0, *self._rows.update(judged.rows, view, step)]
        for track, row in judged.row_of.items():
            track.row = numbers[row]
        self._notices = judged.notices
        self._knows_crop |= judged.shows_crop

    def guide(
        self, photo: Photo, plants: int, sensitivity: float, time_s: float, arrived: float | None
    ) -> Guidance:
        """For the frame that was taken in last, which has so many plants."""
        view, trail, velocity = self._view_of(photo.size), self._trail, self._odometer.velocity
        as_crop = np.array([each.probabilities[0] for each in trail.tracks])
        is_weed = as_crop < sensitivity
        status = self._status(photo, view, 0 if arrived is None else video_clock.now() - arrived)
        pulses = None
        if self._boom is not None and velocity is not None and status != "astray":
            is_target = is_weed & np.array([each.counts for each in trail.tracks], bool)
            if raises_doubt(self._notices):  # spare whatever may be the crop
                is_free = np.array([not each.is_in_line for each in trail.tracks], bool)
                is_target &= is_free & (as_crop < sensitivity / 2) & self._knows_crop
            pulses = self._boom.pulses(
                trail.cells[is_target[trail.owner]], view.cell, velocity, time_s
            )
        blind = self._boom.notice_on(view) if self._boom else None
        return Guidance(
            status,
            view,
            self._boom is not None,
            [*self._notices, blind] if blind else list(self._notices),
            velocity,
            self._rows.rows(),
            self._rows.followed(),
            trail.stems[:plants],
            trail.clearances(is_weed)[:plants],
            pulses,
        )

    def blind(self, photo: Photo) -> Guidance:
        """For a frame in which nothing can be judged."""
        return Guidance("unjudged", self._view_of(photo.size), self._boom is not None)

    def _status(self, photo: Photo, view: View, age_s: float) -> Status:
        if (velocity := self._odometer.velocity) is None:
            return "lost"
        if self._boom is not None and _is_astray(velocity):
            return "astray"
        if raises_doubt(self._notices):
            return "doubt"
        if self._boom is not None and velocity.ahead >= LEAST_SPEED:
            unseen_before = view.near_ground[:, 0].max() - velocity.ahead * self._odometer.elapsed_s
            if self._boom.lead_s(unseen_before, velocity.ahead) < age_s:
                return "late"
        return "partial" if photo.unjudged and photo.unjudged.share > MOST_UNJUDGED else "ok"

    def _view_of(self, size: Size) -> View:
        if self._view is None or self._view.size != size:
            if self._view is not None and self._mount is not None:
                raise PhotoError("the frames changed their size, so the camera's place is unknown")
            self._view = self._mount.view(size) if self._mount else View.in_pixels(size)
        return self._view

    def _reach(self, view: View) -> float:
        """How far from the middle of the frame plants are remembered."""
        if (boom := self._boom) is None:
            return REACH * view.length
        ends = (math.dist(view.middle, (-1000 * boom.distance, end)) for end in boom.edges[[0, -1]])
        return max(REACH * view.length, max(ends) + 1000 * boom.margin + view.length / 2)


def _is_astray(velocity: Velocity) -> bool:
    """Whether the machine moves, and more backward or sideways than ahead."""
    is_moving = math.hypot(velocity.ahead, velocity.left) >= 2 * LEAST_SPEED
    return is_moving and velocity.ahead < abs(velocity.left)
