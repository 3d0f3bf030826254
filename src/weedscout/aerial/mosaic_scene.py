"""The classed plants of an orthomosaic, whose pixels are read by window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import shapely

from weedscout.aerial.dates import flight_date
from weedscout.aerial.locate import PATCH_BLOCK_MM, place_plants
from weedscout.aerial.observed_mosaic import ObservedMosaic
from weedscout.classes import NO_DATA, Mask
from weedscout.classify.decision import Decision
from weedscout.classify.notices import Verdict
from weedscout.classify.scene import Scene
from weedscout.core.photo import Photo
from weedscout.core.plants import PATCH_RADIUS_M, Plants
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window
from weedscout.geo.surveyed_image import SurveyedImage
from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice
from weedscout.rows.count import count_stand
from weedscout.rows.lines import RowLines
from weedscout.rows.sequence import Usual
from weedscout.rows.tables import Rows


@dataclass(frozen=True, eq=False)
class MosaicScene:
    """Windows and runs are on the mosaic's working grid; plants are in the pixels of its file."""

    observed: ObservedMosaic
    plants: Plants
    lines: RowLines
    verdict: Verdict
    runs: Callable[[Window], Runs]
    """The pixels of the plants in a window, labelled by their ids."""

    @classmethod
    def decided(cls, observed: ObservedMosaic, decision: Decision) -> Self:
        """From what `classify` made of its evidence."""

        def runs(window: Window) -> Runs:
            seen = observed.runs(window)
            return seen.relabel(decision.ids[seen.label])

        return cls(observed, decision.plants, decision.lines, decision.verdict, runs)

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of the file."""
        return self.observed.mosaic.source_size

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What the user must know about the call of crop and weed."""
        return self.verdict.notices(self.plants, self.observed.evidence.ground_px)

    def classed(self, sensitivity: float) -> Self:
        """The same plants, called crop or weed at another sensitivity."""
        return replace(self, plants=self.plants.classed(sensitivity))

    @cached_property
    def rows(self) -> Rows:
        """The crop rows and their gaps, measured on the ground."""
        return self.stand()

    def stand(self, usual: Usual | None = None) -> Rows:
        """The same, by the `usual` figures of a whole field if these are only some of its rows."""
        place, outline = self.observed.mosaic.georeference, self.observed.outline
        to_metres = place.to_metres(self.size)
        shapely.prepare(outline)
        return count_stand(
            self.lines, self.plants, to_metres, partial(shapely.contains_xy, outline), usual
        )

    def strokes(self) -> tuple[list[Floats], list[Floats]]:
        """Its rows and gaps, as an overlay takes them."""
        return self.rows.strokes(self.size)

    def mask(self, window: Window) -> Mask:
        """The class codes in a window."""
        shape = (window.height, window.width)
        runs, gaps = (
            each.crop(*window) for each in (self.runs(window), self.observed.gaps(window))
        )
        codes = runs.paint(self.plants.code[runs.label - 1], shape)
        if len(gaps.label):
            codes |= gaps.paint(np.full(len(gaps.label), NO_DATA, np.uint8), shape)
        return codes

    def whole(self) -> Scene:
        """As the scene of a photo, which holds all its runs, and its overview for pixels."""
        seen, everything = self.observed, Window(0, 0, *self.observed.mosaic.size)
        gaps, valid = seen.gaps(everything), None
        if len(gaps.label):
            valid = ~gaps.paint(gaps.label > 0, (everything.height, everything.width))
        photo = Photo(seen.overview, self.size, valid)
        return Scene(
            photo, self.runs(everything), seen.mosaic.size, self.plants, self.lines, self.verdict
        )

    def date(self, name: str) -> str | None:
        """The day of its flight, by its tags or by this name for it."""
        return flight_date(name, self.observed.mosaic.tags())

    def place(self, name: str) -> SurveyedImage | None:
        """The plants on the ground, unless its coordinates are local."""
        if not self.observed.mosaic.georeference.is_placed:
            return None
        mosaic, pixel = self.observed.mosaic, self.observed.mosaic.source_px
        plants = self.plants
        side = max(1, round(PATCH_BLOCK_MM / mosaic.mm_per_px))
        diagonal = np.hypot(plants.width / pixel[0], plants.height / pixel[1]) * mosaic.mm_per_px
        large = np.flatnonzero(plants.is_weed & (diagonal > 900 * PATCH_RADIUS_M))
        large = large[np.argsort(plants.id[large])]
        ids, blocks = plants.id[large], [np.zeros((0, 3), np.int64)]
        own = plants[large]
        boxes = (
            np.array([own.left - 1, own.top - 1, own.width + 2, own.height + 2])
            / np.tile(pixel, 2)[:, None]
        )
        for window in self.observed.windows:
            if window.meets(*boxes).any():
                part = self.runs(window)
                blocks.append(part.relabel(part.label * np.isin(part.label, ids)).blocks(side))
        covered = np.unique(np.concatenate(blocks), axis=0)
        covered[:, 0] = large[np.searchsorted(ids, covered[:, 0])]
        placed = place_plants(
            name,
            plants,
            covered,
            (side * pixel[0], side * pixel[1]),
            self.observed.outline,
            mosaic.georeference.locator(),
            mosaic.georeference.centre(mosaic.source_size),
        )
        return replace(
            placed,
            flight=self.date(name) or name,
            is_mosaic=True,
            smallest_weed_cm=self.observed.smallest_weed[0],
            notices=self.notices,
        )
