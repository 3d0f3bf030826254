"""The boundary of a project's field."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import shapely

from weedscout.geo.boundary import NAME_EACH, Boundary
from weedscout.geo.boundary_files import Line, read_features
from weedscout.geo.field import require_overlap
from weedscout.geo.survey import MapError
from weedscout.notices import Notice, from_json, to_json
from weedscout.project import map_history
from weedscout.project.intake import known_as
from weedscout.project.project import Project


def stored_boundary(project: Project) -> Boundary | None:
    """The one that was set last, if any."""
    if not (stored := project.store.setting(project.store.of_field("boundary"))):
        return None
    outline = shapely.from_wkb(stored["wkb"])
    lines = (Line(name, shapely.from_wkb(wkb), kind) for name, wkb, kind in stored.get("lines", ()))
    owner = {name: stored.get(name) for name in ("grower", "farm")}
    notices = from_json(stored["notices"])
    return Boundary(outline, stored.get("field"), notices, tuple(lines), **owner)


def fields_in(project: Project, path: Path, name: str) -> list[dict[str, Any]]:
    """The shapes in a file, each with the `key` that picks it. The most surveyed come first."""
    ground = _surveyed_so_far(project)
    with known_as(name, path):
        features = read_features(path)
    fields = []
    for number, feature in enumerate(features, 1):
        area, key = shapely.union_all(feature.parts), f"no.{number}"
        share = (area & ground).area / area.area
        fields.append({"key": key, "name": [*feature.names, key][0], "surveyed": share})
    return sorted(fields, key=lambda each: -each["surveyed"])


def set_boundary(
    project: Project, path: Path, fields: Sequence[str] = (), name: str | None = None
) -> None:
    """Take the boundary from a file, which may have had another `name`.

    `fields` picks among several. It may come before the imagery does.
    """
    name, ground = name or path.name, _surveyed_so_far(project)
    is_known = not (ground.is_empty or project.summaries.stale())
    with known_as(name, path):
        if not (is_known or fields) and len(read_features(path)) > 1:
            raise MapError(Notice("several_fields", "it holds several fields", NAME_EACH))
        boundary = Boundary.read(path, fields, ground if is_known else None)
        if is_known:
            require_overlap(ground, boundary.outline)
    field = Path(name).stem if boundary.name == path.stem else boundary.name
    stored = {
        "name": name,
        "wkb": boundary.outline.wkb_hex,
        "field": field,
        "notices": to_json(boundary.notices),
        "lines": [[each.name, each.shape.wkb_hex, each.kind] for each in boundary.lines],
        "grower": boundary.grower,
        "farm": boundary.farm,
    }
    map_history.change(project.store, "boundary", lambda _: stored)


def draw_boundary(project: Project, outline: shapely.Geometry) -> None:
    """Give the field other WGS84 polygons. All else that a file said of it stays."""
    ground = _surveyed_so_far(project)
    if not (ground.is_empty or project.summaries.stale() or (ground & outline).area):
        raise MapError(Notice("boundary_misses", "The boundary holds none of the imagery"))
    new = {"name": "Drawn on the map", "field": project.folder.name}
    drawn = {"wkb": outline.wkb_hex, "notices": to_json([])}
    map_history.change(project.store, "boundary", lambda stored: (stored or new) | drawn)


def remove_boundary(project: Project) -> None:
    """Do without one: the field is then the surveyed ground."""
    map_history.change(project.store, "boundary", lambda _: None)


def _surveyed_so_far(project: Project) -> shapely.Geometry:
    """It does not wait for the model, which may have hours to go."""
    placed = [
        each for each in project.summaries.all() if each.counted and each.fresh and each.placed
    ]
    images = (project.summaries.kept(each).picture.placed for each in placed)
    return shapely.union_all([each.ground for each in images if each])
