"""The plants of a photo, and corrections to them. Each correction answers with the new plants."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from weedscout.classes import CODES
from weedscout.core.tiling import Window
from weedscout.project import Pick
from weedscout.project.outlines import strokes_in
from weedscout.project.review import MAX_REVIEW
from weedscout.web import schemas
from weedscout.web.routes import Id, TheProject
from weedscout.web.wording import told

router = APIRouter(tags=["plants"])


def _window(
    window: Annotated[
        str | None,
        Query(
            pattern=r"^[0-9]{1,7}(,[0-9]{1,7}){3}$",
            description="left,top,width,height: answer with the plants that reach into it.",
        ),
    ] = None,
) -> Window | None:
    return Window(*map(int, window.split(","))) if window else None


Shown = Annotated[Window | None, Depends(_window)]


@router.get("/photos/{photo}/plants", response_model=schemas.PhotoPlants)
def plants(
    photo: Id,
    project: TheProject,
    shown: Shown,
    sensitivity: Annotated[float | None, Query(gt=0, lt=1)] = None,
) -> dict[str, Any]:
    """The corrected plants with their outlines. A `sensitivity` given here is not stored."""
    result = project.results.get(photo, sensitivity=sensitivity)
    undo, redo = project.history.depth(photo)
    history = {"revision": result.record.revision, "undo": undo, "redo": redo}
    scale, quadrat, density = result.prediction.scale, None, result.figures.density
    if scale and scale.source == "quadrat":
        quadrat = [each for corner in scale.outline for each in corner]
    return {
        **result.figures._asdict(),
        "density": density and density.given(result.rows.overall()),
        "checked": result.checked_counts,
        "complete": result.layer.complete,
        "unjudged": result.prediction.unjudged_rings,
        "quadrat": quadrat,
        **told(result.figures.notices, "note"),
        **result.view(shown),
        **history,
    }


@router.post("/photos/{photo}/lookup", response_model=list[schemas.OutlinedPlant | None])
def look_up(photo: Id, places: schemas.Places, project: TheProject) -> list[dict[str, Any] | None]:
    """The plant that now covers each point, or null. It changes nothing."""
    return list(map(project.results.get(photo).described_at, places.points))


@router.get("/photos/{photo}/rows", response_model=schemas.PhotoRows)
def rows(
    photo: Id,
    project: TheProject,
    shown: Shown,
    sensitivity: Annotated[float | None, Query(gt=0, lt=1)] = None,
) -> dict[str, Any]:
    """The crop rows and their gaps, counted on the corrected plants. `stand` is that of all."""
    found = project.results.get(photo, sensitivity=sensitivity).rows
    return {"stand": found.overall()._asdict(), **strokes_in(found, shown)}


@router.post("/photos/{photo}/rows", response_model=schemas.PhotoPlants)
def add_row(
    photo: Id, line: schemas.DrawnLine, project: TheProject, shown: Shown
) -> dict[str, Any]:
    """Add a crop row along a line."""
    project.edit.add_row(photo, line.points)
    return plants(photo, project, shown)


@router.post("/photos/{photo}/rows/remove", response_model=schemas.PhotoPlants)
def remove_row(
    photo: Id, row: schemas.PickedRow, project: TheProject, shown: Shown
) -> dict[str, Any]:
    """Remove the crop row that runs by a point."""
    project.edit.remove_row(photo, row.point)
    return plants(photo, project, shown)


@router.post("/photos/{photo}/marks", response_model=schemas.MarkedPlants)
def mark(photo: Id, marks: schemas.Marks, project: TheProject, shown: Shown) -> dict[str, Any]:
    """Give a class to the plants under some points."""
    picks, code = [Pick(**each.model_dump()) for each in marks.plants], CODES[marks.class_name]
    marked = project.edit.mark(photo, picks, code, unchecked_only=marks.unchecked_only)
    return plants(photo, project, shown) | vars(marked)


@router.post("/photos/{photo}/strokes", response_model=schemas.PhotoPlants)
def brush(
    photo: Id, stroke: schemas.BrushStroke, project: TheProject, shown: Shown
) -> dict[str, Any]:
    """Paint a class along a line."""
    project.edit.brush(photo, stroke.points, stroke.radius, CODES[stroke.class_name])
    return plants(photo, project, shown)


@router.post("/photos/{photo}/cuts", response_model=schemas.PhotoPlants)
def split(photo: Id, cut: schemas.DrawnLine, project: TheProject, shown: Shown) -> dict[str, Any]:
    """Separate plants along a line."""
    project.edit.split(photo, cut.points)
    return plants(photo, project, shown)


@router.post("/photos/{photo}/joins", response_model=schemas.PhotoPlants)
def join(photo: Id, pieces: schemas.Pieces, project: TheProject, shown: Shown) -> dict[str, Any]:
    """Make one plant of the pieces under some points."""
    project.edit.join(photo, [Pick(**each.model_dump()) for each in pieces.plants])
    return plants(photo, project, shown)


@router.post("/photos/{photo}/confirm", response_model=schemas.PhotoPlants)
def confirm(
    photo: Id, project: TheProject, shown: Shown, part: schemas.ConfirmedPart | None = None
) -> dict[str, Any]:
    """Vouch for every plant of the photo, or of a window, and that it has no others."""
    project.edit.confirm(photo, Window(*part.window) if part else None)
    return plants(photo, project, shown)


@router.post("/photos/{photo}/undo", response_model=schemas.PhotoPlants)
def undo(photo: Id, project: TheProject, shown: Shown) -> dict[str, Any]:
    """Take back the photo's last correction."""
    project.history.undo(photo)
    return plants(photo, project, shown)


@router.post("/photos/{photo}/redo", response_model=schemas.PhotoPlants)
def redo(photo: Id, project: TheProject, shown: Shown) -> dict[str, Any]:
    """Put back the correction that was undone last."""
    project.history.redo(photo)
    return plants(photo, project, shown)


@router.delete("/photos/{photo}/steps/{step}", status_code=204)
def withdraw(photo: Id, step: Id, project: TheProject) -> None:
    """Take back one step of marks for good, and leave those made since."""
    project.history.withdraw(photo, step)


@router.get("/review", response_model=list[schemas.DoubtfulPlant])
def review(
    project: TheProject,
    limit: Annotated[int, Query(ge=1, le=MAX_REVIEW)] = 24,
    photo: Annotated[int | None, Query(ge=1, lt=2**53)] = None,
) -> list[dict[str, Any]]:
    """Unchecked plants of one or all photos whose figures are fresh: doubtful, and unalike."""
    return project.summaries.to_review(limit, photo)
