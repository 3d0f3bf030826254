"""The project as a whole: its state, settings and teaching."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from weedscout.classes import NAMES
from weedscout.core.crops import TYPES
from weedscout.geo.terminals import Terminal, terminal_names
from weedscout.project import photos
from weedscout.project.report_settings import change_report_settings, report_settings
from weedscout.project.spray_settings import change_spray_settings, spray_settings
from weedscout.project.summary import Summary
from weedscout.project.teaching import HELD_OUT_ONE_IN
from weedscout.storage.cache import fingerprint
from weedscout.web import schemas
from weedscout.web.routes import TheBackground, TheProject
from weedscout.web.wording import told

router = APIRouter(tags=["project"])

_LIMITS = schemas.Limits(
    photo_bytes=photos.MAX_PHOTO_BYTES,
    tiff_bytes=photos.MAX_TIFF_BYTES,
    photos=photos.MAX_PHOTOS,
    marks_to_teach=HELD_OUT_ONE_IN,
)
_TERMINALS = {name: asdict(Terminal.named(name)) for name in terminal_names()}


def summary_fields(summary: Summary) -> dict[str, Any]:
    """A summary in the shape of `schemas.PhotoSummary`."""
    record = summary.record
    size = {"width": record.size[0], "height": record.size[1]}
    said = told([summary.cause], "error") if summary.cause else told(summary.notices, "note")
    fields = {**vars(record), **vars(record.limit), **vars(summary), **size}
    return fields | {"visit": summary.visit, "error": None, "note": None} | said


@router.get("/status", response_model=schemas.Status)
def status(project: TheProject, background: TheBackground) -> dict[str, Any]:
    """Cheap to poll: fetch the project again when `changes` has risen."""
    # Teaching is read first: once it has ended, its model is sure to be among the changes.
    now, working = background.teaching, dict(project.activity.working)
    teaching = vars(now) | told(filter(None, [now.cause]), "error")
    return {"teaching": teaching, "working": working, "changes": project.store.changes}


@router.get("/project", response_model=schemas.ProjectState)
def get_project(project: TheProject, background: TheBackground) -> dict[str, Any]:
    """The settings, the models, and every photo with its counts and cover."""
    store = project.store
    boundary = store.setting(store.of_field("boundary")) or {}
    return {
        **status(project, background),
        "identity": store.identity,
        "name": project.folder.name,
        "sensitivity": project.results.sensitivity,
        "model": project.models.active.id,
        "boundary": boundary.get("name"),
        "boundary_stamp": fingerprint(boundary),
        "drawing_stamp": fingerprint(boundary, store.setting(store.of_field("shapes"))),
        **asdict(project.results.sowing),
        "crops": {name: NAMES[code] for name, code in sorted(TYPES.items())},
        "species_stamp": project.results.species_stamp,
        "field_stamp": fingerprint(project.results.field),
        "spraying": spray_settings(store),
        "has_spray_settings": store.setting(store.of_field("spraying")) is not None,
        "reporting": report_settings(store),
        "counts": store.setting(store.of_field("counts")),
        "plots": store.setting(store.of_field("plots")),
        "reported_flight": project.summaries.reported_flight,
        "terminals": _TERMINALS,
        "models": [asdict(record) for record in project.models.all()],
        "lacks_bundled_model": project.models.lacks_bundled,
        "photos": [summary_fields(summary) for summary in project.summaries.all()],
        "limits": _LIMITS,
    }


@router.patch("/project", status_code=204)
def change_settings(settings: schemas.Settings, project: TheProject) -> None:
    """Change the settings that are given. Naming the candidate model keeps it."""
    if settings.model is not None:
        project.models.use(settings.model)
    if settings.sensitivity is not None:
        project.results.sensitivity = settings.sensitivity
    if sown := settings.model_dump(exclude_unset=True, include={"crop", "row_spacing"}):
        project.results.change_sowing(**sown)
    if "reported_flight" in settings.model_fields_set:
        project.summaries.reported_flight = settings.reported_flight
    if settings.spraying is not None:
        change_spray_settings(project.store, **settings.spraying.model_dump(exclude_unset=True))
    if settings.reporting is not None:
        change_report_settings(project.store, **settings.reporting.model_dump(exclude_unset=True))


@router.post("/teaching", status_code=202, response_model=schemas.Status)
def start_teaching(project: TheProject, background: TheBackground) -> dict[str, Any]:
    """Adapt the model to the corrections in the background. The result is a candidate model."""
    background.start_teaching()
    return status(project, background)


@router.delete("/teaching", status_code=204)
def cancel_teaching(background: TheBackground) -> None:
    """Stop teaching."""
    background.cancel_teaching()


@router.post("/models/bundled", status_code=204)
def use_bundled_model(project: TheProject) -> None:
    """Switch to the model that comes with this release. Corrections stay."""
    project.models.use_bundled()


@router.delete("/models/candidate", status_code=204)
def discard_candidate(project: TheProject) -> None:
    """Forget the taught model that awaits a verdict."""
    project.models.discard_candidate()
