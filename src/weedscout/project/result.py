"""The plants of a photo or orthomosaic, with the user's corrections on top."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.aerial.census import Census, Density
from weedscout.aerial.scale import GroundScale
from weedscout.batch.result import PictureResult
from weedscout.classes import CROP, NAMES, NO_DATA, PLANT_CODES, SOIL, Mask
from weedscout.classify.scene import Scene
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints, Runs
from weedscout.core.tiling import Window
from weedscout.notices import Notice
from weedscout.project.calls import count_species
from weedscout.project.grids import Point, blocks_of, box_of, cell_under, covering
from weedscout.project.layer import Layer
from weedscout.project.namer import NO_NAMER, Namer, with_species
from weedscout.project.outlines import outline_of, thinned
from weedscout.project.photos import PhotoRecord
from weedscout.project.prediction import PhotoPrediction
from weedscout.project.store import ProjectError
from weedscout.rows.position import position_of
from weedscout.rows.tables import Rows

MOST_CELLS = 64_000_000
"""The largest window of the working grid that is outlined, or corrected in one step."""
MOST_OUTLINES = 10_000
VAST = 20_000
"""With more plants, the figures of an orthomosaic are the model's, amended by the corrections."""

_OUTLINE_REACH = 2048


class Figures(NamedTuple):
    """Of the plants that count: in a quadrat, those rooted inside."""

    counts: dict[str, int]
    cover: dict[str, float]
    density: Density | None
    species: dict[str, int]
    """The commonest first."""
    notices: tuple[Notice, ...]


class Result:
    """The model's plants but for those that corrections took, and the shapes in their place.

    A plant's id counts from 1 without holes, so it may change with each correction. Its number in
    the layer does not. Only `table`, `picture` and `scene` take a time that grows with the picture.
    Windows are in the picture's pixels, unless a method says that they lie on the working grid.
    """

    def __init__(
        self, record: PhotoRecord, layer: Layer, sensitivity: float, namer: Namer = NO_NAMER
    ) -> None:
        self.record, self.layer, self.prediction = record, layer, layer.prediction
        self.calls, self._namer = layer.calls(sensitivity, namer), namer
        self._shapes = {n: shape for n, shape in sorted(layer.shapes.items()) if shape.is_plant}
        self._own_numbers = np.array(list(self._shapes), np.int64)
        self._taken = np.flatnonzero(layer.taken) + 1
        new = np.arange(len(layer.taken), layer.last) + 1
        self._gone = np.setdiff1d(np.append(self._taken, new), self._own_numbers)
        self._own = self._with_species(self._measured().classed(sensitivity), sensitivity)
        self._vouched = self._id([n for n, each in self._shapes.items() if each.code is not None])
        self.is_vast = record.mosaic and len(layer.taken) > VAST

    def _measured(self) -> Plants:
        shapes, seen = self._shapes.values(), self.prediction
        certain = np.eye(len(PLANT_CODES))
        probabilities = [
            seen.plants.probabilities[shape.plant - 1]
            if shape.code is None
            else certain[shape.code - CROP]
            for shape in shapes
        ]
        runs = Runs.join([shape.cells.labelled(label) for label, shape in enumerate(shapes, 1)])
        # Where the model finds stems, a plant without one is taken to be rooted outside the photo.
        has_stems = not np.isnan(self.calls.plants.stem[:VAST]).all()
        stems = (
            shape.stem or (shape.cells.centroid if shape.brushed and has_stems else None)
            for shape in shapes
        )
        measured = Plants.of_runs(
            runs,
            seen.grid,
            seen.size,
            np.reshape(probabilities, (-1, len(PLANT_CODES))).astype(np.float32),
            np.reshape([stem or (np.nan, np.nan) for stem in stems], (-1, 2)),
        )
        measured = measured.with_columns(green_share=[shape.green_share for shape in shapes])
        return self._as_seen(measured, runs).with_columns(id=self._id(self._own_numbers))

    def _as_seen(self, measured: Plants, runs: Runs) -> Plants:
        """A shape that continues a plant of the model keeps its row and species."""
        calls, seen = self.calls, self.prediction
        is_new, row = self._own_numbers > len(calls.plants), np.zeros(len(measured), np.int32)
        if is_new.any() and len(calls.lines):
            among = Plants.concatenate([measured, calls.sown])
            row = position_of(calls.lines, among, lambda: [runs], seen.grid, seen.size).row
        if is_new.all():
            return measured.with_columns(row=row[: len(measured)])
        earlier = calls.plants[self._own_numbers.clip(max=len(calls.plants)) - 1]
        return measured.with_columns(
            row=np.where(is_new, row[: len(measured)], earlier.row),
            likely_species=np.where(is_new, "", earlier.likely_species),
            species_code=earlier.species_code,
            species_probability=earlier.species_probability,
        )

    def _with_species(self, own: Plants, sensitivity: float) -> Plants:
        """What the user has classed, named or taken out of a group overrules the look-alikes."""
        namer, shapes = self._namer, self._shapes.values()
        votes = namer.votes(own, self._own_numbers, self.prediction)
        is_open = np.array([each.code is None and each.species is None for each in shapes], bool)
        own = namer.classed(own, votes._replace(chance=votes.chance * is_open), sensitivity)
        own = namer.named(own, votes)
        said = [shape.species for shape in shapes]
        rows = np.flatnonzero([each is not None for each in said])
        return with_species(
            own, rows, np.array([said[row] for row in rows], str), own.code[rows], 1
        )

    def __len__(self) -> int:
        return self.layer.last - len(self._gone)

    def _id(self, number: Any) -> Any:
        return np.asarray(number, np.int64) - np.searchsorted(self._gone, number)

    def number_of(self, plant: Any) -> Any:
        """The numbers in the layer of plants with some ids."""
        return plant + np.searchsorted(self._gone - np.arange(len(self._gone)), plant, "right")

    def ids_of(self, numbers: Ints) -> Ints:
        """The reverse, less the numbers that no plant has any more."""
        return np.asarray(self._id(numbers[~np.isin(numbers, self._gone)]))

    def select(self, ids: Ints | list[int]) -> Plants:
        """The plants with some ids, in their order."""
        ids = np.asarray(ids, np.int64)
        numbers = self.number_of(ids)
        is_own = np.isin(numbers, self._own_numbers)
        plants = self.calls.named(numbers[~is_own] - 1)
        if is_own.any():
            own = self._own[np.searchsorted(self._own_numbers, numbers[is_own])]
            plants = Plants.concatenate([plants, own])[is_own.argsort(kind="stable").argsort()]
        return plants.with_columns(id=ids)

    def is_checked(self, ids: Any) -> Any:
        """Whether the class of the plants with some ids is the user's."""
        return np.isin(ids, self._vouched)

    @cached_property
    def table(self) -> Plants:
        """All the corrected plants."""
        return self.select(np.arange(len(self)) + 1)

    @cached_property
    def checked(self) -> NDArray[np.bool_]:
        """For each of them, whether its class is the user's."""
        return np.asarray(self.is_checked(np.arange(len(self)) + 1))

    @cached_property
    def named(self) -> dict[int, str]:
        """By id, the species that the user gave, or "" for a plant that is to have none."""
        pairs = zip(self._own.id.tolist(), self._shapes.values(), strict=True)
        return {plant: shape.species for plant, shape in pairs if shape.species is not None}

    @cached_property
    def picture(self) -> PictureResult:
        """The figures and tables of the corrected plants, as `detect` makes them."""
        return self.prediction.result_of(self.record.name, self.table, self.runs, self.calls.lines)

    @cached_property
    def figures(self) -> Figures:
        """Those of `picture`, without the wait for its rows and its place on the ground."""
        calls = self.calls
        if self.is_vast:
            taken = calls.named(self._taken - 1)
            species = calls.species + count_species(self._own) - count_species(taken)
            censuses = calls.census, calls.census_of(taken), calls.census_of(self._own)
            figures = _amended(*censuses, self.prediction.scale)
            return Figures(*figures, _commonest_first(species), calls.notices)
        census = calls.census_of(self.table)
        species, notices = count_species(census.plants), calls.notices_on(self.table, census)
        return Figures(
            census.counts, census.cover, census.density, _commonest_first(species), notices
        )

    @property
    def checked_counts(self) -> dict[str, int]:
        """How many plants of each class the user has checked, and how many called `soil`."""
        cleared = sum(shape.code == SOIL for shape in self.layer.shapes.values())
        return self._own[self.is_checked(self._own.id)].counts() | {NAMES[SOIL]: cleared}

    @cached_property
    def rows(self) -> Rows:
        """The crop rows and their gaps, counted on the corrected plants."""
        if self.is_vast:
            return self.calls.recount.rows(self.calls.plants[self._taken - 1], self._own)
        return self.prediction.rows_of(self.table, self.runs, self.calls.lines)

    def doubtful(self, count: int) -> Plants:
        """So many unchecked plants that are more than specks, the least certain first."""
        numbers = self.calls.by_doubt[: count + len(self._taken)]
        plants = self.select(np.union1d(self.ids_of(numbers), self._own.id))
        plants = plants[~self.is_checked(plants.id) & self.calls.can_be_reviewed(plants)]
        return plants[plants.confidence.argsort(kind="stable")[:count]]

    def meeting(self, window: Window) -> Ints:
        """The ids of the plants whose boxes reach into a window."""
        left, own = (
            np.flatnonzero(window.meets(each.left, each.top, each.width, each.height))
            for each in (self.calls.plants, self._own)
        )
        return np.sort(np.append(self._id(left[~self.layer.taken[left]] + 1), self._own.id[own]))

    def runs(self, window: Window) -> Runs:
        """The runs in a window of the grid, labelled by plant id."""
        near = [number for number in self.layer.near(window) if number in self._shapes]
        return Runs.join([self._untouched(window), self._touched(near).within(window)])

    def _untouched(self, window: Window) -> Runs:
        runs = self.prediction.runs(window)
        return runs.relabel(np.where(self.layer.taken[runs.label - 1], 0, self._id(runs.label)))

    def _touched(self, numbers: list[int]) -> Runs:
        return Runs.join([self._shapes[each].cells.labelled(self._id(each)) for each in numbers])

    def plant_at(self, point: Point) -> int:
        """The id of the plant that covers a point, or 0."""
        size, grid = self.prediction.size, self.prediction.grid
        if not Window(0, 0, *size).holds(*point):
            return 0
        return int(self.runs(Window(*cell_under(point, size, grid), 1, 1)).label.max(initial=0))

    def described_at(self, point: Point) -> dict[str, Any] | None:
        """The plant that covers a point, as `plants` gives it."""
        if not (plant := self.plant_at(point)):
            return None
        return self.described(self.select([plant]))[0]

    def described(self, plants: Plants) -> list[dict[str, Any]]:
        """Some of its plants, however far apart, as `plants` gives them."""
        each_alone = (self._outlined(plants[n], box_of(plants, n)) for n in range(len(plants)))
        return [plant for alone in each_alone for plant in alone]

    def pixels(self, plant: int) -> Runs:
        """The pixels of one plant."""
        number = int(self.number_of(plant))
        shape = self._shapes.get(number)
        cells = self.prediction.cells(number) if shape is None else shape.cells
        return cells.resized(self.prediction.grid, self.prediction.size)

    def is_too_wide(self, window: Window) -> bool:
        """Whether a window of an orthomosaic is past MOST_CELLS."""
        _, _, width, height = covering(window, self.prediction.size, self.prediction.grid)
        return self.record.mosaic and width * height > MOST_CELLS

    def plants(self) -> list[dict[str, Any]]:
        """The rows of plants.csv, each with `checked`, a `point` on the plant and its `outline`."""
        return self._outlined(self.table, Window(0, 0, *self.prediction.size))

    def view(self, window: Window | None = None) -> dict[str, Any]:
        """The `plants` that reach into a window or, if they are too many, `dots` by class."""
        if window is None:
            return {"plants": self.plants(), "dots": None}
        shown = self.meeting(window)
        if len(shown) <= MOST_OUTLINES and not self.is_too_wide(window):
            return {"plants": self._outlined(self.select(shown), window), "dots": None}
        numbers = self.number_of(shown)
        left, own = numbers[~np.isin(numbers, self._own_numbers)] - 1, np.isin(self._own.id, shown)
        x, y, codes = (
            np.append(getattr(self.calls.plants, name)[left], getattr(self._own, name)[own])
            for name in ("x", "y", "code")
        )
        places = np.column_stack([x, y])
        return {
            "plants": [],
            "dots": {NAMES[n]: thinned(places[codes == n], 0) for n in PLANT_CODES},
        }

    def _outlined(self, chosen: Plants, window: Window) -> list[dict[str, Any]]:
        """Far outside `window`, outlines end."""
        if not len(chosen):
            return []
        size, grid = self.prediction.size, self.prediction.grid
        around = box_of(chosen.merged(np.zeros(len(chosen), int)), 0)
        within = covering(around, size, grid).shared_with(
            covering(window, size, grid, _OUTLINE_REACH)
        )
        blocks, described = map(self.runs, blocks_of(within)), []
        runs = Runs.join(
            [each.relabel(each.label * np.isin(each.label, chosen.id)) for each in blocks]
        )
        own = runs.joined().by_label()
        for row, checked in zip(chosen.rows(), self.is_checked(chosen.id).tolist(), strict=True):
            if row["plant"] in own:
                outline = outline_of(own[row["plant"]], grid, size)
                described.append({**row, **outline, "checked": checked})
        return described

    def codes(self, window: Window, *, unchecked: bool = True) -> Mask:
        """Class codes for a window of the grid.

        Without `unchecked`, a plant that the user has not vouched for is NO_DATA: neither soil
        nor the model's guess. So is a cut.
        """
        shape, runs = (window.height, window.width), self.runs(window).crop(*window)
        gaps = self.prediction.gaps(window).crop(*window)
        codes = gaps.paint(np.full(len(gaps.label), NO_DATA, np.uint8), shape)
        plants = runs.paint(self.table.code[runs.label - 1], shape)
        np.copyto(codes, plants if unchecked else NO_DATA, where=plants > 0)
        if not unchecked:
            near = self.layer.near(window).values()
            said = Runs.join([each.said.labelled((each.code or 0) + 1) for each in near]).crop(
                *window
            )
            vouched = said.paint(said.label, shape)
            codes[vouched > 0] = vouched[vouched > 0] - 1
        return codes

    @cached_property
    def scene(self) -> Scene:
        """A photo's corrected scene. An orthomosaic has none, as it may not fit in memory."""
        if not isinstance(self.prediction, PhotoPrediction):
            raise ProjectError(f"{self.record.name}: an orthomosaic is read by window")
        scene = self.prediction.scene_of(self.table, self.runs, self.calls.lines)
        pixels = self.prediction.pixels(scene.photo.decoded)
        return replace(scene, photo=replace(scene.photo, rgb=pixels))


def _amended(
    whole: Census, taken: Census, own: Census, scale: GroundScale | None
) -> tuple[dict[str, int], dict[str, float], Density | None]:
    """The counts, cover and density of an orthomosaic, with some plants in place of others."""
    less, more = taken.counts, own.counts
    counts = {n: count - less[n] + more[n] for n, count in whole.counts.items()}
    cover = {n: max(0, share - taken.cover[n] + own.cover[n]) for n, share in whole.cover.items()}
    if (density := whole.density) and scale:
        crop, area = counts["crop"], scale.area_m2
        per_m2 = round(crop / area, 4), round((sum(counts.values()) - crop) / area, 4)
        density = replace(density, crop_per_m2=per_m2[0], weeds_per_m2=per_m2[1])
    return counts, cover, density


def _commonest_first(species: Counter[str]) -> dict[str, int]:
    return dict(sorted(species.items(), key=lambda each: (-each[1], each[0])))
