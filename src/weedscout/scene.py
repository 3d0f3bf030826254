"""What a model saw in a photo (`Observation`), and the plants decided from it (`Scene`)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import CROP, GRASS, NAMES, NO_DATA, PLANT_CODES, Mask, Rgb
from weedscout.errors import ModelError
from weedscout.grid import cell_edges, resize_codes
from weedscout.photo import Photo
from weedscout.plants import Plants
from weedscout.runs import Runs, areas_of

__all__ = ["DEFAULT_SENSITIVITY", "Observation", "Plants", "Scene"]

DEFAULT_SENSITIVITY = 0.5


@dataclass(frozen=True, eq=False)
class Scene:
    """The plants of one photo. A plant is an 8-connected area of one class.

    `labels` holds each plant's id, and 0 elsewhere, on the model's working grid. That grid covers
    the whole photo and is never finer than it; `mask` and `plants` are in the photo's own pixels.
    """

    photo: Photo
    labels: NDArray[np.int32]
    plants: Plants

    @classmethod
    def from_mask(cls, photo: Photo, mask: Mask) -> "Scene":
        """The scene that a mask of class codes describes, with full confidence."""
        pieces = np.where(mask == NO_DATA, 0, mask).astype(np.int32)
        return Observation(photo, pieces, np.eye(len(PLANT_CODES), dtype=np.float32)).scene()

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of the upright photo."""
        return self.photo.size

    @cached_property
    def grid_mask(self) -> Mask:
        """Class codes on the working grid: cheaper than `mask` for a large photo."""
        codes = np.concatenate([np.zeros(1, np.uint8), self.plants.code]).take(self.labels)
        if self.photo.valid is not None:
            codes[~resize_codes(self.photo.valid, codes.shape[::-1]) & (codes == 0)] = NO_DATA
        return codes

    @cached_property
    def mask(self) -> Mask:
        """Class codes at the size of the upright photo."""
        return resize_codes(self.grid_mask, self.size)

    def counts(self) -> dict[str, int]:
        """The number of plants per class."""
        return {NAMES[code]: int((self.plants.code == code).sum()) for code in PLANT_CODES}

    def cover(self) -> dict[str, float]:
        """The share of the visible ground under each class, from 0 to 1."""
        valid = 1.0 if self.photo.valid is None else float(self.photo.valid.mean())
        ground = max(1.0, valid * self.size[0] * self.size[1])
        area, codes = self.plants.area_px, self.plants.code
        return {NAMES[code]: float(area[codes == code].sum() / ground) for code in PLANT_CODES}

    def overlay(self) -> Rgb:
        """The photo, at most 2048 px long, with its plants coloured and a legend."""
        from weedscout.images.overlay import draw_overlay

        return draw_overlay(self.photo.rgb, self.grid_mask)


@dataclass(frozen=True, eq=False)
class Observation:
    """Pieces of vegetation with class probabilities, before any is called crop or weed.

    `pieces` numbers them from 1 on the working grid. Row n - 1 of `probabilities` belongs to
    piece n, and has a column each for crop, grass, broadleaf and untyped weed.
    """

    photo: Photo
    pieces: NDArray[np.int32]
    probabilities: NDArray[np.float32]

    def scene(self, sensitivity: float = DEFAULT_SENSITIVITY) -> Scene:
        """Class the pieces, and join those of one class that touch."""
        runs = Runs.of(self.pieces)
        run_codes = decide(self.probabilities, sensitivity)[runs.label - 1]
        plant = areas_of(run_codes, runs.touching())
        codes = np.zeros(plant.max(initial=-1) + 1, np.uint8)
        codes[plant] = run_codes
        labels = runs.paint((plant + 1).astype(np.int32), self.pieces.shape)
        return Scene(self.photo, labels, self._measure(runs, plant, codes))

    def _measure(self, runs: Runs, plant: NDArray[np.intp], codes: NDArray[np.uint8]) -> Plants:
        """Measure plants in the photo's pixels, exactly as `Scene.mask` shows them."""
        count, piece = len(codes), runs.label - 1
        height, width = self.pieces.shape
        across, down = cell_edges(width, self.photo.size[0]), cell_edges(height, self.photo.size[1])
        run_start = np.stack([across[runs.column], down[runs.row]])
        run_end = np.stack([across[runs.end], down[runs.row + 1]])
        run_area = (run_end - run_start).prod(axis=0)
        area = np.bincount(plant, run_area, count)

        def mean(values: NDArray[np.floating]) -> NDArray[np.float64]:
            return np.bincount(plant, values * run_area, count) / area

        start = np.full((2, count), np.iinfo(np.int64).max)
        end = np.zeros((2, count), np.int64)
        for axis in range(2):
            np.minimum.at(start[axis], plant, run_start[axis])
            np.maximum.at(end[axis], plant, run_end[axis])
        probabilities = np.stack([mean(each[piece]) for each in self.probabilities.T], axis=1)
        crop = probabilities[:, 0]
        return Plants(
            id=np.arange(1, count + 1, dtype=np.int32),
            code=codes,
            confidence=np.where(codes == CROP, crop, 1 - crop).astype(np.float32),
            probabilities=probabilities.astype(np.float32),
            x=mean((run_start[0] + run_end[0]) / 2),
            y=mean((run_start[1] + run_end[1]) / 2),
            left=start[0],
            top=start[1],
            width=end[0] - start[0],
            height=end[1] - start[1],
            area_px=area.astype(np.int64),
        )


def decide(probabilities: NDArray[np.float32], sensitivity: float) -> NDArray[np.uint8]:
    """Class codes for rows of probabilities: a weed where that of crop is under the sensitivity."""
    if not 0 < sensitivity < 1:
        raise ModelError(f"the sensitivity must lie between 0 and 1, not {sensitivity}")
    weed_type = GRASS + probabilities[:, 1:].argmax(axis=1)
    return np.where(probabilities[:, 0] < sensitivity, weed_type, CROP).astype(np.uint8)
