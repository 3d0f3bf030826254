"""The plants of a photo, and corrections to them. Each correction answers with the new plants."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from weedscout.classes import CODES
from weedscout.project import Pick
from weedscout.project.summaries import MAX_REVIEW
from weedscout.web import schemas
from weedscout.web.routes import PhotoId, TheProject

router = APIRouter(tags=["plants"])


@router.get("/photos/{photo}/plants", response_model=schemas.PhotoPlants)
def plants(
    photo: PhotoId,
    project: TheProject,
    sensitivity: Annotated[float | None, Query(gt=0, lt=1)] = None,
) -> dict[str, Any]:
    """The corrected plants with their outlines. A `sensitivity` given here is not stored."""
    result = project.results.get(photo, sensitivity=sensitivity)
    undo, redo = project.history.depth(photo)
    return {
        **result.figures(),
        "core": result.record.sheet and result.record.sheet.core,
        "revision": result.record.revision,
        "undo": undo,
        "redo": redo,
        "plants": result.plants(),
    }


@router.post("/photos/{photo}/marks", response_model=schemas.PhotoPlants)
def mark(photo: PhotoId, marks: schemas.Marks, project: TheProject) -> dict[str, Any]:
    """Give a class to the plants under some points."""
    picks = [Pick(each.x, each.y, each.area_px) for each in marks.plants]
    project.edit.mark(photo, picks, CODES[marks.class_name])
    return plants(photo, project)


@router.post("/photos/{photo}/strokes", response_model=schemas.PhotoPlants)
def brush(photo: PhotoId, stroke: schemas.BrushStroke, project: TheProject) -> dict[str, Any]:
    """Paint a class along a line."""
    project.edit.brush(photo, stroke.points, stroke.radius, CODES[stroke.class_name])
    return plants(photo, project)


@router.post("/photos/{photo}/cuts", response_model=schemas.PhotoPlants)
def split(photo: PhotoId, cut: schemas.CutLine, project: TheProject) -> dict[str, Any]:
    """Separate touching plants along a line."""
    project.edit.split(photo, cut.points)
    return plants(photo, project)


@router.post("/photos/{photo}/confirm", response_model=schemas.PhotoPlants)
def confirm(photo: PhotoId, project: TheProject) -> dict[str, Any]:
    """Vouch for every plant of the photo, and that it has no others."""
    project.edit.confirm(photo)
    return plants(photo, project)


@router.post("/photos/{photo}/undo", response_model=schemas.PhotoPlants)
def undo(photo: PhotoId, project: TheProject) -> dict[str, Any]:
    """Take back the photo's last correction."""
    project.history.undo(photo)
    return plants(photo, project)


@router.post("/photos/{photo}/redo", response_model=schemas.PhotoPlants)
def redo(photo: PhotoId, project: TheProject) -> dict[str, Any]:
    """Put back the correction that was undone last."""
    project.history.redo(photo)
    return plants(photo, project)


@router.get("/review", response_model=list[schemas.DoubtfulPlant])
def review(
    project: TheProject, limit: Annotated[int, Query(ge=1, le=MAX_REVIEW)] = 24
) -> list[dict[str, Any]]:
    """The unchecked plants of all photos whose figures are fresh, the least certain first."""
    return project.summaries.least_certain(limit)
