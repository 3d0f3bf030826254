"""Adding and removing photos, and their pictures."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from weedscout.aerial.resolution import ResolutionLimit
from weedscout.project import demo
from weedscout.project.intake import SIDECAR_ENDING
from weedscout.project.photos import PhotoRecord, check_size
from weedscout.project.summary import Summary
from weedscout.web import schemas
from weedscout.web.routes import RAW_FILE, STEM, Id, Sidecars, TheProject, receive_file
from weedscout.web.routes.project import summary_fields

router = APIRouter(tags=["photos"])

Index = Annotated[int, Path(ge=0, le=20_000)]
Pixels = Annotated[int, Query(ge=-(10**7), le=10**7)]
Version = Annotated[str, Query(description="Any text that changes with the picture, for caching.")]


class Jpeg(Response):
    media_type = "image/jpeg"


def picture(jpeg: bytes, version: str) -> Jpeg:
    return Jpeg(jpeg, headers={"Cache-Control": "private, max-age=86400"} if version else None)


def _added(records: list[PhotoRecord]) -> list[dict[str, Any]]:
    return [summary_fields(Summary.awaited(each)) for each in records]


@router.post("/detect", response_model=schemas.Detection, openapi_extra=RAW_FILE)
async def detect(
    request: Request,
    project: TheProject,
    sensitivity: Annotated[float | None, Query(gt=0, lt=1)] = None,
) -> dict[str, Any]:
    """The plants in a photo, by the project's model. The photo is not kept."""
    with project.photos.draft() as draft:
        await receive_file(request, draft, partial(check_size, "photo"))
        size, census = await run_in_threadpool(
            project.results.detect, draft, sensitivity=sensitivity
        )
    return {
        "width": size[0],
        "height": size[1],
        "counts": census.counts,
        "cover": census.cover,
        "plants": list(census.rows()),
    }


@router.post("/photos", response_model=list[schemas.PhotoSummary], openapi_extra=RAW_FILE)
async def add_photo(
    request: Request, project: TheProject, name: str, sidecars: Sidecars = None
) -> list[dict[str, Any]]:
    """Add a photo or an orthomosaic. A file that cannot be used comes with `error`."""
    with project.photos.draft(name, sidecars) as draft:
        await receive_file(request, draft, partial(check_size, name))
        return _added(await run_in_threadpool(project.photos.adopt, draft, name))


@router.put("/sidecars", status_code=204, openapi_extra=RAW_FILE)
async def add_sidecar(
    request: Request,
    project: TheProject,
    group: Annotated[str, Query(pattern=STEM, description="Random hexadecimal digits.")],
    ending: Annotated[str, Query(pattern=SIDECAR_ENDING, description="Such as .pgw or .prj.")],
) -> None:
    """Send a world file or a part of a shapefile, ahead of the file that it belongs to."""
    path = project.store.scratch() / f"{group}{ending}"
    await receive_file(request, path, partial(check_size, ending))


@router.patch("/photos", status_code=204)
def adjust_photos(adjustment: schemas.Adjustment, project: TheProject) -> None:
    """Say how some photos were taken. What is left out stays; null goes back to the metadata."""
    given = adjustment.model_dump(exclude_unset=True, exclude={"photos", "smallest_weed_cm"})
    smallest = adjustment.smallest_weed_cm
    limit = None if smallest is None else ResolutionLimit(smallest)
    project.photos.adjust(adjustment.photos, limit=limit, **given)


@router.post("/demo", response_model=list[schemas.PhotoSummary])
def add_demo(project: TheProject) -> list[dict[str, Any]]:
    """Add a synthetic field. It counts only while the project has no real photos."""
    return _added(demo.add_demo(project))


@router.delete("/photos/{photo}", status_code=204)
def remove_photo(photo: Id, project: TheProject) -> None:
    """Take a photo out, with its corrections. They are deleted when the server stops."""
    project.photos.remove(photo)


@router.post("/photos/{photo}/restore", status_code=204)
def restore_photo(photo: Id, project: TheProject) -> None:
    """Undo a removal."""
    project.photos.restore(photo)


@router.get("/photos/{photo}/thumbnail", response_class=Jpeg)
def thumbnail(photo: Id, project: TheProject, v: Version = "") -> Jpeg:
    """A small picture with the plants coloured."""
    return picture(project.summaries.thumbnail(photo), v)


@router.get("/photos/{photo}/tiles/{halvings}/{column}/{row}", response_class=Jpeg)
def tile(
    photo: Id,
    halvings: Annotated[int, Path(ge=0, le=20)],
    column: Index,
    row: Index,
    project: TheProject,
    v: Version = "",
) -> Jpeg:
    """A 512-pixel tile of the photo after it has been halved some number of times."""
    return picture(project.pictures.tile(project.photos.get(photo), halvings, column, row), v)


@router.get("/photos/{photo}/close-up", response_class=Jpeg)
def close_up(
    photo: Id,
    left: Pixels,
    top: Pixels,
    side: Annotated[int, Query(ge=1, le=10**6)],
    project: TheProject,
    v: Version = "",
) -> Jpeg:
    """A square of the photo, scaled to 320 pixels."""
    return picture(project.pictures.close_up(project.photos.get(photo), (left, top, side)), v)
