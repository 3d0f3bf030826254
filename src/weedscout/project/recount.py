"""The stand of a large orthomosaic after corrections, without counting all of its rows again.

Each row in which a crop plant came, went or moved is counted anew, among its neighbours, which tell
an alley from a gap. The usual spacings of plants and of rows stay those of the whole field.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.project.calls import Calls
from weedscout.project.prediction import MosaicPrediction
from weedscout.rows.lines import RowLines
from weedscout.rows.tables import Rows, Table

_BESIDE = np.array([-2, -1, 0, 1, 2])
_SPOTS = np.linspace(0, 1, 9)


def recount(calls: Calls, taken: Plants, own: Plants) -> Rows:
    """With the user's `own` plants in place of those of the model that were `taken`."""
    whole, before, after = calls.rows, _stems_by_row(taken), _stems_by_row(own)
    columns = {name: each.copy() for name, each in whole.columns.items()}
    changed = [row for row in before | after if before.get(row) != after.get(row)]
    gaps = [_part(whole.gaps, ~np.isin(whole.gaps["row"], changed))]
    for row in changed:
        key = (row, before.get(row), after.get(row))
        if key not in calls.recounted:
            calls.recounted[key] = _count_row(calls, row, taken, own)
        gaps.append(calls.recounted[key].gaps.columns)
        for name, cell in calls.recounted[key].columns.items():
            columns[name][row - 1] = cell.item()
    joined = {name: np.concatenate([each[name] for each in gaps]) for name in gaps[0]}
    return replace(whole, columns=columns, gaps=Table(joined))


def _stems_by_row(plants: Plants) -> dict[int, frozenset[tuple[float, ...]]]:
    crop = plants[(plants.row > 0) & ~plants.is_weed]
    stems = np.column_stack([crop.stem_x, crop.stem_y, crop.width, crop.height]).round(1)
    rows = np.unique(crop.row).tolist()
    return {row: frozenset(map(tuple, stems[crop.row == row].tolist())) for row in rows}


def _count_row(calls: Calls, row: int, taken: Plants, own: Plants) -> Rows:
    lines, seen, whole = calls.lines, cast(MosaicPrediction, calls.prediction), calls.rows
    near = _neighbours(lines, row)
    plants = calls.in_rows(near)
    plants = Plants.concatenate(
        [plants[~np.isin(plants.id, taken.id)], own[np.isin(own.row, near)]]
    )
    plants = plants.with_columns(row=np.searchsorted(near, plants.row) + 1)
    kept = np.isin(lines.number, near)
    numbers = np.searchsorted(near, lines.number[kept]).astype(np.int32) + 1
    lines = replace(lines, corners=lines.corners[kept], number=numbers)
    found, number = seen.rows_of(plants, seen.runs, lines, whole.usual), near.searchsorted(row) + 1
    entry, gaps = (_part(each, each["row"] == number) for each in (found, found.gaps))
    entry["row"][:], gaps["row"][:] = row, row
    entry["plants_per_ha"] *= entry["row_spacing_m"] / whole["row_spacing_m"][0]
    entry["row_spacing_m"][:] = whole["row_spacing_m"][0]
    return replace(found, columns=entry, gaps=Table(gaps))


def _neighbours(lines: RowLines, row: int) -> Ints:
    """The numbers of a row and of those that run beside it, rising."""
    start, end = lines.corners[lines.number == row][[0, -1]]
    way = end - start
    aside = way[::-1] * (-1, 1) / np.hypot(*way) * (lines.spacing or 0)
    places = start + _SPOTS[:, None, None] * way + _BESIDE[:, None] * aside
    return np.union1d(lines.bearing(places.reshape(-1, 2)).row, [row])


def _part(table: Table, which: np.ndarray) -> dict[str, np.ndarray]:
    return {name: each[which] for name, each in table.columns.items()}
