"""The folder that is copied to a terminal's stick as it is."""

import shutil
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from weedscout.geo.isoxml import TaskGrids
from weedscout.geo.notes import crop_first
from weedscout.geo.plain_paths import written_to
from weedscout.geo.polygons import polygons_of
from weedscout.geo.prescription import Prescription
from weedscout.geo.tangent_plane import metres_per_degree
from weedscout.geo.terminals import STICK_FOLDER, Terminal
from weedscout.notices import Notice


def write_stick(
    folder: Path, terminal: Terminal, prescription: Prescription, grids: TaskGrids
) -> None:
    """Add it to a prescription's `folder`, which holds the shapefiles and the ISOXML already."""
    terminal.require_boundary(prescription.has_boundary)
    maps = folder / STICK_FOLDER / terminal.folder
    if terminal.format == "isoxml":
        shutil.copytree(folder / "TASKDATA", maps)
        return
    maps.mkdir(parents=True)
    for name, short in prescription.file_names.items():
        stem = maps / _stems(terminal, prescription)[name]
        if terminal.format == "raster":
            _write_raster(stem, grids, name, prescription.options.l_ha)
        else:
            for part in (folder / "shapefile").glob(f"{short}.*"):
                shutil.copyfile(part, stem.with_suffix(part.suffix))
    if terminal.boundary_folder:
        outlines = folder / STICK_FOLDER / terminal.boundary_folder
        outlines.mkdir(parents=True)
        parts = polygons_of(prescription.field)
        path = outlines / f"{terminal.file_name(prescription.field_name, 'field')}.shp"
        write_shapefile(path, parts, "id", np.arange(1, len(parts) + 1, dtype=np.int32))


def _stems(terminal: Terminal, prescription: Prescription) -> dict[str, str]:
    """Where a name has room for one letter of the map's, those for species are numbered."""
    numbers = {name: str(number) for number, name in enumerate(prescription.options.species, 1)}
    return {
        name: terminal.file_name(prescription.field_name, short, numbers.get(name))
        for name, short in prescription.file_names.items()
    }


def write_shapefile(path: Path, polygons: np.ndarray, column: str, values: np.ndarray) -> None:
    """WGS84 polygons with one attribute."""
    with written_to(path) as plain:
        pyogrio.raw.write(
            plain,
            shapely.to_wkb(polygons),
            [values],
            [column],
            driver="ESRI Shapefile",
            geometry_type="Polygon",
            crs="EPSG:4326",
        )


def notices_for(
    terminal: Terminal | None, prescription: Prescription, grids: TaskGrids
) -> list[Notice]:
    """Those of a prescription, with what to do for a terminal after any doubts about the crop."""
    notices = [_stick_notice(terminal, prescription, grids)] if terminal else []
    return crop_first([*notices, *prescription.notices()])


def _stick_notice(terminal: Terminal, prescription: Prescription, grids: TaskGrids) -> Notice:
    """What to copy, what to mix, and what to check."""
    options = prescription.options
    is_grid = terminal.format != "shapefile"
    hectares = grids.hectares("all") if is_grid else prescription.maps["all"].sprayed_ha
    files = [
        Notice("stick_file", "the map for {map} is '{file}'", map=name, file=stem)
        for name, stem in _stems(terminal, prescription).items()
        if name in options.species and terminal.format != "isoxml"
    ]
    parts = [
        "For {terminal}, copy what is in '{folder}' to the root of a stick or card.",
        "" if prescription.order.products else "The map for all weeds takes {volume}.",
        "On the stick, {files:, }." if files else "",
        "" if is_grid else "Choose the column 'rate' and the unit {unit}.",
        "{loading}" if terminal.loading else "",
        "What rate 0 does on this terminal: {rate_zero}",
        "No real terminal was tried, so test it with water",
    ]
    return Notice(
        "stick",
        " ".join(filter(None, parts)),
        terminal.remedy,
        terminal=terminal.title,
        folder=STICK_FOLDER,
        files=files,
        volume=options.measures.volume_text(hectares * options.l_ha),
        unit=options.measures.rate,
        loading=terminal.loading,
        rate_zero=terminal.rate_zero,
    )


def _write_raster(stem: Path, grids: TaskGrids, name: str, l_ha: float) -> None:
    """A north-up GeoTIFF of rates, and its world file."""
    grid = grids.grid
    west, north = grid.plane.to_degrees(*grid.corners(np.array(0), np.array(grid.shape[0])))
    width, height = np.divide(grid.cell, metres_per_degree(grid.plane.latitude))
    place = rasterio.Affine(width, 0, float(west), 0, -height, float(north))
    with rasterio.MemoryFile() as memory:
        size = grid.shape[::-1]
        with memory.open("GTiff", *size, 1, "EPSG:4326", place, "float32", compress="lzw") as file:
            file.write(grids.sprayed[name][::-1] * np.float32(l_ha), 1)
        stem.with_suffix(".tif").write_bytes(memory.read())
    terms = (width, 0, 0, -height, *(place @ (0.5, 0.5)))
    stem.with_suffix(".tfw").write_text("".join(f"{term:.15f}\n" for term in terms))
