"""Ground that a user wants sprayed whatever was found there, and ground never to be sprayed.

A zone to spray always is on every map, in all the cells that it touches, and without a margin.
The boundary cuts it off. Without a boundary it counts whole, if it touches the surveyed ground.
A zone never to spray is treated as the buffer is, and wins over all else.
"""

from dataclasses import dataclass

import shapely

from weedscout.geo.boundary import NEARBY_DEGREES, drawn_in
from weedscout.geo.field import NOTHING
from weedscout.geo.survey import MapError
from weedscout.notices import Notice


@dataclass(frozen=True)
class DrawnZones:
    """WGS84 polygons."""

    always: shapely.Geometry = NOTHING
    never: shapely.Geometry = NOTHING

    @classmethod
    def given(cls, always: object, never: object, field: shapely.Geometry) -> "DrawnZones":
        """Each from a file, a GeoDataFrame, a shapely geometry or None. One far off is refused."""
        return cls(_polygons("always_spray", always, field), _polygons("never_spray", never, field))


def _polygons(option: str, given: object, field: shapely.Geometry) -> shapely.Geometry:
    if given is None:
        return NOTHING
    features, subject = drawn_in(option, given), f"{{option.{option}}}"
    if any(not line.is_closed for each in features for line in each.lines):
        text = subject + " holds a line that encloses no ground"
        raise MapError(Notice("open_zone", text, "draw it as a polygon"))
    parts = [part for each in features for part in each.parts]
    if not (near := [each for each in parts if each.dwithin(field, NEARBY_DEGREES)]):
        raise MapError(Notice("no_zone", subject + " holds no polygon near the field"))
    return shapely.union_all(near)
