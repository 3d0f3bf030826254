"""An orthomosaic that a stitching program cut into files, read as one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import Affine

from weedscout.aerial.dates import flight_date
from weedscout.aerial.lattice import ground_axes
from weedscout.aerial.mosaic import BLANK_LEVELS, Mosaic
from weedscout.core.grouping import grouped, name_likeness
from weedscout.core.tiling import Window
from weedscout.errors import PhotoError

MOST_DRIFT_PX = 0.5
"""Across a file, between its grid and that of another."""
SAMPLE_PX, SAMPLES = 256, 3
FEWEST_SHARED_PX = 400
MOST_LEVELS_APART = 0.6
"""In spreads of their detail. Compression leaves a third of that, and another flight 1.4."""


@dataclass(frozen=True)
class JoinedMosaic(Mosaic):
    """Its own pixels are those of the least box around its parts."""

    parts: tuple[Mosaic, ...]
    boxes: tuple[Window, ...]
    """Where each part lies. In an overlap, the first that has data is read."""

    @classmethod
    def of(cls, parts: Sequence[Mosaic]) -> "JoinedMosaic":
        """From files that `files_of_one` found."""
        first = parts[0]
        boxes = np.array([_box_on(first, each) for each in parts])
        corner = boxes[:, :2].min(axis=0)
        boxes[:, :2] -= corner
        width, height = (boxes[:, :2] + boxes[:, 2:]).max(axis=0).tolist()
        terms = first.georeference.transform((1, 1)) @ Affine.translation(*corner.tolist())
        place = replace(first.georeference, terms=tuple(terms)[:6])
        pixel_mm = place.pixel_mm((width, height), first.path)
        axes = ground_axes(place.terms, (width, height), pixel_mm, first.mm_per_px)
        # A dark part alone would seem to fill fewer bits.
        bits = max(each.bands.bits for each in parts)
        parts = [replace(each, bands=replace(each.bands, bits=bits)) for each in parts]
        whole = replace(first, axes=axes, georeference=place)
        windows = tuple(Window(*box) for box in boxes.tolist())
        return cls(**vars(whole), parts=tuple(parts), boxes=windows)

    def frame(self, index: int) -> Window:
        """Where a part lies on the working grid. Parts that abut have frames that abut."""
        box = self.boxes[index]
        start, end = (
            np.rint(np.divide(at, self.source_px)) for at in (box[:2], (box.right, box.bottom))
        )
        end = np.maximum(end, 1)
        start = np.minimum(start, end - 1)
        return Window(*np.append(start, end - start).astype(int).tolist())

    def date_of(self, index: int, name: str) -> str | None:
        """The day on which a part of this name was flown."""
        return flight_date(name, self.parts[index].tags())

    @property
    def files(self) -> tuple[Path, ...]:
        """Those of all its parts."""
        return tuple(file for each in self.parts for file in each.files)

    def tiled(self, scratch: Path) -> "JoinedMosaic":
        """With tiled copies of the parts that need them."""
        parts = (each.tiled(scratch / str(number)) for number, each in enumerate(self.parts))
        return replace(self, parts=tuple(parts))

    def pixels(self, window: Window) -> list[NDArray[np.uint8]]:
        """What no part covers is no data. A painted border gives way to another part's ground."""
        rgb = np.zeros((window.height, window.width, 3), np.uint8)
        valid = np.zeros(rgb.shape[:2], np.uint8)
        for part, box in zip(self.parts, self.boxes, strict=True):
            if (shared := _shared(window, box)) is None:
                continue
            slot = shared.seen_from(window).slices()
            if (is_open := ~_shows_ground(rgb[slot], valid[slot])).any():
                colours, has_data = part.pixels(shared.seen_from(box))
                taken = (is_open & (has_data > 0)).view(np.uint8)
                rgb[slot] = cv2.copyTo(colours, taken, np.ascontiguousarray(rgb[slot]))
                valid[slot] |= has_data
        return [rgb, valid]


def files_of_one(mosaics: Sequence[Mosaic], names: Sequence[str]) -> list[list[int]]:
    """The indices of the files of each orthomosaic.

    Those that were cut from one meet on one grid, and differ neither in date nor in their overlap.
    A file that only repeats another, or a piece of it, stays alone and keeps its own figures.
    """
    dates = [flight_date(name, each.tags()) for name, each in zip(names, mosaics, strict=True)]
    joins, rivals, repeats = [], [set[int]() for _ in mosaics], set()
    for one, other, box in _meeting(mosaics):
        if len({dates[one], dates[other]} - {None}) > 1:
            continue
        own = Window(0, 0, *mosaics[one].source_size)
        shared = _shared(own, box)
        is_same = shared and _are_alike(mosaics[one], mosaics[other], shared, box)
        if is_same is False or shared in (own, box):
            rivals[one].add(other)
            rivals[other].add(one)
            if is_same is not False and own != box:
                repeats.add(one if shared == own else other)
        elif is_same or dates[one] == dates[other]:
            joins.append((-name_likeness(names[one], names[other]), one, other))

    def clash(some: set[int], others: set[int]) -> bool:
        days = {dates[index] for index in some | others} - {None}
        return len(days) > 1 or any(rivals[index] & others for index in some)

    pairs = ((one, other) for _, one, other in sorted(joins) if not repeats & {one, other})
    return grouped(len(mosaics), pairs, clash)


def _meeting(mosaics: Sequence[Mosaic]) -> Iterator[tuple[int, int, Window]]:
    """Each two files that abut or overlap, with the box of the second on the first's grid."""

    def outline(mosaic: Mosaic) -> shapely.Geometry:
        width, height = mosaic.source_size
        a, b, c, d, e, f = mosaic.georeference.terms
        box = shapely.box(-1, -1, width + 1, height + 1)
        return shapely.transform(box, lambda xy: xy @ [[a, d], [b, e]] + (c, f))

    outlines = np.array(list(map(outline, mosaics)), object)
    for one, other in shapely.STRtree(outlines).query(outlines, "intersects").T.tolist():
        if one < other and _share_a_grid(mosaics[one], mosaics[other]):
            yield one, other, _box_on(mosaics[one], mosaics[other])


def _share_a_grid(one: Mosaic, other: Mosaic) -> bool:
    if not (one.georeference.is_placed and one.georeference.crs == other.georeference.crs):
        return False
    to_one = _between(one, other)
    drift = np.subtract([[to_one.a, to_one.b], [to_one.d, to_one.e]], np.eye(2)) @ other.source_size
    return (one.bands.bits > 8) == (other.bands.bits > 8) and math.hypot(*drift) < MOST_DRIFT_PX


def _between(one: Mosaic, other: Mosaic) -> Affine:
    return ~one.georeference.transform((1, 1)) @ other.georeference.transform((1, 1))


def _box_on(one: Mosaic, other: Mosaic) -> Window:
    left, top = _between(one, other) @ (0, 0)
    return Window(round(left), round(top), *other.source_size)


def _are_alike(one: Mosaic, other: Mosaic, shared: Window, box: Window) -> bool | None:
    """Whether an overlap has the same pixels in both, or None if it has too few to tell."""
    sides = [min(SAMPLE_PX, side) for side in shared[2:]]
    lefts, tops = (
        np.unique(np.linspace(start, start + length - side, SAMPLES).astype(int)).tolist()
        for start, length, side in zip(shared[:2], shared[2:], sides, strict=True)
    )
    details = [np.zeros((2, 0))]
    # A file that cannot be read is named when its turn comes.
    with suppress(PhotoError):
        for window in (Window(left, top, *sides) for left in lefts for top in tops):
            reads = one.pixels(window), other.pixels(window.seen_from(box))
            shown = np.logical_and(*(_shows_ground(*each) for each in reads))
            shown = cv2.erode(shown.view(np.uint8), np.ones((11, 11), np.uint8)) > 0
            greens = (rgb[..., 1].astype(np.float32) for rgb, _ in reads)
            bands = [cv2.blur(each, (3, 3)) - cv2.blur(each, (11, 11)) for each in greens]
            details.append(np.stack(bands)[:, shown])
    ours, theirs = np.hstack(details)
    if len(ours) < FEWEST_SHARED_PX:
        return None
    return bool(np.std(ours - theirs) <= MOST_LEVELS_APART * max(ours.std(), theirs.std()))


def _shows_ground(rgb: NDArray[np.uint8], valid: NDArray[np.uint8]) -> NDArray[np.bool_]:
    if not valid.any():
        return np.zeros(valid.shape, bool)
    black, white = (
        cv2.inRange(rgb, np.full(3, low, np.uint8), np.full(3, low + BLANK_LEVELS, np.uint8))
        for low in (0, 255 - BLANK_LEVELS)
    )
    return np.asarray((valid > 0) & (black == 0) & (white == 0))


def _shared(one: Window, other: Window) -> Window | None:
    return one.shared_with(other) if one.meets(*other) else None
