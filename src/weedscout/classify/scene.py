"""The classed plants of one photo, with their pixels, rows and overlay."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import CROP, NO_DATA, PLANT_CODES, Mask, Rgb
from weedscout.classify.decision import Decision, classify
from weedscout.classify.evidence import Evidence
from weedscout.classify.notices import Verdict
from weedscout.classify.settings import Classifier
from weedscout.core.crops import Crop
from weedscout.core.grid import resize_codes, resize_rgb, scaled_size
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo
from weedscout.core.plants import Plants
from weedscout.core.runs import Runs
from weedscout.core.sentences import joined
from weedscout.images.overlay import LONGEST_SIDE, draw_overlay
from weedscout.interop import notebook
from weedscout.interop.detections import detections
from weedscout.interop.frames import data_frame
from weedscout.notices import PYTHON, Notice
from weedscout.rows.count import ToMetres, count_stand
from weedscout.rows.lines import NO_LINES, RowLines, Size
from weedscout.rows.scale import spacing_px
from weedscout.rows.tables import Rows

if TYPE_CHECKING:
    from pandas import DataFrame
    from supervision import Detections


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """The plants of one photo. Their ids count from 1, in the order of the table.

    `runs` are their pixels, labelled by id, on the model's working `grid`. That grid covers the
    whole photo and is never finer than it; `mask` and `plants` are in the photo's own pixels.
    """

    photo: Photo
    runs: Runs
    grid: Size
    plants: Plants
    lines: RowLines = NO_LINES
    verdict: Verdict = field(default_factory=Verdict)
    evidence: Evidence | None = None
    """What `plants` were classed by, with an entry for each, unless they came some other way."""

    @classmethod
    def of(cls, seen: Observation, classifier: Classifier, crop: Crop = "maize") -> "Scene":
        """Find the rows of a photo that stands alone, and class its plants."""
        evidence, runs = Evidence.of(seen)
        if crop != "none":
            evidence = evidence.with_rows(lambda: [runs], classifier.calibration)
        return cls.decided(seen.photo, runs, evidence, classify(evidence, classifier, crop))

    @classmethod
    def decided(cls, photo: Photo, runs: Runs, evidence: Evidence, decision: Decision) -> "Scene":
        """From the runs of the plants in some evidence, and what `classify` made of that."""
        plants, ids, lines, verdict = decision
        runs = runs.relabel(ids[runs.label])
        return cls(photo, runs, evidence.grid, plants, lines, verdict, evidence.only(ids[1:] > 0))

    @classmethod
    def unclassified(cls, seen: Observation) -> "Scene":
        """The plants as the network alone calls them."""
        plants, _, runs = seen.measured()
        return cls(seen.photo, runs, seen.grid, plants)

    @classmethod
    def from_mask(cls, photo: Photo, mask: Mask) -> "Scene":
        """The scene in which each 8-connected area of one class is a plant, with certainty."""
        runs = Runs.of(np.where(mask == NO_DATA, 0, mask))
        plant = runs.areas()
        probabilities = np.zeros((plant.max(initial=0), len(PLANT_CODES)), np.float32)
        probabilities[plant - 1, runs.label - CROP] = 1
        grid = mask.shape[::-1]
        return cls.unclassified(Observation(photo, runs.relabel(plant), grid, probabilities))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What the user must know about the call of crop and weed."""
        return self.verdict.notices(self.plants, self.photo.ground_px)

    @property
    def note(self) -> str | None:
        """The same as a sentence."""
        return PYTHON.of_all(self.notices)

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of the upright photo."""
        return self.photo.size

    def classed(self, sensitivity: float) -> "Scene":
        """The same plants, called crop or weed at another sensitivity."""
        return replace(self, plants=self.plants.classed(sensitivity))

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        """Each plant's id on the working grid, and 0 elsewhere."""
        return self.runs.paint(self.runs.label, self.grid[::-1])

    @cached_property
    def grid_mask(self) -> Mask:
        """Class codes on the working grid: cheaper than `mask` for a large photo."""
        codes = self.runs.paint(self.plants.code[self.runs.label - 1], self.grid[::-1])
        if self.photo.valid is not None:
            codes[~resize_codes(self.photo.valid, self.grid) & (codes == 0)] = NO_DATA
        return codes

    @cached_property
    def mask(self) -> Mask:
        """Class codes at the size of the upright photo."""
        return resize_codes(self.grid_mask, self.size)

    @property
    def counted(self) -> Plants:
        """The plants that tables list: where there is a scale, those rooted on the ground shown."""
        return self.plants[self.plants.counted]

    def counts(self) -> dict[str, int]:
        """The number of plants per class."""
        return self.counted.counts()

    def cover(self) -> dict[str, float]:
        """The share of the visible ground under each class, from 0 to 1."""
        return self.plants.cover(self.photo.ground_px)

    @cached_property
    def rows(self) -> Rows:
        """The crop rows and their gaps, measured in pixels."""
        return self.stand()

    def stand(self, row_spacing: float | None = None, to_metres: ToMetres | None = None) -> Rows:
        """The rows measured in metres too, given their spacing or a way from pixels to metres.

        The spacing gives no metres if the rows are uneven, doubtful or seen at a slant.
        """

        def is_surveyed(places: NDArray[np.float64]) -> NDArray[np.bool_]:
            grid = np.array(self.grid)
            column, row = (places * grid / self.size).astype(int).clip(0, grid - 1).T
            is_inside = ((places >= 0) & (places <= self.size)).all(axis=1)
            return is_inside & (self.grid_mask[row, column] != NO_DATA)

        if row_spacing and not to_metres:
            apart = spacing_px(self.lines, self.plants, self.size)
            if not isinstance(apart, Notice):
                to_metres = partial(np.multiply, row_spacing / apart)
        return count_stand(self.lines, self.plants, to_metres, is_surveyed)

    def overlay(self, longest: int = LONGEST_SIDE) -> Rgb:
        """The photo, at most 2048 px long, with its plants coloured, its rows and a legend."""
        decoded = self.photo.decoded
        rgb = resize_rgb(self.photo.rgb, scaled_size(decoded, min(1, longest / max(decoded))))
        return draw_overlay(rgb, self.grid_mask, *self.rows.strokes(self.size))

    def to_pandas(self) -> "DataFrame":
        """A row per plant, with the columns of plants.csv that need no scale."""
        columns = self.counted.columns()
        return data_frame(list(columns), [columns])

    def to_supervision(self, *, masks: bool = True) -> "Detections":
        """The same plants with boxes and compact masks, in the pixels of the upright photo."""
        plants, runs = self.counted, (lambda: self.runs) if masks else None
        return detections(plants, plants.columns(), runs, self.grid, self.size)

    def __repr__(self) -> str:
        found = notebook.in_words(self.counts()) if self.photo.is_surveyed else None
        return f"<Scene of {self.size[0]} x {self.size[1]} px: {joined(found, *self._remarks)}>"

    def _repr_html_(self) -> str:
        counts, cover = self.counts(), self.cover()
        shown = [name for name in counts if counts[name] or name != "weed"]
        rows = [(name, f"{counts[name]:,}", f"{cover[name]:.2%}") for name in shown]
        return notebook.cell(
            notebook.pictures([("", self.overlay(notebook.LARGE_PX))], notebook.LARGE_PX),
            notebook.table(("class", "plants", "cover"), rows) if self.photo.is_surveyed else "",
            notebook.notes(self._remarks),
        )

    @property
    def _remarks(self) -> list[str]:
        return [str(each) for each in (*self.notices, self.photo.unjudged) if each]
