"""The stand of a large orthomosaic after corrections, without counting all of its rows again.

A row's gaps depend on its own crop and on that of two rows to either side. So only the rows near a
crop plant that came, went or moved are counted anew, by the usual figures of the whole field.
"""

from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.project.prediction import MosaicPrediction, Prediction
from weedscout.rows.lines import RowLines
from weedscout.rows.tables import Columns, Rows, Table

_BESIDE = np.arange(-2, 3)
_SPOTS = np.linspace(0, 1, 9)

_Stems = frozenset[tuple[float, ...]]


class Recount:
    """Starts from the count of the model's own plants, and keeps each row that it has counted."""

    def __init__(self, seen: Prediction, plants: Plants, whole: Rows) -> None:
        self._seen, self._plants, self._whole = cast(MosaicPrediction, seen), plants, whole
        self._lines, self._counted = whole.lines, dict[object, tuple[Columns, Columns]]()
        self._near = cache(lambda row: _neighbours(whole.lines, row).tolist())
        home = self._home(plants)
        self._order = home.argsort(kind="stable")
        self._starts = np.searchsorted(home[self._order], np.arange(len(whole.lines) + 2))

    def rows(self, taken: Plants, own: Plants) -> Rows:
        """With the user's `own` plants in place of those of the model that were `taken`."""
        whole, before, after = self._whole, self._stems(taken), self._stems(own)
        changes = {n: (n, before.get(n), after.get(n)) for n in before | after}
        changes = {n: each for n, each in changes.items() if each[1] != each[2]}
        keys = {
            row: (row, *map(changes.get, self._near(row)))
            for row in {row for changed in changes for row in self._near(changed)}
        }
        if missing := [row for row, key in keys.items() if key not in self._counted]:
            found = self._count(missing, taken, own)
            for row in missing:
                entry, gaps = (_part(each, each["row"] == row) for each in (found, found.gaps))
                self._counted[keys[row]] = entry, gaps
        counted = [self._counted[key] for key in keys.values()]
        rows = _in_place(whole, list(keys), [entry for entry, _ in counted])
        gaps = _in_place(whole.gaps, list(keys), [gaps for _, gaps in counted])
        return replace(whole, columns=rows, gaps=Table(gaps))

    def _home(self, plants: Plants) -> Ints:
        """The row of each crop plant, or the nearest for a stray. Weeds have 0."""
        home = np.where(plants.is_weed, 0, plants.row).astype(np.int64)
        strays = np.flatnonzero(~plants.is_weed & (plants.row == 0))
        if len(strays) and len(self._lines):
            home[strays] = self._lines.bearing(plants[strays].centroids).row
        return home

    def _stems(self, plants: Plants) -> dict[int, _Stems]:
        home = self._home(plants)
        stems = np.column_stack([plants.stem_x, plants.stem_y, plants.area_px]).round(1)
        rows = np.unique(home[home > 0]).tolist()
        return {row: frozenset(map(tuple, stems[home == row].tolist())) for row in rows}

    def _count(self, rows: list[int], taken: Plants, own: Plants) -> Rows:
        """Some rows, among their neighbours, under the numbers that they have in the field."""
        lines, near = self._lines, np.unique(np.concatenate([self._near(row) for row in rows]))
        parts = [self._order[self._starts[row] : self._starts[row + 1]] for row in near]
        left = self._plants[np.concatenate(parts)]
        left, own = left[~np.isin(left.id, taken.id)], own[np.isin(self._home(own), near)]
        plants = Plants.concatenate([left, own])
        plants = plants.with_columns(row=np.searchsorted(near, plants.row, "right"))
        kept = np.isin(lines.number, near)
        numbers = np.searchsorted(near, lines.number[kept], "right").astype(np.int32)
        lines = replace(lines, corners=lines.corners[kept], number=numbers)
        found = self._seen.rows_of(plants, self._seen.runs, lines, self._whole.usual)
        for table in (found, found.gaps):
            table["row"][:] = near[table["row"].astype(int) - 1]
        spacing = self._whole["row_spacing_m"][0]
        found["plants_per_ha"][:] *= found["row_spacing_m"] / spacing
        found["row_spacing_m"][:] = spacing
        return found


def _neighbours(lines: RowLines, row: int) -> Ints:
    """The numbers of a row and of those that run beside it."""
    start, end = lines.corners[lines.number == row][[0, -1]]
    way = end - start
    aside = way[::-1] * (-1, 1) / np.hypot(*way) * (lines.spacing or 0)
    places = start + _SPOTS[:, None, None] * way + _BESIDE[:, None] * aside
    return np.union1d(lines.bearing(places.reshape(-1, 2)).row, [row])


def _part(table: Table, which: np.ndarray) -> Columns:
    return {name: each[which] for name, each in table.columns.items()}


def _in_place(table: Table, rows: list[int], parts: list[Columns]) -> Columns:
    """A table's columns, with other entries for some rows."""
    parts = [_part(table, ~np.isin(table["row"], rows)), *parts]
    order = np.concatenate([each["row"] for each in parts]).argsort(kind="stable")
    return {name: np.concatenate([each[name] for each in parts])[order] for name in table.columns}
