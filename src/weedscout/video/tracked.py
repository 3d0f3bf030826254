"""One frame's result: plants with lasting ids and settled classes."""

import json
import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import CROP, NO_DATA, Mask, Rgb
from weedscout.grid import resize_codes
from weedscout.images.overlay import draw_overlay
from weedscout.plants import Plants
from weedscout.scene import Scene, decide


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """`plants` has each plant's lasting id and settled class; `scene` is this frame on its own."""

    index: int
    time_s: float
    plants: Plants
    scene: Scene
    owners: NDArray[np.intp]
    """For each of `scene.plants`, its row in `plants`."""
    arrived: float | None = None

    @cached_property
    def grid_mask(self) -> Mask:
        """The settled class codes on the model's working grid."""
        settled = np.concatenate([np.zeros(1, np.uint8), self.plants.code[self.owners]])
        codes = settled.take(self.scene.labels)
        if self.scene.photo.valid is not None:
            codes[self.scene.grid_mask == NO_DATA] = NO_DATA
        return codes

    @property
    def mask(self) -> Mask:
        """The settled class codes at the size of the frame."""
        return resize_codes(self.grid_mask, self.scene.size)

    def overlay(self) -> Rgb:
        """The frame, at most 2048 px long, with its plants coloured and a legend."""
        return draw_overlay(self.scene.photo.rgb, self.grid_mask)

    def json_line(self) -> str:
        """The frame as one line of JSON, without the line break."""
        width, height = self.scene.size
        line = {"frame": self.index, "time": round(self.time_s, 3)}
        if self.arrived is not None:
            line["age"] = round(time.monotonic() - self.arrived, 3)
        plants = list(self.plants.rows())
        return json.dumps(
            line | {"width": width, "height": height, "plants": plants}, separators=(",", ":")
        )


def settle(
    evidence: NDArray[np.float64], sensitivity: float
) -> tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.float32]]:
    """The codes, confidences and probabilities for rows of evidence."""
    probabilities = (evidence / evidence.sum(axis=1, keepdims=True)).astype(np.float32)
    codes, crop = decide(probabilities, sensitivity), probabilities[:, 0]
    return codes, np.where(codes == CROP, crop, 1 - crop), probabilities


def join_parts(
    parts: Plants,
    owners: NDArray[np.intp],
    ids: list[int],
    evidence: NDArray[np.float64],
    sensitivity: float,
) -> Plants:
    """One row per id, measured over the parts that it owns and classed by its evidence."""
    area = np.bincount(owners, parts.area_px, len(ids))
    start = np.full((len(ids), 2), np.iinfo(np.int64).max)
    end = np.zeros((len(ids), 2), np.int64)
    corners = np.stack([parts.left, parts.top], 1)
    np.minimum.at(start, owners, corners)
    np.maximum.at(end, owners, corners + np.stack([parts.width, parts.height], 1))
    codes, confidence, probabilities = settle(evidence, sensitivity)
    return Plants(
        id=np.array(ids, np.int32),
        code=codes,
        confidence=confidence,
        probabilities=probabilities,
        x=np.bincount(owners, parts.x * parts.area_px, len(ids)) / area,
        y=np.bincount(owners, parts.y * parts.area_px, len(ids)) / area,
        left=start[:, 0],
        top=start[:, 1],
        width=end[:, 0] - start[:, 0],
        height=end[:, 1] - start[:, 1],
        area_px=area.astype(np.int64),
    )
