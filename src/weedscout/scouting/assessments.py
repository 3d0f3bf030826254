"""Giving each plot of a trial its photos, or its part of a mosaic, date by date."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import shapely

from weedscout.aerial.dates import date_in
from weedscout.geo.tangent_plane import Plane
from weedscout.images.read import PHOTO_SUFFIXES
from weedscout.scouting.amounts import Amounts
from weedscout.scouting.findings import Lines, ReportError, ScoutedImage
from weedscout.scouting.plot_file import Entry, Plot, PlotList
from weedscout.scouting.sheet import folded
from weedscout.scouting.stand import bare_ends, unless_merged
from weedscout.scouting.survey_area import SurveyArea, amounts_of
from weedscout.scouting.visits import first_days, visits_of

DAT = " DAT"
MOSTLY = 0.9
LEAST_SHARE = 0.1
"""With less of a plot surveyed, what is seen is an edge that the flight happened to catch."""


@dataclass(eq=False)
class Assessment:
    """A plot on one date. Without `amounts` it is missing, which is not the same as clean."""

    plot: Plot
    date: str
    images: list[ScoutedImage] = field(default_factory=list)
    amounts: Amounts | None = None
    notes: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    is_sprayed: bool | None = None
    """Whether it had been sprayed before that day, if the plot file tells."""


def assess(
    images: Sequence[ScoutedImage], plots: PlotList
) -> tuple[list[Assessment], list[ScoutedImage]]:
    """An assessment of each plot on each date, and the images that are in no plot."""
    by_polygon = plots.entries[0].outline is not None
    made = _on_the_map(images, plots) if by_polygon else _of_photos(images, plots)
    if not any(each.amounts for each in made.values()):
        first = next((each.image for each in plots.entries if each.image), "")
        usable = [each.name for each in images if not each.error]
        why = f"the file names '{first}', and the detections '{usable[0]}'"
        raise ReportError(
            f"{plots.path}: no plot has a usable image; "
            + ("the polygons lie outside the surveyed ground" if by_polygon else why)
        )
    order = dict.fromkeys(each.plot for each in plots.entries)
    days = sorted({day for _, day in made if day}, key=_in_time) or [""]
    assessments = [made.get((plot, day)) or Assessment(plot, day) for day in days for plot in order]
    used = {image.whole for each in assessments for image in each.images}
    for each in assessments:
        if not (each.amounts or each.notes):
            each.notes.append("it has no image")
    return assessments, [each for each in images if each.whole not in used]


def _in_time(visit: str) -> tuple[float, str]:
    """Dates, then days after treatment, then mosaics that have only a name."""
    if visit.endswith(DAT):
        return float(visit.removesuffix(DAT)), ""
    return -math.inf if visit[:1].isdigit() else math.inf, visit


def _is_sprayed(entry: Entry, day: str | None) -> bool | None:
    """A count on the day of spraying is one before it: no herbicide has worked by then."""
    if entry.sprayed and day and date_in(day) == day:
        return day > entry.sprayed
    return None if entry.days_after is None else entry.days_after > 0


def _of_photos(
    images: Sequence[ScoutedImage], plots: PlotList
) -> dict[tuple[Plot, str], Assessment]:
    names, owners = ImageNames(images), dict[ScoutedImage, Entry]()
    found = [
        (each, names.find(each.image, each.where, each.date))
        for each in plots.entries
        if each.image
    ]
    days = _days_of(found)
    made: dict[tuple[Plot, str], Assessment] = {}
    for (entry, image), day in zip(found, days, strict=True):
        each = made.setdefault((entry.plot, day), Assessment(entry.plot, day))
        each.entries.append(entry)
        if (is_sprayed := _is_sprayed(entry, _day_of(entry, image))) is not None:
            each.is_sprayed = is_sprayed
        if image is None:
            each.notes.append(f"{entry.image} is not among the detections")
        elif (first := owners.setdefault(image, entry)) is entry:
            each.images.append(image)
        elif (first.plot, first.date) != (entry.plot, entry.date):
            earlier = first.where.rpartition(", ")[2]
            raise ReportError(f"{entry.where}: {image.name} has another plot or date in {earlier}")
    for each in made.values():
        usable = [image for image in each.images if not image.error]
        if usable:
            rows = Lines.join([image.rows for image in usable])
            each.amounts = unless_merged(amounts_of(usable), rows)
        for image in each.images:
            if image.error:
                each.notes.append(f"{image.name} failed")
            elif not (image.area_m2 or image.footprint):
                each.notes.append(f"{image.name} has no scale, and counts only for cover")
    return made


def _day_of(entry: Entry, image: ScoutedImage | None) -> str:
    return entry.date or (image and image.date) or ""


def _days_of(found: list[tuple[Entry, ScoutedImage | None]]) -> list[str]:
    """The visit of each photo, by the file's dates.

    Without those, plots that were visited again go by the cameras' dates, or else by the days
    after treatment.
    """
    days = _visits_by_date(found)
    if any(entry.date for entry, _ in found):
        return days

    def has_repeats(visits: list[str]) -> bool:
        made = {(entry.plot, day) for (entry, _), day in zip(found, visits, strict=True) if day}
        return len(made) > len({plot for plot, _ in made})

    if not has_repeats(days):
        after = [entry.days_after for entry, _ in found]
        counts = ["" if each is None else f"{each:g}{DAT}" for each in after]
        if not has_repeats(counts):
            return [""] * len(found)
        if "" in counts:
            raise ReportError(
                f"{found[counts.index('')][0].where}: it has no days after treatment, by which "
                "the visits are told apart; fill those in, or add a column date"
            )
        return counts
    for (entry, image), day in zip(found, days, strict=True):
        if image and not (day or image.error):
            raise ReportError(
                f"{entry.where}: the photos were taken on several dates, and {entry.image} "
                "records none; add a column date"
            )
    # A photo that is missing adds only a note, which must stand somewhere.
    return [day or min(filter(None, days)) for day in days]


def _visits_by_date(found: list[tuple[Entry, ScoutedImage | None]]) -> list[str]:
    """Days in a row are one visit, unless spraying parts them or the plots are scored daily."""
    days = [_day_of(*each) for each in found]
    states = {(day, _is_sprayed(each[0], day)) for each, day in zip(found, days, strict=True)}
    after = {day for day, is_sprayed in states if is_sprayed}
    before = {day for day, is_sprayed in states if is_sprayed is False} - after
    firsts = first_days(filter(None, days), apart=sorted(before)[-1:])
    scored = {(entry.plot, day) for (entry, _), day in zip(found, days, strict=True) if day}
    times = Counter((plot, firsts[day]) for plot, day in scored)
    daily = {first for (_, first), count in times.items() if count > 2}
    return [day if not day or firsts[day] in daily else firsts[day] for day in days]


class ImageNames:
    """Finds a photo by the end of its path, in any case, with or without its suffix."""

    def __init__(self, images: Sequence[ScoutedImage]) -> None:
        self._whole: dict[str, list[ScoutedImage]] = defaultdict(list)
        self._ends: dict[str, list[ScoutedImage]] = defaultdict(list)
        for image in images:
            for spelling in _spellings(image.name):
                self._whole[spelling].append(image)
                for end in _ends(spelling)[1:]:
                    self._ends[end].append(image)

    def find(self, name: str, where: str, day: str = "") -> ScoutedImage | None:
        """The one that a file names at some place, perhaps with a date to tell it from others."""
        for spelling in _spellings(name):
            matches = (self._whole.get(spelling), self._ends.get(spelling))
            longer = map(self._whole.get, _ends(spelling)[1:])
            if not (found := next(filter(None, (*matches, *longer)), None)):
                continue
            exact = [each for each in found if each.name == name]
            dated = [each for each in found if day and day in (each.date, *each.name.split("/"))]
            for chosen in (found, exact, dated):
                if len(chosen) == 1:
                    return chosen[0]
            raise ReportError(
                f"{where}: '{name}' may be {found[0].name} or {found[1].name}; "
                "write it as in summary.csv"
            )
        return None


def _spellings(name: str) -> list[str]:
    """A name with its suffix and without."""
    path = PurePosixPath(folded(name).replace("\\", "/"))
    return [str(path), *([str(path.with_suffix(""))] if path.suffix in PHOTO_SUFFIXES else [])]


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _on_the_map(
    images: Sequence[ScoutedImage], plots: PlotList
) -> dict[tuple[Plot, str], Assessment]:
    visits = visits_of(images)
    if not visits:
        raise ReportError(
            f"{plots.path}: polygons need an orthomosaic or placed photos; "
            "for other photos, list them in a CSV with the columns image, plot and treatment"
        )
    entries = defaultdict(list)
    for entry in plots.entries:
        # Days after treatment hold for one flight, and the file does not say which.
        entries[entry.plot].append(entry if len(visits) == 1 else replace(entry, days_after=None))
    stated = {each.date for each in plots.entries} - {""}
    made = {}
    for flight, flown in visits.items():
        day = flight if len(visits) > 1 else flown[0].date or ""
        day = min(stated) if len(visits) == len(stated) == 1 else day
        grounds = [each.footprint.ground for each in flown if each.footprint]
        centre, tree = shapely.GeometryCollection(grounds).centroid, shapely.STRtree(grounds)
        ground = SurveyArea(flown, Plane(centre.x, centre.y))
        outlines = [shapely.union_all([entry.outline for entry in own]) for own in entries.values()]
        ends, rows = bare_ends(ground, flown, outlines), shapely.STRtree(ground.rows.shape)
        for (plot, own), outline, gaps in zip(entries.items(), outlines, ends, strict=True):
            each = made[plot, day] = Assessment(plot, day, entries=own)
            each.is_sprayed = _is_sprayed(own[0], day)
            amounts = ground.within(outline)
            share = amounts.area_m2[0] / ground.shape(outline).area
            if share < MOSTLY:
                each.notes.append(f"{share:.0%} of it was surveyed")
            if share >= LEAST_SHARE:
                amounts = replace(amounts, stand=amounts.stand + gaps)
                each.amounts = unless_merged(
                    amounts, ground.rows[rows.query(outline, "intersects")]
                )
                each.images = [flown[n] for n in sorted(tree.query(outline, "intersects"))]
    return made
