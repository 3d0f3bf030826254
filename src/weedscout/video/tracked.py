"""One frame's result: plants with lasting ids and settled classes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import NO_DATA, Mask, Rgb
from weedscout.classify.scene import Scene
from weedscout.core.grid import resize_codes
from weedscout.core.plants import Plants, rows_of
from weedscout.images import video_clock
from weedscout.images.overlay import draw_overlay
from weedscout.video.robot.guidance import Guidance

STALLED = "the camera has stalled"


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """One frame from a `Tracker`.

    Its `plants` keep their ids from frame to frame, and are classed by all the frames so far.
    `guidance` is what a machine acts on, and `scene` is this frame on its own.
    """

    index: int
    time_s: float
    plants: Plants
    scene: Scene
    owners: NDArray[np.intp]
    """For each of `scene.plants`, its row in `plants`."""
    guidance: Guidance
    arrived: float | None = None
    model: str | None = None
    """The `Model.label` of what found the plants, unless they were detected elsewhere."""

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
        """The frame, at most 2048 px long, with its plants coloured, its rows and a legend."""
        return draw_overlay(self.scene.photo.rgb, self.grid_mask, self.guidance.row_strokes())

    def plant_rows(self) -> Iterator[dict[str, Any]]:
        """As `plants.rows()`, with the millimetres that a mount adds."""
        return rows_of(self.plants.columns() | self.guidance.plant_columns())

    def json_line(self) -> str:
        """The frame as one line of JSON, without the line break."""
        line = _heading(self) | self.guidance.fields()
        if unjudged := self.scene.photo.unjudged:
            line |= {"unsurveyed": round(unjudged.share, 3), "fault": unjudged.fault}
        line["plants"] = list(self.plant_rows()) if self.scene.photo.is_surveyed else None
        return json.dumps(line, separators=(",", ":"))


@dataclass(frozen=True, eq=False)
class Stall:
    """A live source has given nothing since the `last` frame."""

    last: TrackedFrame

    def json_line(self) -> str:
        """A line like that of a frame which cannot be judged, whose `age` is the silence."""
        known = self.last.guidance
        line = _heading(self.last) | Guidance("stalled", known.view, known.has_boom).fields()
        line |= {"unsurveyed": 1, "fault": STALLED, "plants": None}
        return json.dumps(line, separators=(",", ":"))


def _heading(frame: TrackedFrame) -> dict[str, Any]:
    line: dict[str, Any] = {"frame": frame.index, "time": round(frame.time_s, 3)}
    if (arrived := frame.arrived) is not None:
        line |= {"age": round(video_clock.now() - arrived, 3), "clock": round(arrived, 3)}
    width, height = frame.scene.size
    return line | {"width": width, "height": height, "model": frame.model}
