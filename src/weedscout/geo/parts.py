"""Telling the files of one orthomosaic from those of another flight over the same ground."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from weedscout.core.grouping import grouped, name_likeness
from weedscout.core.plants import Plants
from weedscout.geo.surveyed_image import Footprint, SurveyedImage
from weedscout.geo.tangent_plane import Floats, Plane

TOUCHING_DEGREES = 1e-6
"""About 10 cm. A plant so near an edge may be cut by it."""
SAME_PLACE_M = 0.01
"""Two flights place no plant as alike as this, and two files of one flight place most."""
FEWEST_PLANTS = 3
Places = list[tuple[Floats, Floats]]


def footprints_of(images: Iterable[SurveyedImage]) -> list[Footprint]:
    """Those of `with_parts`. It goes through the images once, and keeps just the plants' places."""
    return with_parts((each.footprint, [each.plants]) for each in images)


def with_parts(images: Iterable[tuple[Footprint, Sequence[Plants]]]) -> list[Footprint]:
    """The footprints, with one `flight` and one `part_of` for the files of each orthomosaic.

    Files that meet are parts of one, unless their dates or the plants in their overlap differ.
    """
    footprints: list[Footprint] = []
    places = {}
    for index, (footprint, batches) in enumerate(images):
        footprints.append(footprint)
        if footprint.is_mosaic:
            places[index] = [
                (each.longitude, each.latitude) for each in batches if not each.patch.any()
            ]

    firsts = {each.joined: index for index, each in enumerate(footprints)}
    mosaics = np.array(list(places), int)
    grounds = np.array([footprints[index].ground for index in mosaics], object)
    meeting = mosaics[shapely.STRtree(grounds).query(grounds, "dwithin", TOUCHING_DEGREES)]
    joins, rivals = [], {index: set[int]() for index in places}
    for one, other in meeting.T[meeting[0] < meeting[1]].tolist():
        pair = footprints[one], footprints[other]
        is_same = _are_one(*pair, places[one], places[other])
        if is_same is False:
            rivals[one].add(other)
            rivals[other].add(one)
        elif is_same or _date(pair[0]) == _date(pair[1]):
            # Without plants to go by, a file belongs with the one that is named most like it.
            alike = math.inf if is_same else name_likeness(*(each.name for each in pair))
            joins.append((-alike, one, other))

    def clash(some: set[int], others: set[int]) -> bool:
        dates = {_date(footprints[index]) for index in some | others} - {None}
        return len(dates) > 1 or any(rivals[index] & others for index in some)

    pairs = [(firsts[each.joined], n) for n, each in enumerate(footprints) if each.joined]
    pairs += [(one, other) for _, one, other in sorted(joins)]
    for group in grouped(len(footprints), pairs, clash):
        members = [footprints[index] for index in group]
        flight = next(filter(None, map(_date, members)), members[0].name)
        for index in group if len(group) > 1 else ():
            footprints[index] = replace(footprints[index], flight=flight, part_of=members[0].name)
    return footprints


def _date(mosaic: Footprint) -> str | None:
    return None if mosaic.flight in (mosaic.name, mosaic.part_of) else mosaic.flight


def _are_one(one: Footprint, other: Footprint, *places: Places) -> bool | None:
    """Whether two files show one flight, or None if nothing tells."""
    from scipy.spatial import KDTree

    if one.part_of and one.part_of == other.part_of:
        return True
    overlap = one.ground & other.ground
    shared = shapely.buffer(overlap, -TOUCHING_DEGREES)
    shapely.prepare(shared)

    def in_overlap(batches: Places) -> Floats:
        own = (np.transpose(each)[shapely.contains_xy(shared, *each)] for each in batches)
        return np.concatenate([np.zeros((0, 2)), *own])

    fewer, more = sorted(map(in_overlap, places), key=len)
    if len(fewer) < FEWEST_PLANTS:
        return False if 2 * overlap.area > max(one.ground.area, other.ground.area) else None
    fewer, more = (np.column_stack(Plane(*one.centre).to_metres(*each.T)) for each in (fewer, more))
    return bool(np.median(KDTree(more).query(fewer)[0]) < SAME_PLACE_M)
