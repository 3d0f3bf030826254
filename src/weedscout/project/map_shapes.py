"""What a user draws on the map: the boundary, zones, watercourses and a guidance line.

Geometries are GeoJSON, in WGS84. Each change is a step of `map_history`.
"""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import mapping

from weedscout.geo.boundary import NEARBY_DEGREES, Boundary
from weedscout.geo.boundary_files import UNREADABLE, Line, read_drawn
from weedscout.geo.polygons import polygons_of
from weedscout.geo.survey import MapError
from weedscout.notices import Notice
from weedscout.project import map_history
from weedscout.project.boundary import draw_boundary, remove_boundary, stored_boundary
from weedscout.project.intake import known_as
from weedscout.project.project import Project
from weedscout.project.store import NotFoundError, TooLargeError

MOST_SHAPES = 1000
BOUNDARY = "boundary"
"""Both a kind, and the id of its one shape."""
_AREAS = ("Polygon", "MultiPolygon")
_TYPES = {"watercourse": ("LineString", *_AREAS), "guidance": ("LineString",)}
Shape = dict[str, Any]
"""Its `id`, `kind` and `geometry`."""


def all_shapes(project: Project) -> list[Shape]:
    """With the boundary first, and the lines of its file, which have no id and cannot be edited."""
    boundary, drawn = stored_boundary(project), _stored(project)
    if boundary is None:
        return drawn
    outline = shapely.multipolygons(polygons_of(boundary.outline))
    kinds = {"guidance": "guidance", "water": "watercourse", None: "unnamed"}
    replaced = {each["kind"] for each in drawn} & {"guidance"}
    lines = (each for each in boundary.lines if each.kind not in replaced)
    return [
        {"id": BOUNDARY, "kind": BOUNDARY, "geometry": mapping(outline)},
        *({"id": None, "kind": kinds[x.kind], "geometry": mapping(x.shape)} for x in lines),
        *drawn,
    ]


def field_boundary(project: Project) -> Boundary | None:
    """The stored one, with a guidance line that was drawn in place of its own."""
    boundary = stored_boundary(project)
    if not (boundary and (drawn := shapes_near(project, "guidance", boundary.outline))):
        return boundary
    others = (each for each in boundary.lines if each.kind != "guidance")
    return replace(boundary, lines=(*others, Line("drawn", drawn.geoms[0], "guidance")))


def watercourses_near(project: Project, field: shapely.Geometry) -> shapely.Geometry | None:
    """Those that were added. The lines in the boundary's file then still keep their buffer."""
    added, boundary = shapes_near(project, "watercourse", field), stored_boundary(project)
    own = [each.shape for each in boundary.lines if each.kind != "guidance"] if boundary else []
    return added and shapely.GeometryCollection([*added.geoms, *own])


def shapes_near(project: Project, kind: str, field: shapely.Geometry) -> shapely.Geometry | None:
    """Those of a kind, as one collection. A project may hold those of a distant field too."""
    shapes = [shapely.geometry.shape(x["geometry"]) for x in _stored(project) if x["kind"] == kind]
    near = [each for each in shapes if each.dwithin(field, NEARBY_DEGREES)]
    return shapely.GeometryCollection(near) if near else None


def add_shape(project: Project, kind: str, geometry: dict[str, Any]) -> None:
    """A boundary or a guidance line replaces the earlier one."""
    if kind == BOUNDARY:
        draw_boundary(project, _checked(kind, geometry))
    else:
        _add(project, kind, [_checked(kind, geometry)])


def add_watercourses(project: Project, path: Path, name: str) -> None:
    """All the lines and polygons in a file, which may have had another `name`."""
    with known_as(name, path):
        shapes = [shape for each in read_drawn(path) for shape in each.shapes]
        if boundary := stored_boundary(project):
            shapes = [each for each in shapes if each.dwithin(boundary.outline, NEARBY_DEGREES)]
        if not shapes:
            raise MapError(Notice("nothing_near", "it holds no line or polygon near the field"))
    _add(project, "watercourse", shapes)


def reshape(project: Project, shape_id: str, geometry: dict[str, Any]) -> None:
    """Give one another outline."""

    def changed(shapes: list[Shape] | None) -> list[Shape]:
        if not (old := next((each for each in shapes or () if each["id"] == shape_id), None)):
            raise NotFoundError("That shape is no longer on the map.")
        new = old | {"geometry": mapping(_checked(old["kind"], geometry))}
        return [new if each is old else each for each in shapes or ()]

    if shape_id == BOUNDARY:
        add_shape(project, BOUNDARY, geometry)
    else:
        map_history.change(project.store, "shapes", changed)


def remove_shapes(project: Project, which: str) -> None:
    """One by its id, or all of a kind."""

    def others(shapes: list[Shape] | None) -> list[Shape] | None:
        return [each for each in shapes or () if which not in (each["id"], each["kind"])] or None

    if which == BOUNDARY:
        remove_boundary(project)
    else:
        map_history.change(project.store, "shapes", others)


def _stored(project: Project) -> list[Shape]:
    return project.store.setting(project.store.of_field("shapes")) or []


def _add(project: Project, kind: str, geometries: Sequence[shapely.Geometry]) -> None:
    def changed(shapes: list[Shape] | None) -> list[Shape]:
        kept = [each for each in shapes or () if not each["kind"] == kind == "guidance"]
        if len(kept) + len(geometries) > MOST_SHAPES:
            raise TooLargeError(f"A map may have at most {MOST_SHAPES:,} zones and lines.")
        new = ({"kind": kind, "geometry": mapping(each)} for each in geometries)
        return [*kept, *({"id": secrets.token_hex(6)} | each for each in new)]

    map_history.change(project.store, "shapes", changed)


def _checked(kind: str, geometry: dict[str, Any]) -> shapely.Geometry:
    types = _TYPES.get(kind, _AREAS)
    try:
        shape = shapely.force_2d(shapely.geometry.shape(geometry))
    except UNREADABLE:
        shape = shapely.Point()
    is_on_earth = (abs(shapely.get_coordinates(shape)) <= (180, 90)).all()
    if not (shape.geom_type in types and is_on_earth and shape.length):
        text = "The shape must be a GeoJSON {types: or }, in longitudes and latitudes"
        raise MapError(Notice("bad_shape", text, types=list(types)))
    if not shape.is_valid:
        raise MapError(Notice("twisted_shape", "Its sides cross, so it was not stored"))
    return shape
