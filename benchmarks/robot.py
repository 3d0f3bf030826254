"""A simulated spot sprayer drives over labelled real photos, and its work is laid on the labels.

Run it with `python -m benchmarks.robot`.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import weedscout
from benchmarks.inputs import DATA
from benchmarks.pans import compressed
from weedscout.classes import CROP, SOIL, Mask, Rgb, is_weed
from weedscout.core.grid import resize_codes, resize_rgb, scaled_size
from weedscout.from_rows import teach_from_rows
from weedscout.images.read import read_photo
from weedscout.labels import Sample, read_dataset
from weedscout.video import Boom, Frame, Overhead, TrackedFrame, Tracker

SPEED, LONGEST, STRIP_MM, DISTANCE, LATENCY = 500, 1280, 50, 0.5, 0.05


class Field(NamedTuple):
    folder: str
    width_m: float
    """Across the shorter side of its photos."""
    photos: slice
    crop: str = "maize"
    taught_by: str | None = None
    """The folder whose rows teach the model first, without labels."""


FIELDS = (
    Field("maize/at-oblique", 1.0, slice(0, None, 2)),
    Field("maize/fr-robot-b", 0.75, slice(0, None, 3)),
    Field("bean/test", 0.75, slice(0, None, 2), "bean"),
    Field("beet/test", 1.0, slice(0, None, 2), "beet"),
    Field("beet/test", 1.0, slice(0, None, 2), taught_by="beet/train"),
    Field("beet/test", 1.0, slice(0, None, 2)),
    Field("maize/us-plots", 408 * 0.0033, slice(1, None, 2)),
)


@dataclass
class Tally:
    sums: Counter[str] = field(default_factory=Counter)
    errors: dict[str, list[float]] = field(default_factory=dict)

    def note(self, name: str, errors: NDArray[np.floating] | list[float]) -> None:
        self.errors.setdefault(name, []).extend(np.abs(errors).tolist())

    def spread(self, name: str, unit: str = "") -> str:
        """The median and the 90th percentile."""
        if not self.errors.get(name):
            return ""
        return "{:.1f} / {:.1f}".format(*np.percentile(self.errors[name], (50, 90))) + unit

    def share(self, name: str) -> str:
        total = self.sums[name]
        return f"{self.sums[f'{name} wet'] / total:.0%}" if total else ""


class Drive:
    """Up a photo that stands on its shorter side, in steps of an eighth of the frame."""

    def __init__(self, sample: Sample, ground: Field) -> None:
        photo = read_photo(sample.photo)
        # At a real scale, the photo is left as it is.
        scale = 1 if "us-plots" in ground.folder else min(1, LONGEST / max(photo.size))
        size = scaled_size(photo.size, scale)
        rgb, mask = resize_rgb(photo.rgb, size), resize_codes(sample.mask(), size)
        stems = np.zeros((0, 2)) if sample.plants is None else scale * sample.plants.stem
        if sample.plants is not None and sample.drawn_as == "points":
            stems = scale * sample.plants.box[:, :2]
        if size[0] > size[1]:
            rgb, mask, stems = rgb.swapaxes(0, 1), mask.T, stems[:, ::-1]
        width = rgb.shape[1] // 2 * 2
        self.rgb: Rgb = np.ascontiguousarray(rgb[:, :width])
        self.mask: Mask = np.ascontiguousarray(mask[:, :width])
        self.stems = stems[np.isfinite(stems[:, 0])]
        self.mm = 1000 * ground.width_m / width
        self.window = width * 3 // 8 * 2
        steps = round((len(rgb) - self.window) / (width / 8))
        self.tops = np.linspace(len(rgb) - self.window, 0, steps + 1).round().astype(int)
        nozzles = round(1000 * ground.width_m / STRIP_MM)
        self.boom = Boom(nozzles, ground.width_m, DISTANCE, latency=LATENCY)
        self.crop = ground.crop

    def frames(self, model: weedscout.Model) -> Iterator[TrackedFrame]:
        pictures = compressed([self.rgb[top : top + self.window] for top in self.tops])
        times = (self.tops[0] - self.tops) * self.mm / SPEED
        tracker = Tracker(
            model, crop=self.crop, scale=1, mount=Overhead(self.boom.width), boom=self.boom
        )
        return tracker.follow(map(Frame, pictures, range(len(times)), times.tolist()))

    def on_ground(self, frame: TrackedFrame, pixels: NDArray) -> NDArray:
        """The true (ahead, left) of the photo's pixels at the time of a frame."""
        camera = (self.rgb.shape[1] / 2, self.tops[frame.index] + self.window / 2)
        return (camera - pixels)[:, ::-1] * self.mm

    def wetted(self, frames: list[TrackedFrame]) -> NDArray[np.bool_]:
        """The pixels under an open nozzle, if a controller follows each plan until the next."""
        ahead = self.on_ground(frames[0], np.outer(np.arange(len(self.rgb)) + 0.5, (0, 1)))[:, 0]
        told = (ahead + 1000 * DISTANCE) / SPEED - LATENCY
        is_open = np.zeros((len(told), self.boom.nozzles), bool)
        for frame in frames:
            is_open[told >= frame.time_s] = False
            for nozzle, start, end in frame.guidance.pulses or ():
                is_open[(told >= max(start, frame.time_s)) & (told < end), nozzle - 1] = True
        return is_open[:, np.arange(self.rgb.shape[1]) * self.boom.nozzles // self.rgb.shape[1]]


def score_places(drive: Drive, frames: list[TrackedFrame], tally: Tally, *, rows: bool) -> None:
    """Each labelled stem is scored in the frame that has it nearest the middle."""
    true = np.array([drive.on_ground(frame, drive.stems) for frame in frames])
    nearest = np.abs(true[..., 0]).argmin(axis=0)
    for frame, stems in zip(frames, true, strict=True):
        guidance, plants = frame.guidance, frame.plants
        centroids = guidance.view.to_ground(np.column_stack([plants.x, plants.y]))
        for name, found in (("stem", guidance.stems), ("centroid", centroids)):
            apart = np.linalg.norm(stems[nearest == frame.index, None] - found, axis=2)
            tally.note(name, apart.min(axis=1, initial=1000))
        if guidance.velocity:
            tally.note("speed", [100 * (guidance.velocity.ahead / SPEED - 1)])
            tally.sums.update({"doubt": 1, "doubt wet": guidance.status == "doubt"})
        if rows:
            tally.sums.update(frames=1, steered=guidance.row is not None)
        if rows and (row := guidance.row):
            own = stems[(np.abs(stems[:, 1] - row.offset) < 300) & (np.abs(stems[:, 0]) < 1500)]
            slope, offset = np.polyfit(*own.T, 1) if len(own) > 2 else (0, 1000)
            tally.note("offset", [row.offset - offset])
            tally.note("heading", [row.heading - np.degrees(np.arctan(slope))])


def score_spray(drive: Drive, frames: list[TrackedFrame], tally: Tally) -> None:
    """A labelled weed of at least 0.01% of the photo is sprayed if half of it is."""
    wet, mask = drive.wetted(frames), drive.mask
    count, weeds = cv2.connectedComponents(is_weed(mask).astype(np.uint8))
    areas, wetted = (np.bincount(each, minlength=count)[1:] for each in (weeds.ravel(), weeds[wet]))
    counted = areas >= 1e-4 * mask.size
    tally.sums.update({"weeds": counted.sum(), "weeds wet": (2 * wetted >= areas)[counted].sum()})
    for name, code in (("crop", CROP), ("soil", SOIL)):
        tally.sums.update({name: (mask == code).sum(), f"{name} wet": (mask[wet] == code).sum()})
    # What the same boom would wet of the crop if it knew the labels.
    reach = round(1000 * drive.boom.margin / drive.mm)
    near = cv2.dilate(is_weed(mask).astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
    nozzle = np.arange(mask.shape[1]) * drive.boom.nozzles // mask.shape[1]
    ideal = np.maximum.reduceat(near, np.flatnonzero(np.diff(nozzle, prepend=-1)), 1)[:, nozzle]
    tally.sums.update({"ideal": (mask == CROP).sum(), "ideal wet": ideal[mask == CROP].sum()})


def measure(model: weedscout.Model, ground: Field) -> Tally:
    """All the drives over one folder."""
    tally, names = Tally(), {"unknown": "weed"} if "bean" in ground.folder else None
    if ground.taught_by:
        model = teach_from_rows(model, [DATA / ground.taught_by]).model
    for sample in read_dataset(DATA / ground.folder, names).samples[ground.photos]:
        drive = Drive(sample, ground)
        frames = list(drive.frames(model))
        score_places(drive, frames, tally, rows=sample.drawn_as == "points")
        if sample.drawn_as == "points":
            x, y = drive.stems.astype(int).clip(0, np.subtract(drive.mask.shape[::-1], 1)).T
            wet = drive.wetted(frames)
            tally.sums.update({"crop": len(x), "crop wet": wet[y, x].sum()})
            tally.sums.update({"soil": wet.size, "soil wet": wet.sum()})
        else:
            score_spray(drive, frames, tally)
    return tally


if __name__ == "__main__":
    print(
        "| Photos | Given | Stem, mm | Centroid, mm | Speed, % | Weeds sprayed | Crop sprayed "
        "| Crop sprayed with true labels | Soil sprayed | Frames in doubt |\n|---|---|" + "--:|" * 8
    )
    bundled = weedscout.load_model()
    for each in FIELDS:
        result = measure(bundled, each)
        cells = [result.spread(name) for name in ("stem", "centroid", "speed")]
        cells += [result.share(name) for name in ("weeds", "crop", "ideal", "soil", "doubt")]
        told = "a model from `train --from-rows`" if each.taught_by else f"`--crop {each.crop}`"
        print(f"| `{each.folder}` | {told} | {' | '.join(cells)} |", flush=True)
        if frames := result.sums["frames"]:
            print(
                f"\nA row in {result.sums['steered'] / frames:.0%} of {frames} frames, with errors "
                f"of {result.spread('offset', ' mm')} and {result.spread('heading', '°')}"
            )
