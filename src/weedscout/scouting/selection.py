"""Choosing the images that a report is about, and saying what was left out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import shapely

from weedscout.core.sentences import listed
from weedscout.notices import Notice, to_json
from weedscout.scouting.assessments import Assessment
from weedscout.scouting.findings import ReportError, ScoutedImage
from weedscout.scouting.overview import Overview
from weedscout.scouting.trial import Trial
from weedscout.scouting.visits import first_days, visits_of, walked_again

_MAT = ", where they cannot be told apart. There are more than were counted, so go by cover"
NO_SCALE = Notice(
    "no_scale",
    "The photos have no scale, so nothing is given per area",
    "detect them with {option.photo_width}, {option.height} or {option.row_spacing}, "
    "or use a quadrat with markers",
)


@dataclass
class Selection:
    """It starts with all the images, and is narrowed step by step."""

    images: list[ScoutedImage]
    boundary: shapely.Geometry | None = None
    notices: list[Notice] = field(default_factory=list)
    """What the reader must know first."""
    left_out: list[tuple[str, Notice]] = field(default_factory=list)
    """Each image or plot that gives no figures, or only some, and why."""

    def __post_init__(self) -> None:
        self.left_out += [(each.name, each.error) for each in self.images if each.error]
        if not self._usable:
            raise ReportError("no photo or orthomosaic has a result to report")
        self._name("failed", "These files could not be used", [name for name, _ in self.left_out])

    def keep_within(self, boundary: shapely.Geometry) -> None:
        """Leave out what lies outside a field."""
        places = {
            each: each.footprint.ground if each.footprint else shapely.Point(each.position)
            for each in self._usable
            if each.footprint or each.position
        }
        if not places:
            text = "{option.boundary} needs images with a GPS position, and these have none"
            raise ReportError(Notice("boundary_needs_positions", text))
        inside = {each.whole for each, at in places.items() if _meets(at, boundary)}
        outside = {each: each.whole for each in places if each.whole not in inside}
        if len(outside) == len(places):
            field, seen = boundary.centroid, shapely.union_all([*places.values()]).centroid
            raise ReportError(
                f"the boundary misses the images: it lies around latitude {field.y:.5f}, "
                f"longitude {field.x:.5f}, and they around {seen.y:.5f}, {seen.x:.5f}"
            )
        nowhere = [each.name for each in self._usable if each not in places]
        self.images = [each for each in self.images if each not in outside]
        self.boundary, why = boundary, Notice("outside_boundary", "it lies outside the boundary")
        names = list(dict.fromkeys(outside.values()))
        self.left_out += [(name, why) for name in names]
        self._name(why.kind, "These images lie outside the boundary", names)
        self._name(
            "no_position",
            "These photos have no position, and are taken to be in the field",
            nowhere,
        )

    def last_visit(self) -> Overview:
        """All but the earlier visits to the same ground."""
        images, visits = self._usable, visits_of(self._usable)
        if len(visits) > 1:
            *earlier, last = visits
            gone = {each for name in earlier for each in visits[name]}
            images = [each for each in images if each not in gone]
            text = "This ground was flown more than once. The report is of {last}, not of {earlier}"
            remedy = "choose another with {option.flight}"
            self.notices.append(
                Notice("flown_again", text, remedy, last=last, earlier=listed(earlier))
            )
        if before := set(walked_again(images)):
            images, remedy = (
                [e for e in images if e not in before],
                "choose them with {option.flight}",
            )
            what = "The same ground was seen again later, so the photos of these days are left out"
            self._name("walked_again", what, sorted({each.date or "" for each in before}), remedy)
        days = sorted(set(first_days(each.date for each in images if each.date).values()))
        if len(days) > 1:
            remedy = "choose one with {option.flight}"
            self._name(
                "dates_pooled", "The figures combine the images of several dates", days, remedy
            )
        overview = self._overview(images, self.boundary)
        if overview.pieces.is_mat:
            self.notices.append(Notice("mat", "Weeds have grown into a mat" + _MAT))
        if (share := overview.unsurveyed_share) >= 0.01 and self.boundary:
            text = "{share:.0%} of the field was not surveyed"
            self.notices.append(Notice("unsurveyed", text, share=share))
        return overview

    def last_assessment(self, trial: Trial) -> Overview:
        """The images in the plots on the trial's last date and, of a mosaic, just the plots."""
        self._note_the_missing(trial)
        plots = self.overview_of(trial.on(trial.last_date))
        return self._overview(list(plots.images), plots.boundary)

    def overview_of(self, plots: Sequence[Assessment]) -> Overview:
        """Some plots of a trial together."""
        used = dict.fromkeys(image for each in plots for image in each.images if not image.error)
        outlines = [entry.outline for each in plots for entry in each.entries if entry.outline]
        return Overview(list(used), shapely.union_all(outlines) or self.boundary)

    @property
    def _usable(self) -> list[ScoutedImage]:
        return [each for each in self.images if not each.error]

    def _name(self, kind: str, what: str, names: Sequence[str], remedy: str = "") -> None:
        if names:
            self.notices.append(Notice(kind, what + ": {names}", remedy, names=listed(names)))

    def _overview(self, images: list[ScoutedImage], boundary: shapely.Geometry | None) -> Overview:
        overview = Overview(images, boundary)
        if overview.has_scale:
            unscaled = [each.name for each in images if not (each.area_m2 or each.footprint)]
            self._name(
                "some_unscaled",
                "These photos have no scale, so they count only for cover",
                unscaled,
            )
        else:
            self.notices.append(NO_SCALE)
        doubts = defaultdict(list)
        for each in images:
            for notice in each.notices:
                if notice.kind.startswith("crop_"):
                    doubts[to_json([notice])].append((each.whole, notice))
        for named in doubts.values():
            (_, doubt), names = named[0], listed(list(dict(named)))
            self.notices.append(Notice("crop_doubt", "{names}: {doubt}", names=names, doubt=doubt))
        return overview

    def _note_the_missing(self, trial: Trial) -> None:
        blocks = Counter(plot.name for plot in {each.plot for each in trial.assessments})

        def name(each: Assessment) -> str:
            block = f" of block {each.plot.block}" if blocks[each.plot.name] > 1 else ""
            return each.plot.name + block + (f" on {each.date}" if len(trial.dates) > 1 else "")

        strays = list(dict.fromkeys(each.whole for each in trial.in_no_plot if not each.error))
        self.left_out += [(each, Notice("in_no_plot", "it is in no plot")) for each in strays]
        self._name("in_no_plot", "These images are in no plot", strays)
        missing, partial = list[str](), list[str]()
        for each in trial.assessments:
            if note := trial.plots[each]["note"]:
                self.left_out.append(
                    (f"plot {name(each)}", Notice("plot_lacks", "{note}", note=note))
                )
                (partial if each.amounts else missing).append(f"{name(each)} ({note})")
        what = "These plots have no usable image, and are left out of the means"
        self._name("plots_missing", what, missing)
        self._name("plots_partial", "These plots were measured only in part", partial)
        if matted := [
            name(each) for each, row in trial.plots.items() if row["count_is_lower_bound"]
        ]:
            text = "Weeds have grown into a mat in the plots {names}" + _MAT
            self.notices.append(Notice("mat", text, names=listed(matted)))
        for day in trial.dates if trial.control else ():
            row, when = trial.treatments[day, trial.control or ""], f" on {day}" if day else ""
            if not (row["before_spraying"] or row["weeds_cover"] > 0):
                text = "There is no percent control{when}: {control} has no {lacks}"
                values = {"control": trial.control, "lacks": "weeds" if row["plots"] else "images"}
                self.notices.append(Notice("no_control", text, "", when=when, **values))


def _meets(place: shapely.Geometry, boundary: shapely.Geometry) -> bool:
    return bool((place & boundary).area if place.area else boundary.intersects(place))
