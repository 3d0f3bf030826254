"""The figures of placed images together, in which each plant and row counts once a flight."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.classes import NAMES
from weedscout.core.grouping import grouped
from weedscout.core.plants import Plants
from weedscout.geo.cells import in_metres
from weedscout.geo.coverage import Coverage
from weedscout.geo.flights import flight_names, repeated_flights
from weedscout.geo.line_layer import LineLayer
from weedscout.geo.surveyed_image import Footprint, SurveyedImage
from weedscout.geo.tangent_plane import Floats, Plane

LONGEST_BREAK_M = 1.5
"""Between the ends of one row in two images."""
USUAL_SPACING_M = 0.4
PARALLEL = 0.25
"""The sine of the widest angle between two views of one row."""


@dataclass(frozen=True, eq=False)
class Share:
    """What is left of an image's figures once those that others repeat are taken out."""

    ground: float
    """The part of its area, from 0 to 1, which is the same throughout a flight."""
    counts: NDArray[np.int64]
    leaves: Floats
    """By class code: how many plants, and the part of their area."""
    gaps: int
    in_rows: int = 0
    """The crop plants of the rows that it lists."""


def shares_of(
    footprints: Sequence[Footprint], images: Iterable[SurveyedImage], lines: Iterable[LineLayer]
) -> tuple[dict[str, Share], int]:
    """The share of each image by its name, and the number of rows in all.

    Flights over the same ground saw it anew, so each keeps its own figures.
    """
    again, visits = set(repeated_flights(footprints)), defaultdict(list)
    for flight, each in zip(flight_names(footprints), footprints, strict=True):
        visits[flight if flight in again else None].append(each)
    layers, open_rows = {}, defaultdict[str, dict[int, tuple[str, float]]](dict)
    whole = {each.name: each.joined or each.name for each in footprints}
    for part in lines:
        layers[part.layer, part.image] = part
        if part.layer == "rows":
            is_open = np.isfinite(part.columns["plants"])
            numbers, counts = (part.columns[each][is_open].tolist() for each in ("row", "plants"))
            open_rows[whole[part.image]] |= {
                int(row): (part.image, count) for row, count in zip(numbers, counts, strict=True)
            }

    places, grounds, rows = dict[str, tuple[Coverage, int]](), {}, 0
    for visit in visits.values():
        coverage = Coverage(visit)
        grounds[coverage] = coverage.unrepeated
        places |= {each.name: (coverage, index) for index, each in enumerate(visit)}
        rows += _count_rows(visit, coverage, [layers.get(("rows", each.name)) for each in visit])

    shares, seen, counted = {}, Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for image in images:
        coverage, index = places[image.name]
        plants = Plants.concatenate([image.plants, image.patches])
        owned = coverage.owns(index, plants.longitude, plants.latitude)
        own, area = plants[owned & ~plants.patch], np.nan_to_num(plants.cover_cm2)
        kept, every = (np.bincount(plants.code, each, len(NAMES)) for each in (area * owned, area))
        overall = kept.sum() / every.sum() if every.any() else 1.0
        for tally, some in ((seen, image.plants), (counted, own)):
            sown = np.bincount(some.row[~some.is_weed]).tolist()
            tally.update({(whole[image.name], row): count for row, count in enumerate(sown)})
        gaps = layers.get(("gaps", image.name))
        middles = shapely.get_coordinates(shapely.centroid(gaps.shapes if gaps else []))
        shares[image.name] = Share(
            grounds[coverage],
            np.bincount(own.code, minlength=len(NAMES)),
            np.divide(kept, every, out=np.full(len(NAMES), overall), where=every > 0),
            int(coverage.owns(index, *middles.T).sum()),
        )
    # A row's count may exceed its entries, as a very large one is taken for two plants.
    in_rows = defaultdict[str, float](float)
    for picture, listed in open_rows.items():
        for row, (name, count) in listed.items():
            in_rows[name] += count * counted[picture, row] / max(1, seen[picture, row])
    return {
        name: replace(each, in_rows=round(in_rows[name])) for name, each in shares.items()
    }, rows


def _count_rows(
    images: Sequence[Footprint], coverage: Coverage, layers: Sequence[LineLayer | None]
) -> int:
    """Views that continue each other are one row, though never two from one image."""
    shapes: list[Any] = []
    sources, spacings = [], [np.zeros(0)]
    for index, (image, layer) in enumerate(zip(images, layers, strict=True)):
        if layer is not None:
            own = layer.shapes[coverage.shares(index, layer.shapes) > 0]
            shapes += own.tolist()
            sources += [image.joined or image.name] * len(own)
            spacings.append(layer.columns["row_spacing_m"])
    if len(set(sources)) < 2:
        return len(shapes)
    known = (spacing := np.concatenate(spacings))[np.isfinite(spacing)]
    widest = (np.median(known) if len(known) else USUAL_SPACING_M) / 2
    lines = np.asarray(in_metres(np.array(shapes), Plane(*images[0].centre)))
    source = np.unique(sources, return_inverse=True)[1]

    one, other = shapely.STRtree(lines).query(lines, "dwithin", LONGEST_BREAK_M)
    one, other = (each[source[one] < source[other]] for each in (one, other))
    courses = _steps(lines)
    courses /= np.maximum(abs(courses), 1e-9)
    aside = abs(
        (_steps(shapely.shortest_line(lines[one], lines[other])) * courses[one].conj()).imag
    )
    fits = (aside < widest) & (abs((courses[other] * courses[one].conj()).imag) < PARALLEL)
    pairs = np.column_stack([one, other])[fits][np.argsort(aside[fits], kind="stable")]
    of_row = source.tolist()

    def clash(some: set[int], others: set[int]) -> bool:
        return not {of_row[row] for row in some}.isdisjoint(of_row[row] for row in others)

    return len(grouped(len(lines), pairs.tolist(), clash))


def _steps(lines: NDArray[Any]) -> NDArray[np.complex128]:
    """From the start of each line to its end, as x + iy."""
    start, end = (shapely.get_coordinates(shapely.get_point(lines, at)) for at in (0, -1))
    return np.asarray((end - start) @ (1, 1j))
