"""The survey and the prescription of a project's placed imagery, corrections included."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

import shapely

from weedscout.aerial.missed import missed_input
from weedscout.batch.settings import crop_name
from weedscout.geo.export import write_prescription
from weedscout.geo.isoxml import task_grids
from weedscout.geo.order_report import order_tables
from weedscout.geo.prescription import Prescription
from weedscout.geo.stick import notices_for
from weedscout.geo.survey import MapError, Missed, Survey
from weedscout.images.read import PHOTO_SUFFIXES, UNREAD_SUFFIXES
from weedscout.notices import COMMAND, Notice, Wording
from weedscout.project.exports import zipped
from weedscout.project.kept_result import KeptResult
from weedscout.project.map_shapes import field_boundary, shapes_near, watercourses_near
from weedscout.project.overlaps import with_corrections_shared
from weedscout.project.project import Project
from weedscout.project.report_settings import report_settings
from weedscout.project.reporting import findings
from weedscout.project.spray_settings import SpraySettings
from weedscout.project.summary import Summary
from weedscout.scouting.imagery import painted
from weedscout.spraying import prescribe

_NOT_PLACED = Notice("not_placed", "not placed")


def survey(project: Project, flights: Sequence[str] = ()) -> Survey:
    """The weeds of all placed photos and orthomosaics, or of some flights, each counted once.

    A flight that is no longer in the project is passed over, but no other takes its place.
    """
    summaries = project.summaries.counted()
    flown = {each.record.flight for each in summaries if each.placed}
    if flights and flown and flown.isdisjoint(flights):
        text = "The flights that were ticked are no longer on the map"
        raise MapError(Notice("no_flight_chosen", text, "tick at least one"))
    left_out = flown - set(flights) if flights else set()
    chosen = [each for each in summaries if each.record.flight not in left_out]
    return _survey(project, tuple((each.record.id, each.stamp) for each in chosen))


@lru_cache(maxsize=1)
def _survey(project: Project, stamps: tuple[tuple[int, str], ...]) -> Survey:
    chosen = dict(stamps)
    summaries = [each for each in project.summaries.all() if each.record.id in chosen]
    kept = {each.record.id: project.summaries.kept(each) for each in summaries if each.placed}
    images = with_corrections_shared(list(kept.values()))
    inputs = _imagery(summaries) if images else ()
    missed = (_missed(project, each, kept.get(each.record.id)) for each in inputs)
    notices = (notice for each in summaries for notice in each.notices)
    models, crop = project.models, crop_name(project.results.settings, notices)
    return Survey.of(images, list(filter(None, missed)), models.label, models.known_errors, crop)


def _imagery(summaries: list[Summary]) -> list[Summary]:
    """Without the files that `detect` passes over: a log, or the raw file beside a photo."""
    names = [PurePosixPath(each.record.name.lower()) for each in summaries]
    photos = {name.with_suffix("") for name in names if name.suffix in PHOTO_SUFFIXES}
    return [
        each
        for each, name in zip(summaries, names, strict=True)
        if each.record.file
        or name.suffix in PHOTO_SUFFIXES
        or (name.suffix in UNREAD_SUFFIXES and name.with_suffix("") not in photos)
    ]


def _missed(project: Project, summary: Summary, placed: KeptResult | None) -> Missed | None:
    """The survey's record of an input that failed, is not placed, or was judged only in part."""
    record = summary.record
    if record.demo:  # its photos were never meant for the map
        return None
    if record.cause:
        return Missed(record.name, (record.cause,), shapely.from_wkb(record.ground))
    if placed and record.mosaic:
        return placed.picture.missed
    notices = tuple(each for each in summary.notices if each.kind == "unjudged")
    if placed and not notices:
        return None
    view = project.results.viewpoint(record)
    if not placed:
        notices = (summary.cause,) if summary.cause else view.notices or (_NOT_PLACED,)
    return missed_input(record.name, notices, project.photos.path(record), view)


def prescription(project: Project, settings: SpraySettings) -> Prescription:
    """What `weedscout.prescribe` gives for the project as it stands, with all that was drawn."""
    surveyed, boundary = survey(project, settings.flights), field_boundary(project)
    heading, field = (
        report_settings(project.store),
        boundary.outline if boundary else surveyed.ground,
    )
    return prescribe(
        surveyed,
        boundary=boundary and replace(boundary, name=heading.field or boundary.name),
        always_spray=shapes_near(project, "always", field),
        never_spray=shapes_near(project, "never", field),
        watercourse=watercourses_near(project, field),
        species=[each for each in settings.species if each in surveyed.species],
        product=[each.model_dump() for each in settings.products],
        terminal=settings.terminal or None,
        grower=heading.grower,
        farm=heading.farm,
        **settings.model_dump(exclude={"flights", "species", "products", "terminal"}),
    )


def spray_maps(project: Project, settings: SpraySettings) -> dict[str, Any]:
    """The `maps` with their zones and what they take, and the `notices` of the prescription."""
    made, terminal = prescription(project, settings), settings.layout
    grids, units = task_grids(made), made.options.measures

    def amount(hectares: float, saving: float) -> dict[str, Any]:
        litres = hectares * made.options.l_ha
        texts = {"sprayed": units.area_text(hectares), "to_mix": units.volume_text(litres)}
        return {"sprayed_ha": hectares, "litres": litres, "saving": saving, **texts}

    maps = {
        name: {
            "zones": each.geojson(),
            **amount(each.sprayed_ha, each.saving),
            "isoxml": amount(grids.hectares(name), grids.saving(made, name)),
        }
        for name, each in made.maps.items()
    }
    grounds = {"unsurveyed": made.unsurveyed, "buffer": made.buffer}
    return {
        "maps": maps,
        "direction": made.options.direction,
        **{name: shapely.geometry.mapping(x) if x else None for name, x in grounds.items()},
        "mix": [each._asdict() for each in order_tables(made, grids, terminal)],
        "notices": notices_for(terminal, made, grids),
    }


def write_prescription_zip(
    project: Project, path: Path, settings: SpraySettings, wording: Wording = COMMAND
) -> None:
    """A zip of what `weedscout prescribe` writes."""
    made, terminal = prescription(project, settings), settings.terminal or None
    version, painter = settings.isoxml_version, partial(painted, findings(project))
    with zipped(project, path) as folder:
        write_prescription(made, folder, version, terminal, wording=wording, painter=painter)
