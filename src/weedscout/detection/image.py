"""What `detect` found in one of its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from weedscout.batch.outcomes import Outcome
from weedscout.batch.plan import Task
from weedscout.batch.result import PictureResult
from weedscout.batch.video_job import follow_video
from weedscout.classes import NO_DATA, Rgb
from weedscout.classify.scene import Scene
from weedscout.core.grid import resize_codes, resize_rgb, scaled_size
from weedscout.core.runs import Runs
from weedscout.core.sentences import joined
from weedscout.core.tiling import Window
from weedscout.detection.display import as_html
from weedscout.detection.run import Run
from weedscout.errors import MissingExtraError, PhotoError, WeedscoutError, about
from weedscout.images.overlay import LONGEST_SIDE, draw_overlay
from weedscout.images.read import read_photo
from weedscout.interop import notebook
from weedscout.interop.detections import detections
from weedscout.notices import PYTHON, Notice
from weedscout.storage.csv_files import Row

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from supervision import Detections

    from weedscout.aerial.mosaic_scene import MosaicScene

_VIDEO = Notice(
    "video", "a video has no single picture", "follow its frames with weedscout.Tracker"
)


@dataclass(frozen=True, eq=False, repr=False)
class FoundImage:
    """One input of a result: a photo, an orthomosaic or a video.

    If it failed, asking for its figures raises its `error`.
    """

    outcome: Outcome
    """As `detect_files` gives it: with its `density` and its `stand`."""
    picture: PictureResult | None
    """None for a video, and for an input that failed."""
    task: Task
    _run: Run
    _mosaic: "MosaicScene | None" = None
    tracked: Sequence[Row] = ()
    """The plants of a video."""
    _raises: type[WeedscoutError] = PhotoError

    @classmethod
    def of(cls, run: Run, task: Task) -> Self:
        """Class a picture that the run has observed, or follow a video."""
        pictures, source = run.pictures, task.input
        error = pictures.errors.get(source)
        try:
            if error is None and task.kind == "video":
                rows: list[Row] = []
                outcome, stopped = follow_video(task, pictures, run.rig, None, rows.append)
                if stopped:
                    raise KeyboardInterrupt
                return cls(outcome, None, task, run, tracked=rows)
            if error is None and task.kind == "mosaic":
                mosaic, result = pictures.mosaic(task)
                return cls(Outcome.of(source, result), result, task, run, mosaic)
        except (PhotoError, MissingExtraError) as raised:
            error = raised
        if error is not None:
            return cls(Outcome.failed(task, error), None, task, run, _raises=type(error))
        result = pictures.photo(task)[1]
        return cls(Outcome.of(source, result), result, task, run)

    @property
    def name(self) -> str:
        """Its name in the tables' column `image`."""
        return self.task.input.label

    @property
    def error(self) -> Notice | None:
        """Why it failed. A video that is damaged part-way has figures too."""
        return self.outcome.failure

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What the user must know about its figures. Doubts about the crop come first."""
        return self.outcome.notices

    def require_figures(self) -> None:
        """Raise its error, if it has no figures."""
        if self.error is not None and not self.outcome.counts:
            raise self._raises(about(self.name, self.error))

    def counts(self) -> dict[str, int]:
        """The number of plants per class."""
        self.require_figures()
        return dict(self.outcome.counts)

    def cover(self) -> dict[str, float]:
        """The share of the ground under each class, from 0 to 1."""
        self.require_figures()
        return dict(self.outcome.cover)

    def scene(self) -> Scene:
        """Its plants with their pixels. Each call reads the picture again.

        An orthomosaic's `mask` takes a byte for each of its pixels.
        """
        if self._mosaic is not None:
            return self._mosaic.whole()
        scene = self._blank_scene()
        self._run.require_unchanged(self.task)
        size, bands = scene.photo.decoded, self._run.pictures.bands
        rgb = read_photo(self.task.input.path, at_least=max(size), bands=bands).rgb
        return replace(scene, photo=replace(scene.photo, rgb=resize_rgb(rgb, size)))

    def overlay(self, longest: int = LONGEST_SIDE) -> Rgb:
        """The picture with its plants coloured, at most 2048 px long, however large it is."""
        if (mosaic := self._mosaic) is None:
            return self.scene().overlay(longest)
        seen = mosaic.observed
        scale = min(longest, max(seen.overview.shape[:2])) / max(seen.mosaic.size)
        size = scaled_size(seen.mosaic.size, scale)
        codes = np.full(size[::-1], NO_DATA, np.uint8)
        for window in seen.windows:
            if (slot := codes[window.slices(scale)]).size:
                slot[:] = resize_codes(mosaic.mask(window), slot.shape[::-1])
        return draw_overlay(resize_rgb(seen.overview, size), codes, *mosaic.strokes())

    def to_supervision(self, *, masks: bool = True) -> "Detections":
        """Its plants as supervision's `Detections`, in the picture's own pixels.

        `class_id` is the class code, and `data` has the other columns of the table. The masks are
        compact ones, which end at 32,768 pixels a side: beyond that, pass `masks=False`.
        """
        picture, (runs, grid) = self._require_picture(), self._pixels()
        everything = partial(runs, Window(0, 0, *grid)) if masks else None
        columns = (picture.placed or picture.census).columns()
        return detections(picture.census.plants, columns, everything, grid, picture.size)

    def outlines(self) -> "NDArray[np.object_]":
        """A shapely geometry in WGS84 for each plant of its table; None if it has no place."""
        from weedscout.detection.outlines import plant_outlines

        picture, camera = self._require_picture(), self.task.view.camera
        if picture.placed is None:
            return np.full(len(picture.census.plants), None)
        if self._mosaic is not None:
            locate = self._mosaic.observed.mosaic.georeference.locator()
        elif camera is not None:
            locate = camera.locate
        return plant_outlines(picture.placed.plants, *self._pixels(), picture.size, locate)

    def __repr__(self) -> str:
        counts = notebook.in_words(self.outcome.counts) if self.outcome.counts else None
        told = PYTHON.of_all(filter(None, (self.error, *self.notices)))
        return f"<FoundImage {self.name!r}: {joined(counts, told)}>"

    def _repr_html_(self) -> str:
        return as_html([self], None, [str(each) for each in (self.error, *self.notices) if each])

    def _require_picture(self) -> PictureResult:
        self.require_figures()
        if self.picture is None:
            raise PhotoError(about(self.name, _VIDEO))
        return self.picture

    def _blank_scene(self) -> Scene:
        self._require_picture()
        return self._run.pictures.photo(self.task)[0]

    def _pixels(self) -> tuple[Callable[[Window], Runs], tuple[int, int]]:
        """The runs of the plants in any window of the working grid, and the size of that."""
        if self._mosaic is not None:
            return self._mosaic.runs, self._mosaic.observed.mosaic.size
        scene = self._blank_scene()
        return scene.runs.within, scene.grid
