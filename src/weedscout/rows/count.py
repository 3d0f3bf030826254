"""The stand: the plants of each row, their spacing, the doubles and the gaps."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.rows.lines import RowLines
from weedscout.rows.peaks import Floats
from weedscout.rows.tables import GAP_COLUMNS, ROW_COLUMNS, Rows, Table, filled

ToMetres = Callable[[Floats], Floats]
"""Takes rows of (x, y) in a picture to metres on level ground."""
IsSurveyed = Callable[[Floats], NDArray[np.bool_]]

DOUBLE = 0.5
GAP = 1.75
"""Neighbours are a double under, and have a gap over, so many times the usual spacing."""
_WIDEST_ALLEY = 4
"""In row spacings. A longer bare stretch is a failed patch, in however many rows."""
CLOSED = 0.4
"""Where the crop covers this share of the ground, its plants cannot be told apart."""


class _Intervals(NamedTuple):
    """From each crop plant to the next in its row, without alleys and unseen ground."""

    row: NDArray[np.int32]
    ends: Floats
    pixels: Floats
    metres: Floats
    relative: Floats
    """Its length over the usual one."""
    is_gap: NDArray[np.bool_]


def scale_from(lines: RowLines, row_spacing: float | None) -> ToMetres | None:
    """The scale of a picture taken from straight above, if it shows neighbouring rows."""
    if row_spacing is None or (spacing := lines.spacing) is None:
        return None
    return lambda places: places * (row_spacing / spacing)


def count_stand(
    lines: RowLines,
    plants: Plants,
    to_metres: ToMetres | None = None,
    is_surveyed: IsSurveyed | None = None,
    usual: float | None = None,
) -> Rows:
    """Measure each row from its first crop plant to its last, but for alleys and unseen ground.

    For some rows of a field, give the `usual` spacing that the count of all found.
    """
    count = len(lines)
    courses = np.reshape([each[[0, -1]] for each in lines.polylines()], (-1, 2, 2))
    if not count:
        return Rows(
            filled(ROW_COLUMNS, courses, {}), Table(filled(GAP_COLUMNS, courses, {})), lines
        )
    crop = plants[(plants.row > 0) & ~plants.is_weed]
    is_open = _are_open(lines, courses, crop)
    crop = crop[is_open[crop.row - 1]]
    each, usual = _intervals(lines, crop, to_metres, is_surveyed, usual)
    measured, first, intervals = np.unique(each.row - 1, return_index=True, return_counts=True)
    courses[measured] = np.stack([each.ends[first, 0], each.ends[first + intervals - 1, 1]], axis=1)

    def total(values: Any) -> Floats:
        sums = np.full(count, np.nan)
        sums[measured] = np.bincount(each.row - 1, values, count)[measured]
        return sums

    steps, row_spacing = total(None), _row_spacing(lines.sown(plants), to_metres)
    sown, metres = (np.maximum(total(length), 1e-6) for length in (each.relative, each.metres))
    variation = np.sqrt(np.maximum(0, total(each.relative**2) * steps / sown**2 - 1))
    rows = {
        "row": np.arange(1, count + 1),
        "plants": np.where(is_open, np.bincount(crop.row - 1, minlength=count), np.nan),
        "doubles": total(each.relative < DOUBLE),
        "gaps": total(each.is_gap),
        "length_px": total(each.pixels),
        "spacing_px": total(each.pixels) / steps,
        "spacing_cv": variation,
        "gap_share": total((each.relative - 1) * each.is_gap) / sown,
        "length_m": metres,
        "spacing_cm": 100 * metres / steps,
        "spacing_sd_cm": 100 * variation * metres / steps,
        "plants_per_m": steps / metres,
        "row_spacing_m": row_spacing,
        "plants_per_ha": 1e4 * steps / metres / row_spacing,
    }
    gap = _Intervals._make(column[each.is_gap] for column in each)
    missing = np.rint(gap.relative) - 1
    gaps = {"row": gap.row, "missing": missing, "length_px": gap.pixels, "length_m": gap.metres}
    return Rows(
        filled(ROW_COLUMNS, courses, rows), Table(filled(GAP_COLUMNS, gap.ends, gaps)), lines, usual
    )


def _are_open(lines: RowLines, courses: Floats, crop: Plants) -> NDArray[np.bool_]:
    """The rows whose plants still stand apart."""
    width = lines.spacing_at(courses.mean(axis=1)) if lines.spacing else np.inf
    ground = np.hypot(*(courses[:, 1] - courses[:, 0]).T) * width
    covered = np.bincount(crop.row - 1, crop.area_px, len(lines))
    in_bands = np.bincount(crop.row - 1, crop.area_px * lines.is_band(crop), len(lines))
    is_open = (covered < CLOSED * ground) & (in_bands <= covered / 2)
    # In a closed crop, the stubs of rows at the picture's edge only seem open.
    return np.asarray(is_open & (covered @ is_open >= 0.2 * covered.sum()))


def _intervals(
    lines: RowLines,
    crop: Plants,
    to_metres: ToMetres | None,
    is_surveyed: IsSurveyed | None,
    usual: float | None,
) -> tuple[_Intervals, float | None]:
    row, along, _ = lines.bearing(np.column_stack([crop.stem_x, crop.stem_y]))
    order = np.lexsort((along, row))
    row, along, reach = row[order], along[order], np.maximum(crop.width, crop.height)[order] / 2
    places, first = lines.place_of(row, along), np.flatnonzero(row[1:] == row[:-1])
    start, end, pixels = places[first], places[first + 1], along[first + 1] - along[first]
    metres = np.full(len(first), np.nan)
    if to_metres is not None:
        metres = np.hypot(*(to_metres(end) - to_metres(start)).T)
    length = pixels if to_metres is None else metres
    known = length[length > 0]
    usual = usual or (float(np.median(known)) if len(known) else None)
    relative = length / (usual or np.nan)

    # Where the leaves meet, a plant is likelier hidden than missing.
    is_gap = (relative > GAP) & (pixels > reach[first] + reach[first + 1])
    is_sown = np.isfinite(relative)
    is_sown[is_gap] = ~_are_alleys(lines, row, along, first[is_gap], relative[is_gap])
    if is_surveyed is not None:
        for share in (0.25, 0.5, 0.75):
            is_sown[is_gap] &= is_surveyed((start + share * (end - start))[is_gap])
    columns = (row[first], np.stack([start, end], axis=1), pixels, metres, relative, is_gap)
    return _Intervals._make(column[is_sown] for column in columns), usual


def _row_spacing(lines: RowLines, to_metres: ToMetres | None) -> float:
    """In metres. It is measured on the ground, where the rows of a slanted photo are parallel."""
    if to_metres is None:
        return np.nan
    corners = to_metres(lines.corners)
    known = np.isfinite(corners[:, 0])
    if not known.any():
        return np.nan
    corners, middle = corners[known], np.median(lines.corners[known], axis=0)
    blur = float(
        np.hypot(*np.diff(to_metres(middle + np.array([(0, 0), (lines.blur, 0)])), axis=0)[0])
    )
    on_ground = replace(lines, corners=corners, number=lines.number[known], blur=blur)
    return on_ground.mean_spacing or np.nan


def _are_alleys(
    lines: RowLines, row: NDArray[np.int32], along: Floats, bare: Ints, relative: Floats
) -> NDArray[np.bool_]:
    """Which bare stretches go on through the rows beside them. Each follows a plant in `bare`."""
    spacing = lines.spacing
    length = along[bare + 1] - along[bare]
    if spacing is None or not len(bare):
        return np.zeros(len(bare), bool)
    is_wide = np.zeros(len(row), bool)
    is_wide[bare] = (relative > 2.5) & (length > 0.6 * spacing) & (length < _WIDEST_ALLEY * spacing)
    start, end = (lines.place_of(row[bare], along[each]) for each in (bare, bare + 1))
    aside = (end - start)[:, ::-1] * (-1, 1) * (spacing / length)[:, None]
    span = 2 * np.abs(along).max() + 1
    beside, also_bare = np.zeros((2, len(bare)))
    for rows_away in (-2, -1, 1, 2):
        there = lines.bearing((start + end) / 2 + rows_away * aside)
        plant = np.searchsorted(row * span + along, there.row * span + there.along) - 1
        plant = plant.clip(0, len(row) - 2)
        is_row = (
            (there.off < 0.3 * spacing) & (row[plant] == there.row) & (row[plant + 1] == there.row)
        )
        beside += is_row
        also_bare += is_row & is_wide[plant]
    return is_wide[bare] & (also_bare > 0.6 * beside)
