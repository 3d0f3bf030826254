"""The job that observes one tile of an orthomosaic."""

from functools import partial
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.outline import data_cells, outline_of
from weedscout.core.greenness import green_shares
from weedscout.core.grid import resize_rgb
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo
from weedscout.core.runs import NO_RUNS, Runs
from weedscout.core.tiling import Tile, Window, cut_tiles
from weedscout.geo.polygons import polygons_of
from weedscout.images.overlay import LONGEST_SIDE
from weedscout.segment.blur import coarseness
from weedscout.segment.segmenter import Segmenter
from weedscout.segment.stitch import HALO_PX
from weedscout.storage.cache import Arrays, arrays_of, nest

PERIOD_PX = 128
"""A picture that is moved by a multiple of this is read alike, also at a quarter of its size."""
TILE_PX = 21 * PERIOD_PX
"""Larger tiles waste less on their context, but take more memory."""
BLANK = "pure black or white"
BORDER = f"{BLANK}, which lies outside the flight's outline"


def tiles_of(mosaic: Mosaic, side: int = TILE_PX) -> list[Tile]:
    """In reading order, on a lattice that is fixed to the ground."""
    return list(cut_tiles(mosaic.size, side, HALO_PX, mosaic.origin))


def overview_scale(size: tuple[int, int]) -> float:
    """The scale at which a whole grid fits an overlay."""
    return min(1.0, LONGEST_SIDE / max(size))


def observe_tile(mosaic: Mosaic, tile: Tile, model: Segmenter) -> Arrays:
    """What a model sees in a tile.

    `runs`, `probabilities`, `stems` and `appearance` are of all that the tile sees, and
    `green_share` of what lies in its core. `gaps`,
    `outline` and `overview` are its core's unsurveyed pixels, surveyed ground and small picture.
    A core without data has none of these. `lost` counts the core's pixels under each of the
    `faults`, and `flown` outlines it with them. Runs are packed, and counted from the corner of
    what is seen; all else is on the grid of the whole mosaic.
    """
    photo, blank = mosaic.read_with_blanks(tile.seen)
    # Where the mosaic's edge cuts a tile, the model must still begin in step with the others.
    left, top = ((np.add(mosaic.origin, tile.seen[:2]) + HALO_PX) % PERIOD_PX).tolist()
    own, core = Window(left, top, *photo.size), tile.inner.slices()
    data = np.ones(blank.shape, bool) if photo.valid is None else photo.valid
    fault = BLANK if mosaic.bands.marks_no_data else BORDER
    result, lost = {}, {fault: np.count_nonzero(blank[core])}
    if data[core].any():
        shown = None if photo.valid is None else _mirrored(data, own)
        grown = Photo(_mirrored(photo.rgb, own), (own.right, own.bottom), shown)
        seen = model.examine(grown, scale=1.0)
        valid = data if seen.photo.valid is None else seen.photo.valid[own.slices()]
        gaps = NO_RUNS if valid.all() else Runs.of(~valid)
        if seen.photo.unjudged:
            lost[seen.photo.unjudged.fault] = np.count_nonzero(data[core] & ~valid[core])
        runs = seen.runs.crop(*own)
        if gaps and len(runs.overlaps(gaps)[0]):
            runs = Runs.of(seen.labels[own.slices()] * valid)
        rows, columns = tile.core.slices(overview_scale(mosaic.size))
        slot = (columns.stop - columns.start, rows.stop - rows.start)
        result = {
            "runs": runs.packed(),
            "probabilities": seen.probabilities,
            "stems": _stems(seen, own) + tile.seen[:2],
            "green_share": green_shares(
                photo, runs, photo.size, len(seen.probabilities), tile.inner
            ),
            **nest("appearance", arrays_of(seen.appearance_or_blank)),
            "gaps": gaps.within(tile.inner).packed(),
            "outline": _outline(valid, tile, own),
            "coarseness": np.array(coarseness(photo.rgb, valid)),
            "overview": resize_rgb(photo.rgb[core], slot) if min(slot) else np.zeros(0, np.uint8),
        }
    if any(lost.values()):
        result["faults"], result["lost"] = np.array(list(lost)), np.array(list(lost.values()))
        # A file that cannot mark the ground outside its flight may have painted it.
        result["flown"] = _outline(data | blank if fault == BLANK else data, tile, own)
    return result


def _mirrored(picture: NDArray[Any], own: Window) -> NDArray[Any]:
    """With its mirror image to its left and above it, so that it fills a window of the result."""
    if not (own.left or own.top):
        return picture
    grown = cv2.copyMakeBorder(picture.view(np.uint8), own.top, 0, own.left, 0, cv2.BORDER_REFLECT)
    return grown.view(picture.dtype)


def _stems(seen: Observation, own: Window) -> NDArray[np.float64]:
    """One that was found in the mirror is that of the plant before it."""
    if seen.stems is None:
        return np.full((len(seen.probabilities), 2), np.nan)
    return np.abs(seen.stems - np.array(own[:2], float))


def _outline(valid: NDArray[np.bool_], tile: Tile, own: Window) -> NDArray[np.uint8]:
    """As WKB."""
    outline = outline_of(data_cells(_mirrored(valid, own)), (1, 1))
    outline = shapely.transform(outline, partial(np.add, tile.seen.seen_from(own)[:2]))
    core = shapely.box(*tile.core[:2], tile.core.right, tile.core.bottom)
    return np.frombuffer(shapely.MultiPolygon(list(polygons_of(outline & core))).wkb, np.uint8)
