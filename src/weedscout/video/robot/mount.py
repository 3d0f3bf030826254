"""How a camera sits on a machine: the ways to say which ground each pixel shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from weedscout.aerial.camera import Camera
from weedscout.aerial.lens import Lens
from weedscout.aerial.placing import Placing
from weedscout.core.ground import Floats, GroundTransform
from weedscout.errors import PhotoError, WeedscoutError, require_between
from weedscout.notices import Notice
from weedscout.video.robot.view import FARTHEST_M, Size, View

_FROM_EAST_AND_NORTH = np.array([[0, 1000, 0], [-1000, 0, 0], [0, 0, 1]])
_MOST_POINTS = 24
_MOST_MISFIT = 0.03
"""As a share of the distance between the points."""


@dataclass(frozen=True)
class Mount:
    """Where a camera sits on a machine. The origin is the ground below it.

    Give either `focal_length` or `focal_px`.
    """

    height: float
    """Metres above the ground."""
    pitch: float
    """Degrees: -90 is straight down."""
    focal_length: float | None = None
    """Millimetres, as the equivalent for 35 mm film."""
    focal_px: float | None = None
    heading: float = 0
    """Where the top of the picture points, in degrees clockwise from the way that it drives."""

    def __post_init__(self) -> None:
        Placing(self.height, self.heading, self.pitch, self.focal_length)
        require_between("{option.height}", self.height, 0.1, FARTHEST_M / 3, "m on a machine")
        require_between(
            "{option.pitch}", self.pitch, -90, -20, "degrees on a machine (-90 is down)"
        )
        require_between("{option.focal_px}", self.focal_px, 50, 50_000, "pixels")
        if (self.focal_length is None) == (self.focal_px is None):
            text = "give either {option.focal_length} or {option.focal_px}"
            raise WeedscoutError(Notice("one_focal_length", text))

    def view(self, size: Size) -> View:
        """The ground in frames of this size."""
        lens = Lens.of({}, size, is_drone=False, calibrated=None)
        focal_px = self.focal_px or lens.focal_px_of(self.focal_length or 0)
        return _view_of(Camera(0, 0, self.height, self.heading, self.pitch, 0, focal_px, size))


@dataclass(frozen=True)
class Overhead:
    """A camera that looks straight down, and sees `width` metres of ground from left to right."""

    width: float
    heading: float = 0

    def __post_init__(self) -> None:
        require_between("{option.photo_width}", self.width, 0.05, FARTHEST_M, "m on a machine")
        require_between("{option.heading}", self.heading, -360, 360, "degrees")

    def view(self, size: Size) -> View:
        """The ground in frames of this size."""
        return _view_of(Camera(0, 0, self.width, self.heading, -90, 0, size[0], size))


class GroundPoints:
    """A camera by four or more marks on the ground, each (x, y, ahead, left) in pixels and metres.

    The origin is wherever they were measured from.
    """

    def __init__(self, points: Sequence[Sequence[float]]) -> None:
        if not 4 <= len(points) <= _MOST_POINTS or any(len(each) != 4 for each in points):
            text = "give {option.ground_point:X,Y,AHEAD,LEFT} for each of 4 to {most} marks"
            raise WeedscoutError(Notice("ground_point_count", text, most=_MOST_POINTS))
        self._pixels, metres = np.hsplit(np.array(points, float), 2)
        for value in self._pixels.flat:
            require_between("X and Y of {option.ground_point}", value, 0, 100_000, "pixels")
        for value in metres.flat:
            require_between(
                "AHEAD and LEFT of {option.ground_point}", value, -FARTHEST_M, FARTHEST_M, "m"
            )
        self._transform = _fitted(self._pixels, 1000 * metres)

    def view(self, size: Size) -> View:
        """The ground in frames of this size."""
        if (self._pixels > size).any():
            text = "a {option.ground_point} lies outside the frames of {size:×}"
            raise PhotoError(Notice("ground_point_outside", text, size=list(size)))
        view = View(size, self._transform, "mm")
        if np.isnan(view.middle).any():
            raise PhotoError("by the ground points, the middle of the frame shows no ground")
        return view


Mounting = Mount | Overhead | GroundPoints


def _view_of(camera: Camera) -> View:
    """Of a camera on a machine that drives north."""
    transform = GroundTransform.of(_FROM_EAST_AND_NORTH @ camera.transform.matrix)
    return View(camera.size, transform, "mm")


def _fitted(pixels: Floats, ground: Floats) -> GroundTransform:
    """From pixels to the ground, if a camera can see the marks so."""
    if not (_fix_a_plane(pixels) and _fix_a_plane(ground)):
        raise WeedscoutError("the ground points need four with no three in a line")
    transform = GroundTransform.between(pixels, ground)
    misfit = np.hypot(*(transform.to_ground(pixels) - ground).T).max()
    if not misfit <= _MOST_MISFIT * np.ptp(ground, axis=0).max():  # NaN too
        raise WeedscoutError("no camera sees the ground points so: are two of them swapped?")
    if np.linalg.det(transform.matrix) > 0:
        raise WeedscoutError(
            "the ground points are mirrored: Y runs down the picture, and LEFT is positive to the "
            "left of the way that the machine drives"
        )
    return transform


def _fix_a_plane(points: Floats) -> bool:
    """Whether some four of the points have no three in a line."""
    least = 0.01 * np.ptp(points, axis=0).max() ** 2
    fours = np.array(list(combinations(range(len(points)), 4)))
    corners = np.column_stack([points, np.ones(len(points))])
    areas = [np.linalg.det(corners[np.delete(fours, skipped, axis=1)]) for skipped in range(4)]
    return bool((np.abs(areas) > least).all(axis=0).any())
