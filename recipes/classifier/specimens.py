"""Plants as the network finds them, cut out, with the class that their photo's labels give."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, WEED, Mask, Rgb
from weedscout.classify.cutouts import Cutouts, cut_out, frame_widths
from weedscout.classify.evidence import Evidence
from weedscout.classify.settings import Calibration
from weedscout.core.grid import resize_codes
from weedscout.core.photo import Photo
from weedscout.core.runs import Runs
from weedscout.evaluation.truth import count_votes
from weedscout.models.pixel import PixelModel
from weedscout.storage.files import atomic

STORED_PX = 112
"""What the teacher reads."""
ANY_GRASS = 5
"""The code of sorghum, which is no broadleaf, and looks too much like maize to be called a weed."""


@dataclass(frozen=True, eq=False)
class Specimens:
    """Parallel arrays, with a row for each plant."""

    cutouts: Cutouts
    code: NDArray[np.uint8]
    """The class, or `NO_DATA` if the labels do not tell."""
    frame_px: NDArray[np.float64]
    """How many of the photo's pixels the cut-out spans."""
    area_px: NDArray[np.float64]
    """On the working grid."""
    network: NDArray[np.float64]
    """The network's logits of crop and of grass, before calibration and rows."""
    photo: NDArray[np.str_]
    source: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.code)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Specimens":
        return Specimens(*(getattr(self, each.name)[rows] for each in fields(self)))

    @classmethod
    def join(cls, parts: Iterable["Specimens"]) -> "Specimens":
        """Several as one."""
        listed = list(parts)
        return cls(*(np.concatenate([getattr(p, f.name) for p in listed]) for f in fields(cls)))

    @classmethod
    def drawn(cls, rgb: Rgb, runs: Runs, code: int, source: str) -> "Specimens":
        """The plants of a picture that the network has not seen."""
        size, area = (rgb.shape[1], rgb.shape[0]), runs.pixel_counts()
        return cls(
            cut_out(rgb, runs, size, STORED_PX),
            np.full(len(area), code, np.uint8),
            frame_widths(runs, size, size),
            area,
            np.zeros((len(area), 2)),
            np.full(len(area), ""),
            np.full(len(area), source),
        )

    @classmethod
    def load(cls, path: Path) -> "Specimens":
        """What `save` wrote."""
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        """Write them, whole or not at all."""
        with atomic(path) as draft, draft.open("wb") as file:
            np.savez(file, **vars(self))


def find_specimens(model: PixelModel, rgb: Rgb, mask: Mask, photo: str, source: str) -> Specimens:
    """The plants of one photo. Their outlines are the network's, as they will be in use."""
    evidence, runs = Evidence.of(model.observe(Photo.from_array(rgb)))
    grid, count = evidence.grid, len(evidence.plants)
    row, column, number = runs.pixels()
    votes = count_votes(number - 1, resize_codes(mask, grid)[row, column], count)
    return Specimens(
        cut_out(rgb, runs, grid, STORED_PX),
        _clear_class(votes),
        frame_widths(runs, grid, evidence.size),
        votes.sum(axis=1).astype(np.float64),
        Calibration().logits(evidence.plants, evidence.appearance, evidence.cells)[:, :2],
        np.full(count, photo),
        np.full(count, source),
    )


def _clear_class(votes: NDArray[np.intp]) -> NDArray[np.uint8]:
    """The class of nearly all of a plant's labelled pixels, if it has enough of those."""
    labelled = votes[:, CROP:].sum(axis=1)
    clear = votes > 0.8 * labelled[:, None]
    code = np.select(
        [clear[:, CROP], clear[:, GRASS], clear[:, BROADLEAF], votes[:, CROP] < 0.2 * labelled],
        [CROP, GRASS, BROADLEAF, WEED],
        NO_DATA,
    )
    return np.where(labelled > 0.3 * votes.sum(axis=1), code, NO_DATA).astype(np.uint8)
