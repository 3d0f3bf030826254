"""What corrections do to the plants that a model saw.

Only the plants that a correction touches are ever read, so the picture may have any size.
"""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import NO_DATA, PLANT_CODES
from weedscout.core.runs import NO_RUNS, Runs
from weedscout.core.tiling import Window
from weedscout.project.calls import Calls
from weedscout.project.corrections import (
    Complete,
    Correction,
    Cut,
    Join,
    PlantMark,
    RowAdded,
    RowEdit,
    RowRemoved,
    SpeciesMark,
    Stroke,
)
from weedscout.project.grids import Point, cell_under, covering
from weedscout.project.namer import Namer
from weedscout.project.prediction import Prediction

_BANK = 3
"""The cells this near a cut show on which side of it a leaf lies."""
_WIDEST_GAP = 64
"""How far from a cut a plant may be, in cells, and still have loose parts on both sides of it."""


@dataclass(frozen=True, eq=False)
class Shape:
    """A plant that a correction has touched, or ground that one has cleared, on the grid."""

    cells: Runs
    code: int | None
    """None while its class is still the model's. NO_DATA for a cut, which runs through leaves."""
    plant: int = 0
    """The id of the model's plant that it is left of, while its class is the model's."""
    stem: Point | None = None
    said: Runs = NO_RUNS
    """The cells that the user vouched for: all but the rim that another model adds."""
    brushed: bool = False
    species: str | None = None
    """As the user named it. "" if it is to have none, and None while its look-alikes decide."""
    green_share: float = np.nan
    """That of the model's plants that it was made of."""

    @property
    def is_plant(self) -> bool:
        return self.code is None or self.code in PLANT_CODES


class Layer:
    """Corrections applied in order. It does not depend on the sensitivity, and never changes.

    `shapes` stand in for the model's plants that are `taken`. One that continues such a plant has
    its id as its number, and new ones count on to the `last`.
    """

    def __init__(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self.shapes: dict[int, Shape] = {}
        self.taken = np.zeros(len(prediction.plants), bool)
        self.complete = False
        self.last = len(prediction.plants)
        self._confirmed: tuple[Window, ...] = ()
        self._row_edits: tuple[RowEdit, ...] = ()
        self._calls = lru_cache(maxsize=2)(partial(Calls, prediction))  # shared with later layers
        self._index = np.zeros((0, 5), np.int64)

    def then(self, corrections: Iterable[Correction]) -> "Layer":
        """The layer after further corrections."""
        after = copy(self)
        after.shapes, after.taken = dict(self.shapes), self.taken.copy()
        for correction in corrections:
            match correction:
                case PlantMark():
                    after._mark(correction)
                case SpeciesMark():
                    for number, shape in after._mostly_under(correction.pixels):
                        after._put(replace(shape, species=correction.name), number)
                case Join():
                    after._join(correction)
                case RowAdded() | RowRemoved():
                    after._row_edits += (correction,)
                case Stroke():
                    after._brush(correction)
                case Cut():
                    after._cut(correction)
                case Complete():
                    after._complete(correction.window)
        return after

    def calls(self, sensitivity: float, namer: Namer) -> Calls:
        """The model's own plants, in the rows as the user has left them."""
        return self._calls(sensitivity, namer, self._row_edits)

    @property
    def plant_count(self) -> int:
        """The model's plants that are left, and the shapes that are plants."""
        return int((~self.taken).sum()) + sum(each.is_plant for each in self.shapes.values())

    def near(self, window: Window) -> dict[int, Shape]:
        """The shapes that may have cells in a window of the grid."""
        close = self._index[window.meets(*self._index.T[1:]), 0].tolist()
        return {each: self.shapes[each] for each in close if each in self.shapes}

    def speaks_of(self, window: Window) -> bool:
        """Whether the user has corrected or confirmed anything in a window of the grid."""
        confirmed = any(window.meets(*each) for each in self._confirmed)
        return confirmed or any(shape.said for shape in self.near(window).values())

    def _mark(self, mark: PlantMark) -> None:
        said = mark.pixels.resized(self.prediction.size, self.prediction.grid)
        # Two models never outline a plant alike. A mark takes the whole of a plant that it mostly
        # covers, or a marked crop plant would keep a rim of weed.
        self._lay(Shape(said, mark.code, said=said), partial(_is_mostly_under, said))

    def _join(self, join: Join) -> None:
        """The largest piece gives its class, unless the user has classed another."""
        if len(pieces := self._mostly_under(join.pixels)) < 2:
            return
        pieces.sort(key=lambda each: (each[1].code is None, -each[1].cells.area))
        (number, first), shapes = pieces[0], [shape for _, shape in pieces]
        for other, shape in pieces[1:]:
            self._put(replace(shape, cells=NO_RUNS), other)
        cells = reduce(or_, (each.cells for each in shapes))
        whole = replace(
            first,
            cells=cells,
            said=NO_RUNS if first.code is None else cells,
            stem=next((each.stem for each in shapes if each.stem), None),
            brushed=all(each.brushed for each in shapes),
            green_share=_green_share(shapes),
        )
        self._put(whole, number)

    def _mostly_under(self, pixels: Runs) -> list[tuple[int, Shape]]:
        cells = pixels.resized(self.prediction.size, self.prediction.grid)
        near = self._all_near(cells.box) if cells else {}
        return [each for each in near.items() if _is_mostly_under(cells, each[1])]

    def _brush(self, stroke: Stroke) -> None:
        size, grid = self.prediction.size, self.prediction.grid
        said, start = stroke.cells(size, grid), cell_under(stroke.points[0], size, grid)
        self._lay(
            Shape(said, stroke.code, said=said, brushed=True),
            lambda old: old.code == stroke.code and (old.brushed or start in old.cells),
        )

    def _cut(self, cut: Cut) -> None:
        size, grid = self.prediction.size, self.prediction.grid
        if not (cells := cut.cells(size, grid)):
            return
        line = np.multiply(cut.points, grid) / size
        banks = Stroke(NO_DATA, line.tolist(), _BANK).cells(grid, grid)
        for number, shape in self._all_near(covering(cells.box, grid, grid, _WIDEST_GAP)).items():
            crossed = shape.is_plant and shape.cells.box.meets(*cells.box)
            if crossed and len(sides := _sides(shape.cells, cells, banks, line)) > 1:
                rooted = shape.stem and min(sides, key=partial(_distance, shape.stem))
                for side in sides:
                    stem = shape.stem if side is rooted else None
                    part = replace(shape, cells=side, said=shape.said & side, stem=stem)
                    self._put(part, number if side is sides[0] else None)
        self._lay(Shape(cells, NO_DATA, said=cells), lambda _: False)

    def _complete(self, window: Window | None) -> None:
        size, grid, plants = self.prediction.size, self.prediction.grid, self.prediction.plants
        self.complete |= window is None
        window = window or Window(0, 0, *size)
        self.taken |= window.encloses(plants.left, plants.top, plants.width, plants.height)
        on_grid = covering(window, size, grid)
        self._confirmed += (on_grid,)
        for number, shape in self.near(on_grid).items():
            if on_grid.encloses(*shape.cells.box):
                self._put(replace(shape, cells=shape.said), number)

    def _lay(self, new: Shape, joins: Callable[[Shape], bool]) -> None:
        """Put a shape over the others. Of those that it overlaps, some become a part of it.

        It gets the stem and the number of the largest of them, or else any stem that it covers.
        """
        if not (drawn := new.cells):
            return
        under = [each for each in self._all_near(drawn.box).items() if each[1].cells & drawn]
        number, parts = None, list[Shape]()
        for other, old in sorted(under, key=lambda each: (not joins(each[1]), -each[1].cells.area)):
            if joins(old):
                number, brushed = number or other, new.brushed and old.brushed
                said = new.said | old.said if old.code == new.code else new.said
                if new.species is None and (old.code == new.code or not old.species):
                    new = replace(new, species=old.species)
                new = replace(new, green_share=_green_share(parts := [*parts, old]))
                cells, stem = new.cells | old.cells, new.stem or old.stem
                new = replace(new, cells=cells, stem=stem, said=said, brushed=brushed)
                old = replace(old, cells=NO_RUNS)
            elif old.stem and old.stem in drawn and new.code != NO_DATA:
                new, old = replace(new, stem=new.stem or old.stem), replace(old, stem=None)
            self._put(replace(old, cells=old.cells - drawn, said=old.said - drawn), other)
        self._put(new, number)

    def _all_near(self, window: Window) -> dict[int, Shape]:
        """The shapes near a window, and as shapes too the model's plants in it."""
        seen = self.prediction
        plants = np.unique(seen.runs(window).label)
        plants = plants[~self.taken[plants - 1]]
        greens = seen.plants.green_share[plants - 1].tolist()
        return self.near(window) | {
            plant: Shape(seen.cells(plant), None, plant, seen.stem(plant), green_share=green)
            for plant, green in zip(plants.tolist(), greens, strict=True)
        }

    def _put(self, shape: Shape, number: int | None) -> None:
        if number is None:
            number = self.last = self.last + 1
        self.taken[number - 1 : number] = True
        if shape.cells:
            self.shapes[number] = shape
            self._index = np.vstack([self._index, (number, *shape.cells.box)])
        else:
            self.shapes.pop(number, None)


def _is_mostly_under(cells: Runs, shape: Shape) -> bool:
    return shape.is_plant and 2 * (shape.cells & cells).area > shape.cells.area


def _green_share(parts: list[Shape]) -> float:
    """By area, over the parts that have one."""
    known = [(e.green_share, e.cells.area) for e in parts if not np.isnan(e.green_share)]
    shares, areas = np.reshape(known, (-1, 2)).T
    return float(np.average(shares, weights=areas)) if known else np.nan


def _distance(point: Point, cells: Runs) -> float:
    row, start, end = cells.row, cells.column, cells.end
    return float(np.hypot(np.clip(point[0], start, end) - point[0], row + 0.5 - point[1]).min())


def _sides(plant: Runs, cut: Runs, banks: Runs, line: NDArray[np.float64]) -> list[Runs]:
    """The plants that a cut makes of one, the largest first.

    A plant may come in loose parts. Each stays with the nearest larger part, unless the cut runs
    between them, or severed the two and has them on opposite banks.
    """
    parts = [(part, whole) for whole in plant.parts() for part in (whole - cut).parts()]
    parts.sort(key=lambda each: -each[0].area)
    centres = np.array([part.centroid for part, _ in parts])
    is_left = [_is_left(part & banks, line) for part, _ in parts]
    sides: dict[int, Runs] = {}
    owner: list[int] = []
    for index, (part, whole) in enumerate(parts):
        by_distance = np.hypot(*(centres[:index] - centres[index]).T).argsort().tolist()
        partners = (
            owner[other]
            for other in by_distance
            if (parts[other][1] is not whole or is_left[other] == is_left[index])
            and not _crosses(line, centres[other], centres[index])
        )
        owner.append(next(partners, index))
        sides[owner[-1]] = sides.get(owner[-1], NO_RUNS) | part
    return list(sides.values())


def _is_left(cells: Runs, line: NDArray[np.float64]) -> bool:
    """Whether most of some cells lie to the left of the nearest stretch of a line."""
    row, column, _ = cells.pixels()
    along = np.diff(line, axis=0)
    start, along = line[:-1][along.any(axis=1)], along[along.any(axis=1)]
    if not (len(row) and len(along)):
        return False
    to = np.column_stack([column, row])[:: 1 + len(row) // 200, None] + 0.5 - start
    share = ((to * along).sum(axis=2) / (along**2).sum(axis=1)).clip(0, 1)
    nearest = np.linalg.norm(to - share[..., None] * along, axis=2).argmin(axis=1)
    (x, y), (across, down) = to[np.arange(len(to)), nearest].T, along[nearest].T
    return bool((across * y > down * x).mean() > 0.5)


def _crosses(line: NDArray[np.float64], one: NDArray, other: NDArray) -> bool:
    """Whether the way between two points crosses a line."""

    def left_of(start: NDArray, end: NDArray, point: NDArray) -> NDArray[np.bool_]:
        along, to = (end - start).T, (point - start).T
        return along[0] * to[1] > along[1] * to[0]

    start, end = line[:-1], line[1:]
    apart = left_of(start, end, one) != left_of(start, end, other)
    return bool((apart & (left_of(one, other, start) != left_of(one, other, end))).any())
