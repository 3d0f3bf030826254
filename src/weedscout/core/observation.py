"""What a model saw in a photo, a tile or a frame, before any plant is called crop or weed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from weedscout.core.array_table import ArrayTable
from weedscout.core.greenness import green_shares
from weedscout.core.photo import Photo
from weedscout.core.plants import Plants
from weedscout.core.runs import Runs


@dataclass(frozen=True, eq=False)
class Appearance(ArrayTable):
    """What is known of each plant beside its outline and the network's probabilities."""

    embedding: NDArray[np.float16]
    """Of its cut-out, with a length of 1. A model without an encoder gives no columns."""
    encoder_logits: NDArray[np.float16]
    """Maize against weed, and grass against broadleaf."""
    lesson_logits: NDArray[np.float16]
    """What the lessons in a model file of format 1 or 2 add to the three logits of a head."""
    is_faint: NDArray[np.bool_]
    """Too small and too unsure to be reported as a weed."""
    species: NDArray[np.uint8]
    """Its number among those that the model was taught, counting from 1, or 0 for none."""
    species_confidence: NDArray[np.float16]

    @classmethod
    def blank(cls, count: int) -> Self:
        """For so many plants, of which nothing more is known."""
        embedding, encoded, taught = (np.zeros((count, n), np.float16) for n in (0, 2, 3))
        species, confidence = np.zeros(count, np.uint8), np.zeros(count, np.float16)
        return cls(embedding, encoded, taught, np.zeros(count, bool), species, confidence)


@dataclass(frozen=True, eq=False)
class Observation:
    """`runs` number the plants from 1 on the working `grid`; row n - 1 of each array is plant n's.

    A plant may be in several parts, such as a loose leaf and its stem, and it may touch others.
    """

    photo: Photo
    runs: Runs
    grid: tuple[int, int]
    probabilities: NDArray[np.float32]
    """By the network alone: a column each for crop, grass, broadleaf and untyped weed."""
    stems: NDArray[np.floating] | None = None
    """Rows of (x, y) on the working grid, whose first cell's centre is (0.5, 0.5); or NaN."""
    appearance: Appearance | None = None

    @classmethod
    def of_labels(
        cls,
        photo: Photo,
        labels: NDArray[np.integer],
        probabilities: NDArray[np.float32],
        stems: NDArray[np.floating] | None = None,
    ) -> Self:
        """From an image of the working grid that has each plant's number, and 0 elsewhere."""
        return cls(photo, Runs.of(labels), labels.shape[::-1], probabilities, stems)

    @property
    def labels(self) -> NDArray[np.int32]:
        """Such an image."""
        return self.runs.paint(self.runs.label, self.grid[::-1])

    @property
    def appearance_or_blank(self) -> Appearance:
        """With an entry for each plant, whatever the model."""
        return self.appearance or Appearance.blank(len(self.probabilities))

    def measured(self) -> tuple[Plants, Appearance, Runs]:
        """The plants that have pixels, numbered anew from 1, with their appearance and runs."""
        runs = self.runs
        plants = Plants.of_runs(runs, self.grid, self.photo.size, self.probabilities, self.stems)
        runs = replace(runs, label=np.searchsorted(plants.id, runs.label).astype(np.int32) + 1)
        plants = replace(plants, green_share=green_shares(self.photo, runs, self.grid, len(plants)))
        return plants.numbered(), self.appearance_or_blank[plants.id - 1], runs
