"""The imagery under the page's map, in the usual square tiles of web maps."""

import math
import threading
from collections.abc import Sequence
from functools import partial

import numpy as np

from weedscout.aerial.draping import Drape, draped
from weedscout.classes import Rgb
from weedscout.core.grid import resize_rgb, scaled_size
from weedscout.core.tiling import Window
from weedscout.geo.surveyed_image import Footprint
from weedscout.images.overlay import encode_overlay
from weedscout.project import previews
from weedscout.project.photos import PhotoRecord
from weedscout.project.pictures import TILE_SIZE
from weedscout.project.project import Project
from weedscout.project.spraying import survey
from weedscout.project.summary import Summary
from weedscout.storage.cache import fingerprint

BACKGROUND = (27, 31, 29)
"""The map's own, in map.css."""

_last: dict[tuple[Project, str], list[Drape]] = {}
"""The pictures that were asked for last, by their stamp. A view asks for many tiles at once."""
_placing = threading.Lock()


def imagery_stamp(project: Project, footprints: Sequence[Footprint]) -> str:
    """Changes when a picture or its place does, and not with a correction."""
    records = {each.name: each for each in project.photos.all()}
    pictures = [(records[each.name], each.ground.wkb_hex) for each in footprints]
    placed = [(each.file, each.placing, ground) for each, ground in pictures]
    return fingerprint(project.store.identity, placed)


def imagery_tile(
    project: Project, zoom: int, column: int, row: int, flights: Sequence[str] = (), stamp: str = ""
) -> bytes:
    """A JPEG of the Web Mercator grid. Giving the `imagery_stamp` saves looking for changes."""

    def latitude(edge: int) -> float:
        return math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * edge / 2**zoom))))

    west, east = (360 * edge / 2**zoom - 180 for edge in (column, column + 1))
    bounds = (west, latitude(row + 1), east, latitude(row))
    rgba = draped(_pictures(project, flights, stamp), bounds, (TILE_SIZE, TILE_SIZE))
    return encode_overlay(np.where(rgba[..., 3:], rgba[..., :3], np.array(BACKGROUND, np.uint8)))


def _pictures(project: Project, flights: Sequence[str], stamp: str) -> list[Drape]:
    with _placing:
        if (project, stamp) not in _last:
            footprints = survey(project, flights).footprints
            stamp = imagery_stamp(project, footprints)
        if (project, stamp) not in _last:
            summaries = {each.record.name: each for each in project.summaries.all()}
            placed = [_placed(project, summaries[each.name], each) for each in footprints]
            _last.clear()
            _last[project, stamp] = list(filter(None, placed))
        return _last[project, stamp]


def _placed(project: Project, summary: Summary, footprint: Footprint) -> Drape | None:
    record = summary.record
    read = partial(_read, project, record)
    if camera := project.results.viewpoint(record).camera:
        return Drape(footprint, camera.transform, read)
    corners = project.summaries.kept(summary).picture.corners
    return None if corners is None else Drape.by_corners(footprint, record.size, corners, read)


def _read(project: Project, record: PhotoRecord, halvings: int, window: Window) -> Rgb:
    size = scaled_size(record.size, 0.5**halvings)
    if record.mosaic or not halvings or max(size) > previews.SIDES[-1]:
        return project.pictures.window(record, halvings, window.shared_with(Window(0, 0, *size)))
    level = resize_rgb(previews.preview(project.photos, record, max(size)), size)
    return level[window.top :, window.left :]
