"""What adding or removing a crop row does to the lines, and to the plants' places in them."""

from dataclasses import replace

import numpy as np

from weedscout.core.plants import Plants
from weedscout.project.corrections import RowAdded, RowEdit
from weedscout.project.grids import Point
from weedscout.rows.lines import RowLines

_BLURS_A_PLANT = 3


def reach_of(lines: RowLines) -> float:
    """How far a line that is drawn by hand may be from the stems of its row, in pixels."""
    return min(_BLURS_A_PLANT * lines.blur, (lines.spacing or np.inf) / 3)


def row_at(lines: RowLines, point: Point) -> int:
    """The number of the row that runs by a point, or 0."""
    if not len(lines):
        return 0
    row, _, off = lines.bearing(np.array([point], float))
    return int(row[0]) if off[0] <= reach_of(lines) else 0


def is_a_row(lines: RowLines, course: np.ndarray) -> bool:
    """Whether most of a line runs along rows that are there."""
    spots = np.linspace(course[:-1], course[1:], 9).reshape(-1, 2)
    return bool(len(lines) and np.mean(lines.bearing(spots).off <= reach_of(lines)) > 0.5)


def edited(lines: RowLines, plants: Plants, edit: RowEdit) -> tuple[RowLines, Plants]:
    """The rows are numbered anew. No plant changes its class, and none leaves a row for another."""
    if isinstance(edit, RowAdded) and is_a_row(lines, np.array(edit.points)):
        return lines, plants  # another model has found it
    if not len(lines):
        lines = replace(lines, blur=_blur_among(plants))
    courses, row = dict(enumerate(lines.polylines(), 1)), plants.row
    if isinstance(edit, RowAdded):
        courses[len(lines) + 1] = course = np.array(edit.points, float)
        if len(alone := RowLines.of([course], lines.blur)):
            free = np.flatnonzero(row == 0)
            off = alone.bearing(np.column_stack([plants.stem_x, plants.stem_y])[free]).off
            row = row.copy()
            row[free[off <= reach_of(lines)]] = len(lines) + 1
    else:
        courses.pop(row_at(lines, edit.point), None)
    after = RowLines.of(list(courses.values()), lines.blur, lines.evidence)
    number_of = {each.tobytes(): number for number, each in enumerate(after.polylines(), 1)}
    renumbered = np.zeros(len(lines) + 2, np.int32)
    renumbered[list(courses)] = [number_of.get(each.tobytes(), 0) for each in courses.values()]
    return after, replace(plants, row=renumbered[row])


def _blur_among(plants: Plants) -> float:
    crop = plants if plants.is_weed.all() else plants[~plants.is_weed]
    lengths = np.maximum(crop.width, crop.height)
    return max(1.0, float(np.median(lengths)) / _BLURS_A_PLANT) if len(crop) else 1.0
