"""What a trial's plots add to the stand: rows that end short of a plot's edge, and hedges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from weedscout.geo.tangent_plane import Floats
from weedscout.rows.count import GAP
from weedscout.rows.tables import MOSTLY_MERGED
from weedscout.scouting.amounts import Amounts
from weedscout.scouting.findings import Lines, ScoutedImage
from weedscout.scouting.survey_area import SurveyArea, places_of

_FEWEST = 3
_SAME_GAP_M = 0.1
_LONGEST_PLOT_M = 1000


def unless_merged(amounts: Amounts, rows: Lines) -> Amounts:
    """Without a count in the rows, if the plants in most of those have grown together."""
    lengths = np.nan_to_num(rows.column("length_px"), nan=1)
    if lengths @ np.isnan(rows.column("plants")) <= MOSTLY_MERGED * lengths.sum():
        return amounts
    return replace(amounts, stand=amounts.stand * (np.nan, 1, 1))


def bare_ends(
    ground: SurveyArea, images: Sequence[ScoutedImage], outlines: Sequence[shapely.Geometry]
) -> Floats:
    """What to add to each plot's `Amounts.stand` for gaps that only its WGS84 outline shows.

    Outlines often take in some of the alley, so a row is held against that end of all the others.
    """
    shapes, added = [ground.shape(each) for each in outlines], np.zeros((len(outlines), 3))
    ends, steps, course = [], [], None
    for plot, places in _rows_in(ground, images, shapes):
        middle = places.mean(axis=0)
        axis = np.linalg.svd(places - middle, full_matrices=False)[2][0]
        course = axis if course is None else course
        axis = axis if axis @ course > 0 else -axis
        line = shapely.LineString(middle + np.outer((-_LONGEST_PLOT_M, _LONGEST_PLOT_M), axis))
        edges = (shapely.get_coordinates(line & shapes[plot]) - middle) @ axis
        along = np.sort((places - middle) @ axis)
        if len(edges) == 2:
            steps.append(np.median(np.diff(along)))
            margins = along[0] - edges.min(), edges.max() - along[-1]
            ends.append((plot, middle + np.outer(along[[0, -1]], axis), axis, margins))
    if not ends:
        return added
    usual, step = np.median([each[-1] for each in ends], axis=0), np.median(steps)
    known = shapely.STRtree(ground.shape(ground.gaps.shape))
    for plot, tips, axis, margins in ends:
        for tip, outward, bare in zip(tips, (-axis, axis), margins - usual, strict=True):
            spot = shapely.Point(tip + outward * bare / 2)
            is_new = bare > GAP * step and not len(known.query(spot, "dwithin", _SAME_GAP_M))
            if is_new and ground.surveyed.contains(spot):
                added[plot] += 0, 1, round(bare / step)
    return added


def _rows_in(
    ground: SurveyArea, images: Sequence[ScoutedImage], shapes: Sequence[shapely.Geometry]
) -> list[tuple[int, Floats]]:
    """The index of a plot and the places of one of its rows. A photo may show only part of one."""
    tree, parts = shapely.STRtree(shapes), [np.zeros((0, 5))]
    wholes = [each.whole for each in images]
    for plants, counted in ground.batches:
        image = images[plants.image[0]]
        if image.footprint and image.footprint.is_mosaic:
            crop = plants[counted & ~plants.is_weed & (plants.row > 0)]
            places = ground.metres(places_of(crop))
            plant, plot = tree.query(shapely.points(places), "within")
            whole = np.full(len(plot), wholes.index(image.whole))
            parts.append(np.column_stack([plot, whole, crop.row[plant], places[plant]]))
    table = np.concatenate(parts)
    table = table[np.lexsort(table[:, :3].T)]
    rows = np.split(table, np.flatnonzero(np.diff(table[:, :3], axis=0).any(axis=1)) + 1)
    return [(int(each[0, 0]), each[:, 3:]) for each in rows if len(each) >= _FEWEST]
