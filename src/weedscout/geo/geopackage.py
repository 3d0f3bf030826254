"""Reading survey.gpkg, which a user may have edited in a GIS."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from weedscout.classes import CROP, PLANT_CODES, WEED_CODES
from weedscout.core.plants import Plants, codes_of, rows_of
from weedscout.errors import WeedscoutError, about
from weedscout.geo import SURVEY_FILE
from weedscout.geo.batches import BATCH_COLUMNS, BATCH_PLANTS, slimmed
from weedscout.geo.coverage import by_image
from weedscout.geo.line_layer import LineLayer
from weedscout.geo.parts import with_parts
from weedscout.geo.plain_paths import read_from
from weedscout.geo.polygons import polygons_of
from weedscout.geo.survey import (
    SPRAY_COLUMNS,
    Columns,
    MapError,
    Missed,
    Survey,
    keys_of,
    plants_in,
    with_own_patches,
)
from weedscout.geo.survey_writer import CROP_KEY, ERRORS_KEY, FORMAT_VERSION, MODEL_KEY, VERSION_KEY
from weedscout.geo.surveyed_image import Footprint
from weedscout.notices import Notice, from_json
from weedscout.storage import is_unfinished

LINE_LAYERS = ("rows", "gaps")


def read_survey(folder: str | Path, *, with_crop: bool = False) -> Survey:
    """The survey in a folder that `detect` wrote, or in the GeoPackage itself."""
    with _opened(Path(folder)) as (path, stamps):
        footprints, codes = _footprints(path), PLANT_CODES if with_crop else WEED_CODES
        plants = Plants.concatenate([*_batches(path, footprints, codes, SPRAY_COLUMNS)])
        return Survey(
            plants[plants.is_weed] if with_crop else plants,
            _ground(path),
            _missed(path),
            stamps.get(MODEL_KEY),
            footprints,
            stamps.get(ERRORS_KEY, ""),
            plants[plants.code == CROP],
            stamps.get(CROP_KEY) or None,
        )


def read_images(folder: str | Path) -> list[tuple[Footprint, list[Plants]]]:
    """Each image with all its plants and patches, in `slimmed` batches that hold either kind.

    What a user added belongs to every image that shows it. Release 0.1.0 recorded only the ground
    of all its images together, so that is its one image.
    """
    with _opened(Path(folder)) as (path, _):
        footprints = recorded = _footprints(path)
        if not recorded:
            ground = _ground(path)
            footprints = (
                Footprint(SURVEY_FILE, ground, (ground.centroid.x, ground.centroid.y), "", np.nan),
            )
        batches: list[list[Plants]] = [[] for _ in footprints]
        for plants in _batches(path, recorded, PLANT_CODES, BATCH_COLUMNS):
            if not recorded:
                plants = plants[plants.counted | plants.patch].with_columns(image=0)
            unsized = np.isnan(plants.length_cm) & ~plants.patch & (plants.radius_m > 0)
            length_cm = np.where(unsized, 100 * np.sqrt(2) * plants.radius_m, plants.length_cm)
            plants = plants.with_columns(length_cm=length_cm)
            for own, rows in zip(batches, _shown_by(footprints, plants), strict=True):
                own += [slimmed(plants[rows])] if len(rows) else []
    return list(zip(with_parts(zip(footprints, batches, strict=True)), batches, strict=True))


def _shown_by(footprints: Sequence[Footprint], plants: Plants) -> Iterator[NDArray[np.intp]]:
    """For each image, the rows of its own plants, and of those without an image that it shows."""
    added, unlisted = np.flatnonzero(plants.image < 0), dict[str, Any]()
    for each, own in zip(footprints, by_image(plants.image, len(footprints)), strict=True):
        shown = shapely.intersects_xy(each.ground, plants.longitude[added], plants.latitude[added])
        shown &= unlisted.setdefault(each.joined or each.name, np.ones(len(added), bool))
        unlisted[each.joined or each.name] &= ~shown
        yield np.append(own, added[shown])


def read_lines(folder: str | Path) -> list[LineLayer]:
    """The crop rows and the gaps, by image. Those that a user drew have the image ""."""
    parts = []
    with _opened(Path(folder)) as (path, _):
        for layer in LINE_LAYERS:
            shapes, columns = _layer(path, layer)
            if not len(shapes):
                continue
            names = np.array([name or "" for name in columns.pop("image")])
            images, image = np.unique(names, return_inverse=True)
            drawn = shapely.get_num_coordinates(shapes) > 0
            figures = {key: cells for key, cells in columns.items() if cells.dtype.kind in "if"}
            whole = [key for key, cells in figures.items() if cells.dtype.kind == "i"]
            for name, own in zip(images.tolist(), by_image(image, len(images)), strict=True):
                kept = own[drawn[own]]
                own_figures = {key: cells[kept].astype(float) for key, cells in figures.items()}
                parts.append(LineLayer(layer, name, shapes[kept], own_figures, whole))
    return parts


@contextmanager
def _opened(folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """A path for pyogrio, and the file's metadata."""
    path = folder if folder.suffix.lower() == ".gpkg" else folder / SURVEY_FILE
    if is_unfinished(path.parent):
        text = "the run of detect there is unfinished"
        remedy = "wait for it, or run the same command again to resume it"
        raise MapError(about(path.parent, Notice("unfinished_run", text, remedy)))
    if not path.is_file():
        if not (folder / "summary.csv").is_file():
            text = "not a folder that weedscout detect wrote"
            raise MapError(about(folder, Notice("not_results", text)))
        text = (
            "these detections have no place on the ground. A spray map needs an orthomosaic, "
            "or geotagged photos whose height and heading are known"
        )
        remedy = "detect says why it did not place a photo"
        raise MapError(about(folder, Notice("nothing_placed", text, remedy)))
    with read_from(path) as plain:
        try:
            # GDAL would follow the references in a file of some other formats.
            with plain.open("rb") as file:
                if file.read(6) != b"SQLite":
                    raise ValueError("not a GeoPackage")
            stamps = pyogrio.read_info(plain, layer="surveyed")["dataset_metadata"] or {}
            if int(stamps.get(VERSION_KEY, FORMAT_VERSION)) > FORMAT_VERSION:
                text = "made by a newer weedscout"
                raise MapError(Notice("newer_file", text, "upgrade to use it"))
            yield plain, stamps
        except WeedscoutError as error:
            raise MapError(about(path, error.notice)) from error
        except (DataSourceError, DataLayerError, KeyError, ValueError) as error:
            text = "damaged, or not a survey that weedscout detect wrote"
            raise MapError(about(path, Notice("damaged_survey", text))) from error


def _layer(path: Path, layer: str) -> tuple[Any, Columns]:
    """The shapes and the columns of a layer. One that is absent is empty."""
    if layer not in pyogrio.list_layers(path)[:, 0]:
        return np.zeros(0, object), {"image": np.zeros(0, object)}
    meta, _, shapes, values = pyogrio.raw.read(path, layer)
    return shapely.from_wkb(shapes), dict(zip(meta["fields"], values, strict=True))


def _ground(path: Path) -> shapely.Geometry:
    return shapely.union_all(polygons_of(shapely.make_valid(_layer(path, "surveyed")[0])))


def _notices(row: dict[str, Any], column: str) -> tuple[Notice, ...]:
    """Earlier releases stored just the text, and so does a user who adds a feature."""
    with suppress(KeyError, TypeError, ValueError):
        return from_json(row["notices"])
    return (Notice(column, "{text}", text=row[column]),) if row.get(column) else ()


def _missed(path: Path) -> tuple[Missed, ...]:
    shapes, columns = _layer(path, "missed")
    return tuple(
        Missed(row["image"] or "", _notices(row, "reason"), ground)
        for row, ground in zip(rows_of(columns), shapes, strict=True)
    )


def _footprints(path: Path) -> tuple[Footprint, ...]:
    shapes, columns = _layer(path, "images")
    needed = ("image", "longitude", "latitude", "flight", "smallest_weed_cm")
    return tuple(
        Footprint(
            row["image"],
            ground,
            (row["longitude"], row["latitude"]),
            row["flight"],
            row["smallest_weed_cm"],
            _notices(row, "crop_note"),
            bool(row.get("orthomosaic")),
            row.get("part_of") or "",
            row.get("joined") or "",
        )
        for row, ground in zip(rows_of(columns), shapely.make_valid(shapes), strict=True)
        if ground is not None and all(row[name] is not None for name in needed)
    )


def _batches(
    path: Path, footprints: Sequence[Footprint], codes: Sequence[int], wanted: Sequence[str]
) -> Iterator[Plants]:
    """The points of some classes, with the `wanted` columns. The last batch holds the patches."""
    numbers = {each.name: index for index, each in enumerate(footprints)}

    def read(layer: str) -> Iterator[Plants]:
        for start in range(0, pyogrio.read_info(path, layer=layer)["features"], BATCH_PLANTS):
            meta, _, shapes, values = pyogrio.raw.read(
                path,
                layer,
                columns=["image", *wanted],
                skip_features=start,
                max_features=BATCH_PLANTS,
            )
            columns = dict(zip(meta["fields"], values, strict=True))
            kept = np.isin(codes_of(columns["class"]), codes)
            columns = {name: cells[kept] for name, cells in columns.items()}
            points = shapely.from_wkb(shapes[kept])
            columns |= {"longitude": shapely.get_x(points), "latitude": shapely.get_y(points)}
            part = plants_in(layer, columns, [numbers.get(name, -1) for name in columns["image"]])
            yield part[np.isfinite(part.longitude)]

    patches, large = Plants.concatenate([*read("patches")]), []
    for batch in chain(read("plants"), read("repeats")):
        large.append(batch[batch.has_patches | np.isin(keys_of(batch), keys_of(patches))])
        yield batch
    edited = _with_patch_areas(with_own_patches(Plants.concatenate([*large, patches])))
    yield edited[edited.patch]


def _with_patch_areas(plants: Plants) -> Plants:
    """Earlier releases stored none: the patches of an image and class share its large weeds'."""
    unknown = plants.patch & np.isnan(plants.area_cm2)
    if not unknown.any():
        return plants
    group = (plants.image + 1) * len(PLANT_CODES) + plants.code
    large = plants.has_patches & ~np.isin(group, group[plants.patch & ~unknown])
    totals = np.bincount(group[large], np.nan_to_num(plants.area_cm2[large]), group.max() + 1)
    area, own = plants.area_cm2.copy(), group[unknown]
    area[unknown] = totals[own] / np.bincount(own)[own]
    return plants.with_columns(area_cm2=area)
