"""One file of a joined orthomosaic, with its share of what was found in the whole."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.aerial.census import Census
from weedscout.aerial.joined_mosaic import JoinedMosaic
from weedscout.aerial.mosaic_scene import MosaicScene
from weedscout.aerial.observed_mosaic import ObservedMosaic
from weedscout.aerial.tiles import overview_scale
from weedscout.classes import NAMES, NO_DATA, PLANT_CODES, Mask, Rgb
from weedscout.core.grid import first_pixels, scaled_size
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window
from weedscout.geo.polygons import polygons_of
from weedscout.geo.survey import Missed
from weedscout.geo.surveyed_image import SurveyedImage
from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice
from weedscout.rows.lines import RowLines
from weedscout.rows.tables import Rows, Table


class JoinedScene:
    """Each plant, row and gap goes whole to the first file that holds its middle."""

    def __init__(self, scene: MosaicScene, mosaic: JoinedMosaic, names: list[str]) -> None:
        self.scene, self.mosaic, self.name = scene, mosaic, names[0]
        self.date = next(filter(None, map(mosaic.date_of, range(len(names)), names)), None)
        self.placed, self.notices = scene.place(self.name), scene.notices
        seen = scene.observed
        self.census = Census.of(scene.plants, scene.size, seen.evidence.ground_px, seen.scale)
        self.file_of_plant = self.file_of(scene.plants.centroids)

    def file_of(self, places: Floats) -> NDArray[np.intp]:
        """The index of the file for each (x, y). One that no file holds goes to the nearest."""
        boxes = [shapely.box(*box[:2], box.right, box.bottom) for box in self.mosaic.boxes]
        file = np.full(len(places), -1)
        for index, box in reversed(list(enumerate(self.mosaic.boxes))):
            file[box.holds(*places.T)] = index
        file[file < 0] = shapely.STRtree(boxes).nearest(shapely.points(places[file < 0]))
        return file

    def part(self, index: int) -> "MosaicPart":
        """The scene of one file. Its plants' ids count from 1, and its rows keep their numbers."""
        scene, seen = self.scene, ObservedPart(self.scene.observed, self.mosaic, index)
        (left, top), is_own = seen.box[:2], self.file_of_plant == index
        own = scene.plants[is_own].numbered()
        plants = own.with_columns(
            x=own.x - left,
            y=own.y - top,
            left=own.left - left,
            top=own.top - top,
            stem=own.stem - (left, top),
        )
        ids = np.append(0, np.cumsum(is_own) * is_own)

        def runs(window: Window) -> Runs:
            shown = seen.from_whole(scene.runs(seen.in_whole(window)))
            return shown.relabel(ids[shown.label])

        lines = replace(scene.lines, corners=scene.lines.corners - (left, top))
        return MosaicPart(seen, plants, lines, scene.verdict, runs, self, index, ids)


class ObservedPart(ObservedMosaic):
    """A view of the whole, in the pixels of one file and on a working grid of its own."""

    def __init__(self, whole: ObservedMosaic, joined: JoinedMosaic, index: int) -> None:
        self._whole, self._is_first, self.box = whole, index == 0, joined.boxes[index]
        self._frame = joined.frame(index)
        self.mosaic = joined.parts[index].at_size(self._frame[2:])
        text = "in all {files:,} files together, {cause}"
        self.notices = tuple(
            Notice(each.kind, text, files=len(joined.parts), cause=each) for each in whole.notices
        )
        self.evidence, self.coarseness = whole.evidence, whole.coarseness
        box = shapely.box(*self.box[:2], self.box.right, self.box.bottom)
        self.ground = shapely.MultiPolygon(list(polygons_of(whole.outline & box)))
        """What it shows of the surveyed ground, in the pixels of the whole."""
        self.outline = shapely.transform(self.ground, partial(np.add, np.negative(self.box[:2])))

    @cached_property
    def overview(self) -> Rgb:  # type: ignore[override]
        """Read anew, as that of the whole may have just a few pixels for it."""
        size = scaled_size(self.mosaic.size, overview_scale(self.mosaic.size))
        return self.mosaic.at_size(size).read(Window(0, 0, *size)).rgb

    @property
    def windows(self) -> list[Window]:
        """Its parts of those of the whole."""
        met = (each for each in self._whole.windows if each.meets(*self._frame))
        return [each.shared_with(self._frame).seen_from(self._frame) for each in met]

    def runs(self, window: Window) -> Runs:
        """Labelled as in the whole."""
        return self.from_whole(self._whole.runs(self.in_whole(window)))

    def gaps(self, window: Window) -> Runs:
        """The pixels in a window that were not surveyed."""
        return self.from_whole(self._whole.gaps(self.in_whole(window)))

    def missed(self, name: str) -> Missed | None:
        """The first file answers for the whole."""
        missed = self._whole.missed(name) if self._is_first else None
        return missed and replace(missed, notices=self.notices)

    def in_whole(self, window: Window) -> Window:
        """One of its windows, on the working grid of the whole."""
        return window._replace(
            left=window.left + self._frame.left, top=window.top + self._frame.top
        )

    def from_whole(self, runs: Runs) -> Runs:
        """Runs on the working grid of the whole, on its own."""
        return runs.moved(-self._frame.left, -self._frame.top)


@dataclass(frozen=True, eq=False)
class MosaicPart(MosaicScene):
    """Its tables have just its share, so that all files add up. Its mask has all that it shows."""

    observed: ObservedPart
    joined: JoinedScene
    index: int
    ids: NDArray[np.integer]
    """By the id of a plant in the whole: its own, or 0."""

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Those of the whole."""
        return self.joined.notices

    @cached_property
    def rows(self) -> Rows:
        """Its share of the rows and the gaps, each measured whole."""
        every, lines = self._all_rows, self.lines
        middles = [
            shapely.LineString(each).interpolate(0.5, normalized=True) for each in lines.polylines()
        ]
        is_own, is_own_gap = (
            self.joined.file_of(places + self.observed.box[:2]) == self.index
            for places in (shapely.get_coordinates(middles), every.gaps.ends.mean(axis=1))
        )
        kept = is_own[lines.number - 1]
        number = np.cumsum(is_own, dtype=np.int32)[lines.number[kept] - 1]
        own_lines = RowLines(lines.corners[kept], number, lines.blur, lines.evidence)
        return Rows(_only(every, is_own), Table(_only(every.gaps, is_own_gap)), own_lines)

    def strokes(self) -> tuple[list[Floats], list[Floats]]:
        """Of every row that crosses it."""
        return self._all_rows.strokes(self.size)

    def mask(self, window: Window) -> Mask:
        """The class codes in a window."""
        return self.joined.scene.mask(self.observed.in_whole(window))

    def date(self, name: str) -> str | None:
        """That of the whole."""
        return self.joined.date

    def place(self, name: str) -> SurveyedImage | None:
        """Its plants, and all the ground that it shows."""
        if (whole := self.joined.placed) is None:
            return None
        own, patches = whole.plants[self.ids[1:] > 0], whole.patches
        columns = ("longitude", "latitude", "area_cm2", "length_cm", "radius_m")
        locate = self.joined.mosaic.georeference.locator()
        return replace(
            whole,
            name=name,
            plants=self.plants.with_columns(**{each: getattr(own, each) for each in columns}),
            patches=patches.with_columns(id=self.ids[patches.id])[self.ids[patches.id] > 0],
            ground=shapely.make_valid(
                shapely.transform(self.observed.ground, locate, interleaved=False)
            ),
            centre=self.observed.mosaic.georeference.centre(self.size),
            flight=self.joined.date or self.joined.name,
            part_of=self.joined.name,
            joined=self.joined.name,
        )

    def census(self) -> Census:
        """Its plants, on the ground that no earlier file holds."""
        mosaic, pixels = self.joined.mosaic, np.zeros(len(NAMES))
        earlier = [mosaic.frame(index) for index in range(self.index)]
        for window in map(self.observed.in_whole, self.observed.windows):
            codes = self.joined.scene.mask(window)
            for frame in (each for each in earlier if each.meets(*window)):
                codes[frame.shared_with(window).seen_from(window).slices()] = NO_DATA
            runs = Runs.of(codes + np.uint8(1)).moved(*window[:2])  # NO_DATA wraps around to 0
            width, height = (
                np.diff(first_pixels(np.array(ends), axis.cells, axis.pixels), axis=0)[0]
                for ends, axis in zip(
                    [(runs.column, runs.end), (runs.row, runs.row + 1)], mosaic.axes, strict=True
                )
            )
            pixels += np.bincount(runs.label - 1, width * height, len(pixels))
        seen, ground_px = self.joined.scene.observed, pixels.sum()
        area_m2 = seen.scale.area_m2 * ground_px / seen.evidence.ground_px
        scale = replace(self.observed.scale, area_m2=float(area_m2))
        return replace(
            Census.of(self.plants, self.size, ground_px, scale),
            cover={NAMES[code]: float(pixels[code] / max(1, ground_px)) for code in PLANT_CODES},
            matted=self.joined.census.matted[self.ids[1:] > 0],
        )

    @cached_property
    def _all_rows(self) -> Rows:
        """In its own pixels."""
        rows, (left, top) = self.joined.scene.rows, self.observed.box[:2]

        def moved(table: Table) -> dict[str, NDArray[Any]]:
            steps = {"start_x": left, "end_x": left, "start_y": top, "end_y": top}
            return table.columns | {name: (table[name] - steps[name]).round(1) for name in steps}

        return Rows(moved(rows), Table(moved(rows.gaps)), self.lines)


def _only(table: Table, kept: NDArray[np.bool_]) -> dict[str, NDArray[Any]]:
    return {name: cells[kept] for name, cells in table.columns.items()}
