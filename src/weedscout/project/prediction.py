"""What a model predicts for a photo or an orthomosaic, before any correction, read by window."""

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from weedscout.aerial.observed_photo import ObservedPhoto
from weedscout.aerial.viewpoint import Viewpoint
from weedscout.batch.result import PictureResult
from weedscout.classes import NO_DATA, Rgb
from weedscout.classify.decision import Decision
from weedscout.classify.look_alikes import Embeddings
from weedscout.classify.scene import Scene
from weedscout.core.grid import resize_rgb
from weedscout.core.plants import Plants
from weedscout.core.runs import NO_RUNS, Ints, Runs
from weedscout.core.tiling import Window
from weedscout.notices import Notice
from weedscout.project.grids import Point, Size, blocks_of, box_of, covering
from weedscout.project.outlines import outline_of
from weedscout.rows.lines import RowLines
from weedscout.rows.sequence import Usual
from weedscout.rows.tables import Rows

if TYPE_CHECKING:
    from weedscout.aerial.mosaic_scene import MosaicScene
    from weedscout.aerial.observed_mosaic import ObservedMosaic
    from weedscout.geo.crs import Locator

RunsIn = Callable[[Window], Runs]
"""The runs in a window, in the rows and columns of the whole grid."""


class Excerpt(NamedTuple):
    """A window of the grid as a photo file of some size."""

    file: Path
    size: Size


class Prediction(ABC):
    """A picture's classed plants, on a working `grid` over its `size`. Windows lie on that grid."""

    runs: RunsIn
    """The plants' pixels, labelled by id."""
    observed_runs: RunsIn
    """The same, labelled as in the evidence."""
    gaps: RunsIn
    """What was not surveyed."""
    parts: list[Window]
    """Windows that hold all the data between them, each small enough to be a photo."""
    unjudged_rings: list[list[float]]
    """The outline of what could not be judged, as a plant's is given."""
    notices: tuple[Notice, ...]
    """Those that no correction changes."""
    locate: "Locator | None"
    """From its pixels to longitude and latitude, if it is placed."""
    position: tuple[float, float] | None
    """That of the camera, or of the middle of an orthomosaic."""
    _seen_as: Ints
    """For each plant, its row in the evidence."""

    def __init__(
        self, observed: "ObservedPhoto | ObservedMosaic", scene: "Scene | MosaicScene"
    ) -> None:
        self.evidence, self.scale = observed.evidence, observed.scale
        self.size, self.grid = self.evidence.size, self.evidence.grid
        self.plants, self.lines, self.verdict = scene.plants, scene.lines, scene.verdict
        self.ground_px = self.evidence.ground_px
        self._looks = np.zeros((1, self.evidence.appearance.embedding.shape[1]), np.float16)
        self._slot, self._reading = np.zeros(len(self.plants) + 1, np.int32), threading.Lock()

    def cells(self, plant: int) -> Runs:
        """All of one plant."""
        box = covering(box_of(self.plants, plant - 1), self.size, self.grid)
        parts = map(self.runs, blocks_of(box))
        return Runs.join([each.relabel(each.label == plant) for each in parts]).joined()

    def stem(self, plant: int) -> Point | None:
        """Where on the grid one plant leaves the ground, if that was found."""
        x, y = (self.plants.stem[plant - 1] * self.grid / self.size).tolist()
        return None if np.isnan(x) else (x, y)

    def looks(self, ids: NDArray[np.integer]) -> Embeddings:
        """The embeddings of some plants. An id beyond the last gets zeros.

        Those of an orthomosaic are read from its tiles, so each is kept once it was asked for.
        """
        ids = np.where(ids > len(self.plants), 0, ids)
        with self._reading:
            if len(new := np.unique(ids[(self._slot[ids] == 0) & (ids > 0)])):
                read = np.asarray(self.evidence.appearance.embedding[self._seen_as[new - 1]])
                self._slot[new] = len(self._looks) + np.arange(len(new))
                self._looks = np.concatenate([self._looks, read])
            return self._looks[self._slot[ids]]

    @abstractmethod
    def date(self, name: str) -> str | None:
        """The day on which it was taken, which an orthomosaic's name may tell."""

    @abstractmethod
    def rows_of(self, plants: Plants, runs: RunsIn, lines: RowLines) -> Rows:
        """The stand, with corrected plants and lines in place of its own."""

    @abstractmethod
    def result_of(self, name: str, plants: Plants, runs: RunsIn, lines: RowLines) -> PictureResult:
        """Likewise, all the figures and tables."""

    @abstractmethod
    def excerpt(self, part: Window, scratch: Path) -> Excerpt:
        """One of its `parts`, for a labelled set."""


class PhotoPrediction(Prediction):
    """Its pixels stay in the JPEG `preview` until they are drawn on, so that many fit in memory."""

    def __init__(
        self, seen: ObservedPhoto, decision: Decision, path: Path, view: Viewpoint, preview: bytes
    ) -> None:
        self._scene = scene = seen.scene(decision)
        super().__init__(seen, scene)
        self._preview, self.position = preview, view.position
        # A quadrat leaves out plants after the decision, so they are matched by their pixels.
        pairs, _ = scene.runs.overlaps(seen.runs)
        self._seen_as = pairs[np.searchsorted(pairs[:, 0], scene.plants.id), 1] - 1
        self._path, self._view, self.ground_px = path, view, scene.photo.ground_px
        gaps = NO_RUNS if scene.photo.valid is None else Runs.of(scene.grid_mask == NO_DATA)
        self.runs, self.observed_runs, self.gaps = scene.runs.within, seen.runs.within, gaps.within
        self.parts, self.unjudged_rings = [Window(0, 0, *self.grid)], []
        if seen.photo.unjudged and gaps:
            self.unjudged_rings = outline_of(gaps, self.grid, self.size)["outline"]
        self.notices, self.locate = seen.notices, view.camera.locate if view.camera else None

    def pixels(self, size: Size) -> Rgb:
        """The photo at some size, from its preview."""
        is_small = 2 * size[0] <= self.grid[0]
        flags = cv2.IMREAD_REDUCED_COLOR_2 if is_small else cv2.IMREAD_COLOR
        bgr = cv2.imdecode(np.frombuffer(self._preview, np.uint8), flags)
        return resize_rgb(np.asarray(cv2.cvtColor(np.asarray(bgr), cv2.COLOR_BGR2RGB)), size)

    def scene_of(self, plants: Plants, runs: RunsIn, lines: RowLines) -> Scene:
        """Its scene without pixels, with corrected plants and lines in place of its own."""
        scene = replace(self._scene, runs=runs(self.parts[0]), plants=plants, evidence=None)
        return replace(scene, lines=lines, verdict=replace(self.verdict, lines=lines))

    def date(self, name: str) -> str | None:
        return self._view.date

    def rows_of(self, plants: Plants, runs: RunsIn, lines: RowLines) -> Rows:
        to_metres = self.scale.to_metres if self.scale else None
        return self.scene_of(plants, runs, lines).stand(to_metres=to_metres)

    def result_of(self, name: str, plants: Plants, runs: RunsIn, lines: RowLines) -> PictureResult:
        scene = self.scene_of(plants, runs, lines)
        return PictureResult.of_photo(name, scene, self.scale, self._view, self.notices)

    def excerpt(self, part: Window, scratch: Path) -> Excerpt:
        return Excerpt(self._path, self.size)


class MosaicPrediction(Prediction):
    """It holds the table of plants, and reads their pixels from the tiles in the cache."""

    def __init__(self, seen: "ObservedMosaic", decision: Decision) -> None:
        from weedscout.aerial.mosaic_scene import MosaicScene

        self._scene = scene = MosaicScene.decided(seen, decision)
        super().__init__(seen, scene)
        self._seen_as, place = np.flatnonzero(decision.ids[1:]), seen.mosaic.georeference
        self.runs, self.observed_runs, self.gaps = scene.runs, seen.runs, seen.gaps
        self.parts, self.unjudged_rings = seen.windows, seen.unjudged_rings
        self.notices = (*seen.notices, *place.notices)
        self.locate = place.locator() if place.is_placed else None
        self.position = place.centre(self.size) if place.is_placed else None

    def date(self, name: str) -> str | None:
        return self._scene.date(name)

    def rows_of(
        self, plants: Plants, runs: RunsIn, lines: RowLines, usual: Usual | None = None
    ) -> Rows:
        """For some of its rows, `usual` has the figures of all."""
        return replace(self._scene, plants=plants, lines=lines).stand(usual)

    def result_of(self, name: str, plants: Plants, runs: RunsIn, lines: RowLines) -> PictureResult:
        verdict = replace(self.verdict, lines=lines)
        scene = replace(self._scene, plants=plants, runs=runs, lines=lines, verdict=verdict)
        return PictureResult.of_mosaic(name, scene)

    def excerpt(self, part: Window, scratch: Path) -> Excerpt:
        photo = self._scene.observed.mosaic.read(part)
        image, path = Image.fromarray(photo.rgb), scratch / f"{secrets.token_hex(8)}.png"
        if photo.valid is not None:
            image.putalpha(Image.fromarray(photo.valid))
        image.save(path, compress_level=1)
        return Excerpt(path, photo.size)
