"""The corrections that a user can make."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weedscout.classes import CROP, NAMES, SOIL
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window
from weedscout.project.corrections import (
    Complete,
    Correction,
    Cut,
    Join,
    PlantMark,
    RowAdded,
    RowRemoved,
    SpeciesMark,
    Stroke,
)
from weedscout.project.grids import Point
from weedscout.project.history import History
from weedscout.project.result import Result
from weedscout.project.results import Results
from weedscout.project.row_edits import edited, is_a_row, row_at
from weedscout.project.store import ChangedError, ProjectError, TooLargeError

_ROW_TRIAL = 1000
"""So many plants show how long a row must be."""


@dataclass(frozen=True)
class Pick:
    """The plant under a point. With `area_px`, it must still be the plant that the caller saw."""

    x: float
    y: float
    area_px: int | None = None


@dataclass(frozen=True)
class Marked:
    """The step that a call to mark stored, if any, and the picks that it left alone, by index."""

    step: int | None
    passed_over: list[int]


class Editor:
    """Each call is one step to undo, and is on disk when it returns."""

    def __init__(self, results: Results, history: History) -> None:
        self._results = results
        self._history = history
        self._editing = threading.Lock()

    def mark(
        self, photo_id: int, picks: Sequence[Pick], code: int, *, unchecked_only: bool = False
    ) -> Marked:
        """Give plants a class; the code of soil says that they are not plants.

        With `unchecked_only`, a plant that has been corrected meanwhile is passed over.
        """
        _check(code, picks)
        self._results.get(photo_id)  # any wait for the model must not hold up other photos
        with self._editing:
            result = self._results.get(photo_id)
            plants = _picked(result, picks, strictly=not unchecked_only)
            if unchecked_only:
                plants = np.where(result.is_checked(plants), 0, plants).tolist()
            marks = [
                PlantMark(code, result.pixels(plant)) for plant in dict.fromkeys(plants) if plant
            ]
            step = self._history.add(photo_id, marks) if marks else None
        return Marked(step, [index for index, plant in enumerate(plants) if not plant])

    def name(
        self,
        photo_id: int,
        picks: Sequence[Pick],
        species: str,
        code: int,
        *,
        taken_out: Sequence[Pick] = (),
    ) -> Marked:
        """Give plants a species with its class, or with no name just the class.

        Crop without a name is an example of what no weed's species may take.
        Those `taken_out` keep their class, and get no species until they are named themselves.
        A plant that has changed meanwhile is passed over.
        """
        _check(code, [*picks, *taken_out])
        self._results.get(photo_id)
        with self._editing:
            result, step = self._results.get(photo_id), list[Correction]()
            plants, others = (_picked(result, each, strictly=False) for each in (picks, taken_out))
            for pixels in (result.pixels(plant) for plant in dict.fromkeys(plants) if plant):
                step.append(PlantMark(code, pixels))
                step += [SpeciesMark(species, code, pixels)] * (bool(species) or code == CROP)
            step += [SpeciesMark("", SOIL, result.pixels(each)) for each in others if each]
            stored = self._history.add(photo_id, step) if step else None
        return Marked(stored, [index for index, plant in enumerate(plants) if not plant])

    def join(self, photo_id: int, picks: Sequence[Pick]) -> None:
        """Make one plant of several pieces, which need not touch."""
        self._results.get(photo_id)
        with self._editing:
            result = self._results.get(photo_id)
            if len(pieces := set(_picked(result, picks, strictly=True))) < 2:
                raise ProjectError("Select at least two pieces to join.")
            _check_reach(result, _around([(pick.x, pick.y) for pick in picks], 0))
            self._history.add(photo_id, [Join(Runs.join([*map(result.pixels, pieces)]))])

    def add_row(self, photo_id: int, points: Sequence[Point]) -> None:
        """Lay a crop row along a line. The plants beside it are counted in it."""
        self._results.get(photo_id)
        with self._editing:
            result = self._results.get(photo_id)
            calls, course = result.calls, np.clip(points, 0, result.prediction.size)
            course = course[np.append(True, np.diff(course, axis=0).any(axis=1))]
            added = RowAdded(_plain(course.tolist()))
            if len(course) > 1 and is_a_row(calls.lines, course):
                raise ProjectError("There is a row there already. To redraw it, remove it first.")
            trial = (
                edited(calls.lines, calls.plants[:_ROW_TRIAL], added) if len(course) > 1 else None
            )
            if not trial or len(trial[0]) == len(calls.lines):
                raise ProjectError("That line is too short for a row.")
            self._history.add(photo_id, [added])

    def remove_row(self, photo_id: int, point: Point) -> None:
        """Take away the crop row that runs by a point. Its plants stay, and keep their classes."""
        self._results.get(photo_id)
        with self._editing:
            if not row_at(self._results.get(photo_id).calls.lines, point):
                raise ChangedError("There is no row there. Pick a white line to remove it.")
            self._history.add(photo_id, [RowRemoved(*_plain([point]))])

    def brush(self, photo_id: int, points: Sequence[Point], radius: float, code: int) -> None:
        """Paint a class along a line; the code of soil rubs out.

        A stroke that starts on a plant of its class adds to that plant. Any other makes a new one.
        """
        _check(code, points)
        result = self._results.get(photo_id)
        _check_reach(result, _around(points, radius))
        plant = result.plant_at(points[0])
        step: list[Correction] = [Stroke(code, _plain(points), float(radius))]
        if plant and result.select([plant]).code[0] == code and not result.is_checked(plant):
            step.insert(0, PlantMark(code, result.pixels(plant)))
        with self._editing:
            self._history.add(photo_id, step)

    def split(self, photo_id: int, points: Sequence[Point]) -> None:
        """Separate plants along a line. One that splits nothing is not stored."""
        if len(points) < 2:
            raise ProjectError("A line that splits plants needs at least two points.")
        _check_reach(self._results.get(photo_id), _around(points, 0))
        with self._editing:
            layer, cut = self._results.get(photo_id).layer, Cut(_plain(points))
            if layer.then([cut]).plant_count > layer.plant_count:
                self._history.add(photo_id, [cut])

    def confirm(self, photo_id: int, window: Window | None = None) -> None:
        """Vouch for a window, or the whole picture: for every plant, and that it has no others."""
        whole = Window(0, 0, *self._results.get(photo_id).prediction.size)
        with self._editing:
            result = self._results.get(photo_id)
            _check_reach(result, window or whole)
            plants = result.select(result.meeting(window or whole))
            is_inside = (window or whole).holds(plants.x, plants.y)
            plants = plants[is_inside & ~result.is_checked(plants.id)]
            marks = [
                PlantMark(code, result.pixels(plant))
                for plant, code in zip(plants.id.tolist(), plants.code.tolist(), strict=True)
            ]
            self._history.add(photo_id, [*marks, Complete(window)])


def _picked(result: Result, picks: Sequence[Pick], *, strictly: bool) -> list[int]:
    """The id of each plant. One that has changed gets 0, or `strictly` an error."""
    plants = [result.plant_at((pick.x, pick.y)) for pick in picks]
    found = result.select([plant for plant in plants if plant])
    areas = dict(zip(found.id.tolist(), found.area_px.tolist(), strict=True))
    for index, pick in enumerate(picks):
        if pick.area_px not in (None, areas.get(plants[index])):
            plants[index] = 0
        if strictly and not plants[index]:
            raise ChangedError(
                f"The plant at {pick.x:g}, {pick.y:g} has changed or gone. Pick it again."
            )
    return plants


def _check(code: int, places: Sequence[object]) -> None:
    if code not in NAMES:
        raise ProjectError(f"{code} is not a class code.")
    if not places:
        raise ProjectError("A correction needs at least one point.")


def _check_reach(result: Result, window: Window) -> None:
    if result.is_too_wide(window):
        raise TooLargeError("That is too much of the orthomosaic for one step. Zoom in first.")


def _around(points: Sequence[Point], radius: float) -> Window:
    corner, sides = np.min(points, axis=0) - radius, np.ptp(points, axis=0) + 2 * radius
    return Window(*(int(each) for each in (*corner, *sides)))


def _plain(points: Sequence[Point]) -> list[Point]:
    return [(float(x), float(y)) for x, y in points]
