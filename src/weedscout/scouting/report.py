"""The whole `report` command as a library call."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import shapely

from weedscout import reporting
from weedscout.cache import fingerprint
from weedscout.csv_files import Row, open_table
from weedscout.outputs import OutputFolder
from weedscout.scouting import words
from weedscout.scouting.close_ups import weed_sample
from weedscout.scouting.field_page import field_sections, key_figures
from weedscout.scouting.findings import Findings, ReportError, Sample
from weedscout.scouting.limits_page import limit_sections
from weedscout.scouting.overview import Overview
from weedscout.scouting.plot_file import PlotList
from weedscout.scouting.trial import PLOT_COLUMNS, TREATMENT_COLUMNS, Trial
from weedscout.scouting.trial_page import plot_section, treatment_sections
from weedscout.scouting.visits import first_days, of_flights, visits_of
from weedscout.stand.crop import LITTLE_IN_ROWS, NO_CROP, NO_ROWS, ROWS_CALLED_WEEDS, TAKEN_FOR_CROP

if TYPE_CHECKING:
    from weedscout.geo.boundary import Boundary

PAGE, PLOTS, TREATMENTS = "report.html", "plots.csv", "treatments.csv"
GET_A_SCALE = "give detect --photo-width, --height or --row-spacing, or use a quadrat with markers"
MAT = (
    "Weeds have grown into a mat{}, where they cannot be told apart. "
    "Their count is a lower bound, so go by cover."
)


@dataclass(frozen=True, eq=False)
class Report:
    """What `write_report` wrote."""

    overview: Overview
    notes: list[str]
    """What the reader must know, as it stands at the top of the page."""
    plots: list[Row]
    treatments: list[Row]
    """The rows of the two tables, which are empty without a plot list."""
    earlier: Path | None
    """Where the report that the folder held before was moved, if it was."""


def write_report(
    findings: Findings,
    folder: str | Path,
    *,
    plots: PlotList | None = None,
    control: str | None = None,
    boundary: "Boundary | None" = None,
    flights: Sequence[str] = (),
) -> Report:
    """Write report.html and, for a trial, plots.csv and treatments.csv.

    Ground and photos outside a `boundary` are left out. `flights` picks images by their dates.
    """
    if control is not None and plots is None:
        raise ReportError("--control names a treatment, so it needs --plots")
    samples = of_flights(findings.samples, flights) if flights else list(findings.samples)
    left_out = [(each.name, each.error) for each in samples if each.error]
    notes = _named("Failed or not used", [name for name, _ in left_out])
    if len(left_out) == len(samples):
        raise ReportError(f"{findings.title}: no photo or orthomosaic has a result to report")
    outline = boundary.outline if boundary else None
    if boundary:
        samples, outside = _within(samples, boundary.outline)
        left_out += [(name, "it lies outside the boundary") for name in outside]
        notes += [*boundary.notes, *_named("Outside the boundary", outside)]
        nowhere = [
            each.name for each in samples if not (each.footprint or each.position or each.error)
        ]
        notes += _named("Without a position, and taken to be in the field", nowhere)

    trial = None if plots is None else Trial.of(samples, plots, control)
    if trial is None:
        shown, visit_notes = _last_visit([each for each in samples if not each.error])
        overview = Overview(shown, outline)
        notes += visit_notes + ([MAT.format("")] if overview.pieces.is_mat else [])
    else:
        overview, day = _last_assessment(trial, plots, outline)
        notes += _notes_on(trial, left_out)
    notes += _notes_on_images(overview)

    blocks = list(map(reporting.note, notes))
    if trial is None:
        blocks = [
            reporting.tiles(key_figures(overview)),
            *blocks,
            *field_sections(findings, overview),
        ]
    else:
        title = f"All plots together{', on ' if day else ''}{day}"
        blocks += [*treatment_sections(trial), *field_sections(findings, overview, title)]
    blocks += weed_sample(findings, overview)
    blocks += limit_sections(findings, overview, left_out)
    blocks += plot_section(trial) if trial else []

    sources = [fingerprint(findings.title, flights, boundary and boundary.name)]
    sources += [fingerprint(each.name, each.date, each.position) for each in findings.samples]
    sources += [fingerprint(plots.path.name)] if plots else []
    planned, inputs = [PAGE, *([PLOTS, TREATMENTS] if trial else [])], [plots.path] if plots else []
    with OutputFolder(
        Path(folder), "report", planned=planned, inputs=inputs, sources=sources
    ) as out:
        title = "Trial report" if trial else "Scouting report"
        about = _subtitle(findings, boundary, samples if trial else overview.samples)
        reporting.write_report(out.drafts / PAGE, title, blocks, subtitle=about)
        tables = (trial.plots, trial.treatments) if trial else ([], [])
        for name, columns, rows in zip(
            planned[1:], (PLOT_COLUMNS, TREATMENT_COLUMNS), tables, strict=False
        ):
            with open_table(out.drafts / name, columns) as write:
                write(rows)
    return Report(overview, notes, *tables, out.moved_to)


def _named(what: str, names: Sequence[str]) -> list[str]:
    return [f"{what}: {words.listed(names)}."] if names else []


def _within(samples: list[Sample], outline: shapely.Geometry) -> tuple[list[Sample], list[str]]:
    """The samples that may lie in a field, and the names of the others."""

    def is_outside(each: Sample) -> bool:
        if each.footprint:
            return not (each.footprint.ground & outline).area
        return bool(
            each.position and not each.error and not outline.covers(shapely.Point(each.position))
        )

    outside = dict.fromkeys(filter(is_outside, samples))
    kept = [each for each in samples if each not in outside]
    if not any((each.footprint or each.position) and not each.error for each in kept):
        where = outline.centroid
        raise ReportError(
            f"no image was taken inside the boundary, which lies around latitude {where.y:.5f}, "
            f"longitude {where.x:.5f}"
            if outside
            else "--boundary needs images with a place or a GPS position, and these have none"
        )
    return kept, [each.name for each in outside]


def _last_visit(samples: list[Sample]) -> tuple[list[Sample], list[str]]:
    """Leave out earlier flights over the same ground, and say so."""
    visits, notes = visits_of(samples), []
    if len(visits) > 1:
        *earlier, last = visits
        gone = {each for name in earlier for each in visits[name]}
        samples = [each for each in samples if each not in gone]
        notes.append(
            f"This ground was flown more than once. The report is of {last}; "
            f"choose {words.listed(earlier)} with --flight."
        )
    days = sorted(set(first_days(each.date for each in samples if each.date).values()))
    if len(days) > 1:
        notes.append(
            f"Images of several dates are pooled: {words.listed(days)}. --flight picks one."
        )
    return samples, notes


def _last_assessment(
    trial: Trial, plots: PlotList | None, boundary: shapely.Geometry | None
) -> tuple[Overview, str]:
    """The images in the plots on the last date that has any and, of a mosaic, just the plots."""
    day = [each.date for each in trial.assessments if each.amounts][-1]
    used = (sample for each in trial.assessments if each.date == day for sample in each.samples)
    if outlines := [each.outline for each in (plots.entries if plots else ()) if each.outline]:
        boundary = shapely.union_all(outlines)
    return Overview([each for each in dict.fromkeys(used) if not each.error], boundary), day


def _notes_on(trial: Trial, left_out: list[tuple[str, str]]) -> list[str]:
    """What is missing from a trial, which is also added to `left_out`."""

    def name(row: Row) -> str:
        block, day = row["block"], row["date"] if len(trial.dates) > 1 else None
        is_shared = len({each["block"] for each in trial.plots if each["plot"] == row["plot"]}) > 1
        return (
            row["plot"]
            + (f" of block {block}" if is_shared else "")
            + (f" on {day}" if day else "")
        )

    strays = [each.name for each in trial.in_no_plot if not each.error]
    left_out += [(each, "it is in no plot") for each in strays]
    left_out += [(f"plot {name(row)}", row["note"]) for row in trial.plots if row["note"]]
    notes = _named("In no plot", strays)
    notes += _named(
        "Plots without a usable image, which are left out of the means",
        [name(row) for row in trial.plots if not row["images"]],
    )
    notes += _named(
        "Plots that lack some of their images or ground",
        [f"{name(row)} ({row['note']})" for row in trial.plots if row["images"] and row["note"]],
    )
    if matted := [name(row) for row in trial.plots if row["count_is_lower_bound"]]:
        notes.append(MAT.format(f" in the plots {words.listed(matted)}"))
    for row in trial.treatments:
        if row["treatment"] == trial.control and not row["weeds_cover"]:
            when, lacks = (
                f" on {row['date']}" if row["date"] else "",
                "weeds" if row["plots"] else "images",
            )
            notes.append(f"{trial.control} has no {lacks}{when}, so there is no percent control.")
    return notes


def _notes_on_images(overview: Overview) -> list[str]:
    unscaled = [each.name for each in overview.samples if not (each.area_m2 or each.footprint)]
    notes = []
    if not overview.has_scale:
        notes.append(f"The photos have no scale, so nothing is given per m²: {GET_A_SCALE}.")
    elif unscaled:
        notes += _named("Without a scale, and so counted only for cover", unscaled)
    for warning in (TAKEN_FOR_CROP, ROWS_CALLED_WEEDS, NO_CROP, NO_ROWS, LITTLE_IN_ROWS):
        if names := [each.name for each in overview.samples if warning in (each.note or "")]:
            notes.append(f"{words.listed(names)}: {warning}.")
    return notes


def _subtitle(findings: Findings, boundary: "Boundary | None", samples: Sequence[Sample]) -> str:
    used = [each for each in samples if not each.error]
    days = sorted({each.date for each in used if each.date})
    mosaics = sum(bool(each.footprint and each.footprint.is_mosaic) for each in used)
    kinds = {"photo": len(used) - mosaics, "orthomosaic": mosaics}
    parts = [
        (boundary and boundary.name) or findings.title,
        " to ".join(dict.fromkeys(days[:1] + days[-1:])),
        *(words.counted(number, noun) for noun, number in kinds.items() if number),
    ]
    return " · ".join(filter(None, parts))
