"""Files to take away."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from weedscout.project import Project, exports
from weedscout.web.routes import TheProject

router = APIRouter(prefix="/downloads", tags=["downloads"])


def download(project: Project, name: str, write: Callable[[Path], None]) -> FileResponse:
    """Have a file written to a scratch path, send it, and then remove it."""
    path = project.store.scratch() / f"{secrets.token_hex(8)}-{name}"
    write(path)
    return FileResponse(path, filename=name, background=BackgroundTask(path.unlink))


@router.get("/plants.csv", response_class=FileResponse)
def plants_table(project: TheProject) -> FileResponse:
    """A row per plant, corrections included."""
    return download(project, "plants.csv", partial(exports.write_plants, project))


@router.get("/summary.csv", response_class=FileResponse)
def summary_table(project: TheProject) -> FileResponse:
    """A row per photo: counts and cover per class, or its error."""
    return download(project, "summary.csv", partial(exports.write_summary, project))


@router.get("/rows.csv", response_class=FileResponse)
def rows_table(project: TheProject) -> FileResponse:
    """A line per crop row: its plants, spacing and gaps."""
    return download(project, "rows.csv", partial(exports.write_stand, project))


@router.get("/gaps.csv", response_class=FileResponse)
def gaps_table(project: TheProject) -> FileResponse:
    """A line per gap in a crop row."""
    return download(project, "gaps.csv", partial(exports.write_stand, project, gaps=True))


@router.get("/labels.zip", response_class=FileResponse)
def labels(
    project: TheProject,
    label_format: Annotated[Literal["masks", "coco"], Query(alias="format")] = "masks",
    unchecked: Annotated[
        bool, Query(description="Also give the model's own calls as labels, for all photos.")
    ] = False,
) -> FileResponse:
    """The corrected photos as a training set. Plants that nobody checked are left unlabelled."""
    write = partial(exports.write_labels, project, label_format=label_format, unchecked=unchecked)
    return download(project, f"labels-{label_format}.zip", write)


@router.get("/model.onnx", response_class=FileResponse)
def model(project: TheProject) -> FileResponse:
    """The model in use."""
    return FileResponse(project.models.path(project.models.active), filename="model.onnx")
