"""A field's boundary: which of the shapes in a file are field, and which are holes in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import shapely

from weedscout.core.sentences import listed
from weedscout.errors import about, wrong_type
from weedscout.geo.boundary_files import Feature, Line, enclosing, features_in, read_drawn
from weedscout.geo.field import require_overlap
from weedscout.geo.survey import MapError
from weedscout.notices import Notice

NEARLY_ALL = 0.9
SLIVER = 0.05
SLIVER_DEGREES = 3e-5
"""Neighbours drawn by hand overlap by up to that share of their area, and about 3 m."""
NEARBY_DEGREES = 0.01
"""About a kilometre."""
NAME_EACH = "name each one to spray with {option.field}"
_GROWER, _FARM = ("grower", "client", "client_name", "customer"), ("farm", "farm_name")


@dataclass(frozen=True)
class Boundary:
    """The ground that may be sprayed, in WGS84."""

    outline: shapely.Geometry
    name: str | None = None
    notices: tuple[Notice, ...] = ()
    """What was made of the file, where the user may have meant otherwise."""
    lines: tuple[Line, ...] = ()
    """The open lines that came with it."""
    watercourses: tuple[shapely.Geometry, ...] = ()
    grower: str | None = None
    farm: str | None = None

    def kept_from(self) -> list[shapely.Geometry]:
        """What a buffer is measured from. A line that may be a ditch is taken for one."""
        if self.watercourses:
            return list(self.watercourses)
        return [self.outline.boundary, *(x.shape for x in self.lines if x.kind != "guidance")]

    def beside(self, watercourse: object) -> "Boundary":
        """With the lines and polygons of a file, a GeoDataFrame or a shapely geometry."""
        shapes = [shape for each in drawn_in("watercourse", watercourse) for shape in each.shapes]
        if not shapely.dwithin(shapes, self.outline, NEARBY_DEGREES).any():
            text = "{option.watercourse} holds no line or polygon near the field"
            raise MapError(Notice("no_watercourse", text))
        return replace(self, watercourses=tuple(shapes))

    @classmethod
    def given(
        cls, shapes: object, fields: Sequence[str] = (), surveyed: shapely.Geometry | None = None
    ) -> "Boundary":
        """From a path, a GeoDataFrame, or a shapely geometry in WGS84. See `of`."""
        if isinstance(shapes, Boundary):
            return shapes
        if isinstance(shapes, str | PathLike):
            return cls.read(Path(shapes), fields, surveyed)
        return cls.of(features_in(_shapes("boundary", shapes)), fields, surveyed)

    @classmethod
    def read(
        cls, path: str | Path, fields: Sequence[str] = (), surveyed: shapely.Geometry | None = None
    ) -> "Boundary":
        """From GeoJSON, KML, a GeoPackage, a shapefile or ISOXML. See `of`."""
        path = Path(path)
        features = read_drawn(path)
        try:
            boundary = cls.of(features, fields, surveyed)
        except MapError as error:
            raise MapError(about(path, error.notice)) from error
        return replace(boundary, name=boundary.name or path.stem)

    @classmethod
    def of(
        cls,
        features: Sequence[Feature],
        fields: Sequence[str] = (),
        surveyed: shapely.Geometry | None = None,
    ) -> "Boundary":
        """From the features of a file.

        `fields` picks features by name, by any other attribute, or as no.1, no.2 and so on; the
        others that reach into them are holes. If none is picked, a file with several is refused
        unless they lie apart and most of each is in `surveyed`: the rest of a farm would be
        sprayed as unsurveyed ground.
        """
        shapes = [_Shape(number, each) for number, each in enumerate(enclosing(features), 1)]
        picked = _picked(shapes, fields) if fields else _all_of(shapes, surveyed)
        drawn = shapely.union_all([each.with_holes() for each in picked])
        holes = [each for each in shapes if each not in picked and _is_hole(each, picked)]
        outline = drawn - shapely.union_all([each.area for each in holes]) if holes else drawn
        if outline.area < drawn.area / 2:
            text = "most of the field is covered by {shapes}"
            raise MapError(Notice("field_covered", text, NAME_EACH, shapes=listed(holes)))
        notices = []
        if drawn.area < 0.9999 * shapely.union_all([each.area for each in picked]).area:
            text = "A part of the boundary that lies inside another is left as a hole"
            notices.append(Notice("boundary_hole", text))
        if twisted := [each for each in picked if each.feature.is_twisted]:
            text = "The outline of {shapes} crosses itself, so part of the field may be left out"
            remedy = "check the order of its corners"
            notices.append(Notice("boundary_twisted", text, remedy, shapes=listed(twisted)))
        if len(picked) > 1 and not fields:
            text = "Each of these is taken for a field: {shapes}"
            notices.append(Notice("boundary_fields", text, shapes=listed(picked)))
        if holes:
            text = "Left out of the field: {shapes}"
            notices.append(Notice("boundary_left_out", text, NAME_EACH, shapes=listed(holes)))
        names = [each.feature.names[0] for each in picked if each.feature.names]
        own = [*(each.feature for each in picked), *(each for each in features if not each.parts)]
        about_it = {key.lower(): value for key, value in picked[0].feature.attributes.items()}
        return cls(
            outline,
            ", ".join(dict.fromkeys(names)) or None,
            tuple(notices),
            tuple(line for each in own for line in each.lines if not line.is_closed),
            grower=next(filter(None, map(about_it.get, _GROWER)), None),
            farm=next(filter(None, map(about_it.get, _FARM)), None),
        )


def read_boundary(
    path: str | Path, fields: Sequence[str] = (), surveyed: shapely.Geometry | None = None
) -> shapely.Geometry:
    """Just the WGS84 polygons of `Boundary.read`."""
    return Boundary.read(path, fields, surveyed).outline


def drawn_in(option: str, given: object) -> list[Feature]:
    """The features of a file, a GeoDataFrame or a shapely geometry, given for some keyword."""
    if isinstance(given, str | PathLike):
        return read_drawn(Path(given))
    return features_in(_shapes(option, given), option)


def _shapes(name: str, given: object) -> object:
    if not hasattr(type(given), "__geo_interface__"):
        raise wrong_type(name, "a path, a GeoDataFrame or a shapely geometry", given)
    return given


class _Shape:
    """A feature, with its number in the file and all the ground that its parts cover."""

    def __init__(self, number: int, feature: Feature) -> None:
        self.feature, self.number = feature, f"no.{number}"
        self.area = shapely.union_all(feature.parts)

    def __str__(self) -> str:
        names = self.feature.names
        return f"{self.number} ({names[0]})" if names else self.number

    def is_called(self, name: str) -> bool:
        names = (*self.feature.names, self.number)
        return name.strip().casefold() in (each.casefold() for each in names)

    def with_holes(self) -> shapely.Geometry:
        """Its ground. A part inside another is a pond, and one inside that is an island."""
        if len(self.feature.parts) == 1:
            return self.area
        polygons, owner = shapely.get_parts(self.feature.parts, return_index=True)
        rings, index = shapely.get_rings(polygons, return_index=True)
        areas, part = shapely.polygons(rings), owner[index] + 1
        depth, twice = np.zeros(len(areas), int), np.zeros(len(areas), bool)
        for large, small in _overlapping(areas):
            shared = (areas[large] & areas[small]).area
            if shared > NEARLY_ALL * areas[large].area and part[large] != part[small]:
                twice[small] = True  # such as a polygon, and a line along its edge
            elif shared > NEARLY_ALL * areas[small].area:
                depth[small] += not twice[large]
            else:
                raise MapError(
                    f"part {part[small]} of {self} crosses the edge of part {part[large]}; "
                    "if it must not be sprayed, cut it out, and otherwise merge the two"
                )
        ground = shapely.Polygon()
        for level in np.unique(depth):
            layer = shapely.union_all(areas[(depth == level) & ~twice])
            ground = ground - layer if level % 2 else ground | layer
        return ground


def _picked(shapes: list[_Shape], fields: Sequence[str]) -> list[_Shape]:
    picked = []
    for field in fields:
        named = [each for each in shapes if each.is_called(field)]
        if len(named) != 1:
            options = listed(named or shapes)
            raise MapError(f"'{field}' names {len(named)} fields; choose from {options}")
        picked += named
    return picked


def _all_of(shapes: list[_Shape], surveyed: shapely.Geometry | None) -> list[_Shape]:
    areas = np.array([each.area for each in shapes])
    # A pond may be drawn both as a hole and as a shape that fills it.
    filled = [_filled(area) for area in areas]
    for large, small in _overlapping(filled):
        if areas[large].equals(areas[small]):
            continue
        shared = (filled[large] & filled[small]).area
        how = "lies inside" if shared > NEARLY_ALL * filled[small].area else "overlaps"
        text = "{small} " + how + " {large}"
        remedy = NAME_EACH + ", and the others are left out as holes"
        pair = {"small": str(shapes[small]), "large": str(shapes[large])}
        raise MapError(Notice("fields_overlap", text, remedy, **pair))
    if surveyed is not None and len(shapes) > 1:
        require_overlap(surveyed, shapely.union_all(areas))
        share = shapely.area(shapely.intersection(areas, surveyed)) / shapely.area(areas)
        if share.min() < 0.5:
            flown = [f"{share[i]:.0%} of {shapes[i]}" for i in np.argsort(-share)]
            text = "it holds {count} fields, and the flight covers {flown}"
            raise MapError(
                Notice("several_fields", text, NAME_EACH, count=len(shapes), flown=listed(flown))
            )
    return shapes


def _is_hole(shape: _Shape, fields: list[_Shape]) -> bool:
    """Whether it reaches into a field, and is not the farm around it or a second drawing of it."""
    reached = [each.area for each in fields if _reaches_into(shape.area, each.area)]
    return any((shape.area & area).area <= NEARLY_ALL * area.area for area in reached)


def _overlapping(areas: Sequence[shapely.Geometry] | np.ndarray) -> Iterator[tuple[int, int]]:
    """The indices of each larger and smaller area that overlap, the largest first."""
    order = np.argsort(-shapely.area(areas), kind="stable")
    ordered = np.array(areas)[order]
    tree = shapely.STRtree(ordered)
    for large, area in enumerate(ordered):
        for small in np.sort(tree.query(area, "intersects")):
            if small > large and _reaches_into(ordered[small], area):
                yield int(order[large]), int(order[small])


def _reaches_into(one: shapely.Geometry, other: shapely.Geometry) -> bool:
    shared = one & other
    if shared.area > SLIVER * min(one.area, other.area):
        return True
    return shared.area > 0 and shared.intersects(other.buffer(-SLIVER_DEGREES))


def _filled(area: shapely.Geometry) -> shapely.Geometry:
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(area))))
