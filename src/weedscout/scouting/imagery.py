"""The placed images as one picture, north up, for maps to lie over."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from weedscout.aerial.draping import Drape, draped
from weedscout.batch.record import read_record
from weedscout.classes import Rgb
from weedscout.core.grid import resize_rgb, scaled_size
from weedscout.core.tiling import Window
from weedscout.errors import WeedscoutError
from weedscout.geo.surveyed_image import Footprint
from weedscout.scouting.findings import Findings, ScoutedImage
from weedscout.scouting.originals import Originals
from weedscout.scouting.survey_area import SurveyArea

LONGEST_PX = 800
MOST_PHOTOS = 300
"""Each must be decoded, where an orthomosaic has its thumbnail."""
PALENESS = 0.3
"""So that a map's colours stand out."""

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""


class Imagery(NamedTuple):
    """Pixels, which are clear where no image shows the ground."""

    rgba: NDArray[np.uint8]
    extent: tuple[float, float, float, float]
    """Their west, east, south and north edges, in the metres of the map."""


def imagery_of(
    images: Sequence[ScoutedImage], originals: Originals, ground: SurveyArea
) -> Imagery | None:
    """None if no image can be shown."""
    west, south, east, north = ground.surveyed.bounds
    step = max(east - west, north - south) / LONGEST_PX
    width, height = (int(np.ceil(each / step)) for each in (east - west, north - south))
    east, south = west + width * step, north - height * step
    longitudes, latitudes = ground.plane.to_degrees([west, east], [south, north])
    bounds = (longitudes[0], latitudes[0], longitudes[1], latitudes[1])
    rgba = _pale([(each, each.footprint) for each in images], originals, bounds, (width, height))
    return None if rgba is None else Imagery(rgba, (west, east, south, north))


def painted(
    findings: Findings, footprints: Sequence[Footprint], bounds: Bounds, size: tuple[int, int]
) -> NDArray[np.uint8] | None:
    """The images that have these footprints in a survey, for the maps of a prescription."""
    placed = {each.name.strip(): each for each in footprints}
    images = [(each, placed.get(each.name.strip())) for each in findings.images]
    return _pale(images, findings.originals, bounds, size)


def painted_from(
    results: Path, footprints: Sequence[Footprint], bounds: Bounds, size: tuple[int, int]
) -> NDArray[np.uint8] | None:
    """Likewise from a folder that `detect` wrote, or its survey. That may have come alone."""
    folder = results if results.is_dir() else results.parent
    try:
        record = read_record(folder, {each.name for each in footprints})
    except (OSError, WeedscoutError):
        return None
    return painted(Findings.of(record), footprints, bounds, size)


def _pale(
    images: Sequence[tuple[ScoutedImage, Footprint | None]],
    originals: Originals,
    bounds: Bounds,
    size: tuple[int, int],
) -> NDArray[np.uint8] | None:
    placed = [
        (each, footprint, each.corners)
        for each, footprint in images
        if footprint and each.corners is not None and np.isfinite(each.corners).all()
    ]
    has_many = sum(not each.thumbnail for each, _, _ in placed) > MOST_PHOTOS
    pictures = [
        Drape.by_corners(footprint, each.size, corners, partial(_read, each, originals))
        for each, footprint, corners in placed
        if each.thumbnail or not has_many
    ]
    rgba = draped(pictures, bounds, size)
    rgba[..., :3] = rgba[..., :3] * (1 - PALENESS) + 255 * PALENESS
    return rgba if rgba[..., 3].any() else None


def _read(image: ScoutedImage, originals: Originals, halvings: int, window: Window) -> Rgb | None:
    size = scaled_size(image.size, 0.5**halvings)
    rgb: Rgb | None
    if image.thumbnail:
        rgb = np.asarray(Image.open(io.BytesIO(image.thumbnail)))
    else:
        rgb = originals.picture(image.name, max(size))
    return None if rgb is None else resize_rgb(rgb, size)[window.top :, window.left :]
