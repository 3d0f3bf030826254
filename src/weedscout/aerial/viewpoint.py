"""Deciding, from its header and the options, whether a photo has a place and a scale."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from weedscout.aerial.camera import Camera
from weedscout.aerial.metadata import Geotag, read_geotag
from weedscout.aerial.placing import Placing
from weedscout.aerial.pose import LEAST_HEIGHT_M, find_camera, is_steep, recorded_height
from weedscout.aerial.resolution import USUAL_LIMIT, ResolutionLimit
from weedscout.aerial.scale import GroundScale, Source
from weedscout.aerial.sidecars import unusable_sidecar
from weedscout.classify.scene import Scene
from weedscout.core.ground import GroundTransform
from weedscout.errors import MissingExtraError, PhotoError, about
from weedscout.geo import require_geo
from weedscout.images.read import photo_size
from weedscout.notices import Notice
from weedscout.segment.segmenter import Segmenter

if TYPE_CHECKING:
    from weedscout.geo.surveyed_image import SurveyedImage

MOST_HEIGHT_DISAGREEMENT_M = 10.0
_MOST_TILT_DEGREES = 12
_LEVEL_DEGREES = 1
"""Some drones record a pitch of 0 whatever the camera does."""
UNDATED = "undated"
NO_GPS = Notice("no_gps", "no GPS position is recorded")
VOID_FIX = Notice("void_fix", "its GPS fix is marked void")
TALLER_THAN_WIDE = Notice(
    "taller_than_wide",
    "it is taller than wide, so {option.photo_width} was taken as its shorter side",
    "if you measured the longer side, give {option.long_side}",
)


@dataclass(frozen=True)
class Viewpoint:
    """How to detect a photo and place its plants. Without a `camera` it has no place."""

    camera: Camera | None = None
    scale: float | None = None
    """The working scale to pass to `Model.detect`, for a photo that is placed."""
    notices: tuple[Notice, ...] = ()
    """Why it is `not_placed` or has `no_scale`, or why its place or its scale may be wrong."""
    position: tuple[float, float] | None = None
    """The (longitude, latitude) at which it was taken."""
    limit: ResolutionLimit = USUAL_LIMIT
    date: str | None = None
    """The day on which it was taken, which tells flights apart."""
    ground: GroundScale | None = None
    """Its scale, as far as that is known before its pixels are read."""
    is_slanted: bool = False
    """Whether it is known not to look straight down."""

    def place(self, name: str, scene: Scene) -> "SurveyedImage | None":
        """The plants on the ground. Ground seen too coarsely does not count as surveyed."""
        if self.camera is None:
            return None
        from weedscout.aerial.footprint import place_photo

        placed = place_photo(name, scene, self.camera, self.limit)
        return replace(placed, flight=self.date or UNDATED)

    def class_raster(self, scene: Scene) -> bytes | None:
        """The contents of a GeoTIFF of the class codes on the surveyed ground."""
        if self.camera is None:
            return None
        from weedscout.aerial.footprint import photo_raster

        return photo_raster(scene, self.camera, self.limit)


def find_viewpoint(
    path: str | Path,
    model: Segmenter,
    placing: Placing | None = None,
    limit: ResolutionLimit = USUAL_LIMIT,
) -> Viewpoint:
    """Read a photo's metadata. A photo that is known to be too coarse is refused."""
    path, placing = Path(path), placing or Placing()
    tag = read_geotag(path)
    pitch = tag.pitch if placing.pitch is None else placing.pitch
    is_slanted = pitch is not None and _LEVEL_DEGREES < abs(pitch) < 90 - _MOST_TILT_DEGREES
    view = Viewpoint(position=tag.position, limit=limit, date=tag.date, is_slanted=is_slanted)
    span = placing.photo_width or placing.long_side
    if not (tag.has_place or placing.height or span):
        unplaced = None if placing == Placing() else NO_GPS
        return replace(view, notices=_not_placed(unusable_sidecar(path) or unplaced))
    doubts = [_doubt_of_height(path, tag, placing), VOID_FIX if tag.void_fix else None]
    size = photo_size(path)
    camera, missing = find_camera(tag, size, placing)
    if span and missing:
        is_upright = size[1] > size[0]
        across = _scale_by_span(tag, size, span, axis=int(is_upright and not placing.photo_width))
        limit.require_fine_enough(path, across.middle_mm_per_px)
        view = replace(view, notices=(TALLER_THAN_WIDE,) * bool(is_upright and placing.photo_width))
        return replace(view, ground=across)
    notices = _not_placed(*missing) if tag.has_place else _not_placed(unusable_sidecar(path))
    if camera is None:
        if placing.height and not (tag.has_place and tag.lens.doubt in missing):
            text = "{option.height} gave no scale, as {cause}"
            notices += (Notice("no_scale", text, cause=tag.lens.doubt),)
        return replace(view, notices=notices)
    limit.require_fine_enough(path, camera.middle_mm_per_px)
    scale = limit.scale_for(model.info, size, camera.middle_mm_per_px)

    def ground(source: Source) -> GroundScale:
        outline = camera.fine_part(limit.coarsest_mm_per_px * scale)
        found = GroundScale.of(source, camera.transform, outline)
        return replace(found, smallest_weed_cm=limit.smallest_weed_cm)

    if not missing:
        try:
            require_geo()
        except MissingExtraError as error:
            notices = _not_placed(error.notice)
        else:
            notices = _because("doubtful_place", "placed, but {causes: and }", *doubts)
            view = replace(view, camera=camera, scale=scale, ground=ground("geotag"))
            return replace(view, notices=notices)
    # Whoever gives a height and no pitch held the camera level over the ground.
    looks_down = bool(placing.height) if pitch is None else is_steep(pitch)
    return replace(view, notices=notices, ground=ground("height") if looks_down else None)


def _scale_by_span(tag: Geotag, size: tuple[int, int], metres: float, axis: int) -> GroundScale:
    """Of a photo from straight above that is so wide (axis 0) or so high through its middle."""
    focal_px = tag.lens.focal_px
    lens = tag.lens.intrinsics(size, focal_px, tag.orientation) if focal_px else None
    edges = np.full((2, 2), size) / 2
    edges[:, axis] = 0, size[axis]
    span = np.ptp(lens.to_rays(edges)[:, axis]) if lens else 0
    if not span > 0:
        return GroundScale.from_above("photo width", size, 1000 * metres / size[axis])
    transform = GroundTransform.of(np.diag([metres, metres, span]), lens)
    return GroundScale.of("photo width", transform, transform.fine_part(size, np.inf))


def _not_placed(*causes: Notice | None) -> tuple[Notice, ...]:
    return _because("not_placed", "not placed: {causes}", *causes)


def _because(kind: str, text: str, *causes: Notice | None) -> tuple[Notice, ...]:
    """One notice with those of its `causes` that apply, or none."""
    return (Notice(kind, text, causes=list(filter(None, causes))),) if any(causes) else ()


def _doubt_of_height(path: Path, tag: Geotag, placing: Placing) -> Notice | None:
    """How a given height contradicts the photo. One for all must not pass off a high photo."""
    given, recorded = placing.height, recorded_height(tag, placing)
    if given is None or recorded is None or recorded < LEAST_HEIGHT_M:
        return None
    text = "it records a height of {recorded:.0f} m, and {option.height} is {given:g}"
    if recorded - given > MOST_HEIGHT_DISAGREEMENT_M:
        remedy = (
            "leave that out, and if the drone took off below the field, "
            "give {option.take_off} with the metres as a negative number"
        )
        too_high = Notice("height_contradicted", text, remedy, recorded=recorded, given=given)
        raise PhotoError(about(path, too_high))
    if abs(recorded - given) <= max(LEAST_HEIGHT_M, given / 4):
        return None
    return Notice("height_differs", text, recorded=recorded, given=given)
