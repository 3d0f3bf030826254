"""The features in a GeoJSON, KML, shapefile, GeoPackage or ISOXML, as they were drawn."""

import io
import json
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import ProjError
from shapely.errors import ShapelyError

from weedscout.errors import about
from weedscout.geo.crs import to_wgs84
from weedscout.geo.isoxml_fields import TASK_FILE, File, partfields, task_file_in
from weedscout.geo.plain_paths import read_from
from weedscout.geo.survey import MapError
from weedscout.notices import Notice

LARGEST_BYTES = 100 * 2**20
SUFFIXES = (".geojson", ".json", ".kml", ".kmz", ".shp", ".zip", ".gpkg", ".xml")
SHAPEFILE_MAGIC = b"\0\0\x27\x0a"
SQLITE_MAGIC = b"SQLite format 3\0"
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
UNREADABLE = (
    *(ValueError, KeyError, TypeError, AttributeError, IndexError, RuntimeError),
    *(ElementTree.ParseError, zipfile.BadZipFile, zlib.error, ShapelyError, ProjError),
    *(DataSourceError, DataLayerError),
)
WIDEST_OPENING = 0.15
"""A path drawn by hand counts as closed if its ends are this near, as a share of its extent."""
Points = Sequence[Sequence[float]]


_KINDS: dict[Literal["water", "guidance"], re.Pattern[str]] = {
    "water": re.compile(r"water|ditch|stream|river|brook|creek|canal|drain", re.I),
    "guidance": re.compile(
        r"guidance|tramline|swath|wayline|^a[-_ ]?[b+][-_ ]*(line.*|\d{0,3})$", re.I | re.M
    ),
}


@dataclass(frozen=True)
class Line:
    """A WGS84 line, and what its attributes say that it is."""

    name: str
    shape: shapely.LineString
    kind: Literal["water", "guidance"] | None

    @property
    def is_closed(self) -> bool:
        """Whether it is also among its feature's polygons."""
        return not _enclosed(self.shape).is_empty


@dataclass(frozen=True)
class Feature:
    """The values of a feature's attributes, its name first, and its valid WGS84 polygons."""

    names: list[str]
    parts: list[shapely.Geometry]
    attributes: dict[str, str]
    lines: list[Line]
    is_twisted: bool
    """Whether an outline crosses itself, as when two corners are swapped."""

    @property
    def shapes(self) -> list[shapely.Geometry]:
        """As it was drawn: a closed line is a line, and not the ground inside it."""
        enclosed = {each.shape.bounds for each in self.lines if each.is_closed}
        polygons = (each for each in self.parts if each.bounds not in enclosed)
        return [*(each.shape for each in self.lines), *polygons]


def read_features(path: Path) -> list[Feature]:
    """The features that enclose any ground. The parts of one may overlap."""
    features = read_drawn(path)
    try:
        return enclosing(features)
    except MapError as error:
        raise MapError(about(path, error.notice)) from error


def enclosing(features: Sequence[Feature]) -> list[Feature]:
    """Those with polygons, of which there must be one."""
    if not any(each.parts for each in features):
        raise MapError(Notice("no_polygon", "it holds no polygon or closed line"))
    return [each for each in features if each.parts]


def read_drawn(path: Path) -> list[Feature]:
    """The features with any polygon or line."""
    try:
        return _drawn(_features((task_file_in(path) or path) if path.is_dir() else path))
    except MapError as error:
        raise MapError(about(path, error.notice)) from error
    except OSError as error:
        raise MapError(f"{path}: {error.strerror}") from error
    except UNREADABLE as error:
        text = "not a readable GeoJSON, KML, shapefile, GeoPackage or ISOXML ({cause})"
        raise MapError(about(path, Notice("unreadable", text, cause=str(error)))) from error


def features_in(shapes: Any, what: str = "the boundary") -> list[Feature]:
    """Likewise, of a GeoDataFrame or a shapely geometry. One that names no system is in WGS84."""
    try:
        placed = shapes.to_crs(4326) if getattr(shapes, "crs", None) else shapes
        return _drawn(_geojson(placed.__geo_interface__))
    except (MapError, *UNREADABLE) as error:
        cause = error.notice if isinstance(error, MapError) else str(error)
        raise MapError(Notice("bad_shapes", "{what}: {cause}", what=what, cause=cause)) from error


def _drawn(every: Iterable[Feature]) -> list[Feature]:
    features = [each for each in every if each.parts or each.lines]
    shapes = [shape for each in features for shape in (*each.parts, *(x.shape for x in each.lines))]
    if not (abs(shapely.get_coordinates(shapes)) <= 180).all():
        text = "its coordinates are not longitudes and latitudes, and it does not say what they are"
        remedy = "a shapefile needs its .prj file, and a GeoDataFrame its crs"
        raise MapError(Notice("unknown_system", text, remedy))
    return features


def _features(path: Path) -> Iterator[Feature]:
    # Only binary formats go to GDAL, which would follow references in some text formats.
    suffix, megabytes = path.suffix.lower(), LARGEST_BYTES // 2**20
    if path.stat().st_size > LARGEST_BYTES:
        raise MapError(f"over the limit of {megabytes} MB for a boundary")
    if suffix not in SUFFIXES:
        text = "a boundary is a {suffixes:, } file, or a folder TASKDATA"
        raise MapError(Notice("boundary_format", text, suffixes=list(SUFFIXES)))
    readers = {".geojson": _geojson_file, ".kml": _kml, ".shp": _shapefile}
    if suffix == ".gpkg":
        yield from _geopackage(path)
    elif suffix in (".zip", ".kmz"):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
                raise ValueError(f"it unpacks to over {megabytes} MB")
            for member in (zipfile.Path(archive, name) for name in archive.namelist()):
                is_task = member.name.upper() == TASK_FILE
                read = _isoxml if is_task else readers.get(member.suffix.lower())
                if read is not None and not member.name.startswith("._"):
                    yield from read(member)
    else:
        yield from (readers | {".json": _geojson_file, ".xml": _isoxml})[suffix](path)


def _isoxml(file: File) -> Iterator[Feature]:
    for field in partfields(file):
        lines = [Line(name, shape, "guidance") for name, shape in field.guidance]
        if field.polygons:
            yield replace(_feature(field.attributes, field.polygons), lines=lines)


def _geojson_file(file: File) -> Iterator[Feature]:
    return _geojson(json.loads(file.read_bytes()))


def _geojson(content: dict[str, Any]) -> Iterator[Feature]:
    crs = content["crs"]["properties"]["name"] if content.get("crs") else None
    for feature in content.get("features", [content]):
        if geometry := feature.get("geometry", feature):
            yield _feature(feature.get("properties") or {}, _shapes(geometry), crs)


def _kml(file: File) -> Iterator[Feature]:
    def rings(parent: ElementTree.Element, where: str) -> list[Points]:
        texts = (each.text or "" for each in parent.iterfind(where + "//{*}coordinates"))
        joined = (",".join(part.strip() for part in text.split(",")) for text in texts)
        return [[[*map(float, point.split(",")[:2])] for point in each.split()] for each in joined]

    for mark in ElementTree.fromstring(file.read_bytes().strip()).iterfind(".//{*}Placemark"):
        polygons = [
            _polygon(shell, rings(polygon, "{*}innerBoundaryIs"))
            for polygon in mark.iterfind(".//{*}Polygon")
            for shell in rings(polygon, "{*}outerBoundaryIs")
        ]
        for where in (".//{*}LineString", "{*}LinearRing", ".//{*}MultiGeometry/{*}LinearRing"):
            polygons += map(_line, rings(mark, where))
        data = [*mark.iterfind(".//{*}SimpleData"), *mark.iterfind(".//{*}Data")]
        values = {each.get("name", ""): each.findtext("{*}value", each.text) for each in data}
        yield _feature({"name": mark.findtext("{*}name")} | values, polygons)


def _shapefile(file: File) -> Iterator[Feature]:
    folder: Any = file.parent
    parts = {
        each.suffix.lower(): each.read_bytes()
        for each in folder.iterdir()
        if each.stem == file.stem and each.suffix.lower() in SHAPEFILE_PARTS
    }
    if not parts[".shp"].startswith(SHAPEFILE_MAGIC):
        raise ValueError("it does not begin like a shapefile")
    if ".shx" not in parts:
        raise ValueError("its .shx file is missing")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for suffix, contents in parts.items():
            archive.writestr(f"layer{suffix}", contents)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about measures and ring order, which do not matter here
        yield from list(_layer(packed.getvalue()))


def _geopackage(path: Path) -> Iterator[Feature]:
    with path.open("rb") as file:
        if file.read(len(SQLITE_MAGIC)) != SQLITE_MAGIC:
            raise ValueError("it does not begin like a GeoPackage")
    with read_from(path) as source:
        # A layer's type may be just "geometry", so what it holds decides.
        kinds = {name: kind for name, kind in pyogrio.list_layers(source) if kind}
        layers = {name: list(_layer(source, name)) for name in kinds if "Point" not in kinds[name]}
    filled = [name for name, features in layers.items() if any(each.parts for each in features)]
    names = [name for name in filled if "LineString" not in kinds[name]] or filled
    if len(names) > 1:
        text = "it has the layers {layers:, }"
        raise MapError(Notice("several_layers", text, "export the one to use", layers=names))
    for name, features in layers.items():
        for each in features:
            kind = _kind([name])
            lines = [replace(line, kind=line.kind or kind) for line in each.lines]
            yield replace(each, parts=each.parts if name in names else [], lines=lines)


def _layer(source: Path | bytes, layer: str | None = None) -> Iterator[Feature]:
    meta, _, shapes, columns = pyogrio.raw.read(source, layer, datetime_as_string=True)
    for index, geometry in enumerate(shapely.from_wkb(shapes)):
        if geometry is not None:
            values = {name: each[index] for name, each in zip(meta["fields"], columns, strict=True)}
            yield _feature(values, _shapes(geometry.__geo_interface__), meta["crs"])


def _shapes(geometry: dict[str, Any]) -> Iterator[shapely.Geometry]:
    """The polygons and lines in a GeoJSON geometry."""
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _shapes(member)
        return
    parts = geometry["coordinates"] if kind.startswith("Multi") else [geometry["coordinates"]]
    if kind.endswith("Polygon"):
        yield from (_polygon(rings[0], rings[1:]) for rings in parts if rings)
    elif kind.endswith(("LineString", "LinearRing")):
        yield from map(_line, parts)


def _polygon(shell: Points, holes: Sequence[Points] = ()) -> shapely.Polygon:
    """Empty for what a stray click leaves."""
    if len(shell) < 3:
        return shapely.Polygon()
    rings = [[point[:2] for point in ring] for ring in (shell, *holes) if len(ring) >= 3]
    return shapely.Polygon(rings[0], rings[1:])


def _line(path: Points) -> shapely.LineString:
    return shapely.LineString([point[:2] for point in path] if len(path) > 1 else None)


def _enclosed(line: shapely.LineString) -> shapely.Polygon:
    """The ground inside a path, if it comes back to its start."""
    polygon = _polygon(path := line.coords[:])
    west, south, east, north = polygon.bounds
    widest = WIDEST_OPENING * math.hypot(east - west, north - south)
    closed = not polygon.is_empty and math.dist(path[0][:2], path[-1][:2]) <= widest
    return polygon if closed else shapely.Polygon()


def _feature(
    attributes: dict[str, Any], drawn: Iterable[shapely.Geometry], crs: str | None = None
) -> Feature:
    shapes = np.array(list(drawn), object)
    if crs:
        shapes = shapely.transform(shapes, to_wgs84(crs), interleaved=False)
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise ValueError("some of its coordinates lie nowhere on the Earth")
    is_line = shapely.get_type_id(shapes) == shapely.GeometryType.LINESTRING
    paths, parts = [each for each in shapes[is_line] if each.length], shapes.copy()
    parts[is_line] = [_enclosed(each) for each in shapes[is_line]]
    # The lobes of a twisted ring count against each other in its area, until it is made valid.
    as_drawn = shapely.area(parts).sum()
    parts = shapely.make_valid(parts, method="structure", keep_collapsed=False)
    texts = {
        key: "" if value is None or value != value else str(value).strip()
        for key, value in attributes.items()
    }
    names = [texts[key] for key in sorted(texts, key=_unlike_a_name) if texts[key]]
    lines = [Line(names[0] if names else "", each, _kind(names)) for each in paths]
    return Feature(
        names,
        list(parts[shapely.area(parts) > 0]),
        texts,
        lines,
        bool(as_drawn < 0.9 * shapely.area(parts).sum()),
    )


def _kind(names: Sequence[str]) -> Literal["water", "guidance"] | None:
    return next((kind for kind, like in _KINDS.items() if like.search("\n".join(names))), None)


def _unlike_a_name(key: str) -> int:
    """Farm software stores the names of the client and the farm too."""
    key = key.lower().replace("_", "").replace(" ", "")
    return [key in ("field", "fieldname"), key == "name", "name" in key, True].index(True)
