"""The ground that a prescription covers, and the part of it that nobody looked at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from weedscout.geo.cells import HAIR_M, grown, in_metres, offset, within
from weedscout.geo.polygons import polygons_of
from weedscout.geo.survey import MapError, Missed, Survey
from weedscout.geo.tangent_plane import Plane
from weedscout.notices import Notice

LONGEST_FIELD_M = 5000
SEAM_M = 0.005
"""A gap of twice this between images, or beside the boundary, hides no plant."""
SMOOTHING_M = 0.05
STRAY_M = 10
"""A photo that was not placed may show any gap within this of where it was taken."""
LARGEST_GUESS_M2 = 10_000
NOTHING = shapely.MultiPolygon()


@dataclass(frozen=True, eq=False)
class Field:
    """Polygons in the metres of `plane`."""

    plane: Plane
    outline: shapely.Geometry
    surveyed: shapely.Geometry
    unsurveyed: shapely.Geometry
    buffer: shapely.Geometry = NOTHING
    """The part of the field that must not be sprayed. It is not in `outline`."""
    never: shapely.Geometry = NOTHING
    """Likewise, the rest of the field that lies in zones never to be sprayed."""
    forbidden: shapely.Geometry = NOTHING
    """Both, with their continuation beyond the field."""
    always: shapely.Geometry = NOTHING
    """The zones to spray always that reach into the field, without what is forbidden."""

    @classmethod
    def of(cls, survey: Survey, boundary: shapely.Geometry | None, direction: float) -> "Field":
        """From WGS84. Without a boundary, the field is the ground that the flight should show."""
        ground = survey.ground
        if ground.is_empty:
            raise MapError("no ground was surveyed, so there is no map to make")
        if boundary is not None:
            require_overlap(ground, boundary)
        meant = polygons_of(np.array([ground, *(each.ground for each in survey.missed)]))
        west, south, east, north = shapely.total_bounds(meant if boundary is None else boundary)
        plane = Plane((west + east) / 2, (south + north) / 2, direction)
        span = 2 * float(np.hypot(*plane.to_metres(east, north)))
        if span > LONGEST_FIELD_M:
            what = "the detections span" if boundary is None else "the boundary spans"
            text = what + " {km:,.1f} km, over the limit of {most:g} km"
            remedy = "give the {option.boundary} of one field"
            raise MapError(
                Notice("field_span", text, remedy, km=span / 1000, most=LONGEST_FIELD_M / 1000)
            )
        seen = offset(_valid(in_metres(ground, plane)), SEAM_M)
        if boundary is None:
            flown = offset(shapely.union_all(shapely.make_valid(in_metres(meant, plane))), SEAM_M)
            flown |= offset(_gaps_left(flown, survey.missed, plane), SEAM_M / 2)
            rings = shapely.get_exterior_ring(polygons_of(flown))
            filled = shapely.union_all(shapely.polygons(rings))
            outline = _valid(shapely.simplify(offset(filled, -SEAM_M), SMOOTHING_M))
            return cls(
                plane, outline, _valid(outline & seen), _valid(offset(filled, -SEAM_M) - seen)
            )
        outline = _valid(in_metres(boundary, plane))
        return cls(plane, outline, _valid(outline & seen), _valid(outline - seen))

    def kept_from(self, shapes: Sequence[shapely.Geometry], metres: float) -> "Field":
        """Without the ground within a distance of some WGS84 lines and polygons."""
        nearby = self.outline.envelope.buffer(2 * metres, join_style="mitre")
        near = shapely.intersection(shapely.make_valid(in_metres(shapes, self.plane)), nearby)
        forbidden = within(near, metres)
        text = "a buffer of {metres:g} m leaves no surveyed ground to spray"
        rest = self._without(forbidden, Notice("all_buffer", text, metres=metres))
        return replace(rest, buffer=_valid(self.outline & forbidden))

    def never_in(self, zones: shapely.Geometry) -> "Field":
        """Without the ground in some WGS84 polygons."""
        forbidden = offset(_valid(in_metres(zones, self.plane)), 3 * HAIR_M)
        text = "the zones never to spray leave no surveyed ground to spray"
        rest = self._without(forbidden, Notice("all_never", text))
        return replace(rest, never=_valid(self.outline & forbidden))

    def always_in(self, zones: shapely.Geometry) -> "Field":
        """With those of some WGS84 polygons to spray that reach into it."""
        parts = polygons_of(shapely.make_valid(in_metres(zones, self.plane)) - self.forbidden)
        reaching = parts[shapely.area(shapely.intersection(parts, self.outline)) > 0]
        return replace(self, always=shapely.MultiPolygon(list(reaching)))

    def _without(self, forbidden: shapely.Geometry, if_all: Notice) -> "Field":
        names = ("outline", "surveyed", "unsurveyed")
        grounds = {name: _valid(getattr(self, name) - forbidden) for name in names}
        if grounds["surveyed"].is_empty:
            raise MapError(if_all)
        return replace(self, forbidden=self.forbidden | forbidden, **grounds)

    def blind(self, margin: float) -> shapely.Geometry:
        """The ground to spray because a weed that nobody saw could be within the margin."""
        return grown(self.unsurveyed, margin + SEAM_M)


def _gaps_left(flown: shapely.Geometry, missed: Sequence[Missed], plane: Plane) -> shapely.Geometry:
    """The ground between the images that inputs without a footprint may have shown."""
    places = [each.ground for each in missed if each.ground is None or not each.ground.area]
    gaps = polygons_of(flown.convex_hull - flown) if places else np.array([], object)
    if all(place is not None for place in places):
        points = in_metres(shapely.GeometryCollection(places), plane)
        gaps = gaps[shapely.dwithin(gaps, points, STRAY_M)]
    guessed = shapely.MultiPolygon(list(gaps))
    if guessed.area > max(LARGEST_GUESS_M2, flown.area):
        text = (
            "some inputs failed or were not placed, and {hectares:,.1f} ha between the others "
            "may or may not be field"
        )
        remedy = "give its {option.boundary}"
        raise MapError(Notice("field_unknown", text, remedy, hectares=guessed.area / 10_000))
    return guessed


def require_overlap(ground: shapely.Geometry, boundary: shapely.Geometry) -> None:
    """Refuse a WGS84 boundary that holds none of the surveyed ground."""
    if (ground & boundary).area > 0:
        return
    swapped = shapely.transform(boundary, lambda x, y: (y, x), interleaved=False)
    if swapped.intersects(ground):
        raise MapError("the boundary misses the flight: its longitudes and latitudes are swapped")
    here, there = ground.centroid, boundary.centroid
    raise MapError(
        f"the boundary misses the flight: it lies around latitude {there.y:.5f}, longitude "
        f"{there.x:.5f}, and the surveyed ground around {here.y:.5f}, {here.x:.5f}"
    )


def _valid(geometry: shapely.Geometry) -> shapely.Geometry:
    return shapely.MultiPolygon(list(polygons_of(shapely.make_valid(geometry))))
