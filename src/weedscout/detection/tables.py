"""The tables that the command writes, as pandas and GeoPandas have them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from weedscout.batch import tables
from weedscout.batch.settings import Settings
from weedscout.detection.image import FoundImage
from weedscout.errors import require_extra
from weedscout.interop.frames import Columns, columns_of, data_frame
from weedscout.notices import PYTHON
from weedscout.rows.tables import Table

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import DataFrame

Stand = Literal["rows", "gaps"]
WGS84 = "EPSG:4326"


def plants(images: Sequence[FoundImage], names: Sequence[str]) -> "DataFrame":
    """With the columns of these `names`."""
    parts = []
    for image in images:
        if picture := image.picture:
            parts.append(_of(image.name, (picture.placed or picture.census).columns()))
        else:
            parts.append(columns_of(names, image.tracked))
    return data_frame(names, parts)


def summary(images: Sequence[FoundImage], model: str, settings: Settings) -> "DataFrame":
    """Its notes and errors name keywords, where those of the file name flags."""
    rows = (
        each.outcome.row(model, settings)
        | {"note": PYTHON.of_all(each.notices), "error": each.error and str(each.error)}
        for each in images
    )
    return data_frame(tables.SUMMARY_COLUMNS, [columns_of(tables.SUMMARY_COLUMNS, rows)])


def stand(images: Sequence[FoundImage], table: Stand) -> "DataFrame":
    """The crop rows, or their gaps."""
    pictures = [each.picture for each in images if each.picture]
    own = {each.name: each.rows if table == "rows" else each.rows.gaps for each in pictures}
    return _stand_frame(table, own)


def placed_plants(
    images: Sequence[FoundImage], frame: "DataFrame", outlines: bool
) -> "GeoDataFrame":
    """A table of `plants`, with no geometry in the rows that have no place."""
    require_extra("geo", "geopandas")
    import geopandas
    import shapely

    if outlines:
        parts = (
            each.outlines() if each.picture else np.full(len(each.tracked), None) for each in images
        )
        shapes = np.concatenate(list(parts))
    else:
        shapes = np.asarray(shapely.points(frame.longitude.to_numpy(), frame.latitude.to_numpy()))
        shapes[frame.longitude.isna().to_numpy()] = None
    return geopandas.GeoDataFrame(frame, geometry=shapes, crs=WGS84)


def placed_stand(images: Sequence[FoundImage], table: Stand) -> "GeoDataFrame":
    """The crop rows or the gaps that have a place, as lines."""
    require_extra("geo", "geopandas")
    import geopandas

    layers = [layer for each in images if each.picture for layer in each.picture.placed_rows]
    layers = [each for each in layers if each.layer == table]
    frame = _stand_frame(table, {each.image: Table(each.columns) for each in layers})
    shapes = [shape for each in layers for shape in each.shapes]
    return geopandas.GeoDataFrame(frame, geometry=shapes, crs=WGS84)


def _stand_frame(table: Stand, by_image: dict[str, Table]) -> "DataFrame":
    names = tables.STAND_FILES[f"{table}.csv"]
    rows = ({"image": name} | row for name, each in by_image.items() for row in each)
    return data_frame(names, [columns_of(names, rows)])


def _of(image: str, columns: Columns) -> Columns:
    return {"image": np.full(len(columns["plant"]), image, object), **columns}
