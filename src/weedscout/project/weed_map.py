"""What the page's map draws, and the way from a spot on it to a picture."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from weedscout.classes import NAMES, WEED_CODES
from weedscout.core.ground import GroundTransform
from weedscout.geo.crs import Locator
from weedscout.geo.survey import Survey
from weedscout.geo.tangent_plane import Plane
from weedscout.project import map_history
from weedscout.project.boundary import stored_boundary
from weedscout.project.imagery import imagery_stamp
from weedscout.project.map_shapes import all_shapes
from weedscout.project.outlines import thinned
from weedscout.project.photos import PhotoRecord
from weedscout.project.project import Project
from weedscout.project.spray_settings import spray_settings
from weedscout.project.spraying import survey
from weedscout.project.store import NotFoundError

_RIM_DEGREES = 5e-7
"""The centre of a plant at the edge of the data can lie this far outside the outline."""
_SAME_DEGREES = 2e-8
"""The map has the places of weeds to eight decimals."""
_SPREAD = np.mgrid[-0.5:0.5:9j, -0.5:0.5:9j].reshape(2, -1).T


def field_map(project: Project, flights: Sequence[str] = ()) -> dict[str, Any]:
    """The surveyed ground, its species, and the shapes that were drawn on it."""
    surveyed = survey(project, flights)
    return {
        "ground": shapely.geometry.mapping(surveyed.ground),
        "flights": _bounds_by_flight(project, surveyed),
        "imagery": imagery_stamp(project, surveyed.footprints),
        "species": list(surveyed.species),
        "shapes": all_shapes(project),
        "undo": map_history.steps_left(project.store, "undo"),
        "redo": map_history.steps_left(project.store, "redo"),
    }


def weed_map(project: Project, name: str = "all", bounds: Sequence[float] = ()) -> dict[str, Any]:
    """The weeds of one map, thinned where they are too many to draw.

    `bounds` are a west, south, east and north. The counts are those of the whole field.
    """
    settings, boundary = spray_settings(project.store), stored_boundary(project)
    weeds = survey(project, settings.flights).weeds  # repeats too, since they are sprayed
    places = np.column_stack([weeds.longitude, weeds.latitude])
    shown = settings.options.are_on(name, weeds)
    counted = shown & weeds.counted
    if boundary:
        shapely.prepare(boundary.outline)
        counted &= shapely.intersects_xy(boundary.outline, places)
    if bounds:
        shown &= ((places >= bounds[:2]) & (places <= bounds[2:])).all(axis=1)
    dots = {NAMES[code]: thinned(places[shown & (weeds.code == code)], 8) for code in WEED_CODES}
    return {
        "counts": {NAMES[code]: int((counted & (weeds.code == code)).sum()) for code in WEED_CODES},
        "weeds": dots,
        "thinned": bool(sum(map(len, dots.values())) < shown.sum()),
    }


def spot_at(
    project: Project, longitude: float, latitude: float, flights: Sequence[str] = ()
) -> dict[str, int]:
    """The `photo` that shows a place, and its `x` and `y` there.

    At a weed, it is the one that the weed was found in, and else the one that counts the plants.
    """
    surveyed, plane = survey(project, flights), Plane(longitude, latitude)
    place = shapely.Point(longitude, latitude)
    distances = {
        record: float(np.hypot(*plane.to_metres(*footprint.centre)))
        for record, footprint in zip(_records(project, surveyed), surveyed.footprints, strict=True)
        if footprint.ground.dwithin(place, _RIM_DEGREES)
    }
    weeds = surveyed.weeds
    off = np.hypot(weeds.longitude - longitude, weeds.latitude - latitude)
    if len(here := np.flatnonzero(off < _SAME_DEGREES)):
        found = max(here, key=lambda each: (weeds.counted[each], -off[each]))
        record = _records(project, surveyed)[weeds.image[found]]
    elif distances:
        record = min(distances, key=distances.__getitem__)
    else:
        raise NotFoundError("No picture shows that spot.")
    locate, pixel = _locator(project, record), np.divide(record.size, 2)
    # A lens bends the picture, so each fit is made closer around the answer of the last.
    for span in (1, 0.2, 0.04):
        pixels = (pixel + span * _SPREAD * record.size).clip(0, record.size)
        metres = np.column_stack(plane.to_metres(*locate(*pixels.T)))
        seen = np.isfinite(metres[:, 0])
        pixel = GroundTransform.between(pixels[seen], metres[seen]).to_pixels([0, 0])
        pixel = pixel.clip(0, np.subtract(record.size, 1))
    x, y = pixel.astype(int).tolist()
    return {"photo": record.id, "x": x, "y": y}


def _bounds_by_flight(project: Project, surveyed: Survey) -> dict[str, list[float]]:
    grounds = defaultdict(list)
    for record, footprint in zip(_records(project, surveyed), surveyed.footprints, strict=True):
        if not footprint.ground.is_empty:
            grounds[str(record.flight)].append(footprint.ground)
    return {name: shapely.total_bounds(each).tolist() for name, each in grounds.items()}


def _records(project: Project, surveyed: Survey) -> list[PhotoRecord]:
    by_name = {each.name: each for each in project.photos.all()}
    return [by_name[each.name] for each in surveyed.footprints]


def _locator(project: Project, record: PhotoRecord) -> Locator:
    locator = project.results.get(record.id).prediction.locate
    if locator is None:
        raise NotFoundError("That photo is no longer on the map.")
    return locator
