"""Writing survey.gpkg, for a GIS and for `prescribe`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from numpy.typing import NDArray

from weedscout.core.plants import LATEST_COLUMNS, SPARSE_INTEGERS
from weedscout.geo.coverage import Coverage
from weedscout.geo.line_layer import LineLayer
from weedscout.geo.parts import footprints_of
from weedscout.geo.plain_paths import written_to
from weedscout.geo.polygons import polygons_of
from weedscout.geo.styles import add_styles
from weedscout.geo.survey import POINT_LAYERS, Columns, Missed, point_layers
from weedscout.geo.surveyed_image import Footprint, SurveyedImage
from weedscout.notices import COMMAND, to_json
from weedscout.storage.files import atomic

FORMAT_VERSION = 1
VERSION_KEY = "WEEDSCOUT_FORMAT"
MODEL_KEY = "WEEDSCOUT_MODEL"
ERRORS_KEY = "WEEDSCOUT_MODEL_ERRORS"
CROP_KEY = "WEEDSCOUT_CROP"
ROWS_AT_ONCE = 50_000


def write_survey(
    path: Path,
    images: Iterable[SurveyedImage],
    missed: Sequence[Missed] = (),
    model: str = "",
    model_errors: str = "",
    lines: Iterable[LineLayer] = (),
    crop_name: str | None = None,
) -> None:
    """Write the layers. It goes through `images` twice, and holds a batch of plants at a time."""
    footprints = footprints_of(images)
    coverage = Coverage(footprints)
    with atomic(path) as final, written_to(final) as draft:
        ground = np.array([coverage.ground()])
        # Version 1.2 opens without a warning in the GDAL of older QGIS releases.
        stamps = {
            "dataset_options": {"VERSION": "1.2"},
            "dataset_metadata": {
                VERSION_KEY: str(FORMAT_VERSION),
                MODEL_KEY: storable(model),
                ERRORS_KEY: storable(model_errors),
                CROP_KEY: storable(crop_name or ""),
            },
        }
        _write(draft, "surveyed", "MultiPolygon", ground, {}, (), **stamps)
        if missed:
            _write_missed(draft, missed)
        waiting: dict[str, list[Columns]] = {layer: [] for layer in POINT_LAYERS}
        held = 0
        for index, image in enumerate(images):
            for layer, columns in point_layers(image, coverage, index):
                names = _texts([image.name]).repeat(len(columns["class"]))
                waiting[layer].append({"image": names} | columns)
                if (held := held + len(names)) >= ROWS_AT_ONCE:
                    _flush(draft, waiting)
                    held = 0
        _flush(draft, waiting)
        _write_footprints(draft, footprints)
        _write_lines(draft, lines)
        add_styles(draft)


def storable(text: str) -> str:
    """A file's name may not be valid Unicode, and a GeoPackage's text must be."""
    return text.encode(errors="backslashreplace").decode()


def _texts(texts: Iterable[str]) -> NDArray[np.object_]:
    return np.array(list(map(storable, texts)), object)


def _write_missed(path: Path, missed: Sequence[Missed]) -> None:
    columns = {
        "image": _texts(each.name for each in missed),
        "reason": _texts(each.reason for each in missed),
        "notices": _texts(to_json(each.notices) for each in missed),
    }
    _write(path, "missed", "Unknown", [each.ground for each in missed], columns)


def _write_footprints(path: Path, footprints: Sequence[Footprint]) -> None:
    longitude, latitude = np.reshape([each.centre for each in footprints], (-1, 2)).T
    columns = {
        "image": _texts(each.name for each in footprints),
        "flight": _texts(each.flight for each in footprints),
        "smallest_weed_cm": np.array([each.smallest_weed_cm for each in footprints], float),
        "longitude": longitude,
        "latitude": latitude,
        "crop_note": _texts(COMMAND.of_all(each.notices) or "" for each in footprints),
        "orthomosaic": np.array([each.is_mosaic for each in footprints], bool),
        "part_of": _texts(each.part_of for each in footprints),
        "joined": _texts(each.joined for each in footprints),
        "notices": _texts(to_json(each.notices) for each in footprints),
    }
    grounds = [shapely.MultiPolygon(list(polygons_of(each.ground))) for each in footprints]
    _write(path, "images", "MultiPolygon", grounds, columns)


def _flush(path: Path, waiting: dict[str, list[Columns]]) -> None:
    for layer, parts in waiting.items():
        if not parts:
            continue
        names = sorted(parts[0], key=lambda name: name in LATEST_COLUMNS)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in names}
        parts.clear()
        for start in range(0, len(columns["class"]) or 1, ROWS_AT_ONCE):
            batch = {name: column[start : start + ROWS_AT_ONCE] for name, column in columns.items()}
            batch["class"] = batch["class"].astype(object)
            points = shapely.points(batch.pop("longitude"), batch.pop("latitude"))
            exists = layer in pyogrio.list_layers(path)[:, 0]
            _write(path, layer, "Point", points, batch, append=exists)


def _write_lines(path: Path, parts: Iterable[LineLayer]) -> None:
    written = set()
    for part in parts:
        columns = {"image": _texts([part.image]).repeat(len(part.shapes))} | part.columns
        append = part.layer in written
        _write(path, part.layer, "LineString", part.shapes, columns, part.whole, append=append)
        written.add(part.layer)


def _write(
    path: Path,
    layer: str,
    kind: str,
    shapes: Any,
    columns: Columns,
    whole: Sequence[str] = SPARSE_INTEGERS,
    **options: Any,
) -> None:
    """The columns in `whole` are floats, which are stored as integers with null for NaN."""
    empty = {name: np.isnan(columns[name]) for name in whole if name in columns}
    columns = columns | {name: np.nan_to_num(columns[name]).astype(np.int64) for name in empty}
    pyogrio.raw.write(
        path,
        shapely.to_wkb(shapes),
        list(columns.values()),
        list(columns),
        field_mask=[empty.get(name) for name in columns],
        layer=layer,
        driver="GPKG",
        geometry_type=kind,
        crs="EPSG:4326",
        **options,
    )
