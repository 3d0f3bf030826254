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
from weedscout.project.namer import Namer, may_be_weeds, shows_species
from weedscout.project.prediction import Prediction
from weedscout.project.recount import Recount
from weedscout.project.row_edits import edited
from weedscout.rows.tables import Rows

# Below this many working cells, nobody can tell from a close-up what a plant is.
_SMALLEST_FOR_REVIEW = 150
_ROW_SAMPLE = 1000
_AT_ONCE = 100_000


class Calls:
    """A prediction at one sensitivity, with the species named and the rows edited by the user.

    Whatever takes a pass over all the plants is worked out here, once.
    """

    def __init__(
        self,
        prediction: Prediction,
        sensitivity: float,
        namer: Namer,
        row_edits: tuple[RowEdit, ...],
    ) -> None:
        self.prediction, self._namer = prediction, namer
        self._unnamed = plants = prediction.plants.classed(sensitivity)
        self._votes = namer.votes(plants, plants.id, prediction)
        self.lines, self.plants = prediction.lines, namer.classed(plants, self._votes, sensitivity)
        for edit in row_edits:
            self.lines, self.plants = edited(self.lines, self.plants, edit)
        self.verdict = replace(prediction.verdict, lines=self.lines)

    def named(self, rows: Ints | slice) -> Plants:
        """Some of its plants, with the species of their look-alikes."""
        return self._namer.named(self.plants[rows], self._votes.of(rows))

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
        """The ids of the plants that are offered for naming. No name changes which they are."""
        return self._shuffled(self._may_be_weeds)

    @cached_property
    def sure_crop(self) -> Ints:
        """Those of all the others that are large enough to show a species."""
        return self._shuffled(~self._may_be_weeds)

    @property
    def _may_be_weeds(self) -> np.ndarray:
        return may_be_weeds(self._unnamed, by_rows=len(self.prediction.lines) > 0)

    def _shuffled(self, which: np.ndarray) -> Ints:
        """In a way that their places fix."""
        plants = self._unnamed
        rows = np.flatnonzero(which & shows_species(plants))
        lots = (plants.left[rows] * 2_654_435_761 + plants.top[rows] * 2_246_822_519) % 2**32
        return rows[lots.argsort(kind="stable")] + 1

    @cached_property
    def species(self) -> Counter[str]:
        """How many plants have each species."""
        parts = (np.s_[at : at + _AT_ONCE] for at in range(0, len(self.plants), _AT_ONCE))
        return sum((count_species(self.named(each)) for each in parts), Counter[str]())


def count_species(plants: Plants) -> Counter[str]:
    """How many of the plants have each species."""
    names, counts = np.unique(plants.likely_species[plants.has_species], return_counts=True)
    return Counter(dict(zip(names.tolist(), counts.tolist(), strict=True)))
