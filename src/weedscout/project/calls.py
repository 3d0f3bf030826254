"""What a model calls the plants of a picture: all that stays while single plants are corrected."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from weedscout.aerial.census import Census
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.notices import Notice
from weedscout.project.corrections import RowEdit
from weedscout.project.namer import Namer, can_be_named
from weedscout.project.prediction import Prediction
from weedscout.project.recount import Recount
from weedscout.project.row_edits import edited
from weedscout.rows.tables import Rows

# Below this many working cells, nobody can tell from a close-up what a plant is.
_SMALLEST_FOR_REVIEW = 150
_ROW_SAMPLE = 1000
_AT_ONCE = 100_000


class Calls:
    """A prediction at one sensitivity, in rows that the user may have edited.

    Whatever takes a pass over all the plants is worked out here, once.
    """

    def __init__(
        self, prediction: Prediction, sensitivity: float, row_edits: tuple[RowEdit, ...]
    ) -> None:
        self.prediction = prediction
        self.lines, self.plants = prediction.lines, prediction.plants.classed(sensitivity)
        for edit in row_edits:
            self.lines, self.plants = edited(self.lines, self.plants, edit)
        self.verdict = replace(prediction.verdict, lines=self.lines)
        self._species: tuple[Namer, Counter[str]] | None = None

    def census_of(self, plants: Plants) -> Census:
        """The figures of any plants in this picture."""
        seen = self.prediction
        return Census.of(plants, seen.size, seen.ground_px, seen.scale)

    def notices_on(self, plants: Plants, census: Census) -> tuple[Notice, ...]:
        """Doubts about the crop come first."""
        doubts = self.verdict.notices(plants, self.prediction.ground_px)
        return (*doubts, *self.prediction.notices, *census.notices)

    @cached_property
    def census(self) -> Census:
        return self.census_of(self.plants)

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return self.notices_on(self.plants, self.census)

    @cached_property
    def rows(self) -> Rows:
        return self.prediction.rows_of(self.plants, self.prediction.runs, self.lines)

    @cached_property
    def sown(self) -> Plants:
        """Some plants of the rows, which show how far from its line one may stand."""
        sample = self.plants[np.flatnonzero(self.plants.row > 0)[:_ROW_SAMPLE]]
        return sample[~self.lines.is_band(sample)]

    @cached_property
    def recount(self) -> Recount:
        """For an orthomosaic."""
        return Recount(self.prediction, self.plants, self.rows)

    def can_be_reviewed(self, plants: Plants) -> np.ndarray:
        """Which of some plants are more than specks."""
        cell_px = np.prod(np.divide(self.prediction.size, self.prediction.grid))
        return np.asarray(plants.area_px >= _SMALLEST_FOR_REVIEW * cell_px)

    @cached_property
    def by_doubt(self) -> Ints:
        """The ids of the plants that can be reviewed, the least certain first."""
        rows = np.flatnonzero(self.can_be_reviewed(self.plants))
        return rows[self.plants.confidence[rows].argsort(kind="stable")] + 1

    @cached_property
    def nameable(self) -> Ints:
        """The ids of the weeds that can have a species, shuffled in a way that their places fix."""
        plants = self.plants
        rows = np.flatnonzero(can_be_named(plants))
        lots = (plants.left[rows] * 2_654_435_761 + plants.top[rows] * 2_246_822_519) % 2**32
        return rows[lots.argsort(kind="stable")] + 1

    def species(self, namer: Namer) -> Counter[str]:
        """How many plants have each species."""
        known = self._species
        if known is None or known[0] is not namer:
            counts = Counter[str]()
            for start in range(0, len(self.plants), _AT_ONCE):
                part = self.plants[start : start + _AT_ONCE]
                counts += count_species(namer.named(part, part.id, self.prediction))
            self._species = known = (namer, counts)
        return known[1]


def count_species(plants: Plants) -> Counter[str]:
    """How many of the plants have each species."""
    names, counts = np.unique(plants.likely_species[plants.has_species], return_counts=True)
    return Counter(dict(zip(names.tolist(), counts.tolist(), strict=True)))
