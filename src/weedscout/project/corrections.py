"""Corrections as shapes in the pixels of a photo or orthomosaic, and how they are stored.

No shape refers to a plant id, so each means the same under every model and sensitivity.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.core.runs import NO_RUNS, Runs
from weedscout.core.tiling import Window
from weedscout.project.grids import Point, Size

_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class PlantMark:
    """The pixels that a plant had when it was given a class."""

    code: int
    pixels: Runs


@dataclass(frozen=True, eq=False)
class SpeciesMark:
    """The pixels that a plant had when it was named. Without a name, it is to have none."""

    name: str
    code: int
    """The class of that species."""
    pixels: Runs


@dataclass(frozen=True, eq=False)
class Join:
    """The pixels of pieces that are one plant."""

    pixels: Runs


@dataclass(frozen=True)
class Stroke:
    """A round brush drawn along a line."""

    code: int
    points: Sequence[Point]
    radius: float

    def cells(self, size: Size, grid: Size) -> Runs:
        """What it covers of a grid over a picture of this size."""
        scale = np.divide(grid, size)
        line = np.array([self.points[0], *self.points]) * scale - 0.5
        thickness = max(1, round(2 * self.radius * scale.mean()))
        return _drawn(line, thickness, grid, cv2.LINE_8, _SUBPIXEL_BITS)


@dataclass(frozen=True)
class Cut:
    """A line that separates plants."""

    points: Sequence[Point]

    def cells(self, size: Size, grid: Size) -> Runs:
        """What it covers of a grid over a picture of this size."""
        # Only a 4-connected line stops an 8-connected plant from leaking across.
        return _drawn(np.floor(np.multiply(self.points, grid) / size), 1, grid, cv2.LINE_4, 0)


@dataclass(frozen=True)
class Complete:
    """The statement that a window, or else the picture, has only the plants marked or brushed."""

    window: Window | None = None


@dataclass(frozen=True, eq=False)
class RowAdded:
    """The course of a crop row."""

    points: Sequence[Point]


@dataclass(frozen=True, eq=False)
class RowRemoved:
    """A point on a line that is no crop row."""

    point: Point


RowEdit = RowAdded | RowRemoved
Correction = PlantMark | SpeciesMark | Join | Stroke | Cut | Complete | RowEdit

_KINDS: dict[str, type[Correction]] = {
    "mark": PlantMark,
    "species": SpeciesMark,
    "join": Join,
    "stroke": Stroke,
    "cut": Cut,
    "complete": Complete,
    "row": RowAdded,
    "no row": RowRemoved,
}
_KIND_NAMES = {shape: kind for kind, shape in _KINDS.items()}


def encode(correction: Correction) -> tuple[str, str, bytes | None]:
    """The kind, the JSON, and the rows, starts and ends of any pixels' runs as packed int32."""
    fields, runs = dict(vars(correction)), None
    if (pixels := fields.pop("pixels", None)) is not None:
        runs = zlib.compress(np.array([pixels.row, pixels.column, pixels.end], "<i4").tobytes())
    return _KIND_NAMES[type(correction)], json.dumps(fields), runs


def decode(kind: str, geometry: str, runs: bytes | None) -> Correction:
    """The reverse of `encode`."""
    fields = json.loads(geometry)
    if runs is not None:
        spans = np.frombuffer(zlib.decompress(runs), "<i4").reshape(3, -1)
        fields["pixels"] = Runs.of_spans(*spans)
    if fields.get("window"):
        fields["window"] = Window(*fields["window"])
    return _KINDS[kind](**fields)


def _drawn(line: NDArray[np.float64], thickness: int, grid: Size, kind: int, bits: int) -> Runs:
    corner = np.clip(line.min(axis=0) - thickness, 0, grid).astype(int)
    end = np.clip(line.max(axis=0) + thickness + 2, 0, grid).astype(int)
    canvas = np.zeros((end - corner)[::-1], np.uint8)
    if canvas.size == 0:
        return NO_RUNS
    fixed = np.round((line - corner) * 2**bits).astype(np.int32)
    cv2.polylines(canvas, [fixed], False, 1, thickness, kind, bits)
    return Runs.of(canvas).moved(*corner.tolist())
