"""Giving each plot of a trial its photos, or its part of a mosaic, date by date."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import shapely

from weedscout.geo.tangent_plane import Plane
from weedscout.images.read import PHOTO_SUFFIXES
from weedscout.scouting.amounts import Amounts
from weedscout.scouting.findings import ReportError, Sample
from weedscout.scouting.ground import Ground, amounts_of
from weedscout.scouting.plot_file import Entry, Plot, PlotList, folded
from weedscout.scouting.visits import first_days, visits_of

MOSTLY = 0.9
LEAST_SHARE = 0.1
"""With less of a plot surveyed, what is seen is an edge that the flight happened to catch."""


@dataclass(eq=False)
class Assessment:
    """A plot on one date. Without `amounts` it is missing, which is not the same as clean."""

    plot: Plot
    date: str
    samples: list[Sample] = field(default_factory=list)
    amounts: Amounts | None = None
    notes: list[str] = field(default_factory=list)


def assess(samples: Sequence[Sample], plots: PlotList) -> tuple[list[Assessment], list[Sample]]:
    """An assessment of each plot on each date, and the samples that are in no plot."""
    by_polygon = plots.entries[0].outline is not None
    made = _on_the_map(samples, plots) if by_polygon else _of_photos(samples, plots)
    if not any(each.amounts for each in made.values()):
        first, usable = plots.entries[0], [each.name for each in samples if not each.error]
        why = f"the file names '{first.image}', and the detections '{usable[0]}'"
        raise ReportError(
            f"{plots.path}: no plot has a usable image; "
            + ("the polygons lie outside the surveyed ground" if by_polygon else why)
        )
    order = dict.fromkeys(each.plot for each in plots.entries)
    days = sorted({day for _, day in made if day}, key=_undated_last) or [""]
    assessments = [made.get((plot, day)) or Assessment(plot, day) for day in days for plot in order]
    used = {sample for each in assessments for sample in each.samples}
    for each in assessments:
        if not (each.amounts or each.notes):
            each.notes.append("it has no image")
    return assessments, [each for each in samples if each not in used]


def _undated_last(day: str) -> tuple[bool, str]:
    return not day[:1].isdigit(), day


def _of_photos(samples: Sequence[Sample], plots: PlotList) -> dict[tuple[Plot, str], Assessment]:
    names, owners = _Names(samples), dict[Sample, Entry]()
    found = [(each, names.find(each)) for each in plots.entries if each.image]
    days = _days_of(found)
    made: dict[tuple[Plot, str], Assessment] = {}
    for (entry, sample), day in zip(found, days, strict=True):
        each = made.setdefault((entry.plot, day), Assessment(entry.plot, day))
        if sample is None:
            each.notes.append(f"{entry.image} is not among the detections")
        elif (first := owners.setdefault(sample, entry)) is entry:
            each.samples.append(sample)
        elif (first.plot, first.date) != (entry.plot, entry.date):
            earlier = first.where.rpartition(", ")[2]
            raise ReportError(f"{entry.where}: {sample.name} has another plot or date in {earlier}")
    for each in made.values():
        usable = [sample for sample in each.samples if not sample.error]
        each.amounts = amounts_of(usable) if usable else None
        for sample in each.samples:
            if sample.error:
                each.notes.append(f"{sample.name} failed")
            elif not (sample.area_m2 or sample.footprint):
                each.notes.append(f"{sample.name} has no scale, and counts only for cover")
    return made


def _days_of(found: list[tuple[Entry, Sample | None]]) -> list[str]:
    """The file's dates or, if it has none and a plot was visited again, the cameras'."""
    if any(entry.date for entry, _ in found):
        return [entry.date for entry, _ in found]
    firsts = first_days(sample.date for _, sample in found if sample and sample.date)
    days = [firsts.get(sample.date or "", "") if sample else "" for _, sample in found]
    visits = {(entry.plot, day) for (entry, _), day in zip(found, days, strict=True) if day}
    if len(visits) == len({plot for plot, _ in visits}):
        return [""] * len(found)
    for (entry, sample), day in zip(found, days, strict=True):
        if sample and not (day or sample.error):
            raise ReportError(
                f"{entry.where}: the photos were taken on several dates, and {entry.image} "
                "records none; add a column date"
            )
    # A photo that is missing adds only a note, which must stand somewhere.
    return [day or min(firsts) for day in days]


class _Names:
    """Finds a photo by the end of its path, in any case, with or without its suffix."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._whole: dict[str, list[Sample]] = defaultdict(list)
        self._ends: dict[str, list[Sample]] = defaultdict(list)
        for sample in samples:
            for spelling in _spellings(sample.name):
                self._whole[spelling].append(sample)
                for end in _ends(spelling)[1:]:
                    self._ends[end].append(sample)

    def find(self, entry: Entry) -> Sample | None:
        for spelling in _spellings(entry.image):
            matches = (self._whole.get(spelling), self._ends.get(spelling))
            longer = map(self._whole.get, _ends(spelling)[1:])
            if found := next(filter(None, (*matches, *longer)), None):
                return self._one_of(found, entry)
        return None

    @staticmethod
    def _one_of(found: list[Sample], entry: Entry) -> Sample:
        exact = [each for each in found if each.name == entry.image]
        dated = [
            each
            for each in found
            if entry.date and entry.date in (each.date, *each.name.split("/"))
        ]
        for chosen in (found, exact, dated):
            if len(chosen) == 1:
                return chosen[0]
        raise ReportError(
            f"{entry.where}: '{entry.image}' may be {found[0].name} or {found[1].name}; "
            "write it as in summary.csv"
        )


def _spellings(name: str) -> list[str]:
    """A name with its suffix and without."""
    path = PurePosixPath(folded(name).replace("\\", "/"))
    return [str(path), *([str(path.with_suffix(""))] if path.suffix in PHOTO_SUFFIXES else [])]


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _on_the_map(samples: Sequence[Sample], plots: PlotList) -> dict[tuple[Plot, str], Assessment]:
    visits = visits_of(samples)
    if not visits:
        raise ReportError(
            f"{plots.path}: polygons need an orthomosaic or placed photos; "
            "for other photos, list them in a CSV with the columns image, plot and treatment"
        )
    outlines = defaultdict(list)
    for entry in plots.entries:
        outlines[entry.plot].append(entry.outline)
    stated = {each.date for each in plots.entries} - {""}
    made = {}
    for flight, images in visits.items():
        day = flight if len(visits) > 1 else images[0].date or ""
        day = min(stated) if len(visits) == len(stated) == 1 else day
        grounds = [each.footprint.ground for each in images if each.footprint]
        centre, tree = grounds[0].centroid, shapely.STRtree(grounds)
        ground = Ground(images, Plane(centre.x, centre.y))
        for plot, parts in outlines.items():
            outline = shapely.union_all(parts)
            each = made[plot, day] = Assessment(plot, day)
            amounts = ground.within(outline)
            share = amounts.area_m2[0] / ground.shape(outline).area
            if share < MOSTLY:
                each.notes.append(f"{share:.0%} of it was surveyed")
            if share >= LEAST_SHARE:
                each.amounts = amounts
                each.samples = [images[n] for n in sorted(tree.query(outline, "intersects"))]
    return made
